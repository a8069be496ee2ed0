package actor

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Class describes the payloads of one kind of actor.
type Class struct {
	Name       string
	Archetypes []int  // an open with one of these starts an actor of this class
	Channels   []int  // channels taken to hold this class when their open was not seen
	Handles    int    // the bound of a handle
	Placed     bool   // the actor is part of the map, so its open has no location
	Rotation   *Field // what follows the location in an open, if anything
	// Fields are in order of handle. Those that it lacks are looked for in Parent.
	Fields []Field

	Parent         *Class
	InLevel        []int // the numbers of the map's actors of this class, whose opens have no location
	PlayerIndex    bool  // an open has a byte before its fields
	Abstract       bool
	AlwaysRelevant bool   // a client has its actors wherever it looks
	Package        string // that defines it, if one does
	// Missing names the package of an ancestor that could not be read. The class
	// then has no handles, and its Fields are its own, in order.
	Missing string
	BuiltIn bool // its package is there and does not export it, as with the kinds of property. It is no actor
}

// Validate reports why c cannot be decoded, or nil.
func (c *Class) Validate() error {
	if c.Handles < 0 || c.Handles > 1<<20 {
		return fmt.Errorf("class %q: handles is %d; it must be from 0 to %d", c.Name, c.Handles, 1<<20)
	}
	for i := range c.Fields {
		f := &c.Fields[i]
		if err := f.Validate(); err != nil {
			return fmt.Errorf("class %q: %w", c.Name, err)
		}
		if f.Handle < 0 || f.Handle >= c.Handles {
			return fmt.Errorf("class %q: field %q has handle %d, which is not below handles = %d", c.Name, f.Name, f.Handle, c.Handles)
		}
		if i > 0 && f.Handle <= c.Fields[i-1].Handle {
			return fmt.Errorf("class %q: the handle of %q (%d) is not above that of %q", c.Name, f.Name, f.Handle, c.Fields[i-1].Name)
		}
	}
	if c.Rotation != nil {
		return c.Rotation.Validate()
	}
	return nil
}

// Field returns the field with that handle, inherited or not, or nil.
func (c *Class) Field(handle int) *Field {
	for ; c != nil; c = c.Parent {
		if len(c.Fields) == 0 || handle < c.Fields[0].Handle {
			continue
		}
		i := handle - c.Fields[0].Handle
		if i < len(c.Fields) && c.Fields[i].Handle == handle {
			return &c.Fields[i]
		}
		i, found := slices.BinarySearchFunc(c.Fields, handle, func(f Field, h int) int { return cmp.Compare(f.Handle, h) })
		if found {
			return &c.Fields[i]
		}
	}
	return nil
}

// Named returns the field of that name, ignoring case, or nil. A class's own hides an inherited one.
func (c *Class) Named(name string) *Field {
	for ; c != nil; c = c.Parent {
		if f := named(c.Fields, name); f != nil {
			return f
		}
	}
	return nil
}

// Adopt makes a change of another generation of c one of c's own. It leaves out the members that c lacks.
func (c *Class) Adopt(change *Change) error {
	from := change.Field
	if c.Field(from.Handle) == from {
		return nil
	}
	to := c.Named(from.Name)
	if to == nil || to.Type != from.Type {
		return fmt.Errorf("its generation of %s lacks the field", c.Name)
	}
	change.Field, change.Value = to, adopted(&change.Value, from, to)
	return nil
}

func adopted(d *Value, from, to *Field) Value {
	var parts []Value
	switch d.kind {
	case IsList:
		for i := range d.parts {
			parts = append(parts, adopted(&d.parts[i], from, to))
		}
	case IsStruct:
		parts = make([]Value, len(to.Members))
		for i := range parts {
			if j := from.Member(to.Members[i].Name); j != None {
				parts[i] = adopted(d.Part(j), &from.Members[j], &to.Members[i])
			}
		}
	default:
		return *d
	}
	return Value{kind: d.kind, parts: parts}
}

// All yields each field, inherited ones first, with the class that declares it.
func (c *Class) All() iter.Seq2[*Class, *Field] {
	return func(yield func(*Class, *Field) bool) { c.each(c, yield) }
}

func (c *Class) each(heir *Class, yield func(*Class, *Field) bool) bool {
	if c.Parent != nil && !c.Parent.each(heir, yield) {
		return false
	}
	for i := range c.Fields {
		f := &c.Fields[i]
		if hidden := heir.Missing == "" && heir.Field(f.Handle) != f; !hidden && !yield(c, f) {
			return false
		}
	}
	return true
}

// Is reports whether c has that name, or descends from a class that has, ignoring case.
func (c *Class) Is(name string) bool {
	for ; c != nil; c = c.Parent {
		if strings.EqualFold(c.Name, name) {
			return true
		}
	}
	return false
}
