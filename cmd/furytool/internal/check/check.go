// Package check finds protocol faults in a stream of records.
//
// It must not cry wolf. A capture may start late, see one direction only, lose
// packets that the peer got, or stop before a resend; so most suspicions are
// kept until the connection ends, and dropped if any of that explains them.
//
// What is wrong with a packet is found in its record, and what is wrong with a
// conversation in its deliveries.
package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

const (
	maxPerKind  = 10  // findings of one kind on one connection; the rest are counted
	maxSuspects = 256 // of each sort, for one end
	// Where a capture has no times, this many packets stand for a resend interval.
	packetsPerResend = 3
)

// How many resend intervals pass before loss stops being an excuse.
const (
	ackPatience  = 3
	lossPatience = 5
)

// Checker takes records and emits findings.
type Checker struct {
	// Tap hears of each delivery too, if it is not nil.
	Tap func(*replay.Delivery)

	game      *handshake.Game
	emit      func(Finding)
	conns     replay.Table[conn]
	sequencer *replay.Sequencer // nil in a live checker
	finishing *conn             // which has left the table
	evidence
}

// moment is a place in a connection.
type moment struct {
	n, frame int
	at       time.Duration // since 1970; 0 without times
	packets  int           // of the connection, so far
}

type conn struct {
	number    int
	now       moment
	reviewed  moment
	restarted *moment // when it took over its addresses, while packets of the last connection may still be under way
	reuses    []reuse
	reviews   int
	lastLoss  moment // when a packet was last found missing
	opened    bool   // seen from its start
	ended     bool
	ends      [2]end
	counts    map[sort]int
	extra     []Finding // the first of each kind that was only counted
	last      []Finding // found while finishing
	misfits   []misfit

	loop
	talk
	channels
}

type sort struct {
	kind     Kind
	severity Severity
}

// New returns a Checker of a capture, which follows up to maxConns connections at once.
// What is overdue waits for the connection's end, in case it comes right after all.
func New(g *handshake.Game, maxConns int, emit func(Finding)) *Checker {
	c := NewLive(g, maxConns, emit)
	c.sequencer = replay.NewSequencer(g, c.Deliver)
	c.sequencer.SetLimit(maxConns)
	return c
}

// NewLive returns a Checker that reports what is overdue as time passes. Besides
// each record, it must be given the deliveries of the decoder that made them.
func NewLive(g *handshake.Game, maxConns int, emit func(Finding)) *Checker {
	c := &Checker{game: g, emit: emit}
	c.conns.Limit, c.conns.Forget = maxConns, func(_ int, k *conn) { c.finish(k) }
	return c
}

func (c *Checker) live() bool { return c.sequencer == nil }

// SetGame switches a live checker to g's tables and classes.
func (c *Checker) SetGame(g *handshake.Game) { c.game = g }

// End reports what is still open on one connection, and forgets it.
func (c *Checker) End(conn int) { c.conns.Remove(conn) }

// Finish ends every connection.
func (c *Checker) Finish() {
	c.conns.Clear()
	c.reportSchema()
}

func (c *Checker) report(k *conn, severity Severity, kind Kind, at moment, format string, args ...any) {
	if k.counts == nil {
		k.counts = map[sort]int{}
	}
	key := sort{kind, severity}
	k.counts[key]++
	if k.counts[key] > maxPerKind+1 {
		return
	}
	f := Finding{severity, kind, at.n, at.frame, k.number, fmt.Sprintf(format, args...), advice[kind]}
	if severity == Info {
		f.Advice = infoAdvice
	}
	switch {
	case k.counts[key] > maxPerKind:
		k.extra = append(k.extra, f)
	case k == c.finishing:
		k.last = append(k.last, f)
	default:
		c.emit(f)
	}
}

// intervals reports whether n resend intervals have passed since then.
func (c *Checker) intervals(k *conn, then moment, n int) bool { return c.apart(&then, &k.now, n) }

// apart reports whether n resend intervals lie between two moments.
func (c *Checker) apart(first, second *moment, n int) bool {
	if second.at < time.Second && second.at == first.at {
		return second.packets-first.packets >= n*packetsPerResend
	}
	return second.at-first.at >= time.Duration(n)*c.game.Timing.Resend
}

func clock(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return time.Duration(t.UnixNano())
}

// Add checks a record.
func (c *Checker) Add(r *record.Record) {
	for _, conn := range r.Retired {
		c.End(conn)
	}
	if r.Turned {
		c.End(r.Conn)
	}
	if r.Duplicate {
		return
	}
	k := c.conns.Get(r.Conn)
	k.number, c.doubts = r.Conn, r.Doubts
	k.now = moment{r.N, render.Number(r), clock(r.Time), k.now.packets + 1}
	if k.now.packets == 1 {
		k.reviewed = k.now
	}
	if r.Replaces != 0 {
		c.restart(k, c.conns.Find(r.Replaces))
	}
	if k.restarted != nil && c.intervals(k, *k.restarted, 1) {
		k.restarted = nil
	}
	c.addPacket(k, r)
	if !c.live() {
		c.sequencer.Add(r)
	}
	if c.intervals(k, k.reviewed, 1) {
		k.reviewed = k.now
		k.reviews++
		c.review(k, false)
	}
}

// restart notes that k has taken over the addresses of old, which may be nil.
func (c *Checker) restart(k, old *conn) {
	k.restarted = new(k.now)
	if old != nil {
		old.reuses = nil // they were k's, whose first packet was lost
	}
}

// Deliver checks one step of a conversation.
func (c *Checker) Deliver(d *replay.Delivery) {
	if c.Tap != nil {
		c.Tap(d)
	}
	k := c.finishing
	if k == nil || k.number != d.Conn {
		k = c.conns.Find(d.Conn)
	}
	if k == nil && c.live() && d.Kind != replay.Ended { // a decoder delivers before it yields the record
		k = c.conns.Get(d.Conn)
		k.number = d.Conn
	}
	if k == nil {
		return
	}
	at := moment{d.N, d.Number(), clock(d.Time), k.now.packets}
	switch d.Kind {
	case replay.Gap:
		c.addGap(k, d, at)
	case replay.Bunch:
		c.addMessages(k, d, at)
		c.addToChannel(k, d, at)
		c.addPayload(k, d, at)
	case replay.Began, replay.Ended:
	}
}

func (c *Checker) addGap(k *conn, d *replay.Delivery, at moment) {
	severity, why := Info, "a packet is missing, and the capture does not show whether it arrived or was sent again"
	switch d.Gap.Cause {
	case link.Skipped:
		severity, why = Error, "no packet is missing, so the sender skipped it"
	case link.NotResent:
		severity, why = Warning, "a packet was lost, and it was not sent again"
	case link.Unseen:
		why = "the capture lacks a packet that probably arrived"
	case link.Undecided:
	}
	k.incomplete = true
	c.report(k, severity, SequenceHole, at, "the %s's channel %d lacks sequence %d (%d in all): %s", k.ends[d.Side].name, d.Item.Channel, d.Gap.First, d.Gap.Count, why)
}

func (c *Checker) review(k *conn, final bool) {
	for side := range k.ends {
		e, peer := &k.ends[side], &k.ends[1-side]
		c.reviewAcks(k, e, final)
		c.reviewUnacked(k, e, peer, final || c.live())
	}
	c.reviewReuses(k, final)
	c.reviewStrays(k, final)
	if final || c.live() {
		c.reviewMisfits(k)
	}
	if k.opened && (final || c.live()) {
		c.reviewUses(k, final)
		c.reviewStall(k, final)
	}
}

// finish reports what waited for the connection's end, in order of frame.
func (c *Checker) finish(k *conn) {
	c.finishing = k
	if !c.live() {
		c.sequencer.End(k.number)
	}
	for side := range k.ends {
		c.checkSilence(k, &k.ends[side])
	}
	c.reviewLacks(k)
	c.review(k, true)
	c.finishing = nil
	for _, f := range k.extra {
		more := k.counts[sort{f.Kind, f.Severity}] - maxPerKind - 1
		if more > 0 {
			f.Message += fmt.Sprintf(" (and %d more of this kind on the connection)", more)
		}
		k.last = append(k.last, f)
	}
	slices.SortStableFunc(k.last, func(a, b Finding) int { return a.N - b.N })
	for _, f := range k.last {
		c.emit(f)
	}
}
