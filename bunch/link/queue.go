package link

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/internal/channels"
)

// maxQueued bounds the bunches that wait to be sent. It is our choice.
const maxQueued = 1 << 16

// ErrQueueFull is returned by [Conn.Send] while 65,536 bunches wait to be sent.
var ErrQueueFull = errors.New("too many bunches are waiting to be sent")

// Receipt follows one bunch given to [Conn.Send].
type Receipt struct {
	item    bunch.Item
	last    int   // the packet that last carried it
	earlier []int // the few before that, oldest first
	sentAt  time.Time
	sent    bool
	lost    bool
	acked   bool
	short   [21]byte // holds a short payload, which then needs no memory of its own
}

// Sent reports whether the bunch has left the queue.
func (r *Receipt) Sent() bool { return r.sent }

// Acked reports whether the peer acked a packet that carried the bunch. That
// says that the bunch arrived, not that it was understood.
func (r *Receipt) Acked() bool { return r.acked }

// Lost reports whether an unreliable bunch has been given up: an ack skipped its
// packet, or none came in time. A reliable bunch is sent again, and never lost.
func (r *Receipt) Lost() bool { return r.lost && !r.item.Reliable }

// outbox numbers one channel's reliable bunches. It outlives a close, since
// sequences go on counting when a channel is reused.
type outbox struct {
	seq     int
	unacked []*Receipt // from the oldest unacked one on
	parked  []*Receipt // what waits for the window to open
}

// stalls reports whether r must wait for an ack.
func (o *outbox) stalls(r *Receipt, l *bunch.Layout) bool {
	for len(o.unacked) > 0 && o.unacked[0].acked {
		o.unacked = dropFirst(o.unacked)
	}
	return r.item.Reliable && len(o.unacked) >= window(l)-1
}

func dropFirst(receipts []*Receipt) []*Receipt {
	receipts[0] = nil
	return receipts[1:]
}

// queue holds the bunches not yet sent. They leave in the order given, except
// that a channel whose window is full steps aside. Channel 0 never does, since
// what follows a control message may rely on it.
type queue struct {
	line     []*Receipt
	spare    []*Receipt // line's memory from its start, for when it is next empty
	outboxes channels.Table[outbox]
	stalled  []int // the channels that have parked bunches
	count    int
	bits     int
}

// head returns the next bunch that may go, with its sequence, or nil.
func (q *queue) head(l *bunch.Layout) *Receipt {
	for _, channel := range q.stalled {
		if box := q.outboxes.Find(channel); !box.stalls(box.parked[0], l) {
			return box.numbered(box.parked[0], l)
		}
	}
	for len(q.line) > 0 {
		r := q.line[0]
		box, _ := q.outboxes.Get(r.item.Channel)
		free := len(box.parked) == 0 && !box.stalls(r, l)
		switch {
		case r.item.ClosesConnection() && len(q.stalled) > 0:
			return nil
		case free:
			return box.numbered(r, l)
		case r.item.Channel == 0:
			return nil
		case len(box.parked) == 0:
			q.stalled = append(q.stalled, r.item.Channel)
		}
		box.parked = append(box.parked, r)
		q.line = dropFirst(q.line)
	}
	return nil
}

func (o *outbox) numbered(r *Receipt, l *bunch.Layout) *Receipt {
	if r.item.Reliable {
		r.item.Seq = (o.seq + 1) % l.Sequences
	}
	return r
}

// remove takes out r, which head has just returned.
func (q *queue) remove(r *Receipt) {
	q.count--
	q.bits -= cost(r)
	box := q.outboxes.Find(r.item.Channel)
	if r.item.Reliable {
		box.seq++
		box.unacked = append(box.unacked, r)
	}
	if len(box.parked) == 0 {
		q.line = dropFirst(q.line)
		return
	}
	box.parked = dropFirst(box.parked)
	if len(box.parked) == 0 {
		q.stalled = slices.DeleteFunc(q.stalled, func(channel int) bool { return channel == r.item.Channel })
	}
}

// cost is about what a bunch takes of a packet, in bits.
func cost(r *Receipt) int {
	const header = 32
	return header + r.item.Bits
}

// Check reports why b cannot be sent under l, or nil if it can.
func Check(b bunch.Bunch, l *bunch.Layout) error {
	if b.Bits > l.MaxPayload() {
		return fmt.Errorf("%d bits are too long for a bunch, which holds %d", b.Bits, l.MaxPayload())
	}
	if uint(b.Channel) < uint(l.Channels) && int(b.Type) < l.ChannelTypes && uint(b.Bits) <= uint(8*len(b.Data)) && b.Extra == 0 {
		return nil
	}
	b.Seq = 0
	p := bunch.Packet{Items: []bunch.Item{{Bunch: b}}}
	_, err := p.Append(nil, l)
	return err
}

// Send queues a copy of b, ignoring its Seq. Bunches first go out in the order
// given, except that an actor's channel that waits for acks holds up no other.
func (c *Conn) Send(b bunch.Bunch) (*Receipt, error) {
	if err := Check(b, &c.cfg.Out); err != nil {
		return nil, err
	}
	q := &c.queue
	if q.count >= maxQueued {
		return nil, ErrQueueFull
	}
	r := &Receipt{item: bunch.Item{Bunch: b}}
	r.item.Data, r.item.Seq = append(r.short[:0], b.Data...), 0
	if len(q.line) == 0 {
		q.line = q.spare
	}
	q.line = append(q.line, r)
	if cap(q.line) > cap(q.spare) {
		q.spare = q.line[:0]
	}
	q.count++
	q.bits += cost(r)
	return r, nil
}

// Stalled reports whether a reliable bunch given now would wait for the channel's acks.
func (c *Conn) Stalled(channel int) bool {
	box := c.queue.outboxes.Find(channel)
	if box == nil {
		return false
	}
	probe := Receipt{item: bunch.Item{Bunch: bunch.Bunch{Reliable: true}}}
	return len(box.parked) > 0 || box.stalls(&probe, &c.cfg.Out)
}

// Discard drops the bunches not yet sent, so that the next one goes at once.
func (c *Conn) Discard() {
	for _, box := range c.queue.outboxes.All() {
		box.parked = nil
	}
	c.queue = queue{outboxes: c.queue.outboxes}
	c.paceAt = time.Time{}
}
