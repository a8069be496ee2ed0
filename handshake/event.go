package handshake

import (
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event. Those of one bunch come in its order, with Delivered last.
const (
	Heard     EventKind = iota + 1 // the peer's Message
	Delivered                      // the peer's Bunch, and its Body if it has one
	Queued                         // our bunch, described by Text, is on its way
	Remark                         // Text is a finding about the conversation
	Ended                          // the connection is over, for the reason in Text
	Opened                         // the peer opened an actor; Body is nil if that was not understood
	Changed                        // the peer set a property, in Change. A body that is in doubt gives neither this nor the next
	Called                         // the peer made a call, in Change
	Closed                         // the peer closed an actor's channel
)

// Event is something that happened in a [Session]. Its text is not escaped.
// Bunch's Data, Body and Change are valid until the session next receives.
type Event struct {
	Kind    EventKind
	Text    string
	Message control.Message
	Bunch   bunch.Bunch   // that the event is about
	Receipt *link.Receipt // of a Queued bunch
	Swept   bool          // the Queued bunch holds a value of a sweep
	Place   link.Place    // of the peer's Bunch
	Life    channel.Life  // that it belongs to
	Body    *actor.Body
	Change  *actor.Change

	moot bool // the session has dealt with the message, and no rule is to answer it
}

// Handler takes a session's events as they happen. It may call the session,
// and is then given the events that follow from that. It must not keep e.
type Handler interface {
	Handle(now time.Time, e *Event)
}

// HandlerFunc is a function as a [Handler].
type HandlerFunc func(now time.Time, e *Event)

// Handle calls f.
func (f HandlerFunc) Handle(now time.Time, e *Event) { f(now, e) }
