//go:build unix

// Command bench times whole furytool commands beside tcpdump, and loads a server with many
// clients. Its arguments name the parts to run; the default is all. docs/performance.md gives the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"time"
)

// settings are the flags.
type settings struct {
	tool, packages       string
	copies, atOnce, runs int
	clients, bots        int
	stay, soak           time.Duration
}

type part struct {
	name    string
	measure func(s *settings, scratch string) error
}

var parts = []part{
	{"commands", (*settings).timeCommands}, {"long", (*settings).timeTenfold}, {"install", (*settings).timeInstall},
	{"scrub", (*settings).timeScrub}, {"joins", (*settings).loadJoins}, {"bots", (*settings).loadWorld}, {"soak", (*settings).soakServer},
}

func main() {
	var s settings
	flag.StringVar(&s.tool, "tool", "bin/furytool", "the binary to measure")
	flag.StringVar(&s.packages, "packages", "", "the match's install folder, to use in place of its profile")
	flag.IntVar(&s.copies, "copies", 1200, "copies of the match in the capture")
	flag.IntVar(&s.atOnce, "at-once", 32, "how many of the copies are under way at a time")
	flag.IntVar(&s.runs, "runs", 5, "runs of each command, of which the median counts")
	flag.IntVar(&s.clients, "clients", 1000, "clients that join at once")
	flag.IntVar(&s.bots, "bots", 256, "scripted clients that play at once")
	flag.DurationVar(&s.stay, "stay", time.Minute, "how long those play")
	flag.DurationVar(&s.soak, "soak", 10*time.Minute, "how long bots come and go")
	keep := flag.String("keep", "", "only write the capture, to this file")
	from := flag.String("from", match+"/capture.pcap", "with -keep, the capture to repeat")
	flag.Parse()
	var err error
	if *keep != "" {
		err = repeat(*from, *keep, s.copies, s.atOnce)
	} else {
		err = s.run(flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s *settings) run(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q", name)
		}
	}
	for _, p := range parts {
		if len(names) > 0 && !slices.Contains(names, p.name) {
			continue
		}
		if err := s.inScratch(p); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (s *settings) inScratch(p part) error {
	dir, err := os.MkdirTemp("", "furytool-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println()
	return p.measure(s, dir)
}
