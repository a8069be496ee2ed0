package library

import (
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
)

// The limits of one field. Both are our choice.
const (
	maxNesting = 12      // of structs
	maxLeaves  = 1 << 14 // values, with every element of every array
)

// structure is a field, and how large it is.
type structure struct {
	actor.Field
	leaves, height int
}

func opaque(format string, args ...any) structure {
	return structure{Field: unknown(fmt.Sprintf(format, args...)), leaves: 1}
}

// property returns the wire form of a property. What cannot be worked out is of unknown type, with the reason.
func (v *view) property(o object, p gamefile.Property, depth int) structure {
	kind := o.t.ClassName(o.ref)
	form, known := v.rules.Kinds[strings.ToLower(kind)]
	s := structure{Field: form, leaves: 1}
	switch {
	case !known:
		v.strange = append(v.strange, kind)
		s = opaque("no wire form is known for a %s; [packages] kinds can give one", kind)
	case form.Type == actor.Byte && p.Of != 0:
		s = v.enum(o.in(p.Of))
	case form.Type == actor.Struct && form.Members == nil:
		s = v.structOf(o.in(p.Of), depth)
	}
	const indexes = 256 // that an index byte can give
	switch {
	case p.Count > indexes && depth > 0, s.leaves*p.Count > maxLeaves && depth > 0:
		s = opaque("%d elements are too many", p.Count)
	case p.Count > 1 && s.Type != actor.Array:
		s.Count = min(p.Count, indexes)
		s.leaves *= s.Count
	}
	s.Name = o.name()
	return s
}

func (v *view) enum(ref object) structure {
	o, missing := v.resolve(ref)
	if o.t == nil {
		return opaque("its enum %s is in the missing package %s", ref.name(), missing)
	}
	values, err := o.t.Enum(o.ref)
	if o.t.File.Engine() == 3 && len(values) > 0 {
		values = values[:len(values)-1]
	}
	if v.fail(err) || len(values) == 0 {
		return opaque("its enum %s has no values that can be read", ref.name())
	}
	return structure{Field: actor.Field{Type: actor.Enum, Values: values}, leaves: 1}
}

// structOf returns a struct's special form, or else its own members and then its parent's.
func (v *view) structOf(ref object, depth int) structure {
	form, special := v.rules.Structs[strings.ToLower(ref.name())]
	if special && (form.Type != actor.Struct || form.Members != nil) {
		return structure{Field: form, leaves: 1}
	}
	o, missing := v.resolve(ref)
	if o.t == nil {
		return opaque("its struct %s is in the missing package %s", ref.name(), missing)
	}
	if known := v.structs[o]; known != nil {
		return *known
	}
	// This stands for the struct while it is being built.
	s := opaque("its struct %s holds itself, or is too large", ref.name())
	v.structs[o] = &s
	if depth <= maxDepth {
		v.buildStruct(o, depth, &s)
	}
	return s
}

func (v *view) buildStruct(o object, depth int, into *structure) {
	s := structure{Field: actor.Field{Type: actor.Struct}}
	seen := map[object]bool{}
	for at := o; at.t != nil && !seen[at]; {
		seen[at] = true
		members, err := v.members(at)
		if err == nil {
			err = v.addProperties(&s, members, depth, func(gamefile.Property) bool { return true })
		}
		parent, missing := v.resolve(at.in(at.export().Super))
		switch {
		case v.fail(err):
			*into = opaque("its struct %s cannot be read", o.name())
			return
		case missing != "":
			*into = opaque("the parent of its struct %s is in the missing package %s", o.name(), missing)
			return
		}
		at = parent
	}
	if s.leaves > maxLeaves || s.height > maxNesting {
		return
	}
	s.Name = o.name()
	if err := s.Validate(); err != nil {
		*into = opaque("%v", err)
		return
	}
	*into = s
}

func (v *view) addProperties(s *structure, members []object, depth int, keep func(gamefile.Property) bool) error {
	for _, m := range members {
		if !v.isProperty(m) {
			continue
		}
		p, err := m.t.Property(m.ref)
		if err != nil {
			return err
		}
		if keep(p) {
			member := v.property(m, p, depth+1)
			s.Members = append(s.Members, member.Field)
			s.leaves += member.leaves
			s.height = max(s.height, member.height+1)
		}
	}
	return nil
}

func (v *view) call(o object, function gamefile.Function) (actor.Field, error) {
	s := structure{Field: actor.Field{Name: o.name(), Type: actor.Call, Reliable: function.Reliable}}
	switch {
	case function.OnServer && !function.OnClient:
		s.Runs = actor.OnServer
	case function.OnClient && !function.OnServer:
		s.Runs = actor.OnClient
	}
	members, err := v.members(o)
	if err == nil {
		err = v.addProperties(&s, members, 0, func(p gamefile.Property) bool { return p.Parameter })
	}
	s.Members = slices.Clip(s.Members)
	for i, m := range s.Members {
		if m.Type == actor.Bool && m.Count > 0 {
			s.Members[i] = unknown("no sample shows a fixed array of bools in a call")
			s.Members[i].Name, s.Members[i].Count = m.Name, m.Count
		}
	}
	return s.Field, err
}
