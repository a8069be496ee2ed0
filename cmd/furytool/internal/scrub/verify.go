package scrub

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// LeftError says that a private value would be left in the output.
type LeftError struct {
	Field  string // in which the value was first found
	Packet int
}

func (e *LeftError) Error() string {
	return fmt.Sprintf("a value of %s would be left in packet %d, so nothing is written; leave that packet out, and try again", e.Field, e.Packet)
}

// verifier reads the output as a stranger would. It knows the values, and which matches were
// meant to be left. It is given no schema, so a wrong one cannot make it pass anything.
type verifier struct {
	*Scrubber
	decoder   replay.Decoder
	sequencer *replay.Sequencer
	joiner    joiner
	record    record.Record
	texts     lister
	err       error
}

func newVerifier(s *Scrubber) *verifier {
	bare := s.profile.Game
	bare.Catalog = actor.Compile(actor.Build{Engine: s.catalog.Engine}, nil, nil)
	v := &verifier{Scrubber: s, decoder: replay.Decoder{Game: &bare}}
	v.texts = lister{Scrubber: s, decoder: replay.Decoder{Game: &s.profile.Game}, listed: map[string]bool{}}
	v.sequencer = replay.NewSequencer(&bare, func(d *replay.Delivery) {
		v.joiner.add(d, func(w *window, at int) int {
			found, pending := s.crossing(w, at)
			for _, m := range found {
				if why := s.seams[seam{d.N, d.Index}]; why != "" && (isBrief(m) || why == InWord) {
					s.leave(m, d.Number(), why)
				} else {
					v.fail(m, d.Number())
				}
			}
			return pending
		})
	})
	return v
}

func (v *verifier) finish() { v.sequencer.Finish() }

func (v *verifier) fail(m match[*pattern], packet int) {
	if v.err == nil {
		v.err = &LeftError{v.label(m.value.secret), packet}
	}
}

// check takes a datagram of the output, and the matches in it that the report lists.
func (v *verifier) check(d *capture.Datagram, left []match[*pattern]) error {
	v.decoder.Decode(d, &v.record)
	found, _ := v.values.patterns.find(nil, bits{d.Data, 8 * len(d.Data)})
	for _, m := range found {
		if !slices.Contains(left, m) {
			v.fail(m, cmp.Or(d.Frame, v.record.N))
		}
	}
	v.sequencer.Add(&v.record)
	v.texts.add(d)
	return v.err
}
