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
	"github.com/furytool/furytool/replay/words"
)

// maxFolderDepth bounds how far folders are searched.
const maxFolderDepth = 64

// packageExtensions are those of files that are worth a word if they are no packages.
var packageExtensions = strings.Fields(".u .upk .udk .unr .ut2 .ut3 .utx .usx .uax .umx .ukx .uxx .fmap .xxx")

// wrapperExtensions are those of compressed downloads and installers.
var wrapperExtensions = strings.Fields(".uz .uz2 .uz3 .umod .ut2mod .ut4mod")

var usualFolders = strings.Fields("system maps textures sounds music script cookedpc")

// Scan reads the summary of each package at or under paths. Content decides what
// is one. A file that cannot be read is left out, with a notice. Finding none is an error.
func Scan(paths ...string) (*Folder, error) {
	s := scan{seen: map[string]bool{}, Folder: &Folder{
		byName: map[string][]*gamefile.File{}, byID: map[string][]*gamefile.File{}, aliases: map[alias]*gamefile.File{},
		taken: map[*gamefile.File]bool{}, needs: map[*gamefile.File][]gamefile.Dependency{},
	}}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		s.visit(path, 0)
		s.root++
	}
	s.openAll()
	s.candidates = slices.DeleteFunc(s.candidates, s.rejects)
	s.refuseStrangeBuilds()
	s.index()
	if len(s.files) == 0 {
		lines := append([]string{strings.Join(paths, ", ") + ": no Unreal package could be read there"}, s.tell()...)
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	if len(s.code) == 0 {
		s.code = s.files
	}
	return s.Folder, nil
}

type scan struct {
	*Folder
	seen       map[string]bool
	candidates []candidate
	root       int // counts the paths that were given
}

// candidate is a file that may be a package.
type candidate struct {
	path        string
	root, depth int // which of the given paths it is under, and how far; 0 if it was named itself
	file        *gamefile.File
	err         error
}

func (s *scan) visit(path string, depth int) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		s.candidates = append(s.candidates, candidate{path: path, root: s.root, depth: depth})
	case info.IsDir() && depth < maxFolderDepth && s.isNew(path):
		entries, err := os.ReadDir(path)
		s.fail(err)
		for _, e := range entries {
			if e.Type().IsRegular() {
				s.candidates = append(s.candidates, candidate{path: filepath.Join(path, e.Name()), root: s.root, depth: depth + 1})
			} else {
				s.visit(filepath.Join(path, e.Name()), depth+1)
			}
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

// openAll reads the summaries of several files at once, since most of that is waiting for the system.
func (s *scan) openAll() {
	const readers = 4
	var reading sync.WaitGroup
	for share := range slices.Chunk(s.candidates, 1+len(s.candidates)/readers) {
		reading.Go(func() {
			for i := range share {
				share[i].file, share[i].err = gamefile.Open(share[i].path)
			}
		})
	}
	reading.Wait()
}

func (c *candidate) extension() string { return strings.ToLower(filepath.Ext(c.path)) }

// isCode reports whether classes are looked for in the file.
func (c *candidate) isCode() bool { return c.depth == 0 || c.extension() == ".u" }

// rejects reports whether a file is no package, or has been met. One that should have been a package is a fault.
func (s *scan) rejects(c candidate) bool {
	switch {
	case c.err == nil:
		met := s.seen[c.path]
		s.seen[c.path] = true
		return met
	case c.depth == 0 || slices.Contains(packageExtensions, c.extension()):
		s.fail(c.err)
	case errors.Is(c.err, gamefile.ErrCompressed), errors.Is(c.err, gamefile.ErrInstaller):
		if slices.Contains(wrapperExtensions, c.extension()) {
			s.note(gamefile.Kind(c.err), c.err.Error())
		}
	case !errors.Is(c.err, gamefile.ErrNotPackage):
		s.fail(c.err)
	}
	return true
}

// refuseStrangeBuilds leaves out every file of a build whose declarations mostly do not read to their ends.
func (s *scan) refuseStrangeBuilds() {
	const enough, perFile, maxFiles = 64, 48, 8
	code := map[gamefile.Build][]*gamefile.File{}
	var builds []gamefile.Build
	for _, c := range s.candidates {
		if c.isCode() && !slices.Contains(builds, c.file.Build) {
			builds = append(builds, c.file.Build)
		}
		if c.isCode() {
			code[c.file.Build] = append(code[c.file.Build], c.file)
		}
	}
	for _, build := range builds {
		files := slices.SortedStableFunc(slices.Values(code[build]), func(a, b *gamefile.File) int { return a.Exports - b.Exports })
		var faults []error
		tried, sound := 0, false
		for i := 0; i < min(len(files), maxFiles) && !sound; i++ {
			if t, err := files[i].Tables(); err == nil {
				n, found := t.Probe(perFile)
				tried, faults = tried+n, append(faults, found...)
				sound = tried >= enough && 2*len(faults) <= tried || n == perFile && found == nil
			}
		}
		if sound || 2*len(faults) <= tried {
			continue
		}
		before := len(s.candidates)
		s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool { return c.file.Build == build })
		s.fail(fmt.Errorf("packages of %v are not read (%s here), since that build writes its classes in a way that is not known:\n"+
			"%d of the %d declarations tried do not read to their ends, such as %w", build, words.Count(before-len(s.candidates), "file"), len(faults), tried, faults[0]))
	}
}

// index lists the files in order of path, and those of one name or id in order of preference.
func (s *scan) index() {
	for _, c := range s.candidates {
		s.files = append(s.files, c.file)
		if c.isCode() {
			s.code = append(s.code, c.file)
		}
	}
	slices.SortStableFunc(s.candidates, func(a, b candidate) int {
		return cmp.Or(a.rank()-b.rank(), a.root-b.root, a.depth-b.depth, a.astray()-b.astray(), len(b.file.Generations)-len(a.file.Generations))
	})
	for _, c := range s.candidates {
		name := strings.ToLower(c.file.Name)
		s.byName[name] = append(s.byName[name], c.file)
		s.byID[c.file.ID] = append(s.byID[c.file.ID], c.file)
	}
}

// rank puts code first, then other packages, and last the files that only hold one, such as a backup.
func (c *candidate) rank() int {
	switch {
	case c.isCode():
		return 0
	case slices.Contains(packageExtensions, c.extension()):
		return 1
	}
	return 2
}

// astray is 0 for a file in one of the folders that games load from, and otherwise 1.
func (c *candidate) astray() int {
	if slices.Contains(usualFolders, strings.ToLower(filepath.Base(filepath.Dir(c.path)))) {
		return 0
	}
	return 1
}
