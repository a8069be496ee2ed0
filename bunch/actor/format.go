package actor

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/furytool/furytool/bunch/literal"
)

// AppendScalar appends the text of d, a value of f that is not made of others,
// and returns the kind that it has in a [literal.Value]. The text is not escaped.
func (d *Value) AppendScalar(dst []byte, f *Field) ([]byte, literal.Kind) {
	switch d.kind {
	case IsBool:
		return strconv.AppendBool(dst, d.Bool()), literal.Bool
	case IsFloat:
		return appendFloat(dst, d.Float(), f)
	case IsText:
		if f.Type == Bits {
			return hex.AppendEncode(dst, d.text), literal.Text
		}
		return append(dst, d.text...), literal.Text
	case IsInt, IsObject:
		if d.words[0] < uint64(len(f.Values)) {
			return append(dst, f.Values[d.words[0]]...), literal.Text
		}
		if f.Width > literal.ExactBits {
			return strconv.AppendUint(dst, d.words[0], 10), literal.Text
		}
		return strconv.AppendInt(dst, d.Int(), 10), literal.Number
	default:
		return dst, literal.None
	}
}

// AppendComponent is [Value.AppendScalar] for one of a vector's or a rotator's three numbers.
func AppendComponent(dst []byte, x float64) ([]byte, literal.Kind) {
	if n := int64(x); float64(n) == x && (n != 0 || !math.Signbit(x)) && math.Abs(x) < 1<<literal.ExactBits {
		return strconv.AppendInt(dst, n, 10), literal.Number
	}
	return appendFloat(dst, x, &floatParts[0])
}

// appendFloat appends the shortest text that reads back as x. JSON has no number
// for NaN or an infinity, so those are text.
func appendFloat(dst []byte, x float64, f *Field) ([]byte, literal.Kind) {
	size := 64
	if f.Type == Float {
		size = 32
	}
	magnitude := math.Abs(x)
	switch {
	case magnitude >= 1e-6 && magnitude < 1e15:
		return strconv.AppendFloat(dst, x, 'f', -1, size), literal.Number
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strconv.AppendFloat(dst, x, 'g', -1, size), literal.Text
	case x == 0 && math.Signbit(x):
		return append(dst, "-0.0"...), literal.Number // some readers take -0 for the integer 0
	}
	return strconv.AppendFloat(dst, x, 'g', -1, size), literal.Number
}

// Literal returns d, a value of f, as text.
func (d *Value) Literal(f *Field) literal.Value {
	switch d.kind {
	case IsTriple:
		v := literal.Value{Kind: literal.List}
		for _, x := range d.Triple() {
			spelt, kind := AppendComponent(nil, x)
			v.Items = append(v.Items, literal.Value{Kind: kind, Text: string(spelt)})
		}
		return v
	case IsActor:
		channel, _ := d.Actor()
		return literal.Value{Kind: literal.Table, Items: []literal.Value{{Kind: literal.Number, Name: "channel", Text: strconv.Itoa(channel)}}}
	case IsList:
		v := literal.Value{Kind: literal.List}
		for i := range d.parts {
			v.Items = append(v.Items, d.parts[i].Literal(f))
		}
		return v
	case IsStruct:
		v := literal.Value{Kind: literal.Table}
		for i := range min(len(d.parts), len(f.Members)) {
			item := d.parts[i].Literal(&f.Members[i])
			item.Name = f.Members[i].Name
			if item.Kind != literal.None {
				v.Items = append(v.Items, item)
			}
		}
		return v
	default:
		text, kind := d.AppendScalar(nil, f)
		return literal.Value{Kind: kind, Text: string(text)}
	}
}

// Zero returns what an absent value of f counts as: for a fixed array, one element.
func (f *Field) Zero() Value {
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
		return Value{}
	case Struct, Call, Plane, Quat:
		return f.complete(new(Value), false)
	default:
		if f.Width > 64 {
			return Value{kind: IsText, text: make([]byte, (f.Width+7)/8)}
		}
		return IntOf(0)
	}
}

// Complete returns a struct or a call's arguments with a zero in place of each absent part.
func (c *Codec) Complete(f *Field, d *Value) Value {
	return f.complete(d, f.Type == Call && c.Dialect[ArrayArguments].style == firstElement)
}

func (f *Field) complete(d *Value, firstOnly bool) Value {
	parts := make([]Value, len(f.Members))
	for i := range parts {
		m := &f.Members[i]
		switch {
		case d.Part(i).kind != Absent:
			parts[i] = d.parts[i]
		case m.Count == 0 || firstOnly:
			parts[i] = m.Zero()
		default:
			parts[i] = ListOf(make([]Value, m.Count)...)
			for j := range m.Count {
				parts[i].parts[j] = m.Zero()
			}
		}
	}
	return StructOf(parts...)
}
