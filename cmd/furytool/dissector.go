package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/dissector"
)

const defaultPort = 7777

func (t *tool) dissectorCommand() *cli.Command {
	return &cli.Command{
		Name: "dissector", Usage: "write a Wireshark Lua plug-in for a profile",
		Description: "Put the file in Wireshark's personal Lua plug-in folder, or give it to tshark -X lua_script:FILE.\n\n" +
			examples("dissector -o unreal.lua"),
		Flags: []cli.Flag{outputFlag("write to `FILE` instead of standard output"), portFlag("the server's UDP port `N`, if it is not 7777")},
		Action: func(c *cli.Context) error {
			p, err := t.loadProfile(c)
			if err = cmp.Or(wantArgs(c, 0, 0), err); err != nil {
				return err
			}
			ports := portsOf(c)
			if ports == nil {
				ports = []int{defaultPort}
			}
			return t.printing(c, func(j *job) error { return dissector.Write(j.out, &p.Game, ports) })
		},
	}
}
