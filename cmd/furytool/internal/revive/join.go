package revive

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// stateOf spells a client's actor in a role.
func (w *writer) stateOf(client string) func(*match.Role) string {
	return func(r *match.Role) string { return client + ".state[" + quote(w.roles[r]) + "]" }
}

func (w *writer) local(r *match.Role) string { return w.roles[r] }

// copies returns the actors in a role: each player's own, or those that players have of each other.
func (w *writer) copies(r *match.Role, own bool) (all []*match.Actor) {
	for _, c := range w.players {
		for _, a := range c.Actors {
			if a.Role == r && a.Own == own && (!own || a == c.Own(r)) {
				all = append(all, a)
			}
		}
	}
	return all
}

// agreed returns the first values that all of the actors have alike, once they are spelt for any player.
func (w *writer) agreed(actors []*match.Actor) (all []entry) {
	for i, a := range actors {
		var entries []entry
		for _, e := range firstValues(a) {
			if text, ok := w.playerValue(e, len(actors)); ok {
				entries = addValue(entries, e, text)
			}
		}
		if i == 0 {
			all = entries
		}
		all = slices.DeleteFunc(all, func(e entry) bool { return !slices.Contains(entries, e) })
	}
	return all
}

// playerValue spells a value of a player's actor, of which there are so many samples.
func (w *writer) playerValue(e *match.Event, samples int) (string, bool) {
	a := e.Actor
	switch {
	case w.profile.Stock.PlayerName.Has(e.Field.Name) && e.Field.Type == actor.String:
		return option(w.nameOption()), true
	case w.profile.Stock.PlayerID.Has(e.Field.Name), w.followsACall(e), w.isDemoMark(e) && !a.Own:
		return "", false
	case e.Value.Kind() == actor.IsInt && samples == 1 && (e.Value.Int() > math.MaxUint16 || e.Value.Int() < math.MinInt16):
		return "", false // it may be that player's id
	}
	for _, c := range w.players {
		if c != a.Conn && a.Own {
			continue
		}
		if text, isOption := w.optionIn(e.Field, &e.Value, a.Conn, c); isOption {
			return text, text != ""
		}
	}
	from := viewpoint{conn: a.Conn, other: w.local}
	if a.Own {
		from = viewpoint{conn: a.Conn, own: w.local}
	}
	return w.value(e.Field, &e.Value, from)
}

// nameOption returns LOGIN's option for a player's name, as the game's client spells it.
func (w *writer) nameOption() string {
	for _, o := range w.players[0].Login.Options() {
		if strings.EqualFold(o.Name, "Name") {
			return o.Name
		}
	}
	return "Name"
}

func option(name string) string {
	fallback := ""
	if strings.EqualFold(name, "Name") {
		fallback = "Player"
	}
	return fmt.Sprintf("client.options.get(%s, %s)", quote(name), quote(fallback))
}

// optionIn reports whether a value on one connection is an option of a player's LOGIN, and spells it as that. The text is "" if it cannot be.
func (w *writer) optionIn(f *actor.Field, value *actor.Value, on, player *match.Conn) (string, bool) {
	text := on.Spell(f, value)
	for _, o := range player.Login.Options() {
		before, after, holds := strings.Cut(text, o.Value)
		switch {
		case o.Value == "" || !holds:
		case f.Type == actor.String && (text == o.Value || len(o.Value) >= shortest && w.secrets.field(o.Name)):
			if w.secrets.in(before) || w.secrets.in(after) {
				return "", true
			}
			return joined(before, option(o.Name), after), true
		case text != o.Value:
		case (f.Type == actor.Int || f.Type == actor.Byte) && strings.EqualFold(f.Name, o.Name):
			return fmt.Sprintf("int(%s) %% 256 if %[1]s.isdigit() else 0", option(o.Name)), true
		case f.Type == actor.Object || f.Type == actor.Name:
			return "", true // a client could name anything
		}
	}
	return "", false
}

// joined spells a text between two others.
func joined(before, middle, after string) string {
	if before != "" {
		middle = quote(before) + " + " + middle
	}
	if after != "" {
		middle += " + " + quote(after)
	}
	return middle
}

// followsACall reports whether a hook sets the field of an event, so that its first value is only what some player did.
func (w *writer) followsACall(e *match.Event) bool {
	return slices.ContainsFunc(w.causes, func(k *match.Cause) bool {
		return k.Trigger == match.Calls && slices.ContainsFunc(k.Effects, func(effect *match.Effect) bool {
			return effect.Role == e.Actor.Role && effect.Field.Name == e.Field.Name
		})
	})
}

// roleValues returns a role's first values: those that all clients get, and those that only its owner does.
func (w *writer) roleValues(r *match.Role) (common, own []entry) {
	stock := &w.profile.Stock
	own = w.agreed(w.copies(r, true))
	if r.Public {
		common = w.agreed(w.copies(r, false))
	} else {
		common = slices.DeleteFunc(slices.Clone(own), func(e entry) bool {
			return !w.isPrivate(r) && (stock.OwnerFlag.Has(e.name) || stock.Role.Has(e.name) || stock.PeerRole.Has(e.name))
		})
	}
	own = slices.DeleteFunc(own, func(e entry) bool { return slices.Contains(common, e) })
	if f := stock.PlayerID.In(r.Class); f != nil && f.Type == actor.Int {
		common = append(common, entry{f.Name, "client.id"})
	}
	return common, w.demoOwnership(r, own)
}

func (w *writer) isPrivate(r *match.Role) bool {
	return r.Private || !r.Public && w.profile.Stock.Controller.Include(r.Class)
}

func (w *writer) join() {
	roles := slices.DeleteFunc(slices.Clone(w.Roles), func(r *match.Role) bool { return w.copies(r, true) == nil })
	w.block("def on_join(client)", func() {
		if len(roles) == 0 {
			w.comment("No actor in the capture is shown to be a player's own.")
			return
		}
		w.comment("Each player comes with these, as from frame %d on.", w.copies(roles[0], true)[0].Opened.Frame)
		var links, owners [][]entry
		for _, r := range roles {
			common, own := w.roleValues(r)
			namesARole := func(e entry) bool {
				return slices.ContainsFunc(roles, func(r *match.Role) bool {
					return regexp.MustCompile(`(^|[ \[])` + w.roles[r] + `($|[,}\]])`).MatchString(e.value)
				})
			}
			w.spawn(w.roles[r], quote(r.Class.Name), w.roleOptions(r), slices.DeleteFunc(slices.Clone(common), namesARole))
			w.line("%s = %s", w.stateOf("client")(r), w.roles[r])
			links, owners = append(links, slices.DeleteFunc(common, func(e entry) bool { return !namesARole(e) })), append(owners, own)
		}
		for i, r := range roles {
			w.set(w.roles[r], links[i], "")
		}
		w.ownersValues(roles, owners)
		if !w.isDemo() { // which starts in mid-match
			w.firstCalls()
		}
		w.effects(w.cause(match.Joins))
	})
	if leaves := w.cause(match.Leaves); leaves.Effects != nil {
		w.block("def on_leave(client)", func() { w.effects(leaves) })
	}
}

func (w *writer) cause(trigger match.Trigger) *match.Cause {
	return w.causes[slices.IndexFunc(w.causes, func(k *match.Cause) bool { return k.Trigger == trigger })]
}

func (w *writer) ownersValues(roles []*match.Role, values [][]entry) {
	if !slices.ContainsFunc(values, func(entries []entry) bool { return len(entries) > 0 }) {
		return
	}
	if w.blank(); !w.isDemo() && slices.ContainsFunc(roles, func(r *match.Role) bool { return r.Public }) {
		w.comment("Only the player's own client gets these.")
	} else {
		w.comment("Guess: only the player's own client gets these.")
	}
	for i, r := range roles {
		w.set(w.roles[r], values[i], ", to = client")
	}
}

// roleOptions returns the arguments of a role's spawn. It may first write the lines that they need.
func (w *writer) roleOptions(r *match.Role) []string {
	options := []string{"client = client"}
	if w.isPrivate(r) {
		if options = append(options, "private = True"); !r.Private {
			w.comment("Guess: no other client has a %s.", r.Class.Name)
		}
	}
	a := w.copies(r, true)[0]
	start := w.startNear(a)
	if start == "" {
		return append(options, pose(a)...)
	}
	w.comment("Guess: a player may start at any %s. In frame %d it is at one.", start, a.Opened.Frame)
	w.line("starts = world.placed(%s)", quote(start))
	return append(options, "at = starts[(client.id - 1) % len(starts)].location")
}

// startNear returns the stock class of the map's starting place at which an actor opened, or "".
func (w *writer) startNear(a *match.Actor) string {
	const near = 128
	numbers, ok := a.Conn.Codec.Numbers.(*library.Numbers)
	at := a.Location.Triple()
	if !ok || at == [3]float64{} {
		return ""
	}
	placed := numbers.Placed(a.Conn.Level)
	for _, class := range w.profile.Stock.Start {
		if slices.ContainsFunc(placed, func(o library.Object) bool {
			return o.Class.Is(class) && o.Location != nil && math.Abs(o.Location[0]-at[0])+math.Abs(o.Location[1]-at[1])+math.Abs(o.Location[2]-at[2]) < near
		}) {
			return class
		}
	}
	return ""
}

// callsAtJoin returns the calls that a client got with its own actors, and that answer nothing.
func (w *writer) callsAtJoin(c *match.Conn) (all []*match.Event) {
	for _, e := range w.Events {
		isEffect := func(k *match.Cause) bool {
			return slices.ContainsFunc(k.Effects, func(effect *match.Effect) bool {
				return slices.Contains(effect.Events, e) && (k.Trigger == match.Calls || effect.ToOthers)
			})
		}
		if e.Actor.Conn == c && e.Actor.Own && e.IsCall() && e.IsFirst() && e.Actor == c.Own(e.Actor.Role) && !slices.ContainsFunc(w.causes, isEffect) {
			all = append(all, e)
		}
	}
	return all
}

func (w *writer) firstCalls() {
	const most = 24
	calls := map[*match.Conn][]*match.Event{}
	for _, c := range w.players {
		calls[c] = w.callsAtJoin(c)
	}
	written := map[string]int{}
	for _, e := range calls[w.players[0]][:min(len(calls[w.players[0]]), most)] {
		samples := w.sameCalls(e, written[e.Field.Name], calls)
		if len(samples) < len(w.players) {
			continue
		}
		args, unsure := w.agreedArguments(samples)
		if w.profile.Stock.Hear.Has(e.Field.Name) && unsure != nil {
			continue // it may be someone's chat
		}
		if written[e.Field.Name]++; len(written) == 1 && written[e.Field.Name] == 1 {
			w.blank()
			w.comment("These calls follow, as from frame %d on.", e.Frame)
		}
		if unsure != nil {
			w.comment("Guess: %s may be left out. In frame %d it is not the same for all, or may be private.", some(unsure), e.Frame)
		}
		w.call(w.roles[e.Actor.Role], e.Field.Name, args, "")
	}
}

// sameCalls returns each player's nth call like e, of those that have one.
func (w *writer) sameCalls(e *match.Event, nth int, calls map[*match.Conn][]*match.Event) (all []*match.Event) {
	for _, c := range w.players {
		alike := slices.DeleteFunc(slices.Clone(calls[c]), func(other *match.Event) bool { return other.Field.Name != e.Field.Name })
		if nth < len(alike) {
			all = append(all, alike[nth])
		}
	}
	return all
}

// agreedArguments returns the arguments that all the calls have alike, and the names of the others.
func (w *writer) agreedArguments(calls []*match.Event) (args []entry, unsure []string) {
	for i := range calls[0].Field.Members {
		f := &calls[0].Field.Members[i]
		spelt := map[string]bool{}
		for _, e := range calls {
			c, value := e.Actor.Conn, e.Value.Part(i)
			text, ok := w.optionIn(f, value, c, c)
			// One player's text may be anyone's.
			if !ok && (f.Type != actor.String || len(calls) > 1 || !w.profile.Stock.Hear.Has(e.Field.Name)) {
				text, ok = w.value(f, value, viewpoint{conn: c, own: w.local})
			}
			switch {
			case value.Kind() == actor.Absent:
				spelt["None"] = true
			case ok && text != "":
				spelt[text] = true
			default:
				spelt[""] = true
			}
		}
		switch texts := slices.Collect(maps.Keys(spelt)); {
		case len(texts) > 1 || texts[0] == "":
			unsure = append(unsure, f.Name)
		case texts[0] != "None":
			args = append(args, entry{f.Name, texts[0]})
		}
	}
	return args, unsure
}
