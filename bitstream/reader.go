package bitstream

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// wordBits is how many bits one 64-bit load yields at any shift, in whole bytes.
const wordBits = 56

// Reader reads fields from a run of bits. Each read names its field, for the
// error and the trace. After an error, every read returns zero.
//
// Copying a Reader forks its position; the copies share one [Trace].
type Reader struct {
	buf   []byte
	pos   int
	end   int
	limit int // end, or -1 after an error, so that one comparison guards a read
	err   *Error
	trace *Trace
	small uint64 // all of buf, if that is shorter than a word
}

// NewReader returns a Reader of the first n bits of b, or of all b if it is shorter.
func NewReader(b []byte, n int) Reader {
	var r Reader
	r.Reset(b, n)
	return r
}

// Reset makes r what [NewReader] returns, without copying a Reader.
func (r *Reader) Reset(b []byte, n int) {
	r.buf, r.pos = b, 0
	r.end = max(0, min(n, 8*len(b)))
	r.limit = r.end
	r.err, r.trace = nil, nil
	// The loads overlap, so that no loop is needed.
	size := len(b)
	switch {
	case size >= 8:
	case size >= 4:
		r.small = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[size-4:]))<<(8*(size-4))
	case size > 0:
		r.small = uint64(b[0]) | uint64(b[size/2])<<(8*(size/2)) | uint64(b[size-1])<<(8*(size-1))
	}
}

// Pos returns the offset of the next bit.
func (r *Reader) Pos() int { return r.pos }

// Left returns the number of bits not yet read.
func (r *Reader) Left() int { return r.end - r.pos }

// More reports whether bits are left and no read has failed.
func (r *Reader) More() bool { return r.pos < r.limit }

// Err returns the first failure as an [*Error], or nil.
func (r *Reader) Err() error {
	if r.err == nil {
		return nil
	}
	return r.err
}

// Bit reads one bit.
func (r *Reader) Bit(field string) bool {
	if r.pos >= r.limit {
		r.short(field, 1)
		return false
	}
	v := r.buf[r.pos>>3] >> (r.pos & 7) & 1
	return r.advance(field, 1, uint64(v)) != 0
}

// Bits reads an unsigned number of n bits, from 0 to 64.
func (r *Reader) Bits(field string, n int) uint64 {
	if uint(n) > wordBits || r.pos+n > r.limit {
		return r.wide(field, n)
	}
	return r.advance(field, n, r.word(r.pos)&(1<<n-1))
}

// wide is Bits for a number that takes two loads, or that cannot be read.
func (r *Reader) wide(field string, n int) uint64 {
	if uint(n) > 64 {
		r.fail(field, ErrRange)
		return 0
	}
	if r.pos+n > r.limit {
		r.short(field, int64(n))
		return 0
	}
	v := r.word(r.pos)&(1<<32-1) | r.word(r.pos+32)<<32
	return r.advance(field, n, v&(1<<n-1))
}

// Int reads a value below bound. Its width depends on its value: the top bit
// is on the wire only if setting it would leave the value below bound.
func (r *Reader) Int(field string, bound int) int {
	n := bits.Len(uint(bound - 1))
	if bound < 1 || n > wordBits {
		r.fail(field, ErrRange)
		return 0
	}
	v := r.word(r.pos) & (1<<(n&63) - 1)
	if top := uint64(1) << (n & 63) >> 1; v|top >= uint64(bound) {
		v &^= top
		n--
	}
	if r.pos+n > r.limit {
		r.short(field, int64(n))
		return 0
	}
	return int(r.advance(field, n, v))
}

// AppendBits reads n bits and appends them to dst as bytes, the last zero-padded.
func (r *Reader) AppendBits(dst []byte, field string, n int) []byte {
	if n < 0 || n > r.limit-r.pos {
		r.short(field, int64(n))
		return dst
	}
	start, size := len(dst), (n+7)/8
	out := slices.Grow(dst, size)[:start+size]
	to, pos := out[start:], r.pos
	for ; len(to) >= 8; to, pos = to[wordBits/8:], pos+wordBits {
		binary.LittleEndian.PutUint64(to, r.word(pos))
	}
	if size >= 8 {
		// One store that overlaps the others is quicker than a loop whose length cannot be predicted.
		last := r.pos + 8*(size-8)
		binary.LittleEndian.PutUint64(out[len(out)-8:], r.word(last)&0xff|r.word(last+8)<<8)
	} else {
		for i, tail := 0, r.word(pos); i < size; i++ {
			to[i] = byte(tail >> (8 * i & 63))
		}
	}
	if n&7 != 0 {
		out[len(out)-1] &= 1<<(n&7) - 1
	}
	r.advance(field, n, 0)
	r.Classify(Raw)
	return out
}

// Skip passes over n bits, and leaves no span.
func (r *Reader) Skip(field string, n int) {
	if n < 0 || n > r.limit-r.pos {
		r.short(field, int64(n))
		return
	}
	r.pos += n
}

// word returns at least wordBits bits from pos, of which those past the buffer mean nothing.
func (r *Reader) word(pos int) uint64 {
	at := min(pos>>3, len(r.buf)-8) // near the end, load the last eight bytes and shift further
	if at < 0 {
		return r.small >> (pos & 63)
	}
	return binary.LittleEndian.Uint64(r.buf[at:at+8:at+8]) >> ((pos - 8*at) & 63)
}

// advance passes over the n bits that hold v, and returns v.
func (r *Reader) advance(field string, n int, v uint64) uint64 {
	r.pos += n
	if r.trace != nil {
		return r.record(field, n, v)
	}
	return v
}

// record returns v, so that a read keeps nothing on its stack for the sake of a trace.
//
//go:noinline
func (r *Reader) record(field string, n int, v uint64) uint64 {
	r.trace.Spans = append(r.trace.Spans, Span{Name: field, Bit: r.pos - n, Len: n, Value: v})
	return v
}

//go:noinline
func (r *Reader) short(field string, need int64) {
	if r.err == nil {
		r.fail(field, shortError{need, int64(r.Left())})
	}
}

//go:noinline
func (r *Reader) fail(field string, cause error) {
	if r.err == nil {
		r.err, r.limit = &Error{Bit: r.pos, Field: field, Err: cause}, -1
	}
}
