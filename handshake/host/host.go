// Package host is a game server without I/O: many connections, one world, and
// the replication of that world to each client.
//
// Give a [Host] each datagram with [Host.Receive], and call [Host.Tick] after
// that and when it asks to be. It writes datagrams through its [Config], and tells
// its [Handler] what happens. The handler spawns actors, sets their properties and
// calls their functions; docs/scripts.md gives the rules by which those reach the clients.
//
// A Host reads no clock, and is not safe for concurrent use.
package host

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
)

// DefaultMaxClients is how many clients a host takes at once, unless told otherwise.
const DefaultMaxClients = 1024

// tickInterval is the shortest time between two rounds of replication, and so the longest that a change waits for one.
const tickInterval = 18 * time.Millisecond

// Config describes a host. Game and Write are required.
type Config struct {
	Game    *handshake.Game
	Write   func(to netip.AddrPort, datagram []byte) // must not keep the datagram
	Handler Handler
	// Manual is [handshake.Options.Manual], for every session.
	Manual     bool
	MaxClients int
}

// Host is a server.
type Host struct {
	cfg     Config
	now     time.Time
	started time.Time
	uptime  time.Duration
	timers  timers
	running int // timers of handlers

	byAddress map[netip.AddrPort]*Client
	clients   []*Client // oldest first
	joined    []*Client
	admitted  int
	turn      int

	level    *level
	stamp    int          // counts changes
	reserved map[int]bool // channels that the game's rules send on
	round    Timer        // of replication
	scan     Timer        // of what each client is to have
	lastTick time.Time
	opens    int // that this round has sent

	near   []*entry // these four are scratch memory
	wanted []candidate
	packet bunch.Packet
	buf    []byte
}

// New returns a host with no clients and an empty world.
func New(cfg Config) *Host {
	cfg.MaxClients = cmp.Or(cfg.MaxClients, DefaultMaxClients)
	h := &Host{cfg: cfg, byAddress: map[netip.AddrPort]*Client{}, level: newLevel()}
	h.round.run, h.scan.run = h.replicate, h.rescan
	h.reserve()
	return h
}

// Game returns the game in use.
func (h *Host) Game() *handshake.Game { return h.cfg.Game }

// Now returns the time that the host was last given.
func (h *Host) Now() time.Time { return h.now }

// Uptime returns the time since it was first given one.
func (h *Host) Uptime() time.Duration { return h.uptime }

// World returns the actors. Change them only through the host.
func (h *Host) World() *world.World { return &h.level.world }

// Clients returns the open connections, oldest first.
func (h *Host) Clients() []*Client { return slices.Clone(h.clients) }

// ClientAt returns the client at an address, or nil.
func (h *Host) ClientAt(address netip.AddrPort) *Client { return h.byAddress[address] }

// Advance sets the time, as is needed before the host is changed from outside its handler. The first call starts it.
func (h *Host) Advance(now time.Time) {
	h.now = now
	if h.started.IsZero() {
		h.started = now
		h.emit(Event{Kind: Started})
	}
	h.uptime = now.Sub(h.started)
}

// Reception says what became of a datagram.
type Reception uint8

// The receptions.
const (
	Taken   Reception = iota // it came from a client, or made one
	Refused                  // it would have made one, but the host is full
	Junk                     // it belongs to no connection
)

// Receive takes one datagram.
func (h *Host) Receive(now time.Time, from netip.AddrPort, datagram []byte) Reception {
	h.Advance(now)
	c := h.byAddress[from]
	if c != nil && !errors.Is(c.session.Receive(now, datagram), link.ErrRestarted) {
		c.spend(datagrams, 1)
		h.answer(c)
		return Taken
	}
	if c != nil {
		c.muted = true // a close would end its new connection
		c.session.Abort("the client started again from the same port")
		h.serve(c)
	}
	switch {
	case h.packet.Decode(datagram, &h.cfg.Game.Client.Layout) != nil || !h.packet.OpensConnection():
		return Junk
	case len(h.clients) >= h.cfg.MaxClients:
		return Refused
	}
	c = h.admit(from)
	_ = c.session.Receive(now, datagram) // it has just been decoded
	h.serve(c)
	return Taken
}

func (h *Host) admit(from netip.AddrPort) *Client {
	h.admitted++
	c := &Client{ID: h.admitted, Address: from, Turn: h.turn, host: h}
	h.turn++
	c.due.run = func() { h.serve(c) }
	c.session = handshake.NewServer(h.cfg.Game, h.now, handshake.Options{Turn: c.Turn, Manual: h.cfg.Manual, Handler: listener{c}, OwnRules: true})
	h.byAddress[from] = c
	h.clients = append(h.clients, c)
	h.emit(Event{Kind: Connected, Client: c})
	return c
}

// answer serves c, unless a round is about to: its acks can then share a packet with the world's changes.
func (h *Host) answer(c *Client) {
	if c.view == nil || !c.view.busy() || c.session.Closing() {
		h.serve(c)
	} else {
		h.wake()
	}
}

// serve lets c's session send, and then schedules or forgets it.
func (h *Host) serve(c *Client) {
	for {
		c.feed()
		out, ok := c.session.AppendNext(h.buf[:0], h.now)
		h.buf = out
		if !ok {
			break
		}
		if !c.muted {
			h.cfg.Write(c.Address, out)
			c.allowances[datagrams].spent--
		}
	}
	if c.session.Closing() && c.view != nil {
		h.leave(c)
	}
	if c.session.Done() {
		h.forget(c)
		return
	}
	h.timers.set(&c.due, c.session.Deadline())
}

func (h *Host) forget(c *Client) {
	c.gone = true
	delete(h.byAddress, c.Address)
	h.clients = slices.DeleteFunc(h.clients, func(other *Client) bool { return other == c })
	h.timers.remove(&c.due)
	h.timers.remove(&c.patience)
	c.feed()
	c.stopTimers()
	h.emit(Event{Kind: Disconnected, Client: c, Text: c.reason})
}

// Tick does what is due, and returns when to call it next. The zero time is never.
func (h *Host) Tick(now time.Time) time.Time {
	h.Advance(now)
	// A deadline that stays in the past must not hold the loop.
	for n := 2*len(h.timers) + 2; n > 0 && len(h.timers) > 0 && !h.timers[0].at.After(now); n-- {
		t := h.timers[0]
		h.timers.remove(t)
		t.run()
	}
	if len(h.timers) == 0 {
		return time.Time{}
	}
	return h.timers[0].at
}

// Shutdown ends every connection at once, with one close each.
func (h *Host) Shutdown(now time.Time, reason string) {
	h.Advance(now)
	for _, c := range h.clients {
		c.session.Abort(reason)
	}
	for _, c := range h.Clients() {
		h.serve(c)
	}
}
