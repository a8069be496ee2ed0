// Package script runs Starlark files as the handler of a server or of a client.
// docs/scripts.md is the reference of what they see.
package script

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"go.starlark.net/lib/math"
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// Program is a compiled script. Any number of servers and bots may run it.
type Program struct {
	path  string
	code  *starlark.Program
	hooks []string
	empty bool
}

// Open reads and compiles a script.
func Open(path string) (*Program, error) {
	source, err := profile.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Compile(path, source)
}

// Compile compiles source. Errors name path, the line and the column.
func Compile(path, source string) (*Program, error) {
	isPredeclared := func(name string) bool {
		_, isBuiltin := starlark.Universe[name].(*starlark.Builtin)
		return isBuiltin || name == "world" || name == "vars" || name == "math"
	}
	file, code, err := starlark.SourceProgramOptions(dialect, path, source, isPredeclared)
	if err != nil {
		return nil, err
	}
	p := &Program{path: path, code: code, empty: len(file.Stmts) == 0}
	for _, global := range file.Module.(*resolve.Module).Globals {
		if name := global.First.Name; strings.HasPrefix(name, "on_") {
			p.hooks = append(p.hooks, name)
		}
	}
	return p, nil
}

// Empty reports whether the script does nothing, as one does while it is being saved.
func (p *Program) Empty() bool { return p.empty }

// Lacks returns the hooks that old, which may be nil, has and p does not.
func (p *Program) Lacks(old *Program) []string {
	if old == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(old.hooks), func(name string) bool { return slices.Contains(p.hooks, name) })
}

// realm is where a script runs: in a server, or in a client.
type realm interface {
	actors() *world.World
	codec() *actor.Codec
	uptime() time.Duration
	reference(a *world.Actor) actor.Value
	// change sets a property or makes a call, for the usual audience.
	change(a *world.Actor, c *actor.Change) error
	after(d time.Duration, c *client, f func()) error
	owner(a *world.Actor) *client
	clients() []*client
}

// engine is one script's state.
type engine struct {
	guard
	realm   realm
	turn    int // which value of each sweep vars has
	profile *profile.Profile
	level   string
	print   func(text string)
	failed  func(err error)
	hooks   map[string]int // that are not for a call, with how many arguments each is given

	predeclared starlark.StringDict
	globals     starlark.StringDict
	onCall      map[string]starlark.Value // by the call's name in lower case
	ran         map[string]bool           // the hooks that have, in lower case and without their on_
	state       *starlark.Dict
	random      *rand.Rand
	defaults    map[*actor.Class][]actor.Change

	loads   int // attempts to load
	loaded  int // the attempt that is in force
	loading bool
	levels  int // that have ended
}

func newEngine(r realm, p *profile.Profile, turn int, methods map[string]method) *engine {
	e := &engine{realm: r, turn: turn, state: new(starlark.Dict), random: rand.New(rand.NewPCG(uint64(turn+1), 0)), ran: map[string]bool{}}
	e.alarm, e.predeclared = realAlarm, e.builtins()
	e.predeclared["math"], e.predeclared["world"] = math.Module, e.newWorld(methods)
	e.setProfile(p)
	return e
}

func (e *engine) setProfile(p *profile.Profile) {
	e.profile, e.level = p, p.Level()
	e.defaults = map[*actor.Class][]actor.Change{}
	e.predeclared["vars"] = varsValue((&rules.Scope{Vars: p.Vars, Turn: e.turn}).Values())
}

func varsValue(all []rules.Var) *starlark.Dict {
	vars := new(starlark.Dict)
	for _, v := range all {
		put(vars, v.Name, starlark.String(v.Values[0]))
	}
	vars.Freeze()
	return vars
}

// failure is an error at a place in a script.
type failure struct {
	place string
	cause error
}

func (f *failure) Error() string { return f.place + ": " + f.cause.Error() }

func (f *failure) Unwrap() error { return f.cause }

// load runs p's top level, and takes its hooks. After an error, the old ones stay.
func (e *engine) load(p *Program) error {
	e.loads++
	e.loading = true
	defer func() { e.loading = false }()
	var globals starlark.StringDict
	err := e.run(func(thread *starlark.Thread) (err error) {
		globals, err = p.code.Init(thread, e.predeclared)
		return err
	})
	if err != nil {
		return err
	}
	onCall := map[string]starlark.Value{}
	for _, name := range globals.Keys() {
		call, isHook := strings.CutPrefix(name, "on_")
		function, isFunction := globals[name].(*starlark.Function)
		if !isHook || !isFunction {
			continue
		}
		if err = e.checkHook(call, function); err != nil {
			return fmt.Errorf("%v: %s: %w", function.Position(), name, err)
		}
		if _, builtIn := e.hooks[call]; !builtIn {
			onCall[strings.ToLower(call)] = function
		}
	}
	e.globals, e.onCall = globals, onCall
	e.loaded = e.loads
	return nil
}

func (e *engine) checkHook(name string, f *starlark.Function) error {
	const callArguments = 3 // client, actor, args
	given, builtIn := e.hooks[name]
	if !builtIn {
		given = callArguments
	}
	catalog := e.profile.Catalog
	if !builtIn && catalog.Empty() {
		return fmt.Errorf("no class is known, and so no call %s; give the game's folder with --packages, or a profile with [[class]]", name)
	}
	if !builtIn && !slices.ContainsFunc(catalog.Fields(name), isCall) {
		calls := slices.DeleteFunc(catalog.FieldNames(), func(name string) bool { return !slices.ContainsFunc(catalog.Fields(name), isCall) })
		return fmt.Errorf("no class has a call %s%s", name, words.Nearest(name, slices.AppendSeq(calls, maps.Keys(e.hooks))))
	}
	if f.HasVarargs() || f.HasKwargs() {
		return nil
	}
	if f.NumParams() < given || f.NumParams() > given && f.ParamDefault(given) == nil {
		return fmt.Errorf("it is given %s, and takes %d", words.Count(given, "argument"), f.NumParams())
	}
	return nil
}

func isCall(f *actor.Field) bool { return f.Type == actor.Call }

// invoke calls a function of the script, and reports its failure.
func (e *engine) invoke(f starlark.Value, args ...starlark.Value) (result starlark.Value, err error) {
	err = e.run(func(thread *starlark.Thread) (err error) {
		result, err = starlark.Call(thread, f, args, nil)
		return err
	})
	if function, ok := f.(*starlark.Function); ok && errors.Is(err, errPanic) {
		err = &failure{fmt.Sprintf("%v: in %s", function.Position(), function.Name()), err}
	}
	if err != nil {
		e.failed(err)
	}
	return result, err
}

// hook calls the hook of that name, if the script has it.
func (e *engine) hook(name string, args ...starlark.Value) {
	if f, ok := e.globals[name].(starlark.Callable); ok {
		e.ran[name[len("on_"):]] = true
		_, _ = e.invoke(f, args...) // it has been reported
	}
}

// called passes a call to its own hook, or else with general to on_call. It reports whether either ran.
func (e *engine) called(c *client, a *world.Actor, call *actor.Change, general bool) bool {
	name := strings.ToLower(call.Field.Name)
	own := e.onCall[name]
	if own == nil && (!general || e.globals["on_call"] == nil) {
		return false
	}
	args := attributes{call.Field.Name, e.members(call.Field, &call.Value)}
	if own == nil {
		e.hook("on_call", c, actorValue{e, a}, starlark.String(call.Field.Name), args)
	} else {
		e.ran[name] = true
		_, _ = e.invoke(own, c, actorValue{e, a}, args) // it has been reported
	}
	return true
}

// idleHooks returns the hooks that have never run, in order.
func (e *engine) idleHooks() []string {
	return slices.DeleteFunc(e.globals.Keys(), func(name string) bool {
		call, isHook := strings.CutPrefix(name, "on_")
		_, isFunction := e.globals[name].(*starlark.Function)
		return !isHook || !isFunction || e.ran[strings.ToLower(call)]
	})
}
