package capture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strings"
	"time"
)

// Block types and option codes of pcapng.
const (
	sectionMagic   = "\n\r\r\n"
	byteOrderMagic = 0x1a2b3c4d

	blockSection      = 0x0a0d0d0a
	blockInterface    = 1
	blockOldPacket    = 2
	blockSimplePacket = 3
	blockStatistics   = 5
	blockPacket       = 6
	blockJournal      = 9
	blockCustom       = 0xbad
	blockCustomNoCopy = 0x40000bad

	optionComment    = 1
	optionDropCount  = 4 // of a packet
	optionIfDrop     = 5 // of statistics
	optionOSDrop     = 7
	optionResolution = 9
	optionTimeOffset = 14

	maxInterfaces = 1 << 16
)

type pcapngInterface struct {
	link      linkType
	snap      uint32
	perSecond uint64 // ticks; 0 if the resolution is beyond use
	offset    int64  // seconds to add
}

type pcapngReader struct {
	r          *Reader
	in         byteStream
	order      byteOrder
	interfaces []pcapngInterface
	frame      int
	note       string // comments of note frames, for the next datagram
	warned     bool
	// Drops are counted beside each packet, or in running totals by interface and option, or both.
	dropped uint64
	totals  map[[2]uint32]uint64
}

var errShortBlock = errors.New("the block is too short for its type")

func (p *pcapngReader) next(d *Datagram) error {
	for {
		start := p.in.offset
		end, err := p.in.atEnd()
		found := false
		if !end && err == nil {
			found, err = p.block(d)
		}
		if (end || err != nil) && p.note != "" {
			p.r.notice("comment after the last packet: " + p.note)
		}
		if end || err != nil {
			p.reportDrops()
		}
		switch {
		case end:
			return io.EOF
		case err != nil:
			return atOffset(start, err)
		case found:
			return nil
		}
	}
}

// block reads one block, and reports whether it held a datagram.
func (p *pcapngReader) block(d *Datagram) (bool, error) {
	kind, body, err := p.body()
	if err != nil {
		return false, err
	}
	switch kind {
	case blockSection:
		if len(body) < 12 {
			return false, errShortBlock
		}
		if major := p.order.u16(body); major != 1 {
			return false, fmt.Errorf("pcapng version %d is not read", major)
		}
		p.interfaces = p.interfaces[:0]
	case blockInterface:
		return false, p.addInterface(body)
	case blockPacket, blockOldPacket, blockSimplePacket:
		p.frame++
		return p.packet(d, kind, body)
	case blockStatistics:
		p.statistics(body)
	case blockJournal, blockCustom, blockCustomNoCopy:
		p.frame++ // Wireshark numbers these as frames
	}
	return false, nil
}

// body returns what lies between a block's two lengths; for a section, what
// follows its byte order mark.
func (p *pcapngReader) body() (uint32, []byte, error) {
	first := p.in.offset == 0
	h, err := p.in.take(8, "a block's header")
	if err != nil {
		return 0, nil, err
	}
	head, read := [8]byte(h), uint32(8)
	switch {
	case string(head[:4]) == sectionMagic:
		mark, err := p.in.take(4, "a section's header")
		if err != nil {
			return 0, nil, err
		}
		p.order, read = (byteOrder{big: mark[0] == 0x1a}), 12
		if p.order.u32(mark) != byteOrderMagic {
			return 0, nil, errors.New("a section has no byte order mark: the file is damaged, perhaps by a text-mode copy")
		}
	case first:
		return 0, nil, errors.New("this is not a pcapng file")
	case head == [8]byte{}:
		return 0, nil, errZeros
	}
	size := p.order.u32(head[4:])
	if size > maxRecord {
		return 0, nil, overLimit("a block", size)
	}
	if size < read+4 || size%4 != 0 {
		return 0, nil, fmt.Errorf("a block cannot be %d bytes long: the file is damaged here", size)
	}
	b, err := p.in.take(int(size-read), "a block")
	if err != nil {
		return 0, nil, err
	}
	if again := p.order.u32(b[len(b)-4:]); again != size {
		return 0, nil, fmt.Errorf("a block starts with the length %d and ends with %d: the file is damaged here", size, again)
	}
	return p.order.u32(head[:]), b[:len(b)-4], nil
}

// options yields each whole option in b.
func (p *pcapngReader) options(b []byte, yield func(code uint16, value []byte)) {
	for len(b) >= 4 {
		code, n := p.order.u16(b), int(p.order.u16(b[2:]))
		if code == 0 || 4+n > len(b) {
			return
		}
		yield(code, b[4:4+n])
		b = b[min(len(b), 4+padded(n)):]
	}
}

func (p *pcapngReader) u64(b []byte) uint64 {
	if p.order.big {
		return binary.BigEndian.Uint64(b)
	}
	return binary.LittleEndian.Uint64(b)
}

func (p *pcapngReader) statistics(b []byte) {
	const fixedLen = 12
	if len(b) < fixedLen || uint64(p.order.u32(b)) >= uint64(len(p.interfaces)) {
		return
	}
	if p.totals == nil {
		p.totals = map[[2]uint32]uint64{}
	}
	p.options(b[fixedLen:], func(code uint16, v []byte) {
		if (code == optionIfDrop || code == optionOSDrop) && len(v) == 8 {
			p.totals[[2]uint32{p.order.u32(b), uint32(code)}] = p.u64(v)
		}
	})
}

func (p *pcapngReader) reportDrops() {
	var total uint64
	for _, n := range p.totals {
		total += n
	}
	total = max(total, p.dropped)
	if total > 0 {
		p.r.notice(fmt.Sprintf("the file says that the capture itself dropped %d of its packets, so what looks lost may have arrived; a larger buffer (dumpcap -B) or a filter helps", total))
	}
}

func padded(n int) int { return (n + 3) &^ 3 }

func (p *pcapngReader) addInterface(b []byte) error {
	if len(b) < 8 {
		return errShortBlock
	}
	if len(p.interfaces) == maxInterfaces {
		return fmt.Errorf("the section has more than %d interfaces", maxInterfaces)
	}
	in := pcapngInterface{link: linkType(p.order.u16(b)), snap: p.order.u32(b[4:]), perSecond: 1e6}
	p.options(b[8:], func(code uint16, v []byte) {
		switch {
		case code == optionResolution && len(v) == 1:
			in.perSecond = ticksPerSecond(v[0])
		case code == optionTimeOffset && len(v) == 8:
			in.offset = int64(p.u64(v))
		}
	})
	if in.perSecond == 0 && !p.warned {
		p.warned = true
		p.r.notice(fmt.Sprintf("interface %d has a time resolution that 64 bits cannot count in; its packets are shown without times", len(p.interfaces)))
	}
	p.interfaces = append(p.interfaces, in)
	return nil
}

// ticksPerSecond reads a negative power of ten or, with the top bit, of two.
func ticksPerSecond(resolution byte) uint64 {
	if resolution&0x80 != 0 {
		return 1 << (resolution &^ 0x80)
	}
	const maxDigits = 19
	if resolution > maxDigits {
		return 0
	}
	n := uint64(1)
	for range resolution {
		n *= 10
	}
	return n
}

func (in *pcapngInterface) time(ticks uint64) time.Time {
	const limit = 1 << 40 // seconds: far past any calendar, far short of overflow
	if in.perSecond == 0 || ticks/in.perSecond > limit || in.offset > limit || in.offset < -limit {
		return time.Time{}
	}
	high, low := bits.Mul64(ticks%in.perSecond, uint64(time.Second))
	nanos, _ := bits.Div64(high, low, in.perSecond)
	return time.Unix(int64(ticks/in.perSecond)+in.offset, int64(nanos))
}

func (p *pcapngReader) packet(d *Datagram, kind uint32, b []byte) (bool, error) {
	header, id := 20, uint32(0)
	if kind == blockSimplePacket {
		header = 4
	}
	switch {
	case len(b) < header:
		return false, errShortBlock
	case kind == blockPacket:
		id = p.order.u32(b)
	case kind == blockOldPacket:
		id = uint32(p.order.u16(b))
	}
	if uint64(id) >= uint64(len(p.interfaces)) {
		return false, fmt.Errorf("a packet names interface %d, but the section has %d", id, len(p.interfaces))
	}
	in, data := &p.interfaces[id], b[header:]
	d.Frame = p.frame
	d.Time = time.Time{}
	d.Comment = ""
	if kind == blockSimplePacket {
		snap := in.snap
		if snap == 0 {
			snap = math.MaxUint32
		}
		data = data[:min(uint32(len(data)), p.order.u32(b), snap)]
	} else {
		size := p.order.u32(b[12:])
		if size > uint32(len(data)) {
			return false, fmt.Errorf("a packet claims %d bytes, but its block holds %d: the file is damaged here", size, len(data))
		}
		d.Time = in.time(uint64(p.order.u32(b[4:]))<<32 | uint64(p.order.u32(b[8:])))
		var comments []string
		p.options(data[padded(int(size)):], func(code uint16, v []byte) {
			if code == optionComment {
				text, _, _ := strings.Cut(string(v), "\x00") // the format lets a zero end a string early
				comments = append(comments, strings.ToValidUTF8(text, "\ufffd"))
			}
			if code == optionDropCount && len(v) == 8 {
				p.dropped += p.u64(v)
			}
		})
		d.Comment, data = strings.Join(comments, "\n"), data[:size]
	}
	if in.link == linkEthernet && string(data) == noteFrame && len(p.note) < maxComment {
		p.note = joinLines(p.note, d.Comment)
		return false, nil
	}
	if !p.r.frames.decode(d, in.link, data) {
		return false, nil
	}
	d.Comment, p.note = joinLines(p.note, d.Comment), ""
	return true, nil
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}
