package library

import (
	"fmt"
	"maps"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
)

// maxNumberings bounds the lists of packages whose numbers are kept for other connections.
const maxNumberings = 64

// Library is a folder under some rules. It is an [actor.Library], and may be used from any goroutine.
type Library struct {
	*Folder
	rules      Rules
	usual      *view
	views      map[string]*view
	numberings map[string]*Numbers
	order      []actor.Use // nil until it is needed
}

// New returns the library of a folder.
func New(f *Folder, rules Rules) *Library {
	l := &Library{Folder: f, rules: rules, numberings: map[string]*Numbers{}}
	l.usual = l.newView(nil, nil)
	l.views = map[string]*view{"": l.usual}
	return l
}

// Rules returns the rules in use. Their maps and slices must not be changed.
func (l *Library) Rules() Rules { return l.rules }

// Class returns the class of that name or path, ignoring case, or nil.
func (l *Library) Class(name string) *actor.Class {
	l.mu.Lock()
	defer l.mu.Unlock()
	if class := l.usual.classNamed(name); class != nil {
		return class
	}
	for _, v := range l.guestViews() {
		if class := v.classNamed(name); class != nil {
			return class
		}
	}
	return nil
}

// Classes returns the classes of the .u files and of files that were named, in order of package,
// and then those of the packages that connections have so far found in a cache or downloaded.
func (l *Library) Classes() []*actor.Class {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := l.usual.allClasses()
	listed := map[string]bool{}
	for _, v := range l.guestViews() {
		for _, class := range v.allClasses() {
			if path := class.Package + "." + class.Name; l.first(class.Package) == nil && !listed[path] {
				all, listed[path] = append(all, class), true
			}
		}
	}
	return all
}

// guestViews returns the views that have a package for which the folder has no file of that name.
func (l *Library) guestViews() (all []*view) {
	for _, key := range slices.Sorted(maps.Keys(l.views)) {
		for name, file := range l.views[key].chosen {
			if file != nil && l.first(name) == nil {
				all = append(all, l.views[key])
				break
			}
		}
	}
	return all
}

// Check reports why a package cannot be used, or nil. It also becomes a notice.
func (l *Library) Check(use actor.Use) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if use == (actor.Use{}) {
		return nil
	}
	_, err := l.find(use)
	l.noticeUse(err)
	return err
}

func (l *Library) noticeUse(err error) {
	if err != nil {
		l.note("unusable", unusable(err))
	}
}

func unusable(why error) string {
	return why.Error() + "; nothing whose number depends on it gets a name"
}

// Numbers is [Library.Numbering], for [actor.Library].
func (l *Library) Numbers(uses []actor.Use) actor.Numbers { return l.Numbering(uses) }

// Numbering returns the numbers that these packages give or, with none, those of the default order.
func (l *Library) Numbering(uses []actor.Use) *Numbers {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := fmt.Sprint(uses)
	n := l.numberings[key]
	if n != nil {
		return n
	}
	if len(l.numberings) >= maxNumberings {
		clear(l.numberings)
		l.views = map[string]*view{"": l.usual}
	}
	n = l.number(uses)
	l.numberings[key] = n
	return n
}

// UnknownKinds returns the kinds of property, among the classes built so far, that the rules have no wire form for.
func (l *Library) UnknownKinds() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kinds []string
	for _, v := range l.views {
		kinds = append(kinds, v.strange...)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
