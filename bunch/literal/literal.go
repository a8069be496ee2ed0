// Package literal holds values as JSON and TOML spell them, with no schema.
package literal

import (
	"math"
	"strconv"
	"strings"
)

// ExactBits is the width of the widest whole number that JSON readers keep exact.
const ExactBits = 53

// Kind is the shape of a [Value]. The kinds are those of JSON.
type Kind uint8

// The kinds of value.
const (
	None   Kind = iota // no value at all
	Bool               // Text is "true" or "false"
	Number             // Text is a decimal number
	Text
	List
	Table // each of Items has a Name
)

// Value is a scalar, a list or a table. Scalars are held as text, which is exact for
// every type; to encode, a scalar of any kind will do if its text fits the field.
type Value struct {
	Kind  Kind
	Name  string // its key, inside a table
	Text  string
	Items []Value
}

// Get returns the table's item of that name, ignoring case. Its kind is
// [None] if there is none.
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
	if v.Kind != List && v.Kind != Table {
		return v.Text
	}
	parts := make([]string, len(v.Items))
	for i, it := range v.Items {
		parts[i] = it.String()
		if v.Kind == Table {
			parts[i] = it.Name + "=" + parts[i]
		}
	}
	if v.Kind == List {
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
	exact := err == nil && x == math.Trunc(x) && math.Abs(x) <= 1<<ExactBits
	return int64(x), exact && !strings.ContainsAny(v.Text, "xX_")
}

// Int returns a whole number.
func Int(n int) Value { return Value{Kind: Number, Text: strconv.Itoa(n)} }
