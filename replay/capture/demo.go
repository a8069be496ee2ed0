package capture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

// A demo has no header. Each of its records is a stamp, a 32-bit size and one packet, as a server would send it.
const (
	demoHeaderLen = len(Stamp{}.Bytes) + 4
	maxDemoPacket = 1 << 13 // our choice; real ones have up to 512 bytes
)

// Stamp is what a demo says of a packet: the number of the engine's frame, in 32 bits, and 8 bytes of time.
type Stamp struct {
	Bytes [12]byte
	Valid bool // the packet is from a demo
}

// elapsed returns the time since the demo's start. In every demo seen, of versions 436 and 469, it is a 32-bit
// float whose exponent and fraction stand where a double's would, unchanged. It reports false for any other form.
func (s *Stamp) elapsed() (time.Duration, bool) {
	const fractionBits, exponentAt, longest = 23, 52, 1e7
	bits := binary.LittleEndian.Uint64(s.Bytes[4:])
	exponent, fraction := bits>>exponentAt, bits&(1<<exponentAt-1)
	seconds := float64(math.Float32frombits(uint32(exponent<<fractionBits | fraction)))
	if exponent > math.MaxUint8 || fraction>>fractionBits != 0 || !(seconds < longest) {
		return 0, false
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, true
}

// isDemo reports whether a file starts with a record of frame 0 and time 0.
func isDemo(head []byte) bool {
	if len(head) < demoHeaderLen || [12]byte(head) != [12]byte{} {
		return false
	}
	size := binary.LittleEndian.Uint32(head[demoHeaderLen-4:])
	return size > 0 && size <= maxDemoPacket
}

type demoReader struct {
	r       *Reader
	in      byteStream
	elapsed time.Duration
	untimed bool // some time was of an unknown form
}

func (m *demoReader) next(d *Datagram) error {
	start := m.in.offset
	if end, err := m.in.atEnd(); end || err != nil {
		if end {
			return io.EOF
		}
		return atOffset(start, err)
	}
	header, err := m.in.take(demoHeaderLen, "a demo's record")
	if err != nil {
		return atOffset(start, err)
	}
	d.Stamp = Stamp{[12]byte(header), true}
	size := binary.LittleEndian.Uint32(header[demoHeaderLen-4:])
	switch {
	case size == 0 && d.Stamp.Bytes == [12]byte{}:
		return atOffset(start, errZeros)
	case size > maxDemoPacket:
		return atOffset(start, fmt.Errorf("a demo's record claims %d bytes, over the limit of %d: the file is damaged here", size, maxDemoPacket))
	}
	if d.Data, err = m.in.take(int(size), "a demo's packet"); err != nil {
		return atOffset(start, err)
	}
	if elapsed, ok := d.Stamp.elapsed(); ok {
		m.elapsed = elapsed
	} else if !m.untimed {
		m.untimed = true
		m.r.notice(fmt.Sprintf("offset %d: the time % x is of a form that is not known, so such packets keep the time before them", start+4, d.Stamp.Bytes[4:]))
	}
	m.r.frames.count++
	d.Frame, d.From, d.Time = m.r.frames.count, Server, time.Unix(0, 0).Add(m.elapsed)
	return nil
}

// NewDemoWriter returns a Writer of the packets that came from a demo.
func NewDemoWriter(w io.Writer) Writer { return demoWriter{w} }

type demoWriter struct{ w io.Writer }

func (m demoWriter) Write(d *Datagram) error {
	if !d.Stamp.Valid {
		return errors.New("only a demo can be written as a demo; name a .pcapng")
	}
	_, err := m.w.Write(append(binary.LittleEndian.AppendUint32(d.Stamp.Bytes[:], uint32(len(d.Data))), d.Data...))
	return err
}
