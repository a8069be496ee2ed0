// Package causes says why a client may have stalled or left. A real one ignores what it
// does not understand and tells the server nothing, so these are likely causes, and no more.
package causes

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// patience is how long a joined client may make no call before that is pointed out. It is our choice.
const patience = 5 * time.Second

// Tracker follows what each client of a server has been sent, and has done. The zero value is ready for use.
type Tracker struct{ conns map[int]*conn }

type conn struct {
	stage    control.Stage
	since    time.Time // when it reached that
	engine   int
	first    string // the package that was announced first
	level    string // that it was welcomed to
	download bool
	opens    int
	calls    int // the client's bunches on actors' channels
	told     bool
	last     sent
}

// sent is the last thing in a bunch. It is spelt only when it is needed.
type sent struct {
	message     string
	channel     int
	kind        bunch.ChannelType
	class       *actor.Class
	field       *actor.Field
	open, close bool
}

// Add takes a delivery.
func (t *Tracker) Add(d *replay.Delivery) {
	if d.Kind != replay.Bunch || d.Item.ClosesConnection() {
		return
	}
	c := t.conns[d.Conn]
	if c == nil {
		if c = new(conn); t.conns == nil {
			t.conns = map[int]*conn{}
		}
		t.conns[d.Conn] = c
	}
	if stage := d.Wire.Stage(); stage != c.stage {
		c.stage, c.since, c.engine = stage, d.Time, d.Wire.Catalog().Engine
	}
	switch {
	case d.From == capture.Server:
		c.note(d)
	case d.Life.Type == bunch.Actor:
		c.calls++
	case d.Life.Type == bunch.File:
		c.download = true
	}
}

func (c *conn) note(d *replay.Delivery) {
	it := d.Item
	c.last = sent{channel: it.Channel, kind: d.Life.Type, class: it.Class, open: it.Open, close: it.Close}
	if it.Body != nil && len(it.Body.Changes) > 0 {
		c.last.field = it.Body.Changes[len(it.Body.Changes)-1].Field
	}
	if it.Open && d.Life.Type == bunch.Actor {
		c.opens++
	}
	for _, m := range it.Said() {
		c.last.message = m.String()
		if m.Is("USES") {
			c.first = cmp.Or(c.first, m.Use().Name)
		}
		if level, ok := m.Field("LEVEL"); ok && m.Stage() == control.StageWelcome {
			c.level = library.MapOf(level)
		}
	}
}

// Idle returns, once, the causes for a client that joined a while ago and has done nothing since. Otherwise it returns "".
func (t *Tracker) Idle(number int, now time.Time) string {
	c := t.conns[number]
	if c == nil || c.told || c.stage != control.StageJoin || c.calls > 0 || now.Sub(c.since) < patience {
		return ""
	}
	c.told = true
	return fmt.Sprintf("the client has made no call in the %v since JOIN; %s", patience, t.Explain(number))
}

// Explain returns the likely causes at a client's stage, and the last thing that it was sent.
func (t *Tracker) Explain(number int) string {
	c := cmp.Or(t.conns[number], new(conn))
	return fmt.Sprintf("likely causes: %s; the last thing that it was sent: %v", c.causes(), c.last)
}

// Forget lets go of a connection.
func (t *Tracker) Forget(number int) { delete(t.conns, number) }

func (c *conn) causes() string {
	switch {
	case c.stage <= control.StageHello:
		return "nothing answers its HELLO with CHALLENGE, or its first message was not understood"
	case c.stage == control.StageChallenge:
		return "it does not take the version or the keys of CHALLENGE, or the server's packets have another layout than it reads"
	case c.stage == control.StageLogin:
		return "nothing answers its LOGIN with WELCOME, or it does not take a USES line"
	case c.stage == control.StageWelcome:
		return c.loadingCauses()
	case c.calls > 0:
		return "it was playing, so its player quit, or else it crashed on something that it was sent"
	case c.opens == 0:
		return "it was sent no actor, and waits for a player of its own, which a script's on_join spawns"
	}
	return "it has not taken any actor for its player, which must be its own and have the autonomous role; " +
		"or it reads actors by other numbers or forms, and drops them"
}

func (c *conn) loadingCauses() string {
	switch {
	case c.engine == 1 && c.first != "" && !strings.EqualFold(c.first, c.level):
		return fmt.Sprintf("a client of engine 1 loads the first package as its level, and that is %s, not %s", c.first, c.level)
	case c.download:
		return "its download was refused or is not finished, or it could not load the file that came"
	}
	return fmt.Sprintf("it cannot load the level %s, or it lacks an announced package or has one of another id, or it is still loading", c.level)
}

func (s sent) String() string {
	of := fmt.Sprintf("channel %d", s.channel)
	if s.class != nil {
		of = fmt.Sprintf("a %s on %s", s.class.Name, of)
	}
	switch {
	case s.message != "":
		return s.message
	case s.kind == 0:
		return "nothing"
	case s.kind == bunch.File:
		return "a part of a file, or its end, on " + of
	case s.open:
		return "the open of " + of
	case s.close:
		return "the close of " + of
	case s.field != nil:
		return s.field.Name + " of " + of
	}
	return "a bunch on " + of
}
