package actor

import (
	"slices"
	"strings"
	"sync"
)

// Library is what a game's own files say. Its methods may be called from any goroutine.
type Library interface {
	// Class returns the class of that name or path, ignoring case, or nil.
	Class(name string) *Class
	// Classes returns every class.
	Classes() []*Class
	// Numbers returns the numbers that these packages give, or with none, the default ones.
	Numbers(uses []Use) Numbers
	// Check reports why a package cannot be used, or nil.
	Check(use Use) error
	// Adopt takes a package that was downloaded, and reports whether it is the one that use means.
	Adopt(use Use, data []byte) bool
}

// Use is a package that a server announces. The zero value stands for any that a capture lacks.
type Use struct {
	Name, ID   string
	Generation int    // the one that both ends have; 0 is the newest
	File       string // its file's name, if that is announced
	Size       int64  // likewise, in bytes
}

// Numbers are one connection's numbers for objects and names. They never change.
type Numbers interface {
	// Counts returns how many objects and names there are, or zeros if a package is missing.
	Counts() (objects, names int)
	// Path returns an object's path, or "".
	Path(number int) string
	// Number is the inverse of Path, ignoring case.
	Number(path string) (int, bool)
	// Archetype says what an open of that object makes.
	Archetype(number int) (Archetype, bool)
	// Spawns returns the number that an open of the class carries.
	Spawns(class *Class) (int, bool)
	// Local returns a package's class as it is under these numbers, where an older generation may lack some fields.
	Local(class *Class) *Class
	// Name returns a name's text, or "".
	Name(number int) string
	// NameNumber returns the lowest number of a name, ignoring case.
	NameNumber(text string) (int, bool)
}

// Archetype is what an open's object stands for.
type Archetype struct {
	Class    *Class
	Placed   bool
	Rotation *Field // what follows the location, if anything
}

// Catalog is a compiled schema: a build, and classes by name, archetype and
// channel. It does not change, and may be shared.
type Catalog struct {
	Build
	Library Library // nil without the game's files

	classes     []*Class
	byName      map[string]*Class
	byArchetype map[int]Archetype
	byChannel   map[int]*Class
	fields      func() map[string][]*Field // by name, in lower case
}

// Compile returns the catalog of classes, which come before those of library. That may be nil.
func Compile(b Build, classes []*Class, library Library) *Catalog {
	c := &Catalog{
		Build: b, Library: library, classes: classes,
		byName: map[string]*Class{}, byArchetype: map[int]Archetype{}, byChannel: map[int]*Class{},
	}
	c.fields = sync.OnceValue(c.indexFields)
	for _, class := range slices.Backward(classes) { // so that the first claim stays
		c.byName[strings.ToLower(class.Name)] = class
		for _, number := range class.Archetypes {
			c.byArchetype[number] = Archetype{class, class.Placed, class.Rotation}
		}
		for _, number := range class.InLevel {
			c.byArchetype[number] = Archetype{Class: class, Placed: true}
		}
		for _, channel := range class.Channels {
			c.byChannel[channel] = class
		}
	}
	return c
}

// Codec returns the codec of a connection. numbers may be nil; version is as for [Build.Dialect].
func (c *Catalog) Codec(numbers Numbers, version int) *Codec {
	return &Codec{Catalog: c, Numbers: numbers, Dialect: c.Dialect(version)}
}

// Empty reports whether no class is known.
func (c *Catalog) Empty() bool { return len(c.classes) == 0 && c.Library == nil }

// Class returns the class of that name, ignoring case, or nil.
func (c *Catalog) Class(name string) *Class {
	class := c.byName[strings.ToLower(name)]
	if class == nil && c.Library != nil {
		return c.Library.Class(name)
	}
	return class
}

// Classes returns every class. With a library, that reads them all.
func (c *Catalog) Classes() []*Class {
	all := slices.Clone(c.classes)
	if c.Library == nil {
		return all
	}
	for _, class := range c.Library.Classes() {
		if c.byName[strings.ToLower(class.Name)] != class {
			all = append(all, class)
		}
	}
	return all
}

func (c *Catalog) indexFields() map[string][]*Field {
	index := map[string][]*Field{}
	for _, class := range c.Classes() {
		for i := range class.Fields {
			name := strings.ToLower(class.Fields[i].Name)
			index[name] = append(index[name], &class.Fields[i])
		}
	}
	return index
}

// Fields returns the fields of that name in any class, ignoring case. With a library, that reads them all, once.
func (c *Catalog) Fields(name string) []*Field { return c.fields()[strings.ToLower(name)] }

// FieldNames returns the name of every field, in order.
func (c *Catalog) FieldNames() []string {
	var names []string
	for _, fields := range c.fields() {
		names = append(names, fields[0].Name)
	}
	slices.Sort(names)
	return names
}
