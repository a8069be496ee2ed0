package bitstream

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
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
	var short [128]byte
	return string(r.AppendString(short[:0], field, form))
}

// AppendString is [Reader.String], appending the text to dst in UTF-8.
func (r *Reader) AppendString(dst []byte, field string, form StringForm) []byte {
	if r.err != nil {
		return dst
	}
	try := *r
	try.trace = nil
	count := try.count(field, form)
	if try.err != nil {
		r.fail(field, try.err.Err)
		return dst
	}
	header := try.pos - r.pos
	chars := max(count, -count)
	width, kind := 8, Text
	if count < 0 {
		width, kind = 16, WideText
	}
	if need := int64(header) + chars*int64(width); need > int64(r.Left()) {
		r.short(field, need)
		return dst
	}
	out := try.appendChars(dst, int(chars)-1, width)
	if chars > 0 && try.Bits(field, width) != 0 {
		r.fail(field, ErrString)
		return dst
	}
	if r.trace != nil {
		r.advance(field+" count", header, uint64(chars))
		r.Describe(strconv.FormatInt(count, 10))
		r.advance(field, int(chars)*width, 0)
		r.Describe(strconv.Quote(string(out[len(dst):])))
		r.Classify(kind)
	}
	r.pos = try.pos
	return out
}

// appendChars reads n characters that are known to be there.
func (r *Reader) appendChars(dst []byte, n, width int) []byte {
	for ; n > 0; n-- {
		c := rune(r.Bits("", width))
		if utf16.IsSurrogate(c) && n > 1 {
			if pair := utf16.DecodeRune(c, rune(uint16(r.word(r.pos)))); pair != unicode.ReplacementChar {
				c = pair
				r.pos += width
				n--
			}
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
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
