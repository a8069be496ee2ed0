package host

import (
	"fmt"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
)

// Audience narrows who is sent a change. The zero value does not.
type Audience struct {
	// To alone is sent it. A property keeps that value for it until it is next set for all.
	To *Client
	// Skip is not sent a property, as when that is its own move.
	Skip *Client
}

// Set gives a property a new value, for every client.
func (h *Host) Set(a *world.Actor, property string, value actor.Value) error {
	return h.changeNamed(a, property, value)
}

// Call calls a function on the actor's owner or, if it has none, on every client.
func (h *Host) Call(a *world.Actor, function string, args ...actor.Value) error {
	return h.changeNamed(a, function, actor.StructOf(args...))
}

func (h *Host) changeNamed(a *world.Actor, name string, value actor.Value) error {
	f := a.Class.Named(name)
	if f == nil {
		return fmt.Errorf("%s has no field %q", a.Class.Name, name)
	}
	return h.Change(a, &actor.Change{Field: f, Index: actor.None, Value: value}, Audience{})
}

// Check reports why a change of an actor of that class could not be sent, or nil.
func (h *Host) Check(class *actor.Class, c *actor.Change) error {
	if class.Field(c.Field.Handle) != c.Field {
		return fmt.Errorf("%s has no such field as %s", class.Name, c.Field.Name)
	}
	trial := h.trial(class)
	if err := trial.Append(c); err != nil {
		return err
	}
	if trial.Writer.Len() > trial.Layout.MaxPayload() {
		return fmt.Errorf("%s: %d bits are too long for a bunch, which holds %d", c.Field.Name, trial.Writer.Len(), trial.Layout.MaxPayload())
	}
	return nil
}

// Change is [Host.Set] or [Host.Call] in full: for an element of an array, or for some clients only.
func (h *Host) Change(a *world.Actor, c *actor.Change, who Audience) error {
	e := h.level.entries[a]
	if e == nil {
		return ErrDestroyed
	}
	if err := h.Check(a.Class, c); err != nil {
		return err
	}
	own := actor.Change{Field: c.Field, Index: c.Index, Value: c.Value.Clone()}
	if c.Field.Count == 0 {
		own.Index = actor.None
	}
	h.stamp++
	if c.Field.Type == actor.Call {
		e.call(&own, who)
	} else {
		h.set(e, &own, who)
	}
	return nil
}

// audience returns the actor's replicas on one client, or with nil on all.
func (e *entry) audience(to *Client) []*replica {
	switch {
	case to == nil:
		return e.replicas
	case to.Joined() && to.view.replicas[e] != nil:
		return []*replica{to.view.replicas[e]}
	}
	return nil
}

func (e *entry) call(c *actor.Change, who Audience) {
	if who.To == nil {
		who.To = e.owner
	}
	for _, r := range slices.Clone(e.audience(who.To)) {
		if r.view.Client != who.Skip {
			r.view.call(r, c)
		}
	}
}

func (h *Host) set(e *entry, c *actor.Change, who Audience) {
	c.Value.References(func(ref *actor.Value) { h.link(e, ref) })
	i := e.setting(slot{c.Field, c.Index})
	switch s := &e.slots[i]; {
	case who.To == nil:
		e.Set(c)
		s.own, s.shared.class = nil, nil
		if s.isLocation {
			h.move(e, &c.Value)
		}
	case !who.To.Joined():
	case s.own == nil:
		s.own = map[*Client]*actor.Value{who.To: &c.Value}
	default:
		s.own[who.To] = &c.Value
	}
	for _, r := range e.audience(who.To) {
		if r.view.Client != who.Skip || r.open == nil {
			r.view.mark(r, i, h.stamp)
		}
	}
}

// link notes that e refers to an actor, or makes the reference none if that has been destroyed.
func (h *Host) link(e *entry, ref *actor.Value) {
	if ref.Kind() != actor.IsActor {
		return
	}
	target := h.target(ref)
	if target == nil {
		*ref = Ref(nil)
		return
	}
	*ref = Ref(target.Actor)
	e.referees[target], target.referers[e] = true, true
}

func (h *Host) target(ref *actor.Value) *entry {
	_, number := ref.Actor()
	return h.level.entries[h.level.world.Actor(number)]
}
