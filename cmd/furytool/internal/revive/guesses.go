package revive

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
)

// This file has what stands in where a capture has no second player to show how moves and chat are passed on.

// guesses returns the lines that pass a call on to other clients, unless the capture shows that.
func (w *writer) guesses(k *match.Cause) (all []func()) {
	if k.Trigger != match.Calls || slices.ContainsFunc(w.causes, func(k *match.Cause) bool {
		return k.Trigger == match.Calls && slices.ContainsFunc(k.Effects, func(e *match.Effect) bool { return e.ToOthers })
	}) {
		return nil
	}
	if body, where := w.bodyRole(), w.whereIn(k); body != nil && where != "" {
		all = append(all, func() {
			fields := []entry{{"Location", given(where)}}
			if rate := rateIn(k); rate != nil && rate.Name == where && body.Class.Named("Velocity") != nil {
				fields = append(fields, entry{"Velocity", "speed"})
			}
			w.comment("Guess: %s is where the player is, and others see that.", where)
			w.set(w.stateOf("client")(body), fields, ", skip = client")
		})
	}
	return all
}

// bodyRole returns the role that has a place in the world and that others have, or nil.
func (w *writer) bodyRole() *match.Role {
	for _, r := range slices.Backward(w.Roles) {
		if own := w.copies(r, true); own != nil && !w.isPrivate(r) && r.Class.Named("Location") != nil && own[0].Location.Triple() != [3]float64{} {
			return r
		}
	}
	return nil
}

// whereIn returns the argument of a frequent call that is the player's place, or "". That is the vector that
// comes back from the server or, failing that, has the stock name or is the only one.
func (w *writer) whereIn(k *match.Cause) string {
	const often = 10
	if k.Count < often || k.Field.Reliable && !w.profile.Stock.Move.Has(k.Field.Name) {
		return ""
	}
	for _, e := range k.Effects {
		for _, s := range e.Sources {
			if i := k.Field.Member(sourceName(s)); i != actor.None && !s.Rate && k.Field.Members[i].Type == actor.Vector {
				return s.Name
			}
		}
	}
	if where := whereOf(k.Field, &w.profile.Stock); where != nil && (k.Clock != "" || w.profile.Stock.Move.Has(k.Field.Name)) {
		return where.Name
	}
	return ""
}

func sourceName(s *match.Source) string {
	if s == nil {
		return ""
	}
	return s.Name
}

// echoesChat reports whether an effect gives a player's own text back, as a server does that tells everyone.
func (w *writer) echoesChat(k *match.Cause, e *match.Effect) bool {
	stock := &w.profile.Stock
	alone := !slices.ContainsFunc(w.players, func(c *match.Conn) bool { return len(w.Company(c, c.Joined.At, c.Last.At)) > 0 })
	takesText := k.Field != nil && len(k.Field.Members) > 0 && k.Field.Members[0].Type == actor.String
	return alone && e.Own && takesText && (stock.Hear.Has(e.Field.Name) || stock.Say.Has(k.Field.Name) ||
		slices.ContainsFunc(e.Sources, func(s *match.Source) bool { return sourceName(s) == k.Field.Members[0].Name }))
}

// stockHooks writes hooks for moves and chat from the stock names, if no client made any call, as in a demo.
func (w *writer) stockHooks() {
	if slices.ContainsFunc(w.causes, func(k *match.Cause) bool { return k.Field != nil }) {
		return
	}
	parts := map[string]*part{}
	for _, r := range w.Roles {
		parts[w.roles[r]] = &part{name: w.roles[r], class: r.Class}
	}
	if crew := (crew{parts["info"], parts["controller"], parts["pawn"]}); crew.pawn != nil {
		crew.hooks(&w.text, &w.profile.Stock)
	}
}
