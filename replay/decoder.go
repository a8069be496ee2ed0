// Package replay turns datagrams into records, and records into deliveries. It
// finds a game's flows, follows connections, marks resends, and decodes messages
// and actors. It also encodes stored records as datagrams.
//
// [Open] reads any input as a stream of records: one for each packet, in order of
// arrival. A [Sequencer] works out from those what each receiver was handed.
package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// gamePort is the port on which the family's servers listen by default.
const gamePort = 7777

// Decoder turns datagrams into records. It takes every datagram for the game's;
// a [Reader] picks those out of a capture first. Set its fields before first use.
type Decoder struct {
	Game     *handshake.Game
	Port     int  // the server's, for connections whose start was not seen
	Trace    bool // fill in each record's Spans
	MaxConns int  // how many connections to follow at once; 0 means 100,000
	// Deliver, if it is not nil, is given each delivery as soon as its bunch has come, and must not keep it.
	// That suits live traffic; a [Sequencer] also puts packets that overtook each other back in order.
	Deliver func(*Delivery)

	ports    []int        // more like Port
	onNotice func(string) // hears of what is odd about a capture's flows; it may be nil

	retirement
	flows         flowTable
	packet, probe bunch.Packet
	outline       link.Outline // of packet
	n, conns      int
	noticed       int
	tracer        Tracer
	tally         tally
	courier       courier
	pending       bodies
	batch         *bodies // takes the place of pending while a batch is filled; its owner reads and judges them
	jury          *jury
}

// tally counts what suggests that an input is being read wrongly.
type tally struct {
	irregular int    // packets with no sender whose ids did not go up
	failed    int    // packets that were not read, control messages included
	sample    []byte // the first such, or the first whose control bunch gave no message
	blind     bool   // actors were named though no USES was seen
	classless int    // actor bunches of no known class, on connections whose start was not seen
}

// Decode fills rec from in, reusing rec's memory. rec does not alias in.Data.
func (d *Decoder) Decode(in *capture.Datagram, rec *record.Record) {
	f, from := d.flows.find(in)
	d.decodeOn(f, from, in, rec)
}

// DecodeAs is Decode for a caller that tells connections apart itself, and knows who
// sent each datagram. conn is the connection's number, or 0 for a datagram of none.
func (d *Decoder) DecodeAs(conn int, in *capture.Datagram, rec *record.Record) {
	key := flowKey{stream: conn, numbered: true}
	f := d.flows.byKey[key]
	switch {
	case conn == 0:
		f = &flow{key: key}
	case f == nil:
		f = d.flows.add(key, d.MaxConns)
	}
	f.client, f.number = 0, conn
	var from end
	if in.From == capture.Server {
		from = 1
	}
	d.decodeOn(f, from, in, rec)
}

// End delivers what is left of a connection that was given to [Decoder.DecodeAs], and forgets it.
func (d *Decoder) End(conn int) {
	key := flowKey{stream: conn, numbered: true}
	if f := d.flows.byKey[key]; f != nil {
		f.finish(&d.courier, Origin{N: d.n})
		d.flows.remove(&key)
	}
}

// Finish delivers what is left of every connection, and forgets them.
func (d *Decoder) Finish() {
	for _, f := range slices.SortedFunc(maps.Values(d.flows.byKey), func(a, b *flow) int { return a.number - b.number }) {
		f.finish(&d.courier, Origin{N: d.n})
	}
	d.flows, d.retirement = flowTable{}, retirement{}
}

// decodeOn is Decode for a datagram whose flow has been looked for. f is nil if it is new.
func (d *Decoder) decodeOn(f *flow, from end, in *capture.Datagram, rec *record.Record) {
	d.n++
	if d.jury == nil {
		d.jury = new(jury)
	}
	d.courier.use, d.courier.doubts = d.Deliver, nil
	if d.Deliver != nil {
		d.courier.doubts = &d.jury.Doubts
	}
	rec.Start(in, d.n, d.Game.Name)
	if f == nil {
		f = d.addFlow(in, from)
	}
	f, from = d.carrier(f, from, in.Time)
	if d.n >= d.due {
		rec.Retired = d.retire(in.Time)
	}
	rec.From = cmp.Or(in.From, f.from(from))
	p := &d.packet
	unopened := f.observer == nil || !f.observer.Opened()
	switch {
	case in.From != capture.Client && (f.ends[from].packets == 0 || !in.Src.IsValid()) && d.startsDemo(in):
		if f.observer != nil || f.retired {
			d.replace(f, rec)
		}
		rec.From, f.client = capture.Server, 1-from
	case rec.From == capture.Server && in.From == capture.Unknown && unopened && opens(p, in.Data, &d.Game.Client.Layout):
		rec.From = capture.Client // the guess from the ports was wrong
	}
	l := Layout(d.Game, rec.From)
	d.readPacket(rec, l)
	// A malformed packet may be noise, and its sender will send its bunches again.
	counts := rec.Error == nil || rec.Cut && p.ID != bunch.NoID
	if counts && d.outline.Opens && rec.From != capture.Server {
		d.open(f, from, in, rec)
	}
	rec.Conn = f.number
	rec.Duplicate = p.ID != bunch.NoID && f.ends[from].repeats(p.ID, in)
	if counts || len(p.Items) > 0 {
		f.prepare(d.Game)
		if f.retired { // by a late packet, for as long as those come
			f.retired = false
			f.observer.End()
		}
	}
	if counts {
		d.observe(&f.conn, rec)
	}
	d.readItems(&f.conn, rec, l, counts)
	if f.wire != nil {
		rec.Stage, rec.Over = f.wire.Stage(), f.observer.Over()
	}
	if d.batch == nil {
		d.pending.read()
		d.complete(rec)
	}
}

// complete does what is left once a record's bunches have been read. Only the goroutine that takes the records may call it.
func (d *Decoder) complete(rec *record.Record) {
	d.jury.judge(rec)
	if d.Trace {
		d.tracer.Trace(rec, d.Game)
	}
}

// Doubtful counts the bunches so far whose values are in doubt, without resends.
func (d *Decoder) Doubtful() int {
	if d.jury == nil {
		return 0
	}
	return d.jury.doubtful
}

func opens(p *bunch.Packet, data []byte, l *bunch.Layout) bool {
	return p.Decode(data, l) == nil && p.OpensConnection()
}

// startsDemo reports whether a datagram is a demo's first: packet 0 opens channel 0, and announces a package there.
func (d *Decoder) startsDemo(in *capture.Datagram) bool {
	l, p := &d.Game.Server.Layout, &d.probe
	if len(in.Data) <= l.PrefixBytes || in.Data[l.PrefixBytes] != 0 || !opens(p, in.Data, l) || p.ID != 0 || p.Items[0].IsAck {
		return false
	}
	r := p.Items[0].Payload()
	messages, _ := d.Game.Codec.Decode(nil, &r, l.Strings) // the first is all that counts
	return len(messages) > 0 && messages[0].Is("USES")
}

// open takes a client's open of channel 0, which may start another connection on the flow.
func (d *Decoder) open(f *flow, from end, in *capture.Datagram, rec *record.Record) {
	rec.From = capture.Client
	isCopy := sightingOf(in).repeats(f.ends[from].recent[rec.ID%len(f.ends[from].recent)], forwardingTime)
	switch {
	case f.retired:
		d.replace(f, rec)
	case f.observer == nil, f.key.numbered, isCopy && !f.observer.Over():
	case f.observer.Restarts(rec.Time, rec.ID, &d.Game.Client.Layout):
		d.replace(f, rec)
	case f.client != from && !f.observer.Opened() && (f.client != neither || in.Src.Compare(in.Dst) > 0):
		f.observer, f.held, rec.Turned = nil, nil, true
	}
	if f.observer == nil || !f.observer.Opened() {
		f.client = from
	}
}

// carrier returns the flow that has the state of f's connection, and the end of it that from stands for.
func (d *Decoder) carrier(f *flow, from end, now time.Time) (*flow, end) {
	f.used, f.heard = d.n, now
	if f.same == nil {
		return f, from
	}
	f.same.used, f.same.heard = d.n, now
	if f.crossed {
		return f.same, 1 - from
	}
	return f.same, from
}

func (d *Decoder) addFlow(in *capture.Datagram, from end) *flow {
	key, _ := keyOf(in)
	f := d.flows.add(key, d.MaxConns)
	if d.adopt(f, from, in) {
		return f
	}
	d.begin(f)
	for _, port := range slices.Concat([]int{gamePort}, d.ports, []int{d.Port}) {
		atA, atB := int(key.a.Port()) == port, int(key.b.Port()) == port
		switch {
		case port == 0 || atA == atB:
		case atA:
			f.client = 1
		default:
			f.client = 0
		}
	}
	return f
}

// replace starts another connection on a flow, with rec.
func (d *Decoder) replace(f *flow, rec *record.Record) {
	rec.Replaces, d.gone = f.number, append(d.gone, f.number)
	d.begin(f)
}

func (d *Decoder) begin(f *flow) {
	d.conns++
	f.conn, f.retired = conn{follower: follower{number: d.conns}}, false
}

// readPacket decodes rec's datagram as far as its items, and sets its error.
func (d *Decoder) readPacket(rec *record.Record, l *bunch.Layout) {
	p := &d.packet
	err := p.Decode(readable(rec), l)
	rec.ID = p.ID
	if len(p.Prefix) > 0 {
		rec.Prefix = rec.Keep(p.Prefix)
	}
	d.outline.Reset(p.ID)
	rec.Items = slices.Grow(rec.Items, len(p.Items))[:len(p.Items)]
	clear(rec.Items)
	for i := range p.Items {
		it := &p.Items[i]
		d.outline.Add(it)
		rec.Items[i].Item = *it
		if !it.IsAck {
			rec.Items[i].Data = rec.Keep(it.Data)
		}
	}
	if err == nil && !rec.Cut {
		return
	}
	rec.Error = &record.Error{Bit: 8 * len(rec.Raw), Field: "end"}
	if stop, ok := errors.AsType[*bitstream.Error](err); ok {
		rec.Error = &record.Error{Bit: stop.Bit, Field: stop.Field, Message: stop.Err.Error()}
	}
	if rec.Cut {
		rec.Error.Message = fmt.Sprintf("the capture kept only the first %d bytes", len(rec.Raw))
	}
}

// readable returns a record's datagram. A cut one has no end bit; its last set bit stands in, and items before that are whole.
func readable(rec *record.Record) []byte {
	if rec.Cut {
		return bytes.TrimRight(rec.Raw, "\x00")
	}
	return rec.Raw
}

// observe shows the packet's id and acks to the connection's follower.
func (d *Decoder) observe(c *conn, rec *record.Record) {
	rec.Link = c.see(&d.courier, rec, &d.outline)
	rec.Duplicate = rec.Duplicate || rec.Link.Echo
	if (rec.Link.Late || rec.Link.Repeat) && !rec.Duplicate && rec.Frame == 0 && !rec.Src.IsValid() && c.ends[1].packets == 0 {
		d.tally.irregular++
	}
}

// Layout returns the layout in which from sends. An unknown sender is taken for the client.
func Layout(g *handshake.Game, from capture.Sender) *bunch.Layout {
	if from == capture.Server {
		return &g.Server.Layout
	}
	return &g.Client.Layout
}
