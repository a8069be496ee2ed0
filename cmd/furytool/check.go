package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "list what is wrong with a conversation", ArgsUsage: "INPUT...",
		Description: "Exits 1 if there is a warning or an error.\n\n" + examples("check capture.pcap"),
		Flags:       slices.Concat(resultFlags(), placeFlags(), inputFlags()),
		Action:      func(c *cli.Context) error { return t.reading(c, nil, findFaults) },
	}
}

func findFaults(j *job) error {
	var writeErr error
	filter, err := j.newFilter()
	if err != nil {
		return err
	}
	counts := map[check.Severity]int{}
	checker := check.New(&j.in.Profile().Game, replay.DefaultMaxConns, func(f check.Finding) {
		if !filter.conns.holds(f.Conn) || !filter.frames.holds(f.Frame) {
			return
		}
		j.clearBar()
		counts[f.Severity]++
		if j.c.Bool("json") {
			writeErr = writeJSON(j.out, f)
		} else {
			_, writeErr = fmt.Fprintf(j.out, "%s\n    %s\n", f.Text(j.out.palette), f.Advice)
		}
	})
	err = j.each(func(r *record.Record) error {
		checker.Add(r)
		return writeErr
	})
	checker.Finish()
	if !j.c.Bool("json") && j.records > 0 {
		fmt.Fprintf(j.out, "%s: %s, %s\n", words.Count(j.records, "packet"), words.Count(counts[check.Error], "error"), words.Count(counts[check.Warning], "warning"))
	}
	return unmetIf(counts[check.Error]+counts[check.Warning] > 0, cmp.Or(err, writeErr))
}
