package script

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/replay/words"
)

// put adds to a dictionary that is not frozen, which cannot fail for a string key.
func put(d *starlark.Dict, key string, v starlark.Value) { _ = d.SetKey(starlark.String(key), v) }

// value returns d, one element of f, as a script sees it.
func (e *engine) value(f *actor.Field, d *actor.Value) starlark.Value {
	switch d.Kind() {
	case actor.Absent:
		zero := f.Zero()
		if zero.Kind() == actor.Absent {
			return starlark.None
		}
		return e.value(f, &zero)
	case actor.IsFloat:
		return starlark.Float(d.Float())
	case actor.IsTriple:
		return tripleValue(d.Triple(), f.Type == actor.Rotator)
	case actor.IsActor:
		_, number := d.Actor()
		return e.actorOrNone(e.realm.actors().Actor(number))
	case actor.IsObject:
		return e.objectValue(int(d.Int()))
	case actor.IsStruct:
		return e.members(f, d)
	case actor.IsList:
		elements := make(starlark.Tuple, len(d.Parts()))
		for i := range elements {
			elements[i] = e.value(f, d.Part(i))
		}
		return elements
	case actor.IsText:
		if f.Type == actor.Object && string(d.Text()) == "None" { // a class's default
			return starlark.None
		}
	case actor.IsBool, actor.IsInt:
	}
	return textValue(d.Literal(f))
}

func tripleValue(xyz [3]float64, whole bool) starlark.Tuple {
	t := make(starlark.Tuple, len(xyz))
	for i, x := range xyz {
		t[i] = starlark.Float(x)
		if whole {
			t[i] = starlark.MakeInt(int(x))
		}
	}
	return t
}

// objectValue returns an object's path or, where that is not known, its number.
func (e *engine) objectValue(number int) starlark.Value {
	numbers := e.realm.codec().Numbers
	if numbers == nil || numbers.Path(number) == "" {
		return starlark.MakeInt(number)
	}
	return starlark.String(numbers.Path(number))
}

// members returns a struct, or a call's arguments, as a frozen dictionary.
func (e *engine) members(f *actor.Field, d *actor.Value) *starlark.Dict {
	complete := e.realm.codec().Complete(f, d)
	members := starlark.NewDict(len(f.Members))
	for i := range f.Members {
		if f.IsQuad() && d.Part(i).Kind() == actor.Absent {
			continue // it does not travel, and is not zero
		}
		put(members, f.Members[i].Name, e.value(&f.Members[i], complete.Part(i)))
	}
	members.Freeze()
	return members
}

// textValue returns a value of which no field is known, or a scalar.
func textValue(v literal.Value) starlark.Value {
	switch v.Kind {
	case literal.Bool:
		return starlark.Bool(v.Text == "true")
	case literal.Number:
		return numberValue(v.Text)
	case literal.Text:
		return starlark.String(v.Text)
	case literal.List:
		var items starlark.Tuple
		for _, item := range v.Items {
			items = append(items, textValue(item))
		}
		return items
	case literal.Table:
		table := new(starlark.Dict)
		for _, item := range v.Items {
			put(table, item.Name, textValue(item))
		}
		table.Freeze()
		return table
	case literal.None:
	}
	return starlark.None
}

func numberValue(text string) starlark.Value {
	signed, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return starlark.MakeInt64(signed)
	}
	unsigned, err := strconv.ParseUint(text, 10, 64)
	if err == nil {
		return starlark.MakeUint64(unsigned)
	}
	x, _ := strconv.ParseFloat(text, 64) // it is a number of some kind
	return starlark.Float(x)
}

// wants says what a script must give for each type.
var wants = map[actor.Type]string{
	actor.Bool: "True or False", actor.Float: "a number", actor.Double: "a number", actor.String: "a string", actor.Name: "a string",
	actor.Enum: "a value's name or number", actor.Object: "an actor, an object's path or None", actor.Vector: "three numbers",
	actor.Rotator: "three numbers", actor.Struct: "a dict", actor.Plane: "a dict", actor.Quat: "a dict", actor.Array: "[], since a dynamic array sends nothing",
}

// fromScript returns v as one element of f. Ranges are checked when it is written.
func (e *engine) fromScript(f *actor.Field, v starlark.Value) (actor.Value, error) {
	switch v := v.(type) {
	case starlark.NoneType:
		if f.Type == actor.Object {
			return e.realm.reference(nil), nil
		}
	case actorValue:
		if f.Type == actor.Object {
			return e.realm.reference(v.Actor), v.check()
		}
	case starlark.Bool:
		if f.Type == actor.Bool {
			return actor.BoolOf(bool(v)), nil
		}
	case starlark.Int, starlark.Float:
		if takesNumber(f, v) {
			return e.realm.codec().Parse(f, literal.Value{Kind: literal.Number, Text: v.String()})
		}
	case starlark.String:
		if f.Type == actor.String || f.Type == actor.Name || f.Type == actor.Enum || f.Type == actor.Object || f.Width > 64 {
			return e.realm.codec().Parse(f, literal.Value{Kind: literal.Text, Text: e.pathFor(f, string(v))})
		}
	case starlark.IterableMapping:
		if f.Type == actor.Struct || f.IsQuad() {
			return e.structOf(f, nil, v.Items())
		}
	case starlark.Indexable:
		return e.fromSequence(f, v)
	}
	return actor.Value{}, mismatch(f, v)
}

func mismatch(f *actor.Field, v starlark.Value) error {
	const longest = 40
	if f.Type == actor.Unknown {
		return &actor.UnknownError{Field: f.Name, Why: f.Why}
	}
	want, listed := wants[f.Type]
	if !listed {
		want = "a whole number"
	}
	return fmt.Errorf("%s needs %s, and not the %s %.*s", f.Name, want, v.Type(), longest, v)
}

func takesNumber(f *actor.Field, v starlark.Value) bool {
	_, whole := v.(starlark.Int)
	switch f.Type {
	case actor.Float, actor.Double:
		return true
	case actor.Byte, actor.Short, actor.Int, actor.Uint, actor.Bits, actor.Enum, actor.Name, actor.Object:
		return whole
	default:
		return false
	}
}

// pathFor lets a class's bare name stand for its path, where f is a reference.
func (e *engine) pathFor(f *actor.Field, text string) string {
	if f.Type != actor.Object || strings.Contains(text, ".") {
		return text
	}
	class := e.realm.codec().Catalog.Class(text)
	if class == nil || class.Package == "" {
		return text
	}
	return class.Package + "." + class.Name
}

func elementsOf(v starlark.Indexable) starlark.Tuple {
	all := make(starlark.Tuple, v.Len())
	for i := range all {
		all[i] = v.Index(i)
	}
	return all
}

func (e *engine) fromSequence(f *actor.Field, v starlark.Indexable) (actor.Value, error) {
	switch {
	case f.Type == actor.Array && v.Len() == 0:
		return actor.ListOf(), nil
	case f.Type == actor.Struct && v.Len() == len(f.Members), f.IsQuad() && v.Len() >= 3:
		return e.structOf(f, elementsOf(v), nil)
	case f.Type != actor.Vector && f.Type != actor.Rotator || v.Len() != 3:
		return actor.Value{}, mismatch(f, v)
	}
	var xyz [3]float64
	for i := range xyz {
		x, ok := starlark.AsFloat(v.Index(i))
		if !ok {
			return actor.Value{}, mismatch(f, v)
		}
		xyz[i] = x
	}
	return actor.TripleOf(xyz[0], xyz[1], xyz[2]), nil
}

// structOf returns a struct, or a call's arguments, from parts that are given by position or by name.
func (e *engine) structOf(f *actor.Field, positional starlark.Tuple, named []starlark.Tuple) (actor.Value, error) {
	if len(positional) > len(f.Members) {
		return actor.Value{}, fmt.Errorf("%s takes %s (%s), and is given %d",
			f.Name, words.Count(len(f.Members), "argument"), strings.Join(memberNames(f), ", "), len(positional))
	}
	given := make([]starlark.Value, len(f.Members))
	copy(given, positional)
	for _, pair := range named {
		name, _ := starlark.AsString(pair[0])
		i := f.Member(name)
		switch {
		case i == actor.None:
			return actor.Value{}, fmt.Errorf("%s has no %v%s", f.Name, pair[0], words.Nearest(name, memberNames(f)))
		case given[i] != nil:
			return actor.Value{}, fmt.Errorf("%s is given %s twice", f.Name, name)
		}
		given[i] = pair[1]
	}
	parts := make([]actor.Value, len(given))
	for i, v := range given {
		var err error
		if parts[i], err = e.fromMember(&f.Members[i], f, v); err != nil {
			return actor.Value{}, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return actor.StructOf(parts...), nil
}

func memberNames(f *actor.Field) []string {
	names := make([]string, len(f.Members))
	for i := range names {
		names[i] = f.Members[i].Name
	}
	return names
}

// fromMember is fromScript for a member, which is absent if v is nil, and may be a fixed array.
func (e *engine) fromMember(f, of *actor.Field, v starlark.Value) (actor.Value, error) {
	if v == nil {
		return actor.Value{}, nil
	}
	if f.Count == 0 {
		return e.fromScript(f, v)
	}
	elements, err := e.elements(f, v)
	if err != nil && of.Type == actor.Call {
		// Where only the first element travels, a hook is given just that, and may pass it on.
		if first, notOne := e.fromScript(f, v); notOne == nil {
			return first, nil
		}
	}
	for len(elements) < f.Count {
		elements = append(elements, f.Zero())
	}
	return actor.ListOf(elements...), err
}

// elements returns the first elements of a fixed array.
func (e *engine) elements(f *actor.Field, v starlark.Value) ([]actor.Value, error) {
	list, ok := v.(starlark.Indexable)
	if _, isText := v.(starlark.String); !ok || isText || list.Len() > f.Count {
		return nil, fmt.Errorf("%s is an array, and needs a list of up to %d values", f.Name, f.Count)
	}
	elements := make([]actor.Value, list.Len())
	for i := range elements {
		var err error
		if elements[i], err = e.fromScript(f, list.Index(i)); err != nil {
			return nil, err
		}
	}
	return elements, nil
}

// attributes is a frozen dictionary whose keys may also be read as attributes.
type attributes struct {
	name string
	*starlark.Dict
}

func (r attributes) Type() string { return "record" }

func (r attributes) CompareSameType(op syntax.Token, y starlark.Value, depth int) (bool, error) {
	return r.Dict.CompareSameType(op, y.(attributes).Dict, depth)
}

func (r attributes) AttrNames() []string {
	var names []string
	for _, key := range r.Keys() {
		name, _ := starlark.AsString(key)
		names = append(names, name)
	}
	return names
}

func (r attributes) Attr(name string) (starlark.Value, error) {
	for key, v := range r.Entries() {
		if text, _ := starlark.AsString(key); strings.EqualFold(text, name) {
			return v, nil
		}
	}
	if method, err := r.Dict.Attr(name); method != nil {
		return method, err
	}
	return nil, noAttribute(r.name, name, r.AttrNames())
}

func noAttribute(of, name string, names []string) error {
	return errors.New(of + " has no " + name + words.Nearest(name, names))
}
