package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/source"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// sourceQuery is some classes, and the function that is wanted of them, or "".
type sourceQuery struct {
	classes []*actor.Class
	member  string
}

func sourceQueries(all []*actor.Class, patterns []string) ([]sourceQuery, error) {
	if patterns == nil {
		return []sourceQuery{{classes: all}}, nil
	}
	var queries []sourceQuery
	for _, pattern := range patterns {
		classes, err := chooseClasses(all, []string{pattern})
		member := ""
		// The class's name ends at the last dot after which it still names one.
		for end := len(pattern); err != nil && strings.Contains(pattern[:end], "."); {
			end = strings.LastIndex(pattern[:end], ".")
			classes, err = chooseClasses(all, []string{pattern[:end]})
			member = pattern[end+1:]
		}
		if err != nil {
			return nil, err
		}
		queries = append(queries, sourceQuery{classes, member})
	}
	return queries, nil
}

// printSource is classes --source.
func printSource(j *job, p *profile.Profile, patterns []string) error {
	switch {
	case p.Packages == nil:
		return usageError(j.c.Command, "source text is in the game's packages: name them with --packages")
	case patterns == nil && !j.c.IsSet("grep"):
		return usageError(j.c.Command, "name a class, as in Pawn or Pawn.Tick, or search them all with --grep")
	}
	queries, err := sourceQueries(p.Catalog.Classes(), patterns)
	if err != nil {
		return err
	}
	j.records++
	var (
		printed int
		bare    []string // the classes that carry no text
		faults  []error
	)
	for _, q := range queries {
		for _, class := range q.classes {
			lines, err := sourceOf(p, class, q.member)
			switch {
			case errors.Is(err, errNoSource):
				bare = append(bare, class.Name)
			case err != nil && (len(q.classes) == 1 || !errors.Is(err, errNoMember)):
				faults = append(faults, err)
			}
			printed += j.printLines(lines, len(queries) > 1 || len(q.classes) > 1)
		}
	}
	switch {
	case len(bare) == 1:
		j.notice(bare[0] + " has no source text: its package was saved without it, or it has been blanked")
	case len(bare) > 1:
		j.notice(fmt.Sprintf("%d classes have no source text, such as %s: their packages were saved without it, or it has been blanked", len(bare), bare[0]))
	}
	return unmetIf(printed == 0, errors.Join(faults[:min(len(faults), 3)]...))
}

var (
	errNoSource = errors.New("there is no source text")
	errNoMember = errors.New("no such function, state or block")
)

// sourceOf returns a class's text, or one member's. That may be inherited.
func sourceOf(p *profile.Profile, of *actor.Class, member string) ([]source.Line, error) {
	var names []string
	for class := of; class != nil; class = class.Parent {
		text, err := p.Packages.Source(class)
		lines := source.Lines(class.Name, text)
		if err == nil && lines == nil && class == of {
			err = errNoSource
		}
		if err != nil || member == "" {
			return lines, err
		}
		for _, line := range lines {
			names = append(names, line.In[strings.LastIndex(line.In, ".")+1:])
		}
		if lines = slices.DeleteFunc(lines, func(l source.Line) bool { return !l.Is(member) }); len(lines) > 0 {
			return lines, nil
		}
	}
	return nil, fmt.Errorf("%s.%s: %w%s", of.Name, member, errNoMember, words.Nearest(member, slices.DeleteFunc(names, func(name string) bool { return name == "" })))
}

// printLines writes those lines that --grep lets through, and counts them.
func (j *job) printLines(lines []source.Line, several bool) int {
	wanted := strings.ToLower(j.c.String("grep"))
	lines = slices.DeleteFunc(lines, func(l source.Line) bool { return !strings.Contains(strings.ToLower(l.Text), wanted) })
	for i, line := range lines {
		text := render.Escape(strings.ReplaceAll(line.Text, "\t", "    "))
		switch {
		case j.c.Bool("json"):
			_ = writeJSON(j.out, line) // an error stays in the writer
		case j.c.IsSet("grep"):
			fmt.Fprintf(j.out, "%s:%d: %s\n", render.Escape(strings.TrimSuffix(line.Class+"."+line.In, ".")), line.Number, strings.TrimSpace(text))
		case i == 0 && (several || line.Number > 1) || i > 0 && line.Number != lines[i-1].Number+1:
			fmt.Fprintf(j.out, "// %s, line %d\n%s\n", render.Escape(strings.TrimSuffix(line.Class+"."+line.In, ".")), line.Number, text)
		default:
			fmt.Fprintln(j.out, text)
		}
	}
	return len(lines)
}
