package replay

import (
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/record"
)

// Sequencer turns records into deliveries. It first puts packets that overtook
// each other back in order, and then each channel's reliable bunches.
type Sequencer struct {
	game    *handshake.Game
	courier courier
	conns   Table[conversation]
	waiting []ticket  // one for each record that was put in a line, oldest first
	closed  []closure // oldest first
	records int

	outline link.Outline
}

// conversation is what a Sequencer knows of one connection.
type conversation struct {
	follower
	lines  lines
	last   Origin
	closed bool
}

type closure struct {
	conn    int
	at      time.Time
	records int // that the sequencer had taken
}

// NewSequencer returns a Sequencer that passes each delivery to use, which must not keep it.
func NewSequencer(g *handshake.Game, use func(*Delivery)) *Sequencer {
	s := &Sequencer{game: g, courier: courier{use: use}}
	s.conns.Forget = func(_ int, c *conversation) { s.finish(c) }
	return s
}

// SetLimit sets how many connections are followed at once.
func (s *Sequencer) SetLimit(conns int) { s.conns.Limit = conns }

// Add takes the next record. What it delivers may come now or with a later one.
func (s *Sequencer) Add(rec *record.Record) {
	s.records++
	if rec.Replaces != 0 {
		s.End(rec.Replaces)
	}
	if rec.Turned {
		s.End(rec.Conn)
	}
	for _, conn := range rec.Retired {
		s.End(conn)
	}
	if !rec.Duplicate && (rec.Error == nil || rec.Cut && rec.ID != bunch.NoID) {
		c := s.conns.Get(rec.Conn)
		c.number = rec.Conn
		s.line(c, rec)
	}
	s.expire(rec.Time)
	for len(s.closed) > 0 && (rec.Time.Sub(s.closed[0].at) > lingerIntervals*s.game.Timing.Resend || s.records-s.closed[0].records > 2*lingerPackets) {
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

// sketch makes s.outline that of rec.
func (s *Sequencer) sketch(rec *record.Record) {
	s.outline.Reset(rec.ID)
	for i := range rec.Items {
		s.outline.Add(&rec.Items[i].Item)
	}
}

func (s *Sequencer) finish(c *conversation) {
	s.advance(c, s.records)
	c.finish(&s.courier, c.last)
}

// take handles a record whose turn has come, and which has been sketched. moved says that it did not come in that order.
func (s *Sequencer) take(c *conversation, rec *record.Record, moved bool) {
	c.last, s.courier.doubts = originOf(rec, 0), rec.Doubts
	c.prepare(s.game)
	c.see(&s.courier, rec, &s.outline)
	for i := range rec.Items {
		it := &rec.Items[i]
		if it.IsAck {
			continue
		}
		v := c.observer.Take(&it.Bunch)
		life, occupant := c.wire.Find(&it.Bunch, v.Place)
		followed := false
		switch {
		case v.Fate != link.Delivered, rec.Decoded && c.agrees(it, v, life, occupant.Class):
		case rec.Decoded || moved || v.Behind:
			it, life = c.reread(&s.courier, &it.Bunch, v.Place, v.Behind)
		case it.IsControl() || it.Open:
			// A stored record keeps its own meaning, but the connection goes by its bits.
			fresh, _ := c.reread(&s.courier, &it.Bunch, v.Place, false)
			life, followed = c.follow(fresh, v.Place), true
		}
		c.settle(&s.courier, rec, i, it, v, life, followed)
	}
	if !c.closed && c.gaveUp && !rec.Time.IsZero() {
		c.closed = true
		s.closed = append(s.closed, closure{c.number, rec.Time, s.records})
	}
}

// agrees reports whether the decoder read a bunch just as it is to be read now, so that the work need not be done again.
func (c *conversation) agrees(it *record.Item, v *link.Verdict, life channel.Life, class *actor.Class) bool {
	switch {
	case life.Type != it.Life.Type:
		return false
	case it.Body == nil:
		return life.Type != bunch.Actor || !it.Open && c.wire.Catalog().Empty()
	}
	codec := c.wire.Actors()
	return !it.Behind && !v.Behind && (it.Body.Codec == codec || *it.Body.Codec == *codec) && (it.Open || it.Body.Class == class)
}
