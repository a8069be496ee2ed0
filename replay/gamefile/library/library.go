package library

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/words"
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

// defaultUses returns the packages that a server announces, and that are assumed where a capture has no USES.
func (l *Library) defaultUses() []actor.Use {
	if l.order != nil {
		return l.order
	}
	names := l.rules.Order
	if names == nil {
		names = append(l.withAbsent(l.scriptOrder()), l.level()...)
	}
	l.order = []actor.Use{}
	for _, name := range names {
		l.order = append(l.order, actor.Use{Name: name, Generation: l.rules.Generations[strings.ToLower(name)]})
	}
	return l.order
}

// withAbsent puts before each package the absent ones that it takes classes from,
// since a server would announce those, and the numbers after them depend on them.
func (l *Library) withAbsent(scripts []string) []string {
	var order []string
	for _, name := range scripts {
		for _, d := range l.dependencies(l.byName[strings.ToLower(name)][0]) {
			if absent := d.Classes && l.byName[strings.ToLower(d.Name)] == nil; absent && !slices.Contains(order, d.Name) {
				order = append(order, d.Name)
			}
		}
		order = append(order, name)
	}
	return order
}

// level returns the name of the level's package, if there is one.
func (l *Library) level() []string {
	name, _, _ := strings.Cut(l.rules.Level, "?")
	files := l.byName[strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name)))]
	if files == nil {
		return nil
	}
	return []string{files[0].Name}
}

// noteMissingLevel is for a server, whose clients would be welcomed to a map that is not announced.
func (l *Library) noteMissingLevel() {
	const shown = 20
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rules.Order != nil || l.level() != nil {
		return
	}
	maps := l.maps()
	if len(maps) > shown {
		maps = append(maps[:shown], "and "+words.Count(len(maps)-shown, "other"))
	}
	l.notice("the level %q is not among the game's files, so no map is announced; the maps are: %s", l.rules.Level, cmp.Or(strings.Join(maps, ", "), "none"))
}

func (l *Library) imports(name string) []string {
	files := l.byName[strings.ToLower(name)]
	if files == nil {
		return nil
	}
	return l.imported(files[0])
}

// Scripts returns the names of the .u files that are not server only, each after its imports.
func (l *Library) Scripts() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.scriptOrder()
}

// FromLevel returns the order in which a server of engine 1 or 2 announces packages: a map, what that imports, depth first, and then the other scripts.
func (l *Library) FromLevel(level string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fromLevel(level)
}

func (l *Library) fromLevel(level string) []string {
	var order []string
	listed := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		files := l.byName[strings.ToLower(name)]
		if files == nil || listed[strings.ToLower(name)] || files[0].ServerOnly() {
			return
		}
		listed[strings.ToLower(name)], order = true, append(order, files[0].Name)
		for _, imported := range l.imports(name) {
			visit(imported)
		}
	}
	for _, name := range append([]string{level}, l.scriptOrder()...) {
		visit(name)
	}
	return order
}

func (l *Library) scriptOrder() []string {
	var left, order []string
	imports := map[string][]string{} // of those that are left
	for _, f := range l.files {
		key := strings.ToLower(f.Name)
		if _, listed := imports[key]; !listed && strings.EqualFold(filepath.Ext(f.Path), ".u") && !f.ServerOnly() {
			left = append(left, f.Name)
			imports[key] = l.imports(f.Name)
		}
	}
	slices.SortFunc(left, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	isLeft := func(name string) bool {
		_, ok := imports[strings.ToLower(name)]
		return ok
	}
	for len(left) > 0 {
		// In a circle of imports none is ready, and the first by name goes.
		i := max(0, slices.IndexFunc(left, func(name string) bool { return !slices.ContainsFunc(imports[strings.ToLower(name)], isLeft) }))
		order = append(order, left[i])
		delete(imports, strings.ToLower(left[i]))
		left = slices.Delete(left, i, i+1)
	}
	return order
}

// Announce returns a USES line for each package of the default order that the folder has. That order
// is the one in the rules, or else the script packages, each after its imports, and then the level.
func (l *Library) Announce() []string {
	l.noteMissingLevel()
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, use := range l.defaultUses() {
		f, err := l.find(use)
		l.noticeUse(err)
		if f == nil {
			continue
		}
		lines = append(lines, strings.NewReplacer(
			"${id}", f.ID, "${name}", quoted(f.Name), "${file}", quoted(filepath.Base(f.Path)),
			"${ext}", strings.TrimPrefix(filepath.Ext(f.Path), "."),
			"${gen}", strconv.Itoa(cmp.Or(use.Generation, len(f.Generations))),
			"${size}", strconv.FormatInt(f.Size, 10), "${flags}", strconv.FormatUint(uint64(f.Flags), 10),
		).Replace(l.rules.Uses))
	}
	return lines
}

func quoted(value string) string {
	if strings.ContainsAny(value, " \t") {
		return `"` + value + `"`
	}
	return value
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
