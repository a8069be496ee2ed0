package actor

import (
	"encoding/hex"
	"math"
	"strconv"
)

// maxNumberBits is the widest run of raw bits that JSON readers keep exact as a number.
const maxNumberBits = 53

// AppendScalar appends the text of d, a value of f that is not made of others,
// and returns the kind that it has in a [Value]. The text is not escaped.
func (d *Datum) AppendScalar(dst []byte, f *Field) ([]byte, Kind) {
	switch d.form {
	case IsBool:
		return strconv.AppendBool(dst, d.Bool()), KindBool
	case IsFloat:
		return appendFloat(dst, d.Float(), f)
	case IsText:
		if f.Type == Bits {
			return hex.AppendEncode(dst, d.text), KindText
		}
		return append(dst, d.text...), KindText
	case IsInt, IsObject:
		if d.words[0] < uint64(len(f.Values)) {
			return append(dst, f.Values[d.words[0]]...), KindText
		}
		if f.Width > maxNumberBits {
			return strconv.AppendUint(dst, d.words[0], 10), KindText
		}
		return strconv.AppendInt(dst, d.Int(), 10), KindNumber
	default:
		return dst, KindNone
	}
}

// appendFloat appends the shortest text that reads back as x. JSON has no number
// for NaN or an infinity, so those are text.
func appendFloat(dst []byte, x float64, f *Field) ([]byte, Kind) {
	size := 64
	if f.Type == Float {
		size = 32
	}
	magnitude := math.Abs(x)
	switch {
	case magnitude >= 1e-6 && magnitude < 1e15:
		return strconv.AppendFloat(dst, x, 'f', -1, size), KindNumber
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strconv.AppendFloat(dst, x, 'g', -1, size), KindText
	case x == 0 && math.Signbit(x):
		return append(dst, "-0.0"...), KindNumber // some readers take -0 for the integer 0
	}
	return strconv.AppendFloat(dst, x, 'g', -1, size), KindNumber
}

// Value returns d, a value of f, as text.
func (d *Datum) Value(f *Field) Value {
	switch d.form {
	case IsTriple:
		v := Value{Kind: KindList}
		for _, x := range d.Triple() {
			v.Items = append(v.Items, Value{Kind: KindNumber, Text: strconv.FormatFloat(x, 'f', -1, 64)})
		}
		return v
	case IsActor:
		channel, _ := d.Actor()
		return Value{Kind: KindTable, Items: []Value{{Kind: KindNumber, Name: "channel", Text: strconv.Itoa(channel)}}}
	case IsList:
		v := Value{Kind: KindList}
		for i := range d.parts {
			v.Items = append(v.Items, d.parts[i].Value(f))
		}
		return v
	case IsStruct:
		v := Value{Kind: KindTable}
		for i := range min(len(d.parts), len(f.Members)) {
			item := d.parts[i].Value(&f.Members[i])
			item.Name = f.Members[i].Name
			if item.Kind != KindNone {
				v.Items = append(v.Items, item)
			}
		}
		return v
	default:
		text, kind := d.AppendScalar(nil, f)
		return Value{Kind: kind, Text: string(text)}
	}
}

// Zero returns what an absent value of f counts as: for a fixed array, one element.
func (f *Field) Zero() Datum {
	switch f.Type {
	case Bool:
		return BoolOf(false)
	case Float, Double:
		return FloatOf(0)
	case String:
		return TextOf("")
	case Object:
		return ReferenceTo(0, 0)
	case Vector, Rotator:
		return TripleOf(0, 0, 0)
	case Array:
		return ListOf()
	case Name, Unknown:
		return Datum{}
	case Struct, Call:
		return f.Complete(new(Datum))
	default:
		if f.Width > 64 {
			return Datum{form: IsText, text: make([]byte, (f.Width+7)/8)}
		}
		return IntOf(0)
	}
}

// Complete returns a struct or a call's arguments with a zero in place of each absent part.
func (f *Field) Complete(d *Datum) Datum {
	parts := make([]Datum, len(f.Members))
	for i := range parts {
		m := &f.Members[i]
		switch {
		case d.Part(i).form != Absent:
			parts[i] = d.parts[i]
		case m.Count == 0:
			parts[i] = m.Zero()
		default:
			parts[i] = ListOf(make([]Datum, m.Count)...)
			for j := range m.Count {
				parts[i].parts[j] = m.Zero()
			}
		}
	}
	return StructOf(parts...)
}
