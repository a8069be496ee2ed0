package library

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
)

var errCaptureLacks = errors.New("the capture lacks some of a connection's USES lines")

// Numbers are the numbers that one list of packages gives. It is an [actor.Numbers].
type Numbers struct {
	view     *view
	runs     []run // as far as they are known
	complete bool
	assumed  bool // no USES gave the list

	byText map[string]int // names, in lower case; nil until one is looked up

	// What decoding asks for again and again is kept apart from the folder's lock.
	cache  sync.RWMutex
	paths  map[int]string
	names  map[int]string
	opens  map[int]actor.Archetype
	placed map[string][]Object
	local  map[*actor.Class]*actor.Class
}

// run is the numbers of one package.
type run struct {
	name        string
	file        *gamefile.File // nil if it exists only inside cooked files
	parts       []forcedPart
	first, size gamefile.Generation
	byIndex     map[int]object // for stored indexes; nil until one is looked up
}

func (l *Library) number(uses []actor.Use) *Numbers {
	n := &Numbers{complete: true, assumed: len(uses) == 0, paths: map[int]string{}, names: map[int]string{}, opens: map[int]actor.Archetype{}}
	n.local, n.placed = map[*actor.Class]*actor.Class{}, map[string][]Object{}
	if n.assumed {
		uses = l.defaultUses()
	}
	chosen := map[string]*gamefile.File{}
	limits := map[*gamefile.File]int{}
	var next gamefile.Generation
	for _, use := range uses {
		file, err := l.find(use)
		// Fury's client compares generations with nothing.
		if file != nil && use.Generation > len(file.Generations) && !file.IsFury() {
			err = fmt.Errorf("package %s is in use at generation %d, but %s has only %d", file.Name, use.Generation, file.Path, len(file.Generations))
		}
		l.noticeUse(err)
		if use.Name == "" && file != nil {
			use.Name = file.Name
		}
		if l.first(use.Name) != file {
			chosen[strings.ToLower(use.Name)] = file
		}
		if file != nil && agreed(file.Generations, use).Objects < agreed(file.Generations, actor.Use{}).Objects {
			limits[file] = agreed(file.Generations, use).Objects
		}
		n.complete = n.complete && err == nil
		if n.complete {
			r := l.newRun(use, file, uses)
			r.first = next
			next.Objects += r.size.Objects
			next.Names += r.size.Names
			n.runs = append(n.runs, r)
		}
	}
	n.view = l.viewOf(chosen, limits)
	return n
}

func (l *Library) viewOf(chosen map[string]*gamefile.File, limits map[*gamefile.File]int) *view {
	var choices []string
	for name, file := range chosen {
		choices = append(choices, fmt.Sprintf("%s=%p", name, file))
	}
	for file, limit := range limits {
		choices = append(choices, fmt.Sprintf("%p<%d", file, limit))
	}
	slices.Sort(choices)
	key := strings.Join(choices, " ")
	if l.views[key] == nil {
		l.views[key] = l.newView(chosen, limits)
	}
	return l.views[key]
}

// agreed returns the generation that a use names, counted from 1, or else the newest.
func agreed[T any](generations []T, use actor.Use) T {
	if use.Generation < 1 || use.Generation > len(generations) {
		return generations[len(generations)-1]
	}
	return generations[use.Generation-1]
}

func (l *Library) newRun(use actor.Use, file *gamefile.File, all []actor.Use) run {
	r := run{name: use.Name, file: file}
	if file != nil {
		r.size = agreed(file.Generations, use)
		return r
	}
	for _, part := range l.forcedParts(use.Name) {
		inUse := slices.Contains(l.code, part.file) || slices.ContainsFunc(all, func(u actor.Use) bool { return strings.EqualFold(u.Name, part.file.Name) })
		if (inUse || r.parts == nil) && (use.ID == "" || strings.EqualFold(part.ID, use.ID)) {
			r.parts = append(r.parts, part)
		}
	}
	if len(r.parts[0].Objects) > 0 {
		r.size.Objects = agreed(r.parts[0].Objects, use)
	}
	return r
}

// Counts returns how many objects and names there are, or zeros if a package is missing.
func (n *Numbers) Counts() (objects, names int) {
	if !n.complete || len(n.runs) == 0 {
		return 0, 0
	}
	last := &n.runs[len(n.runs)-1]
	return last.first.Objects + last.size.Objects, last.first.Names + last.size.Names
}

// Assumed reports whether the numbers follow the default order, since no USES gave one.
func (n *Numbers) Assumed() bool { return n.assumed }

// remember returns what table has for key, or else works it out under the folder's lock.
func remember[K comparable, T any](n *Numbers, table map[K]T, key K, work func(K) T) T {
	const maxRemembered = 1 << 18
	n.cache.RLock()
	value, ok := table[key]
	n.cache.RUnlock()
	if ok {
		return value
	}
	n.view.mu.Lock()
	value = work(key)
	n.view.mu.Unlock()
	n.cache.Lock()
	defer n.cache.Unlock()
	if len(table) >= maxRemembered {
		clear(table)
	}
	table[key] = value
	return value
}

// object returns the export that has a number, if that is known.
func (n *Numbers) object(number int) object {
	i := sort.Search(len(n.runs), func(i int) bool { return n.runs[i].first.Objects+n.runs[i].size.Objects > number })
	if number < 0 || i == len(n.runs) {
		return object{}
	}
	r := &n.runs[i]
	index := number - r.first.Objects
	if r.file == nil || n.view.usesStored(r.file) {
		return n.stored(r)[index]
	}
	t := n.view.tables(r.file)
	if t == nil || index >= len(t.Exports) {
		return object{}
	}
	return object{t, gamefile.Ref(index + 1)}
}

// stored returns a package's exports by the index that each stores.
func (n *Numbers) stored(r *run) map[int]object {
	if r.byIndex != nil {
		return r.byIndex
	}
	r.byIndex = map[int]object{}
	parts := r.parts
	if r.file != nil {
		parts = []forcedPart{{file: r.file}}
	}
	for _, part := range parts {
		t := n.view.tables(part.file)
		for i := 0; t != nil && i < len(t.Exports); i++ {
			o := object{t, gamefile.Ref(i + 1)}
			top := t.Top(o.ref)
			if own := part.Root == 0 && top > 0 && !t.Export(top).Forced; own || top == part.Root && top != o.ref {
				r.byIndex[n.view.netIndex(o)] = o
			}
		}
	}
	return r.byIndex
}

// numberOf is the inverse of object.
func (n *Numbers) numberOf(o object) (int, bool) {
	if o.t == nil {
		return 0, false
	}
	name := o.t.Steps(o.ref)[0]
	i := slices.IndexFunc(n.runs, func(r run) bool { return strings.EqualFold(r.name, name) })
	if i < 0 {
		return 0, false
	}
	index := n.view.netIndex(o)
	return n.runs[i].first.Objects + index, index >= 0 && index < n.runs[i].size.Objects
}

// Path returns an object's path, or "".
func (n *Numbers) Path(number int) string { return remember(n, n.paths, number, n.path) }

func (n *Numbers) path(number int) string {
	o := n.object(number)
	if o.t == nil {
		return ""
	}
	return o.t.Path(o.ref)
}

// Number is the inverse of Path, ignoring case.
func (n *Numbers) Number(path string) (int, bool) {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	return n.numberOf(n.view.lookUp(strings.Split(path, "."), "Class"))
}

// Archetype says what an open of that object makes.
func (n *Numbers) Archetype(number int) (actor.Archetype, bool) {
	a := remember(n, n.opens, number, n.archetype)
	return a, a.Class != nil
}

func (n *Numbers) archetype(number int) actor.Archetype {
	v, o := n.view, n.object(number)
	switch {
	case o.t == nil:
		return actor.Archetype{}
	case o.is("Class"):
		class := v.class(o, 0).Class
		return actor.Archetype{Class: class, Placed: class.Placed, Rotation: class.Rotation}
	case v.rules.Engine < 3 || inLevel(o):
		return actor.Archetype{Class: v.classOf(o), Placed: true}
	}
	class := v.classOf(o)
	a := actor.Archetype{Class: class, Placed: class.Placed, Rotation: class.Rotation}
	for range maxDepth {
		if o.t == nil || strings.HasPrefix(o.name(), "Default__") || !class.Is("Actor") {
			break
		}
		tags, err := o.t.Tags(o.ref)
		v.fail(err)
		if on, ok := rotates(tags); ok {
			a.Rotation = v.rotation(on)
			break
		}
		o, _ = v.resolve(o.in(o.export().Archetype))
	}
	return a
}

func inLevel(o object) bool { return o.in(o.export().Outer).is("Level") }

// Local returns a package's class as it is under these numbers, where an older generation may lack some fields.
func (n *Numbers) Local(class *actor.Class) *actor.Class {
	return remember(n, n.local, class, func(class *actor.Class) *actor.Class {
		o := n.view.lookUp([]string{class.Package, class.Name}, "Class")
		if o.t == nil || !o.is("Class") {
			return class
		}
		return n.view.class(o, 0).Class
	})
}

// Spawns returns the number that an open of the class carries: in engine 3 its default object's.
func (n *Numbers) Spawns(class *actor.Class) (int, bool) {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	o := n.view.lookUp([]string{class.Package, class.Name}, "Class")
	if o.t == nil {
		return 0, false
	}
	if number, ok := n.numberOf(n.view.defaultObject(o)); ok {
		return number, true
	}
	return n.numberOf(o)
}

// Name returns a name's text, or "".
func (n *Numbers) Name(number int) string { return remember(n, n.names, number, n.name) }

func (n *Numbers) name(number int) string {
	i := sort.Search(len(n.runs), func(i int) bool { return n.runs[i].first.Names+n.runs[i].size.Names > number })
	if number < 0 || i == len(n.runs) {
		return ""
	}
	t := n.view.tables(n.runs[i].file)
	index := number - n.runs[i].first.Names
	if t == nil || index >= len(t.Names) {
		return ""
	}
	return t.Names[index]
}

// NameNumber returns the lowest number of a name, ignoring case.
func (n *Numbers) NameNumber(text string) (int, bool) {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	if n.byText == nil {
		n.byText = map[string]int{}
		for _, r := range slices.Backward(n.runs) {
			for number := r.first.Names + r.size.Names - 1; number >= r.first.Names; number-- {
				n.byText[strings.ToLower(n.name(number))] = number
			}
		}
	}
	number, ok := n.byText[strings.ToLower(text)]
	return number, ok && text != ""
}
