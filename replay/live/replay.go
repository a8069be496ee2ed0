package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/diff"
)

// DefaultTimeout is how long a replay waits for each message, unless told otherwise.
const DefaultTimeout = 10 * time.Second

// ReplayConfig describes a client. Only Game is required.
type ReplayConfig struct {
	Game *handshake.Game
	// Recording is the conversation whose client to play. Without one, Game's
	// client rules are followed up to JOIN.
	Recording *Recording
	Verbatim  bool          // send the recorded datagrams as they are, on their schedule
	Speed     float64       // scales that schedule; 0 means 1
	Timeout   time.Duration // for each awaited message
	Diff      diff.Options  // for comparing the server's messages with the recorded ones
	Log       Log
}

// Outcome says how a replay went.
type Outcome struct {
	Stage   handshake.Stage
	Waiting string       // what had not come when the replay stopped, or ""
	Reason  string       // why it stopped, if something had not come
	Diff    *diff.Result // nil without a recording
}

// OK reports whether the server did all that was expected.
func (o *Outcome) OK() bool { return o.Waiting == "" && (o.Diff == nil || o.Diff.Count == 0) }

// Replay plays a client against the server at to, and only there: addresses
// in the recording are never used.
func Replay(ctx context.Context, to netip.AddrPort, cfg ReplayConfig) (*Outcome, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, err
	}
	l := newLoop()
	defer l.stop(conn)
	r, err := newReplayer(cfg, addressOf(conn.LocalAddr()), to, time.Now(), func(b []byte) error {
		_, err := conn.Write(b)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.read(conn, nil)
	if err := l.run(ctx, r); err != nil {
		return nil, err
	}
	return r.finish(time.Now())
}

// replayer is the client without its socket.
type replayer struct {
	tap
	cfg       ReplayConfig
	local, to netip.AddrPort
	write     func([]byte) error
	began     time.Time

	session  *handshake.Session // nil if verbatim
	player   *player            // nil without a recording
	verbatim []*replay.Record   // yet to be sent
	answers  []*replay.Record
	lines    map[string]bool // heard so far, without a recording
	progress time.Time       // when something last happened that the timeout counts from
	stage    handshake.Stage
	reason   string
	refused  error
	buf      []byte
}

func newReplayer(cfg ReplayConfig, local, to netip.AddrPort, now time.Time, write func([]byte) error) (*replayer, error) {
	cfg.Timeout, cfg.Speed, cfg.Diff.ByMessages = cmp.Or(cfg.Timeout, DefaultTimeout), cmp.Or(cfg.Speed, 1), true
	r := &replayer{cfg: cfg, local: local, to: to, write: write, began: now, progress: now, lines: map[string]bool{}}
	r.Log, r.decoder.Game = cfg.Log, cfg.Game
	if cfg.Recording != nil {
		r.player = newPlayer(cfg.Recording.script(capture.Client, false), now)
	}
	switch {
	case cfg.Verbatim && cfg.Recording == nil:
		return nil, errors.New("a verbatim replay needs a capture")
	case cfg.Verbatim:
		for _, rec := range cfg.Recording.records {
			if rec.From == capture.Client {
				r.verbatim = append(r.verbatim, rec)
			}
		}
		if r.verbatim == nil {
			return nil, errors.New("the capture has no packets from the client")
		}
		// Of the script only its last step is of use: it says what to wait for in the end.
		r.player.next = len(r.player.steps) - 1
		return r, nil
	case r.player != nil:
		if first := r.player.steps[0].bunch; first == nil || !first.OpensConnection() {
			return nil, errors.New("the capture lacks the client's first bunch, so no server would answer; --verbatim sends it as it is")
		}
	}
	var err error
	r.session, err = handshake.NewClient(cfg.Game, now, handshake.Options{Manual: r.player != nil})
	return r, err
}

func (r *replayer) see(now time.Time, data []byte, from capture.Sender) *replay.Record {
	d := capture.Datagram{Data: data, Time: now, Src: r.local, Dst: r.to, From: from}
	if from == capture.Server {
		d.Src, d.Dst = d.Dst, d.Src
	}
	rec := r.tap.see(d)
	for i := range rec.Items {
		for _, m := range rec.Items[i].Messages {
			if m.Stage() > r.stage {
				r.stage, r.progress = m.Stage(), now
			}
		}
	}
	return rec
}

func (r *replayer) send(now time.Time, data []byte) {
	if err := r.write(data); err != nil {
		r.refused = err
	}
	r.see(now, data, capture.Client)
}

func (r *replayer) receive(now time.Time, p packet) {
	if r.refused = p.err; p.err != nil {
		return
	}
	rec := r.see(now, p.data, capture.Server)
	if r.player != nil && rec.HasBunch() && len(r.answers) < 2*maxRecords {
		r.answers = append(r.answers, rec.Clone())
	}
	if r.session != nil {
		_ = r.session.Receive(now, p.data) // the log shows what is malformed
		return
	}
	for i := range rec.Items {
		if it := &rec.Items[i]; !it.IsAck && !it.Resend && !rec.Duplicate {
			r.hear(now, &it.Bunch)
		}
	}
}

// hear restarts the timeout if b is something that the recording has yet to see.
func (r *replayer) hear(now time.Time, b *bunch.Bunch) {
	waiting, matched := r.player.waiting(), r.player.matched
	if r.player.hear(b); waiting != r.player.waiting() || matched != r.player.matched {
		r.progress = now
	}
}

// dueAt measures from the first packet, so that small delays do not add up.
func (r *replayer) dueAt(rec *replay.Record) time.Time {
	first := r.cfg.Recording.records[0]
	offset := rec.Time.Sub(first.Time)
	if rec.Time.IsZero() || first.Time.IsZero() {
		offset = time.Duration(rec.N-first.N) * time.Millisecond
	}
	const never = float64(1 << 62)
	return r.began.Add(time.Duration(min(float64(offset)/r.cfg.Speed, never)))
}

func (r *replayer) tick(now time.Time) (time.Time, bool) {
	for ; len(r.verbatim) > 0; r.verbatim, r.progress = r.verbatim[1:], now {
		if due := r.dueAt(r.verbatim[0]); due.After(now) {
			return due, r.err != nil
		}
		r.send(now, r.verbatim[0].Raw)
	}
	r.handleEvents(now)
	var next time.Time
	if p := r.player; p != nil {
		if p.play(now, r.session); p.progress.After(r.progress) {
			r.progress = p.progress
		}
		next = p.due
	}
	if r.session != nil {
		if r.waiting() == "" && next.IsZero() && r.session.Settled() {
			r.session.Close("done")
		}
		r.flush(now)
		next = earliest(next, r.session.Deadline())
	}
	expiry := r.progress.Add(r.cfg.Timeout)
	if r.player != nil && !r.player.due.IsZero() {
		expiry = r.player.due.Add(r.cfg.Timeout) // a pause of our own is no wait for the server
	}
	if !now.Before(expiry) {
		r.reason = cmp.Or(r.reason, fmt.Sprintf("timed out after %v", r.cfg.Timeout))
		return next, true
	}
	done := r.session == nil && r.player.finished() || r.session != nil && r.session.Done()
	return earliest(next, expiry), done || r.err != nil
}

func (r *replayer) flush(now time.Time) {
	for {
		out, ok := r.session.AppendNext(r.buf[:0], now)
		if r.buf = out; !ok {
			r.handleEvents(now)
			return
		}
		r.send(now, out)
	}
}

func (r *replayer) handleEvents(now time.Time) {
	const maxLines = 1 << 16
	if r.session == nil {
		return
	}
	for _, e := range r.session.Events() {
		switch {
		case e.Kind == handshake.Delivered && r.player != nil:
			r.hear(now, &e.Bunch)
		case e.Kind == handshake.Heard && r.player == nil:
			// A long run of lines is progress; one line repeated for ever is not.
			if line := e.Message.String(); !r.lines[line] && len(r.lines) < maxLines {
				r.lines[line], r.progress = true, now
			}
		case e.Kind == handshake.Remark:
			r.note(now, 1, "%s", e.Text)
		case e.Kind == handshake.Ended:
			r.reason = cmp.Or(r.reason, e.Text)
		}
	}
}

// waiting names what the server has yet to send.
func (r *replayer) waiting() string {
	switch {
	case len(r.verbatim) > 0:
		return "the end of the recording"
	case r.player != nil:
		return r.player.waiting()
	case r.stage < handshake.StageChallenge:
		return handshake.StageChallenge.String()
	case r.stage < handshake.StageJoin:
		return handshake.StageWelcome.String()
	}
	return ""
}

func (r *replayer) finish(now time.Time) (*Outcome, error) {
	o := &Outcome{Stage: r.stage, Waiting: r.waiting()}
	if r.session != nil {
		if o.Waiting == "" && !r.session.Done() && !r.session.Settled() {
			o.Waiting = "an ack"
		}
		r.session.Abort("interrupted")
		r.flush(now)
	}
	if o.Waiting != "" {
		if o.Reason = cmp.Or(r.reason, "interrupted"); r.refused != nil {
			o.Reason += fmt.Sprintf("; nothing seems to listen on %v", r.to)
		}
	}
	if r.err != nil || r.player == nil {
		return o, r.err
	}
	var err error
	o.Diff, err = diff.Compare(serverSide(r.cfg.Recording.records), serverSide(r.answers), r.cfg.Game, r.cfg.Diff)
	return o, err
}
