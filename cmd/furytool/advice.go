package main

import (
	"fmt"

	"github.com/furytool/furytool/replay"
)

// advise says what to do about a problem of an input, in the terms of the command line.
func advise(p replay.Problem) string {
	switch {
	case p.Kind == replay.NoFlow && p.Profile != "":
		return "\nthe built-in profile " + p.Profile + " reads the first of these: try --profile " + p.Profile
	case p.Kind == replay.NoFlow:
		return fmt.Sprintf("\ntry --port %d or --all; for another game, --profile or `furytool detect`", p.Port)
	case p.Kind == replay.WrongProfile && p.Profile != "":
		return "; try --profile " + p.Profile + ", or `furytool detect`"
	}
	return map[replay.ProblemKind]string{
		replay.OtherFlows:   " (--all or --port N takes them)",
		replay.CutPackets:   "; capture whole packets with dumpcap -s 0, tcpdump -s 0 or pktmon start --capture --pkt-size 0 (pktmon's default is 128 bytes)",
		replay.WrongProfile: "; if this is another game, `furytool detect` works out its layout",
		replay.OtherProfile: "; give its file with --profile, or choose another",
		replay.NoSenders:    "; start hex lines with C>S or S>C, or put c2s or s2c in file names",
		replay.Doubtful:     "; `furytool detect INPUT --packages GAME -o my.toml` looks for the right wire forms",
		replay.NoOpens:      "; `furytool detect INPUT --packages GAME -o my.toml` works that out",
	}[p.Kind]
}
