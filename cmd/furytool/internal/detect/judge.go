package detect

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/handshake/control"
)

// Evidence is counted in bits: roughly, minus log2 of the chance that random
// bytes would do as well. Trying every layout is worth about 20, so a fit must
// show clearly more.
const (
	convincingBits = 32
	oddityBits     = 8 // taken off for each thing that a real peer would not do
	endBits        = 6 // a packet's bunches end on its end bit
	stepBits       = 4 // an id or a sequence follows the last
	ackBits        = 4
	openBits       = 27 // channel 0, sequence 1 and type control in one header
	textBits       = 32

	nearIDs  = 64
	nearSeqs = 128
)

// verdict is how well the meaning of the samples holds up under one layout.
type verdict struct {
	evidence, oddities int
	controls           int    // control bunches with a payload
	texts              [2]int // of those, how many are all strings, by string form
}

func (b *box) convincing() bool {
	return b.evidence-oddityBits*b.oddities >= convincingBits
}

// rank is lower for better boxes. It counts faults and not merits, so that a
// wrong layout can tie with the true one but, on clean input, never beat it.
func (b *box) rank() int { return 2*b.failed + b.oddities - max(b.texts[0], b.texts[1]) }

// worthTrying is a quick test that spares the search nearly every wrong prefix.
func (s *searcher) worthTrying(samples []sample, prefix, idBits int) bool {
	const fewPackets = 8
	if len(samples) < fewPackets && (!s.picky || startsWithOpen(samples[0].data, prefix, idBits, s.extras)) {
		return true
	}
	last, steps := [2]int{-1, -1}, 0
	for _, s := range samples {
		r := bitstream.NewReader(s.data[min(prefix, len(s.data)):], idBits)
		id := int(r.Bits("", idBits))
		if step := (id - last[s.side]) & (1<<idBits - 1); last[s.side] >= 0 && step > 0 && step <= nearIDs/4 {
			steps++
		}
		last[s.side] = id
	}
	s.work += len(samples)
	return steps > 0 && 4*steps >= len(samples)
}

// startsWithOpen reports whether data starts as a client's first packet does in
// any layout: id 0, the flags of a reliable open, and channel 0.
func startsWithOpen(data []byte, prefix, idBits int, e extras) bool {
	flags := uint64(0b10110)
	flagBits := 5
	channelBits := 9
	if e.bunch.Bits > 0 { // only what precedes every place of those bits
		flags = 0b0110
		flagBits = 4
		channelBits = 0
	}
	r := bitstream.NewReader(data[min(prefix, len(data)):], idBits+flagBits+channelBits)
	return r.Bits("", idBits) == 0 && r.Bits("", flagBits+channelBits) == flags
}

// opens reports whether f might start with an open.
func (f *flow) opens() bool {
	for prefix := 0; prefix <= maxPrefix && len(f.head) > 0; prefix++ {
		for idBits := minIDBits; idBits <= maxIDBits; idBits++ {
			if startsWithOpen(f.head[0].data, prefix, idBits, extras{}) {
				return true
			}
		}
	}
	return false
}

// sender is what one side has sent under the layout being judged.
type sender struct {
	heard  bool
	newest int
	last   []byte
	seqs   map[int]int // by channel
}

func (s *searcher) judge(b *box, samples []sample) verdict {
	var (
		v     verdict
		sides [2]sender
	)
	l := b.layout()
	note := func(good bool, worth int) {
		if good {
			v.evidence += worth
		} else {
			v.oddities++
		}
	}
	for _, sample := range samples {
		me := &sides[sample.side]
		peer := &sides[1-sample.side]
		p := &s.packet
		if bytes.Equal(sample.data, me.last) || p.Decode(sample.data, &l) != nil {
			continue
		}
		s.work += decodeWork * (1 + len(p.Items))
		step := link.Unwrap(p.ID, me.newest, l.PacketIDs) - me.newest
		if p.OpensConnection() && (!me.heard || step < -nearIDs/2) {
			*me = sender{}
			note(p.ID < nearIDs, 0)
		} else if me.heard {
			note(step != 0 && step >= -nearIDs && step <= nearIDs, stepBits)
		}
		me.heard = true
		me.newest = p.ID
		me.last = sample.data
		hasBunch := false
		for i := range p.Items {
			if it := &p.Items[i]; !it.IsAck {
				hasBunch = true
				v.judgeBunch(&it.Bunch, me, b.bounds[sequences], note)
			} else if peer.heard {
				ahead := link.Unwrap(it.Ack, peer.newest, l.PacketIDs) - peer.newest
				note(ahead <= nearIDs && ahead >= -4*nearIDs, ackBits)
			}
		}
		if hasBunch {
			v.evidence += endBits
		}
	}
	return v
}

func (v *verdict) judgeBunch(b *bunch.Bunch, me *sender, bounds Range, note func(good bool, worth int)) {
	// Runs of zeros read as empty bunches on channel 0, which nobody sends.
	note(!b.BareControl && (b.Bits > 0 || b.Open || b.Close || b.Reliable), 0)
	if b.HasType() {
		note(b.Type >= bunch.Control && b.Type <= bunch.Voice && (b.Type == bunch.Control) == (b.Channel == 0), 1)
	}
	last, seen := me.seqs[b.Channel]
	switch {
	case !b.Reliable:
	case seen:
		wraps := max(last, b.Seq) >= bounds.Min-nearSeqs && min(last, b.Seq) <= nearSeqs
		note(wraps || b.Seq >= last-nearSeqs && b.Seq <= last+nearSeqs, stepBits)
	case b.OpensConnection():
		note(b.Seq == 1, openBits)
	case b.Open && b.Seq == 1:
		v.evidence += stepBits
	}
	if b.Reliable {
		if me.seqs == nil {
			me.seqs = map[int]int{}
		}
		me.seqs[b.Channel] = b.Seq
	}
	if b.Channel == 0 && b.IsControl() && b.Bits > 0 {
		v.controls++
		for form := range v.texts {
			if isText(b, bitstream.StringForm(form)) {
				v.texts[form]++
				v.evidence += textBits
			}
		}
	}
}

// isText reports whether a payload is all strings that close, and that start with a name.
func isText(b *bunch.Bunch, form bitstream.StringForm) bool {
	r := b.Payload()
	messages, err := new(control.Codec).Decode(nil, &r, form)
	return err == nil && len(messages) > 0 && messages[0].Name != "" && !strings.ContainsFunc(messages[0].Name, func(c rune) bool { return !unicode.IsPrint(c) })
}

// dialect returns the string form and the kind of control messages, or "" for
// what the samples do not show.
func dialect(b *box, samples []sample) (form, control string) {
	better := func(counts [2]int) string {
		if counts[bitstream.Compact] > counts[bitstream.Int32] {
			return bitstream.Compact.String()
		}
		return bitstream.Int32.String()
	}
	if 2*max(b.texts[0], b.texts[1]) > b.controls {
		return better(b.texts), "text"
	}
	if b.controls > 0 {
		control = "binary"
	}
	const minChars = 6 // shorter strings turn up by chance
	var (
		counts [2]int
		p      bunch.Packet
	)
	l := b.layout()
	for _, s := range samples[:min(len(samples), headSamples/4)] {
		_ = p.Decode(s.data, &l) // whatever items it yields will do
		for i := range p.Items {
			for f := range counts {
				found, _ := scan.Strings(p.Items[i].Payload(), bitstream.StringForm(f), 0)
				for _, hit := range found {
					if len(hit.Value) >= minChars && !strings.ContainsFunc(hit.Value, func(c rune) bool { return c > unicode.MaxASCII }) {
						counts[f]++
					}
				}
			}
		}
	}
	if counts == [2]int{} {
		return "", control
	}
	return better(counts), control
}
