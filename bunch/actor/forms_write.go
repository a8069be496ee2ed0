package actor

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// formed writes a value of a thing that has forms.
func (a *Appender) formed(t Thing, f *Field, d *Value) error {
	form := a.Codec.Dialect[t]
	if !form.Known() {
		return unknownForm(t, f)
	}
	switch t {
	case Rotators:
		return a.rotator(form, d.Triple())
	case Vectors, Locations:
		return a.vector(form, d.Triple())
	case Names:
		return a.name(form, d)
	case Objects:
		return a.objectNumber(form, d.Int())
	case Enums:
		return a.whole(d.Int(), 0, a.Codec.enumWidth(f))
	default:
		return a.quad(form, f, d)
	}
}

func (a *Appender) name(form Form, d *Value) error {
	switch {
	case form.style == bounded:
		return a.boundedName(d)
	case form.style == text && d.kind == IsInt:
		return errors.New("in this dialect a name is a string, and not a number")
	case form.style == index && d.kind == IsText:
		return errors.New("in this dialect a name is a number, since its table is inside the executable")
	case form.style != text:
		a.Writer.Bit(d.kind != IsText)
		if d.kind != IsText {
			return a.whole(d.Int(), 0, nameIndexBits)
		}
	}
	if d.kind == Absent {
		a.Writer.String(noName, a.Layout.Strings)
		return nil
	}
	spelt, number := string(d.text), 0
	if form.style == indexOrNumberedText {
		spelt, number = splitName(spelt)
	}
	a.Writer.String(spelt, a.Layout.Strings)
	if form.style == indexOrNumberedText {
		a.Writer.Bits("number", uint64(number), 32)
	}
	return nil
}

// splitName is the inverse of what [Cursor.numberedName] does to a text and a number.
func splitName(name string) (string, int) {
	at := strings.LastIndexByte(name, '_')
	n, err := strconv.Atoi(name[at+1:])
	if at < 0 || err != nil || n < 0 || n >= math.MaxInt32 || strconv.Itoa(n) != name[at+1:] {
		return name, 0
	}
	return name[:at], n + 1
}

func (a *Appender) boundedName(d *Value) error {
	_, names := a.Codec.counts()
	number := int(d.Int())
	switch {
	case names == 0:
		return ErrNoNumbers
	case d.kind == IsInt:
	case d.kind == Absent, strings.EqualFold(string(d.text), noName):
		number = names
	case a.Codec.Numbers == nil:
		return errors.New("without the game's packages, a name is a number")
	default:
		var ok bool
		if number, ok = a.Codec.Numbers.NameNumber(string(d.text)); !ok {
			return fmt.Errorf("name %q: %w", d.text, ErrNoObject)
		}
	}
	a.Writer.Int("", number, names+1)
	return nil
}

func (a *Appender) object(f *Field, d *Value) error {
	a.Writer.Bit(d.kind != IsObject)
	if d.kind == IsObject {
		return a.formed(Objects, f, d)
	}
	channel, _ := d.Actor()
	a.Writer.Int("channel", channel, a.Layout.Channels)
	return nil
}

func (a *Appender) objectNumber(form Form, number int64) error {
	if form.style == plainBits {
		return a.whole(number, 0, int(form.size))
	}
	objects, _ := a.Codec.counts()
	if objects == 0 {
		return ErrNoNumbers
	}
	a.Writer.Int("index", int(number), objects)
	return nil
}

func (a *Appender) vector(form Form, t [3]float64) error {
	if form.style == floats {
		return errors.Join(a.float(t[0]), a.float(t[1]), a.float(t[2]))
	}
	limit := -float64(math.MinInt16)
	if form.style == packed {
		limit = float64(int64(1) << form.size)
	}
	var whole [3]int64
	size := 0 // the smallest that holds all three
	for i := range t {
		rounded := math.Round(t[i])
		if math.IsNaN(rounded) || rounded < -limit || rounded >= limit {
			return fmt.Errorf("%v is outside ±%.0f", t, limit)
		}
		whole[i] = int64(rounded)
		size = max(size, bits.Len64(uint64(max(whole[i], ^whole[i])))-1)
	}
	if form.style == packed {
		a.Writer.Int("size", size, int(form.size))
	}
	for i, n := range whole {
		if form.style == packed {
			a.Writer.Bits(vectorAxes[i], uint64(n+2<<size), size+2)
		} else {
			a.Writer.Bits(vectorAxes[i], uint64(uint16(n)), 16)
		}
	}
	return nil
}

func (a *Appender) rotator(form Form, t [3]float64) error {
	for i, angle := range t {
		if math.IsNaN(angle) || math.Abs(angle) > 1<<62 {
			return fmt.Errorf("%v is not three angles", t)
		}
		sent := uint64(int64(math.Round(angle))>>max(0, angleBits-int(form.size))) & (1<<form.size - 1)
		if form.style == optionalBits {
			a.Writer.Bit(sent != 0)
		}
		if form.style == plainBits || sent != 0 {
			a.Writer.Bits(rotatorAxes[i], sent, int(form.size))
		}
	}
	return nil
}

// quad takes a whole number or a float for each part, whichever the form has.
func (a *Appender) quad(form Form, f *Field, d *Value) error {
	parts, order := quadParts(f, form)
	for _, i := range order {
		part := *d.Part(i)
		switch {
		case part.kind == IsInt && parts[i].Type == Float:
			part = FloatOf(float64(part.Int()))
		case part.kind == IsFloat && parts[i].Type == Short && math.Abs(part.Float()) <= math.MaxInt32:
			part = IntOf(int64(math.Round(part.Float())))
		}
		if err := a.Value(&parts[i], &part); err != nil {
			return err
		}
	}
	return nil
}

// array writes a member or an argument that is a fixed array. An argument may be given as its first element alone.
func (a *Appender) array(m, of *Field, d *Value) error {
	sent := m.Count
	if of.Type == Call {
		form := a.Codec.Dialect[ArrayArguments]
		switch {
		case !form.Known():
			return unknownForm(ArrayArguments, m)
		case form.style == firstElement:
			sent = 1
		}
	}
	elements := d.parts
	switch {
	case d.kind == Absent, d.kind == IsList && len(d.parts) == m.Count:
	case d.kind != IsList && of.Type == Call:
		elements = []Value{*d}
	default:
		return fmt.Errorf("%s: needs a list of %d values", m.Name, m.Count)
	}
	list := ListOf(elements...)
	for i := range sent {
		if err := a.Value(m, list.Part(i)); err != nil {
			return err
		}
	}
	return nil
}
