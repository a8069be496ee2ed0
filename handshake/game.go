// Package handshake reads and writes Unreal control messages, and runs one end
// of a connection as typed events.
//
// It does no I/O and reads no clock. A [Game] usually comes from a profile. A
// [Wire] is the payload codec of one connection in it, a [Session] is one end
// of that connection, and [Rules] is one [Handler] of a session's events.
package handshake

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Game is how a game is written on the wire, and what each end says in it. It must not change while a
// [Session] uses it; see [Session.SetGame].
type Game struct {
	Name           string
	Client, Server End
	Timing         link.Timing
	Codec          Codec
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
	// Catalog has the game's classes, its packages and its wire forms. It is required, though it may be empty.
	Catalog *actor.Catalog
	// Announce returns the USES lines that a server sends before DLMGR or WELCOME, unless it has sent others. It may be nil.
	Announce func() []string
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

// Turns returns the length of the longest sweep, or 1 if there is none.
func (g *Game) Turns() int {
	n := 1
	for _, v := range g.Vars {
		n = max(n, len(v.Values))
	}
	return n
}

func (g *Game) end(side link.Side) *End {
	if side == link.Server {
		return &g.Server
	}
	return &g.Client
}

// handshakeNames are the control messages that docs/protocol.md describes.
var handshakeNames = strings.Fields("HELLO CHALLENGE UPGRADE NETSPEED LOGIN USES HAVE SKIP DLMGR WELCOME CRC JOIN FAILURE")

// Messages returns the names of the handshake's messages, and of the game's binary ones.
func (g *Game) Messages() []string {
	names := slices.Clone(handshakeNames)
	for _, t := range g.Codec.Tables {
		names = append(names, t.Name)
	}
	return names
}

// HasMessage reports whether name is among [Game.Messages], ignoring case.
func (g *Game) HasMessage(name string) bool {
	return slices.ContainsFunc(g.Messages(), func(known string) bool { return strings.EqualFold(known, name) })
}
