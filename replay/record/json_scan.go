package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/furytool/furytool/bunch/literal"
)

// scanner reads JSON values from a buffer, and remembers its first error.
// encoding/json would make diff several times slower than it has to be, and
// would lose the order of a table's keys.
type scanner struct {
	b   []byte
	at  int
	key []byte // the key last read, for errors
	err error

	values int
	keys   [][]byte // of the objects that are being read; see keySet
}

var errUnfinished = errors.New("the record is cut short")

const maxValueDepth = 64

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	s.at = len(s.b)
}

// want records that something else stands where what should.
func (s *scanner) want(what string) {
	if s.at >= len(s.b) {
		s.failf("%w", errUnfinished)
		return
	}
	s.failf("expected %s at %+.20q (the last key was %+.20q)", what, s.b[s.at:], s.key)
}

// peek skips space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.b); s.at++ {
		if c := s.b[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// more steps through a list or an object, and reports whether an element follows.
func (s *scanner) more(first bool, opening, closing byte) bool {
	switch {
	case first && !s.take(opening):
		s.want(string(opening))
	case s.take(closing):
	case first || s.take(','):
		return true
	default:
		s.want(", or " + string(closing))
	}
	return false
}

// nextKey steps through an object, skipping nulls. The key is then in s.key.
func (s *scanner) nextKey(first bool) bool {
	for ; s.more(first, '{', '}'); first = false {
		s.key = s.bytes()
		if !s.take(':') {
			s.want(":")
			return false
		}
		if s.peek() != 'n' || !s.word("null") {
			return true
		}
	}
	return false
}

func (s *scanner) word(w string) bool {
	if len(s.b)-s.at < len(w) || string(s.b[s.at:s.at+len(w)]) != w {
		return false
	}
	s.at += len(w)
	return true
}

// bytes reads a string. The result may alias the buffer.
func (s *scanner) bytes() []byte {
	if !s.take('"') {
		s.want("a string")
		return nil
	}
	start, escaped := s.at, false
	for i := start; i < len(s.b); i++ {
		switch s.b[i] {
		case '\\':
			i, escaped = i+1, true
		case '"':
			s.at = i + 1
			if !escaped {
				return s.b[start:i]
			}
			var text string
			if err := json.Unmarshal(s.b[start-1:i+1], &text); err != nil {
				s.failf("%s: %w", s.key, err)
			}
			return []byte(text)
		}
	}
	s.failf("%w", errUnfinished)
	return nil
}

// plain reads a string that has no use for escapes, such as hex, faster than bytes does.
func (s *scanner) plain() []byte {
	if s.peek() == '"' {
		if n := bytes.IndexByte(s.b[s.at+1:], '"'); n >= 0 {
			s.at += n + 2
			return s.b[s.at-n-1 : s.at-1]
		}
	}
	return s.bytes()
}

func (s *scanner) integer() int {
	const maxDigits = 15
	s.peek()
	b := s.b[s.at:min(len(s.b), s.at+maxDigits)]
	n, i := 0, 0
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		n = 10*n + int(b[i]-'0')
	}
	if i == 0 {
		s.want("a whole number")
		return 0
	}
	s.at += i
	return n
}

// whole reads a whole number, also as other JSON writers spell it: 100.0 or 1e2.
func (s *scanner) whole() int {
	start := s.at
	n := s.integer()
	if s.at == len(s.b) || s.b[s.at] != '.' && s.b[s.at]|' ' != 'e' {
		return n
	}
	s.at = start
	v := s.value(0)
	exact, ok := v.Whole()
	if !ok {
		s.failf("`%s` is %.40s, and not a whole number", s.key, v.Text)
	}
	return int(exact)
}

// keySet is the keys that an object has had so far: a run of the scanner's keys.
type keySet struct {
	marks      uint64 // a bit for each, by a hash that spares most keys the search
	start, end int
	beyond     map[string]bool // the keys of a wide object, after its first few
}

// once refuses the key last read if the object has had it, since one of its values would be lost or sent twice.
func (s *scanner) once(seen *keySet) {
	const maxKept = 24
	key := s.key
	if seen.marks == 0 {
		seen.start, seen.end = len(s.keys), len(s.keys)
	}
	s.keys = s.keys[:seen.end]
	mark := uint64(1)
	if len(key) > 0 {
		mark <<= (7*len(key) + 3*int(key[0]) + int(key[len(key)-1])) & 63
	}
	if seen.marks&mark != 0 {
		s.refuseAmong(s.keys[seen.start:])
	}
	seen.marks |= mark
	if seen.end-seen.start < maxKept {
		s.keys = append(s.keys, key)
		seen.end++
		return
	}
	if seen.beyond == nil {
		seen.beyond = map[string]bool{}
	}
	if seen.beyond[string(key)] {
		s.refuseAmong([][]byte{key})
	}
	seen.beyond[string(key)] = true
}

func (s *scanner) refuseAmong(earlier [][]byte) {
	for _, key := range earlier {
		if bytes.Equal(key, s.key) {
			s.failf("the key %+.40q is there twice", key)
		}
	}
}

func (s *scanner) boolean() bool {
	s.peek()
	if s.word("true") {
		return true
	}
	if !s.word("false") {
		s.want("true or false")
	}
	return false
}

// value reads anything.
func (s *scanner) value(depth int) (v literal.Value) {
	c := s.peek()
	switch {
	case depth > maxValueDepth:
		s.failf("values are nested more than %d deep", maxValueDepth)
	case c == '"':
		v = literal.Value{Kind: literal.Text, Text: string(s.bytes())}
	case c == '[':
		v.Kind = literal.List
		for first := true; s.more(first, '[', ']'); first = false {
			v.Items = append(v.Items, s.value(depth+1))
			s.limit()
		}
	case c == '{':
		v.Kind = literal.Table
		var seen keySet
		for first := true; s.nextKey(first); first = false {
			s.once(&seen)
			name := string(s.key)
			v.Items = append(v.Items, s.value(depth+1))
			v.Items[len(v.Items)-1].Name = name
			s.limit()
		}
	case c == 't' || c == 'f':
		v = literal.Value{Kind: literal.Bool, Text: fmt.Sprint(s.boolean())}
	case s.word("null"):
	default:
		end := s.at
		for end < len(s.b) && strings.IndexByte("+-.0123456789Ee", s.b[end]) >= 0 {
			end++
		}
		if !json.Valid(s.b[s.at:end]) {
			s.want("a value")
			return v
		}
		v, s.at = literal.Value{Kind: literal.Number, Text: string(s.b[s.at:end])}, end
	}
	return v
}

// skip reads a value that is not kept. The elements of a list do not add up to the limit.
func (s *scanner) skip() {
	if s.peek() != '[' {
		s.value(0)
		return
	}
	before := s.values
	for first := true; s.more(first, '[', ']'); first, s.values = false, before {
		s.value(1)
	}
}

// limit stops a record with absurdly many values, before they take many times
// the memory of their text.
func (s *scanner) limit() {
	const maxValues = 1 << 18
	s.values++
	if s.values > maxValues {
		s.failf("the record has more than %d values", maxValues)
	}
}

// object returns the object that comes next, unread. Its braces match, and no more is checked.
// It looks at eight bytes at once, and stops only at braces and backslashes.
func (s *scanner) object() []byte {
	if s.peek() != '{' {
		s.want("{")
		return nil
	}
	b := s.b[s.at:]
	depth, quotes := 0, 0
	for i := 0; i < len(b); {
		chunk := chunkAt(b, i)
		stops := places(chunk, '{') | places(chunk, '}') | places(chunk, '\\')
		before := stops&-stops - 1
		quotes += bits.OnesCount64(places(chunk, '"') & before)
		i += bits.TrailingZeros64(stops) / 8
		if stops == 0 {
			continue
		}
		i++
		switch {
		case b[i-1] == '\\':
			i++
		case quotes%2 == 1:
		case b[i-1] == '{':
			depth++
		case depth > 1:
			depth--
		default:
			s.at += i
			return b[:i]
		}
	}
	s.failf("%w", errUnfinished)
	return nil
}

// chunkAt returns eight bytes of b, the first in the lowest, with zeros past its end.
func chunkAt(b []byte, i int) uint64 {
	if i+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[i:])
	}
	var padded [8]byte
	copy(padded[:], b[i:])
	return binary.LittleEndian.Uint64(padded[:])
}

// places returns the top bit of each byte of chunk that is c.
func places(chunk uint64, c byte) uint64 {
	const eachByte, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	differs := chunk ^ uint64(c)*eachByte
	return ^(differs&lowBits + lowBits | differs | lowBits)
}
