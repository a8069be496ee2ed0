package script

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

// Rehearse runs a script on a server in memory while two clients join and leave, and returns the first fault.
func Rehearse(program *Program, p *profile.Profile) error {
	const clients, rounds, step = 2, 100, 20 * time.Millisecond
	var fault error
	s := NewServer(program, p, func(int, string) {})
	s.engine.failed = func(err error) { fault = cmp.Or(fault, err) }
	now, sessions := time.Unix(1, 0), map[netip.AddrPort]*handshake.Session{}
	h := host.New(host.Config{Game: &p.Game, Handler: host.Handlers{host.Rules(), s}, Write: func(to netip.AddrPort, datagram []byte) {
		_ = sessions[to].Receive(now, datagram) // the host's own are well-formed
	}})
	if err := Try(program, p); err != nil {
		return err
	}
	h.Advance(now)
	for turn := range clients {
		session, err := handshake.NewClient(&p.Game, now, handshake.Options{Turn: turn})
		if err != nil {
			return fault // the profile has no client to rehearse with
		}
		from := netip.AddrPortFrom(netip.IPv6Loopback(), uint16(turn+1))
		sessions[from] = session
		for range rounds {
			now = now.Add(step)
			if datagram, ok := session.AppendNext(nil, now); ok {
				h.Receive(now, from, datagram)
			}
			h.Tick(now)
		}
	}
	h.Shutdown(now, "the rehearsal is over")
	return fault
}
