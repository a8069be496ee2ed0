package script

import (
	"cmp"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
)

// actorValue is an actor. Its attributes are its class's fields, and nothing else.
type actorValue struct {
	engine *engine
	*world.Actor
}

func (e *engine) actorOrNone(a *world.Actor) starlark.Value {
	if a == nil {
		return starlark.None
	}
	return actorValue{e, a}
}

func (a actorValue) String() string        { return fmt.Sprintf("<%s %d>", a.className(), a.Number) }
func (a actorValue) Type() string          { return "actor" }
func (a actorValue) Freeze()               {}
func (a actorValue) Truth() starlark.Bool  { return starlark.Bool(a.Alive()) }
func (a actorValue) Hash() (uint32, error) { return uint32(a.Number), nil }

func (a actorValue) className() string {
	if a.Class == nil {
		return "actor of an unknown class"
	}
	return a.Class.Name
}

func (a actorValue) check() error {
	if !a.Alive() {
		return fmt.Errorf("%v has been destroyed", a)
	}
	return nil
}

func (a actorValue) AttrNames() []string {
	var names []string
	if a.Class == nil {
		return nil
	}
	for _, f := range a.Class.All() {
		names = append(names, f.Name)
	}
	return names
}

func (a actorValue) field(name string) (*actor.Field, error) {
	var f *actor.Field
	if a.Class != nil {
		f = a.Class.Named(name)
	}
	if f == nil {
		return nil, noAttribute(a.className(), name, a.AttrNames())
	}
	return f, a.check()
}

func (a actorValue) Attr(name string) (starlark.Value, error) {
	f, err := a.field(name)
	switch {
	case err != nil:
		return nil, err
	case f.Type == actor.Call:
		return starlark.NewBuiltin(f.Name, a.call), nil
	case f.Count > 0:
		return array{a, f}, nil
	}
	return a.read(f, actor.None), nil
}

func (a actorValue) call(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	c, err := a.callOf(b.Name(), args, named)
	if err != nil {
		return nil, err
	}
	return starlark.None, a.engine.realm.change(a.Actor, c)
}

func (a actorValue) callOf(name string, args starlark.Tuple, named []starlark.Tuple) (*actor.Change, error) {
	f, err := a.field(name)
	if err != nil {
		return nil, err
	}
	if f.Type != actor.Call {
		return nil, fmt.Errorf("%s is a property, and not a call", f.Name)
	}
	value, err := a.engine.structOf(f, args, named)
	return &actor.Change{Field: f, Index: actor.None, Value: value}, err
}

// read returns a property: as it was set, or else as in the open, or else the class's default, or else zero.
func (a actorValue) read(f *actor.Field, index int) starlark.Value {
	d := a.Get(f, index)
	switch {
	case d != nil:
	case strings.EqualFold(f.Name, "Location") && a.Location.Kind() != actor.Absent:
		d = &a.Location
	case strings.EqualFold(f.Name, "Rotation") && a.Rotation.Kind() != actor.Absent:
		d = &a.Rotation
	default:
		d = a.engine.defaultOf(a.Class, f, index)
	}
	return a.engine.value(f, d)
}

func (e *engine) defaultsOf(class *actor.Class) []actor.Change {
	values, known := e.defaults[class]
	if !known && e.profile.Packages != nil {
		values = e.profile.Packages.Defaults(cmp.Or(e.profile.Packages.Class(class.Name), class))
		e.defaults[class] = values
	}
	return values
}

// defaultOf returns an absent value if the class has no default that f could hold.
func (e *engine) defaultOf(class *actor.Class, f *actor.Field, index int) *actor.Value {
	for _, c := range e.defaultsOf(class) {
		if c.Index == index && strings.EqualFold(c.Field.Name, f.Name) && class.Adopt(&c) == nil {
			return &c.Value
		}
	}
	return new(actor.Value)
}

func (a actorValue) SetField(name string, v starlark.Value) error {
	changes, err := a.changesOf(name, v)
	for i := 0; err == nil && i < len(changes); i++ {
		err = a.engine.realm.change(a.Actor, &changes[i])
	}
	return err
}

// changesOf returns what assigning v to a property changes. An array takes a list, or a dict by index.
func (a actorValue) changesOf(name string, v starlark.Value) ([]actor.Change, error) {
	f, err := a.field(name)
	switch {
	case err != nil:
		return nil, err
	case f.Type == actor.Call:
		return nil, fmt.Errorf("%s is a call, and not a property", f.Name)
	case f.Count == 0:
		d, err := a.engine.fromScript(f, v)
		return []actor.Change{{Field: f, Index: actor.None, Value: d}}, err
	}
	var changes []actor.Change
	byIndex, ok := v.(*starlark.Dict)
	if !ok {
		elements, err := a.engine.elements(f, v)
		for i, d := range elements {
			changes = append(changes, actor.Change{Field: f, Index: i, Value: d})
		}
		return changes, err
	}
	for key, element := range byIndex.Entries() {
		index, err := starlark.AsInt32(key)
		if err != nil || index < 0 || index >= f.Count {
			return nil, fmt.Errorf("%s has the indexes 0 to %d, and not %v", f.Name, f.Count-1, key)
		}
		d, err := a.engine.fromScript(f, element)
		if err != nil {
			return nil, err
		}
		changes = append(changes, actor.Change{Field: f, Index: index, Value: d})
	}
	return changes, nil
}

// array is a property that is a fixed array. Its elements are the actor's own.
type array struct {
	of    actorValue
	field *actor.Field
}

func (a array) String() string       { return elementsOf(a).String() }
func (a array) Type() string         { return "array" }
func (a array) Freeze()              {}
func (a array) Truth() starlark.Bool { return true }
func (a array) Hash() (uint32, error) {
	return 0, fmt.Errorf("%s is an array, and cannot be a key", a.field.Name)
}
func (a array) Len() int                   { return a.field.Count }
func (a array) Index(i int) starlark.Value { return a.of.read(a.field, i) }
func (a array) Iterate() starlark.Iterator { return elementsOf(a).Iterate() }

func (a array) SetIndex(i int, v starlark.Value) error {
	d, err := a.of.engine.fromScript(a.field, v)
	if err != nil {
		return err
	}
	return a.of.engine.realm.change(a.of.Actor, &actor.Change{Field: a.field, Index: i, Value: d})
}
