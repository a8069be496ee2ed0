package gamefile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// maxClassBody bounds the bytes of a class that are searched for its flags.
const maxClassBody = 16 << 20

// open returns a cursor after what every body starts with, and the stored net index or -1.
func (t *Tables) open(r Ref) (*cursor, int) {
	e, version := t.Export(r), t.File.Version
	c := t.File.cursor(int64(e.offset), int64(e.offset)+int64(e.size))
	c.skip(t.File.quirks.beforeBody)
	if e.HasStack {
		node := c.index()
		c.index()
		switch {
		case version >= 691:
			c.skip(4 + 2)
		case version >= 566:
			c.skip(8 + 2)
		default:
			c.skip(8 + 4)
		}
		if version >= 189 {
			c.skip(12 * c.count(c.i32(), 12, "states"))
		}
		if node != 0 {
			c.index()
		}
	}
	if version < 322 {
		return c, -1
	}
	return c, c.i32()
}

// NetIndex returns the net index that an export stores, or -1. It must not be asked of a component.
func (t *Tables) NetIndex(r Ref) (int, error) {
	c, index := t.open(r)
	if c.err != nil {
		return -1, c.err
	}
	return index, nil
}

// openField returns a cursor after what every field starts with, and the field's next.
func (t *Tables) openField(r Ref) (*cursor, Ref) {
	c, _ := t.open(r)
	t.readTags(c)
	if t.File.Version < 756 {
		c.ref()
	}
	return c, c.ref()
}

// Next returns the member that was declared after a property, function, struct, enum, constant or state.
func (t *Tables) Next(r Ref) (Ref, error) {
	c, next := t.openField(r)
	return next, c.err
}

// Property is the declaration of a variable, a struct's member or a parameter.
type Property struct {
	Count      int // of a fixed array's elements; 1 for any other
	Replicated bool
	Parameter  bool // and not the return value
	Of         Ref  // the enum of a byte, or the struct of a struct
}

// typeRefs says how many references end the declaration of each kind of property that real files have shown.
var typeRefs = map[string]int{
	"boolproperty": 0, "intproperty": 0, "floatproperty": 0, "strproperty": 0, "nameproperty": 0,
	"byteproperty": 1, "objectproperty": 1, "componentproperty": 1, "interfaceproperty": 1, "structproperty": 1, "arrayproperty": 1,
	"classproperty": 2,
}

// Property reads an export whose class is a kind of property. Of a kind that is not known, it reads only the start.
func (t *Tables) Property(r Ref) (Property, error) {
	const replicated, parameter, returned, commented = 0x20, 0x80, 0x400, 0x2000000
	c, _ := t.openField(r)
	p := Property{Count: int(uint16(c.u32()))}
	flags := c.flags(190)
	p.Replicated = flags&replicated != 0
	p.Parameter = flags&(parameter|returned) == parameter
	kind := strings.ToLower(t.ClassName(r))
	refs, known := typeRefs[kind]
	if !known {
		return p, c.err
	}
	c.name(t.Names)
	c.skipFrom(401, 4)
	if p.Replicated {
		c.skip(2)
	}
	c.skip(t.File.quirks.inProperty)
	if t.File.quirks.notes || t.File.Engine() == 2 && flags&commented != 0 {
		c.str()
	}
	for range refs {
		if of := c.ref(); kind == "byteproperty" || kind == "structproperty" {
			p.Of = of
		}
	}
	return p, c.finish()
}

// Enum returns an enum's names, with the last one that engine 3's compiler adds.
func (t *Tables) Enum(r Ref) ([]string, error) {
	const maxValues = 256
	c, _ := t.openField(r)
	var names []string
	for range c.bounded(c.index(), maxValues, "values in an enum") {
		names = append(names, c.name(t.Names))
	}
	return names, c.finish()
}

// Function says how a function is replicated.
type Function struct {
	Net, Reliable      bool
	OnServer, OnClient bool // only engine 3 says
}

// Function reads a function's flags, from its end, so as to pass over its code.
func (t *Tables) Function(r Ref) (Function, error) {
	const net, reliable, onServer, onClient = 0x40, 0x80, 0x200000, 0x1000000
	e := t.Export(r)
	end := int64(e.offset) + int64(e.size)
	switch {
	case t.File.Version >= 343:
		end -= 8
	case t.File.Engine() == 3:
		end -= 4
	}
	// A net function has two more bytes after its flags.
	c := t.File.cursor(max(int64(e.offset), end-6), end)
	flags := c.u32()
	c.skip(2)
	if flags&net == 0 {
		return Function{}, c.err
	}
	f := Function{Net: true, Reliable: flags&reliable != 0}
	if t.File.Engine() == 3 {
		f.OnServer, f.OnClient = flags&onServer != 0, flags&onClient != 0
	}
	return f, c.err
}

// Class is what a class says after its code.
type Class struct {
	Abstract bool
	Defaults []Tag // in engines 1 and 2. In engine 3 they are the tags of Default__<class>
}

// Class reads the end of a class. The length of the code before it may not be
// stored, so each place where it could end is tried.
func (t *Tables) Class(r Ref) (Class, error) {
	e := t.Export(r)
	start, end := int64(e.offset), int64(e.offset)+int64(e.size)
	whole := t.File.cursor(start, end)
	body := whole.take(whole.bounded(int(e.size), maxClassBody, "bytes in a class"))
	const maxTries = 4096
	for at, tries := 0, 0; whole.err == nil && tries < maxTries; tries++ {
		i := bytes.Index(body[at:], []byte{0xff, 0xff})
		if i < 0 {
			break
		}
		at += i + 1
		if class, ok := t.tryClass(r, t.File.cursor(start+int64(at)+1, end)); ok {
			return class, nil
		}
	}
	if whole.err != nil {
		return Class{}, whole.err
	}
	return Class{}, &Error{t.File.Path, start, fmt.Errorf("class %s: %w", e.Name, errNoFlags)}
}

// errNoFlags is the cause for a class whose end does not read as any does.
var errNoFlags = errors.New("its flags were not found, so whether it is abstract is unknown")

func (t *Tables) tryClass(r Ref, c *cursor) (Class, bool) {
	const abstract, always = 1, 0x12
	c.skip(4)
	if t.File.Engine() == 3 && !t.listsFunctions(r, c) {
		return Class{}, false
	}
	flags := c.u32()
	if flags&always != always {
		return Class{}, false
	}
	class := Class{Abstract: flags&abstract != 0}
	if t.File.Engine() == 3 {
		if t.File.Version < 547 {
			c.skip(1)
		}
		return class, strings.EqualFold(t.ClassName(c.ref()), "Class") && c.err == nil
	}
	c.skip(16)
	for n := c.count(c.index(), 9, "dependencies"); n > 0 && c.err == nil; n-- {
		c.ref()
		c.skip(8)
	}
	t.skipNames(c)
	if !strings.EqualFold(t.ClassName(c.ref()), "Class") {
		return Class{}, false
	}
	c.name(t.Names)
	if t.File.Version >= 99 {
		t.skipNames(c)
	}
	if t.File.quirks.notes {
		c.skip(8 + 8)
		c.str()
		c.str()
	}
	for range t.File.quirks.classLists {
		for n := c.count(c.index(), 1, "entries"); n > 0 && c.err == nil; n-- {
			c.index()
		}
	}
	class.Defaults = t.readTags(c)
	return class, c.err == nil && c.left() == 0
}

func (t *Tables) skipNames(c *cursor) {
	for n := c.count(c.index(), 1, "names"); n > 0 && c.err == nil; n-- {
		c.name(t.Names)
	}
}

// listsFunctions reports whether a list of exactly the class's functions follows.
func (t *Tables) listsFunctions(class Ref, c *cursor) bool {
	functions := 0
	for child := range t.Children(class) {
		if strings.EqualFold(t.ClassName(child), "Function") {
			functions++
		}
	}
	if c.i32() != functions {
		return false
	}
	for range functions {
		c.name(t.Names)
		if t.outer(c.ref()) != class {
			return false
		}
	}
	return true
}

// Source returns the script text that a class carries, or "" if it has none.
func (t *Tables) Source(class Ref) (string, error) {
	for _, r := range t.Find(class, "ScriptText") {
		if !strings.EqualFold(t.ClassName(r), "TextBuffer") {
			continue
		}
		c, _ := t.open(r)
		t.readTags(c)
		c.skip(4 + 4) // an editor's position in it
		return c.text(maxClassBody), c.err
	}
	return "", nil
}
