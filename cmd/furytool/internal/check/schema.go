package check

import (
	"fmt"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// evidence is what all connections have shown of the schema. A bunch that does not fit
// is the sender's fault only if the schema reads the others well.
type evidence struct {
	doubts              *actor.Doubts // nil until a record has been decoded
	goodOpens, badOpens int           // that make an actor, and that do not
	unexplained         int           // bunches that do not fit, and are held against the schema
	first               Finding       // of those
	told                bool
}

// misfit is a bunch that does not fit, and waits to be held against the sender or the schema.
type misfit struct {
	at    moment
	doubt actor.Doubt
	text  string
}

func (e *evidence) sound() bool { return e.doubts == nil || e.doubts.Sound() }

func (c *Checker) addMisfit(k *conn, it *record.Item, at moment) {
	m := misfit{at, it.Body.Doubt, fmt.Sprintf("channel %d: %s", it.Channel, it.Note)}
	switch {
	case m.doubt == actor.NoActor:
		c.badOpens++
	case it.UnreadBits > 0:
		m.text = leftOver(it)
	}
	if len(k.misfits) < maxSuspects {
		k.misfits = append(k.misfits, m)
	} else {
		c.settle(k, m)
	}
}

func (c *Checker) reviewMisfits(k *conn) {
	for _, m := range k.misfits {
		c.settle(k, m)
	}
	k.misfits = nil
	if c.live() {
		c.reportSchema()
	}
}

func (c *Checker) settle(k *conn, m misfit) {
	switch {
	case m.doubt == actor.NoActor && (c.badOpens == 1 || c.goodOpens > c.badOpens) && c.sound():
		c.report(k, Warning, UnknownObject, m.at, "%s", m.text)
	case m.doubt == actor.Misfit && c.sound():
		c.report(k, Warning, LeftoverBits, m.at, "%s", m.text)
	default:
		if c.unexplained++; c.unexplained == 1 || m.at.n < c.first.N {
			c.first = Finding{Warning, Schema, m.at.n, m.at.frame, k.number, m.text, advice[Schema]}
		}
	}
}

// reportSchema gives the one finding about the schema, if that is due.
func (c *Checker) reportSchema() {
	if c.unexplained == 0 || c.told {
		return
	}
	c.told = true
	f := c.first
	f.Message = fmt.Sprintf("the schema does not fit %s, and too few like them fit to show that the sender is at fault; the first is on %s",
		words.Count(c.unexplained, "bunch"), f.Message)
	c.emit(f)
}
