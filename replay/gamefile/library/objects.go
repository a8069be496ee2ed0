package library

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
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
		for _, f := range n.view.files {
			// A stale copy would list its package's objects twice.
			if all && n.view.first(f.Name) == f && !slices.ContainsFunc(n.runs, func(r run) bool { return r.file != nil && (r.file.Path == f.Path || strings.EqualFold(r.name, f.Name)) }) {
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

// Placed returns the actors in a level, which must be among the packages that have numbers.
func (n *Numbers) Placed(level string) []Object {
	return remember(n, n.placed, strings.ToLower(MapOf(level)), func(name string) (all []Object) {
		if i := slices.IndexFunc(n.runs, func(r run) bool { return strings.EqualFold(r.name, name) }); i >= 0 {
			all = n.exportsOf(n.runs[i].file, func(string) bool { return true })
		}
		return slices.DeleteFunc(all, func(o Object) bool { return !o.Placed })
	})
}

func (n *Numbers) objectsOf(f *gamefile.File, keep func(path string) bool) []Object {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	return n.exportsOf(f, keep)
}

func (n *Numbers) exportsOf(f *gamefile.File, keep func(path string) bool) []Object {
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
	if number, ok := n.numberOf(o); ok && (o.export().Forced || v.file(o.t.File.Name) == o.t.File) {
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
