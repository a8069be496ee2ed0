// Package handshake runs one end of a connection, and reports what happens as typed events.
//
// It does no I/O and reads no clock. A [Game] usually comes from a profile. A
// [Wire] is the payload codec of one connection in it, a [Session] is one end
// of that connection, and a [Handler] takes its events.
package handshake

import (
	"errors"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
)

// DefaultCalls is our choice. Unreal Tournament's client makes one or two reliable calls a second.
const DefaultCalls = 100

// Game is how a game is written on the wire, and what each end says in it. It must not change while a
// [Session] uses it; see [Session.SetGame].
type Game struct {
	Name           string
	Client, Server End
	Timing         link.Timing
	Codec          control.Codec
	Vars           []rules.Var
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
	// Calls is how many reliable calls a second a server takes from one client before it drops that. Its other
	// limits are in proportion. It is 0 for [DefaultCalls], and negative for no limit.
	Calls int
	// Catalog has the game's classes, its packages and its wire forms. It is required, though it may be empty.
	Catalog *actor.Catalog
	// Announce returns the USES lines that a server sends before DLMGR or WELCOME, unless it has sent others. It may be nil.
	Announce func() []string
	// Have returns the line with which a client answers a USES that no rule does, or "". It may be nil.
	Have func(actor.Use) string
	// Download opens an announced package for a client that lacks it, or says why it may not be sent. It may be nil.
	Download func(actor.Use) (*transfer.File, error)
	// Travel is the call that sends a client to another level. Its name is "" if none is known.
	Travel Travel
}

// Travel describes a call. The text of its arguments may hold variables.
type Travel struct {
	Call string
	Args literal.Value
}

// End describes the client or the server.
type End struct {
	Layout bunch.Layout // of the packets that this end sends
	Rules  []rules.Rule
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

// Check reports why an end of g, sending in layout l, could not send s with
// some value of its variables. What depends on a trigger is not checked.
func (g *Game) Check(s *rules.Send, l *bunch.Layout) error {
	wire := NewWire(g)
	for turn := 0; ; turn++ {
		sc := rules.Scope{Vars: g.Vars, Turn: turn, Checking: true}
		b, _, err := wire.build(sc.Fill(s), link.Place{}, l)
		switch {
		case errors.Is(sc.Err, rules.ErrUnbound):
			err = link.Check(s.Bunch, l)
		case sc.Err != nil:
			err = sc.Err
		case errors.Is(err, actor.ErrNoClass) && !s.Bunch.Open && !g.Catalog.Empty():
			err = nil // an earlier open will give the channel its class
		case err == nil:
			err = link.Check(b, l)
		}
		if err != nil || !sc.Swept || turn+1 >= g.Turns() {
			return err
		}
	}
}
