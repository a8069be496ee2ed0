package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/detect"
	"github.com/furytool/furytool/replay"
)

func (t *tool) detectCommand() *cli.Command {
	return &cli.Command{
		Name: "detect", Usage: "work out an unknown game's layout, and how its packages are used", ArgsUsage: "INPUT...",
		Description: "Reports the layouts that fit, and what would tell them apart. Exits 1 if none does.\n" +
			"With --packages, it also settles what the game's files cannot say, and the class on each channel whose open is not there.\n\n" +
			examples("detect capture.pcap -o mygame.toml", "detect match.pcap --packages game -o mygame.toml"),
		Flags: append([]cli.Flag{jsonFlag(), outputFlag("write a profile to `FILE`")}, inputFlags()...),
		Action: func(c *cli.Context) error {
			err := wantArgs(c, 1, -1)
			if err != nil {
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
	packages := j.in.Profile().Packages
	if result.Found && packages != nil {
		err = result.Settle(source, packages, j.c.StringSlice("packages"))
	}
	if err != nil {
		return err
	}
	j.clearBar()
	j.records = result.Sampled
	return unmetIf(!result.Found, j.then(readErr, func() error {
		path := j.c.String("output")
		if path != "" && result.Found {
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
