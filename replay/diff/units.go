package diff

import (
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

// unit is one thing delivered: a control message, or any other bunch. A control
// bunch's close, and what was not understood of it, are a unit of their own.
type unit struct {
	replay.Origin
	conn int
	item record.Item
	key  uint64
}

func (u *unit) name() (kind, what string) {
	if len(u.item.Messages) > 0 {
		return "message", u.item.Messages[0].String()
	}
	what = fmt.Sprintf("%d bits on channel %d", u.item.Bits, u.item.Channel)
	if u.item.Open {
		what = "open, " + what
	}
	if u.item.Close {
		what = "close, " + what
	}
	return "bunch", what
}

func (u *unit) place() *Place {
	_, what := u.name()
	return &Place{N: u.N, Frame: u.Frame, Conn: u.conn, From: u.From.String(), What: what}
}

// pairsWith reports whether v is better shown as u changed than as something else.
func (u *unit) pairsWith(v *unit) bool {
	a, b := u.item.Messages, v.item.Messages
	return len(a) == len(b) && (len(a) == 0 || strings.EqualFold(a[0].Name, b[0].Name))
}

// unitReader cuts one source's deliveries into units.
type unitReader struct {
	c         *comparison
	source    record.Source
	sequencer *replay.Sequencer
	conns     ordinals
	use       func(laneKey, *unit)
	waiting   int // units that have yet to be paired or reported
	err       error
}

func (c *comparison) newUnitReader(source record.Source, use func(laneKey, *unit)) *unitReader {
	r := &unitReader{c: c, source: source, use: use}
	r.sequencer = replay.NewSequencer(c.game, r.cut)
	return r
}

// read takes one more record.
func (r *unitReader) read() {
	rec, err := r.source.Next()
	if err != nil {
		r.sequencer.Finish()
		r.err = err
		return
	}
	if rec.HasBunch() && !rec.Duplicate && rec.Error == nil {
		r.conns.of(rec.Conn) // in order of arrival, whatever waits
	}
	r.sequencer.Add(rec)
}

func (r *unitReader) cut(d *replay.Delivery) {
	if d.Kind != replay.Bunch {
		return
	}
	b := d.Item
	key := laneKey{channelKey{r.conns.of(d.Conn), d.Side, b.Channel}, b.Reliable || b.IsControl()}
	add := func(it record.Item) {
		it.Reliable, it.BareControl = false, false
		it.Seq = 0
		r.waiting++
		r.use(key, &unit{Origin: d.Origin, conn: d.Conn, item: it, key: r.c.unitKey(&it)})
	}
	if !b.IsControl() {
		add(b.Clone())
		return
	}
	for _, m := range b.Messages {
		add(record.Item{Messages: []control.Message{m}})
	}
	var rest record.Item
	rest.Channel, rest.Close = b.Channel, b.Close
	rest.Bits = b.UnreadBits
	if b.Messages == nil {
		rest.Bits = b.Bits
	}
	if rest.Bits > 0 || rest.Close {
		rest.Data = b.Tail(rest.Bits)
		add(rest)
	}
}

func (c *comparison) unitKey(it *record.Item) uint64 {
	if len(it.Messages) > 0 {
		return maphash.String(hashSeed, c.masked(it.Messages[0].String()))
	}
	return maphash.Bytes(hashSeed, it.Data) + uint64(it.Bits)
}

// channelKey is one direction of one channel.
type channelKey struct {
	conn    int
	side    link.Side
	channel int
}

// laneKey keeps reliable bunches apart from unreliable ones, since loss changes the order between them.
type laneKey struct {
	channelKey
	reliable bool
}
