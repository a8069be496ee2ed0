package revive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
)

const velocityHelper = `def velocity(client, call, where, time):
    # The server runs no physics, so a speed is worked out from the client's last two places.
    was, then = client.state.get(call, (where, time))
    client.state[call] = (where, time)
    return [(a - b) / (time - then) if time > then else 0 for a, b in zip(where, was)]`

// hooks writes those that do something, and returns the other calls.
func (w *writer) hooks() (idle []*match.Cause) {
	for _, k := range w.causes {
		switch {
		case k.Trigger != match.Calls:
		case !isName("on_" + k.Field.Name):
			w.leftOut = append(w.leftOut, "the call "+k.Field.Name+", whose name cannot be a hook's")
		case k.Effects == nil && w.guesses(k) == nil:
			idle = append(idle, k)
		default:
			w.block(fmt.Sprintf("def on_%s(client, actor, args)", k.Field.Name), func() {
				w.comment("%s, first in frame %d", signature(k.Field), k.First.Frame)
				w.effects(k)
			})
		}
	}
	if slices.ContainsFunc(w.lines, func(line string) bool { return strings.HasPrefix(line, "    speed = velocity(") }) {
		w.blank()
		w.line("%s", velocityHelper)
	}
	w.stockHooks()
	return idle
}

func (w *writer) emptyHooks(idle []*match.Cause) {
	if w.blank(); idle != nil {
		w.comment("Clients also make these calls. The capture shows nothing that follows from them.")
	}
	for _, k := range idle {
		w.block(fmt.Sprintf("def on_%s(client, actor, args)", k.Field.Name), func() { w.comment("%s, first in frame %d", signature(k.Field), k.First.Frame) })
	}
}

// effects writes what follows from a cause.
func (w *writer) effects(k *match.Cause) {
	w.speed(k)
	type audience struct {
		target string
		to     string
	}
	var order []audience
	sets := map[audience][]entry{}
	for _, e := range k.Effects {
		twin := slices.IndexFunc(k.Effects, func(other *match.Effect) bool {
			return other.ToOthers != e.ToOthers && other.Field.Name == e.Field.Name && other.Index == e.Index && other.Role == e.Role && other.Shared == e.Shared
		})
		switch toAll := twin >= 0; {
		case toAll && !e.ToOthers, k.Trigger == match.Joins && (!e.ToOthers || !e.Sample.IsCall()):
		case e.Sample.IsCall() && w.echoesChat(k, e):
			args, _ := w.arguments(k, e)
			w.comment("Guess: every client is told, as the speaker is in frame %d.", e.Sample.Frame)
			w.toOthers(true, func() { w.call(w.stateOf("other")(e.Role), e.Field.Name, args, "") })
		case e.Sample.IsCall():
			w.effectCall(k, e, toAll)
		case e.Sources[0] != nil && (!e.ToOthers || !e.Own):
			who := audience{w.targetOf(k, e), ""}
			if !toAll && e.ToOthers {
				who.to = ", skip = client"
			} else if !toAll && e.Role != nil {
				who.to = ", to = client"
			}
			if value, ok := w.source(k, e.Sources[0]); ok && who.target != "" {
				if sets[who] == nil {
					order = append(order, who)
					w.comment("Guess: this becomes a property, as in frame %d.", e.Sample.Frame)
				}
				sets[who] = addValue(sets[who], e.Sample, value)
			}
		}
	}
	for _, who := range order {
		w.set(who.target, sets[who], who.to)
	}
	for _, guess := range w.guesses(k) {
		guess()
	}
}

// speed writes the line that works out a rate, if an effect needs one.
func (w *writer) speed(k *match.Cause) {
	if rate := rateIn(k); rate != nil {
		clock := "world.time"
		if k.Clock != "" {
			clock = given(k.Clock)
		}
		w.line("speed = velocity(client, %s, %s, %s)", quote(k.Field.Name), given(rate.Name), clock)
	}
}

// rateIn returns the first source of a cause that is a rate, or nil.
func rateIn(k *match.Cause) *match.Source {
	for _, e := range k.Effects {
		if i := slices.IndexFunc(e.Sources, func(s *match.Source) bool { return s != nil && s.Rate }); i >= 0 {
			return e.Sources[i]
		}
	}
	return nil
}

// targetOf spells the causer's or the world's actor that an effect is on, or returns "".
func (w *writer) targetOf(k *match.Cause, e *match.Effect) string {
	switch e.Role {
	case nil:
		name, _ := w.sharedActor(e.Sample.Actor)
		return name
	case k.Role:
		return "actor"
	}
	return w.stateOf("client")(e.Role)
}

// source spells a value that comes from a cause. It reports false if that would give away something private.
func (w *writer) source(k *match.Cause, s *match.Source) (string, bool) {
	text := given(s.Name)
	switch {
	case k.Trigger != match.Calls:
		text = option(s.Name)
	case s.Rate && s.Name != rateIn(k).Name:
		return "", false
	case s.Rate:
		text = "speed"
	}
	for step := range strings.SplitSeq(s.Path, ".") {
		if step != "" {
			text += "[" + quote(step) + "]"
		}
	}
	switch {
	case s.Axis > 0:
		text += fmt.Sprintf("[%d]", s.Axis-1)
	case s.Plus > 0:
		text += fmt.Sprint(" + ", s.Plus)
	case s.Plus < 0:
		text += fmt.Sprint(" - ", -s.Plus)
	case s.Spelt:
		text = "str(" + text + ")"
	}
	return w.around(s.Before, text, s.After), true
}

// around spells a text with what the server put around it. A player's name there becomes the causer's, and what else is private goes.
func (w *writer) around(before, text, after string) string {
	spell := func(around string) (parts []string) {
		for i, part := range strings.Split(around, match.Speaker) {
			if i > 0 {
				parts = append(parts, option(w.nameOption()))
			}
			if part != "" && !w.secrets.in(part) {
				parts = append(parts, quote(part))
			}
		}
		return parts
	}
	return strings.Join(slices.Concat(spell(before), []string{text}, spell(after)), " + ")
}

func (w *writer) effectCall(k *match.Cause, e *match.Effect, toAll bool) {
	args, unsure := w.arguments(k, e)
	how := "the server answers"
	if e.ToOthers {
		how = "the other clients are told"
	}
	if toAll {
		how = "every client is told"
	}
	if unsure != nil {
		how += ", and " + some(unsure) + " may be left out"
	}
	if k.Trigger == match.Joins {
		w.blank()
	}
	w.comment("Guess: %s, as in frame %d.", how, e.Sample.Frame)
	on := w.targetOf(k, e)
	switch {
	case on == "":
	case !e.ToOthers && e.Role != nil:
		w.call(on, e.Field.Name, args, "")
	case !e.ToOthers:
		w.call(on, e.Field.Name, args, ", to = client")
	default:
		w.toOthers(toAll, func() {
			if e.Own {
				w.call(w.stateOf("other")(e.Role), e.Field.Name, args, "")
			} else {
				w.call(on, e.Field.Name, args, ", to = other")
			}
		})
	}
}

// toOthers writes a loop over the other clients, or over all.
func (w *writer) toOthers(all bool, body func()) {
	w.block("for other in world.clients", func() {
		if all {
			body()
		} else {
			w.block("if other != client", body)
		}
	})
}

// arguments spells those of an effect, and names the ones for which there is neither a source nor a usual value.
func (w *writer) arguments(k *match.Cause, e *match.Effect) (args []entry, unsure []string) {
	for i := range e.Field.Members {
		f := &e.Field.Members[i]
		text, ok := "", false
		if e.Sources[i] != nil {
			text, ok = w.source(k, e.Sources[i])
		}
		if !ok {
			text, ok = w.usual(e, i)
		}
		if !ok {
			unsure = append(unsure, f.Name)
		} else if text != "None" {
			args = append(args, entry{f.Name, text})
		}
	}
	return args, unsure
}

// usual returns the value that an argument of an effect mostly has.
func (w *writer) usual(e *match.Effect, argument int) (string, bool) {
	counts := map[string]int{}
	for _, event := range e.Events {
		from := viewpoint{conn: event.Actor.Conn, own: w.stateOf("client")}
		if e.ToOthers {
			from.own, from.other = w.stateOf("other"), from.own
		}
		value := event.Value.Part(argument)
		text, ok := w.value(&e.Field.Members[argument], value, from)
		if value.Kind() == actor.Absent {
			text, ok = "None", true
		}
		if counts[text]++; ok && 2*counts[text] > len(e.Events) {
			return text, true
		}
	}
	return "", false
}
