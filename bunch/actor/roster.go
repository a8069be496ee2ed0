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
	lives channels.Table[[]life] // oldest first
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

// lifeAt returns the position of the last life that had begun when a bunch was sent, or None.
func lifeAt(lives []life, at link.Place, reliable bool) int {
	i := len(lives) - 1
	for i >= 0 && lives[i].opened.known && lives[i].opened.Side == at.Side && lives[i].opened.after(at, reliable) {
		i--
	}
	return i
}

// Class returns the class of the actor that b, which is no open, is for. It is nil if that is not known.
func (r *Roster) Class(b *bunch.Bunch, at link.Place, catalog *Catalog) *Class {
	lives := r.lives.Find(b.Channel)
	if lives == nil {
		return catalog.OnChannel(b.Channel)
	}
	i := lifeAt(*lives, at, b.Reliable)
	if i == None {
		if len(*lives) == maxLives {
			return nil
		}
		return catalog.OnChannel(b.Channel)
	}
	l := &(*lives)[i]
	// What the other end sends may have crossed the close.
	if l.closed.known && l.closed.Side == at.Side && l.closed.before(at, b.Reliable) {
		return nil
	}
	return l.class
}

// Opener returns the side that opened a channel, if it is open now.
func (r *Roster) Opener(channel int) (link.Side, bool) {
	lives := r.lives.Find(channel)
	if lives == nil {
		return 0, false
	}
	last := &(*lives)[len(*lives)-1]
	return last.opened.Side, last.opened.known && !last.closed.known
}

// Follow notes what b opens or closes. body is what was understood of it, or nil.
func (r *Roster) Follow(b *bunch.Bunch, at link.Place, body *Body, catalog *Catalog) {
	if !b.Open && !b.Close || catalog.Empty() {
		return
	}
	lives, _ := r.lives.Get(b.Channel)
	here := mark{at, true, b.Reliable}
	i := lifeAt(*lives, at, b.Reliable)
	if b.Open || i == None {
		next := life{class: catalog.OnChannel(b.Channel), archetype: None}
		if b.Open {
			next.opened = here
		}
		if b.Open && body != nil && body.Spawn != nil {
			next.class, next.archetype = body.Class, body.Spawn.Archetype
		}
		i++
		*lives = slices.Insert(*lives, i, next)
	}
	if b.Close && !(*lives)[i].closed.known {
		(*lives)[i].closed = here
	}
	if len(*lives) > maxLives {
		*lives = slices.Delete(*lives, 0, 1)
	}
}

// Rebind gives each actor its class in the catalog that c now has.
func (r *Roster) Rebind(c *Codec) {
	for channel, lives := range r.lives.All() {
		for i := range *lives {
			l := &(*lives)[i]
			class := c.Archetype(l.archetype, channel).Class
			if class == nil && l.class != nil {
				class = c.Catalog.Class(l.class.Name)
			}
			l.class = class
		}
	}
}
