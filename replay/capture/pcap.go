package capture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"time"
)

const (
	pcapHeaderLen = 24
	pcapRecordLen = 16
)

// byteOrder is binary.ByteOrder without the cost of an interface call per field.
type byteOrder struct{ big bool }

func (o byteOrder) u16(b []byte) uint16 {
	if o.big {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (o byteOrder) u32(b []byte) uint32 {
	if o.big {
		return binary.BigEndian.Uint32(b)
	}
	return binary.LittleEndian.Uint32(b)
}

// pcapKind is what a pcap's magic number says.
type pcapKind struct {
	byteOrder
	tick  time.Duration
	extra int // bytes after each record's header, in the "modified" variant
}

func pcapMagic(b []byte) (pcapKind, bool) {
	if len(b) < 4 {
		return pcapKind{}, false
	}
	magic := binary.LittleEndian.Uint32(b)
	order := byteOrder{big: b[0] == 0xa1}
	if order.big {
		magic = bits.ReverseBytes32(magic)
	}
	switch magic {
	case 0xa1b2c3d4:
		return pcapKind{order, time.Microsecond, 0}, true
	case 0xa1b23c4d:
		return pcapKind{order, time.Nanosecond, 0}, true
	case 0xa1b2cd34:
		return pcapKind{order, time.Microsecond, 8}, true
	}
	return pcapKind{}, false
}

type pcapReader struct {
	r     *Reader
	in    byteStream
	kind  pcapKind
	link  linkType
	frame int
	joins int
}

func (p *pcapReader) next(d *Datagram) error {
	for {
		start := p.in.offset
		end, err := p.in.atEnd()
		if end {
			return io.EOF
		}
		found := false
		if err == nil {
			found, err = p.record(d)
		}
		if err != nil {
			return atOffset(start, err)
		}
		if found {
			return nil
		}
	}
}

// record reads a packet record or a file header, and reports whether it held a datagram.
func (p *pcapReader) record(d *Datagram) (bool, error) {
	first, what := p.in.offset == 0, "a packet's header"
	if first {
		what = "the start of the file's header"
	}
	h, err := p.in.take(pcapRecordLen, what)
	if err != nil {
		return false, err
	}
	const majorVersion = 2
	kind, ok := pcapMagic(h)
	if ok && (first || kind.u16(h[4:]) == majorVersion) {
		return false, p.header(kind, first)
	}
	if first {
		return false, errors.New("this is not a pcap file")
	}
	if [pcapRecordLen]byte(h) == [pcapRecordLen]byte{} {
		return false, errZeros
	}
	at := time.Unix(int64(p.kind.u32(h)), int64(p.kind.u32(h[4:]))*int64(p.kind.tick))
	size := p.kind.u32(h[8:])
	if size > maxRecord {
		return false, overLimit("a packet", size)
	}
	data, err := p.in.take(p.kind.extra+int(size), "a packet")
	if err != nil {
		return false, err
	}
	p.frame++
	d.Frame, d.Time = p.frame, at
	return p.r.frames.decode(d, p.link, data[p.kind.extra:]), nil
}

// header reads the rest of a file header. The snap length is not enforced.
func (p *pcapReader) header(kind pcapKind, first bool) error {
	rest, err := p.in.take(pcapHeaderLen-pcapRecordLen, "the end of the file's header")
	if err != nil {
		return err
	}
	if !first {
		p.joins++
		if p.joins == 1 {
			p.r.notice(fmt.Sprintf("offset %d: another pcap starts here, as if files were joined with cat; reading on", p.in.offset-pcapHeaderLen))
		}
	}
	// The field's upper half describes the frame check sequence.
	p.kind, p.link = kind, linkType(kind.u32(rest[4:]))
	return nil
}
