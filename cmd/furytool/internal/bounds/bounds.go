// Package bounds notices when a class that was written by hand would read its
// bunches under another bound of handles. The bound sets a handle's width, so a
// wrong one garbles fields that are described rightly.
package bounds

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

const (
	maxSamples = 64   // of a class's bunches that were read whole, and as many others
	maxBound   = 4096 // that is tried
)

// Advisor samples bunches. It does nothing for a game with packages, which give the bound.
type Advisor struct {
	game    *handshake.Game
	samples map[*actor.Class]*samples
}

type samples struct{ whole, broken []sample }

type sample struct {
	bunch.Bunch
	layout *bunch.Layout
	codec  *actor.Codec
}

// New returns an Advisor, or nil if g has no use for one.
func New(g *handshake.Game) *Advisor {
	if g.Catalog.Empty() || g.Catalog.Library != nil {
		return nil
	}
	return &Advisor{game: g, samples: map[*actor.Class]*samples{}}
}

// Add samples a record's bunches.
func (a *Advisor) Add(r *record.Record) {
	for i := range r.Items {
		it := &r.Items[i]
		if it.Body == nil || it.Body.Class == nil || it.Resend || it.Behind {
			continue
		}
		s := a.samples[it.Body.Class]
		if s == nil {
			s = new(samples)
			a.samples[it.Body.Class] = s
		}
		list := &s.whole
		if it.UnreadBits > 0 || it.Body.Stopped != actor.None {
			list = &s.broken
		}
		if len(*list) < maxSamples {
			*list = append(*list, sample{it.Clone().Bunch, replay.Layout(a.game, r.From), it.Body.Codec})
		}
	}
}

// Hints returns a sentence for each class that another bound fits better.
func (a *Advisor) Hints() []string {
	var hints []string
	for _, class := range slices.SortedFunc(maps.Keys(a.samples), func(x, y *actor.Class) int { return strings.Compare(x.Name, y.Name) }) {
		s := a.samples[class]
		all := slices.Concat(s.broken, s.whole)
		best := len(s.whole)
		low := 0
		high := 0
		for bound := 2; bound <= maxBound && len(s.broken) > 0; bound++ {
			fits := a.fits(class, bound, all, best)
			if fits > best {
				best, low = fits, bound
			}
			if fits == best && low > 0 && (bound == low || bound == high+1) {
				high = bound
			}
		}
		// A few bunches end on their last bit by chance.
		if 2*(best-len(s.whole)) <= len(s.broken) {
			continue
		}
		bounds := fmt.Sprintf("from %d to %d", low, high)
		if low == high {
			bounds = fmt.Sprintf("= %d", low)
		}
		hints = append(hints, fmt.Sprintf("class %s: with handles %s, %d of %d sampled bunches would read to their last bit; with its %d, %d do",
			class.Name, bounds, best, len(all), class.Handles, len(s.whole)))
	}
	return hints
}

// fits counts the samples that read whole under a bound. It stops once that cannot reach goal.
func (a *Advisor) fits(class *actor.Class, bound int, all []sample, goal int) int {
	other := *class
	other.Handles = bound
	var store actor.Store
	left := len(all)
	for i := 0; i < len(all) && left >= goal; i++ {
		r := all[i].Payload()
		store.Reset()
		cursor := actor.Cursor{Codec: all[i].codec, Reader: &r, Layout: all[i].layout, Store: &store}
		var err error
		if all[i].Open {
			err = cursor.Open(new(actor.Spawn), all[i].Channel)
		}
		cursor.Class = &other
		for err == nil && r.More() {
			err = cursor.Next(new(actor.Change))
		}
		if err != nil {
			left--
		}
	}
	return left
}
