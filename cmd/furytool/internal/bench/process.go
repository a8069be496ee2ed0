//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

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

// command is a program that is timed several times.
type command struct {
	name  string
	args  []string
	times []time.Duration
	peak  float64
}

func (c *command) run() error {
	cmd := measured(c.args[0], c.args[1:]...)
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

// inTurns runs the commands one after another, so that a busy spell of the machine hits them alike.
func inTurns(runs int, all ...*command) error {
	syscall.Sync() // so that writing back does not slow the runs
	for range runs {
		for _, c := range all {
			if err := c.run(); err != nil {
				return err
			}
		}
	}
	return nil
}

// listener is a server or a relay on a free port of loopback.
type listener struct {
	*exec.Cmd
	address string
	stderr  *bufio.Reader
}

func (s *settings) listen(log io.Writer, args ...string) (*listener, error) {
	cmd := measured(s.tool, append(args, "--listen", "127.0.0.1:0")...)
	cmd.Stdout = log
	pipe, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return nil, err
	}
	l := &listener{Cmd: cmd, stderr: bufio.NewReader(pipe)}
	ready, _ := l.stderr.ReadString('\n') // it is judged by its text
	address, ok := strings.CutPrefix(strings.TrimSpace(ready), "listening on ")
	if !ok {
		return nil, errors.Join(errors.New(ready), l.stop())
	}
	l.address = address
	return l, nil
}

func (l *listener) stop() error {
	signalErr := l.Process.Signal(os.Interrupt)
	_, copyErr := io.Copy(os.Stderr, l.stderr)
	return errors.Join(signalErr, copyErr, l.Wait())
}

// residentMiB returns the memory that the process holds now.
func (l *listener) residentMiB() (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(l.Process.Pid)).Output()
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib / 1024, err
}
