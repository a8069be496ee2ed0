package bitstream

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A compact count's first byte holds a sign, a "more" flag and six value bits;
// each later byte holds a "more" flag and seven.
const (
	compactSign      = 0x80
	compactFirstMore = 0x40
	compactMore      = 0x80
	compactMaxBytes  = 5
)

// String reads a count and then that many characters, the last of them NUL.
// A negative count means UTF-16 units. The code page of 8-bit characters is
// not on the wire; they are returned as Latin-1, which loses none of them.
func (r *Reader) String(field string, form StringForm) string {
	if r.err != nil {
		return ""
	}
	try := *r
	try.trace = nil
	count, width := try.count(field, form), int64(8)
	if try.err != nil {
		r.fail(field, try.err.Err)
		return ""
	}
	header, chars := try.pos-r.pos, count
	if count < 0 {
		chars, width = -count, 16
	}
	if need := int64(header) + chars*width; need > int64(r.Left()) {
		r.short(field, need)
		return ""
	}
	units := make([]uint16, 0, 128)
	for range chars {
		units = append(units, uint16(try.Bits(field, int(width))))
	}
	var s string
	if chars > 0 {
		if units[chars-1] != 0 {
			r.fail(field, ErrString)
			return ""
		}
		s = string(utf16.Decode(units[:chars-1]))
	}
	if r.trace != nil {
		r.advance(field+" count", header, uint64(chars))
		r.Describe(strconv.FormatInt(count, 10))
		r.advance(field, int(chars*width), 0)
		r.Describe(strconv.Quote(s))
	}
	r.pos = try.pos
	return s
}

func (r *Reader) count(field string, form StringForm) int64 {
	if form == Int32 {
		return int64(int32(r.Bits(field, 32)))
	}
	first := r.Bits(field, 8)
	v, more := int64(first&(compactFirstMore-1)), first&compactFirstMore != 0
	for i, shift := 1, 6; more; i, shift = i+1, shift+7 {
		if i == compactMaxBytes {
			r.fail(field, ErrRange)
			return 0
		}
		b := r.Bits(field, 8)
		v |= int64(b&(compactMore-1)) << shift
		more = b&compactMore != 0
	}
	if first&compactSign != 0 {
		return -v
	}
	return v
}

// String writes s as [Reader.String] reads it: in 8-bit characters if it is
// all Latin-1, and otherwise in UTF-16.
func (w *Writer) String(s string, form StringForm) {
	if s == "" {
		w.count(0, false, form)
		return
	}
	units := append(utf16.Encode([]rune(s)), 0)
	wide := strings.ContainsFunc(s, func(c rune) bool { return c > unicode.MaxLatin1 })
	w.count(uint64(len(units)), wide, form)
	width := 8
	if wide {
		width = 16
	}
	for _, u := range units {
		w.put(uint64(u), width)
	}
}

func (w *Writer) count(n uint64, negative bool, form StringForm) {
	if form == Int32 {
		if negative {
			n = -n
		}
		w.put(uint64(uint32(n)), 32)
		return
	}
	b, more := n&(compactFirstMore-1), uint64(compactFirstMore)
	if negative {
		b |= compactSign
	}
	for n >>= 6; n > 0; n >>= 7 {
		w.put(b|more, 8)
		b, more = n&(compactMore-1), compactMore
	}
	w.put(b, 8)
}
