package rules

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
)

// maxTimers bounds what a peer can make us remember by repeating a trigger.
const maxTimers = 1024

// Runner runs the rules of one end of one connection. Tell it what the peer sends;
// then, and at [Runner.Deadline], take what [Runner.Next] yields.
type Runner struct {
	Rules  []Rule
	Names  Names
	timers []timer
}

// Firing is a rule whose time has come.
type Firing struct {
	Rule    *Rule
	Trigger *Trigger
	Last    bool // it will not repeat
}

// timer is a rule that has yet to fire, or to fire again.
type timer struct {
	Firing
	at    time.Time
	fired int
}

// Heard starts the rules that a control message matches.
func (r *Runner) Heard(now time.Time, m *control.Message) { r.start(now, &Trigger{Message: *m}) }

// Called starts the rules that a call matches.
func (r *Runner) Called(now time.Time, codec *actor.Codec, call *actor.Change) {
	if !slices.ContainsFunc(r.Rules, func(rule Rule) bool { return strings.EqualFold(rule.On, call.Field.Name) }) {
		return // which spares most calls their spelling
	}
	t := &Trigger{Message: control.Message{Name: call.Field.Name}, args: completed(codec, call)}
	for _, arg := range t.args.Items {
		t.Fields = append(t.Fields, control.Field{Name: arg.Name, Value: arg.String()})
	}
	r.start(now, t)
}

// completed returns a call's arguments in text, with a zero for each absent one.
func completed(codec *actor.Codec, c *actor.Change) literal.Value {
	typed := codec.Complete(c.Field, &c.Value)
	args := typed.Literal(c.Field)
	for _, m := range c.Field.Members {
		if m.Type == actor.Name && args.Get(m.Name).Kind == literal.None {
			args.Items = append(args.Items, literal.Value{Kind: literal.Text, Name: m.Name, Text: "None"})
		}
	}
	return args
}

func (r *Runner) start(now time.Time, t *Trigger) {
	for i := range r.Rules {
		rule := &r.Rules[i]
		if !rule.matches(&r.Names, t) || len(r.timers) >= maxTimers {
			continue
		}
		if rule.Every > 0 { // a second trigger restarts the repeats
			r.timers = slices.DeleteFunc(r.timers, func(t timer) bool { return t.Rule == rule })
		}
		r.schedule(timer{Firing: Firing{Rule: rule, Trigger: t}, at: now.Add(rule.After)})
	}
}

// schedule puts a timer after all that are due no later.
func (r *Runner) schedule(t timer) {
	r.timers = slices.Insert(r.timers, sort.Search(len(r.timers), func(i int) bool { return r.timers[i].at.After(t.at) }), t)
}

// Deadline returns when a rule is next due, or the zero time.
func (r *Runner) Deadline() time.Time {
	if len(r.timers) == 0 {
		return time.Time{}
	}
	return r.timers[0].at
}

// Next returns a rule that is due at now, if one is.
func (r *Runner) Next(now time.Time) (Firing, bool) {
	if len(r.timers) == 0 || r.timers[0].at.After(now) {
		return Firing{}, false
	}
	t := r.timers[0]
	r.timers = slices.Delete(r.timers, 0, 1)
	t.fired++
	if t.Last = t.Rule.Every == 0 || t.fired == t.Rule.Times; !t.Last {
		// Keep the rhythm, but do not make up for a stall with a burst.
		t.at = t.at.Add((now.Sub(t.at)/t.Rule.Every + 1) * t.Rule.Every)
		r.schedule(t)
	}
	return t.Firing, true
}
