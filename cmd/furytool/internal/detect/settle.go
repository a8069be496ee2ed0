package detect

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
)

// Settle tries what the packages of p leave open, starting from what p says. dirs is where they are.
// progress hears, again and again, how many bunches read to their last bit so far.
func (r *Result) Settle(source *Memory, p *profile.Profile, dirs []string, progress func(whole, bunches int)) error {
	if r.Strings == "" {
		r.assumeStrings(p.Catalog.Engine)
	}
	var game handshake.Game
	if r.base() != "" {
		base, err := profile.Open(r.base(), profile.Options{})
		if err != nil {
			return err
		}
		game = base.Game
	} else {
		r.describe(&game)
	}
	s := settler{start: p, usual: p.Packages.Folder.Defaults(), tell: progress}
	r.Packages = s.settle(gather(source.datagrams, game, r.ends))
	for _, dir := range dirs {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		r.Packages.dirs = append(r.Packages.dirs, absolute)
	}
	return nil
}

// assumeStrings takes the string form of the files' engine, where the capture shows none.
func (r *Result) assumeStrings(engine int) {
	form := bitstream.Int32
	if engine < 3 {
		form = bitstream.Compact
	}
	r.Strings = form.String()
	r.Builtins = slices.DeleteFunc(r.Builtins, func(name string) bool {
		p, err := profile.Open(name, profile.Options{})
		return err != nil || p.Server.Layout.Strings != form
	})
}

// describe gives a game the layouts that were found.
func (r *Result) describe(game *handshake.Game) {
	game.Codec.Binary = r.Control == "binary"
	for _, l := range r.chosen() {
		layout := l.layout()
		layout.Strings = bitstream.Int32
		if r.Strings == bitstream.Compact.String() {
			layout.Strings = bitstream.Compact
		}
		if l.From != capture.Server.String() {
			game.Client.Layout = layout
		}
		if l.From != capture.Client.String() {
			game.Server.Layout = layout
		}
	}
}

// settler searches the rules and the forms together.
type settler struct {
	start *profile.Profile
	usual library.Rules // of the build
	tell  func(whole, bunches int)
	asked []question
}

func (s *settler) progress(t *trial) {
	if s.tell != nil {
		s.tell(t.whole, t.bunches)
	}
}

// settle finds the rules on the version with the most evidence, and a dialect for each.
func (s *settler) settle(versions []*evidence) *Settled {
	rules := s.start.Packages.Rules()
	rules.Amend = nil
	if len(versions) == 0 {
		versions = []*evidence{{}}
	}
	first := s.search(versions[0], rules)
	settled := &Settled{Forms: []Form{}, Channels: []Channel{}, Faults: []Fault{}}
	first, settled.Rules = s.weighRules(first)
	settled.build = actor.Build{Engine: first.library.Rules().Engine, Overrides: []actor.Override{{Forms: s.usual.Forms}}}
	for i, e := range versions {
		t := first
		if i > 0 {
			t = s.climb(try(e.brief(), first.library, s.start.Catalog.Dialect(e.version), busyChannels))
			t = s.climb(try(e, t.library, t.dialect, busyChannels))
		}
		t = t.temper(settled.build.Dialect(e.version))
		for thing := range actor.ThingCount {
			s.progress(t)
			settled.Forms = append(settled.Forms, t.weigh(thing))
		}
		t = try(e, t.library, t.dialect, everyChannel)
		settled.Bunches, settled.Whole, settled.Misfits = settled.Bunches+t.bunches, settled.Whole+t.whole, settled.Misfits+t.misfits
		settled.Channels, settled.Faults = append(settled.Channels, t.channels...), append(settled.Faults, t.faults()...)
	}
	slices.SortStableFunc(settled.Forms, func(a, b Form) int { return a.Version - b.Version })
	slices.SortFunc(settled.Faults, compareFaults)
	return settled
}

// search returns the best trial of e that it can find.
func (s *settler) search(e *evidence, rules library.Rules) *trial {
	const rounds = 4
	best := s.foundation(e.brief(), rules)
	best = try(e, best.library, best.dialect, busyChannels)
	// The other rules, and the forms, add up one by one.
	for round, improved := 0, true; improved && round < rounds; round++ {
		improved, best = false, s.climb(best)
		s.asked = addQuestions(s.asked, slices.Concat(basicQuestions(rules), s.typeQuestions(best), orderQuestions(best)))
		for _, q := range s.asked {
			for _, o := range q.options {
				s.progress(best)
				if tried := best.under(o); tried.compare(best.score) > 0 {
					best, improved = tried, true
				}
			}
		}
	}
	return best
}

// foundation settles what has to be right before anything reads: the basic rules, and the form of an object's number.
// Every combination is tried, and forms are sought for those in which the most opens make an actor.
func (s *settler) foundation(e *evidence, rules library.Rules) *trial {
	dialect := s.start.Catalog.Dialect(e.version)
	var starts []*trial
	for _, changes := range combinations(basicQuestions(rules)) {
		packages := library.New(s.start.Packages.Folder, with(rules, changes...))
		for _, form := range actor.Objects.Forms() {
			starts = append(starts, try(e, packages, replaced(dialect, actor.Objects, form), busyChannels))
			s.progress(starts[len(starts)-1])
		}
	}
	slices.SortStableFunc(starts, func(a, b *trial) int { return cmp.Or(b.opens-a.opens, b.compare(a.score)) })
	best := starts[0]
	for _, t := range starts {
		if best.complete() || t.opens < starts[0].opens {
			break
		}
		if t = s.climb(t); t.compare(best.score) > 0 {
			best = t
		}
	}
	return best
}

// weighRules goes back to the build's own rule wherever that reads as well, and returns those that are worth stating.
func (s *settler) weighRules(t *trial) (*trial, []Rule) {
	const maxTies = 6
	rules := []Rule{}
	for _, q := range s.asked {
		if back := t.under(q.usual(s.usual)); back.compare(t.score) >= 0 {
			t = back
		}
	}
	for _, q := range s.asked {
		rule := Rule{Key: q.key, Value: q.value(t.library.Rules()), Ties: []string{}}
		if !q.always && rule.Value == q.value(s.usual) {
			continue
		}
		for _, o := range q.options {
			s.progress(t)
			other := q.value(with(t.library.Rules(), o))
			if other != rule.Value && len(rule.Ties) < maxTies && t.under(o).compare(t.score) == 0 {
				rule.Ties = append(rule.Ties, other)
			}
		}
		rules = append(rules, rule)
	}
	return t, rules
}
