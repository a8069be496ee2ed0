package actor

import (
	"math"
	"slices"
)

// Kind is what a [Value] holds.
type Kind uint8

// The kinds.
const (
	Absent   Kind = iota // an argument that was left out. It counts as zero
	IsBool               // of a Bool
	IsInt                // of any whole number, an Enum, Bits of up to 64, or a Name whose text is unknown
	IsFloat              // of a Float or a Double
	IsText               // of a String or a Name; for wider Bits, their bytes
	IsTriple             // of a Vector or a Rotator
	IsObject             // of an Object in the game's files
	IsActor              // of an Object that is an actor, or none
	IsStruct             // of a Struct or a Call: a part for each member
	IsList               // of a member that is a fixed array, or an Array: a part for each element
)

// Value is one typed value. Its [Field] says how to read and write it. The zero value is absent.
type Value struct {
	kind  Kind
	words [3]uint64
	text  []byte
	parts []Value
}

// BoolOf returns a bool.
func BoolOf(v bool) Value {
	d := Value{kind: IsBool}
	if v {
		d.words[0] = 1
	}
	return d
}

// IntOf returns a whole number. For 64 raw bits, it is those of n.
func IntOf(n int64) Value { return Value{kind: IsInt, words: [3]uint64{uint64(n)}} }

// FloatOf returns a float or a double.
func FloatOf(x float64) Value { return Value{kind: IsFloat, words: [3]uint64{math.Float64bits(x)}} }

// TextOf returns a string or a name.
func TextOf(s string) Value { return Value{kind: IsText, text: []byte(s)} }

// TripleOf returns a vector or a rotator. It is rounded only when it is written.
func TripleOf(x, y, z float64) Value {
	return Value{kind: IsTriple, words: [3]uint64{math.Float64bits(x), math.Float64bits(y), math.Float64bits(z)}}
}

// ObjectOf returns a reference to the object of that number.
func ObjectOf(number int) Value { return Value{kind: IsObject, words: [3]uint64{uint64(number)}} }

// ReferenceTo returns a reference to an actor, by its channel and its number in a
// world. Only the channel is written, and 0 is none.
func ReferenceTo(channel, number int) Value {
	return Value{kind: IsActor, words: [3]uint64{uint64(channel), uint64(number)}}
}

// StructOf returns a struct, or a call's arguments. Parts that are left off the end are absent.
func StructOf(parts ...Value) Value { return Value{kind: IsStruct, parts: parts} }

// ListOf returns the elements of a fixed array.
func ListOf(parts ...Value) Value { return Value{kind: IsList, parts: parts} }

// Kind returns what d holds. Each method below is for one kind, and gives zero for an absent value.
func (d *Value) Kind() Kind { return d.kind }

// Bool returns a bool.
func (d *Value) Bool() bool { return d.words[0] != 0 }

// Int returns a whole number, or the number of an object.
func (d *Value) Int() int64 { return int64(d.words[0]) }

// Float returns a float or a double.
func (d *Value) Float() float64 { return math.Float64frombits(d.words[0]) }

// Text returns a text in UTF-8. It must not be changed.
func (d *Value) Text() []byte { return d.text }

// Triple returns a vector or a rotator.
func (d *Value) Triple() [3]float64 {
	return [3]float64{math.Float64frombits(d.words[0]), math.Float64frombits(d.words[1]), math.Float64frombits(d.words[2])}
}

// Actor returns an actor's channel and, where a world has filled it in, its number.
func (d *Value) Actor() (channel, number int) { return int(d.words[0]), int(d.words[1]) }

// AllOnes reports whether d is a name whose bits were all ones. That reads as an ordinary name,
// but it is also how an engine sends a name that is in no package.
func (d *Value) AllOnes() bool { return (d.kind == IsText || d.kind == IsInt) && d.words[1] != 0 }

// Parts returns the parts of a struct or a list.
func (d *Value) Parts() []Value { return d.parts }

// Part returns one part, which is absent if there is none.
func (d *Value) Part(i int) *Value {
	if i < 0 || i >= len(d.parts) {
		return new(Value)
	}
	return &d.parts[i]
}

// Set makes d a deep copy of from, reusing the memory that d owns.
func (d *Value) Set(from *Value) {
	d.kind, d.words = from.kind, from.words
	d.text = append(d.text[:0], from.text...)
	d.parts = slices.Grow(d.parts[:0], len(from.parts))[:len(from.parts)]
	for i := range from.parts {
		d.parts[i].Set(&from.parts[i])
	}
}

// Clone returns a deep copy.
func (d *Value) Clone() Value {
	var c Value
	c.Set(d)
	return c
}

// References calls visit with each reference in d, to an object or an actor. It may replace them.
func (d *Value) References(visit func(*Value)) {
	if d.kind == IsObject || d.kind == IsActor {
		visit(d)
	}
	for i := range d.parts {
		d.parts[i].References(visit)
	}
}

// Store lends memory to what is decoded, so that decoding allocates nothing once
// it has grown. The zero value is ready for use.
type Store struct {
	bodies  []Body
	spawns  []Spawn
	changes []Change
	parts   []Value
	text    []byte
}

// Reset takes the memory back. All that was decoded into s becomes invalid.
func (s *Store) Reset() {
	s.bodies = s.bodies[:0]
	s.spawns = s.spawns[:0]
	s.changes = s.changes[:0]
	s.parts = s.parts[:0]
	s.text = s.text[:0]
}

// Len returns how many values s holds.
func (s *Store) Len() int { return len(s.changes) + len(s.parts) }

// lend returns n zero values from the end of pool.
func lend[T any](pool *[]T, n int) []T {
	start := len(*pool)
	*pool = slices.Grow(*pool, n)[:start+n]
	lent := (*pool)[start : start+n : start+n]
	clear(lent)
	return lent
}
