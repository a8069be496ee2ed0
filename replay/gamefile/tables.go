package gamefile

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Ref is an object of one file: 0 for none, k for export k-1, and -k for import k-1.
type Ref int32

// Import is an object of another file. One with no outer is a package.
type Import struct {
	Name, Class string
	Outer       Ref
}

// Export is an object of this file.
type Export struct {
	Name      string
	Class     Ref // 0 if it is a class itself
	Super     Ref
	Outer     Ref
	Archetype Ref
	Forced    bool // it belongs to the package that its topmost outer names
	HasStack  bool // as an actor in a map has

	offset, size   int32
	child, sibling Ref
}

// Forced is another package of which a cooked file holds a part.
type Forced struct {
	Root    Ref
	ID      string
	Objects []int // in each generation
}

// Tables are a file's names, imports and exports. No chain of outers in them is a circle.
type Tables struct {
	File    *File
	Names   []string
	Imports []Import
	Exports []Export
	Forced  []Forced

	top []Ref // by bucket, the first of the exports with no outer; siblings chain the rest
}

// Tables reads the file's tables, once.
func (f *File) Tables() (*Tables, error) {
	if f.tables == nil && f.fault == nil {
		f.tables, f.fault = f.readTables(f.Exports)
		f.image.forget()
	}
	return f.tables, f.fault
}

// Release lets go of the tables, which are read again if they are asked for.
func (f *File) Release() {
	f.tables = nil
	f.image.forget()
}

// readTables reads the names, the imports, and either all the exports or none.
func (f *File) readTables(exports int) (*Tables, error) {
	t := &Tables{File: f}
	for _, table := range []struct {
		offset int64
		count  int
		read   func(*cursor)
	}{{f.offsets.names, f.Names, t.readName}, {f.offsets.imports, f.Imports, t.readImport}, {f.offsets.exports, exports, t.readExport}} {
		c := f.cursor(table.offset, f.image.size)
		for i := 0; i < table.count && c.err == nil; i++ {
			table.read(c)
		}
		if c.err != nil {
			return nil, c.err
		}
	}
	if exports < f.Exports {
		return t, nil
	}
	if err := t.link(); err != nil {
		return nil, &Error{f.Path, f.offsets.exports, err}
	}
	return t, nil
}

func (t *Tables) readName(c *cursor) {
	if t.File.Version < 64 {
		t.Names = append(t.Names, c.terminated(maxName))
	} else {
		t.Names = append(t.Names, c.text(maxName))
	}
	c.flags(195)
}

func (t *Tables) readImport(c *cursor) {
	var im Import
	c.name(t.Names)
	im.Class = c.name(t.Names)
	im.Outer = c.checked(c.i32())
	im.Name = c.name(t.Names)
	t.Imports = append(t.Imports, im)
}

func (t *Tables) readExport(c *cursor) {
	var e Export
	version := t.File.Version
	e.Class = c.ref()
	e.Super = c.ref()
	e.Outer = c.checked(c.i32())
	e.Name = c.name(t.Names)
	if version >= 220 {
		e.Archetype = c.ref()
	}
	hasStack := uint64(1) << 25
	if version >= 195 {
		hasStack <<= 32
	}
	e.HasStack = c.flags(195)&hasStack != 0
	e.size = int32(c.index())
	if e.size > 0 || version >= 249 {
		e.offset = int32(c.index())
	}
	if e.size < 0 || e.offset < 0 || e.size > 0 && int64(e.offset)+int64(e.size) > t.File.image.size {
		c.failf("the file is cut or corrupt: %s, of %d bytes at offset %d, does not fit in its %d", e.Name, e.size, e.offset, t.File.image.size)
	}
	if version >= 178 && version < 543 {
		for range c.count(c.i32(), 8, "components") {
			c.name(t.Names)
			c.skip(4)
		}
	}
	if version >= 247 {
		e.Forced = c.u32()&1 != 0
	}
	if version >= 322 {
		t.readCounts(c, &e)
	}
	c.skipFrom(475, 4)
	if len(t.Exports) == cap(t.Exports) { // in few steps, but only as the entries prove to be there
		t.Exports = slices.Grow(t.Exports, min(t.File.Exports-len(t.Exports), 1024+8*len(t.Exports)))
	}
	t.Exports = append(t.Exports, e)
}

func (t *Tables) readCounts(c *cursor, e *Export) {
	forced := Forced{Root: Ref(len(t.Exports) + 1)}
	for range c.bounded(c.i32(), maxGenerations, "generations") {
		forced.Objects = append(forced.Objects, c.bounded(c.i32(), maxEntries, "objects in a generation"))
	}
	if !e.Forced || e.Outer != 0 {
		c.skip(t.File.idSize())
		return
	}
	forced.ID = c.id()
	t.Forced = append(t.Forced, forced)
}

// link lists each export's children, and refuses circles.
func (t *Tables) link() error {
	for r := Ref(-len(t.Imports)); int(r) <= len(t.Exports); r++ {
		depth := 0
		for outer := r; outer != 0; outer = t.outer(outer) {
			depth++
			if depth > maxOuters {
				return fmt.Errorf("the file is corrupt: the outers of %s go in a circle, or more than %d deep", t.Name(r), maxOuters)
			}
		}
	}
	t.top = make([]Ref, 1+len(t.Exports)/4)
	for r := Ref(len(t.Exports)); r > 0; r-- {
		e := t.Export(r)
		switch {
		case e.Outer > 0:
			outer := t.Export(e.Outer)
			e.sibling, outer.child = outer.child, r
		case e.Outer == 0:
			first := t.bucket(e.Name)
			e.sibling, *first = *first, r
		}
	}
	return nil
}

// Export returns the export that r, which must be above 0, refers to.
func (t *Tables) Export(r Ref) *Export { return &t.Exports[r-1] }

// Name returns an object's own name, or "None".
func (t *Tables) Name(r Ref) string {
	switch {
	case r > 0:
		return t.Export(r).Name
	case r < 0:
		return t.Imports[-r-1].Name
	}
	return "None"
}

// outer returns what an object lies in.
func (t *Tables) outer(r Ref) Ref {
	switch {
	case r > 0:
		return t.Export(r).Outer
	case r < 0:
		return t.Imports[-r-1].Outer
	}
	return 0
}

// Top returns an object's topmost outer, which may be itself.
func (t *Tables) Top(r Ref) Ref {
	for t.outer(r) != 0 {
		r = t.outer(r)
	}
	return r
}

// ClassName returns the name of an object's class.
func (t *Tables) ClassName(r Ref) string {
	switch {
	case r < 0:
		return t.Imports[-r-1].Class
	case r == 0:
		return "None"
	case t.Export(r).Class == 0:
		return "Class"
	}
	return t.Name(t.Export(r).Class)
}

// Steps returns an object's path: its package's name, its outers' and its own.
func (t *Tables) Steps(r Ref) []string {
	var steps []string
	for at := r; at != 0; at = t.outer(at) {
		steps = append(steps, t.Name(at))
	}
	if top := t.Top(r); top > 0 && !t.Export(top).Forced {
		steps = append(steps, t.File.Name)
	}
	slices.Reverse(steps)
	return steps
}

// Path returns an object's steps, joined by dots.
func (t *Tables) Path(r Ref) string { return strings.Join(t.Steps(r), ".") }

// Children yields the exports that lie in an export, in order.
func (t *Tables) Children(r Ref) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for child := t.Export(r).child; child != 0 && yield(child); {
			child = t.Export(child).sibling
		}
	}
}

// Find returns the exports of that name, ignoring case, that lie in outer, which may be 0.
func (t *Tables) Find(outer Ref, name string) []Ref {
	var first Ref
	if outer != 0 {
		first = t.Export(outer).child
	} else {
		first = *t.bucket(name)
	}
	var found []Ref
	for r := first; r != 0; r = t.Export(r).sibling {
		if strings.EqualFold(t.Name(r), name) {
			found = append(found, r)
		}
	}
	return found
}

// bucket returns the head of the chain that has the topmost exports of that name, in any case.
func (t *Tables) bucket(name string) *Ref {
	const prime, caseBit = 16777619, 0x20
	var hash uint32
	for _, c := range []byte(name) {
		if c < utf8.RuneSelf { // the cases of other letters differ in more than a bit
			hash = (hash ^ uint32(c|caseBit)) * prime
		}
	}
	return &t.top[hash%uint32(len(t.top))]
}

// Dependency is a package that a file imports.
type Dependency struct {
	Name    string
	Classes bool // some are among what it takes from it
}

// Dependencies returns the packages that the file imports, in the order of its table. It does not read the exports.
func (f *File) Dependencies() ([]Dependency, error) {
	t, err := f.tables, f.fault
	if t == nil && err == nil {
		t, err = f.readTables(0)
		f.image.forget()
	}
	if err != nil {
		return nil, err
	}
	givesClasses := map[Ref]bool{}
	for _, im := range t.Imports {
		if strings.EqualFold(im.Class, "Class") {
			givesClasses[t.topImport(im.Outer)] = true
		}
	}
	var all []Dependency
	for i, im := range t.Imports {
		if im.Outer == 0 && !strings.EqualFold(im.Name, f.Name) {
			all = append(all, Dependency{im.Name, givesClasses[Ref(-i-1)]})
		}
	}
	return all, nil
}

// topImport is [Tables.Top] among imports that have not been checked for circles.
func (t *Tables) topImport(r Ref) Ref {
	for range maxOuters {
		if r < 0 && t.outer(r) != 0 {
			r = t.outer(r)
		}
	}
	return r
}
