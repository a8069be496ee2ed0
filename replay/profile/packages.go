package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/gamefile/library"
)

var packageKeys = []string{"dir", "order", "generations", "uses", "kinds", "structs", "handles", "index", "player_index"}

// openPackages finds the game's files, and applies each [packages] table to the defaults of their build.
func (l *loader) openPackages(amend func(*actor.Class)) {
	var dir *node
	for _, table := range l.packages {
		if table.get("dir").is(literal.Text) {
			dir = table.get("dir")
		}
	}
	if l.folder == nil && dir != nil && dir.text != "" && l.err == nil {
		var err error
		l.folder, err = library.Scan(dir.path())
		dir.check(err)
	}
	// Without files the tables are still read, so that a fault in them shows.
	rules := library.Rules{Kinds: map[string]actor.Field{}, Structs: map[string]actor.Field{}, Generations: map[string]int{}}
	if l.folder != nil {
		rules = l.folder.Defaults()
	}
	rules.Uses = cmp.Or(l.binaryUses(), rules.Uses)
	for _, table := range l.packages {
		l.readRules(&rules, table)
	}
	if l.folder == nil || l.err != nil {
		return
	}
	rules.Engine = cmp.Or(l.build.Engine, rules.Engine)
	rules.Amend = amend
	rules.AlwaysRelevant = l.stockOf(rules.Engine).AlwaysRelevant
	rules.Level = l.p.Level()
	for i, name := range rules.Order {
		if strings.EqualFold(name, library.MapOf(l.p.options.firstLevel)) {
			rules.Order[i] = library.MapOf(rules.Level)
		}
	}
	l.p.Packages = library.New(l.folder, rules)
	l.p.Download = l.p.Packages.Download
	l.p.Announce = sync.OnceValue(l.p.Packages.Announce)
}

func (l *loader) readRules(r *library.Rules, table *node) {
	table.get("order").strs(&r.Order)
	table.get("player_index").boolean(&r.PlayerIndex)
	r.Handles = oneOf(table.get("handles"), r.Handles, library.ByIndex, library.Reversed, library.Chained)
	r.Index = oneOf(table.get("index"), r.Index, library.StoredIfCooked, library.Position, library.Stored)
	for _, n := range table.get("generations").children(literal.Table) {
		var generation int
		n.integer(&generation)
		r.Generations[strings.ToLower(n.key)] = generation
	}
	for _, n := range table.get("kinds").children(literal.Table) {
		r.Kinds[strings.ToLower(n.key)] = l.readType(n)
	}
	for _, n := range table.get("structs").children(literal.Table) {
		r.Structs[strings.ToLower(n.key)] = l.readType(n)
	}
	uses := table.get("uses")
	uses.str(&r.Uses)
	rest := r.Uses
	for _, name := range strings.Fields("id name gen size file ext flags") {
		rest = strings.ReplaceAll(rest, "${"+name+"}", "")
	}
	if uses != nil && strings.Contains(rest, "${") {
		uses.failf("the variables of uses are ${id}, ${name}, ${gen}, ${size}, ${file}, ${ext} and ${flags}")
	}
}

func oneOf[T ~string](n *node, current T, options ...T) T {
	var names []string
	for _, option := range options {
		names = append(names, string(option))
	}
	i := n.choice(-1, names...)
	if i < 0 {
		return current
	}
	return options[i]
}

// readType reads a type's name, or a table of a field's keys.
func (l *loader) readType(n *node) actor.Field {
	f := actor.FieldOf(actor.Type(n.text))
	if n.kind == literal.Table {
		f = readField(n)
	}
	f.Name = n.key
	if f.Type == actor.Unknown {
		f.Why = cmp.Or(f.Why, "the profile says so")
	}
	switch {
	case f.Type == actor.Call || f.Count > 0:
		n.failf("%s: a type here is neither a call nor a fixed array", n.key)
	case f.Type != actor.Struct || f.Members != nil: // else it goes member by member
		n.check(f.Validate())
	}
	l.noteTypes(f)
	return f
}

// binaryUses returns a line that fills in the game's binary Uses, if it has one.
func (l *loader) binaryUses() string {
	i := slices.IndexFunc(l.p.Codec.Tables, func(t control.Table) bool { return strings.EqualFold(t.Name, "Uses") })
	if !l.p.Codec.Binary || i < 0 {
		return ""
	}
	known := map[string]string{"guid": "${id}", "package": "${name}", "extension": "${ext}", "flags": "${flags}", "generation": "${gen}"}
	line := l.p.Codec.Tables[i].Name
	for _, column := range l.p.Codec.Tables[i].Fields {
		value := known[strings.ToLower(column.Name)]
		if value == "" && column.Type != "string" {
			value = "0"
		}
		line += " " + column.Name + "=" + value
	}
	return line
}

// answerUses has a built-in's stand-in client answer USES in the form that these packages are announced in.
// One with no rule for that answers only where its own generation is older, as Unreal Tournament's does.
func (l *loader) answerUses() {
	packages := l.p.Packages
	if packages == nil {
		return
	}
	form := control.Parse(packages.Rules().Uses)
	id := slices.IndexFunc(form.Fields, func(f control.Field) bool { return f.Value == "${id}" })
	if _, hasGeneration := form.Field("GEN"); id < 0 || !hasGeneration {
		return
	}
	key := form.Fields[id].Name
	switch i := slices.IndexFunc(l.clientRules, func(n *node) bool { return strings.EqualFold(n.get("on").text, "USES") }); {
	case i < 0:
		l.p.Have = func(use actor.Use) string {
			if own := packages.Generations(use); own > 0 && own < use.Generation {
				return fmt.Sprintf("HAVE %s=%s GEN=%d", key, use.ID, own)
			}
			return ""
		}
	case slices.Contains(Builtins(), l.clientRules[i].doc.path):
		for i := range l.p.Client.Rules {
			if rule := &l.p.Client.Rules[i]; strings.EqualFold(rule.On, "USES") {
				rule.Send = []rules.Send{rules.Line(fmt.Sprintf("HAVE %s=${msg.%[1]s} GEN=${msg.GEN}", key))}
			}
		}
	}
}
