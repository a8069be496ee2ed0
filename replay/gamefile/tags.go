package gamefile

import (
	"bytes"
	"strings"
)

// Tag is one stored value of an object: a default, or a placed actor's own.
type Tag struct {
	Name  string
	Index int // of a fixed array's element
	// Kind is the class of its property, such as IntProperty. In engines 1 and
	// 2 it is known only for a bool and a struct.
	Kind   string
	Struct string // the name of a struct
	Bool   bool

	offset, end int64
}

// maxTags bounds the values of one object.
const maxTags = 1 << 16

// Tags returns the stored values of an export that is neither a class nor a component.
func (t *Tables) Tags(r Ref) ([]Tag, error) {
	c, _ := t.open(r)
	tags := t.readTags(c)
	return tags, c.err
}

func (t *Tables) readTags(c *cursor) []Tag {
	var tags []Tag
	for {
		tag := Tag{Name: c.name(t.Names)}
		if c.err != nil || strings.EqualFold(tag.Name, "None") {
			return tags
		}
		var size int
		if t.File.Engine() == 3 {
			size = t.readWideTag(c, &tag)
		} else {
			size = t.readPackedTag(c, &tag)
		}
		tag.offset = c.offset
		c.skip(size)
		tag.end = c.offset
		c.bounded(len(tags), maxTags, "values in an object")
		if c.err == nil {
			tags = append(tags, tag)
		}
	}
}

func (t *Tables) readWideTag(c *cursor, tag *Tag) (size int) {
	tag.Kind = c.name(t.Names)
	size = c.i32()
	tag.Index = c.i32()
	switch strings.ToLower(tag.Kind) {
	case "structproperty":
		tag.Struct = c.name(t.Names)
	case "byteproperty":
		if t.File.Version >= 633 {
			c.name(t.Names)
		}
	case "boolproperty":
		tag.Bool = c.u8() != 0
		if t.File.Version < 673 {
			c.skip(3)
		}
	}
	return size
}

func (t *Tables) readPackedTag(c *cursor, tag *Tag) (size int) {
	const boolType, structType = 3, 10
	info := c.u8()
	kind, flag := info&15, info&0x80 != 0
	if kind == structType {
		tag.Kind, tag.Struct = "StructProperty", c.name(t.Names)
	}
	sizeCode := info >> 4 & 7
	switch sizeCode {
	case 5:
		size = c.u8()
	case 6:
		size = c.u16()
	case 7:
		size = c.i32()
	default:
		size = [...]int{1, 2, 4, 12, 16}[sizeCode]
	}
	switch {
	case kind == boolType:
		tag.Kind, tag.Bool = "BoolProperty", flag
	case flag:
		tag.Index = c.element()
	}
	return size
}

// element reads an element's number: one, two or four bytes, the highest first.
func (c *cursor) element() int {
	n := c.u8()
	switch {
	case n < 0x80:
		return n
	case n < 0xc0:
		return n&0x3f<<8 | c.u8()
	}
	n &= 0x3f
	for range 3 {
		n = n<<8 | c.u8()
	}
	return n
}

// Bytes returns a tag's value as it is stored, or nil if that is over 64 KiB or cannot be read.
func (t *Tables) Bytes(tag *Tag) []byte {
	c := t.File.cursor(tag.offset, tag.end)
	b := c.take(c.bounded(int(c.left()), maxString, "bytes in a value"))
	if c.err != nil {
		return nil
	}
	return bytes.Clone(b)
}

// exactly reads a tag's value, and reports whether that took all of it.
func exactly[T string | Ref | []Tag](t *Tables, tag *Tag, read func(*cursor) T) (T, bool) {
	c := t.File.cursor(tag.offset, tag.end)
	value := read(c)
	return value, c.err == nil && c.left() == 0
}

// AsString returns the value of a tag that holds a string.
func (t *Tables) AsString(tag *Tag) (string, bool) { return exactly(t, tag, (*cursor).str) }

// AsRef returns the value of a tag that holds an object.
func (t *Tables) AsRef(tag *Tag) (Ref, bool) { return exactly(t, tag, (*cursor).ref) }

// AsName returns the value of a tag that holds a name.
func (t *Tables) AsName(tag *Tag) (string, bool) {
	return exactly(t, tag, func(c *cursor) string { return c.name(t.Names) })
}

// AsTags returns the members of a tag that holds a struct as tags.
func (t *Tables) AsTags(tag *Tag) ([]Tag, bool) { return exactly(t, tag, t.readTags) }
