package script

import (
	"go.starlark.net/starlark"

	"github.com/furytool/furytool/replay/profile"
)

// travel is world.travel. The level changes once the hook has returned.
func (s *Server) travel(in call) (starlark.Value, error) {
	var level string
	if err := in.unpack("level", &level); err != nil {
		return nil, err
	}
	next, err := s.engine.profile.WithLevel(level)
	if err != nil {
		return nil, err
	}
	if s.next == nil {
		// The pause keeps an on_start that always travels from holding up the server.
		if _, err := s.host.After(minInterval, nil, s.depart); err != nil {
			return nil, err
		}
	}
	s.next = next
	return starlark.None, nil
}

func (s *Server) depart() {
	if s.conn = 0; s.next == nil {
		return // a reload has gone elsewhere
	}
	if err := s.travelTo(s.next); err != nil {
		s.report(err)
	}
}

func (s *Server) travelTo(p *profile.Profile) error {
	s.next, s.arriving = nil, p
	return s.host.Travel(&p.Game)
}

// startLevel runs once the old level's clients have left, and its actors have gone.
func (s *Server) startLevel() {
	s.engine.levels++
	s.engine.setProfile(s.arriving)
	s.log(0, "the level is now "+s.arriving.Level())
	s.engine.hook("on_start")
}

// SetProfile gives the host the game of a profile that has been read again. If that states
// another level than before, the world travels there. Otherwise it stays where it is now.
func (s *Server) SetProfile(p *profile.Profile) (err error) {
	s.conn = 0
	switch current := s.engine.profile; {
	case p.Level() != current.StatedLevel():
		if p.Packages != nil {
			err = p.Packages.CheckLevel()
		}
		if err != nil {
			return err
		}
		return s.travelTo(p)
	case p.Level() != current.Level():
		p, err = p.WithLevel(current.Level())
	}
	if err == nil {
		err = s.host.SetGame(&p.Game)
	}
	if err == nil {
		s.engine.setProfile(p)
	}
	return err
}
