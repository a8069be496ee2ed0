package host

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
)

// Client is one connection of a host.
type Client struct {
	ID      int
	Address netip.AddrPort
	Turn    int             // which value of each sweep it takes
	Login   control.Message // its LOGIN, once that has come

	host       *Host
	session    *handshake.Session
	view       *view // nil unless it has joined, and not left
	owned      []*entry
	download   *download
	due        Timer
	patience   Timer // for one that travels
	timers     map[*Timer]bool
	remarks    map[string]int
	byHand     map[int]bool // channels that were sent on, and not by the world
	allowances [expenses]allowance
	reason     string
	muted      bool // what its session says is not sent
	joined     bool
	left       bool
	travels    bool // it has been sent to another level
	gone       bool
}

// Session returns the client's session, to send on it by hand.
func (c *Client) Session() *handshake.Session {
	c.touch()
	return c.session
}

// Stage returns how far the handshake has come.
func (c *Client) Stage() control.Stage { return c.session.Stage() }

// Joined reports whether the client has joined, and has not left.
func (c *Client) Joined() bool { return c.view != nil }

// HasJoined reports whether the client has joined at any time.
func (c *Client) HasJoined() bool { return c.joined }

// Kick ends the connection, after what can be sent at once. The reason is for the log.
func (c *Client) Kick(reason string) {
	if c.view != nil && !c.session.Closing() {
		c.view.replicate()
	}
	c.Session().Close(reason)
}

// touch has the client served soon.
func (c *Client) touch() {
	if !c.gone {
		c.host.timers.set(&c.due, c.host.now)
	}
}

// Dismissed reports whether it was the server that ended the connection, or sent the client elsewhere.
func (c *Client) Dismissed() bool { return c.travels || !c.session.Deserted() }

func (c *Client) note(format string, args ...any) {
	c.host.emit(Event{Kind: Remark, Client: c, Text: fmt.Sprintf(format, args...)})
}

// remark emits a Remark about the client. One that repeats is emitted the 10th, 100th, ... time.
func (c *Client) remark(format string, args ...any) {
	const maxDistinct = 32
	text := fmt.Sprintf(format, args...)
	if c.remarks == nil {
		c.remarks = map[string]int{}
	}
	if len(c.remarks) >= maxDistinct && c.remarks[text] == 0 {
		text = "more of what it sends is being dropped"
	}
	c.remarks[text]++
	count := c.remarks[text]
	rest := count
	for rest%10 == 0 {
		rest /= 10
	}
	switch {
	case rest != 1:
		return
	case count > 1:
		text += fmt.Sprintf(" (%d times so far)", count)
	}
	c.host.emit(Event{Kind: Remark, Client: c, Text: text})
}

// listener turns a session's events into the host's.
type listener struct{ *Client }

func (l listener) Handle(_ time.Time, e *handshake.Event) {
	c, h := l.Client, l.host
	if !c.charge(e) {
		return
	}
	switch e.Kind {
	case handshake.Heard:
		c.hear(e)
	case handshake.Called:
		c.called(e)
	case handshake.Changed, handshake.Opened, handshake.Closed:
		c.meddled(e)
	case handshake.Queued:
		c.sentByHand(e)
		h.emit(Event{Kind: Traffic, Client: c, Detail: e})
	case handshake.Delivered:
		c.noteUnread(e)
		if e.Life.Type == bunch.File && !h.cfg.Manual {
			c.fileBunch(&e.Bunch)
		}
		h.emit(Event{Kind: Traffic, Client: c, Detail: e})
	case handshake.Remark:
		h.emit(Event{Kind: Remark, Client: c, Text: e.Text})
	case handshake.Ended:
		c.reason = e.Text
	}
}

func (c *Client) hear(e *handshake.Event) {
	joins := e.Message.Is("JOIN") && !c.joined && c.session.Welcomed()
	if e.Message.Is("LOGIN") && !c.joined {
		c.Login = e.Message
	}
	c.host.emit(Event{Kind: Heard, Client: c, Message: &e.Message, Detail: e})
	if joins && !c.session.Closing() {
		c.host.join(c)
	}
}

func (c *Client) sentByHand(e *handshake.Event) {
	channel := e.Bunch.Channel
	if channel == 0 {
		return
	}
	if c.byHand == nil {
		c.byHand = map[int]bool{}
	}
	c.byHand[channel] = true
	if c.replicaOn(channel) != nil && (e.Bunch.Open || e.Bunch.Close) {
		c.remark("channel %d is opened or closed by hand, though it holds one of the world's actors", channel)
	}
}

func (c *Client) replicaOn(channel int) *replica {
	if c.view == nil {
		return nil
	}
	return c.view.byChannel[channel]
}

// called passes on a call, if the client may make it.
func (c *Client) called(e *handshake.Event) {
	f, channel := e.Change.Field, e.Bunch.Channel
	event := Event{Kind: Called, Client: c, Detail: e}
	r := c.replicaOn(channel)
	switch {
	case c.session.Closing(), c.travels:
		return
	case r == nil && c.view != nil && channel < c.view.fresh && !c.byHand[channel] && !c.host.reserved[channel]:
		return // it crossed the close of an actor
	case r == nil:
	case r.ended:
		return
	case e.Bunch.Open || e.Body.Class.Name != r.Class.Name:
		return // the open has had its remark
	case r.owner != c:
		c.remark("dropped %s: the client does not own actor %d, a %s", f.Name, r.Number, r.Class.Name)
		return
	case f.Runs == actor.OnClient:
		c.remark("dropped %s: it runs on the client", f.Name)
		return
	default:
		event.Actor = r.Actor
	}
	args := e.Body.Codec.Complete(f, &e.Change.Value)
	event.Call = &actor.Change{Field: f, Index: actor.None, Value: args.Clone()}
	event.Call.Value.References(c.adopt)
	c.host.emit(event)
}

// adopt turns a client's reference into the host's.
func (c *Client) adopt(ref *actor.Value) {
	if ref.Kind() == actor.IsObject {
		*ref = translate(ref, c.session.Wire().Actors(), c.host.Codec())
		return
	}
	channel, _ := ref.Actor()
	if r := c.replicaOn(channel); r != nil && !r.ended {
		*ref = Ref(r.Actor)
	} else {
		*ref = Ref(nil)
	}
}

// translate returns a reference to an object in other numbers. It is none if those lack the object.
func translate(ref *actor.Value, from, to *actor.Codec) actor.Value {
	if from.Numbers == to.Numbers || from.Numbers == nil || to.Numbers == nil {
		return *ref
	}
	number, ok := to.Numbers.Number(from.Numbers.Path(int(ref.Int())))
	if !ok {
		return Ref(nil)
	}
	return actor.ObjectOf(number)
}

// meddled logs what only a server may do. Without a world, such bunches are the rules' business.
func (c *Client) meddled(e *handshake.Event) {
	r := c.replicaOn(e.Bunch.Channel)
	switch {
	case e.Kind == handshake.Opened && c.view != nil && c.view.fresh > 1:
		c.remark("dropped an open of the client's own")
	case e.Kind == handshake.Changed && r != nil && !r.ended:
		c.remark("dropped %s of a %s: a client sets no properties", e.Change.Field.Name, r.Class.Name)
	case e.Kind == handshake.Closed && r != nil && !r.ended:
		c.remark("dropped the client's close of a %s", r.Class.Name)
	}
}

func (c *Client) noteUnread(e *handshake.Event) {
	switch body := e.Body; {
	case body == nil || body.Class == nil:
	case body.Doubt == actor.Misfit:
		c.remark("dropped a bunch of a %s that does not fit the schema; furytool detect on a recording may find why", body.Class.Name)
	case body.Doubt == actor.Suspect:
		c.remark("dropped a bunch of a %s, since many like it do not fit the schema", body.Class.Name)
	case body.Stopped != actor.None && c.replicaOn(e.Bunch.Channel) != nil:
		c.remark("dropped the rest of a bunch: handle %d of %s cannot be read", body.Stopped, body.Class.Name)
	}
}

func (h *Host) join(c *Client) {
	c.dropDownload()
	c.joined, c.view = true, newView(c)
	h.joined = append(h.joined, c)
	c.view.choose()
	h.emit(Event{Kind: Joined, Client: c})
}

func (h *Host) leave(c *Client) {
	c.view.vacate()
	c.view = nil
	h.joined = slices.DeleteFunc(h.joined, func(other *Client) bool { return other == c })
	h.emit(Event{Kind: Left, Client: c})
	c.stopTimers()
	for _, e := range slices.Clone(c.owned) {
		h.Destroy(e.Actor)
	}
}
