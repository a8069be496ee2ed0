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
	"strconv"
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
	flag.Parse()
	var err error
	if *keep != "" {
		err = generate(*keep, *packets)
	} else {
		err = errors.Join(timeCommands(*tool, *packets, *runs, *long), loadServer(*tool, *clients))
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

// prepare writes a capture and its golden in dir, and returns the capture's path
// and furytool's commands on it.
func prepare(tool, dir string, packets int) (string, []*command, error) {
	path := filepath.Join(dir, strconv.Itoa(packets)+".pcap")
	golden := path + ".jsonl"
	err := generate(path, packets)
	if err == nil {
		err = (&command{args: []string{tool, "decode", "--json", "--strict", path, "-o", golden}}).run(nil)
	}
	return path, []*command{
		{name: "stats", args: []string{tool, "stats", path}, scale: 1, goal: 5},
		{name: "decode", args: []string{tool, "decode", path}, scale: 1, goal: 3},
		{name: "decode --json", args: []string{tool, "decode", "--json", path}, scale: 1, goal: 2},
		{name: "diff, equal golden", args: []string{tool, "diff", golden, path}, scale: 1, goal: 1},
	}, err
}

func timeCommands(tool string, packets, runs int, long bool) error {
	if packets == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "furytool-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tenth := filepath.Join(dir, "tenth.pcap")
	whole, ours, err := prepare(tool, dir, packets)
	var tenfold []*command
	if err = errors.Join(err, generate(tenth, packets/10)); err == nil && long {
		_, tenfold, err = prepare(tool, dir, 10*packets)
	}
	if err != nil {
		return err
	}
	syscall.Sync() // so that writing back does not slow the runs
	others := []*command{
		{name: "tcpdump -nr", args: []string{"tcpdump", "-nr", whole}, scale: 1},
		{name: "tshark -T fields (a tenth, x10)", args: []string{"tshark", "-r", tenth, "-T", "fields", "-e", "udp.payload"}, scale: 10},
	}
	// The commands take turns, so that a busy spell of the machine hits them alike.
	for range runs {
		for _, c := range slices.Concat(others, ours, tenfold) {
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
	printTimes(others, ours, tenfold)
	return nil
}

func printTimes(others, ours, tenfold []*command) {
	const heading, row, longest = "%-32s %8s %10s %9s %5s\n", "%-32s %8.2f %10.1f %9.0f %5.0f %s\n", 11.0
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
