package library

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/words"
)

// maxDownloaded bounds the bytes of the packages that are kept from captures. It is our choice.
const maxDownloaded = 256 << 20

// alias is a file under the name of the package that it holds.
type alias struct {
	file *gamefile.File
	name string
}

// first returns the file that a package's name alone stands for, or nil.
func (f *Folder) first(name string) *gamefile.File {
	if files := f.byName[strings.ToLower(name)]; files != nil {
		return files[0]
	}
	return nil
}

// take returns the file that was chosen for a package, and says so if one of its rivals differs from it.
func (f *Folder) take(file *gamefile.File, rivals []*gamefile.File) *gamefile.File {
	if len(rivals) < 2 || f.taken[file] {
		return file
	}
	var others []string
	for _, r := range rivals {
		if r.ID != file.ID || r.Size != file.Size || !slices.Equal(r.Generations, file.Generations) {
			others = append(others, r.Path)
		}
	}
	if f.taken[file] = true; others != nil {
		f.notice("package %s is read from %s, and not from %s", file.Name, file.Path, words.Some(others, 3))
	}
	return file
}

// find returns the file that a use means: by its id if it has one, and otherwise by its name.
// It is nil if the package exists only inside cooked files.
func (l *Library) find(use actor.Use) (*gamefile.File, error) {
	named := l.byName[strings.ToLower(use.Name)]
	matches := func(p forcedPart) bool { return use.ID == "" || strings.EqualFold(p.ID, use.ID) }
	switch alike := l.byID[strings.ToUpper(use.ID)]; {
	case use == actor.Use{}:
		return nil, errCaptureLacks
	case use.ID == "" && named != nil:
		return l.take(named[0], named), nil
	case use.ID != "" && alike != nil:
		return l.take(l.as(bestFor(use, alike), use.Name), alike), nil
	case slices.ContainsFunc(l.forcedParts(use.Name), matches):
		return nil, nil
	case named == nil:
		return nil, fmt.Errorf("package %s is in use, but is not among the game's files", cmp.Or(use.Name, use.ID))
	}
	return nil, fmt.Errorf("package %s is in use with the id %s, but %s has the id %s", use.Name, use.ID, named[0].Path, named[0].ID)
}

// bestFor chooses among the files of a use's id: one with enough generations, or else with the most, and then one of its name.
func bestFor(use actor.Use, files []*gamefile.File) *gamefile.File {
	score := func(f *gamefile.File) int {
		generations := len(f.Generations)
		if use.Generation > 0 {
			generations = min(generations, use.Generation)
		}
		if strings.EqualFold(f.Name, use.Name) {
			return 2*generations + 1
		}
		return 2 * generations
	}
	return slices.MaxFunc(files, func(a, b *gamefile.File) int { return score(a) - score(b) })
}

// as returns a file under a package's name.
func (f *Folder) as(file *gamefile.File, name string) *gamefile.File {
	const maxAliases = 1 << 12 // a capture may give one id any number of names
	key := alias{file, strings.ToLower(name)}
	if name == "" || strings.EqualFold(file.Name, name) {
		return file
	}
	if f.aliases[key] == nil {
		if len(f.aliases) >= maxAliases {
			clear(f.aliases)
		}
		f.aliases[key] = file.As(name)
	}
	return f.aliases[key]
}

// Adopt takes a package that a capture holds, and reports whether it is the one that use means.
func (l *Library) Adopt(use actor.Use, data []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := gamefile.New(bytes.NewReader(data), int64(len(data)), use.Name+" (as downloaded)")
	if err != nil || file.ID != use.ID || l.downloaded+len(data) > maxDownloaded {
		return false
	}
	if slices.ContainsFunc(l.byID[file.ID], func(f *gamefile.File) bool { return len(f.Generations) >= len(file.Generations) }) {
		return true
	}
	if _, lacked := l.find(use); lacked != nil {
		l.withdraw(unusable(lacked))
	}
	l.downloaded += len(data)
	l.byID[file.ID] = append(l.byID[file.ID], file.As(use.Name))
	clear(l.numberings)
	return true
}
