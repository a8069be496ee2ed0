package match

import (
	"slices"
	"sort"
	"time"

	"github.com/furytool/furytool/bunch/actor"
)

// How effects are tied to causes. The figures are our choice, made on real matches.
const (
	window    = 600 * time.Millisecond // within which an effect follows its cause
	maxTried  = 400                    // events of one kind
	maxRivals = 48                     // causes that one event is held against
	agreement = 0.75                   // of the pairs, that a source must explain
	fewPairs  = 3                      // that it takes to believe what could be chance
)

// Target is an actor, as one player stands to it.
type Target struct {
	Role   *Role
	Own    bool   // it is the receiver's, and not the causer's
	Shared string // or else, the class of an actor that is nobody's
}

// Effect is a property or a call that follows a cause.
type Effect struct {
	Target
	Field *actor.Field
	Index int
	// ToOthers says that it goes to the other clients, and not to the one that caused it.
	ToOthers bool
	Sample   *Event    // one of Events
	Sources  []*Source // for each argument, or nil where no term gives it
	Events   []*Event  // that the cause explains

	tolerances []float64 // for each argument
	evidence   int
	strong     bool // some of that could hardly be chance
}

type effectKind struct {
	Target
	field string
	index int
}

// targetOf says how the client that has an actor stands to it.
func targetOf(a *Actor) Target {
	if a.Role == nil {
		return Target{Shared: a.Class.Name}
	}
	return Target{Role: a.Role, Own: a.Own}
}

// Causes returns what the players did, in order, each with what followed from it.
func (m *Match) Causes() []*Cause {
	causes, players := m.findCauses(), m.Players()
	var kinds []effectKind
	events := map[effectKind][]*Event{}
	for _, e := range m.Events {
		if e.FromClient || (e.InOpen || m.OnlyCalls) && !e.IsCall() || !slices.Contains(players, e.Actor.Conn) {
			continue
		}
		kind := effectKind{targetOf(e.Actor), e.Field.Name, e.Index}
		if events[kind] == nil {
			kinds = append(kinds, kind)
		}
		if len(events[kind]) < maxTried {
			events[kind] = append(events[kind], e)
		}
	}
	for _, kind := range kinds {
		attribute(kind, events[kind], causes)
	}
	return causes
}

// fits lists the ways in which one argument may come about.
type fits []sourceFit

// sourceFit is kept small, since there is one for most terms of every pair.
type sourceFit struct {
	term    *Term
	altered *Source // if the value is not just the term
	fit
}

func (s *sourceFit) source() Source {
	if s.altered != nil {
		return *s.altered
	}
	return Source{Term: *s.term}
}

func (all fits) of(source *Source) fit {
	for i := range all {
		if all[i].source() == *source {
			return all[i].fit
		}
	}
	return fit{}
}

// pair is an event, and the cause that explains it best, with how each of its arguments may come from that.
type pair struct {
	event   *Event
	sources []fits
	score   int
	strong  bool
}

// pairUp finds the best of the cause's times shortly before an event.
func (k *Cause) pairUp(e *Event, toOthers bool) (pair, bool) {
	var (
		best pair
		time *instance
	)
	end := sort.Search(len(k.times), func(i int) bool { return k.times[i].At > e.At })
	for i, tried := end-1, 0; i >= 0 && e.At-k.times[i].At <= window && tried < maxRivals; i-- {
		one := &k.times[i]
		if (one.conn != e.Actor.Conn) != toOthers || one.Frame > e.Frame {
			continue
		}
		tried++
		if p := one.weigh(e); time == nil || p.score > best.score {
			best, time = p, one
		}
	}
	if time != nil {
		best.sources = time.sourcesOf(e)
	}
	return best, time != nil
}

// weigh says how well one time of a cause explains an event.
func (one *instance) weigh(e *Event) pair {
	p := pair{event: e}
	fields, values := e.Arguments()
	for i := range fields {
		heaviest := differs
		for t := range one.terms {
			if term := &one.terms[t]; term.mayGive(&values[i]) {
				if _, how := term.measure(&fields[i], &values[i], ""); how.holds(nearby) {
					heaviest = max(heaviest, how.weight)
				}
			}
		}
		p.score, p.strong = p.score+max(0, int(heaviest-blank)), p.strong || heaviest == strong
	}
	return p
}

// sourcesOf returns how each of an event's arguments may come from one time of a cause.
func (one *instance) sourcesOf(e *Event) []fits {
	fields, values := e.Arguments()
	all := make([]fits, len(fields))
	for i := range fields {
		for t := range one.terms {
			term := &one.terms[t]
			if !term.mayGive(&values[i]) {
				continue
			}
			switch source, how := term.measure(&fields[i], &values[i], one.player); {
			case how.weight == differs:
			case source == Source{Term: term.Term}:
				all[i] = append(all[i], sourceFit{&term.Term, nil, how})
			default:
				all[i] = append(all[i], sourceFit{&term.Term, new(source), how})
			}
		}
	}
	return all
}

// attribute gives events of one kind to the causes that explain them, the one that explains most first.
// What that leaves over is likely to hold strays of its own, so any further cause needs strong evidence.
// So does one for the world's own actors, whose counters may only keep the same time as a client's.
func attribute(kind effectKind, events []*Event, causes []*Cause) {
	for round := 0; len(events) > 0; round++ {
		var (
			best  *Effect
			cause *Cause
		)
		for _, toOthers := range []bool{false, true} {
			for _, k := range causes {
				has := func(e *Effect) bool { return e.kind() == kind && e.ToOthers == toOthers }
				// Another player's actor changes by what that player does.
				if slices.ContainsFunc(k.Effects, has) || !toOthers && kind.Role != nil && !kind.Own {
					continue
				}
				if e := k.effect(kind, toOthers, events); e != nil && (e.strong || round == 0 && kind.Role != nil) && (best == nil || e.evidence > best.evidence) {
					best, cause = e, k
				}
			}
		}
		if best == nil {
			return
		}
		cause.Effects = append(cause.Effects, best)
		events = slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return slices.Contains(best.Events, e) })
	}
}

func (e *Effect) kind() effectKind { return effectKind{e.Target, e.Field.Name, e.Index} }

// effect returns how events follow from the cause, or nil if they do not.
func (k *Cause) effect(kind effectKind, toOthers bool, events []*Event) *Effect {
	var pairs []pair
	for _, e := range events {
		if p, ok := k.pairUp(e, toOthers); ok {
			pairs = append(pairs, p)
		}
	}
	// A rare event may come close behind a cause of another's, so those that share nothing with theirs do not count against the rest.
	telling := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.strong })
	if len(telling) > 0 && len(telling) >= k.Count/2 && k.Count < maxTried && slices.ContainsFunc(events[0].Field.Members, isText) {
		pairs = telling
	}
	if pairs == nil {
		return nil
	}
	effect := &Effect{Target: kind.Target, Field: events[0].Field, Index: kind.index, ToOthers: toOthers}
	for i := range pairs[0].sources {
		effect.addSource(pairs, i)
	}
	effect.completeVectors(pairs)
	// With no value to go by, a call answers another if each comes just when the other does.
	inStep := mostOf(len(pairs), max(len(events), k.Count)) && mostOf(k.Count, len(events))
	if effect.evidence == 0 && k.Trigger == Calls && events[0].IsCall() && kind.Own && !toOthers && inStep && len(pairs) >= fewPairs {
		effect.evidence, effect.Sources = 1, make([]*Source, len(effect.Sources))
	}
	for _, p := range pairs {
		if effect.explains(p) {
			effect.Events = append(effect.Events, p.event)
		}
	}
	if effect.evidence == 0 || effect.Events == nil {
		return nil
	}
	effect.Sample = effect.Events[0]
	return effect
}

func isText(f actor.Field) bool { return f.Type == actor.String }
