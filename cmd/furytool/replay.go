package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
)

// recordingFlags choose the conversation to play from a capture.
func recordingFlags() []cli.Flag {
	return append(inputFlags(), numberFlag("conn", "play connection `N` of the capture, and not the first that has an answer", 0, 1))
}

// loadRecording returns the profile in use and, if path is not "", the conversation there.
func (t *tool) loadRecording(c *cli.Context, path string) (*profile.Profile, *live.Recording, error) {
	if path == "" {
		p, err := loadProfile(c)
		return p, nil, err
	}
	j := &job{tool: t, c: c}
	if err := j.open([]string{path}, nil); err != nil {
		return nil, nil, err
	}
	recording, err := live.Load(j.in, &j.in.Profile().Game, number(c, "conn"))
	if err = j.finish(err); err != nil {
		return nil, nil, fmt.Errorf("cannot play %s: %w", path, err)
	}
	return j.in.Profile(), recording, nil
}

func (t *tool) replayCommand() *cli.Command {
	return &cli.Command{
		Name: "replay", Usage: "play the client's side against a server", ArgsUsage: "[CAPTURE]",
		Description: "With a capture, the server's messages are compared with the recorded ones: exit 0 if they agree, else 1.\n" +
			"Without one, it acts as the profile's client does, up to JOIN.\n\n" +
			examples("replay", "replay capture.pcap --to 127.0.0.1:7777 --ignore NONCE"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "to", Value: defaultAddress, Usage: "the server's `HOST:PORT`"},
			&cli.DurationFlag{Name: "timeout", Value: live.DefaultTimeout, Usage: "wait this long for each message, a `DURATION` such as 5s"},
			switchFlag("verbatim", "send the exact datagrams, on the recorded schedule"),
			&cli.Float64Flag{Name: "speed", Value: 1, Usage: "with --verbatim, play `N` times as fast"},
			setFlag(),
			switchFlag("json", "print the result as JSON, and the log to standard error"),
		}, compareFlags(), recordFlags(), recordingFlags()),
		Action: t.replay,
	}
}

type replayResult struct {
	OK      bool   `json:"ok"`
	Stage   string `json:"stage"`
	Waiting string `json:"waiting,omitempty"`
	Reason  string `json:"reason,omitempty"`
	*diff.Result
}

func (t *tool) replay(c *cli.Context) error {
	to, err := resolve(c, "to")
	recorded := c.NArg() > 0
	if err = cmp.Or(wantArgs(c, 0, 1), err, needs(c, "speed", "--verbatim", c.Bool("verbatim")), needs(c, "verbatim", "a CAPTURE", recorded),
		needs(c, "conn", "a CAPTURE", recorded), needs(c, "port", "a CAPTURE (for the server's port, use --to)", recorded)); err != nil {
		return err
	}
	if speed := c.Float64("speed"); math.IsNaN(speed) || speed <= 0 || c.Duration("timeout") <= 0 {
		return usageError(c.Command, "--speed and --timeout must be above 0")
	}
	p, recording, err := t.loadRecording(c, c.Args().First())
	if err != nil {
		return err
	}
	mode := logAsText
	if c.Bool("json") {
		mode = logAside
	}
	var outcome *live.Outcome
	err = t.logging(c, &p.Game, mode, func(out *console, log live.Log) (err error) {
		outcome, err = live.Replay(c.Context, to, live.ReplayConfig{
			Game: &p.Game, Recording: recording, Verbatim: c.Bool("verbatim"), Speed: c.Float64("speed"),
			Timeout: c.Duration("timeout"), Diff: compareOptions(c), Log: log,
		})
		out.finish()
		return err
	})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = writeJSON(t.stdout, replayResult{outcome.OK(), outcome.Stage.String(), outcome.Waiting, outcome.Reason, outcome.Diff})
		return unmetIf(!outcome.OK(), err)
	}
	text := fmt.Sprintf("got as far as %v\n", outcome.Stage)
	if outcome.Waiting != "" {
		text += render.Escape(fmt.Sprintf("still waiting for %s: %s", outcome.Waiting, outcome.Reason)) + "\n"
	}
	if outcome.Diff != nil {
		text += outcome.Diff.String()
	}
	_, err = fmt.Fprint(t.stdout, text)
	return unmetIf(!outcome.OK(), err)
}
