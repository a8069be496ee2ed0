// Package actor decodes and encodes the payloads of Unreal Engine 3 actor
// channels, by a schema that the user supplies.
//
// An opening payload starts with an archetype and, for a spawned actor, a
// location. Then come fields, each a handle and a value with no length, so one
// unknown handle hides all that follows it.
package actor

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// None marks a number that a [Payload] or an [Update] does not have.
const None = -1

// ErrNoClass is why decoding stops on a channel whose class is not in the schema.
var ErrNoClass = errors.New("no class is known for this actor")

// Payload is the understood part of one bunch.
type Payload struct {
	Class     string
	Archetype Value // in an open: an object index
	Location  Value
	Rotation  Value
	Fields    []Update
	// UnknownHandle is the handle at which decoding stopped, if Unknown is set.
	UnknownHandle int
	Unknown       bool
}

// Update is a property's new value, or a call.
type Update struct {
	Handle int // to encode, either this or Name will do; None if not given
	Name   string
	Index  int // of the element of a fixed array, or None
	Call   bool
	Value  Value // for a call, a table of the arguments that are present
}

var (
	archetypeField = Field{Name: "archetype", Type: Object}
	locationField  = Field{Name: "location", Type: Vector}
)

// decode reads what it can. On an error, r stands at the first bit not understood.
func (p *Payload) decode(r *bitstream.Reader, class *Class, l *bunch.Layout) error {
	if class == nil {
		return ErrNoClass
	}
	for r.More() {
		start := r.Mark()
		u := Update{Handle: r.Int("handle", class.Handles), Index: None}
		if err := undo(r, start); err != nil {
			return err
		}
		f := class.field(u.Handle)
		if f == nil {
			p.UnknownHandle, p.Unknown = u.Handle, true
			return fmt.Errorf("%s has no field with handle %d", class.Name, u.Handle)
		}
		if f.Count > 0 {
			if u.Index = int(r.Bits("index", 8)); u.Index >= f.Count {
				r.Rewind(start)
				return fmt.Errorf("%s has %d elements, but the index is %d", f.Name, f.Count, u.Index)
			}
		}
		u.Name, u.Call, u.Value = f.Name, f.Type == Call, readValue(r, f, l)
		if err := undo(r, start); err != nil {
			return fmt.Errorf("handle %d: %w", u.Handle, err)
		}
		r.Group(start, "field "+strconv.Itoa(len(p.Fields)+1)+" "+f.Name)
		p.Fields = append(p.Fields, u)
	}
	return nil
}

// decodeOpen reads what precedes an open's fields, and returns the archetype's class.
func (p *Payload) decodeOpen(r *bitstream.Reader, s Schema, fallback *Class, l *bunch.Layout) (*Class, error) {
	read := func(into *Value, f *Field) error {
		start := r.Mark()
		v := readValue(r, f, l)
		err := undo(r, start)
		if err == nil {
			*into = v
		}
		return err
	}
	peek := *r
	if peek.SetTrace(nil); peek.Bit("") {
		return nil, errors.New("the open refers to a channel, and not to an archetype")
	}
	if err := read(&p.Archetype, &archetypeField); err != nil {
		return nil, err
	}
	class := s.classOf(p.Archetype, fallback)
	if class == nil && !r.More() || class != nil && class.Placed {
		return class, nil
	}
	if err := read(&p.Location, &locationField); err != nil || class == nil || class.Rotation == nil {
		return class, err
	}
	return class, read(&p.Rotation, class.Rotation)
}

// classOf prefers the archetype's class. The class listed for the channel
// counts only if it names no archetypes, since otherwise this is another actor.
func (s Schema) classOf(archetype Value, fallback *Class) *Class {
	if n, err := strconv.Atoi(archetype.Text); err == nil {
		if c := s.ofArchetype(n); c != nil {
			return c
		}
	}
	if fallback != nil && len(fallback.Archetypes) == 0 {
		return fallback
	}
	return nil
}

// undo returns r's error, if it has one, and then rewinds r to m.
func undo(r *bitstream.Reader, m bitstream.Mark) error {
	err := r.Err()
	if err != nil {
		r.Rewind(m)
	}
	return err
}

func (p *Payload) encode(w *bitstream.Writer, open bool, class *Class, l *bunch.Layout) error {
	if p.Unknown {
		return errors.New("what follows unknown_handle is not in the record")
	}
	if err := p.encodeOpen(w, open, class, l); err != nil {
		return err
	}
	if class == nil && len(p.Fields) > 0 {
		return fmt.Errorf("%w: name one with `class`", ErrNoClass)
	}
	for _, u := range p.Fields {
		f := class.field(u.Handle)
		if u.Name != "" && (f == nil || named([]Field{*f}, u.Name) == nil) {
			if f = named(class.Fields, u.Name); f != nil && u.Handle != None {
				return fmt.Errorf("%s has handle %d, not %d", f.Name, f.Handle, u.Handle)
			}
		}
		switch {
		case f == nil && u.Name != "":
			return fmt.Errorf("%s has no field %q", class.Name, u.Name)
		case f == nil:
			return fmt.Errorf("%s has no field with handle %d", class.Name, u.Handle)
		case f.Count == 0 && u.Index > 0, f.Count > 0 && (u.Index < 0 || u.Index >= f.Count):
			return fmt.Errorf("%s has %d elements, and needs an index below that", f.Name, max(1, f.Count))
		}
		if w.Int("handle", f.Handle, class.Handles); f.Count > 0 {
			w.Bits("index", uint64(u.Index), 8)
		}
		if err := f.Write(w, u.Value, l); err != nil {
			return err
		}
	}
	return w.Err()
}

func (p *Payload) encodeOpen(w *bitstream.Writer, open bool, class *Class, l *bunch.Layout) error {
	archetype, location := p.Archetype, p.Location
	if !open {
		if archetype.Kind != KindNone || location.Kind != KindNone || p.Rotation.Kind != KindNone {
			return errors.New("only a bunch with `open` has an archetype, a location or a rotation")
		}
		return nil
	}
	if class != nil {
		if archetype.Kind == KindNone && len(class.Archetypes) > 0 {
			archetype = number(int64(class.Archetypes[0]))
		}
		if class.Placed && location.Kind != KindNone {
			return fmt.Errorf("%s has no location", class.Name)
		}
		if !class.Placed && location.Kind == KindNone {
			location = Value{Kind: KindList, Items: []Value{number(0), number(0), number(0)}}
		}
	}
	if err := archetypeField.Write(w, archetype, l); err != nil {
		return err
	}
	if location.Kind != KindNone {
		if err := locationField.Write(w, location, l); err != nil {
			return err
		}
	}
	if class != nil && class.Rotation != nil && !class.Placed {
		return class.Rotation.Write(w, p.Rotation, l)
	}
	if p.Rotation.Kind != KindNone {
		return errors.New("a rotation needs a class that has `rotation`")
	}
	return nil
}
