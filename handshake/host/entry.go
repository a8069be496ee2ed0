package host

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
)

// entry is what the host knows of an actor, beyond its values.
type entry struct {
	*world.Actor
	owner    *Client
	private  bool
	placed   bool
	rotation *actor.Field // the form of the rotation in its open, if that has one

	position point // where it was last put for all clients
	moved    int   // the host's stamp at that time, or 0 if it has no location

	replicas []*replica // of the clients that have it
	slots    []setting  // the properties that have been set for anyone
	slotOf   map[slot]int
	referees map[*entry]bool // that its values refer to, or have
	referers map[*entry]bool // the other way round
}

// slot is a property, or one element of it. Its field is nil once a reload has taken that away.
type slot struct {
	field *actor.Field
	index int
}

// setting is what is kept for a slot, besides the value that all clients share.
type setting struct {
	slot
	isLocation bool
	own        map[*Client]*actor.Value // the values for single clients, whether they have the actor now or not
	shared     encoding
}

// setting returns the number of a slot, which it adds if need be.
func (e *entry) setting(s slot) int {
	i, known := e.slotOf[s]
	if !known {
		i = len(e.slots)
		e.slots = append(e.slots, setting{slot: s, isLocation: strings.EqualFold(s.field.Name, "Location")})
		e.slotOf[s] = i
	}
	return i
}

func (e *entry) setOwner(c *Client) {
	if e.owner != nil {
		e.owner.owned = without(e.owner.owned, e)
	}
	if e.owner = c; c != nil {
		c.owned = append(c.owned, e)
	}
}

// without removes one element, if it is there.
func without[T comparable](all []T, one T) []T {
	if i := slices.Index(all, one); i >= 0 {
		return slices.Delete(all, i, i+1)
	}
	return all
}

func byNumber(a, b *entry) int { return a.Number - b.Number }

// header returns what the actor's open says before its fields.
func (e *entry) header(archetype int, location, rotation *actor.Value) *actor.Spawn {
	s := &actor.Spawn{Archetype: archetype, RotatedBy: e.rotation, PlayerIndex: actor.None}
	if !e.placed {
		s.Location = *location
	}
	if !e.placed && location.Kind() == actor.Absent {
		s.Location = actor.TripleOf(0, 0, 0)
	}
	if e.rotation != nil && e.rotation.Type == actor.Rotator {
		s.Rotation = *rotation
	}
	if e.Class.PlayerIndex {
		s.PlayerIndex = 0
	}
	return s
}

// clear makes a reference to e one to none.
func (e *entry) clear(ref *actor.Value) {
	if e.isTarget(ref) {
		*ref = Ref(nil)
	}
}

func (e *entry) isTarget(ref *actor.Value) bool {
	_, number := ref.Actor()
	return ref.Kind() == actor.IsActor && number == e.Number
}
