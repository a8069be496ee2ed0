package lives

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
)

// CSVHeading is the first line of the CSV.
const CSVHeading = "frame,time,conn,actor,channel,class,from,field,value\n"

// CSV writes a row for each scalar of a change. It appends by hand, as
// encoding/csv would take several times as long as the decoding.
type CSV struct {
	lead    []byte // the cells that all rows of one bunch share
	n, item int    // that bunch
	numbers actor.Numbers
	path    []byte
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
	c.path = append(c.path[:0], change.Field.Name...)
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
	c.numbers = d.Item.Body.Numbers
	b := append(appendNumber(c.lead[:0], "", d.Number()), ',')
	if !d.Time.IsZero() {
		b = replay.AppendTime(b, d.Time)
	}
	b = appendNumber(b, ",", d.Conn)
	b = appendNumber(b, ",", a.Number)
	b = appendNumber(b, ",", a.Channel)
	c.text = append(c.text[:0], a.Class.Name...)
	b = appendCell(append(b, ','), c.text)
	c.lead = append(append(append(b, ','), d.From.String()...), ',')
}

func (c *CSV) appendIndex(i int) { c.path = append(appendNumber(c.path, "[", i), ']') }

// row appends all of a row but its value.
func (c *CSV) row(b []byte) []byte { return append(appendCell(append(b, c.lead...), c.path), ',') }

// part appends the row of a number that is part of the value at path.
func (c *CSV) part(b []byte, name string, n int) []byte {
	c.path = append(c.path, name...)
	b = append(strconv.AppendInt(c.row(b), int64(n), 10), '\n')
	c.path = c.path[:len(c.path)-len(name)]
	return b
}

func (c *CSV) value(b []byte, f *actor.Field, d *actor.Datum) []byte {
	switch d.Form() {
	case actor.Absent:
	case actor.IsTriple:
		names := &vectorParts
		if f.Type == actor.Rotator {
			names = &rotatorParts
		}
		for i, x := range d.Triple() {
			b = c.part(b, names[i], int(x))
		}
	case actor.IsActor:
		channel, number := d.Actor()
		b = c.part(b, ".channel", channel)
		if number != 0 {
			b = c.part(b, ".actor", number)
		}
	case actor.IsStruct, actor.IsList:
		b = c.parts(b, f, d)
	default:
		b = append(c.scalar(c.row(b), f, d), '\n')
	}
	return b
}

func (c *CSV) parts(b []byte, f *actor.Field, d *actor.Datum) []byte {
	length := len(c.path)
	for i := range d.Parts() {
		inner := f
		if d.Form() == actor.IsList {
			c.appendIndex(i)
		} else {
			inner = &f.Members[i]
			c.path = append(append(c.path, '.'), inner.Name...)
		}
		b = c.value(b, inner, d.Part(i))
		c.path = c.path[:length]
	}
	return b
}

func (c *CSV) scalar(b []byte, f *actor.Field, d *actor.Datum) []byte {
	if d.Form() == actor.IsObject && c.numbers != nil {
		c.text = append(c.text[:0], c.numbers.Path(int(d.Int()))...)
		if len(c.text) > 0 {
			return appendCell(b, c.text)
		}
	}
	start := len(b)
	b, kind := d.AppendScalar(b, f)
	if kind != actor.KindText {
		return b
	}
	c.text = append(c.text[:0], b[start:]...)
	return appendCell(b[:start], c.text)
}

// plain marks the bytes that need no care anywhere in a cell.
var plain = func() (table [256]bool) {
	for c := byte('!'); c <= '~'; c++ {
		table[c] = !bytes.ContainsRune([]byte(`",;=+-@`), rune(c))
	}
	return table
}()

// appendCell appends text as a cell. An apostrophe keeps a spreadsheet from taking it for a formula.
func appendCell(b, text []byte) []byte {
	i := 0
	for i < len(text) && plain[text[i]] {
		i++
	}
	if i == len(text) {
		return append(b, text...)
	}
	b = append(b, '"')
	start := bytes.TrimLeftFunc(text, unicode.IsSpace)
	if len(start) > 0 && bytes.IndexByte([]byte("=+-@"), start[0]) >= 0 || text[0] == '\t' || text[0] == '\r' {
		b = append(b, '\'')
	}
	for _, c := range string(text) {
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
