package actor

import (
	"fmt"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// Codec reads and writes the actor payloads of one connection. It does not change, and
// two that are equal read and write alike.
type Codec struct {
	Catalog *Catalog
	Numbers Numbers // nil without the game's files
	Dialect Dialect
}

// counts returns the bounds of objects and names, or zeros.
func (c *Codec) counts() (objects, names int) {
	if c.Numbers != nil {
		return c.Numbers.Counts()
	}
	return c.Catalog.Objects, c.Catalog.Names
}

// ReadsObjects reports whether enough is known to read an object's number, with which every open starts.
func (c *Codec) ReadsObjects() bool {
	objects, _ := c.counts()
	return c.Dialect[Objects].style == plainBits || objects > 0
}

// Local returns a class as this connection has it, which may be with fewer fields. class may be nil.
func (c *Codec) Local(class *Class) *Class {
	if class == nil || class.Package == "" || c.Numbers == nil {
		return class
	}
	return c.Numbers.Local(class)
}

// Class returns the connection's class of that name, ignoring case, or nil.
func (c *Codec) Class(name string) *Class { return c.Local(c.Catalog.Class(name)) }

// OnChannel returns the class that a channel is taken to hold when its open was not seen, or nil.
func (c *Codec) OnChannel(channel int) *Class { return c.Local(c.Catalog.byChannel[channel]) }

// archetypeFault reports why no actor can come of an object, if the packages show that. class is what the object makes.
func (c *Codec) archetypeFault(number int, class *Class) error {
	objects, _ := c.counts()
	switch {
	case class == nil && objects > 0 && number >= objects:
		return fmt.Errorf("no package in use has object %d", number)
	case class != nil && class.Package != "" && (class.Missing == "" || class.BuiltIn) && !class.Is("Actor") && class.Archetypes == nil && c.Numbers != nil:
		return fmt.Errorf("object %d is %s, which is no actor", number, c.Numbers.Path(number))
	}
	return nil
}

// Archetype says what an open of that object makes on a channel. Its class is
// nil if that is not known. A class that is listed for the channel counts only
// if nothing says that this is another actor.
func (c *Codec) Archetype(number, channel int) Archetype {
	a, ok := c.Catalog.byArchetype[number]
	if ok {
		a.Class = c.Local(a.Class)
		return a
	}
	if c.Numbers != nil {
		if a, ok := c.Numbers.Archetype(number); ok {
			return a
		}
	}
	class := c.OnChannel(channel)
	if class == nil || len(class.Archetypes) > 0 {
		return Archetype{}
	}
	return Archetype{class, class.Placed, class.Rotation}
}

// Spawns returns the number that an open of the class carries.
func (c *Codec) Spawns(class *Class) (int, bool) {
	if len(class.Archetypes) > 0 {
		return class.Archetypes[0], true
	}
	if c.Numbers == nil {
		return 0, false
	}
	return c.Numbers.Spawns(class)
}

// Read decodes b's payload from r, which comes from [bunch.Bunch.Payload], into
// store. class is that of b's channel, and does not count for an open.
//
// The body is nil if nothing was understood. An error says why the rest was
// not, and r then stands at the first such bit; or it says which value is impossible.
func (c *Codec) Read(r *bitstream.Reader, b *bunch.Bunch, class *Class, l *bunch.Layout, store *Store) (*Body, error) {
	switch {
	case b.Bits == 0:
		return nil, nil
	case class == nil && !b.Open:
		return nil, ErrNoClass
	}
	cursor := &Cursor{Codec: c, Reader: r, Layout: l, Store: store, Class: class}
	body := &lend(&store.bodies, 1)[0]
	body.Stopped, body.Codec = None, c
	var err error
	if b.Open {
		body.Spawn = &lend(&store.spawns, 1)[0]
		err = cursor.Open(body.Spawn, b.Channel)
		if body.Spawn.Archetype == None && cursor.excused(err) {
			return nil, err
		}
		if body.Spawn.Archetype == None {
			body.Spawn, body.Doubt, body.Used = nil, NoActor, cursor.used
			return body, err
		}
	}
	body.Class = cursor.Class
	start := len(store.changes)
	for err == nil && r.More() {
		change := &lend(&store.changes, 1)[0]
		if err = cursor.Next(change); err != nil {
			body.Failed = change.Field
			store.changes = store.changes[:len(store.changes)-1]
		}
	}
	body.Changes = slices.Clip(store.changes[start:])
	if cursor.stopped {
		body.Stopped = cursor.handle
	}
	body.Used, body.AllOnes = cursor.used, cursor.allOnes
	switch {
	case cursor.noActor != nil:
		body.Doubt, err = NoActor, cursor.noActor
	case cursor.odd != nil && (err == nil || cursor.excused(err)):
		body.Doubt, err = Misfit, cursor.odd
	case err != nil && body.Class != nil && !cursor.excused(err):
		body.Doubt = Misfit
	}
	return body, err
}

// Write encodes a body.
func (c *Codec) Write(w *bitstream.Writer, body *Body, l *bunch.Layout) error {
	a := Appender{Codec: c, Writer: w, Layout: l, Class: body.Class}
	if body.Spawn != nil {
		if err := a.Open(body.Spawn); err != nil {
			return err
		}
	}
	if body.Class == nil && len(body.Changes) > 0 {
		return fmt.Errorf("%w: name one with `class`", ErrNoClass)
	}
	for i := range body.Changes {
		if err := a.Append(&body.Changes[i]); err != nil {
			return err
		}
	}
	return nil
}
