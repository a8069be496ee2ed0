package world

import (
	"iter"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Actor is one actor, from its open to its close.
type Actor struct {
	Number    int          // counts from 1 in order of opening, so a reused channel has a new one
	Class     *actor.Class // nil if it is not known
	Archetype int          // or actor.None
	// Location and Rotation are those of its open, and absent if that has none.
	Location, Rotation actor.Value

	// These are for an actor that was delivered.
	Channel        int
	Opened, Closed int // the frames; 0 if that was not seen
	Bunches, Bits  int
	Gaps           int // how often reliable bunches of its channel were missed, so that its values may be out of date
	Doubtful       int // bunches whose values were left out, with the same effect

	gone   bool
	life   int32   // the number of its channel's life, or 0 while none is known
	keys   []int32 // of values, in order
	values []value
	calls  []Calls
}

type value struct {
	*actor.Change
	// The packet that set it. They are kept here so that a newer one is stored without waiting for the old value to load.
	side   link.Side
	packet int
}

// Calls counts the calls of one function.
type Calls struct {
	Field *actor.Field
	Count int
}

// Alive reports whether the actor has been neither closed nor destroyed.
func (a *Actor) Alive() bool { return !a.gone }

func keyOf(f *actor.Field, index int) int32 { return int32(f.Handle<<8 | max(index, 0)) }

// slot returns the place of a property's value, and whether it had one.
func (a *Actor) slot(f *actor.Field, index int) (*value, bool) {
	i, found := slices.BinarySearch(a.keys, keyOf(f, index))
	if !found {
		a.keys = slices.Insert(a.keys, i, keyOf(f, index))
		a.values = slices.Insert(a.values, i, value{Change: new(actor.Change)})
	}
	return &a.values[i], found
}

// Get returns a property's value, or nil if it has not been set. index is [actor.None] outside a fixed array.
func (a *Actor) Get(f *actor.Field, index int) *actor.Value {
	i, found := slices.BinarySearch(a.keys, keyOf(f, index))
	if !found {
		return nil
	}
	return &a.values[i].Value
}

// Set stores a copy of a property's value. On a server, set it through the host instead, or it is not sent.
func (a *Actor) Set(c *actor.Change) {
	v, _ := a.slot(c.Field, c.Index)
	v.Field, v.Index = c.Field, c.Index
	v.Value.Set(&c.Value)
}

// Values yields the properties that have been set, in order of handle.
func (a *Actor) Values() iter.Seq[*actor.Change] {
	return func(yield func(*actor.Change) bool) {
		for _, v := range a.values {
			if !yield(v.Change) {
				return
			}
		}
	}
}

// Calls returns how often each function has been called, in order of handle.
func (a *Actor) Calls() []Calls { return a.calls }

func (a *Actor) count(f *actor.Field) {
	for i := range a.calls {
		if a.calls[i].Field == f {
			a.calls[i].Count++
			return
		}
	}
	i, found := slices.BinarySearchFunc(a.calls, f.Handle, func(c Calls, handle int) int { return c.Field.Handle - handle })
	if !found {
		a.calls = slices.Insert(a.calls, i, Calls{Field: f})
	}
	a.calls[i].Count++
}

// Become changes the actor's class, as when a schema is reloaded. It keeps the
// values for which field, given the old field, returns one of the new class.
func (a *Actor) Become(class *actor.Class, field func(old *actor.Change) *actor.Field) {
	old := a.values
	a.Class = class
	a.keys, a.values = nil, nil
	for _, v := range old {
		v.Field = field(v.Change)
		if v.Field != nil {
			a.Set(v.Change)
		}
	}
}
