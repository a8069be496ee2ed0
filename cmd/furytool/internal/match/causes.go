package match

import (
	"cmp"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// Trigger says what kind of thing a cause is.
type Trigger uint8

// The triggers.
const (
	Calls Trigger = iota
	Joins
	Leaves
)

// Cause is something that clients do.
type Cause struct {
	Trigger Trigger
	Field   *actor.Field // the call, if it is one
	Role    *Role        // on which that is made
	Count   int
	First   Moment
	Clock   string // the argument that counts the client's seconds, or ""
	Effects []*Effect

	times []instance
}

// instance is one time that a cause came about.
type instance struct {
	Moment
	conn   *Conn
	player string // its name
	terms  []term
}

func (m *Match) findCauses() []*Cause {
	joins, leaves := &Cause{Trigger: Joins}, &Cause{Trigger: Leaves}
	all := []*Cause{joins, leaves}
	for _, c := range m.Players() {
		var options []term
		for _, option := range c.Login.Options() {
			if strings.EqualFold(option.Name, "Name") {
				options = append(options, term{Term: Term{Name: option.Name}, value: actor.TextOf(option.Value)})
			}
		}
		joins.add(instance{c.Joined, c, "", options})
		if c.Left {
			leaves.add(instance{c.Last, c, "", options})
		}
		for _, calls := range callsOf(c) {
			first := calls[0]
			i := slices.IndexFunc(all, func(k *Cause) bool { return k.Field != nil && k.Field.Name == first.Field.Name })
			if i < 0 {
				i, all = len(all), append(all, &Cause{Field: first.Field, Role: first.Actor.Role})
			}
			all[i].addCalls(calls, m.Name(c))
		}
	}
	for _, k := range all {
		slices.SortStableFunc(k.times, func(a, b instance) int { return cmp.Compare(a.At, b.At) })
	}
	return all
}

// callsOf returns a client's calls, by function.
func callsOf(c *Conn) (all [][]*Event) {
	for _, a := range c.Actors {
		for _, e := range a.Events {
			if !e.FromClient || !e.IsCall() {
				continue
			}
			i := slices.IndexFunc(all, func(calls []*Event) bool { return calls[0].Field == e.Field })
			if i < 0 {
				i, all = len(all), append(all, nil)
			}
			all[i] = append(all[i], e)
		}
	}
	return all
}

func (k *Cause) add(one instance) {
	if k.Count++; k.Count == 1 {
		k.First = one.Moment
	}
	k.times = append(k.times, one)
}

func (k *Cause) addCalls(calls []*Event, player string) {
	clock := clockOf(calls)
	if clock != actor.None {
		k.Clock = calls[0].Field.Members[clock].Name
	}
	var previous *Event
	tried := calls[:min(len(calls), 4*maxTried)]
	for _, e := range tried {
		k.add(instance{e.Moment, e.Actor.Conn, player, termsOf(e, previous, clock)})
		previous = e
	}
	k.Count += len(calls) - len(tried)
}
