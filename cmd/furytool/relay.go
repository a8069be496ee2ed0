package main

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) relayCommand() *cli.Command {
	return &cli.Command{
		Name: "relay", Usage: "log and record between a client and a server",
		Description: "Point the client at --listen. Every datagram is forwarded unchanged, decoded or not.\n\n" +
			examples("relay --to 127.0.0.1:7778 --record run.pcapng --loss 0.1 --delay 50ms"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "the server's `HOST:PORT`"},
			&cli.Float64Flag{Name: "loss", Usage: "drop this `FRACTION` of the datagrams, from 0 to 1"},
			&cli.DurationFlag{Name: "delay", Usage: "hold each datagram for a `DURATION` such as 50ms"},
			numberFlag("seed", "seed the loss with `N`", 1, 0),
		}, listenFlags(), recordFlags()),
		Action: t.relay,
	}
}

func (t *tool) relay(c *cli.Context) error {
	to, addressErr := resolve(c, "to")
	p, err := t.loadProfile(c)
	if err = cmp.Or(wantArgs(c, 0, 0), addressErr, err); err != nil {
		return err
	}
	cfg := live.RelayConfig{
		Game: &p.Game, To: to, Loss: c.Float64("loss"), Delay: c.Duration("delay"),
		Seed: uint64(number(c, "seed")), MaxClients: number(c, "max-clients"),
	}
	if math.IsNaN(cfg.Loss) || cfg.Loss < 0 || cfg.Loss > 1 || cfg.Delay < 0 {
		return usageError(c.Command, "--loss is a fraction from 0 to 1 (0.1 is 10%%), and --delay is not negative")
	}
	return t.listening(c, &p.Game, func(conn net.PacketConn, out *liveLog) error {
		cfg.Log = out.log
		totals, err := live.Relay(out.ctx, conn, cfg)
		out.finish()
		fmt.Fprintf(out.notes, "%d forwarded, %d dropped by --loss, %d for want of room; %s refused\n",
			totals.Forwarded, totals.Dropped, totals.Overflowed, words.Count(totals.Refused, "client"))
		return err
	})
}
