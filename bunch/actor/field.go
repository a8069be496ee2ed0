package actor

import (
	"fmt"
	"slices"
	"strings"
)

// Type says what a field holds. For some types, a [Dialect] says how that is written.
type Type string

// The field types. docs/profiles.md gives the bits of each.
const (
	Bool    Type = "bool"
	Byte    Type = "byte"
	Short   Type = "short"
	Int     Type = "int"
	Uint    Type = "uint"
	Float   Type = "float"
	Double  Type = "double"
	String  Type = "string"
	Name    Type = "name"
	Enum    Type = "enum"
	Object  Type = "object"
	Vector  Type = "vector"
	Rotator Type = "rotator"
	Plane   Type = "plane"
	Quat    Type = "quat"
	Bits    Type = "bits"
	Array   Type = "array" // a dynamic one, of which nothing is sent
	Struct  Type = "struct"
	Call    Type = "call"
	Unknown Type = "unknown" // decoding stops at it
)

var types = []Type{Bool, Byte, Short, Int, Uint, Float, Double, String, Name, Enum, Object, Vector, Rotator, Plane, Quat, Bits, Array, Struct, Call, Unknown}

// maxCount is the length of the longest fixed array, whose index is a byte.
const maxCount = 256

// Runs says which end carries a call out.
type Runs string

// The ends that may run a call. Where that is not known, it is "".
const (
	OnServer Runs = "server"
	OnClient Runs = "client"
)

// Field describes a property, a call, or a member or argument of one.
type Field struct {
	Handle  int // only for a class's own fields
	Name    string
	Type    Type
	Width   int      // of Bits; for an Enum it overrides the width that Values imply
	Values  []string // of an Enum, without the closing _MAX
	Count   int      // if not 0, the field is a fixed array of this many elements
	Members []Field  // of a Struct, the arguments of a Call, or the four that [FieldOf] gives a Plane or a Quat

	Reliable bool // of a Call
	Runs     Runs
	Why      string // the type is Unknown
}

// FieldOf returns a field of a type that needs nothing more said of it.
func FieldOf(t Type) Field {
	f := Field{Type: t}
	if f.IsQuad() {
		f.Members = floatParts
	}
	return f
}

// IsQuad reports whether f is a Plane or a Quat. Its value is a struct, whose W is absent if that does not travel.
func (f *Field) IsQuad() bool { return f.Type == Plane || f.Type == Quat }

// Needs returns the things whose forms a value of f may be written in.
func (f *Field) Needs() (things Things) {
	thing, formed := map[Type]Thing{Rotator: Rotators, Vector: Vectors, Name: Names, Object: Objects, Enum: Enums, Plane: Planes, Quat: Quats}[f.Type]
	if formed {
		things = 1 << thing
	}
	for i := range f.Members {
		things |= f.Members[i].Needs()
		if f.Type == Call && f.Members[i].Count > 0 {
			things |= 1 << ArrayArguments
		}
	}
	return things
}

// Validate reports why f cannot be decoded, or nil.
func (f *Field) Validate() error {
	if fault := f.fault(); fault != "" {
		return fmt.Errorf("field %q: %s", f.Name, fault)
	}
	for i := range f.Members {
		m := &f.Members[i]
		err := m.Validate()
		switch {
		case err != nil:
			return fmt.Errorf("field %q: %w", f.Name, err)
		case m.Type == Call || named(f.Members[:i], m.Name) != nil:
			return fmt.Errorf("field %q: %q is a call, or is named twice", f.Name, m.Name)
		case !m.hasBits() && m.Count > 0:
			return fmt.Errorf("field %q: %q is an array of no bits", f.Name, m.Name)
		}
	}
	if f.Type == Struct && !slices.ContainsFunc(f.Members, func(m Field) bool { return m.hasBits() }) {
		return fmt.Errorf("field %q: the struct has no bits", f.Name)
	}
	return nil
}

func (f *Field) fault() string {
	switch {
	case f.Name == "":
		return "it has no name"
	case !slices.Contains(types, f.Type):
		return fmt.Sprintf("type %q is not one of %v", f.Type, types)
	case f.Type == Unknown:
		return ""
	case f.Type == Bits && f.Width < 1, f.Width < 0, f.Width > 1<<16:
		return "width must be from 1 to 65536"
	case f.Type == Enum && (len(f.Values) == 0 && f.Width == 0 || f.Width > 32):
		return "an enum needs values, or a width of at most 32"
	case f.Width != 0 && f.Type != Bits && f.Type != Enum:
		return "only bits and enum have a width"
	case len(f.Values) > 0 && f.Type != Enum:
		return "only an enum has values"
	case f.Count < 0 || f.Count > maxCount || f.Count > 0 && f.Type == Call:
		return "count must be from 1 to 256, and a call has none"
	case f.Type == Struct && len(f.Members) == 0:
		return "a struct needs fields"
	case f.IsQuad() && len(f.Members) != len(floatParts):
		return "a plane or a quat has the parts X, Y, Z and W"
	case len(f.Members) > 0 && f.Type != Struct && f.Type != Call && !f.IsQuad():
		return "only a struct has fields, and only a call has args"
	case (f.Reliable || f.Runs != "") && f.Type != Call:
		return "only a call is reliable, or runs anywhere"
	}
	return ""
}

func (f *Field) hasBits() bool {
	return f.Type != Array && (f.Type != Enum || f.Width > 0 || len(f.Values) > 1)
}

// flags reports whether f's member m has a presence bit.
func (f *Field) flags(m *Field) bool { return f.Type == Call && (m.Type != Bool || m.Count > 0) }

// Member returns the position of the member or argument of that name, ignoring case, or [None].
func (f *Field) Member(name string) int {
	return slices.IndexFunc(f.Members, func(m Field) bool { return strings.EqualFold(m.Name, name) })
}

func named(fields []Field, name string) *Field {
	for i := range fields {
		if strings.EqualFold(fields[i].Name, name) {
			return &fields[i]
		}
	}
	return nil
}

// UnknownError says that a value's form on the wire is not known.
type UnknownError struct {
	Field string
	Why   string
}

func (e *UnknownError) Error() string {
	if e.Why == "" {
		return "the type of " + e.Field + " is unknown"
	}
	return "the type of " + e.Field + " is unknown: " + e.Why
}
