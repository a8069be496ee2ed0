package diff

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/internal/deliver"
)

// maxWaiting bounds the units read ahead on one side, over all its streams.
const maxWaiting = 5 * lookahead

// unit is one thing delivered: a control message, or any other bunch. A control
// bunch's close, and what was not understood of it, are a unit of their own.
type unit struct {
	*deliver.Bunch
	item   replay.Item
	stream deliver.Stream
	key    uint64
	used   bool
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
	return &Place{N: u.N, Frame: u.Frame, Conn: u.Stream.Conn, From: u.From.String(), What: what}
}

// pairsWith reports whether v is better shown as u changed than as something else.
func (u *unit) pairsWith(v *unit) bool {
	a, b := u.item.Messages, v.item.Messages
	return len(a) == len(b) && (len(a) == 0 || a[0].Is(b[0].Name))
}

// unitQueue sorts a source's units into their streams, reading on demand.
type unitQueue struct {
	c       *comparison
	source  *deliver.Reader
	conns   ordinals
	streams map[deliver.Stream][]*unit
	order   []*unit
	waiting int
	err     error
}

func (q *unitQueue) read() {
	var b *deliver.Bunch
	if b, q.err = q.source.Next(); q.err != nil {
		return
	}
	stream := b.Stream
	stream.Conn = q.conns.of(stream.Conn)
	add := func(it replay.Item) {
		it.Reliable, it.BareControl, it.Seq = false, false, 0
		u := &unit{Bunch: b, item: it, stream: stream, key: q.c.unitKey(&it)}
		q.streams[stream], q.order = append(q.streams[stream], u), append(q.order, u)
		q.waiting++
	}
	if !b.IsControl() {
		add(b.Item)
		return
	}
	for _, m := range b.Messages {
		add(replay.Item{Messages: []handshake.Message{m}})
	}
	if b.UnreadBits > 0 || b.Close || b.Messages == nil && b.Bits > 0 {
		var rest replay.Item
		r := b.Payload()
		if b.Messages != nil {
			r.AppendBits(nil, "", b.Bits-b.UnreadBits)
		}
		rest.Channel, rest.Close, rest.Bits = b.Channel, b.Close, r.Left()
		rest.Data = r.AppendBits(nil, "", rest.Bits)
		add(rest)
	}
}

func (c *comparison) unitKey(it *replay.Item) uint64 {
	if len(it.Messages) > 0 {
		return maphash.String(hashSeed, c.masked(it.Messages[0].String()))
	}
	return maphash.Bytes(hashSeed, it.Data) + uint64(it.Bits)
}

// first returns the earliest unit not yet used, or nil.
func (q *unitQueue) first() *unit {
	for {
		for len(q.order) > 0 && q.order[0].used {
			q.order[0], q.order = nil, q.order[1:]
		}
		if len(q.order) > 0 {
			return q.order[0]
		}
		if q.err != nil {
			return nil
		}
		q.read()
	}
}

func (q *unitQueue) keys(s deliver.Stream) peeker[uint64] {
	return func(i int) (uint64, bool) {
		for len(q.streams[s]) <= i && q.err == nil && q.waiting < maxWaiting {
			q.read()
		}
		if i >= len(q.streams[s]) {
			return 0, false
		}
		return q.streams[s][i].key, true
	}
}

func (q *unitQueue) take(s deliver.Stream, n int) []*unit {
	units := q.streams[s][:n]
	for _, u := range units {
		u.used = true
	}
	if q.streams[s] = q.streams[s][n:]; len(q.streams[s]) == 0 {
		delete(q.streams, s)
	}
	if q.waiting -= n; len(q.order) > 2*maxWaiting {
		q.order = slices.DeleteFunc(q.order, func(u *unit) bool { return u.used })
	}
	return units
}

func (c *comparison) messages(wantSource, gotSource replay.Source) error {
	queue := func(s replay.Source) *unitQueue {
		return &unitQueue{c: c, source: deliver.NewReader(s, c.game), streams: map[deliver.Stream][]*unit{}}
	}
	want, got := queue(wantSource), queue(gotSource)
	for u := want.first(); u != nil; u = want.first() {
		s := u.stream
		key, ok := got.keys(s)(0)
		i, j := 1, 1
		switch {
		case !ok && got.err != nil:
			if err := failure(got.err); err != nil {
				return err
			}
			want.keys(s)(lookahead)
			i, j, ok = len(want.streams[s]), 0, true
		case ok && key != u.key:
			i, j, ok = realign(want.keys(s), got.keys(s))
		}
		if !ok {
			c.report(Difference{Kind: Rest, Unit: "message", Want: u.place()})
			return failure(want.err, got.err)
		}
		c.gap(want.take(s, i), got.take(s, j))
	}
	if err := failure(want.err); err != nil {
		return err
	}
	for u := got.first(); u != nil; u = got.first() {
		got.keys(u.stream)(lookahead)
		c.unitRun(Extra, got.take(u.stream, len(got.streams[u.stream])))
	}
	return failure(got.err)
}

// gap pairs the units that stand in each other's place, and reports the rest as runs.
func (c *comparison) gap(want, got []*unit) {
	const reach = 64 // how far to look for a unit of the same name
	missing := 0
	for i, w := range want {
		j := slices.IndexFunc(got[:min(len(got), reach)], w.pairsWith)
		if j < 0 {
			continue
		}
		c.unitRun(Missing, want[missing:i])
		c.unitRun(Extra, got[:j])
		c.pairUnits(w, got[j])
		missing, got = i+1, got[j+1:]
	}
	c.unitRun(Missing, want[missing:])
	c.unitRun(Extra, got)
}

func (c *comparison) unitRun(kind Kind, units []*unit) {
	if len(units) > 0 {
		name, _ := units[0].name()
		d := runOf(kind, name, units[0].place())
		d.Count = len(units)
		c.report(d)
	}
}

func (c *comparison) pairUnits(w, g *unit) {
	c.result.Compared++
	fields := append(viewFields(c, viewOfBunch(&w.item), viewOfBunch(&g.item)), c.payloadFields(&w.item, &g.item, w.From)...)
	for i := range fields {
		fields[i].Name = strings.TrimPrefix(fields[i].Name, "messages[0].")
	}
	if len(fields) > 0 {
		name, _ := w.name()
		c.report(Difference{Kind: Changed, Unit: name, Want: w.place(), Got: g.place(), Fields: fields})
	}
}
