package check

import (
	"cmp"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// end is what one sender has sent.
type end struct {
	name     string
	last     moment
	lastOpen moment // when it was last heard before the connection was over
	packets  int    // that are well-formed
	first    int    // id, unwrapped
	newest   int
	missed   int // ids skipped so far, even if they came later
	acked    int // the highest of its ids that the peer has acked
	// peerMissed is the peer's count when this end was last heard.
	peerMissed int
	unacked    []unacked
	early      []earlyAck // the peer's acks of ids that this end has not been seen to send
}

// loop is a run of ack-only packets that each answered the last.
type loop struct {
	length   int
	from     moment
	lastSide link.Side
	lastID   int
}

func (c *Checker) addPacket(k *conn, r *record.Record) {
	side := r.Sender()
	e, peer := &k.ends[side], &k.ends[side.Peer()]
	l := replay.Layout(c.game, r.From)
	if e.packets == 0 || r.From != capture.Unknown {
		e.name, peer.name = cmp.Or(r.From.String(), "sender"), cmp.Or(r.From.Peer().String(), "sender")
	}
	if r.Size > l.MaxPacket+l.PrefixBytes {
		c.report(k, Warning, Oversized, k.now, "the %s sent %d bytes, and max_packet is %d", e.name, r.Size, l.MaxPacket)
	}
	c.checkSilence(k, e)
	e.last = k.now
	switch {
	case r.Cut:
		c.report(k, Warning, Cut, k.now, "%s", r.Error.Message)
		e.missed++ // what it held is as unknown as if it were missing
		k.incomplete = true
		return
	case r.Error != nil:
		c.report(k, Error, Malformed, k.now, "bit %d: %s: %s", r.Error.Bit, r.Error.Field, r.Error.Message)
		return
	}
	// Without addresses or marks, two ends' packets pass for one's, and share their ids.
	if r.Link.Reused && (r.Src.IsValid() || peer.packets > 0) {
		c.addReuse(k, e, r)
	}
	k.stage = max(k.stage, r.Stage)
	if !k.ended {
		e.lastOpen = k.now
	}
	k.ended = r.Over
	missed := e.missed
	e.count(&r.Link, peer)
	if e.missed > missed {
		k.lastLoss = k.now
	}
	answers := false
	for i := range r.Items {
		if it := &r.Items[i]; it.IsAck {
			answers = answers || it.Ack == k.lastID
			k.addAck(peer, e, it)
		} else if it.Reliable {
			k.opened = k.opened || it.OpensConnection()
			c.addReliable(k, e, peer, it, r.Link.ID)
		}
	}
	c.checkLoop(k, answers && side != k.lastSide && !r.HasBunch())
	k.lastSide, k.lastID = side, r.ID
}

func (e *end) count(s *link.Sighting, peer *end) {
	if e.packets == 0 {
		e.first, e.newest = s.ID, s.ID
		e.missed += s.ID
	}
	e.packets++
	e.first, e.newest = min(e.first, s.ID), max(e.newest, s.ID)
	e.missed += max(0, s.Skipped)
	e.peerMissed = peer.missed
	e.testEarlyAcks(s)
}

func (c *Checker) checkSilence(k *conn, e *end) {
	if gap := k.now.at - e.last.at; e.last.at != 0 && gap > c.game.Timing.Timeout {
		c.report(k, Warning, Silence, k.now, "the %s sent nothing for %v after frame %d, and the timeout is %v",
			e.name, gap.Round(time.Second/10), e.last.frame, c.game.Timing.Timeout)
	}
}

// checkLoop tells a loop from keep-alives that take turns by how fast it runs.
func (c *Checker) checkLoop(k *conn, answers bool) {
	const length = 16
	if !answers {
		k.length = 0
		return
	}
	k.length++
	if k.length == 1 {
		k.from = k.now
	}
	if k.length != length {
		return
	}
	if took := k.now.at - k.from.at; took > 0 && took < length*c.game.Timing.KeepAlive/3 {
		c.report(k, Warning, AckLoop, k.from, "%d packets in %v did nothing but ack each other", length, took.Round(time.Microsecond))
	} else {
		k.length = 0
	}
}

// reuse is a packet with the id of an earlier one.
type reuse struct {
	at     moment
	sender string
	id     int
}

// addReuse reports a reused id, unless the client may have started again: its open may yet come.
func (c *Checker) addReuse(k *conn, e *end, r *record.Record) {
	found := reuse{k.now, e.name, r.ID}
	if r.From == capture.Client && r.Link.ID < e.newest && len(k.reuses) < maxSuspects {
		k.reuses = append(k.reuses, found)
		return
	}
	c.reportReuse(k, found)
}

func (c *Checker) reviewReuses(k *conn, final bool) {
	for len(k.reuses) > 0 && (final || c.intervals(k, k.reuses[0].at, lossPatience)) {
		c.reportReuse(k, k.reuses[0])
		k.reuses = k.reuses[1:]
	}
}

func (c *Checker) reportReuse(k *conn, r reuse) {
	c.report(k, Error, ReusedID, r.at, "the %s sent another packet with the id %d, and a receiver drops it", r.sender, r.id)
}
