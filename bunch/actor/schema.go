package actor

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Type is the wire form of a field.
type Type string

// The field types. docs/profiles.md gives the bits of each.
const (
	Bool    Type = "bool"
	Byte    Type = "byte"
	Int     Type = "int"
	Uint    Type = "uint"
	Float   Type = "float"
	Double  Type = "double"
	String  Type = "string"
	Enum    Type = "enum"
	Object  Type = "object"
	Vector  Type = "vector"
	Rotator Type = "rotator" // the sibling games' form; Fury's is unknown
	Bits    Type = "bits"
	Struct  Type = "struct"
	Call    Type = "call"
)

var types = []Type{Bool, Byte, Int, Uint, Float, Double, String, Enum, Object, Vector, Rotator, Bits, Struct, Call}

// maxCount is the length of the longest fixed array, whose index is a byte.
const maxCount = 256

// Field describes a property, a call, or a member or argument of one.
type Field struct {
	Handle  int // only for a class's own fields
	Name    string
	Type    Type
	Width   int      // of Bits; for an Enum it overrides the width that Values imply
	Values  []string // of an Enum, without the closing _MAX
	Count   int      // if not 0, the field is a fixed array of this many elements
	Members []Field  // of a Struct, or the arguments of a Call
}

// Validate reports why f cannot be decoded, or nil.
func (f *Field) Validate() error {
	var fault string
	switch {
	case f.Name == "":
		fault = "it has no name"
	case !slices.Contains(types, f.Type):
		fault = fmt.Sprintf("type %q is not one of %v", f.Type, types)
	case f.Type == Bits && f.Width < 1, f.Width < 0, f.Width > 1<<16:
		fault = "width must be from 1 to 65536"
	case f.Type == Enum && (len(f.Values) == 0 && f.Width == 0 || f.Width > 32):
		fault = "an enum needs values, or a width of at most 32"
	case f.Width != 0 && f.Type != Bits && f.Type != Enum:
		fault = "only bits and enum have a width"
	case len(f.Values) > 0 && f.Type != Enum:
		fault = "only an enum has values"
	case f.Count < 0 || f.Count > maxCount || f.Count > 0 && f.Type == Call:
		fault = "count must be from 1 to 256, and a call has none"
	case f.Type == Struct && len(f.Members) == 0:
		fault = "a struct needs fields"
	case len(f.Members) > 0 && f.Type != Struct && f.Type != Call:
		fault = "only a struct has fields, and only a call has args"
	}
	if fault != "" {
		return fmt.Errorf("field %q: %s", f.Name, fault)
	}
	for i := range f.Members {
		m := &f.Members[i]
		switch err := m.Validate(); {
		case err != nil:
			return fmt.Errorf("field %q: %w", f.Name, err)
		case m.Type == Call || named(f.Members[:i], m.Name) != nil:
			return fmt.Errorf("field %q: %q is a call, or is named twice", f.Name, m.Name)
		case m.Type == Enum && m.width() == 0 && m.Count > 0:
			return fmt.Errorf("field %q: %q is an array of no bits", f.Name, m.Name)
		}
	}
	if f.Type == Struct && !slices.ContainsFunc(f.Members, func(m Field) bool { return m.Type != Enum || m.width() > 0 }) {
		return fmt.Errorf("field %q: the struct has no bits", f.Name)
	}
	return nil
}

func (f *Field) width() int {
	if f.Width == 0 {
		return bits.Len(uint(len(f.Values) - 1))
	}
	return f.Width
}

func named(fields []Field, name string) *Field {
	for i := range fields {
		if strings.EqualFold(fields[i].Name, name) {
			return &fields[i]
		}
	}
	return nil
}

// Class describes the payloads of one kind of actor.
type Class struct {
	Name       string
	Archetypes []int   // an open with one of these starts an actor of this class
	Channels   []int   // channels taken to hold this class when their open was not seen
	Handles    int     // the bound of a handle
	Placed     bool    // the actor is part of the map, so its open has no location
	Rotation   *Field  // what follows the location in an open, if anything
	Fields     []Field // inherited ones too, in order of handle
}

// Validate reports why c cannot be decoded, or nil.
func (c *Class) Validate() error {
	if c.Handles < 2 || c.Handles > 1<<20 {
		return fmt.Errorf("class %q: handles is %d; it must be from 2 to %d", c.Name, c.Handles, 1<<20)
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

func (c *Class) field(handle int) *Field {
	i, ok := slices.BinarySearchFunc(c.Fields, handle, func(f Field, h int) int { return cmp.Compare(f.Handle, h) })
	if !ok {
		return nil
	}
	return &c.Fields[i]
}

// Schema is what is known of a game's classes. It may be empty.
type Schema []*Class

// Named returns the class of that name, ignoring case, or nil.
func (s Schema) Named(name string) *Class {
	return s.find(func(c *Class) bool { return strings.EqualFold(c.Name, name) })
}

func (s Schema) ofArchetype(n int) *Class {
	return s.find(func(c *Class) bool { return slices.Contains(c.Archetypes, n) })
}

func (s Schema) onChannel(n int) *Class {
	return s.find(func(c *Class) bool { return slices.Contains(c.Channels, n) })
}

func (s Schema) find(match func(*Class) bool) *Class {
	if i := slices.IndexFunc(s, match); i >= 0 {
		return s[i]
	}
	return nil
}
