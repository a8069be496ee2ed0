// Package scan finds strings and given values at any bit offset of a payload.
// It judges raw bytes, never text that a decoder has converted.
package scan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
)

// Hit is something found in a run of bits.
type Hit struct {
	Kind  string `json:"kind"`
	Bit   int    `json:"bit"`
	Bits  int    `json:"bits"`
	Value string `json:"value"`
}

// The kinds of string.
const (
	Prefixed = "string" // with its count before it and its NUL after
	Bare     = "text"   // a run of printable bytes
)

// shifts yields the whole bytes of r as they read from each of its first eight bits.
// The slice is reused.
func shifts(r bitstream.Reader) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var buf []byte
		for shift := 0; shift < 8 && r.Left() >= 8; shift++ {
			from := r
			buf = from.AppendBits(buf[:0], "", r.Left()&^7)
			if !yield(shift, buf) {
				return
			}
			r.Bit("")
		}
	}
}

func printable(c byte) bool { return c >= ' ' && c <= '~' }

// Strings returns r's length-prefixed strings, and then the runs of at least
// minBare printable bytes outside them. A minBare of 0 asks for no runs.
func Strings(r bitstream.Reader, form bitstream.StringForm, minBare int) (prefixed, bare []Hit) {
	for shift, b := range shifts(r) {
		for at := 0; at < len(b); at++ {
			if s, size := prefixedAt(b[at:], form); size > 0 {
				prefixed = append(prefixed, Hit{Prefixed, shift + 8*at, 8 * size, s})
				at += size - 1
			}
		}
		for at := 0; minBare > 0 && at < len(b); at++ {
			start := at
			for at < len(b) && printable(b[at]) {
				at++
			}
			if at-start >= minBare {
				bare = append(bare, Hit{Bare, shift + 8*start, 8 * (at - start), string(b[start:at])})
			}
		}
	}
	bare = slices.DeleteFunc(bare, func(h Hit) bool {
		return slices.ContainsFunc(prefixed, func(p Hit) bool { return h.Bit < p.Bit+p.Bits && p.Bit < h.Bit+h.Bits })
	})
	return sorted(prefixed), sorted(bare)
}

func sorted(hits []Hit) []Hit {
	slices.SortStableFunc(hits, func(a, b Hit) int { return a.Bit - b.Bit })
	return hits
}

// mayBeCompact rules out, without reading it, nearly all that is no string with a compact count.
func mayBeCompact(b []byte) bool {
	const negative, more = 0x80, 0x40
	count, size := int(b[0]&(more-1)), 1
	if b[0]&more != 0 && len(b) > 1 {
		count, size = count|int(b[1])<<6, 2
	}
	if b[0]&negative != 0 {
		count *= 2
	}
	return count > 1 && size+count <= len(b) && b[size+count-1] == 0
}

// prefixedAt returns the string that b starts with, and its size in bytes, or 0.
func prefixedAt(b []byte, form bitstream.StringForm) (string, int) {
	// A one-byte count matches by chance far more often than a four-byte one.
	minChars := 4
	if form == bitstream.Int32 {
		minChars = 2
		if len(b) < 4 || b[2] != b[3] || b[3] != 0 && b[3] != 0xff {
			return "", 0
		}
	}
	if form != bitstream.Int32 && !mayBeCompact(b) {
		return "", 0
	}
	r := bitstream.NewReader(b, 8*len(b))
	s := r.String("", form)
	chars := []rune(s)
	ascii := 0
	for _, c := range chars {
		if !unicode.IsPrint(c) && !strings.ContainsRune("\t\r\n", c) || c == unicode.ReplacementChar {
			return "", 0
		}
		if c <= unicode.MaxASCII {
			ascii++
		}
	}
	// Most byte pairs are some letter of UTF-16, which only a four-byte count or one alphabet can vouch for.
	wide := r.Pos() >= 16*(len(chars)+1)+8
	if len(chars) < minChars || 2*ascii < len(chars) && (!wide || form != bitstream.Int32) && !inOneAlphabet(chars) {
		return "", 0
	}
	return s, r.Pos() / 8
}

// inOneAlphabet reports whether a text's other characters than ASCII are letters of one alphabet, or all East Asian.
// In a code page such as Windows-1251, they read as Latin-1's accented letters.
func inOneAlphabet(chars []rune) bool {
	const shortestNarrow = 6 // fewer come about by chance
	others := slices.DeleteFunc(slices.Clone(chars), func(c rune) bool { return c <= unicode.MaxASCII })
	first := others[0]
	if slices.Min(others) == slices.Max(others) || first <= unicode.MaxLatin1 && len(chars) < shortestNarrow {
		return false
	}
	isEastAsian := func(c rune) bool {
		return unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) || c>>8 == 0x30 || c>>8 == 0xff
	}
	return !slices.ContainsFunc(others, func(c rune) bool { return c>>8 != first>>8 || c < 'À' }) ||
		!slices.ContainsFunc(others, func(c rune) bool { return !isEastAsian(c) })
}

// Pattern is a value to look for, as its bytes on the wire.
type Pattern struct {
	Kind, Value string
	Bytes       []byte
	Bits        int // how many of their bits count, if not all
}

// Patterns returns the forms in which a value of a kind (int, float, double, vector or string) travels.
func Patterns(kind, value string) ([]Pattern, error) {
	var (
		b   []byte
		err error
	)
	switch kind {
	case "int":
		var n int64
		n, err = parseInt(value)
		if n >= math.MinInt32 && n <= math.MaxUint32 {
			b = binary.LittleEndian.AppendUint32(nil, uint32(n))
		} else {
			b = binary.LittleEndian.AppendUint64(nil, uint64(n))
		}
	case "float":
		var f float64
		f, err = strconv.ParseFloat(value, 32)
		b = binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(f)))
	case "vector":
		return vectorPatterns(value)
	case "double":
		var f float64
		f, err = strconv.ParseFloat(value, 64)
		b = binary.LittleEndian.AppendUint64(nil, math.Float64bits(f))
	default:
		narrow, wide := Encodings(value)
		b = wide
		if value == "" {
			err = strconv.ErrSyntax
		} else if narrow != nil {
			return []Pattern{{kind, value, narrow, 0}, {"utf-16", value, wide, 0}}, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a value for --%s", value, kind)
	}
	return []Pattern{{kind, value, b, 0}}, nil
}

// vectorPatterns returns a vector as three floats and, rounded, as each engine packs it.
func vectorPatterns(value string) ([]Pattern, error) {
	parts := strings.Split(strings.Trim(value, "[]()"), ",")
	var t [3]float64
	var floats []byte
	for i, part := range parts {
		x, err := strconv.ParseFloat(strings.TrimSpace(part), 32)
		if err != nil || len(parts) != len(t) {
			return nil, fmt.Errorf("%q is not a value for --vector, which takes X,Y,Z", value)
		}
		t[i] = x
		floats = binary.LittleEndian.AppendUint32(floats, math.Float32bits(float32(x)))
	}
	patterns := []Pattern{{"vector", value, floats, 0}}
	for _, engine := range []int{3, 1} {
		var w bitstream.Writer
		a := actor.Appender{Codec: actor.Compile(actor.Build{Engine: engine}, nil, nil).Codec(nil, 0), Writer: &w}
		packed := actor.TripleOf(t[0], t[1], t[2])
		err := a.Value(&actor.Field{Type: actor.Vector}, &packed)
		if err == nil && w.Len() != patterns[len(patterns)-1].Bits {
			patterns = append(patterns, Pattern{"vector", value, w.Bytes(), w.Len()})
		}
	}
	return patterns, nil
}

// parseInt reads decimal, or hex after 0x. A leading zero does not mean octal.
func parseInt(s string) (int64, error) {
	if digits, isHex := strings.CutPrefix(strings.ToLower(s), "0x"); isHex {
		n, err := strconv.ParseUint(digits, 16, 64)
		return int64(n), err
	}
	if n, err := strconv.ParseUint(s, 10, 64); err == nil {
		return int64(n), nil
	}
	return strconv.ParseInt(s, 10, 64)
}

// Encodings returns s in Latin-1, or nil if it does not fit, and in UTF-16.
func Encodings(s string) (narrow, wide []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		narrow, wide = append(narrow, byte(unit)), binary.LittleEndian.AppendUint16(wide, unit)
	}
	if strings.ContainsFunc(s, func(c rune) bool { return c > unicode.MaxLatin1 }) {
		narrow = nil
	}
	return narrow, wide
}

// endsAt reports whether the bits that follow a pattern's whole bytes stand in r at an offset.
func (p *Pattern) endsAt(r bitstream.Reader, offset int) bool {
	r.Skip("", offset)
	return p.Bits%8 == 0 || byte(r.Bits("", p.Bits%8)) == p.Bytes[p.Bits/8] && r.Err() == nil
}

// Find returns every place in r where one of the patterns starts.
func Find(r bitstream.Reader, patterns []Pattern) []Hit {
	var hits []Hit
	for shift, b := range shifts(r) {
		for _, p := range patterns {
			for at := 0; ; at++ {
				bits := cmp.Or(p.Bits, 8*len(p.Bytes))
				i := bytes.Index(b[at:], p.Bytes[:bits/8])
				if i < 0 {
					break
				}
				at += i
				if p.endsAt(r, shift+8*at+bits&^7) {
					hits = append(hits, Hit{p.Kind, shift + 8*at, bits, p.Value})
				}
			}
		}
	}
	return sorted(hits)
}
