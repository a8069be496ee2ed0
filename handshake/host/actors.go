package host

import (
	"errors"
	"fmt"
	"maps"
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

// entry is what the host knows of an actor, beyond its values.
type entry struct {
	*world.Actor
	owner    *Client
	private  bool
	placed   bool
	rotation *actor.Field // the form of the rotation in its open, if that has one

	replicas  []*replica // by the seats of the clients that are to have it
	slots     []slot     // the properties that have been set for anyone
	slotOf    map[slot]int
	encodings []encoding      // by slot
	referees  map[*entry]bool // that its values refer to, or have
	referers  map[*entry]bool // the other way round
}

// slot is a property, or one element of it. Its field is nil once a reload has taken that away.
type slot struct {
	field *actor.Field
	index int
}

// Ref returns a reference to an actor, or to none if a is nil.
func Ref(a *world.Actor) actor.Value {
	if a == nil {
		return actor.ReferenceTo(0, 0)
	}
	return actor.ReferenceTo(0, a.Number)
}

// Codec returns the codec whose object numbers the host's values use. Each client is sent its own.
func (h *Host) Codec() *actor.Codec {
	if h.codec == nil {
		h.codec = handshake.NewWire(h.cfg.Game).Actors()
	}
	return h.codec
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
	case len(h.entries) >= maxActors:
		return nil, fmt.Errorf("there are too many actors: the limit is %d", maxActors)
	case s.Owner != nil && !s.Owner.Joined():
		return nil, fmt.Errorf("client %d cannot own an actor: it has not joined, or has left", s.Owner.ID)
	case archetype.Placed && slices.ContainsFunc(h.world.Actors(), func(a *world.Actor) bool { return a.Archetype == number }):
		return nil, fmt.Errorf("%s is in the world already", s.Class)
	}
	e := &entry{Actor: &world.Actor{Class: archetype.Class, Archetype: number}, owner: s.Owner, private: s.Private, placed: archetype.Placed}
	if !e.placed {
		e.rotation = archetype.Rotation
	}
	e.Location, e.Rotation = s.At, s.Facing
	err = h.trial(e.Class).Open(e.header(number, &e.Location, &e.Rotation))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be opened: %w", s.Class, err)
	}
	e.Actor = h.world.Spawn(archetype.Class)
	e.Archetype = number
	e.Location, e.Rotation = s.At.Clone(), s.Facing.Clone()
	e.slotOf, e.referees = map[slot]int{}, map[*entry]bool{}
	e.referers = map[*entry]bool{}
	h.entries[e.Actor] = e
	for _, c := range h.joined {
		c.view.show(e)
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

// trial returns an appender that finds out whether something can be written.
func (h *Host) trial(class *actor.Class) *actor.Appender {
	return &actor.Appender{Codec: h.Codec(), Writer: new(bitstream.Writer), Layout: &h.cfg.Game.Server.Layout, Class: class}
}

// Destroy removes an actor, if it is there. References to it become none.
func (h *Host) Destroy(a *world.Actor) {
	e := h.entries[a]
	if e == nil {
		return
	}
	delete(h.entries, a)
	h.world.Destroy(a)
	for _, c := range h.joined {
		c.view.hide(e)
	}
	h.resendReferences(e, h.joined)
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

// resendReferences has some clients sent every property that refers to target again.
func (h *Host) resendReferences(target *entry, to []*Client) {
	h.stamp++
	for _, e := range slices.SortedFunc(maps.Keys(target.referers), func(a, b *entry) int { return a.Number - b.Number }) {
		for _, c := range to {
			r := c.view.replicaFor(e)
			for i := 0; r != nil && i < len(r.props); i++ {
				refers := false
				r.value(i).References(func(ref *actor.Value) { refers = refers || target.isTarget(ref) })
				if refers {
					c.view.mark(r, i, h.stamp)
				}
			}
		}
	}
}

// Owner returns the client that owns an actor, or nil. The Owner field is only data.
func (h *Host) Owner(a *world.Actor) *Client {
	e := h.entries[a]
	if e == nil {
		return nil
	}
	return e.owner
}

// Give hands an actor to a client, or with nil to nobody.
func (h *Host) Give(a *world.Actor, to *Client) error {
	e := h.entries[a]
	switch {
	case e == nil:
		return ErrDestroyed
	case to != nil && !to.Joined():
		return fmt.Errorf("client %d cannot own an actor: it has not joined, or has left", to.ID)
	}
	from := e.owner
	e.owner = to
	if !e.private || from == to {
		return nil
	}
	if from != nil && from.Joined() {
		from.view.hide(e)
		h.resendReferences(e, []*Client{from})
	}
	if to != nil {
		to.view.show(e)
		h.resendReferences(e, []*Client{to})
	}
	return nil
}

// rebind moves the world to g's classes.
func (h *Host) rebind(g *handshake.Game) error {
	for _, a := range h.world.Actors() {
		if g.Catalog.Class(a.Class.Name) == nil {
			return fmt.Errorf("class %s cannot go while actor %d is of it", a.Class.Name, a.Number)
		}
	}
	if len(h.entries) == 0 {
		h.cfg.Game, h.codec = g, nil
		return nil
	}
	old := h.Codec()
	h.cfg.Game, h.codec = g, nil
	for _, a := range h.world.Actors() {
		h.entries[a].become(h, h.Codec().Class(a.Class.Name), old)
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
		if s.field != nil {
			s.field = successor(s.field)
			e.slotOf[*s] = i
		}
	}
}
