// Package live holds furytool's only sockets: a server, a client and a relay.
//
// Each is a state machine that takes the time as an argument, under one thin
// loop. What they send and hear goes through the same decoder as a capture does.
package live

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// Log says where traffic and events go. Any field may be nil. The functions
// are called from the protocol's own goroutine, and so must not block. They may
// call the [Server].
type Log struct {
	// Recorders store every datagram. An error from one ends the run.
	Recorders []capture.Writer
	Record    func(*record.Record)   // valid only during the call
	Delivery  func(*replay.Delivery) // likewise; it comes before the Record that holds it
	Note      func(Note)
	Ended     func(Summary)
	// Folds reports whether a packet with only unreliable bunches would now be counted, and not
	// shown. Record then gets a server's such packet with only its first bunch, which spares
	// a busy server the decoding of all that it sends. Recorders get the whole.
	Folds func(now time.Time) bool
}

// Note is a remark in the log. Its text is not escaped.
type Note struct {
	Time time.Time
	Conn int // 0 if it is about no one connection
	Text string
}

// Summary says how a connection went.
type Summary struct {
	Time      time.Time
	Conn      int
	Peer      netip.AddrPort
	Stage     control.Stage
	Joined    bool   // a JOIN counts only after WELCOME
	Reason    string // why it ended
	Dismissed bool   // the server ended it, or sent the client to another level
	Trial     *Trial // with a sweep
}

// Trial is what a client did with its values of a sweep.
type Trial struct {
	Values  string   // as NAME=VALUE
	Of      int      // how many connections it takes to try every value
	Sent    bool     // a bunch with one of them was sent
	Acked   bool     // every such bunch was acked
	Answers []string // the client's first few messages after that
}

// tap decodes, logs and records datagrams.
type tap struct {
	Log
	decoder  replay.Decoder
	record   record.Record
	part     capture.Datagram // these three for abridge
	packet   bunch.Packet
	abridged []byte
	frames   int
	err      error
}

// trackedConns is how many flows, junk included, the log follows for each client allowed.
const trackedConns = 8

func newTap(log Log, g *handshake.Game, clients int) *tap {
	return &tap{Log: log, decoder: replay.Decoder{Game: g, MaxConns: trackedConns * clients, Deliver: log.Delivery}}
}

// see takes a datagram, whose connection the decoder is to work out.
func (t *tap) see(d capture.Datagram) *record.Record {
	t.decoder.Decode(t.shown(&d), &t.record)
	t.keep(&d)
	return &t.record
}

// seeAs takes a datagram of a host's client or, with 0, of none.
func (t *tap) seeAs(conn, replaces int, d capture.Datagram) {
	t.decoder.DecodeAs(conn, t.shown(&d), &t.record)
	t.record.Replaces = replaces
	t.keep(&d)
}

// shown numbers a datagram, and returns as much of it as the log needs.
func (t *tap) shown(d *capture.Datagram) *capture.Datagram {
	t.frames++
	d.Frame = t.frames
	t.part = *d
	if d.From == capture.Server && t.Folds != nil && t.Folds(d.Time) {
		t.part.Data = t.abridge(d.Data)
	}
	return &t.part
}

// keep records and logs the datagram that has just been decoded.
func (t *tap) keep(d *capture.Datagram) {
	d.From, d.Stream = t.record.From, t.record.Conn
	for _, w := range t.Recorders {
		t.fail(w.Write(d))
	}
	if t.Record != nil {
		t.Record(&t.record)
	}
}

// abridge returns a server's datagram up to its first bunch, if all its bunches are actors' unreliable fields.
func (t *tap) abridge(datagram []byte) []byte {
	p, l := &t.packet, &t.decoder.Game.Server.Layout
	err := p.Decode(datagram, l)
	if err != nil || slices.ContainsFunc(p.Items, func(it bunch.Item) bool { return it.HasType() || it.Close || !it.IsAck && it.IsControl() }) {
		return datagram
	}
	first := slices.IndexFunc(p.Items, func(it bunch.Item) bool { return !it.IsAck })
	if first < 0 || slices.ContainsFunc(p.Items[first:], func(it bunch.Item) bool { return it.IsAck }) {
		return datagram
	}
	p.Items = p.Items[:first+1]
	t.abridged, _ = p.Append(t.abridged[:0], l) // it has just been decoded
	return t.abridged
}

func (t *tap) fail(err error) {
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("recording: %w", err)
	}
}

func (t *tap) note(now time.Time, conn int, format string, args ...any) {
	if t.Note != nil {
		t.Note(Note{Time: now, Conn: conn, Text: fmt.Sprintf(format, args...)})
	}
}

// comment keeps text in each recording that has a place for it.
func (t *tap) comment(now time.Time, text string) {
	kept := false
	for _, w := range t.Recorders {
		if frames, ok := w.(*capture.FrameWriter); ok {
			written, err := frames.Note(now, text)
			kept = kept || written
			t.fail(err)
		}
	}
	if kept {
		t.frames++
		t.note(now, 0, "# %s", text)
	} else {
		t.note(now, 0, "# %s (not kept: only a pcapng recording has comments)", text)
	}
}

// facing returns a socket's own address in the family of peer. A wildcard
// socket does not learn which of its addresses a datagram came to.
func facing(local, peer netip.AddrPort) netip.AddrPort {
	if local.Addr().IsUnspecified() && peer.Addr().Is4() {
		return netip.AddrPortFrom(netip.IPv4Unspecified(), local.Port())
	}
	return local
}
