// Package bunch decodes and encodes one Unreal packet: an id, then acks and bunches.
//
//	field     encoding            present
//	prefix    opaque bytes        in some games
//	id        Int(PacketIDs)      always
//	  then, until the end bit, any number of items:
//	is_ack    1 bit               always
//	ack       Int(PacketIDs)      in an ack, which ends here
//	control   1 bit               always
//	open      1 bit               if control
//	close     1 bit               if control
//	reliable  1 bit               always
//	channel   Int(Channels)       always
//	seq       Int(Sequences)      if reliable
//	type      Int(ChannelTypes)   if reliable or open
//	bits      Int(MaxPacket * 8)  always
//	data      that many bits      always
//	  and last:
//	end       a 1 bit, then zeros to the end of the byte
//
// A [Layout] may add bits of unknown meaning, named "extra", to acks and bunches.
// Errors and traces use these field names. Each row above is checked on published
// bytes; docs/protocol.md gives the evidence.
package bunch

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/furytool/furytool/bitstream"
)

// ErrNoEnd is the cause when a datagram is empty or its last byte is zero.
var ErrNoEnd = errors.New("no end bit: the last byte must not be zero")

// NoID is the id of a packet whose decoding stopped before its id.
const NoID = -1

// Packet is one UDP datagram. With no items it is a keep-alive.
type Packet struct {
	Prefix []byte
	ID     int
	Items  []Item

	store []byte // backs Prefix and each Data
}

// Decode reads the datagram b into p. It reuses p's memory, so it allocates
// nothing once p has grown, and it invalidates p's earlier slices; none alias b.
//
// On failure it returns a [*bitstream.Error], and p holds the items that were
// whole before that bit.
func (p *Packet) Decode(b []byte, l *Layout) error { return p.DecodeTrace(b, l, nil) }

// DecodeTrace is [Packet.Decode], adding a span to t for each field read.
func (p *Packet) DecodeTrace(b []byte, l *Layout, t *bitstream.Trace) error {
	p.Prefix = nil
	p.ID = NoID
	p.Items = p.Items[:0]
	p.store = p.store[:0]
	end, ended := 8*len(b), len(b) > 0 && b[len(b)-1] != 0
	if ended {
		end -= bits.LeadingZeros8(b[len(b)-1]) + 1
	}
	var r bitstream.Reader
	r.Reset(b, end)
	r.SetTrace(t)
	if l.PrefixBytes > 0 {
		p.store = r.AppendBits(p.store, "prefix", 8*l.PrefixBytes)
		p.Prefix = p.store[:len(p.store):len(p.store)]
	}
	id := r.Int("id", l.PacketIDs)
	if r.Err() == nil {
		p.ID = id
	}
	if !ended {
		// With no end bit to stop at, trailing zeros would read as empty bunches.
		return &bitstream.Error{Bit: max(0, end-8), Field: "end", Err: ErrNoEnd}
	}
	for r.More() {
		n := len(p.Items)
		p.Items = slices.Grow(p.Items, 1)[:n+1]
		p.Items[n] = Item{}
		p.store = p.Items[n].read(&r, l, p.store)
		if r.Err() != nil {
			p.Items = p.Items[:n]
		}
	}
	if t != nil && r.Err() == nil {
		t.Spans = append(t.Spans, bitstream.Span{Name: "end", Bit: end, Len: 8*len(b) - end, Value: 1})
	}
	return r.Err()
}

// Append encodes p after dst. An empty Prefix is written as zeros. If a value
// does not fit the layout, it returns dst and a [*bitstream.Error].
func (p *Packet) Append(dst []byte, l *Layout) ([]byte, error) {
	w := bitstream.NewWriter(dst)
	switch len(p.Prefix) {
	case l.PrefixBytes:
		w.Data("prefix", p.Prefix, 8*l.PrefixBytes)
	case 0:
		for range l.PrefixBytes {
			w.Bits("prefix", 0, 8)
		}
	default:
		cause := fmt.Errorf("%w: %d bytes, but the layout has %d", bitstream.ErrRange, len(p.Prefix), l.PrefixBytes)
		return dst, &bitstream.Error{Field: "prefix", Err: cause}
	}
	w.Int("id", p.ID, l.PacketIDs)
	for i := range p.Items {
		p.Items[i].write(&w, l)
	}
	w.Bit(true)
	if err := w.Err(); err != nil {
		return dst, err
	}
	return w.Bytes(), nil
}

// OpensConnection reports whether any bunch in p opens the control channel.
func (p *Packet) OpensConnection() bool {
	for i := range p.Items {
		if p.Items[i].OpensConnection() {
			return true
		}
	}
	return false
}
