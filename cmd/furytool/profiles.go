package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/profile"
)

func (t *tool) profilesCommand() *cli.Command {
	return &cli.Command{
		Name: "profiles", Usage: "list the built-in profiles, or print one to start from", ArgsUsage: "[NAME]",
		Description: examples("profiles", "profiles fury -o my.toml"),
		Flags:       resultFlags(),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 1); err != nil {
				return err
			}
			return t.printing(c, listProfiles)
		},
	}
}

type profileRow struct {
	Name        string `json:"name"`
	PrefixBytes int    `json:"prefix_bytes"`
	PacketIDs   int    `json:"packet_ids"`
	Channels    int    `json:"channels"`
	Sequences   int    `json:"sequences"`
	MaxPacket   int    `json:"max_packet"`
	Strings     string `json:"strings"`
	Control     string `json:"control"`
	Evidence    string `json:"evidence"`
}

func listProfiles(j *job) (err error) {
	names := profile.Builtins()
	name := j.c.Args().First()
	if name != "" {
		source, ok := profile.Source(name)
		if !ok {
			return fmt.Errorf("%q is not a built-in profile; those are %s", name, strings.Join(names, ", "))
		}
		if !j.c.Bool("json") {
			_, err := j.out.WriteString(source)
			return err
		}
		names = []string{name}
	}
	var rows [][]string
	for _, name := range names {
		p, loadErr := profile.Open(name, profile.Options{})
		if loadErr != nil {
			return loadErr
		}
		l, n := p.Client.Layout, strconv.Itoa
		r := profileRow{name, l.PrefixBytes, l.PacketIDs, l.Channels, l.Sequences, l.MaxPacket, l.Strings.String(), "text", p.Evidence}
		if p.Codec.Binary {
			r.Control = "binary"
		}
		rows = append(rows, []string{name, n(r.PrefixBytes), n(r.Channels), n(r.MaxPacket), r.Strings, r.Control, r.Evidence})
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, r))
		}
	}
	if j.c.Bool("json") {
		return err
	}
	return render.Table(j.out, []string{"profile", "prefix", "channels", "max_packet", "strings", "control", "evidence"}, rows)
}
