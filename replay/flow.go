package replay

import (
	"cmp"
	"hash/maphash"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/replay/capture"
)

// DefaultMaxConns is how many connections are followed at once, unless told otherwise.
const DefaultMaxConns = 100_000

// flowKey names both directions of a conversation: a is the lower address.
type flowKey struct {
	a, b     netip.AddrPort
	stream   int
	numbered bool // the caller has given stream as the connection's number
}

// end is one of a flow's two addresses: 0 for a, and 1 for b. Which of them is
// the client may be unknown, so it is not a [link.Side].
type end int8

const neither end = -1

func (k *flowKey) address(e end) netip.AddrPort {
	if e == 0 {
		return k.a
	}
	return k.b
}

// keyOf returns d's flow, and which of its ends sent d.
func keyOf(d *capture.Datagram) (flowKey, end) {
	from, to := d.Src.Port(), d.Dst.Port()
	switch {
	case !d.Src.IsValid() && d.From == capture.Server:
		return flowKey{stream: d.Stream}, 1
	case from > to || from == to && d.Src.Compare(d.Dst) > 0:
		return flowKey{a: d.Dst, b: d.Src, stream: d.Stream}, 1
	}
	return flowKey{a: d.Src, b: d.Dst, stream: d.Stream}, 0
}

// flow is a pair of addresses, and the connection that they now carry.
type flow struct {
	key     flowKey
	used    int       // the number of its last datagram
	heard   time.Time // and its time
	client  end
	retired bool // its connection has ended, and only the number is left
	// same is the flow whose connection this one carries under other addresses.
	// Its ends are this one's the other way round if crossed is set.
	same    *flow
	crossed bool
	conn
}

// conn is what the decoder knows of one connection.
type conn struct {
	follower
	ends [2]sender
}

// sender is the latest that one end has sent.
type sender struct {
	packets int
	id      int // as on the wire
	hop     capture.Hop
	recent  [16]sighting // by id
}

type sighting struct {
	hash uint64
	at   int64
}

func (f *flow) from(e end) capture.Sender {
	switch f.client {
	case e:
		return capture.Client
	case neither:
		return capture.Unknown
	}
	return capture.Server
}

// duplicateWindow is how far apart two recordings of one datagram can be.
const duplicateWindow = 500 * time.Millisecond

var hashSeed = maphash.MakeSeed()

func sightingOf(d *capture.Datagram) sighting {
	return sighting{hash: maphash.Bytes(hashSeed, d.Data), at: d.Time.UnixNano()}
}

func (s sighting) repeats(other sighting, window time.Duration) bool {
	return s.hash == other.hash && time.Duration(s.at-other.at).Abs() <= window
}

// repeats reports whether the same bytes, and so the same id, were just seen.
// The protocol never does that: it resends bunches under a new packet id.
func (s *sender) repeats(id int, d *capture.Datagram) bool {
	seen, slot := sightingOf(d), &s.recent[id%len(s.recent)]
	if seen.repeats(*slot, duplicateWindow) {
		return true
	}
	*slot = seen
	s.packets++
	s.id, s.hop = id, d.Hop
	return false
}

// flowTable forgets the flow that has been idle longest, when it is full.
type flowTable struct {
	byKey  map[flowKey]*flow
	recent []*flow // spares most packets the hashing of two addresses, which takes a tenth of a decode
	// idle lists the flows by their last use, as of when it was made. Sorting now
	// and then is cheaper than keeping a list in order with every packet.
	idle   []idleFlow
	latest []*flow // the last few that were added
}

type idleFlow struct {
	*flow
	since int
}

// find returns d's flow, or nil, and which of its ends sent d.
func (t *flowTable) find(d *capture.Datagram) (*flow, end) {
	key, from := keyOf(d)
	if t.byKey == nil {
		return nil, from
	}
	slot := t.slot(&key)
	if *slot == nil || (*slot).key != key {
		*slot = t.byKey[key]
	}
	return *slot, from
}

const recentSlots = 1 << 12

func (t *flowTable) slot(key *flowKey) **flow {
	return &t.recent[(capture.Spread(key.a)+capture.Spread(key.b))%recentSlots]
}

func (t *flowTable) remove(key *flowKey) {
	delete(t.byKey, *key)
	*t.slot(key) = nil
}

func (t *flowTable) add(key flowKey, limit int) *flow {
	const maxLatest = 64
	if t.byKey == nil {
		t.byKey, t.recent = map[flowKey]*flow{}, make([]*flow, recentSlots)
	}
	for len(t.byKey) >= cmp.Or(limit, DefaultMaxConns) {
		t.evict()
	}
	f := &flow{key: key, client: neither}
	t.byKey[key] = f
	t.latest = append(t.latest[max(0, len(t.latest)-maxLatest+1):], f)
	return f
}

// evict forgets the longest idle flow, unless that has been used since the list was made.
func (t *flowTable) evict() {
	if len(t.idle) == 0 {
		for _, f := range t.byKey {
			t.idle = append(t.idle, idleFlow{f, f.used})
		}
		slices.SortFunc(t.idle, func(a, b idleFlow) int { return b.since - a.since })
	}
	last := len(t.idle) - 1
	if old := t.idle[last]; old.used == old.since {
		t.remove(&old.key)
	}
	t.idle = slices.Delete(t.idle, last, last+1)
}
