package library

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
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
	return l.usual.classNamed(name)
}

// Classes returns the classes of the .u files and of files that were named, in order of package.
func (l *Library) Classes() []*actor.Class {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.usual.allClasses()
}

// find returns the file that a use means. It is nil if the package exists only inside cooked files.
func (l *Library) find(use actor.Use) (*gamefile.File, error) {
	matches := func(id string) bool { return use.ID == "" || strings.EqualFold(id, use.ID) }
	named := l.byName[strings.ToLower(use.Name)]
	if use.Name == "" {
		named = l.files
	}
	i := slices.IndexFunc(named, func(f *gamefile.File) bool { return matches(f.ID) })
	switch {
	case use == actor.Use{}:
		return nil, errCaptureLacks
	case i >= 0:
		return named[i], nil
	case slices.ContainsFunc(l.forcedParts(use.Name), func(p forcedPart) bool { return matches(p.ID) }):
		return nil, nil
	case len(named) == 0 || use.Name == "":
		return nil, fmt.Errorf("package %s is in use, but is not among the game's files", cmp.Or(use.Name, use.ID))
	}
	return nil, fmt.Errorf("package %s is in use with the id %s, but %s has the id %s", use.Name, use.ID, named[0].Path, named[0].ID)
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
	const maxNotices = 10_000 // a capture may name any number of packages
	if err != nil && len(l.noticed) < maxNotices {
		l.notice("%v; nothing whose number depends on it gets a name", err)
	}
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
