package handshake

import (
	"errors"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/link"
)

// timer is a rule that has yet to fire, or to fire again.
type timer struct {
	at      time.Time
	rule    *Rule
	trigger Message
	fired   int
}

// maxTimers bounds what a peer can make us remember by repeating a trigger.
const maxTimers = 1024

func (s *Session) trigger(now time.Time, m *Message) {
	if s.opts.Manual {
		return
	}
	ours, _ := s.ends()
	for i := range ours.Rules {
		if r := &ours.Rules[i]; r.matches(m) && len(s.timers) < maxTimers {
			if r.Every > 0 { // a second trigger restarts the repeats
				s.timers = slices.DeleteFunc(s.timers, func(t timer) bool { return t.rule == r })
			}
			s.timers = append(s.timers, timer{at: now.Add(r.After), rule: r, trigger: *m})
		}
	}
	s.runTimers(now)
}

func (s *Session) runTimers(now time.Time) {
	for {
		first := -1
		for i, t := range s.timers {
			if !t.at.After(now) && (first < 0 || t.at.Before(s.timers[first].at)) {
				first = i
			}
		}
		if first < 0 {
			return
		}
		t := s.timers[first]
		s.timers = slices.Delete(s.timers, first, first+1)
		t.fired++
		again := t.rule.Every > 0 && t.fired != t.rule.Times
		if again {
			// Keep the rhythm, but do not make up for a stall with a burst.
			t.at = t.at.Add((now.Sub(t.at)/t.rule.Every + 1) * t.rule.Every)
			s.timers = append(s.timers, t)
		}
		s.fire(&t)
		if t.rule.Close && !again {
			s.Close("closed by the rule on " + t.rule.On)
		}
	}
}

func (s *Session) fire(t *timer) {
	for i := range t.rule.Send {
		switch _, err := s.send(&t.rule.Send[i], &t.trigger); {
		case errors.Is(err, link.ErrQueueFull):
			s.Abort("the " + s.peerName() + " does not take what the rules send")
		case err != nil && !errors.Is(err, ErrClosed):
			s.remark("the rule on %s could not send entry %d: %v", t.rule.On, i+1, err)
		}
	}
}
