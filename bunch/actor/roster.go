package actor

import (
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/internal/channels"
	"github.com/furytool/furytool/bunch/link"
)

// maxLives is how many of a channel's latest actors are remembered, for resends and late bunches.
const maxLives = 4

// Roster knows which class is on which channel of one connection, in both
// directions. It goes by where a bunch stands among those that were sent, and
// not by when it came, so opens and closes may be given in any order. The zero
// value is empty.
type Roster struct {
	channels channels.Table[tenancy]
}

// tenancy is the latest actors of one channel.
type tenancy struct {
	lives []life // oldest first
	// living repeats the class of the last life while that is open, and since its
	// open. Most bunches are for it, and are spared a second cache miss.
	living *Class
	since  mark
}

// settle is called when lives has changed.
func (t *tenancy) settle() {
	last := &t.lives[len(t.lives)-1]
	t.living, t.since = last.class, last.opened
	if last.closed.known {
		t.living = nil
	}
}

// life is one actor's time on a channel.
type life struct {
	class          *Class
	archetype      int
	opened, closed mark
}

// mark is where a life begins or ends. The zero value is not known.
type mark struct {
	link.Place
	known, reliable bool
}

// after reports whether m was sent after a bunch of the same sender.
func (m *mark) after(at link.Place, reliable bool) bool {
	if m.reliable && reliable {
		return m.Sequence > at.Sequence
	}
	return m.Packet > at.Packet
}

// before is the opposite of after. A bunch of the same packet may be on either hand.
func (m *mark) before(at link.Place, reliable bool) bool {
	if m.reliable && reliable {
		return m.Sequence < at.Sequence
	}
	return m.Packet <= at.Packet
}

// opensAfter reports whether m is known to be an open that was sent after a bunch.
func (m *mark) opensAfter(at link.Place, reliable bool) bool {
	return m.after(at, reliable) && m.known && m.Side == at.Side
}

// lifeAt returns the position of the last life that had begun when a bunch was sent, or None.
func lifeAt(lives []life, at link.Place, reliable bool) int {
	i := len(lives) - 1
	for i >= 0 && lives[i].opened.opensAfter(at, reliable) {
		i--
	}
	return i
}

// Class returns the class of the actor that b, which is no open, is for. It is nil if that is not known.
func (r *Roster) Class(b *bunch.Bunch, at link.Place, catalog *Catalog) *Class {
	t := r.channels.Find(b.Channel)
	switch {
	case t == nil:
		return catalog.OnChannel(b.Channel)
	case t.living != nil && !t.since.opensAfter(at, b.Reliable):
		return t.living
	}
	i := lifeAt(t.lives, at, b.Reliable)
	if i == None {
		if len(t.lives) == maxLives {
			return nil
		}
		return catalog.OnChannel(b.Channel)
	}
	l := &t.lives[i]
	// What the other end sends may have crossed the close.
	if l.closed.known && l.closed.Side == at.Side && l.closed.before(at, b.Reliable) {
		return nil
	}
	return l.class
}

// Empty reports whether no actor has been opened or closed.
func (r *Roster) Empty() bool {
	for range r.channels.All() {
		return false
	}
	return true
}

// Opener returns the side that opened a channel, if it is open now.
func (r *Roster) Opener(channel int) (link.Side, bool) {
	t := r.channels.Find(channel)
	if t == nil {
		return 0, false
	}
	last := &t.lives[len(t.lives)-1]
	return last.opened.Side, last.opened.known && !last.closed.known
}

// Follow notes what b opens or closes. body is what was understood of it, or nil.
func (r *Roster) Follow(b *bunch.Bunch, at link.Place, body *Body, catalog *Catalog) {
	if !b.Open && !b.Close || catalog.Empty() {
		return
	}
	t, _ := r.channels.Get(b.Channel)
	here := mark{at, true, b.Reliable}
	i := lifeAt(t.lives, at, b.Reliable)
	if b.Open || i == None {
		next := life{class: catalog.OnChannel(b.Channel), archetype: None}
		if b.Open {
			next.opened = here
		}
		if b.Open && body != nil && body.Spawn != nil {
			next.class, next.archetype = body.Class, body.Spawn.Archetype
		}
		i++
		t.lives = slices.Insert(t.lives, i, next)
	}
	if b.Close && !t.lives[i].closed.known {
		t.lives[i].closed = here
	}
	if len(t.lives) > maxLives {
		t.lives = slices.Delete(t.lives, 0, 1)
	}
	t.settle()
}

// Rebind gives each actor its class in the catalog that c now has.
func (r *Roster) Rebind(c *Codec) {
	for channel, t := range r.channels.All() {
		for i := range t.lives {
			l := &t.lives[i]
			class := c.Archetype(l.archetype, channel).Class
			if class == nil && l.class != nil {
				class = c.Catalog.Class(l.class.Name)
			}
			l.class = class
		}
		t.settle()
	}
}
