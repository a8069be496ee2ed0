package revive

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
)

// server is what a profile says of a server, beyond what it extends.
type server struct {
	origin      string
	vars        []entry
	order       []string
	generations []entry
	rules       []rule
}

type rule struct {
	on    string
	frame int
	send  []string
}

// setVar gives a variable that the profile has a value, and reports whether it could.
func (s *server) setVar(p *profile.Profile, name, value string) bool {
	has := name == "level" || slices.ContainsFunc(p.Vars, func(v rules.Var) bool { return v.Name == name })
	if has && !slices.ContainsFunc(s.vars, func(e entry) bool { return e.name == name }) {
		s.vars = append(s.vars, entry{name, strings.ReplaceAll(value, "${client}", "")})
	}
	return has
}

// recordedServer returns how the server of a connection answered its client, up to JOIN.
func recordedServer(c *match.Conn, p *profile.Profile, hidden *secrets) *server {
	s := &server{origin: "a capture"}
	if c.Level != "" {
		s.setVar(p, "level", library.MapOf(c.Level))
	}
	whole, on := true, ""
	for _, line := range c.Lines {
		switch stage := line.Stage(); {
		case line.FromClient && stage == control.StageJoin:
			on = ""
		case line.FromClient && (stage == control.StageHello || stage == control.StageLogin):
			on = line.Name
		case line.FromClient:
		case line.Is("USES") && p.Packages != nil:
			s.addUse(line.Use(), p)
		case on != "" && !slices.ContainsFunc(p.Private.Messages, line.Is):
			if len(s.rules) == 0 || s.rules[len(s.rules)-1].on != on {
				s.rules = append(s.rules, rule{on: on, frame: line.Frame})
			}
			if text, ok := s.template(line.Message, p, hidden); ok {
				last := &s.rules[len(s.rules)-1]
				last.send, whole = append(last.send, text), whole && line.Whole
			}
		}
	}
	if !whole {
		s.rules = nil // lines that were only partly read cannot be sent again
	}
	return s
}

func (s *server) addUse(use actor.Use, p *profile.Profile) {
	s.order = append(s.order, use.Name)
	if use.Generation > 0 && use.Generation < p.Packages.Generations(use) {
		s.generations = append(s.generations, entry{use.Name, strconv.Itoa(use.Generation)})
	}
}

// template returns a server's line as a rule would send it. It reports false for one that is about another machine.
func (s *server) template(m control.Message, p *profile.Profile, hidden *secrets) (string, bool) {
	line := strings.ReplaceAll(m.String(), "${", "$${")
	for _, f := range m.Fields {
		name, with := strings.ToLower(f.Name), ""
		switch {
		case name == "level" && m.Stage() == control.StageWelcome, name == "challenge" && slices.ContainsFunc(p.Vars, func(v rules.Var) bool { return v.Name == name }):
			with = "${" + name + "}"
		case hidden.field(f.Name):
		case m.Stage() != control.StageChallenge && m.Stage() != control.StageWelcome && (hidden.in(f.Value) || strings.Contains(f.Value, "://")):
			return "", false
		case m.Stage() == control.StageWelcome && hidden.in(f.Value):
		case (name == "ver" || name == "game") && s.setVar(p, name, f.Value):
			with = "${" + name + "}"
		default:
			continue
		}
		for _, spelt := range []string{`"` + f.Value + `"`, f.Value} {
			line = strings.Replace(line, f.Name+"="+strings.ReplaceAll(spelt, "${", "$${"), f.Name+"="+with, 1)
			if with != "" && strings.Contains(line, f.Name+"="+with) {
				break
			}
		}
	}
	return line, m.Stage() != control.StageNone || !hidden.in(line)
}

func (s *server) write(p *profile.Profile, place Place) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Written by furytool revive, from %s. docs/profiles.md describes each key.\n", s.origin)
	fmt.Fprintf(&b, "extends = %s\nscript = \"server.star\"\n", schema.Quote(place.Extends))
	if p.Packages != nil {
		found, usual := p.Packages.Rules(), p.Packages.Folder.Defaults()
		b.WriteString("\n[packages]\n")
		key := func(present bool, key, value string) {
			if present {
				fmt.Fprintf(&b, "%s = %s\n", key, value)
			}
		}
		key(place.Packages != "", "dir", schema.Quote(place.Packages))
		key(s.order != nil, "order", schema.List(s.order, schema.Quote))
		key(s.generations != nil, "generations", inline(s.generations))
		key(found.Handles != usual.Handles, "handles", schema.Quote(string(found.Handles)))
		key(found.Index != usual.Index, "index", schema.Quote(string(found.Index)))
		key(found.PlayerIndex != usual.PlayerIndex, "player_index", strconv.FormatBool(found.PlayerIndex))
		kinds, structs := changedTypes(found.Kinds, usual.Kinds), changedTypes(found.Structs, usual.Structs)
		key(kinds != nil, "kinds", inline(kinds))
		key(structs != nil, "structs", inline(structs))
	}
	b.WriteString(schema.Dialects(&p.Catalog.Build))
	b.WriteString("\n[vars]\n")
	for _, v := range s.vars {
		fmt.Fprintf(&b, "%s = %s\n", v.name, schema.Quote(v.value))
	}
	for _, r := range s.rules {
		fmt.Fprintf(&b, "\n[[rule]]   # as in frame %d\non = %s\nsend = %s\n", r.frame, schema.Quote(r.on), schema.List(r.send, schema.Quote))
	}
	return b.String()
}

// changedTypes returns the types that are not the build's own.
func changedTypes(found, usual map[string]actor.Field) (all []entry) {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if spelt := schema.Type(new(found[name])); spelt != schema.Type(new(usual[name])) {
			all = append(all, entry{name, spelt})
		}
	}
	return all
}

// inline returns a TOML table on one line.
func inline(entries []entry) string {
	var pairs []string
	for _, e := range entries {
		pairs = append(pairs, schema.Quote(e.name)+" = "+e.value)
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}
