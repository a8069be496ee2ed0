package live

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/handshake/rules"
)

// DefaultMaxClients is how many clients a server or a relay takes at once, unless told otherwise.
const DefaultMaxClients = host.DefaultMaxClients

// ServerConfig describes a server. Only Game is required.
type ServerConfig struct {
	Game       *handshake.Game
	Silent     bool // listen, and never answer
	Once       bool // stop when the first client's connection ends
	MaxClients int
	Playback   *Recording // play its server's side in place of Game's rules
	KeepDelays bool       // in playback, wait as long as the recorded server did
	Log        Log
	// Handler hears of each event after Game's rules have. It must use the host that it is given, and not the Server.
	Handler host.Handler
}

// Totals counts what a server saw.
type Totals struct {
	Clients     int // connections accepted
	Joined      int // of those, how many reached JOIN
	Refused     int // clients turned away because the server was full
	Junk        int // datagrams that belonged to no connection
	FirstJoined bool
}

// Server answers live clients. Its methods may be called from any goroutine.
type Server struct {
	conn net.PacketConn
	loop *loop
	hub  *hub
}

// NewServer returns a server on conn, a UDP socket that [Server.Run] will close.
func NewServer(conn net.PacketConn, cfg ServerConfig) *Server {
	write := func(to netip.AddrPort, datagram []byte) {
		// A failed write is one peer's loss, and resending makes up for it.
		_, _ = conn.WriteTo(datagram, net.UDPAddrFromAddrPort(to))
	}
	return &Server{conn: conn, loop: newLoop(), hub: newHub(cfg, addressOf(conn.LocalAddr()), write)}
}

// ErrStuck is what [Server.Run] returns if it has left a handler behind that does not return.
var ErrStuck = errors.New("a hook does not return, so the clients were not told that the server stops")

// Run serves until ctx ends, and then closes every connection. Call it once.
func (s *Server) Run(ctx context.Context) (Totals, error) {
	s.loop.late = s.hub.late
	s.loop.read(s.conn, nil)
	defer s.loop.stop(s.conn)
	ended := make(chan error, 1)
	go func() {
		err := s.loop.run(ctx, s.hub)
		s.hub.shutDown(time.Now())
		ended <- err
	}()
	select {
	case err := <-ended:
		return s.hub.close(err)
	case <-ctx.Done():
		return s.hub.close(s.await(ended))
	}
}

// await waits for the loop's end, for as long as that gives the log anything to do.
func (s *Server) await(ended <-chan error) error {
	const patience = 250 * time.Millisecond
	for before := int64(-1); ; {
		now := s.hub.events.Load()
		if now == before {
			return ErrStuck
		}
		before = now
		select {
		case err := <-ended:
			return err
		case <-time.After(patience):
		}
	}
}

// Do runs command with the host to itself, as a handler has it.
func (s *Server) Do(command func(*host.Host) error) error {
	defer s.loop.wake()
	return s.hub.locked(time.Now(), func() error { return command(s.hub.host) })
}

// Send sends a bunch on connection conn, or to the newest client if conn is 0.
// The log says when it is acked.
func (s *Server) Send(conn int, send rules.Send) error {
	defer s.loop.wake()
	return s.hub.send(time.Now(), conn, send)
}

// Comment puts text in the log, and in a pcapng recording.
func (s *Server) Comment(text string) error {
	return s.Do(func(h *host.Host) error {
		now := h.Now()
		s.hub.later(func() { s.hub.comment(now, text) })
		return nil
	})
}

// Note puts text in the log, in its place among the packets. It may be called
// only from a handler, or from a command of [Server.Do].
func (s *Server) Note(conn int, text string) { s.hub.noteLater(conn, "%s", text) }
