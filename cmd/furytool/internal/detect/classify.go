package detect

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
)

// Channel is the class that reads a channel whose open is not in the capture.
type Channel struct {
	Channel int      `json:"channel"`
	Class   string   `json:"class,omitempty"` // absent if none fits, or if unrelated ones tie
	Whole   int      `json:"whole"`           // of its bunches, those that the best classes read to their last bit
	Bunches int      `json:"bunches"`
	Fits    []string `json:"fits"` // all those classes
}

// classify finds the classes that read most of the bunches of an actor whose open is missing. A search goes
// on with the best of them. With final, it counts only if it is shown to be right.
func (t *trial) classify(l *life, codec *actor.Codec, final bool) {
	var (
		best      []*actor.Class
		bestScore score
	)
	for _, class := range codec.Catalog.Classes() {
		if class.Handles == 0 || !class.Is("Actor") {
			continue
		}
		class = codec.Local(class)
		tried := t.readAs(l, codec, class)
		order := tried.compare(bestScore)
		if order > 0 {
			best, bestScore = best[:0], tried
		}
		if order >= 0 && tried.whole > 0 {
			best = append(best, class)
		}
	}
	// A subclass reads all that its parent does, if their handles are as wide. The parent then says no more than is known.
	slices.SortStableFunc(best, func(a, b *actor.Class) int { return a.Handles - b.Handles })
	c := Channel{Channel: l.bunches[0].Channel, Whole: bestScore.whole, Bunches: len(l.bunches), Fits: []string{}}
	for _, class := range best {
		c.Fits = append(c.Fits, class.Name)
	}
	if 2*c.Whole > c.Bunches && !slices.ContainsFunc(best, func(class *actor.Class) bool { return !class.Is(best[0].Name) }) {
		c.Class = best[0].Name
	}
	if len(best) > 0 && (!final || 2*c.Whole > c.Bunches) {
		t.take(l.bunches, codec, best[0])
	}
	t.channels = append(t.channels, c)
}

// readAs scores one class, and gives it up as soon as most bunches fail.
func (t *trial) readAs(l *life, codec *actor.Codec, class *actor.Class) (s score) {
	const slack = 3
	for i := 0; i < len(l.bunches) && i-s.whole <= s.whole+slack; i++ {
		outcome, _ := t.read(&reading{exhibit: &l.bunches[i], codec: codec, class: class}, t.dialect)
		s.add(outcome, 1)
	}
	return s
}
