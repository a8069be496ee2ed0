package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/stats"
	"github.com/furytool/furytool/replay"
)

func (t *tool) statsCommand() *cli.Command {
	return &cli.Command{
		Name: "stats", Usage: "sum up a capture by connection, channel, message and handle", ArgsUsage: "INPUT...",
		Description: examples("stats capture.pcap"),
		Flags:       slices.Concat(resultFlags(), placeFlags(), []cli.Flag{fromFlag()}, inputFlags()),
		Action:      func(c *cli.Context) error { return t.reading(c, nil, sumUp) },
	}
}

func sumUp(j *job) error {
	collector, filter := stats.New(&j.in.Profile().Game), newFilter(j.c)
	err := j.each(func(r *replay.Record) error {
		if filter.keeps(r) {
			collector.Add(r)
		}
		return nil
	})
	return j.then(err, func() error {
		if j.c.Bool("json") {
			return writeJSON(j.out, collector.Report())
		}
		return collector.Report().WriteText(j.out)
	})
}
