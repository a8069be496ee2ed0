// Package library derives from a game's package files what its packets leave
// out: classes with their handles, and the numbers of objects and names.
//
// [Scan] finds the files, and [New] applies [Rules] to them. Nothing more is
// read until it is asked for. docs/packages.md gives each rule and its evidence.
package library

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/furytool/furytool/replay/gamefile"
)

// Folder is the packages at or under some paths. It may be used from any goroutine.
type Folder struct {
	mu         sync.Mutex // guards the files, and all that is derived from them
	files      []*gamefile.File
	code       []*gamefile.File            // those that are searched for classes
	byName     map[string][]*gamefile.File // each in order of preference
	byID       map[string][]*gamefile.File // likewise, and then those that captures held
	aliases    map[alias]*gamefile.File
	taken      map[*gamefile.File]bool // its choice has been told, if that was worth telling
	downloaded int                     // bytes
	forced     map[string][]forcedPart // nil until a package is not found as a file
	needs      map[*gamefile.File][]gamefile.Dependency
	notices
}

// forcedPart is the part of a package that a cooked file holds.
type forcedPart struct {
	file *gamefile.File
	gamefile.Forced
}

// Files returns the packages, in order of path. Only their exported fields may be used.
func (f *Folder) Files() []*gamefile.File { return f.files }

// tables returns a file's tables, or nil.
func (f *Folder) tables(file *gamefile.File) *gamefile.Tables {
	t, err := file.Tables()
	f.fail(err)
	return t
}

// peek is tables for a file that is looked at once.
func (f *Folder) peek(file *gamefile.File) *gamefile.Tables {
	t := f.tables(file)
	f.release(file)
	return t
}

// release lets go of a file's tables, unless it is searched for classes.
func (f *Folder) release(file *gamefile.File) {
	if !slices.Contains(f.code, file) {
		file.Release()
	}
}

// dependencies returns what a file imports, or nil.
func (f *Folder) dependencies(file *gamefile.File) []gamefile.Dependency {
	all, known := f.needs[file]
	if !known {
		var err error
		all, err = file.Dependencies()
		f.fail(err)
		f.needs[file] = all
	}
	return all
}

func (f *Folder) imported(file *gamefile.File) []string {
	var names []string
	for _, d := range f.dependencies(file) {
		names = append(names, d.Name)
	}
	return names
}

// Missing returns the packages that a file imports and the folder lacks. It
// reports false if the file's tables cannot be read.
func (f *Folder) Missing(file *gamefile.File) ([]string, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tables(file) == nil {
		return nil, false
	}
	names := f.imported(file)
	f.release(file)
	return slices.DeleteFunc(names, func(name string) bool {
		return f.first(name) != nil || f.forcedParts(name) != nil
	}), true
}

// forcedParts returns where cooked files hold parts of a package.
func (f *Folder) forcedParts(name string) []forcedPart {
	if f.forced == nil {
		f.forced = map[string][]forcedPart{}
		for _, file := range f.files {
			if file.Cooked() {
				f.indexForced(file)
			}
		}
	}
	return f.forced[strings.ToLower(name)]
}

func (f *Folder) indexForced(file *gamefile.File) {
	t := f.peek(file)
	for i := 0; t != nil && i < len(t.Forced); i++ {
		key := strings.ToLower(t.Name(t.Forced[i].Root))
		f.forced[key] = append(f.forced[key], forcedPart{file, t.Forced[i]})
	}
}

// Maps returns the names of the packages that hold a level.
func (f *Folder) Maps() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.maps()
}

func (f *Folder) maps() []string {
	var names []string
	for _, file := range f.files {
		if f.first(file.Name) == file && file.Name != file.ID && f.isMap(file) { // a copy in a cache is named by its id
			names = append(names, file.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (f *Folder) isMap(file *gamefile.File) bool {
	if strings.EqualFold(filepath.Ext(file.Path), ".u") {
		return false
	}
	t := f.peek(file)
	for i := 0; t != nil && i < len(t.Exports); i++ {
		if t.Exports[i].HasStack || strings.EqualFold(t.ClassName(gamefile.Ref(i+1)), "Level") {
			return true
		}
	}
	return false
}

// build returns the file that stands for the game's build: Engine, or else the newest of the code.
func (f *Folder) build() *gamefile.File {
	if engine := f.first("Engine"); engine != nil {
		return engine
	}
	return slices.MaxFunc(f.code, func(a, b *gamefile.File) int { return cmp.Compare(a.Version, b.Version) })
}

// MayBeAnyGame reports whether the build leaves open which built-in profile suits the game.
func (f *Folder) MayBeAnyGame() bool { return f.build().Engine() == 3 && !f.build().IsFury() }
