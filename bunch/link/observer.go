package link

import (
	"time"

	"github.com/furytool/furytool/bunch"
)

// Observer follows both directions of one connection from outside, and works out
// what each receiver was handed. It expects to miss packets that they got.
//
// Give it each packet with [Observer.See], and then each of the packet's bunches
// with [Observer.Take]. After either, [Observer.Released] has the bunches whose
// wait has ended. It is not safe for concurrent use.
type Observer struct {
	timing  Timing
	life    lifeline
	ends    [2]watched
	start   time.Time
	now     time.Time
	packets int
	tickets int

	// The packet being taken.
	side  Side
	count Count
	fresh bool // its unreliable bunches have not come before

	verdict  Verdict
	released []Release
}

// watched is what one side has been seen to send.
type watched struct {
	layout  *bunch.Layout
	ids     Counter
	digests [64]uint16 // of the latest packets, by id
	losses  losses
	inboxes inboxes[progress]
	history history
	holes   []hole
}

// NewObserver returns an Observer of a connection that has yet to be seen.
func NewObserver(t Timing) *Observer {
	o := &Observer{timing: t}
	o.life.timeout = t.Timeout
	o.ends[Client].losses = newLosses()
	o.ends[Server].losses = newLosses()
	return o
}

// Sighting is what an [Observer] makes of a packet's id.
type Sighting struct {
	Count
	Side   Side
	Reused bool // the id came before, on a packet that held something else
	Echo   bool // it is a copy of the client's open, which the server had acked
}

// Restarts reports whether a client's open of channel 0, in the packet with that
// id, starts a new connection, by the rule that a [Conn] follows.
func (o *Observer) Restarts(now time.Time, id int, l *bunch.Layout) bool {
	return o.life.restarts(now, id, l.PacketIDs)
}

// Opened reports whether the connection was seen from its start.
func (o *Observer) Opened() bool { return o.life.opened }

// End notes that an end has given the connection up.
func (o *Observer) End() { o.life.over = true }

// Over reports whether the connection was given up or has timed out.
func (o *Observer) Over() bool { return o.life.over }

// See takes a packet's id and acks. l is the layout that it was read by.
func (o *Observer) See(now time.Time, side Side, p *Outline, l *bunch.Layout) Sighting {
	if o.packets == 0 {
		o.start = now
	}
	o.packets++
	o.now = now
	o.released = o.released[:0]
	e, peer := &o.ends[side], &o.ends[side.Peer()]
	e.layout = l
	wire := p.id
	if wire == bunch.NoID {
		wire = (e.ids.newest + 1) % l.PacketIDs
	}
	first := !e.ids.Started()
	s := Sighting{Side: side, Count: e.ids.Add(wire, l.PacketIDs)}

	digest := uint16(p.sum >> 16)
	opens := p.Opens && side == Client
	slot := &e.digests[s.ID&(len(e.digests)-1)]
	if !s.Repeat {
		*slot = digest
	}
	s.Reused = s.Repeat && e.ids.newest-s.ID < len(e.digests) && *slot != digest
	s.Echo = opens && s.Repeat && !s.Reused && e.losses.newestAck >= s.ID
	o.side, o.count = side, s.Count
	o.fresh = !s.Repeat || s.Reused

	if side == Client {
		o.life.hear(now, s.ID, opens)
	} else if o.packets == 1 && p.Opens && s.ID == 0 {
		o.life.opened = true // as a demo starts, which has no client
	}
	skipped := s.Skipped
	if first && o.life.opened {
		skipped = s.ID // each side counts from 0
	}
	if skipped > 0 && !s.Late {
		e.losses.miss(o.clock(), s.ID-1, skipped)
	}
	for _, ack := range p.Acks {
		o.life.acks = o.life.acks || side == Client
		o.judgeAck(peer, e, ack)
	}
	if len(e.holes)+len(peer.holes) > 0 {
		o.reviewHoles(false)
	}
	return s
}

// clock returns the time since the first packet. Without times it stands still.
func (o *Observer) clock() time.Duration {
	if o.now.IsZero() || o.start.IsZero() {
		return 0
	}
	return o.now.Sub(o.start)
}

// Acked returns the unwrapped id that an ack from side names.
func (o *Observer) Acked(side Side, wire int) int {
	e := &o.ends[side.Peer()]
	if e.layout == nil {
		return wire
	}
	return e.ids.Unwrap(wire, e.layout.PacketIDs)
}

// Fate says what becomes of a bunch.
type Fate uint8

// The fates.
const (
	Delivered Fate = iota // its turn has come
	Held                  // it waits, and will be among the released
	Repeated              // it came before
)

// Verdict is what an [Observer] makes of a bunch.
type Verdict struct {
	Place
	Fate    Fate
	Behind  bool // an earlier sequence of its channel has not come
	Changed bool // it is repeated, but with another payload
	Ticket  int  // what its Release will carry, if it is held
}

// Release is a held bunch whose wait has ended.
type Release struct {
	Arrival
	Ticket int
	Gap    Gap // what was given up just before it, if anything
}

// Released returns the bunches whose wait has ended since the last call, in
// order. They are valid until the observer is next given something.
func (o *Observer) Released() []Release {
	released := o.released
	o.released = o.released[:0]
	return released
}

// Take takes a bunch of the packet last seen. The verdict is valid until the next call.
func (o *Observer) Take(b *bunch.Bunch) *Verdict {
	e, v := &o.ends[o.side], &o.verdict
	*v = Verdict{}
	v.Side, v.Packet = o.side, o.count.ID
	switch {
	case b.Reliable:
		o.takeReliable(e, b, v)
	case !o.fresh:
		v.Fate = Repeated
	case e.inboxes.held > 0:
		o.takeBehind(e, b, v)
	}
	return v
}

// takeBehind lets an unreliable bunch pass those that wait, unless one of them opens the actor that it is for.
func (o *Observer) takeBehind(e *watched, b *bunch.Bunch, v *Verdict) {
	line := e.inboxes.waitingOn(b.Channel)
	v.Behind = len(line) > 0
	for i := len(line) - 1; i >= 0 && e.inboxes.held < maxHeld; i-- {
		if line[i].Open && line[i].Reliable && line[i].Packet <= v.Packet {
			place := v.Place
			place.Sequence = line[i].Sequence // so that it stands right behind the open
			o.hold(e, Arrival{*b, place}, v)
			return
		}
	}
}

func (o *Observer) hold(e *watched, a Arrival, v *Verdict) {
	o.tickets++
	v.Fate, v.Ticket = Held, o.tickets
	v.Behind = true
	e.inboxes.hold(early{a, o.tickets})
}

func (o *Observer) takeReliable(e *watched, b *bunch.Bunch, v *Verdict) {
	box, known := e.inboxes.Get(b.Channel)
	if !known && !o.life.opened && b.Seq != 1 {
		box.delivered = int32(b.Seq - 1)
		box.note.holey = true
		box.note.missed = int32(e.losses.missed)
	}
	payload := hashOf(b)
	o.place(e, box, b, payload, v)
	if v.Fate == Repeated {
		return
	}
	e.history.add(b.Channel, v.Sequence, payload)
	ahead := v.Sequence - int(box.delivered) - 1
	switch {
	case ahead == 0:
		box.delivered++
		v.Packet = e.inboxes.firstSent(b.Channel, v.Packet)
		o.advance(e, b.Channel, box)
	case ahead > 0:
		o.wait(e, box, Arrival{*b, v.Place}, v)
	}
}

// advance releases what no longer has to wait on a channel.
func (o *Observer) advance(e *watched, channel int, box *inbox[progress]) {
	before := e.inboxes.held
	for e.inboxes.held > 0 {
		next, ok := e.inboxes.next(channel, box)
		if !ok {
			break
		}
		if !next.Reliable {
			next.Sequence = 0
		}
		o.released = append(o.released, Release{Arrival: next.Arrival, Ticket: next.ticket})
	}
	if len(e.inboxes.waitingOn(channel)) > 0 {
		return // what is still missing may be in any packet lost since the note was made
	}
	if e.inboxes.held < before {
		e.closeHole(channel)
	}
	if e.losses.missed > 0 || box.note.holey {
		box.note.missed = int32(e.losses.missed)
		box.note.second = int32(o.clock() / time.Second)
	}
}
