package check

import (
	"slices"

	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
)

// channels is what is known against a connection's use of its channels, if it was seen from its start.
type channels struct {
	notes  map[uint16]channelNote // until the channel is next opened
	strays []stray
}

// channelNote is small, since a capture may have half a million.
type channelNote struct {
	reported bool
	losses   uint16 // these two are as of its close
	review   int32
}

// stray is a bunch on, or a reference to, a channel that is not open. Its open may yet be resent.
type stray struct {
	at        moment
	channel   int
	wasClosed bool
	reference bool
	excused   bool // the receiver may have got an open that the capture lacks
}

func (k *channels) note(number int, note channelNote) {
	if k.notes == nil {
		k.notes = map[uint16]channelNote{}
	}
	k.notes[uint16(number)] = note
}

func (c *Checker) addToChannel(k *conn, d *replay.Delivery, at moment) {
	it := d.Item
	if it.Channel == 0 || !d.Opened {
		return
	}
	standing := d.Life.Standing
	switch {
	case it.Open:
		c.openChannel(k, d, at)
	case standing == channel.Living && d.Life.Opened:
	case k.notes[uint16(it.Channel)].reported:
	case standing == channel.Closed, standing == channel.Crossing:
		// The other end may have sent it before it knew of the close.
		note := k.notes[uint16(it.Channel)]
		if !it.Close && (standing == channel.Closed || k.reviews-int(note.review) > lossPatience+1) {
			k.suspect(stray{at: at, channel: it.Channel, wasClosed: true, excused: d.Losses > int(note.losses)})
		}
	case !mayBeOpen(d.Wire.Latest(it.Channel)):
		k.suspect(stray{at: at, channel: it.Channel, excused: d.Losses > 0})
	}
	if it.Close && standing != channel.Closed && standing != channel.Crossing {
		k.note(it.Channel, channelNote{losses: uint16(d.Losses), review: int32(k.reviews)})
	}
}

// mayBeOpen reports whether a life's open was seen, or may have been missed.
func mayBeOpen(life channel.Life) bool { return life.Opened || life.Gapped }

func (c *Checker) openChannel(k *conn, d *replay.Delivery, at moment) {
	it := d.Item
	// The other end's close, or an unreliable one, may be in a packet that the capture lacks.
	before := d.Wire.Before(it.Channel, d.Life)
	if before.Standing == channel.Living && before.Reliably && !before.Gapped && it.Reliable && (before.Opener == d.Side || d.Losses == 0) {
		c.report(k, Error, ReopenedChannel, at, "the %s opened channel %d, which is open", k.ends[d.Side].name, it.Channel)
	}
	delete(k.notes, uint16(it.Channel))
	k.strays = slices.DeleteFunc(k.strays, func(s stray) bool { return s.channel == it.Channel })
}

func (k *channels) suspect(s stray) {
	known := slices.ContainsFunc(k.strays, func(other stray) bool { return other.channel == s.channel && other.reference == s.reference })
	if !known && len(k.strays) < maxSuspects {
		k.strays = append(k.strays, s)
	}
}

func (c *Checker) reviewStrays(k *conn, final bool) {
	// With one direction missing, it may be the other end that opened.
	if k.ends[link.Client].packets == 0 || k.ends[link.Server].packets == 0 {
		return
	}
	k.strays = slices.DeleteFunc(k.strays, func(s stray) bool {
		overdue := c.intervals(k, s.at, lossPatience) && (!s.reference || c.live())
		if overdue || final {
			// An open that was lost just before the capture ends has had no time to come again.
			s.excused = s.excused || c.lostLately(k, s.at) && !c.intervals(k, s.at, lossPatience)
			c.reportStray(k, s)
		}
		return overdue || final
	})
}

// lostLately reports whether a packet went missing so shortly before a moment, or since, that its resend may be yet to come.
func (c *Checker) lostLately(k *conn, at moment) bool {
	return k.lastLoss.packets > 0 && (k.lastLoss.n >= at.n || !c.intervals(k, k.lastLoss, lossPatience))
}

func (c *Checker) reportStray(k *conn, s stray) {
	severity, unless := Error, ""
	if s.excused {
		severity, unless = Info, ", unless in a packet that the capture lacks"
	}
	switch {
	case s.reference && !c.sound():
		return
	case s.reference:
		c.report(k, severity, UnopenedReference, s.at, "a reference names channel %d, on which nobody opened an actor%s", s.channel, unless)
		return
	case s.wasClosed:
		c.report(k, severity, UnopenedChannel, s.at, "a bunch came on channel %d, which was closed and not opened again%s", s.channel, unless)
	default:
		c.report(k, severity, UnopenedChannel, s.at, "a bunch came on channel %d, which nobody opened%s", s.channel, unless)
	}
	k.note(s.channel, channelNote{reported: true})
}
