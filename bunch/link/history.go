package link

import (
	"hash/maphash"

	"github.com/furytool/furytool/bunch"
)

const (
	historySize = 2048 // reliable bunches of one sender that are remembered
	// outage is how many packets could hold nearly a whole round of sequences.
	outage = 8
)

// history remembers a sender's latest reliable bunches. Sequences alone cannot tell
// a resend from a new bunch after a gap in which they came round again.
type history struct {
	entries []sent
	oldest  int
}

type sent struct {
	channel, sequence uint16
	payload           uint32
}

var hashSeed = maphash.MakeSeed()

func hashOf(b *bunch.Bunch) uint32 { return uint32(maphash.Bytes(hashSeed, b.Data)) + uint32(b.Bits) }

func (h *history) add(channel, sequence int, payload uint32) {
	entry := sent{uint16(channel), uint16(sequence), payload}
	if len(h.entries) < historySize {
		h.entries = append(h.entries, entry)
		return
	}
	h.entries[h.oldest] = entry
	h.oldest = (h.oldest + 1) % historySize
}

// find reports whether a sequence is remembered, and whether with that payload.
func (h *history) find(channel, sequence int, payload uint32) (found, same bool) {
	for _, part := range [...][]sent{h.entries[:h.oldest], h.entries[h.oldest:]} {
		for i := len(part) - 1; i >= 0; i-- {
			if part[i].channel == uint16(channel) && part[i].sequence == uint16(sequence) {
				return true, part[i].payload == payload
			}
		}
	}
	return false, false
}

// place works out which sequence a reliable bunch has, and whether it came before.
func (o *Observer) place(e *watched, box *inbox[progress], b *bunch.Bunch, payload uint32, v *Verdict) {
	bound, size := e.layout.Sequences, window(e.layout)
	delivered := int(box.delivered)
	v.Sequence = Unwrap(b.Seq, delivered, bound)
	if v.Sequence == delivered+1 && !o.count.Late {
		return
	}
	found, same := e.history.find(b.Channel, v.Sequence, payload)
	if v.Sequence > delivered {
		if e.inboxes.holds(b.Channel, v.Sequence) {
			v.Fate, v.Changed = Repeated, found && !same
			return
		}
		_, lastRound := e.history.find(b.Channel, v.Sequence-bound, payload)
		if lastRound && o.count.Late && v.Sequence > delivered+size {
			v.Fate = Repeated
			v.Sequence -= bound
		}
		return
	}
	behind := delivered - v.Sequence
	mayHaveWrapped := !o.count.Late && e.losses.missed-int(box.note.missed) >= outage
	// A sender resends from no further back than its window.
	couldBeOld := behind <= size || o.count.Late || !mayHaveWrapped && behind < 2*size
	switch {
	case couldBeOld && same:
		v.Fate = Repeated
	case couldBeOld && !found && box.note.holey:
		// It was given up, or was first sent before the capture began.
	case !couldBeOld || mayHaveWrapped || delivered == 0:
		v.Sequence += bound
	default:
		v.Fate, v.Changed = Repeated, found
	}
}
