package library

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
)

// maxDepth bounds a chain of parents. It is our choice; real ones reach 20.
const maxDepth = 128

// class is a class, and where it comes from.
type class struct {
	*actor.Class
	object
	parent   *class // nil if there is none, or it is missing
	building bool
	defaults []gamefile.Tag
	holder   *gamefile.Tables // of defaults
}

// class returns the class that an export defines.
func (v *view) class(o object, depth int) *class {
	c := v.classes[o]
	if c != nil {
		return c
	}
	c = &class{Class: &actor.Class{Name: o.name(), Package: o.t.Steps(o.ref)[0]}, object: o, building: true}
	v.classes[o], v.objects[c.Class] = c, c
	v.inherit(c, depth)
	v.readDefaults(c)
	members, err := v.replicated(c)
	if v.fail(err) {
		c.Missing = cmp.Or(c.Missing, c.Package)
	}
	for i := range members {
		members[i].Handle = actor.None
		if c.Missing == "" {
			members[i].Handle = c.Handles
			c.Handles++
		}
	}
	c.Fields = members
	if c.Missing != "" {
		c.Handles = 0
	}
	if on, ok := rotates(c.defaults); ok {
		c.Rotation = v.rotation(on)
	}
	if on, ok := flag(c.defaults, v.rules.AlwaysRelevant...); ok {
		c.AlwaysRelevant = on
	}
	c.building = false
	if v.rules.Amend != nil {
		v.rules.Amend(c.Class)
	}
	return c
}

func (v *view) inherit(c *class, depth int) {
	super := c.in(c.export().Super)
	parent, missing := v.resolve(super)
	switch {
	case missing != "" && strings.EqualFold(super.name(), "Object"):
		c.Parent = v.stub(super.name(), "") // it replicates nothing
		return
	case missing != "":
		c.Parent, c.Missing = v.stub(super.name(), missing), missing
		return
	case parent.t == nil:
		return
	case depth >= maxDepth || !parent.is("Class") || v.class(parent, depth+1).building:
		v.fail(fmt.Errorf("%s: the parents of %s are not classes, go in a circle, or are more than %d deep", c.t.File.Path, c.Name, maxDepth))
		c.Missing = c.Package
		return
	}
	c.parent = v.class(parent, depth+1)
	p := c.parent.Class
	c.Parent, c.Missing = p, p.Missing
	c.Handles = p.Handles
	c.Rotation, c.PlayerIndex, c.AlwaysRelevant = p.Rotation, p.PlayerIndex, p.AlwaysRelevant
}

// readDefaults reads a class's flags and its own defaults. Neither is needed for its handles.
func (v *view) readDefaults(c *class) {
	body, err := c.t.Class(c.ref)
	if err != nil && c.export().Super != 0 {
		v.note(gamefile.Kind(err), err.Error())
	}
	c.Abstract = body.Abstract
	c.defaults, c.holder = body.Defaults, c.t
	if holder := v.defaultObject(c.object); holder.t != nil && !v.isComponent(holder) {
		c.defaults, err = holder.t.Tags(holder.ref)
		v.fail(err)
	}
}

// defaultObject returns the object that holds a class's defaults in engine 3, if there is one.
func (v *view) defaultObject(class object) object {
	if class.t.File.Engine() < 3 {
		return object{}
	}
	return descend(class.t, class.export().Outer, []string{"Default__" + class.name()}, class.name())
}

// flag returns the bool of one of those names, if tags have it.
func flag(tags []gamefile.Tag, names ...string) (on, ok bool) {
	i := slices.IndexFunc(tags, func(tag gamefile.Tag) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(tag.Name, name) })
	})
	return i >= 0 && tags[i].Bool, i >= 0
}

func rotates(tags []gamefile.Tag) (on, ok bool) { return flag(tags, "bNetInitialRotation") }

// rotation returns what follows the location in an open.
func (v *view) rotation(on bool) *actor.Field {
	if !on || v.rules.Engine == 1 {
		return nil
	}
	f := v.rules.Structs["rotator"]
	if f.Type == actor.Struct && f.Members == nil {
		f = record(actor.Int, "Pitch", "Yaw", "Roll")
	}
	f.Name = "rotation"
	return &f
}

// replicated returns a class's own replicated properties and net functions, in order of handle.
func (v *view) replicated(c *class) ([]actor.Field, error) {
	members, err := v.members(c.object)
	if err != nil {
		return nil, err
	}
	type member struct {
		field actor.Field
		index int
	}
	var found []member
	for _, m := range members {
		if strings.EqualFold(m.name(), "NetPlayerIndex") && m.is("ByteProperty") {
			c.PlayerIndex = v.rules.PlayerIndex
		}
		f, isReplicated, err := v.netField(m)
		if err != nil {
			return nil, err
		}
		if isReplicated {
			found = append(found, member{f, v.netIndex(m)})
		}
	}
	byIndex := func(a, b member) int { return cmp.Compare(a.index, b.index) }
	switch v.rules.Handles {
	case ByIndex:
		slices.SortStableFunc(found, byIndex)
	case Reversed:
		slices.Reverse(found)
		if c.t.File.IsFury() && !slices.IsSortedFunc(found, byIndex) {
			v.notice("%s: in %s the order of exports is not the reversed chain that handles follow; detect --packages can tell which is right", c.t.File.Path, c.Name)
		}
	case Chained:
	}
	var fields []actor.Field
	for _, m := range found {
		fields = append(fields, m.field)
	}
	return fields, nil
}

// netField returns a member as a field, if it has a handle.
func (v *view) netField(m object) (f actor.Field, replicated bool, err error) {
	if v.isProperty(m) {
		p, err := m.t.Property(m.ref)
		if err != nil || !p.Replicated {
			return f, false, err
		}
		return v.property(m, p, 0).Field, true, nil
	}
	// An override keeps the handle of the function that it overrides.
	if !m.is("Function") || m.export().Super != 0 {
		return f, false, nil
	}
	function, err := m.t.Function(m.ref)
	if err != nil || !function.Net {
		return f, false, err
	}
	f, err = v.call(m, function)
	return f, true, err
}

func (v *view) isProperty(o object) bool {
	kind := strings.ToLower(o.t.ClassName(o.ref))
	if _, ok := v.rules.Kinds[kind]; ok {
		return true
	}
	if !strings.HasSuffix(kind, "property") || strings.Contains(kind, "_") {
		return false
	}
	// The kinds of property are built in, and no file exports them.
	defined, _ := v.resolve(o.in(o.export().Class))
	return defined.t == nil
}

var fieldKinds = []string{"Function", "Enum", "Const", "Struct", "ScriptStruct", "State"}

// members returns the fields that lie in a class, struct or function, along their chain.
// Those that a later generation added are left out.
func (v *view) members(outer object) ([]object, error) {
	var all []gamefile.Ref
	next := map[gamefile.Ref]gamefile.Ref{}
	follows := map[gamefile.Ref]bool{}
	for ref := range outer.t.Children(outer.ref) {
		if o := outer.in(ref); !v.isProperty(o) && !slices.ContainsFunc(fieldKinds, o.is) {
			continue
		}
		after, err := outer.t.Next(ref)
		if err != nil {
			return nil, err
		}
		all = append(all, ref)
		next[ref], follows[after] = after, true
	}
	var chain []object
	for _, head := range all {
		for ref := head; !follows[head]; {
			after, ok := next[ref]
			if !ok {
				break
			}
			delete(next, ref)
			if v.exists(outer.in(ref)) {
				chain = append(chain, outer.in(ref))
			}
			ref = after
		}
	}
	if len(next) > 0 {
		return nil, fmt.Errorf("%s: the file is corrupt: the members of %s follow each other in a circle", outer.t.File.Path, outer.name())
	}
	return chain, nil
}

// Source returns the script text that a class's package carries for it, or "" if it has none.
func (l *Library) Source(of *actor.Class) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, v := range l.views {
		if c := v.objects[of]; c != nil {
			return c.t.Source(c.ref)
		}
	}
	return "", nil
}
