package actor

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/literal"
)

// Parse returns the typed value that v spells for f: for a fixed array, one
// element. An object may be given by its path. Ranges are checked when it is written.
func (c *Codec) Parse(f *Field, v literal.Value) (Value, error) {
	d, err := c.parse(f, v)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", f.Name, err)
	}
	return d, nil
}

func (c *Codec) parse(f *Field, v literal.Value) (Value, error) {
	switch f.Type {
	case Unknown:
		return Value{}, &UnknownError{f.Name, f.Why}
	case Object:
		return c.parseObject(v)
	case Vector, Rotator:
		return parseTriple(v, f.Type == Vector && c.Dialect[f.vectorThing()].style == floats)
	case Struct, Call, Plane, Quat:
		return c.parseMembers(f, v)
	case Array:
		if len(v.Items) > 0 || v.Text != "" {
			return Value{}, errors.New("a dynamic array sends nothing, so it needs []")
		}
		return ListOf(), nil
	default:
	}
	if v.Kind == literal.None || v.Kind == literal.List || v.Kind == literal.Table {
		return Value{}, fmt.Errorf("needs one %s value", f.Type)
	}
	d, ok := c.parseScalar(f, v)
	switch {
	case ok:
		return d, nil
	case f.Type == Enum:
		return d, fmt.Errorf("%q is not a value of type enum %v", v.Text, f.Values)
	case f.Width > 64:
		return d, fmt.Errorf("needs %d bytes of hex", (f.Width+7)/8)
	}
	return d, fmt.Errorf("%q is not a value of type %s", v.Text, f.Type)
}

func (c *Codec) parseScalar(f *Field, v literal.Value) (Value, bool) {
	switch f.Type {
	case String:
		return TextOf(v.Text), true
	case Name:
		return c.parseName(v), true
	case Bool:
		b, err := strconv.ParseBool(v.Text)
		return BoolOf(b), err == nil
	case Float:
		x, err := strconv.ParseFloat(v.Text, 32)
		return FloatOf(x), err == nil
	case Double:
		x, err := strconv.ParseFloat(v.Text, 64)
		return FloatOf(x), err == nil
	case Bits:
		if f.Width > 64 {
			b, err := hex.DecodeString(v.Text)
			return Value{kind: IsText, text: b}, err == nil
		}
		if unsigned, err := strconv.ParseUint(v.Text, 10, 64); err == nil {
			return IntOf(int64(unsigned)), true
		}
		n, ok := v.Whole()
		return IntOf(n), ok && n >= 0
	default:
	}
	i := slices.IndexFunc(f.Values, func(name string) bool { return strings.EqualFold(name, v.Text) })
	if i >= 0 {
		return IntOf(int64(i)), true
	}
	n, ok := v.Whole()
	return IntOf(n), ok
}

// parseName takes digits for a name's number, unless names are strings, or they are text and some name is spelt so.
func (c *Codec) parseName(v literal.Value) Value {
	n, isNumber := v.Whole()
	switch style := c.Dialect[Names].style; {
	case !isNumber:
	case style == text, v.Kind == literal.Text && (style == indexOrText || style == indexOrNumberedText):
		isNumber = false
	case v.Kind == literal.Text && c.Numbers != nil:
		_, isName := c.Numbers.NameNumber(v.Text)
		isNumber = !isName
	}
	if isNumber {
		return IntOf(n)
	}
	return TextOf(v.Text)
}

func (c *Codec) parseObject(v literal.Value) (Value, error) {
	isChannel := v.Kind == literal.Table
	if isChannel {
		v = v.Get("channel")
	}
	n, ok := v.Whole()
	switch {
	case ok && n >= 0 && n <= math.MaxInt32 && isChannel:
		return ReferenceTo(int(n), 0), nil
	case ok && !isChannel && n >= 0 && n <= math.MaxUint32:
		return ObjectOf(int(n)), nil
	case ok || isChannel || v.Kind != literal.Text:
	case strings.EqualFold(v.Text, noName):
		return ReferenceTo(0, 0), nil
	case c.Numbers != nil:
		number, found := c.Numbers.Number(v.Text)
		if !found {
			return Value{}, fmt.Errorf("object %q: %w", v.Text, ErrNoObject)
		}
		return ObjectOf(number), nil
	}
	return Value{}, errors.New("needs an object's number, {channel = N} or, with the game's packages, a path")
}

func parseTriple(v literal.Value, fractions bool) (Value, error) {
	var t [3]float64
	ok := v.Kind == literal.List && len(v.Items) == len(t)
	for i := 0; ok && i < len(t); i++ {
		if fractions {
			x, err := strconv.ParseFloat(v.Items[i].Text, 32)
			t[i], ok = x, err == nil
		} else {
			n, whole := v.Items[i].Whole()
			t[i], ok = float64(n), whole
		}
	}
	switch {
	case ok:
		return TripleOf(t[0], t[1], t[2]), nil
	case fractions:
		return Value{}, errors.New("needs a list of three numbers")
	}
	return Value{}, errors.New("needs a list of three whole numbers")
}

func (c *Codec) parseMembers(f *Field, v literal.Value) (Value, error) {
	if v.Kind != literal.Table && (f.Type != Call || v.Kind != literal.None) {
		return Value{}, errors.New("needs a table of values")
	}
	for _, it := range v.Items {
		if f.Member(it.Name) == None {
			return Value{}, fmt.Errorf("has no %q", it.Name)
		}
	}
	parts := make([]Value, len(f.Members))
	for i := range f.Members {
		m := &f.Members[i]
		given := v.Get(m.Name)
		if given.Kind == literal.None && (f.Type == Call || f.IsQuad() && m.Name == "W") {
			continue
		}
		var err error
		if parts[i], err = c.parseMember(m, f, given); err != nil {
			return Value{}, err
		}
	}
	return StructOf(parts...), nil
}

func (c *Codec) parseMember(m, of *Field, v literal.Value) (Value, error) {
	if m.Count == 0 || of.Type == Call && c.Dialect[ArrayArguments].style == firstElement && !spellsList(m, v) {
		return c.Parse(m, v)
	}
	if v.Kind != literal.List || len(v.Items) != m.Count {
		return Value{}, fmt.Errorf("%s: needs a list of %d values", m.Name, m.Count)
	}
	elements := make([]Value, m.Count)
	for i, it := range v.Items {
		var err error
		if elements[i], err = c.Parse(m, it); err != nil {
			return Value{}, err
		}
	}
	return ListOf(elements...), nil
}

// spellsList reports whether v is a list of m's elements, and not one element, which may be a list of three numbers.
func spellsList(m *Field, v literal.Value) bool {
	if m.Type == Vector || m.Type == Rotator {
		return len(v.Items) > 0 && v.Items[0].Kind == literal.List
	}
	return v.Kind == literal.List
}
