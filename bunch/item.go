package bunch

import (
	"errors"
	"slices"
	"strconv"

	"github.com/furytool/furytool/bitstream"
)

// ChannelType says what a channel carries.
type ChannelType uint8

// The channel types that have names.
const (
	Control ChannelType = 1 + iota
	Actor
	File
	Voice
)

var typeNames = []string{Control: "control", Actor: "actor", File: "file", Voice: "voice"}

// String returns the type's name, or its number if it has none.
func (t ChannelType) String() string {
	if t >= Control && t <= Voice {
		return typeNames[t]
	}
	return strconv.Itoa(int(t))
}

// ParseChannelType is the inverse of [ChannelType.String].
func ParseChannelType(s string) (ChannelType, error) {
	if i := slices.Index(typeNames, s); i > 0 {
		return ChannelType(i), nil
	}
	n, err := strconv.ParseUint(s, 10, 8)
	if err != nil {
		return 0, errors.New("channel type " + strconv.Quote(s) + " is not control, actor, file, voice or a number below 256")
	}
	return ChannelType(n), nil
}

// Bunch is a run of payload bits for one channel.
type Bunch struct {
	Open, Close, Reliable bool
	// BareControl is the odd encoding whose control bit is set with neither
	// Open nor Close. It is kept so that such a packet encodes as it came.
	BareControl bool
	Type        ChannelType // on the wire only if HasType
	ExtraBits   uint8       // how many unknown bits the header had; the layout decides how many are written
	Extra       uint16      // those bits. An ack's are kept here too
	Channel     int
	Seq         int // on the wire only if Reliable
	Bits        int
	Data        []byte // Bits bits, low bit first, zero-padded
}

// HasType reports whether the header carries the channel's type.
func (b *Bunch) HasType() bool { return b.Reliable || b.Open }

// IsControl reports whether the payload holds control messages.
func (b *Bunch) IsControl() bool {
	if b.HasType() {
		return b.Type == Control
	}
	return b.Channel == 0
}

// OpensConnection reports whether b opens the control channel, as a client's first bunch does.
func (b *Bunch) OpensConnection() bool {
	return b.Open && b.Channel == 0 && b.Reliable && b.Type == Control
}

// ClosesConnection reports whether b closes channel 0.
func (b *Bunch) ClosesConnection() bool { return b.Close && b.Channel == 0 }

// Payload returns a reader of the payload.
func (b *Bunch) Payload() bitstream.Reader { return bitstream.NewReader(b.Data, b.Bits) }

func (b *Bunch) controlBit() bool { return b.Open || b.Close || b.BareControl }

// Item is an ack or, if IsAck is false, a bunch.
type Item struct {
	IsAck bool
	Ack   int // the packet id acknowledged
	Bunch
}

// Len returns the bits that the item takes in a packet.
func (it *Item) Len(l *Layout) int {
	if it.IsAck {
		return 1 + bitstream.IntLen(it.Ack, l.PacketIDs) + l.AckExtra.Bits
	}
	n := 3 + bitstream.IntLen(it.Channel, l.Channels) + bitstream.IntLen(it.Bits, 8*l.MaxPacket) + it.Bits
	n += l.BunchExtra.Bits
	if it.controlBit() {
		n += 2
	}
	if it.Reliable {
		n += bitstream.IntLen(it.Seq, l.Sequences)
	}
	if it.HasType() {
		n += bitstream.IntLen(int(it.Type), l.ChannelTypes)
	}
	return n
}

// read fills a zero item from r, appending its payload to store.
func (it *Item) read(r *bitstream.Reader, l *Layout, store []byte) []byte {
	it.IsAck = r.Bit("is_ack")
	if it.IsAck {
		it.readExtra(r, &l.AckExtra, AfterIsAck)
		it.Ack = r.Int("ack", l.PacketIDs)
		it.readExtra(r, &l.AckExtra, AfterAck)
		return store
	}
	if r.Bit("control") {
		it.Open = r.Bit("open")
		it.Close = r.Bit("close")
		it.BareControl = !it.Open && !it.Close
	}
	it.readExtra(r, &l.BunchExtra, AfterClose)
	it.Reliable = r.Bit("reliable")
	it.readExtra(r, &l.BunchExtra, AfterReliable)
	it.Channel = r.Int("channel", l.Channels)
	it.readExtra(r, &l.BunchExtra, AfterChannel)
	if it.Reliable {
		it.Seq = r.Int("seq", l.Sequences)
	}
	if it.HasType() {
		it.Type = ChannelType(r.Int("type", l.ChannelTypes))
	}
	it.readExtra(r, &l.BunchExtra, AfterType)
	it.Bits = r.Int("bits", 8*l.MaxPacket)
	start := len(store)
	store = r.AppendBits(store, "data", it.Bits)
	it.Data = store[start:len(store):len(store)]
	return store
}

func (it *Item) readExtra(r *bitstream.Reader, extra *Extra, here Position) {
	if extra.Bits > 0 {
		it.readExtraAt(r, extra, here) // apart, so that the test above is inlined
	}
}

func (it *Item) readExtraAt(r *bitstream.Reader, extra *Extra, here Position) {
	if extra.After == here {
		it.ExtraBits = uint8(extra.Bits)
		it.Extra = uint16(r.Bits("extra", extra.Bits))
	}
}

func (it *Item) write(w *bitstream.Writer, l *Layout) {
	w.Bit(it.IsAck)
	if it.IsAck {
		it.writeExtra(w, l.AckExtra, AfterIsAck)
		w.Int("ack", it.Ack, l.PacketIDs)
		it.writeExtra(w, l.AckExtra, AfterAck)
		return
	}
	w.Bit(it.controlBit())
	if it.controlBit() {
		w.Bit(it.Open)
		w.Bit(it.Close)
	}
	it.writeExtra(w, l.BunchExtra, AfterClose)
	w.Bit(it.Reliable)
	it.writeExtra(w, l.BunchExtra, AfterReliable)
	w.Int("channel", it.Channel, l.Channels)
	it.writeExtra(w, l.BunchExtra, AfterChannel)
	if it.Reliable {
		w.Int("seq", it.Seq, l.Sequences)
	}
	if it.HasType() {
		w.Int("type", int(it.Type), l.ChannelTypes)
	}
	it.writeExtra(w, l.BunchExtra, AfterType)
	w.Int("bits", it.Bits, 8*l.MaxPacket)
	w.Data("data", it.Data, it.Bits)
}

func (it *Item) writeExtra(w *bitstream.Writer, extra Extra, here Position) {
	if extra.Bits > 0 && extra.After == here {
		w.Bits("extra", uint64(it.Extra), extra.Bits)
	}
}
