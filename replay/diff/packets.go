package diff

import (
	"errors"
	"hash/maphash"
	"io"
	"strconv"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// packet is a record, with its connection's place in the order of appearance.
type packet struct {
	*record.Record
	conn int
}

// packetQueue is a source with lookahead. While the streams agree, no record is copied.
type packetQueue struct {
	source   record.Source
	conns    ordinals
	openIDs  replay.Table[lastID]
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
		var rec *record.Record
		rec, q.err = q.source.Next()
		// A packet recorded twice is the capture's doing, and was on the wire once.
		q.borrowed = q.err == nil && !rec.Duplicate && !q.echoes(rec)
		if q.borrowed {
			q.waiting = append(q.waiting, packet{rec, q.conns.of(rec.Conn)})
		}
	}
	if i >= len(q.waiting) {
		return packet{}, false
	}
	return q.waiting[i], true
}

// echoes reports whether rec repeats its connection's open under the same id. The decoder
// calls that a duplicate only in some cases, and a golden may have it either way.
func (q *packetQueue) echoes(rec *record.Record) bool {
	for i := range rec.Items {
		if it := &rec.Items[i]; it.OpensConnection() && !it.Resend {
			*q.openIDs.Get(rec.Conn) = lastID{rec.ID, true}
		} else if it.OpensConnection() {
			return *q.openIDs.Get(rec.Conn) == lastID{rec.ID, true}
		}
	}
	return false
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
		k.id, k.content = bunch.NoID, contentOf(p.Record)
	}
	return k
}

// contentOf returns a hash of a packet's payloads.
func contentOf(rec *record.Record) (hash uint64) {
	for i := range rec.Items {
		if !rec.Items[i].IsAck {
			hash = 31*hash + maphash.Bytes(hashSeed, rec.Items[i].Data)
		}
	}
	return hash
}

func (p packet) place() *Place {
	what := "malformed"
	if p.ID != bunch.NoID {
		what = "id " + strconv.Itoa(p.ID)
	}
	return &Place{N: p.N, Frame: p.Frame, Conn: p.Conn, From: p.From.String(), What: what}
}

func (c *comparison) packets(wantSource, gotSource record.Source) error {
	want, got := &packetQueue{source: wantSource}, &packetQueue{source: gotSource}
	for c.err == nil {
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
			i, j, ok := c.realignPackets(want, got)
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
	return c.err
}

func (c *comparison) pair(want, got *packetQueue) {
	w, g := want.waiting[0], got.waiting[0]
	c.result.Compared++
	if w.Error == nil && w.ID != bunch.NoID {
		*c.lastID(w) = w.ID
	}
	if !c.identical(w, g) {
		c.at = w.N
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
