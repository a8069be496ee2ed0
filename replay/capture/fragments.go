package capture

import (
	"bytes"
	"container/list"
	"net/netip"
	"slices"
	"time"

	"github.com/google/gopacket/layers"
)

const (
	// fragmentLife is how long a part waits: ids get reused, and an old part
	// must not complete a new datagram.
	fragmentLife = time.Minute
	repeatLife   = time.Second // within which a part that comes again is a copy
	maxParts     = 2048        // of one datagram
	partOverhead = 384         // bytes of bookkeeping charged for each part
)

type fragmentKey struct {
	src, dst netip.Addr
	id       uint32
}

type part struct {
	offset int
	data   []byte
}

func (p part) end() int { return p.offset + len(p.data) }

type partial struct {
	key      fragmentKey
	first    time.Time
	protocol layers.IPProtocol
	parts    []part // by offset
	size     int    // of the whole, or 0 until the last part comes
	cost     int
	joined   bool // it is kept only to know copies of its parts
}

// reassembler joins IPv4 and IPv6 fragments that come in any order. gopacket's
// ip4defrag is not used because it skips fragments that have DF set.
type reassembler struct {
	pending map[fragmentKey]*list.Element
	byAge   list.List // of *partial, oldest first
	cost    int
	dropped int
	repeats int
}

// add takes a fragment, and reports whether p is now all that will come of its datagram.
func (r *reassembler) add(p *ipPacket, id uint32, offset int, more bool, now time.Time) bool {
	if p.cut {
		// It can never be whole, so its first part stands for it, marked as cut.
		return offset == 0
	}
	key, next := fragmentKey{p.src, p.dst, id}, part{offset, p.payload}
	for r.byAge.Len() > 0 && partialOf(r.byAge.Front()).expired(now) {
		r.drop(r.byAge.Front())
	}
	e := r.pending[key]
	if e != nil && (partialOf(e).expired(now) || len(partialOf(e).parts) >= maxParts || partialOf(e).conflicts(next)) {
		r.drop(e)
		e = nil
	}
	if e != nil && partialOf(e).joined {
		r.repeats++
		return false
	}
	if e == nil {
		if r.pending == nil {
			r.pending = map[fragmentKey]*list.Element{}
		}
		e = r.byAge.PushBack(&partial{key: key, first: now})
		r.pending[key] = e
	}
	w := partialOf(e)
	if offset == 0 {
		w.protocol = p.protocol
	}
	if !more {
		w.size = next.end()
	}
	i, seen := slices.BinarySearchFunc(w.parts, offset, func(q part, at int) int { return q.offset - at })
	if !seen || next.end() > w.parts[i].end() {
		w.parts = slices.Insert(w.parts, i, part{offset, bytes.Clone(next.data)})
		w.cost += len(next.data) + partOverhead
		r.cost += len(next.data) + partOverhead
	} else {
		r.repeats++
	}
	whole := w.join()
	if whole != nil {
		w.joined, w.first = true, now
		p.protocol, p.payload = w.protocol, whole
	}
	for r.cost > maxFragments {
		r.drop(r.byAge.Front())
	}
	return whole != nil
}

func (w *partial) expired(now time.Time) bool {
	age := now.Sub(w.first).Abs()
	return age > fragmentLife || w.joined && age > repeatLife
}

func partialOf(e *list.Element) *partial { return e.Value.(*partial) }

// conflicts reports whether p overlaps a part with other bytes, and so belongs
// to another datagram.
func (w *partial) conflicts(p part) bool {
	return slices.ContainsFunc(w.parts, func(q part) bool {
		from, to := max(p.offset, q.offset), min(p.end(), q.end())
		return from < to && !bytes.Equal(p.data[from-p.offset:to-p.offset], q.data[from-q.offset:to-q.offset])
	})
}

// join returns the whole payload, or nil while a part is missing.
func (w *partial) join() []byte {
	covered := 0
	for i := 0; w.size > 0 && i < len(w.parts) && w.parts[i].offset <= covered; i++ {
		covered = max(covered, w.parts[i].end())
	}
	if w.size == 0 || covered < w.size {
		return nil
	}
	whole := make([]byte, w.size)
	for _, p := range w.parts {
		copy(whole[min(p.offset, w.size):], p.data)
	}
	return whole
}

func (r *reassembler) remove(e *list.Element) {
	w := partialOf(e)
	r.byAge.Remove(e)
	delete(r.pending, w.key)
	r.cost -= w.cost
}

func (r *reassembler) drop(e *list.Element) {
	if !partialOf(e).joined {
		r.dropped += len(partialOf(e).parts)
	}
	r.remove(e)
}

// lost gives up on what still waits, and returns the count of all parts dropped.
func (r *reassembler) lost() int {
	for r.byAge.Len() > 0 {
		r.drop(r.byAge.Front())
	}
	return r.dropped
}
