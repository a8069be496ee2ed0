package actor

import (
	"math"
	"strconv"
	"strings"
)

// Kind is the shape of a [Value]. The kinds are those of JSON.
type Kind uint8

// The kinds of value.
const (
	KindNone   Kind = iota // no value at all
	KindBool               // Text is "true" or "false"
	KindNumber             // Text is a decimal number
	KindText
	KindList
	KindTable // each of Items has a Name
)

// Value is the value of a field. Scalars are held as text, which is exact for
// every type; to encode, a scalar of any kind will do if its text fits the field.
type Value struct {
	Kind  Kind
	Name  string // its key, inside a table
	Text  string
	Items []Value
}

// Get returns the table's item of that name, ignoring case. Its kind is
// [KindNone] if there is none.
func (v Value) Get(name string) Value {
	for _, it := range v.Items {
		if strings.EqualFold(it.Name, name) {
			return it
		}
	}
	return Value{}
}

// String returns the value on one line, with text unquoted.
func (v Value) String() string {
	if v.Kind != KindList && v.Kind != KindTable {
		return v.Text
	}
	parts := make([]string, len(v.Items))
	for i, it := range v.Items {
		parts[i] = it.String()
		if v.Kind == KindTable {
			parts[i] = it.Name + "=" + parts[i]
		}
	}
	if v.Kind == KindList {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, " ") + "}"
}

// Whole returns the whole number that a scalar spells, in any way that JSON allows: 100, 100.0 or 1e2.
func (v Value) Whole() (int64, bool) {
	n, err := strconv.ParseInt(v.Text, 10, 64)
	if err == nil {
		return n, true
	}
	x, err := strconv.ParseFloat(v.Text, 64)
	exact := err == nil && x == math.Trunc(x) && math.Abs(x) <= 1<<maxNumberBits
	return int64(x), exact && !strings.ContainsAny(v.Text, "xX_")
}

func number(n int) Value { return Value{Kind: KindNumber, Text: strconv.Itoa(n)} }
