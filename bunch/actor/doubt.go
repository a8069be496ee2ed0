package actor

import (
	"iter"
	"math/bits"
	"slices"
)

// Doubt says why a body's values may all be noise. The zero value is no doubt.
type Doubt uint8

// The doubts.
const (
	// Misfit is a bunch that runs short, leaves bits over, or holds an impossible index, enum or reference.
	Misfit Doubt = iota + 1
	// NoActor is an open of something that the packages show to make no actor.
	NoActor
	// Suspect is a bunch that fits, but may do so by chance, since many like it do not.
	Suspect
)

// When bunches are suspect. The figures are our choice, made by reading real captures in every wrong dialect.
const (
	manyMisfits = 2    // the fewest that count as many,
	classShare  = 32   // if they are also one in so many of a class's bunches,
	commonShare = 4    // or one in so many over several classes
	enoughFits  = 32   // to show that a class, or a schema, is good
	memory      = 8192 // bunches, after which the older half is forgotten
)

// Doubts counts which bunches fit, to tell which are [Suspect]. It judges each class in each
// dialect, as a whole and by the forms that its bunches need. A class with too few bunches to
// speak for itself goes by the others. The zero value has seen none.
type Doubts struct {
	dialects      []*dialectCounts
	seen, misfits int
}

type dialectCounts struct {
	dialect Dialect
	all     tallies
	failing [ThingCount + 1]int // the classes that have a misfit in each tally
	classes map[*Class]*tallies
}

// tallies has a tally for the bunches that need each thing's form, and a last one for all bunches.
type tallies [ThingCount + 1]tally

type tally struct{ bunches, misfits int32 }

func (t *tally) add(misfit bool) {
	if t.bunches == memory {
		t.bunches, t.misfits = t.bunches/2, (t.misfits+1)/2
	}
	t.bunches++
	if misfit {
		t.misfits++
	}
}

func (t tally) many(share int32) bool {
	return t.misfits >= manyMisfits && t.misfits*share >= t.bunches
}

// talliesOf yields the positions of the tallies that a body counts in.
func talliesOf(b *Body) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint(b.Used | 1<<ThingCount); rest != 0 && yield(bits.TrailingZeros(rest)); {
			rest &= rest - 1
		}
	}
}

func (d *Doubts) counts(b *Body) (*dialectCounts, *tallies) {
	i := slices.IndexFunc(d.dialects, func(c *dialectCounts) bool { return c.dialect == b.Codec.Dialect })
	if i < 0 {
		i = len(d.dialects)
		d.dialects = append(d.dialects, &dialectCounts{dialect: b.Codec.Dialect, classes: map[*Class]*tallies{}})
	}
	dialect := d.dialects[i]
	class := dialect.classes[b.Class]
	if class == nil {
		class = new(tallies)
		dialect.classes[b.Class] = class
	}
	return dialect, class
}

// Count notes whether a body fits.
func (d *Doubts) Count(b *Body) {
	if b.Class == nil || b.Doubt == NoActor {
		return
	}
	misfit := b.Doubt == Misfit
	if misfit {
		d.misfits++
	}
	// A schema that has read this much without a fault needs no more proof.
	if d.seen++; d.misfits == 0 && d.seen > 8*memory {
		return
	}
	dialect, class := d.counts(b)
	for i := range talliesOf(b) {
		if misfit && class[i].misfits == 0 {
			dialect.failing[i]++
		}
		dialect.all[i].add(misfit)
		class[i].add(misfit)
	}
}

// Mark makes a body that fits [Suspect], if many like it have not.
func (d *Doubts) Mark(b *Body) {
	if d.misfits < manyMisfits || b.Doubt != 0 || b.Class == nil {
		return
	}
	dialect, class := d.counts(b)
	for i := range talliesOf(b) {
		proven := class[i].misfits == 0 && class[i].bunches >= enoughFits
		if class[i].many(classShare) || !proven && dialect.failing[i] > 1 && dialect.all[i].many(commonShare) {
			b.Doubt = Suspect
		}
	}
}

// Sound reports whether the schema is shown to be good: whatever does not fit is rare among others like it that do.
func (d *Doubts) Sound() bool {
	if d.misfits == 0 {
		return true
	}
	neverFits := func(t tally) bool { return t.misfits > 0 && t.misfits == t.bunches }
	oftenFails := func(t tally) bool { return t.many(classShare) }
	for _, dialect := range d.dialects {
		if slices.ContainsFunc(dialect.all[:], neverFits) {
			return false
		}
		for _, class := range dialect.classes {
			if neverFits(class[ThingCount]) || slices.ContainsFunc(class[:], oftenFails) {
				return false
			}
		}
	}
	return d.seen-d.misfits >= enoughFits
}
