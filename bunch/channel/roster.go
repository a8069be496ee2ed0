// Package channel knows what each channel of a connection is: its type, which
// end opened it, and which of its lives a bunch belongs to.
//
// A channel is used again and again. Each time from an open to a close is one
// life, and a later life may be of another type. Only opens and reliable bunches
// state the type, so that of any other bunch has to be remembered.
package channel

import (
	"iter"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/internal/channels"
	"github.com/furytool/furytool/bunch/link"
)

// maxLives is how many of a channel's latest lives are remembered, for resends and late bunches.
const maxLives = 4

// Life is what a [Roster] knows of the life that one bunch belongs to.
type Life struct {
	// Number counts a connection's lives from 1, as they become known. It is 0 if no life is known.
	Number int32
	// Type is what the channel carries. Where nothing has said, channel 0 is the control channel and any other an actor's.
	Type     bunch.ChannelType
	Standing Standing
	Opened   bool      // its open was seen
	Opener   link.Side // who sent that
	Reliably bool      // and whether reliably
	Gapped   bool      // reliable bunches of the channel were missed, which may have opened or closed it
}

// Standing says when in its life a bunch was sent.
type Standing uint8

// The standings.
const (
	Unopened  Standing = iota // before any life that was seen
	Forgotten                 // before the lives that are remembered
	Living                    // in a life that has not ended, or that this bunch ends
	Overtaken                 // before its sender's own close or next open, which came first
	Crossing                  // in a life that the other end has closed, perhaps before the sender knew
	Closed                    // after its sender's own close
)

// Roster follows the channels of one connection, in both directions, and keeps a
// T for each life. It goes by where a bunch stands among those that were sent, and
// not by when it came, so opens and closes may be given in any order. The zero value is empty.
type Roster[T any] struct {
	channels channels.Table[tenancy[T]]
	count    int32
}

// tenancy is the latest lives of one channel. Most channels have had only one.
type tenancy[T any] struct {
	last    life[T]
	earlier *[]life[T] // oldest first
}

type life[T any] struct {
	opened, closed mark
	number         int32
	kind           bunch.ChannelType
	gapped         bool
	occupant       T
}

// mark is where a life begins or ends. The zero value is not known.
type mark struct {
	packet          int
	sequence        int32
	side            link.Side
	known, reliable bool
}

// compare orders m against a bunch of the same sender. Within one packet, only sequences tell.
func (m *mark) compare(at link.Place, reliable bool) int {
	if m.reliable && reliable {
		return int(m.sequence) - at.Sequence
	}
	if m.packet > at.Packet {
		return 1
	}
	return -1
}

func (t *tenancy[T]) len() int {
	if t.earlier == nil {
		return 1
	}
	return 1 + len(*t.earlier)
}

// back returns the life that is n before the last.
func (t *tenancy[T]) back(n int) *life[T] {
	if n == 0 {
		return &t.last
	}
	return &(*t.earlier)[len(*t.earlier)-n]
}

// age returns how many lives began after a bunch was sent.
func (t *tenancy[T]) age(at link.Place, reliable bool) int {
	for n := range t.len() {
		if opened := &t.back(n).opened; !opened.known || opened.side != at.Side || opened.compare(at, reliable) <= 0 {
			return n
		}
	}
	return t.len()
}

// insert adds a life that has so many later ones.
func (t *tenancy[T]) insert(age int, l life[T]) {
	if t.earlier == nil {
		t.earlier = new([]life[T])
	}
	all := append(*t.earlier, t.last)
	all = slices.Insert(all, len(all)-age, l)
	all = slices.Delete(all, 0, max(0, len(all)-maxLives))
	t.last, *t.earlier = all[len(all)-1], all[:len(all)-1]
}

func (l *life[T]) describe(standing Standing) Life {
	return Life{Number: l.number, Type: l.kind, Standing: standing, Opened: l.opened.known, Opener: l.opened.side, Reliably: l.opened.reliable, Gapped: l.gapped}
}

// typeOf returns the type of a bunch of no known life.
func typeOf(b *bunch.Bunch) bunch.ChannelType {
	switch {
	case b.HasType():
		return b.Type
	case b.Channel == 0:
		return bunch.Control
	}
	return bunch.Actor
}

// Find returns the life of a bunch, and its T if there is one. An open has none until it is followed.
func (r *Roster[T]) Find(b *bunch.Bunch, at link.Place) (Life, *T) {
	t := r.channels.Find(b.Channel)
	if t == nil || b.Open {
		return Life{Type: typeOf(b)}, nil
	}
	// Most bunches are unreliable ones of a life that goes on.
	if l := &t.last; !b.Reliable && !l.closed.known && (l.opened.side != at.Side || l.opened.packet <= at.Packet) {
		return l.describe(Living), &l.occupant
	}
	age := t.age(at, b.Reliable)
	switch age {
	case maxLives:
		return Life{Type: typeOf(b), Standing: Forgotten}, nil
	case t.len():
		return Life{Type: typeOf(b)}, nil
	}
	l, standing := t.back(age), Living
	switch {
	case b.Reliable && b.Type != l.kind:
		if l.kind == bunch.Actor && !l.closed.known {
			stray := l.describe(Living) // one stray bunch does not end an actor
			stray.Type = b.Type
			return stray, nil
		}
		return Life{Type: b.Type, Standing: Living}, nil // its open was missed
	case l.closed.known && l.closed.side != at.Side:
		standing = Crossing
	case l.closed.known && l.closed.compare(at, b.Reliable) < 0:
		standing = Closed
	case l.closed.known || age > 0:
		standing = Overtaken
	}
	return l.describe(standing), &l.occupant
}

// Changes reports whether a bunch of this life has anything for [Roster.Follow] to note.
func (l Life) Changes(b *bunch.Bunch) bool {
	return b.Channel != 0 && (b.Open || b.Close || l.Number == 0 && (l.Type != bunch.Actor || l.Standing == Living))
}

// Follow notes what a bunch begins or ends, and returns its life. If it begins one, that has occupant as its T.
func (r *Roster[T]) Follow(b *bunch.Bunch, at link.Place, occupant T) Life {
	found, _ := r.Find(b, at)
	if !found.Changes(b) {
		return found
	}
	here := mark{at.Packet, int32(at.Sequence), at.Side, true, b.Reliable}
	if found.Number != 0 {
		t := r.channels.Find(b.Channel)
		if l := t.back(t.age(at, b.Reliable)); !l.closed.known {
			l.closed = here
		}
		return found
	}
	l := life[T]{kind: found.Type, occupant: occupant}
	if b.Open {
		l.opened = here
	}
	if b.Close {
		l.closed = here
	}
	return r.begin(b, at, l)
}

func (r *Roster[T]) begin(b *bunch.Bunch, at link.Place, l life[T]) Life {
	r.count++
	l.number = r.count
	if t, existed := r.channels.Get(b.Channel); existed {
		t.insert(t.age(at, b.Reliable), l)
	} else {
		t.last = l
	}
	return l.describe(Living)
}

// Miss notes that reliable bunches before b were never seen. If the channel is
// not open, they may have opened it, so a life with occupant begins.
func (r *Roster[T]) Miss(b *bunch.Bunch, at link.Place, occupant T) {
	if b.Channel == 0 {
		return
	}
	if found, _ := r.Find(b, at); !b.Open && (found.Standing == Unopened || found.Standing == Closed) {
		r.begin(b, at, life[T]{kind: found.Type, occupant: occupant})
	}
	if t := r.channels.Find(b.Channel); t != nil {
		for n := range t.len() {
			t.back(n).gapped = true
		}
	}
}

// Latest returns a channel's last life, which is Living, Closed or Unopened.
func (r *Roster[T]) Latest(channel int) Life { return r.channels.Find(channel).nth(0) }

// Before is [Roster.Latest] as it was until a life began.
func (r *Roster[T]) Before(channel int, later Life) Life {
	t := r.channels.Find(channel)
	for n := 0; t != nil && n < t.len(); n++ {
		if t.back(n).number == later.Number {
			return t.nth(n + 1)
		}
	}
	return Life{}
}

// nth describes the life that is n before the last. t may be nil.
func (t *tenancy[T]) nth(n int) Life {
	switch {
	case t == nil || n >= t.len():
		return Life{}
	case t.back(n).closed.known:
		return t.back(n).describe(Closed)
	}
	return t.back(n).describe(Living)
}

// All yields the channel and the T of each life that is remembered.
func (r *Roster[T]) All() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for channel, t := range r.channels.All() {
			for n := range t.len() {
				if !yield(channel, &t.back(n).occupant) {
					return
				}
			}
		}
	}
}
