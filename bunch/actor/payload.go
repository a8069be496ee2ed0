package actor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/literal"
)

// Payload is the understood part of one bunch, in text.
type Payload struct {
	Class       string
	Archetype   literal.Value // in an open: an object index
	Location    literal.Value
	Rotation    literal.Value
	PlayerIndex literal.Value
	Fields      []Update
	// UnknownHandle is the handle at which decoding stopped, if Unknown is set.
	UnknownHandle int
	Unknown       bool
	// Doubtful says that its values may all be noise. Encoding ignores it.
	Doubtful bool
	// Objects is a table of the paths of the object numbers above. Encoding ignores it.
	Objects literal.Value
}

// Update is a property's new value, or a call.
type Update struct {
	// Handle is None if it is not given. To encode, either this or Name will do,
	// and beside a Name a handle of 0 counts as not given.
	Handle int
	Name   string
	Index  int // of the element of a fixed array, or None
	Call   bool
	Value  literal.Value // for a call, a table of the arguments that are present
}

// Payload returns b in text, in memory of its own. b may be nil.
func (b *Body) Payload() *Payload {
	if b == nil {
		return nil
	}
	p := &Payload{Doubtful: b.Doubt != 0}
	if b.Class != nil {
		p.Class = b.Class.Name
	}
	if b.Spawn != nil {
		p.setSpawn(b.Spawn)
	}
	for i := range b.Changes {
		c := &b.Changes[i]
		p.Fields = append(p.Fields, Update{c.Field.Handle, c.Field.Name, c.Index, c.Field.Type == Call, c.Value.Literal(c.Field)})
	}
	if b.Stopped != None {
		p.UnknownHandle, p.Unknown = b.Stopped, true
	}
	for _, n := range b.AppendObjects(nil) {
		p.Objects.Kind = literal.Table
		p.Objects.Items = append(p.Objects.Items, literal.Value{Kind: literal.Text, Name: strconv.Itoa(n), Text: b.Numbers().Path(n)})
	}
	return p
}

func (p *Payload) setSpawn(s *Spawn) {
	p.Archetype = literal.Int(s.Archetype)
	p.Location = s.Location.Literal(&locationField)
	if s.RotatedBy != nil {
		p.Rotation = s.Rotation.Literal(s.RotatedBy)
	}
	if s.PlayerIndex != None {
		p.PlayerIndex = literal.Int(s.PlayerIndex)
	}
}

// AppendObjects appends the numbers of the objects in b that have a path, each once.
func (b *Body) AppendObjects(dst []int) []int {
	numbers := b.Numbers()
	if b.Spawn != nil {
		dst = new(ObjectOf(b.Spawn.Archetype)).AppendObjects(dst, numbers)
	}
	for i := 0; numbers != nil && i < len(b.Changes); i++ {
		dst = b.Changes[i].Value.AppendObjects(dst, numbers)
	}
	return dst
}

// AppendObjects appends the numbers of the objects in d that have a path, unless dst has them. numbers may be nil.
func (d *Value) AppendObjects(dst []int, numbers Numbers) []int {
	if n := int(d.Int()); d.kind == IsObject && numbers != nil && !slices.Contains(dst, n) && numbers.Path(n) != "" {
		return append(dst, n)
	}
	for i := range d.parts {
		dst = d.parts[i].AppendObjects(dst, numbers)
	}
	return dst
}

// Body returns the typed form of p, for a bunch on a channel. The class is the
// one that p names, or else that of an open's archetype, or else current.
func (c *Codec) Body(p *Payload, open bool, channel int, current *Class) (*Body, error) {
	if p.Unknown {
		return nil, errors.New("what follows unknown_handle is not in the record")
	}
	body := &Body{Class: current, Stopped: None, Codec: c}
	if open {
		body.Class = nil
	}
	if p.Class != "" {
		body.Class = c.Class(p.Class)
		if body.Class == nil {
			return nil, fmt.Errorf("the profile has no class %q", p.Class)
		}
	}
	if open {
		if err := c.parseSpawn(body, p, channel); err != nil {
			return nil, err
		}
	} else if p.Archetype.Kind != literal.None || p.Location.Kind != literal.None || p.Rotation.Kind != literal.None || p.PlayerIndex.Kind != literal.None {
		return nil, errors.New("only a bunch with `open` has an archetype, a location, a rotation or a player index")
	}
	if body.Class == nil && len(p.Fields) > 0 {
		return nil, fmt.Errorf("%w: name one with `class`", ErrNoClass)
	}
	for _, u := range p.Fields {
		f, err := body.Class.find(&u)
		if err != nil {
			return nil, err
		}
		value, err := c.Parse(f, u.Value)
		if err != nil {
			return nil, err
		}
		body.Changes = append(body.Changes, Change{Field: f, Index: u.Index, Value: value})
	}
	return body, nil
}

// find returns the field that u means.
func (c *Class) find(u *Update) (*Field, error) {
	f := c.Field(u.Handle)
	switch {
	case f != nil && (u.Name == "" || strings.EqualFold(f.Name, u.Name)):
		return f, nil
	case u.Name == "":
		return nil, fmt.Errorf("%s has no field with handle %d", c.Name, u.Handle)
	}
	f = c.Named(u.Name)
	switch {
	case f == nil:
		return nil, fmt.Errorf("%s has no field %q", c.Name, u.Name)
	case u.Handle > 0:
		return nil, fmt.Errorf("%s has handle %d, not %d", f.Name, f.Handle, u.Handle)
	}
	return f, nil
}

// archetypeOf returns the object that p opens, and what that makes.
func (c *Codec) archetypeOf(p *Payload, class *Class, channel int) (int, Archetype, error) {
	if p.Archetype.Kind == literal.None {
		if class == nil {
			class = c.Archetype(None, channel).Class
		}
		if class != nil {
			if n, ok := c.Spawns(class); ok {
				return n, Archetype{class, class.Placed, class.Rotation}, nil
			}
			return 0, Archetype{}, fmt.Errorf("archetype: no object number is known for %s", class.Name)
		}
	}
	object, err := c.Parse(&archetypeField, p.Archetype)
	if err == nil && object.kind != IsObject {
		err = errors.New("archetype: needs an object, and not a channel")
	}
	a := c.Archetype(int(object.Int()), channel)
	if class != nil && class != a.Class {
		a = Archetype{class, class.Placed || a.Placed, class.Rotation}
	}
	return int(object.Int()), a, err
}

// parseSpawn fills in an open's header, with zeros for what its class needs and p lacks.
func (c *Codec) parseSpawn(body *Body, p *Payload, channel int) error {
	n, a, err := c.archetypeOf(p, body.Class, channel)
	if err != nil {
		return err
	}
	s := &Spawn{Archetype: n, PlayerIndex: None}
	body.Class, body.Spawn = a.Class, s
	if a.Class != nil && !a.Placed {
		s.Location = TripleOf(0, 0, 0)
		s.RotatedBy = a.Rotation
	}
	if a.Class != nil && a.Class.PlayerIndex {
		s.PlayerIndex = 0
	}
	switch {
	case p.Location.Kind != literal.None && a.Placed:
		return fmt.Errorf("%s has no location", a.Class.Name)
	case p.Rotation.Kind != literal.None && s.RotatedBy == nil:
		return errors.New("a rotation needs a class that has `rotation`")
	case p.PlayerIndex.Kind != literal.None && s.PlayerIndex == None:
		return errors.New("a player index needs a class that has `player_index`")
	}
	if p.Location.Kind != literal.None {
		s.Location, err = c.Parse(&locationField, p.Location)
	}
	if err == nil && p.Rotation.Kind != literal.None {
		s.Rotation, err = c.Parse(s.RotatedBy, p.Rotation)
	}
	if err == nil && p.PlayerIndex.Kind != literal.None {
		var index Value
		index, err = c.Parse(&playerIndexField, p.PlayerIndex)
		s.PlayerIndex = int(index.Int())
	}
	return err
}
