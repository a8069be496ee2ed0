package detect

import (
	"cmp"
	"math"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// outcome is how far a bunch reads. A higher one is better.
type outcome uint8

const (
	misfit outcome = iota
	unread         // in part, for want of a class or a form
	odd            // to its last bit, but with a value that is unlikely
	whole
)

// score is how well some bunches read.
type score struct{ whole, likely, misfits int }

func (s *score) add(o outcome, n int) {
	switch o {
	case misfit:
		s.misfits += n
	case whole:
		s.likely += n
		fallthrough
	case odd:
		s.whole += n
	case unread:
	}
}

func (s score) compare(other score) int { return cmp.Or(s.whole-other.whole, s.likely-other.likely) }

// reading is one bunch in a trial.
type reading struct {
	*exhibit
	codec   *actor.Codec
	class   *actor.Class
	outcome outcome
	used    actor.Things
}

// trial is some evidence, read under one set of rules and in one dialect.
type trial struct {
	*evidence
	library *library.Library
	dialect actor.Dialect
	score
	readings []reading // of the bunches whose class is known, the shortest first
	opens    int       // that make an actor
	channels []Channel
	store    *actor.Store
}

// try reads e. Of the channels without an open, it looks for the classes of at most the busiest few.
func try(e *evidence, packages *library.Library, dialect actor.Dialect, busiest int) *trial {
	t := &trial{evidence: e, library: packages, dialect: dialect, store: new(actor.Store)}
	catalog := actor.Compile(actor.Build{Engine: packages.Rules().Engine}, nil, packages)
	codecs := map[*[]actor.Use]*actor.Codec{}
	var orphans []*life
	for _, l := range e.lives {
		if codecs[l.uses] == nil {
			codecs[l.uses] = &actor.Codec{Catalog: catalog, Numbers: packages.Numbers(*l.uses), Dialect: dialect}
		}
		if l.orphaned() {
			orphans = append(orphans, l)
			continue
		}
		open := reading{exhibit: &l.bunches[0], codec: codecs[l.uses]}
		switch body, _ := t.body(&open, dialect); {
		case body != nil && body.Doubt == actor.NoActor:
			t.take(l.bunches[:1], open.codec, nil)
		case body != nil && body.Class != nil:
			t.opens++
			t.take(l.bunches, open.codec, body.Class)
		}
	}
	slices.SortStableFunc(orphans, func(a, b *life) int { return len(b.bunches) - len(a.bunches) })
	for _, l := range orphans[:min(len(orphans), busiest)] {
		t.classify(l, codecs[l.uses], busiest == everyChannel)
	}
	slices.SortFunc(t.channels, func(a, b Channel) int { return a.Channel - b.Channel })
	slices.SortStableFunc(t.readings, func(a, b reading) int { return a.Bits - b.Bits })
	return t
}

// How many channels without an open count: while rules are compared, and for the result.
const (
	busyChannels = 24
	everyChannel = math.MaxInt
)

func (t *trial) take(bunches []exhibit, codec *actor.Codec, class *actor.Class) {
	for i := range bunches {
		r := reading{exhibit: &bunches[i], codec: codec, class: class}
		r.outcome, r.used = t.read(&r, t.dialect)
		t.add(r.outcome, 1)
		t.readings = append(t.readings, r)
	}
}

// body reads a bunch in a dialect. The result is valid until the next reading.
func (t *trial) body(r *reading, dialect actor.Dialect) (*actor.Body, error) {
	t.store.Reset()
	r.codec.Dialect = dialect // the trial's codecs are its own
	payload := r.Payload()
	return r.codec.Read(&payload, &r.Bunch, r.class, r.layout, t.store)
}

func (t *trial) read(r *reading, dialect actor.Dialect) (outcome, actor.Things) {
	body, err := t.body(r, dialect)
	switch {
	case body == nil:
		return unread, 0
	case body.Doubt != 0:
		return misfit, body.Used
	case err != nil:
		return unread, body.Used
	case body.Spawn != nil && unlikely(&body.Spawn.Location, nil),
		slices.ContainsFunc(body.Changes, func(c actor.Change) bool { return unlikely(&c.Value, body.Numbers()) }):
		return odd, body.Used
	}
	return whole, body.Used
}

// unlikely reports whether a value holds an object that no file has, or a number that looks like other bits read as a float.
func unlikely(v *actor.Value, numbers actor.Numbers) bool {
	wild := func(x float64) bool { return x != 0 && !(math.Abs(x) > 1e-20 && math.Abs(x) < 1e20) }
	switch v.Kind() {
	case actor.IsObject:
		return numbers.Path(int(v.Int())) == ""
	case actor.IsFloat:
		return wild(v.Float())
	case actor.IsTriple:
		xyz := v.Triple()
		return slices.ContainsFunc(xyz[:], wild)
	default:
		return slices.ContainsFunc(v.Parts(), func(part actor.Value) bool { return unlikely(&part, numbers) })
	}
}

// complete reports whether nothing is left to find.
func (t *trial) complete() bool { return t.whole == t.bunches }

// changed returns the things whose forms in dialect are not the trial's.
func (t *trial) changed(dialect actor.Dialect) (things actor.Things) {
	for thing := range actor.ThingCount {
		if dialect[thing] != t.dialect[thing] {
			things |= 1 << thing
		}
	}
	return things
}

// scoreOf returns the score that t would have in another dialect. Only the bunches that
// need a changed form are read again, and none once fewer than atLeast can read whole.
func (t *trial) scoreOf(dialect actor.Dialect, atLeast int) score {
	things := t.changed(dialect)
	if things.Has(actor.Objects) { // on which every class depends
		return try(t.evidence, t.library, dialect, busyChannels).score
	}
	s, mendable := t.score, 0
	for i := range t.readings {
		if r := &t.readings[i]; r.used&things != 0 && r.outcome < odd {
			mendable++
		}
	}
	for i := 0; i < len(t.readings) && s.whole+mendable >= atLeast; i++ {
		r := &t.readings[i]
		if r.used&things == 0 {
			continue
		}
		if r.outcome < odd {
			mendable--
		}
		outcome, _ := t.read(r, dialect)
		s.add(r.outcome, -1)
		s.add(outcome, 1)
	}
	if s.whole+mendable < atLeast {
		return score{}
	}
	return s
}

// in returns t in another dialect.
func (t *trial) in(dialect actor.Dialect) *trial {
	return try(t.evidence, t.library, dialect, busyChannels)
}

// under returns t under other rules.
func (t *trial) under(changes ...option) *trial {
	return try(t.evidence, library.New(t.library.Folder, with(t.library.Rules(), changes...)), t.dialect, busyChannels)
}
