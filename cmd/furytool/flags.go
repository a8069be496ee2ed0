package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/replay/profile"
)

// flagsFirst moves a command's flags ahead of its other arguments. The library
// would take any flag after a file name for another file.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) < 2 || app.Command(args[1]) == nil {
		return args, nil
	}
	command := app.Command(args[1])
	flags, others := slices.Clone(args[:2]), []string{"--"}
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		switch {
		case arg == "--":
			return slices.Concat(flags, others, rest[1:]), nil
		case arg == "-h" || arg == "--help":
			return []string{args[0], args[1], "--help"}, nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			others = append(others, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case len(rest) == 1:
			return nil, usageError(command, "%s needs a value", arg)
		default:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		}
	}
	return append(flags, others...), nil
}

func takesValue(c *cli.Command, name string) bool {
	return slices.ContainsFunc(c.Flags, func(f cli.Flag) bool {
		documented, ok := f.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(f.Names(), name)
	})
}

// decimal is a whole-number flag. The library's own would read 07777 as octal.
type decimal struct{ value, low, high int }

func (d *decimal) String() string {
	if d.value == 0 {
		return ""
	}
	return strconv.Itoa(d.value)
}

func (d *decimal) Set(s string) (err error) {
	d.value, err = strconv.Atoi(s)
	if err == nil && d.value >= d.low && d.value <= d.high {
		return nil
	}
	if d.high == math.MaxInt {
		return fmt.Errorf("want a whole number, %d or more", d.low)
	}
	return fmt.Errorf("want a whole number from %d to %d", d.low, d.high)
}

func numberFlag(name, usage string, value, low int) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &decimal{value, low, math.MaxInt}}
}

func portFlag(usage string) cli.Flag {
	return &cli.GenericFlag{Name: "port", Usage: usage + "; it may be repeated", Value: new(ports)}
}

// ports is a flag of UDP ports. It may be repeated, or hold a list with commas.
type ports []int

func (p *ports) String() string { return "" }

func (p *ports) Set(s string) error {
	for part := range strings.SplitSeq(s, ",") {
		port := decimal{low: 1, high: math.MaxUint16}
		if err := port.Set(strings.TrimSpace(part)); err != nil {
			return err
		}
		*p = append(*p, port.value)
	}
	return nil
}

// portsOf returns the values of --port.
func portsOf(c *cli.Context) []int {
	if p, ok := c.Generic("port").(*ports); ok {
		return *p
	}
	return nil
}

// number returns the value of a decimal flag, or 0 if the command has none of that name.
func number(c *cli.Context, name string) int {
	if d, ok := c.Generic(name).(*decimal); ok {
		return d.value
	}
	return 0
}

// choice is a flag whose value is one of a few words.
type choice struct {
	value   string
	options []string
}

func (c *choice) String() string { return c.value }

func (c *choice) Set(s string) error {
	c.value = strings.ToLower(s)
	if !slices.Contains(c.options, c.value) {
		return errors.New("want " + strings.Join(c.options, ", "))
	}
	return nil
}

func choiceFlag(name, usage, value string, options ...string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage + ": " + strings.Join(options, ", "), Value: &choice{value, options}}
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// listFlag is a flag that may be repeated.
func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func jsonFlag() cli.Flag { return switchFlag("json", "print JSON") }

func outputFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: usage}
}

// resultFlags are those of a command that prints results.
func resultFlags() []cli.Flag {
	return []cli.Flag{jsonFlag(), outputFlag("write to `FILE` instead of standard output")}
}

func profileFlag() cli.Flag {
	return &cli.StringFlag{Name: "profile", Usage: "the game: a built-in's `NAME`, or a TOML file; without it, the packages or the first HELLO choose, or else it is " + profile.Default}
}

func packagesFlag() cli.Flag {
	return listFlag("packages", "read classes and names from the game's folder or package at `PATH`")
}

// loadProfile loads the profile, with the variables and the packages that the flags set, and any more packages.
func (t *tool) loadProfile(c *cli.Context, packages ...string) (*profile.Profile, error) {
	p, err := openProfile(c, packages...)
	if err == nil {
		t.adopt(p)
	}
	return p, err
}

func openProfile(c *cli.Context, packages ...string) (*profile.Profile, error) {
	opts := profile.Options{Set: slices.Clone(c.StringSlice("set")), Packages: slices.Concat(packages, c.StringSlice("packages"))}
	for _, name := range []string{"level", "game"} {
		// To revive, the game is a class, of which a profile need have no variable.
		if c.IsSet(name) && (name != "game" || c.Command.Name != "revive") {
			opts.Set = append(opts.Set, name+"="+c.String(name))
		}
	}
	if !c.IsSet("profile") {
		return profile.Open("", opts)
	}
	if c.String("profile") == "" {
		return nil, usageError(c.Command, "--profile needs a built-in's name, or a file")
	}
	return profile.Open(c.String("profile"), opts)
}

// adopt says what is odd about a profile, and keeps its packages for what they will find later.
func (t *tool) adopt(p *profile.Profile) {
	if slices.Contains(t.profiles, p) {
		return
	}
	t.profiles = append(t.profiles, p)
	if p.Reason != "" && !t.named {
		t.named = true
		t.warn(fmt.Sprintf("using the profile %s, since %s", p.Name, p.Reason))
	}
	for _, warning := range p.Warnings {
		t.warn(warning)
	}
	t.tellNotices(t.warn)
}

// tellNotices passes on what the packages have found wrong since it was last called.
func (t *tool) tellNotices(to func(string)) {
	for _, p := range t.profiles {
		if p.Packages == nil {
			continue
		}
		for _, notice := range p.Packages.Notices() {
			to(notice)
		}
	}
}

// exclusive refuses flags that contradict each other.
func exclusive(c *cli.Context, names ...string) error {
	given := slices.DeleteFunc(names, func(name string) bool { return !c.IsSet(name) })
	if len(given) > 1 {
		return usageError(c.Command, "--%s and --%s cannot be used together", given[0], given[1])
	}
	return nil
}

// needs refuses a flag that would do nothing without something else.
func needs(c *cli.Context, name, what string, present bool) error {
	if c.IsSet(name) && !present {
		return usageError(c.Command, "--%s needs %s", name, what)
	}
	return nil
}
