package library

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// defaultUses returns the packages that a server announces, and that are assumed where a capture has no USES.
func (l *Library) defaultUses() []actor.Use {
	if l.order != nil {
		return l.order
	}
	names := l.rules.Order
	switch level := l.level(); {
	case names != nil:
	case l.rules.Engine < 3 && level != nil: // a client of engine 1 loads the first package as its level
		names = l.withAbsent(l.fromLevel(level[0]), 1)
	default:
		names = append(l.withAbsent(l.scriptOrder(), 0), level...)
	}
	l.order = []actor.Use{}
	for _, name := range names {
		l.order = append(l.order, actor.Use{Name: name, Generation: l.rules.Generations[strings.ToLower(name)]})
	}
	return l.order
}

// withAbsent puts before each package the absent ones that it takes classes from,
// since a server would announce those, and the numbers after them depend on them. The first few stay as they are.
func (l *Library) withAbsent(names []string, few int) []string {
	few = min(few, len(names))
	order := slices.Clone(names[:few])
	for _, name := range names[few:] {
		for _, d := range l.dependencies(l.first(name)) {
			if absent := d.Classes && l.first(d.Name) == nil; absent && !slices.Contains(order, d.Name) {
				order = append(order, d.Name)
			}
		}
		order = append(order, name)
	}
	return order
}

// level returns the name of the level's package, if there is one.
func (l *Library) level() []string {
	if file := l.first(MapOf(l.rules.Level)); file != nil {
		return []string{file.Name}
	}
	return nil
}

func (l *Library) imports(name string) []string {
	if file := l.first(name); file != nil {
		return l.imported(file)
	}
	return nil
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
		file := l.first(name)
		if file == nil || listed[strings.ToLower(name)] || file.ServerOnly() {
			return
		}
		listed[strings.ToLower(name)], order = true, append(order, file.Name)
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
		if l.first(f.Name) == f && strings.EqualFold(filepath.Ext(f.Path), ".u") && !f.ServerOnly() {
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
