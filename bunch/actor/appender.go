package actor

import (
	"errors"
	"fmt"
	"math"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// Appender writes a payload one field at a time. An absent value is written as
// zero. After an error, what Writer holds is of no use.
type Appender struct {
	Codec  *Codec
	Writer *bitstream.Writer
	Layout *bunch.Layout
	Class  *Class
}

// Open writes what precedes an open's fields: the parts that s has.
func (a *Appender) Open(s *Spawn) error {
	archetype := ObjectOf(s.Archetype)
	err := a.Value(&archetypeField, &archetype)
	if err == nil && s.Location.kind != Absent {
		err = a.Value(&locationField, &s.Location)
	}
	if err == nil && s.RotatedBy != nil {
		err = a.Value(s.RotatedBy, &s.Rotation)
	}
	if err == nil && s.PlayerIndex != None {
		index := IntOf(int64(s.PlayerIndex))
		err = a.Value(&playerIndexField, &index)
	}
	return err
}

// Append writes one property or call.
func (a *Appender) Append(c *Change) error {
	f := c.Field
	switch {
	case a.Class.Missing != "":
		return fmt.Errorf("the handles of %s are unknown, since package %s is missing", a.Class.Name, a.Class.Missing)
	case f.Count == 0 && c.Index > 0, f.Count > 0 && (c.Index < 0 || c.Index >= f.Count):
		return fmt.Errorf("%s has %d elements, and needs an index below that", f.Name, max(1, f.Count))
	}
	a.Writer.Int("handle", f.Handle, a.Class.Handles)
	if f.Count > 0 {
		a.Writer.Bits("index", uint64(c.Index), 8)
	}
	return a.Value(f, &c.Value)
}

// Value writes one value of f, without a handle.
func (a *Appender) Value(f *Field, d *Value) error {
	err := a.write(f, d)
	if err == nil && a.Writer.Err() != nil {
		err = errors.Unwrap(a.Writer.Err())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

// takes reports whether a value of that kind is one of f's.
func (f *Field) takes(kind Kind) bool {
	switch kind {
	case IsBool:
		return f.Type == Bool
	case IsInt:
		return f.Type == Byte || f.Type == Int || f.Type == Enum || f.Type == Uint || f.Type == Short || f.Type == Name || f.Type == Bits && f.Width <= 64
	case IsFloat:
		return f.Type == Float || f.Type == Double
	case IsText:
		return f.Type == String || f.Type == Name || f.Type == Bits && f.Width > 64
	case IsTriple:
		return f.Type == Vector || f.Type == Rotator
	case IsObject, IsActor:
		return f.Type == Object
	case IsStruct:
		return f.Type == Struct || f.Type == Call || f.IsQuad()
	case IsList:
		return f.Type == Array
	default:
		return true
	}
}

func (a *Appender) write(f *Field, d *Value) error {
	w := a.Writer
	if f.Type == Unknown {
		return &UnknownError{f.Name, f.Why}
	}
	if !f.takes(d.kind) {
		return fmt.Errorf("needs a value of type %s", f.Type)
	}
	switch f.Type {
	case Bool:
		w.Bit(d.Bool())
	case Byte:
		return a.whole(d.Int(), 0, 8)
	case Short:
		return a.whole(d.Int(), math.MinInt16, 16)
	case Int:
		return a.whole(d.Int(), math.MinInt32, 32)
	case Uint:
		return a.whole(d.Int(), 0, 32)
	case Enum:
		if f.Width != 0 {
			return a.whole(d.Int(), 0, f.Width)
		}
		return a.formed(Enums, f, d)
	case Float:
		return a.float(d.Float())
	case Double:
		w.Bits(f.Name, d.words[0], 64)
	case Bits:
		return a.bits(f, d)
	case String:
		w.String(string(d.text), a.Layout.Strings)
	case Name:
		return a.formed(Names, f, d)
	case Object:
		return a.object(f, d)
	case Vector:
		return a.formed(f.vectorThing(), f, d)
	case Rotator:
		return a.formed(Rotators, f, d)
	case Plane, Quat:
		return a.formed(f.quadThing(), f, d)
	case Struct, Call:
		return a.members(f, d)
	default:
	}
	return nil
}

// whole writes n, which must be among the 2^width numbers from lowest up.
func (a *Appender) whole(n, lowest int64, width int) error {
	if highest := lowest + 1<<width - 1; n < lowest || n > highest {
		return fmt.Errorf("%w: %d does not fit in %d bits, which hold %d to %d", bitstream.ErrRange, n, width, lowest, highest)
	}
	a.Writer.Bits("", uint64(n)&(1<<width-1), width)
	return nil
}

func (a *Appender) float(x float64) error {
	if math.IsInf(float64(float32(x)), 0) && !math.IsInf(x, 0) {
		return fmt.Errorf("%w: %g is too large for a float", bitstream.ErrRange, x)
	}
	a.Writer.Bits("", uint64(math.Float32bits(float32(x))), 32)
	return nil
}

func (a *Appender) bits(f *Field, d *Value) error {
	size := (f.Width + 7) / 8
	switch {
	case f.Width <= 64:
		a.Writer.Bits(f.Name, d.words[0], f.Width)
	case d.kind == Absent:
		a.Writer.Data(f.Name, make([]byte, size), f.Width)
	case len(d.text) == size:
		a.Writer.Data(f.Name, d.text, f.Width)
	default:
		return fmt.Errorf("needs %d bytes of hex", size)
	}
	return nil
}

func (a *Appender) members(f *Field, d *Value) error {
	if len(d.parts) > len(f.Members) {
		return fmt.Errorf("has %d parts, not %d", len(f.Members), len(d.parts))
	}
	for i := range f.Members {
		m, part := &f.Members[i], d.Part(i)
		if f.flags(m) {
			a.Writer.Bit(part.kind != Absent)
			if part.kind == Absent {
				continue
			}
		}
		var err error
		if m.Count == 0 {
			err = a.Value(m, part)
		} else {
			err = a.array(m, f, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
