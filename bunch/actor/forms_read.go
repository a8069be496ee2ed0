package actor

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/furytool/furytool/bitstream"
)

// This file reads the things that have forms, and forms_write.go writes them.

const (
	nameIndexBits = 10
	noName        = "None" // the text of the top name, and of a reference to nothing
)

var (
	vectorAxes  = [3]string{"x", "y", "z"}
	rotatorAxes = [3]string{"axis 1", "axis 2", "axis 3"}
	rotatorBits = [3]string{"axis 1 present", "axis 2 present", "axis 3 present"}
)

// form returns the form of a thing that is about to be read. If that is unknown, it stops the cursor.
func (c *Cursor) form(t Thing, f *Field) Form {
	c.used |= 1 << t
	form := c.Codec.Dialect[t]
	if !form.Known() {
		c.err = unknownForm(t, f)
	}
	return form
}

func unknownForm(t Thing, f *Field) error {
	return &UnknownError{f.Name, fmt.Sprintf("no sample shows this game's form of %s; furytool detect can find it, and [dialect] states it", t)}
}

// impossible notes a value that no sender can have meant. Reading goes on, so that the slip can be seen.
func (c *Cursor) impossible(format string, args ...any) {
	if c.odd == nil && c.Reader.Err() == nil {
		c.odd = fmt.Errorf(format, args...)
	}
}

func (c *Cursor) enum(d *Value, f *Field) {
	if f.Width == 0 && !c.form(Enums, f).Known() {
		return
	}
	n := c.Reader.Bits(f.Name, c.Codec.enumWidth(f))
	d.setWord(IsInt, n)
	if f.Width == 0 && n >= uint64(c.Codec.enumNames(f)) {
		c.impossible("%s has %d values, but the number is %d", f.Name, len(f.Values), n)
	}
}

// enumNames returns how many names an enum has in its package. In engine 3 that is one more than its Values.
func (c *Codec) enumNames(f *Field) int {
	if c.Catalog.Engine == 3 {
		return len(f.Values) + 1
	}
	return len(f.Values)
}

func (c *Codec) enumWidth(f *Field) int {
	if f.Width != 0 {
		return f.Width
	}
	counted := c.enumNames(f)
	if c.Dialect[Enums].style == withoutLast {
		counted--
	}
	return bits.Len(uint(max(counted, 1) - 1))
}

func (c *Cursor) name(d *Value, f *Field) {
	r, form := c.Reader, c.form(Names, f)
	switch {
	case !form.Known():
	case form.style == bounded:
		c.boundedName(d, f)
	case form.style != text && r.Bit("is_index"):
		d.setWord(IsInt, r.Bits(f.Name, nameIndexBits))
	case form.style == index:
		c.err = &UnknownError{f.Name, "no sample shows a name that is not in the executable's table"}
	case form.style == indexOrNumberedText:
		c.numberedName(d, f)
	default:
		c.keepText(d, r.AppendString(c.Store.text, f.Name, c.Layout.Strings))
	}
}

// numberedName spells the number as a package does: n after the text Door is Door_(n-1), and 0 adds nothing.
func (c *Cursor) numberedName(d *Value, f *Field) {
	all := c.Reader.AppendString(c.Store.text, f.Name, c.Layout.Strings)
	switch n := int32(c.Reader.Bits("number", 32)); {
	case n > 0:
		all = strconv.AppendInt(append(all, '_'), int64(n-1), 10)
	case n < 0:
		c.impossible("%s is a name with the number %d", f.Name, n)
	}
	c.keepText(d, all)
}

func (c *Cursor) boundedName(d *Value, f *Field) {
	_, names := c.Codec.counts()
	if names == 0 {
		c.err = ErrNoNumbers
		return
	}
	number := c.Reader.Int(f.Name, names+1)
	switch {
	case c.Codec.Numbers == nil:
		d.setWord(IsInt, uint64(number))
	case number == names:
		c.keepText(d, append(c.Store.text, noName...))
	default:
		c.keepText(d, append(c.Store.text, c.Codec.Numbers.Name(number)...))
	}
	if number != names && number == 1<<bitstream.IntLen(number, names+1)-1 {
		d.words[1], c.allOnes = 1, true
	}
}

func (c *Cursor) object(d *Value, f *Field) {
	r := c.Reader
	if r.Bit("is_channel") {
		d.setWord(IsActor, uint64(r.Int("channel", c.Layout.Channels)))
		return
	}
	form := c.form(Objects, f)
	objects, _ := c.Codec.counts()
	switch {
	case !form.Known():
	case form.style == plainBits:
		d.setWord(IsObject, r.Bits("index", int(form.size)))
		r.Classify(bitstream.Number)
		if objects > 0 && d.Int() >= int64(objects) {
			c.impossible("%s: there are %d objects, but the number is %d", f.Name, objects, d.Int())
		}
	case objects == 0:
		c.err = ErrNoNumbers
	default:
		d.setWord(IsObject, uint64(r.Int("index", objects)))
	}
}

func (c *Cursor) vector(d *Value, f *Field) {
	r, form := c.Reader, c.form(f.vectorThing(), f)
	d.kind = IsTriple
	switch form.style {
	case packed:
		size := r.Int("size", int(form.size))
		for i, axis := range vectorAxes {
			c.component(d, i, float64(int64(r.Bits(axis, size+2))-2<<size))
		}
	case floats:
		for i, axis := range vectorAxes {
			c.component(d, i, float64(math.Float32frombits(uint32(r.Bits(axis, 32)))))
		}
	case shorts:
		for i, axis := range vectorAxes {
			c.component(d, i, float64(int16(r.Bits(axis, 16))))
		}
	default:
	}
}

func (f *Field) vectorThing() Thing {
	if f == &locationField {
		return Locations
	}
	return Vectors
}

// rotator reads three angles. Unless they are whole, only the high bits of a turn are sent.
func (c *Cursor) rotator(d *Value, f *Field) {
	r, form := c.Reader, c.form(Rotators, f)
	d.kind = IsTriple
	for i := 0; i < len(rotatorAxes) && form.Known(); i++ {
		if form.style == optionalBits && !r.Bit(rotatorBits[i]) {
			continue
		}
		angle := int32(r.Bits(rotatorAxes[i], int(form.size)))
		c.component(d, i, float64(angle<<max(0, angleBits-int(form.size))))
	}
}

func (c *Cursor) component(d *Value, i int, x float64) {
	d.words[i] = math.Float64bits(x)
	if c.Reader.Tracing() {
		spelt, _ := AppendComponent(nil, x)
		c.Reader.Describe(string(spelt))
		c.Reader.Classify(bitstream.Number)
	}
}

var (
	floatParts = fourParts(Float)
	shortParts = fourParts(Short)
)

func fourParts(t Type) []Field {
	return []Field{{Name: "X", Type: t}, {Name: "Y", Type: t}, {Name: "Z", Type: t}, {Name: "W", Type: t}}
}

func (f *Field) quadThing() Thing {
	if f.Type == Plane {
		return Planes
	}
	return Quats
}

// quadParts returns how each part of a plane or a quat is written, and the positions of those that are, in order.
func quadParts(f *Field, form Form) ([]Field, []int) {
	switch {
	case form.style == shorts:
		return shortParts, partOrder[1:]
	case form.style == threeFloats:
		return floatParts, partOrder[1:4]
	case form.style == byMembers && f.Type == Plane:
		return floatParts, partOrder[:4] // a plane declares W, and has the rest from a vector
	}
	return floatParts, partOrder[1:]
}

var partOrder = []int{3, 0, 1, 2, 3}

func (c *Cursor) quad(d *Value, f *Field) {
	form := c.form(f.quadThing(), f)
	if !form.Known() {
		return
	}
	parts, order := quadParts(f, form)
	d.kind, d.parts = IsStruct, lend(&c.Store.parts, len(parts))
	for _, i := range order {
		c.value(&d.parts[i], &parts[i])
	}
}

// array reads a member or an argument that is a fixed array. If only one element travels, the value is that element.
func (c *Cursor) array(d *Value, m, of *Field) {
	if of.Type == Call {
		switch c.form(ArrayArguments, m).style {
		case firstElement:
			c.value(d, m)
			return
		case allElements:
		default:
			return
		}
	}
	d.kind, d.parts = IsList, lend(&c.Store.parts, m.Count)
	for i := 0; i < m.Count && c.failure() == nil; i++ {
		c.value(&d.parts[i], m)
	}
}
