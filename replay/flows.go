package replay

import (
	"bytes"
	"cmp"
	"container/list"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/words"
)

// Limits of the search for the game's flows. All are our choice.
const (
	heldPerFlow   = 32       // latest packets kept of a flow that is not yet taken
	maxCandidates = 4096     // such flows; the longest idle is forgotten
	maxHeldBytes  = 16 << 20 // of all of them together
	maxWait       = 64       // packets that may queue behind one that looks like the game's
	maxIDStep     = 16       // ids "count up" across this much loss
	stepsToTake   = 2
)

// selector picks the game's flows out of a capture, and keeps their packets in
// the capture's order wherever a short wait allows it.
type selector struct {
	decoder *Decoder
	port    int

	candidates map[flowKey]*candidate
	byUse      list.List
	heldBytes  int
	queue      []*held
	packet     bunch.Packet

	skipped, forgotten int // datagrams and flows
}

// candidate is a flow that the decoder has not seen yet.
type candidate struct {
	key     flowKey
	place   *list.Element
	held    []*held
	packets int
	last    [2]int // each end's last packet id
	taken   bool
}

type held struct {
	capture.Datagram
	flow          *candidate // nil if the decoder knows the flow
	clean, step   bool
	queued, spent bool
}

// offer takes a datagram, and reports whether it may be decoded straight away.
// If not, and it is the game's, it will come from next.
func (s *selector) offer(d *capture.Datagram) bool {
	if s.isTaken(d) {
		if len(s.queue) > 0 {
			s.enqueue(&held{Datagram: detach(d)})
		}
		return len(s.queue) == 0
	}
	key, side := keyOf(d)
	c := s.candidate(key)
	c.packets++
	if s.skipped++; s.port != 0 {
		return false
	}
	h := &held{Datagram: detach(d), flow: c}
	c.held = append(c.held, h)
	s.heldBytes += h.cost()
	if c.taken = c.taken || s.judge(c, h, side); c.taken {
		for _, h := range c.held {
			s.enqueue(h)
		}
		s.skipped -= len(c.held)
		s.release(c, len(c.held))
	} else if h.clean {
		s.enqueue(h)
	}
	s.release(c, max(0, len(c.held)-heldPerFlow))
	for len(s.candidates) > maxCandidates || s.heldBytes > maxHeldBytes {
		s.forget(s.byUse.Back().Value.(*candidate))
		s.forgotten++
	}
	return false
}

func (s *selector) isTaken(d *capture.Datagram) bool {
	if port := uint16(cmp.Or(s.port, gamePort)); d.Src.Port() == port || d.Dst.Port() == port {
		return true
	}
	f, _ := s.decoder.flows.find(d)
	return f != nil
}

func detach(d *capture.Datagram) capture.Datagram {
	c := *d
	c.Data = bytes.Clone(d.Data)
	return c
}

func (h *held) cost() int {
	const overhead = 256
	return overhead + len(h.Data) + len(h.Comment)
}

func (s *selector) candidate(key flowKey) *candidate {
	c := s.candidates[key]
	if c != nil {
		s.byUse.MoveToFront(c.place)
		return c
	}
	if s.candidates == nil {
		s.candidates = map[flowKey]*candidate{}
	}
	if s.port != 0 && len(s.candidates) == maxCandidates {
		s.forget(s.byUse.Back().Value.(*candidate))
		s.forgotten++
	}
	c = &candidate{key: key, last: [2]int{bunch.NoID, bunch.NoID}}
	c.place, s.candidates[key] = s.byUse.PushFront(c), c
	return c
}

// judge reports whether h opens channel 0, or shows that c's ids count up.
func (s *selector) judge(c *candidate, h *held, side int) bool {
	g, p := s.decoder.Game, &s.packet
	l := &g.Client.Layout
	if h.clean = p.Decode(h.Data, l) == nil; h.clean && p.OpensConnection() {
		return true
	}
	if !h.clean && g.Server.Layout != *l {
		l = &g.Server.Layout
		h.clean = p.Decode(h.Data, l) == nil
	}
	if h.Cut && p.ID != bunch.NoID && len(h.Data) > 0 {
		h.clean = true // nothing but its id can be judged
	}
	if !h.clean {
		return false
	}
	if last := c.last[side]; last != bunch.NoID {
		step := link.Unwrap(p.ID, last, l.PacketIDs) - last
		h.step = step > 0 && step <= maxIDStep
	}
	c.last[side] = p.ID
	clean, steps := 0, 0
	for _, h := range c.held {
		if h.clean {
			clean++
		}
		if h.step {
			steps++
		}
	}
	return steps >= stepsToTake && 2*clean > len(c.held) && 3*steps >= clean
}

// enqueue puts h in its place by frame.
func (s *selector) enqueue(h *held) {
	if h.queued {
		return
	}
	i := len(s.queue)
	for i > 0 && s.queue[i-1].Frame > h.Frame && h.flow != nil && h != h.flow.held[len(h.flow.held)-1] {
		i--
	}
	h.queued, s.queue = true, slices.Insert(s.queue, i, h)
}

// release lets go of c's n oldest packets.
func (s *selector) release(c *candidate, n int) {
	for _, h := range c.held[:n] {
		s.heldBytes -= h.cost()
		h.spent = !c.taken
	}
	c.held = slices.Delete(c.held, 0, n)
}

func (s *selector) forget(c *candidate) {
	s.release(c, len(c.held))
	s.byUse.Remove(c.place)
	delete(s.candidates, c.key)
}

// next returns the next datagram whose turn has come, or nil. With flush,
// nothing waits for an undecided flow any longer.
func (s *selector) next(flush bool) *capture.Datagram {
	for len(s.queue) > 0 {
		h := s.queue[0]
		taken := h.flow == nil || h.flow.taken
		if !taken && !h.spent && !flush && len(s.queue) <= maxWait && h.flow.looksRight() {
			return nil
		}
		s.queue[0], s.queue, h.queued = nil, s.queue[1:], false
		if taken && !h.spent {
			if h.flow != nil && s.candidates[h.flow.key] == h.flow {
				s.forget(h.flow)
			}
			return &h.Datagram
		}
	}
	return nil
}

// looksRight reports whether most of the held packets decode.
func (c *candidate) looksRight() bool {
	balance := 0
	for _, h := range c.held {
		if balance--; h.clean {
			balance += 2
		}
	}
	return balance >= 0
}

// others lists the busiest flows that were not taken, and says what to try.
func (s *selector) others() string {
	const shown = 10
	var flows []*candidate
	for e := s.byUse.Back(); e != nil; e = e.Prev() {
		flows = append(flows, e.Value.(*candidate))
	}
	slices.SortStableFunc(flows, func(a, b *candidate) int { return cmp.Compare(b.packets, a.packets) })
	var b strings.Builder
	for _, c := range flows[:min(len(flows), shown)] {
		fmt.Fprintf(&b, "\n  %v <-> %v  %s", c.key.a, c.key.b, words.Count(c.packets, "datagram"))
	}
	if more := len(flows) + s.forgotten - shown; more > 0 {
		fmt.Fprintf(&b, "\n  and %d more", more)
	}
	fmt.Fprintf(&b, "\ntry --port %d or --all; for another game, --profile or `furytool detect`", flows[0].key.a.Port())
	return b.String()
}
