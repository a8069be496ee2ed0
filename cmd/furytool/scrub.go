package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/scrub"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

func (t *tool) scrubCommand() *cli.Command {
	return &cli.Command{
		Name: "scrub", Usage: "remove private data, so that a capture can be shared", ArgsUsage: "INPUT...",
		Description: "Replaces addresses and the profile's private fields at equal length, wherever their values turn up,\n" +
			"and drops other flows and the capture's comments. Check the result with scan before you share it.\n\n" +
			examples("scrub capture.pcap -o shared.pcapng --string MyClan"),
		Flags: append([]cli.Flag{
			outputFlag("write to `PATH`: a .pcap, a .pcapng, a folder of raw files, or else hex lines"),
			listFlag("string", "also remove `TEXT`, at any bit offset"),
			switchFlag("json", "print the report as JSON"),
		}, inputFlags()...),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, -1); err != nil {
				return err
			}
			if out := c.String("output"); out == "" || out == "-" || slices.Contains(c.StringSlice("string"), "") {
				return usageError(c.Command, "name the file to write with -o, and give no empty --string")
			}
			return scrubInputs(&job{tool: t, c: c})
		},
	}
}

func scrubInputs(j *job) error {
	stdin, err := j.spool()
	if err != nil {
		return err
	}
	if stdin != nil {
		defer os.Remove(stdin.Name())
		defer stdin.Close()
	}
	pass := func(first bool) error {
		return j.open(j.c.Args().Slice(), func(o *replay.Options) {
			if o.Trace = true; stdin != nil {
				o.Stdin = io.NewSectionReader(stdin, 0, 1<<62)
			}
			if first {
				o.Notice = nil
			}
		})
	}
	if err := pass(true); err != nil {
		return err
	}
	s := scrub.New(j.in.Profile(), j.c.StringSlice("string"))
	// If the input is damaged, the second pass stops at the same place and says so.
	_ = j.each(func(r *replay.Record) error { s.Learn(r); return nil })
	j.records = 0
	if err = pass(false); err == nil {
		err = j.writeDatagrams(j.c.String("output"), func(w capture.Writer) error {
			return j.each(func(r *replay.Record) error {
				d := s.Rewrite(r)
				return w.Write(&d)
			})
		})
	}
	return j.then(j.finish(err), func() error { return printScrub(j, s.Report()) })
}

// spool copies standard input to a file, if it is an input, since it is read twice.
func (j *job) spool() (*os.File, error) {
	for _, path := range j.c.Args().Slice() {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s can be read only once; pipe it to scrub - instead", path)
		}
	}
	if !slices.Contains(j.c.Args().Slice(), "-") {
		return nil, nil
	}
	f, err := os.CreateTemp("", "furytool-scrub-")
	if err != nil {
		return nil, err
	}
	j.interrupts.remove(f.Name())
	if _, err := io.Copy(f, j.stdin); err != nil {
		return nil, errors.Join(err, f.Close(), os.Remove(f.Name()))
	}
	return f, nil
}

func printScrub(j *job, r *scrub.Report) error {
	if j.c.Bool("json") {
		return writeJSON(j.stdout, r)
	}
	fmt.Fprintf(j.stdout, "wrote %s to %s; addresses replaced: %d; values replaced: %d\n",
		render.Count(r.Packets, "packet"), render.Escape(j.c.String("output")), r.Addresses, len(r.Replacements))
	var rows [][]string
	for _, x := range r.Replacements {
		rows = append(rows, []string{x.Field, x.Alias, strconv.Itoa(x.Count)})
	}
	if rows != nil {
		if err := render.Table(j.stdout, []string{"field", "now reads", "places"}, rows); err != nil {
			return err
		}
	}
	advice := ""
	if r.Uninterpreted > 0 {
		advice = ": they were searched for the values above, and may hold others; look with furytool scan"
	}
	_, err := fmt.Fprintf(j.stdout, "%s could not be interpreted%s\n", render.Count(r.Uninterpreted, "payload bit"), advice)
	return err
}
