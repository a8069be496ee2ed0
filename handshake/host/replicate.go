package host

import (
	"slices"
	"time"
)

// How a server with many clients saves its time. The figures are our choice.
const (
	// roundOpens bounds the opens of one round, so that moves are still answered while hundreds
	// join at once. Each client gets its own actors and one more in any case.
	roundOpens = 256
	// Datagrams cost more than their contents. So past so many clients, properties wait a while for a call to share one with.
	manyClients = 32
	gathering   = 50 * time.Millisecond
)

// wake schedules a round of replication, if none is.
func (h *Host) wake() {
	if h.round.place != 0 {
		return
	}
	at := h.lastTick.Add(tickInterval)
	if at.Before(h.now) {
		at = h.now
	}
	h.timers.set(&h.round, at)
}

// replicate is one round for every client.
func (h *Host) replicate() {
	h.lastTick, h.opens = h.now, 0
	for _, c := range slices.Clone(h.joined) {
		v := c.view
		if v == nil || !v.busy() {
			continue
		}
		h.wake()
		if len(h.joined) > manyClients && len(v.orders) == 0 && h.uptime-v.roundAt < gathering {
			continue
		}
		if !c.session.Closing() {
			v.replicate()
		}
		h.serve(c)
	}
}

// replicate spends the client's rate: first on its own actors, then on opens, calls
// and closes, and then on the rest. While that is not enough for all, every fourth
// round starts with each of the last two, so that nothing starves.
func (v *view) replicate() {
	v.land()
	v.room = v.session.Room(v.host.now)
	if v.room <= 0 {
		return
	}
	v.rounds, v.roundAt = v.rounds+1, v.host.uptime
	v.opens = max(1, roundOpens-v.host.opens)
	switch {
	case !v.short:
	case v.rounds%4 == 1:
		v.sendOrders(false)
	case v.rounds%4 == 3:
		v.sendDirty(false)
	}
	v.sendDirty(true)
	if v.short || v.starved {
		v.sendOrders(true)
	}
	v.sendOrders(false)
	v.sendDirty(false)
	v.short = v.room <= 0
}

// sendDirty sends the properties of the client's own actors, or of the others.
func (v *view) sendDirty(own bool) {
	waiting := v.dirty[:0]
	var served []*replica // that still have some, and go to the back
	for _, r := range v.dirty {
		if r.dropped || r.close != nil {
			r.listed = false
			continue
		}
		due := v.room > 0 && (r.owner == v.Client) == own && r.isOpen()
		if due {
			v.sendProperties(r)
		}
		switch {
		case len(r.unsent) == 0:
			r.listed = false
		case due:
			served = append(served, r)
		default:
			waiting = append(waiting, r)
		}
	}
	clear(v.dirty[len(waiting):])
	v.dirty = waiting
	v.dirty = append(v.dirty, served...)
}

// sendOrders sends, in order, the opens, calls and closes that need not wait.
func (v *view) sendOrders(ownOnly bool) {
	v.pass++
	starved := v.starved
	v.starved = starved && ownOnly
	v.orders = slices.DeleteFunc(v.orders, func(o order) bool {
		var done bool
		switch {
		case v.room <= 0 || ownOnly && o.owner != v.Client:
		case o.isOpen:
			done = v.tryOpen(o.replica)
		case o.call != nil:
			done = v.tryCall(&o)
		default:
			done = v.tryClose(o.replica, starved)
		}
		return done
	})
	const few = 16
	if len(v.orders) == 0 && cap(v.orders) > few {
		v.orders = nil // a join orders every actor at once
	}
}

func (v *view) tryOpen(r *replica) bool {
	for r.follows != nil && r.follows.isGone() {
		r.follows = r.follows.follows
	}
	if r.dropped || r.follows != nil || v.opens <= 0 && r.owner != v.Client {
		return r.dropped
	}
	r.channel = v.allocate()
	switch {
	case r.channel != 0:
		v.sendOpen(r)
		v.opens--
		v.host.opens++
	case r.ended:
		r.dropped = true // it came and went while every channel was taken
	default:
		v.starved = true
		return false
	}
	return true
}

func (v *view) tryCall(o *order) bool {
	r, reliable := o.replica, o.call.Field.Reliable
	ready := r.isOpen() && !slices.ContainsFunc(o.names, func(target *replica) bool { return !target.isOpen() && !target.dropped })
	if reliable && !r.dropped {
		unacked := slices.ContainsFunc(o.awaits, func(want version) bool { return r.props[want.slot].acked < want.stamp })
		if !ready || unacked || r.blocked == v.pass || v.session.Stalled(r.channel) {
			r.blocked = v.pass
			return false
		}
	}
	if ready {
		v.sendCall(o, reliable)
	}
	r.calls--
	*v.callsLike(o.call.Field)--
	for _, target := range o.names {
		target.named--
	}
	return true
}

// tryClose lets the calls that were made before go first. Those that only name
// the actor get none instead, if they would keep an open from its channel.
func (v *view) tryClose(r *replica, starved bool) bool {
	if r.dropped {
		v.letGo(r)
		return true
	}
	if r.open == nil || r.calls > 0 || r.named > 0 && !starved {
		return false
	}
	if r.isOpen() {
		v.sendProperties(r)
	}
	v.sendClose(r)
	return true
}
