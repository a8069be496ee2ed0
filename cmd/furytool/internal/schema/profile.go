package schema

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// Quote returns a TOML string.
func Quote(s string) string {
	var b strings.Builder
	for _, c := range s {
		switch {
		case c == '"' || c == '\\':
			b.WriteString(`\` + string(c))
		case unicode.IsPrint(c):
			b.WriteRune(c)
		default:
			fmt.Fprintf(&b, `\U%08X`, c)
		}
	}
	return `"` + b.String() + `"`
}

// List returns a TOML list.
func List[T any](items []T, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, it := range items {
		parts[i] = spell(it)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Numbers returns a TOML list of numbers.
func Numbers(numbers []int) string { return List(numbers, func(n int) string { return fmt.Sprint(n) }) }

// Type returns a field's type as TOML: its name, or a table.
func Type(f *actor.Field) string {
	if f.Width == 0 && f.Members == nil && f.Values == nil || f.IsQuad() {
		return Quote(string(f.Type))
	}
	return "{ " + strings.Join(typeKeys(f), ", ") + " }"
}

func typeKeys(f *actor.Field) []string {
	var keys []string
	add := func(present bool, key, value string) {
		if present {
			keys = append(keys, key+" = "+value)
		}
	}
	members := List(f.Members, func(m actor.Field) string { return table(&m, "") })
	add(f.Type != actor.Call && f.Type != actor.Struct, "type", Quote(string(f.Type)))
	add(f.Width > 0, "width", fmt.Sprint(f.Width))
	add(f.Count > 0, "count", fmt.Sprint(f.Count))
	add(f.Values != nil, "values", List(f.Values, Quote))
	add(f.Type == actor.Struct, "fields", members)
	add(f.Type == actor.Call, "args", members)
	add(f.Reliable, "reliable", "true")
	add(f.Runs != "", "runs", Quote(string(f.Runs)))
	add(f.Why != "", "why", Quote(f.Why))
	return keys
}

func table(f *actor.Field, first string) string {
	return "{ " + first + "name = " + Quote(f.Name) + ", " + strings.Join(typeKeys(f), ", ") + " }"
}

// writer writes classes, each after its parent.
type writer struct {
	strings.Builder
	archetypes, placed map[*actor.Class][]int
	names              map[*actor.Class]string
	taken              map[string]bool
}

// WriteProfile writes a profile that decodes as p does, by these classes, with no
// game files. numbers is nil if p has none. notice hears of what is left out.
func WriteProfile(out io.Writer, p *profile.Profile, classes []*actor.Class, numbers *library.Numbers, notice func(string)) error {
	w := writer{archetypes: map[*actor.Class][]int{}, placed: map[*actor.Class][]int{}, names: map[*actor.Class]string{}, taken: map[string]bool{}}
	build := p.Catalog.Build
	if numbers != nil {
		build.Objects, build.Names = numbers.Counts()
		w.findArchetypes(numbers)
	}
	w.WriteString("# Written by furytool classes. Its object numbers hold for one order of packages.\n")
	w.game(p, &build)
	missing := 0
	for _, c := range classes {
		switch {
		case c.Missing != "":
			missing++
		case c.Package == "" || c.Handles > 0 || c.Is("Actor"):
			w.class(c)
		}
	}
	if missing > 0 {
		notice(words.Count(missing, "class") + " left out, since an ancestor's package is missing")
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func (w *writer) findArchetypes(numbers *library.Numbers) {
	for o := range numbers.Objects(false, func(string) bool { return true }) {
		if o.Number == actor.None || !o.Class.Is("Actor") && o.Class.Name != "Class" {
			continue
		}
		a, _ := numbers.Archetype(o.Number)
		switch {
		case a.Placed:
			w.placed[a.Class] = append(w.placed[a.Class], o.Number)
		case a.Class == nil || (a.Rotation == nil) != (a.Class.Rotation == nil):
			// A profile has one rotation for a class, so this archetype must stay unknown.
		case strings.Contains(o.Path, ".Default__"): // the first is the one that is sent
			w.archetypes[a.Class] = append([]int{o.Number}, w.archetypes[a.Class]...)
		default:
			w.archetypes[a.Class] = append(w.archetypes[a.Class], o.Number)
		}
	}
}

func (w *writer) game(p *profile.Profile, d *actor.Build) {
	if p.Base != "" {
		fmt.Fprintf(w, "extends = %s\n", Quote(p.Base))
	}
	control := "text"
	if p.Codec.Binary {
		control = "binary"
	}
	fmt.Fprintf(w, "\n[layout]\nengine = %d\ncontrol = %q\n", d.Engine, control)
	if d.Objects > 0 || d.Names > 0 {
		fmt.Fprintf(w, "objects = %d\nnames = %d\n", d.Objects, d.Names)
	}
	w.layout(&p.Client.Layout)
	if p.Server.Layout != p.Client.Layout {
		w.WriteString("\n[layout.server]\n")
		w.layout(&p.Server.Layout)
	}
	w.WriteString(Dialects(d))
	for _, t := range p.Codec.Tables {
		var columns []string
		for _, c := range t.Fields {
			columns = append(columns, fmt.Sprintf("{ name = %s, type = %q }", Quote(c.Name), c.Type))
		}
		fmt.Fprintf(w, "\n[[message]]\nid = %d\nname = %s\nfields = [%s]\npartial = %v\n", t.ID, Quote(t.Name), strings.Join(columns, ", "), t.Partial)
	}
}

// Dialects returns the tables that state every form, and then those that change from each version on.
func Dialects(b *actor.Build) string {
	w := new(strings.Builder)
	var before actor.Dialect
	for _, version := range slices.Compact(slices.Sorted(slices.Values(b.Versions()))) {
		now := b.Dialect(version)
		if now == before {
			continue
		}
		w.WriteString(DialectHeading(version))
		for t := range actor.ThingCount {
			if now[t] != before[t] {
				fmt.Fprintf(w, "%s = %q\n", t, now[t])
			}
		}
		before = now
	}
	return w.String()
}

// DialectHeading starts the table of the forms that hold from a version on.
func DialectHeading(version int) string {
	if version == 0 {
		return "\n[dialect]\n"
	}
	return fmt.Sprintf("\n[[dialect.since]]\nversion = %d\n", version)
}

func (w *writer) layout(l *bunch.Layout) {
	fmt.Fprintf(w, "prefix_bytes = %d\npacket_ids = %d\nchannels = %d\nsequences = %d\nchannel_types = %d\nmax_packet = %d\nstrings = %q\n",
		l.PrefixBytes, l.PacketIDs, l.Channels, l.Sequences, l.ChannelTypes, l.MaxPacket, l.Strings)
	w.WriteString(Extra("bunch_extra", l.BunchExtra) + Extra("ack_extra", l.AckExtra))
}

// Extra returns the line that gives a header's unknown bits, or "" if it has none.
func Extra(key string, e bunch.Extra) string {
	if e.Bits == 0 {
		return ""
	}
	return fmt.Sprintf("%s = { bits = %d, after = %q }\n", key, e.Bits, e.After)
}

// class writes c, once, and returns the name that it has in the profile.
func (w *writer) class(c *actor.Class) string {
	name, ok := w.names[c]
	if ok {
		return name
	}
	parent := ""
	if c.Parent != nil && (c.Parent.Handles > 0 || c.Parent.Is("Actor")) {
		parent = w.class(c.Parent)
	}
	name = c.Name
	if w.taken[strings.ToLower(name)] {
		name = c.Package + "." + name
	}
	w.names[c], w.taken[strings.ToLower(name)] = name, true
	fmt.Fprintf(w, "\n[[class]]\nname = %s\n", Quote(name))
	key := func(present bool, key, value string) {
		if present {
			fmt.Fprintf(w, "%s = %s\n", key, value)
		}
	}
	inherited := cmp.Or(c.Parent, new(actor.Class))
	archetypes, placed := union(c.Archetypes, w.archetypes[c]), union(c.InLevel, w.placed[c])
	key(parent != "", "extends", Quote(parent))
	key(true, "handles", fmt.Sprint(c.Handles))
	key(c.Abstract, "abstract", "true")
	key(c.AlwaysRelevant != (c.Parent != nil && c.Parent.AlwaysRelevant), "always_relevant", strconv.FormatBool(c.AlwaysRelevant))
	key(archetypes != nil, "archetypes", Numbers(archetypes))
	key(placed != nil, "placed", Numbers(placed))
	key(c.Channels != nil, "channels", Numbers(c.Channels))
	key(c.Placed != inherited.Placed, "location", fmt.Sprint(!c.Placed))
	key(c.PlayerIndex != inherited.PlayerIndex, "player_index", fmt.Sprint(c.PlayerIndex))
	key(c.Rotation == nil && inherited.Rotation != nil, "rotation", "false")
	if c.Rotation != nil {
		key(c.Rotation != inherited.Rotation || parent == "", "rotation", "{ "+strings.Join(typeKeys(c.Rotation), ", ")+" }")
	}
	w.fields(c)
	return name
}

func union(first, second []int) []int {
	all := slices.Clone(first)
	for _, n := range second {
		if !slices.Contains(first, n) {
			all = append(all, n)
		}
	}
	return all
}

func (w *writer) fields(c *actor.Class) {
	if len(c.Fields) == 0 {
		return
	}
	w.WriteString("field = [\n")
	for i := range c.Fields {
		fmt.Fprintf(w, "  %s,\n", table(&c.Fields[i], fmt.Sprintf("handle = %d, ", c.Fields[i].Handle)))
	}
	w.WriteString("]\n")
}
