package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/words"
)

func (j *job) readMatch(path string) (*match.Match, error) {
	if err := j.open([]string{path}, nil); err != nil {
		return nil, err
	}
	p := j.in.Profile()
	if p.Catalog.Empty() {
		return nil, usageError(j.c.Command, "--by actors needs classes: name the game's folder, with --packages")
	}
	m, err := match.Read(j.in, p)
	if m.Cut {
		j.notice(fmt.Sprintf("%s is long, so only its first %d connections count, and after %d values only each field's first", path, match.MaxConns, match.MaxEvents))
	}
	return m, err
}

func compareActors(j *job, wantPath, gotPath string) error {
	want, wantErr := j.readMatch(wantPath)
	if want == nil {
		return wantErr
	}
	got, gotErr := j.readMatch(gotPath)
	if got == nil {
		return gotErr
	}
	j.records++
	result := match.Compare(want, got, compareOptions(j.c).Ignore)
	return unmetIf(result.Count > 0, j.then(cmp.Or(wantErr, gotErr), func() error {
		if j.c.Bool("json") {
			return writeJSON(j.out, result)
		}
		shown := result.Differences[:min(len(result.Differences), cmp.Or(number(j.c, "max"), math.MaxInt))]
		for _, d := range shown {
			if d.Frame > 0 {
				d.Text += fmt.Sprintf(" (frame %d)", d.Frame)
			}
			fmt.Fprintf(j.out, "%s: %s\n", d.Kind, render.Escape(d.Text))
		}
		if rest := len(result.Differences) - len(shown); rest > 0 {
			fmt.Fprintf(j.out, "and %d more (--max 0 shows them all)\n", rest)
		}
		count := "no differences"
		if result.Count > 0 {
			count = words.Count(result.Count, "difference")
		}
		_, err := fmt.Fprintf(j.out, "%s in classes, properties and calls; want has %s, and got has %d\n",
			count, words.Count(len(want.Players()), "player"), len(got.Players()))
		return err
	}))
}
