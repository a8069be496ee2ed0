package main

import (
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/report"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "write one HTML page that shows a capture", ArgsUsage: "INPUT...",
		Description: "The page works offline. It holds what the filters select, with any names and chat in that, so scrub first if you will post it.\n\n" +
			examples("report capture.pcap -o report.html"),
		Flags: slices.Concat([]cli.Flag{outputFlag("write to `FILE` instead of standard output")}, filterFlags(), actorFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			if c.String("output") == "" && isTerminal(t.stdout) {
				return usageError(c.Command, "name the page to write with -o")
			}
			return t.reading(c, nil, writeReport)
		},
	}
}

func writeReport(j *job) error {
	f, err := j.newFilter()
	if err != nil {
		return err
	}
	title := filepath.Base(j.c.Args().First())
	if j.c.NArg() > 1 {
		title += " and " + words.Count(j.c.NArg()-1, "more input")
	}
	page := report.New(title, j.in.Profile(), report.Filter{Conn: f.conns.holds, Actor: f.keepsActor, Field: f.keepsField})
	err = j.eachJudged(f, func(whole, kept *record.Record, positions []int) error {
		err := page.Add(whole, kept, positions)
		if err != nil {
			j.records = 0 // so that no page is written
		}
		return err
	})
	page.Damage = err
	return j.then(err, func() error {
		err := page.Write(j.out)
		if err != nil {
			j.records = 0
		}
		return err
	})
}
