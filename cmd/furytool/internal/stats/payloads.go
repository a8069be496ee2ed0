package stats

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"

	"github.com/furytool/furytool/replay/record"
)

// Payload is a payload that came more than once, resends aside. In a large
// capture Count may fall short of the truth, and never exceeds it.
type Payload struct {
	Channel int    `json:"channel"`
	Bits    int    `json:"bits"`
	Data    string `json:"data"` // at most its first 64 bytes
	Count   int    `json:"count"`
}

const (
	payloadSets  = 1 << 10
	payloadWays  = 2
	keptBytes    = 64
	shownRepeats = 10
)

// payloadCounter finds the commonest payloads in fixed memory: each set of slots
// is a small Misra-Gries summary, where strangers wear down those that are not repeated.
type payloadCounter struct {
	slots  [payloadSets][payloadWays]slot
	sample [payloadSets][payloadWays]sample
}

type slot struct {
	hash          uint64
	weight, count int32
}

// sample is filled at a payload's second sighting, so most payloads are never copied.
type sample struct {
	channel, bits int
	data          []byte
}

// hash is fixed, unlike maphash's, so that equal inputs give equal reports.
func hash(it *record.Item) uint64 {
	const odd = 0x9e3779b97f4a7c15
	mix := func(h, v uint64) uint64 {
		high, low := bits.Mul64(h^v, odd)
		return high ^ low
	}
	h, b := mix(odd, uint64(it.Channel)<<32|uint64(it.Bits)), it.Data
	if len(b) < 8 {
		var padded [8]byte
		copy(padded[:], b)
		b = padded[:]
	}
	for at := 0; at < len(b)-8; at += 8 {
		h = mix(h, binary.LittleEndian.Uint64(b[at:]))
	}
	return mix(h, binary.LittleEndian.Uint64(b[len(b)-8:]))
}

func (p *payloadCounter) add(it *record.Item) {
	h := hash(it)
	set, weakest := &p.slots[h%payloadSets], 0
	for i := range set {
		s := &set[i]
		if s.hash == h && s.count > 0 {
			s.weight++
			s.count++
			if s.count == 2 {
				kept := &p.sample[h%payloadSets][i]
				*kept = sample{it.Channel, it.Bits, append(kept.data[:0], it.Data[:min(len(it.Data), keptBytes)]...)}
			}
			return
		}
		if s.weight < set[weakest].weight {
			weakest = i
		}
	}
	if s := &set[weakest]; s.weight > 1 {
		s.weight--
	} else {
		*s = slot{hash: h, weight: 1, count: 1}
	}
}

func (p *payloadCounter) top() []Payload {
	found := []Payload{}
	for set := range p.slots {
		for way, s := range p.slots[set] {
			kept := p.sample[set][way]
			if s.count > 1 {
				found = append(found, Payload{kept.channel, kept.bits, hex.EncodeToString(kept.data), int(s.count)})
			}
		}
	}
	slices.SortFunc(found, func(a, b Payload) int {
		return cmp.Or(b.Count-a.Count, a.Channel-b.Channel, cmp.Compare(a.Data, b.Data))
	})
	return found[:min(len(found), shownRepeats)]
}
