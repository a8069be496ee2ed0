package replay

import (
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// follower follows one connection from outside. It takes packets in the order that its
// owner chooses, notes what their bunches say, open and close, and works out what each
// receiver was handed. A [Decoder] gives them to it as they came, and a [Sequencer] as they were sent.
type follower struct {
	number   int
	observer *link.Observer // nil, as wire is, until they are needed
	wire     *handshake.Wire
	held     map[int]heldBunch // by the observer's ticket
	files    downloads
	begun    bool // Began has been delivered
	gaveUp   bool // an end has closed the connection, or said FAILURE
}

// heldBunch is what is kept of a bunch that waits for its turn.
type heldBunch struct {
	Origin
	life channel.Life // if it has been followed already
}

// courier hands deliveries on. The followers of one owner share it.
type courier struct {
	use      func(*Delivery) // nil if nobody wants them
	delivery Delivery
	doubts   *actor.Doubts // that judges what is read afresh; it may be nil
	store    actor.Store
	item     record.Item
}

var senderOf = [...]capture.Sender{link.Client: capture.Client, link.Server: capture.Server}

// prepare gives f what it needs to follow packets, in game g.
func (f *follower) prepare(g *handshake.Game) {
	if f.observer == nil {
		f.observer = link.NewObserver(g.Timing)
	}
	if f.wire == nil {
		f.wire = handshake.NewWire(g)
	}
	if f.wire.Game() != g {
		f.wire.SetGame(g)
	}
}

// see takes a packet's id and acks.
func (f *follower) see(c *courier, rec *record.Record, outline *link.Outline) link.Sighting {
	sighting := f.observer.See(rec.Time, rec.Sender(), outline, Layout(f.wire.Game(), rec.From))
	if !f.begun {
		f.begun = true
		f.emit(c, Began, originOf(rec, 0), link.Place{}, channel.Life{}, nil)
	}
	f.release(c)
	return sighting
}

// settle does what the observer's verdict calls for with the bunch at index i of rec. it is that bunch
// as the owner has read it, and followed says that the owner has also followed it.
func (f *follower) settle(c *courier, rec *record.Record, i int, it *record.Item, v *link.Verdict, life channel.Life, followed bool) {
	switch v.Fate {
	case link.Delivered:
		if !followed && (life.Type == bunch.Control || life.Changes(&it.Bunch)) {
			life = f.follow(it, v.Place)
		}
		if life.Type == bunch.File {
			c.delivery.File, c.delivery.FileBytes = f.files.take(f.wire, &it.Bunch, v.Side, false)
		}
		if c.use != nil {
			f.emit(c, Bunch, originOf(rec, i), v.Place, life, it)
		}
	case link.Held:
		f.hold(c, originOf(rec, i), it, v, life, followed)
	case link.Repeated:
	}
	if it.Reliable || v.Fate == link.Held {
		f.release(c)
	}
}

func (f *follower) hold(c *courier, origin Origin, it *record.Item, v *link.Verdict, life channel.Life, followed bool) {
	if c.use != nil {
		if f.held == nil {
			f.held = map[int]heldBunch{}
		}
		if !followed {
			life = channel.Life{}
		}
		f.held[v.Ticket] = heldBunch{origin, life}
	}
	if it.IsControl() {
		f.wire.Overhear(it.Messages)
		f.wire.Await(f.observer.Waiting(link.Server, 0))
		if v.Side == link.Server && givesUp(it) {
			f.observer.End()
		}
	}
}

// release delivers the bunches whose wait has ended, each read afresh.
func (f *follower) release(c *courier) {
	released := f.observer.Released()
	for i := range released {
		r := &released[i]
		var file *transfer.Progress
		var added []byte
		if r.Type == bunch.File {
			file, added = f.files.take(f.wire, &r.Bunch, r.Side, r.Gap.Count > 0)
		}
		if c.use == nil && !r.IsControl() {
			continue
		}
		held := f.held[r.Ticket]
		delete(f.held, r.Ticket)
		if r.Gap.Count > 0 {
			f.wire.Miss(&r.Bunch, r.Place)
		}
		it, life := f.reread(c, &r.Bunch, r.Place, false)
		if r.Gap.Count > 0 {
			c.delivery.Gap = r.Gap
			f.emit(c, Gap, held.Origin, r.Place, life, it)
			c.delivery.Gap = link.Gap{}
		}
		if life = held.life; life.Number == 0 {
			life = f.follow(it, r.Place)
		}
		if r.IsControl() {
			f.wire.Await(f.observer.Waiting(link.Server, 0))
		}
		c.delivery.File, c.delivery.FileBytes = file, added
		f.emit(c, Bunch, held.Origin, r.Place, life, it)
	}
}

// reread decodes a bunch into the courier's own item.
func (f *follower) reread(c *courier, b *bunch.Bunch, at link.Place, behind bool) (*record.Item, channel.Life) {
	c.store.Reset()
	content := f.wire.Read(b, at, Layout(f.wire.Game(), senderOf[at.Side]), &c.store)
	if content.Body != nil && c.doubts != nil {
		c.doubts.Mark(content.Body)
	}
	c.item = record.Item{Item: bunch.Item{Bunch: *b}, Unwrapped: at.Sequence, Life: content.Life}
	setContent(&c.item, &content, behind)
	return &c.item, content.Life
}

// follow notes what a bunch says, opens or closes, and returns its life.
func (f *follower) follow(it *record.Item, at link.Place) channel.Life {
	life := f.wire.Follow(&it.Bunch, at, &handshake.Content{Messages: it.Messages, Body: it.Body})
	if givesUp(it) {
		f.gaveUp = true
		f.observer.End()
	}
	library := f.wire.Catalog().Library
	for i := range it.Messages {
		if library != nil && it.Messages[i].Is("USES") {
			_ = library.Check(it.Messages[i].Use()) // the library keeps a notice of it
		}
	}
	return life
}

// finish delivers what still waits, and then the connection's end. last is its last packet.
func (f *follower) finish(c *courier, last Origin) {
	if f.begun {
		f.observer.Finish()
		f.release(c)
		f.emit(c, Ended, last, link.Place{}, channel.Life{}, nil)
	}
}

func (f *follower) emit(c *courier, kind DeliveryKind, origin Origin, at link.Place, life channel.Life, it *record.Item) {
	if c.use == nil {
		return
	}
	d := &c.delivery
	d.Kind, d.Conn, d.Origin, d.Place, d.Life, d.Item = kind, f.number, origin, at, life, it
	d.Wire, d.Opened, d.Losses = f.wire, f.observer.Opened(), f.observer.Doubts()
	c.use(d)
	if d.File != nil {
		d.File, d.FileBytes = nil, nil
	}
}

func originOf(rec *record.Record, index int) Origin {
	return Origin{From: rec.From, N: rec.N, Frame: rec.Frame, Time: rec.Time, Index: index}
}

// givesUp reports whether a bunch ends its connection.
func givesUp(it *record.Item) bool {
	return it.ClosesConnection() || slices.ContainsFunc(it.Messages, func(m control.Message) bool { return m.Is("FAILURE") })
}
