package revive

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay/profile"
)

// secrets knows what in a capture must not be written down.
type secrets struct {
	profile *profile.Profile
	values  []string // in lower case
}

// personal matches an address of a machine or of a mailbox, and a long number such as an account's.
var personal = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+|(?:[0-9A-Fa-f]*:){3,}|\S@\S+\.\S|\d{9,}`)

// shortest is the length below which a secret is looked for only as a whole word.
const shortest = 4

func findSecrets(m *match.Match, p *profile.Profile) *secrets {
	s := &secrets{profile: p}
	found := map[string]bool{}
	for _, c := range m.Conns {
		for _, line := range c.Lines {
			for _, f := range slices.Concat(line.Fields, line.Options()) {
				if s.field(f.Name) || slices.ContainsFunc(p.Private.Messages, line.Is) {
					found[f.Value] = true
				}
			}
		}
	}
	for _, e := range m.Events {
		// All that a player types is private.
		if e.FromClient || s.field(e.Field.Name) {
			eachString(e.Field, &e.Value, func(text string) { found[text] = true })
		}
	}
	for text := range found {
		if text != "" {
			s.values = append(s.values, strings.ToLower(text))
		}
	}
	return s
}

func eachString(f *actor.Field, value *actor.Value, visit func(string)) {
	if value.Kind() == actor.IsText && f.Type == actor.String {
		visit(string(value.Text()))
	}
	for i := range value.Parts() {
		if value.Kind() == actor.IsStruct {
			eachString(&f.Members[i], value.Part(i), visit)
		} else {
			eachString(f, value.Part(i), visit)
		}
	}
}

// field reports whether a field or a key of that name holds something private.
func (s *secrets) field(name string) bool {
	lower := strings.ToLower(name)
	return s.profile.Private.Covers(name) || s.profile.Stock.PlayerName.Has(name) || strings.Contains(lower, "email") || strings.Contains(lower, "adminname")
}

// in reports whether a text holds anything private.
func (s *secrets) in(text string) bool {
	lower := strings.ToLower(text)
	words := strings.FieldsFunc(lower, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return personal.MatchString(text) || slices.ContainsFunc(s.values, func(secret string) bool {
		return secret == lower || slices.Contains(words, secret) || len(secret) >= shortest && strings.Contains(lower, secret)
	})
}
