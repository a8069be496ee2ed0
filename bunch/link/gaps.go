package link

import (
	"math"
	"slices"
	"time"
)

// How long a missing sequence is waited for. These are our choice.
const (
	holePatience = 5  // resend intervals
	lossyFactor  = 4  // times that, while packets go on being lost
	untimedWait  = 15 // packets, where there are no times
)

// Gap is a run of sequences that an [Observer] stopped waiting for.
type Gap struct {
	First int // as on the wire
	Count int // 0 if there is no gap
	Cause Cause
}

// Cause says whose doing a [Gap] is.
type Cause uint8

// The causes.
const (
	Unseen    Cause = iota + 1 // the receiver probably got a packet that the onlooker lacks
	Undecided                  // a packet is missing, and the capture does not show what came of it
	NotResent                  // a packet was lost, and the sender did not send its bunches again
	Skipped                    // no packet is missing, so the sender left the sequences out
)

// progress is when a channel last had nothing missing.
type progress struct {
	missed int32 // the sender's count of missing packets
	second int32
	holey  bool // a sequence below the last delivered may be yet to come
}

// hole is a channel on which bunches wait.
type hole struct {
	channel int
	since   time.Duration
	packets int // of the connection, at that time
	packet  int // the id of the first packet that had to wait
}

const never = time.Duration(math.MinInt64)

// losses is what is known of the packets of one sender that the onlooker lacks.
// The peer's acks tell whether each arrived. Times are those of the latest of each kind.
type losses struct {
	missed      int // ids skipped so far, even if they came later
	newestLack  int
	newestAck   int
	missedAtAck int // the peer's own count, when it last acked
	doubts      int // how often one arrived, or may have

	lacked  time.Duration
	arrived time.Duration // it was acked
	unsure  time.Duration // its ack may be in a packet that is lacking too
	lost    time.Duration // it was not acked
}

func newLosses() losses {
	return losses{newestLack: -1, newestAck: -1, lacked: never, arrived: never, unsure: never, lost: never}
}

func (l *losses) miss(now time.Duration, newest, count int) {
	l.missed += count
	l.newestLack = newest
	l.lacked = now
}

// unjudged reports whether the peer's acks have yet to reach a lacking packet.
func (l *losses) unjudged() bool { return l.newestLack > l.newestAck }

// judgeAck takes acker's ack of one of e's packets.
func (o *Observer) judgeAck(e, acker *watched, wire int) {
	l := &e.losses
	id := wire
	if e.layout != nil {
		id = e.ids.Unwrap(wire, e.layout.PacketIDs)
	}
	if !e.ids.has(id) {
		l.arrived = o.clock()
		l.doubts++
	}
	// A client that starts again may still hear, and ack, a packet of its last connection.
	if stray := id > e.ids.newest+maxBurst && o.life.opened && o.clock() < restartAfter; id <= l.newestAck || stray {
		return
	}
	if id > l.newestAck+1 && e.lacksBetween(l.newestAck, id) {
		if acker.losses.missed == l.missedAtAck {
			l.lost = o.clock()
		} else {
			l.unsure = o.clock()
			l.doubts++
		}
	}
	l.newestAck = id
	l.missedAtAck = acker.losses.missed
}

func (e *watched) lacksBetween(after, before int) bool {
	for id := before - 1; id > after; id-- {
		if !e.ids.has(id) || id <= before-remembered {
			return true
		}
	}
	return false
}

// Doubts returns a count that grows whenever a receiver may have got a packet that the onlooker lacks.
func (o *Observer) Doubts() int {
	n := 0
	for i := range o.ends {
		e := &o.ends[i]
		n += e.losses.doubts
		if e.losses.unjudged() || !e.ids.Started() {
			n++
		}
	}
	return n
}

// wait holds an early bunch. If no receiver would have room for it, what it waits for is given up.
func (o *Observer) wait(e *watched, box *inbox[progress], a Arrival, v *Verdict) {
	if len(e.inboxes.waitingOn(a.Channel)) == 0 {
		e.holes = append(e.holes, hole{a.Channel, o.clock(), o.packets, a.Packet})
	}
	o.hold(e, a, v)
	for a.Sequence > int(box.delivered)+1+window(e.layout) || e.inboxes.held > maxHeld && a.Sequence > int(box.delivered) {
		cause := o.suspect(e, box)
		if cause == NotResent {
			cause = Undecided
		}
		o.giveUp(e, a.Channel, box, cause)
	}
}

func (e *watched) closeHole(channel int) {
	e.holes = slices.DeleteFunc(e.holes, func(h hole) bool { return h.channel == channel })
}

// horizon returns the earliest time at which a sequence that a channel lacks can
// have been sent. The last one that came may itself have been a resend.
func (o *Observer) horizon(box *inbox[progress]) time.Duration {
	return time.Duration(box.note.second)*time.Second - holePatience*o.timing.Resend
}

// suspect returns the cause that a channel's hole would have if nothing more came.
func (o *Observer) suspect(e *watched, box *inbox[progress]) Cause {
	l, horizon := &e.losses, o.horizon(box)
	missedSince := l.missed != int(box.note.missed)
	switch {
	case missedSince && l.arrived >= horizon, l.unsure >= horizon:
		return Unseen
	case l.unjudged() && l.lacked >= horizon:
		return Undecided
	case l.lost >= horizon && l.arrived >= horizon:
		return Unseen
	case l.lost >= horizon:
		return NotResent
	case missedSince, box.note.holey && horizon < 0:
		return Undecided
	}
	return Skipped
}

// verdictOn returns why a hole is to be given up, or 0 to wait on.
func (o *Observer) verdictOn(e *watched, h hole, box *inbox[progress], final bool) Cause {
	l, horizon := &e.losses, o.horizon(box)
	cause := o.suspect(e, box)
	patience := holePatience * o.timing.Resend
	if l.lacked > h.since {
		patience *= lossyFactor // the resends may have been lost too
	}
	overdue := o.clock()-h.since >= patience || final && o.clock() == 0 && o.packets-h.packets >= untimedWait
	allArrived := cause == Unseen && !l.unjudged() && l.newestAck >= h.packet && l.lost < horizon && l.unsure < horizon
	switch {
	case overdue || allArrived:
		return cause
	case !final:
		return 0
	case cause == NotResent:
		return Undecided
	}
	return cause
}

func (o *Observer) reviewHoles(final bool) {
	for side := range o.ends {
		e := &o.ends[side]
		for i := 0; i < len(e.holes); {
			h := e.holes[i]
			box := e.inboxes.Find(h.channel)
			cause := o.verdictOn(e, h, box, final)
			if cause == 0 {
				i++
				continue
			}
			o.giveUp(e, h.channel, box, cause)
			if !final && i < len(e.holes) && e.holes[i].channel == h.channel {
				// The channel's next hole has waited only since its own first bunch came.
				e.holes[i] = hole{h.channel, o.clock(), o.packets, e.inboxes.waitingOn(h.channel)[0].Packet}
				i++
			}
		}
	}
}

// giveUp passes over the first run of sequences that a channel lacks.
func (o *Observer) giveUp(e *watched, channel int, box *inbox[progress], cause Cause) {
	first := int(box.delivered) + 1
	count := e.inboxes.waitingOn(channel)[0].Sequence - first
	box.delivered += int32(count)
	box.note.holey = true
	next := len(o.released)
	o.advance(e, channel, box)
	o.released[next].Gap = Gap{First: first % e.layout.Sequences, Count: count, Cause: cause}
}

// Finish gives up on all that is missing, so that every held bunch is released.
func (o *Observer) Finish() {
	o.released = o.released[:0]
	o.reviewHoles(true)
}

// Waiting reports whether bunches that side sent on a channel wait for an earlier one.
func (o *Observer) Waiting(side Side, channel int) bool {
	return len(o.ends[side].inboxes.waitingOn(channel)) > 0
}
