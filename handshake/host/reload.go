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
	if g.Client.Layout != old.Client.Layout || g.Server.Layout != old.Server.Layout {
		return errors.New("[layout] cannot change while serving; restart to use it")
	}
	if err := h.rebind(g); err != nil {
		return err
	}
	if !slices.EqualFunc(g.Vars, old.Vars, func(a, b rules.Var) bool { return slices.Equal(a.Values, b.Values) }) {
		h.turn = 0
	}
	h.reserve()
	for _, c := range h.clients {
		c.Session().SetGame(g)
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

// rebind moves the world to g's classes.
func (h *Host) rebind(g *handshake.Game) error {
	for _, a := range h.level.world.Actors() {
		if g.Catalog.Class(a.Class.Name) == nil {
			return fmt.Errorf("class %s cannot go while actor %d is of it", a.Class.Name, a.Number)
		}
	}
	if len(h.level.entries) == 0 {
		h.cfg.Game, h.level.codec = g, nil
		return nil
	}
	old := h.Codec()
	h.cfg.Game, h.level.codec = g, nil
	for _, a := range h.level.world.Actors() {
		e := h.level.entries[a]
		h.level.unindex(e)
		e.become(h, h.Codec().Class(a.Class.Name), old)
		h.level.index(e)
	}
	return nil
}

// become keeps the values that the new class has a field of the same name and form for.
func (e *entry) become(h *Host, class *actor.Class, old *actor.Codec) {
	renumber := func(ref *actor.Value) {
		if ref.Kind() == actor.IsObject {
			*ref = translate(ref, old, h.Codec())
		}
	}
	archetype := actor.ObjectOf(e.Archetype)
	renumber(&archetype)
	e.Archetype = int(archetype.Int())
	successor := func(f *actor.Field) *actor.Field {
		next := class.Named(f.Name)
		if next == nil || next.Type != f.Type || next.Count != f.Count {
			return nil
		}
		return next
	}
	e.Become(class, func(c *actor.Change) *actor.Field {
		c.Value.References(renumber)
		return successor(c.Field)
	})
	clear(e.slotOf)
	for i := range e.slots {
		s := &e.slots[i]
		for _, value := range s.own {
			value.References(renumber)
		}
		if s.field != nil {
			s.field = successor(s.field)
			e.slotOf[s.slot] = i
		}
	}
}
