package actor

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// Write encodes v as one value of f, without a handle.
func (f *Field) Write(w *bitstream.Writer, v Value, l *bunch.Layout) error {
	err := f.write(w, v, l)
	var wire *bitstream.Error
	if err == nil && errors.As(w.Err(), &wire) {
		err = wire.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

func (f *Field) write(w *bitstream.Writer, v Value, l *bunch.Layout) error {
	switch f.Type {
	case Object:
		return writeObject(w, v, l)
	case Vector:
		return writeVector(w, v)
	case Rotator:
		return writeRotator(w, v)
	case Struct, Call:
		return f.writeMembers(w, v, l)
	default:
	}
	if v.Kind == KindNone || v.Kind == KindList || v.Kind == KindTable {
		return fmt.Errorf("needs one %s value", f.Type)
	}
	if f.Type == String {
		w.String(v.Text, l.Strings)
		return nil
	}
	if f.Type == Bits && f.Width > 64 {
		b, err := hex.DecodeString(v.Text)
		if err != nil || len(b) != (f.Width+7)/8 {
			return fmt.Errorf("needs %d bytes of hex", (f.Width+7)/8)
		}
		w.Data(f.Name, b, f.Width)
		return nil
	}
	n, width, err := f.scalar(v.Text)
	if err != nil {
		return fmt.Errorf("%q is not a value of type %s", v.Text, f.describe())
	}
	w.Bits(f.Name, n, width)
	return nil
}

func (f *Field) describe() string {
	if f.Type == Enum {
		return fmt.Sprintf("enum %v", f.Values)
	}
	return string(f.Type)
}

// scalar returns the bits of a fixed-width value.
func (f *Field) scalar(s string) (n uint64, width int, err error) {
	switch f.Type {
	case Bool:
		b, err := strconv.ParseBool(s)
		if b {
			n = 1
		}
		return n, 1, err
	case Int:
		i, err := strconv.ParseInt(s, 10, 32)
		return uint64(uint32(i)), 32, err
	case Float:
		x, err := strconv.ParseFloat(s, 32)
		return uint64(math.Float32bits(float32(x))), 32, err
	case Double:
		x, err := strconv.ParseFloat(s, 64)
		return math.Float64bits(x), 64, err
	case Byte:
		width = 8
	case Uint:
		width = 32
	default:
		width = f.width()
		if i := slices.IndexFunc(f.Values, func(name string) bool { return strings.EqualFold(name, s) }); i >= 0 {
			return uint64(i), width, nil
		}
	}
	n, err = strconv.ParseUint(s, 10, 64)
	return n, width, err
}

func writeObject(w *bitstream.Writer, v Value, l *bunch.Layout) error {
	isChannel := v.Kind == KindTable
	if isChannel {
		v = v.Get("channel")
	}
	n, err := strconv.ParseUint(v.Text, 10, objectIndexBits)
	if err != nil {
		return errors.New("needs an object index below 2^31, or {channel = N}")
	}
	if w.Bit(isChannel); isChannel {
		w.Int("channel", int(n), l.Channels)
	} else {
		w.Bits("index", n, objectIndexBits)
	}
	return nil
}

func triple(v Value) (t [3]int, err error) {
	ok := v.Kind == KindList && len(v.Items) == len(t)
	for i := 0; ok && i < len(t); i++ {
		t[i], err = strconv.Atoi(v.Items[i].Text)
		ok = err == nil
	}
	if !ok {
		return t, errors.New("needs a list of three whole numbers")
	}
	return t, nil
}

// writeVector uses the smallest size that holds all three values.
func writeVector(w *bitstream.Writer, v Value) error {
	t, err := triple(v)
	if err != nil {
		return err
	}
	size := 0
	for _, c := range t {
		size = max(size, bits.Len(uint(max(c, ^c)))-1)
	}
	if size >= vectorSizes {
		return fmt.Errorf("%v is outside ±%d", t, 1<<vectorSizes)
	}
	w.Int("size", size, vectorSizes)
	for i, c := range t {
		w.Int(vectorAxes[i], c+2<<size, 4<<size)
	}
	return nil
}

func writeRotator(w *bitstream.Writer, v Value) error {
	t, err := triple(v)
	for i, angle := range t {
		high := uint8(angle >> 8)
		if w.Bit(high != 0); high != 0 {
			w.Bits(rotatorAxes[i], uint64(high), 8)
		}
	}
	return err
}

func (f *Field) writeMembers(w *bitstream.Writer, v Value, l *bunch.Layout) error {
	if v.Kind != KindTable && (f.Type == Struct || v.Kind != KindNone) {
		return errors.New("needs a table of values")
	}
	for _, it := range v.Items {
		if named(f.Members, it.Name) == nil {
			return fmt.Errorf("has no %q", it.Name)
		}
	}
	for i := range f.Members {
		m := &f.Members[i]
		given := v.Get(m.Name)
		if f.flags(m) {
			if w.Bit(given.Kind != KindNone); given.Kind == KindNone {
				continue
			}
		} else if f.Type == Call && given.Kind == KindNone {
			given = Value{Kind: KindBool, Text: "false"}
		}
		elements := []Value{given}
		if m.Count > 0 {
			if elements = given.Items; given.Kind != KindList || len(elements) != m.Count {
				return fmt.Errorf("%s: needs a list of %d values", m.Name, m.Count)
			}
		}
		for _, e := range elements {
			if err := m.Write(w, e, l); err != nil {
				return err
			}
		}
	}
	return nil
}
