package replay

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/record"
)

// The notes that a bunch may have though all of it was read.
const (
	noteBehind  = "read by the class last known, since an earlier sequence of the channel has not come"
	noteSpawned = "no class is known for this actor, so its location assumes that it was spawned"
)

// uncounted is the verdict on a bunch that is not counted among the others.
func uncounted(side link.Side) *link.Verdict {
	return &link.Verdict{Place: link.Place{Side: side, Packet: math.MaxInt, Sequence: math.MaxInt}, Fate: link.Repeated}
}

// readItems works out what rec's items mean. Unless the packet counts, they change nothing of the connection.
func (d *Decoder) readItems(c *conn, rec *record.Record, l *bunch.Layout, counts bool) {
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
			d.readBunch(c, rec, i, verdict, l)
		default:
			d.readBunch(c, rec, i, uncounted(rec.Sender()), l)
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

// readBunch reads a bunch as things stand when it comes, and gives it to the follower.
func (d *Decoder) readBunch(c *conn, rec *record.Record, i int, v *link.Verdict, l *bunch.Layout) {
	it := &rec.Items[i]
	it.Life, it.Occupant = c.wire.Find(&it.Bunch, v.Place)
	changes := it.Life.Type != bunch.Control && it.Life.Changes(&it.Bunch)
	switch {
	case d.Deliver != nil || changes || it.Life.Type == bunch.Control:
		d.readNow(c, rec, it, v, l)
	case it.Bits == 0 || c.wire.Catalog().Empty():
	case it.Class == nil:
		d.readNow(c, rec, it, v, l)
	default:
		// Fields change nothing of the connection, so they are left for later.
		codec := c.wire.Actors()
		it.Behind = v.Behind
		cmp.Or(d.batch, &d.pending).postpone(dueBody{it, codec, l, rec.Values()})
		d.tally.blind = d.tally.blind || codec.Numbers != nil && len(c.wire.Uses()) == 0
	}
	// Opens and closes are kept by their places, so they need not wait for their turn.
	if changes && v.Fate != link.Repeated {
		it.Life = c.follow(it, v.Place)
	}
	c.settle(&d.courier, rec, i, it, v, it.Life, changes)
	if it.Life.Type == bunch.File && c.files.On(it.Channel) != nil {
		it.File = new(*c.files.On(it.Channel))
	}
}

func (d *Decoder) readNow(c *conn, rec *record.Record, it *record.Item, v *link.Verdict, l *bunch.Layout) {
	content := c.wire.Read(&it.Bunch, v.Place, l, rec.Values())
	if content.Body != nil && d.Deliver != nil {
		d.jury.Mark(content.Body)
	}
	setContent(it, &content, v.Behind)
	d.count(c, &content)
}

func (d *Decoder) count(c *conn, content *handshake.Content) {
	if content.Body != nil && content.Body.Numbers() != nil && len(c.wire.Uses()) == 0 {
		d.tally.blind = true
	}
	if content.Body == nil && !c.observer.Opened() && errors.Is(content.Err, actor.ErrNoClass) {
		d.tally.classless++
	}
}

// setContent fills in what is understood of the bunch. behind says that an earlier one has not come.
func setContent(it *record.Item, c *handshake.Content, behind bool) {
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
		return
	case body.Class == nil && body.Doubt == 0 && body.Spawn.Location.Kind() != actor.Absent:
		it.Note = noteSpawned
	case behind && !it.Open:
		it.Behind = true
		addNote(it, noteBehind)
	}
	for i := 0; body.AllOnes && i < len(body.Changes); i++ {
		if note := body.Changes[i].Note(); !strings.Contains(it.Note, note) {
			addNote(it, note)
		}
	}
}

func addNote(it *record.Item, note string) {
	if it.Note != "" {
		it.Note += "; "
	}
	it.Note += note
}
