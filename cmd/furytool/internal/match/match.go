// Package match holds what happened in a session of play, and works out what it means: whose
// each actor is, and which calls lead to what. It goes by how values flow, and knows no game.
package match

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// The limits of what is kept. They are our choice.
const (
	MaxConns  = 256
	MaxEvents = 300_000 // past them, only each field's first use on a class, and the first opens of a class, are kept
	maxLines  = 1 << 12 // of one connection
	fewOpens  = 8
)

// settling is how long after its open an actor's values are still its first ones, and how long after JOIN an open belongs to it.
const settling = 1500 * time.Millisecond

// Match is a session. Give it each delivery with [Match.Add], and then call [Match.Finish].
type Match struct {
	Conns  []*Conn
	Events []*Event // in order of delivery
	Roles  []*Role  // in the order in which a player's actors open
	Cut    bool     // a limit was passed

	// OnlyCalls leaves out properties, apart from an actor's first ones, so that only calls are found as effects.
	OnlyCalls bool

	stock    *profile.Stock
	follower lives.Follower
	byNumber map[int]*Conn
	seen     map[use]int
	start    time.Time
}

// use is a field of a class, or with no field its open.
type use struct {
	class      *actor.Class
	field      *actor.Field
	fromClient bool
}

// Moment is a place in the capture.
type Moment struct {
	Frame int
	At    time.Duration // since the first delivery
}

// Conn is one client's connection.
type Conn struct {
	Number       int
	Lines        []Line
	Login        control.Message
	Level        string // as WELCOME names it
	Demo         bool   // it has no client, and holds all that the end which recorded it had
	Stage        control.Stage
	Joined, Last Moment
	Left         bool // it was closed, at Last
	Actors       []*Actor
	Codec        *actor.Codec

	byNumber map[int]*Actor
}

// Line is a control message.
type Line struct {
	control.Message
	Moment
	FromClient bool
	Whole      bool // all of its bunch was understood
}

// Actor is one actor as one client had it.
type Actor struct {
	Conn               *Conn
	Class              *actor.Class
	Archetype          int
	Placed             bool
	Location, Rotation actor.Value
	Opened             Moment
	Closed             bool
	Events             []*Event

	Role *Role // nil unless it comes with a player
	Own  bool  // that player is its connection's
}

// Event is a property's value, or a call. Its references have the numbers that [Conn.Target] takes.
type Event struct {
	actor.Change
	Moment
	Actor      *Actor
	FromClient bool
	InOpen     bool

	fields []actor.Field // what Arguments returns, once it has
	values []actor.Value
}

// IsCall reports whether it is a call.
func (e *Event) IsCall() bool { return e.Field.Type == actor.Call }

// IsFirst reports whether the server sent it with its actor, or just after.
func (e *Event) IsFirst() bool { return !e.FromClient && e.At-e.Actor.Opened.At <= settling }

// AtJoin reports whether the client got the actor when it joined.
func (a *Actor) AtJoin() bool { return a.Opened.At-a.Conn.Joined.At <= settling }

// Target returns the actor that a value refers to, or nil.
func (c *Conn) Target(ref *actor.Value) *Actor {
	if _, number := ref.Actor(); ref.Kind() == actor.IsActor {
		return c.byNumber[number]
	}
	return nil
}

// Path returns the path of an object, or "".
func (c *Conn) Path(number int) string {
	if c.Codec == nil || c.Codec.Numbers == nil {
		return ""
	}
	return c.Codec.Numbers.Path(number)
}

// Name returns the name in LOGIN or, failing that, the one on the player's own actors.
func (m *Match) Name(c *Conn) string {
	if name, ok := c.Login.Option("Name"); ok {
		return name
	}
	for _, a := range c.Actors {
		if name := m.nameOn(a); a.Own && name != "" {
			return name
		}
	}
	return ""
}

func (m *Match) nameOn(a *Actor) string {
	if i := slices.IndexFunc(a.Events, func(e *Event) bool { return m.stock.PlayerName.Has(e.Field.Name) }); i >= 0 {
		return string(a.Events[i].Value.Text())
	}
	return ""
}

// New returns an empty match.
func New(stock *profile.Stock) *Match {
	m := &Match{stock: stock, byNumber: map[int]*Conn{}, seen: map[use]int{}}
	m.follower = lives.Follower{Forgetful: true, OnChange: m.change}
	return m
}

// Read returns the match in an input. After an error it has what came before.
func Read(in record.Source, p *profile.Profile) (*Match, error) {
	m := New(&p.Stock)
	err := replay.Deliver(in, &p.Game, m.Add)
	m.Finish()
	return m, err
}

func (m *Match) moment(d *replay.Delivery) Moment {
	if d.Time.IsZero() {
		const perPacket = 10 * time.Millisecond // stands in where a capture has no times
		return Moment{d.Number(), time.Duration(d.N) * perPacket}
	}
	m.start = cmp.Or(m.start, d.Time)
	return Moment{d.Number(), d.Time.Sub(m.start)}
}

// Add takes a delivery.
func (m *Match) Add(d *replay.Delivery) {
	c := m.byNumber[d.Conn]
	if c == nil && len(m.Conns) == MaxConns {
		m.Cut = true
		return
	}
	if c == nil {
		c = &Conn{Number: d.Conn, byNumber: map[int]*Actor{}}
		m.Conns, m.byNumber[d.Conn] = append(m.Conns, c), c
	}
	if d.Kind == replay.Bunch && !c.Left {
		c.Last, c.Left = m.moment(d), d.Item.ClosesConnection()
		c.hear(d)
	}
	if a := m.follower.Add(d); a != nil {
		if kept := m.actor(d, a); kept != nil && !a.Alive() {
			kept.Closed = true
		}
	}
}

func (c *Conn) hear(d *replay.Delivery) {
	for _, message := range d.Item.Said() {
		switch message.Stage() {
		case control.StageLogin:
			c.Login = message
		case control.StageWelcome:
			c.Level, _ = message.Field("LEVEL")
			c.Demo = message.IsDemo()
		case control.StageJoin:
			c.Joined = cmp.Or(c.Joined, c.Last)
		default:
		}
		if c.Stage = max(c.Stage, message.Stage()); len(c.Lines) < maxLines {
			c.Lines = append(c.Lines, Line{message, c.Last, d.From == capture.Client, d.Item.UnreadBits == 0})
		}
	}
	if d.Item.Open && d.Life.Type == bunch.Actor && c.Joined.Frame == 0 {
		c.Joined = c.Last // as in a demo, which has no JOIN
	}
}

// keeps reports whether there is room for one more of something, of which a few are kept in any case.
func (m *Match) keeps(u use, few int) bool {
	m.seen[u]++
	full := len(m.Events) >= MaxEvents || u.field == nil && m.seen[u] > MaxEvents/10
	m.Cut = m.Cut || full
	return !full || m.seen[u] <= few
}

// actor returns what is kept of an actor, or nil.
func (m *Match) actor(d *replay.Delivery, a *world.Actor) *Actor {
	c := m.byNumber[d.Conn]
	kept := c.byNumber[a.Number]
	if kept != nil || a.Class == nil || !d.Item.Open && a.Bunches > 1 || d.Item.Body == nil || !m.keeps(use{class: a.Class}, fewOpens) {
		return kept
	}
	c.Codec = d.Item.Body.Codec
	kept = &Actor{Conn: c, Class: a.Class, Archetype: a.Archetype, Location: a.Location.Clone(), Rotation: a.Rotation.Clone(), Opened: m.moment(d)}
	kept.Placed = c.Codec.Archetype(a.Archetype, a.Channel).Placed
	c.Actors, c.byNumber[a.Number] = append(c.Actors, kept), kept
	return kept
}

func (m *Match) change(d *replay.Delivery, a *world.Actor, change *actor.Change) {
	fromClient := d.From == capture.Client
	kept := m.actor(d, a)
	if kept == nil || m.OnlyCalls && change.Field.Type != actor.Call && m.moment(d).At-kept.Opened.At > settling || !m.keeps(use{a.Class, change.Field, fromClient}, 1) {
		return
	}
	e := &Event{Change: *change, Moment: m.moment(d), Actor: kept, FromClient: fromClient, InOpen: d.Item.Open}
	e.Value = change.Value.Clone()
	m.Events, kept.Events = append(m.Events, e), append(kept.Events, e)
}

// Finish works out whose each actor is.
func (m *Match) Finish() {
	slices.SortStableFunc(m.Events, func(a, b *Event) int { return cmp.Compare(a.At, b.At) })
	m.findRoles()
}

// Players returns the connections that were sent actors on the first level, in order.
func (m *Match) Players() []*Conn {
	var all []*Conn
	for _, c := range m.Conns {
		if len(c.Actors) > 0 && (all == nil || strings.EqualFold(c.Level, all[0].Level)) {
			all = append(all, c)
		}
	}
	return all
}

// Company returns the other players that were there at any time between two moments.
func (m *Match) Company(c *Conn, from, to time.Duration) []*Conn {
	return slices.DeleteFunc(m.Players(), func(other *Conn) bool { return other == c || other.Joined.At > to || other.Last.At < from })
}
