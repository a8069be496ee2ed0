package live

import (
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/capture"
)

// peers is the handler that keeps the server's totals, trials and playback, and writes its log.
type peers struct {
	hub    *hub
	steps  *script // of a playback
	byHost map[*host.Client]*peer
}

// peer is what the log knows of one client.
type peer struct {
	*host.Client
	first  bool
	player *player
	timer  *host.Timer

	typing  bool // a bunch is being sent by hand
	watched []watch
	trial   *Trial
	swept   []*link.Receipt // not yet acked
}

// watch is a bunch whose ack is worth a line in the log.
type watch struct {
	receipt *link.Receipt
	text    string
	since   time.Time
}

func newPeers(h *hub) *peers {
	all := &peers{hub: h, byHost: map[*host.Client]*peer{}}
	if h.cfg.Playback != nil {
		all.steps = h.cfg.Playback.script(capture.Server, h.cfg.KeepDelays)
	}
	return all
}

func newTrial(g *handshake.Game, turn int) *Trial {
	var values []string
	for _, v := range g.Vars {
		if len(v.Values) > 1 {
			values = append(values, v.Name+"="+v.Values[turn%len(v.Values)])
		}
	}
	return &Trial{Values: strings.Join(values, " "), Of: g.Turns()}
}

func (all *peers) Handle(h *host.Host, e *host.Event) {
	p := all.byHost[e.Client]
	switch e.Kind {
	case host.Connected:
		all.admit(h, e.Client)
	case host.Heard:
		p.answered(e.Message.String)
	case host.Called:
		p.answered(func() string {
			return e.Call.Field.Name + " " + strings.Trim(e.Call.Value.Literal(e.Call.Field).String(), "{}")
		})
	case host.Joined:
		all.hub.count(func(t *Totals) { t.Joined, t.FirstJoined = t.Joined+1, t.FirstJoined || p.first })
	case host.Traffic:
		all.traffic(h, p, e.Detail)
	case host.Remark:
		all.hub.noteLater(p.ID, "%s", e.Text)
	case host.Disconnected:
		all.forget(h, p, e.Text)
	default:
	}
}

func (all *peers) admit(h *host.Host, c *host.Client) {
	p := &peer{Client: c, first: c.ID == 1}
	all.byHost[c] = p
	all.hub.count(func(t *Totals) { t.Clients++ })
	all.hub.admit(c.ID)
	if all.steps == nil && !all.hub.cfg.Silent && h.Game().Turns() > 1 {
		p.trial = newTrial(h.Game(), c.Turn)
		all.hub.noteLater(c.ID, "new client %v, given %s", c.Address, p.trial.Values)
	} else {
		all.hub.noteLater(c.ID, "new client %v", c.Address)
	}
	if all.steps != nil {
		p.player = newPlayer(all.steps, h.Now())
		p.play(h)
	}
}

func (p *peer) answered(text func() string) {
	const maxAnswers = 8
	if p.trial != nil && p.trial.Sent && len(p.trial.Answers) < maxAnswers {
		p.trial.Answers = append(p.trial.Answers, text())
	}
}

func (all *peers) traffic(h *host.Host, p *peer, e *handshake.Event) {
	const maxSwept = 4096
	if e.Kind == handshake.Delivered && p.player != nil {
		for _, departure := range p.player.hear(&e.Bunch) {
			all.hub.noteLater(p.ID, "the client departs from the recording: %s", departure)
		}
		p.play(h)
	}
	if e.Kind == handshake.Queued && p.typing {
		p.watched = append(p.watched, watch{e.Receipt, e.Text, h.Now()})
	}
	if e.Swept && p.trial != nil {
		p.trial.Sent = true
		p.swept = slices.DeleteFunc(p.swept, (*link.Receipt).Acked)
		p.swept = append(p.swept[:min(len(p.swept), maxSwept)], e.Receipt)
	}
}

// play sends the recording's bunches that are due, and comes back for the next.
func (p *peer) play(h *host.Host) {
	p.player.play(h.Now(), p.Session())
	p.timer.Stop()
	if !p.player.due.IsZero() {
		p.timer, _ = h.After(p.player.due.Sub(h.Now()), p.Client, func() { p.play(h) }) // with too many timers, the next bunch heard goes on
	}
}

// sendWatched sends a bunch by hand, and says in the log when it is acked.
func (all *peers) sendWatched(c *host.Client, send rules.Send) error {
	p := all.byHost[c]
	p.typing = true
	_, err := c.Session().Send(send)
	p.typing = false
	return err
}

// reviewAcks logs the watched bunches that have been acked. c may be nil.
func (all *peers) reviewAcks(h *host.Host, c *host.Client) {
	p := all.byHost[c]
	if p == nil {
		return
	}
	p.watched = slices.DeleteFunc(p.watched, func(w watch) bool {
		if w.receipt.Acked() {
			all.hub.noteLater(p.ID, "acked after %v: %s", h.Now().Sub(w.since).Round(100*time.Microsecond), w.text)
		}
		return w.receipt.Acked()
	})
}

func (all *peers) forget(h *host.Host, p *peer, reason string) {
	hub := all.hub
	all.reviewAcks(h, p.Client)
	delete(all.byHost, p.Client)
	if p.player != nil && !p.player.finished() {
		hub.noteLater(p.ID, "playback stopped at bunch %d of %d%s", p.player.next+1, len(all.steps.steps), p.player.waitingClause())
	}
	for _, w := range p.watched {
		hub.noteLater(p.ID, "never acked: %s", w.text)
	}
	joined := p.HasJoined()
	hub.done = hub.done || p.first && hub.cfg.Once
	if p.trial != nil {
		p.trial.Acked = p.trial.Sent && len(slices.DeleteFunc(p.swept, (*link.Receipt).Acked)) == 0
	}
	summary := Summary{Time: h.Now(), Conn: p.ID, Peer: p.Address, Stage: p.Stage(), Joined: joined, Dismissed: p.Dismissed(), Reason: reason, Trial: p.trial}
	hub.later(func() {
		hub.decoder.End(summary.Conn)
		if hub.Ended != nil {
			hub.Ended(summary)
		}
	})
}
