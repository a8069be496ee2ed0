package replay

import (
	"hash/maphash"
	"net/netip"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay/capture"
)

// maxFlows is how many connections are followed at once.
const maxFlows = 100_000

// flowKey names both directions of a conversation: a is the lower address.
type flowKey struct {
	a, b   netip.AddrPort
	stream int
}

// keyOf returns d's flow, and which of its ends sent d.
func keyOf(d *capture.Datagram) (flowKey, int) {
	switch p, q := d.Src.Port(), d.Dst.Port(); {
	case !d.Src.IsValid() && d.From == capture.Server:
		return flowKey{stream: d.Stream}, 1
	case p > q || p == q && d.Src.Compare(d.Dst) > 0:
		return flowKey{d.Dst, d.Src, d.Stream}, 1
	}
	return flowKey{d.Src, d.Dst, d.Stream}, 0
}

// flow is a pair of addresses, and the connection that they now carry.
type flow struct {
	key    flowKey
	used   int // the number of its last datagram
	client int // which end is the client, or -1
	conn
}

type conn struct {
	number   int
	began    time.Time
	opened   bool // the open of channel 0 was seen
	ended    bool
	ends     [2]end
	channels actor.Channels
}

// end is what one sender has sent on a connection.
type end struct {
	heard     bool
	last      time.Time
	newest    int // packet id, unwrapped
	recent    [16]sighting
	sequences map[int32]*sequences
}

type sighting struct {
	hash uint64
	at   int64
}

// flowTable forgets the flow that has been idle longest, when it is full.
type flowTable struct {
	limit  int
	byKey  map[flowKey]*flow
	byPort [256]*flow // spares most packets the hashing of two addresses
	// idle lists the flows by their last use, as of when it was made. Sorting now
	// and then is cheaper than keeping a list in order with every packet.
	idle []idleFlow
}

type idleFlow struct {
	*flow
	since int
}

func portSlot(a, b netip.AddrPort) uint8 { return uint8(a.Port() + b.Port()) }

// find returns d's flow, or nil, and which of its ends sent d.
func (t *flowTable) find(d *capture.Datagram) (*flow, int) {
	slot := &t.byPort[portSlot(d.Src, d.Dst)]
	if f := *slot; f != nil && f.key.stream == d.Stream && d.Src != d.Dst {
		if f.key.a == d.Src && f.key.b == d.Dst {
			return f, 0
		}
		if f.key.a == d.Dst && f.key.b == d.Src {
			return f, 1
		}
	}
	key, side := keyOf(d)
	f := t.byKey[key]
	if f != nil {
		*slot = f
	}
	return f, side
}

func (t *flowTable) add(key flowKey) *flow {
	for len(t.byKey) >= t.limit {
		if len(t.idle) == 0 {
			for _, f := range t.byKey {
				t.idle = append(t.idle, idleFlow{f, f.used})
			}
			slices.SortFunc(t.idle, func(a, b idleFlow) int { return b.since - a.since })
		}
		last := len(t.idle) - 1
		if old := t.idle[last]; old.used == old.since {
			delete(t.byKey, old.key)
			t.byPort[portSlot(old.key.a, old.key.b)] = nil
		}
		t.idle = slices.Delete(t.idle, last, last+1)
	}
	f := &flow{key: key, client: -1}
	t.byKey[key] = f
	return f
}

// restarts reports whether an open of channel 0, from e in packet id, starts a new connection.
func (c *conn) restarts(e *end, id, bound int, now time.Time, timeout time.Duration) bool {
	age := time.Duration(-1)
	if !now.IsZero() && !c.began.IsZero() {
		age = max(0, now.Sub(c.began))
		if e.heard && now.Sub(e.last) > timeout {
			return true
		}
	}
	return c.ended || e.heard && link.Restarted(id, e.newest, bound, age)
}

// duplicateWindow is how far apart two recordings of one datagram can be.
const duplicateWindow = 500 * time.Millisecond

var hashSeed = maphash.MakeSeed()

// repeats reports whether the same bytes, and so the same id, were just seen.
// The protocol never does that: it resends bunches under a new packet id.
func (e *end) repeats(id int, data []byte, now time.Time) bool {
	s := sighting{hash: maphash.Bytes(hashSeed, data), at: now.UnixNano()}
	slot := &e.recent[id%len(e.recent)]
	if slot.hash == s.hash && time.Duration(s.at-slot.at).Abs() <= duplicateWindow {
		return true
	}
	*slot = s
	return false
}

// sequences remembers which of a channel's latest reliable sequences were seen.
type sequences struct {
	newest int
	seen   [4]uint64
}

// resent records a reliable bunch, and reports whether its sequence came before.
func (e *end) resent(channel, wire, bound int) bool {
	s := e.sequences[int32(channel)]
	if s == nil {
		if e.sequences == nil {
			e.sequences = map[int32]*sequences{}
		}
		s = &sequences{newest: wire}
		e.sequences[int32(channel)] = s
	}
	const window = 64 * len(s.seen)
	bit := func(seq int) (*uint64, uint64) { return &s.seen[seq&(window-1)/64], 1 << (seq & 63) }
	seq := link.Unwrap(wire, s.newest, bound)
	if seq <= s.newest-window {
		// No sender resends from so far back: the capture has skipped ahead.
		*s = sequences{newest: seq}
	}
	for s.newest = max(s.newest, seq-window); s.newest < seq; {
		s.newest++
		word, mask := bit(s.newest)
		*word &^= mask
	}
	word, mask := bit(seq)
	seen := *word&mask != 0
	*word |= mask
	return seen
}
