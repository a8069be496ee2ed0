// Package lives follows the actors of every connection in a stream of deliveries.
package lives

import (
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/replay"
)

// Follower keeps a world for each connection. Set its functions, any of which may be nil, before first use.
type Follower struct {
	OnChange func(*replay.Delivery, *world.Actor, *actor.Change)
	// OnEnd hears of each actor once: at its close, or when its connection has ended.
	OnEnd func(*Conn, *world.Actor)

	// Forgetful is passed on to each world.
	Forgetful bool

	conns   replay.Table[Conn]
	current *replay.Delivery
}

// Conn is one connection's actors.
type Conn struct {
	world.World
	Number  int
	Numbers actor.Numbers // what its objects' numbers mean, or nil
	Over    int           // the frame that closed the connection, or 0

	started bool
}

// Add takes a delivery, and returns the actor that it is for, if any.
func (f *Follower) Add(d *replay.Delivery) *world.Actor {
	c := f.conns.Get(d.Conn)
	if !c.started {
		f.start(c, d.Conn)
	}
	f.current, c.Late = d, !d.Opened
	switch d.Kind {
	case replay.Bunch:
		if d.Item.Body != nil {
			c.Numbers = d.Item.Body.Numbers()
		}
		if d.Item.ClosesConnection() && c.Over == 0 {
			c.Over = d.Number()
		}
		return c.Apply(&d.Item.Bunch, d.Life, d.Place, d.Item.Body, d.Number())
	case replay.Gap:
		c.Gap(d.Item.Channel)
	case replay.Ended:
		f.conns.Remove(d.Conn)
	case replay.Began:
	}
	return nil
}

// On returns the living actor on a connection's channel, or nil.
func (f *Follower) On(conn, channel int) *world.Actor {
	c := f.conns.Find(conn)
	if c == nil {
		return nil
	}
	return c.On(channel)
}

func (f *Follower) start(c *Conn, number int) {
	c.started, c.Number = true, number
	c.Forgetful = f.Forgetful
	if f.OnChange != nil {
		c.OnChange = func(a *world.Actor, change *actor.Change) { f.OnChange(f.current, a, change) }
	}
	if f.OnEnd == nil {
		return
	}
	c.OnClose = func(a *world.Actor) { f.OnEnd(c, a) }
	f.conns.Forget = func(_ int, c *Conn) {
		for _, a := range c.Actors() {
			f.OnEnd(c, a)
		}
	}
}
