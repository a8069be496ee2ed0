package check

import (
	"slices"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
)

// channels follows which slots are open, on a connection that was seen from its start.
type channels struct {
	states map[uint16]slot
	strays []stray
}

type channelState uint8

const (
	unopened channelState = iota
	open
	openUnreliably
	closed
	blurred // its open or its close may have been missed, or it has been reported
)

// slot is small, since a capture may have half a million.
type slot struct {
	state  channelState
	side   link.Side // that opened or closed it
	doubts uint16    // these three are as of its close
	packet int32
	review int32
}

// stray is a bunch on, or a reference to, a channel that is not open. Its open may yet be resent.
type stray struct {
	at        moment
	channel   int
	was       channelState
	reference bool
	excused   bool // the receiver may have got an open that the capture lacks
}

func (k *channels) set(number int, ch slot) {
	if k.states == nil {
		k.states = map[uint16]slot{}
	}
	k.states[uint16(number)] = ch
}

func (k *channels) blur(number int) { k.set(number, slot{state: blurred}) }

func (c *Checker) addToChannel(k *conn, d *replay.Delivery, at moment) {
	it := d.Item
	if it.Channel == 0 || !d.Opened {
		return
	}
	ch := k.states[uint16(it.Channel)]
	switch {
	case it.Open:
		c.openChannel(k, d, ch, at)
	case ch.state == unopened, ch.state == closed && !it.Close && !k.crossesClose(d, ch):
		k.suspect(stray{at: at, channel: it.Channel, was: ch.state, excused: d.Losses > int(ch.doubts)})
	}
	if it.Close && ch.state != closed || it.Close && it.Open {
		k.set(it.Channel, slot{closed, d.Side, uint16(d.Losses), int32(d.Packet), int32(k.reviews)})
	}
}

func (c *Checker) openChannel(k *conn, d *replay.Delivery, ch slot, at moment) {
	it := d.Item
	// The other end's close, or an unreliable one, may be in a packet that the capture lacks.
	if ch.state == open && it.Reliable && (ch.side == d.Side || d.Losses == 0) {
		c.report(k, Error, ReopenedChannel, at, "the %s opened channel %d, which is open", k.ends[d.Side].name, it.Channel)
	}
	state := open
	if !it.Reliable {
		state = openUnreliably
	}
	k.set(it.Channel, slot{state: state, side: d.Side})
	if len(k.strays) > 0 {
		k.strays = slices.DeleteFunc(k.strays, func(s stray) bool { return s.channel == it.Channel })
	}
}

// crossesClose reports whether a bunch may have been sent before its sender knew of the close.
func (k *conn) crossesClose(d *replay.Delivery, ch slot) bool {
	if d.Side == ch.side {
		return !d.Item.Reliable && int32(d.Packet) < ch.packet
	}
	return k.reviews-int(ch.review) <= lossPatience+1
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
		overdue := c.intervals(k, s.at, lossPatience) && (!s.reference || c.Eager)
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
	case s.was == closed:
		c.report(k, severity, UnopenedChannel, s.at, "a bunch came on channel %d, which was closed and not opened again%s", s.channel, unless)
	default:
		c.report(k, severity, UnopenedChannel, s.at, "a bunch came on channel %d, which nobody opened%s", s.channel, unless)
	}
	k.blur(s.channel)
}
