package host

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// The limits of what waits for one client. They are our choice.
const (
	maxCalls  = 1 << 13       // reliable ones, past which the client is closed; and as many unreliable, past which they are dropped
	maxOrders = 4 * maxActors // with opens and closes; past it the client is closed
)

// view is what one client has of the world, and what it has yet to be sent.
type view struct {
	*Client
	sight
	replicas             map[*entry]*replica // the actors that it is to have
	leaving              map[*entry]*replica // those that it is not, until their close is acked
	byChannel            map[int]*replica    // until the channel is free again
	fresh                int                 // the lowest channel that has never been used
	freed                []int               // oldest first
	orders               []order
	reliable, unreliable int        // calls among orders
	dirty                []*replica // that have properties to send, longest waiting first
	flights              []flight
	strays               strays

	rounds  int
	roundAt time.Duration // of the host's uptime, at the last of them
	pass    int           // counts the passes over orders
	room    int           // bits that this round may still spend
	opens   int           // of other clients' actors, that it may still send
	short   bool          // the last round ran out of room
	starved bool          // an open is waiting for a channel
	warned  bool          // that channels have run out
	packer  packer

	maxPayload int // bits; a layout does not change under a client
}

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

func newView(c *Client) *view {
	return &view{
		Client: c, replicas: map[*entry]*replica{}, leaving: map[*entry]*replica{}, byChannel: map[int]*replica{}, fresh: 1,
		maxPayload: c.session.Layout().MaxPayload(),
	}
}

// vacate takes the client out of the level's actors.
func (v *view) vacate() {
	for _, r := range v.replicas {
		r.unseat()
	}
	for _, e := range v.host.level.entries {
		for i := range e.slots {
			delete(e.slots[i].own, v.Client)
		}
	}
}

// busy reports whether the next round has work for the client.
func (v *view) busy() bool { return len(v.orders)+len(v.dirty)+len(v.flights) > 0 || v.hasStrays() }

// callsLike returns the count of the waiting calls that are as reliable as f.
func (v *view) callsLike(f *actor.Field) *int {
	if f.Reliable {
		return &v.reliable
	}
	return &v.unreliable
}

// show orders the open of an actor, with its values as they now are.
func (v *view) show(e *entry) {
	r := &replica{entry: e, view: v, seat: len(e.replicas), follows: v.leaving[e]}
	r.unsent = r.few[:0]
	e.replicas, v.replicas[e] = append(e.replicas, r), r
	r.locate()
	for i := range e.slots {
		if r.value(i).Kind() != actor.Absent {
			v.mark(r, i, v.host.stamp)
		}
	}
	v.order(order{replica: r, isOpen: true})
	v.resendReferences(e)
}

// hide orders the close of an actor.
func (v *view) hide(r *replica) {
	r.unseat()
	delete(v.replicas, r.entry)
	r.ended = true
	if r.Alive() {
		// It lives on, perhaps with another owner, and this client must not see its later values.
		last := make([]actor.Value, len(r.slots))
		for i := range last {
			last[i] = r.value(i).Clone()
		}
		r.last, v.leaving[r.entry] = last, r
	}
	v.order(order{replica: r})
	v.resendReferences(r.entry)
}

// letGo forgets a replica that is gone.
func (v *view) letGo(r *replica) {
	switch {
	case v.leaving[r.entry] != r:
	case r.follows != nil && !r.follows.isGone():
		v.leaving[r.entry] = r.follows
	default:
		delete(v.leaving, r.entry)
	}
}

// resendReferences has the client sent every property that refers to target again.
func (v *view) resendReferences(target *entry) {
	if len(target.referers) == 0 {
		return
	}
	v.host.stamp++
	for _, e := range slices.SortedFunc(maps.Keys(target.referers), byNumber) {
		r := v.replicas[e]
		for i := 0; r != nil && i < len(r.props); i++ {
			refers := false
			r.value(i).References(func(ref *actor.Value) { refers = refers || target.isTarget(ref) })
			if refers {
				v.mark(r, i, v.host.stamp)
			}
		}
	}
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
	switch full := *v.callsLike(c.Field) >= maxCalls; {
	case full && c.Field.Reliable:
		v.Session().Abort(fmt.Sprintf("the client does not keep up: %d reliable calls wait for it", maxCalls))
		return
	case full:
		v.remark("dropped %s: %d unreliable calls are waiting for the client already", c.Field.Name, maxCalls)
		return
	}
	o := order{replica: r, call: c}
	c.Value.References(func(ref *actor.Value) {
		if target := v.replicaOf(ref); target != nil {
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
	return v.replicas[v.host.target(ref)]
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
	v.reviewStrays()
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
			v.letGo(r)
		}
	}
}

func (v *view) lost(f *flight) {
	v.strays.all = append(v.strays.all, stray{*f, v.host.Uptime()})
	for _, carried := range f.carries {
		if p := &f.props[carried.slot]; p.sent == carried.stamp && p.acked < carried.stamp {
			v.enlist(f.replica, carried.slot)
		}
	}
}
