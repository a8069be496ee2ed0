package main

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/causes"
	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// liveLog is the log of a live command. Its methods are called from the
// protocol's goroutine; other goroutines write to stderr, which never blocks.
type liveLog struct {
	log  live.Log
	ctx  context.Context // ends at an interrupt, or when the log cannot be written
	stop context.CancelFunc

	stdout, stderr *lineQueue
	notes          io.Writer // stdout, unless that is kept for JSON
	lines          render.Lines
	records        *record.JSONWriter
	verbose        bool
	checker        *check.Checker
	findings       []check.Finding                // that wait for the line of their packet
	causes         *causes.Tracker                // nil unless it is a server's log
	game           atomic.Pointer[handshake.Game] // the newest, which checker has yet to be told of
	suggest        func(datagram []byte) string   // nil once it has been asked
	heard          atomic.Bool
	now            time.Time // of the last record
	buf            []byte

	// Unreliable traffic and junk would drown the conversation. Each new shape
	// of it is shown; repeats are shown at a trickle, and otherwise counted.
	shapes    map[shape]bool
	forgotAt  time.Time
	allowedAt time.Time
	folded    int

	doubtful int // bunches
}

// shape is what makes bunches alike. Their kind is their length or, below 0, their first field.
type shape struct{ conn, side, channel, kind int }

const (
	maxShapes    = 256
	shapesLast   = time.Minute
	trickle      = time.Second // between repeats that are shown
	trickleBurst = 10
)

// logMode says what a live command's standard output is for.
type logMode uint8

const (
	logAsText    logMode = iota
	logAsRecords         // records on standard output, and notes on standard error
	logAside             // standard output is kept for a result
)

func (t *tool) newLog(ctx context.Context, g *handshake.Game, mode logMode, verbose bool) *liveLog {
	c := &liveLog{verbose: verbose, shapes: map[shape]bool{}}
	c.ctx, c.stop = context.WithCancel(ctx)
	c.log = live.Log{Record: c.record, Delivery: c.deliver, Note: c.note, Ended: c.ended, Folds: c.folds}
	c.suggest = func(datagram []byte) string { return replay.Suggest(g, datagram) }
	c.stderr = newLineQueue(t.terminal.above(t.stderr), t.terminal.above(t.stderr), nil)
	c.stdout = newLineQueue(t.terminal.above(t.stdout), c.stderr, c.stop)
	c.notes, c.lines.Palette = c.stderr, paletteFor(t.stderr)
	switch mode {
	case logAsText:
		c.notes, c.lines.Palette = c.stdout, paletteFor(t.stdout)
	case logAsRecords:
		c.records = record.NewJSONWriter(c.stdout)
	case logAside:
	}
	const trackedConns = 8 * live.DefaultMaxClients
	c.checker = check.NewLive(g, trackedConns, func(f check.Finding) {
		if f.Severity != check.Info {
			c.findings = append(c.findings, f)
		}
	})
	return c
}

// warn may be called from any goroutine.
func (c *liveLog) warn(format string, args ...any) {
	(&tool{stderr: c.stderr}).warn(fmt.Sprintf(format, args...))
}

// line writes text, which must be escaped already, under the packets' columns.
func (c *liveLog) line(at time.Time, conn int, text string) {
	c.buf = append(append(c.lines.AppendLead(c.buf[:0], 0, at, conn), "---  "...), text...)
	_, _ = c.notes.Write(append(c.buf, '\n')) // a queue never fails
}

func (c *liveLog) note(n live.Note) { c.line(n.Time, n.Conn, render.Escape(n.Text)) }

func (c *liveLog) ended(s live.Summary) {
	c.checker.End(s.Conn)
	c.showFindings(nil) // the causes follow
	reached := s.Stage.String()
	if s.Stage == control.StageJoin && !s.Joined {
		reached += ", but before WELCOME, so it never joined"
	}
	c.line(s.Time, s.Conn, render.Escape(fmt.Sprintf("%v got as far as %s; %s", s.Peer, reached, s.Reason)))
	if !s.Dismissed {
		c.line(s.Time, s.Conn, render.Escape(c.causes.Explain(s.Conn)))
	}
	c.causes.Forget(s.Conn)
}

func (c *liveLog) deliver(d *replay.Delivery) {
	if d.Conn == 0 {
		return
	}
	c.checker.Deliver(d)
	if c.causes != nil {
		c.causes.Add(d)
	}
}

// showFindings gives a stall its likely causes, if tracker is not nil.
func (c *liveLog) showFindings(tracker *causes.Tracker) {
	for _, f := range c.findings {
		if f.Kind == check.Stalled && tracker != nil {
			f.Advice = render.Escape(tracker.Explain(f.Conn))
		}
		c.line(c.now, f.Conn, f.Text(c.lines.Palette)+"; "+f.Advice)
	}
	c.findings = c.findings[:0]
}

func (c *liveLog) record(r *record.Record) {
	c.heard.Store(true)
	c.now = r.Time
	if reloaded := c.game.Swap(nil); reloaded != nil {
		c.checker.SetGame(reloaded)
	}
	switch {
	case c.records != nil:
		_ = c.records.Write(r) // a queue never fails
	case c.verbose || c.worthShowing(r):
		c.unfold()
		c.buf = c.lines.AppendPacket(c.buf[:0], r)
		_, _ = c.notes.Write(c.buf)
	}
	c.doubtful += r.Doubtful()
	if r.Conn != 0 || r.Error != nil {
		c.checker.Add(r)
	}
	c.showFindings(c.causes)
	if c.causes != nil {
		if text := c.causes.Idle(r.Conn, r.Time); text != "" {
			c.line(r.Time, r.Conn, render.Escape(text))
		}
	}
	if c.suggest != nil && r.From == capture.Client && (r.Error != nil || r.Stage == control.StageNone) {
		name := c.suggest(r.Raw)
		c.suggest = nil
		if name != "" {
			c.warn("the built-in profile %s reads this packet: try --profile %s", name, name)
		}
	}
}

// folds reports whether worthShowing would now turn down any packet with only unreliable bunches.
func (c *liveLog) folds(now time.Time) bool {
	return c.records == nil && !c.verbose && len(c.shapes) >= maxShapes && c.allowedAt.After(now)
}

func (c *liveLog) worthShowing(r *record.Record) bool {
	if r.Error == nil && !r.HasBunch() {
		return false
	}
	novel := false
	for i := range r.Items {
		it := &r.Items[i]
		if it.IsAck || r.Error != nil {
			continue
		}
		s := shape{r.Conn, int(r.Sender()), it.Channel, it.Bits}
		if it.Body != nil && len(it.Body.Changes) > 0 {
			s.kind = -1 - it.Body.Changes[0].Field.Handle // a move is a move, however long its vector
		}
		if it.IsControl() || it.Reliable && !it.Resend {
			novel = true
		} else if !c.shapes[s] && len(c.shapes) < maxShapes {
			c.shapes[s], novel = true, true
		}
	}
	if earliest := r.Time.Add(-trickleBurst * trickle); c.allowedAt.Before(earliest) {
		c.allowedAt = earliest
	}
	if r.Time.Sub(c.forgotAt) > shapesLast {
		c.forgotAt = r.Time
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

func (c *liveLog) unfold() {
	if c.folded > 0 {
		c.line(c.now, 0, words.Count(c.folded, "more packet")+" of the same kind (--verbose shows all)")
		c.folded = 0
	}
}

// finish reports what is still open. The protocol's goroutine must have stopped.
func (c *liveLog) finish() {
	c.unfold()
	c.checker.Finish()
	c.showFindings(nil)
	if c.doubtful > 0 {
		c.warn("%s; record the traffic, and run `furytool detect` on it with --packages", replay.DoubtNotice(c.doubtful))
	}
}

// close returns the error of a write to standard output that failed.
func (c *liveLog) close() error {
	c.stop()
	err := c.stdout.close()
	_ = c.stderr.close() // there is nowhere to report it
	return err
}
