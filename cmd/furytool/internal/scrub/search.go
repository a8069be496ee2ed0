package scrub

import (
	"encoding/binary"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// bits is a run of n bits, lowest first.
type bits struct {
	data []byte
	n    int
}

// word returns the 32 bits from bit on, with zeros past the data's end.
func (b bits) word(bit int) uint32 {
	var window [8]byte
	copy(window[:], b.data[min(bit/8, len(b.data)):])
	return uint32(binary.LittleEndian.Uint64(window[:]) >> (bit % 8))
}

// put overwrites n bits with v, as far as they lie in b.
func (b bits) put(bit int, v uint64, n int) {
	for i := max(0, -bit); i < min(n, b.n-bit); i++ {
		at, shift := (bit+i)/8, (bit+i)%8
		b.data[at] = b.data[at]&^(1<<shift) | byte(v>>i&1)<<shift
	}
}

// encoding is how a pattern's characters lie in bytes.
type encoding uint8

const (
	latin1 encoding = iota
	wide            // UTF-16, low byte first
	multi           // UTF-8
	exact           // bytes that are no text, and have no case
)

func (e encoding) width() int {
	if e == wide {
		return 16
	}
	return 8
}

// append appends c, and reports whether e has it.
func (e encoding) append(dst []byte, c rune) ([]byte, bool) {
	switch e {
	case wide:
		for _, unit := range utf16.AppendRune(nil, c) {
			dst = binary.LittleEndian.AppendUint16(dst, unit)
		}
		return dst, true
	case multi:
		return utf8.AppendRune(dst, c), true
	default:
		return append(dst, byte(c)), c <= unicode.MaxLatin1
	}
}

// decode returns the character at bit, and the bit after it. That may lie past the end.
func (e encoding) decode(b bits, bit int) (rune, int) {
	w := b.word(bit)
	switch {
	case e == wide && utf16.IsSurrogate(rune(w&0xffff)):
		return utf16.DecodeRune(rune(w&0xffff), rune(w>>16)), bit + 32
	case e == wide:
		return rune(w & 0xffff), bit + 16
	case e == multi && w&0x80 != 0:
		var four [4]byte
		binary.LittleEndian.PutUint32(four[:], w)
		if !utf8.FullRune(four[:max(0, min(4, (b.n-bit)/8))]) {
			return utf8.RuneError, b.n + 1
		}
		c, size := utf8.DecodeRune(four[:])
		return c, bit + 8*size
	}
	return rune(w & 0xff), bit + 8
}

// fold returns one letter for all the cases of c.
func fold(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }

func casesOf(c rune) []rune {
	if fold(c) == 'i' {
		return []rune("iIıİ")
	}
	all := []rune{c}
	for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

// anchor is how many bits of a pattern's start are looked up at every bit of the input.
const anchor = 24

// searcher finds any number of patterns at every bit offset, in any case and
// encoding, in time that does not grow with their number. The many-pattern
// libraries match bytes at byte offsets, and would need 24 folded copies of the input.
//
// A table of the ways in which a pattern can start rules out nearly every offset. At the others, a trie is walked.
type searcher[T comparable] struct {
	// shifts gives, for the two whole bytes that lie within an anchor, at which bits of the byte before it may start.
	shifts     [1 << 16]uint8
	firstThree []uint64
	edges      map[edge]int32
	ends       []T // by node; the zero T where no pattern ends
	anchored   map[[3]rune]bool
}

type edge struct {
	from int32
	by   rune
}

// The two roots of the trie.
const (
	textRoot = iota
	bytesRoot
)

func newSearcher[T comparable]() *searcher[T] {
	return &searcher[T]{firstThree: make([]uint64, 1<<anchor/64), edges: map[edge]int32{}, ends: make([]T, 2), anchored: map[[3]rune]bool{}}
}

func (s *searcher[T]) addText(text string, value T) {
	chars := []rune(text)
	start := [3]rune{-1, -1, -1}
	for i, c := range chars {
		chars[i] = fold(c)
	}
	copy(start[:], chars)
	s.insert(textRoot, chars, value)
	if s.anchored[start] {
		return
	}
	s.anchored[start] = true
	for _, e := range []encoding{latin1, wide, multi} {
		s.allowSpellings(nil, chars, e)
	}
}

func (s *searcher[T]) addBytes(b []byte, value T) {
	chars := make([]rune, len(b))
	for i, c := range b {
		chars[i] = rune(c)
	}
	s.insert(bytesRoot, chars, value)
	s.allow(b)
}

// insert keeps the first value of a pattern that is given twice.
func (s *searcher[T]) insert(node int32, chars []rune, value T) {
	var none T
	for _, c := range chars {
		next, ok := s.edges[edge{node, c}]
		if !ok {
			next = int32(len(s.ends))
			s.ends = append(s.ends, none)
			s.edges[edge{node, c}] = next
		}
		node = next
	}
	if s.ends[node] == none {
		s.ends[node] = value
	}
}

func (s *searcher[T]) allowSpellings(start []byte, rest []rune, e encoding) {
	if 8*len(start) >= anchor || len(rest) == 0 {
		s.allow(start)
		return
	}
	for _, c := range casesOf(rest[0]) {
		if longer, ok := e.append(start, c); ok {
			s.allowSpellings(longer, rest[1:], e)
		}
	}
}

// allow enters the anchor of every run of bytes that starts so.
func (s *searcher[T]) allow(start []byte) {
	known := min(8*len(start), anchor)
	low := bits{data: start}.word(0) & (1<<known - 1)
	for high := range uint32(1) << (anchor - known) {
		w := low | high<<known
		for shift := range 8 {
			s.shifts[uint16(w>>(8-shift))] |= 1 << shift
		}
		s.firstThree[w/64] |= 1 << (w % 64)
	}
}

// match is a pattern at the bits from start up to end.
type match[T comparable] struct {
	value      T
	start, end int
	encoding   encoding
}

// find appends the longest match at each bit of b. It also returns the first bit from which more bits could complete a match.
func (s *searcher[T]) find(dst []match[T], b bits) (_ []match[T], pending int) {
	pending = max(0, b.n-anchor+1)
	var window uint64
	for i := range min(3, len(b.data)) {
		window |= uint64(b.data[i]) << (8 * i)
	}
	for at := 0; 8*at < b.n; at++ {
		if at+3 < len(b.data) {
			window |= uint64(b.data[at+3]) << 24
		}
		for shift, possible := 0, s.shifts[uint16(window>>8)]; possible>>shift != 0; shift++ {
			if w := window >> shift & (1<<anchor - 1); possible>>shift&1 != 0 && s.firstThree[w/64]>>(w%64)&1 != 0 {
				dst, pending = s.tryAt(dst, pending, b, 8*at+shift)
			}
		}
		window >>= 8
	}
	return dst, pending
}

func (s *searcher[T]) tryAt(dst []match[T], pending int, b bits, start int) ([]match[T], int) {
	var none T
	best := match[T]{start: start, end: start}
	ascii := true // so far, and so the same in UTF-8
	for e := latin1; e <= exact; e++ {
		if e == multi && ascii {
			continue
		}
		node := int32(textRoot)
		if e == exact {
			node = bytesRoot
		}
		for bit, more := start, true; more; {
			var c rune
			c, bit = e.decode(b, bit)
			if bit > b.n {
				pending = min(pending, start)
				break
			}
			ascii = ascii && (e != latin1 || c <= unicode.MaxASCII)
			if e != exact {
				c = fold(c)
			}
			node, more = s.edges[edge{node, c}]
			if more && s.ends[node] != none && bit > best.end {
				best = match[T]{s.ends[node], start, bit, e}
			}
		}
	}
	if best.end > start {
		dst = append(dst, best)
	}
	return dst, pending
}
