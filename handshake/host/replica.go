package host

import (
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// replica is one actor on one client. What every update needs comes first, so that it takes few cache lines.
type replica struct {
	*entry
	view    *view
	close   *link.Receipt
	opened  bool          // its open is known to be acked
	ended   bool          // its close has been ordered
	dropped bool          // it will never be opened
	listed  bool          // it is among the dirty
	channel int           // 0 until it is opened
	props   []prop        // by the entry's slots
	unsent  []int         // of those, the ones to send, longest waiting first
	few     [2]int        // unsent's first memory
	last    []actor.Value // by slot, once it has ended while its actor lives on

	open    *link.Receipt
	seat    int       // its place among the entry's replicas
	follows *replica  // the same actor's last one, whose close must be acked before this is opened
	strayed time.Time // since when it has been just out of view
	chosen  int       // the last choice that kept it
	calls   int       // on it, that wait
	named   int       // calls that wait, and refer to it
	pins    int       // reliable bunches in flight that are on its channel, or refer to it
	blocked int       // the last pass in which a call on it had to wait
}

// prop is how far one property has come. Its numbers are the host's stamps.
type prop struct {
	changed, sent, acked int
	sentAt               time.Duration // of the host's uptime
	unsent               bool
}

// version is a property at one of its values.
type version struct{ slot, stamp int }

func (r *replica) unseat() {
	last := r.replicas[len(r.replicas)-1]
	r.replicas[r.seat], last.seat = last, r.seat
	r.replicas = slices.Delete(r.replicas, len(r.replicas)-1, len(r.replicas))
}

func (r *replica) isOpen() bool {
	r.opened = r.opened || r.open != nil && r.open.Acked()
	return r.opened
}

// isGone reports whether the client has let go of it, or never had it.
func (r *replica) isGone() bool { return r.dropped || r.close != nil && r.close.Acked() }

// own returns the value in a slot that is for this client alone, or nil.
func (r *replica) own(i int) *actor.Value {
	switch {
	case r.last == nil:
		return r.slots[i].own[r.view.Client]
	case i < len(r.last):
		return &r.last[i]
	}
	return new(actor.Value)
}

// value returns what the client is to have in a slot. It is absent if there is none.
func (r *replica) value(i int) *actor.Value {
	s := &r.slots[i]
	var value *actor.Value
	if s.field != nil {
		if value = r.own(i); value == nil {
			value = r.Get(s.field, s.index)
		}
	}
	if value == nil {
		return new(actor.Value)
	}
	return value
}

// pose returns the value that an open's header has for Location or Rotation: the property's, or else the first.
func (r *replica) pose(name string, first *actor.Value) *actor.Value {
	for i := range r.slots {
		if s := &r.slots[i]; s.field != nil && strings.EqualFold(s.field.Name, name) && r.value(i).Kind() == actor.IsTriple {
			return r.value(i)
		}
	}
	return first
}
