//go:build unix

// Command bench times whole furytool commands beside tcpdump, and
// loads a server with many clients. docs/performance.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

func main() {
	tool := flag.String("tool", "bin/furytool", "the binary to measure")
	packets := flag.Int("packets", 1_000_000, "packets in the capture; 0 skips the commands")
	runs := flag.Int("runs", 5, "runs of each command, of which the median counts")
	clients := flag.Int("clients", 1000, "clients at once; 0 skips the server")
	long := flag.Bool("long", false, "also time the commands on ten times the packets")
	keep := flag.String("keep", "", "only write the capture, to this file")
	named := flag.Bool("named", false, "with -keep, write the capture whose fields have names")
	bots := flag.Int("bots", 64, "scripted clients that all see each other; 0 skips them")
	old := flag.String("old", "", "an earlier binary to time beside this one, without a schema")
	flag.Parse()
	game, err := namedPlay()
	switch {
	case err != nil:
	case *keep != "" && *named:
		err = generate(*keep, *packets, game)
	case *keep != "":
		err = generate(*keep, *packets, rawPlay())
	default:
		s := session{tool: *tool, old: *old, packets: *packets, runs: *runs, long: *long}
		raw := func(dir string) error { return s.time(dir, rawPlay(), nil) }
		withNames := func(dir string) error { return s.time(dir, game, []string{"--packages", arena + "/game"}) }
		err = errors.Join(s.inScratch(raw), s.inScratch(withNames), s.inScratch(s.timeInstall), s.inScratch(s.timeScrub),
			loadServer(*tool, *clients), loadWorld(*tool, *bots))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// peakMiB returns the most memory that a finished process held.
func peakMiB(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		peak /= 1024
	}
	return peak
}

// measured returns a command whose memory will be reported. On Linux a child's
// peak starts from its parent's, so this process's own is first forgotten.
func measured(program string, args ...string) *exec.Cmd {
	const resetPeak = "5"
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0) // other systems have no such file
	return exec.Command(program, args...)
}

type command struct {
	name  string
	args  []string
	goal  float64
	times []time.Duration
	peak  float64
}

func (c *command) run(stdout io.Writer) error {
	cmd := measured(c.args[0], c.args[1:]...)
	cmd.Stdout = stdout
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%v: %w", c.args, err)
	}
	c.times, c.peak = append(c.times, time.Since(start)), max(c.peak, peakMiB(cmd.ProcessState))
	return nil
}

func (c *command) seconds() float64 {
	slices.Sort(c.times)
	return c.times[len(c.times)/2].Seconds()
}

// session is how the commands are timed.
type session struct {
	tool, old     string
	packets, runs int
	long          bool
}

// commands returns a binary's commands on a capture and its golden. flags give the schema, if there is one.
func commands(tool, path string, flags []string) []*command {
	named := func(name string, goal float64, args ...string) *command {
		return &command{name: name, args: slices.Concat([]string{tool}, args, []string{path}, flags), goal: goal}
	}
	if flags == nil {
		return []*command{
			named("stats", 5, "stats"), named("decode", 3, "decode"), named("decode --json", 2, "decode", "--json"),
			named("diff, equal golden", 1, "diff", path+".jsonl"),
		}
	}
	return []*command{
		named("stats", 4, "stats"), named("actors", 4, "actors"), named("check", 4, "check"), named("decode", 3, "decode"),
		named("decode --json", 3, "decode", "--json"), named("actors --changes --csv", 3, "actors", "--changes", "--csv"),
		named("diff, equal golden", 1.5, "diff", path+".jsonl"),
	}
}

// prepare writes a capture and its golden.
func (s *session) prepare(path string, packets int, game *play, flags []string) error {
	err := generate(path, packets, game)
	if err == nil && flags != nil {
		err = checkNamed(path)
	}
	if err != nil {
		return err
	}
	return (&command{args: append([]string{s.tool, "decode", "--json", "--strict", path, "-o", path + ".jsonl"}, flags...)}).run(nil)
}

// inScratch gives a measurement a folder of its own, unless the commands are skipped.
func (s *session) inScratch(measure func(dir string) error) error {
	if s.packets == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "furytool-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return measure(dir)
}

// inTurns runs the commands one after another, so that a busy spell of the machine hits them alike.
func (s *session) inTurns(all []*command) error {
	syscall.Sync() // so that writing back does not slow the runs
	for range s.runs {
		for _, c := range all {
			if err := c.run(nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) time(dir string, game *play, flags []string) error {
	whole, long := filepath.Join(dir, "whole.pcap"), filepath.Join(dir, "long.pcap")
	err := s.prepare(whole, s.packets, game, flags)
	ours := commands(s.tool, whole, flags)
	var tenfold []*command
	if err == nil && s.long {
		err = s.prepare(long, 10*s.packets, game, flags)
		tenfold = commands(s.tool, long, flags)
	}
	others := []*command{{name: "tcpdump -nr", args: []string{"tcpdump", "-nr", whole}}, {name: "cat", args: []string{"cat", whole}}}
	if s.old != "" && flags == nil {
		for _, c := range commands(s.old, whole, nil) {
			c.name = "earlier binary: " + c.name
			others = append(others, c)
		}
	}
	if err == nil {
		err = s.inTurns(slices.Concat(others, ours, tenfold))
	}
	info, statErr := os.Stat(whole)
	if err != nil || statErr != nil {
		return errors.Join(err, statErr)
	}
	fmt.Printf("\n%d packets %v, %.0f MB, %d cores, median of %d runs, output discarded\n", s.packets, flags, float64(info.Size())/1e6, runtime.NumCPU(), s.runs)
	printTimes(others, ours, tenfold)
	return nil
}

func printTimes(others, ours, tenfold []*command) {
	const heading, row, longest = "%-32s %8s %10s %9s %5s\n", "%-32s %8.2f %10.1f %9.0f %5.1f %s\n", 11.0
	verdict := map[bool]string{true: "met", false: "MISSED"}
	fmt.Printf(heading, "command", "seconds", "x tcpdump", "peak MiB", "goal")
	for _, c := range others {
		// A child's peak starts from this process's own, so it would overstate a small tool's.
		fmt.Printf("%-32s %8.2f %10.1f\n", c.name, c.seconds(), others[0].seconds()/c.seconds())
	}
	for _, c := range ours {
		ratio := others[0].seconds() / c.seconds()
		fmt.Printf(row, c.name, c.seconds(), ratio, c.peak, c.goal, verdict[ratio >= c.goal])
	}
	for i, c := range tenfold {
		if i == 0 {
			fmt.Printf(heading, "on ten times the packets", "seconds", "x as long", "peak MiB", "goal")
		}
		ratio := c.seconds() / ours[i].seconds()
		fmt.Printf(row, c.name, c.seconds(), ratio, c.peak, longest, verdict[ratio <= longest])
	}
}
