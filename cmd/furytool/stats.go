package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/stats"
	"github.com/furytool/furytool/replay/record"
)

func (t *tool) statsCommand() *cli.Command {
	return &cli.Command{
		Name: "stats", Usage: "sum up a capture by connection, channel, message, class and field", ArgsUsage: "INPUT...",
		Description: examples("stats capture.pcap"),
		Flags:       slices.Concat([]cli.Flag{numberFlag("rows", "show `N` rows of each table, or all with 0", 40, 0)}, resultFlags(), filterFlags(), actorFlags(), inputFlags()),
		Action:      func(c *cli.Context) error { return t.reading(c, nil, sumUp) },
	}
}

func sumUp(j *job) error {
	filter, err := j.newFilter()
	if err != nil {
		return err
	}
	rows := number(j.c, "rows")
	if j.c.Bool("json") {
		rows = 0
	}
	collector := stats.New(j.in.Profile(), rows)
	err = j.eachKept(filter, func(r *record.Record) error {
		collector.Add(r)
		return nil
	})
	return j.then(err, func() error {
		if j.c.Bool("json") {
			return writeJSON(j.out, collector.Report())
		}
		return collector.Report().WriteText(j.out, rows)
	})
}
