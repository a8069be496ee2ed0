// Package library derives from a game's package files what its packets leave
// out: classes with their handles, and the numbers of objects and names.
//
// [Scan] finds the files, and [New] applies [Rules] to them. Nothing more is
// read until it is asked for. docs/packages.md gives each rule and its evidence.
package library

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/furytool/furytool/replay/gamefile"
)

// maxFolderDepth bounds how far folders are searched.
const maxFolderDepth = 64

// packageExtensions are those of files that are worth a word if they are no packages.
var packageExtensions = strings.Fields(".u .upk .udk .unr .ut2 .ut3 .utx .usx .uax .umx .ukx .fmap .xxx")

// Folder is the packages at or under some paths. It may be used from any goroutine.
type Folder struct {
	mu      sync.Mutex // guards the files, and all that is derived from them
	files   []*gamefile.File
	code    []*gamefile.File // those that are searched for classes
	byName  map[string][]*gamefile.File
	forced  map[string][]forcedPart // nil until a package is not found as a file
	faults  int
	noticed map[string]bool
	notices []string
}

// forcedPart is the part of a package that a cooked file holds.
type forcedPart struct {
	file *gamefile.File
	gamefile.Forced
}

// Scan reads the summary of each package at or under paths. Content decides what
// is one. A file that cannot be read is left out, with a notice. Finding none is an error.
func Scan(paths ...string) (*Folder, error) {
	s := scan{Folder: &Folder{byName: map[string][]*gamefile.File{}, noticed: map[string]bool{}}, seen: map[string]bool{}}
	for _, path := range paths {
		_, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		s.visit(path, 0)
	}
	if len(s.files) == 0 {
		lines := append([]string{strings.Join(paths, ", ") + ": no Unreal package could be read there"}, s.notices...)
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	if len(s.code) == 0 {
		s.code = s.files
	}
	return s.Folder, nil
}

type scan struct {
	*Folder
	seen map[string]bool
}

func (s *scan) visit(path string, depth int) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		s.add(path, depth == 0)
	case info.IsDir() && depth < maxFolderDepth && s.isNew(path):
		entries, err := os.ReadDir(path)
		s.fail(err)
		for _, e := range entries {
			s.visit(filepath.Join(path, e.Name()), depth+1)
		}
	}
}

// isNew keeps links, and a path that is named twice, from giving a folder twice.
func (s *scan) isNew(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	isNew := err == nil && !s.seen[target]
	s.seen[target] = true
	return isNew
}

func (s *scan) add(path string, named bool) {
	extension := strings.ToLower(filepath.Ext(path))
	f, err := gamefile.Open(path)
	if err != nil {
		if named || !errors.Is(err, gamefile.ErrNotPackage) || slices.Contains(packageExtensions, extension) {
			s.fail(err)
		}
		return
	}
	key := strings.ToLower(f.Name)
	if slices.ContainsFunc(s.byName[key], func(other *gamefile.File) bool { return other.Path == f.Path }) {
		return
	}
	s.files = append(s.files, f)
	s.byName[key] = append(s.byName[key], f)
	if named || extension == ".u" {
		s.code = append(s.code, f)
	}
}

func (f *Folder) notice(format string, args ...any) bool {
	text := fmt.Sprintf(format, args...)
	if f.noticed[text] {
		return false
	}
	f.noticed[text] = true
	f.notices = append(f.notices, text)
	return true
}

// fail notes a fault of a file, if there is one, and reports whether there is.
func (f *Folder) fail(err error) bool {
	if err != nil && f.notice("%v", err) {
		f.faults++
	}
	return err != nil
}

// Notices returns what has been found wrong or odd since the last call. Each thing is said once.
func (f *Folder) Notices() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	notices := f.notices
	f.notices = nil
	return notices
}

// Faults counts the files, and the parts of files, that could not be read so far.
func (f *Folder) Faults() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.faults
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
	if !slices.Contains(f.code, file) {
		file.Release()
	}
	return t
}

// Missing returns the packages that a file imports and the folder lacks. It
// reports false if the file's tables cannot be read.
func (f *Folder) Missing(file *gamefile.File) ([]string, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.peek(file)
	if t == nil {
		return nil, false
	}
	return slices.DeleteFunc(t.Imported(), func(name string) bool {
		return f.byName[strings.ToLower(name)] != nil || f.forcedParts(name) != nil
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
		if strings.EqualFold(filepath.Ext(file.Path), ".u") {
			continue
		}
		t := f.peek(file)
		for i := 0; t != nil && i < len(t.Exports); i++ {
			if t.Exports[i].HasStack || strings.EqualFold(t.ClassName(gamefile.Ref(i+1)), "Level") {
				names = append(names, file.Name)
				break
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// build returns the file that stands for the game's build: Engine, or else the newest of the code.
func (f *Folder) build() *gamefile.File {
	engine := f.byName["engine"]
	if engine != nil {
		return engine[0]
	}
	return slices.MaxFunc(f.code, func(a, b *gamefile.File) int { return cmp.Compare(a.Version, b.Version) })
}
