package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/record"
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
	Stay      time.Duration // how long to stay after JOIN, without a recording
	Turn      int           // which value of each sweep it takes
	Bot       Bot           // plays the client then; it may be nil
}

// Bot plays a client. It takes the session's events after the game's client rules have.
type Bot interface {
	handshake.Handler
	// Tick does what is due, and returns when to call it next; the zero time is
	// never. An error ends the client, and is what [Replay] returns.
	Tick(now time.Time, s *handshake.Session) (time.Time, error)
}

// Replay plays a client against the server at to, and only there: addresses
// in the recording are never used. Without a recording, a client that is told to
// travel connects anew, as a real one does, for the rest of its stay.
func Replay(ctx context.Context, to netip.AddrPort, cfg ReplayConfig) (*Outcome, error) {
	log := newTap(cfg.Log, cfg.Game, 1)
	for {
		outcome, left, err := connect(ctx, to, cfg, log)
		if err != nil || !outcome.travels || left <= 0 {
			return outcome, err
		}
		cfg.Stay = left
	}
}

// connect plays one connection, and returns what is left of the stay.
func connect(ctx context.Context, to netip.AddrPort, cfg ReplayConfig, log *tap) (*Outcome, time.Duration, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, 0, err
	}
	l := newLoop()
	defer l.stop(conn)
	r, err := newReplayer(cfg, log, addressOf(conn.LocalAddr()), to, time.Now(), func(b []byte) error {
		_, err := conn.Write(b)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	l.read(conn, nil)
	if err = l.run(ctx, r); err != nil {
		return nil, 0, err
	}
	now := time.Now()
	outcome, err := r.finish(now)
	return outcome, r.leaveAt.Sub(now), err
}

// replayer is the client without its socket.
type replayer struct {
	*tap
	cfg       ReplayConfig
	local, to netip.AddrPort
	write     func([]byte) error
	began     time.Time

	session   *handshake.Session // nil if verbatim
	player    *player            // nil without a recording
	verbatim  []scheduled        // yet to be sent
	answers   []*record.Record
	covered   int // how many of those it took for all of the recording to come, once it has
	coveredAt time.Time
	lines     map[string]bool // heard so far, without a recording
	progress  time.Time       // when something last happened that the timeout counts from
	stage     control.Stage
	reason    string
	heard     time.Time // when anything last came from the server
	refused   bool      // since then, the system has said that nothing listens there
	leaveAt   time.Time // once it has joined
	travels   bool
	lost      string
	failure   error // of the bot
	buf       []byte
}

func newReplayer(cfg ReplayConfig, log *tap, local, to netip.AddrPort, now time.Time, write func([]byte) error) (*replayer, error) {
	cfg.Timeout, cfg.Speed = cmp.Or(cfg.Timeout, DefaultTimeout), cmp.Or(cfg.Speed, 1)
	cfg.Diff.ByMessages = true
	r := &replayer{tap: log, cfg: cfg, local: local, to: to, write: write, began: now, progress: now, lines: map[string]bool{}}
	if cfg.Recording != nil {
		r.player = newPlayer(cfg.Recording.script(capture.Client, false), now)
	}
	switch {
	case cfg.Recording != nil && cfg.Recording.demo:
		return nil, errors.New("a demo has no client to play; a server can play it back")
	case cfg.Verbatim && cfg.Recording == nil:
		return nil, errors.New("a verbatim replay needs a capture")
	case cfg.Verbatim:
		r.verbatim = schedule(cfg.Recording.records, now, cfg.Speed)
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
	r.session, err = handshake.NewClient(cfg.Game, now, handshake.Options{Turn: cfg.Turn, Manual: r.player != nil, Handler: r, OwnRules: true})
	return r, err
}

func (r *replayer) see(now time.Time, data []byte, from capture.Sender) *record.Record {
	d := capture.Datagram{Data: data, Time: now, Src: r.local, Dst: r.to, From: from}
	if from == capture.Server {
		d.Src, d.Dst = d.Dst, d.Src
	}
	// One client of many has no log, and is spared reading everything twice.
	if r.Record == nil && r.Recorders == nil && r.player == nil {
		return nil
	}
	return r.tap.see(d)
}

// advance notes the stage that the handshake has reached.
func (r *replayer) advance(now time.Time) {
	stage := r.record.Stage
	if r.session != nil {
		stage = r.session.Stage()
	}
	if stage > r.stage {
		r.stage, r.progress = stage, now
	}
}

func (r *replayer) send(now time.Time, data []byte) {
	_ = r.write(data) // as good as lost, which the outcome will show
	r.see(now, data, capture.Client)
}

func (r *replayer) receive(now time.Time, p packet) {
	if p.err != nil {
		r.refused = true
		return
	}
	r.heard, r.refused = now, false
	defer r.advance(now)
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
	news := r.player.news
	if r.player.hear(b); r.player.news > news {
		r.progress = now
	}
}

// scheduled is a recorded datagram, and when to send it.
type scheduled struct {
	at   time.Time
	data []byte
}

// schedule returns the client's datagrams. Their times count from the start, so
// that small delays do not add up. Where the recording's clock steps back, no time passes.
func schedule(records []*record.Record, start time.Time, speed float64) []scheduled {
	const never = float64(1 << 62)
	var all []scheduled
	offset := 0.0
	for i, rec := range records {
		previous := records[max(0, i-1)]
		step := rec.Time.Sub(previous.Time)
		if rec.Time.IsZero() || previous.Time.IsZero() {
			step = time.Duration(rec.N-previous.N) * time.Millisecond
		}
		offset += float64(max(0, step))
		if rec.From == capture.Client {
			all = append(all, scheduled{start.Add(time.Duration(min(offset/speed, never))), rec.Raw})
		}
	}
	return all
}

// act runs the bot, and leaves when all is done. next is when the
// recording's next step is due; it returns that, or something sooner.
func (r *replayer) act(now, next time.Time) time.Time {
	r.advance(now)
	if arrived := r.waiting() == "" && next.IsZero() && r.session.Settled(); arrived && r.leaveAt.IsZero() {
		r.leaveAt = now.Add(r.cfg.Stay)
	}
	if r.cfg.Bot != nil && !r.session.Closing() {
		var due time.Time
		due, r.failure = r.cfg.Bot.Tick(now, r.session)
		next = earliest(next, due)
	}
	if r.refused && r.silence(now) != "" {
		r.session.Abort("nothing listens there any more")
	}
	if r.travels {
		r.session.Close("it travels to another level")
	}
	if r.leaveAt.After(now) {
		return earliest(next, r.leaveAt)
	}
	if !r.leaveAt.IsZero() {
		r.session.Close("done")
	}
	return next
}

func (r *replayer) tick(now time.Time) (time.Time, bool) {
	for ; len(r.verbatim) > 0; r.verbatim, r.progress = r.verbatim[1:], now {
		if r.verbatim[0].at.After(now) {
			return r.verbatim[0].at, r.err != nil
		}
		r.send(now, r.verbatim[0].data)
		r.advance(now)
	}
	var next time.Time
	if p := r.player; p != nil {
		p.play(now, r.session)
		if p.progress.After(r.progress) {
			r.progress = p.progress
		}
		next = p.due
		if r.coveredAt.IsZero() && p.next >= len(p.steps)-1 && p.waiting() == "" {
			r.covered, r.coveredAt = len(r.answers), now
		}
	}
	if r.session != nil {
		next = r.act(now, next)
		r.flush(now)
		r.advance(now)
		next = earliest(next, r.session.Deadline())
	}
	expiry := latest(r.progress, r.leaveAt).Add(r.cfg.Timeout)
	if r.player != nil && !r.player.due.IsZero() {
		expiry = r.player.due.Add(r.cfg.Timeout) // a pause of our own is no wait for the server
	}
	if !now.Before(expiry) {
		r.reason = cmp.Or(r.reason, fmt.Sprintf("timed out after %v", r.cfg.Timeout))
		return next, true
	}
	done := r.session == nil && r.player.finished() || r.session != nil && r.session.Done()
	return earliest(next, expiry), done || r.err != nil || r.failure != nil
}

func (r *replayer) flush(now time.Time) {
	for {
		out, ok := r.session.AppendNext(r.buf[:0], now)
		r.buf = out
		if !ok {
			return
		}
		r.send(now, out)
	}
}

// Handle takes the session's events.
func (r *replayer) Handle(now time.Time, e *handshake.Event) {
	const maxLines = 1 << 16
	switch {
	case e.Kind == handshake.Delivered && r.player != nil:
		r.hear(now, &e.Bunch)
	case e.Kind == handshake.Heard && r.player == nil:
		// A long run of lines is progress; one line repeated for ever is not.
		if line := e.Message.String(); !r.lines[line] && len(r.lines) < maxLines {
			r.lines[line], r.progress = true, now
		}
	case e.Kind == handshake.Remark:
		r.note(now, max(1, r.record.Conn), "%s", e.Text)
	case e.Kind == handshake.Ended:
		r.reason = cmp.Or(r.reason, e.Text)
		if r.player == nil && r.session.Deserted() && r.stage == control.StageJoin && r.cfg.Stay > 0 && (r.leaveAt.IsZero() || now.Before(r.leaveAt)) {
			r.lost = fmt.Sprintf("%v after it began: %s", now.Sub(r.began).Round(time.Millisecond), e.Text)
		}
	case e.Kind == handshake.Called && r.player == nil && strings.EqualFold(e.Change.Field.Name, r.cfg.Game.Travel.Call):
		r.travels = true
	}
	if r.session != nil { // it is nil while it queues its HELLO
		r.session.Answer(e)
	}
	if r.cfg.Bot != nil {
		r.cfg.Bot.Handle(now, e)
	}
}
