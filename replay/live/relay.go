package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
)

// RelayConfig describes a relay. Game and To are required.
type RelayConfig struct {
	Game       *handshake.Game
	To         netip.AddrPort
	Loss       float64       // the fraction of datagrams to drop
	Delay      time.Duration // added in each direction
	Seed       uint64        // the same seed drops the same datagrams of each direction
	MaxClients int
	Log        Log
}

// RelayTotals counts a relay's datagrams.
type RelayTotals struct {
	Forwarded int
	Dropped   int // by Loss
	Refused   int // for want of room for another client, or in the delay's queue
}

// maxDelayed bounds the bytes that wait out the delay.
const maxDelayed = 32 << 20

// Relay forwards datagrams between the clients that write to conn and a server,
// until ctx ends; then it closes conn. Every datagram goes on unchanged, decoded or not.
func Relay(ctx context.Context, conn net.PacketConn, cfg RelayConfig) (RelayTotals, error) {
	l, local := newLoop(), addressOf(conn.LocalAddr())
	defer l.stop(conn)
	if to := cfg.To.Addr(); local.Port() == cfg.To.Port() && (to == local.Addr() || local.Addr().IsUnspecified() && to.IsLoopback()) {
		return RelayTotals{}, fmt.Errorf("the relay would forward to itself, at %v", cfg.To)
	}
	r := newRelay(cfg, func(client netip.AddrPort) (*route, error) {
		// A socket for each client lets the server tell them apart.
		up, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(cfg.To))
		if err != nil {
			return nil, err
		}
		// A failed write is a lost datagram, which the two ends make up for.
		via := &route{client: client, close: func() { _ = up.Close() }}
		via.write[0] = func(b []byte) { _, _ = up.Write(b) }
		via.write[1] = func(b []byte) { _, _ = conn.WriteTo(b, net.UDPAddrFromAddrPort(client)) }
		l.read(up, via)
		return via, nil
	})
	l.read(conn, nil)
	err := l.run(ctx, r)
	for _, via := range r.routes {
		via.close()
	}
	return r.totals, errors.Join(err, r.err)
}

// route is one client's way to the server.
type route struct {
	client netip.AddrPort
	write  [2]func([]byte) // what the client sent, and what the server did
	close  func()
	used   time.Time
	warned bool
}

type delayed struct {
	at    time.Time
	data  []byte
	write func([]byte)
}

func (d *delayed) cost() int {
	const overhead = 64
	return overhead + len(d.data)
}

// relay is the relay without its sockets.
type relay struct {
	tap
	cfg     RelayConfig
	dial    func(client netip.AddrPort) (*route, error)
	routes  map[netip.AddrPort]*route
	dice    [2]*rand.Rand
	queue   []delayed
	queued  int
	sweepAt time.Time
	totals  RelayTotals
}

func newRelay(cfg RelayConfig, dial func(netip.AddrPort) (*route, error)) *relay {
	cfg.MaxClients = cmp.Or(cfg.MaxClients, DefaultMaxClients)
	r := &relay{cfg: cfg, dial: dial, routes: map[netip.AddrPort]*route{}}
	r.Log, r.decoder.Game, r.decoder.MaxConns = cfg.Log, cfg.Game, trackedConns*cfg.MaxClients
	for side := range r.dice {
		r.dice[side] = rand.New(rand.NewPCG(cfg.Seed, uint64(side)))
	}
	return r
}

func (r *relay) routeOf(now time.Time, client netip.AddrPort) *route {
	via := r.routes[client]
	if via != nil {
		return via
	}
	err := fmt.Errorf("the limit of %d clients is reached", r.cfg.MaxClients)
	if len(r.routes) < r.cfg.MaxClients {
		via, err = r.dial(client)
	}
	if err != nil {
		if r.totals.Refused++; r.totals.Refused == 1 {
			r.note(now, 0, "refused %v: %v; further refusals are only counted", client, err)
		}
		return nil
	}
	r.routes[client] = via
	r.note(now, 0, "new client %v", client)
	return via
}

func (r *relay) receive(now time.Time, p packet) {
	via, side := p.via, 1
	if p.err != nil {
		if via != nil && !via.warned && !errors.Is(p.err, net.ErrClosed) {
			via.warned = true
			r.note(now, 0, "nothing seems to listen on %v: %v", r.cfg.To, p.err)
		}
		return
	}
	if via == nil {
		if via, side = r.routeOf(now, p.from), 0; via == nil {
			return
		}
	}
	via.used = now
	d := capture.Datagram{Data: p.data, Time: now, Src: via.client, Dst: r.cfg.To, From: capture.Client}
	if side == 1 {
		d.Src, d.Dst, d.From = d.Dst, d.Src, capture.Server
	}
	switch next := (delayed{now.Add(r.cfg.Delay), p.data, via.write[side]}); {
	case r.dice[side].Float64() < r.cfg.Loss:
		d.Comment = "dropped by the relay"
		r.totals.Dropped++
	case r.queued > maxDelayed:
		d.Comment = "dropped by the relay, whose queue is full"
		r.totals.Refused++
	default:
		r.queue, r.queued = append(r.queue, next), r.queued+next.cost()
	}
	r.see(d)
}

func (r *relay) tick(now time.Time) (time.Time, bool) {
	for len(r.queue) > 0 && !r.queue[0].at.After(now) {
		d := r.queue[0]
		r.queue[0], r.queue, r.queued = delayed{}, r.queue[1:], r.queued-d.cost()
		d.write(d.data)
		r.totals.Forwarded++
	}
	if !now.Before(r.sweepAt) {
		r.sweepAt = now.Add(r.cfg.Game.Timing.Resend)
		for client, via := range r.routes {
			if now.Sub(via.used) > r.cfg.Game.Timing.Timeout+r.cfg.Delay {
				via.close()
				delete(r.routes, client)
			}
		}
	}
	next := r.sweepAt
	if len(r.queue) > 0 {
		next = earliest(next, r.queue[0].at)
	}
	return next, r.err != nil
}
