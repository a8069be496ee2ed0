//go:build unix

// Command bench times whole furytool commands beside tcpdump and tshark, and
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
	"slices"
	"syscall"
	"time"
)

func main() {
	tool := flag.String("tool", "bin/furytool", "the binary to measure")
	packets := flag.Int("packets", 1_000_000, "packets in the capture; 0 skips the commands")
	runs := flag.Int("runs", 5, "runs of each command, of which the median counts")
	clients := flag.Int("clients", 1000, "clients at once; 0 skips the server")
	keep := flag.String("keep", "", "only write the capture, to this file")
	flag.Parse()
	var err error
	if *keep != "" {
		err = generate(*keep, *packets)
	} else {
		err = errors.Join(timeCommands(*tool, *packets, *runs), loadServer(*tool, *clients))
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

type command struct {
	name  string
	args  []string
	scale float64 // what its time is multiplied by, to stand for the whole file
	goal  float64
	times []time.Duration
	peak  float64
}

func (c *command) run(stdout io.Writer) error {
	cmd := exec.Command(c.args[0], c.args[1:]...)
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
	return c.times[len(c.times)/2].Seconds() * c.scale
}

func timeCommands(tool string, packets, runs int) error {
	if packets == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "furytool-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	whole, tenth, golden := filepath.Join(dir, "whole.pcap"), filepath.Join(dir, "tenth.pcap"), filepath.Join(dir, "golden.jsonl")
	if err := errors.Join(generate(whole, packets), generate(tenth, packets/10)); err != nil {
		return err
	}
	if err := (&command{args: []string{tool, "decode", "--json", "--strict", whole, "-o", golden}}).run(nil); err != nil {
		return err
	}
	syscall.Sync() // so that writing back does not slow the runs
	commands := []*command{
		{name: "tcpdump -nr", args: []string{"tcpdump", "-nr", whole}, scale: 1},
		{name: "tshark -T fields (a tenth, x10)", args: []string{"tshark", "-r", tenth, "-T", "fields", "-e", "udp.payload"}, scale: 10},
		{name: "stats", args: []string{tool, "stats", whole}, scale: 1, goal: 5},
		{name: "decode", args: []string{tool, "decode", whole}, scale: 1, goal: 3},
		{name: "decode --json", args: []string{tool, "decode", "--json", whole}, scale: 1, goal: 2},
		{name: "diff, equal golden", args: []string{tool, "diff", golden, whole}, scale: 1, goal: 1},
	}
	// The commands take turns, so that a busy spell of the machine hits them alike.
	for range runs {
		for _, c := range commands {
			if err := c.run(nil); err != nil {
				return err
			}
		}
	}
	info, err := os.Stat(whole)
	if err != nil {
		return err
	}
	fmt.Printf("%d packets, %.0f MB, %d cores, median of %d runs, output discarded\n", packets, float64(info.Size())/1e6, runtime.NumCPU(), runs)
	fmt.Printf("%-32s %8s %10s %9s %5s\n", "command", "seconds", "x tcpdump", "peak MiB", "goal")
	for _, c := range commands {
		ratio, verdict := commands[0].seconds()/c.seconds(), ""
		if c.goal > 0 {
			if verdict = fmt.Sprintf("%5.0f met", c.goal); ratio < c.goal {
				verdict = fmt.Sprintf("%5.0f MISSED", c.goal)
			}
		}
		// A child's peak starts from this process's own, so it would overstate a small tool's.
		peak := "-"
		if c.goal > 0 {
			peak = fmt.Sprintf("%.0f", c.peak)
		}
		fmt.Printf("%-32s %8.2f %10.1f %9s %s\n", c.name, c.seconds(), ratio, peak, verdict)
	}
	return nil
}
