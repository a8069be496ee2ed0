package library

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/replay/gamefile"
)

// Object is an export of a package.
type Object struct {
	Number   int // or actor.None, where it cannot be known
	Path     string
	Class    *actor.Class
	Placed   bool        // it is an actor in a map
	Location *[3]float64 // of such an actor, if it stores one
}

// Classes is [Library.Classes], by the files that these numbers are for.
func (n *Numbers) Classes() []*actor.Class {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	return n.view.allClasses()
}

// Object returns the object that has a number, if that is known.
func (n *Numbers) Object(number int) (Object, bool) {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	o := n.object(number)
	if o.t == nil {
		return Object{}, false
	}
	return n.describe(o), true
}

// Objects yields the exports whose paths keep accepts: first those of the packages
// that have numbers and then, with all, those of the folder's other files.
func (n *Numbers) Objects(all bool, keep func(path string) bool) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		var files []*gamefile.File
		for _, r := range n.runs {
			files = append(files, r.file)
		}
		numbered := slices.Clone(files)
		for _, f := range n.view.files {
			if all && !slices.Contains(numbered, f) {
				files = append(files, f)
			}
		}
		for _, f := range files {
			for _, o := range n.objectsOf(f, keep) {
				if !yield(o) {
					return
				}
			}
		}
	}
}

func (n *Numbers) objectsOf(f *gamefile.File, keep func(path string) bool) []Object {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	if f == nil || n.view.tables(f) == nil {
		return nil
	}
	var found []Object
	t := n.view.tables(f)
	for i := range t.Exports {
		o := object{t, gamefile.Ref(i + 1)}
		if keep(t.Path(o.ref)) {
			found = append(found, n.describe(o))
		}
	}
	if !slices.Contains(n.view.code, f) && !slices.ContainsFunc(n.runs, func(r run) bool { return r.file == f }) {
		f.Release()
	}
	slices.SortStableFunc(found, func(a, b Object) int { return int(uint32(a.Number)) - int(uint32(b.Number)) })
	return found
}

func (n *Numbers) describe(o object) Object {
	v := n.view
	d := Object{Number: actor.None, Path: o.t.Path(o.ref), Class: v.classOf(o)}
	number, ok := n.numberOf(o)
	if ok && (o.export().Forced || v.file(o.t.File.Name) == o.t.File) {
		d.Number = number
	}
	inMap := inLevel(o) || o.t.File.Engine() < 3
	d.Placed = inMap && (d.Class.Is("Actor") || o.export().HasStack && d.Class.Missing != "")
	if !d.Placed {
		return d
	}
	tags, err := o.t.Tags(o.ref)
	v.fail(err)
	for _, tag := range tags {
		b := o.t.Bytes(&tag)
		if strings.EqualFold(tag.Name, "Location") && strings.EqualFold(tag.Struct, "Vector") && len(b) == 12 {
			d.Location = &[3]float64{float(b), float(b[4:]), float(b[8:])}
		}
	}
	return d
}

// float returns a stored float as the shortest decimal that stands for it.
func float(b []byte) float64 {
	x, _ := strconv.ParseFloat(floatText(b), 64) // it was just formatted
	return x
}

func floatText(b []byte) string {
	return strconv.FormatFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), 'g', -1, 32)
}

// Defaults returns a class's default values, inherited ones included, whether they
// are replicated or not. A value whose form is not known is a table with its raw bytes.
func (l *Library) Defaults(of *actor.Class) []actor.Update {
	l.mu.Lock()
	defer l.mu.Unlock()
	type element struct {
		name  string
		index int
	}
	var values []actor.Update
	seen := map[element]bool{}
	for _, v := range l.views {
		for c := v.objects[of]; c != nil; c = c.parent {
			for i := range c.defaults {
				tag := &c.defaults[i]
				key := element{strings.ToLower(tag.Name), tag.Index}
				if !seen[key] {
					seen[key] = true
					values = append(values, v.defaultOf(c, tag))
				}
			}
		}
	}
	slices.SortStableFunc(values, func(a, b actor.Update) int { return strings.Compare(a.Name, b.Name) })
	return values
}

func (v *view) defaultOf(c *class, tag *gamefile.Tag) actor.Update {
	u := actor.Update{Handle: actor.None, Name: tag.Name, Index: actor.None}
	var declared object
	for at := c; at != nil && declared.t == nil; at = at.parent {
		declared = descend(at.t, at.ref, []string{tag.Name}, "")
	}
	var p gamefile.Property
	if declared.t != nil && v.isProperty(declared) {
		p, _ = declared.t.Property(declared.ref) // without it, the value is shown raw
	}
	if p.Count > 1 || tag.Index > 0 {
		u.Index = tag.Index
	}
	u.Value = v.valueOf(c.holder, tag, declared, p, 0)
	return u
}

// valueOf returns a stored value. declared is its property, if that is known.
func (v *view) valueOf(t *gamefile.Tables, tag *gamefile.Tag, declared object, p gamefile.Property, depth int) literal.Value {
	kind := strings.ToLower(tag.Kind)
	if kind == "" && declared.t != nil {
		kind = strings.ToLower(declared.t.ClassName(declared.ref))
	}
	b := t.Bytes(tag)
	var (
		value literal.Value
		text  string
		ok    bool
	)
	form := v.rules.Kinds[kind].Type
	switch {
	case form == actor.Bool:
		return literal.Value{Kind: literal.Bool, Text: strconv.FormatBool(tag.Bool)}
	case form == actor.Byte && len(b) == 1:
		return v.byteValue(int(b[0]), declared.in(p.Of))
	case form == actor.Byte, kind == "nameproperty":
		text, ok = t.AsName(tag)
	case form == actor.String:
		text, ok = t.AsString(tag)
	case form == actor.Object:
		var ref gamefile.Ref
		ref, ok = t.AsRef(tag)
		text = "None"
		if ref != 0 {
			text = t.Path(ref)
		}
	case form == actor.Struct:
		value = v.structValue(t, tag, b, declared.in(p.Of), depth)
	default:
		value = numberValue(form, b)
	}
	switch {
	case ok:
		return literal.Value{Kind: literal.Text, Text: text}
	case value.Kind != literal.None:
		return value
	}
	return literal.Value{Kind: literal.Table, Items: []literal.Value{{Kind: literal.Text, Name: "raw", Text: hex.EncodeToString(b)}}}
}

func (v *view) byteValue(n int, enum object) literal.Value {
	if enum.ref != 0 {
		values := v.enum(enum).Values
		if n < len(values) {
			return literal.Value{Kind: literal.Text, Text: values[n]}
		}
	}
	return literal.Value{Kind: literal.Number, Text: strconv.Itoa(n)}
}

func numberValue(form actor.Type, b []byte) literal.Value {
	var d actor.Value
	switch {
	case form == actor.Int && len(b) == 4:
		d = actor.IntOf(int64(int32(binary.LittleEndian.Uint32(b))))
	case form == actor.Float && len(b) == 4:
		d = actor.FloatOf(float(b))
	case form == actor.Double && len(b) == 8:
		d = actor.FloatOf(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	}
	return d.Literal(&actor.Field{Type: form})
}

func (v *view) structValue(t *gamefile.Tables, tag *gamefile.Tag, b []byte, of object, depth int) literal.Value {
	form := map[string]actor.Type{"vector": actor.Float, "rotator": actor.Int}[strings.ToLower(tag.Struct)]
	if form != "" && len(b) == 12 {
		return literal.Value{Kind: literal.List, Items: []literal.Value{numberValue(form, b[:4]), numberValue(form, b[4:8]), numberValue(form, b[8:])}}
	}
	tags, ok := t.AsTags(tag)
	if !ok || depth >= maxNesting {
		return literal.Value{}
	}
	definition, _ := v.resolve(of)
	value := literal.Value{Kind: literal.Table}
	for i := range tags {
		declared := descend(definition.t, definition.ref, []string{tags[i].Name}, "")
		var p gamefile.Property
		if declared.t != nil && v.isProperty(declared) {
			p, _ = declared.t.Property(declared.ref) // without it, the value is shown raw
		}
		item := v.valueOf(t, &tags[i], declared, p, depth+1)
		item.Name = tags[i].Name
		value.Items = append(value.Items, item)
	}
	return value
}
