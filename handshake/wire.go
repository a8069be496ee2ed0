package handshake

import (
	"errors"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Wire is the payload codec of one connection. It reads and writes every kind of
// payload in both directions, and owns what earlier ones said that later ones
// depend on: the stage, the packages in use, and the class on each channel.
type Wire struct {
	game   *Game
	codec  *actor.Codec // replaced, and never changed
	roster actor.Roster
	uses   packageList
	stage  Stage
	reader bitstream.Reader
}

// Content is what is understood of a payload. For one that no profile can
// describe, such as a file's, it is zero.
type Content struct {
	Messages []Message
	Body     *actor.Body
	Unread   int   // bits at the end, where understanding stopped early
	Err      error // why it did
}

// NewWire returns the codec of a connection on which nothing has been said.
func NewWire(g *Game) *Wire {
	w := new(Wire)
	w.SetGame(g)
	return w
}

// Game returns the game in use.
func (w *Wire) Game() *Game { return w.game }

// SetGame switches to g's tables and classes, for open channels too.
func (w *Wire) SetGame(g *Game) {
	w.game = g
	w.codec = &actor.Codec{Catalog: g.Classes()}
	w.uses.changed = true
	if !w.roster.Empty() { // numbers are worked out only when they are needed
		w.roster.Rebind(w.Actors())
	}
}

// Catalog returns the game's classes.
func (w *Wire) Catalog() *actor.Catalog { return w.codec.Catalog }

// Stage returns the furthest stage that either end has reached.
func (w *Wire) Stage() Stage { return w.stage }

// Uses returns the packages that have been announced, each with the generation that both ends have.
func (w *Wire) Uses() []actor.Use { return w.uses.list }

// Actors returns the codec of actor payloads, with the connection's numbers as they now are.
// It does not change, so it may be used later and by another goroutine.
func (w *Wire) Actors() *actor.Codec {
	if w.uses.changed {
		w.renumber()
	}
	return w.codec
}

func (w *Wire) renumber() {
	w.uses.changed = false
	catalog := w.codec.Catalog
	if catalog.Library != nil {
		w.codec = &actor.Codec{Catalog: catalog, Numbers: catalog.Library.Numbers(w.uses.known())}
	}
}

// Class returns the class of the actor that b, which is no open, is for, or nil.
func (w *Wire) Class(b *bunch.Bunch, at link.Place) *actor.Class {
	return w.roster.Class(b, at, w.codec.Catalog)
}

// Read decodes b's payload, which was sent in layout l, into store. It changes nothing.
func (w *Wire) Read(b *bunch.Bunch, at link.Place, l *bunch.Layout, store *actor.Store, trace *bitstream.Trace) Content {
	switch {
	case b.IsControl() || b.Open:
		return w.ReadAs(b, nil, l, store, trace)
	case w.codec.Catalog.Empty():
		return Content{}
	}
	return w.ReadAs(b, w.Class(b, at), l, store, trace)
}

// ReadAs is [Wire.Read] for a channel that is taken to hold class.
func (w *Wire) ReadAs(b *bunch.Bunch, class *actor.Class, l *bunch.Layout, store *actor.Store, trace *bitstream.Trace) Content {
	var c Content
	r := &w.reader
	r.Reset(b.Data, b.Bits)
	r.SetTrace(trace)
	catalog := w.codec.Catalog
	switch {
	case b.IsControl():
		c.Messages, c.Err = w.game.Codec.Decode(nil, r, l.Strings)
	case b.HasType() && b.Type != bunch.Actor:
	case catalog.Empty() && catalog.Dialect.Engine < 3 && catalog.Dialect.Objects == 0:
		// Not even an archetype can be read blind.
	default:
		c.Body, c.Err = w.Actors().Read(r, b, class, l, store)
	}
	if c.Err != nil {
		c.Unread = r.Left()
	}
	return c
}

// Follow notes what a bunch says, opens or closes. Control messages must be
// given in order, and each bunch once.
func (w *Wire) Follow(b *bunch.Bunch, at link.Place, c *Content) {
	if !b.IsControl() {
		w.roster.Follow(b, at, c.Body, w.codec.Catalog)
		return
	}
	for i := range c.Messages {
		m := &c.Messages[i]
		w.uses.follow(m, at, w.stage)
		w.stage = max(w.stage, m.Stage())
	}
}

// Overhear notes the stage that messages show, though their turn has yet to come.
func (w *Wire) Overhear(messages []Message) {
	for i := range messages {
		w.stage = max(w.stage, messages[i].Stage())
	}
}

// Miss notes that control messages of the server are missing for good.
func (w *Wire) Miss() { w.uses.miss() }

// Await says whether control messages of the server are missing for now.
func (w *Wire) Await(waiting bool) { w.uses.await(waiting) }

// Write sets b's payload from messages or from p, and its type if it has none.
// current is the class on b's channel, or nil. It changes nothing else.
func (w *Wire) Write(b *bunch.Bunch, messages []Message, p *actor.Payload, current *actor.Class, l *bunch.Layout) (Content, error) {
	var (
		c   Content
		out bitstream.Writer
		err error
	)
	kind := bunch.Control
	for i := 0; i < len(messages) && err == nil; i++ {
		err = w.game.Codec.Encode(&out, messages[i], l.Strings)
	}
	if p != nil && len(messages) > 0 {
		err = errors.New("a bunch has `messages` or `actor`, not both")
	}
	if p != nil && err == nil {
		kind = bunch.Actor
		c.Body, err = w.Actors().Body(p, b.Open, b.Channel, current)
	}
	if c.Body != nil {
		err = w.codec.Write(&out, c.Body, l)
	}
	if err != nil {
		return Content{}, err
	}
	b.Bits, b.Data = out.Len(), out.Bytes()
	if b.Type == 0 && (p != nil || b.Channel == 0) {
		b.Type = kind
	}
	return c, nil
}
