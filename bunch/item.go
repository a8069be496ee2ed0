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
		return 1 + bitstream.IntLen(it.Ack, l.PacketIDs)
	}
	n := 3 + bitstream.IntLen(it.Channel, l.Channels) + bitstream.IntLen(it.Bits, 8*l.MaxPacket) + it.Bits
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
	if it.IsAck = r.Bit("is_ack"); it.IsAck {
		it.Ack = r.Int("ack", l.PacketIDs)
		return store
	}
	if r.Bit("control") {
		it.Open, it.Close = r.Bit("open"), r.Bit("close")
		it.BareControl = !it.Open && !it.Close
	}
	it.Reliable = r.Bit("reliable")
	it.Channel = r.Int("channel", l.Channels)
	if it.Reliable {
		it.Seq = r.Int("seq", l.Sequences)
	}
	if it.HasType() {
		it.Type = ChannelType(r.Int("type", l.ChannelTypes))
	}
	it.Bits = r.Int("bits", 8*l.MaxPacket)
	start := len(store)
	store = r.AppendBits(store, "data", it.Bits)
	it.Data = store[start:len(store):len(store)]
	return store
}

func (it *Item) write(w *bitstream.Writer, l *Layout) {
	w.Bit(it.IsAck)
	if it.IsAck {
		w.Int("ack", it.Ack, l.PacketIDs)
		return
	}
	w.Bit(it.controlBit())
	if it.controlBit() {
		w.Bit(it.Open)
		w.Bit(it.Close)
	}
	w.Bit(it.Reliable)
	w.Int("channel", it.Channel, l.Channels)
	if it.Reliable {
		w.Int("seq", it.Seq, l.Sequences)
	}
	if it.HasType() {
		w.Int("type", int(it.Type), l.ChannelTypes)
	}
	w.Int("bits", it.Bits, 8*l.MaxPacket)
	w.Data("data", it.Data, it.Bits)
}
