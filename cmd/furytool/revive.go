package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/detect"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/revive"
	"github.com/furytool/furytool/cmd/furytool/internal/script"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
)

const (
	revivedProfile = "profile.toml"
	revivedScript  = "server.star"
)

func (t *tool) reviveCommand() *cli.Command {
	return &cli.Command{
		Name: "revive", Usage: "write a server that the game's clients can play on", ArgsUsage: "[CAPTURE]",
		Description: "Writes DIR/profile.toml and DIR/server.star, which `furytool serve --profile DIR/profile.toml` runs.\n" +
			"From a capture, best of two players who move and talk, it works out what the recorded server did.\n" +
			"Without one, it goes by the map and by the defaults of the game class.\n\n" +
			examples("revive match.pcap --packages game -o revived", "revive --packages game --level Yard -o guessed"),
		Flags: append([]cli.Flag{
			outputFlag("write into the folder `DIR`"),
			switchFlag("force", "write over the two files, if they are there"),
			&cli.StringFlag{Name: "level", Usage: "without a capture, the map's `NAME`"},
			&cli.StringFlag{Name: "game", Usage: "without a capture, the `NAME` of the game's class"},
		}, inputFlags()...),
		Action: func(c *cli.Context) error {
			const noCapture = "the packages alone, and so no CAPTURE"
			err := cmp.Or(wantArgs(c, 0, 1), needs(c, "level", noCapture, c.NArg() == 0), needs(c, "game", noCapture, c.NArg() == 0))
			if dir := c.String("output"); err == nil && (dir == "" || dir == "-") {
				err = usageError(c.Command, "name the folder to write into, with -o")
			}
			if err != nil {
				return err
			}
			j := &job{tool: t, c: c}
			return j.finish(j.revive(c.String("output")))
		},
	}
}

func (j *job) revive(dir string) error {
	paths := []string{filepath.Join(dir, revivedProfile), filepath.Join(dir, revivedScript)}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil && !j.c.Bool("force") {
			return fmt.Errorf("%s is there already, and may hold your own work; --force writes over it", path)
		}
		if err := j.guard(path); err != nil {
			return err
		}
	}
	if len(j.c.StringSlice("packages")) > 1 {
		return usageError(j.c.Command, "a profile names one folder, so give --packages once, with a folder that holds them all")
	}
	work := j.reviveCapture
	if j.c.NArg() == 0 {
		work = j.revivePackages
	}
	result, readErr := work(dir)
	if result == nil {
		return readErr
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for i, text := range []string{result.Profile, result.Script} {
		if err := j.writeFile(paths[i], func(w io.Writer) error { _, err := io.WriteString(w, text); return err }); err != nil {
			return err
		}
	}
	for _, note := range result.Notes {
		j.notice(note)
	}
	if err := rehearse(paths[0]); err != nil {
		return fmt.Errorf("the files are written, but need mending: %w", err)
	}
	fmt.Fprintf(j.stdout, "wrote %s and %s; run them with:\n  furytool serve --profile %[1]s\n", render.Escape(paths[0]), render.Escape(paths[1]))
	return readErr
}

func rehearse(path string) error {
	p, err := profile.Open(path, profile.Options{})
	if err != nil {
		return err
	}
	program, err := script.Open(p.Script)
	if err != nil {
		return err
	}
	return script.Rehearse(program, p)
}

// placeOf says where a profile in dir finds p, and the game's folder.
func (j *job) placeOf(p *profile.Profile, dir string) revive.Place {
	place := revive.Place{Extends: p.Base}
	if len(p.Files) > 0 {
		place.Extends = seenFrom(dir, p.Files[0])
	}
	for _, path := range j.c.StringSlice("packages") {
		place.Packages = seenFrom(dir, path)
	}
	return place
}

// seenFrom returns a path as a file in dir would name it. One that is near is relative, so that both can be moved together.
func seenFrom(dir, path string) string {
	const furthest = 2
	from, _ := filepath.Abs(dir) // without a working folder, the path stays as it is
	if to, err := filepath.Abs(path); err == nil {
		path = to
	}
	relative, err := filepath.Rel(from, path)
	if err == nil && strings.Count(relative, "..") <= furthest {
		path = relative
		if !strings.HasPrefix(path, ".") {
			path = "./" + path
		}
	}
	return filepath.ToSlash(path)
}

func (j *job) revivePackages(dir string) (*revive.Result, error) {
	p, err := j.loadPackages()
	if err != nil {
		return nil, err
	}
	if maps := p.Packages.Maps(); !j.c.IsSet("level") && len(maps) == 1 {
		if p, err = p.WithLevel(maps[0]); err != nil {
			return nil, err
		}
	}
	game := j.c.String("game")
	if i := slices.IndexFunc(p.Vars, func(v rules.Var) bool { return v.Name == "game" }); game == "" && i >= 0 && p.Catalog.Class(p.Vars[i].Values[0]) != nil {
		game = p.Vars[i].Values[0]
	}
	return revive.FromPackages(p, game, j.placeOf(p, dir))
}

func (j *job) reviveCapture(dir string) (*revive.Result, error) {
	if err := j.open(j.c.Args().Slice(), func(o *replay.Options) { o.Notice = nil }); err != nil {
		return nil, err
	}
	p := j.in.Profile()
	if p.Catalog.Empty() {
		return nil, usageError(j.c.Command, "name the game's folder, with --packages")
	}
	place := j.placeOf(p, dir)
	m, readErr := match.Read(j.in, p)
	if j.in.Doubtful() > 0 && p.Packages != nil && len(p.Files) == 0 && j.c.Args().First() != "-" {
		better, err := j.settled(p)
		if err == nil {
			err = j.open(j.c.Args().Slice(), func(o *replay.Options) { o.Profile, o.Notice = better, nil })
		}
		if err != nil {
			return nil, err
		}
		p = better
		m, readErr = match.Read(j.in, p)
	}
	if n := j.in.Doubtful(); n > 0 {
		j.notice(replay.DoubtNotice(n) + "; they are left out, and `furytool detect` says where they go wrong")
	}
	result, err := revive.FromCapture(m, p, place)
	return result, cmp.Or(readErr, err)
}

// settled returns the profile that detect would write for the capture.
func (j *job) settled(p *profile.Profile) (*profile.Profile, error) {
	j.notice("some bunches do not fit the usual wire forms, so others are tried, as by furytool detect")
	if err := j.open(j.c.Args().Slice(), func(o *replay.Options) { o.Profile, o.Notice = p, nil }); err != nil {
		return nil, err
	}
	source := &detect.Memory{Source: j.in}
	result, _ := detect.Detect(source, append(portsOf(j.c), 0)[0]) // a fault in the capture shows again when it is read
	if !result.Found {
		return p, nil
	}
	if err := result.Settle(source, p, nil, searchProgress(time.Now, j.notice)); err != nil {
		return nil, err
	}
	return profile.Parse(result.Profile(), profile.Options{Packages: j.c.StringSlice("packages")})
}
