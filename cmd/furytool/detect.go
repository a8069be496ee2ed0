package main

import (
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/detect"
	"github.com/furytool/furytool/replay"
)

func (t *tool) detectCommand() *cli.Command {
	return &cli.Command{
		Name: "detect", Usage: "work out an unknown game's layout, and how its packages are used", ArgsUsage: "INPUT...",
		Description: "Reports the layouts that fit, and what would tell them apart. Exits 1 if none does.\n" +
			"With --packages, it also settles what the game's files cannot say: the order of handles, the wire forms,\nand the class on each channel whose open is not there. It exits 1 if some bunches still do not fit.\n\n" +
			examples("detect capture.pcap -o mygame.toml", "detect match.pcap --packages game -o mygame.toml"),
		Flags: append([]cli.Flag{jsonFlag(), outputFlag("write a profile to `FILE`")}, inputFlags()...),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, -1); err != nil {
				return err
			}
			j := &job{tool: t, c: c}
			return j.finish(detectLayout(j))
		},
	}
}

func detectLayout(j *job) error {
	// No profile can say which flows are the game's, or whether their packets are well-formed.
	err := j.open(j.c.Args().Slice(), func(o *replay.Options) { o.All, o.Notice = len(o.Ports) == 0, nil })
	if err != nil {
		return err
	}
	source := &detect.Memory{Source: j.in}
	result, readErr := detect.Detect(source, append(portsOf(j.c), 0)[0])
	if p := j.in.Profile(); result.Found && p.Packages != nil {
		err = result.Settle(source, p, j.c.StringSlice("packages"), searchProgress(time.Now, j.notice))
	}
	if err != nil {
		return err
	}
	j.clearBar()
	j.records = result.Sampled
	return unmetIf(!result.Found || result.Packages != nil && result.Packages.Misfits > 0, j.then(readErr, func() error {
		if path := j.c.String("output"); path != "" && result.Found {
			err := j.create(path)
			if err != nil {
				return err
			}
			_, err = j.out.WriteString(result.Profile())
			if err != nil || path == "-" {
				return err
			}
		}
		if j.c.Bool("json") {
			return writeJSON(j.stdout, result)
		}
		_, err := io.WriteString(j.stdout, result.Text())
		return err
	}))
}

// searchProgress returns a function that says how a search is going, every few seconds once it has taken that long.
func searchProgress(now func() time.Time, say func(string)) func(whole, bunches int) {
	const interval = 3 * time.Second
	began := now()
	last := began
	return func(whole, bunches int) {
		if at := now(); at.Sub(last) >= interval {
			last = at
			say(fmt.Sprintf("still searching after %.0f s: this trial reads %d of %d bunches to their last bit", at.Sub(began).Seconds(), whole, bunches))
		}
	}
}
