package diff

import (
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
)

// packetKeys returns a peeker of q by a way of keying packets.
func packetKeys(q *packetQueue, keyOf func(packet) packetKey) peeker[packetKey] {
	return func(i int) (packetKey, bool) {
		p, ok := q.peek(i)
		if !ok {
			return packetKey{}, false
		}
		return keyOf(p), true
	}
}

// realignPackets finds where two streams agree again. Ids come round, so after a
// long gap an id stands in both streams twice, and the nearer pair is the wrong one.
func (c *comparison) realignPackets(want, got *packetQueue) (i, j int, ok bool) {
	agree := func() bool {
		w, hasWant := want.peek(i)
		g, hasGot := got.peek(j)
		return hasWant && hasGot && contentOf(w.Record) == contentOf(g.Record)
	}
	if c.ignores("id") {
		return realign(packetKeys(want, c.packetKey), packetKeys(got, c.packetKey))
	}
	i, j, ok = realign(packetKeys(want, c.unwrapping()), packetKeys(got, c.unwrapping()))
	_, found := want.peek(i)
	// Where ids may come round more than once within the lookahead, only content tells the rounds apart.
	if min(c.game.Client.Layout.PacketIDs, c.game.Server.Layout.PacketIDs) < lookahead*4/3 && !agree() {
		byContent := func(p packet) packetKey {
			key := c.packetKey(p)
			key.content = contentOf(p.Record)
			return key
		}
		first, second := i, j
		i, j, _ = realign(packetKeys(want, byContent), packetKeys(got, byContent))
		if agree() && (!ok || !found || max(i, j) > max(first, second)+lookahead/100) {
			return i, j, true
		}
		i, j = first, second
	}
	if ok && found {
		return i, j, true
	}
	return realign(packetKeys(want, c.packetKey), packetKeys(got, c.packetKey))
}

// sender is one side of a connection.
type sender struct {
	conn int
	side link.Side
}

// unwrapping returns a way of keying one stream's packets, in order, by ids that
// count on from the last that was paired.
func (c *comparison) unwrapping() func(packet) packetKey {
	counters := map[sender]*link.Counter{}
	return func(p packet) packetKey {
		key := c.packetKey(p)
		if p.ID == bunch.NoID || p.Error != nil {
			return key
		}
		from, bound := sender{p.conn, p.Sender()}, replay.Layout(c.game, p.From).PacketIDs
		if counters[from] == nil {
			counters[from] = new(link.Counter)
			counters[from].Add(*c.lastID(p), bound)
		}
		key.id = counters[from].Add(p.ID, bound).ID
		return key
	}
}

// lastID returns where the id of the last packet that was paired from p's sender is kept. It starts as p's own.
func (c *comparison) lastID(p packet) *int {
	last := &c.lastIDs.Get(p.conn)[p.Sender()]
	if !last.known {
		last.id, last.known = p.ID, true
	}
	return &last.id
}

type lastID struct {
	id    int
	known bool
}
