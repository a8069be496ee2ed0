package revive

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// writer writes the script of a match.
type writer struct {
	text
	*match.Match
	profile *profile.Profile
	players []*match.Conn
	causes  []*match.Cause
	secrets *secrets

	shared   []*match.Actor // the first player's actors that on_start makes
	names    namer
	roles    map[*match.Role]string
	kept     map[*match.Actor]string // the keys in world.state of those that something refers to
	leftOut  []string
	withheld []string // the fields whose values may be private
	notes    []string
}

// FromCapture writes a server that does what the recorded one did, as far as a match shows that.
func FromCapture(m *match.Match, p *profile.Profile, place Place) (*Result, error) {
	w := &writer{Match: m, profile: p, players: m.Players(), names: namer{}, roles: map[*match.Role]string{}, kept: map[*match.Actor]string{}}
	if len(w.players) == 0 {
		return nil, errors.New("no client in the capture is sent an actor whose class is known; to go by the packages alone, leave the capture out")
	}
	// A connection whose start was recorded shows the most.
	if whole := slices.DeleteFunc(slices.Clone(w.players), func(c *match.Conn) bool { return c.Level == "" }); len(whole) > 0 {
		w.players = whole
	} else {
		w.note("the capture lacks the handshake, so the profile has the usual one; set its level, and expect the actors that opened earlier to be missing")
	}
	w.secrets, w.causes = findSecrets(m, p), m.Causes()
	for _, r := range m.Roles {
		w.roles[r] = w.names.name(partName(r.Class, &p.Stock))
	}
	w.findShared()
	w.noteGaps()
	return &Result{Script: w.script(), Profile: recordedServer(w.players[0], p, w.secrets).write(p, place), Notes: w.notes}, nil
}

// partName returns a short word for a class that derives from a stock one, or else its own name.
func partName(class *actor.Class, stock *profile.Stock) string {
	switch {
	case stock.Controller.Include(class):
		return "controller"
	case stock.Pawn.Include(class):
		return "pawn"
	case stock.PlayerInfo.Include(class):
		return "info"
	case stock.GameInfo.Include(class):
		return "game"
	}
	return class.Name
}

func (w *writer) note(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

func (w *writer) noteGaps() {
	if w.isDemo() {
		w.noteDemo()
	} else if !slices.ContainsFunc(w.players, func(c *match.Conn) bool { return len(w.Company(c, c.Joined.At, c.Last.At)) > 0 }) {
		w.note("the capture has one player at a time. A second would have shown which actors and values others get too, " +
			"and how moves and chat are passed on; those are guessed")
	}
	if !w.isDemo() && !slices.ContainsFunc(w.causes, func(k *match.Cause) bool { return k.Field != nil }) {
		w.note("no client makes a call in the capture, so there are no hooks for calls but what the engine's stock names suggest")
	}
	if w.Cut {
		w.note("only the first %d connections and %d values and calls were studied", match.MaxConns, match.MaxEvents)
	}
}

// script writes on_start last, since the rest shows which of its actors need names, and then puts it first.
func (w *writer) script() string {
	w.join()
	idle := w.hooks()
	room := max(maxLines-len(w.lines), maxLines/5)
	w.emptyHooks(idle)
	rest := w.lines
	w.lines = nil
	w.block("def on_start()", func() { w.start(room) })
	start := w.lines
	w.lines = nil
	w.comment("Written by furytool revive, from a capture of %s. docs/scripts.md describes the hooks.", words.Count(len(w.players), "player"))
	w.comment(`Frames are that capture's. "Guess" marks what it does not prove.`)
	for _, note := range w.notes {
		w.comment("Note: %s.", note)
	}
	if w.withheld != nil {
		w.leftOut = append(w.leftOut, "values that may be private: "+some(w.withheld))
	}
	if w.listUnexplained(); w.leftOut != nil {
		w.line("#")
		w.comment("Left out, for you to write if the game needs it:")
	}
	for _, item := range w.leftOut {
		w.comment("- %s", item)
	}
	w.lines = slices.Concat(w.lines, []string{""}, start, []string{""}, rest)
	return w.String()
}

// listUnexplained adds what the server sent in the course of play that no hook does.
func (w *writer) listUnexplained() {
	const most = 40
	explained := map[string]bool{}
	for _, k := range w.causes {
		for _, effect := range k.Effects {
			explained[effect.Sample.Actor.Class.Name+"."+effect.Field.Name] = true
		}
	}
	var (
		classes []string
		fields  = map[string][]string{}
	)
	for _, e := range w.Events {
		class := e.Actor.Class.Name
		lasts := e.Actor.Role != nil || slices.ContainsFunc(w.shared, func(a *match.Actor) bool { return a.Class.Name == class })
		if e.FromClient || e.IsFirst() || !lasts || explained[class+"."+e.Field.Name] || len(explained) > 10*most {
			continue
		}
		if explained[class+"."+e.Field.Name] = true; fields[class] == nil {
			classes = append(classes, class)
		}
		fields[class] = append(fields[class], e.Field.Name)
	}
	var later []string
	for _, class := range classes[:min(len(classes), most)] {
		later = append(later, fmt.Sprintf("%s (%s)", class, some(fields[class])))
	}
	if later != nil {
		w.leftOut = append(w.leftOut, "the later values and calls of "+strings.Join(later, ", "))
	}
}

func some(names []string) string { return words.Some(names, 6) }
