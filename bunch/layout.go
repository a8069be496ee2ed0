package bunch

import (
	"errors"
	"fmt"
	"math"

	"github.com/furytool/furytool/bitstream"
)

// Layout holds the bounds in which one sender's packets are written. They are
// bounds and not widths, because a bounded integer's width depends on its value.
type Layout struct {
	PrefixBytes  int // opaque bytes before the packet id
	PacketIDs    int
	Channels     int
	Sequences    int
	ChannelTypes int
	MaxPacket    int // in bytes; eight times this bounds a payload's length
	Strings      bitstream.StringForm
	// BunchExtra and AckExtra are bits of unknown meaning that a game adds to each bunch's header and each ack.
	BunchExtra, AckExtra Extra
}

// Extra is a run of unknown bits in a header. The zero value is none.
type Extra struct {
	Bits  int
	After Position
}

// Position names the field of a header that an [Extra] follows.
type Position uint8

// The positions. An optional field marks its place whether it is there or not.
const (
	AfterReliable Position = iota
	AfterClose
	AfterChannel
	AfterType
	AfterIsAck
	AfterAck
)

// String returns the name of the field.
func (p Position) String() string {
	return [...]string{"reliable", "close", "channel", "type", "is_ack", "ack"}[min(p, AfterAck)]
}

// maxExtraBits is what [Bunch.Extra] holds.
const maxExtraBits = 16

// senderReserve is the part of a packet, in bits, that sibling games are
// reported to keep free of payload.
const senderReserve = 81

// Validate reports the first bound that no packet could be read by. The error
// names the bound as a profile spells it.
func (l *Layout) Validate() error {
	for _, b := range []struct {
		name         string
		v, low, high int
	}{
		{"prefix_bytes", l.PrefixBytes, 0, 64},
		{"packet_ids", l.PacketIDs, 16, min(1<<32, math.MaxInt)},
		{"channels", l.Channels, 2, 1 << 16},
		{"sequences", l.Sequences, 16, 1 << 16},
		{"channel_types", l.ChannelTypes, 2, 256},
		{"max_packet", l.MaxPacket, 32, 1<<16 - 1},
		{"bunch_extra.bits", l.BunchExtra.Bits, 0, maxExtraBits},
		{"ack_extra.bits", l.AckExtra.Bits, 0, maxExtraBits},
	} {
		if b.v < b.low || b.v > b.high {
			return fmt.Errorf("%s is %d; it must be from %d to %d", b.name, b.v, b.low, b.high)
		}
	}
	if l.BunchExtra.After > AfterType || l.AckExtra.Bits > 0 && l.AckExtra.After < AfterIsAck {
		return errors.New("extra bits must follow a field of their own header")
	}
	return nil
}

// Overhead returns the bits of a packet with no items: prefix, id and end bit.
func (l *Layout) Overhead() int {
	return 8*l.PrefixBytes + bitstream.IntLen(0, l.PacketIDs) + 1
}

// MaxPayload returns the most payload bits that a sender puts in one bunch.
func (l *Layout) MaxPayload() int {
	widest := Item{Bunch: Bunch{Open: true, Reliable: true}}
	return 8*l.MaxPacket - max(senderReserve, l.Overhead()+widest.Len(l))
}

// String returns the bounds in order, and the extra bits if there are any.
func (l Layout) String() string {
	text := fmt.Sprint(l.PrefixBytes, l.PacketIDs, l.Channels, l.Sequences, l.ChannelTypes, l.MaxPacket, l.Strings)
	for _, extra := range [...]Extra{l.BunchExtra, l.AckExtra} {
		if extra.Bits > 0 {
			text += fmt.Sprintf(" +%d after %v", extra.Bits, extra.After)
		}
	}
	return "{" + text + "}"
}
