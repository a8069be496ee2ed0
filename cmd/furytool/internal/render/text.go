// Package render formats records and tables for people.
package render

import (
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/furytool/furytool/replay/words"
)

// Style is an ANSI colour.
type Style string

// The styles.
const (
	Plain   Style = ""
	Dim     Style = "\x1b[2m"
	Bold    Style = "\x1b[1m"
	Red     Style = "\x1b[31m"
	Green   Style = "\x1b[32m"
	Yellow  Style = "\x1b[33m"
	Magenta Style = "\x1b[35m"
	Cyan    Style = "\x1b[36m"
	reset   Style = "\x1b[0m"
)

// Palette is true where colour is wanted.
type Palette bool

// Paint returns s in a style.
func (p Palette) Paint(style Style, s string) string {
	return string(p.append(nil, style, s))
}

func (p Palette) append(b []byte, style Style, s string) []byte {
	return p.off(append(p.on(b, style), s...), style)
}

func (p Palette) on(b []byte, style Style) []byte {
	if p {
		return append(b, style...)
	}
	return b
}

func (p Palette) off(b []byte, style Style) []byte {
	if p && style != Plain {
		return append(b, reset...)
	}
	return b
}

// Escape returns s with everything that a terminal would act on, or would not
// show, spelled as an escape.
func Escape(s string) string { return string(appendEscaped(nil, s)) }

func appendEscaped(b []byte, s string) []byte {
	if words.IsPlain(s) {
		return append(b, s...)
	}
	for _, c := range s {
		b = appendRune(b, c)
	}
	return b
}

func appendRune(b []byte, c rune) []byte {
	if unicode.IsPrint(c) {
		return utf8.AppendRune(b, c)
	}
	quoted := strconv.QuoteRune(c)
	return append(b, quoted[1:len(quoted)-1]...)
}

const spaces = "                                                                "

// pad appends spaces until b is width bytes past start.
func pad(b []byte, start, width int) []byte {
	return append(b, spaces[:min(len(spaces), max(0, width-(len(b)-start)))]...)
}

// appendRight appends n, aligned to the right of a column.
func appendRight(b []byte, n, width int) []byte {
	for limit := 10; width > 1 && n >= limit; limit *= 10 {
		width--
	}
	return words.AppendInt(append(b, spaces[:width-1]...), n)
}
