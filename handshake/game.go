// Package handshake reads and writes Unreal control messages, and runs either
// end of a conversation by rules.
//
// It does no I/O and reads no clock. A [Game] usually comes from a profile; a
// [Session] is one end of one connection in it.
package handshake

import (
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Game is a dialect and what each end says in it. It must not change while a
// [Session] uses it; see [Session.SetGame].
type Game struct {
	Name           string
	Client, Server End
	Timing         link.Timing
	Codec          Codec
	Schema         actor.Schema
	Vars           []Var
	// Hello is the line that the game's own client opens with. A client session
	// sends it, and a server session compares each HELLO with it.
	Hello string
	// HelloOf names the game whose line that is, which a script inherits.
	HelloOf string
	// Upgrade is the line for a client whose version range misses ours. Its
	// MINVER and VER are that range. If it is empty, any version will do.
	Upgrade string
	// Rate is the bytes a second at which a server sends bunches: 0 for the
	// client's NETSPEED, and negative for no limit.
	Rate int
}

// End describes the client or the server.
type End struct {
	Layout bunch.Layout // of the packets that this end sends
	Rules  []Rule
}

// Var is a variable of the rules. With more than one value it is a sweep.
type Var struct {
	Name   string
	Values []string
}

// Rule answers a control message or an actor call.
type Rule struct {
	On    string  // the trigger's name, ignoring case
	Match []Field // patterns for the trigger's fields: * is any run of characters
	After time.Duration
	Every time.Duration // if not 0, the rule repeats at this interval
	Times int           // how often it fires in all, with Every; 0 is for ever
	Send  []Send
	Close bool // end the connection after sending
}

func (r *Rule) matches(m *Message) bool {
	return m.Is(r.On) && !slices.ContainsFunc(r.Match, func(f Field) bool {
		value, ok := m.Field(f.Name)
		return !ok || !glob(strings.ToLower(f.Value), strings.ToLower(value))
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
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(s, parts[len(parts)-1])
}
