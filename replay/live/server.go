package live

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/furytool/furytool/handshake"
)

// DefaultMaxClients is how many clients a server or a relay takes at once, unless told otherwise.
const DefaultMaxClients = 1024

// ServerConfig describes a server. Only Game is required.
type ServerConfig struct {
	Game       *handshake.Game
	Silent     bool // listen, and never answer
	Once       bool // stop when the first client's connection ends
	MaxClients int
	Playback   *Recording // play its server's side in place of Game's rules
	KeepDelays bool       // in playback, wait as long as the recorded server did
	Log        Log
}

// Totals counts what a server saw.
type Totals struct {
	Clients     int // connections accepted
	Joined      int // of those, how many reached JOIN
	Refused     int // opens turned away because the server was full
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

// Run serves until ctx ends, and then closes every connection. Call it once.
func (s *Server) Run(ctx context.Context) (Totals, error) {
	s.loop.read(s.conn, nil)
	err := s.loop.run(ctx, s.hub)
	s.hub.shutDown(time.Now())
	s.loop.stop(s.conn)
	return s.hub.totals, errors.Join(err, s.hub.err)
}

func (s *Server) do(command func(now time.Time) error) error {
	var err error
	if !s.loop.do(func(now time.Time) { err = command(now) }) {
		return errors.New("the server has stopped")
	}
	return err
}

// SetGame switches every client, present and future, to g's rules. The layouts must not change.
func (s *Server) SetGame(g *handshake.Game) error {
	return s.do(func(now time.Time) error { return s.hub.setGame(now, g) })
}

// Send sends a bunch on connection conn, or to the newest client if conn is 0.
// The log says when it is acked.
func (s *Server) Send(conn int, send handshake.Send) error {
	return s.do(func(now time.Time) error { return s.hub.send(now, conn, send) })
}

// Comment puts text in the log, and in a pcapng recording.
func (s *Server) Comment(text string) error {
	return s.do(func(now time.Time) error {
		s.hub.comment(now, text)
		return nil
	})
}
