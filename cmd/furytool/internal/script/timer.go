package script

import (
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"
)

const (
	minInterval = time.Millisecond
	maxDelay    = 1e9 // seconds
)

// timer is a call of world.after or world.every.
type timer struct {
	engine   *engine
	client   *client
	function starlark.Callable
	name     string // of the function, if it is defined at the top level
	due      time.Duration
	interval time.Duration // 0 if it fires once
	// load is the run of the top level that started it, or 0. That runs again at a reload, so its timers end there.
	load  int
	level int // that it ends with, unless the top level started it
}

func (e *engine) startTimer(in call, repeats bool) (starlark.Value, error) {
	t := &timer{engine: e, level: e.levels}
	var seconds starlark.Value
	if err := in.unpack("seconds", &seconds, "f", &t.function, "client??", &t.client); err != nil {
		return nil, err
	}
	x, ok := starlark.AsFloat(seconds)
	if inRange := x >= 0 && x <= maxDelay; !ok || !inRange {
		return nil, fmt.Errorf("seconds must be a number from 0 to 1e9, and is %v", seconds)
	}
	f, ok := t.function.(*starlark.Function)
	if ok && f.NumParams() > 0 && f.ParamDefault(0) == nil && !f.HasVarargs() {
		return nil, fmt.Errorf("a timer gives %s no arguments; wrap it in a lambda", f.Name())
	}
	delay := max(minInterval, time.Duration(x*float64(time.Second)))
	if repeats {
		t.interval = delay
	}
	if e.loading {
		t.load = e.loads
	}
	if e.globals[t.function.Name()] == t.function {
		t.name = t.function.Name()
	}
	t.due = e.realm.uptime() + delay
	return starlark.None, e.realm.after(delay, t.client, t.fire)
}

func (t *timer) fire() {
	e := t.engine
	if t.load != 0 && t.load != e.loaded || t.load == 0 && t.level != e.levels {
		return
	}
	if newest, ok := e.globals[t.name].(starlark.Callable); ok {
		t.function = newest
	}
	result, err := e.invoke(t.function)
	if t.interval == 0 || result == starlark.False || errors.Is(err, errEndless) {
		return
	}
	// Counting from when it was due keeps the rate; what a stall missed is not made up.
	now := e.realm.uptime()
	t.due += t.interval
	if t.due <= now {
		t.due = now + t.interval
	}
	if err = e.realm.after(t.due-now, t.client, t.fire); err != nil {
		e.failed(err)
	}
}
