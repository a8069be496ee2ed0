package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

func (t *tool) extractCommand() *cli.Command {
	return &cli.Command{
		Name: "extract", Usage: "write the files that were downloaded in a capture", ArgsUsage: "INPUT...",
		Description: "A file that did not come whole gets .partial after its name, and the exit code is then 1, as it is if there is none.\n" +
			"No file is written over.\n\n" + examples("extract corpus/download/capture.pcap -o files"),
		Flags: append([]cli.Flag{outputFlag("write into the folder `DIR`"), switchFlag("json", "print a line of JSON for each file")}, inputFlags()...),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, -1); err != nil {
				return err
			}
			if dir := c.String("output"); dir == "" || dir == "-" {
				return usageError(c.Command, "name the folder to write into with -o")
			}
			j := &job{tool: t, c: c}
			if err := j.open(c.Args().Slice(), nil); err != nil {
				return j.finish(err)
			}
			return j.finish(extract(j))
		},
	}
}

// extraction writes each download when it ends.
type extraction struct {
	*job
	underWay        map[int]map[int]*download // by connection and number
	files, partials int
	err             error
}

type download struct {
	*transfer.Progress
	data []byte
}

func extract(j *job) error {
	e := &extraction{job: j, underWay: map[int]map[int]*download{}}
	sequencer := replay.NewSequencer(&j.in.Profile().Game, e.take)
	err := j.each(func(r *record.Record) error {
		sequencer.Add(r)
		return e.err
	})
	sequencer.Finish()
	if err = cmp.Or(err, e.err); err == nil && e.files == 0 {
		j.notice("no file was downloaded in " + strings.Join(j.c.Args().Slice(), ", "))
	}
	return unmetIf(e.files == 0 || e.partials > 0, err)
}

func (e *extraction) take(d *replay.Delivery) {
	files := e.underWay[d.Conn]
	if d.Kind == replay.Ended {
		for _, number := range slices.Sorted(maps.Keys(files)) {
			e.err = cmp.Or(e.err, e.write(d.Conn, files[number]))
		}
		delete(e.underWay, d.Conn)
	}
	if d.File == nil {
		return
	}
	f := files[d.File.Number]
	if f == nil && len(d.FileBytes) == 0 {
		return
	}
	if f == nil {
		if files == nil {
			files = map[int]*download{}
		}
		f = &download{Progress: d.File}
		files[f.Number], e.underWay[d.Conn] = f, files
	}
	if f.data = append(f.data, d.FileBytes...); f.Closed {
		e.err = cmp.Or(e.err, e.write(d.Conn, f))
		delete(files, f.Number)
	}
}

type extractedRow struct {
	Path     string `json:"path"`
	Conn     int    `json:"conn"`
	ID       string `json:"id,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Received int64  `json:"received"`
	Whole    bool   `json:"whole"`
}

func (e *extraction) write(conn int, f *download) error {
	name := cmp.Or(safeName(f.File), safeName(f.Name), f.ID, fmt.Sprintf("download-%d-%d", conn, f.Number))
	if e.files++; !f.Whole() {
		name += ".partial"
		e.partials++
	}
	dir := e.c.String("output")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	path, err := e.keep(filepath.Join(dir, name), f.data)
	if err != nil {
		return err
	}
	if e.c.Bool("json") {
		return writeJSON(e.stdout, extractedRow{path, conn, f.ID, f.Size, f.Got, f.Whole()})
	}
	_, err = fmt.Fprintf(e.stdout, "%s: %s\n", render.Escape(path), render.Progress(f.Progress))
	return err
}

// keep writes data at path or, if something else is there, beside it. It returns where the data now is.
func (e *extraction) keep(path string, data []byte) (string, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() && info.Size() == int64(len(data)) {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
			return path, nil
		}
	}
	if !errors.Is(err, os.ErrNotExist) {
		if path, err = freeName(path, ""); err != nil {
			return "", err
		}
	}
	return path, e.writeFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

var (
	unsafeInName = regexp.MustCompile(`^[-. ]|[. ]$|[<>"|?*\pC\x{FFFD}]`)
	deviceName   = regexp.MustCompile(`(?i)^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)`)
)

// safeName returns the last part of a name that a server gave, as one that any system takes for a plain file, or "".
func safeName(name string) string {
	const longest = 220 // bytes, which leaves room for an ending
	name = name[strings.LastIndexAny(name, `/\:`)+1:]
	if strings.Trim(name, ". ") == "" {
		return ""
	}
	name = name[max(0, len(name)-longest):]
	if name = unsafeInName.ReplaceAllString(name, "_"); deviceName.MatchString(name) {
		name = "_" + name
	}
	return name
}
