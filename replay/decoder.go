package replay

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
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

	flows      flowTable
	packet     bunch.Packet
	n, conns   int
	trace      bitstream.Trace
	payloads   []*bitstream.Trace // one for each bunch of the packet being traced
	irregular  int                // packets with no sender whose ids did not go up
	understood int                // packets that were read, control messages included
}

// End tells d that the connection between two addresses is over, so that the
// next open between them starts a new one.
func (d *Decoder) End(a, b netip.AddrPort) {
	if f, _ := d.flows.find(&capture.Datagram{Src: a, Dst: b}); f != nil {
		f.ended = true
	}
}

// Decode fills rec from in, reusing rec's memory. rec does not alias in.Data.
func (d *Decoder) Decode(in *capture.Datagram, rec *Record) {
	d.n++
	rec.reset()
	rec.N, rec.Frame, rec.Time, rec.Src, rec.Dst = d.n, in.Frame, in.Time, in.Src, in.Dst
	rec.Profile, rec.Size, rec.Cut, rec.Comment = d.Game.Name, len(in.Data), in.Cut, in.Comment
	rec.Raw = rec.keep(in.Data)

	f, side := d.flowOf(in)
	rec.From = cmp.Or(in.From, f.sender(side))
	p := &d.packet
	if rec.From == capture.Server && in.From == capture.Unknown && !f.opened && opens(p, in.Data, &d.Game.Client.Layout) {
		rec.From = capture.Client // the guess from the ports was wrong
	}
	l := Layout(d.Game, rec.From)
	err := d.readPacket(rec, l)
	if rec.ID = p.ID; len(p.Prefix) > 0 {
		rec.Prefix = rec.keep(p.Prefix)
	}

	e := &f.ends[side]
	if rec.From != capture.Server && (err == nil || in.Cut) && p.OpensConnection() {
		if f.restarts(e, p.ID, l.PacketIDs, in.Time, d.Game.Timing.Timeout) {
			d.begin(f)
		}
		if !f.opened {
			f.opened, f.began, f.client = true, in.Time, side
		}
		rec.From = capture.Client
	}
	if rec.Conn = f.number; f.began.IsZero() {
		f.began = in.Time
	}
	if p.ID != bunch.NoID {
		rec.Duplicate = e.repeats(p.ID, in.Data, in.Time)
	}
	if err == nil && !rec.Duplicate {
		d.count(e, in, p.ID, l)
	}
	d.readItems(rec, f, e, l)
	if d.Trace {
		d.fillSpans(rec)
	}
}

func opens(p *bunch.Packet, data []byte, l *bunch.Layout) bool {
	return p.Decode(data, l) == nil && p.OpensConnection()
}

func (d *Decoder) flowOf(in *capture.Datagram) (*flow, int) {
	f, side := d.flows.find(in)
	if f != nil {
		f.used = d.n
		return f, side
	}
	if d.flows.byKey == nil {
		d.flows.byKey, d.flows.limit = map[flowKey]*flow{}, cmp.Or(d.MaxConns, maxFlows)
	}
	key, _ := keyOf(in)
	f = d.flows.add(key)
	f.used = d.n
	d.begin(f)
	for _, port := range []int{gamePort, d.Port} {
		if a, b := int(key.a.Port()) == port, int(key.b.Port()) == port; port != 0 && a != b {
			if f.client = 0; a {
				f.client = 1
			}
		}
	}
	return f, side
}

func (d *Decoder) begin(f *flow) {
	d.conns++
	f.conn = conn{number: d.conns}
}

func (f *flow) sender(side int) capture.Sender {
	switch f.client {
	case side:
		return capture.Client
	case -1:
		return capture.Unknown
	}
	return capture.Server
}

func (d *Decoder) count(e *end, in *capture.Datagram, wire int, l *bunch.Layout) {
	id := wire
	if e.heard {
		if id = link.Unwrap(wire, e.newest, l.PacketIDs); id <= e.newest && in.From == capture.Unknown && !in.Src.IsValid() {
			d.irregular++
		}
	}
	e.heard, e.last, e.newest = true, in.Time, max(e.newest, id)
}

// readPacket decodes rec's datagram as far as its items, and sets its error.
func (d *Decoder) readPacket(rec *Record, l *bunch.Layout) error {
	data := rec.Raw
	// A cut datagram has no end bit; its last set bit stands in, and items before that are whole.
	for rec.Cut && len(data) > 0 && data[len(data)-1] == 0 {
		data = data[:len(data)-1]
	}
	err := d.packet.DecodeTrace(data, l, d.tracer())
	if err == nil && !rec.Cut {
		return nil
	}
	rec.Error = &Error{Bit: 8 * len(rec.Raw), Field: "end"}
	if stop, ok := errors.AsType[*bitstream.Error](err); ok {
		rec.Error = &Error{Bit: stop.Bit, Field: stop.Field, Message: stop.Err.Error()}
	}
	if rec.Cut {
		rec.Error.Message = fmt.Sprintf("the capture kept only the first %d bytes", len(rec.Raw))
		return bitstream.ErrShort
	}
	return err
}

func (d *Decoder) tracer() *bitstream.Trace {
	if !d.Trace {
		return nil
	}
	d.trace.Spans, d.payloads = d.trace.Spans[:0], d.payloads[:0]
	return &d.trace
}

func (d *Decoder) readItems(rec *Record, f *flow, e *end, l *bunch.Layout) {
	f.channels.Schema = d.Game.Schema
	understood := rec.Error == nil || rec.Cut
	for i := range d.packet.Items {
		rec.Items = append(rec.Items, Item{})
		it := &rec.Items[i]
		if it.Item = d.packet.Items[i]; it.IsAck {
			continue
		}
		it.Data = rec.keep(it.Data)
		// A malformed packet may be noise, and its sender will send its bunches again.
		counts := !rec.Duplicate && (rec.Error == nil || rec.Cut)
		if counts && it.Reliable {
			it.Resend = e.resent(it.Channel, it.Seq, l.Sequences)
		}
		var t *bitstream.Trace
		if d.Trace {
			t = new(bitstream.Trace)
			d.payloads = append(d.payloads, t)
		}
		readPayload(it, d.Game, l, &f.channels, it.Resend || !counts, t)
		if it.IsControl() {
			understood = understood && (d.Game.Codec.Binary || it.UnreadBits == 0)
			f.ended = f.ended || counts && !it.Resend && ends(it)
		} else if it.Close {
			f.ended = f.ended || counts && it.ClosesConnection()
		}
	}
	if understood {
		d.understood++
	}
}

func ends(it *Item) bool {
	for i := range it.Messages {
		if it.Messages[i].Is("FAILURE") {
			return true
		}
	}
	return it.ClosesConnection()
}

// readPayload fills in what g can make of a bunch's payload.
func readPayload(it *Item, g *handshake.Game, l *bunch.Layout, channels *actor.Channels, repeat bool, t *bitstream.Trace) {
	control := it.IsControl()
	// Before Unreal Engine 3, whose mark is the int32 string, object references cannot be read blind.
	isActor := !control && (!it.HasType() || it.Type == bunch.Actor) && l.Strings == bitstream.Int32
	if !control && (!isActor || !it.Open && len(g.Schema) == 0) {
		return
	}
	r := it.Payload()
	r.SetTrace(t)
	var err error
	if control {
		it.Messages, err = g.Codec.Decode(nil, &r, l.Strings)
	} else {
		it.Actor, err = channels.Decode(&r, &it.Bunch, l, repeat)
	}
	if err != nil {
		it.UnreadBits, it.Note = r.Left(), err.Error()
	}
}
