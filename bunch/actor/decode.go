package actor

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

const (
	objectIndexBits = 31
	vectorSizes     = 20 // the bound of a vector's size field
	// maxNumberBits is the widest run of raw bits that JSON readers keep exact as a number.
	maxNumberBits = 53
)

var (
	vectorAxes  = [3]string{"x", "y", "z"}
	rotatorAxes = [3]string{"axis 1", "axis 2", "axis 3"}
)

// readField reads a member or argument: a fixed array is all its elements.
func readField(r *bitstream.Reader, f *Field, l *bunch.Layout) Value {
	v := Value{Kind: KindList}
	if f.Count == 0 {
		v = readValue(r, f, l)
	}
	for i := 0; i < f.Count && r.Err() == nil; i++ {
		v.Items = append(v.Items, readValue(r, f, l))
	}
	v.Name = f.Name
	return v
}

func readValue(r *bitstream.Reader, f *Field, l *bunch.Layout) Value {
	var v Value
	switch f.Type {
	case Bool:
		v = Value{Kind: KindBool, Text: strconv.FormatBool(r.Bit(f.Name))}
	case Byte:
		v = number(int64(r.Bits(f.Name, 8)))
	case Int:
		v = number(int64(int32(r.Bits(f.Name, 32))))
	case Uint:
		v = number(int64(r.Bits(f.Name, 32)))
	case Float:
		v = float(float64(math.Float32frombits(uint32(r.Bits(f.Name, 32)))), 32)
	case Double:
		v = float(math.Float64frombits(r.Bits(f.Name, 64)), 64)
	case Enum:
		if n := r.Bits(f.Name, f.width()); n < uint64(len(f.Values)) {
			v = Value{Kind: KindText, Text: f.Values[n]}
		} else {
			v = number(int64(n))
		}
	case Bits:
		v = readBits(r, f)
	case String:
		return Value{Kind: KindText, Text: r.String(f.Name, l.Strings)}
	case Object:
		return readObject(r, f.Name, l)
	case Vector:
		return readVector(r, f.Name)
	case Rotator:
		return readRotator(r, f.Name)
	case Struct, Call:
		return readMembers(r, f, l)
	}
	r.Describe(v.Text)
	return v
}

func readBits(r *bitstream.Reader, f *Field) Value {
	switch {
	case f.Width <= maxNumberBits:
		return number(int64(r.Bits(f.Name, f.Width)))
	case f.Width <= 64:
		return Value{Kind: KindText, Text: strconv.FormatUint(r.Bits(f.Name, f.Width), 10)}
	}
	return Value{Kind: KindText, Text: hex.EncodeToString(r.AppendBits(nil, f.Name, f.Width))}
}

// readObject returns an object index as a number, and an actor as {channel}.
func readObject(r *bitstream.Reader, name string, l *bunch.Layout) Value {
	defer r.Group(r.Mark(), name)
	if !r.Bit("is_channel") {
		return number(int64(r.Bits("index", objectIndexBits)))
	}
	channel := number(int64(r.Int("channel", l.Channels)))
	channel.Name = "channel"
	return Value{Kind: KindTable, Items: []Value{channel}}
}

func readVector(r *bitstream.Reader, name string) Value {
	defer r.Group(r.Mark(), name)
	bias := 2 << r.Int("size", vectorSizes)
	v := Value{Kind: KindList, Items: make([]Value, 3)}
	for i, axis := range vectorAxes {
		v.Items[i] = number(int64(r.Int(axis, 2*bias) - bias))
		r.Describe(v.Items[i].Text)
	}
	return v
}

// readRotator returns three angles, of which only the high bytes are sent.
func readRotator(r *bitstream.Reader, name string) Value {
	defer r.Group(r.Mark(), name)
	v := Value{Kind: KindList, Items: make([]Value, 3)}
	for i, axis := range rotatorAxes {
		v.Items[i] = number(0)
		if r.Bit(axis + " present") {
			v.Items[i] = number(int64(r.Bits(axis, 8) << 8))
			r.Describe(v.Items[i].Text)
		}
	}
	return v
}

func readMembers(r *bitstream.Reader, f *Field, l *bunch.Layout) Value {
	if f.Type == Struct {
		defer r.Group(r.Mark(), f.Name)
	}
	v := Value{Kind: KindTable}
	for i := range f.Members {
		if m := &f.Members[i]; !f.flags(m) || r.Bit(m.Name+" present") {
			v.Items = append(v.Items, readField(r, m, l))
		}
	}
	return v
}

// flags reports whether f's member m has a presence bit.
func (f *Field) flags(m *Field) bool { return f.Type == Call && (m.Type != Bool || m.Count > 0) }
