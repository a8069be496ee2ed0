// Package rules turns a trigger and a time into sends. A rule answers a control message
// or a call, at once or later, with bunches whose text may hold variables. It reads no clock.
package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
)

// Rule answers a control message or an actor call.
type Rule struct {
	// On is the trigger's name, ignoring case. If a class has such a call, it means
	// that call alone; but a handshake message's name does so only when it is spelt
	// exactly as the call is.
	On    string
	Match []control.Field // patterns for the trigger's fields: * is any run of characters
	After time.Duration
	Every time.Duration // if not 0, the rule repeats at this interval
	Times int           // how often it fires in all, with Every; 0 is for ever
	Send  []Send
	Close bool // end the connection after sending
}

// Trigger is the message or call that a rule answers.
type Trigger struct {
	control.Message
	args literal.Value // of a call, with zeros for those that are absent
}

func (t *Trigger) isCall() bool { return t.args.Kind != literal.None }

func (r *Rule) matches(names *Names, t *Trigger) bool {
	switch {
	case !t.Is(r.On):
		return false
	case t.isCall() && names.Messages.Has(r.On) && r.On != t.Name:
		return false
	case !t.isCall() && names.meansCall(r.On):
		return false
	}
	return !slices.ContainsFunc(r.Match, func(f control.Field) bool {
		value, ok := t.Field(f.Name)
		return !ok || !glob(strings.ToLower(f.Value), strings.ToLower(value))
	})
}

// Names tells the names of a game's messages from those of its calls.
type Names struct {
	Messages *control.Codec
	Calls    *actor.Catalog
}

// meansCall reports whether a rule on that name leaves control messages alone.
func (n *Names) meansCall(on string) bool {
	if slices.ContainsFunc(n.Messages.Tables, func(t control.Table) bool { return t.Name == on }) {
		return false
	}
	return slices.ContainsFunc(n.Calls.Fields(on), func(f *actor.Field) bool {
		return f.Type == actor.Call && (f.Name == on || !n.Messages.Has(on))
	})
}

// glob is not path.Match, whose * stops at the slashes of a URL and whose ?
// and [ are characters that URLs and map names hold.
func glob(pattern, s string) bool {
	parts := strings.Split(pattern, "*")
	s, ok := strings.CutPrefix(s, parts[0])
	if !ok || len(parts) == 1 {
		return ok && s == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, s, ok = strings.Cut(s, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(s, parts[len(parts)-1])
}

// Send describes one bunch to be sent. Its payload comes from Messages, Actor or
// Write, whichever is set, or else is the bunch's own. Text in those three may
// hold ${variables}.
type Send struct {
	Bunch    bunch.Bunch
	Messages []control.Message
	Actor    *actor.Payload
	Write    []string // fields by hand, as "type:value"; docs/profiles.md lists them
}

// Line returns the Send of one reliable control message, given as a line.
func Line(text string) Send {
	return Send{Bunch: bunch.Bunch{Reliable: true, Type: bunch.Control}, Messages: []control.Message{{Text: text}}}
}
