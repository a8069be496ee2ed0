package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
)

// obey carries out what is typed while serving. The end of input does not end the server.
func obey(in io.Reader, server *live.Server, out *console) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if err := obeyLine(strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff")), server); err != nil {
			out.warn("not sent: %v", err)
		}
	}
}

func obeyLine(line string, server *live.Server) error {
	if note, ok := strings.CutPrefix(line, "#"); ok {
		return server.Comment(strings.TrimSpace(note))
	}
	conn := 0
	if rest, ok := strings.CutPrefix(line, "@"); ok {
		target, text, _ := strings.Cut(rest, " ")
		var err error
		if conn, err = strconv.Atoi(target); err != nil || conn < 1 {
			return fmt.Errorf("@%s is not a connection's number", target)
		}
		line = strings.TrimSpace(text)
	}
	if line == "" {
		return nil
	}
	send, err := profile.ParseSend(line)
	if err != nil {
		return err
	}
	return server.Send(conn, send)
}

const pollInterval = 100 * time.Millisecond

type fileState struct {
	size     int64
	modified time.Time
}

func statesOf(paths []string) []fileState {
	states := make([]fileState, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			states[i] = fileState{info.Size(), info.ModTime()}
		}
	}
	return states
}

// reloadOnSave watches a profile's files. Polling, unlike file events, works
// with every editor's way of saving, and across WSL's file systems.
func reloadOnSave(ctx context.Context, p *profile.Profile, load func() (*profile.Profile, error), apply func(*handshake.Game) error, out *console) {
	files := p.Files
	if len(files) == 0 {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	loaded := statesOf(files)
	for previous := loaded; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A file is read once it has stopped changing, and so not half-written.
		now := statesOf(files)
		settled := slices.Equal(now, previous)
		if previous = now; !settled || slices.Equal(now, loaded) {
			continue
		}
		loaded = now
		next, err := load()
		if err == nil {
			err = apply(&next.Game)
		}
		if err != nil {
			out.warn("%v; the old rules stay", err)
			continue
		}
		if out.warn("reloaded %s", files[0]); !slices.Equal(next.Files, files) {
			files = next.Files
			loaded = statesOf(files)
		}
	}
}
