package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func levelFlag() cli.Flag {
	return &cli.StringFlag{Name: "level", Usage: "the map: --set level=`NAME`"}
}

// numberingFlags say where the order of packages comes from.
func numberingFlags() []cli.Flag {
	return []cli.Flag{&cli.StringFlag{Name: "capture", Usage: "number objects as the first connection of `INPUT` does"}, levelFlag(), setFlag()}
}

func (t *tool) packagesCommand() *cli.Command {
	return &cli.Command{
		Name: "packages", Usage: "list a game's package files", ArgsUsage: "PATH...",
		Description: "A path is a package, or a folder that is searched to any depth. The table is cut to fit a terminal;\n--json has whole paths and ids, every generation, and all that a file imports and the folder lacks.\n\n" + examples("packages game", "packages game --uses --level Yard"),
		Flags: slices.Concat([]cli.Flag{
			switchFlag("uses", "print the USES lines that serve would send, in order"), levelFlag(), setFlag(),
		}, resultFlags()),
		Action: func(c *cli.Context) error { return t.printing(c, listPackages) },
	}
}

type packageRow struct {
	File        string   `json:"file"`
	Name        string   `json:"name"`
	Version     int      `json:"version"`
	Licensee    int      `json:"licensee"`
	ID          string   `json:"id"`
	Names       int      `json:"names"`
	Imports     int      `json:"imports"`
	Exports     int      `json:"exports"`
	Generations []int    `json:"generations"`
	Missing     []string `json:"missing"`
}

// loadPackages returns the profile, which must have packages. paths come before those of --packages.
func (j *job) loadPackages(paths ...string) (*profile.Profile, error) {
	p, err := j.loadProfile(j.c, paths...)
	if err == nil && p.Packages == nil {
		err = usageError(j.c.Command, "name the game's folder or a package, with --packages")
	}
	return p, err
}

func listPackages(j *job) error {
	p, err := j.loadPackages(j.c.Args().Slice()...)
	if err != nil {
		return err
	}
	j.records++
	if j.c.Bool("uses") {
		return printUses(j, p.Announce())
	}
	var rows [][]string
	folder := commonFolder(p.Packages.Files())
	for _, f := range p.Packages.Files() {
		missing, ok := p.Packages.Missing(f)
		if !ok {
			continue
		}
		row := packageRow{f.Path, f.Name, f.Version, f.Licensee, f.ID, f.Names, f.Imports, f.Exports, nil, append([]string{}, missing...)}
		for _, g := range f.Generations {
			row.Generations = append(row.Generations, g.Objects)
		}
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, row))
		}
		rows = append(rows, row.cells(folder))
	}
	if !j.c.Bool("json") {
		err = render.Table(j.out, []string{"file", "version", "id", "exports", "gen", "missing"}, rows)
	}
	if err == nil && p.Packages.Faults() > 0 {
		err = fmt.Errorf("%s could not be read", words.Count(p.Packages.Faults(), "file"))
	}
	return err
}

// cells returns a row that fits a terminal. folder is what all the files' paths start with.
func (r *packageRow) cells(folder string) []string {
	const longestPath, longestName, idDigits = 30, 12, 8
	missing := ""
	if len(r.Missing) > 0 {
		missing = shorten(r.Missing[0], longestName)
	}
	if len(r.Missing) > 1 {
		missing += " +" + strconv.Itoa(len(r.Missing)-1)
	}
	n := strconv.Itoa
	file := shorten(strings.TrimPrefix(r.File, folder), longestPath)
	return []string{file, n(r.Version) + "/" + n(r.Licensee), r.ID[:min(len(r.ID), idDigits)], n(r.Exports), n(len(r.Generations)), missing}
}

// shorten keeps the end of a text that has more than n characters.
func shorten(text string, n int) string {
	if chars := []rune(text); len(chars) > n {
		return "..." + string(chars[len(chars)-n+3:])
	}
	return text
}

// commonFolder returns the folder that holds all the files, with its last separator.
func commonFolder(files []*gamefile.File) string {
	folder, _ := filepath.Split(files[0].Path)
	for _, f := range files {
		for !strings.HasPrefix(f.Path, folder) {
			folder, _ = filepath.Split(folder[:len(folder)-1])
		}
	}
	return folder
}

func printUses(j *job, lines []string) (err error) {
	for _, line := range lines {
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, struct {
				Text string `json:"text"`
			}{line}))
		} else {
			fmt.Fprintln(j.out, render.Escape(line))
		}
	}
	return err
}

// numbering returns the numbers of the first connection in --capture that has USES, or else the default ones.
func (j *job) numbering(p *profile.Profile) (*library.Numbers, error) {
	path := j.c.String("capture")
	if path == "" {
		j.notice("numbers follow the default order of packages, which may not be a server's; --capture takes it from a connection")
		return p.Packages.Numbering(nil), nil
	}
	in, err := replay.Open([]string{path}, replay.Options{Profile: p, Stdin: j.stdin, Notice: j.notice, Advise: advise})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var numbers *library.Numbers
	conn, settled := 0, false
	sequencer := replay.NewSequencer(&p.Game, func(d *replay.Delivery) {
		if len(d.Wire.Uses()) == 0 || conn != 0 && d.Conn != conn || settled {
			return
		}
		conn = d.Conn
		settled = d.Kind == replay.Ended || d.Kind == replay.Bunch && !d.Item.IsControl()
		if settled {
			numbers = p.Packages.Numbering(d.Wire.Uses())
		}
	})
	for !settled && err == nil {
		var rec *record.Record
		rec, err = in.Next()
		if err == nil {
			sequencer.Add(rec)
		}
	}
	sequencer.Finish()
	switch {
	case numbers != nil:
		return numbers, nil
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	j.notice(path + " has no USES, so numbers follow the default order of packages")
	return p.Packages.Numbering(nil), nil
}

// matchesPattern reports whether text fits a pattern, in which * is any run of characters. Case does not matter.
func matchesPattern(pattern, text string) bool {
	matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // a broken pattern matches nothing
	return matches
}
