package live

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
)

// client is one connection of a hub.
type client struct {
	peer    netip.AddrPort
	conn    int
	first   bool
	muted   bool // what its session says is not sent
	session *handshake.Session
	player  *player
	reason  string

	due   time.Time
	place int // in the hub's heap

	typed   *link.Receipt // of the bunch last sent by hand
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

func newTrial(g *handshake.Game, turn int) *Trial {
	var values []string
	for _, v := range g.Vars {
		if len(v.Values) > 1 {
			values = append(values, v.Name+"="+v.Values[turn%len(v.Values)])
		}
	}
	return &Trial{Values: strings.Join(values, " "), Of: g.Turns()}
}

func (h *hub) handleEvents(now time.Time, c *client) {
	const maxAnswers, maxSwept = 8, 4096
	for _, e := range c.session.Events() {
		switch e.Kind {
		case handshake.Heard:
			if t := c.trial; t != nil && t.Sent && len(t.Answers) < maxAnswers {
				t.Answers = append(t.Answers, e.Message.String())
			}
		case handshake.Delivered:
			if c.player != nil {
				for _, departure := range c.player.hear(&e.Bunch) {
					h.note(now, c.conn, "the client departs from the recording: %s", departure)
				}
			}
		case handshake.Queued:
			if e.Receipt == c.typed {
				c.watched = append(c.watched, watch{e.Receipt, e.Text, now})
			}
			if e.Swept && c.trial != nil && len(c.swept) < maxSwept {
				c.trial.Sent, c.swept = true, append(c.swept, e.Receipt)
			}
		case handshake.Remark:
			h.note(now, c.conn, "%s", e.Text)
		case handshake.Ended:
			c.reason = e.Text
		}
	}
	c.swept = slices.DeleteFunc(c.swept, (*link.Receipt).Acked)
	c.watched = slices.DeleteFunc(c.watched, func(w watch) bool {
		if w.receipt.Acked() {
			h.note(now, c.conn, "acked after %v: %s", now.Sub(w.since).Round(100*time.Microsecond), w.text)
		}
		return w.receipt.Acked()
	})
}

func (c *client) summary(now time.Time) Summary {
	if c.trial != nil {
		c.trial.Acked = c.trial.Sent && len(c.swept) == 0
	}
	return Summary{Time: now, Conn: c.conn, Peer: c.peer, Stage: c.session.Stage(), Reason: c.reason, Trial: c.trial}
}
