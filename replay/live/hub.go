package live

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/capture"
)

// hub joins a host to the log. Any goroutine may use the host, under the lock.
// Only the loop's uses the tap, and never under the lock, so that the log's
// functions may call the server.
type hub struct {
	*tap
	cfg   ServerConfig
	local netip.AddrPort
	write func(to netip.AddrPort, datagram []byte)

	mu      sync.Mutex
	host    *host.Host
	peers   *peers
	refused refusals
	totals  Totals
	sender  int // the client whose datagram is being received, or 0
	done    bool
	stopped bool
	unsaid  []func() // what the tap has yet to be told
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
func (h *hub) later(tell func()) { h.unsaid = append(h.unsaid, tell) }

func (h *hub) noteLater(conn int, format string, args ...any) {
	now, text := h.host.Now(), fmt.Sprintf(format, args...)
	h.later(func() { h.note(now, conn, "%s", text) })
}

// tell empties unsaid, which the log's functions may fill again.
func (h *hub) tell() {
	for {
		h.mu.Lock()
		unsaid := h.unsaid
		h.unsaid = nil
		h.mu.Unlock()
		if len(unsaid) == 0 {
			return
		}
		for _, tell := range unsaid {
			tell()
		}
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

func (h *hub) receive(now time.Time, p packet) {
	if p.err != nil {
		return
	}
	d := capture.Datagram{Data: p.data, Time: now, Src: p.from, Dst: facing(h.local, p.from), From: capture.Client}
	_ = h.locked(now, func() error {
		// It is logged before what follows from it, but under the number that the host gives it.
		var conn, replaces int
		h.later(func() { h.seeAs(conn, replaces, d) })
		if c := h.host.ClientAt(p.from); c != nil {
			conn = c.ID
		}
		h.sender = conn
		reception := h.host.Receive(h.host.Now(), p.from, p.data)
		if h.sender != conn {
			conn, replaces = h.sender, conn
		}
		switch reception {
		case host.Junk:
			h.totals.Junk++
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
	h.totals.Refused++
	if h.totals.Refused == 1 {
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
