package host

import (
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
)

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event.
const (
	Started      EventKind = iota + 1 // before any other, and again for each new level
	Connected                         // Client has opened a connection
	Heard                             // it sent Message
	Joined                            // it sent JOIN after WELCOME, and will be sent the world
	Called                            // it made Call on Actor, which it owns. Actor is nil on a channel that is not the world's
	Left                              // a joined client is going; its actors are destroyed next
	Disconnected                      // its connection is over, for the reason in Text
	Remark                            // Text is worth a line in the log
	Traffic                           // Detail is a bunch that was delivered, or queued by hand
)

// Event is something that happened in a [Host]. It is valid only during the call, and its text is not escaped.
type Event struct {
	Kind    EventKind
	Client  *Client
	Message *control.Message
	Actor   *world.Actor
	// Call has the arguments, with zeros for those that are absent. Its references
	// are the host's: an actor's number in the world, and an object's in [Host.Codec].
	Call   *actor.Change
	Text   string
	Detail *handshake.Event // the session's own event, for Heard, Called and Traffic
}

// Handler is what a server does. It runs on the host's own loop, and may call the host.
type Handler interface {
	Handle(h *Host, e *Event)
}

// HandlerFunc is a function as a [Handler].
type HandlerFunc func(h *Host, e *Event)

// Handle calls f.
func (f HandlerFunc) Handle(h *Host, e *Event) { f(h, e) }

// Handlers passes each event to its members in turn. They may be nil.
type Handlers []Handler

// Handle calls each member.
func (all Handlers) Handle(h *Host, e *Event) {
	for _, handler := range all {
		if handler != nil {
			handler.Handle(h, e)
		}
	}
}

func (h *Host) emit(e Event) {
	if h.cfg.Handler != nil {
		h.cfg.Handler.Handle(h, &e)
	}
}

// Rules returns the handler that answers clients by the game's rules. Without
// it, or another that does its work, no client gets past HELLO.
func Rules() Handler {
	return HandlerFunc(func(_ *Host, e *Event) {
		if e.Kind == Heard || e.Kind == Called {
			e.Client.session.Answer(e.Detail)
		}
	})
}
