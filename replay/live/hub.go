package live

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
)

// hub is the server without its socket.
type hub struct {
	tap
	cfg     ServerConfig
	local   netip.AddrPort
	write   func(to netip.AddrPort, datagram []byte)
	steps   *script
	clients map[netip.AddrPort]*client
	byDue   dueHeap
	turn    int
	totals  Totals
	done    bool
	packet  bunch.Packet
	buf     []byte
}

func newHub(cfg ServerConfig, local netip.AddrPort, write func(netip.AddrPort, []byte)) *hub {
	cfg.MaxClients = cmp.Or(cfg.MaxClients, DefaultMaxClients)
	h := &hub{cfg: cfg, local: local, write: write, clients: map[netip.AddrPort]*client{}}
	h.Log, h.decoder.Game, h.decoder.Port = cfg.Log, cfg.Game, int(local.Port())
	h.decoder.MaxConns = trackedConns * max(cfg.MaxClients, DefaultMaxClients)
	if cfg.Playback != nil {
		h.steps = cfg.Playback.script(capture.Server, cfg.KeepDelays)
	}
	return h
}

func (h *hub) receive(now time.Time, p packet) {
	if p.err != nil || h.done {
		return
	}
	c, local := h.clients[p.from], facing(h.local, p.from)
	if c != nil && errors.Is(c.session.Receive(now, p.data), link.ErrRestarted) {
		c.session.Abort("the client started again from the same port")
		c.muted = true // a close would end its new connection
		if h.serve(now, c); h.done {
			return
		}
		c = nil
	}
	opens := c == nil && h.packet.Decode(p.data, &h.cfg.Game.Client.Layout) == nil && h.packet.OpensConnection()
	conn := h.see(capture.Datagram{Data: p.data, Time: now, Src: p.from, Dst: local, From: capture.Client}).Conn
	switch {
	case opens && len(h.clients) < h.cfg.MaxClients:
		c = h.admit(now, p.from, conn)
		_ = c.session.Receive(now, p.data) // it has just been decoded
	case opens:
		if h.totals.Refused++; h.totals.Refused == 1 {
			h.note(now, conn, "refused %v: the limit of %d clients is reached; further refusals are only counted", p.from, h.cfg.MaxClients)
		}
		return
	case c == nil:
		h.totals.Junk++
		return
	}
	h.serve(now, c)
}

func (h *hub) admit(now time.Time, from netip.AddrPort, conn int) *client {
	g := h.cfg.Game
	opts := handshake.Options{Turn: h.turn, Manual: h.cfg.Silent || h.steps != nil}
	c := &client{peer: from, conn: conn, first: h.totals.Clients == 0, muted: h.cfg.Silent, session: handshake.NewServer(g, now, opts)}
	if h.steps != nil {
		c.player = newPlayer(h.steps, now)
	}
	if !opts.Manual && g.Turns() > 1 {
		c.trial = newTrial(g, h.turn)
		h.note(now, conn, "new client %v, given %s", from, c.trial.Values)
	} else {
		h.note(now, conn, "new client %v", from)
	}
	h.turn++
	h.totals.Clients++
	h.clients[from] = c
	heap.Push(&h.byDue, c)
	return c
}

// serve lets c's session act, and then schedules or forgets it.
func (h *hub) serve(now time.Time, c *client) {
	h.handleEvents(now, c)
	if c.player != nil {
		c.player.play(now, c.session)
	}
	for {
		out, ok := c.session.AppendNext(h.buf[:0], now)
		if h.buf = out; !ok {
			break
		}
		if !c.muted {
			h.write(c.peer, out)
			h.see(capture.Datagram{Data: out, Time: now, Src: facing(h.local, c.peer), Dst: c.peer, From: capture.Server})
		}
	}
	if h.handleEvents(now, c); c.session.Done() {
		h.forget(now, c)
		return
	}
	if c.due = c.session.Deadline(); c.player != nil {
		c.due = earliest(c.due, c.player.due)
	}
	heap.Fix(&h.byDue, c.place)
}

func (h *hub) forget(now time.Time, c *client) {
	delete(h.clients, c.peer)
	h.decoder.End(c.peer, facing(h.local, c.peer))
	heap.Remove(&h.byDue, c.place)
	if c.player != nil && !c.player.finished() {
		h.note(now, c.conn, "playback stopped at bunch %d of %d%s", c.player.next+1, len(h.steps.steps), c.player.waitingClause())
	}
	for _, w := range c.watched {
		h.note(now, c.conn, "never acked: %s", w.text)
	}
	joined := c.session.Stage() == handshake.StageJoin
	if joined {
		h.totals.Joined++
	}
	if c.first {
		h.totals.FirstJoined, h.done = joined, h.cfg.Once
	}
	if h.Ended != nil {
		h.Ended(c.summary(now))
	}
}

func (h *hub) tick(now time.Time) (time.Time, bool) {
	// Each client is served at most once, so that a deadline in the past cannot hold the loop.
	for n := len(h.byDue); n > 0 && len(h.byDue) > 0 && !h.byDue[0].due.After(now); n-- {
		h.serve(now, h.byDue[0])
	}
	if done := h.done || h.err != nil; done || len(h.byDue) == 0 {
		return time.Time{}, done
	}
	return h.byDue[0].due, false
}

// inOrder returns the clients, oldest first.
func (h *hub) inOrder() []*client {
	return slices.SortedFunc(slices.Values(h.byDue), func(a, b *client) int { return a.conn - b.conn })
}

func (h *hub) shutDown(now time.Time) {
	for _, c := range h.inOrder() {
		c.session.Abort("the server stopped")
		h.serve(now, c)
	}
}

func (h *hub) setGame(now time.Time, g *handshake.Game) error {
	old := h.cfg.Game
	if g.Client.Layout != old.Client.Layout || g.Server.Layout != old.Server.Layout {
		return errors.New("[layout] cannot change while serving; restart to use it")
	}
	if !slices.EqualFunc(g.Vars, old.Vars, func(a, b handshake.Var) bool { return slices.Equal(a.Values, b.Values) }) {
		h.turn = 0
	}
	h.cfg.Game, h.decoder.Game = g, g
	for _, c := range h.inOrder() {
		c.session.SetGame(g)
		h.serve(now, c)
	}
	return nil
}

func (h *hub) send(now time.Time, conn int, send handshake.Send) error {
	clients := h.inOrder()
	i := len(clients) - 1
	if conn != 0 {
		i = slices.IndexFunc(clients, func(c *client) bool { return c.conn == conn })
	}
	switch {
	case h.cfg.Silent:
		return errors.New("a silent server sends nothing")
	case i < 0 && conn != 0:
		return fmt.Errorf("connection %d is not open", conn)
	case i < 0:
		return errors.New("no client is connected")
	}
	c := clients[i]
	var err error
	if c.typed, err = c.session.Send(send); err == nil {
		h.serve(now, c)
	}
	return err
}

// dueHeap orders clients by when they next need serving.
type dueHeap []*client

func (d dueHeap) Len() int           { return len(d) }
func (d dueHeap) Less(i, j int) bool { return d[i].due.Before(d[j].due) }

func (d dueHeap) Swap(i, j int) {
	d[i], d[j] = d[j], d[i]
	d[i].place, d[j].place = i, j
}

func (d *dueHeap) Push(x any) {
	c := x.(*client)
	c.place, *d = len(*d), append(*d, c)
}

func (d *dueHeap) Pop() any {
	last := len(*d) - 1
	c := (*d)[last]
	(*d)[last], *d = nil, (*d)[:last]
	return c
}
