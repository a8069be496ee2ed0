// Package source finds the functions and the replication block in a class's script text.
package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Line is one line of a class's text.
type Line struct {
	Class string `json:"class"`
	// In is the function that it is part of, with its state as in "Walking.Tick"; or "replication"; or "".
	In     string `json:"in,omitempty"`
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Is reports whether the line is part of a function of that name, in any state, or of a state of that name.
func (l *Line) Is(name string) bool {
	return strings.EqualFold(l.In, name) || slices.ContainsFunc(strings.Split(l.In, "."), func(part string) bool { return strings.EqualFold(part, name) })
}

// token matches what counts in finding a declaration's end, and what must be passed over for that.
var token = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?(?:\*/|$)|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|(?m:^[ \t]*#[^\n]*)|\w+|[^\s\w]`)

// Lines splits a class's text. It returns nil if that is blank, as where a publisher has removed it.
func Lines(class, text string) (lines []Line) {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), " \t\n")
	for i, line := range strings.Split(text, "\n") {
		lines = append(lines, Line{Class: class, Number: i + 1, Text: line})
	}
	s := scanner{lines: lines}
	at := 0
	for _, span := range token.FindAllStringIndex(text, -1) {
		s.line += strings.Count(text[at:span[0]], "\n")
		at = span[0]
		if word := strings.TrimSpace(text[span[0]:span[1]]); !strings.HasPrefix(word, "//") && !strings.HasPrefix(word, "/*") && !strings.HasPrefix(word, "#") {
			s.take(word)
		}
	}
	return lines
}

// scanner follows declarations, in the class and in its states.
type scanner struct {
	lines []Line
	line  int
	words []string // of the declaration so far
	first int      // its line
	name  string   // of the one whose body is open
	depth int      // of braces in that body

	state      string
	stateFirst int
}

func (s *scanner) take(word string) {
	switch {
	case s.depth > 0 && word == "{":
		s.depth++
	case s.depth > 0 && word == "}":
		if s.depth--; s.depth == 0 {
			s.mark(s.first, s.name)
		}
	case s.depth > 0:
	case word == "}":
		if s.state != "" {
			s.mark(s.stateFirst, "")
		}
		s.words, s.state = nil, ""
	case word == "{" || word == ";":
		if s.words == nil {
			s.first = s.line
		}
		name, isState := declared(s.words)
		switch s.words = nil; {
		case word == ";":
			s.mark(s.first, name)
		case isState:
			s.state, s.stateFirst = name, s.first
		default:
			s.name, s.depth = name, 1
		}
	default:
		if s.words == nil {
			s.first = s.line
		}
		s.words = append(s.words, word)
	}
}

// mark names the lines up to the present one that have no name yet.
func (s *scanner) mark(first int, name string) {
	for i := first; i <= s.line; i++ {
		s.lines[i].In = cmp.Or(s.lines[i].In, strings.Trim(s.state+"."+name, "."))
	}
}

// declared returns the name of the function, the state or the replication block that words declare, or "".
func declared(words []string) (name string, isState bool) {
	for i, word := range words {
		rest := words[i+1:]
		// An operator's precedence, or a state's mark for the editor, stands in brackets.
		if end := slices.Index(rest, ")"); len(rest) > 0 && rest[0] == "(" && end >= 0 {
			rest = rest[end+1:]
		}
		switch strings.ToLower(word) {
		case "var", "local", "const", "struct", "enum", "class":
			return "", false
		case "replication":
			return "replication", false
		case "state":
			return strings.Join(rest[:min(1, len(rest))], ""), true
		case "function", "event", "delegate", "operator", "preoperator", "postoperator":
			if open := slices.Index(rest, "("); open > 0 {
				return rest[open-1], false
			}
		}
	}
	return "", false
}
