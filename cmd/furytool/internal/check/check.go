// Package check finds protocol faults in a stream of records.
//
// It must not cry wolf. A capture may start late, see one direction only, lose
// packets that the peer got, or stop before a resend; so most suspicions are
// kept until the connection ends, and dropped if any of that explains them.
package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/track"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
)

const (
	maxPerKind  = 10   // findings of one kind on one connection; the rest are counted
	maxSuspects = 1024 // of each sort, for one end
	// Where a capture has no times, this many packets stand for a resend interval.
	packetsPerResend = 3
)

// Checker takes records and emits findings.
type Checker struct {
	// Eager reports what is overdue as time passes, for a live log. Otherwise that
	// waits for the connection's end, in case it comes right after all.
	Eager bool

	game  *handshake.Game
	emit  func(Finding)
	conns track.Table[conn]
}

// moment is a place in a connection.
type moment struct {
	n, frame int
	at       time.Time
	packets  int // of the connection, so far
}

type conn struct {
	number   int
	now      moment
	reviewed moment
	opened   bool // seen from its start
	ended    bool
	ends     [2]end
	counts   map[sort]int
	extra    []Finding // the first of each kind that was only counted

	finishing bool
	last      []Finding // found while finishing

	loop     int // ack-only packets in a row that each answered the last
	loopFrom moment
	lastSide int
	lastID   int

	channels map[int]*channel
	talk
}

type sort struct {
	kind     Kind
	severity Severity
}

// channel is what both directions of a channel share.
type channel struct {
	opened bool
	stray  *moment // its first bunch, if that came with no open and no loss to explain it
}

// New returns a Checker that follows up to maxConns connections at once.
func New(g *handshake.Game, maxConns int, emit func(Finding)) *Checker {
	c := &Checker{game: g, emit: emit}
	c.conns.Limit, c.conns.Forget = maxConns, func(_ int, k *conn) { c.finish(k) }
	return c
}

// End reports what is still open on one connection, and forgets it.
func (c *Checker) End(conn int) { c.conns.Remove(conn) }

// Finish ends every connection.
func (c *Checker) Finish() { c.conns.Clear() }

func (c *Checker) report(k *conn, severity Severity, kind Kind, at moment, format string, args ...any) {
	if k.counts == nil {
		k.counts = map[sort]int{}
	}
	key := sort{kind, severity}
	if k.counts[key]++; k.counts[key] > maxPerKind+1 {
		return
	}
	f := Finding{severity, kind, at.n, at.frame, k.number, fmt.Sprintf(format, args...), advice[kind]}
	if severity == Info {
		f.Advice = infoAdvice
	}
	switch {
	case k.counts[key] > maxPerKind:
		k.extra = append(k.extra, f)
	case k.finishing:
		k.last = append(k.last, f)
	default:
		c.emit(f)
	}
}

// intervals reports whether n resend intervals have passed since then.
func (c *Checker) intervals(k *conn, then moment, n int) bool {
	if k.now.at.IsZero() || k.now.at.Unix() == 0 && k.now.at.Equal(then.at) {
		return k.now.packets-then.packets >= n*packetsPerResend
	}
	return k.now.at.Sub(then.at) >= time.Duration(n)*c.game.Timing.Resend
}

// Add checks a record.
func (c *Checker) Add(r *replay.Record) {
	if r.Duplicate {
		return
	}
	k, side := c.conns.Get(r.Conn), r.Side()
	k.number, k.now = r.Conn, moment{r.N, render.Number(r), r.Time, k.now.packets + 1}
	e, peer, l := &k.ends[side], &k.ends[1-side], replay.Layout(c.game, r.From)
	e.name, peer.name = senderName(r.From.String()), senderName(r.From.Peer().String())
	if r.Size > l.MaxPacket+l.PrefixBytes {
		c.report(k, Warning, Oversized, k.now, "the %s sent %d bytes, and max_packet is %d", e.name, r.Size, l.MaxPacket)
	}
	c.checkSilence(k, e)
	previous, missed := e.last, e.missed
	e.last = k.now
	switch {
	case r.Cut:
		c.report(k, Warning, Cut, k.now, "%s", r.Error.Message)
		return
	case r.Error != nil:
		c.report(k, Error, Malformed, k.now, "bit %d: %s: %s", r.Error.Bit, r.Error.Field, r.Error.Message)
		return
	}
	id := c.addPacket(k, e, r.ID, l.PacketIDs)
	if e.missed > missed {
		k.excuseStrays(previous)
	}
	answers := false
	for i := range r.Items {
		if it := &r.Items[i]; it.IsAck {
			answers = answers || it.Ack == k.lastID
			c.addAck(k, peer, it.Ack, l.PacketIDs)
		} else {
			c.addBunch(k, side, it, id, l.Sequences)
		}
	}
	c.checkLoop(k, answers && side != k.lastSide && !r.HasBunch())
	k.lastSide, k.lastID = side, r.ID
	if c.intervals(k, k.reviewed, 1) {
		k.reviewed = k.now
		c.review(k, false)
		if c.Eager {
			c.reviewOverdue(k, false)
		}
	}
}

func senderName(s string) string {
	if s == "" {
		return "sender"
	}
	return s
}

func (c *Checker) checkSilence(k *conn, e *end) {
	if gap := k.now.at.Sub(e.last.at); !e.last.at.IsZero() && gap > c.game.Timing.Timeout {
		c.report(k, Warning, Silence, k.now, "the %s sent nothing for %v after frame %d, and the timeout is %v",
			e.name, gap.Round(time.Second/10), e.last.frame, c.game.Timing.Timeout)
	}
}

// checkLoop tells a loop from keep-alives that take turns by how fast it runs.
func (c *Checker) checkLoop(k *conn, answers bool) {
	const length = 16
	if !answers {
		k.loop = 0
		return
	}
	if k.loop++; k.loop == 1 {
		k.loopFrom = k.now
	}
	if k.loop != length {
		return
	}
	if took := k.now.at.Sub(k.loopFrom.at); took > 0 && took < length*c.game.Timing.KeepAlive/3 {
		c.report(k, Warning, AckLoop, k.loopFrom, "%d packets in %v did nothing but ack each other", length, took.Round(time.Microsecond))
	} else {
		k.loop = 0
	}
}

func (c *Checker) addBunch(k *conn, side int, it *replay.Item, id, sequences int) {
	k.opened = k.opened || it.OpensConnection()
	k.ended = k.ended || it.ClosesConnection()
	if it.Reliable {
		c.addReliable(k, &k.ends[side], &k.ends[1-side], it, id, sequences)
	}
	if it.Resend {
		return
	}
	k.addMessages(it)
	if it.Channel != 0 {
		k.addToChannel(it)
	}
	switch {
	case it.UnreadBits == 0 && (it.Actor == nil || !it.Actor.Unknown):
	case it.Actor != nil && it.Actor.Class != "", it.IsControl() && !c.game.Codec.Binary:
		c.report(k, Warning, LeftoverBits, k.now, "channel %d: %s left over: %s", it.Channel, render.Count(it.UnreadBits, "bit"), it.Note)
	case it.IsControl():
		c.report(k, Info, LeftoverBits, k.now, "channel %d: %s left over: %s", it.Channel, render.Count(it.UnreadBits, "bit"), it.Note)
	}
}

func (k *conn) addToChannel(it *replay.Item) {
	ch := k.channels[it.Channel]
	if ch == nil {
		if k.channels == nil {
			k.channels = map[int]*channel{}
		}
		ch = new(channel)
		k.channels[it.Channel] = ch
		// After any loss, the open may have been in a packet that the capture lacks.
		if now := k.now; k.opened && k.ends[0].missed+k.ends[1].missed == 0 {
			ch.stray = &now
		}
	}
	ch.opened = ch.opened || it.Open
}

// excuseStrays drops the suspicion of bunches that came after since: a packet
// has gone missing in that time, and may have held their open.
func (k *conn) excuseStrays(since moment) {
	for _, ch := range k.channels {
		if ch.stray != nil && ch.stray.packets > since.packets {
			ch.stray = nil
		}
	}
}

func (c *Checker) review(k *conn, final bool) {
	for side := range k.ends {
		c.reviewHoles(k, &k.ends[side], final)
		c.reviewAcks(k, &k.ends[side], final)
	}
	// With one direction missing, it may be the other end that opened.
	if k.ends[0].ids.Packets == 0 || k.ends[1].ids.Packets == 0 {
		return
	}
	for _, number := range sortedKeys(k.channels, func(ch *channel) bool { return ch.stray != nil && !ch.opened }) {
		if ch := k.channels[number]; final || c.intervals(k, *ch.stray, lossPatience) {
			c.report(k, Error, UnopenedChannel, *ch.stray, "a bunch came on channel %d, which nobody opened", number)
			ch.stray = nil
		}
	}
}

func (c *Checker) reviewOverdue(k *conn, final bool) {
	for side := range k.ends {
		c.reviewUnacked(k, &k.ends[side], &k.ends[1-side])
	}
	if k.opened {
		c.reviewUses(k, final)
		c.reviewStall(k, final)
	}
}

// finish reports what waited for the connection's end, in order of frame.
func (c *Checker) finish(k *conn) {
	k.finishing = true
	c.review(k, true)
	for side := range k.ends {
		c.checkSilence(k, &k.ends[side])
	}
	c.reviewOverdue(k, true)
	for _, f := range k.extra {
		if more := k.counts[sort{f.Kind, f.Severity}] - maxPerKind - 1; more > 0 {
			f.Message += fmt.Sprintf(" (and %d more of this kind on the connection)", more)
		}
		k.last = append(k.last, f)
	}
	slices.SortStableFunc(k.last, func(a, b Finding) int { return a.N - b.N })
	for _, f := range k.last {
		c.emit(f)
	}
}
