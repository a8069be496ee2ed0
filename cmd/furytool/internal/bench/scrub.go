//go:build unix

package main

import (
	"errors"
	"fmt"
	"path/filepath"
)

// timeScrub times a long match, and many logins that are all different.
func (s *session) timeScrub(dir string) error {
	const logins, matchPackets = 20_000, 300_000
	many := rawPlay()
	for i := range logins {
		line := fmt.Sprintf("LOGIN URL=entry.fmap?Name=Player%d?Password=%x", i, uint32(i)*2654435761)
		many.start = append(many.start, turn{0, controlBunch(line, false)})
	}
	match, names := filepath.Join(dir, "match.pcap"), filepath.Join(dir, "logins.pcap")
	err := errors.Join(generate(match, matchPackets, rawPlay()), generateFor(1, names, len(many.start), many))
	fmt.Println()
	for _, path := range []string{match, names} {
		tcpdump := &command{args: []string{"tcpdump", "-nr", path}}
		scrub := &command{args: []string{s.tool, "scrub", path, "-o", filepath.Join(dir, "out.pcap")}}
		if err == nil {
			err = s.inTurns([]*command{tcpdump, scrub})
		}
		if err == nil {
			fmt.Printf("scrub %s: %.2f s and %.0f MiB; the goal is %.2f s\n", filepath.Base(path), scrub.seconds(), scrub.peak, 3*tcpdump.seconds()+1)
		}
	}
	return err
}
