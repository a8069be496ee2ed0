package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) classesCommand() *cli.Command {
	return &cli.Command{
		Name: "classes", Usage: "list a game's classes, or their handles", ArgsUsage: "[NAME...]",
		Description: "With names or patterns, in which * is any run of characters, it prints those classes' handles.\n" +
			"With -o FILE.toml it writes a profile that decodes alike without the game's files.\n\n" +
			examples("classes --packages game", "classes --packages game ArenaPawn", "classes --packages game --capture match.pcap -o arena.toml"),
		Flags: slices.Concat([]cli.Flag{
			switchFlag("defaults", "print the classes' default values"),
			switchFlag("source", "print the script text of NAME, NAME.FUNCTION or NAME.replication; exit 1 if there is none"),
			&cli.StringFlag{Name: "grep", Usage: "print only the lines of script text that hold `TEXT`, in any case"},
		}, numberingFlags(), resultFlags()),
		Action: func(c *cli.Context) error { return t.printing(c, listClasses) },
	}
}

// splitPackageArgs takes the arguments that are packages, or folders, for --packages if that is not given.
func splitPackageArgs(c *cli.Context) (paths, others []string) {
	for _, arg := range c.Args().Slice() {
		info, err := os.Stat(arg)
		if err == nil && !info.IsDir() {
			_, err = gamefile.Open(arg)
		}
		if err == nil && !c.IsSet("packages") && (!info.IsDir() || len(paths)+len(others) == 0) {
			paths = append(paths, arg)
		} else {
			others = append(others, arg)
		}
	}
	return paths, others
}

func listClasses(j *job) error {
	files, patterns := splitPackageArgs(j.c)
	p, err := j.loadProfile(j.c, files...)
	if err != nil {
		return err
	}
	if p.Catalog.Empty() {
		return usageError(j.c.Command, "name the game's folder or a package, with --packages")
	}
	if j.c.Bool("source") || j.c.IsSet("grep") {
		if err := exclusive(j.c, "source", "defaults"); err != nil {
			return err
		}
		return printSource(j, p, patterns)
	}
	asProfile := strings.EqualFold(filepath.Ext(j.c.String("output")), ".toml")
	all := p.Catalog.Classes()
	var numbers *library.Numbers
	if p.Packages != nil && (asProfile || j.c.IsSet("capture")) {
		if numbers, err = j.numbering(p); err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(c *actor.Class) bool { return c.Package != "" })
		all = append(all, numbers.Classes()...)
	}
	chosen, err := chooseClasses(all, patterns)
	if err != nil {
		return err
	}
	if p.Packages != nil && p.Packages.Faults() > 0 && !slices.ContainsFunc(chosen, func(c *actor.Class) bool { return c.Missing == "" }) {
		return errors.New("none of the classes could be read")
	}
	if asProfile {
		err = schema.WriteProfile(j.out, p, chosen, numbers, j.notice)
	} else {
		err = printClasses(j, p, chosen, patterns != nil)
	}
	j.records++
	return err
}

func chooseClasses(all []*actor.Class, patterns []string) ([]*actor.Class, error) {
	if patterns == nil {
		return all, nil
	}
	var chosen []*actor.Class
	for _, pattern := range patterns {
		found := false
		for _, c := range all {
			fits := matchesPattern(pattern, c.Name) || matchesPattern(pattern, c.Package+"."+c.Name) && strings.Contains(pattern, ".")
			found = found || fits
			if fits && !slices.Contains(chosen, c) {
				chosen = append(chosen, c)
			}
		}
		if !found {
			return nil, fmt.Errorf("no class fits %q%s", pattern, words.Nearest(pattern, classNames(all)))
		}
	}
	return chosen, nil
}

func classNames(classes []*actor.Class) []string {
	var all []string
	for _, c := range classes {
		all = append(all, c.Name)
	}
	return all
}

func printClasses(j *job, p *profile.Profile, classes []*actor.Class, inFull bool) (err error) {
	defaults := j.c.Bool("defaults")
	if !j.c.Bool("json") && !inFull && !defaults {
		return schema.WriteList(j.out, classes)
	}
	for _, c := range classes {
		row := schema.Describe(c)
		if defaults && p.Packages != nil {
			row.Defaults = p.Packages.Defaults(c)
		}
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, row))
		} else {
			err = cmp.Or(err, row.WriteText(j.out, defaults))
		}
	}
	return err
}
