package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/replay"
)

// life is one actor. It is alive at the page's packets from From up to To.
type life struct {
	Conn    int      `json:"conn"`
	Number  int      `json:"number"`
	Class   int32    `json:"class"`
	Channel int      `json:"channel"`
	From    int      `json:"from"`
	To      int      `json:"to"`
	Opened  bool     `json:"opened,omitempty"` // packet From has its open
	End     ending   `json:"end,omitempty"`
	Own     bool     `json:"own,omitempty"`  // the client calls on it
	Info    bool     `json:"info,omitempty"` // it describes a player, and is not where that is
	Player  string   `json:"player,omitempty"`
	Tracks  []*track `json:"tracks,omitempty"`
	// These are the packets after which its values may be out of date.
	Doubtful []int `json:"doubtful,omitempty"`
	Unread   []int `json:"unread,omitempty"`
	Gaps     []int `json:"gaps,omitempty"`

	first, latest int // the counts of its first record, and of its newest
	identity
}

// ending says how a life ends.
type ending string

const (
	closedHere      ending = "closed" // by packet To
	closedElsewhere ending = "closed elsewhere"
	disconnected    ending = "disconnected"
)

// actors gathers the lives of a page.
type actors struct {
	page     *Page
	follower lives.Follower
	living   map[*world.Actor]*life
	ended    []*life
	over     map[int]int // the count of the record that closed each connection

	delivery *replay.Delivery
	source   source // of that
}

// source is where a delivered bunch is on the page.
type source struct {
	shown  bool
	packet int
	bits   fieldBits
	next   int // the change that comes next
}

func newActors(p *Page) *actors {
	all := &actors{page: p, living: map[*world.Actor]*life{}, over: map[int]int{}}
	all.follower = lives.Follower{Forgetful: true, OnChange: all.change, OnEnd: func(_ *lives.Conn, a *world.Actor) { all.end(a) }}
	return all
}

func (all *actors) add(d *replay.Delivery) {
	all.delivery, all.source = d, all.locate(d)
	if d.Kind == replay.Bunch && !all.source.shown && d.Life.Opened && !d.Item.Open && !d.Item.Close {
		return // it has only values, of an actor that is known
	}
	a := all.follower.Add(d)
	switch {
	case d.Kind == replay.Ended:
		delete(all.over, d.Conn)
	case d.Kind == replay.Gap:
		if l := all.living[all.follower.On(d.Conn, d.Item.Channel)]; l != nil && all.source.shown {
			l.Gaps = append(l.Gaps, all.source.packet)
		}
	case d.Kind != replay.Bunch:
	case d.Item.ClosesConnection():
		all.over[d.Conn] = cmp.Or(all.over[d.Conn], d.N)
	case d.Item.IsControl() && all.source.shown:
		all.page.conn(d.Conn).hear(d.Item.Messages)
	case a != nil && a.Alive():
		all.touch(a)
	}
}

func (all *actors) locate(d *replay.Delivery) source {
	p := all.page
	packet, shown := p.find(d.N)
	if !shown || d.Item == nil {
		return source{}
	}
	i := slices.IndexFunc(p.packets[packet].Bunches, func(b payload) bool { return b.item() == d.Index })
	if i < 0 {
		return source{}
	}
	return source{shown: true, packet: packet, bits: bitsOf(p.tracer.Payload(d.Item, d.From, &p.profile.Game), p.packets[packet].Bunches[i].start())}
}

// lifeOf returns the life of the actor that the current delivery is for.
func (all *actors) lifeOf(a *world.Actor) *life {
	d, l := all.delivery, all.living[a]
	if l == nil {
		l = &life{Conn: d.Conn, Number: a.Number, Channel: a.Channel, Opened: d.Item.Open && all.source.shown, first: d.N}
		all.living[a] = l
		if l.Opened && a.Location.Kind() == actor.IsTriple {
			l.latest = d.N
			all.note(l, &actor.Change{Field: &openLocation, Index: actor.None, Value: a.Location}, all.source.bits.location)
		}
	}
	l.latest = max(l.latest, d.N) // a bunch that waited for a resend counts from when that came
	return l
}

// touch notes what the current delivery, which is for a, leaves unknown.
func (all *actors) touch(a *world.Actor) {
	l, it := all.lifeOf(a), all.delivery.Item
	switch {
	case !all.source.shown:
	case it.Body != nil && it.Body.Doubt != 0:
		l.Doubtful = append(l.Doubtful, all.source.packet)
	case all.delivery.Side == link.Server && (it.UnreadBits > 0 || it.Body == nil && it.Bits > 0):
		l.Unread = append(l.Unread, all.source.packet)
	}
}

func (all *actors) change(d *replay.Delivery, a *world.Actor, c *actor.Change) {
	l, s := all.lifeOf(a), &all.source
	if s.shown && all.page.filter.Field(c.Field) {
		all.note(l, c, s.bits.of(s.next))
		all.identify(l, d, c)
	}
	s.next++
}

// end keeps a life if it has a packet on the page, or lasts over one.
func (all *actors) end(a *world.Actor) {
	p, d := all.page, all.delivery
	closes := d.Kind == replay.Bunch && !a.Alive()
	if closes && d.Item.Close && (!d.Item.Open || all.living[a] == nil || all.living[a].first == d.N) {
		all.touch(a)
	}
	l := all.living[a]
	if l == nil {
		return
	}
	delete(all.living, a)
	last, how := all.lastOf(l, closes)
	var endsHere bool
	l.From, _ = p.find(l.first)
	l.To, endsHere = p.find(last)
	if l.From == l.To && !endsHere && len(l.Tracks) == 0 || !p.filter.Actor(l.Conn, a) {
		return
	}
	switch {
	case how == closedHere && (!endsHere || !all.source.shown):
		how = closedElsewhere
	case how == disconnected && endsHere:
		l.To++
	}
	l.End, l.Class, l.Info = how, p.strings.number(className(a)), p.profile.Stock.PlayerInfo.Include(a.Class)
	p.conn(l.Conn)
	all.ended, p.fields = append(all.ended, l), p.fields+lifeFields
}

// lastOf returns the count of the record with which a life ends, and how it does.
func (all *actors) lastOf(l *life, closes bool) (int, ending) {
	const silentKeepAlives = 10 // too many to be lost by chance
	p, d := all.page, all.delivery
	switch over := all.over[l.Conn]; {
	case over != 0:
		return over, disconnected
	case closes:
		return max(l.latest, d.N), closedHere
	case p.now.Sub(d.Time) > silentKeepAlives*p.profile.Timing.KeepAlive:
		return d.N, disconnected
	}
	return math.MaxInt, ""
}

func className(a *world.Actor) string {
	switch {
	case a.Class != nil:
		return a.Class.Name
	case a.Archetype == actor.None:
		return "unknown class"
	}
	return "archetype " + strconv.Itoa(a.Archetype)
}

// finish returns the lives, in order. Every connection must have ended.
func (all *actors) finish() []*life {
	for _, l := range all.ended {
		if l.To == len(all.page.packets) {
			l.End = "" // as far as the page shows
		}
	}
	slices.SortFunc(all.ended, func(a, b *life) int { return cmp.Or(a.Conn-b.Conn, a.Number-b.Number) })
	for rest := all.ended; len(rest) > 0; {
		n, _ := slices.BinarySearchFunc(rest, rest[0].Conn+1, func(l *life, conn int) int { return l.Conn - conn })
		c := all.page.conn(rest[0].Conn)
		c.namePlayers(rest[:n])
		c.Path, rest = pathOf(rest[:n], all.page), rest[n:]
	}
	return all.ended
}
