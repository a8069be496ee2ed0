package handshake

import (
	"errors"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event.
const (
	Heard     EventKind = iota + 1 // the peer's Message; an actor call counts as one
	Delivered                      // the peer's Bunch, after any messages in it
	Queued                         // our bunch, described by Text, is on its way
	Remark                         // Text is a finding about the conversation
	Ended                          // the connection is over, for the reason in Text
)

// Event is something that happened in a [Session]. Its text is not escaped.
type Event struct {
	Kind    EventKind
	Text    string
	Message Message
	Bunch   bunch.Bunch   // its Data is valid until the session next receives
	Receipt *link.Receipt // of a Queued bunch
	Swept   bool          // the Queued bunch holds a value of a sweep
}

// Options changes how a [Session] behaves.
type Options struct {
	Turn   int  // which value of each sweep this connection takes
	Manual bool // say nothing unasked: no HELLO, no rules, no UPGRADE
}

// closeTries is how many resend intervals a close waits for its ack.
const closeTries = 3

// ErrClosed is returned for a bunch given to a session that is closing or over.
var ErrClosed = errors.New("the connection is closed")

// Session is one end of one connection. Give it each datagram with
// [Session.Receive]; then, and at [Session.Deadline], send what
// [Session.AppendNext] yields and take its [Session.Events], until it is
// [Session.Done]. It is not safe for concurrent use.
type Session struct {
	game     *Game
	opts     Options
	isServer bool
	conn     *link.Conn
	channels actor.Channels
	events   []Event
	timers   []timer
	stage    Stage
	netspeed int

	challenge *Message // the last that we sent

	reason  string    // why the connection is closing or over
	leaveAt time.Time // when to stop waiting for the ack of our close
	closing *link.Receipt
	over    bool // only an ack may still go out
	done    bool
}

// NewServer returns the server's end of a connection. Until the client acks a
// packet, it is wary in the sense of [link.Config].
func NewServer(g *Game, now time.Time, opts Options) *Session {
	cfg := link.Config{In: g.Client.Layout, Out: g.Server.Layout, Timing: g.Timing, Wary: true}
	s := &Session{opts: opts, isServer: true, conn: link.NewConn(cfg, now)}
	s.SetGame(g)
	return s
}

// NewClient returns the client's end of a connection, with its HELLO queued.
func NewClient(g *Game, now time.Time, opts Options) (*Session, error) {
	cfg := link.Config{In: g.Server.Layout, Out: g.Client.Layout, Timing: g.Timing}
	s := &Session{opts: opts, conn: link.NewConn(cfg, now)}
	s.SetGame(g)
	if opts.Manual {
		return s, nil
	}
	if g.Hello == "" {
		return nil, errors.New("profile " + g.Name + " has no `hello` line for a client to open with")
	}
	hello := Line(g.Hello)
	hello.Bunch.Open = true
	_, err := s.Send(hello)
	return s, err
}

// SetGame switches to g's rules, variables and tables, and cancels what the old
// rules had yet to send. The layouts and timing stay as they were.
func (s *Session) SetGame(g *Game) {
	s.game, s.channels.Schema, s.timers = g, g.Schema, nil
	s.pace()
}

func (s *Session) ends() (ours, theirs *End) {
	if s.isServer {
		return &s.game.Server, &s.game.Client
	}
	return &s.game.Client, &s.game.Server
}

// Stage returns the furthest stage that either end has reached.
func (s *Session) Stage() Stage { return s.stage }

// Done reports whether the session has nothing more to send or hear.
func (s *Session) Done() bool { return s.done }

// Settled reports whether every bunch has been sent and every reliable one acked.
func (s *Session) Settled() bool { return s.conn.Settled() }

// Events returns what has happened since the last call.
func (s *Session) Events() []Event {
	events := s.events
	s.events = nil
	return events
}

// Receive takes one datagram from the peer. Its errors are those of
// [link.Conn.Receive], and leave the session as it was.
func (s *Session) Receive(now time.Time, datagram []byte) error {
	bunches, err := s.conn.Receive(now, datagram)
	for i := 0; i < len(bunches) && !s.over; i++ {
		s.deliver(now, &bunches[i])
	}
	return err
}

func (s *Session) deliver(now time.Time, b *bunch.Bunch) {
	_, theirs := s.ends()
	for _, m := range s.game.Triggers(b, &theirs.Layout, &s.channels) {
		s.events = append(s.events, Event{Kind: Heard, Message: m})
		if !b.IsControl() || s.heard(&m) {
			s.trigger(now, &m)
		}
	}
	s.events = append(s.events, Event{Kind: Delivered, Bunch: *b})
	if b.ClosesConnection() {
		s.end("closed by the " + s.peerName())
	}
}

// Triggers returns what a rule could fire on in b, which was sent in layout l:
// its control messages, or its actor calls with their arguments as fields.
// What cannot be understood is left out.
func (g *Game) Triggers(b *bunch.Bunch, l *bunch.Layout, channels *actor.Channels) []Message {
	r := b.Payload()
	if b.IsControl() {
		messages, _ := g.Codec.Decode(nil, &r, l.Strings)
		return messages
	}
	if len(g.Schema) == 0 || b.HasType() && b.Type != bunch.Actor {
		return nil
	}
	p, _ := channels.Decode(&r, b, l, false)
	var calls []Message
	for i := 0; p != nil && i < len(p.Fields); i++ {
		if u := &p.Fields[i]; u.Call {
			m := Message{Name: u.Name}
			for _, arg := range u.Value.Items {
				m.Fields = append(m.Fields, Field{Name: arg.Name, Value: arg.String()})
			}
			calls = append(calls, m)
		}
	}
	return calls
}

func (s *Session) peerName() string {
	if s.isServer {
		return "client"
	}
	return "server"
}

// Send queues one bunch.
func (s *Session) Send(send Send) (*link.Receipt, error) { return s.send(&send, nil) }

func (s *Session) send(send *Send, trigger *Message) (*link.Receipt, error) {
	if s.reason != "" {
		return nil, ErrClosed
	}
	ours, _ := s.ends()
	sc := scope{vars: s.game.Vars, turn: s.opts.Turn, trigger: trigger}
	b, label, err := s.game.build(send, &sc, &ours.Layout, &s.channels)
	if err != nil {
		return nil, err
	}
	receipt, err := s.conn.Send(b)
	if err != nil {
		return nil, err
	}
	// Reading our own bunch back follows what raw payloads say and open, too.
	if send.Actor == nil {
		for _, m := range s.game.Triggers(&b, &ours.Layout, &s.channels) {
			if b.IsControl() {
				s.said(m)
			}
		}
	}
	s.events = append(s.events, Event{Kind: Queued, Text: label, Receipt: receipt, Swept: sc.swept})
	if b.ClosesConnection() {
		s.reason, s.closing, s.timers = "closed by the script", receipt, nil
	}
	return receipt, nil
}

// Close ends the connection after the bunches already queued, with a reliable
// close of channel 0. The reason is for the Ended event, and is not sent.
func (s *Session) Close(reason string) {
	if s.reason != "" {
		return
	}
	s.reason, s.timers = reason, nil
	var err error
	if s.closing, err = s.conn.Send(bunch.Bunch{Close: true, Reliable: true, Type: bunch.Control}); err != nil {
		s.end(reason)
	}
}

// Abort is [Session.Close] without waiting: queued bunches are dropped, and the
// close is sent once.
func (s *Session) Abort(reason string) {
	if s.reason == "" {
		s.conn.Discard()
		s.Close(reason)
	}
	s.end(reason)
}

func (s *Session) end(reason string) {
	if s.over {
		return
	}
	if s.reason == "" {
		s.reason = reason
		s.conn.Discard()
	}
	s.over, s.timers = true, nil
	s.events = append(s.events, Event{Kind: Ended, Text: s.reason})
}

// Deadline returns when [Session.AppendNext] next has work. It may lie in the past.
func (s *Session) Deadline() time.Time {
	due := s.conn.Deadline()
	for _, t := range s.timers {
		if t.at.Before(due) {
			due = t.at
		}
	}
	return due
}

// AppendNext runs the timers that are due at now, appends the next datagram to
// dst, and reports whether there was one.
func (s *Session) AppendNext(dst []byte, now time.Time) ([]byte, bool) {
	if s.done {
		return dst, false
	}
	if !s.over && !now.Before(s.conn.Expiry()) {
		s.end("timed out: the " + s.peerName() + " fell silent")
		s.done = true
		return dst, false
	}
	s.runTimers(now)
	if s.closing != nil {
		if s.leaveAt.IsZero() && s.closing.Sent() {
			s.leaveAt = now.Add(closeTries * s.game.Timing.Resend)
		}
		if s.conn.Settled() || !s.leaveAt.IsZero() && now.After(s.leaveAt) {
			s.end(s.reason)
		}
	}
	out, ok := s.conn.AppendNext(dst, now)
	s.done = s.over && !ok
	return out, ok
}
