package library

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/words"
)

// CheckLevel reports why the level is not among the game's files, or nil.
func (l *Library) CheckLevel() error {
	const shown = 20
	l.mu.Lock()
	defer l.mu.Unlock()
	if level := l.level(); level != nil && l.isMap(l.usual.file(level[0])) {
		return nil
	}
	return fmt.Errorf("the level %q is not among the game's files; the maps are: %s", l.rules.Level, cmp.Or(words.Some(l.maps(), shown), "none"))
}

// Announce returns a USES line for each package of the default order that the folder has. That order
// is the one in the rules, or else in engines 1 and 2 that of [Library.FromLevel], and in engine 3 the
// script packages, each after its imports, and then the level.
func (l *Library) Announce() []string {
	missing := l.CheckLevel()
	l.mu.Lock()
	defer l.mu.Unlock()
	if missing != nil && l.rules.Order == nil {
		l.notice("no map is announced, since %v", missing)
	}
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

// Generations returns how many generations the file of a package has, or 0 if there is none.
func (l *Library) Generations(use actor.Use) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f, _ := l.find(use); f != nil {
		return len(f.Generations)
	}
	return 0
}

// Download opens the file of a package, if that allows clients to have it.
func (l *Library) Download(use actor.Use) (*transfer.File, error) {
	l.mu.Lock()
	f, err := l.find(use)
	l.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case f == nil:
		return nil, fmt.Errorf("package %s has no file of its own", use.Name)
	case !f.AllowsDownload():
		return nil, fmt.Errorf("%s does not allow it", filepath.Base(f.Path))
	}
	body, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	// What is sent must be what was announced, whatever has been put in its place since.
	info, err := body.Stat()
	var now *gamefile.File
	if err == nil {
		now, err = gamefile.New(body, info.Size(), f.Path)
	}
	if err != nil || now.ID != f.ID || now.Size != f.Size || !now.AllowsDownload() {
		return nil, errors.Join(fmt.Errorf("%s has changed since the server started", f.Path), body.Close())
	}
	return &transfer.File{Name: filepath.Base(f.Path), Size: f.Size, Body: body}, nil
}
