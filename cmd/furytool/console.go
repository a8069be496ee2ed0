package main

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/live"
)

// console is the log of a live command. Its methods are called from the
// protocol's goroutine; other goroutines write to stderr, which never blocks.
type console struct {
	stdout, stderr *lineQueue
	notes          io.Writer // stdout, unless that is kept for JSON
	lines          render.Lines
	records        *replay.JSONWriter
	verbose        bool
	checker        *check.Checker
	heard          atomic.Bool
	now            time.Time // of the last record
	buf            []byte

	// Unreliable traffic and junk would drown the conversation. Each new shape
	// of it is shown; repeats are shown at a trickle, and otherwise counted.
	shapes    map[shape]bool
	allowedAt time.Time
	folded    int
}

type shape struct{ conn, side, channel, bits int }

const (
	maxShapes    = 256
	trickle      = time.Second // between repeats that are shown
	trickleBurst = 10
)

// consoleMode says what a live command's standard output is for.
type consoleMode uint8

const (
	logAsText    consoleMode = iota
	logAsRecords             // records on standard output, and notes on standard error
	logAside                 // standard output is kept for a result
)

func (t *tool) newConsole(g *handshake.Game, mode consoleMode, verbose bool) *console {
	c := &console{stderr: newLineQueue(t.stderr, t.stderr), verbose: verbose, shapes: map[shape]bool{}}
	c.stdout = newLineQueue(t.stdout, c.stderr)
	c.notes, c.lines.Palette = c.stderr, paletteFor(t.stderr)
	switch mode {
	case logAsText:
		c.notes, c.lines.Palette = c.stdout, paletteFor(t.stdout)
	case logAsRecords:
		c.records = replay.NewJSONWriter(c.stdout)
	case logAside:
	}
	const trackedConns = 8 * live.DefaultMaxClients
	c.checker = check.New(g, trackedConns, func(f check.Finding) {
		if f.Severity != check.Info {
			c.line(c.now, f.Conn, f.Text(c.lines.Palette)+"; "+f.Advice)
		}
	})
	c.checker.Eager = true
	return c
}

func (c *console) log(recorders *recorders) live.Log {
	return live.Log{Recorders: recorders.writers, Record: c.record, Note: c.note, Ended: c.ended}
}

// warn may be called from any goroutine.
func (c *console) warn(format string, args ...any) {
	(&tool{stderr: c.stderr}).warn(fmt.Sprintf(format, args...))
}

// line writes text, which must be escaped already, under the packets' columns.
func (c *console) line(at time.Time, conn int, text string) {
	c.buf = append(append(c.lines.AppendLead(c.buf[:0], 0, at, conn), "---  "...), text...)
	_, _ = c.notes.Write(append(c.buf, '\n')) // a queue never fails
}

func (c *console) note(n live.Note) { c.line(n.Time, n.Conn, render.Escape(n.Text)) }

func (c *console) ended(s live.Summary) {
	c.checker.End(s.Conn)
	c.line(s.Time, s.Conn, render.Escape(fmt.Sprintf("%v got as far as %v; %s", s.Peer, s.Stage, s.Reason)))
}

func (c *console) record(r *replay.Record) {
	c.heard.Store(true)
	switch c.now = r.Time; {
	case c.records != nil:
		_ = c.records.Write(r) // a queue never fails
	case c.verbose || c.worthShowing(r):
		c.unfold()
		c.buf = c.lines.AppendPacket(c.buf[:0], r)
		_, _ = c.notes.Write(c.buf)
	}
	c.checker.Add(r)
}

func (c *console) worthShowing(r *replay.Record) bool {
	if r.Error == nil && !r.HasBunch() {
		return false
	}
	novel := false
	for i := range r.Items {
		it := &r.Items[i]
		if it.IsAck || r.Error != nil {
			continue
		}
		s := shape{r.Conn, r.Side(), it.Channel, it.Bits}
		if it.IsControl() || it.Reliable && !it.Resend {
			novel = true
		} else if !c.shapes[s] && len(c.shapes) < maxShapes {
			c.shapes[s], novel = true, true
		}
	}
	if earliest := r.Time.Add(-trickleBurst * trickle); c.allowedAt.Before(earliest) {
		c.allowedAt = earliest
		clear(c.shapes)
	}
	if !novel && c.allowedAt.After(r.Time) {
		c.folded++
		return false
	}
	if !novel {
		c.allowedAt = c.allowedAt.Add(trickle)
	}
	return true
}

func (c *console) unfold() {
	if c.folded > 0 {
		c.line(c.now, 0, render.Count(c.folded, "more packet")+" of the same kind (--verbose shows all)")
		c.folded = 0
	}
}

// finish reports what is still open. The protocol's goroutine must have stopped.
func (c *console) finish() {
	c.unfold()
	c.checker.Finish()
}

func (c *console) close() {
	c.stdout.close()
	c.stderr.close()
}
