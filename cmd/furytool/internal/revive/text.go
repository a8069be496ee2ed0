// Package revive writes a profile and a script on which a game's clients can play: from a
// capture if there is one, and otherwise from the game's packages alone.
package revive

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
)

// Result is what is to be written.
type Result struct {
	Profile, Script string
	Notes           []string // what its user should know
}

// Place says where the profile finds what it builds on, as seen from its own folder.
type Place struct{ Extends, Packages string }

// width is the length past which a line of the script is broken.
const width = 140

// text is a script being written.
type text struct {
	lines []string
	depth int
}

func (t *text) line(format string, args ...any) {
	t.lines = append(t.lines, strings.Repeat("    ", t.depth)+fmt.Sprintf(format, args...))
}

func (t *text) blank() {
	if n := len(t.lines); n > 0 && t.lines[n-1] != "" && !strings.HasSuffix(t.lines[n-1], ":") {
		t.lines = append(t.lines, "")
	}
}

// comment writes a paragraph. Whatever it holds stays inside the comment.
func (t *text) comment(format string, args ...any) {
	line := "#"
	for word := range strings.FieldsSeq(render.Escape(fmt.Sprintf(format, args...))) {
		if 4*t.depth+len(line)+len(word) >= width && line != "#" {
			t.line("%s", line)
			line = "#"
		}
		line += " " + word
	}
	t.line("%s", line)
}

// list writes items between a head and a tail, on one line if they fit, and otherwise filling as many as it takes.
func (t *text) list(head string, items []string, tail string) {
	if whole := head + strings.Join(items, ", ") + tail; 4*t.depth+len(whole) <= width {
		t.line("%s", whole)
		return
	}
	t.line("%s", head)
	t.depth++
	line := ""
	for _, item := range items {
		if line != "" && 4*t.depth+len(line)+len(item) >= width {
			t.line("%s", strings.TrimSpace(line))
			line = ""
		}
		line += item + ", "
	}
	t.line("%s", strings.TrimSpace(line))
	t.depth--
	t.line("%s", tail)
}

// block writes a function or a loop. One whose body has no statement gets a pass.
func (t *text) block(head string, body func()) {
	if t.depth == 0 {
		t.blank()
	}
	t.line("%s:", head)
	t.depth++
	start := len(t.lines)
	body()
	if !slices.ContainsFunc(t.lines[start:], func(line string) bool { return line != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") }) {
		t.line("pass")
	}
	t.depth--
}

func (t *text) String() string { return strings.Join(t.lines, "\n") + "\n" }

func quote(s string) string { return syntax.Quote(strings.ToValidUTF8(s, "?"), false) }

// isName reports whether s can stand in a script as it is.
func isName(s string) bool {
	parsed, err := new(syntax.FileOptions).ParseExpr("", s, 0)
	name, ok := parsed.(*syntax.Ident)
	return err == nil && ok && name.Name == s
}

// given returns the expression for an argument of a hook.
func given(name string) string {
	if isName(name) {
		return "args." + name
	}
	return "args[" + quote(name) + "]"
}

// entry is a field or an argument, with the expression of its value.
type entry struct{ name, value string }

func dict(entries []entry) (items []string) {
	for _, e := range entries {
		items = append(items, quote(e.name)+": "+e.value)
	}
	return items
}

// set writes the setting of properties. audience is "", or a last argument with its comma.
func (t *text) set(of string, fields []entry, audience string) {
	if len(fields) > 0 {
		t.list("world.set("+of+", {", dict(fields), "}"+audience+")")
	}
}

// call writes a call on an actor, for its owner or, with to, for that client.
func (t *text) call(on, name string, args []entry, to string) {
	if to != "" || !isName(name) || slices.ContainsFunc(args, func(e entry) bool { return !isName(e.name) }) {
		t.list(fmt.Sprintf("world.call(%s, %s, {", on, quote(name)), dict(args), "}"+to+")")
		return
	}
	var items []string
	for _, e := range args {
		items = append(items, e.name+" = "+e.value)
	}
	t.list(on+"."+name+"(", items, ")")
}

// spawn writes the making of an actor. options are its other arguments, spelt out.
func (t *text) spawn(into, class string, options []string, fields []entry) {
	if into != "" {
		into += " = "
	}
	head := into + "world.spawn(" + strings.Join(append([]string{class}, options...), ", ")
	if len(fields) == 0 {
		t.line("%s)", head)
	} else {
		t.list(head+", fields = {", dict(fields), "})")
	}
}

// signature spells a call with its parameters, for a comment.
func signature(f *actor.Field) string {
	var parameters []string
	for _, m := range f.Members {
		parameters = append(parameters, string(m.Type)+" "+m.Name)
	}
	return f.Name + "(" + strings.Join(parameters, ", ") + ")"
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// namer gives each class's actors a name of their own in a script.
type namer map[string]bool

func (taken namer) name(class string) string {
	base := strings.ToLower(wordStart.ReplaceAllString(class, "${1}${3}_${2}${4}"))
	if !isName(base) || starlark.Universe.Has(base) || slices.Contains(strings.Fields("world vars math client actor args other starts at fields speed velocity"), base) {
		base = "thing"
	}
	name := base
	for n := 2; taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

func number(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return "0"
	}
	return strconv.FormatFloat(x, 'g', -1, 32)
}

func triple(v [3]float64) string {
	return fmt.Sprintf("(%s, %s, %s)", number(v[0]), number(v[1]), number(v[2]))
}
