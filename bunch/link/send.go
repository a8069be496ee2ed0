package link

import (
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
)

// These limits are our choice, not the protocol's.
const (
	amplification = 3                     // bytes sent to a peer that has not acked, for each that it sent
	maxFlying     = 4096                  // bunches in flight past which an unreliable one counts as lost at once
	maxSendings   = 8                     // of one bunch, whose acks still count
	ackWindow     = 1 << 11               // packets whose acks are remembered
	maxBurst      = 64                    // packets that Room offers at a time
	paceSlack     = 20 * time.Millisecond // unused sending time that may be caught up on
)

// sender is the sending half of a Conn.
type sender struct {
	out       bunch.Packet
	free      int // the bits that out still has room for
	nextID    int
	newestAck int
	ackedIDs  [ackWindow / 64]uint64 // which of the packets up to newestAck have been acked
	overtaken int                    // acks that came after that of a later packet
	answered  time.Time              // when a reliable bunch was last acked, or none was awaited
	bytesOut  int
	bytesIdle int // of those, spent on resends and keep-alives
	spoke     time.Time
	rate      int
	paceAt    time.Time // no bunch goes before this
	queue     queue
	flying    []*Receipt // sent and neither acked nor given up, in order of first sending
}

// SetRate limits the sending of bunches to that many datagram bytes a second.
// Zero lifts the limit. Acks and keep-alives count, but never wait.
func (c *Conn) SetRate(bytesPerSecond int) { c.rate = bytesPerSecond }

// Settled reports whether every bunch has been sent and every reliable one acked.
func (c *Conn) Settled() bool { return c.Pending() == 0 }

// Pending counts the bunches that have yet to be sent, and the reliable ones that have yet to be acked.
func (c *Conn) Pending() int {
	n := c.queue.count
	for _, r := range c.flying {
		if r.item.Reliable {
			n++
		}
	}
	return n
}

// Room returns about how many bits of bunches may be given to [Conn.Send] now,
// and go out without waiting long for the rate. It may be negative.
func (c *Conn) Room(now time.Time) int {
	size := maxBurst * c.cfg.Out.MaxPacket
	switch {
	case now.Before(c.paceAt):
		return 0
	case c.wary():
		size = amplification*c.bytesIn - c.bytesOut
	case c.rate > 0:
		size = min(size, max(c.cfg.Out.MaxPacket, int(float64(c.rate)*paceSlack.Seconds())))
	}
	// What waits for a stalled channel takes nothing from the others.
	waiting := c.queue.bits
	for _, channel := range c.queue.stalled {
		for _, r := range c.queue.outboxes.Find(channel).parked {
			waiting -= cost(r)
		}
	}
	return 8*size - waiting
}

// HeldBack reports whether a new bunch waits only because the peer has yet to ack anything.
func (c *Conn) HeldBack() bool {
	if !c.wary() {
		return false
	}
	r := c.queue.head(&c.cfg.Out)
	return r != nil && r.item.Len(&c.cfg.Out) > c.room()
}

func (c *Conn) wary() bool { return c.cfg.Wary && !c.peerAcks }

// acked handles one ack. An ack that skips ids marks those packets lost. One that comes in a late packet
// does not tell in which order the peer got ours, so the unreliable bunches that it acks count as lost too.
func (c *Conn) acked(wire int, late bool) {
	c.life.acks = true
	id := Unwrap(wire, c.nextID-1, c.cfg.Out.PacketIDs)
	if id < 0 || id >= c.nextID {
		return
	}
	c.peerAcks = true
	c.noteAck(id)
	c.flying = slices.DeleteFunc(c.flying, func(r *Receipt) bool {
		named := r.last == id || slices.Contains(r.earlier, id)
		r.acked = named && (r.item.Reliable || !late)
		r.lost = !r.acked && (named || r.last < c.newestAck)
		if r.acked && r.item.Reliable {
			c.answered = c.heard
		}
		return r.acked || r.Lost()
	})
}

func (c *Conn) noteAck(id int) {
	if id <= c.newestAck-ackWindow {
		return
	}
	if id < c.newestAck && !c.wasAcked(id) {
		c.overtaken++
	}
	for skipped := max(c.newestAck+1, id-ackWindow); skipped < id; skipped++ {
		c.ackedIDs[skipped%ackWindow/64] &^= 1 << (skipped % 64)
	}
	c.ackedIDs[id%ackWindow/64] |= 1 << (id % 64)
	c.newestAck = max(c.newestAck, id)
}

func (c *Conn) wasAcked(id int) bool {
	return id <= c.newestAck && id > c.newestAck-ackWindow && c.ackedIDs[id%ackWindow/64]>>(id%64)&1 != 0
}

// Overtaken counts the packets that were acked after a later one had been.
func (c *Conn) Overtaken() int { return c.overtaken }

// CameLate reports whether the peer has acked a bunch that had been given up.
func (c *Conn) CameLate(r *Receipt) bool { return r.Lost() && c.wasAcked(r.last) }

// room returns the bits that the next packet may spend on items; it is
// negative if not even an empty one may go.
func (c *Conn) room() int {
	size := c.cfg.Out.MaxPacket
	if c.wary() {
		size = min(size, amplification*c.bytesIn-c.bytesOut)
	}
	return 8*size - c.cfg.Out.Overhead()
}

// idleRoom is room for what says nothing new. A peer that has not acked gets a
// third of its allowance for that, so that the rest is there for new bunches.
func (c *Conn) idleRoom() int {
	if !c.wary() {
		return c.room()
	}
	return min(c.room(), 8*(c.bytesIn-c.bytesIdle)-c.cfg.Out.Overhead())
}

// resendRoom is idleRoom, unless a new bunch is saving up for the allowance.
func (c *Conn) resendRoom() int {
	if c.HeldBack() {
		return 0
	}
	return c.idleRoom()
}

// resendAt returns when a bunch in flight is due to go again.
func (c *Conn) resendAt(r *Receipt) time.Time {
	if r.lost {
		return r.sentAt
	}
	return r.sentAt.Add(c.cfg.Timing.Resend)
}

// Deadline returns when [Conn.AppendNext] next has something to send, or
// [Conn.Expiry] if that is sooner. It may lie in the past.
func (c *Conn) Deadline() time.Time {
	due := c.Expiry()
	if c.room() < 0 {
		return due
	}
	if c.idleRoom() >= 0 {
		due = earliest(due, c.spoke.Add(c.cfg.Timing.KeepAlive))
	}
	if c.ackNow {
		due = earliest(due, c.heard)
	}
	resendRoom := c.resendRoom()
	for _, r := range c.flying {
		if r.item.Reliable && r.item.Len(&c.cfg.Out) <= resendRoom {
			due = earliest(due, latest(c.resendAt(r), c.paceAt))
		}
	}
	if r := c.queue.head(&c.cfg.Out); r != nil && r.item.Len(&c.cfg.Out) <= c.room() {
		due = earliest(due, latest(c.spoke, c.paceAt))
	}
	return due
}

// AppendNext appends the next datagram that is due at now to dst, and reports
// whether there was one.
func (c *Conn) AppendNext(dst []byte, now time.Time) ([]byte, bool) {
	l := &c.cfg.Out
	c.free = c.room()
	if c.free < 0 {
		return dst, false
	}
	c.out.Items = c.out.Items[:0]
	acks := 0
	for acks < len(c.acks) && c.add(&bunch.Item{IsAck: true, Ack: c.acks[acks] % l.PacketIDs}) {
		acks++
	}
	var load packing
	if !now.Before(c.paceAt) {
		load = c.pack(now)
	}
	// Acks that crowd out a bunch go ahead of it.
	needed := len(c.out.Items) > acks || c.ackNow || load.crowded && acks > 0
	if keepAlive := now.Sub(c.spoke) >= c.cfg.Timing.KeepAlive && c.idleRoom() >= 0; !needed && !keepAlive {
		return dst, false
	}

	c.out.ID = c.nextID % l.PacketIDs
	out, err := c.out.Append(dst, l)
	if err != nil {
		return dst, false // unreachable with a valid layout: Send checked every bunch
	}
	size := len(out) - len(dst)
	c.acks = slices.Delete(c.acks, 0, acks)
	c.ackNow = c.ackNow && acks > 0 && len(c.acks) > 0
	c.nextID++
	c.spoke = now
	c.bytesOut += size
	c.bytesIdle += load.resentBits / 8
	if !needed {
		c.bytesIdle += size
	}
	if c.rate > 0 {
		c.paceAt = latest(c.paceAt, now.Add(-paceSlack)).Add(time.Duration(size) * time.Second / time.Duration(c.rate))
	}
	return out, true
}

// add puts an item in the packet being built, if it fits.
func (c *Conn) add(it *bunch.Item) bool {
	n := it.Len(&c.cfg.Out)
	if n > c.free {
		return false
	}
	c.out.Items = append(c.out.Items, *it)
	c.free -= n
	return true
}

// packing says how the filling of one packet went.
type packing struct {
	crowded    bool // a bunch was left out that would fit a packet with no acks
	resentBits int
}

// pack adds the resends that are due, and new bunches.
func (c *Conn) pack(now time.Time) (load packing) {
	c.flying = slices.DeleteFunc(c.flying, func(r *Receipt) bool {
		r.lost = r.lost || !r.item.Reliable && now.Sub(r.sentAt) > c.cfg.Timing.Resend
		return r.Lost()
	})
	if c.wary() {
		c.packNew(now, &load)
		c.packResends(now, &load)
	} else {
		c.packResends(now, &load)
		c.packNew(now, &load)
	}
	return load
}

func (c *Conn) packResends(now time.Time, load *packing) {
	room := c.resendRoom()
	for _, r := range c.flying {
		if !r.item.Reliable || now.Before(c.resendAt(r)) {
			continue
		}
		if size := r.item.Len(&c.cfg.Out); size+load.resentBits <= room && c.carry(r, now, load) {
			load.resentBits += size
		}
	}
}

func (c *Conn) packNew(now time.Time, load *packing) {
	for {
		r := c.queue.head(&c.cfg.Out)
		if r == nil || !c.carry(r, now, load) {
			return
		}
		c.queue.remove(r)
		c.life.over = c.life.over || r.item.ClosesConnection()
		if r.item.Reliable || len(c.flying) < maxFlying {
			c.flying = append(c.flying, r)
		} else {
			r.lost = true
		}
	}
}

// carry adds r to the packet being built, if it fits.
func (c *Conn) carry(r *Receipt, now time.Time, load *packing) bool {
	if !c.add(&r.item) {
		load.crowded = load.crowded || r.item.Len(&c.cfg.Out) <= c.room()
		return false
	}
	if r.sent {
		r.earlier = append(r.earlier[max(0, len(r.earlier)-maxSendings+2):], r.last)
	}
	r.last, r.sentAt = c.nextID, now
	r.sent, r.lost = true, false
	return true
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
