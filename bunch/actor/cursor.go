package actor

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

var (
	archetypeField   = Field{Name: "archetype", Type: Object}
	locationField    = Field{Name: "location", Type: Vector}
	playerIndexField = Field{Name: "player_index", Type: Byte}
)

// Cursor reads a payload one field at a time. Set its exported fields, call
// [Cursor.Open] for an open, and then [Cursor.Next] while Reader has more. After
// an error, Reader stands at the first bit that is not understood.
type Cursor struct {
	Codec  *Codec
	Reader *bitstream.Reader
	Layout *bunch.Layout
	Store  *Store
	Class  *Class // Open sets it

	fields  int
	handle  int
	stopped bool   // at handle, for want of a description
	err     error  // what is not known of a value, so that it cannot be read
	odd     error  // the first value that was read, though it is impossible
	noActor error  // why nothing can come of the open
	used    Things // whose forms were needed
	allOnes bool   // a name was
}

// Open reads what precedes an open's fields. If not even the archetype can be
// read, it is None. With no class, the actor is taken for a spawned one.
func (c *Cursor) Open(s *Spawn, channel int) error {
	*s = Spawn{Archetype: None, PlayerIndex: None}
	c.Class = nil
	start := c.Reader.Mark()
	var object Value
	err := c.whole(&object, &archetypeField)
	if err != nil {
		return err
	}
	if object.kind != IsObject {
		c.Reader.Rewind(start)
		return errors.New("the open refers to a channel, and not to an archetype")
	}
	s.Archetype = int(object.Int())
	a := c.Codec.Archetype(s.Archetype, channel)
	c.Class = a.Class
	c.noActor = c.Codec.archetypeFault(s.Archetype, a.Class)
	if !a.Placed && (a.Class != nil || c.Reader.More()) {
		if err := c.whole(&s.Location, &locationField); err != nil {
			return err
		}
	}
	if !a.Placed && a.Rotation != nil {
		if err := c.whole(&s.Rotation, a.Rotation); err != nil {
			return err
		}
		s.RotatedBy = a.Rotation
	}
	if a.Class == nil || !a.Class.PlayerIndex {
		return nil
	}
	var index Value
	err = c.whole(&index, &playerIndexField)
	if err == nil {
		s.PlayerIndex = int(index.Int())
	}
	return err
}

// whole reads all of a value, or none of it.
func (c *Cursor) whole(d *Value, f *Field) error {
	start := c.Reader.Mark()
	c.value(d, f)
	err := c.failure()
	if err != nil {
		*d = Value{}
		c.Reader.Rewind(start)
	}
	return err
}

func (c *Cursor) failure() error {
	err := c.Reader.Err()
	if err != nil {
		return err
	}
	return c.err
}

// Next reads one property or call.
func (c *Cursor) Next(change *Change) error {
	r, class := c.Reader, c.Class
	switch {
	case class == nil:
		return ErrNoClass
	case class.Missing != "":
		c.err = fmt.Errorf("the handles of %s are unknown, since package %s is missing", class.Name, class.Missing)
		return c.err
	case class.Handles < 1:
		return fmt.Errorf("%s has no fields", class.Name)
	}
	start, from := r.Mark(), r.Pos()
	c.handle = r.Int("handle", class.Handles)
	err := r.Err()
	if err != nil {
		r.Rewind(start)
		return err
	}
	f := class.Field(c.handle)
	if f == nil {
		c.stopped = true
		return fmt.Errorf("%s has no field with handle %d", class.Name, c.handle)
	}
	afterHandle := r.Mark()
	change.Field, change.Index = f, None
	if f.Count > 0 && f.Type != Unknown {
		change.Index = int(r.Bits("index", 8))
	}
	if change.Index >= max(f.Count, 1) {
		r.Rewind(start)
		return fmt.Errorf("%s has %d elements, but the index is %d", f.Name, f.Count, change.Index)
	}
	c.value(&change.Value, f)
	if err = r.Err(); err != nil {
		c.err = nil // what was read after the payload's end says nothing
		r.Rewind(start)
		return fmt.Errorf("handle %d: %w", c.handle, err)
	}
	if c.err != nil {
		c.stopped = true
		r.Rewind(afterHandle)
		return fmt.Errorf("%s.%s (handle %d): %w", class.Name, f.Name, c.handle, c.err)
	}
	change.Bits = r.Pos() - from
	if change.Bits == 0 { // it would repeat for ever
		r.Rewind(start)
		return fmt.Errorf("%s has no field with bits", class.Name)
	}
	c.fields++
	if r.Tracing() {
		r.Group(start, "field "+strconv.Itoa(c.fields)+" "+f.Name)
	}
	return nil
}

// value reads one value of f, which for a fixed array is one element.
func (c *Cursor) value(d *Value, f *Field) {
	r := c.Reader
	start := r.Mark()
	switch f.Type {
	case Bool:
		d.setWord(IsBool, r.Bits(f.Name, 1))
	case Byte:
		d.setWord(IsInt, r.Bits(f.Name, 8))
	case Short:
		d.setWord(IsInt, uint64(int16(r.Bits(f.Name, 16))))
	case Int:
		d.setWord(IsInt, uint64(int32(r.Bits(f.Name, 32))))
	case Uint:
		d.setWord(IsInt, r.Bits(f.Name, 32))
	case Float:
		d.setWord(IsFloat, math.Float64bits(float64(math.Float32frombits(uint32(r.Bits(f.Name, 32))))))
	case Double:
		d.setWord(IsFloat, r.Bits(f.Name, 64))
	case Enum:
		c.enum(d, f)
	case Bits:
		c.bits(d, f)
	case String:
		c.keepText(d, r.AppendString(c.Store.text, f.Name, c.Layout.Strings))
	case Name:
		c.name(d, f)
	case Object:
		c.object(d, f)
	case Vector:
		c.vector(d, f)
	case Rotator:
		c.rotator(d, f)
	case Plane, Quat:
		c.quad(d, f)
	case Array:
		d.kind = IsList
	case Struct, Call:
		c.members(d, f)
	default:
		c.err = &UnknownError{f.Name, f.Why}
	}
	if r.Tracing() && c.err == nil {
		c.describe(start, d, f)
	}
}

func (d *Value) setWord(kind Kind, word uint64) { d.kind, d.words[0] = kind, word }

// describe completes the spans of the value that was read since start.
func (c *Cursor) describe(start bitstream.Mark, d *Value, f *Field) {
	r := c.Reader
	switch f.Type {
	case String, Array, Call:
	case Object, Vector, Rotator, Struct, Plane, Quat:
		if d.kind == IsObject && c.Codec.Numbers != nil {
			r.Describe(labelled(d.Int(), c.Codec.Numbers.Path(int(d.Int()))))
		}
		r.Group(start, f.Name)
	default:
		if f.Type == Name && d.kind == IsText && c.Codec.Dialect[Names].style != bounded {
			break // it is a string, which describes itself
		}
		text, _ := d.AppendScalar(nil, f)
		r.Describe(string(text))
		r.Classify(bitstream.Number)
	}
	r.Nest(start, f.Name)
}

func labelled(number int64, path string) string {
	if path == "" {
		return strconv.FormatInt(number, 10)
	}
	return fmt.Sprintf("%d (%s)", number, path)
}

// keepText gives d what has been appended to the store's text.
func (c *Cursor) keepText(d *Value, all []byte) {
	d.kind = IsText
	d.text = all[len(c.Store.text):len(all):len(all)]
	c.Store.text = all
}

func (c *Cursor) bits(d *Value, f *Field) {
	if f.Width <= 64 {
		d.setWord(IsInt, c.Reader.Bits(f.Name, f.Width))
		return
	}
	c.keepText(d, c.Reader.AppendBits(c.Store.text, f.Name, f.Width))
}

func (c *Cursor) members(d *Value, f *Field) {
	d.kind = IsStruct
	d.parts = lend(&c.Store.parts, len(f.Members))
	for i := 0; i < len(f.Members) && c.failure() == nil; i++ {
		m, part := &f.Members[i], &d.parts[i]
		switch {
		case f.flags(m) && !c.present(m):
		case m.Count == 0 || m.Type == Unknown:
			c.value(part, m)
		default:
			c.array(part, m, f)
		}
	}
}

func (c *Cursor) present(m *Field) bool {
	if c.Reader.Tracing() {
		return c.Reader.Bit(m.Name + " present")
	}
	return c.Reader.Bit(m.Name)
}

// excused reports whether err, which ended the reading, is for want of knowledge and no fault of the bits.
func (c *Cursor) excused(err error) bool {
	return c.stopped || c.err != nil || errors.Is(err, ErrNoClass) || c.Class == nil && c.Codec.Catalog.Empty()
}
