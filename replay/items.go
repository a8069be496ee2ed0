package replay

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
)

// The notes that a bunch may have though all of it was read.
const (
	noteBehind  = "read by the class last known, since an earlier sequence of the channel has not come"
	noteSpawned = "no class is known for this actor, so its location assumes that it was spawned"
)

var senderOf = [...]capture.Sender{link.Client: capture.Client, link.Server: capture.Server}

// uncounted is the verdict on a bunch that is not counted among the others.
func uncounted(side link.Side) *link.Verdict {
	return &link.Verdict{Place: link.Place{Side: side, Packet: math.MaxInt, Sequence: math.MaxInt}, Fate: link.Repeated}
}

// readItems works out what rec's items mean. Unless the packet counts, they change nothing of the connection.
func (d *Decoder) readItems(c *conn, rec *Record, l *bunch.Layout, counts bool) {
	understood := rec.Error == nil || rec.Cut
	silent := false
	for i := range rec.Items {
		it := &rec.Items[i]
		switch {
		case it.IsAck && counts:
			it.Unwrapped = c.observer.Acked(rec.Link.Side, it.Ack)
		case it.IsAck:
		case counts:
			verdict := c.observer.Take(&it.Bunch)
			it.Unwrapped, it.Changed = verdict.Sequence, verdict.Changed
			it.Resend = verdict.Fate == link.Repeated && it.Reliable && !rec.Duplicate
			d.readBunch(c, rec, it, verdict, l)
		default:
			d.readBunch(c, rec, it, uncounted(rec.Sender()), l)
		}
		if it.UnreadBits > 0 && it.IsControl() {
			understood = understood && (d.Game.Codec.Binary || it.Padding() > 0)
			silent = silent || it.Messages == nil
		}
	}
	if !understood {
		d.tally.failed++
	}
	if (!understood || silent) && d.tally.sample == nil {
		d.tally.sample = bytes.Clone(rec.Raw)
	}
}

func (d *Decoder) readBunch(c *conn, rec *Record, it *Item, v *link.Verdict, l *bunch.Layout) {
	switch {
	case d.Trace || !onlyFields(&it.Bunch):
		d.readNow(c, rec, it, v, l)
	case !c.wire.Catalog().Empty():
		d.postpone(c, rec, it, v, l)
	}
	if it.Reliable || v.Fate == link.Held {
		d.followReleased(c)
	}
}

// onlyFields reports whether b is an actor's, and neither opens nor closes it.
func onlyFields(b *bunch.Bunch) bool {
	return !b.Open && !b.Close && b.Channel != 0 && (b.Type == bunch.Actor || !b.Reliable)
}

// postpone leaves a bunch's fields to rec's bodies, if it has any that can be read.
func (d *Decoder) postpone(c *conn, rec *Record, it *Item, v *link.Verdict, l *bunch.Layout) {
	class := c.wire.Class(&it.Bunch, v.Place)
	if class == nil || it.Bits == 0 {
		d.readNow(c, rec, it, v, l)
		return
	}
	it.Class, it.Behind = class, v.Behind
	codec := c.wire.Actors()
	rec.bodies.postpone(dueBody{it, codec, l, d.Typed})
	if codec.Numbers != nil && len(c.wire.Uses()) == 0 {
		d.tally.blind = true
	}
}

// readNow reads a bunch, and follows what it says, opens or closes.
func (d *Decoder) readNow(c *conn, rec *Record, it *Item, v *link.Verdict, l *bunch.Layout) {
	var trace *bitstream.Trace
	if d.Trace {
		trace = new(bitstream.Trace)
		d.payloads = append(d.payloads, trace)
	}
	content := c.wire.Read(&it.Bunch, v.Place, l, &rec.bodies.Store, trace)
	if content.Body != nil || content.Messages != nil || content.Err != nil {
		it.setContent(&content, v.Behind)
		d.count(c, &content)
	}
	if it.Close && it.Bits == 0 && !it.Open {
		it.Class = c.wire.Class(&it.Bunch, v.Place)
	}
	if it.Body != nil && !d.Typed {
		it.Actor = it.Body.Payload()
	}
	switch {
	case v.Fate == link.Repeated:
	case !it.IsControl() && (it.Open || it.Close):
		// Opens and closes are kept by their places, so they need not wait for their turn.
		d.follow(c, &it.Bunch, v.Place, &content)
	case !it.IsControl():
	case v.Fate == link.Delivered:
		d.follow(c, &it.Bunch, v.Place, &content)
	default:
		c.wire.Overhear(content.Messages)
		c.wire.Await(c.observer.Waiting(link.Server, 0))
		if v.Side == link.Server && givesUp(&it.Bunch, content.Messages) {
			c.observer.End()
		}
	}
}

func (d *Decoder) count(c *conn, content *handshake.Content) {
	if content.Body != nil && content.Body.Numbers != nil && len(c.wire.Uses()) == 0 {
		d.tally.blind = true
	}
	if content.Body == nil && !c.observer.Opened() && errors.Is(content.Err, actor.ErrNoClass) {
		d.tally.classless++
	}
}

// setContent fills in what is understood of the bunch. behind says that an earlier one has not come.
func (it *Item) setContent(c *handshake.Content, behind bool) {
	it.Messages, it.Body = c.Messages, c.Body
	it.UnreadBits, it.Note = c.Unread, ""
	if c.Err != nil {
		it.Note = c.Err.Error()
	}
	body := c.Body
	if body != nil {
		it.Class = body.Class
	}
	switch {
	case body == nil:
	case body.Class == nil && body.Spawn.Location.Kind() != actor.Absent:
		it.Note = noteSpawned
	case behind && !it.Open && it.Note == "":
		it.Behind, it.Note = true, noteBehind
	case behind && !it.Open:
		it.Behind, it.Note = true, it.Note+"; "+noteBehind
	}
}

// followReleased takes the control messages whose turn has come.
func (d *Decoder) followReleased(c *conn) {
	released := c.observer.Released()
	for i := range released {
		r := &released[i]
		if !r.IsControl() {
			continue
		}
		if r.Gap.Count > 0 && r.Side == link.Server {
			c.wire.Miss()
		}
		content := c.wire.Read(&r.Bunch, r.Place, Layout(d.Game, senderOf[r.Side]), nil, nil)
		d.follow(c, &r.Bunch, r.Place, &content)
		c.wire.Await(c.observer.Waiting(link.Server, 0))
	}
}

func (d *Decoder) follow(c *conn, b *bunch.Bunch, at link.Place, content *handshake.Content) {
	c.wire.Follow(b, at, content)
	if givesUp(b, content.Messages) {
		c.observer.End()
	}
	library := c.wire.Catalog().Library
	for i := range content.Messages {
		if library != nil && content.Messages[i].Is("USES") {
			_ = library.Check(content.Messages[i].Use()) // the library keeps a notice of it
		}
	}
}

// givesUp reports whether a bunch ends its connection.
func givesUp(b *bunch.Bunch, messages []handshake.Message) bool {
	return b.ClosesConnection() || slices.ContainsFunc(messages, func(m handshake.Message) bool { return m.Is("FAILURE") })
}
