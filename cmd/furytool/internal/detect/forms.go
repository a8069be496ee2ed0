package detect

import (
	"fmt"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
)

// Form is what a capture shows of the way that one thing is written.
type Form struct {
	Key     string `json:"key"`               // of [dialect]
	Version int    `json:"version,omitempty"` // that both ends of its connections announce
	Value   string `json:"value"`
	// Tested counts the bunches that need the form, and read to their last bit. It is 0 if they would
	// do so in any form, or if no form convinces; Value is then the build's default, and is not written.
	Tested int `json:"tested"`
	// Next is the best form that does not tie, and Margin how many bunches fewer it reads.
	Next   string `json:"next,omitempty"`
	Margin int    `json:"margin,omitempty"`
	// Frame and Field are those of the shortest bunch that Next cannot read.
	Frame int      `json:"frame,omitempty"`
	Field string   `json:"field,omitempty"`
	Ties  []string `json:"ties"` // other forms that read as well

	thing actor.Thing
	form  actor.Form
}

func replaced(d actor.Dialect, thing actor.Thing, form actor.Form) actor.Dialect {
	d[thing] = form
	return d
}

// climb changes forms for as long as more bunches then read. It takes the greatest gain first,
// which is that of the short bunches, since a long one needs several forms to be right at once.
func (s *settler) climb(t *trial) *trial {
	for !t.complete() {
		s.progress(t)
		dialect, found := t.bestChange()
		if !found {
			dialect, found = t.bestPair()
		}
		if !found {
			break
		}
		next := t.in(dialect)
		if next.compare(t.score) <= 0 { // its channels have other classes
			break
		}
		t = next
	}
	return t
}

// bestChange returns the best dialect that differs from t's in one form, if that is better.
func (t *trial) bestChange() (dialect actor.Dialect, found bool) {
	best := t.score
	for thing := range actor.ThingCount {
		for _, form := range thing.Forms() {
			other := replaced(t.dialect, thing, form)
			if other == t.dialect {
				continue
			}
			if s := t.scoreOf(other, best.whole); s.compare(best) > 0 {
				best, dialect, found = s, other, true
			}
		}
	}
	return dialect, found
}

// bestPair is bestChange for two forms, as is needed where neither thing is ever sent without the other.
// A pair is tried on all bunches only if it mends one of a few that fail.
func (t *trial) bestPair() (dialect actor.Dialect, found bool) {
	const probes = 24
	var failing []*reading
	for i := range t.readings {
		if r := &t.readings[i]; r.outcome < odd && r.class != nil {
			failing = append(failing, r)
		}
	}
	best, tried := t.score, map[actor.Dialect]bool{}
	for i := 0; i < len(failing); i += 1 + len(failing)/probes {
		t.mend(failing[i], t.dialect, 1<<actor.Objects, 2, func(other actor.Dialect) {
			if tried[other] {
				return
			}
			tried[other] = true
			if s := t.scoreOf(other, best.whole); s.compare(best) > 0 {
				best, dialect, found = s, other, true
			}
		})
	}
	return dialect, found
}

// mend yields each dialect in which a bunch reads whole, and that differs from d in at most so many forms, none of them fixed.
func (t *trial) mend(r *reading, d actor.Dialect, fixed actor.Things, changes int, yield func(actor.Dialect)) {
	outcome, used := t.read(r, d)
	if outcome >= odd {
		yield(d)
		return
	}
	for thing := range actor.ThingCount {
		if changes == 0 || !used.Has(thing) || fixed.Has(thing) {
			continue
		}
		for _, form := range thing.Forms() {
			if form != d[thing] {
				t.mend(r, replaced(d, thing, form), fixed|1<<thing, changes-1, yield)
			}
		}
	}
}

// uses counts the bunches that need a form: those that read whole, and those that do not fit.
func (t *trial) uses(thing actor.Thing) (s score) {
	for i := range t.readings {
		if t.readings[i].used.Has(thing) {
			s.add(t.readings[i].outcome, 1)
		}
	}
	return s
}

// temper goes back to the build's own form wherever that reads as well, or wherever the gain may be chance:
// with some form or other, a few bunches that are not understood will always end on their last bit.
func (t *trial) temper(usual actor.Dialect) *trial {
	const convincing = 3 // bunches gained, where others that need the form still fail
	for thing := range actor.ThingCount {
		back := replaced(t.dialect, thing, usual[thing])
		if back == t.dialect {
			continue
		}
		s, uses := t.scoreOf(back, 0), t.uses(thing)
		if s.compare(t.score) >= 0 || uses.misfits > 0 && (t.whole-s.whole < convincing || uses.misfits >= uses.whole) {
			t = t.in(back)
		}
	}
	return t
}

// weigh returns the evidence for t's form of a thing.
func (t *trial) weigh(thing actor.Thing) Form {
	f := Form{Key: thing.String(), Version: t.version, Value: t.dialect[thing].String(), Ties: []string{}, thing: thing, form: t.dialect[thing]}
	var (
		next      actor.Form
		nextScore score
	)
	for _, form := range thing.Forms() {
		if form == f.form {
			continue
		}
		switch s := t.scoreOf(replaced(t.dialect, thing, form), nextScore.whole); {
		case s.compare(t.score) >= 0:
			f.Ties = append(f.Ties, form.String())
		case !next.Known() || s.compare(nextScore) > 0:
			next, nextScore = form, s
		}
	}
	uses := t.uses(thing)
	if !next.Known() || !f.form.Known() || uses.whole <= uses.misfits {
		f.Ties = []string{}
		return f
	}
	f.Tested, f.Next, f.Margin = uses.whole, next.String(), t.whole-nextScore.whole
	other := replaced(t.dialect, thing, next)
	i := slices.IndexFunc(t.readings, func(r reading) bool {
		outcome, _ := t.read(&r, other)
		return r.outcome >= odd && outcome < r.outcome
	})
	if i >= 0 {
		f.Frame, f.Field = t.readings[i].frame, t.fieldWith(&t.readings[i], thing)
	}
	return f
}

// fieldWith returns the class of a bunch, and the first of its fields that needs a thing's form.
func (t *trial) fieldWith(r *reading, thing actor.Thing) string {
	body, _ := t.body(r, t.dialect)
	for _, c := range body.Changes {
		if c.Field.Needs().Has(thing) && (!r.Open || thing != actor.Objects) {
			return body.Class.Name + "." + c.Field.Name
		}
	}
	return fmt.Sprintf("the open of a %s", body.Class.Name)
}
