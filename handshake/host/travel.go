package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/rules"
)

// travelPatience is how long a client that was told to travel keeps its old connection, for the call to get through. It is our choice.
const travelPatience = 5 * time.Second

const levelChanged = "the level changed"

// Travel replaces the level with an empty one of game g, and emits [Started] again. Each joined client
// is sent g's call for travel and leaves; a real one then connects anew. It must not be called from
// within a handler's event, but may be from a timer.
func (h *Host) Travel(g *handshake.Game) error {
	if err := h.mayBecome(g); err != nil {
		return err
	}
	old := h.Clients()
	for _, c := range old {
		switch {
		case c.Joined():
			c.sendOff(g)
		case c.joined: // it is on its way from an earlier level
		case c.session.Welcomed() || len(c.session.Wire().Uses()) > 0:
			c.Kick(levelChanged + " before it joined")
		default:
			c.Session().SetGame(g)
		}
	}
	for _, c := range old {
		if c.Joined() {
			h.leave(c)
		}
	}
	for _, a := range slices.Backward(slices.Clone(h.level.world.Actors())) {
		h.level.world.Destroy(a)
	}
	h.cfg.Game, h.level = g, newLevel()
	h.reserve()
	h.emit(Event{Kind: Started})
	return nil
}

// sendOff tells a client to travel, and ends its connection if it does not.
func (c *Client) sendOff(g *handshake.Game) {
	c.view.replicate()
	if err := c.callTravel(g); err != nil {
		c.Session().Close(fmt.Sprintf("%s, and %v", levelChanged, err))
		return
	}
	c.travels = true
	c.touch()
	c.patience.run = func() { c.Kick(levelChanged) }
	c.host.timers.set(&c.patience, c.host.now.Add(travelPatience))
}

// callTravel sends the call at once, on the first of the client's own actors that has it.
func (c *Client) callTravel(g *handshake.Game) error {
	if g.Travel.Call == "" {
		return errors.New("the profile has no [travel] call by which a client could follow")
	}
	for _, e := range c.owned {
		f, r := e.Class.Named(g.Travel.Call), c.view.replicas[e]
		if f == nil || f.Type != actor.Call || r == nil || r.open == nil {
			continue
		}
		scope := rules.Scope{Vars: g.Vars, Turn: c.Turn}
		args, err := c.host.Codec().Parse(f, scope.Value(g.Travel.Args))
		if err = cmp.Or(scope.Err, err); err != nil {
			return fmt.Errorf("the profile's [travel] call cannot be sent: %w", err)
		}
		c.view.sendCall(&order{replica: r, call: &actor.Change{Field: f, Index: actor.None, Value: args}}, true)
		return nil
	}
	return fmt.Errorf("it owns no actor that has the call %s", g.Travel.Call)
}
