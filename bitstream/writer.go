package bitstream

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

// Writer appends fields to a run of bits. The zero value is an empty run.
// After an error, every write does nothing.
type Writer struct {
	buf []byte
	n   int // bits written
	err *Error
}

// NewWriter returns a Writer whose bits follow the bytes of dst.
func NewWriter(dst []byte) Writer { return Writer{buf: dst} }

// Len returns the number of bits written.
func (w *Writer) Len() int { return w.n }

// Bytes returns the buffer, its last byte zero-padded.
func (w *Writer) Bytes() []byte { return w.buf }

// Err returns the first failure as an [*Error], or nil.
func (w *Writer) Err() error {
	if w.err == nil {
		return nil
	}
	return w.err
}

// Bit writes one bit.
func (w *Writer) Bit(v bool) {
	if v {
		w.put(1, 1)
	} else {
		w.put(0, 1)
	}
}

// Bits writes v in n bits, from 0 to 64. It fails if v does not fit.
func (w *Writer) Bits(field string, v uint64, n int) {
	if uint(n) > 64 || bits.Len64(v) > n {
		w.fail(field, fmt.Errorf("%w: %d does not fit in %d bits", ErrRange, v, n))
		return
	}
	w.put(v, n)
}

// Int writes a value below bound, as [Reader.Int] reads it.
func (w *Writer) Int(field string, v, bound int) {
	if v < 0 || v >= bound {
		w.fail(field, fmt.Errorf("%w: %d is not in 0 to %d", ErrRange, v, bound-1))
		return
	}
	w.put(uint64(v), IntLen(v, bound))
}

// IntLen returns the number of bits that v takes under bound.
func IntLen(v, bound int) int {
	n := bits.Len(uint(bound - 1))
	if n > 0 && v|1<<(n-1) >= bound {
		n--
	}
	return n
}

// Data writes the first n bits of b.
func (w *Writer) Data(field string, b []byte, n int) {
	if n < 0 || n > 8*len(b) {
		w.fail(field, shortError{int64(n), 8 * int64(len(b))})
		return
	}
	for ; n >= 64; b, n = b[8:], n-64 {
		w.put(binary.LittleEndian.Uint64(b), 64)
	}
	var tail uint64
	for i, c := range b[:(n+7)/8] {
		tail |= uint64(c) << (8 * i)
	}
	w.put(tail&(1<<n-1), n)
}

// put appends v, which must have no bit set above its lowest n.
func (w *Writer) put(v uint64, n int) {
	if w.err != nil {
		return
	}
	left := n
	if used := w.n & 7; used != 0 {
		w.buf[len(w.buf)-1] |= byte(v << used)
		v >>= 8 - used
		left -= 8 - used
	}
	for ; left > 0; left -= 8 {
		w.buf = append(w.buf, byte(v))
		v >>= 8
	}
	w.n += n
}

func (w *Writer) fail(field string, cause error) {
	if w.err == nil {
		w.err = &Error{Bit: w.n, Field: field, Err: cause}
	}
}
