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
		p, err := t.loadProfile(c)
		return p, nil, err
	}
	j := &job{tool: t, c: c}
	err := j.open([]string{path}, nil)
	if err != nil {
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
			"Without one, it acts as the profile's client does, up to JOIN, and then as --script says:\n" +
			"exit 1 if a client does not reach JOIN, is lost before its stay is over, or its script fails.\n\n" +
			examples("replay", "replay --packages game --script bot.star --stay 10s --clients 2", "replay capture.pcap --to 127.0.0.1:7777 --ignore NONCE"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "to", Value: defaultAddress, Usage: "the server's `HOST:PORT`"},
			&cli.DurationFlag{Name: "timeout", Value: live.DefaultTimeout, Usage: "wait this long for each message, a `DURATION` such as 5s"},
			switchFlag("verbatim", "send the exact datagrams, on the recorded schedule"),
			&cli.Float64Flag{Name: "speed", Value: 1, Usage: "with --verbatim, play `N` times as fast"},
			scriptFlag("play each client by the Starlark `FILE`"),
			&cli.DurationFlag{Name: "stay", Usage: "stay for a `DURATION` after JOIN", DefaultText: "0, or 5s with --script"},
			numberFlag("clients", "run `N` clients at once", 1, 1),
			setFlag(),
			switchFlag("json", "print the result as JSON, and the log to standard error"),
		}, compareFlags(), recordFlags(), recordingFlags()),
		Action: t.replay,
	}
}

type replayResult struct {
	OK        bool   `json:"ok"`
	Stage     string `json:"stage"`
	Waiting   string `json:"waiting,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Lost      string `json:"lost,omitempty"`
	Failure   string `json:"failure,omitempty"`
	Stopped   bool   `json:"server_stopped,omitempty"`
	Outlasted bool   `json:"server_went_on,omitempty"`
	*diff.Result
	// Clients has each one's result, where there are several. The rest is then that of the first that is not ok.
	Clients []replayResult `json:"clients,omitempty"`
}

func (t *tool) replay(c *cli.Context) error {
	const noCapture = "the profile's own client, and so no CAPTURE"
	to, err := resolve(c, "to")
	recorded := c.NArg() > 0
	err = cmp.Or(wantArgs(c, 0, 1), err, needs(c, "speed", "--verbatim", c.Bool("verbatim")), needs(c, "verbatim", "a CAPTURE", recorded),
		needs(c, "conn", "a CAPTURE", recorded), needs(c, "port", "a CAPTURE (for the server's port, use --to)", recorded),
		needs(c, "script", noCapture, !recorded), needs(c, "stay", noCapture, !recorded), needs(c, "clients", noCapture, !recorded))
	if err != nil {
		return err
	}
	if speed := c.Float64("speed"); math.IsNaN(speed) || speed <= 0 || c.Duration("timeout") <= 0 {
		return usageError(c.Command, "--speed and --timeout must be above 0")
	}
	if c.Duration("stay") < 0 || number(c, "clients") > maxBots {
		return usageError(c.Command, "--stay is not negative, and --clients is at most %d", maxBots)
	}
	p, recording, err := t.loadRecording(c, c.Args().First())
	if err != nil {
		return err
	}
	all, err := newCrowd(c, p)
	if err != nil {
		return err
	}
	all.config = live.ReplayConfig{
		Game: &p.Game, Recording: recording, Verbatim: c.Bool("verbatim"), Speed: c.Float64("speed"),
		Timeout: c.Duration("timeout"), Diff: compareOptions(c), Stay: c.Duration("stay"),
	}
	if all.program != nil && !c.IsSet("stay") {
		all.config.Stay = scriptedStay
	}
	mode := logAsText
	if c.Bool("json") {
		mode = logAside
	}
	var result replayResult
	err = t.logging(c, &p.Game, mode, func(out *liveLog) (err error) {
		result, err = all.play(to, out)
		out.finish()
		return err
	})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return unmetIf(!result.OK, writeJSON(t.stdout, result))
	}
	_, err = fmt.Fprint(t.stdout, result.text())
	return unmetIf(!result.OK, err)
}

func (r *replayResult) text() string {
	if r.Clients != nil {
		text, ok := "", 0
		for i, client := range r.Clients {
			if client.OK {
				ok++
			} else {
				text += fmt.Sprintf("client %d %s", i+1, client.text())
			}
		}
		return text + fmt.Sprintf("%d of %d clients reached JOIN, and did not fail\n", ok, len(r.Clients))
	}
	text := "got as far as " + r.Stage + "\n"
	switch {
	case r.Failure != "":
		text += "the script failed: " + render.Escape(r.Failure) + "\n"
	case r.Lost != "":
		text += "it was lost " + render.Escape(r.Lost) + "\n"
	case r.Waiting != "":
		text += render.Escape(fmt.Sprintf("still waiting for %s: %s", r.Waiting, r.Reason)) + "\n"
	}
	if r.Stopped {
		text += "the recording ends with the server's close, as when it is stopped; that is left out of the comparison\n"
	}
	if r.Outlasted {
		text += "the server went on sending after all of the recording had come; the rest is left out of the comparison\n"
	}
	if r.Result != nil {
		text += r.String()
	}
	return text
}
