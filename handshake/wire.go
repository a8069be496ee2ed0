package handshake

import (
	"errors"
	"math"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
)

// Wire is the payload codec of one connection. It reads and writes every kind of
// payload in both directions, and owns what earlier ones said that later ones
// depend on: the stage, the versions that the ends announce, the packages in use,
// and what each channel is.
type Wire struct {
	game     *Game
	codec    *actor.Codec // nil until it is needed, and whenever it is out of date
	roster   channel.Roster[Occupant]
	versions versions
	uses     packageList
	stage    control.Stage
	reader   bitstream.Reader
}

// Occupant is the actor of one life of a channel.
type Occupant struct {
	Class     *actor.Class // nil if it is not known
	Archetype int          // or actor.None
}

// versions are the VER of the first HELLO and of the first CHALLENGE. Each is 0 until that is seen.
type versions struct{ client, server int }

// hear notes the version that a message announces, and reports whether that is new.
func (v *versions) hear(m *control.Message) bool {
	var into *int
	switch m.Stage() {
	case control.StageHello:
		into = &v.client
	case control.StageChallenge:
		into = &v.server
	default:
		return false
	}
	n, ok := m.Int("VER")
	if !ok || *into != 0 || n < 1 || n > math.MaxInt32 {
		return false
	}
	*into = int(n)
	return true
}

// Content is what is understood of a payload. For one that no profile can
// describe, such as a file's, it has only the life.
type Content struct {
	Life     channel.Life
	Messages []control.Message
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
	w.game, w.codec = g, nil
	for number, o := range w.roster.All() {
		class := w.Actors().Archetype(o.Archetype, number).Class
		if class == nil && o.Class != nil {
			class = w.Actors().Class(o.Class.Name)
		}
		o.Class = class
	}
}

// Catalog returns the game's classes.
func (w *Wire) Catalog() *actor.Catalog { return w.game.Catalog }

// Stage returns the furthest stage that either end has reached.
func (w *Wire) Stage() control.Stage { return w.stage }

// Uses returns the packages that have been announced, each with the generation that both ends have.
func (w *Wire) Uses() []actor.Use { return w.uses.list }

// Version returns the lower of the versions that the ends have announced, or 0 unless both have.
func (w *Wire) Version() int { return min(w.versions.client, w.versions.server) }

// Actors returns the codec of actor payloads, with the connection's numbers and dialect as they now are.
// It does not change, so it may be used later and by another goroutine.
func (w *Wire) Actors() *actor.Codec {
	if w.codec == nil || w.uses.changed {
		w.renew()
	}
	return w.codec
}

func (w *Wire) renew() {
	var numbers actor.Numbers
	if library := w.game.Catalog.Library; library != nil {
		numbers = library.Numbers(w.uses.known())
	}
	w.codec, w.uses.changed = w.game.Catalog.Codec(numbers, w.Version()), false
}

// Find returns the life that a bunch belongs to and, unless it is an open, the actor that it is for.
func (w *Wire) Find(b *bunch.Bunch, at link.Place) (channel.Life, Occupant) {
	life, o := w.roster.Find(b, at)
	none := Occupant{Archetype: actor.None}
	switch {
	case life.Type != bunch.Actor, b.Open, life.Standing == channel.Closed, life.Standing == channel.Forgotten:
	case o != nil:
		return life, *o
	case !w.game.Catalog.Empty():
		none.Class = w.Actors().OnChannel(b.Channel)
	}
	return life, none
}

// Latest returns the last life of a channel.
func (w *Wire) Latest(number int) channel.Life { return w.roster.Latest(number) }

// Before returns the life of a channel that came before another.
func (w *Wire) Before(number int, later channel.Life) channel.Life {
	return w.roster.Before(number, later)
}

// Read decodes b's payload, which was sent in layout l, into store. It changes nothing.
func (w *Wire) Read(b *bunch.Bunch, at link.Place, l *bunch.Layout, store *actor.Store) Content {
	life, occupant := w.Find(b, at)
	c := Content{Life: life}
	r := &w.reader
	r.Reset(b.Data, b.Bits)
	switch {
	case life.Type == bunch.Control:
		c.Messages, c.Err = w.game.Codec.Decode(nil, r, l.Strings)
	case life.Type == bunch.Actor && (b.Open && w.Actors().ReadsObjects() || !w.game.Catalog.Empty()):
		c.Body, c.Err = w.Actors().Read(r, b, occupant.Class, l, store)
	}
	if c.Err != nil {
		c.Unread = r.Left()
	}
	return c
}

// Follow notes what a bunch says, opens or closes, and returns its life. Control
// messages must be given in order, and each bunch once.
func (w *Wire) Follow(b *bunch.Bunch, at link.Place, c *Content) channel.Life {
	for i := range c.Messages {
		w.uses.follow(&c.Messages[i], at, w.stage)
		w.Overhear(c.Messages[i : i+1])
	}
	o := Occupant{Archetype: actor.None}
	switch {
	case c.Body != nil && c.Body.Doubt == actor.NoActor:
	case c.Body != nil && c.Body.Spawn != nil:
		o = Occupant{c.Body.Class, c.Body.Spawn.Archetype}
	case (b.Open || b.Close) && !b.IsControl() && !w.game.Catalog.Empty():
		o.Class = w.Actors().OnChannel(b.Channel)
	}
	return w.roster.Follow(b, at, o)
}

// Overhear notes the stage and the versions that messages show, though their turn has yet to come.
func (w *Wire) Overhear(messages []control.Message) {
	for i := range messages {
		w.stage = max(w.stage, messages[i].Stage())
		if w.versions.hear(&messages[i]) {
			w.codec = nil
		}
	}
}

// Miss notes that reliable bunches before b are missing for good.
func (w *Wire) Miss(b *bunch.Bunch, at link.Place) {
	if b.Channel == 0 && at.Side == link.Server {
		w.uses.miss()
	}
	o := Occupant{Archetype: actor.None}
	if !w.game.Catalog.Empty() {
		o.Class = w.Actors().OnChannel(b.Channel)
	}
	w.roster.Miss(b, at, o)
}

// Adopt gives the game's library a package that was downloaded, so that it names this connection's actors.
// data is nil if the library has it already, perhaps from another reading of the same capture.
func (w *Wire) Adopt(use actor.Use, data []byte) {
	if library := w.game.Catalog.Library; library != nil && (data == nil || library.Adopt(use, data)) {
		w.codec = nil
	}
}

// Await says whether control messages of the server are missing for now.
func (w *Wire) Await(waiting bool) { w.uses.await(waiting) }

// Write sets b's payload from messages or from p, and its type if it has none.
// current is the class on b's channel, or nil. It changes nothing else.
func (w *Wire) Write(b *bunch.Bunch, messages []control.Message, p *actor.Payload, current *actor.Class, l *bunch.Layout) (Content, error) {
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
		err = c.Body.Codec.Write(&out, c.Body, l)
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
