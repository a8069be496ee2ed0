// Package link makes a reliable connection of Unreal packets: it numbers, packs,
// paces, acks, orders and resends bunches.
//
// It does no I/O and reads no clock. Give a [Conn] each datagram with
// [Conn.Receive] and each bunch with [Conn.Send]; then, and at [Conn.Deadline],
// send what [Conn.AppendNext] yields until it yields nothing.
package link

import (
	"bytes"
	"errors"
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
}

// These limits are our choice, not the protocol's.
const (
	amplification = 3
	waryTimeout   = 10 * time.Second
	maxAcks       = 256 // acks owed; past this the oldest is dropped
	promptAcks    = 64  // acks owed that are worth a packet of their own
)

// ErrRestarted is returned by [Conn.Receive] for a datagram that belongs to a
// new connection from the same address.
var ErrRestarted = errors.New("the peer opened a new connection")

// Conn is one end of a connection. It is not safe for concurrent use.
type Conn struct {
	cfg     Config
	started time.Time

	in       bunch.Packet
	heard    time.Time
	newest   int    // the peer's newest packet id, unwrapped
	plain    uint64 // which of the peer's first 64 packets came without an open
	bytesIn  int
	inboxes  map[int]*inbox
	held     int
	ready    []bunch.Bunch
	acks     []int
	ackNow   bool // an ack is owed for a packet that had bunches
	peerAcks bool

	sender
}

// NewConn returns a connection that begins at now.
func NewConn(cfg Config, now time.Time) *Conn {
	c := &Conn{cfg: cfg, started: now, heard: now, inboxes: map[int]*inbox{}}
	c.spoke, c.outboxes, c.newestAck = now, map[int]*outbox{}, -1
	return c
}

// Receive takes one datagram and returns the bunches that are now deliverable,
// valid until the next call. Reliable ones come once and in order. A malformed
// datagram changes nothing and is not acked.
func (c *Conn) Receive(now time.Time, datagram []byte) ([]bunch.Bunch, error) {
	if err := c.in.Decode(datagram, &c.cfg.In); err != nil {
		return nil, err
	}
	if c.bytesIn == 0 {
		c.newest = c.in.ID
		if c.nextID == 0 && len(c.in.Prefix) == c.cfg.Out.PrefixBytes {
			// What a prefix means is unknown, so the answering end echoes it.
			c.out.Prefix = bytes.Clone(c.in.Prefix)
		}
	}
	id := Unwrap(c.in.ID, c.newest, c.cfg.In.PacketIDs)
	ack := true
	if !c.in.OpensConnection() {
		c.plain |= 1 << uint(id)
	} else if age := now.Sub(c.started); age >= restartAfter {
		if Restarted(c.in.ID, c.newest, c.cfg.In.PacketIDs, age) || c.plain&(1<<uint(id)) != 0 {
			return nil, ErrRestarted
		}
		// A late copy needs no ack. A client that restarted young will then
		// repeat its open, under an id that gives it away.
		ack = id >= c.newest || !c.peerAcks
	}
	c.heard, c.newest = now, max(c.newest, id)
	c.bytesIn += len(datagram)

	c.ready = c.ready[:0]
	hasBunch := false
	for i := range c.in.Items {
		switch it := &c.in.Items[i]; {
		case it.IsAck:
			c.acked(it.Ack)
		case it.Reliable:
			hasBunch = true
			ack = c.accept(it.Bunch, id) && ack
		default:
			hasBunch = true
			c.ready = append(c.ready, it.Bunch)
		}
	}
	if ack {
		c.owe(c.in.ID, hasBunch)
	}
	return c.ready, nil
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

// Expiry returns when the connection times out, unless the peer is heard first.
func (c *Conn) Expiry() time.Time {
	if c.wary() {
		return c.heard.Add(min(waryTimeout, c.cfg.Timing.Timeout))
	}
	return c.heard.Add(c.cfg.Timing.Timeout)
}

func (c *Conn) wary() bool { return c.cfg.Wary && !c.peerAcks }
