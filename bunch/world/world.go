// Package world holds the actors of one connection or of one server, each with
// its identity and its typed state. It does no I/O.
//
// To follow a connection, give [World.Apply] each actor bunch in the order of
// delivery. To run a server, use [World.Spawn] and [World.Destroy].
package world

import (
	"cmp"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/internal/channels"
	"github.com/furytool/furytool/bunch/link"
)

// World is a set of living actors. The zero value is empty, and ready for use.
type World struct {
	// Late says that the connection's start was not seen, so that a channel may hold an actor whose open was not.
	Late bool
	// Forgetful keeps no values and counts no calls, for a caller that wants only to hear of them.
	Forgetful bool
	// These hear of what Apply does, and may be nil. A closed actor has its values
	// until OnClose returns. A change's references have their actors' numbers.
	OnClose  func(*Actor)
	OnChange func(*Actor, *actor.Change)

	count    int
	living   []*Actor               // by number
	channels channels.Table[*Actor] // the last on each, which may have closed
	scratch  actor.Change
}

// Actors returns the living actors, oldest first. The slice is valid until one comes or goes.
func (w *World) Actors() []*Actor { return w.living }

func (w *World) index(number int) (int, bool) {
	return slices.BinarySearchFunc(w.living, number, func(a *Actor, n int) int { return cmp.Compare(a.Number, n) })
}

// Actor returns the living actor of that number, or nil.
func (w *World) Actor(number int) *Actor {
	i, ok := w.index(number)
	if !ok {
		return nil
	}
	return w.living[i]
}

// On returns the living actor on a channel, or nil.
func (w *World) On(number int) *Actor {
	if last := w.channels.Find(number); last != nil && *last != nil && !(*last).gone {
		return *last
	}
	return nil
}

// Spawn adds an actor, whose class may be nil.
func (w *World) Spawn(class *actor.Class) *Actor {
	w.count++
	a := &Actor{Number: w.count, Class: class, Archetype: actor.None}
	w.living = append(w.living, a)
	return a
}

// Destroy removes an actor. It keeps its values.
func (w *World) Destroy(a *Actor) {
	if i, ok := w.index(a.Number); ok {
		w.living = slices.Delete(w.living, i, i+1)
	}
	a.gone = true
}

// Gap notes that reliable bunches of a channel were never seen.
func (w *World) Gap(number int) {
	if a := w.On(number); a != nil {
		a.Gaps++
	}
}

// Apply takes one delivered bunch, with what is understood of it, and returns
// the actor that it is for, or nil. frame is the caller's own measure of when.
func (w *World) Apply(b *bunch.Bunch, life channel.Life, at link.Place, body *actor.Body, frame int) *Actor {
	if life.Type != bunch.Actor {
		return nil
	}
	a := w.actorFor(b, life, body, frame)
	if a == nil {
		return nil
	}
	a.Bunches++
	a.Bits += b.Bits
	if body != nil && body.Doubt != 0 {
		a.Doubtful++
	}
	if body != nil && body.Doubt == 0 && (a.Class == nil || body.Class == a.Class) {
		a.Class = body.Class
		for i := range body.Changes {
			w.change(a, &body.Changes[i], at)
		}
	}
	if b.Close && !a.gone {
		w.close(a, frame)
	}
	return a
}

func (w *World) actorFor(b *bunch.Bunch, life channel.Life, body *actor.Body, frame int) *Actor {
	last, _ := w.channels.Get(b.Channel)
	a := *last
	isLiving := a != nil && !a.gone
	switch {
	case b.Open:
		if isLiving {
			a.Gaps++ // its close was not seen
			w.close(a, frame)
		}
		*last = w.open(b.Channel, life, body, frame)
	case life.Standing == channel.Closed:
		return nil
	case isLiving && a.life == 0 && !life.Opened, a != nil && a.life == life.Number:
		a.life = life.Number
	case !isLiving && !life.Opened && (life.Gapped || a == nil && w.Late):
		*last = w.open(b.Channel, life, nil, 0)
	default:
		return nil
	}
	return *last
}

func (w *World) open(number int, life channel.Life, body *actor.Body, frame int) *Actor {
	a := w.Spawn(nil)
	a.Channel, a.Opened, a.life = number, frame, life.Number
	if body != nil && body.Spawn != nil && body.Doubt != actor.NoActor {
		a.Class, a.Archetype = body.Class, body.Spawn.Archetype
	}
	if body != nil && body.Spawn != nil && body.Doubt == 0 {
		a.Location.Set(&body.Spawn.Location)
		a.Rotation.Set(&body.Spawn.Rotation)
	}
	return a
}

func (w *World) close(a *Actor, frame int) {
	a.Closed = frame
	w.Destroy(a)
	if w.OnClose != nil {
		w.OnClose(a)
	}
	a.keys, a.values = nil, nil
	a.calls = nil
}

// change applies a property, unless a newer packet has set it, or counts a call.
func (w *World) change(a *Actor, c *actor.Change, at link.Place) {
	into := &w.scratch
	switch {
	case a.gone, w.Forgetful:
	case c.Field.Type == actor.Call:
		a.count(c.Field)
	default:
		if v, existed := a.slot(c.Field, c.Index); !existed || v.side != at.Side || v.packet <= at.Packet {
			into = v.Change
			v.side, v.packet = at.Side, at.Packet
		}
	}
	if into == &w.scratch && w.OnChange == nil {
		return
	}
	if into == &w.scratch && !refersToActors(&c.Value) {
		w.OnChange(a, c)
		return
	}
	into.Field, into.Index = c.Field, c.Index
	into.Bits = c.Bits
	into.Value.Set(&c.Value)
	if c.Value.Kind() >= actor.IsActor {
		into.Value.References(w.resolve)
	}
	if w.OnChange != nil {
		w.OnChange(a, into)
	}
}

func refersToActors(d *actor.Value) bool {
	for i := range d.Parts() {
		if refersToActors(d.Part(i)) {
			return true
		}
	}
	return d.Kind() == actor.IsActor
}

func (w *World) resolve(ref *actor.Value) {
	if number, _ := ref.Actor(); ref.Kind() == actor.IsActor && w.On(number) != nil {
		*ref = actor.ReferenceTo(number, w.On(number).Number)
	}
}
