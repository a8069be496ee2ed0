package host

import (
	"slices"
	"time"
)

// A packet that was given up may still arrive, after one with a newer value. A client that applies it would then keep
// the older value for good. So the newest is sent once more: when the late packet is acked and, since that ack may
// be lost too, a while after the loss. On a link that loses and reorders nothing, this costs nothing.

// The figures are our choice.
const (
	confirmAfter = time.Second
	strayFor     = 10 * time.Second // how long a packet that was given up is watched
	maxStrays    = 1 << 12
)

// stray is a bunch with properties that was given up.
type stray struct {
	flight
	at time.Duration // of the host's uptime
}

// strays are a view's, oldest first.
type strays struct {
	all       []stray
	confirmed int // how many of them have had their time
	overtaken int // the session's count, when they were last looked at
}

func (v *view) hasStrays() bool {
	s := &v.strays
	return s.confirmed < len(s.all) || len(s.all) > 0 && s.overtaken != v.session.Overtaken()
}

// reviewStrays sends again what a stray may have overwritten.
func (v *view) reviewStrays() {
	s, now := &v.strays, v.host.Uptime()
	if overtaken := v.session.Overtaken(); overtaken != s.overtaken {
		s.overtaken = overtaken
		for i := range s.all {
			if f := &s.all[i].flight; len(f.carries) > 0 && v.session.CameLate(f.receipt) {
				v.restate(f, now)
				f.carries = nil
			}
		}
	}
	for ; s.confirmed < len(s.all) && (now-s.all[s.confirmed].at >= confirmAfter || len(s.all)-s.confirmed > maxStrays); s.confirmed++ {
		v.restate(&s.all[s.confirmed].flight, now-confirmAfter/2)
	}
	old := 0
	for old < s.confirmed && (now-s.all[old].at > strayFor || len(s.all)-old > maxStrays) {
		old++
	}
	if old > len(s.all)/4 {
		s.all, s.confirmed = slices.Delete(s.all, 0, old), s.confirmed-old
	}
}

// restate has those of a flight's properties sent again that have changed since, unless they were sent after a time.
func (v *view) restate(f *flight, since time.Duration) {
	for _, carried := range f.carries {
		if p := &f.props[carried.slot]; p.sent > carried.stamp && p.sentAt <= since && !f.ended {
			v.enlist(f.replica, carried.slot)
		}
	}
}
