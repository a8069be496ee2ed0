package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/script"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

const (
	pollInterval = 100 * time.Millisecond
	patientPolls = 20 // for which a script that has lost hooks must stay as it is, since it may be half saved
)

type fileState struct {
	size     int64
	modified time.Time
}

// watch notices when files are saved. Polling, unlike file events, works with
// every editor's way of saving, and across WSL's file systems.
type watch struct {
	paths            []string
	loaded, previous []fileState
}

// follow switches to other files, taking them as they now are.
func (w *watch) follow(paths ...string) {
	if !slices.Equal(paths, w.paths) {
		w.paths = paths
		w.loaded = w.states()
	}
}

func (w *watch) states() []fileState {
	states := make([]fileState, len(w.paths))
	for i, path := range w.paths {
		if info, err := os.Stat(path); err == nil {
			states[i] = fileState{info.Size(), info.ModTime()}
		}
	}
	return states
}

// saved reports a change once the files have stopped changing, so that none is read half-written.
func (w *watch) saved() bool {
	now := w.states()
	settled := slices.Equal(now, w.previous)
	w.previous = now
	if !settled || slices.Equal(now, w.loaded) {
		return false
	}
	w.loaded = now
	return true
}

// unchanged reports whether the files were, at the last poll, as they were last reported.
func (w *watch) unchanged() bool { return slices.Equal(w.previous, w.loaded) }

// reloadOnSave watches the profile's files and the script, until the server stops.
func (s *serving) reloadOnSave(c *cli.Context, p *profile.Profile) {
	var rules, source watch
	rules.follow(p.Files...)
	source.follow(scriptPath(c, p))
	waiting, quiet := false, 0 // for the rest of a save, and for how many polls
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.out.ctx.Done():
			return
		case <-ticker.C:
		}
		if rules.saved() {
			p = s.reloadProfile(c, p)
			rules.follow(p.Files...)
		}
		if path := scriptPath(c, p); path != "" && (path != source.paths[0] || source.saved()) {
			source.follow(path)
			quiet = 0
			waiting = s.reloadScript(path, false)
		} else if quiet++; waiting && quiet >= patientPolls && source.unchanged() {
			waiting = s.reloadScript(path, true)
		}
		if p.Packages != nil {
			s.warnAll(p.Packages.Notices())
		}
	}
}

func (s *serving) warnAll(warnings []string) {
	for _, text := range warnings {
		s.out.warn("%s", text)
	}
}

// reloadProfile returns the profile that is then in use.
func (s *serving) reloadProfile(c *cli.Context, old *profile.Profile) *profile.Profile {
	next, err := openProfile(c)
	if err == nil {
		err = s.server.Do(func(*host.Host) error { return s.script.SetProfile(next) })
	}
	if err != nil {
		s.out.warn("%v; the old rules stay", err)
		return old
	}
	s.out.game.Store(&next.Game)
	s.warnAll(next.Warnings)
	s.out.warn("reloaded %s", old.Files[0])
	return next
}

// reloadScript reports whether it has put the script off, since that lacks some hooks and has not yet settled.
func (s *serving) reloadScript(path string, settled bool) (putOff bool) {
	program, err := script.Open(path)
	var lost []string
	if err == nil {
		lost = program.Lacks(s.program)
	}
	switch {
	case err != nil:
	case program.Empty():
		err = fmt.Errorf("%s is empty", path)
	case len(lost) > 0 && !settled:
		return true
	default:
		err = s.server.Do(func(*host.Host) error { return s.script.Reload(program) })
	}
	switch {
	case err != nil:
		s.out.warn("%v; the old script stays", err)
		return false
	case len(lost) > 0:
		s.out.warn("reloaded %s, which no longer has %s", path, strings.Join(lost, ", "))
	default:
		s.out.warn("reloaded %s", path)
	}
	s.program = program
	return false
}
