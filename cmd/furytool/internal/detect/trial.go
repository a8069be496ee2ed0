package detect

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// Memory is a source that keeps its first datagrams, so that they can be read under other rules.
type Memory struct {
	replay.Source
	datagrams []capture.Datagram
	bytes     int
}

// Next passes on the source's next record.
func (m *Memory) Next() (*replay.Record, error) {
	const maxRemembered = 200_000
	r, err := m.Source.Next()
	if err == nil && !r.Duplicate && len(m.datagrams) < maxRemembered && m.bytes < maxKept {
		d := r.Datagram()
		d.Data = bytes.Clone(d.Data)
		m.datagrams = append(m.datagrams, d)
		m.bytes += len(d.Data)
	}
	return r, err
}

// trial reads one flow under rules of the game's packages.
type trial struct {
	game      handshake.Game
	folder    *library.Folder
	datagrams []capture.Datagram
	port      int
}

// score is how well some rules read the flow.
type score struct {
	whole, bunches int // actor bunches with a payload, and those of them that read to their last bit
	named          int // of those, how many name only objects that exist
	channels       []Channel
	announced      bool // the flow has USES
	library        *library.Library
}

func (s *score) compare(other *score) int { return cmp.Or(s.whole-other.whole, s.named-other.named) }

// orphan is a bunch whose open the capture lacks.
type orphan struct {
	bunch.Bunch
	layout *bunch.Layout
}

// run scores rules. Of the channels without an open, it tries classes on at most the busiest few.
func (t *trial) run(rules library.Rules, busiest int) *score {
	s := &score{library: library.New(t.folder, rules)}
	game := t.game
	game.Catalog = actor.Compile(actor.Dialect{Engine: rules.Engine}, game.Schema, s.library)
	decoder := replay.Decoder{Game: &game, Typed: true, Port: t.port}
	var r replay.Record
	opened := map[int]bool{}
	orphans := map[int][]orphan{}
	for i := range t.datagrams {
		decoder.Decode(&t.datagrams[i], &r)
		for j := range r.Items {
			it := &r.Items[j]
			s.announced = s.announced || slices.ContainsFunc(it.Messages, func(m handshake.Message) bool { return m.Is("USES") })
			if it.IsAck || it.IsControl() || it.Resend || it.Bits == 0 || it.HasType() && it.Type != bunch.Actor {
				continue
			}
			s.bunches++
			opened[it.Channel] = opened[it.Channel] || it.Open
			if !opened[it.Channel] && it.Class == nil {
				b := it.Bunch
				b.Data = bytes.Clone(b.Data)
				orphans[b.Channel] = append(orphans[b.Channel], orphan{b, replay.Layout(&game, r.From)})
			} else if it.Class != nil && it.UnreadBits == 0 {
				s.count(it.Body)
			}
		}
	}
	channels := slices.SortedFunc(maps.Keys(orphans), func(a, b int) int { return cmp.Or(len(orphans[b])-len(orphans[a]), a-b) })
	codec := actor.Codec{Catalog: game.Catalog, Numbers: s.library.Numbers(nil)}
	for _, channel := range slices.Sorted(slices.Values(channels[:min(len(channels), busiest)])) {
		s.classify(&codec, orphans[channel])
	}
	return s
}

func (s *score) count(body *actor.Body) {
	s.whole++
	missing := false
	for i := 0; body != nil && i < len(body.Changes); i++ {
		body.Changes[i].Value.References(func(ref *actor.Value) {
			missing = missing || ref.Kind() == actor.IsObject && body.Numbers.Path(int(ref.Int())) == ""
		})
	}
	if !missing {
		s.named++
	}
}

// Channel is the class that reads a channel whose open is not in the capture.
type Channel struct {
	Channel int      `json:"channel"`
	Class   string   `json:"class,omitempty"` // absent if none fits, or if unrelated ones tie
	Whole   int      `json:"whole"`           // of its bunches, those that the best classes read to their last bit
	Bunches int      `json:"bunches"`
	Fits    []string `json:"fits"` // all those classes
}

// classify finds the classes that read most of a channel's bunches.
func (s *score) classify(codec *actor.Codec, bunches []orphan) {
	var (
		best      []*actor.Class
		bestScore score
	)
	for _, class := range codec.Catalog.Classes() {
		if class.Handles == 0 || class.Package != "" && !class.Is("Actor") {
			continue
		}
		tried := readAs(codec, class, bunches)
		order := tried.compare(&bestScore)
		if order > 0 {
			best, bestScore = best[:0], tried
		}
		if order >= 0 && tried.whole > 0 {
			best = append(best, class)
		}
	}
	// A subclass reads all that its parent does, if their handles are as wide. The parent then says no more than is known.
	slices.SortStableFunc(best, func(a, b *actor.Class) int { return a.Handles - b.Handles })
	c := Channel{Channel: bunches[0].Channel, Whole: bestScore.whole, Bunches: len(bunches), Fits: []string{}}
	for _, class := range best {
		c.Fits = append(c.Fits, class.Name)
	}
	if 2*c.Whole > c.Bunches && !slices.ContainsFunc(best, func(class *actor.Class) bool { return !class.Is(best[0].Name) }) {
		c.Class = best[0].Name
	}
	s.whole += bestScore.whole
	s.named += bestScore.named
	s.channels = append(s.channels, c)
}

// readAs scores one class, and gives it up as soon as most bunches fail.
func readAs(codec *actor.Codec, class *actor.Class, bunches []orphan) (s score) {
	const slack = 3
	var store actor.Store
	for i := 0; i < len(bunches) && i-s.whole <= s.whole+slack; i++ {
		store.Reset()
		r := bunches[i].Payload()
		body, err := codec.Read(&r, &bunches[i].Bunch, class, bunches[i].layout, &store)
		if err == nil {
			s.count(body)
		}
	}
	return s
}
