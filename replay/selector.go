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
	"github.com/furytool/furytool/replay/words"
)

// Limits of the search for the game's flows. All are our choice.
const (
	heldPerFlow   = 32       // latest packets kept of a flow that is not yet taken
	maxCandidates = 4096     // such flows; the longest idle is forgotten
	maxHeldBytes  = 16 << 20 // of all of them together
	maxWait       = 64       // packets that may queue behind one that looks like the game's
	maxIDStep     = 16       // ids "count up" across this much loss
	stepsToTake   = 2
	maxFirst      = 1500 // bytes kept of a flow's first datagram
	maxOnlyFlow   = 4096 // packets kept of a flow on the game's port, while it may be all there is
)

// selector picks the game's flows out of a capture, and keeps their packets in
// the capture's order wherever a short wait allows it.
type selector struct {
	decoder *Decoder
	ports   []int // if any, no other is taken

	candidates map[flowKey]*candidate
	byUse      list.List
	heldBytes  int
	queue      []*held
	packet     bunch.Packet

	skipped, forgotten int  // datagrams and flows
	onPort             int  // of the datagrams skipped, those on the game's port
	found, settling    bool // some flow has been taken; the input has ended
}

// candidate is a flow that the decoder has not seen yet.
type candidate struct {
	key     flowKey
	place   *list.Element
	held    []*held
	packets int
	last    [2]int // each end's last packet id
	taken   bool
	onPort  bool   // it uses the game's port, as the game does, and as server browsers do
	first   []byte // its first datagram
}

type held struct {
	capture.Datagram
	flow          *candidate // nil if the decoder knows the flow
	clean, step   bool
	plausible     bool // it is clean, and nothing in it is odd
	queued, spent bool
}

// offer takes a datagram, and reports whether it may be decoded straight away.
// If not, and it is the game's, it will come from next. known says that the decoder has its flow.
func (s *selector) offer(d *capture.Datagram, known bool) bool {
	if known {
		if len(s.queue) > 0 {
			s.enqueue(&held{Datagram: detach(d)})
		}
		return len(s.queue) == 0
	}
	key, from := keyOf(d)
	c := s.candidate(key, d)
	c.packets++
	s.skip(c, 1)
	if len(s.ports) > 0 && !c.onPort {
		return false
	}
	h := &held{Datagram: detach(d), flow: c}
	c.held = append(c.held, h)
	s.heldBytes += h.cost()
	mayBeAll := c.onPort && !s.found
	switch {
	case c.taken || s.judge(c, h, from) || c.packets == 1 && s.isKin(d):
		s.take(c)
	case mayBeAll && (len(c.held) >= maxOnlyFlow || s.heldBytes > maxHeldBytes/2):
		s.take(c)
	case h.clean:
		s.enqueue(h)
	}
	if !mayBeAll {
		s.release(c, max(0, len(c.held)-heldPerFlow))
	}
	for len(s.candidates) > maxCandidates || s.heldBytes > maxHeldBytes {
		s.forget(s.byUse.Back().Value.(*candidate))
		s.forgotten++
	}
	return false
}

// isKin reports whether d belongs to a connection that is known under other addresses.
func (s *selector) isKin(d *capture.Datagram) bool {
	return s.decoder.relativeOf(d).kinship != unrelated
}

func (s *selector) skip(c *candidate, datagrams int) {
	s.skipped += datagrams
	if c.onPort {
		s.onPort += datagrams
	}
}

// take makes c one of the game's flows.
func (s *selector) take(c *candidate) {
	c.taken, s.found = true, true
	for _, h := range c.held {
		s.enqueue(h)
	}
	s.skip(c, -len(c.held))
	s.release(c, len(c.held))
}

// settle decides, at the end, on the flows on the game's port. They are the
// game's if nothing else is, or if nothing in them is odd.
func (s *selector) settle() {
	isAll := !s.found
	s.settling = true
	for e := s.byUse.Back(); e != nil; e = e.Prev() {
		if c := e.Value.(*candidate); c.onPort && !c.taken && (isAll || c.isPlausible()) {
			s.take(c)
		}
	}
}

func (c *candidate) isPlausible() bool {
	return len(c.held) > 0 && !slices.ContainsFunc(c.held, func(h *held) bool { return !h.plausible })
}

// queries says how many of the datagrams skipped were on the game's port.
func (s *selector) queries() string {
	if s.onPort == 0 {
		return ""
	}
	return fmt.Sprintf(", %d of them on the game's port, as a server browser's queries are", s.onPort)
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

func (s *selector) candidate(key flowKey, d *capture.Datagram) *candidate {
	c := s.candidates[key]
	if c != nil {
		s.byUse.MoveToFront(c.place)
		return c
	}
	if s.candidates == nil {
		s.candidates = map[flowKey]*candidate{}
	}
	if len(s.ports) > 0 && len(s.candidates) == maxCandidates {
		s.forget(s.byUse.Back().Value.(*candidate))
		s.forgotten++
	}
	c = &candidate{key: key, last: [2]int{bunch.NoID, bunch.NoID}}
	c.first = bytes.Clone(d.Data[:min(len(d.Data), maxFirst)])
	ports := s.ports
	if len(ports) == 0 {
		ports = []int{gamePort}
	}
	c.onPort = slices.Contains(ports, int(key.a.Port())) || slices.Contains(ports, int(key.b.Port()))
	c.place, s.candidates[key] = s.byUse.PushFront(c), c
	return c
}

// judge reports whether h opens channel 0, or shows that c's ids count up.
func (s *selector) judge(c *candidate, h *held, from end) bool {
	g, p := s.decoder.Game, &s.packet
	l := &g.Client.Layout
	h.clean = p.Decode(h.Data, l) == nil
	if h.clean && p.OpensConnection() {
		return true
	}
	if !h.clean && g.Server.Layout != *l {
		l = &g.Server.Layout
		h.clean = p.Decode(h.Data, l) == nil
	}
	if h.Cut && p.ID != bunch.NoID && len(h.Data) > 0 {
		h.clean = true // nothing but its id can be judged
	}
	h.plausible = h.clean && isPlausible(p, h.Data)
	// On the game's port, ids that count show a game even if its packets are malformed.
	if !h.clean && (!c.onPort || p.ID == bunch.NoID) {
		return false
	}
	last := c.last[from]
	step := link.Unwrap(p.ID, last, l.PacketIDs) - last
	h.step = last != bunch.NoID && step > 0 && step <= maxIDStep
	c.last[from] = p.ID
	clean, steps := 0, 0
	for _, h := range c.held {
		if h.clean {
			clean++
		}
		if h.step {
			steps++
		}
	}
	if c.onPort {
		return steps > 0 && c.isPlausible() || steps >= stepsToTake && 2*clean > len(c.held) || steps >= 2*stepsToTake && 2*steps > len(c.held)
	}
	return steps >= stepsToTake && 2*clean > len(c.held) && 3*steps >= clean
}

// isPlausible reports whether a datagram that decodes is unlikely to do so by chance.
func isPlausible(p *bunch.Packet, data []byte) bool {
	const shortestText = 4
	isText := len(data) >= shortestText && !slices.ContainsFunc(data, func(c byte) bool { return c < ' ' || c > '~' })
	return !isText && !slices.ContainsFunc(p.Items, func(it bunch.Item) bool {
		wrongType := it.HasType() && (it.Type > bunch.Voice || (it.Type == bunch.Control) != (it.Channel == 0))
		return !it.IsAck && (it.BareControl || wrongType || it.Bits == 0 && !it.Open && !it.Close)
	})
}

// enqueue puts h in its place by frame.
func (s *selector) enqueue(h *held) {
	if h.queued {
		return
	}
	i := len(s.queue)
	for i > 0 && s.queue[i-1].Frame > h.Frame && h.flow != nil && (s.settling || h != h.flow.held[len(h.flow.held)-1]) {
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
	if flush && !s.settling {
		s.settle()
	}
	for len(s.queue) > 0 {
		h := s.queue[0]
		taken := h.flow == nil || h.flow.taken
		if !taken && !h.spent && !flush && len(s.queue) <= maxWait && h.flow.looksRight() {
			return nil
		}
		if !taken && !h.spent && h.flow.onPort && h.flow.isPlausible() {
			s.take(h.flow)
			continue
		}
		s.queue[0], s.queue = nil, s.queue[1:]
		h.queued = false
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
		balance--
		if h.clean {
			balance += 2
		}
	}
	return balance >= 0
}

// others lists the busiest flows that were not taken, and returns the busiest of all.
func (s *selector) others() (string, *candidate) {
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
	return b.String(), flows[0]
}
