package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/scrub"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) scrubCommand() *cli.Command {
	return &cli.Command{
		Name: "scrub", Usage: "remove private data, so that a capture can be shared", ArgsUsage: "INPUT...",
		Description: "Replaces addresses and private values at equal length wherever they turn up, and every string of an actor;\n" +
			"drops other flows and comments; checks its own result; and lists the texts that it kept. Read those before you share.\n\n" +
			examples("scrub capture.pcap -o shared.pcapng --string MyClan"),
		Flags: append([]cli.Flag{
			outputFlag("write to `PATH`: a .pcap, a .pcapng, a .dem, a folder of raw files, or else hex lines"),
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
		defer stdin.Close()
	}
	quiet := true // until the last pass
	open := func() error {
		j.records = 0
		return j.open(j.c.Args().Slice(), func(o *replay.Options) {
			if stdin != nil {
				o.Stdin = io.NewSectionReader(stdin, 0, math.MaxInt64)
			}
			if j.in != nil {
				o.Profile = j.in.Profile()
			}
			if quiet {
				o.Notice = nil
			}
		})
	}
	pass := func(do func(*record.Record) error) error {
		if err := open(); err != nil {
			return err
		}
		return j.each(do)
	}
	if err = cmp.Or(open(), j.guard(j.c.String("output"))); err != nil {
		return j.finish(err)
	}
	s := scrub.New(j.in.Profile(), j.c.StringSlice("string"))
	s.Learn(pass)
	quiet, j.records = false, 0
	err = j.writeDatagrams(j.c.String("output"), func(w capture.Writer) error {
		err := s.Write(pass, w)
		if _, left := errors.AsType[*scrub.LeftError](err); left {
			j.records = 0 // so that nothing is put in place
		}
		return err
	})
	return j.then(j.finish(err), func() error { return printScrub(j, s.Report()) })
}

// spool copies standard input to a file, if it is an input, since it is read more than once.
func (j *job) spool() (*os.File, error) {
	for _, path := range j.c.Args().Slice() {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s can be read only once; pipe it to scrub - instead", path)
		}
	}
	if !slices.Contains(j.c.Args().Slice(), "-") {
		return nil, nil
	}
	f, err := createVanishing(filepath.Join(os.TempDir(), "furytool-"+rand.Text()))
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(f, j.stdin); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// maxScrubRows is how many values, and how many texts, the report prints. Its JSON has them all.
const maxScrubRows = 200

func printScrub(j *job, r *scrub.Report) error {
	for _, entry := range r.Unknown {
		j.warn(fmt.Sprintf("[private] names %s, which is no field or call of any class, and no key in this capture", entry))
	}
	if j.c.Bool("json") {
		return writeJSON(j.stdout, r)
	}
	out := bufio.NewWriter(j.stdout) // which keeps the first error
	fmt.Fprintf(out, "wrote %s to %s; addresses replaced: %d; values replaced: %d\n",
		words.Count(r.Packets, "packet"), render.Escape(j.c.String("output")), r.Addresses, len(r.Replacements))
	var rows [][]string
	for _, x := range r.Replacements[:min(len(r.Replacements), maxScrubRows)] {
		rows = append(rows, []string{x.Field, shorten(x.Alias, 24), strconv.Itoa(x.Count)})
	}
	if rows != nil {
		_ = render.Table(out, []string{"field", "now reads", "places"}, rows)
	}
	printRest(out, len(r.Replacements))
	fmt.Fprintf(out, "kept %s:\n", words.Count(len(r.Kept)+r.Unlisted, "distinct text"))
	for _, text := range r.Kept[:min(len(r.Kept), maxScrubRows)] {
		fmt.Fprintf(out, "  %s\n", render.Escape(text))
	}
	printRest(out, len(r.Kept)+r.Unlisted)
	printLeft(out, r.Left)
	for _, file := range r.Files {
		fate := map[bool]string{true: "kept whole", false: "dropped, since it holds a private value or was not announced"}[file.Kept]
		fmt.Fprintf(out, "the download of %s on connection %d is %s\n", render.Escape(file.Name), file.Conn, fate)
	}
	if r.Blanked > 0 {
		fmt.Fprintf(out, "zeros stand for %s of files and voices\n", words.Count(r.Blanked, "bit"))
	}
	advice := ""
	if r.Uninterpreted > 0 {
		advice = ": they were searched for strings and for the values above, and may hold others; look with furytool scan"
	}
	fmt.Fprintf(out, "%s could not be interpreted%s\n", words.Count(r.Uninterpreted, "payload bit"), advice)
	return out.Flush()
}

// printLeft says, for each reason, where bits that spell a private value were left.
func printLeft(w io.Writer, all []scrub.Left) {
	for _, reason := range []struct {
		scrub.Reason
		text string
	}{
		{scrub.OverHeader, "as chance, being under 6 bytes and over a header or a length"},
		{scrub.InNumber, "as chance, in the numbers of a bunch that fits"},
		{scrub.InFile, "as chance, being under 6 bytes and askew to a file's bytes"},
		{scrub.InWord, "as a part of the game's own keys or message names"},
		{scrub.InName, "as a part of the name of a package, a class or the level"},
	} {
		var places []string
		for _, left := range all {
			if left.Reason == reason.Reason {
				places = append(places, fmt.Sprintf("%s in packet %d", render.Escape(left.Field), left.Packet))
			}
		}
		if places != nil {
			fmt.Fprintf(w, "left %s: %s (%s)\n", reason.text, words.Count(len(places), "match"), words.Some(slices.Compact(places), 5))
		}
	}
}

func printRest(w io.Writer, rows int) {
	if rows > maxScrubRows {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", rows-maxScrubRows)
	}
}
