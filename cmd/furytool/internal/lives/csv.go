package lives

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// CSVHeading is the first line of the CSV.
const CSVHeading = "frame,time,conn,actor,channel,class,from,field,value\n"

// CSV writes a row for each scalar of a change. It appends by hand, as
// encoding/csv would take several times as long as the decoding.
type CSV struct {
	// line is the cells that all rows of one bunch share, and after them the path of the value being written.
	line    []byte
	lead    int  // where that path starts
	odd     bool // it may need quotes
	n, item int  // that bunch
	numbers actor.Numbers
	text    []byte
}

var (
	vectorParts  = [3]string{".x", ".y", ".z"}
	rotatorParts = [3]string{".pitch", ".yaw", ".roll"}
)

// Append appends the rows of one change.
func (c *CSV) Append(b []byte, d *replay.Delivery, a *world.Actor, change *actor.Change) []byte {
	if d.N != c.n || d.Index != c.item {
		c.start(d, a)
	}
	c.line, c.odd = c.line[:c.lead], false
	c.appendName(change.Field.Name)
	if change.Index != actor.None {
		c.appendIndex(change.Index)
	}
	before := len(b)
	b = c.value(b, change.Field, &change.Value)
	if len(b) == before {
		b = append(c.row(b), '\n')
	}
	return b
}

func (c *CSV) start(d *replay.Delivery, a *world.Actor) {
	c.n, c.item = d.N, d.Index
	c.numbers = d.Item.Body.Numbers()
	b := append(appendNumber(c.line[:0], "", d.Number()), ',')
	if !d.Time.IsZero() {
		b = record.AppendTime(b, d.Time)
	}
	b = appendNumber(b, ",", d.Conn)
	b = appendNumber(b, ",", a.Number)
	b = appendNumber(b, ",", a.Channel)
	b = appendCell(append(b, ','), a.Class.Name)
	c.line = append(append(append(b, ','), d.From.String()...), ',')
	c.lead = len(c.line)
}

func (c *CSV) appendName(name string) {
	c.line = append(c.line, name...)
	c.odd = c.odd || !isBare(name)
}

func (c *CSV) appendIndex(i int) { c.line = append(appendNumber(c.line, "[", i), ']') }

// row appends all of a row but its value.
func (c *CSV) row(b []byte) []byte {
	if c.odd {
		return append(appendCell(append(b, c.line[:c.lead]...), c.line[c.lead:]), ',')
	}
	return append(append(b, c.line...), ',')
}

// part appends the row of a number that is part of the value being written.
func (c *CSV) part(b []byte, name string, x float64) []byte {
	c.line = append(c.line, name...)
	b = c.row(b)
	start := len(b)
	b, kind := actor.AppendComponent(b, x)
	if kind == literal.Text {
		b = appendCell(b[:start], string(b[start:]))
	}
	b = append(b, '\n')
	c.line = c.line[:len(c.line)-len(name)]
	return b
}

func (c *CSV) value(b []byte, f *actor.Field, d *actor.Value) []byte {
	switch d.Kind() {
	case actor.Absent:
	case actor.IsTriple:
		names := &vectorParts
		if f.Type == actor.Rotator {
			names = &rotatorParts
		}
		for i, x := range d.Triple() {
			b = c.part(b, names[i], x)
		}
	case actor.IsActor:
		channel, number := d.Actor()
		b = c.part(b, ".channel", float64(channel))
		if number != 0 {
			b = c.part(b, ".actor", float64(number))
		}
	case actor.IsStruct, actor.IsList:
		b = c.parts(b, f, d)
	default:
		b = append(c.scalar(c.row(b), f, d), '\n')
	}
	return b
}

func (c *CSV) parts(b []byte, f *actor.Field, d *actor.Value) []byte {
	length := len(c.line)
	for i := range d.Parts() {
		inner := f
		if d.Kind() == actor.IsList {
			c.appendIndex(i)
		} else {
			inner = &f.Members[i]
			c.line = append(c.line, '.')
			c.appendName(inner.Name)
		}
		b = c.value(b, inner, d.Part(i))
		c.line = c.line[:length]
	}
	return b
}

func (c *CSV) scalar(b []byte, f *actor.Field, d *actor.Value) []byte {
	if d.Kind() == actor.IsObject && c.numbers != nil {
		if path := c.numbers.Path(int(d.Int())); path != "" {
			return appendCell(b, path)
		}
	}
	if d.Kind() == actor.IsInt && f.Values == nil && f.Width == 0 {
		return words.AppendInt(b, int(d.Int()))
	}
	start := len(b)
	b, kind := d.AppendScalar(b, f)
	if kind != literal.Text {
		return b
	}
	c.text = append(c.text[:0], b[start:]...)
	return appendCell(b[:start], c.text)
}

// bare marks the bytes that need no care anywhere in a cell.
var bare = func() (table [256]bool) {
	for c := byte('!'); c <= '~'; c++ {
		table[c] = !strings.ContainsRune(`",;=+-@`, rune(c))
	}
	return table
}()

func isBare[T string | []byte](text T) bool {
	for i := range len(text) {
		if !bare[text[i]] {
			return false
		}
	}
	return true
}

// startsFormula reports whether a spreadsheet may take a cell that starts so for a formula.
func startsFormula(cell string) bool {
	start := strings.TrimLeftFunc(cell, func(c rune) bool { return c == '"' || unicode.IsSpace(c) })
	return strings.IndexAny(start, "=+-@") == 0
}

// appendCell appends text as a cell. An apostrophe keeps a spreadsheet from taking it for a formula. One that splits
// at semicolons or tabs does not see the quotes, so a cell may also start after any of those, and after a line break.
func appendCell[T string | []byte](b []byte, text T) []byte {
	if isBare(text) {
		return append(b, text...)
	}
	b = append(b, '"')
	s := string(text)
	for i, c := range s {
		if (i == 0 || strings.IndexByte(";\t\n", s[i-1]) >= 0) && startsFormula(s[i:]) || i == 0 && (c == '\t' || c == '\r') {
			b = append(b, '\'')
		}
		switch {
		case c == '"':
			b = append(b, `""`...)
		case c == '\n' || c == '\t' || unicode.IsPrint(c):
			b = utf8.AppendRune(b, c)
		default:
			b = append(b, render.Escape(string(c))...)
		}
	}
	return append(b, '"')
}
