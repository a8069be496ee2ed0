package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
)

func setFlag() cli.Flag {
	return listFlag("set", "set a variable of the profile, as `NAME=VALUE`; a list such as [1,2] is a sweep")
}

func (t *tool) serveCommand() *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "answer live clients, by a profile's rules or from a recording",
		Description: "A profile file is reloaded when it is saved. While it runs, type:\n" +
			"  a line                          to send it to the newest client (@2 LINE for connection 2)\n" +
			"  {channel = 1, write = [...]}    to send a bunch, written as in a rule\n" +
			"  # a note                        to keep it in a pcapng recording\n\n" +
			examples("serve --record run.pcapng", "serve --playback capture.pcap"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "level", Usage: "the map to welcome clients to: --set level=`NAME`"},
			&cli.StringFlag{Name: "game", Usage: "the game class to name: --set game=`NAME`"},
			setFlag(),
			switchFlag("silent", "listen, and never answer"),
			switchFlag("once", "end with the first client's connection: exit 0 if it reached JOIN, else 1"),
			&cli.StringFlag{Name: "playback", Usage: "play the server's side of `CAPTURE`"},
			switchFlag("keep-delays", "with --playback, wait as long as the recorded server did"),
		}, listenFlags(), recordFlags(), recordingFlags()),
		Action: t.serve,
	}
}

func (t *tool) serve(c *cli.Context) error {
	playback := c.IsSet("playback")
	if err := cmp.Or(wantArgs(c, 0, 0), exclusive(c, "silent", "playback"), needs(c, "keep-delays", "--playback", playback),
		needs(c, "conn", "--playback", playback), needs(c, "port", "--playback (to serve on a port, use --listen)", playback)); err != nil {
		return err
	}
	p, recording, err := t.loadRecording(c, c.String("playback"))
	if err != nil {
		return err
	}
	if playback && recording.Bunches(capture.Server) == 0 {
		return fmt.Errorf("%s: the server says nothing in this connection, so there is nothing to play", c.String("playback"))
	}
	cfg := live.ServerConfig{
		Game: &p.Game, Silent: c.Bool("silent"), Once: c.Bool("once"), MaxClients: number(c, "max-clients"),
		Playback: recording, KeepDelays: c.Bool("keep-delays"),
	}
	return t.listening(c, &p.Game, func(conn net.PacketConn, out *console, log live.Log) error {
		if len(p.Server.Rules) == 0 && !playback && !cfg.Silent {
			out.warn("profile %s has no [[rule]], so clients are only acked", p.Name)
		}
		var trials sweep
		cfg.Log = log
		cfg.Log.Ended = func(s live.Summary) {
			out.ended(s)
			trials.add(s, out.notes)
		}
		server := live.NewServer(conn, cfg)
		ctx, cancel := context.WithCancel(c.Context)
		defer cancel()
		go obey(t.stdin, server, out)
		go reloadOnSave(ctx, p, func() (*profile.Profile, error) { return loadProfile(c) }, server.SetGame, out)
		totals, err := server.Run(ctx)
		out.finish()
		trials.print(out.notes)
		fmt.Fprintf(out.notes, "%s, %d reached JOIN, %d refused; %s outside any connection\n",
			render.Count(totals.Clients, "client"), totals.Joined, totals.Refused, render.Count(totals.Junk, "datagram"))
		return unmetIf(cfg.Once && !totals.FirstJoined, err)
	})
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
