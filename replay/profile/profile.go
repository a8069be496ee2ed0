// Package profile reads the description of a game from TOML: its layout, wire forms, timing, control
// messages, classes and rules. docs/profiles.md describes the keys.
package profile

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/gamefile/library"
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
	Evidence string  // how the profile's facts are known, in a line
	Private  Private // what must be removed before a capture is shared
	Stock    Stock
	Files    []string // the files that it was read from
	Base     string   // the built-in profile that it is or extends, if any
	Reason   string   // why it was chosen, if nobody named it and it is not [Default]
	Script   string   // the path of the server's script, if it names one
	Warnings []string // about what was accepted, though it is probably a mistake
	// Packages is what the game's own files say. It is nil without them.
	Packages *library.Library

	source  string
	options Options
}

// Private lists what holds names, passwords and account ids.
type Private struct {
	Fields   []string // keys of messages, options of URLs, and actor fields
	Messages []string // messages that are private as a whole
	Keep     []string // actor fields whose strings may stay
}

// PrivateWords make private any key or field whose name holds one.
var PrivateWords = []string{"password", "passwd", "ticket", "token", "secret"}

// Covers reports whether a key, an option or a field of that name is private.
func (p *Private) Covers(name string) bool {
	lower := strings.ToLower(name)
	return Names(p.Fields).Has(name) || slices.ContainsFunc(PrivateWords, func(word string) bool { return strings.Contains(lower, word) })
}

// Options changes what [Open] loads.
type Options struct {
	// Set overrides variables, each as NAME=VALUE. A TOML list as VALUE is a sweep.
	Set []string
	// Packages are the game's folders or files, in place of the profile's own dir.
	Packages []string

	folder     *library.Folder // that has been scanned already
	text       string          // that stands in for a file
	firstLevel string          // which another has replaced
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

// Defaults returns the built-in profiles, in order. They are shared, and must not be changed.
var Defaults = sync.OnceValue(func() (all []*Profile) {
	for _, name := range Builtins() {
		if p, err := Open(name, Options{}); err == nil { // a test holds that each opens
			all = append(all, p)
		}
	}
	return all
})

// Source returns the commented TOML of a built-in profile, and whether there is one.
func Source(name string) (string, bool) {
	b, err := builtin.ReadFile("builtin/" + name + ".toml")
	return string(b), err == nil
}

// Open reads a built-in profile or, if name is none of those, a file. With no
// name it takes [Default] or, for the packages of engine 1 or 2, ut99. An error
// names the file and the line.
func Open(name string, opts Options) (*Profile, error) {
	l := newLoader()
	l.p.source, l.p.options = name, opts
	if l.folder = opts.folder; l.folder == nil && len(opts.Packages) > 0 {
		var err error
		if l.folder, err = library.Scan(opts.Packages...); err != nil {
			return nil, err
		}
	}
	if name == "" && l.folder != nil && l.folder.Defaults().Engine < 3 {
		name, l.p.Reason = "ut99", fmt.Sprintf("the packages are of engine %d", l.folder.Defaults().Engine)
	}
	err := l.read(cmp.Or(name, Default), "", 0)
	if err != nil {
		return nil, err
	}
	for _, s := range opts.Set {
		if err := l.override(s); err != nil {
			return nil, err
		}
	}
	l.finish()
	if l.err != nil {
		return nil, l.err
	}
	return l.p, nil
}

// Parse is [Open] for a profile's text.
func Parse(text string, opts Options) (*Profile, error) {
	opts.text = text
	return Open("unsaved", opts)
}

// WithPackages reads the profile again, with other packages.
func (p *Profile) WithPackages(paths ...string) (*Profile, error) {
	return Open(p.source, Options{Set: p.options.Set, Packages: paths})
}

// Level returns the first value of the variable level, or "".
func (p *Profile) Level() string {
	if i := slices.IndexFunc(p.Vars, func(v rules.Var) bool { return v.Name == "level" && len(v.Values) > 0 }); i >= 0 {
		return p.Vars[i].Values[0]
	}
	return ""
}

// StatedLevel is [Profile.Level] as it was before any [Profile.WithLevel].
func (p *Profile) StatedLevel() string { return cmp.Or(p.options.firstLevel, p.Level()) }

// WithLevel reads the profile again, for another map. That takes the place of the first in any order of packages.
func (p *Profile) WithLevel(level string) (*Profile, error) {
	if level == "" || strings.HasPrefix(level, "[") || strings.ContainsFunc(level, unicode.IsSpace) {
		return nil, fmt.Errorf("%q is not the name of a level", level)
	}
	opts := p.options
	opts.firstLevel = p.StatedLevel()
	opts.Set = slices.DeleteFunc(slices.Clone(opts.Set), func(s string) bool { return strings.HasPrefix(s, "level=") })
	opts.Set = append(opts.Set, "level="+level)
	if p.Packages != nil {
		opts.folder = p.Packages.Folder
	}
	next, err := Open(p.source, opts)
	if err == nil && next.Packages != nil {
		err = next.Packages.CheckLevel()
	}
	return next, err
}

// builtinNamed returns the built-in profile that name means. Case matters only if there is such a file.
func builtinNamed(name, dir string) (string, bool) {
	lower := strings.ToLower(name)
	if !slices.Contains(Builtins(), lower) {
		return "", false
	}
	info, err := os.Stat(relativeTo(dir, name))
	return lower, name == lower || err != nil || info.IsDir()
}

// read applies the profile of that name, after those that it extends.
func (l *loader) read(name, dir string, depth int) error {
	title, isBuiltin := builtinNamed(name, dir)
	path := title
	var data []byte
	switch {
	case isBuiltin:
		text, _ := Source(title)
		data, l.p.Base = []byte(text), title
	case depth == 0 && l.p.options.text != "":
		data, title = []byte(l.p.options.text), name
	default:
		path = relativeTo(dir, name)
		title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		var err error
		data, err = l.readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("profile %q is neither a file nor built in (%s)", path, strings.Join(Builtins(), ", "))
		} else if err != nil {
			return err
		}
	}
	root := parseTOML(path, data, &l.err)
	if l.err == nil && !isBuiltin {
		l.judge(path, data)
	}
	root.table("extends", "name", "evidence", "script", "layout", "dialect", "calls", "travel", "stock", "packages", "timing", "handshake", "vars", "private", "message", "class", "rule", "client_rule")
	base := root.get("extends")
	switch {
	case l.err != nil || !base.is(literal.Text) || base.text == "":
	case depth == maxExtends:
		base.failf("profiles extend each other more than %d deep, or in a circle", maxExtends)
	default:
		base.check(l.read(base.text, filepath.Dir(path), depth+1))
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

// judge warns of what TOML forbids and our tree of nodes lets pass. Such profiles must keep opening.
func (l *loader) judge(path string, data []byte) {
	err := toml.Unmarshal(data, new(struct{}))
	if err == nil {
		return
	}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		path += ": line " + strconv.Itoa(line)
	}
	l.p.Warnings = append(l.p.Warnings, fmt.Sprintf("%s: this is not valid TOML, though it was read: %s", path, strings.TrimPrefix(err.Error(), "toml: ")))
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
	known := slices.ContainsFunc(l.p.Vars, func(v rules.Var) bool { return v.Name == name })
	if lower := strings.ToLower(name); !known && slices.ContainsFunc(l.p.Vars, func(v rules.Var) bool { return v.Name == lower }) {
		name, known = lower, true
	}
	if !known && name != "level" && !slices.ContainsFunc(l.text, func(s string) bool { return strings.Contains(s, "${"+name+"}") }) {
		return fmt.Errorf("profile %s has no variable %q", l.p.Name, name)
	}
	if strings.HasPrefix(value, "[") {
		var fault error
		n := parseTOML(assignment, []byte("v = "+value), &fault).get("v")
		if fault == nil {
			l.setVar(name, varValues(n))
			return fault
		}
	}
	l.setVar(name, []string{value})
	return nil
}

// ParseSend reads one entry of a rule's send list as it would be typed: a
// message's line, or a bunch as a TOML inline table.
func ParseSend(line string) (rules.Send, error) {
	if !strings.HasPrefix(line, "{") {
		return rules.Line(line), nil
	}
	var fault error
	n := parseTOML("typed bunch", []byte("send = "+line), &fault).get("send")
	if fault != nil {
		return rules.Send{}, fault
	}
	s := readSend(n)
	return s, fault
}

// ReadText returns a file that belongs to a profile, such as its script, in UTF-8, however an editor saved it.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if data, err = textfile.Decode(data); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return string(data), nil
}
