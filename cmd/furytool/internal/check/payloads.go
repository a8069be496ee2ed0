package check

import (
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/words"
)

// addPayload finds what a receiver acks, and then cannot use.
func (c *Checker) addPayload(k *conn, d *replay.Delivery, at moment) {
	it, body := d.Item, d.Item.Body
	c.checkLeftover(k, it, at)
	if body == nil {
		return
	}
	if body.Spawn != nil {
		c.checkOpen(k, d, at)
	}
	for i := range body.Changes {
		change := &body.Changes[i]
		runs := change.Field.Runs
		if runs == actor.OnServer && d.From == capture.Server || runs == actor.OnClient && d.From == capture.Client {
			c.report(k, Warning, WrongWay, at, "channel %d: the %s called %s.%s, which runs on the %[2]s", it.Channel, d.From, body.Class.Name, change.Field.Name)
		}
		if d.Opened {
			change.Value.References(func(ref *actor.Value) { k.checkReference(ref, d, at) })
		}
	}
}

func (k *conn) checkReference(ref *actor.Value, d *replay.Delivery, at moment) {
	number, _ := ref.Actor()
	if ref.Kind() == actor.IsActor && number != 0 && k.states[uint16(number)].state == unopened {
		k.suspect(stray{at: at, channel: number, reference: true, excused: d.Doubts > 0})
	}
}

func (c *Checker) checkOpen(k *conn, d *replay.Delivery, at moment) {
	body, channel := d.Item.Body, d.Item.Channel
	class, number := body.Class, body.Spawn.Archetype
	// Numbers count only if USES gave them, and every package is there.
	trusted := false
	if body.Numbers != nil && len(d.Wire.Uses()) > 0 {
		objects, _ := body.Numbers.Counts()
		trusted = objects > 0
	}
	switch {
	case class != nil && class.Abstract && body.Spawn.Location.Kind() != actor.Absent:
		c.report(k, Warning, AbstractOpen, at, "channel %d: %s is abstract, so its open spawns nothing", channel, class.Name)
	case !trusted:
	case class == nil:
		c.report(k, Warning, UnknownObject, at, "channel %d: no package in use has object %d", channel, number)
	case class.Package != "" && class.Missing == "" && !class.Is("Actor"):
		c.report(k, Warning, UnknownObject, at, "channel %d: object %d is %s, which is no actor", channel, number, body.Numbers.Path(number))
	}
}

func (c *Checker) checkLeftover(k *conn, it *replay.Item, at moment) {
	body := it.Body
	stopped := body != nil && body.Stopped != actor.None
	severity := Warning
	switch {
	case it.UnreadBits == 0 && !stopped, it.Padding() > 0:
		return
	case it.IsControl() && c.game.Codec.Binary:
		severity = Info
	case it.IsControl():
	case body == nil || body.Class == nil:
		return
	case it.Behind || !isDescribed(body):
		severity = Info
	}
	c.report(k, severity, LeftoverBits, at, "channel %d: %s left over: %s", it.Channel, words.Count(it.UnreadBits, "bit"), it.Note)
}

// isDescribed reports whether a body's class leaves it no excuse for bits that are left over.
func isDescribed(body *actor.Body) bool {
	class := body.Class
	unknownRotation := body.Spawn != nil && class.Rotation != nil && class.Rotation.Type == actor.Unknown
	if class.Missing != "" || body.Stopped != actor.None || unknownRotation {
		return false
	}
	fields := 0
	for range class.All() {
		fields++
	}
	return fields >= class.Handles || class.Handles == 2 && fields == 1
}
