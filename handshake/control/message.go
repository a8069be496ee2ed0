// Package control reads and writes the messages of a connection's control channel, as text or in binary.
package control

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// Message is one control message, text or binary.
type Message struct {
	Name   string
	Text   string // the whole line of a text message; empty for a binary one
	Fields []Field
}

// Field is one named value of a message.
type Field struct {
	Name, Value string
	Number      bool // Value is a binary integer of at most 32 bits
}

// Parse splits a line into its name and KEY=value pairs. A value may be in
// double quotes. Other words are free text, and a key's first value counts.
func Parse(line string) Message {
	const maxFields = 256
	m := Message{Text: line}
	rest := line
	m.Name, rest = nextWord(rest)
	for rest != "" && len(m.Fields) < maxFields {
		var word string
		word, rest = nextWord(rest)
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" || m.index(key) >= 0 {
			continue
		}
		if strings.HasPrefix(value, `"`) {
			value = strings.TrimSuffix(value[1:], `"`)
		}
		m.Fields = append(m.Fields, Field{Name: key, Value: value})
	}
	return m
}

// nextWord cuts off the first word, which runs on through a quoted value.
func nextWord(s string) (word, rest string) {
	s = strings.TrimLeft(s, " \t")
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		return s, ""
	}
	if eq := strings.IndexByte(s[:end], '='); eq > 0 && s[eq+1] == '"' {
		if n := strings.IndexByte(s[eq+2:], '"'); n >= 0 {
			end = eq + 2 + n + 1
		}
	}
	return s[:end], s[end:]
}

// Is reports whether the message has that name, ignoring case.
func (m *Message) Is(name string) bool { return strings.EqualFold(m.Name, name) }

// Field returns the value of a key, ignoring case. Failing that, it looks among
// the ?Key=value options of the message's URL.
func (m *Message) Field(key string) (string, bool) {
	i := m.index(key)
	if i >= 0 {
		return m.Fields[i].Value, true
	}
	i = m.index("URL")
	if i >= 0 {
		for _, option := range strings.Split(m.Fields[i].Value, "?")[1:] {
			if k, v, _ := strings.Cut(option, "="); strings.EqualFold(k, key) {
				return v, true
			}
		}
	}
	return "", false
}

var nextKey = regexp.MustCompile(`\s+\w+=`)

// Options returns the ?Key=value options of the message's URL. Each runs to the next question mark, so a
// player's name may hold spaces. The last runs to the message's next key, or to the end of the line.
func (m *Message) Options() []Field {
	i := m.index("URL")
	if i < 0 {
		return nil
	}
	url := m.Fields[i].Value
	if _, rest, unquoted := strings.Cut(m.Text, m.Fields[i].Name+"="+url); unquoted && strings.Contains(url, "?") {
		last := strings.LastIndexByte(rest, '?') + 1
		url += rest[:last] + nextKey.Split(rest[last:], 2)[0]
	}
	var options []Field
	for _, option := range strings.Split(url, "?")[1:] {
		name, value, _ := strings.Cut(option, "=")
		options = append(options, Field{Name: name, Value: value})
	}
	return options
}

// Option returns the first of [Message.Options] that has a name, ignoring case.
func (m *Message) Option(name string) (string, bool) {
	options := m.Options()
	if i := slices.IndexFunc(options, func(f Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return options[i].Value, true
	}
	return "", false
}

func (m *Message) index(key string) int {
	return slices.IndexFunc(m.Fields, func(f Field) bool { return strings.EqualFold(f.Name, key) })
}

// String returns a text message's line, or a binary one's name and fields in
// the same form. It is not escaped.
func (m Message) String() string {
	if m.Text != "" {
		return m.Text
	}
	var b strings.Builder
	b.WriteString(m.Name)
	for _, f := range m.Fields {
		b.WriteString(" " + f.Name + "=")
		if strings.ContainsAny(f.Value, " \t") {
			b.WriteString(`"` + f.Value + `"`)
		} else {
			b.WriteString(f.Value)
		}
	}
	return b.String()
}

// Stage is how far a handshake has come.
type Stage uint8

// The stages, in order. Each is reached when the message of its name is sent.
const (
	StageNone Stage = iota
	StageHello
	StageChallenge
	StageLogin
	StageWelcome
	StageJoin
)

var stageNames = [...]string{"none", "HELLO", "CHALLENGE", "LOGIN", "WELCOME", "JOIN"}

// String returns the name of the stage's message, or "none".
func (s Stage) String() string { return stageNames[min(s, StageJoin)] }

// Stage returns the stage that m marks, or [StageNone].
func (m *Message) Stage() Stage {
	for s := StageHello; s <= StageJoin; s++ {
		if m.Is(stageNames[s]) {
			return s
		}
	}
	return StageNone
}

// Response returns the answer to a challenge, as Unreal Tournament's server checks it. Whether
// Fury's did is unknown: its one published answer is Response(0).
func Response(challenge int32) int32 {
	const key = 0x93FE92CE - 1<<32
	return challenge*237 ^ key ^ challenge>>16 ^ challenge<<16
}

// Use returns the package that a USES, a HAVE or a SKIP is about, in text or in binary.
func (m *Message) Use() actor.Use {
	first := func(keys ...string) string {
		for _, key := range keys {
			if value, ok := m.Field(key); ok {
				return value
			}
		}
		return ""
	}
	generation, _ := literal.Value{Text: first("GEN", "Generation")}.Whole()
	size, _ := m.Int("SIZE")
	return actor.Use{
		Name: first("PKG", "Package"), ID: strings.ToUpper(first("VERSIONID", "GUID")), Generation: int(max(0, generation)),
		File: first("FNAME"), Size: max(0, size),
	}
}

// IsDemo reports whether it is the WELCOME of a demo, which no client answers.
func (m *Message) IsDemo() bool {
	return m.Stage() == StageWelcome && slices.ContainsFunc(strings.Fields(m.Text), func(word string) bool { return word == "CLIENTDEMO" || word == "SERVERDEMO" })
}

// Int returns the value of a key, if that is a whole number.
func (m *Message) Int(key string) (int64, bool) {
	text, _ := m.Field(key)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// Challenge returns the value that a client answers: that of the key CHALLENGE, or 0 without one.
func (m *Message) Challenge() (int32, bool) {
	n, ok := m.Int("CHALLENGE")
	return int32(n), ok
}
