package match

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// toleranceOf returns how far a source may be off from an argument: by a part of how much that varies.
// A server's own physics puts a player near to where its client says, and seldom just there.
func toleranceOf(pairs []pair, argument int) float64 {
	const share = 0.3
	var (
		all  [][3]float64
		mean [3]float64
	)
	for _, p := range pairs {
		_, values := p.event.Arguments()
		all = append(all, coordinates(&values[argument]))
		for axis, x := range all[len(all)-1] {
			mean[axis] += x / float64(len(pairs))
		}
	}
	spread := 0.0
	for _, v := range all {
		spread += distance(v, mean) / float64(len(all))
	}
	return max(nearby, share*spread)
}

// tally counts the pairs in which a source holds.
type tally struct{ agreed, weak, strong int }

func (t *tally) add(source *Source, how fit) {
	t.agreed++
	if how.weight == strong {
		t.strong++
	} else if how.weight == weak || source.Plus != 0 || source.Spelt {
		t.weak++
	}
}

// addSource adds the source that gives the next argument in most pairs, or nil.
func (e *Effect) addSource(pairs []pair, argument int) {
	tallies, distinct, tolerance := map[Source]tally{}, map[string]bool{}, toleranceOf(pairs, argument)
	for _, p := range pairs {
		if fields, values := p.event.Arguments(); len(distinct) < fewPairs {
			distinct[values[argument].Literal(&fields[argument]).String()] = true
		}
		for _, way := range p.sources[argument] {
			if way.holds(tolerance) {
				source := way.source()
				t := tallies[source]
				t.add(&source, way.fit)
				tallies[source] = t
			}
		}
	}
	var (
		best *Source
		most int
	)
	fields, _ := pairs[0].event.Arguments()
	for _, source := range slices.SortedFunc(maps.Keys(tallies), plainestFor(fields[argument].Name)) {
		t := tallies[source]
		// What could be chance counts only if the two values also change together.
		shown := t.strong > 0 || t.weak >= fewPairs && len(distinct) >= fewPairs
		if evidence := 2*t.strong + t.weak; shown && mostOf(t.agreed, len(pairs)) && evidence > most {
			best, most = &source, evidence
		}
		// An argument of the same name that always has the same value is no evidence of an effect, but is part of one.
		if best == nil && t.agreed == len(pairs) && source == (Source{Term: Term{Name: fields[argument].Name, position: source.position}}) {
			best = &source
		}
	}
	e.Sources, e.tolerances, e.evidence = append(e.Sources, best), append(e.tolerances, tolerance), e.evidence+most
	e.strong = e.strong || best != nil && tallies[*best].strong > 0
}

func mostOf(n, all int) bool { return float64(n) >= agreement*float64(all) }

// plainestFor orders the sources of a value: those that change it least, then one of its name, and then the earlier argument.
func plainestFor(name string) func(a, b Source) int {
	oddity := func(s Source) int {
		n := 4 * (len(s.Before) + len(s.After))
		if s.Rate || s.Plus != 0 || s.Spelt || s.Path != "" {
			n += 2
		}
		if !strings.EqualFold(s.Name, name) {
			n++
		}
		return n
	}
	return func(a, b Source) int {
		if order := cmp.Or(oddity(a)-oddity(b), a.position-b.position); order != 0 {
			return order
		}
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
}

// completeVectors gives the arguments beside one axis of a vector its other axes, where nothing
// speaks against that. On flat ground, height never changes, and so shows nothing by itself.
func (e *Effect) completeVectors(pairs []pair) {
	for i, known := range slices.Clone(e.Sources) {
		for axis := 1; known != nil && known.Axis > 0 && axis <= 3; axis++ {
			at, next := i+axis-known.Axis, *known
			if next.Axis = axis; at < 0 || at >= len(e.Sources) || e.Sources[at] != nil {
				continue
			}
			tolerance := 2 * max(e.tolerances[i], e.tolerances[at])
			if mostOf(len(slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.sources[at].of(&next).holds(tolerance) })), len(pairs)) {
				e.Sources[at], e.tolerances[at] = &next, tolerance
			}
		}
	}
}

// explains reports whether at least half of the effect's sources hold in a pair.
func (e *Effect) explains(p pair) bool {
	balance := 0
	for i, source := range e.Sources {
		switch {
		case source == nil:
		case !p.sources[i].of(source).holds(e.tolerances[i]):
			balance--
		default:
			balance++
		}
	}
	return balance >= 0
}
