package replay

import (
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay/record"
)

// How long a packet waits for one that was sent before it: for a resend interval,
// and at most for so many later packets. These are our choice.
const (
	maxOvertaking = 128  // of its connection
	maxInLine     = 4096 // of all connections
)

// lines hold a connection's packets that came ahead of others. Unreliable bunches
// have no sequence, so only their packets' ids say which actor they are for.
type lines struct {
	sides   [2]line
	packets int
}

type line struct {
	ids     link.Counter
	next    int     // the id after the newest whose turn has come
	waiting []early // by id
}

// early is a packet that may have to wait.
type early struct {
	*record.Record
	id     int
	acks   int // the peer's newest packet that it acks, or -1
	number int // among all of the sequencer's records
}

// ticket says when a record's wait is over.
type ticket struct {
	conn, number int
	packets      int // of its connection, when it came
	at           time.Time
}

// place counts a record's id, and returns what it has to wait for.
func (l *lines) place(rec *record.Record, acks []int, bound, peerBound int) early {
	own, peer := &l.sides[rec.Sender()], &l.sides[rec.Sender().Peer()]
	e := early{Record: rec, id: own.next, acks: -1}
	if rec.ID == bunch.NoID {
		return e
	}
	// Only at the very start of a connection is it known that ids come before the first one seen.
	if !own.ids.Started() && rec.ID >= maxOvertaking {
		own.next = rec.ID
	}
	e.id = own.ids.Add(rec.ID, bound).ID
	for _, ack := range acks {
		if peer.ids.Started() || ack < maxOvertaking {
			e.acks = max(e.acks, peer.ids.Unwrap(ack, peerBound))
		}
	}
	return e
}

// blockers counts what e still waits for: an earlier packet of its side, and one that it acks.
func (l *lines) blockers(side link.Side, e *early) (own, acked bool) {
	return e.id > l.sides[side].next, e.acks >= l.sides[side.Peer()].next
}

// line takes a record at once if it can, and otherwise puts a copy in its line.
func (s *Sequencer) line(c *conversation, rec *record.Record) {
	l, side := &c.lines, rec.Sender()
	l.packets++
	s.sketch(rec)
	e := l.place(rec, s.outline.Acks, Layout(s.game, rec.From).PacketIDs, Layout(s.game, rec.From.Peer()).PacketIDs)
	own := &l.sides[side]
	forOwn, forAcked := l.blockers(side, &e)
	if !forOwn && !forAcked && len(own.waiting)+len(l.sides[side.Peer()].waiting) == 0 {
		own.next = max(own.next, e.id+1)
		s.take(c, rec, false)
		return
	}
	e.Record, e.number = rec.Clone(), s.records
	i := len(own.waiting)
	for i > 0 && own.waiting[i-1].id > e.id {
		i--
	}
	own.waiting = slices.Insert(own.waiting, i, e)
	s.waiting = append(s.waiting, ticket{c.number, s.records, l.packets, rec.Time})
	s.advance(c, 0)
}

// Waiting reports whether the turn of some record that has been added has yet to come.
func (s *Sequencer) Waiting() bool { return len(s.waiting) > 0 }

// expire ends the waits that have lasted long enough.
func (s *Sequencer) expire(now time.Time) {
	for len(s.waiting) > 0 {
		t := s.waiting[0]
		if c := s.conns.Find(t.conn); c != nil && c.lines.holdsUpTo(t.number) {
			overdue := len(s.waiting) > maxInLine || c.lines.packets-t.packets >= maxOvertaking || now.Sub(t.at) >= s.game.Timing.Resend
			if !overdue {
				return
			}
			s.advance(c, t.number)
		}
		s.waiting = s.waiting[1:]
	}
}

// holdsUpTo reports whether a record of that number, or an earlier one, waits.
func (l *lines) holdsUpTo(number int) bool {
	for side := range l.sides {
		for i := range l.sides[side].waiting {
			if l.sides[side].waiting[i].number <= number {
				return true
			}
		}
	}
	return false
}

// advance takes each record whose turn has come, and all up to that number in any case.
func (s *Sequencer) advance(c *conversation, number int) {
	for {
		side, blocked, ok := c.lines.first()
		if !ok || blocked && !c.lines.holdsUpTo(number) {
			return
		}
		own := &c.lines.sides[side]
		e := own.waiting[0]
		own.waiting[0] = early{}
		own.waiting = own.waiting[1:]
		own.next = max(own.next, e.id+1)
		s.sketch(e.Record)
		s.take(c, e.Record, true)
	}
}

// first returns the side whose first waiting record should go next, and whether that still waits for something.
func (l *lines) first() (best link.Side, blocked, ok bool) {
	bestRank, bestNumber := 0, 0
	for _, side := range [...]link.Side{link.Client, link.Server} {
		if len(l.sides[side].waiting) == 0 {
			continue
		}
		e, peer := &l.sides[side].waiting[0], l.sides[side.Peer()].waiting
		forOwn, forAcked := l.blockers(side, e)
		rank := 0
		switch {
		case len(peer) > 0 && e.acks >= peer[0].id:
			rank = 2 // what it acks is in the other line
		case forOwn || forAcked:
			rank = 1
		}
		if !ok || rank < bestRank || rank == bestRank && e.number < bestNumber {
			best, ok = side, true
			bestRank, bestNumber = rank, e.number
		}
	}
	return best, bestRank > 0, ok
}
