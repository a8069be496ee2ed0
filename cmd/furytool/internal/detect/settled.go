package detect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/replay/words"
)

// Settled is what a capture says about the rules and the wire forms that a game's files leave open.
type Settled struct {
	Bunches  int       `json:"bunches"` // actor bunches sampled
	Whole    int       `json:"whole"`   // of those, how many read to their last bit
	Misfits  int       `json:"misfits"` // and how many do not fit
	Rules    []Rule    `json:"rules"`
	Forms    []Form    `json:"forms"`
	Faults   []Fault   `json:"faults"`
	Channels []Channel `json:"channels"`

	dirs  []string
	build actor.Build // without the profile's forms
}

// Rule is a key of the profile, with the value that reads best.
type Rule struct {
	Key   string   `json:"key"`
	Value string   `json:"value"` // in TOML
	Ties  []string `json:"ties"`  // other values that read as well
}

func (r *Rule) line(key string) string {
	if len(r.Ties) == 0 {
		return key + " = " + r.Value + "\n"
	}
	return key + " = " + r.Value + "   # tie: the capture reads as well with " + strings.Join(r.Ties, " or ") + "\n"
}

func (c *Channel) text() string {
	const maxNamed = 8
	fits := strings.Join(c.Fits[:min(len(c.Fits), maxNamed)], ", ")
	if len(c.Fits) > maxNamed {
		fits += fmt.Sprintf(" and %d more", len(c.Fits)-maxNamed)
	}
	counts := fmt.Sprintf("%d of %s", c.Whole, words.Count(c.Bunches, "bunch"))
	switch {
	case len(c.Fits) > 1 && c.Class != "":
		return fmt.Sprintf("channel %d: %s or a subclass reads %s; tie: %s", c.Channel, c.Class, counts, fits)
	case c.Class != "":
		return fmt.Sprintf("channel %d: %s reads %s", c.Channel, c.Class, counts)
	case 2*c.Whole > c.Bunches:
		return fmt.Sprintf("channel %d: tie: each of %s reads %s", c.Channel, fits, counts)
	}
	return fmt.Sprintf("channel %d: no class reads more than %s", c.Channel, counts)
}

// maxFaults is how many faults of each sort a person is shown.
const maxFaults = 5

func (f *Form) line(written bool) string {
	if f.Tested == 0 {
		return fmt.Sprintf("# %s: no bunch settles it, so it stays %q\n", f.Key, f.Value)
	}
	line := fmt.Sprintf("%s = %q   # tested by %s; the next best, %q, reads ", f.Key, f.Value, words.Count(f.Tested, "bunch"), f.Next)
	if f.Margin > 0 {
		line += fmt.Sprintf("%d fewer", f.Margin)
	} else {
		line += "as many, but with unlikely values"
	}
	if f.Frame != 0 {
		line += fmt.Sprintf(", such as %s in frame %d", render.Escape(f.Field), f.Frame)
	}
	if len(f.Ties) > 0 {
		line += "; tie: the capture reads as well with " + strings.Trim(schema.List(f.Ties, schema.Quote), "[]")
	}
	if !written {
		line = "# " + line
	}
	return line + "\n"
}

// dialects returns the tables of forms. The lowest version has the first, and each other a table of its own.
func (s *Settled) dialects(asProfile bool) (text string) {
	for i, f := range s.Forms {
		switch {
		case i == 0:
			text += schema.DialectHeading(0)
		case f.Version != s.Forms[i-1].Version:
			text += schema.DialectHeading(f.Version)
		}
		text += f.line(!asProfile || !s.leavesToBuild(f.thing))
	}
	return text
}

// leavesToBuild reports whether the build's form of a thing depends on the version, and is right for each that was seen.
// A key would then say more than was tested, since it holds for other versions too.
func (s *Settled) leavesToBuild(thing actor.Thing) bool {
	varies := slices.ContainsFunc(s.build.Versions(), func(v int) bool { return s.build.Dialect(v)[thing] != s.build.Dialect(0)[thing] })
	return varies && !slices.ContainsFunc(s.Forms, func(f Form) bool { return f.thing == thing && f.form != s.build.Dialect(f.Version)[thing] })
}

func (f *Fault) text() string {
	where := f.Class + "." + f.Field
	switch {
	case f.Class == "":
		where = "the object of an open"
	case f.Field == "":
		where = "the start of a " + f.Class
	}
	verb := "stopping"
	if f.Misfit {
		verb = "first going wrong"
	}
	return render.Escape(fmt.Sprintf("%s %s at %s, as in frame %d: %s", words.Count(f.Bunches, "bunch"), verb, where, f.Frame, f.Cause))
}

// summary says how many bunches read, and where the others fail. Each line starts with lead.
func (s *Settled) summary(lead string) string {
	text := fmt.Sprintf("%swith the packages, %d of %s read to their last bit", lead, s.Whole, words.Count(s.Bunches, "actor bunch"))
	if s.Misfits > 0 {
		text += fmt.Sprintf(", and %d DO NOT FIT: something is written in a way that was not found", s.Misfits)
	}
	text += "\n"
	shown := map[bool]int{}
	for _, f := range s.Faults {
		if shown[f.Misfit]++; shown[f.Misfit] <= maxFaults {
			text += lead + "  " + f.text() + "\n"
		}
	}
	return text
}

func (s *Settled) text() string {
	text := s.summary("")
	for _, rule := range s.Rules {
		text += rule.line(rule.Key)
	}
	for _, c := range s.Channels {
		text += render.Escape(c.text()) + "\n"
	}
	return text + s.dialects(false)
}

// tables returns the profile's [packages], its dialect and its classes.
func (s *Settled) tables() string {
	text := "\n" + s.summary("# ") + "[packages]\n"
	if len(s.dirs) == 1 {
		text += "dir = " + schema.Quote(s.dirs[0]) + "\n"
	}
	for _, rule := range s.Rules {
		if key, ours := strings.CutPrefix(rule.Key, "packages."); ours {
			text += rule.line(key)
		}
	}
	channels := map[string][]int{}
	for _, c := range s.Channels {
		text += "# " + render.Escape(c.text()) + "\n"
		if c.Class != "" {
			channels[c.Class] = append(channels[c.Class], c.Channel)
		}
	}
	text += s.dialects(true)
	for _, class := range slices.Sorted(maps.Keys(channels)) {
		text += "\n[[class]]\nname = " + schema.Quote(class) + "\nchannels = " + schema.Numbers(channels[class]) + "\n"
	}
	return text
}
