package library

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
)

// Defaults returns a class's default values, inherited ones included, whether they are replicated or not.
// Each has a field of its own that describes it. An object is its path as text, or "None", since it
// may have no number. A value whose form is not known is a struct whose member "raw" has its bytes in hex.
func (l *Library) Defaults(of *actor.Class) []actor.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	type element struct {
		name  string
		index int
	}
	var values []actor.Change
	seen := map[element]bool{}
	for _, v := range l.views {
		for c := v.objects[of]; c != nil; c = c.parent {
			for i := range c.defaults {
				tag := &c.defaults[i]
				if key := (element{strings.ToLower(tag.Name), tag.Index}); !seen[key] {
					seen[key] = true
					values = append(values, v.valueOf(c.holder, tag, c.declaration(tag.Name), 0))
				}
			}
		}
	}
	slices.SortStableFunc(values, func(a, b actor.Change) int { return strings.Compare(a.Field.Name, b.Field.Name) })
	return values
}

// declaration returns the member of that name, of the class or of its nearest ancestor.
func (c *class) declaration(name string) (declared object) {
	for at := c; at != nil && declared.t == nil; at = at.parent {
		declared = descend(at.t, at.ref, []string{name}, "")
	}
	return declared
}

// valueOf returns a stored value. declared is its property, if that is known.
func (v *view) valueOf(t *gamefile.Tables, tag *gamefile.Tag, declared object, depth int) actor.Change {
	var p gamefile.Property
	kind := strings.ToLower(tag.Kind)
	if declared.t != nil && v.isProperty(declared) {
		p, _ = declared.t.Property(declared.ref) // without it, the value is shown raw
		kind = cmp.Or(kind, strings.ToLower(declared.t.ClassName(declared.ref)))
	}
	f := &actor.Field{Handle: actor.None, Name: tag.Name, Type: v.rules.Kinds[kind].Type}
	c := actor.Change{Field: f, Index: actor.None}
	if p.Count > 1 || tag.Index > 0 {
		c.Index = tag.Index
	}
	if f.Type == actor.Byte && p.Of != 0 {
		f.Type, f.Values = actor.Enum, v.enum(declared.in(p.Of)).Values
	}
	switch {
	case kind == "nameproperty":
		f.Type, c.Value = actor.Name, text(t.AsName(tag))
	case f.Type == actor.Struct:
		c.Value = v.structValue(t, tag, f, declared.in(p.Of), depth)
	default:
		c.Value = scalar(t, tag, f.Type)
	}
	if c.Value.Kind() == actor.Absent {
		f.Type, f.Members = actor.Struct, []actor.Field{{Name: "raw", Type: actor.String}}
		c.Value = actor.StructOf(actor.TextOf(hex.EncodeToString(t.Bytes(tag))))
	}
	return c
}

func text(s string, ok bool) actor.Value {
	if !ok {
		return actor.Value{}
	}
	return actor.TextOf(s)
}

func integer(b []byte) int64 { return int64(int32(binary.LittleEndian.Uint32(b))) }

// scalar returns a stored value, which is absent unless it is one of that type.
func scalar(t *gamefile.Tables, tag *gamefile.Tag, of actor.Type) actor.Value {
	isByte := of == actor.Byte || of == actor.Enum
	switch b := t.Bytes(tag); {
	case of == actor.Bool:
		return actor.BoolOf(tag.Bool)
	case isByte && len(b) == 1:
		return actor.IntOf(int64(b[0]))
	case isByte:
		return text(t.AsName(tag))
	case of == actor.String:
		return text(t.AsString(tag))
	case of == actor.Object:
		ref, ok := t.AsRef(tag)
		return text(cmp.Or(t.Path(ref), "None"), ok)
	case of == actor.Int && len(b) == 4:
		return actor.IntOf(integer(b))
	case of == actor.Float && len(b) == 4:
		return actor.FloatOf(float(b))
	case of == actor.Double && len(b) == 8:
		return actor.FloatOf(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	}
	return actor.Value{}
}

// structValue returns a stored struct, and gives f its type or its members.
func (v *view) structValue(t *gamefile.Tables, tag *gamefile.Tag, f *actor.Field, of object, depth int) actor.Value {
	switch b := t.Bytes(tag); {
	case len(b) == 12 && strings.EqualFold(tag.Struct, "Vector"):
		f.Type = actor.Vector
		return actor.TripleOf(float(b), float(b[4:]), float(b[8:]))
	case len(b) == 12 && strings.EqualFold(tag.Struct, "Rotator"):
		f.Type = actor.Rotator
		return actor.TripleOf(float64(integer(b)), float64(integer(b[4:])), float64(integer(b[8:])))
	}
	tags, ok := t.AsTags(tag)
	if !ok || depth >= maxNesting {
		return actor.Value{}
	}
	definition, _ := v.resolve(of)
	parts := make([]actor.Value, len(tags))
	for i := range tags {
		member := v.valueOf(t, &tags[i], descend(definition.t, definition.ref, []string{tags[i].Name}, ""), depth+1)
		f.Members, parts[i] = append(f.Members, *member.Field), member.Value
	}
	return actor.StructOf(parts...)
}
