package script

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
)

// The bounds of one run of a hook. They are our choice.
const (
	maxSteps = 5_000_000 // some tens of milliseconds
	maxTime  = 2 * time.Second
	lastTime = 100 * time.Millisecond // once the server is stopping
)

// errEndless marks a run that a bound stopped.
var errEndless = errors.New("does it loop for ever?")

// guard bounds the runs of one script.
type guard struct {
	running  atomic.Pointer[starlark.Thread]
	stopping atomic.Bool
	// alarm calls f once d has passed, unless the function that it returns is called first.
	alarm func(d time.Duration, f func()) (stop func() bool)
}

func realAlarm(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }

// interrupt stops the hook that is running, and leaves later ones little time. It may be called from any goroutine.
func (g *guard) interrupt() {
	g.stopping.Store(true)
	if thread := g.running.Load(); thread != nil {
		thread.Cancel("the server is stopping")
	}
}

// run gives do a thread, and returns its error with the place in the script.
func (e *engine) run(do func(*starlark.Thread) error) error {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) { e.print(text) }}
	thread.SetMaxExecutionSteps(maxSteps)
	defer e.running.Store(e.running.Swap(thread))
	patience := maxTime
	if e.stopping.Load() {
		patience = lastTime
	}
	stop := e.alarm(patience, func() { thread.Cancel("time is up") })
	_, err := recovering(func() (starlark.Value, error) { return nil, do(thread) })
	inTime := stop()
	evaluation, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	f := &failure{cause: errors.New(evaluation.Msg)}
	switch {
	case thread.ExecutionSteps() >= maxSteps:
		f.cause = fmt.Errorf("it was stopped after 5,000,000 steps; %w", errEndless)
	case !inTime:
		f.cause = fmt.Errorf("it was stopped after %v; %w", patience, errEndless)
	}
	for _, frame := range slices.Backward(evaluation.CallStack) {
		if frame.Pos.Line > 0 {
			f.place = fmt.Sprintf("%v: in %s", frame.Pos, frame.Name)
			return f
		}
	}
	return f.cause
}

// recovering turns a panic into an error. The interpreter adds the line if that happens within a built-in.
func recovering(do func() (starlark.Value, error)) (result starlark.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	return do()
}

var errPanic = errors.New("it could not be done")

// builtins returns what stands in for Starlark's own.
func (g *guard) builtins() starlark.StringDict {
	all := starlark.StringDict{}
	for name, value := range starlark.Universe {
		inner, ok := value.(*starlark.Builtin)
		if !ok {
			continue
		}
		all[name] = starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
			result, err := recovering(func() (starlark.Value, error) { return inner.CallInternal(thread, args, named) })
			if name == "range" && err == nil && (starlark.Len(result) > maxSteps || starlark.Len(result) < 0) {
				result = &longRange{result.(starlark.Iterable), g}
			}
			return result, err
		})
	}
	return all
}

// longRange is a range that no hook can get through. It hides its length, so that nothing makes room for it
// all, and each element counts as a step, so that a built-in such as max cannot take it in one endless one.
type longRange struct {
	starlark.Iterable
	guard *guard
}

func (r *longRange) Iterate() starlark.Iterator {
	return &longIterator{Iterator: r.Iterable.Iterate(), thread: r.guard.running.Load()}
}

type longIterator struct {
	starlark.Iterator
	thread *starlark.Thread
	taken  int
}

func (it *longIterator) Next(p *starlark.Value) bool {
	if it.taken++; it.taken > maxSteps {
		it.thread.Steps = maxSteps
		return false
	}
	return it.Iterator.Next(p)
}
