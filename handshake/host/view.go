package host

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// The limits of what waits for one client. They are our choice.
const (
	maxCalls  = 1 << 13       // reliable ones, and as many unreliable; more are dropped and counted
	maxOrders = 4 * maxActors // with opens and closes; past it the client is closed
)

// view is what one client has of the world, and what it has yet to be sent.
type view struct {
	*Client
	seat                 int              // its place among each entry's replicas
	byChannel            map[int]*replica // until the channel is free again
	fresh                int              // the lowest channel that has never been used
	freed                []int            // oldest first
	orders               []order
	reliable, unreliable int        // calls among orders
	dirty                []*replica // that have properties to send, longest waiting first
	flights              []flight

	rounds  int
	pass    int  // counts the passes over orders
	room    int  // bits that this round may still spend
	short   bool // the last round ran out of room
	starved bool // an open is waiting for a channel
	warned  bool // of that
	packer  packer
}

// replica is one actor on one client.
type replica struct {
	*entry
	channel int // 0 until it is opened
	open    *link.Receipt
	close   *link.Receipt
	ended   bool // its close has been ordered
	dropped bool // it will never be opened
	listed  bool // it is among the dirty

	props   []prop // by the entry's slots
	unsent  []int  // of those, the ones to send, longest waiting first
	few     [2]int // unsent's first memory, which spares most updates a cache miss
	calls   int    // on it, that wait
	named   int    // calls that wait, and refer to it
	pins    int    // reliable bunches in flight that are on its channel, or refer to it
	blocked int    // the last pass in which a call on it had to wait
}

// prop is how far one property has come. Its numbers are the host's stamps.
type prop struct {
	own                  *actor.Value // the value for this client alone
	changed, sent, acked int
	unsent               bool
}

// version is a property at one of its values.
type version struct{ slot, stamp int }

// order is an open, a call or a close that has yet to be sent.
type order struct {
	*replica
	isOpen bool
	call   *actor.Change
	names  []*replica // that the call refers to
	awaits []version  // that must be acked first
}

// flight is a bunch whose ack is awaited.
type flight struct {
	*replica
	receipt *link.Receipt
	carries []version
	pinned  []*replica
}

// newView gives c the lowest seat that is free.
func (h *Host) newView(c *Client) *view {
	taken := make([]bool, len(h.joined)+1)
	for _, other := range h.joined {
		if other.view.seat < len(taken) {
			taken[other.view.seat] = true
		}
	}
	return &view{Client: c, seat: slices.Index(taken, false), byChannel: map[int]*replica{}, fresh: 1}
}

// replicaFor returns the client's copy of an actor, or nil. e may be nil.
func (v *view) replicaFor(e *entry) *replica {
	if e == nil || v.seat >= len(e.replicas) {
		return nil
	}
	return e.replicas[v.seat]
}

// vacate frees the client's seat.
func (v *view) vacate() {
	for _, e := range v.host.entries {
		if v.replicaFor(e) != nil {
			e.replicas[v.seat] = nil
		}
	}
}

// busy reports whether the next round has work for the client.
func (v *view) busy() bool { return len(v.orders)+len(v.dirty)+len(v.flights) > 0 }

// callsLike returns the count of the waiting calls that are as reliable as f.
func (v *view) callsLike(f *actor.Field) *int {
	if f.Reliable {
		return &v.reliable
	}
	return &v.unreliable
}

func (r *replica) isOpen() bool { return r.open != nil && r.open.Acked() }

// value returns what the client is to have in a slot. It is absent if there is none.
func (r *replica) value(i int) *actor.Value {
	s := r.slots[i]
	var value *actor.Value
	switch {
	case s.field == nil:
	case i < len(r.props) && r.props[i].own != nil:
		value = r.props[i].own
	default:
		value = r.Get(s.field, s.index)
	}
	if value == nil {
		return new(actor.Value)
	}
	return value
}

// show orders the open of an actor, if the client is to have it.
func (v *view) show(e *entry) {
	if e.private && e.owner != v.Client {
		return
	}
	r := &replica{entry: e}
	r.unsent = r.few[:0]
	for len(e.replicas) <= v.seat {
		e.replicas = append(e.replicas, nil)
	}
	e.replicas[v.seat] = r
	for i, s := range e.slots {
		if s.field != nil && e.Get(s.field, s.index) != nil {
			v.mark(r, i, v.host.stamp)
		}
	}
	v.order(order{replica: r, isOpen: true})
}

// hide orders the close of an actor, if the client has it.
func (v *view) hide(e *entry) {
	r := v.replicaFor(e)
	if r == nil {
		return
	}
	e.replicas[v.seat] = nil
	r.ended = true
	// A private actor lives on with its next owner, whose values this client must not see.
	for i := range r.props {
		if e.Alive() {
			r.props[i].own = new(r.value(i).Clone())
		}
	}
	v.order(order{replica: r})
}

// mark notes that a property has changed.
func (v *view) mark(r *replica, i, stamp int) {
	for len(r.props) <= i {
		r.props = append(r.props, prop{})
	}
	r.props[i].changed = stamp
	v.enlist(r, i)
}

func (v *view) enlist(r *replica, i int) {
	if !r.props[i].unsent {
		r.props[i].unsent = true
		r.unsent = append(r.unsent, i)
	}
	if !r.listed {
		r.listed = true
		v.dirty = append(v.dirty, r)
	}
	v.host.wake()
}

func (v *view) call(r *replica, c *actor.Change) {
	if *v.callsLike(c.Field) >= maxCalls {
		v.remark("dropped %s: %d calls are waiting for the client already", c.Field.Name, maxCalls)
		return
	}
	o := order{replica: r, call: c}
	c.Value.References(func(ref *actor.Value) {
		target := v.replicaOf(ref)
		if target != nil {
			o.names = append(o.names, target)
			target.named++
		}
	})
	for i, p := range r.props {
		if c.Field.Reliable && p.acked < p.changed {
			o.awaits = append(o.awaits, version{i, p.changed})
		}
	}
	r.calls++
	*v.callsLike(c.Field)++
	v.order(o)
}

// replicaOf returns the client's copy of the actor that ref refers to, or nil.
func (v *view) replicaOf(ref *actor.Value) *replica {
	if ref.Kind() != actor.IsActor {
		return nil
	}
	return v.replicaFor(v.host.target(ref))
}

func (v *view) order(o order) {
	if len(v.orders) >= maxOrders {
		v.Session().Abort("the client does not keep up with the world")
		return
	}
	v.orders = append(v.orders, o)
	v.host.wake()
}

// allocate returns a free channel, or 0. The one that has been free longest is
// the least likely to have a stray bunch of its last actor under way.
func (v *view) allocate() int {
	for v.fresh < v.session.Layout().Channels {
		v.fresh++
		if !v.host.reserved[v.fresh-1] && !v.byHand[v.fresh-1] {
			return v.fresh - 1
		}
	}
	for len(v.freed) > 0 {
		channel := v.freed[0]
		v.freed = v.freed[1:]
		if !v.host.reserved[channel] && !v.byHand[channel] {
			return channel
		}
	}
	return 0
}

// land takes what has become of the bunches in flight.
func (v *view) land() {
	v.flights = slices.DeleteFunc(v.flights, func(f flight) bool {
		switch {
		case f.receipt.Acked():
			v.acked(&f)
		case f.receipt.Lost():
			v.lost(&f)
		default:
			return false
		}
		return true
	})
}

func (v *view) acked(f *flight) {
	for _, carried := range f.carries {
		p := &f.props[carried.slot]
		p.acked = max(p.acked, carried.stamp)
	}
	for _, r := range f.pinned {
		r.pins--
		if r.pins == 0 && r.close != nil {
			delete(v.byChannel, r.channel)
			v.freed = append(v.freed, r.channel)
		}
	}
}

func (v *view) lost(f *flight) {
	for _, carried := range f.carries {
		p := &f.props[carried.slot]
		if p.sent == carried.stamp && p.acked < carried.stamp {
			v.enlist(f.replica, carried.slot)
		}
	}
}
