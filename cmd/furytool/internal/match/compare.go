package match

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/profile"
)

// Difference is one way in which a session is unlike another.
type Difference struct {
	Kind   string   `json:"kind"`           // stage, class, property, call, value or order
	Only   string   `json:"only,omitempty"` // the side that has it: want or got
	Class  string   `json:"class,omitempty"`
	Whose  string   `json:"whose,omitempty"` // own or other, for a player's actor
	Fields []string `json:"fields,omitempty"`
	Frame  int      `json:"frame,omitempty"` // where that side first has it
	Text   string   `json:"text"`

	rank int
}

// Comparison is how two sessions differ, the likeliest cause of trouble first.
type Comparison struct {
	// Count is how many of the differences are something that one side lacks. Values, order, and calls
	// that seem to come of having more players are only for information.
	Count       int          `json:"count"`
	Differences []Difference `json:"differences"`
}

// The order of differences. Within each, what got lacks comes before what it adds.
const (
	rankStage = 2 * iota
	rankClassAtJoin
	rankProperty
	rankServerCall
	rankClientCall
	rankLaterClass
	rankCompany
	rankValue
	rankOrder
)

// group is the actors of one class that clients stand alike to.
type group struct{ class, whose string }

func (g group) String() string {
	return map[string]string{"": "", "own": "the client's own ", "other": "another player's "}[g.whose] + g.class
}

func groupOf(a *Actor) group {
	switch {
	case a.Role == nil:
		return group{a.Class.Name, ""}
	case a.Own:
		return group{a.Class.Name, "own"}
	}
	return group{a.Class.Name, "other"}
}

// fieldUse is how one field was used in a group.
type fieldUse struct {
	first  *Event
	opens  int    // that carried it, or were followed by it at once
	value  string // its only one, unless it varies
	varies bool
}

// summary is a session by class and field.
type summary struct {
	*Match
	name   string
	ignore profile.Names
	groups []group
	actors map[group][]*Actor
	fields map[group]map[string]*fieldUse
	calls  []*Event // the first of each, from each end
	causes func() []*Cause
}

func summarise(m *Match, name string, ignore profile.Names) *summary {
	s := &summary{Match: m, name: name, ignore: ignore, causes: sync.OnceValue(m.Causes), actors: map[group][]*Actor{}, fields: map[group]map[string]*fieldUse{}}
	for _, c := range m.Conns {
		for _, a := range c.Actors {
			g := groupOf(a)
			if ignore.Has(g.class) {
				continue
			}
			if s.actors[g] == nil {
				s.groups, s.fields[g] = append(s.groups, g), map[string]*fieldUse{}
			}
			s.actors[g] = append(s.actors[g], a)
			s.addFields(a, s.fields[g])
		}
	}
	return s
}

func (s *summary) addFields(a *Actor, uses map[string]*fieldUse) {
	carried := map[string]bool{}
	for _, e := range a.Events {
		if s.ignore.Has(e.Field.Name) {
			continue
		}
		if e.IsCall() {
			if !s.hasCall(e) {
				s.calls = append(s.calls, e)
			}
			continue
		}
		value := e.Spell()
		u := uses[e.Field.Name]
		if u == nil {
			u = &fieldUse{first: e}
			uses[e.Field.Name] = u
		}
		if value != "None" { // as a reference is until its actor is open
			u.value = cmp.Or(u.value, value)
			u.varies = u.varies || u.value != value
		}
		if e.InOpen && !carried[e.Field.Name] || e.IsFirst() && e.Value.Kind() == actor.IsActor && !carried[e.Field.Name] {
			carried[e.Field.Name] = true
			u.opens++
		}
	}
}

// Spell returns an event's value so that it can be compared between connections: with paths for objects, and classes for actors.
func (e *Event) Spell() string { return e.Actor.Conn.Spell(e.Field, &e.Value) }

// Spell is [Event.Spell] for any value on the connection.
func (c *Conn) Spell(f *actor.Field, value *actor.Value) string {
	plain := value.Clone()
	plain.References(func(ref *actor.Value) {
		switch target := c.Target(ref); {
		case target != nil:
			*ref = actor.TextOf(groupOf(target).String())
		case ref.Kind() == actor.IsActor:
			*ref = actor.TextOf("None")
		case c.Path(int(ref.Int())) != "":
			*ref = actor.TextOf(c.Path(int(ref.Int())))
		}
	})
	return plain.Literal(f).String()
}

func (s *summary) hasCall(e *Event) bool {
	return slices.ContainsFunc(s.calls, func(other *Event) bool { return other.Field.Name == e.Field.Name && other.FromClient == e.FromClient })
}

// ofClass returns the groups of a class.
func (s *summary) ofClass(class string) []group {
	return slices.DeleteFunc(slices.Clone(s.groups), func(g group) bool { return g.class != class })
}

// counterpart returns the group that stands for another session's. A class that is not known to come with a player stands for any.
func (s *summary) counterpart(g group) (group, bool) {
	all := s.ofClass(g.class)
	if i := slices.IndexFunc(all, func(own group) bool { return own == g }); i >= 0 {
		return all[i], true
	}
	if len(all) > 0 && (g.whose == "" || all[0].whose == "") {
		return all[0], true
	}
	return group{}, false
}

func (m *Match) stage() (furthest control.Stage) {
	for _, c := range m.Conns {
		if furthest = max(furthest, c.Stage); len(c.Actors) > 0 {
			return control.StageJoin
		}
	}
	return furthest
}

// hadCompany reports whether any client was on the server together with another.
func (s *summary) hadCompany() bool {
	return slices.ContainsFunc(s.groups, func(g group) bool { return g.whose == "other" }) ||
		slices.ContainsFunc(s.Players(), func(c *Conn) bool { return len(s.Company(c, c.Joined.At, c.Last.At-settling/2)) > 0 })
}

// Compare says what want's server and clients do that got's do not, and the other way round. It leaves out the classes and fields that are named in ignore.
func Compare(want, got *Match, ignore profile.Names) *Comparison {
	a, b := summarise(want, "want", ignore), summarise(got, "got", ignore)
	all := []Difference{}
	if want.stage() != got.stage() {
		all = append(all, Difference{Kind: "stage", Text: fmt.Sprintf("the handshake gets as far as %v in want, and %v in got", want.stage(), got.stage())})
	}
	all = append(all, a.only(b, 0)...)
	all = append(all, b.only(a, 1)...)
	count := len(slices.DeleteFunc(slices.Clone(all), func(d Difference) bool { return d.rank >= rankCompany }))
	all = append(all, a.values(b)...)
	if x, y := a.order(b), b.order(a); x != y {
		all = append(all, Difference{Kind: "order", rank: rankOrder, Text: fmt.Sprintf("at JOIN want opens %s; got opens %s", x, y)})
	}
	slices.SortStableFunc(all, func(x, y Difference) int { return x.rank - y.rank })
	return &Comparison{count, all}
}

// only returns what s has and other lacks.
func (s *summary) only(other *summary, later int) (all []Difference) {
	for i, g := range s.groups {
		first := s.actors[g][0]
		d := Difference{Only: s.name, Class: g.class, Whose: g.whose, Frame: first.Opened.Frame}
		counterpart, ok := other.counterpart(g)
		switch absent := len(other.ofClass(g.class)) == 0; {
		case ok:
			if d.Fields = s.carriedOnly(g, other.fields[counterpart]); d.Fields == nil {
				continue
			}
			d.Kind, d.rank = "property", rankProperty
			d.Text = fmt.Sprintf("%s never sends %s of %v, which %s's opens carry", other.name, strings.Join(d.Fields, ", "), g, s.name)
		case absent && slices.ContainsFunc(s.groups[:i], func(earlier group) bool { return earlier.class == g.class }):
			continue
		case !absent && g.whose == "other" && !other.hadCompany():
			continue
		case first.AtJoin() && !first.Closed || g.whose != "":
			d.Kind, d.rank = "class", rankClassAtJoin
			d.Text = fmt.Sprintf("%s never opens %v, which %s does%s", other.name, g, s.name, carrying(first))
		default:
			d.Kind, d.rank = "class", rankLaterClass
			d.Text = fmt.Sprintf("%s never opens %v, which comes and goes in %s", other.name, g, s.name)
		}
		d.rank += later
		all = append(all, d)
	}
	return append(all, s.callsOnly(other, later)...)
}

// carrying names the first few properties of an open.
func carrying(a *Actor) string {
	const shown = 5
	var names []string
	for _, e := range a.Events {
		if e.InOpen && !slices.Contains(names, e.Field.Name) {
			names = append(names, e.Field.Name)
		}
	}
	if len(names) > shown {
		names = append(names[:shown], "more")
	}
	if names == nil {
		return ""
	}
	return ", with " + strings.Join(names, ", ")
}

// carriedOnly returns the properties that all of a group's opens carry, and that the other session never sends.
// A number that varies is left out, since it may only happen to be at its default there.
func (s *summary) carriedOnly(g group, other map[string]*fieldUse) (names []string) {
	for name, u := range s.fields[g] {
		isNumber := slices.Contains([]actor.Kind{actor.IsInt, actor.IsFloat, actor.IsTriple}, u.first.Value.Kind()) && u.first.Field.Type != actor.Enum
		if u.opens == len(s.actors[g]) && other[name] == nil && (!u.varies || !isNumber) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *summary) callsOnly(other *summary, later int) (all []Difference) {
	for _, e := range s.calls {
		if other.hasCall(e) || len(other.ofClass(e.Actor.Class.Name)) == 0 {
			continue
		}
		d := Difference{Kind: "call", Only: s.name, Class: e.Actor.Class.Name, Frame: e.Frame, rank: rankServerCall + later}
		why := ""
		if e.FromClient {
			d.rank = rankClientCall + later
		} else if len(other.Players()) < len(s.Players()) && s.comesOfCompany(e) {
			d.rank, why = rankCompany, ", perhaps only since it has more players"
		}
		i := slices.IndexFunc(all, func(earlier Difference) bool { return earlier.Class == d.Class && earlier.rank == d.rank })
		if i < 0 {
			i, all = len(all), append(all, d)
		}
		all[i].Fields = append(all[i].Fields, e.Field.Name)
		caller := map[bool]string{false: "server calls", true: "clients call"}[e.FromClient]
		all[i].Text = fmt.Sprintf("only %s's %s %s on %s%s", s.name, caller, strings.Join(all[i].Fields, ", "), d.Class, why)
	}
	return all
}

// comesOfCompany reports whether a server's call answers no client's, and misses some players.
func (s *summary) comesOfCompany(call *Event) bool {
	same := func(e *Event) bool { return e.Field.Name == call.Field.Name }
	answers := func(k *Cause) bool {
		return k.Trigger == Calls && slices.ContainsFunc(k.Effects, func(e *Effect) bool { return same(e.Sample) })
	}
	missed := func(c *Conn) bool {
		return !slices.ContainsFunc(c.Actors, func(a *Actor) bool { return slices.ContainsFunc(a.Events, same) })
	}
	return slices.ContainsFunc(s.Players(), missed) && !slices.ContainsFunc(s.causes(), answers)
}

// values returns the properties that have one value throughout s, and another throughout other.
func (s *summary) values(other *summary) (all []Difference) {
	for _, g := range s.groups {
		counterpart, _ := other.counterpart(g)
		d := Difference{Kind: "value", Class: g.class, Whose: g.whose, rank: rankValue}
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(s.fields[g])) {
			u, v := s.fields[g][name], other.fields[counterpart][name]
			if v == nil || u.varies || v.varies || u.value == v.value || u.opens == 0 || u.first.Value.Kind() == actor.IsTriple || s.stock.PlayerName.Has(name) {
				continue
			}
			d.Fields, parts = append(d.Fields, name), append(parts, fmt.Sprintf("%s is %.40q in want and %.40q in got", name, u.value, v.value))
		}
		if d.Text = fmt.Sprintf("of %v, %s", g, strings.Join(parts, "; ")); parts != nil {
			all = append(all, d)
		}
	}
	return all
}

// order lists the classes that the first player got at JOIN, of those that the other session's did too.
func (s *summary) order(other *summary) string {
	atJoin := func(s *summary) (classes []string) {
		for _, c := range s.Players()[:min(1, len(s.Players()))] {
			for _, a := range c.Actors {
				if a.AtJoin() && !a.Closed && !slices.Contains(classes, a.Class.Name) {
					classes = append(classes, a.Class.Name)
				}
			}
		}
		return classes
	}
	theirs := atJoin(other)
	return strings.Join(slices.DeleteFunc(atJoin(s), func(class string) bool { return !slices.Contains(theirs, class) }), ", ")
}
