package replay

import (
	"slices"
	"time"
)

// How long a connection that has ended is remembered. All are our choice.
const (
	// A closed one is kept whole for what crosses the close: until it has been idle for so many resend intervals, or packets.
	lingerIntervals = 10
	lingerPackets   = 1 << 13
	// One that has only gone silent may be held in a debugger, so the latest few are kept whole.
	maxSilent = 64
	// After that, its addresses still give its number to a late packet, until so many others have ended.
	maxRetired = 1024
)

// retirement lets go of the connections that have ended.
type retirement struct {
	due     int     // the count of datagrams at which to look again
	retired []*flow // oldest first
	gone    []int   // connections whose addresses another has taken over
}

// retire strips the flows whose connections ended a while ago, and returns those connections' numbers.
func (d *Decoder) retire(now time.Time) []int {
	const fewest, perFlow = 256, 4 // datagrams between two looks, each of which takes a step for every flow
	d.due = d.n + max(fewest, perFlow*len(d.flows.byKey))
	var ended, silent []*flow
	for _, f := range d.flows.byKey {
		if f.retired || f.key.numbered {
			continue
		}
		idle := time.Duration(0)
		if !now.IsZero() {
			idle = now.Sub(f.heard)
		}
		switch {
		case f.gaveUp && (idle > lingerIntervals*d.Game.Timing.Resend || d.n-f.used > lingerPackets), f.same != nil && f.same.retired:
			ended = append(ended, f)
		case f.same == nil && idle > d.Game.Timing.Timeout:
			silent = append(silent, f)
		}
	}
	byUse := func(a, b *flow) int { return a.used - b.used }
	slices.SortFunc(silent, byUse)
	ended = append(ended, silent[:max(0, len(silent)-maxSilent)]...)
	slices.SortFunc(ended, byUse)
	numbers := d.gone
	d.gone = nil
	for _, f := range ended {
		if f.same == nil {
			f.finish(&d.courier, Origin{N: d.n})
			numbers = append(numbers, f.number)
		}
		f.follower, f.retired = follower{number: f.number, gaveUp: true}, true
		d.retired = append(d.retired, f)
	}
	for ; len(d.retired) > maxRetired; d.retired = d.retired[1:] {
		if f := d.retired[0]; f.retired && d.flows.byKey[f.key] == f {
			d.flows.remove(&f.key)
		}
		d.retired[0] = nil
	}
	return numbers
}
