// Package bitstream reads and writes Unreal's bit-packed wire values: bits,
// bounded integers and strings, taken from the low end of each byte first and
// never aligned.
//
// A [Reader] and a [Writer] remember their first error and do nothing after
// it, so a run of fields needs one check at its end.
package bitstream

import (
	"errors"
	"fmt"
)

// The causes that an [Error] wraps.
var (
	ErrShort  = errors.New("too few bits")
	ErrRange  = errors.New("value out of range")
	ErrString = errors.New("string does not end in NUL")
)

// Error says where and why reading or writing stopped.
type Error struct {
	Bit   int    // offset of the field's first bit
	Field string // the name that the caller gave the field
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: bit %d: %v", e.Field, e.Bit, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// shortError is ErrShort with its figures. They are formatted only on demand,
// since a search over layouts fails millions of reads and prints none.
type shortError struct{ need, left int64 }

func (e shortError) Error() string { return fmt.Sprintf("need %d bits, %d left", e.need, e.left) }
func (e shortError) Unwrap() error { return ErrShort }

// StringForm is the encoding of the count that precedes a string.
type StringForm uint8

const (
	// Int32 counts are little-endian 32-bit integers (Unreal Engine 3).
	Int32 StringForm = iota
	// Compact counts take one to five bytes (Unreal Engine 1 and 2).
	Compact
)

// String returns the form's name in a profile.
func (f StringForm) String() string {
	if f == Compact {
		return "compact"
	}
	return "int32"
}

// SpanKind says what part a [Span] plays.
type SpanKind uint8

// The kinds of span.
const (
	Structure SpanKind = iota // says how to read on: a flag, an id, a length or a handle
	Number                    // a value, which may change without moving any other bit
	Text                      // a string's 8-bit characters, and its NUL
	WideText                  // a string's UTF-16 units, and its NUL
	Raw                       // bits that are taken as they are
)

// Span is one field that a tracing [Reader] read.
type Span struct {
	Group    string // for people: the structures around the field, outermost first, joined by "/"
	Name     string
	Bit, Len int
	Value    uint64 // the field as an unsigned number, where it is one
	Text     string // the field's meaning, where the number does not say it
	Kind     SpanKind
	Path     string // for programs: the named values that it is part of, as in "Hit.Damage"
}

// Trace collects spans in reading order.
type Trace struct {
	Spans []Span
}
