package actor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// None marks a number that is not there.
const None = -1

// Why decoding or encoding stops.
var (
	ErrNoClass   = errors.New("no class is known for this actor")
	ErrNoObject  = errors.New("no package in use has it")
	ErrNoNumbers = errors.New("in engines 1 and 2 this needs the count of the game's objects or names: give its packages, or [layout] objects and names")
)

// Body is the understood part of one bunch, in typed values.
type Body struct {
	Class   *Class // nil if it is not known
	Spawn   *Spawn // only in an open
	Changes []Change
	// Stopped is the handle at which decoding stopped for want of a description, or None.
	Stopped int
	Numbers Numbers // what its objects' numbers mean; nil without the game's files
}

// Spawn is what an open says before its fields.
type Spawn struct {
	Archetype   int
	Location    Value // absent for an actor that is placed in the map
	Rotation    Value
	RotatedBy   *Field // the form of Rotation, if there is one
	PlayerIndex int    // or None
}

// Change is a property's new value, or a call.
type Change struct {
	Field *Field
	Index int // of the element of a fixed array, or None
	Value Value
	Bits  int // that it took, with its handle
}

// Clone returns a deep copy, which outlives b's [Store]. b may be nil.
func (b *Body) Clone() *Body {
	if b == nil {
		return nil
	}
	c := *b
	if b.Spawn != nil {
		c.Spawn = new(*b.Spawn)
		c.Spawn.Rotation = b.Spawn.Rotation.Clone()
	}
	c.Changes = slices.Clone(b.Changes)
	for i := range c.Changes {
		c.Changes[i].Value = b.Changes[i].Value.Clone()
	}
	return &c
}

// Codec reads and writes the actor payloads of one connection.
type Codec struct {
	Catalog *Catalog
	Numbers Numbers // nil without the game's files
}

// counts returns the bounds of objects and names in engines 1 and 2, or zeros.
func (c *Codec) counts() (objects, names int) {
	if c.Numbers != nil {
		return c.Numbers.Counts()
	}
	return c.Catalog.Dialect.Objects, c.Catalog.Dialect.Names
}

// Archetype says what an open of that object makes on a channel. Its class is
// nil if that is not known. A class that is listed for the channel counts only
// if nothing says that this is another actor.
func (c *Codec) Archetype(number, channel int) Archetype {
	a, ok := c.Catalog.byArchetype[number]
	if ok {
		return a
	}
	if c.Numbers != nil {
		a, ok := c.Numbers.Archetype(number)
		if ok {
			return a
		}
	}
	class := c.Catalog.OnChannel(channel)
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
// not, and r then stands at the first such bit.
func (c *Codec) Read(r *bitstream.Reader, b *bunch.Bunch, class *Class, l *bunch.Layout, store *Store) (*Body, error) {
	switch {
	case b.Bits == 0:
		return nil, nil
	case class == nil && !b.Open:
		return nil, ErrNoClass
	}
	cursor := &Cursor{Codec: c, Reader: r, Layout: l, Store: store, Class: class}
	body := &lend(&store.bodies, 1)[0]
	body.Stopped, body.Numbers = None, c.Numbers
	var err error
	if b.Open {
		body.Spawn = &lend(&store.spawns, 1)[0]
		err = cursor.Open(body.Spawn, b.Channel)
		if body.Spawn.Archetype == None {
			return nil, err
		}
	}
	body.Class = cursor.Class
	start := len(store.changes)
	for err == nil && r.More() {
		err = cursor.Next(&lend(&store.changes, 1)[0])
		if err != nil {
			store.changes = store.changes[:len(store.changes)-1]
		}
	}
	body.Changes = slices.Clip(store.changes[start:])
	if cursor.stopped {
		body.Stopped = cursor.handle
	}
	return body, err
}

// Write encodes a body.
func (c *Codec) Write(w *bitstream.Writer, body *Body, l *bunch.Layout) error {
	a := Appender{Codec: c, Writer: w, Layout: l, Class: body.Class}
	if body.Spawn != nil {
		err := a.Open(body.Spawn)
		if err != nil {
			return err
		}
	}
	if body.Class == nil && len(body.Changes) > 0 {
		return fmt.Errorf("%w: name one with `class`", ErrNoClass)
	}
	for i := range body.Changes {
		err := a.Append(&body.Changes[i])
		if err != nil {
			return err
		}
	}
	return nil
}
