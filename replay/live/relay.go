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

	"github.com/furytool/furytool/bunch/link"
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

// RelayTotals counts a relay's datagrams and clients.
type RelayTotals struct {
	Forwarded  int
	Dropped    int // by Loss
	Overflowed int // for want of room in the delay's queue
	Refused    int // clients, for want of room for another
}

// maxDelayed bounds the bytes that wait out the delay.
const maxDelayed = 32 << 20

// Relay forwards datagrams between the clients that write to conn and a server,
// until ctx ends; then it closes conn. Every datagram goes on unchanged, decoded or not.
func Relay(ctx context.Context, conn net.PacketConn, cfg RelayConfig) (RelayTotals, error) {
	l, local := newLoop(), addressOf(conn.LocalAddr())
	defer l.stop(conn)
	to := cfg.To.Addr()
	if local.Port() == cfg.To.Port() && (to == local.Addr() || local.Addr().IsUnspecified() && to.IsLoopback()) {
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
		via.write[link.Client] = func(b []byte) { _, _ = up.Write(b) }
		via.write[link.Server] = func(b []byte) { _, _ = conn.WriteTo(b, net.UDPAddrFromAddrPort(client)) }
		l.read(up, via)
		return via, nil
	})
	l.read(conn, nil)
	err := l.run(ctx, r)
	r.decoder.Finish()
	for _, via := range r.routes {
		via.close()
	}
	for _, d := range r.queue {
		if d.retire != nil {
			d.retire.close()
		}
	}
	return r.totals, errors.Join(err, r.err)
}

// route is one client's way to the server.
type route struct {
	client     netip.AddrPort
	write      [2]func([]byte) // what the client sent, and what the server did
	close      func()
	made, used time.Time
	over       bool // its connection has ended, so that another may have its place
	answered   bool
	warned     bool
}

type delayed struct {
	at     time.Time
	data   []byte
	write  func([]byte)
	retire *route // to close, in place of a datagram
}

func (d *delayed) cost() int {
	const overhead = 64
	return overhead + len(d.data)
}

// relay is the relay without its sockets.
type relay struct {
	*tap
	cfg     RelayConfig
	dial    func(client netip.AddrPort) (*route, error)
	routes  map[netip.AddrPort]*route
	dice    [2]*rand.Rand
	queue   []delayed
	queued  int
	sweepAt time.Time
	refused refusals
	totals  RelayTotals
}

func newRelay(cfg RelayConfig, dial func(netip.AddrPort) (*route, error)) *relay {
	cfg.MaxClients = cmp.Or(cfg.MaxClients, DefaultMaxClients)
	r := &relay{cfg: cfg, dial: dial, routes: map[netip.AddrPort]*route{}}
	r.tap = newTap(cfg.Log, cfg.Game, cfg.MaxClients)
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
	if len(r.routes) >= r.cfg.MaxClients {
		r.makeRoom()
	}
	err := fmt.Errorf("the limit of %d clients is reached", r.cfg.MaxClients)
	if len(r.routes) < r.cfg.MaxClients {
		via, err = r.dial(client)
	}
	if err != nil {
		r.refuse(now, client, err)
		return nil
	}
	via.made = now
	r.routes[client] = via
	r.note(now, 0, "new client %v", client)
	return via
}

// makeRoom lets go of the route that has been idle longest, of those whose connections are over.
func (r *relay) makeRoom() {
	var oldest *route
	for _, via := range r.routes {
		if via.over && (oldest == nil || via.used.Before(oldest.used)) {
			oldest = via
		}
	}
	if oldest == nil {
		return
	}
	delete(r.routes, oldest.client)
	// Its socket stays for what still waits out the delay.
	r.queue = append(r.queue, delayed{at: oldest.used.Add(r.cfg.Delay), retire: oldest})
}

func (r *relay) refuse(now time.Time, client netip.AddrPort, why error) {
	if !r.refused.isNew(client, now, r.cfg.Game.Timing.Timeout) {
		return
	}
	r.totals.Refused++
	if r.totals.Refused == 1 {
		r.note(now, 0, "refused %v: %v; further refusals are only counted", client, why)
	}
}

// sweep lets go of idle routes, and says if the server has not answered one.
func (r *relay) sweep(now time.Time) {
	const patience = 3 // resend intervals
	timing := r.cfg.Game.Timing
	for client, via := range r.routes {
		if !via.answered && !via.warned && now.Sub(via.made) > patience*timing.Resend+r.cfg.Delay {
			via.warned = true
			r.note(now, 0, "nothing seems to listen on %v: %v has had no answer", r.cfg.To, client)
		}
		if now.Sub(via.used) > timing.Timeout+r.cfg.Delay {
			via.close()
			delete(r.routes, client)
		}
	}
}

func (r *relay) receive(now time.Time, p packet) {
	via, side := p.via, link.Server
	if p.err != nil {
		if via != nil && !via.warned && !errors.Is(p.err, net.ErrClosed) {
			via.warned = true
			r.note(now, 0, "nothing seems to listen on %v: %v", r.cfg.To, p.err)
		}
		return
	}
	if via == nil {
		via, side = r.routeOf(now, p.from), link.Client
	}
	if via == nil {
		return
	}
	via.used = now
	d := capture.Datagram{Data: p.data, Time: now, Src: via.client, Dst: r.cfg.To, From: capture.Client}
	if side == link.Server {
		d.Src, d.Dst = d.Dst, d.Src
		d.From, via.answered = capture.Server, true
	}
	next := delayed{at: now.Add(r.cfg.Delay), data: p.data, write: via.write[side]}
	switch {
	case r.dice[side].Float64() < r.cfg.Loss:
		d.Comment = "dropped by the relay"
		r.totals.Dropped++
	case r.queued > maxDelayed:
		d.Comment = "dropped by the relay, whose queue is full"
		r.totals.Overflowed++
	default:
		r.queue, r.queued = append(r.queue, next), r.queued+next.cost()
	}
	via.over = r.see(d).Over
}

func (r *relay) tick(now time.Time) (time.Time, bool) {
	for len(r.queue) > 0 && !r.queue[0].at.After(now) {
		d := r.queue[0]
		r.queue[0], r.queue = delayed{}, r.queue[1:]
		if d.retire != nil {
			d.retire.close()
			continue
		}
		r.queued -= d.cost()
		d.write(d.data)
		r.totals.Forwarded++
	}
	if !now.Before(r.sweepAt) {
		r.sweepAt = now.Add(r.cfg.Game.Timing.Resend)
		r.sweep(now)
	}
	next := r.sweepAt
	if len(r.queue) > 0 {
		next = earliest(next, r.queue[0].at)
	}
	return next, r.err != nil
}
