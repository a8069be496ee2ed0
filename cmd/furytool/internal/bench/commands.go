//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// schema returns the flags that name the match's fields.
func (s *settings) schema() []string {
	if s.packages != "" {
		return []string{"--packages", s.packages}
	}
	return []string{"--profile", match + "/profile.toml"}
}

// commands writes a capture of so many matches and its golden, and returns tcpdump's command on it and then ours.
func (s *settings) commands(dir string, copies int) ([]*command, error) {
	path, golden := filepath.Join(dir, "matches.pcap"), filepath.Join(dir, "golden.jsonl")
	if err := repeat(match+"/capture.pcap", path, copies, s.atOnce); err != nil {
		return nil, err
	}
	ours := func(name string, more ...string) *command {
		return &command{name: name, args: slices.Concat([]string{s.tool}, strings.Fields(name), more, []string{path}, s.schema())}
	}
	if err := ours("decode --json --strict", "-o", golden).run(); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	fmt.Printf("%d matches, %d at a time, in %.0f MB, with %s; %d cores\n", copies, s.atOnce, float64(info.Size())/1e6, s.schema()[0], runtime.NumCPU())
	return []*command{
		{name: "tcpdump -nr", args: []string{"tcpdump", "-nr", path}},
		ours("stats"), ours("actors"), ours("check"), ours("decode"), ours("decode --json"), ours("actors --changes --csv"), ours("diff", golden),
		{name: "decode, with no schema", args: []string{s.tool, "decode", path}},
	}, nil
}

func (s *settings) timeCommands(dir string) error { return s.timeCopies(dir, s.copies, s.runs) }

// timeTenfold shows whether memory follows the number of connections.
func (s *settings) timeTenfold(dir string) error { return s.timeCopies(dir, 10*s.copies, 1) }

func (s *settings) timeCopies(dir string, copies, runs int) error {
	all, err := s.commands(dir, copies)
	if err != nil {
		return err
	}
	if err := inTurns(runs, all...); err != nil {
		return err
	}
	tcpdump := all[0]
	fmt.Printf("%-24s %8s %10s %9s\n", fmt.Sprintf("median of %d", runs), "seconds", "x tcpdump", "peak MiB")
	fmt.Printf("%-24s %8.2f\n", tcpdump.name, tcpdump.seconds()) // its peak would be this process's, which is higher
	for _, c := range all[1:] {
		fmt.Printf("%-24s %8.2f %10.1f %9.0f\n", c.name, c.seconds(), tcpdump.seconds()/c.seconds(), c.peak)
	}
	return nil
}
