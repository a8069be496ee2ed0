package revive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
)

// part is one of the actors that the engine gives a game or a player.
type part struct {
	name  string // in the script
	class *actor.Class
}

// crew is a player's parts. One that the engine or the game lacks is nil.
type crew struct{ info, controller, pawn *part }

// player returns the part on which a client makes its calls.
func (c *crew) player() *part { return cmp.Or(c.controller, c.pawn) }

// planner writes a script from the packages alone.
type planner struct {
	text
	crew
	profile *profile.Profile
	stock   *profile.Stock
	game    *actor.Class // nil if there is none
	notes   []string
}

// FromPackages writes a server for the profile's level from the defaults of a game class, which may be "".
func FromPackages(p *profile.Profile, game string, place Place) (*Result, error) {
	if err := p.Packages.CheckLevel(); err != nil {
		return nil, fmt.Errorf("%w; name one with --level", err)
	}
	w := &planner{profile: p, stock: &p.Stock, game: p.Catalog.Class(game)}
	s := &server{origin: "the game's packages alone"}
	s.setVar(p, "level", p.Level())
	if w.game != nil {
		s.setVar(p, "game", w.game.Package+"."+w.game.Name)
	} else {
		w.noteNoGame(game)
		if game != "" {
			s.setVar(p, "game", game)
		}
	}
	w.controller = w.find("controller", w.stock.Controller, w.stock.ControllerIs)
	if w.pawn = w.find("pawn", w.stock.Pawn, w.stock.PawnIs); w.pawn == nil {
		return nil, fmt.Errorf("no class that can be spawned derives from %s, so a player can have no pawn; [stock] pawn names another", strings.Join(w.stock.Pawn, " or "))
	}
	w.info = w.find("info", w.stock.PlayerInfo, w.stock.PlayerInfoIs)
	gameInfo := w.find(`world.state["game"]`, w.stock.GameInfo, w.stock.GameInfoIs)
	start := w.startClass()

	w.comment("Written by furytool revive, from the game's packages alone. docs/scripts.md describes the hooks.")
	w.comment("With no capture to go by, all of it is a guess from the engine's usual ways. The log of furytool serve names each call that has no hook.")
	for _, note := range w.notes {
		w.comment("Note: %s.", note)
	}
	w.block("def on_start()", func() { w.start(gameInfo) })
	w.block("def on_join(client)", func() { w.join(gameInfo, start) })
	w.hooks(&w.text, w.stock)
	w.listCalls()
	return &Result{Script: w.String(), Profile: s.write(p, place), Notes: w.notes}, nil
}

func (w *planner) note(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

func (w *planner) noteNoGame(name string) {
	var games []string
	for _, class := range w.profile.Catalog.Classes() {
		if !class.Abstract && w.classDefault(class, w.stock.PawnIs) != nil {
			games = append(games, class.Package+"."+class.Name)
		}
	}
	what := "--game names no game class"
	if name != "" {
		what = "there is no game class " + name
	}
	w.note("%s; the classes whose defaults name a pawn are: %s", what, cmp.Or(some(games), "none"))
}

// classDefault returns the class that one of a class's defaults names, or nil.
func (w *planner) classDefault(of *actor.Class, names profile.Names) *actor.Class {
	for _, d := range w.profile.Packages.Defaults(of) {
		if names.Has(d.Field.Name) && d.Value.Kind() == actor.IsText && string(d.Value.Text()) != "None" {
			if class := w.profile.Catalog.Class(string(d.Value.Text())); class != nil && !class.Abstract {
				return class
			}
		}
	}
	return nil
}

// named returns the class that the game, or else a player's other parts, name in a default.
func (w *planner) named(defaults profile.Names) *actor.Class {
	for _, p := range []*part{{class: w.game}, w.controller, w.pawn} {
		if p != nil && p.class != nil {
			if class := w.classDefault(p.class, defaults); class != nil {
				return class
			}
		}
	}
	return nil
}

// find returns the part that a default names or, failing that, the likeliest of the classes that derive from its base.
func (w *planner) find(name string, bases, defaults profile.Names) *part {
	if class := w.named(defaults); class != nil {
		return &part{name, class}
	}
	candidates := slices.DeleteFunc(w.profile.Catalog.Classes(), func(c *actor.Class) bool { return c.Abstract || c.Missing != "" || !bases.Include(c) })
	if len(candidates) == 0 {
		return nil
	}
	// A game's own class comes before the engine's. Where the engine's can be spawned and nothing names another, it is the one in use.
	rank := func(c *actor.Class) int {
		switch {
		case w.game != nil && bases.Has(c.Name):
			return 0
		case w.game != nil && c.Package == w.game.Package:
			return 1
		case !strings.EqualFold(c.Package, "Engine"):
			return 2
		}
		return 3
	}
	slices.SortStableFunc(candidates, func(a, b *actor.Class) int { return rank(a) - rank(b) })
	var names []string
	for _, c := range candidates {
		names = append(names, c.Name)
	}
	if len(names) > 1 || !bases.Has(names[0]) {
		w.note("no default names the class of the %s, so the script has the first of these candidates: %s", bases[0], strings.Join(names[:min(len(names), 30)], ", "))
	}
	return &part{name, candidates[0]}
}

func (w *planner) placed(class string) bool {
	return slices.ContainsFunc(w.profile.Packages.Numbering(nil).Placed(w.profile.Level()), func(o library.Object) bool { return o.Class.Is(class) })
}

// startClass returns the first stock class of starting place that the map has, or "".
func (w *planner) startClass() string {
	if i := slices.IndexFunc(w.stock.Start, w.placed); i >= 0 {
		return w.stock.Start[i]
	}
	w.note("the map has no %s, so players start at 0, 0, 100; `furytool objects --placed` lists what it has", strings.Join(w.stock.Start, " or "))
	return ""
}

func (w *planner) start(gameInfo *part) {
	if i := slices.IndexFunc(w.stock.LevelInfo, w.placed); i >= 0 {
		w.line("world.spawn(world.placed(%s)[0].path)", quote(w.stock.LevelInfo[i]))
	}
	if gameInfo != nil {
		w.spawn(gameInfo.name, quote(gameInfo.class.Name), nil, nil)
	}
}

func (w *planner) join(gameInfo *part, start string) {
	at := "at = (0, 0, 100)"
	if start != "" {
		w.line("starts = world.placed(%s)", quote(start))
		at = "at = starts[(client.id - 1) % len(starts)].location"
	}
	parts := slices.DeleteFunc([]*part{w.info, w.controller, w.pawn}, func(p *part) bool { return p == nil })
	for _, p := range parts {
		options, fields := []string{"client = client"}, []entry(nil)
		switch p {
		case w.info:
			fields = slices.Concat(valued(p, w.stock.PlayerName, option("Name")), valued(p, w.stock.PlayerID, "client.id"))
		case w.controller:
			options = append(options, "private = True")
		default:
			options, fields = append(options, at), chosen(p, w.stock.Physics, "Walking")
		}
		w.spawn(p.name, quote(p.class.Name), options, fields)
		w.line("client.state[%s] = %s", quote(p.name), p.name)
	}
	for _, p := range parts {
		links := linksOf(p, append(slices.Clone(parts), gameInfo))
		if p != w.player() {
			links = append(links, valued(p, w.stock.Owner, w.player().name)...)
		}
		w.set(p.name, links, "")
	}
	w.blank()
	w.comment("A client takes the actor with these values for its player, and makes no calls without them.")
	for _, p := range slices.Compact([]*part{w.player(), w.pawn}) {
		fields := ownership(p, w.stock)
		if hud := w.named(w.stock.HUDIs); hud != nil {
			fields = append(fields, valued(p, w.stock.HUDIs, quote(hud.Package+"."+hud.Name))...)
		}
		w.set(p.name, fields, ", to = client")
	}
	w.firstCalls()
}

// ownership returns the values by which a client knows its own player.
func ownership(p *part, stock *profile.Stock) []entry {
	return slices.Concat(chosen(p, stock.Role, "Autonomous"), chosen(p, stock.PeerRole, "Authority"), valued(p, stock.OwnerFlag, "True"))
}

func (w *planner) firstCalls() {
	on := w.player()
	if f := w.stock.Restart.In(on.class); f != nil && f.Type == actor.Call {
		w.call(on.name, f.Name, argument(f, actor.Object, w.pawn.name), "")
	}
	if f, hud := w.stock.SetHUD.In(on.class), w.named(w.stock.HUDIs); f != nil && hud != nil {
		w.call(on.name, f.Name, argument(f, actor.Object, quote(hud.Package+"."+hud.Name)), "")
	}
}

// valued gives a value to the part's field of a stock name, if it has one.
func valued(p *part, names profile.Names, value string) []entry {
	if f := names.In(p.class); f != nil && f.Type != actor.Call && f.Type != actor.Unknown {
		return []entry{{f.Name, value}}
	}
	return nil
}

// chosen is valued for an enum, with the first of its values that holds a word.
func chosen(p *part, names profile.Names, word string) []entry {
	if f := names.In(p.class); f != nil {
		if i := slices.IndexFunc(f.Values, func(value string) bool { return strings.Contains(value, word) }); i >= 0 {
			return []entry{{f.Name, quote(f.Values[i])}}
		}
	}
	return nil
}

// linksOf returns p's references that are named after the class of another part, or after an ancestor of that.
func linksOf(p *part, parts []*part) (links []entry) {
	for _, other := range parts {
		if other == nil || other == p {
			continue
		}
		for class := other.class; class != nil && !p.class.Is(class.Name); class = class.Parent {
			if f := p.class.Named(class.Name); f != nil && f.Type == actor.Object && f.Count == 0 {
				links = append(links, entry{f.Name, other.name})
			}
		}
	}
	return links
}

// firstOf returns a call's first parameter of a type, or nil.
func firstOf(call *actor.Field, t actor.Type) *actor.Field {
	if i := slices.IndexFunc(call.Members, func(m actor.Field) bool { return m.Type == t && m.Count == 0 }); i >= 0 {
		return &call.Members[i]
	}
	return nil
}

// argument gives a value to a call's first parameter of a type, if it has one.
func argument(call *actor.Field, t actor.Type, value string) []entry {
	if f := firstOf(call, t); f != nil {
		return []entry{{f.Name, value}}
	}
	return nil
}

// whereOf returns the parameter of a move that has the stock name for a place, or else its last vector, or nil.
func whereOf(move *actor.Field, stock *profile.Stock) (where *actor.Field) {
	for i := range move.Members {
		if m := &move.Members[i]; m.Type == actor.Vector && (where == nil || !stock.Where.Has(where.Name)) {
			where = m
		}
	}
	return where
}

// hooks writes those for the stock calls by which a player moves and talks.
func (c *crew) hooks(t *text, stock *profile.Stock) {
	on := c.player()
	for _, f := range on.class.All() {
		if f.Type != actor.Call || !isName("on_"+f.Name) {
			continue
		}
		head := fmt.Sprintf("def on_%s(client, actor, args)", f.Name)
		// A later version of the call has the same name, and a suffix.
		base, _, _ := strings.Cut(f.Name, "_")
		if where := whereOf(f, stock); stock.Move.Has(base) && where != nil && c.pawn.class.Named("Location") != nil {
			t.block(head, func() {
				t.comment("Guess: the server believes the client, and tells the others. It runs no physics.")
				t.set("client.state["+quote(c.pawn.name)+"]", []entry{{"Location", given(where.Name)}}, ", skip = client")
				if ack, time := stock.GoodMove.In(on.class), firstOf(f, actor.Float); ack != nil && time != nil {
					t.call("actor", ack.Name, argument(ack, actor.Float, given(time.Name)), "")
				}
			})
		}
		if hear, said := stock.Hear.In(on.class), firstOf(f, actor.String); f == stock.Say.In(on.class) && hear != nil && said != nil {
			args := slices.Concat(argument(hear, actor.String, given(said.Name)), argument(hear, actor.Name, `"Say"`))
			if c.info != nil {
				args = append(argument(hear, actor.Object, "client.state["+quote(c.info.name)+"]"), args...)
			}
			t.block(head, func() {
				t.comment("Guess: every client is told.")
				t.block("for other in world.clients", func() { t.call("other.state["+quote(on.name)+"]", hear.Name, args, "") })
			})
		}
	}
}

// listCalls writes every call of a player's parts, as comments.
func (w *planner) listCalls() {
	for _, p := range []*part{w.controller, w.pawn, w.info} {
		if p == nil {
			continue
		}
		w.blank()
		w.comment("The calls of %s. One from a client runs the hook on_NAME; to make one, write %s.NAME(...).", p.class.Name, p.name)
		for _, f := range p.class.All() {
			if f.Type == actor.Call {
				w.line("#   %s%s", render.Escape(signature(f)), map[actor.Runs]string{actor.OnServer: ", from a client", actor.OnClient: ", to a client"}[f.Runs])
			}
		}
	}
}
