package check

import (
	"slices"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// unacked is a reliable bunch whose ack has not been seen.
type unacked struct {
	at                     moment
	channel, sequence, seq int
	id                     int   // of the last packet that carried it
	earlier                []int // of those before
	missed, peerPackets    int   // both ends' counts of missing packets, and the peer's of those that came
	ignored                bool  // the peer was heard, without a break, for as long as an ack may take
}

// earlyAck is an ack of a packet that the capture has yet to show.
type earlyAck struct {
	at       moment
	id, wire int
	before   int  // packets with lower ids that came after it, in order
	leap     bool // it is far beyond all that was sent or acked, and no loss explains that
	proven   bool
}

// addAck takes acker's ack of one of e's packets.
func (k *conn) addAck(e, acker *end, ack *record.Item) {
	const lastFew = 3 // packets that a capture may well lack at its end
	id := ack.Unwrapped
	if e.packets == 0 || k.restarted != nil && (id > e.newest || id < 0) {
		return
	}
	if neverSent := k.opened && id < 0 && e.first >= 0; (id > e.newest || neverSent) && len(e.early) < maxSuspects {
		leap := id > max(e.newest, e.acked)+lastFew && acker.missed == e.peerMissed
		e.early = append(e.early, earlyAck{at: k.now, id: id, wire: ack.Ack, leap: leap, proven: neverSent})
	}
	e.acked = max(e.acked, id)
	if len(e.unacked) > 0 {
		e.unacked = slices.DeleteFunc(e.unacked, func(u unacked) bool { return u.id == id || slices.Contains(u.earlier, id) })
	}
}

// testEarlyAcks holds a packet against the acks that ran ahead. Packets overtake each
// other, so only a run of earlier ones and then the acked one itself prove that the ack came first.
func (e *end) testEarlyAcks(s *link.Sighting) {
	const overtaken = 8
	if len(e.early) == 0 {
		return
	}
	for i := range e.early {
		a := &e.early[i]
		if s.ID < a.id && !s.Late && !s.Repeat {
			a.before++
		}
		a.proven = a.proven || s.ID == a.id && a.before >= overtaken
	}
	e.early = slices.DeleteFunc(e.early, func(a earlyAck) bool { return !a.proven && a.id <= s.ID })
}

func (c *Checker) reviewAcks(k *conn, e *end, final bool) {
	e.early = slices.DeleteFunc(e.early, func(a earlyAck) bool {
		// No packet is late by a whole resend interval.
		stillShort := a.before > 0 && e.last.at-a.at.at >= c.game.Timing.Resend
		guilty := a.proven || stillShort || final && a.leap
		if guilty {
			c.report(k, Warning, AckUnsent, a.at, "packet %d was acked, but the %s had not sent it", a.wire, e.name)
		}
		return guilty
	})
}

func (c *Checker) addReliable(k *conn, e, peer *end, it *record.Item, id int) {
	if it.Changed {
		c.report(k, Error, ResendChanged, k.now, "channel %d sequence %d came again with another payload", it.Channel, it.Seq)
	}
	if !it.Resend {
		if !it.ClosesConnection() && len(e.unacked) < maxSuspects {
			e.unacked = append(e.unacked, unacked{k.now, it.Channel, it.Unwrapped, it.Seq, id, nil, e.missed + peer.missed, peer.packets, false})
		}
		return
	}
	i := slices.IndexFunc(e.unacked, func(u unacked) bool { return u.sequence == it.Unwrapped && u.channel == it.Channel })
	if i >= 0 && len(e.unacked[i].earlier) < maxSuspects-1 {
		u := &e.unacked[i]
		u.earlier = append(u.earlier, u.id)
		u.id = id
	}
}

// reviewUnacked judges the bunches of e whose acks are overdue. With tell, it reports and forgets the guilty.
func (c *Checker) reviewUnacked(k *conn, e, peer *end, tell bool) {
	const insistent = 8 // sendings that show the sender's own view, whatever the capture lacks
	for i := range e.unacked {
		u := &e.unacked[i]
		heardAll := peer.packets > u.peerPackets && e.missed+peer.missed == u.missed
		u.ignored = u.ignored || heardAll && c.apart(&u.at, &peer.lastOpen, ackPatience)
	}
	full := len(e.unacked) == maxSuspects
	e.unacked = slices.DeleteFunc(e.unacked, func(u unacked) bool {
		overdue := c.intervals(k, u.at, ackPatience)
		sendings := 1 + len(u.earlier)
		// If packets have gone missing, the ack may be among them, unless the sender itself is still waiting.
		stillSending := sendings >= insistent && (e.missed+peer.missed == u.missed || u.id > e.acked)
		guilty := u.ignored || overdue && stillSending
		if guilty && (tell || full) {
			c.report(k, Warning, NeverAcked, u.at, "the %s's channel %d sequence %d was never acked (sent in %s)", e.name, u.channel, u.seq, words.Count(sendings, "packet"))
			return true
		}
		return overdue && !guilty && (full || e.missed+peer.missed != u.missed && u.id < e.acked && sendings == 1)
	})
}
