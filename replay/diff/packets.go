package diff

import (
	"errors"
	"hash/maphash"
	"io"
	"strconv"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// packet is a record, with its connection's place in the order of appearance.
type packet struct {
	*replay.Record
	conn int
}

// packetQueue is a source with lookahead. While the streams agree, no record is copied.
type packetQueue struct {
	source   replay.Source
	conns    ordinals
	waiting  []packet
	borrowed bool // the last one waiting is still the source's
	one      [1]packet
	err      error
}

func (q *packetQueue) peek(i int) (packet, bool) {
	for len(q.waiting) <= i && q.err == nil {
		if n := len(q.waiting); n == 0 {
			q.waiting = q.one[:0]
		} else if q.borrowed {
			q.waiting[n-1].Record = q.waiting[n-1].Clone()
		}
		var rec *replay.Record
		rec, q.err = q.source.Next()
		// A packet recorded twice is the capture's doing, and was on the wire once.
		if q.borrowed = q.err == nil && !rec.Duplicate; q.borrowed {
			q.waiting = append(q.waiting, packet{rec, q.conns.of(rec.Conn)})
		}
	}
	if i >= len(q.waiting) {
		return packet{}, false
	}
	return q.waiting[i], true
}

func (q *packetQueue) drop(n int) {
	clear(q.waiting[:n])
	q.waiting = q.waiting[n:]
}

// failure returns the errors among errs that are not a clean end.
func failure(errs ...error) error {
	for i, err := range errs {
		if errors.Is(err, io.EOF) {
			errs[i] = nil
		}
	}
	return errors.Join(errs...)
}

type packetKey struct {
	conn    int
	from    capture.Sender
	id      int
	content uint64 // stands in for an id that is ignored or unread
}

var hashSeed = maphash.MakeSeed()

func (c *comparison) packetKey(p packet) packetKey {
	k := packetKey{conn: p.conn, from: p.From, id: p.ID}
	if len(c.Ignore) == 0 {
		return k
	}
	if c.ignores("from") {
		k.from = capture.Unknown
	}
	if c.ignores("id") {
		k.id = bunch.NoID
		for i := range p.Items {
			if it := &p.Items[i]; !it.IsAck {
				k.content = 31*k.content + maphash.Bytes(hashSeed, it.Data)
			}
		}
	}
	return k
}

func (p packet) place() *Place {
	what := "malformed"
	if p.ID != bunch.NoID {
		what = "id " + strconv.Itoa(p.ID)
	}
	return &Place{N: p.N, Frame: p.Frame, Conn: p.Conn, From: p.From.String(), What: what}
}

func (c *comparison) packets(wantSource, gotSource replay.Source) error {
	want, got := &packetQueue{source: wantSource}, &packetQueue{source: gotSource}
	keys := func(q *packetQueue) peeker[packetKey] {
		return func(i int) (packetKey, bool) {
			p, ok := q.peek(i)
			if !ok {
				return packetKey{}, false
			}
			return c.packetKey(p), true
		}
	}
	for {
		w, hasW := want.peek(0)
		g, hasG := got.peek(0)
		switch {
		case !hasW && failure(want.err) != nil, !hasG && failure(got.err) != nil, !hasW && !hasG:
			return failure(want.err, got.err)
		case !hasW:
			c.run(Extra, got, -1)
		case !hasG:
			c.run(Missing, want, -1)
		case c.packetKey(w) == c.packetKey(g):
			c.pair(want, got)
		default:
			i, j, ok := realign(keys(want), keys(got))
			if !ok {
				c.report(Difference{Kind: Rest, Unit: "packet", Want: want.waiting[0].place(), Got: got.waiting[0].place()})
				return failure(want.err, got.err)
			}
			// Packets that stand in each other's place were changed, if they come from the same end.
			for ; i > 0 && j > 0 && (i == j || want.waiting[0].From == got.waiting[0].From); i, j = i-1, j-1 {
				c.pair(want, got)
			}
			c.run(Missing, want, i)
			c.run(Extra, got, j)
		}
	}
}

func (c *comparison) pair(want, got *packetQueue) {
	w, g := want.waiting[0], got.waiting[0]
	c.result.Compared++
	if !identical(w, g) {
		if fields := c.packetFields(w, g); fields != nil {
			c.report(Difference{Kind: Changed, Unit: "packet", Want: w.place(), Got: g.place(), Fields: fields})
		}
	}
	want.drop(1)
	got.drop(1)
}

// run reports q's next n packets as one difference; a negative n is all that are left.
func (c *comparison) run(kind Kind, q *packetQueue, n int) {
	if n == 0 {
		return
	}
	d := runOf(kind, "packet", q.waiting[0].place())
	for ; d.Count != n; d.Count++ {
		if _, ok := q.peek(0); !ok {
			break
		}
		q.drop(1)
	}
	c.report(d)
}

func runOf(kind Kind, unit string, first *Place) Difference {
	if kind == Missing {
		return Difference{Kind: kind, Unit: unit, Want: first}
	}
	return Difference{Kind: kind, Unit: unit, Got: first}
}
