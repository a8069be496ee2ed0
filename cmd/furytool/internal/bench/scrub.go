//go:build unix

package main

import (
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

// timeScrub times many matches, and many logins that are all different.
func (s *settings) timeScrub(dir string) error {
	const copies, logins = 400, 20_000
	matches, names, out := filepath.Join(dir, "matches.pcap"), filepath.Join(dir, "logins.pcap"), filepath.Join(dir, "out.pcap")
	if err := errors.Join(repeat(match+"/capture.pcap", matches, copies, s.atOnce), writeLogins(names, logins)); err != nil {
		return err
	}
	all := []*command{
		{name: fmt.Sprint(copies, " matches"), args: slices.Concat([]string{s.tool, "scrub", matches, "-o", out}, s.schema())},
		{name: fmt.Sprint(logins, " logins"), args: []string{s.tool, "scrub", names, "-o", out}},
	}
	if err := inTurns(s.runs, all...); err != nil {
		return err
	}
	for _, c := range all {
		fmt.Printf("scrub of %s: %.2f s and %.0f MiB\n", c.name, c.seconds(), c.peak)
	}
	return nil
}

func writeLogins(path string, n int) error {
	p, err := profile.Open("fury", profile.Options{})
	if err != nil {
		return err
	}
	layout := &p.Client.Layout
	all := make([]capture.Datagram, n)
	for i := range all {
		var text bitstream.Writer
		text.String(fmt.Sprintf("LOGIN URL=entry.fmap?Name=Player%d?Password=%x", i, uint32(i)*2654435761), layout.Strings)
		line := bunch.Bunch{Open: i == 0, Reliable: true, Seq: (i + 1) % layout.Sequences, Type: bunch.Control, Bits: text.Len(), Data: text.Bytes()}
		packet := bunch.Packet{ID: i % layout.PacketIDs, Items: []bunch.Item{{Bunch: line}}}
		all[i] = capture.Datagram{Time: time.UnixMilli(1e12 + int64(i)), Src: netip.MustParseAddrPort("192.0.2.2:50000"), Dst: serverAddress}
		if all[i].Data, err = packet.Append(nil, layout); err != nil {
			return err
		}
	}
	return writeCapture(path, slices.Values(all))
}
