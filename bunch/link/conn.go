// Package link holds all that is known of packet ids, sequences, acks and restarts.
//
// A [Conn] is one end of a connection: it numbers, packs, paces, acks, orders
// and resends bunches. An [Observer] works out the same order from a capture.
//
// Neither does I/O or reads a clock. Give a Conn each datagram with [Conn.Take]
// and each bunch with [Conn.Send]; then, and at [Conn.Deadline], send what
// [Conn.AppendNext] yields until it yields nothing.
package link

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
)

// Timing holds a connection's intervals. All must be positive.
type Timing struct {
	KeepAlive time.Duration // the longest pause between packets sent
	Resend    time.Duration // the wait for an ack before a reliable bunch goes again
	Timeout   time.Duration // the silence that ends a connection
}

// Config describes one end of a connection.
type Config struct {
	In, Out bunch.Layout // of the packets received and sent
	Timing  Timing
	// Wary guards against forged source addresses. Until the peer acks a
	// packet, it is sent at most three times the bytes that it sent, and it
	// times out after at most ten seconds.
	Wary bool
	Peer Side // the side that the places of arrivals name
}

// These limits are our choice, not the protocol's.
const (
	maxAcks    = 256 // acks owed; past this the oldest is dropped
	promptAcks = 64  // acks owed that are worth a packet of their own
)

// ErrRestarted is returned by [Conn.Take] for a datagram that belongs to a
// new connection from the same address.
var ErrRestarted = errors.New("the peer opened a new connection")

// Conn is one end of a connection. It is not safe for concurrent use.
type Conn struct {
	cfg Config

	in       bunch.Packet
	heard    time.Time
	ids      Counter
	life     lifeline
	bytesIn  int
	inboxes  inboxes[wrapGuard]
	ready    []Arrival
	acks     []int
	ackNow   bool // an ack is owed for a packet that had bunches
	peerAcks bool

	sender
}

// wrapGuard keeps a long-delayed repeat from passing for an early bunch, as it
// could since sequences wrap much sooner than packet ids. Once a window, floor
// takes mark's value and mark the newest packet id. All that was sent before
// packet floor has been delivered, because the sender was less than a window ahead.
type wrapGuard struct{ floor, mark int }

// NewConn returns a connection that begins at now.
func NewConn(cfg Config, now time.Time) *Conn {
	c := &Conn{cfg: cfg, heard: now}
	c.life.timeout = cfg.Timing.Timeout
	c.spoke, c.answered = now, now
	c.newestAck = -1
	return c
}

// Take takes one datagram and returns the bunches that are now deliverable,
// valid until the next call. Each comes once, and reliable ones in order. A
// malformed datagram changes nothing and is not acked.
func (c *Conn) Take(now time.Time, datagram []byte) ([]Arrival, error) {
	if err := c.in.Decode(datagram, &c.cfg.In); err != nil {
		return nil, err
	}
	opens := c.in.OpensConnection()
	if opens && c.life.alive && c.life.restarts(now, c.in.ID, c.cfg.In.PacketIDs) {
		return nil, ErrRestarted
	}
	if c.bytesIn == 0 && c.nextID == 0 && len(c.in.Prefix) == c.cfg.Out.PrefixBytes {
		// What a prefix means is unknown, so the answering end echoes it.
		c.out.Prefix = bytes.Clone(c.in.Prefix)
	}
	count := c.ids.Add(c.in.ID, c.cfg.In.PacketIDs)
	c.life.hear(now, count.ID, opens)
	c.heard = now
	c.bytesIn += len(datagram)

	// A late copy of an open needs no ack. A client that restarted young will
	// then repeat its open, under an id that gives it away.
	ack := !opens || !count.Late || !c.peerAcks || now.Sub(c.life.began) < restartAfter
	hasBunch := false
	c.ready = c.ready[:0]
	for i := range c.in.Items {
		it := &c.in.Items[i]
		hasBunch = hasBunch || !it.IsAck
		arrival := Arrival{it.Bunch, Place{Side: c.cfg.Peer, Packet: count.ID}}
		switch {
		case it.IsAck:
			c.acked(it.Ack, count.Late)
		case it.Reliable:
			ack = c.accept(arrival) && ack
		case !count.Repeat:
			c.ready = append(c.ready, arrival)
		}
	}
	if ack {
		c.owe(c.in.ID, hasBunch)
	}
	return c.ready, nil
}

// accept takes a reliable bunch, and reports whether it had room.
func (c *Conn) accept(a Arrival) bool {
	box, known := c.inboxes.Get(a.Channel)
	if !known {
		box.note = wrapGuard{math.MinInt, math.MinInt}
	}
	a.Sequence = Unwrap(a.Seq, int(box.delivered), c.cfg.In.Sequences)
	ahead := a.Sequence - int(box.delivered) - 1
	size := window(&c.cfg.In)
	switch {
	case ahead < 0 || a.Packet < box.note.floor || c.inboxes.holds(a.Channel, a.Sequence):
		return true
	case ahead > size || ahead > 0 && c.inboxes.held >= maxHeld:
		return false
	case ahead > 0:
		c.inboxes.hold(early{Arrival: a})
		return true
	}
	box.delivered++
	a.Packet = c.inboxes.firstSent(a.Channel, a.Packet)
	for e, more := (early{Arrival: a}), true; more; e, more = c.inboxes.next(a.Channel, box) {
		c.ready = append(c.ready, e.Arrival)
		if e.Sequence%size == 0 {
			box.note = wrapGuard{floor: box.note.mark, mark: c.ids.newest}
		}
	}
	return true
}

// owe queues an ack. The ack of a packet without bunches waits for the next
// packet, since two peers that both answered at once would never stop.
func (c *Conn) owe(id int, prompt bool) {
	if !slices.Contains(c.acks, id) {
		if len(c.acks) == maxAcks {
			c.acks = slices.Delete(c.acks, 0, 1)
		}
		c.acks = append(c.acks, id)
	}
	c.ackNow = c.ackNow || prompt || len(c.acks) >= promptAcks
}

// End notes that either end has given the connection up, so that the peer's
// next open starts a new one. Sending a close of channel 0 implies it.
func (c *Conn) End() { c.life.over = true }

// Ignored reports whether reliable bunches have waited for as long as the timeout, with no ack for any of them.
func (c *Conn) Ignored(now time.Time) bool {
	if !slices.ContainsFunc(c.flying, func(r *Receipt) bool { return r.item.Reliable }) {
		c.answered = now
	}
	return now.Sub(c.answered) > c.cfg.Timing.Timeout
}

// Expiry returns when the connection times out, unless the peer is heard first.
func (c *Conn) Expiry() time.Time {
	if c.cfg.Wary && !c.life.acks {
		return c.heard.Add(min(waryTimeout, c.cfg.Timing.Timeout))
	}
	return c.heard.Add(c.cfg.Timing.Timeout)
}
