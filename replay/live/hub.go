package live

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/capture"
)

// hub joins a host to the log. Any goroutine may use the host, under the lock.
// The tap is never used under that lock, so that the log's functions may call the
// server, and so that the log can be finished while a handler is stuck.
type hub struct {
	*tap
	cfg   ServerConfig
	local netip.AddrPort
	write func(to netip.AddrPort, datagram []byte)

	mu       sync.Mutex
	host     *host.Host
	peers    *peers
	refused  refusals
	refusing bool     // it has said that it is full
	arriving *arrival // the latest
	probe    bunch.Packet
	done     bool
	stopped  bool
	lateAt   time.Time // when it last said that it is behind

	events atomic.Int64 // counts what the tap is to be told
	queued sync.Mutex
	unsaid []func() // what the tap has yet to be told

	telling sync.Mutex // guards the tap, and these two
	totals  Totals
	closed  bool
}

func newHub(cfg ServerConfig, local netip.AddrPort, write func(netip.AddrPort, []byte)) *hub {
	h := &hub{cfg: cfg, local: local, write: write}
	h.tap = newTap(cfg.Log, cfg.Game, max(cfg.MaxClients, DefaultMaxClients))
	h.peers = newPeers(h)
	handlers := host.Handlers{h.peers}
	manual := cfg.Silent || cfg.Playback != nil
	if !manual {
		handlers = append(handlers, host.Rules())
	}
	h.host = host.New(host.Config{
		Game: cfg.Game, Write: h.transmit, Handler: append(handlers, cfg.Handler), Manual: manual,
		MaxClients: cfg.MaxClients,
	})
	return h
}

// later has the tap told something, once the lock is free.
func (h *hub) later(tell func()) {
	h.queued.Lock()
	defer h.queued.Unlock()
	h.unsaid = append(h.unsaid, tell)
	h.events.Add(1)
}

// count changes the totals, in turn with what the tap is told.
func (h *hub) count(change func(*Totals)) { h.later(func() { change(&h.totals) }) }

func (h *hub) noteLater(conn int, format string, args ...any) {
	now, text := h.host.Now(), fmt.Sprintf(format, args...)
	h.later(func() { h.note(now, conn, "%s", text) })
}

// tell empties unsaid, which the log's functions may fill again.
func (h *hub) tell() {
	h.telling.Lock()
	defer h.telling.Unlock()
	for !h.closed {
		h.queued.Lock()
		unsaid := h.unsaid
		h.unsaid = nil
		h.queued.Unlock()
		if len(unsaid) == 0 {
			return
		}
		for _, tell := range unsaid {
			tell()
		}
	}
}

// close tells the tap the last that it will hear, and returns the result of a run that ended with err.
func (h *hub) close(err error) (Totals, error) {
	h.tell()
	h.telling.Lock()
	defer h.telling.Unlock()
	h.closed = true
	return h.totals, errors.Join(err, h.err)
}

// late says, now and then, that the server has been behind for a while.
func (h *hub) late(now time.Time, by time.Duration) {
	const interval = 10 * time.Second
	if now.Sub(h.lateAt) >= interval {
		h.lateAt = now
		h.later(func() {
			h.note(now, 0, "ticks are late: the server has been behind for %v. It runs them less often, and goes on serving", by.Round(time.Millisecond))
		})
	}
}

func (h *hub) transmit(to netip.AddrPort, datagram []byte) {
	if h.cfg.Silent {
		return
	}
	h.write(to, datagram)
	d := capture.Datagram{Data: bytes.Clone(datagram), Time: h.host.Now(), Src: facing(h.local, to), Dst: to, From: capture.Server}
	conn := h.host.ClientAt(to).ID
	h.later(func() { h.seeAs(conn, 0, d) })
}

// locked runs do on the host at now, unless the server has stopped.
func (h *hub) locked(now time.Time, do func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return errors.New("the server has stopped")
	}
	h.host.Advance(latest(now, h.host.Now()))
	err := do()
	if g := h.host.Game(); g != h.cfg.Game {
		h.cfg.Game = g
		h.later(func() { h.decoder.Game = g })
	}
	return err
}

// arrival is a datagram, and whose the host takes it to be.
type arrival struct {
	capture.Datagram
	conn, replaces int
}

// admit gives the datagram that is being received to the client that it has made.
func (h *hub) admit(conn int) {
	h.queued.Lock()
	defer h.queued.Unlock()
	h.arriving.conn, h.arriving.replaces = conn, h.arriving.conn
}

func (h *hub) receive(now time.Time, p packet) {
	if p.err != nil {
		return
	}
	in := &arrival{Datagram: capture.Datagram{Data: p.data, Time: now, Src: p.from, Dst: facing(h.local, p.from), From: capture.Client}}
	opens := false
	_ = h.locked(now, func() error {
		if c := h.host.ClientAt(p.from); c != nil {
			in.conn = c.ID
		}
		h.arriving = in
		h.later(func() { h.seeAs(in.conn, in.replaces, in.Datagram) })
		opens = h.probe.Decode(p.data, &h.host.Game().Client.Layout) == nil && h.probe.OpensConnection()
		return nil
	})
	// A datagram is recorded before it is answered, so that the one on which a server dies is kept.
	// One that may make a client has to wait for the number that the host gives it.
	if !opens {
		h.tell()
	}
	_ = h.locked(now, func() error {
		switch h.host.Receive(h.host.Now(), p.from, p.data) {
		case host.Junk:
			h.count(func(t *Totals) { t.Junk++ })
		case host.Refused:
			h.refuse(p.from)
		case host.Taken:
			h.peers.reviewAcks(h.host, h.host.ClientAt(p.from))
		}
		return nil
	})
	h.tell()
}

func (h *hub) refuse(client netip.AddrPort) {
	if !h.refused.isNew(client, h.host.Now(), h.host.Game().Timing.Timeout) {
		return
	}
	h.count(func(t *Totals) { t.Refused++ })
	if !h.refusing {
		h.refusing = true
		h.noteLater(0, "refused %v: the limit of %d clients is reached; further refusals are only counted", client, len(h.host.Clients()))
	}
}

func (h *hub) tick(now time.Time) (next time.Time, done bool) {
	_ = h.locked(now, func() error {
		next, done = h.host.Tick(h.host.Now()), h.done
		return nil
	})
	h.tell()
	return next, done || h.err != nil
}

func (h *hub) shutDown(now time.Time) {
	_ = h.locked(now, func() error {
		h.host.Shutdown(h.host.Now(), "the server stopped")
		h.stopped = true
		return nil
	})
	h.tell()
}

func (h *hub) send(now time.Time, conn int, send rules.Send) error {
	return h.locked(now, func() error {
		clients := h.host.Clients()
		i := len(clients) - 1
		if conn != 0 {
			i = slices.IndexFunc(clients, func(c *host.Client) bool { return c.ID == conn })
		}
		switch {
		case h.cfg.Silent:
			return errors.New("a silent server sends nothing")
		case i < 0 && conn != 0:
			return fmt.Errorf("connection %d is not open", conn)
		case i < 0:
			return errors.New("no client is connected")
		}
		defer h.host.Tick(h.host.Now()) // so that the time to its ack counts from now
		return h.peers.sendWatched(clients[i], send)
	})
}

// refusals tells a client that is turned away from one that asks again.
type refusals map[netip.AddrPort]time.Time

func (r *refusals) isNew(client netip.AddrPort, now time.Time, timeout time.Duration) bool {
	const maxRemembered = 1 << 16
	if *r == nil || len(*r) >= maxRemembered {
		*r = refusals{}
	}
	last, known := (*r)[client]
	(*r)[client] = now
	return !known || now.Sub(last) > timeout
}
