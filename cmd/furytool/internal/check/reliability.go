package check

import (
	"hash/maphash"
	"slices"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/track"
	"github.com/furytool/furytool/replay"
)

// How many resend intervals pass before loss stops being an excuse.
const (
	ackPatience  = 3
	lossPatience = 5
)

// end is what one sender has sent.
type end struct {
	name    string
	last    moment
	ids     track.IDs
	missed  int   // ids skipped so far, even if they came later
	absent  []int // the latest of those that have not come
	unseen  []int // the latest ids that the peer acked and the capture lacks
	streams map[int]*stream
	holes   []hole
	unacked []*unacked
	early   []earlyAck // the peer's acks of ids that this end has not been seen to send
}

// stream is one direction of a channel.
type stream struct {
	newest  int // sequence, unwrapped
	id      int // of the packet that carried it
	missed  int // the sender's count at that time
	settled bool
	sent    map[int]sighting // the latest sequences
}

type sighting struct {
	hash  uint64
	frame int
}

// hole is a run of sequences that was skipped.
type hole struct {
	at      moment
	channel int
	seqs    []int // unwrapped
	bound   int
	after   int  // the packet id after which they should have come
	lost    bool // some packet since then is missing too
}

type unacked struct {
	at                 moment
	channel, seq, wire int
	ids                []int
	peerMissed         int
	peerPackets        int
}

type earlyAck struct {
	at       moment
	id, wire int
	proven   bool
}

var hashSeed = maphash.MakeSeed()

func (c *Checker) addPacket(k *conn, e *end, wire, bound int) int {
	expected := e.ids.Newest + 1
	if e.ids.Packets == 0 {
		if expected = wire; k.opened {
			expected = 0
		}
	}
	id := e.ids.Add(wire, bound)
	e.missed += max(0, id-expected)
	for i := range e.early {
		// The sender is still short of an id that was acked, so the ack came first.
		e.early[i].proven = e.early[i].proven || id < e.early[i].id-1 && id == e.ids.Newest
	}
	e.early = slices.DeleteFunc(e.early, func(a earlyAck) bool { return !a.proven && a.id <= id })
	for skipped := max(expected, id-maxSuspects); skipped < id; skipped++ {
		e.absent = remember(e.absent, skipped)
	}
	if isID := func(other int) bool { return other == id }; id < expected || slices.Contains(e.unseen, id) {
		e.absent, e.unseen = slices.DeleteFunc(e.absent, isID), slices.DeleteFunc(e.unseen, isID)
	}
	return id
}

// remember appends id to a list that keeps only its latest entries.
func remember(ids []int, id int) []int { return append(ids[max(0, len(ids)-maxSuspects+1):], id) }

// addAck takes an ack of one of e's packets.
func (c *Checker) addAck(k *conn, e *end, wire, bound int) {
	if e.ids.Packets == 0 {
		e.unseen = remember(e.unseen, wire)
		return
	}
	id := link.Unwrap(wire, e.ids.Newest, bound)
	neverSent := k.opened && id < 0 && e.ids.First >= 0
	if (id > e.ids.Newest || neverSent) && len(e.early) < maxSuspects {
		e.early = append(e.early, earlyAck{k.now, id, wire, neverSent})
	}
	e.unacked = slices.DeleteFunc(e.unacked, func(u *unacked) bool { return slices.Contains(u.ids, id) })
	if id > e.ids.Newest || slices.Contains(e.absent, id) {
		e.unseen = remember(e.unseen, id)
	}
}

func (c *Checker) reviewAcks(k *conn, e *end, final bool) {
	const lastFew = 3 // packets that a capture may well lack at its end
	e.early = slices.DeleteFunc(e.early, func(a earlyAck) bool {
		guilty := a.proven || final && a.id > e.ids.Newest+lastFew
		if guilty {
			c.report(k, Warning, AckUnsent, a.at, "packet %d was acked, but the %s had not sent it", a.wire, e.name)
		}
		return guilty
	})
}

func (c *Checker) addReliable(k *conn, e, peer *end, it *replay.Item, id, bound int) {
	const remembered = 256
	s := e.streams[it.Channel]
	if s == nil {
		if e.streams == nil {
			e.streams = map[int]*stream{}
		}
		// In a late capture the first bunch may be a resend, and so well behind the second.
		if s = (&stream{id: -1, settled: k.opened, sent: map[int]sighting{}}); !k.opened {
			s.newest, s.missed = it.Seq-1, e.missed
		}
		e.streams[it.Channel] = s
	}
	seq := link.Unwrap(it.Seq, s.newest, bound)
	now := sighting{maphash.Bytes(hashSeed, it.Data) + uint64(it.Bits), k.now.frame}
	before, again := s.sent[seq]
	if again && before.hash != now.hash {
		c.report(k, Error, ResendChanged, k.now, "channel %d sequence %d has another payload than it had in frame %d", it.Channel, it.Seq, before.frame)
	}
	if !again && seq > s.newest-remembered {
		s.sent[seq] = now
	}
	for i := range e.holes {
		if h := &e.holes[i]; h.channel == it.Channel {
			h.seqs = slices.DeleteFunc(h.seqs, func(missing int) bool { return missing == seq })
		}
	}
	if seq > s.newest {
		if seq > s.newest+1 && s.settled && len(e.holes) < maxSuspects {
			h := hole{at: k.now, channel: it.Channel, bound: bound, after: s.id, lost: e.missed > s.missed}
			for missing := s.newest + 1; missing < min(seq, s.newest+remembered); missing++ {
				h.seqs = append(h.seqs, missing)
			}
			e.holes = append(e.holes, h)
		}
		for old := s.newest + 1; old <= seq; old++ {
			delete(s.sent, old-remembered)
		}
		s.settled = s.settled || s.id >= 0 && s.id != id || seq == 1
		s.newest, s.id, s.missed = seq, id, e.missed
	}

	switch i := slices.IndexFunc(e.unacked, func(u *unacked) bool { return again && u.seq == seq && u.channel == it.Channel }); {
	case i >= 0 && len(e.unacked[i].ids) < maxSuspects:
		e.unacked[i].ids = append(e.unacked[i].ids, id)
	case !again && !it.ClosesConnection():
		if len(e.unacked) == maxSuspects {
			c.reviewUnacked(k, e, peer)
			e.unacked = slices.Delete(e.unacked, 0, max(0, len(e.unacked)-maxSuspects/2))
		}
		e.unacked = append(e.unacked, &unacked{k.now, it.Channel, seq, it.Seq, []int{id}, peer.missed, peer.ids.Packets})
	}
}

func (c *Checker) reviewHoles(k *conn, e *end, final bool) {
	e.holes = slices.DeleteFunc(e.holes, func(h hole) bool {
		overdue := c.intervals(k, h.at, lossPatience)
		if len(h.seqs) == 0 || !overdue && !final {
			return len(h.seqs) == 0
		}
		severity, why := Error, "no packet is missing, so the sender skipped it"
		switch {
		case h.lost && slices.ContainsFunc(e.unseen, func(id int) bool { return id > h.after }):
			severity, why = Info, "the peer acked a packet that the capture lacks, so it probably arrived"
		case h.lost && overdue:
			severity, why = Warning, "a packet was lost, and it was not sent again"
		case h.lost:
			severity, why = Info, "a packet was lost, and the capture ends before a resend was due"
		}
		k.incomplete = true
		c.report(k, severity, SequenceHole, h.at, "the %s's channel %d lacks sequence %d (%d in all): %s", e.name, h.channel, h.seqs[0]%h.bound, len(h.seqs), why)
		return true
	})
}

// reviewUnacked reports and forgets the bunches of e whose acks are overdue.
func (c *Checker) reviewUnacked(k *conn, e, peer *end) {
	const insistent = 8 // sendings that show the sender's own view, whatever the capture lacks
	e.unacked = slices.DeleteFunc(e.unacked, func(u *unacked) bool {
		heardAll := peer.ids.Packets > u.peerPackets && peer.missed == u.peerMissed
		overdue := c.intervals(k, u.at, ackPatience) && (heardAll || len(u.ids) >= insistent)
		if overdue {
			c.report(k, Warning, NeverAcked, u.at, "the %s's channel %d sequence %d was never acked (sent in %s)", e.name, u.channel, u.wire, render.Count(len(u.ids), "packet"))
		}
		return overdue
	})
}
