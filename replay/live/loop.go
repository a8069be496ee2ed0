package live

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"time"
)

// machine is a server, a client or a relay without its sockets.
type machine interface {
	receive(now time.Time, p packet)
	// tick does what is due, and returns when to call it next; a zero time is never.
	tick(now time.Time) (next time.Time, done bool)
}

// packet is a datagram that came in, or the error that came instead.
type packet struct {
	from netip.AddrPort
	data []byte
	via  *route // the relay's socket that it came to, if not the listening one
	err  error
}

const (
	queuedPackets = 1024
	socketBuffer  = 4 << 20 // asked for, so that a burst of HELLOs is not dropped
)

// loop runs a machine on real sockets and the real clock.
type loop struct {
	packets chan packet
	woken   chan struct{}
	stopped chan struct{}
	readers sync.WaitGroup
	late    func(now time.Time, by time.Duration) // hears that the machine has been behind for so long; it may be nil
}

func newLoop() *loop {
	return &loop{packets: make(chan packet, queuedPackets), woken: make(chan struct{}, 1), stopped: make(chan struct{})}
}

func addressOf(a net.Addr) netip.AddrPort {
	udp, ok := a.(*net.UDPAddr)
	if !ok {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(udp.AddrPort().Addr().Unmap(), udp.AddrPort().Port())
}

// read feeds the loop from conn until conn is closed. Other errors concern one
// peer. On a connected socket, Unix reports that the peer's port is closed; on
// Windows Go turns those reports off, so nothing may depend on them.
func (l *loop) read(conn net.PacketConn, via *route) {
	if udp, ok := conn.(*net.UDPConn); ok && via == nil {
		_ = udp.SetReadBuffer(socketBuffer) // the system may allow less
	}
	l.readers.Go(func() {
		const patience = 100 // errors in a row before each further one is waited out
		buf := make([]byte, 1<<16)
		for failures := 0; ; {
			n, from, err := conn.ReadFrom(buf)
			select {
			case l.packets <- packet{from: addressOf(from), data: bytes.Clone(buf[:n]), via: via, err: err}:
			case <-l.stopped:
				return
			}
			failures++
			switch {
			case err == nil:
				failures = 0
			case errors.Is(err, net.ErrClosed):
				return
			case failures > patience:
				time.Sleep(time.Millisecond)
			}
		}
	})
}

// run returns when the machine is done, ctx ends, or the main socket is closed. All the datagrams
// that wait are taken before each tick, so a machine whose ticks overrun has fewer, and still listens.
func (l *loop) run(ctx context.Context, m machine) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var (
		armed  time.Time // setting a timer wakes a thread, so one that is right is left alone
		behind time.Time // since when a tick has always been due
	)
	for ctx.Err() == nil {
		next, done := m.tick(time.Now())
		if done {
			return nil
		}
		now := time.Now()
		if next.IsZero() || next.After(now) {
			behind = time.Time{}
		} else {
			behind = earliest(behind, next)
			l.lag(now, now.Sub(behind))
		}
		if !next.IsZero() && !next.Equal(armed) {
			timer.Reset(next.Sub(now))
			armed = next
		}
		var err error
		select {
		case <-ctx.Done():
		case <-timer.C:
			armed = time.Time{}
		case <-l.woken:
		case p := <-l.packets:
			err = deliver(m, p)
		}
		for n := len(l.packets); n > 0 && err == nil && ctx.Err() == nil; n-- {
			err = deliver(m, <-l.packets)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lag lets the readers catch up with a loop that never waits, and tells of a long lag.
func (l *loop) lag(now time.Time, by time.Duration) {
	const brief, worthTelling = time.Millisecond, 200 * time.Millisecond
	if by > brief {
		runtime.Gosched()
	}
	if by > worthTelling && l.late != nil {
		l.late(now, by)
	}
}

func deliver(m machine, p packet) error {
	if p.via == nil && errors.Is(p.err, net.ErrClosed) {
		return p.err
	}
	m.receive(time.Now(), p)
	return nil
}

// wake has the machine ticked soon.
func (l *loop) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

// stop closes conn and waits for the readers, whose other sockets must be closed already.
func (l *loop) stop(conn net.PacketConn) {
	close(l.stopped)
	_ = conn.Close() // nothing is buffered in a UDP socket
	l.readers.Wait()
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
