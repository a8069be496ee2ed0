// Package replay turns datagrams into records: it finds a game's flows, follows
// connections, marks resends, and decodes messages and actors. It also writes
// records as JSON, reads them back, and encodes them as datagrams.
//
// [Open] reads any input as a stream of records. docs/records.md describes the JSON.
package replay

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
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

	store      []byte // backs Raw, Prefix and each Data
	unknownKey string // the first key of a stored record that this format lacks
}

// Item is an ack, or a bunch with what is understood of its payload.
type Item struct {
	bunch.Item
	Resend     bool
	Messages   []handshake.Message
	Actor      *actor.Payload
	UnreadBits int    // at the payload's end, where understanding stopped early
	Note       string // why it did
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
}

// Source is a stream of records, such as a [Reader].
type Source interface {
	// Next returns the next record, valid until the following call, or io.EOF.
	Next() (*Record, error)
}

// Side returns 0 for the client's records and 1 for the server's. Where the
// client is unknown, it still tells a connection's two ends apart.
func (r *Record) Side() int {
	if r.From == capture.Server || r.From == capture.Unknown && r.Src.Compare(r.Dst) > 0 {
		return 1
	}
	return 0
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

// Datagram returns the record's Raw bytes, and what it says about them.
func (r *Record) Datagram() capture.Datagram {
	return capture.Datagram{
		Data: r.Raw, Frame: r.Frame, Time: r.Time, Src: r.Src, Dst: r.Dst,
		From: r.From, Stream: r.Conn, Cut: r.Cut, Comment: r.Comment,
	}
}

// Clone returns a copy that stays valid when r is reused.
func (r *Record) Clone() *Record {
	c := *r
	c.store = nil
	c.Prefix, c.Raw, c.Items, c.Spans = bytes.Clone(r.Prefix), bytes.Clone(r.Raw), slices.Clone(r.Items), slices.Clone(r.Spans)
	for i := range c.Items {
		c.Items[i].Data = bytes.Clone(c.Items[i].Data)
	}
	return &c
}

// reset empties r and keeps its memory.
func (r *Record) reset() {
	r.Prefix, r.Items, r.Error, r.Raw, r.Spans, r.store = nil, r.Items[:0], nil, nil, r.Spans[:0], r.store[:0]
	r.Cut, r.Duplicate, r.unknownKey = false, false, ""
}

// keep returns a copy of b in r's own memory.
func (r *Record) keep(b []byte) []byte {
	start := len(r.store)
	r.store = append(r.store, b...)
	return r.store[start:len(r.store):len(r.store)]
}

// Layout returns the layout in which from sends. An unknown sender is taken for the client.
func Layout(g *handshake.Game, from capture.Sender) *bunch.Layout {
	if from == capture.Server {
		return &g.Server.Layout
	}
	return &g.Client.Layout
}
