// Package profile reads a game's dialect from TOML: its layout, timing, control
// messages, classes and rules. docs/profiles.md describes the keys.
package profile

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/internal/textfile"
)

// Default names the profile that commands use unless told otherwise.
const Default = "fury"

const (
	maxFile    = 16 << 20
	maxValues  = 1 << 19 // each takes a hundred times its text to parse
	maxExtends = 8
)

//go:embed builtin/*.toml
var builtin embed.FS

// Profile is a loaded profile. It is not changed after loading.
type Profile struct {
	handshake.Game
	Evidence string   // how the profile's facts are known, in a line
	Private  Private  // what must be removed before a capture is shared
	Files    []string // the files that it was read from
}

// Private lists what holds names, passwords and account ids.
type Private struct {
	Fields   []string // keys of messages, options of URLs, and actor fields
	Messages []string // messages that are private as a whole
}

// Builtins returns the names of the built-in profiles, in order.
func Builtins() []string {
	entries, _ := builtin.ReadDir("builtin") // embedded, so it is there
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = strings.TrimSuffix(e.Name(), ".toml")
	}
	return names
}

// Source returns the commented TOML of a built-in profile, and whether there is one.
func Source(name string) (string, bool) {
	b, err := builtin.ReadFile("builtin/" + name + ".toml")
	return string(b), err == nil
}

// Load reads a built-in profile or, if name is none of those, a file. Each of
// set is NAME=VALUE and overrides a variable; a TOML list as VALUE is a sweep.
// An error names the file and the line.
func Load(name string, set ...string) (*Profile, error) {
	l := newLoader()
	if err := l.read(name, "", 0); err != nil {
		return nil, err
	}
	for _, s := range set {
		if err := l.override(s); err != nil {
			return nil, err
		}
	}
	if l.finish(); l.err != nil {
		return nil, l.err
	}
	return l.p, nil
}

// read applies the profile of that name, after those that it extends.
func (l *loader) read(name, dir string, depth int) error {
	text, isBuiltin := Source(name)
	data, path, title := []byte(text), name, name
	if !isBuiltin {
		path = relativeTo(dir, name)
		var err error
		if data, err = l.readFile(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("profile %q is neither a file nor built in (%s)", path, strings.Join(Builtins(), ", "))
		} else if err != nil {
			return err
		}
		title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	root := parseTOML(path, data, &l.err)
	root.table("extends", "name", "evidence", "layout", "timing", "handshake", "vars", "private", "message", "class", "rule", "client_rule")
	if base := root.get("extends"); l.err == nil && base.is(actor.KindText) {
		if depth == maxExtends {
			base.failf("profiles extend each other more than %d deep, or in a circle", maxExtends)
		} else {
			base.check(l.read(base.text, filepath.Dir(path), depth+1))
		}
	}
	root.get("name").str(&title)
	if !isBuiltin && slices.Contains(Builtins(), title) {
		title += "-custom" // or records made with it would be read back with the built-in
	}
	l.p.Name = title
	l.text = append(l.text, string(data))
	l.apply(root)
	return l.err
}

func relativeTo(dir, name string) string {
	if dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
}

// readFile returns a text file as UTF-8.
func (l *loader) readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l.p.Files = append(l.p.Files, path)
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s: the file is over the limit of %d MiB", path, maxFile>>20)
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", path)
	}
	separators := 0
	for _, c := range []byte(",;|\t=.[{") {
		separators += bytes.Count(data, []byte{c})
	}
	if separators > maxValues {
		return nil, fmt.Errorf("%s: the file has more than %d values", path, maxValues)
	}
	return data, nil
}

func (l *loader) override(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return fmt.Errorf("%q does not set a variable: write NAME=VALUE", assignment)
	}
	known := slices.ContainsFunc(l.p.Vars, func(v handshake.Var) bool { return v.Name == name })
	if !known && !slices.ContainsFunc(l.text, func(s string) bool { return strings.Contains(s, "${"+name+"}") }) {
		return fmt.Errorf("profile %s has no variable %q", l.p.Name, name)
	}
	if strings.HasPrefix(value, "[") {
		var fault error
		if n := parseTOML(assignment, []byte("v = "+value), &fault).get("v"); fault == nil {
			l.setVar(name, varValues(n))
			return fault
		}
	}
	l.setVar(name, []string{value})
	return nil
}

// ParseSend reads one entry of a rule's send list as it would be typed: a
// message's line, or a bunch as a TOML inline table.
func ParseSend(line string) (handshake.Send, error) {
	if !strings.HasPrefix(line, "{") {
		return handshake.Line(line), nil
	}
	var fault error
	n := parseTOML("typed bunch", []byte("send = "+line), &fault).get("send")
	if fault != nil {
		return handshake.Send{}, fault
	}
	s := readSend(n)
	return s, fault
}
