package library

import (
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

// Scan reads the summary of each package at or under paths. Content decides what
// is one. A file that cannot be read is left out, with a notice. Finding none is an error.
func Scan(paths ...string) (*Folder, error) {
	s := scan{Folder: &Folder{byName: map[string][]*gamefile.File{}, noticed: map[string]bool{}}, seen: map[string]bool{}}
	s.needs = map[*gamefile.File][]gamefile.Dependency{}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		s.visit(path, 0)
	}
	s.openAll()
	for _, c := range s.candidates {
		s.add(c)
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
	seen       map[string]bool
	candidates []candidate
}

// candidate is a file that may be a package.
type candidate struct {
	path  string
	named bool // and not only found in a folder
	file  *gamefile.File
	err   error
}

func (s *scan) visit(path string, depth int) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		s.candidates = append(s.candidates, candidate{path: path, named: depth == 0})
	case info.IsDir() && depth < maxFolderDepth && s.isNew(path):
		entries, err := os.ReadDir(path)
		s.fail(err)
		for _, e := range entries {
			if e.Type().IsRegular() {
				s.candidates = append(s.candidates, candidate{path: filepath.Join(path, e.Name())})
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

func (s *scan) add(c candidate) {
	f, extension := c.file, strings.ToLower(filepath.Ext(c.path))
	if c.err != nil {
		if c.named || !errors.Is(c.err, gamefile.ErrNotPackage) || slices.Contains(packageExtensions, extension) {
			s.fail(c.err)
		}
		return
	}
	key := strings.ToLower(f.Name)
	if slices.ContainsFunc(s.byName[key], func(other *gamefile.File) bool { return other.Path == f.Path }) {
		return
	}
	s.files = append(s.files, f)
	s.byName[key] = append(s.byName[key], f)
	if c.named || extension == ".u" {
		s.code = append(s.code, f)
	}
}
