package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

// life is one actor. Its packets are positions among those shown.
type life struct {
	Conn    int      `json:"conn"`
	Number  int      `json:"number"`
	Class   int      `json:"class"` // among the strings
	Channel int      `json:"channel"`
	From    int      `json:"from"`
	To      int      `json:"to"`
	Closed  bool     `json:"closed"`
	Tracks  []*track `json:"tracks"`

	byName map[string]*track
}

// track is every value that one field of an actor has had.
type track struct {
	Name     int   `json:"name"`
	Call     bool  `json:"call,omitempty"`
	Position bool  `json:"position,omitempty"` // the map shows it
	Packets  []int `json:"packets"`
	Spans    []int `json:"spans"` // the first of each value's fields in its packet
	Texts    []int `json:"texts"`
	// Numbers has a series for each number within the value, which Parts names.
	Parts   []string    `json:"parts"`
	Numbers [][]float64 `json:"numbers"`

	places []place
}

// place is a change: by its record's count, its channel, and its position among that channel's in the record.
type place struct{ n, channel, change int }

// opening stands for an open's location in a place.
const opening = -1

// actors gathers the lives of a page.
type actors struct {
	page     *Page
	follower lives.Follower
	living   map[*world.Actor]*life
	spans    map[place]int
	current  place
	values   int
}

func newActors(p *Page) *actors {
	all := &actors{page: p, living: map[*world.Actor]*life{}, spans: map[place]int{}}
	all.follower.OnChange = all.change
	all.follower.OnEnd = func(_ *lives.Conn, a *world.Actor) { all.end(a) }
	return all
}

// maxValues bounds what is held for a capture that is far longer than the part shown.
const maxValues = 2_000_000

func (all *actors) add(d *replay.Delivery) {
	if d.Kind == replay.Bunch && (all.current.n != d.N || all.current.channel != d.Item.Channel) {
		all.current = place{d.N, d.Item.Channel, 0}
	}
	a := all.follower.Add(d)
	if a == nil {
		return
	}
	l := all.lifeOf(d, a)
	if !a.Alive() {
		l.To, l.Closed = d.N, true
		delete(all.living, a)
	}
}

func (all *actors) end(a *world.Actor) {
	if l := all.living[a]; l != nil && a.Closed != 0 {
		l.To, l.Closed = all.current.n, true
	}
}

func (all *actors) lifeOf(d *replay.Delivery, a *world.Actor) *life {
	l := all.living[a]
	if l != nil {
		return l
	}
	name := "archetype " + strconv.Itoa(a.Archetype)
	if a.Class != nil {
		name = a.Class.Name
	} else if a.Archetype == actor.None {
		name = "unknown class"
	}
	l = &life{Conn: d.Conn, Number: a.Number, Class: all.page.intern(name), Channel: a.Channel, From: d.N, To: math.MaxInt, Tracks: []*track{}}
	if all.values >= maxValues {
		return l
	}
	all.values++
	all.living[a] = l
	all.page.data.Actors = append(all.page.data.Actors, l)
	if a.Location.Kind() == actor.IsTriple {
		location := actor.Change{Field: &actor.Field{Name: "Location", Type: actor.Vector}, Index: actor.None, Value: a.Location}
		all.note(l, &location, place{d.N, a.Channel, opening}, nil)
	}
	return l
}

func (all *actors) change(d *replay.Delivery, a *world.Actor, c *actor.Change) {
	l := all.lifeOf(d, a)
	if all.values < maxValues {
		all.note(l, c, all.current, d.Item.Body.Numbers())
	}
	all.current.change++
}

func (all *actors) note(l *life, c *actor.Change, at place, numbers actor.Numbers) {
	name := c.Field.Name
	if c.Index != actor.None && c.Field.Count > 0 {
		name += "[" + strconv.Itoa(c.Index) + "]"
	}
	t := l.byName[name]
	if t == nil {
		t = &track{Name: all.page.intern(name), Call: c.Field.Type == actor.Call, Parts: []string{}, Numbers: [][]float64{}}
		t.Position = c.Field.Type == actor.Vector && strings.EqualFold(name, "Location")
		if l.byName == nil {
			l.byName = map[string]*track{}
		}
		l.byName[name] = t
		l.Tracks = append(l.Tracks, t)
	}
	all.values++
	part := 0
	eachNumber(c.Field, &c.Value, "", func(suffix string, x float64) {
		if len(t.places) == 0 {
			t.Parts, t.Numbers = append(t.Parts, render.Escape(suffix)), append(t.Numbers, nil)
		}
		if part < len(t.Numbers) {
			t.Numbers[part] = append(t.Numbers[part], finite(x))
		}
		part++
	})
	t.places = append(t.places, at)
	t.Texts = append(t.Texts, all.page.intern(string(render.AppendValue(nil, c.Field, &c.Value, numbers))))
}

// finite returns 0 for what neither JSON nor a plot can hold. The value's text still has it.
func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// eachNumber yields the same parts for every value of a field, with zero for what is absent.
func eachNumber(f *actor.Field, d *actor.Value, suffix string, yield func(suffix string, x float64)) {
	switch f.Type {
	case actor.Byte, actor.Short, actor.Int, actor.Uint:
		yield(suffix, float64(d.Int()))
	case actor.Float, actor.Double:
		if d.Kind() == actor.IsInt { // a part of a plane
			yield(suffix, float64(d.Int()))
		} else {
			yield(suffix, d.Float())
		}
	case actor.Vector, actor.Rotator:
		for i, x := range d.Triple() {
			yield(suffix+"."+"xyz"[i:i+1], x)
		}
	case actor.Struct, actor.Call, actor.Plane, actor.Quat:
		for i := range f.Members {
			if f.Members[i].Count == 0 {
				eachNumber(&f.Members[i], d.Part(i), suffix+"."+f.Members[i].Name, yield)
			}
		}
	default:
	}
}

// locate notes at which of a shown record's spans each change starts.
func (all *actors) locate(r *record.Record) {
	changes := map[int]int{} // by channel
	channel := 0
	for i, s := range r.Spans {
		switch {
		case s.Name == "channel" && !s.Payload:
			channel, _ = strconv.Atoi(s.Value)
		case s.Payload && s.Name == "handle":
			all.spans[place{r.N, channel, changes[channel]}] = i
			changes[channel]++
		case s.Payload && strings.HasPrefix(s.Path, "location") && all.spans[place{r.N, channel, opening}] == 0:
			all.spans[place{r.N, channel, opening}] = i
		}
	}
}

// finish turns counts of records into positions on the page. An actor of which nothing is shown is left out.
func (all *actors) finish() {
	packets := all.page.data.Packets
	atOrAfter := func(n int) int {
		i, _ := slices.BinarySearchFunc(packets, n, func(p packet, n int) int { return p.Link - n })
		return i
	}
	filtered := len(packets) < all.page.read
	all.page.data.Actors = slices.DeleteFunc(all.page.data.Actors, func(l *life) bool {
		_, shown := all.page.byN[l.From]
		for _, t := range l.Tracks {
			latest := 0 // a value that waited for a resend counts from when that came
			for _, at := range t.places {
				_, here := all.page.byN[at.n]
				span, located := all.spans[at]
				if !located {
					span = -1
				}
				latest = max(latest, at.n)
				shown = shown || here
				if latest > at.n {
					span = -1
				}
				t.Packets, t.Spans = append(t.Packets, atOrAfter(latest)), append(t.Spans, span)
			}
		}
		l.From, l.To = atOrAfter(l.From), atOrAfter(l.To)
		return filtered && !shown
	})
}
