package handshake

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
)

// minRate keeps a NETSPEED of 1 from stalling a connection for minutes.
const minRate = 500

func (s *Session) remark(format string, args ...any) {
	s.emit(Event{Kind: Remark, Text: fmt.Sprintf(format, args...)})
}

func (s *Session) said(m control.Message) {
	if m.Stage() == control.StageChallenge {
		s.challenge = &m
	}
	s.welcomed = s.welcomed || m.Stage() == control.StageWelcome
	if m.Is("FAILURE") {
		s.conn.End()
	}
}

// hear passes on one of the peer's messages, and handles what it means with or
// without rules. before is the stage before its bunch.
func (s *Session) hear(m *control.Message, before control.Stage) {
	e := &s.event
	e.Message = *m
	isServer := s.side == link.Server
	greets := isServer && m.Is("HELLO") && before == control.StageNone && !s.greeted
	turnedAway := greets && s.missesVersions(m)
	e.moot = turnedAway || m.Is("FAILURE") || isServer && m.Is("HELLO") && !greets
	s.emitAs(Heard)
	e.Message = control.Message{}
	switch {
	case m.Is("FAILURE"):
		s.desert("the " + s.peerName() + " gave up: " + m.String())
	case greets:
		s.greeted = true
		s.reviewHello(m)
	case isServer && m.Is("LOGIN"):
		s.reviewResponse(m)
	case isServer && m.Is("NETSPEED"):
		s.takeNetspeed(m)
	}
	if turnedAway {
		s.turnAway()
	}
}

func (s *Session) takeNetspeed(m *control.Message) {
	words := strings.FieldsFunc(m.String(), func(c rune) bool { return c == ' ' || c == '=' })
	if n, err := strconv.Atoi(words[len(words)-1]); err == nil && n > 0 {
		s.netspeed = max(n, minRate)
		s.pace()
	}
}

func (s *Session) pace() {
	if s.side == link.Server && s.wire.game.Rate != 0 {
		s.conn.SetRate(max(0, s.wire.game.Rate))
	} else {
		s.conn.SetRate(s.netspeed)
	}
}

// ownLine returns one of the game's lines, with its variables filled in.
func (s *Session) ownLine(template string) control.Message {
	return control.Parse(s.scope(nil).Expand(template))
}

// reviewHello compares m with the game's own HELLO.
func (s *Session) reviewHello(m *control.Message) {
	g := s.wire.game
	want := s.ownLine(g.Hello)
	var differences []string
	for _, f := range want.Fields {
		if got, ok := m.Field(f.Name); !ok {
			differences = append(differences, f.Name+" is missing")
		} else if got != f.Value {
			differences = append(differences, fmt.Sprintf("%s is %s, not %s", f.Name, got, f.Value))
		}
	}
	switch {
	case differences != nil:
		s.remark("HELLO does not match %s's: %s", cmp.Or(g.HelloOf, g.Name), strings.Join(differences, "; "))
	case len(want.Fields) > 0:
		s.remark("HELLO matches %s's in all %d values", cmp.Or(g.HelloOf, g.Name), len(want.Fields))
	}
}

// missesVersions reports whether a client is to be turned away for the range in its HELLO.
func (s *Session) missesVersions(hello *control.Message) bool {
	ours := s.ownLine(s.wire.game.Upgrade)
	return !s.opts.Manual && (below(hello, "VER", &ours, "MINVER") || below(&ours, "VER", hello, "MINVER"))
}

func (s *Session) turnAway() {
	line := s.ownLine(s.wire.game.Upgrade).Text
	if _, err := s.Say(line); err != nil {
		s.remark("could not send UPGRADE: %v", err)
	}
	s.Close("its version range misses ours, so it was sent " + line)
}

// below reports whether both fields are numbers and a's is the smaller.
func below(a *control.Message, aKey string, b *control.Message, bKey string) bool {
	x, okX := a.Int(aKey)
	y, okY := b.Int(bKey)
	return okX && okY && x < y
}

// reviewResponse says whether LOGIN fits the formula. It never rejects one.
func (s *Session) reviewResponse(m *control.Message) {
	got, ok := m.Int("RESPONSE")
	if !ok || s.challenge == nil {
		return
	}
	challenge, sent := s.challenge.Challenge()
	basis := fmt.Sprintf("CHALLENGE=%d", challenge)
	if !sent {
		basis = "a challenge of 0 (no CHALLENGE= was sent)"
	}
	if want := control.Response(challenge); int32(got) == want {
		s.remark("RESPONSE=%d fits the formula for %s", got, basis)
	} else {
		s.remark("RESPONSE=%d does not fit the formula for %s, which gives %d", got, basis, want)
	}
}
