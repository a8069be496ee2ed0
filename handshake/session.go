package handshake

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
)

// Options changes how a [Session] behaves.
type Options struct {
	Turn   int  // which value of each sweep this connection takes
	Manual bool // say nothing unasked: no HELLO, no rules, no UPGRADE, no USES
	// Handler takes the events. It may be nil.
	Handler Handler
	// OwnRules leaves the game's rules to the handler, which may pass the events on to [Session.Answer].
	OwnRules bool
}

// closeTries is how many resend intervals a close waits for its ack.
const closeTries = 3

// ErrClosed is returned for a bunch given to a session that is closing or over.
var ErrClosed = errors.New("the connection is closed")

// Session is one end of one connection. Give it each datagram with
// [Session.Receive]; then, and at [Session.Deadline], send what
// [Session.AppendNext] yields, until it is [Session.Done].
// It is not safe for concurrent use.
type Session struct {
	opts    Options
	side    link.Side
	conn    *link.Conn
	wire    *Wire
	store   actor.Store // of what was received
	scratch actor.Store // of what is being sent
	runner  rules.Runner
	doubts  actor.Doubts // of what was received
	event   Event        // of the bunch being delivered
	now     time.Time
	sent    int // bunches

	greeted   bool
	welcomed  bool
	netspeed  int
	heldBack  bool
	challenge *control.Message // the last that we sent

	reason   string    // why the connection is closing or over
	leaveAt  time.Time // when to stop waiting for the ack of our close
	closing  *link.Receipt
	over     bool // only an ack may still go out
	done     bool
	deserted bool
}

func newSession(g *Game, side link.Side, now time.Time, opts Options) *Session {
	s := &Session{opts: opts, side: side, wire: NewWire(g), now: now}
	s.conn = link.NewConn(link.Config{
		In: g.end(side.Peer()).Layout, Out: g.end(side).Layout, Timing: g.Timing, Wary: side == link.Server, Peer: side.Peer(),
	}, now)
	s.takeRules()
	s.pace()
	return s
}

// NewServer returns the server's end of a connection. Until the client acks a
// packet, it is wary in the sense of [link.Config].
func NewServer(g *Game, now time.Time, opts Options) *Session {
	return newSession(g, link.Server, now, opts)
}

// NewClient returns the client's end of a connection, with its HELLO queued.
func NewClient(g *Game, now time.Time, opts Options) (*Session, error) {
	s := newSession(g, link.Client, now, opts)
	if opts.Manual {
		return s, nil
	}
	if g.Hello == "" {
		return nil, fmt.Errorf("the profile %q has no `hello` line for a client to open with", g.Name)
	}
	hello := rules.Line(g.Hello)
	hello.Bunch.Open = true
	_, err := s.Send(hello)
	return s, err
}

// SetGame switches to g's rules, variables, tables and classes, and cancels what
// the old rules had yet to send. The layouts and timing stay as they were.
func (s *Session) SetGame(g *Game) {
	s.wire.SetGame(g)
	s.takeRules()
	s.pace()
}

// Wire returns the connection's payload codec.
func (s *Session) Wire() *Wire { return s.wire }

// Layout returns the layout in which this end sends.
func (s *Session) Layout() *bunch.Layout { return &s.wire.game.end(s.side).Layout }

// Stage returns the furthest stage that either end has reached.
func (s *Session) Stage() control.Stage { return s.wire.stage }

// Welcomed reports whether this end has sent WELCOME.
func (s *Session) Welcomed() bool { return s.welcomed }

// Done reports whether the session has nothing more to send or hear.
func (s *Session) Done() bool { return s.done }

// Deserted reports whether the peer ended the connection, or fell silent.
func (s *Session) Deserted() bool { return s.deserted }

// Closing reports whether the session takes no more bunches to send.
func (s *Session) Closing() bool { return s.reason != "" }

// Settled reports whether every bunch has been sent and every reliable one acked.
func (s *Session) Settled() bool { return s.conn.Settled() }

// Pending is [link.Conn.Pending].
func (s *Session) Pending() int { return s.conn.Pending() }

// Room is [link.Conn.Room].
func (s *Session) Room(now time.Time) int { return s.conn.Room(now) }

// Stalled is [link.Conn.Stalled].
func (s *Session) Stalled(channel int) bool { return s.conn.Stalled(channel) }

// Overtaken is [link.Conn.Overtaken].
func (s *Session) Overtaken() int { return s.conn.Overtaken() }

// CameLate is [link.Conn.CameLate].
func (s *Session) CameLate(r *link.Receipt) bool { return s.conn.CameLate(r) }

func (s *Session) emit(e Event) { s.handle(&e) }

func (s *Session) handle(e *Event) {
	if s.opts.Handler != nil {
		s.opts.Handler.Handle(s.now, e)
	}
	if !s.opts.OwnRules {
		s.Answer(e)
	}
}

// Receive takes one datagram from the peer. Its errors are those of
// [link.Conn.Take], and leave the session as it was.
func (s *Session) Receive(now time.Time, datagram []byte) error {
	arrivals, err := s.conn.Take(now, datagram)
	if err != nil {
		return err
	}
	s.now = now
	s.store.Reset()
	for i := 0; i < len(arrivals) && !s.over; i++ {
		s.deliver(&arrivals[i])
	}
	return nil
}

func (s *Session) deliver(a *link.Arrival) {
	b := &a.Bunch
	content := s.wire.Read(b, a.Place, &s.wire.game.end(a.Side).Layout, &s.store)
	before := s.wire.stage
	// The peer cannot take over a channel that this end holds open.
	if last := s.wire.Latest(b.Channel); last.Standing != channel.Living || !last.Opened || last.Opener != s.side {
		content.Life = s.wire.Follow(b, a.Place, s.trusted(content))
	}
	if content.Body != nil {
		s.doubts.Count(content.Body)
		s.doubts.Mark(content.Body)
	}
	e := &s.event
	*e = Event{Bunch: *b, Place: a.Place, Life: content.Life, Body: content.Body}
	for i := range content.Messages {
		s.hear(&content.Messages[i], before)
	}
	if e.Life.Type == bunch.Actor {
		s.deliverActor(e)
	}
	s.emitAs(Delivered)
	if b.ClosesConnection() {
		s.desert("closed by the " + s.peerName())
	}
}

// trusted returns content without what a client has no say in.
func (s *Session) trusted(content Content) *Content {
	if s.side == link.Server && content.Messages != nil {
		content.Messages = slices.DeleteFunc(slices.Clone(content.Messages), func(m control.Message) bool { return m.Is("USES") || m.Is("CHALLENGE") })
	}
	return &content
}

func (s *Session) emitAs(kind EventKind) {
	s.event.Kind = kind
	s.handle(&s.event)
}

func (s *Session) deliverActor(e *Event) {
	if e.Bunch.Open {
		s.emitAs(Opened)
	}
	for i := range e.Body.Trusted() {
		e.Change = &e.Body.Changes[i]
		if e.Change.Field.Type == actor.Call {
			s.emitAs(Called)
		} else {
			s.emitAs(Changed)
		}
	}
	e.Change = nil
	if e.Bunch.Close {
		s.emitAs(Closed)
	}
}

func (s *Session) peerName() string {
	if s.side == link.Server {
		return "client"
	}
	return "server"
}

// Close ends the connection after the bunches already queued, with a reliable
// close of channel 0. The reason is for the Ended event, and is not sent.
func (s *Session) Close(reason string) {
	if s.reason != "" {
		return
	}
	s.reason = reason
	var err error
	s.closing, err = s.conn.Send(bunch.Bunch{Close: true, Reliable: true, Type: bunch.Control})
	if err != nil {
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

func (s *Session) desert(reason string) {
	s.deserted = s.deserted || s.reason == ""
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
	s.over = true
	s.conn.End()
	s.emit(Event{Kind: Ended, Text: s.reason})
}

// Deadline returns when [Session.AppendNext] next has work. It may lie in the past.
func (s *Session) Deadline() time.Time {
	due := s.conn.Deadline()
	if next := s.runner.Deadline(); !next.IsZero() && next.Before(due) {
		return next
	}
	return due
}

// AppendNext runs the timers that are due at now, appends the next datagram to
// dst, and reports whether there was one.
func (s *Session) AppendNext(dst []byte, now time.Time) ([]byte, bool) {
	if s.done {
		return dst, false
	}
	s.now = now
	if !s.over && !now.Before(s.conn.Expiry()) {
		s.desert("timed out: the " + s.peerName() + " fell silent")
		s.done = true
		return dst, false
	}
	if !s.over && s.side == link.Server && s.conn.Ignored(now) {
		s.deserted = s.reason == ""
		s.Abort("timed out: the client is heard, but does not ack")
	}
	s.runRules()
	if s.closing != nil {
		s.awaitClose(now)
	}
	out, ok := s.conn.AppendNext(dst, now)
	s.done = s.over && !ok
	if !ok && !s.heldBack && !s.over && s.conn.HeldBack() {
		s.heldBack = true
		s.remark("a bunch is held back: until the client acks a packet, it is sent at most three times the bytes that it sent")
	}
	return out, ok
}

func (s *Session) awaitClose(now time.Time) {
	if s.leaveAt.IsZero() && s.closing.Sent() {
		s.leaveAt = now.Add(closeTries * s.wire.game.Timing.Resend)
	}
	if s.conn.Settled() || !s.leaveAt.IsZero() && now.After(s.leaveAt) {
		s.end(s.reason)
	}
}
