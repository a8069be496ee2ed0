package detect

import (
	"bytes"
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// How much evidence is kept. The figures are our choice.
const (
	maxRemembered = 200_000 // datagrams
	maxBunches    = 12_000  // of the connections that share a version
	maxPerLife    = 1000    // bunches, so that one busy actor leaves room for the others
	maxVersions   = 8
	briefPerLife  = 12 // bunches of unlike lengths, on which a search starts
	maxBrief      = 1200
)

// Memory is a source that keeps its first datagrams, so that they can be read under other rules.
type Memory struct {
	record.Source
	datagrams []capture.Datagram
	bytes     int
}

// Next passes on the source's next record.
func (m *Memory) Next() (*record.Record, error) {
	r, err := m.Source.Next()
	if err == nil && !r.Duplicate && len(m.datagrams) < maxRemembered && m.bytes < maxKept {
		d := r.Datagram()
		d.Data = bytes.Clone(d.Data)
		m.datagrams = append(m.datagrams, d)
		m.bytes += len(d.Data)
	}
	return r, err
}

// exhibit is an actor bunch with a payload.
type exhibit struct {
	bunch.Bunch
	layout *bunch.Layout
	frame  int
}

// life is the bunches of one actor. Which they are depends on no schema.
type life struct {
	uses    *[]actor.Use // of its connection
	bunches []exhibit    // the first is its open, unless the capture lacks that
	cut     bool         // reliable bunches are missing, so later ones may be another actor's
}

func (l *life) orphaned() bool { return !l.bunches[0].Open }

// evidence is the actors of the connections whose ends announce one version, and which therefore share a dialect.
type evidence struct {
	version int
	lives   []*life
	bunches int
}

// announced reports whether every connection has its USES.
func (e *evidence) announced() bool {
	return !slices.ContainsFunc(e.lives, func(l *life) bool { return len(*l.uses) == 0 })
}

// brief returns a small part of e that is still varied: of each actor, its open and its shortest bunches of unlike lengths.
func (e *evidence) brief() *evidence {
	part := &evidence{version: e.version}
	for _, l := range e.lives {
		rest := slices.SortedStableFunc(slices.Values(l.bunches[1:]), func(a, b exhibit) int { return a.Bits - b.Bits })
		rest = slices.CompactFunc(rest, func(a, b exhibit) bool { return a.Bits == b.Bits })
		short := &life{uses: l.uses, bunches: slices.Concat(l.bunches[:1], rest[:min(len(rest), max(briefPerLife, maxBrief/len(e.lives)))])}
		if part.bunches < maxBrief {
			part.lives, part.bunches = append(part.lives, short), part.bunches+len(short.bunches)
		}
	}
	return part
}

// gatherer sorts deliveries into lives.
type gatherer struct {
	game      *handshake.Game
	byVersion map[int]*evidence
	lives     map[lifeKey]*life
	uses      map[int]*[]actor.Use // by connection
	chosen    int                  // the first connection of the flow that was found
}

// lifeKey has a life's number or, where its open was not seen, its channel.
type lifeKey struct{ conn, number, channel int }

// gather returns the evidence of each version, with the most first. ends are those of the flow that was found; any
// other connection counts if it has its USES, which no stray traffic can seem to have.
func gather(datagrams []capture.Datagram, game handshake.Game, ends [2]netip.AddrPort) []*evidence {
	game.Catalog = actor.Compile(actor.Build{Engine: 1}, nil, nil)
	g := gatherer{game: &game, byVersion: map[int]*evidence{}, lives: map[lifeKey]*life{}, uses: map[int]*[]actor.Use{}}
	decoder, sequencer := replay.Decoder{Game: &game, Port: int(ends[1].Port())}, replay.NewSequencer(&game, g.add)
	var r record.Record
	for i := range datagrams {
		decoder.Decode(&datagrams[i], &r)
		if g.chosen == 0 && (r.Src == ends[0] && r.Dst == ends[1] || r.Src == ends[1] && r.Dst == ends[0]) {
			g.chosen = r.Conn
		}
		sequencer.Add(&r)
	}
	sequencer.Finish()
	return slices.SortedFunc(maps.Values(g.byVersion), func(a, b *evidence) int { return cmp.Or(b.bunches-a.bunches, a.version-b.version) })
}

func (g *gatherer) add(d *replay.Delivery) {
	if d.Life.Type != bunch.Actor || d.Life.Standing == channel.Closed || d.Life.Standing == channel.Forgotten {
		return
	}
	key := lifeKey{conn: d.Conn, number: int(d.Life.Number)}
	if !d.Life.Opened {
		key = lifeKey{conn: d.Conn, channel: d.Item.Channel}
	}
	l, version := g.lives[key], d.Wire.Version()
	e := g.byVersion[version]
	switch {
	case d.Kind == replay.Gap && l != nil:
		l.cut = true
		return
	case d.Kind == replay.Gap, d.Item.Bits == 0, e != nil && e.bunches >= maxBunches, e == nil && len(g.byVersion) == maxVersions:
		return
	case l != nil && (l.cut || len(l.bunches) >= maxPerLife), l == nil && d.Life.Opened && !d.Item.Open:
		return
	case d.Conn != g.chosen && (len(d.Wire.Uses()) == 0 || !d.Life.Opened):
		return // a profile can give classes to the channels of only one connection
	case e == nil:
		e = &evidence{version: version}
		g.byVersion[version] = e
	}
	if g.uses[d.Conn] == nil {
		g.uses[d.Conn] = new(slices.Clone(d.Wire.Uses()))
	}
	if l == nil {
		l = &life{uses: g.uses[d.Conn]}
		g.lives[key], e.lives = l, append(e.lives, l)
	}
	b := d.Item.Bunch
	b.Data = bytes.Clone(b.Data)
	l.bunches = append(l.bunches, exhibit{b, replay.Layout(g.game, d.From), d.Number()})
	e.bunches++
}
