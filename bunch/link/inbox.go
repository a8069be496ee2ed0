package link

import (
	"bytes"
	"math"

	"github.com/furytool/furytool/bunch"
)

// window returns how many early bunches a receiver holds: 128, as sibling
// games are reported to, or fewer if sequences wrap too soon for that.
func window(l *bunch.Layout) int { return min(128, l.Sequences/4) }

// inbox puts one channel's reliable bunches in order.
type inbox struct {
	delivered int // the last sequence delivered, unwrapped
	early     map[int]bunch.Bunch

	// Sequences wrap much sooner than packet ids, so a long-delayed repeat
	// could pass for an early bunch. Once a window, floor takes mark's value
	// and mark the newest packet id. All that was sent before packet floor has
	// been delivered, because the sender was less than a window ahead.
	floor, mark int
}

func newInbox() *inbox { return &inbox{floor: math.MinInt, mark: math.MinInt} }

// maxHeld bounds the early bunches of all of a connection's channels together.
const maxHeld = 4096

// accept takes a reliable bunch from packet id, and reports whether it had room.
func (c *Conn) accept(b bunch.Bunch, id int) bool {
	in := c.inboxes[b.Channel]
	if in == nil {
		in = newInbox()
		c.inboxes[b.Channel] = in
	}
	size := window(&c.cfg.In)
	seq := Unwrap(b.Seq, in.delivered, c.cfg.In.Sequences)
	if _, held := in.early[seq]; held || id < in.floor || seq <= in.delivered {
		return true
	}
	if ahead := seq - in.delivered - 1; ahead > 0 {
		if ahead > size || c.held >= maxHeld {
			return false
		}
		if in.early == nil {
			in.early = map[int]bunch.Bunch{}
		}
		b.Data = bytes.Clone(b.Data)
		in.early[seq] = b
		c.held++
		return true
	}
	for {
		c.ready = append(c.ready, b)
		if in.delivered++; in.delivered%size == 0 {
			in.floor, in.mark = in.mark, c.newest
		}
		next, ok := in.early[in.delivered+1]
		if !ok {
			return true
		}
		delete(in.early, in.delivered+1)
		c.held--
		b = next
	}
}
