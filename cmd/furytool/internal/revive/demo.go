package revive

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
)

// This file has what stands in for the things that a demo lacks.

func (w *writer) isDemo() bool { return w.players[0].Demo }

func (w *writer) noteDemo() {
	w.note("a demo has no handshake, no JOIN and no call from a client. The handshake is the usual one, and the values that make " +
		"a player a client's own, and the hooks for moves and chat, are guessed from the engine's stock names")
}

// onlyInDemos reports whether an actor is of a class that, by its defaults, is hidden and not always relevant.
// A demo has such actors of the end that recorded it, and the capture of the same match has not.
func (w *writer) onlyInDemos(a *match.Actor) bool {
	if !w.isDemo() || a.Placed || w.profile.Packages == nil || a.Class.AlwaysRelevant {
		return false
	}
	return slices.ContainsFunc(w.profile.Packages.Defaults(w.profile.Catalog.Class(a.Class.Name)), func(d actor.Change) bool {
		return w.profile.Stock.Hidden.Has(d.Field.Name) && d.Value.Bool()
	})
}

// isDemoMark reports whether a value says whose its actor is, which in a demo may be said of any.
func (w *writer) isDemoMark(e *match.Event) bool {
	return w.isDemo() && w.profile.Stock.OwnerFlag.Has(e.Field.Name)
}

// demoOwnership returns the values that a client needs on an actor to take it for its player, without those that it has.
func (w *writer) demoOwnership(r *match.Role, has []entry) []entry {
	stock := &w.profile.Stock
	if !w.isDemo() || stock.PlayerInfo.Include(r.Class) {
		return has
	}
	needed := ownership(&part{class: r.Class}, stock)
	return append(slices.DeleteFunc(has, func(e entry) bool {
		return slices.ContainsFunc(needed, func(n entry) bool { return n.name == e.name })
	}), needed...)
}
