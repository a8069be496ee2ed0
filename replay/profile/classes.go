package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

const (
	maxFields     = 1 << 19 // that a profile's classes declare
	maxClassDepth = 128
)

// draft is what a [[class]] says.
type draft struct {
	node                             *node
	name                             string
	archetypes, placed, channels     []int
	fields                           []actor.Field
	handles                          *int
	spawned, playerIndex, isAbstract *bool
	alwaysRelevant                   *bool
	rotation                         **actor.Field

	built    *actor.Class
	building bool
	next     int // the handle after its last field
}

// classBuilder builds each class after its parent.
type classBuilder struct {
	l      *loader
	drafts []*draft
	byName map[string]*draft
	fields int
}

func (l *loader) newClassBuilder() *classBuilder {
	b := &classBuilder{l: l, byName: map[string]*draft{}}
	for _, n := range l.classes {
		d := b.readDraft(n)
		if b.byName[strings.ToLower(d.name)] != nil {
			n.failf("class %q is defined twice", d.name)
		}
		b.drafts = append(b.drafts, d)
		b.byName[strings.ToLower(d.name)] = d
	}
	return b
}

// optional returns the value of a key, or nil if it is absent.
func optional[T any](n *node, read func(*node, *T)) *T {
	if n == nil {
		return nil
	}
	value := new(T)
	read(n, value)
	return value
}

// override sets *into to *value, if there is one.
func override[T any](into, value *T) {
	if value != nil {
		*into = *value
	}
}

func (b *classBuilder) readDraft(n *node) *draft {
	n.table("name", "extends", "archetypes", "placed", "channels", "handles", "location", "rotation", "player_index", "abstract", "always_relevant", "field", "file", "order")
	d := &draft{
		node: n, fields: b.ownFields(n),
		handles:        optional(n.get("handles"), (*node).integer),
		spawned:        optional(n.get("location"), (*node).boolean),
		playerIndex:    optional(n.get("player_index"), (*node).boolean),
		isAbstract:     optional(n.get("abstract"), (*node).boolean),
		alwaysRelevant: optional(n.get("always_relevant"), (*node).boolean),
		rotation:       optional(n.get("rotation"), readRotation),
	}
	n.get("name").str(&d.name)
	n.get("archetypes").integers(&d.archetypes)
	n.get("placed").integers(&d.placed)
	n.get("channels").integers(&d.channels)
	b.l.noteTypes(d.fields...)
	if d.rotation != nil && *d.rotation != nil {
		b.l.noteTypes(**d.rotation)
	}
	b.fields += len(d.fields)
	if b.fields > maxFields {
		n.failf("the classes have more than %d fields in all", maxFields)
	}
	return d
}

// applyTo gives c all that d says, but for its fields.
func (d *draft) applyTo(c *actor.Class) {
	c.Archetypes, c.InLevel = d.archetypes, d.placed
	c.Channels = d.channels
	override(&c.Handles, d.handles)
	override(&c.PlayerIndex, d.playerIndex)
	override(&c.Abstract, d.isAbstract)
	override(&c.AlwaysRelevant, d.alwaysRelevant)
	override(&c.Rotation, d.rotation)
	if d.spawned != nil {
		c.Placed = !*d.spawned
	}
}

// amend changes a package's class by the [[class]] of its name. A field takes
// the place of the one with its handle or else its name, and any other comes last.
func (b *classBuilder) amend(c *actor.Class) {
	d := b.byName[strings.ToLower(c.Name)]
	if d == nil {
		return
	}
	for _, f := range d.fields {
		old := c.Named(f.Name)
		switch {
		case f.Handle != actor.None:
		case old != nil:
			f.Handle = old.Handle
		default:
			f.Handle = c.Handles
		}
		if old != nil && old.Type == actor.Call && f.Type == actor.Call {
			f.Reliable, f.Runs = f.Reliable || old.Reliable, cmp.Or(f.Runs, old.Runs)
		}
		c.Fields = slices.DeleteFunc(c.Fields, func(other actor.Field) bool { return other.Handle == f.Handle && f.Handle != actor.None })
		c.Fields = append(c.Fields, f)
		c.Handles = max(c.Handles, f.Handle+1)
	}
	sortByHandle(c.Fields)
	d.applyTo(c)
}

func sortByHandle(fields []actor.Field) {
	slices.SortStableFunc(fields, func(x, y actor.Field) int { return cmp.Compare(x.Handle, y.Handle) })
}

func (b *classBuilder) build() []*actor.Class {
	var schema []*actor.Class
	byArchetype, byChannel := map[int]string{}, map[int]string{}
	for _, d := range b.drafts {
		c := b.class(d, 0)
		claim := func(what string, owners map[int]string, numbers []int) {
			for _, number := range numbers {
				if other, ok := owners[number]; ok {
					d.node.failf("%s %d belongs to both %s and %s", what, number, other, c.Name)
				}
				owners[number] = c.Name
			}
		}
		claim("archetype", byArchetype, slices.Concat(c.Archetypes, c.InLevel))
		claim("channel", byChannel, c.Channels)
		schema = append(schema, c)
	}
	return schema
}

// fromPackages returns the packages' class of that name, amended, or nil.
func (b *classBuilder) fromPackages(name string) *actor.Class {
	if b.l.p.Packages == nil {
		return nil
	}
	return b.l.p.Packages.Class(name)
}

func (b *classBuilder) class(d *draft, depth int) *actor.Class {
	if d.built != nil {
		return d.built
	}
	if d.building || depth > maxClassDepth || b.l.err != nil {
		d.node.failf("classes extend each other in a circle, or more than %d deep", maxClassDepth)
		return &actor.Class{}
	}
	d.building = true
	c := b.fromPackages(d.name)
	if c == nil {
		c = b.fromDraft(d, depth)
	} else {
		d.next = c.Handles
	}
	if c.Missing == "" {
		d.node.check(c.Validate())
	}
	d.built = c
	return c
}

func (b *classBuilder) fromDraft(d *draft, depth int) *actor.Class {
	c := &actor.Class{Name: d.name}
	next := 0
	if d.node.get("extends").is(literal.Text) {
		c.Parent, next = b.parent(d.node.get("extends"), depth)
	}
	if c.Parent != nil {
		c.Placed, c.Rotation = c.Parent.Placed, c.Parent.Rotation
		c.PlayerIndex, c.AlwaysRelevant = c.Parent.PlayerIndex, c.Parent.AlwaysRelevant
	}
	d.next = next
	for _, f := range d.fields {
		if f.Handle == actor.None {
			f.Handle = next
		}
		next = f.Handle + 1
		d.next = max(d.next, next)
		c.Fields = append(c.Fields, f)
	}
	c.Fields = withoutPlaceholders(c)
	c.Handles = max(d.next, 2)
	d.applyTo(c)
	override(&d.next, d.handles)
	b.checkInherited(d, c)
	b.l.direct(c)
	return c
}

// withoutPlaceholders returns c's fields in order, less any of unknown type whose handle another describes.
func withoutPlaceholders(c *actor.Class) []actor.Field {
	sortByHandle(c.Fields)
	var kept []actor.Field
	for _, f := range c.Fields {
		last := len(kept) - 1
		taken := last >= 0 && kept[last].Handle == f.Handle
		switch {
		case f.Type == actor.Unknown && (taken || c.Parent.Field(f.Handle) != nil):
		case taken && kept[last].Type == actor.Unknown:
			kept[last] = f
		default:
			kept = append(kept, f)
		}
	}
	return kept
}

// checkInherited refuses a class that has no room for its parent's fields, or takes their handles.
func (b *classBuilder) checkInherited(d *draft, c *actor.Class) {
	for _, f := range c.Fields {
		if old := c.Parent.Field(f.Handle); old != nil && old.Type != actor.Unknown {
			d.node.failf("class %q: the handle of %q (%d) is that of the inherited %q", c.Name, f.Name, f.Handle, old.Name)
		}
	}
	if c.Parent != nil && c.Handles < c.Parent.Handles {
		for _, f := range c.Parent.All() {
			if f.Handle >= c.Handles && f.Type != actor.Unknown {
				d.node.failf("class %q: field %q has handle %d, which is not below handles = %d", c.Name, f.Name, f.Handle, c.Handles)
			}
		}
	}
	// One that only takes up a handle may lie past the bound.
	c.Fields = slices.DeleteFunc(c.Fields, func(f actor.Field) bool { return f.Type == actor.Unknown && f.Handle >= c.Handles })
}

// parent returns the class that name names, and the handle after its last.
func (b *classBuilder) parent(name *node, depth int) (*actor.Class, int) {
	if d := b.byName[strings.ToLower(name.text)]; d != nil {
		c := b.class(d, depth+1)
		return c, d.next
	}
	c := b.fromPackages(name.text)
	if c == nil {
		name.failf("there is no class %q to extend", name.text)
		return nil, 0
	}
	if c.Missing != "" {
		name.failf("the handles of %s are unknown, since package %s is missing", c.Name, c.Missing)
	}
	return c, c.Handles
}

// ownFields returns a class's fields in the order in which they are numbered.
func (b *classBuilder) ownFields(n *node) []actor.Field {
	var fields []actor.Field
	if file := n.get("file"); file.is(literal.Text) && b.l.err == nil {
		data, err := b.l.readFile(file.path())
		if err == nil {
			fields, err = readSheet(file.path(), data)
		}
		file.check(err)
	}
	for _, f := range n.get("field").list() {
		field := readField(f)
		f.check(field.Validate())
		fields = append(fields, field)
	}
	if n.get("order").choice(0, "forward", "reverse") == 1 {
		slices.Reverse(fields)
	}
	return fields
}

func readRotation(n *node, into **actor.Field) {
	f := actor.Field{Type: actor.Type(n.text)}
	switch {
	case n.kind == literal.Table:
		f = readField(n)
	case n.kind == literal.Number:
		f.Type = actor.Bits
		n.integer(&f.Width)
	case n.text == "false":
		return
	case f.Type != actor.Rotator && f.Type != actor.Unknown:
		n.failf(`rotation must be "rotator", "unknown", a number of raw bits, a field's keys, or false`)
	}
	f.Name = "rotation"
	*into = &f
}

func readField(n *node) actor.Field {
	f := actor.Field{Handle: actor.None}
	var kind string
	n.table("handle", "name", "type", "width", "values", "count", "fields", "args", "reliable", "runs", "why")
	n.get("handle").integer(&f.Handle)
	n.get("name").str(&f.Name)
	n.get("type").str(&kind)
	n.get("width").integer(&f.Width)
	n.get("values").strs(&f.Values)
	n.get("count").integer(&f.Count)
	n.get("reliable").boolean(&f.Reliable)
	n.get("why").str(&f.Why)
	f.Runs = oneOf(n.get("runs"), "", actor.OnServer, actor.OnClient)
	members := n.get("fields")
	if n.get("args") != nil {
		kind, members = cmp.Or(kind, string(actor.Call)), n.get("args")
	} else if members != nil {
		kind = cmp.Or(kind, string(actor.Struct))
	}
	for _, m := range members.list() {
		f.Members = append(f.Members, readField(m))
	}
	f.Type = actor.Type(kind)
	if f.IsQuad() && members == nil {
		f.Members = actor.FieldOf(f.Type).Members
	}
	if kind == "" {
		n.failf(`field %q needs a type or args; one that is not known is type = "unknown"`, f.Name)
	}
	return f
}
