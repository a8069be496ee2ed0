package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/causes"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/script"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

func setFlag() cli.Flag {
	return listFlag("set", "set a variable of the profile, as `NAME=VALUE`; a list such as [1,2] is a sweep")
}

func scriptFlag(usage string) cli.Flag { return &cli.StringFlag{Name: "script", Usage: usage} }

func (t *tool) serveCommand() *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "answer live clients, by a profile's rules and a script, or from a recording",
		Description: "A profile file or a script is reloaded when it is saved.\n" + consoleHelp + "\n" +
			examples("serve --record run.pcapng", "serve --packages game --script server.star", "serve --playback capture.pcap"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "level", Usage: "the map to welcome clients to: --set level=`NAME`"},
			&cli.StringFlag{Name: "game", Usage: "the game class to name: --set game=`NAME`"},
			setFlag(),
			scriptFlag("run the Starlark `FILE` beside the profile's rules"),
			switchFlag("silent", "listen, and never answer"),
			switchFlag("once", "end with the first client's connection: exit 0 if it reached JOIN, else 1"),
			&cli.StringFlag{Name: "playback", Usage: "play the server's side of `CAPTURE`"},
			switchFlag("keep-delays", "with --playback, keep the recorded pace before JOIN too"),
		}, listenFlags(), recordFlags(), recordingFlags()),
		Action: t.serve,
	}
}

func (t *tool) serve(c *cli.Context) error {
	playback := c.IsSet("playback")
	err := cmp.Or(wantArgs(c, 0, 0), exclusive(c, "silent", "playback", "script"), needs(c, "keep-delays", "--playback", playback),
		needs(c, "conn", "--playback", playback), needs(c, "port", "--playback (to serve on a port, use --listen)", playback))
	if err != nil {
		return err
	}
	p, recording, err := t.loadRecording(c, c.String("playback"))
	if err != nil {
		return err
	}
	if playback && recording.Bunches(capture.Server) == 0 {
		return fmt.Errorf("%s: the server says nothing in this connection, so there is nothing to play", c.String("playback"))
	}
	if playback && recording.IsDemo() {
		t.warn("a demo has no handshake, so one is made up. It also lacks the values that give a client a player of its own, and no call is answered")
	}
	cfg := live.ServerConfig{
		Game: &p.Game, Silent: c.Bool("silent"), Once: c.Bool("once"), MaxClients: number(c, "max-clients"),
		Playback: recording, KeepDelays: c.Bool("keep-delays"),
	}
	program, err := serverScript(c, p)
	if err != nil {
		return err
	}
	t.terminal = t.openTerminal()
	defer t.terminal.close()
	return t.listening(c, &p.Game, func(conn net.PacketConn, out *liveLog) error {
		if len(p.Server.Rules) == 0 && !playback && !cfg.Silent {
			out.warn("the profile %q has no [[rule]], so clients are only acked; a built-in one that it `extends` would give it some", p.Name)
		}
		var trials sweep
		out.causes = new(causes.Tracker)
		cfg.Log = out.log
		cfg.Log.Ended = func(s live.Summary) {
			out.ended(s)
			trials.add(s, out.notes)
		}
		s := &serving{out: out, program: program, commands: program != nil || isKeyboard(t.stdin), interactive: isKeyboard(t.stdin)}
		s.script = script.NewServer(program, p, func(conn int, text string) { s.server.Note(conn, text) })
		cfg.Handler = s.script
		s.server = live.NewServer(conn, cfg)
		go s.obey(t.typedLines(out.stop))
		var watching sync.WaitGroup
		watching.Go(func() { s.reloadOnSave(c, p) })
		defer context.AfterFunc(out.ctx, s.script.Interrupt)()
		totals, err := s.server.Run(out.ctx)
		out.stop()
		out.finish()
		trials.print(out.notes)
		if !errors.Is(err, live.ErrStuck) { // or the script is still in use
			watching.Wait()
			if idle := s.script.IdleHooks(); len(idle) > 0 {
				fmt.Fprintln(out.notes, "these hooks never ran:", render.Escape(strings.Join(idle, ", ")))
			}
		}
		fmt.Fprintf(out.notes, "%s, %d reached JOIN, %d refused; %s outside any connection\n",
			words.Count(totals.Clients, "client"), totals.Joined, totals.Refused, words.Count(totals.Junk, "datagram"))
		return unmetIf(cfg.Once && !totals.FirstJoined, err)
	})
}

// serving is a running server, with what the console and the reloader need of it.
type serving struct {
	server *live.Server
	script *script.Server // only for use within server.Do
	out    *liveLog

	program *script.Program // that is in force; only for the reloader

	commands    bool // a typed line that starts with a colon is not for the wire
	interactive bool // nor is a bare "help"
}

// scriptPath returns the server's script, or "".
func scriptPath(c *cli.Context, p *profile.Profile) string {
	if c.Bool("silent") || c.IsSet("playback") {
		return ""
	}
	return cmp.Or(c.String("script"), p.Script)
}

// serverScript returns the script once it is known to load, or nil if there is none.
func serverScript(c *cli.Context, p *profile.Profile) (*script.Program, error) {
	path := scriptPath(c, p)
	if path == "" {
		return nil, needs(c, "script", "a file's name", false)
	}
	program, err := script.Open(path)
	if err != nil {
		return nil, err
	}
	return program, script.Try(program, p)
}

// sweep gathers what clients did with each value, for a table at the end of each round.
type sweep struct{ trials []live.Summary }

func (s *sweep) add(summary live.Summary, w io.Writer) {
	const maxRows = 1024
	if summary.Trial == nil {
		return
	}
	s.trials = append(s.trials, summary)
	if len(s.trials) >= min(summary.Trial.Of, maxRows) {
		s.print(w)
	}
}

func (s *sweep) print(w io.Writer) {
	if s.trials == nil {
		return
	}
	slices.SortFunc(s.trials, func(a, b live.Summary) int { return a.Conn - b.Conn })
	var rows [][]string
	for _, summary := range s.trials {
		t, acked := summary.Trial, "not sent"
		if t.Acked {
			acked = "acked"
		} else if t.Sent {
			acked = "not acked"
		}
		answered := cmp.Or(strings.Join(t.Answers, " | "), "nothing")
		rows = append(rows, []string{strconv.Itoa(summary.Conn), t.Values, acked, summary.Stage.String(), summary.Reason, answered})
	}
	s.trials = nil
	_ = render.Table(w, []string{"conn", "value", "ack", "reached", "end", "answered"}, rows) // a queue never fails
}
