package link

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
)

// These limits are our choice, not the protocol's.
const (
	maxQueued = 1 << 16               // bunches waiting to be sent
	maxFlying = 1024                  // unreliable bunches whose acks are still of interest
	paceSlack = 20 * time.Millisecond // unused sending time that may be caught up on
)

// ErrQueueFull is returned by [Conn.Send] while 65,536 bunches wait to be sent.
var ErrQueueFull = errors.New("too many bunches are waiting to be sent")

// Receipt follows one bunch given to [Conn.Send].
type Receipt struct {
	item   bunch.Item
	seq    int   // unwrapped; 0 until first sent
	ids    []int // the last few packets that carried it, oldest first
	sentAt time.Time
	lost   bool
	acked  bool
}

// Sent reports whether the bunch has left the queue.
func (r *Receipt) Sent() bool { return len(r.ids) > 0 }

// Acked reports whether the peer acked a packet that carried the bunch. That
// says that the bunch arrived, not that it was understood.
func (r *Receipt) Acked() bool { return r.acked }

// outbox numbers one channel's reliable bunches. It outlives a close, since
// sequences go on counting when a channel is reused.
type outbox struct {
	seq     int
	unacked []*Receipt // from the oldest unacked one on
}

// sender is the sending half of a Conn.
type sender struct {
	out       bunch.Packet
	nextID    int
	newestAck int
	bytesOut  int
	spoke     time.Time
	rate      int
	paceAt    time.Time // no bunch goes before this
	outboxes  map[int]*outbox
	queue     []*Receipt // not yet sent
	flying    []*Receipt // sent and not acked, in order of first sending
}

// Check reports why b cannot be sent under l, or nil if it can.
func Check(b bunch.Bunch, l *bunch.Layout) error {
	if limit := l.MaxPayload(); b.Bits > limit {
		return fmt.Errorf("%d bits are too long for a bunch, which holds %d", b.Bits, limit)
	}
	b.Seq = 0
	p := bunch.Packet{Items: []bunch.Item{{Bunch: b}}}
	_, err := p.Append(nil, l)
	return err
}

// Send queues a copy of b, ignoring its Seq. Bunches first go out in the order given.
func (c *Conn) Send(b bunch.Bunch) (*Receipt, error) {
	if err := Check(b, &c.cfg.Out); err != nil {
		return nil, err
	}
	if len(c.queue) >= maxQueued {
		return nil, ErrQueueFull
	}
	b.Data, b.Seq = bytes.Clone(b.Data), 0
	r := &Receipt{item: bunch.Item{Bunch: b}}
	c.queue = append(c.queue, r)
	return r, nil
}

// SetRate limits the sending of bunches to that many datagram bytes a second.
// Zero lifts the limit. Acks and keep-alives count, but never wait.
func (c *Conn) SetRate(bytesPerSecond int) { c.rate = bytesPerSecond }

// Settled reports whether every bunch has been sent and every reliable one acked.
func (c *Conn) Settled() bool {
	return len(c.queue) == 0 && !slices.ContainsFunc(c.flying, func(r *Receipt) bool { return r.item.Reliable })
}

// Discard drops the bunches not yet sent, so that the next one goes at once.
func (c *Conn) Discard() { c.queue, c.paceAt = nil, time.Time{} }

// acked handles one ack. An ack that skips ids marks those packets lost.
func (c *Conn) acked(wire int) {
	id := Unwrap(wire, c.nextID-1, c.cfg.Out.PacketIDs)
	if id < 0 || id >= c.nextID {
		return
	}
	c.peerAcks, c.newestAck = true, max(c.newestAck, id)
	c.flying = slices.DeleteFunc(c.flying, func(r *Receipt) bool {
		r.acked = slices.Contains(r.ids, id)
		r.lost = r.ids[len(r.ids)-1] < c.newestAck
		return r.acked
	})
}

// room returns the bits that the next packet may spend on items; it is
// negative if not even a keep-alive may go.
func (c *Conn) room() int {
	size := c.cfg.Out.MaxPacket
	if c.wary() {
		size = min(size, amplification*c.bytesIn-c.bytesOut)
	}
	return 8*size - c.cfg.Out.Overhead()
}

// resendAt returns when a bunch in flight is due to go again.
func (c *Conn) resendAt(r *Receipt) time.Time {
	if r.lost {
		return r.sentAt
	}
	return r.sentAt.Add(c.cfg.Timing.Resend)
}

// head returns the next new bunch, with its sequence, if its window has space.
func (c *Conn) head() *Receipt {
	if len(c.queue) == 0 {
		return nil
	}
	r := c.queue[0]
	if !r.item.Reliable {
		return r
	}
	o := c.outboxes[r.item.Channel]
	if o == nil {
		o = &outbox{}
		c.outboxes[r.item.Channel] = o
	}
	for len(o.unacked) > 0 && o.unacked[0].acked {
		o.unacked[0], o.unacked = nil, o.unacked[1:]
	}
	if len(o.unacked) >= window(&c.cfg.Out)-1 {
		return nil
	}
	r.seq = o.seq + 1
	r.item.Seq = r.seq % c.cfg.Out.Sequences
	return r
}

// Deadline returns when [Conn.AppendNext] next has something to send, or
// [Conn.Expiry] if that is sooner. It may lie in the past.
func (c *Conn) Deadline() time.Time {
	due, room := c.Expiry(), c.room()
	if room < 0 {
		return due
	}
	at := func(t time.Time) {
		if t.Before(due) {
			due = t
		}
	}
	paced := func(r *Receipt, t time.Time) {
		if r.item.Len(&c.cfg.Out) <= room {
			at(latest(t, c.paceAt))
		}
	}
	at(c.spoke.Add(c.cfg.Timing.KeepAlive))
	if c.ackNow {
		at(c.heard)
	}
	for _, r := range c.flying {
		if r.item.Reliable {
			paced(r, c.resendAt(r))
		}
	}
	if r := c.head(); r != nil {
		paced(r, c.spoke)
	}
	return due
}

// AppendNext appends the next datagram that is due at now to dst, and reports
// whether there was one.
func (c *Conn) AppendNext(dst []byte, now time.Time) ([]byte, bool) {
	l, room := &c.cfg.Out, c.room()
	if room < 0 {
		return dst, false
	}
	c.out.Items = c.out.Items[:0]
	add := func(it *bunch.Item) bool {
		n := it.Len(l)
		if n <= room {
			c.out.Items = append(c.out.Items, *it)
			room -= n
			return true
		}
		return false
	}
	acks := 0
	for acks < len(c.acks) && add(&bunch.Item{IsAck: true, Ack: c.acks[acks] % l.PacketIDs}) {
		acks++
	}
	left := !now.Before(c.paceAt) && c.pack(now, add)
	if len(c.out.Items) == acks && !c.ackNow && (!left || acks == 0) && now.Sub(c.spoke) < c.cfg.Timing.KeepAlive {
		return dst, false
	}

	c.out.ID = c.nextID % l.PacketIDs
	out, err := c.out.Append(dst, l)
	if err != nil {
		return dst, false // unreachable with a valid layout: Send checked every bunch
	}
	c.acks = slices.Delete(c.acks, 0, acks)
	c.ackNow = c.ackNow && acks > 0 && len(c.acks) > 0
	c.nextID++
	c.spoke = now
	size := len(out) - len(dst)
	c.bytesOut += size
	if c.rate > 0 {
		c.paceAt = latest(c.paceAt, now.Add(-paceSlack)).Add(time.Duration(size) * time.Second / time.Duration(c.rate))
	}
	return out, true
}

// pack offers add the resends that are due and then new bunches. It reports
// whether one was left out that would fit a packet with no acks.
func (c *Conn) pack(now time.Time, add func(*bunch.Item) bool) (left bool) {
	const remembered = 8 // sendings of one bunch whose acks still count
	room := c.room()
	put := func(r *Receipt) bool {
		if !add(&r.item) {
			left = left || r.item.Len(&c.cfg.Out) <= room
			return false
		}
		r.ids = append(r.ids[max(0, len(r.ids)-remembered+1):], c.nextID)
		r.sentAt, r.lost = now, false
		return true
	}
	c.flying = slices.DeleteFunc(c.flying, func(r *Receipt) bool {
		return !r.item.Reliable && now.Sub(r.sentAt) > c.cfg.Timing.Resend
	})
	for _, r := range c.flying {
		if r.item.Reliable && !now.Before(c.resendAt(r)) {
			put(r)
		}
	}
	for r := c.head(); r != nil && put(r); r = c.head() {
		c.queue[0], c.queue = nil, c.queue[1:]
		if r.item.Reliable {
			o := c.outboxes[r.item.Channel]
			o.seq, o.unacked = r.seq, append(o.unacked, r)
		}
		if r.item.Reliable || len(c.flying) < maxFlying {
			c.flying = append(c.flying, r)
		}
	}
	return left
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
