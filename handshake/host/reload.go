package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/rules"
)

// SetGame switches every client, present and future, to g's rules and classes. The
// layouts must not change, and each living actor's class must still be there.
func (h *Host) SetGame(g *handshake.Game) error {
	old := h.cfg.Game
	if err := h.mayBecome(g); err != nil {
		return err
	}
	if err := h.rebind(g); err != nil {
		return err
	}
	if !slices.EqualFunc(g.Vars, old.Vars, func(a, b rules.Var) bool { return slices.Equal(a.Values, b.Values) }) {
		h.turn = 0
	}
	h.reserve()
	for _, c := range h.clients {
		if !c.travels {
			c.Session().SetGame(g)
		}
	}
	return nil
}

// mayBecome refuses a game that the open connections could not be read by.
func (h *Host) mayBecome(g *handshake.Game) error {
	old := h.cfg.Game
	samePackets := g.Client.Layout == old.Client.Layout && g.Server.Layout == old.Server.Layout && g.Codec.Binary == old.Codec.Binary
	sameCounts := g.Catalog.Engine == old.Catalog.Engine && g.Catalog.Objects == old.Catalog.Objects && g.Catalog.Names == old.Catalog.Names
	if !samePackets || !sameCounts {
		return errors.New("[layout] cannot change while serving; restart to use it")
	}
	return nil
}

// reserve keeps the world's actors off the channels that rules number by hand.
func (h *Host) reserve() {
	h.reserved = map[int]bool{}
	for _, rule := range h.cfg.Game.Server.Rules {
		for _, send := range rule.Send {
			h.reserved[send.Bunch.Channel] = true
		}
	}
}

// rebind moves the world to g's classes and numbers.
func (h *Host) rebind(g *handshake.Game) error {
	var (
		old, codec *actor.Codec
		archetypes []int
	)
	if len(h.level.entries) > 0 {
		old, codec = h.Codec(), handshake.NewWire(g).Actors()
	}
	for _, a := range h.level.world.Actors() {
		class := codec.Class(a.Class.Name)
		if class == nil {
			return fmt.Errorf("class %s cannot go while actor %d is of it", a.Class.Name, a.Number)
		}
		number, ok := renumber(h.level.entries[a], class, old, codec)
		if !ok {
			return fmt.Errorf("actor %d, a %s, would have no object number", a.Number, a.Class.Name)
		}
		archetypes = append(archetypes, number)
	}
	h.cfg.Game, h.level.codec = g, codec
	for i, a := range h.level.world.Actors() {
		a.Archetype = archetypes[i]
		e := h.level.entries[a]
		h.level.unindex(e)
		e.become(h, h.Codec().Class(a.Class.Name), old)
		h.level.index(e)
	}
	return nil
}

// renumber returns the object that an actor's open names under another codec.
func renumber(e *entry, class *actor.Class, old, codec *actor.Codec) (int, bool) {
	ref := actor.ObjectOf(e.Archetype)
	if ref = translate(&ref, old, codec); ref.Kind() == actor.IsObject {
		if made := codec.Archetype(int(ref.Int()), actor.None).Class; made != nil && made.Name == class.Name {
			return int(ref.Int()), true
		}
	}
	number, ok := codec.Spawns(class)
	return number, ok && e.placed == class.Placed
}

// become keeps the values that the new class has a field of the same name and form for.
func (e *entry) become(h *Host, class *actor.Class, old *actor.Codec) {
	adopt := func(ref *actor.Value) {
		if ref.Kind() == actor.IsObject {
			*ref = translate(ref, old, h.Codec())
		}
	}
	successor := func(f *actor.Field) *actor.Field {
		next := class.Named(f.Name)
		if next == nil || next.Type != f.Type || next.Count != f.Count {
			return nil
		}
		return next
	}
	e.Become(class, func(c *actor.Change) *actor.Field {
		c.Value.References(adopt)
		return successor(c.Field)
	})
	clear(e.slotOf)
	for i := range e.slots {
		s := &e.slots[i]
		for _, value := range s.own {
			value.References(adopt)
		}
		if s.field != nil {
			s.field = successor(s.field)
			e.slotOf[s.slot] = i
		}
	}
}
