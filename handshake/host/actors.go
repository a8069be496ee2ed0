package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
)

// maxActors bounds the living actors. A client sees as many of them as it has channels for.
const maxActors = 1 << 15

// ErrDestroyed is returned for an actor that is no longer in the world.
var ErrDestroyed = errors.New("the actor has been destroyed")

// Ref returns a reference to an actor, or to none if a is nil or has been destroyed.
func Ref(a *world.Actor) actor.Value {
	if a == nil || !a.Alive() {
		return actor.ReferenceTo(0, 0)
	}
	return actor.ReferenceTo(0, a.Number)
}

// Codec returns the codec whose object numbers the host's values use. Each client is sent its own.
func (h *Host) Codec() *actor.Codec {
	if h.level.codec == nil {
		h.level.codec = handshake.NewWire(h.cfg.Game).Actors()
	}
	return h.level.codec
}

// Spawn describes a new actor.
type Spawn struct {
	// Class is a class's name, or the path of an archetype or of an actor in the map.
	Class      string
	At, Facing actor.Value // the first values of Location and Rotation
	Owner      *Client
	Private    bool // it exists for its owner alone
}

// Spawn adds an actor to the world.
func (h *Host) Spawn(s Spawn) (*world.Actor, error) {
	number, archetype, err := h.archetype(s.Class)
	switch {
	case err != nil:
		return nil, err
	case len(h.level.entries) >= maxActors:
		return nil, fmt.Errorf("there are too many actors: the limit is %d", maxActors)
	case s.Owner != nil && !s.Owner.Joined():
		return nil, fmt.Errorf("client %d cannot own an actor: it has not joined, or has left", s.Owner.ID)
	case archetype.Placed && slices.ContainsFunc(h.level.world.Actors(), func(a *world.Actor) bool { return a.Archetype == number }):
		return nil, fmt.Errorf("%s is in the world already", s.Class)
	}
	e := &entry{Actor: &world.Actor{Class: archetype.Class, Archetype: number}, private: s.Private, placed: archetype.Placed}
	if !e.placed {
		e.rotation = archetype.Rotation
	}
	e.Location, e.Rotation = s.At, s.Facing
	if err = h.trial(e.Class).Open(e.header(number, &e.Location, &e.Rotation)); err != nil {
		return nil, fmt.Errorf("%s cannot be opened: %w", s.Class, err)
	}
	e.Actor = h.level.world.Spawn(archetype.Class)
	e.Archetype = number
	e.Location, e.Rotation = s.At.Clone(), s.Facing.Clone()
	e.slotOf, e.referees, e.referers = map[slot]int{}, map[*entry]bool{}, map[*entry]bool{}
	e.setOwner(s.Owner)
	h.level.add(e)
	h.move(e, &e.Location)
	for _, c := range h.joined {
		c.view.consider(e)
	}
	// What the open has no place for goes as a property, if the class has it.
	if e.placed && s.At.Kind() != actor.Absent {
		_ = h.Set(e.Actor, "Location", s.At)
	}
	if e.rotation == nil && s.Facing.Kind() != actor.Absent {
		_ = h.Set(e.Actor, "Rotation", s.Facing)
	}
	return e.Actor, nil
}

// ErrNoClass is the cause when [Spawn.Class] names nothing.
var ErrNoClass = errors.New("there is no such class or object")

func (h *Host) archetype(name string) (int, actor.Archetype, error) {
	codec := h.Codec()
	class := codec.Class(name)
	var (
		number int
		known  bool
		a      actor.Archetype
	)
	switch {
	case class != nil:
		number, known = codec.Spawns(class)
		a = actor.Archetype{Class: class, Placed: class.Placed, Rotation: class.Rotation}
	case codec.Numbers != nil:
		number, known = codec.Numbers.Number(name)
		a = codec.Archetype(number, actor.None)
	}
	switch {
	case class == nil && (!known || a.Class == nil):
		return 0, a, fmt.Errorf("%q: %w", name, ErrNoClass)
	case !known:
		return 0, a, fmt.Errorf("%s has no object number: its package is not among those announced, or its [[class]] lacks archetypes", name)
	case a.Class.Missing != "":
		return 0, a, fmt.Errorf("the handles of %s are unknown, since package %s is missing", a.Class.Name, a.Class.Missing)
	case a.Class.Abstract && !a.Placed:
		return 0, a, fmt.Errorf("%s is abstract, and a client spawns nothing for it", a.Class.Name)
	case a.Class.Package != "" && !a.Class.Is("Actor"):
		return 0, a, fmt.Errorf("%s is not an actor", name)
	}
	return number, a, nil
}

// trial returns an appender that finds out whether something can be written.
func (h *Host) trial(class *actor.Class) *actor.Appender {
	return &actor.Appender{Codec: h.Codec(), Writer: new(bitstream.Writer), Layout: &h.cfg.Game.Server.Layout, Class: class}
}

// Destroy removes an actor, if it is there. References to it become none.
func (h *Host) Destroy(a *world.Actor) {
	e := h.level.entries[a]
	if e == nil {
		return
	}
	h.level.remove(e)
	e.setOwner(nil)
	for len(e.replicas) > 0 {
		r := e.replicas[len(e.replicas)-1]
		r.view.hide(r)
	}
	h.rescanSoon()
	for other := range e.referers {
		delete(other.referees, e)
		for c := range other.Values() {
			c.Value.References(e.clear)
		}
	}
	for other := range e.referees {
		delete(other.referers, e)
	}
}

// Owner returns the client that owns an actor, or nil. The Owner field is only data.
func (h *Host) Owner(a *world.Actor) *Client {
	e := h.level.entries[a]
	if e == nil {
		return nil
	}
	return e.owner
}

// Give hands an actor to a client, or with nil to nobody.
func (h *Host) Give(a *world.Actor, to *Client) error {
	e := h.level.entries[a]
	switch {
	case e == nil:
		return ErrDestroyed
	case to != nil && !to.Joined():
		return fmt.Errorf("client %d cannot own an actor: it has not joined, or has left", to.ID)
	}
	from := e.owner
	e.setOwner(to)
	for _, c := range []*Client{from, to} {
		if c != nil && c.Joined() {
			c.view.consider(e)
		}
	}
	return nil
}
