package handshake

import (
	"errors"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
)

// takeRules starts on the game's rules for this end, and forgets what others had yet to send.
func (s *Session) takeRules() {
	g := s.wire.game
	s.runner = rules.Runner{Rules: g.end(s.side).Rules, Names: rules.Names{Messages: &g.Codec, Calls: g.Catalog}}
}

// Answer fires the game's rules that an event matches. A session does that itself unless it has [Options.OwnRules].
func (s *Session) Answer(e *Event) {
	switch {
	case s.opts.Manual:
	case e.Kind == Heard && !e.moot:
		s.runner.Heard(s.now, &e.Message)
		s.answerUses(&e.Message)
		s.runRules()
	case e.Kind == Called:
		s.runner.Called(s.now, e.Body.Codec, e.Change)
		s.runRules()
	}
}

func (s *Session) runRules() {
	for f, due := s.runner.Next(s.now); due; f, due = s.runner.Next(s.now) {
		for i := range f.Rule.Send {
			_, err := s.sendTemplate(&f.Rule.Send[i], f.Trigger)
			switch {
			case errors.Is(err, link.ErrQueueFull):
				s.Abort("the " + s.peerName() + " does not take what the rules send")
			case err != nil && !errors.Is(err, ErrClosed):
				s.remark("the rule on %s could not send entry %d: %v", f.Rule.On, i+1, err)
			}
		}
		if f.Rule.Close && f.Last {
			s.Close("closed by the rule on " + f.Rule.On)
		}
	}
}

func (s *Session) answerUses(m *control.Message) {
	if s.side != link.Client || !m.Is("USES") || s.wire.game.Have == nil {
		return
	}
	if line := s.wire.game.Have(m.Use()); line != "" {
		_, _ = s.Say(line) // it fails only on a connection that is ending
	}
}
