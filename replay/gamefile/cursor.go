package gamefile

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// cursor reads values from a run of a file's image. It remembers its first error, and then yields zeros.
type cursor struct {
	file        *File
	offset, end int64
	ahead       []byte // from offset on
	made        int    // bytes of the names that have been put together
	err         error
}

func (f *File) cursor(offset, end int64) *cursor { return &cursor{file: f, offset: offset, end: end} }

func (c *cursor) failf(format string, args ...any) {
	if c.err == nil {
		c.err = &Error{c.file.Path, c.offset, &cause{fmt.Errorf(format, args...), format}}
	}
	c.ahead = nil
}

func (c *cursor) left() int64 { return c.end - c.offset }

// fits reports whether n more bytes can be read, and fails if not.
func (c *cursor) fits(n int64) bool {
	if n < 0 || n > c.left() || c.offset < 0 {
		c.failf("the file is cut or corrupt: %d bytes are needed, and %d are left", n, max(0, c.left()))
	}
	return c.err == nil
}

var zeros [8]byte

// take returns the next n bytes. After an error it returns up to eight zeros.
func (c *cursor) take(n int) []byte {
	if n >= 0 && n <= len(c.ahead) {
		b := c.ahead[:n]
		c.ahead = c.ahead[n:]
		c.offset += int64(n)
		return b
	}
	var b []byte
	for len(b) != n && c.fits(int64(n-len(b))) {
		if len(c.ahead) == 0 {
			c.fill()
		}
		b = append(b, c.take(min(n-len(b), len(c.ahead)))...)
	}
	if c.err != nil {
		return zeros[:]
	}
	return b
}

func (c *cursor) fill() {
	b, err := c.file.image.from(c.offset)
	if err != nil {
		c.failf("%w", err)
		return
	}
	c.ahead = b[:min(int64(len(b)), c.left())]
}

func (c *cursor) skip(n int) {
	if c.fits(int64(n)) {
		c.ahead = c.ahead[min(n, len(c.ahead)):]
		c.offset += int64(n)
	}
}

// skipFrom passes over a field that files have from that version on.
func (c *cursor) skipFrom(version, n int) {
	if c.file.Version >= version {
		c.skip(n)
	}
}

func (c *cursor) u8() int  { return int(c.take(1)[0]) }
func (c *cursor) u16() int { return int(binary.LittleEndian.Uint16(c.take(2))) }
func (c *cursor) i32() int { return int(int32(c.u32())) }

// u32 is most of what a table is read by, so it spares the call to take.
func (c *cursor) u32() uint32 {
	b := c.ahead
	if len(b) < 4 {
		return binary.LittleEndian.Uint32(c.take(4))
	}
	c.ahead = b[4:]
	c.offset += 4
	return binary.LittleEndian.Uint32(b)
}

// flags reads 32 bits or, from that version on, 64.
func (c *cursor) flags(wideFrom int) uint64 {
	if c.file.Version >= wideFrom {
		return binary.LittleEndian.Uint64(c.take(8))
	}
	return uint64(c.u32())
}

// index reads a compact index or, in engine 3, 32 bits.
func (c *cursor) index() int {
	if c.file.Engine() == 3 {
		return c.i32()
	}
	const sign, firstMore, more, maxShift = 0x80, 0x40, 0x80, 27
	first := c.u8()
	n := first & (firstMore - 1)
	for shift, goesOn := 6, first&firstMore != 0; goesOn && shift <= maxShift; shift += 7 {
		b := c.u8()
		n |= (b & (more - 1)) << shift
		goesOn = b&more != 0
	}
	if first&sign != 0 {
		return -n
	}
	return n
}

// bounded returns n, and fails unless it is from 0 to limit.
func (c *cursor) bounded(n, limit int, what string) int {
	if n < 0 || n > limit {
		c.failf("the file is corrupt: it claims %d %s, and the limit is %d", n, what, limit)
		return 0
	}
	return n
}

// count returns n, and fails unless that many entries of at least size bytes can follow.
func (c *cursor) count(n, size int, what string) int {
	return c.bounded(n, int(min(maxEntries, max(0, c.left())/int64(size))), what)
}

func (c *cursor) table() (count int, offset int64) {
	count = c.bounded(c.i32(), maxEntries, "entries in a table")
	return count, int64(c.i32())
}

// idSize returns the bytes of a package's id.
func (f *File) idSize() int {
	if f.quirks.longIDs {
		return 20
	}
	return 16
}

func (c *cursor) id() string {
	var id strings.Builder
	for range c.file.idSize() / 4 {
		fmt.Fprintf(&id, "%08X", c.u32())
	}
	return id.String()
}

// str reads a count and characters.
func (c *cursor) str() string { return c.text(maxString) }

func (c *cursor) text(limit int) string {
	n := c.index()
	width := 1
	if n < 0 {
		n, width = -n, 2
	}
	b := c.take(width * c.bounded(n, limit, "characters in a string"))
	if c.err != nil {
		return ""
	}
	return decode(b, width)
}

// terminated reads characters up to a NUL, with no count before them.
func (c *cursor) terminated(limit int) string {
	var b []byte
	for next := c.u8(); next != 0; next = c.u8() {
		b = append(b, byte(next))
		c.bounded(len(b), limit, "characters in a string")
	}
	return decode(b, 1)
}

// finish fails unless all has been read.
func (c *cursor) finish() error {
	if c.err == nil && c.left() != 0 {
		c.failf("a declaration has %d bytes more than those of %v should", c.left(), c.file.Build)
	}
	return c.err
}

// decode returns Latin-1 or UTF-16 text, up to its NUL.
func decode(b []byte, width int) string {
	units := make([]uint16, 0, 64)
	for i := 0; i+width <= len(b); i += width {
		unit := uint16(b[i])
		if width == 2 {
			unit = binary.LittleEndian.Uint16(b[i:])
		}
		if unit == 0 {
			break
		}
		units = append(units, unit)
	}
	return string(utf16.Decode(units))
}

// name reads an index into names, and the number that later versions add.
func (c *cursor) name(names []string) string {
	i := c.index()
	if i < 0 || i >= len(names) {
		c.failf("the file is corrupt: name %d is not among its %d", i, len(names))
		return ""
	}
	if c.file.Version < 343 {
		return names[i]
	}
	if number := c.i32(); number > 0 {
		c.made = c.bounded(c.made+len(names[i]), maxNumbered, "bytes of numbered names")
		return names[i] + "_" + strconv.Itoa(number-1)
	}
	return names[i]
}

func (c *cursor) ref() Ref { return c.checked(c.index()) }

func (c *cursor) checked(n int) Ref {
	if n > c.file.Exports || -n > c.file.Imports {
		c.failf("the file is corrupt: reference %d is not among its %d exports and %d imports", n, c.file.Exports, c.file.Imports)
		return 0
	}
	return Ref(n)
}
