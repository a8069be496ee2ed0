package revive

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// viewpoint says how to spell the actors of one connection.
type viewpoint struct {
	conn *match.Conn
	// own spells an actor of that connection's player, and other one of another player. Either may be nil.
	own, other func(*match.Role) string
}

// value spells a value. It reports false if that is private, or refers to an actor that the script does not make.
func (w *writer) value(f *actor.Field, value *actor.Value, from viewpoint) (string, bool) {
	if w.secrets.field(f.Name) {
		return w.withhold(f)
	}
	if value.AllOnes() {
		return "", false
	}
	switch value.Kind() {
	case actor.Absent:
		return "", false
	case actor.IsBool:
		return starlark.Bool(value.Bool()).String(), true
	case actor.IsFloat:
		if f.Type == actor.Double && !math.IsNaN(value.Float()) && !math.IsInf(value.Float(), 0) {
			return strconv.FormatFloat(value.Float(), 'g', -1, 64), true
		}
		return number(value.Float()), true
	case actor.IsTriple:
		return triple(value.Triple()), true
	case actor.IsObject:
		return w.object(from.conn, int(value.Int())), true
	case actor.IsActor:
		return w.reference(value, from)
	case actor.IsStruct, actor.IsList:
		return w.parts(f, value, from)
	case actor.IsInt, actor.IsText:
	}
	plain := value.Literal(f)
	switch {
	case f.Type == actor.Bits && f.Width > 32: // as an account's id is
		return w.withhold(f)
	case plain.Kind == literal.Number && len(plain.Text) >= shortest && slices.Contains(w.secrets.values, plain.Text):
		return w.withhold(f)
	case plain.Kind == literal.Number:
		return plain.Text, true
	}
	// An enum's names, and names that go by number, are the game's own words.
	if typed := f.Type == actor.String || f.Type == actor.Name && !w.isGamesName(from.conn, plain.Text); typed && w.secrets.in(plain.Text) {
		return w.withhold(f)
	}
	return quote(plain.Text), true
}

func (w *writer) withhold(f *actor.Field) (string, bool) {
	if !slices.Contains(w.withheld, f.Name) {
		w.withheld = append(w.withheld, f.Name)
	}
	return "", false
}

func (w *writer) isGamesName(c *match.Conn, text string) bool {
	if c.Codec.Numbers == nil {
		return false
	}
	_, ok := c.Codec.Numbers.NameNumber(text)
	return ok
}

func (w *writer) parts(f *actor.Field, value *actor.Value, from viewpoint) (string, bool) {
	var items []string
	for i := range value.Parts() {
		part, label := f, ""
		if value.Kind() == actor.IsStruct {
			part = &f.Members[i]
			label = quote(part.Name) + ": "
		}
		text, ok := w.value(part, value.Part(i), from)
		switch {
		case ok:
			items = append(items, label+text)
		case value.Kind() == actor.IsList:
			return "", false
		}
	}
	if value.Kind() == actor.IsList {
		return "[" + strings.Join(items, ", ") + "]", true
	}
	return "{" + strings.Join(items, ", ") + "}", true
}

// object spells an object by its path. One in the map goes by the level, so that the script suits other maps too.
func (w *writer) object(c *match.Conn, number int) string {
	path := c.Path(number)
	if path == "" {
		return strconv.Itoa(number)
	}
	if name, rest, _ := strings.Cut(path, "."); strings.EqualFold(name, library.MapOf(c.Level)) {
		return "world.level + " + quote("."+rest)
	}
	return quote(path)
}

func (w *writer) reference(ref *actor.Value, from viewpoint) (string, bool) {
	switch target := from.conn.Target(ref); {
	case target == nil:
		return "None", true
	case target.Role == nil:
		return w.sharedActor(target)
	case target.Own && from.own != nil:
		return from.own(target.Role), true
	case !target.Own && from.other != nil:
		return from.other(target.Role), true
	}
	return "", false
}

// sharedActor spells an actor that on_start makes, by any connection's copy of it.
func (w *writer) sharedActor(a *match.Actor) (string, bool) {
	if !slices.Contains(w.shared, a) {
		i := slices.IndexFunc(w.shared, func(first *match.Actor) bool {
			return first.Class.Name == a.Class.Name && (!a.Placed || first.Conn.Path(first.Archetype) == a.Conn.Path(a.Archetype))
		})
		if i < 0 {
			return "", false
		}
		a = w.shared[i]
	}
	if w.kept[a] == "" {
		w.kept[a] = w.names.name(partName(a.Class, &w.profile.Stock))
	}
	return "world.state[" + quote(w.kept[a]) + "]", true
}

// firstValues returns an actor's properties as they were when it opened. A reference counts as it was once its own actor had.
func firstValues(a *match.Actor) (all []*match.Event) {
	for _, e := range a.Events {
		if !e.IsFirst() || e.IsCall() {
			continue
		}
		switch i := slices.IndexFunc(all, func(other *match.Event) bool { return other.Field == e.Field && other.Index == e.Index }); {
		case i < 0:
			all = append(all, e)
		case e.Value.Kind() == actor.IsActor && all[i].Spell() == "None":
			all[i] = e
		}
	}
	return slices.DeleteFunc(all, func(e *match.Event) bool { return e.Value.Kind() == actor.IsActor && e.Spell() == "None" })
}

// addValue adds a property to entries. The elements of an array go into one dict.
func addValue(entries []entry, e *match.Event, value string) []entry {
	if e.Index == actor.None {
		return append(entries, entry{e.Field.Name, value})
	}
	element := fmt.Sprintf("%d: %s}", e.Index, value)
	if i := slices.IndexFunc(entries, func(other entry) bool { return other.name == e.Field.Name }); i >= 0 {
		entries[i].value = strings.TrimSuffix(entries[i].value, "}") + ", " + element
		return entries
	}
	return append(entries, entry{e.Field.Name, "{" + element})
}

// namesActors reports whether a value refers to an actor.
func namesActors(c *match.Conn, value *actor.Value) (found bool) {
	value.References(func(ref *actor.Value) { found = found || c.Target(ref) != nil })
	return found
}

// pose returns the arguments that put a spawned actor where it opened.
func pose(a *match.Actor) (options []string) {
	if at := a.Location.Triple(); a.Location.Kind() == actor.IsTriple && at != [3]float64{} {
		options = append(options, "at = "+triple(at))
	}
	if facing := a.Rotation.Triple(); a.Rotation.Kind() == actor.IsTriple && facing != [3]float64{} {
		options = append(options, "facing = "+triple(facing))
	}
	return options
}

// classOf spells what an actor was made from: its class or, in the map, itself.
func (w *writer) classOf(a *match.Actor) string {
	if a.Placed && a.Conn.Path(a.Archetype) != "" {
		return w.object(a.Conn, a.Archetype)
	}
	return quote(a.Class.Name)
}
