package live

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// cue is the peer's count-th message of a name. The zero cue is always met.
type cue struct {
	name  string
	count int
}

// step is a bunch to send once its cues are met and its delay has passed. A
// client's script ends with a step that has no bunch.
type step struct {
	bunch *bunch.Bunch
	cues  [2]cue
	delay time.Duration
	// follows says that the delay counts from when the last step was due, and not from when this one's cues are met.
	follows bool
}

// script is one end of a recording.
type script struct {
	game      *handshake.Game
	wire      *handshake.Wire
	peer      capture.Sender
	steps     []step
	expected  []string       // the peer's control messages, in order
	counts    map[string]int // of all that the peer sent, by name
	demo      bool           // the peer's lines are made up
	challenge int32          // the recorded one
}

func (s *script) messages(b *bunch.Bunch, from capture.Sender) []control.Message {
	if !b.IsControl() {
		return nil
	}
	return s.wire.Read(b, link.Place{}, replay.Layout(s.game, from), nil).Messages
}

// names returns what the peer's bunch counts as: its control messages, or else itself.
func (s *script) names(b *bunch.Bunch) []string {
	switch {
	case !b.IsControl() && b.Reliable:
		return []string{fmt.Sprintf("a reliable bunch on channel %d", b.Channel)}
	case !b.IsControl():
		return []string{fmt.Sprintf("a bunch on channel %d", b.Channel)}
	}
	var names []string
	for _, m := range s.messages(b, s.peer) {
		names = append(names, strings.ToUpper(m.Name))
	}
	if names == nil && b.Bits > 0 {
		names = append(names, fmt.Sprintf("a control bunch that starts with byte %d", b.Data[0]))
	}
	return names
}

// script returns the steps of end. A server waits only for control messages,
// since a live player will not repeat a recorded one's moves. A client is a
// test, and waits for reliable bunches on any channel. After JOIN, both keep the recorded pace.
func (r *Recording) script(end capture.Sender, keepDelays bool) *script {
	s := &script{game: r.game, wire: handshake.NewWire(r.game), peer: end.Peer(), counts: map[string]int{}, demo: r.demo}
	var (
		awaited, latest cue
		previous        time.Time // of the bunch that the next step follows
		follows, joined bool
	)
	// Before it leaves, a client waits for all that the server said, and a moment for more.
	leave := func(b *bunch.Bunch) step {
		return step{bunch: b, cues: [2]cue{awaited, latest}, delay: 2 * r.game.Timing.KeepAlive}
	}
	for _, b := range r.bunches {
		for _, m := range s.messages(&b.Bunch, b.From) {
			joined = joined || m.Stage() == control.StageJoin
			if m.Stage() == control.StageChallenge {
				s.challenge, _ = m.Challenge()
			}
		}
		switch {
		case b.From != end:
			for _, name := range s.names(&b.Bunch) {
				s.counts[name]++
				latest = cue{name, s.counts[name]}
				if b.IsControl() || b.Reliable && end == capture.Client {
					awaited, previous, follows = latest, b.Time, false
				}
				if b.IsControl() {
					s.expected = append(s.expected, name)
				}
			}
		case end == capture.Client && b.ClosesConnection():
			s.steps = append(s.steps, leave(&b.Bunch))
			return s
		default:
			next := step{bunch: &b.Bunch, cues: [2]cue{awaited}, follows: follows}
			if (keepDelays || joined && (end == capture.Server || !b.IsControl())) && !previous.IsZero() {
				next.delay = max(0, b.Time.Sub(previous))
			}
			s.steps, previous, follows = append(s.steps, next), b.Time, true
		}
	}
	if end == capture.Client {
		s.steps = append(s.steps, leave(nil))
	}
	return s
}

// player plays a script on one connection.
type player struct {
	*script
	next       int
	due        time.Time // when the next step goes, once its cues are met
	progress   time.Time // when a step last went
	heard      map[string]int
	matched    int // how far the peer has come through the expected messages
	departures int
	lastDue    time.Time
	news       int   // bunches heard that the recording has too
	given      int32 // the live challenge
}

func newPlayer(s *script, now time.Time) *player {
	return &player{script: s, progress: now, lastDue: now, given: s.challenge, heard: map[string]int{}}
}

func (p *player) finished() bool { return p.next == len(p.steps) }

// hear counts the peer's bunch, and says how it departs from the recording, the first few times.
func (p *player) hear(b *bunch.Bunch) (departures []string) {
	const maxNames, maxDepartures, reach = 1 << 16, 10, 64
	for _, m := range p.messages(b, p.peer) {
		if m.Stage() == control.StageChallenge {
			p.given, _ = m.Challenge()
		}
	}
	for _, name := range p.names(b) {
		if p.heard[name] < p.counts[name] {
			p.news++
		}
		if len(p.heard) < maxNames || p.heard[name] > 0 {
			p.heard[name]++
		}
		if !b.IsControl() || p.demo {
			continue
		}
		rest := p.expected[p.matched:]
		i := slices.Index(rest[:min(len(rest), reach)], name)
		if i != 0 && p.departures < maxDepartures {
			p.departures++
			recorded := "no more"
			if len(rest) > 0 {
				recorded = rest[0]
			}
			departures = append(departures, fmt.Sprintf("it sent %s where the recording has %s (message %d)", name, recorded, p.matched+1))
		}
		p.matched += i + 1
	}
	return departures
}

// waiting names what the next step waits for, or returns "".
func (p *player) waiting() string {
	if p.finished() {
		return ""
	}
	for _, c := range p.steps[p.next].cues {
		if have := p.heard[c.name]; have < c.count && c.count > 1 {
			return fmt.Sprintf("%s (%d of %d came)", c.name, have, c.count)
		} else if have < c.count {
			return c.name
		}
	}
	return ""
}

func (p *player) waitingClause() string {
	if what := p.waiting(); what != "" {
		return ", waiting for " + what
	}
	return ""
}

// play sends the steps that are due. Without a session it only moves past them.
func (p *player) play(now time.Time, s *handshake.Session) {
	for !p.finished() && p.waiting() == "" {
		next := p.steps[p.next]
		switch {
		case !p.due.IsZero():
		case next.follows:
			p.due = p.lastDue.Add(next.delay) // so that small delays do not add up
		default:
			p.due = now.Add(next.delay)
		}
		if now.Before(p.due) {
			return
		}
		if next.bunch != nil && s != nil {
			// Load checked the bunch, so the queue is full or the connection closing; try again later.
			if _, err := s.Queue(p.answering(*next.bunch)); err != nil {
				p.due = now.Add(p.game.Timing.KeepAlive)
				return
			}
		}
		p.next++
		p.lastDue, p.due = p.due, time.Time{}
		p.progress = now
	}
}

// answering returns a client's bunch with the answer to the live challenge in place of that to the recorded one.
func (p *player) answering(b bunch.Bunch) bunch.Bunch {
	if p.given == p.challenge || p.peer != capture.Server {
		return b
	}
	messages := p.messages(&b, capture.Client)
	i := slices.IndexFunc(messages, func(m control.Message) bool { return m.Stage() == control.StageLogin && m.Text != "" })
	if i < 0 {
		return b
	}
	recorded, _ := messages[i].Field("RESPONSE")
	if recorded != fmt.Sprint(control.Response(p.challenge)) {
		return b // the game answers in some other way, or the recording is of a wrong answer
	}
	messages[i].Text = strings.Replace(messages[i].Text, "="+recorded, fmt.Sprint("=", control.Response(p.given)), 1)
	fresh := b
	if _, err := p.wire.Write(&fresh, messages, nil, nil, &p.game.Client.Layout); err != nil {
		return b
	}
	return fresh
}
