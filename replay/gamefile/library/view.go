package library

import (
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
)

// object is an export. The zero value is none.
type object struct {
	t   *gamefile.Tables
	ref gamefile.Ref
}

func (o object) export() *gamefile.Export { return o.t.Export(o.ref) }
func (o object) name() string             { return o.t.Name(o.ref) }
func (o object) is(class string) bool     { return strings.EqualFold(o.t.ClassName(o.ref), class) }
func (o object) in(ref gamefile.Ref) object {
	return object{o.t, ref}
}

// view is a choice of one file for each package's name, and of a generation of each file, and what follows from that.
// Nearly always there is one. A connection with an older version of a package has another.
// Its methods need the folder's lock.
type view struct {
	*Library
	chosen  map[string]*gamefile.File // where it is not the first of the name; nil for none
	limits  map[*gamefile.File]int    // the count of objects, where the generation has fewer than the newest
	imports map[object]object
	classes map[object]*class
	objects map[*actor.Class]*class
	stubs   map[string]*actor.Class
	structs map[object]*structure
	byName  map[string]*actor.Class
	strange []string // the kinds of property met that the rules lack
}

func (l *Library) newView(chosen map[string]*gamefile.File, limits map[*gamefile.File]int) *view {
	return &view{
		Library: l, chosen: chosen, limits: limits, imports: map[object]object{}, classes: map[object]*class{}, objects: map[*actor.Class]*class{},
		stubs: map[string]*actor.Class{}, structs: map[object]*structure{}, byName: map[string]*actor.Class{},
	}
}

// file returns the file of a package, or nil.
func (v *view) file(name string) *gamefile.File {
	key := strings.ToLower(name)
	if f, ok := v.chosen[key]; ok {
		return f
	}
	if files := v.Folder.byName[key]; files != nil {
		return v.take(files[0], files)
	}
	return nil
}

// lookUp returns the object at a path. Where two have it, one of that class is preferred.
func (v *view) lookUp(steps []string, class string) object {
	if len(steps) < 2 {
		return object{}
	}
	if f := v.file(steps[0]); f != nil {
		return descend(v.tables(f), 0, steps[1:], class)
	}
	if _, refused := v.chosen[strings.ToLower(steps[0])]; refused {
		return object{}
	}
	for _, part := range v.forcedParts(steps[0]) {
		if o := descend(v.tables(part.file), part.Root, steps[1:], class); o.t != nil {
			return o
		}
	}
	return object{}
}

func descend(t *gamefile.Tables, outer gamefile.Ref, steps []string, class string) object {
	var best object
	if t == nil {
		return best
	}
	for _, ref := range t.Find(outer, steps[0]) {
		o := object{t, ref}
		if len(steps) > 1 {
			o = descend(t, ref, steps[1:], class)
		}
		if o.t != nil && (best.t == nil || !best.is(class) && o.is(class)) {
			best = o
		}
	}
	return best
}

// resolve follows a reference to its export. If that is not there, it returns the package that should have it.
func (v *view) resolve(ref object) (o object, missing string) {
	switch {
	case ref.ref == 0:
		return object{}, ""
	case ref.ref > 0:
		return ref, ""
	}
	o, known := v.imports[ref]
	if !known {
		o = v.lookUp(ref.t.Steps(ref.ref), ref.t.ClassName(ref.ref))
		v.imports[ref] = o
	}
	if o.t == nil {
		return o, ref.t.Steps(ref.ref)[0]
	}
	return o, ""
}

// codeTables returns the tables in which classes are looked for.
func (v *view) codeTables() []*gamefile.Tables {
	var all []*gamefile.Tables
	files := slices.Clone(v.code)
	for _, name := range slices.Sorted(maps.Keys(v.chosen)) {
		if f := v.chosen[name]; f != nil && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	for _, f := range files {
		if v.file(f.Name) == f && v.tables(f) != nil {
			all = append(all, v.tables(f))
		}
	}
	return all
}

func (v *view) classNamed(name string) *actor.Class {
	key := strings.ToLower(name)
	if c := v.byName[key]; c != nil {
		return c
	}
	o := v.lookUp(strings.Split(name, "."), "Class")
	for _, t := range v.codeTables() {
		if o.t == nil || !o.is("Class") {
			o = descend(t, 0, []string{name}, "Class")
		}
	}
	if o.t == nil || !o.is("Class") {
		return nil
	}
	v.byName[key] = v.class(o, 0).Class
	return v.byName[key]
}

func (v *view) allClasses() []*actor.Class {
	var all []*actor.Class
	for _, t := range v.codeTables() {
		start := len(all)
		for i := range t.Exports {
			o := object{t, gamefile.Ref(i + 1)}
			if t.Exports[i].Class == 0 && !strings.EqualFold(o.name(), "None") {
				all = append(all, v.class(o, 0).Class)
			}
		}
		slices.SortStableFunc(all[start:], func(a, b *actor.Class) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	}
	return all
}

// classOf returns an object's class. One that no file exports has only its name.
func (v *view) classOf(o object) *actor.Class {
	ref := o.in(o.export().Class)
	found, missing := v.resolve(ref)
	if found.t != nil {
		return v.class(found, 0).Class
	}
	return v.stub(o.t.ClassName(o.ref), missing)
}

func (v *view) stub(name, missing string) *actor.Class {
	key := strings.ToLower(missing + "." + name)
	if v.stubs[key] == nil {
		v.stubs[key] = &actor.Class{Name: name, Package: missing, Missing: missing, BuiltIn: v.file(missing) != nil}
	}
	return v.stubs[key]
}

// exists reports whether an export is in the view's generation of its package.
func (v *view) exists(o object) bool {
	limit, older := v.limits[o.t.File]
	return !older || o.export().Forced || v.netIndex(o) < limit
}

// usesStored reports whether a file's objects are numbered by the index that they store.
func (v *view) usesStored(f *gamefile.File) bool {
	return f.Version >= 322 && (v.rules.Index == Stored || v.rules.Index == StoredIfCooked && f.Cooked())
}

// netIndex returns an export's index within its package, or -1.
func (v *view) netIndex(o object) int {
	if !v.usesStored(o.t.File) {
		return int(o.ref) - 1
	}
	if v.isComponent(o) {
		return -1
	}
	index, err := o.t.NetIndex(o.ref)
	v.fail(err)
	return index
}

// isComponent goes by the names of an object's class and its ancestors, as far as they can be found.
func (v *view) isComponent(o object) bool {
	class := o.in(o.export().Class)
	for range maxDepth {
		if class.ref == 0 {
			break
		}
		name := strings.ToLower(class.name())
		found, _ := v.resolve(class)
		if name == "component" || found.t == nil && (strings.HasSuffix(name, "component") || strings.HasPrefix(name, "distribution")) {
			return true
		}
		if found.t == nil {
			break
		}
		class = found.in(found.export().Super)
	}
	return false
}
