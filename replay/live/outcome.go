package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/record"
)

// Outcome says how a replay went.
type Outcome struct {
	Stage   control.Stage
	Waiting string       // what had not come when the replay stopped, or ""
	Reason  string       // why it stopped, if something had not come
	Diff    *diff.Result // nil without a recording
	// Stopped says that the recording ends with the server's close, as when a
	// server is stopped, and that this close was left out of the comparison.
	Stopped bool
	// Outlasted says that the server went on sending once all of the recording had come, and that the rest was not compared.
	Outlasted bool
	// Lost says when and how the server ended the connection before the client's stay was over, if it did.
	Lost string

	travels bool // the server has sent the client to another level
}

// OK reports whether the server did all that was expected.
func (o *Outcome) OK() bool {
	return o.Waiting == "" && o.Lost == "" && (o.Diff == nil || o.Diff.Count == 0)
}

// waiting names what the server has yet to send.
func (r *replayer) waiting() string {
	switch {
	case len(r.verbatim) > 0:
		return "the end of the recording"
	case r.player != nil:
		return r.player.waiting()
	case r.stage < control.StageChallenge:
		return control.StageChallenge.String()
	case r.stage < control.StageJoin:
		return control.StageWelcome.String()
	}
	return ""
}

func (r *replayer) finish(now time.Time) (*Outcome, error) {
	o := &Outcome{Stage: r.stage, Waiting: r.waiting(), travels: r.travels}
	if !r.travels {
		o.Lost = cmp.Or(r.lost, r.silence(now))
	}
	if r.session != nil {
		if o.Waiting == "" && !r.session.Done() && r.awaitsAck() {
			o.Waiting = "an ack"
		}
		r.session.Abort("interrupted")
		r.flush(now)
	}
	r.decoder.Finish()
	if o.Waiting != "" {
		o.Reason = cmp.Or(r.reason, "interrupted")
		if r.heard.IsZero() {
			o.Reason += fmt.Sprintf("; nothing seems to listen on %v", r.to)
		}
	}
	if r.err != nil || r.player == nil {
		return o, cmp.Or(r.err, r.failure)
	}
	// A recording ends wherever its client happened to leave, so a stream that outlasts it is no difference. A prompt extra answer is.
	if more := r.answers[r.covered:]; !r.coveredAt.IsZero() && slices.ContainsFunc(more, r.outlasts) {
		o.Outlasted, r.answers = true, r.answers[:r.covered]
	}
	o.Stopped = r.cfg.Recording.stopped() && !slices.ContainsFunc(r.answers, closes)
	if r.player.given != r.player.challenge { // a server draws it at random
		r.cfg.Diff.Ignore = append(slices.Clip(r.cfg.Diff.Ignore), "CHALLENGE")
	}
	var err error
	o.Diff, err = diff.Compare(serverSide(r.cfg.Recording.records, !o.Stopped), serverSide(r.answers, true), r.cfg.Game, r.cfg.Diff)
	return o, err
}

// outlasts reports whether a record of the server has news on an actor's channel, well after all of the recording has come.
func (r *replayer) outlasts(rec *record.Record) bool {
	return rec.Time.Sub(r.coveredAt) >= r.cfg.Game.Timing.KeepAlive &&
		slices.ContainsFunc(rec.Items, func(it record.Item) bool { return !it.IsAck && !it.Resend && !it.IsControl() })
}

// silence says when the server fell silent, if that was well before the end of the stay, and for good.
func (r *replayer) silence(now time.Time) string {
	keepAlives := time.Duration(10) // too many to be lost by chance
	if r.refused {
		keepAlives /= 2
	}
	if r.player != nil || r.cfg.Stay == 0 || r.leaveAt.IsZero() || earliest(now, r.leaveAt).Sub(r.heard) < keepAlives*r.cfg.Game.Timing.KeepAlive {
		return ""
	}
	return fmt.Sprintf("%v after it began: the server fell silent", r.heard.Sub(r.began).Round(time.Millisecond))
}

func closes(rec *record.Record) bool {
	return slices.ContainsFunc(rec.Items, func(it record.Item) bool { return it.ClosesConnection() })
}

// awaitsAck reports whether the server has yet to ack something that it must.
// The client's own close is not such, nor what a bot says once it has joined.
func (r *replayer) awaitsAck() bool {
	if r.session.Closing() {
		return r.leaveAt.IsZero() && r.session.Pending() > 1
	}
	return r.leaveAt.IsZero() && !r.session.Settled()
}
