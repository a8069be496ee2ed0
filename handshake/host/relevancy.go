package host

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
)

// How actors come into view and leave it. The figures are our choice.
const (
	scanInterval = 100 * time.Millisecond
	// An actor that a client has may stray this far beyond the radius, for so long, before it is closed.
	margin = 1.25
	linger = 3 * time.Second
)

// sight is where a client looks.
type sight struct {
	focus   *entry // nil if it has every actor. One that is destroyed keeps its last position
	radius  float64
	centre  point // from which distances count, as of the last choice
	crowded bool  // it wants more actors than it has channels for
	choices int
	located []*replica // whose actors have a place, and so may leave the view; some have ended
}

// rank orders the actors that a client wants, for when it cannot have them all. The lowest comes first.
type rank float64

// The ranks below any distance.
const (
	rankOwn rank = iota - 2
	rankEverywhere
)

// View has the client sent only the actors within radius of focus, besides its own, those
// with no location and those whose class is always relevant. A nil focus gives it all again.
func (c *Client) View(focus *world.Actor, radius float64) error {
	e := c.host.level.entries[focus]
	switch {
	case !c.Joined():
		return fmt.Errorf("client %d has not joined, or has left", c.ID)
	case focus != nil && e == nil:
		return ErrDestroyed
	case focus != nil && (radius < 0 || math.IsNaN(radius)):
		return fmt.Errorf("the radius is %v, but must be 0 or more", radius)
	}
	c.view.focus, c.view.radius = e, radius
	c.view.choose()
	return nil
}

// wants says whether the client is to have an actor, and how much. It alone decides that.
func (v *view) wants(e *entry) (rank, bool) {
	switch {
	case e.owner == v.Client:
		return rankOwn, true
	case e.private:
		return 0, false
	case e.isEverywhere(), e == v.focus:
		return rankEverywhere, true
	}
	distance := e.position.distance(v.centre)
	inside := v.focus == nil || distance <= v.radius
	r := v.replicas[e]
	switch {
	case r == nil:
		return rank(distance), inside
	case inside:
		r.strayed = time.Time{}
	case r.open == nil, distance > v.radius*margin:
		return 0, false
	case r.strayed.IsZero():
		r.strayed = v.host.now
	}
	if !inside {
		v.host.rescanSoon()
	}
	return rank(distance / margin), inside || v.host.now.Sub(r.strayed) < linger
}

// aim sets the centre: the focus or, without one, whichever of the client's own actors moved last.
func (v *view) aim() {
	from := v.focus
	if from == nil && len(v.owned) > 0 {
		from = slices.MaxFunc(v.owned, func(a, b *entry) int { return a.moved - b.moved })
	}
	if from != nil {
		v.centre = from.position
	}
}

// capacity is how many channels the world's actors may take.
func (v *view) capacity() int {
	taken := 1 + len(v.byHand)
	for number := range v.host.reserved {
		if number != 0 && !v.byHand[number] {
			taken++
		}
	}
	return v.session.Layout().Channels - taken
}

// consider opens or closes one actor, which is new or has a new owner.
func (v *view) consider(e *entry) {
	if v.focus != nil {
		v.aim()
	}
	rank, wanted := v.wants(e)
	switch r := v.replicas[e]; {
	case r != nil && !wanted:
		v.hide(r)
	case r != nil, !wanted:
	case len(v.replicas) < v.capacity():
		v.show(e)
	default:
		v.crowd()
		if rank == rankOwn {
			v.show(e) // the next choice frees a channel for it
		}
	}
}

func (v *view) crowd() {
	if !v.warned {
		v.remark("some actors wait for a channel, since all %d are in use; the client's own come first, and then the nearest", v.capacity())
	}
	v.crowded, v.warned = true, true
	v.host.rescanSoon()
}

// candidate is an actor that a client wants.
type candidate struct {
	*entry
	rank rank
}

// choose works out afresh which actors the client has.
func (v *view) choose() {
	v.choices++
	var coming []*entry
	for _, c := range v.candidates() {
		if r := v.replicas[c.entry]; r != nil {
			r.chosen = v.choices
		} else {
			coming = append(coming, c.entry)
		}
	}
	var going []*replica
	for _, r := range v.replicas {
		if r.chosen != v.choices {
			going = append(going, r)
		}
	}
	v.exchange(going, coming)
}

// locate lists a replica among those that may leave the view, if it is one.
func (r *replica) locate() {
	v := r.view
	if r.isEverywhere() {
		return
	}
	if len(v.located) > 2*len(v.replicas) {
		v.located = slices.DeleteFunc(v.located, func(r *replica) bool { return r.ended })
	}
	v.located = append(v.located, r)
}

// look is choose for a client with channels to spare, when only places have changed. It
// passes over the actors that are everywhere, of which each player may bring one.
func (v *view) look() {
	v.aim()
	v.located = slices.DeleteFunc(v.located, func(r *replica) bool { return r.ended })
	var going []*replica
	for _, r := range v.located {
		if _, wanted := v.wants(r.entry); !wanted {
			going = append(going, r)
		}
	}
	h := v.host
	h.near = slices.DeleteFunc(h.level.appendNear(h.near[:0], v.centre, v.radius*margin), func(e *entry) bool {
		return e.position.distance(v.centre) > v.radius || v.replicas[e] != nil
	})
	if len(v.replicas)+len(h.near) > v.capacity() {
		v.choose()
		return
	}
	v.exchange(going, h.near)
}

// exchange closes some actors and opens others, each in order.
func (v *view) exchange(going []*replica, coming []*entry) {
	slices.SortFunc(going, func(a, b *replica) int { return a.Number - b.Number })
	for _, r := range going {
		v.hide(r)
		r.dropped = r.dropped || r.open == nil && r.calls == 0
	}
	slices.SortFunc(coming, byNumber)
	for _, e := range coming {
		v.show(e)
	}
}

// candidates returns the actors that the client wants and has channels for. They are valid until any client's next.
func (v *view) candidates() []candidate {
	v.aim()
	h := v.host
	h.near, h.wanted = h.near[:0], h.wanted[:0]
	if v.focus != nil {
		h.near = h.level.appendNear(append(h.near, h.level.everywhere...), v.centre, v.radius*margin)
	} else {
		h.near = slices.AppendSeq(h.near, maps.Values(h.level.entries))
	}
	for _, e := range append(slices.DeleteFunc(h.near, func(e *entry) bool { return e.owner == v.Client }), v.owned...) {
		if rank, ok := v.wants(e); ok {
			h.wanted = append(h.wanted, candidate{e, rank})
		}
	}
	room := max(v.capacity(), len(v.owned))
	if len(h.wanted) <= room {
		v.crowded = false
		return h.wanted
	}
	if !v.crowded {
		v.crowd()
	}
	slices.SortFunc(h.wanted, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.Number-b.Number) })
	return h.wanted[:room]
}

// move notes where an actor now is, if location is a vector.
func (h *Host) move(e *entry, location *actor.Value) {
	if location.Kind() == actor.IsTriple {
		wasEverywhere := e.isEverywhere()
		h.stamp++
		h.level.move(e, location.Triple(), h.stamp)
		for i := 0; wasEverywhere && i < len(e.replicas); i++ {
			e.replicas[i].locate()
		}
		h.rescanSoon()
	}
}

func (h *Host) rescanSoon() {
	if h.scan.place == 0 {
		h.timers.set(&h.scan, h.now.Add(scanInterval))
	}
}

// rescan chooses again for the clients whose actors depend on where things are.
func (h *Host) rescan() {
	for _, c := range slices.Clone(h.joined) {
		switch {
		case !c.Joined():
		case c.view.crowded:
			c.view.choose()
		case c.view.focus != nil:
			c.view.look()
		}
	}
}
