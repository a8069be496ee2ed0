package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
)

// This file works out who is who, from the engine's stock names and from what is on the page.

// identity is what an actor's values say of its player. The numbers are of other actors, or 0.
type identity struct {
	name              string
	info, owner, pawn int
}

// saying is a line of chat.
type saying struct {
	Source bitsIn `json:"source"`
	Who    string `json:"who,omitempty"`
	Text   string `json:"text"`

	own     bool
	speaker int // an actor
}

func (c *conn) hear(messages []control.Message) {
	for _, m := range messages {
		if name, ok := m.Option("Name"); ok && m.Stage() == control.StageLogin {
			c.Player = render.Escape(name)
		}
	}
}

// identify takes a change that is on the page.
func (all *actors) identify(l *life, d *replay.Delivery, c *actor.Change) {
	stock, f := &all.page.profile.Stock, c.Field
	_, target := c.Value.Actor()
	switch {
	case f.Type == actor.Call:
		l.Own = l.Own || d.Side == link.Client
		if d.Side == link.Client && stock.Say.Has(f.Name) || d.Side == link.Server && stock.Hear.Has(f.Name) {
			bits := all.source.bits.of(all.source.next)
			all.page.conn(d.Conn).say(c, &saying{Source: bitsIn{int32(all.source.packet), bits[0], bits[1]}, own: d.Side == link.Client})
		}
	case f.Type == actor.String && stock.PlayerName.Has(f.Name):
		l.name = render.Escape(string(c.Value.Text()))
	case c.Value.Kind() != actor.IsActor || target == 0:
	case stock.PlayerInfo.Has(f.Name):
		l.info = target
	case stock.Owner.Has(f.Name):
		l.owner = target
	case stock.Pawn.Has(f.Name):
		l.pawn = target
	}
}

// say lists the first text of a call, unless it is the server's echo of what the client has just said.
func (c *conn) say(call *actor.Change, s *saying) {
	const echoes = 16 // how many sayings back an echo is looked for
	i := slices.IndexFunc(call.Field.Members, func(m actor.Field) bool { return m.Type == actor.String })
	s.Text = render.Escape(string(call.Value.Part(i).Text()))
	call.Value.References(func(ref *actor.Value) {
		if _, number := ref.Actor(); ref.Kind() == actor.IsActor {
			s.speaker = cmp.Or(s.speaker, number)
		}
	})
	for _, earlier := range c.Chat[max(0, len(c.Chat)-echoes):] {
		if !s.own && earlier.own && earlier.speaker == 0 && earlier.Text == s.Text {
			earlier.speaker = cmp.Or(s.speaker, -1)
			return
		}
	}
	if s.Text != "" {
		c.Chat = append(c.Chat, s)
	}
}

// namePlayers gives names to the actors of a connection, which are in order, and to its chat.
func (c *conn) namePlayers(lives []*life) {
	numbered := func(number int) *life {
		if i, ok := slices.BinarySearchFunc(lives, number, func(l *life, n int) int { return l.Number - n }); ok {
			return lives[i]
		}
		return new(life)
	}
	for _, l := range lives {
		l.Player = cmp.Or(l.name, numbered(l.info).name, l.Player)
		if l.name != "" {
			numbered(l.owner).Player = l.name
		}
	}
	for _, l := range lives {
		if l.Own {
			l.Player = cmp.Or(l.Player, c.Player)
			c.Player = cmp.Or(c.Player, l.Player)
		}
		pawn := numbered(l.pawn)
		pawn.Player = cmp.Or(pawn.Player, l.Player)
	}
	for _, s := range c.Chat {
		if s.Who = numbered(s.speaker).Player; s.own {
			s.Who = cmp.Or(s.Who, c.Player)
		}
	}
	slices.SortStableFunc(c.Chat, func(a, b *saying) int { return int(a.Source[0] - b.Source[0]) })
}

// pathOf returns the vector in which a connection's client most likely says where it is, or "". Of the arguments of
// its commonest call with any, that is the one with the stock name, or else the one that starts nearest to the player.
func pathOf(lives []*life, p *Page) string {
	var moves *track
	var start [2]finite
	isVector := func(n *number) bool { return n.Vector }
	for _, l := range lives {
		for _, t := range l.Tracks {
			switch {
			case !l.Own || !slices.ContainsFunc(t.Parts, isVector):
			case t.Name == openLocation.Name:
				start = [2]finite{t.Parts[0].Values[0], t.Parts[1].Values[0]}
			case t.Call && p.packets[t.Sources[0][0]].Side == link.Client && (moves == nil || len(t.Texts) > len(moves.Texts)):
				moves = t
			}
		}
	}
	path, nearest := "", math.Inf(1)
	for i := 0; moves != nil && i < len(moves.Parts); i++ {
		x := moves.Parts[i]
		if !x.Vector {
			continue
		}
		name := strings.TrimSuffix(x.Name, ".x")
		distance := math.Hypot(float64(x.Values[0]-start[0]), float64(moves.Parts[i+1].Values[0]-start[1]))
		if p.profile.Stock.Where.Has(name[1:]) {
			distance = -1
		}
		if path == "" || distance < nearest {
			path, nearest = moves.Name+name, distance
		}
	}
	return path
}
