package replay

import (
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
)

// lingerIntervals is how many resend intervals a closed connection is kept, for what crosses the close.
const lingerIntervals = 10

// Sequencer turns records into deliveries. It first puts packets that overtook
// each other back in order, and then each channel's reliable bunches.
type Sequencer struct {
	game    *handshake.Game
	use     func(*Delivery)
	conns   Table[conversation]
	waiting []ticket  // one for each record that was put in a line, oldest first
	closed  []closure // oldest first
	records int

	outline  link.Outline
	store    actor.Store
	item     Item
	delivery Delivery
}

// conversation is what a Sequencer knows of one connection.
type conversation struct {
	number   int
	lines    lines
	observer *link.Observer // nil until its first packet's turn has come
	wire     *handshake.Wire
	held     map[int]Origin // by the observer's ticket
	last     Origin
	closed   bool
}

type closure struct {
	conn int
	at   time.Time
}

// NewSequencer returns a Sequencer that passes each delivery to use, which must not keep it.
func NewSequencer(g *handshake.Game, use func(*Delivery)) *Sequencer {
	s := &Sequencer{game: g, use: use}
	s.conns.Forget = func(_ int, c *conversation) { s.finish(c) }
	return s
}

// SetGame switches to g's tables and classes. Its layouts must be the same.
func (s *Sequencer) SetGame(g *handshake.Game) { s.game = g }

// SetLimit sets how many connections are followed at once.
func (s *Sequencer) SetLimit(conns int) { s.conns.Limit = conns }

// Add takes the next record. What it delivers may come now or with a later one.
func (s *Sequencer) Add(rec *Record) {
	s.records++
	if rec.Replaces != 0 {
		s.End(rec.Replaces)
	}
	if !rec.Duplicate && (rec.Error == nil || rec.Cut && rec.ID != bunch.NoID) {
		c := s.conns.Get(rec.Conn)
		c.number = rec.Conn
		s.line(c, rec)
	}
	s.expire(rec.Time)
	for len(s.closed) > 0 && rec.Time.Sub(s.closed[0].at) > lingerIntervals*s.game.Timing.Resend {
		conn := s.closed[0].conn
		s.closed = s.closed[1:]
		s.End(conn)
	}
}

// End delivers what is left of one connection, and forgets it.
func (s *Sequencer) End(conn int) { s.conns.Remove(conn) }

// Finish ends every connection.
func (s *Sequencer) Finish() {
	s.conns.Clear()
	s.waiting, s.closed = nil, nil
}

func (s *Sequencer) finish(c *conversation) {
	s.advance(c, s.records)
	if c.observer != nil {
		c.observer.Finish()
		s.release(c)
		s.delivery.Origin = c.last
		s.emit(c, Ended, nil)
	}
}

// emit passes on s.delivery, whose origin, place and gap have been set.
func (s *Sequencer) emit(c *conversation, kind DeliveryKind, it *Item) {
	d := &s.delivery
	d.Kind, d.Conn = kind, c.number
	d.Item = it
	d.Wire, d.Opened = c.wire, c.observer.Opened()
	d.Doubts = c.observer.Doubts()
	s.use(d)
	d.Place, d.Gap = link.Place{}, link.Gap{}
}

// sketch makes s.outline that of rec.
func (s *Sequencer) sketch(rec *Record) {
	s.outline.Reset(rec.ID)
	for i := range rec.Items {
		s.outline.Add(&rec.Items[i].Item)
	}
}

// take handles a record whose turn has come, and which has been sketched. moved says that it did not come in that order.
func (s *Sequencer) take(c *conversation, rec *Record, moved bool) {
	c.last.From, c.last.Time = rec.From, rec.Time
	c.last.N, c.last.Frame = rec.N, rec.Frame
	first := c.observer == nil
	if first {
		c.observer, c.wire = link.NewObserver(s.game.Timing), handshake.NewWire(s.game)
	}
	if c.wire.Game() != s.game {
		c.wire.SetGame(s.game)
	}
	c.observer.See(rec.Time, rec.Sender(), &s.outline, Layout(s.game, rec.From))
	if first {
		s.delivery.Origin = c.last
		s.emit(c, Began, nil)
	}
	s.release(c)
	for i := range rec.Items {
		it := &rec.Items[i]
		if it.IsAck {
			continue
		}
		s.delivery.Origin = c.last
		s.delivery.Index = i
		verdict := c.observer.Take(&it.Bunch)
		switch verdict.Fate {
		case link.Delivered:
			s.pass(c, it, verdict, rec.decoded, moved)
		case link.Held:
			if c.held == nil {
				c.held = map[int]Origin{}
			}
			c.held[verdict.Ticket] = s.delivery.Origin
		case link.Repeated:
		}
		s.release(c)
	}
}

// pass delivers a bunch that had no other to wait for.
func (s *Sequencer) pass(c *conversation, it *Item, v *link.Verdict, decoded, moved bool) {
	var content handshake.Content
	switch {
	case decoded && c.agrees(it, v):
		content.Messages, content.Body = it.Messages, it.Body
	case decoded || moved || v.Behind:
		content = s.read(c, &it.Bunch, v.Place, v.Behind)
		it = &s.item
	case it.IsControl() || it.Open:
		content = s.read(c, &it.Bunch, v.Place, false)
	}
	s.deliver(c, it, v.Place, &content)
}

// agrees reports whether the decoder read a bunch just as it is to be read now, so that the work need not be done again.
func (c *conversation) agrees(it *Item, v *link.Verdict) bool {
	if it.Body == nil {
		return it.IsControl() || !it.Open && c.wire.Catalog().Empty()
	}
	return !it.Behind && !v.Behind && it.Body.Numbers == c.wire.Actors().Numbers && (it.Open || it.Body.Class == c.wire.Class(&it.Bunch, v.Place))
}

// read decodes a bunch of the delivery being made into s.item.
func (s *Sequencer) read(c *conversation, b *bunch.Bunch, at link.Place, behind bool) handshake.Content {
	s.store.Reset()
	content := c.wire.Read(b, at, Layout(s.game, s.delivery.From), &s.store, nil)
	s.item = Item{Item: bunch.Item{Bunch: *b}, Unwrapped: at.Sequence}
	s.item.setContent(&content, behind)
	return content
}

func (s *Sequencer) deliver(c *conversation, it *Item, at link.Place, content *handshake.Content) {
	if !onlyFields(&it.Bunch) {
		s.follow(c, it, at, content)
	}
	s.delivery.Place = at
	s.emit(c, Bunch, it)
}

// follow notes what a bunch says, opens or closes.
func (s *Sequencer) follow(c *conversation, it *Item, at link.Place, content *handshake.Content) {
	c.wire.Follow(&it.Bunch, at, content)
	now := s.delivery.Time
	if !c.closed && !now.IsZero() && givesUp(&it.Bunch, content.Messages) {
		c.closed = true
		s.closed = append(s.closed, closure{c.number, now})
	}
}

// release delivers the bunches whose wait has ended.
func (s *Sequencer) release(c *conversation) {
	released := c.observer.Released()
	for i := range released {
		s.resume(c, &released[i])
	}
}

func (s *Sequencer) resume(c *conversation, r *link.Release) {
	s.delivery.Origin = c.held[r.Ticket]
	delete(c.held, r.Ticket)
	if r.Gap.Count > 0 && r.IsControl() && r.Side == link.Server {
		c.wire.Miss()
	}
	content := s.read(c, &r.Bunch, r.Place, false)
	if r.Gap.Count > 0 {
		s.delivery.Place, s.delivery.Gap = r.Place, r.Gap
		s.emit(c, Gap, &s.item)
	}
	s.deliver(c, &s.item, r.Place, &content)
}
