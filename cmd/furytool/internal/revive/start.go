package revive

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
)

// The shape of on_start. The figures are our choice.
const (
	maxLines  = 175 // of the script, without its opening comment and its empty hooks
	manyAlike = 5   // actors of a class from which they are written as a loop
)

// pause is the longest gap within what a server sends at one go. It is our choice.
const pause = 300 * time.Millisecond

// findShared picks the actors that every client gets at JOIN, and that last.
func (w *writer) findShared() {
	fleeting := map[string]bool{}
	for _, c := range w.players {
		for _, a := range c.Actors {
			if a.Role == nil && !a.Placed && a.Closed {
				fleeting[a.Class.Name] = true
			}
		}
	}
	var skipped, unsent []string
	first := w.players[0]
	for _, a := range first.Actors {
		lacks := func(c *match.Conn) bool {
			return !slices.ContainsFunc(c.Actors, func(other *match.Actor) bool { return other.Class.Name == a.Class.Name })
		}
		switch {
		case a.Role != nil:
		case w.onlyInDemos(a):
			unsent = append(unsent, a.Class.Name)
		case a.Placed && slices.ContainsFunc(w.shared, func(other *match.Actor) bool { return other.Archetype == a.Archetype }):
		case a.Placed, !fleeting[a.Class.Name] && w.cameWithTheWorld(a) && !slices.ContainsFunc(w.players, lacks):
			w.shared = append(w.shared, a)
		case !slices.Contains(skipped, a.Class.Name):
			skipped = append(skipped, a.Class.Name)
		}
	}
	if slices.Sort(unsent); unsent != nil {
		w.leftOut = append(w.leftOut, "the actors that a demo has and a client is not sent, of class "+some(slices.Compact(unsent)))
	}
	if skipped != nil {
		w.leftOut = append(w.leftOut, "the actors that come and go, of class "+some(skipped))
	}
}

// cameWithTheWorld reports whether an actor opened at JOIN, or in the unbroken run of opens that a large world takes after it.
func (w *writer) cameWithTheWorld(a *match.Actor) bool {
	actors := a.Conn.Actors
	for i := slices.Index(actors, a); i > 0 && !actors[i].AtJoin(); i-- {
		if actors[i].Opened.At-actors[i-1].Opened.At > pause {
			return false
		}
	}
	return true
}

// sharedValues returns an actor's first values: those that name no actor, or those that do.
func (w *writer) sharedValues(a *match.Actor, references bool) (entries []entry) {
	for _, e := range firstValues(a) {
		// What comes a while after the open is the game's doing.
		later := !e.InOpen && (e.Value.Kind() == actor.IsTriple || e.At-a.Opened.At > pause)
		if namesActors(a.Conn, &e.Value) != references || later && !references || w.isDemoMark(e) {
			continue
		}
		if text, ok := w.value(e.Field, &e.Value, viewpoint{conn: a.Conn}); ok {
			entries = addValue(entries, e, text)
		}
	}
	return entries
}

// start writes on_start in about so many lines.
func (w *writer) start(room int) {
	// Spelling the references first gives names to the actors that need them.
	links := map[*match.Actor][]entry{}
	names := map[*match.Actor]string{}
	for _, a := range w.shared {
		if links[a] = w.sharedValues(a, true); links[a] != nil {
			names[a], _ = w.sharedActor(a)
		}
	}
	if len(w.shared) > 0 {
		w.comment("Every client gets these when it joins, as from frame %d on.", w.shared[0].Opened.Frame)
	}
	var done []*match.Actor
	var skipped []string
	for _, a := range w.shared {
		alike := slices.DeleteFunc(slices.Clone(w.shared), func(other *match.Actor) bool { return other.Class != a.Class || w.kept[other] != "" })
		switch {
		case slices.Contains(done, a):
		case w.kept[a] != "":
			name, _ := w.sharedActor(a)
			w.spawn(name, w.classOf(a), pose(a), w.sharedValues(a, false))
		case len(w.lines) > room*3/4 && len(alike) > 1, len(w.lines) > room:
			done, skipped = append(done, alike...), append(skipped, a.Class.Name)
		case len(alike) >= manyAlike:
			done = append(done, alike...)
			w.spawnAll(alike, room*3/4-len(w.lines))
		default:
			w.spawn("", w.classOf(a), pose(a), w.sharedValues(a, false))
		}
	}
	for _, a := range w.shared {
		w.set(names[a], links[a], "")
	}
	if skipped != nil {
		w.leftOut = append(w.leftOut, "for want of room, the actors of class "+some(skipped))
	}
}

// spawnAll writes many actors of one class as a loop, with as many as there is room for.
func (w *writer) spawnAll(alike []*match.Actor, lines int) {
	var items []string
	room := max(lines, 2) * width * 3 / 4
	for _, a := range alike {
		at := a.Location.Triple()
		first := triple([3]float64{math.Round(at[0]), math.Round(at[1]), math.Round(at[2])})
		if a.Placed {
			first = w.classOf(a)
		}
		values := slices.DeleteFunc(w.sharedValues(a, false), func(e entry) bool { return !a.Placed && strings.EqualFold(e.name, "Location") })
		item := fmt.Sprintf("(%s, {%s})", first, strings.Join(dict(values), ", "))
		if room -= len(item); room < 0 {
			w.leftOut = append(w.leftOut, fmt.Sprintf("for want of room, %d more actors of class %s", len(alike)-len(items), a.Class.Name))
			break
		}
		items = append(items, item)
	}
	w.list("for at, fields in [", items, "]:")
	if alike[0].Placed {
		w.line("    world.spawn(at, fields = fields)")
	} else {
		w.line("    world.spawn(%s, at = at, fields = fields)", quote(alike[0].Class.Name))
	}
}
