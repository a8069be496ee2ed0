package detect

import (
	"fmt"
	"math/bits"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/capture"
)

// possibleExtras lists the unknown bits that are tried, the likeliest first.
func possibleExtras() (all []extras) {
	for n := 1; n <= 2; n++ {
		for after := bunch.AfterReliable; after <= bunch.AfterType; after++ {
			all = append(all, extras{bunch: bunch.Extra{Bits: n, After: after}})
		}
		all = append(all, extras{ack: bunch.Extra{Bits: n, After: bunch.AfterIsAck}}, extras{ack: bunch.Extra{Bits: n, After: bunch.AfterAck}})
	}
	return all
}

// withExtras is an exact search in layouts that have those bits. It has a budget of its own.
func (s *searcher) withExtras(e extras, ordered, all []sample) []box {
	const budget = maxFlowWork / 32
	before := *s
	s.extras, s.limit = e, s.work+budget
	boxes := s.exact(ordered, all)
	s.extras, s.exhausted = extras{}, before.exhausted
	s.work, s.limit = before.work, before.limit
	return boxes
}

// fitExtras looks for a layout with unknown bits in its headers, which has nothing odd about it.
func (r *Result) fitExtras(s *searcher, ordered, all []sample, anchored bool) bool {
	s.anchored = anchored
	if s.picky || anchored && ordered[0].side != 0 {
		return false
	}
	for _, e := range possibleExtras() {
		if boxes := s.withExtras(e, ordered, all); len(boxes) > 0 && boxes[0].oddities <= len(ordered)/16 {
			r.add(capture.Unknown, boxes, ordered)
			return true
		}
	}
	return false
}

// layout returns the one layout that is chosen among l's.
func (l *Layout) layout() bunch.Layout {
	chosen := bunch.Layout{
		PrefixBytes: l.PrefixBytes, PacketIDs: l.PacketIDs, ChannelTypes: channelTypes, BunchExtra: l.extras.bunch, AckExtra: l.extras.ack,
	}
	chosen.Channels, _ = roundest(l.Channels, channels)
	chosen.Sequences, _ = roundest(l.Sequences, sequences)
	chosen.MaxPacket, _ = roundest(l.MaxPacket, maxPacket)
	return chosen
}

// lowBits returns the channels that a layout reads, and the bits that are set in any of them.
func lowBits(l *bunch.Layout, all []sample) (seen map[int]bool, set int) {
	var p bunch.Packet
	seen = map[int]bool{}
	for _, x := range all {
		_ = p.Decode(x.data, l) // whatever items it yields will do
		for i := range p.Items {
			if !p.Items[i].IsAck {
				seen[p.Items[i].Channel] = true
				set |= p.Items[i].Channel
			}
		}
	}
	return seen, set
}

// weighConstantBit looks at a layout in which every channel is even: their low bit may be no part of them.
func (r *Result) weighConstantBit(s *searcher, ordered, all []sample) {
	const convincing = 3 // channels
	first := r.Layouts[0]
	l := first.layout()
	seen, set := lowBits(&l, all)
	if first.From != "" || first.extras.bunch.Bits > 0 || len(seen) == 0 || set&1 != 0 || set == 0 && first.Channels.Min <= 1024 {
		return
	}
	e := first.extras
	e.bunch = bunch.Extra{Bits: 1, After: bunch.AfterReliable}
	if set != 0 && set&3 == 0 && len(seen) >= convincing {
		e.bunch.Bits++
	}
	s.anchored = startsWithOpen(ordered[0].data, first.PrefixBytes, bits.Len(uint(first.PacketIDs-1)), e)
	boxes := s.withExtras(e, ordered, all)
	switch {
	case len(boxes) == 0:
	case len(seen) >= convincing:
		r.Layouts, r.Malformed = r.Layouts[:0], 0
		r.add(capture.Unknown, boxes, ordered)
	default:
		r.Ties = append(r.Ties, fmt.Sprintf(`every channel seen is even, so bunch_extra = { bits = 1, after = "reliable" } with channels %v fits as well; `+
			"an odd channel, or three even ones, would settle it", boxes[0].bounds[channels]))
	}
}
