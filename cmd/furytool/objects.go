package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) objectsCommand() *cli.Command {
	return &cli.Command{
		Name: "objects", Usage: "look objects up by their numbers on the wire, or by their paths", ArgsUsage: "[NUMBER|PATTERN...]",
		Description: "A pattern fits an object's path or its own name, and * is any run of characters. Exits 1 if one is not found.\n\n" +
			examples("objects --packages game --capture match.pcap 356 'Arena.Skin*'", "objects --packages game --placed"),
		Flags: slices.Concat([]cli.Flag{
			listFlag("class", "only objects of the class `NAME`, or of a subclass"),
			switchFlag("placed", "only the actors in a map; with --level, in that one"),
		}, numberingFlags(), resultFlags()),
		Action: func(c *cli.Context) error { return t.printing(c, listObjects) },
	}
}

type objectRow struct {
	Number   *int        `json:"number,omitempty"`
	Path     string      `json:"path"`
	Class    string      `json:"class"`
	Location *[3]float64 `json:"location,omitempty"`
}

// objectList prints the rows of the objects command.
type objectList struct {
	*job
	classes []string
	level   string          // what each path starts with, if one map is asked for
	seen    map[string]bool // the names of classes, for one that is misspelt
	err     error
}

func listObjects(j *job) error {
	files, wanted := splitPackageArgs(j.c)
	p, err := j.loadPackages(files...)
	if err != nil {
		return err
	}
	numbers, err := j.numbering(p)
	if err != nil {
		return err
	}
	l := &objectList{job: j, classes: names(j.c, "class"), seen: map[string]bool{}}
	if j.c.Bool("placed") && j.c.IsSet("level") {
		if err := p.Packages.CheckLevel(); err != nil && !j.c.IsSet("capture") {
			return err
		}
		l.level = library.MapOf(p.Level()) + "."
	}
	unmet := false
	if len(wanted) == 0 {
		wanted = []string{"*"}
	}
	for _, arg := range wanted {
		if !l.find(numbers, arg) {
			unmet = j.c.NArg() > len(files)
			j.notice("no object fits " + strconv.Quote(arg))
		}
	}
	if j.records == 0 && p.Packages.Faults() > 0 && !unmet {
		return errors.New("none of the objects could be read")
	}
	for _, name := range l.classes {
		known := p.Catalog.Class(name) != nil || slices.ContainsFunc(slices.Collect(maps.Keys(l.seen)), func(s string) bool { return strings.EqualFold(s, name) })
		if !known {
			return fmt.Errorf("--class: there is no class %q%s", name, words.Nearest(name, slices.Collect(maps.Keys(l.seen))))
		}
	}
	return unmetIf(unmet, l.err)
}

// find prints what a number or a pattern stands for, and reports whether there is any.
func (l *objectList) find(numbers *library.Numbers, arg string) bool {
	number, err := strconv.Atoi(arg)
	if err == nil {
		o, ok := numbers.Object(number)
		return ok && l.inLevel(o.Path) && l.print(&o)
	}
	fits := func(path string) bool {
		return l.inLevel(path) && (matchesPattern(arg, path) || matchesPattern(arg, path[strings.LastIndexByte(path, '.')+1:]))
	}
	found := false
	for o := range numbers.Objects(numbers.Assumed() || l.level != "", fits) {
		found = l.print(&o) || found
		if l.err != nil {
			break
		}
	}
	return found
}

func (l *objectList) inLevel(path string) bool {
	return strings.EqualFold(path[:min(len(path), len(l.level))], l.level)
}

func (l *objectList) print(o *library.Object) bool {
	for class := o.Class; class != nil; class = class.Parent {
		l.seen[class.Name] = true
	}
	if l.c.Bool("placed") && !o.Placed || l.classes != nil && !slices.ContainsFunc(l.classes, o.Class.Is) {
		return false
	}
	row := objectRow{Path: o.Path, Class: o.Class.Name, Location: o.Location}
	number, location := "-", ""
	if o.Number != actor.None {
		row.Number, number = &o.Number, strconv.Itoa(o.Number)
	}
	if o.Location != nil {
		location = fmt.Sprintf("  at %v,%v,%v", o.Location[0], o.Location[1], o.Location[2])
	}
	l.records++
	if l.c.Bool("json") {
		l.err = cmp.Or(l.err, writeJSON(l.out, row))
		return true
	}
	_, l.err = fmt.Fprintf(l.out, "%8s  %-24s %s%s\n", number, render.Escape(row.Class), render.Escape(row.Path), location)
	return true
}
