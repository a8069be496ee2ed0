package handshake

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// minRate keeps a NETSPEED of 1 from stalling a connection for minutes.
const minRate = 500

func (s *Session) remark(format string, args ...any) {
	s.events = append(s.events, Event{Kind: Remark, Text: fmt.Sprintf(format, args...)})
}

func (s *Session) said(m Message) {
	if s.stage = max(s.stage, m.Stage()); m.Stage() == StageChallenge {
		s.challenge = &m
	}
}

// heard handles what a message means with or without rules, and reports whether
// the rules should see it.
func (s *Session) heard(m *Message) bool {
	first := s.stage < m.Stage()
	s.stage = max(s.stage, m.Stage())
	switch {
	case m.Is("FAILURE"):
		s.end("the " + s.peerName() + " gave up: " + m.String())
		return false
	case !s.isServer:
	case m.Is("HELLO"):
		return first && s.reviewHello(m)
	case m.Is("LOGIN"):
		s.reviewResponse(m)
	case m.Is("NETSPEED"):
		words := strings.FieldsFunc(m.String(), func(c rune) bool { return c == ' ' || c == '=' })
		if n, err := strconv.Atoi(words[len(words)-1]); err == nil && n > 0 {
			s.netspeed = max(n, minRate)
			s.pace()
		}
	}
	return true
}

func (s *Session) pace() {
	if s.isServer && s.game.Rate != 0 {
		s.conn.SetRate(max(0, s.game.Rate))
	} else {
		s.conn.SetRate(s.netspeed)
	}
}

// reviewHello compares m with the game's own HELLO, and turns away a client
// whose version range misses ours. It reports whether the client may go on.
func (s *Session) reviewHello(m *Message) bool {
	sc := scope{vars: s.game.Vars, turn: s.opts.Turn}
	if want := Parse(sc.expand(s.game.Hello)); len(want.Fields) > 0 {
		var differences []string
		for _, f := range want.Fields {
			if got, ok := m.Field(f.Name); !ok {
				differences = append(differences, f.Name+" is missing")
			} else if got != f.Value {
				differences = append(differences, fmt.Sprintf("%s is %s, not %s", f.Name, got, f.Value))
			}
		}
		if differences == nil {
			s.remark("HELLO matches %s's in all %d values", cmp.Or(s.game.HelloOf, s.game.Name), len(want.Fields))
		} else {
			s.remark("HELLO does not match %s's: %s", cmp.Or(s.game.HelloOf, s.game.Name), strings.Join(differences, "; "))
		}
	}
	ours := Parse(sc.expand(s.game.Upgrade))
	if s.opts.Manual || !below(m, "VER", &ours, "MINVER") && !below(&ours, "VER", m, "MINVER") {
		return true
	}
	if _, err := s.Send(Line(s.game.Upgrade)); err != nil {
		s.remark("could not send UPGRADE: %v", err)
	}
	s.Close("its version range misses ours, so it was sent " + ours.Text)
	return false
}

// below reports whether both fields are numbers and a's is the smaller.
func below(a *Message, aKey string, b *Message, bKey string) bool {
	x, okX := a.number(aKey)
	y, okY := b.number(bKey)
	return okX && okY && x < y
}

func (m *Message) number(key string) (int64, bool) {
	text, _ := m.Field(key)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// challengeOf returns the value that sibling clients answer: that of the key
// CHALLENGE, or 0 without one.
func challengeOf(m *Message) (int32, bool) {
	n, ok := m.number("CHALLENGE")
	return int32(n), ok
}

// reviewResponse says whether LOGIN fits the formula. It never rejects one.
func (s *Session) reviewResponse(m *Message) {
	got, ok := m.number("RESPONSE")
	if !ok || s.challenge == nil {
		return
	}
	challenge, sent := challengeOf(s.challenge)
	basis := fmt.Sprintf("CHALLENGE=%d", challenge)
	if !sent {
		basis = "a challenge of 0 (no CHALLENGE= was sent)"
	}
	if want := Response(challenge); int32(got) == want {
		s.remark("RESPONSE=%d fits the formula for %s", got, basis)
	} else {
		s.remark("RESPONSE=%d does not fit the formula for %s, which gives %d", got, basis, want)
	}
}
