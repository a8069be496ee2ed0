package handshake

import (
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/literal"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event. Those of one bunch come in its order, with Delivered last.
const (
	Heard     EventKind = iota + 1 // the peer's Message. In [Session.Events], a call also counts as one
	Delivered                      // the peer's Bunch, and its Body if it has one
	Queued                         // our bunch, described by Text, is on its way
	Remark                         // Text is a finding about the conversation
	Ended                          // the connection is over, for the reason in Text
	Opened                         // the peer opened an actor; Body is nil if that was not understood
	Changed                        // the peer set a property, in Change
	Called                         // the peer made a call, in Change
	Closed                         // the peer closed an actor's channel
)

// Event is something that happened in a [Session]. Its text is not escaped.
// Bunch's Data, Body and Change are valid until the session next receives.
type Event struct {
	Kind    EventKind
	Text    string
	Message Message
	Bunch   bunch.Bunch   // that the event is about
	Receipt *link.Receipt // of a Queued bunch
	Swept   bool          // the Queued bunch holds a value of a sweep
	Place   link.Place    // of the peer's Bunch
	Body    *actor.Body
	Change  *actor.Change

	moot bool // the session has dealt with the message, and no rule is to answer it
}

// Handler takes a session's events as they happen. It may call the session,
// and is then given the events that follow from that. It must not keep e.
type Handler interface {
	Handle(now time.Time, e *Event)
}

// mailbox is the handler of a session that was given none: it keeps the events, and runs the rules.
type mailbox struct {
	events []Event
	rules  *Rules // nil for a manual session
}

func (m *mailbox) Handle(now time.Time, e *Event) {
	if e.Kind == Called {
		heard := *e
		heard.Kind = Heard
		heard.Message = callMessage(e.Change.Field.Name, e.Change.Value.Literal(e.Change.Field))
		m.events = append(m.events, heard)
	}
	m.events = append(m.events, *e)
	if m.rules != nil {
		m.rules.Handle(now, e)
	}
}

// callMessage returns a call as a message, with its arguments as fields.
func callMessage(name string, args literal.Value) Message {
	m := Message{Name: name}
	for _, arg := range args.Items {
		m.Fields = append(m.Fields, Field{Name: arg.Name, Value: arg.String()})
	}
	return m
}

// Triggers returns what a rule could fire on in b, which was sent in layout l:
// its control messages, or its actor calls with their arguments as fields.
// What cannot be understood is left out. A [Wire] gives all of a payload, typed.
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
		if p.Fields[i].Call {
			calls = append(calls, callMessage(p.Fields[i].Name, p.Fields[i].Value))
		}
	}
	return calls
}
