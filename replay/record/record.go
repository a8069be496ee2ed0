// Package record holds a decoded datagram, and reads and writes it as JSON. docs/records.md describes that.
package record

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
)

// formatVersion is the "v" of the records that are written, and the latest that is read.
const formatVersion = 1

// Record is one decoded datagram. What the input does not say is zero.
type Record struct {
	N        int // counts decoded datagrams from 1
	Frame    int // Wireshark's frame number
	Time     time.Time
	Src, Dst netip.AddrPort
	Conn     int // counts connections from 1
	From     capture.Sender
	Profile  string
	Size     int
	Prefix   []byte
	ID       int // bunch.NoID if decoding stopped before it
	Items    []Item
	Error    *Error // why the datagram could not be read to its end
	Raw      []byte // the datagram; a stored record may lack it

	Cut       bool // the capture holds only the start of the datagram
	Duplicate bool // the capture recorded the datagram twice
	Comment   string
	Spans     []Span // with Options.Trace: every bit of the datagram, once

	// These are not in the JSON, and so only in a record that has been decoded.
	Stamp    capture.Stamp // of a demo
	Link     link.Sighting // the id unwrapped, unless the datagram is malformed
	Stage    control.Stage // that the connection has reached
	Over     bool          // the connection has been closed, given up or has timed out
	Replaces int           // the connection that this one follows on the same addresses
	Turned   bool          // it shows that its connection's earlier records had the two sides the wrong way round
	Retired  []int         // connections that ended a while ago, and whose state may be let go
	Doubts   *actor.Doubts // that has judged its bunches
	Decoded  bool          // it comes from its datagram, and is not as it was stored

	UnknownKey string // the first key of a stored record that this format lacks

	store    []byte       // backs Raw, Prefix and each Data
	values   *actor.Store // backs each Body
	borrowed bool         // values is shared with other records
}

// Item is an ack, or a bunch with what is understood of its payload.
type Item struct {
	bunch.Item
	Resend   bool
	Changed  bool // it is a resend with another payload. This is not in the JSON
	Behind   bool // it was read by the class last known, as Note says
	Messages []control.Message
	Body     *actor.Body        // in a record that has been decoded; see also [Item.Actor]
	Life     channel.Life       // likewise, in the order of arrival
	File     *transfer.Progress // of the download that it is a part of, once it has come; likewise
	// Occupant is the actor that it is for. Of an open it has only the class.
	handshake.Occupant
	UnreadBits int    // at the payload's end, where understanding stopped early
	Note       string // why it did, or what was assumed
	Unwrapped  int    // the Ack or the Seq, in a record that has been decoded

	actorJSON []byte // a stored record's actor, as it was stored
}

// Error says where and why a datagram is malformed.
type Error struct {
	Bit     int
	Field   string
	Message string
}

// Span is one field of a datagram.
type Span struct {
	Group    string // the structures around it, such as "bunch 1/message 2"
	Name     string
	Bit, Len int
	Value    string

	// These are not in the JSON.
	Kind    bitstream.SpanKind
	Path    string // the message or actor field that it is part of, and its members: "Hit.Damage"
	Item    int    // its position in Items, or -1
	Payload bool   // it lies in that item's payload
}

// Source is a stream of records, such as a replay.Reader.
type Source interface {
	// Next returns the next record, valid until the following call, or io.EOF.
	Next() (*Record, error)
}

// Sender returns the side that sent the record. Where the client is unknown, it
// still tells a connection's two ends apart.
func (r *Record) Sender() link.Side {
	if r.From == capture.Server || r.From == capture.Unknown && r.Src.Compare(r.Dst) > 0 {
		return link.Server
	}
	return link.Client
}

// HasBunch reports whether the record has more than acks.
func (r *Record) HasBunch() bool {
	for i := range r.Items {
		if !r.Items[i].IsAck {
			return true
		}
	}
	return false
}

// Doubtful counts the record's bunches whose values are in doubt, and that say something of the schema.
func (r *Record) Doubtful() (n int) {
	for i := range r.Items {
		if it := &r.Items[i]; r.Testifies(it) && it.Body.Doubt != 0 {
			n++
		}
	}
	return n
}

// Testifies reports whether a bunch is an actor's, and is neither a repeat nor read by a class that may be out of date.
func (r *Record) Testifies(it *Item) bool {
	return it.Body != nil && !it.Resend && !it.Behind && !r.Duplicate
}

// Datagram returns the record's Raw bytes, and what it says about them.
func (r *Record) Datagram() capture.Datagram {
	return capture.Datagram{
		Data: r.Raw, Frame: r.Frame, Time: r.Time, Src: r.Src, Dst: r.Dst,
		From: r.From, Stream: r.Conn, Cut: r.Cut, Comment: r.Comment, Stamp: r.Stamp,
	}
}

// Clone returns a copy that stays valid when r is reused.
func (r *Record) Clone() *Record {
	c := *r
	c.store, c.values, c.borrowed = nil, nil, false
	c.Prefix, c.Raw = bytes.Clone(r.Prefix), bytes.Clone(r.Raw)
	c.Items, c.Spans = slices.Clone(r.Items), slices.Clone(r.Spans)
	for i := range c.Items {
		c.Items[i] = c.Items[i].Clone()
	}
	return &c
}

// Clone returns a copy that stays valid when the item's record is reused.
func (it *Item) Clone() Item {
	c := *it
	c.Data, c.actorJSON = bytes.Clone(it.Data), bytes.Clone(it.actorJSON)
	c.Body = it.Body.Clone()
	return c
}

// Tail returns the last n bits of the payload, zero-padded.
func (it *Item) Tail(n int) []byte {
	r := it.Payload()
	r.Skip("", it.Bits-n)
	return r.AppendBits(nil, "", n)
}

// Said returns the messages without the empty ones that padding reads as.
func (it *Item) Said() []control.Message {
	said := it.Messages
	for len(said) > 1 && said[len(said)-1].Name == "" && said[len(said)-1].Text == "" {
		said = said[:len(said)-1]
	}
	return said
}

// Padding returns how many zero bits follow the last control message, if nothing else does.
func (it *Item) Padding() int {
	said := it.Said()
	if len(said) == 0 || said[0].Text == "" || len(said) == len(it.Messages) && it.UnreadBits == 0 {
		return 0
	}
	last := len(it.Data) - 1
	for last > 0 && it.Data[last] == 0 {
		last--
	}
	// The message's own NUL is not padding. It is two bytes in UTF-16, whose last character may end in a third.
	zeros := it.Bits - 8*(last+1)
	empties := len(it.Messages) - len(said)
	for _, count := range [...]int{32, 8} {
		if padding := count*empties + it.UnreadBits; zeros-padding >= 8 && zeros-padding <= 24 {
			return padding
		}
	}
	return 0
}

// reset empties r and keeps its memory.
func (r *Record) reset() {
	items, spans := r.Items[:0], r.Spans[:0]
	store := r.store[:0]
	values, borrowed := r.values, r.borrowed
	*r = Record{} // a literal with fields would be built elsewhere and copied
	r.Items, r.Spans = items, spans
	r.ID, r.store = bunch.NoID, store
	r.values, r.borrowed = values, borrowed
}

// Start resets r, and fills in what the capture says of a datagram.
func (r *Record) Start(in *capture.Datagram, n int, profile string) {
	r.reset()
	switch {
	case r.values == nil:
		r.values = new(actor.Store)
	case !r.borrowed:
		r.values.Reset()
	}
	r.Decoded = true
	r.N, r.Frame = n, in.Frame
	r.Time, r.Stamp = in.Time, in.Stamp
	r.Src, r.Dst = in.Src, in.Dst
	r.Profile, r.Comment = profile, in.Comment
	r.Size, r.Cut = len(in.Data), in.Cut
	r.Raw = r.Keep(in.Data)
}

// Keep returns a copy of b in r's own memory.
func (r *Record) Keep(b []byte) []byte {
	start := len(r.store)
	r.store = append(r.store, b...)
	return r.store[start:len(r.store):len(r.store)]
}

// Unread is the name of a span whose meaning is not known. Its kind is [bitstream.Raw].
const Unread = "unread"

// AppendBits appends the bits of s as 0s and 1s, in the order in which they are read.
func (r *Record) AppendBits(dst []byte, s Span) []byte {
	for i := max(0, s.Bit); i < min(s.Bit+s.Len, 8*len(r.Raw)); i++ {
		dst = append(dst, '0'+r.Raw[i/8]>>(i%8)&1)
	}
	return dst
}

// Values returns the memory for the bodies of a record that has been started.
func (r *Record) Values() *actor.Store { return r.values }

// Borrow has r use the given memory, which its caller resets, for as far as that goes.
func (r *Record) Borrow(items []Item, store []byte, values *actor.Store) {
	r.Items, r.Spans, r.store, r.values, r.borrowed = items[:0], nil, store[:0], values, true
}

// Kept returns how many bytes r has kept.
func (r *Record) Kept() int { return len(r.store) }
