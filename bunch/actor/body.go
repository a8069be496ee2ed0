package actor

import (
	"errors"
	"slices"
)

// None marks a number that is not there.
const None = -1

// Why decoding or encoding stops.
var (
	ErrNoClass   = errors.New("no class is known for this actor")
	ErrNoObject  = errors.New("no package in use has it")
	ErrNoNumbers = errors.New("in this dialect that needs the count of the game's objects or names: give its packages, or [layout] objects and names")
)

// Body is the understood part of one bunch, in typed values.
type Body struct {
	Class   *Class // nil if it is not known
	Spawn   *Spawn // only in an open
	Changes []Change
	// Stopped is the handle at which decoding stopped for want of a description, or None.
	Stopped int
	Failed  *Field // in which decoding ended early, if it did so in one
	Codec   *Codec // that it was read by
	Doubt   Doubt
	Used    Things // whose forms its reading depends on
	AllOnes bool   // one of its values is; see [Value.AllOnes]
}

// Numbers returns what b's objects' numbers mean. It is nil without the game's files.
func (b *Body) Numbers() Numbers { return b.Codec.Numbers }

// Trusted returns b's changes, or none if they are in doubt. b may be nil.
func (b *Body) Trusted() []Change {
	if b == nil || b.Doubt != 0 {
		return nil
	}
	return b.Changes
}

// Spawn is what an open says before its fields.
type Spawn struct {
	Archetype   int
	Location    Value // absent for an actor that is placed in the map
	Rotation    Value
	RotatedBy   *Field // the form of Rotation, if there is one
	PlayerIndex int    // or None
}

// Change is a property's new value, or a call.
type Change struct {
	Field *Field
	Index int // of the element of a fixed array, or None
	Value Value
	Bits  int // that it took, with its handle
}

// Note returns what a reader of the change should know beyond its value, or "".
func (c *Change) Note() string {
	f := allOnesIn(c.Field, &c.Value)
	if f == nil {
		return ""
	}
	return f.Name + " was sent as all ones, so it may be a name that is in no package"
}

func allOnesIn(f *Field, d *Value) *Field {
	if d.AllOnes() {
		return f
	}
	for i := range d.parts {
		inner := f
		if d.kind == IsStruct {
			inner = &f.Members[i]
		}
		if found := allOnesIn(inner, &d.parts[i]); found != nil {
			return found
		}
	}
	return nil
}

// Clone returns a deep copy, which outlives b's [Store]. b may be nil.
func (b *Body) Clone() *Body {
	if b == nil {
		return nil
	}
	c := *b
	if b.Spawn != nil {
		c.Spawn = new(*b.Spawn)
		c.Spawn.Rotation = b.Spawn.Rotation.Clone()
	}
	c.Changes = slices.Clone(b.Changes)
	for i := range c.Changes {
		c.Changes[i].Value = b.Changes[i].Value.Clone()
	}
	return &c
}
