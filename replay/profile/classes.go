package profile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// maxFields bounds the fields of all classes together, inherited copies included.
const maxFields = 1 << 19

// classBuilder builds each class after its parent.
type classBuilder struct {
	l      *loader
	nodes  map[string]*node
	built  map[*node]*actor.Class // nil while one is being built
	next   map[*actor.Class]int   // the handle after the class's last field
	fields int
}

func (l *loader) buildClasses() actor.Schema {
	b := classBuilder{l: l, nodes: map[string]*node{}, built: map[*node]*actor.Class{}, next: map[*actor.Class]int{}}
	for _, n := range l.classes {
		name := strings.ToLower(n.get("name").text)
		if b.nodes[name] != nil {
			n.failf("class %q is defined twice", n.get("name").text)
		}
		b.nodes[name] = n
	}
	var schema actor.Schema
	byArchetype, byChannel := map[int]string{}, map[int]string{}
	for _, n := range l.classes {
		c := b.class(n, 0)
		claim := func(what string, owners map[int]string, numbers []int) {
			for _, number := range numbers {
				if other, taken := owners[number]; taken {
					n.failf("%s %d belongs to both %s and %s", what, number, other, c.Name)
				}
				owners[number] = c.Name
			}
		}
		claim("archetype", byArchetype, c.Archetypes)
		claim("channel", byChannel, c.Channels)
		schema = append(schema, c)
	}
	return schema
}

func (b *classBuilder) class(n *node, depth int) *actor.Class {
	const maxDepth = 64
	if c, seen := b.built[n]; c != nil {
		return c
	} else if seen || depth > maxDepth || b.l.err != nil {
		n.failf("classes extend each other in a circle, or more than %d deep", maxDepth)
		return &actor.Class{}
	}
	b.built[n] = nil
	n.table("name", "extends", "archetypes", "channels", "handles", "location", "rotation", "field", "file", "order")
	c, next := new(actor.Class), 0
	if name := n.get("extends"); name.is(actor.KindText) {
		if parentNode := b.nodes[strings.ToLower(name.text)]; parentNode == nil {
			name.failf("there is no class %q to extend", name.text)
		} else {
			parent := b.class(parentNode, depth+1)
			c.Fields, c.Placed, c.Rotation, next = slices.Clone(parent.Fields), parent.Placed, parent.Rotation, b.next[parent]
		}
	}
	n.get("name").str(&c.Name)
	n.get("archetypes").integers(&c.Archetypes)
	n.get("channels").integers(&c.Channels)
	spawned := !c.Placed
	n.get("location").boolean(&spawned)
	c.Placed = !spawned
	if r := n.get("rotation"); r != nil {
		c.Rotation = readRotation(r)
	}

	end := next
	for _, f := range b.ownFields(n) {
		if f.Handle == actor.None {
			f.Handle = next
		}
		next, end = f.Handle+1, max(end, f.Handle+1)
		if f.Type != "" { // a field of unknown type only takes up its handle
			c.Fields = append(c.Fields, f)
		}
	}
	slices.SortStableFunc(c.Fields, func(x, y actor.Field) int { return cmp.Compare(x.Handle, y.Handle) })
	c.Handles, b.next[c] = max(end, 2), end
	if h := n.get("handles"); h != nil {
		h.integer(&c.Handles)
		b.next[c] = c.Handles
	}
	if b.fields += len(c.Fields); b.fields > maxFields {
		n.failf("the classes have more than %d fields in all", maxFields)
	}
	n.check(c.Validate())
	b.built[n] = c
	return c
}

// ownFields returns a class's fields in the order in which they are numbered.
func (b *classBuilder) ownFields(n *node) []actor.Field {
	var fields []actor.Field
	if file := n.get("file"); file.is(actor.KindText) {
		path := relativeTo(filepath.Dir(n.doc.path), file.text)
		data, err := b.l.readFile(path)
		if err == nil {
			fields, err = readSheet(path, data)
		}
		file.check(err)
	}
	for _, f := range n.get("field").list() {
		field := readField(f)
		if field.Type != "" || field.Name == "" {
			f.check(field.Validate())
		}
		fields = append(fields, field)
	}
	if n.get("order").choice(0, "forward", "reverse") == 1 {
		slices.Reverse(fields)
	}
	return fields
}

func readRotation(n *node) *actor.Field {
	f := &actor.Field{Name: "rotation", Type: actor.Rotator}
	switch {
	case n.kind == actor.KindNumber:
		f.Type = actor.Bits
		n.integer(&f.Width)
	case n.text == "false":
		return nil
	case n.text != string(actor.Rotator):
		n.failf(`rotation must be "rotator", a number of raw bits, or false`)
	}
	return f
}

func readField(n *node) actor.Field {
	f := actor.Field{Handle: actor.None}
	var kind string
	n.table("handle", "name", "type", "width", "values", "count", "fields", "args")
	n.get("handle").integer(&f.Handle)
	n.get("name").str(&f.Name)
	n.get("type").str(&kind)
	n.get("width").integer(&f.Width)
	n.get("values").strs(&f.Values)
	n.get("count").integer(&f.Count)
	members := n.get("fields")
	if args := n.get("args"); args != nil {
		kind, members = cmp.Or(kind, string(actor.Call)), args
	} else if members != nil {
		kind = cmp.Or(kind, string(actor.Struct))
	}
	for _, m := range members.list() {
		f.Members = append(f.Members, readField(m))
	}
	if f.Type = actor.Type(kind); kind == "" {
		n.failf(`field %q needs a type or args; one that is not known is type = "unknown"`, f.Name)
	} else if kind == "unknown" {
		f.Type = ""
	}
	return f
}
