package world_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/world"
)

var thing = &actor.Class{Name: "Thing", Handles: 4, Fields: []actor.Field{
	{Handle: 0, Name: "Health", Type: actor.Int},
	{Handle: 1, Name: "Friend", Type: actor.Object},
	{Handle: 2, Name: "Ammo", Type: actor.Int, Count: 2},
	{Handle: 3, Name: "Jump", Type: actor.Call},
}}

func change(field string, value actor.Value) actor.Change {
	return actor.Change{Field: thing.Named(field), Index: actor.None, Value: value}
}

func health(n int64) actor.Change { return change("Health", actor.IntOf(n)) }

// connection gives a world bunches as a connection would.
type connection struct {
	world.World
	roster   channel.Roster[bool]
	sequence int
}

// apply delivers a bunch. Its flags are letters: o for an open, x for a close, c for the client's, v for voice and d for a doubtful one.
func (c *connection) apply(number, packet int, flags string, changes ...actor.Change) *world.Actor {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	b := bunch.Bunch{Channel: number, Open: has("o"), Close: has("x"), Reliable: has("o") || has("x"), Type: bunch.Actor, Bits: 10}
	c.sequence++
	at := link.Place{Side: link.Server, Packet: packet, Sequence: c.sequence}
	body := &actor.Body{Class: thing, Changes: changes}
	switch {
	case has("c"):
		at.Side = link.Client
	case has("v"):
		b.Type = bunch.Voice
	case has("d"):
		body.Doubt = actor.Misfit
	}
	if b.Open {
		body.Spawn = &actor.Spawn{Archetype: 7, Location: actor.TripleOf(1, 2, 3)}
	}
	return c.Apply(&b, c.roster.Follow(&b, at, false), at, body, packet)
}

func values(a *world.Actor) (all []string) {
	for c := range a.Values() {
		all = append(all, c.Field.Name+"="+c.Value.Literal(c.Field).String())
	}
	return all
}

func want(t *testing.T, expected string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != expected {
		t.Errorf("got  %s\nwant %s", text, expected)
	}
}

func TestAChannelThatIsUsedAgainHasANewActor(t *testing.T) {
	var c connection
	var last []string
	c.OnClose = func(a *world.Actor) { last = values(a) }
	first := c.apply(3, 1, "o", health(1))
	c.apply(3, 4, "x", health(2))
	want(t, "[Health=2] false 1 4 true", last, first.Alive(), first.Opened, first.Closed, c.On(3) == nil)
	want(t, "true true true", c.apply(3, 9, "c") == first, c.apply(3, 3, "") == first, c.apply(3, 5, "") == nil)

	second := c.apply(3, 6, "o")
	if c.apply(3, 2, "", health(3)) != nil {
		t.Error("a late bunch of the first actor has reached one")
	}
	want(t, "2 [] 7 [1 2 3] true true", second.Number, values(second), second.Archetype, second.Location.Triple(), c.Actor(2) == second, c.Actor(1) == nil)

	third := c.apply(3, 7, "o")
	want(t, "false 1 [3]", second.Alive(), second.Gaps, []int{c.Actors()[0].Number})
	want(t, "true true", c.apply(4, 8, "ov") == nil, c.On(3) == third)
}

func TestTheNewestPacketSetsAValue(t *testing.T) {
	var c connection
	var heard []int64
	c.OnChange = func(_ *world.Actor, change *actor.Change) { heard = append(heard, change.Value.Int()) }
	a := c.apply(1, 1, "o")
	c.apply(1, 3, "", health(3))
	c.apply(1, 2, "", health(2))
	c.apply(1, 4, "d", health(4))
	want(t, "[Health=3] [3 2] 4 40 1", values(a), heard, a.Bunches, a.Bits, a.Doubtful)
}

func TestReferencesNameActorsAndNotChannels(t *testing.T) {
	var c connection
	var called int
	c.OnChange = func(_ *world.Actor, change *actor.Change) {
		if change.Field.Type == actor.Call {
			_, called = change.Value.Part(0).Actor()
		}
	}
	a := c.apply(1, 1, "o")
	c.apply(5, 2, "o")
	jump := change("Jump", actor.StructOf(actor.ReferenceTo(5, 0)))
	c.apply(1, 3, "", change("Friend", actor.ReferenceTo(5, 0)), jump)
	c.apply(5, 4, "x")
	c.apply(5, 5, "o")
	c.apply(1, 6, "", jump)
	_, friend := a.Get(thing.Named("Friend"), actor.None).Actor()
	want(t, "2 3 2", friend, called, a.Calls()[0].Count)
}

func TestABunchWithoutAnOpen(t *testing.T) {
	var c connection
	want(t, "true", c.apply(1, 1, "", health(1)) == nil)
	c.roster.Miss(&bunch.Bunch{Channel: 1}, link.Place{Side: link.Server}, false)
	a := c.apply(1, 2, "", health(2))
	c.Gap(1)
	want(t, "[Health=2] 0 1", values(a), a.Opened, a.Gaps)

	late := connection{World: world.World{Late: true, Forgetful: true}}
	a = late.apply(1, 1, "", health(1))
	want(t, "Thing []", a.Class.Name, values(a))
}

func TestAServersActor(t *testing.T) {
	var w world.World
	a := w.Spawn(thing)
	ammo := thing.Named("Ammo")
	for _, c := range []actor.Change{{Field: ammo, Index: 1, Value: actor.IntOf(6)}, {Field: ammo, Index: 0, Value: actor.IntOf(5)}, health(1)} {
		a.Set(&c)
	}
	want(t, "[Health=1 Ammo=5 Ammo=6] true", values(a), a.Get(thing.Named("Friend"), actor.None) == nil)

	next := &actor.Class{Name: "Thing", Handles: 1, Fields: []actor.Field{{Name: "Ammo", Type: actor.Int, Count: 2}}}
	a.Become(next, func(c *actor.Change) *actor.Field { return next.Named(c.Field.Name) })
	w.Destroy(a)
	want(t, "[Ammo=5 Ammo=6] 6 0", values(a), a.Get(next.Named("Ammo"), 1).Int(), len(w.Actors()))
}
