package script

import (
	"errors"
	"fmt"
	"maps"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/words"
)

// call is the arguments of a built-in function.
type call struct {
	name  string
	args  starlark.Tuple
	named []starlark.Tuple
}

// unpack is [starlark.UnpackArgs], whose pairs of a name and a pointer it takes.
func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.named, pairs...)
}

type method func(call) (starlark.Value, error)

func (m method) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		return recovering(func() (starlark.Value, error) { return m(call{name, args, named}) })
	})
}

// worldValue is the predeclared world.
type worldValue struct {
	engine  *engine
	methods starlark.StringDict
}

// newWorld returns a world with what servers and clients share, and more.
func (e *engine) newWorld(more map[string]method) *worldValue {
	methods := map[string]method{
		"actors": e.actors, "actor": e.actor, "placed": e.placed, "defaults": e.classDefaults,
		"after":    func(in call) (starlark.Value, error) { return e.startTimer(in, false) },
		"every":    func(in call) (starlark.Value, error) { return e.startTimer(in, true) },
		"random":   func(in call) (starlark.Value, error) { return starlark.Float(e.random.Float64()), in.unpack() },
		"number":   about(func(a actorValue) starlark.Value { return starlark.MakeInt(a.Number) }),
		"class_of": about(classOf),
	}
	maps.Copy(methods, more)
	w := &worldValue{engine: e, methods: starlark.StringDict{}}
	for name, m := range methods {
		w.methods[name] = m.builtin("world." + name)
	}
	return w
}

// about returns a method that tells something of one living actor.
func about(tell func(actorValue) starlark.Value) method {
	return func(in call) (starlark.Value, error) {
		var a actorValue
		if err := in.unpack("actor", &a); err != nil {
			return nil, err
		}
		return tell(a), a.check()
	}
}

// Unpack takes an argument that must be an actor.
func (a *actorValue) Unpack(v starlark.Value) error {
	given, ok := v.(actorValue)
	if !ok {
		return fmt.Errorf("got %s, want an actor", v.Type())
	}
	*a = given
	return nil
}

func classOf(a actorValue) starlark.Value {
	if a.Class == nil {
		return starlark.None
	}
	return starlark.String(a.Class.Name)
}

func (w *worldValue) String() string        { return "<world>" }
func (w *worldValue) Type() string          { return "world" }
func (w *worldValue) Freeze()               {}
func (w *worldValue) Truth() starlark.Bool  { return true }
func (w *worldValue) Hash() (uint32, error) { return 0, nil }
func (w *worldValue) AttrNames() []string {
	return append(w.methods.Keys(), "clients", "level", "state", "time")
}

func (w *worldValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "time":
		return starlark.Float(w.engine.realm.uptime().Seconds()), nil
	case "level":
		return starlark.String(library.MapOf(w.engine.level)), nil
	case "state":
		return w.engine.state, nil
	case "clients":
		var all []starlark.Value
		for _, c := range w.engine.realm.clients() {
			all = append(all, c)
		}
		return starlark.NewList(all), nil
	}
	if !w.methods.Has(name) {
		return nil, noAttribute("world", name, w.AttrNames())
	}
	return w.methods[name], nil
}

func (e *engine) class(name string) (*actor.Class, error) {
	class := e.realm.codec().Catalog.Class(name)
	if class == nil {
		return nil, e.noClass(name)
	}
	return class, nil
}

func (e *engine) noClass(name string) error {
	var names []string
	for _, class := range e.realm.codec().Catalog.Classes() {
		names = append(names, class.Name)
	}
	if names == nil {
		return fmt.Errorf("there is no class %q, nor any other: give the game's packages, or a profile with [[class]]", name)
	}
	return fmt.Errorf("there is no class %q%s", name, words.Nearest(name, names))
}

// classFilter returns a test for a class and its subclasses. With no name, all pass.
func (e *engine) classFilter(name string) (func(*actor.Class) bool, error) {
	if name == "" {
		return func(*actor.Class) bool { return true }, nil
	}
	wanted, err := e.class(name)
	return func(c *actor.Class) bool { return c != nil && c.Is(wanted.Name) }, err
}

func (e *engine) actors(in call) (starlark.Value, error) {
	var (
		class string
		owner *client
	)
	err := in.unpack("cls??", &class, "client??", &owner)
	if err != nil {
		return nil, err
	}
	wanted, err := e.classFilter(class)
	if err != nil {
		return nil, err
	}
	var found []starlark.Value
	for _, a := range e.realm.actors().Actors() {
		if wanted(a.Class) && (owner == nil || e.realm.owner(a) == owner) {
			found = append(found, actorValue{e, a})
		}
	}
	return starlark.NewList(found), nil
}

func (e *engine) actor(in call) (starlark.Value, error) {
	var number int
	err := in.unpack("number", &number)
	return e.actorOrNone(e.realm.actors().Actor(number)), err
}

func (e *engine) placed(in call) (starlark.Value, error) {
	var class string
	err := in.unpack("cls??", &class)
	if err != nil {
		return nil, err
	}
	wanted, err := e.classFilter(class)
	if err != nil {
		return nil, err
	}
	numbers, ok := e.realm.codec().Numbers.(*library.Numbers)
	if !ok {
		return nil, errors.New("the level's actors come from the game's packages, and none are given")
	}
	var found []starlark.Value
	for _, object := range numbers.Placed(e.level) {
		if wanted(object.Class) {
			found = append(found, placedValue(object))
		}
	}
	return starlark.NewList(found), nil
}

func placedValue(object library.Object) attributes {
	var location [3]float64 // a map leaves out a value that is zero
	if object.Location != nil {
		location = *object.Location
	}
	r := attributes{object.Path, new(starlark.Dict)}
	put(r.Dict, "path", starlark.String(object.Path))
	put(r.Dict, "location", tripleValue(location, false))
	r.Freeze()
	return r
}

func (e *engine) classDefaults(in call) (starlark.Value, error) {
	var name string
	err := in.unpack("cls", &name)
	if err != nil {
		return nil, err
	}
	class, err := e.class(name)
	if err != nil {
		return nil, err
	}
	values := new(starlark.Dict)
	arrays := map[string]starlark.Tuple{}
	for _, u := range e.defaultsOf(class) {
		if u.Index == actor.None {
			put(values, u.Field.Name, textValue(u.Value.Literal(u.Field)))
			continue
		}
		const longest = 1 << 16
		elements := arrays[u.Field.Name]
		for len(elements) <= min(u.Index, longest) {
			elements = append(elements, starlark.None)
		}
		elements[min(u.Index, longest)] = textValue(u.Value.Literal(u.Field))
		arrays[u.Field.Name] = elements
		put(values, u.Field.Name, elements)
	}
	values.Freeze()
	return attributes{class.Name, values}, nil
}
