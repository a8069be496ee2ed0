package check

import (
	"fmt"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// addPayload finds what a receiver acks, and then cannot use.
func (c *Checker) addPayload(k *conn, d *replay.Delivery, at moment) {
	it, body := d.Item, d.Item.Body
	c.checkLeftover(k, it, at)
	if body == nil || body.Doubt != 0 {
		return
	}
	if body.Spawn != nil && body.Class != nil {
		c.goodOpens++
		if body.Class.Abstract && body.Spawn.Location.Kind() != actor.Absent && c.sound() {
			c.report(k, Warning, AbstractOpen, at, "channel %d: %s is abstract, so its open spawns nothing", it.Channel, body.Class.Name)
		}
	}
	for i := range body.Changes {
		change := &body.Changes[i]
		runs := change.Field.Runs
		if (runs == actor.OnServer && d.From == capture.Server || runs == actor.OnClient && d.From == capture.Client) && c.sound() {
			c.report(k, Warning, WrongWay, at, "channel %d: the %s called %s.%s, which runs on the %[2]s", it.Channel, d.From, body.Class.Name, change.Field.Name)
		}
		if d.Opened {
			change.Value.References(func(ref *actor.Value) { k.checkReference(ref, d, at) })
		}
	}
}

func (k *conn) checkReference(ref *actor.Value, d *replay.Delivery, at moment) {
	number, _ := ref.Actor()
	if ref.Kind() != actor.IsActor || number == 0 {
		return
	}
	last := d.Wire.Latest(number)
	if last.Number == 0 && !k.notes[uint16(number)].reported || last.Standing == channel.Living && last.Type != bunch.Actor {
		k.suspect(stray{at: at, channel: number, reference: true, excused: d.Losses > 0})
	}
}

func (c *Checker) checkLeftover(k *conn, it *record.Item, at moment) {
	body := it.Body
	stopped := body != nil && body.Stopped != actor.None
	severity := Warning
	switch {
	case body != nil && !it.Behind && (body.Doubt == actor.NoActor || body.Doubt == actor.Misfit && isDescribed(body.Class)):
		c.addMisfit(k, it, at)
		return
	case it.UnreadBits == 0 && !stopped, it.Padding() > 0:
		return
	case it.IsControl() && c.game.Codec.Binary:
		severity = Info
	case it.IsControl():
	case body == nil || body.Class == nil || body.Doubt == actor.Suspect:
		return
	default:
		severity = Info
	}
	c.report(k, severity, LeftoverBits, at, "%s", leftOver(it))
}

func leftOver(it *record.Item) string {
	return fmt.Sprintf("channel %d: %s left over: %s", it.Channel, words.Count(it.UnreadBits, "bit"), it.Note)
}

// isDescribed reports whether a class has a field for every handle, and so no excuse for bits that are left over.
func isDescribed(class *actor.Class) bool {
	fields := 0
	for range class.All() {
		fields++
	}
	return fields >= class.Handles || class.Handles == 2 && fields == 1
}
