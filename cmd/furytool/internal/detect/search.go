package detect

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// The space that is searched. Packet ids are taken to be a power of two, and
// channel types to be 8, as in every game known.
const (
	maxPrefix    = 16
	minIDBits    = 8
	maxIDBits    = 32
	channelTypes = 8

	// The work allowed for one flow and for all, in fields read. These are counts
	// and not times, so that the answer is the same on every machine.
	maxFlowWork = 30_000_000
	maxWork     = 45_000_000
	decodeWork  = 10 // the cost of a decode, beyond its fields
)

// The three bounds that are searched as ranges, with the trace's name for the field under each.
const (
	channels = iota
	sequences
	maxPacket
)

var (
	boundNames = [3]string{"channels", "sequences", "max_packet"}
	fieldNames = [3]string{"channel", "seq", "bits"}
	fullRanges = [3]Range{{511, 8192}, {511, 8192}, {32, 1<<16 - 1}}
	scales     = [3]int{1, 1, 8} // a payload's length is under max_packet * 8
)

// Range is the bounds from Min to Max, both included.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

func (r Range) holds(n int) bool { return r.Min <= n && n <= r.Max }

// widths splits r where a value under the bound gains a bit.
func (r Range) widths() []Range {
	var parts []Range
	for low := r.Min; low <= r.Max; {
		high := min(r.Max, 1<<bits.Len(uint(low-1)))
		parts, low = append(parts, Range{low, high}), high+1
	}
	return parts
}

// extras are a layout's bits of unknown meaning.
type extras struct{ bunch, ack bunch.Extra }

// box is a set of layouts that read all the samples so far alike.
type box struct {
	prefix, idBits int
	bounds         [3]Range
	extras
	failed int
	verdict
}

func (b *box) layout() bunch.Layout {
	return bunch.Layout{
		PrefixBytes: b.prefix, PacketIDs: 1 << b.idBits, ChannelTypes: channelTypes,
		Channels: b.bounds[channels].Max, Sequences: b.bounds[sequences].Max, MaxPacket: b.bounds[maxPacket].Max,
		BunchExtra: b.bunch, AckExtra: b.ack,
	}
}

// searcher tries layouts with the one decoder. It decodes by the largest bounds
// of a box, and splits the box wherever a smaller bound would have left out a
// value's top bit; so it covers every bound without trying each.
type searcher struct {
	samples     []sample
	strict      int // how many of the first samples must decode
	work, limit int
	picky       bool // a few packets are worth a search only with an open or ids that count
	anchored    bool // the first sample must be a connection's first packet
	exhausted   bool // a search has run out of work
	extras      extras
	like        []box  // if set, only their layouts are tried, with any prefix
	first       []byte // the anchor of the current search, or nil
	found       []box
	packet      bunch.Packet
	trace       bitstream.Trace
}

// exact returns the boxes that best fit all the samples, merged, or nil. ordered
// is a run of one flow's datagrams, whose counters can be judged.
func (s *searcher) exact(ordered, all []sample) []box {
	s.samples, s.strict = slices.Clone(all), len(all)
	slices.SortStableFunc(s.samples, bySize) // so that wrong layouts fail before they split
	return s.search(ordered)
}

func bySize(a, b sample) int { return len(a.data) - len(b.data) }

// tolerant is exact, with up to one sample in four malformed. Forgiving every
// box its first failures would multiply them without end; so, as in RANSAC, a few
// samples are drawn that must fit, and that is tried several times.
func (s *searcher) tolerant(ordered, all []sample) (best []box) {
	const drawn, draws, enough = 6, 10, 3
	dice, limit := rand.New(rand.NewPCG(1, 1)), s.limit
	defer func() { s.limit = limit }()
	for i, successes := 0, 0; i < draws && successes < enough && s.work <= limit; i++ {
		s.samples, s.strict, s.limit = slices.Clone(all), min(drawn, len(all)/2), min(limit, s.work+maxFlowWork/4)
		shuffle := func(part []sample) { dice.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] }) }
		shuffle(s.samples)
		if i%2 == 0 {
			// Small packets are quick to refute, and those of different sizes are not all keep-alives.
			slices.SortStableFunc(s.samples, bySize)
			sizes := 0
			for j := 0; j < len(all) && sizes < 2*drawn; j++ {
				if sizes == 0 || bySize(s.samples[j], s.samples[sizes-1]) != 0 {
					s.samples[sizes], s.samples[j] = s.samples[j], s.samples[sizes]
					sizes++
				}
			}
			shuffle(s.samples[:sizes])
			shuffle(s.samples[s.strict:])
		}
		slices.SortStableFunc(s.samples[:s.strict], bySize)
		if boxes := s.search(ordered); len(boxes) > 0 {
			successes++
			if best == nil || boxes[0].rank() < best[0].rank() {
				best = boxes
			}
		}
	}
	return best
}

func (s *searcher) search(ordered []sample) []box {
	s.work, s.found = s.work+len(s.samples), nil
	s.first = nil
	if s.anchored && ordered[0].side == 0 {
		s.first = ordered[0].data
	}
	for prefix := 0; prefix <= maxPrefix; prefix++ {
		s.tryPrefix(ordered, prefix)
	}
	s.exhausted = s.exhausted || s.work > s.limit
	var best []box
	for _, b := range s.found {
		if s.work > s.limit {
			return nil // a partial list of ties would be a false promise
		}
		b.verdict = s.judge(&b, ordered)
		if !b.convincing() && (s.like == nil || b.oddities > 0) {
			continue
		}
		if len(best) > 0 && b.rank() < best[0].rank() {
			best = best[:0]
		}
		if len(best) == 0 || b.rank() == best[0].rank() {
			best = append(best, b)
		}
	}
	return fitSizes(merge(best), s.samples)
}

func (s *searcher) tryPrefix(ordered []sample, prefix int) {
	for _, b := range s.like {
		s.tryWithin(box{prefix: prefix, idBits: b.idBits, extras: b.extras}, &b, 0)
	}
	for idBits := minIDBits; idBits <= maxIDBits && s.like == nil; idBits++ {
		b := box{prefix: prefix, idBits: idBits, extras: s.extras}
		if s.first != nil && startsWithOpen(s.first, prefix, idBits, s.extras) || s.first == nil && s.worthTrying(ordered, prefix, idBits) {
			s.tryWithin(b, &box{bounds: fullRanges}, 0)
		}
	}
}

// tryAnchored goes on with the parts of b in which the anchor starts with a client's
// first bunch. Until that is known its payload is not looked at, since under a wrong
// length it would read as more bunches, each of which splits the box again.
func (s *searcher) tryAnchored(b box) {
	l := b.layout()
	s.trace.Spans = s.trace.Spans[:0]
	_ = s.packet.DecodeTrace(s.first, &l, &s.trace) // only its first bunch counts here
	s.work += decodeWork + len(s.trace.Spans)
	header := slices.IndexFunc(s.trace.Spans, func(span bitstream.Span) bool { return span.Name == fieldNames[maxPacket] })
	items := s.packet.Items
	fits := len(items) > 0 && items[0].OpensConnection() && items[0].Seq == 1 && items[0].Type == bunch.Control &&
		(len(items) == 1 || isText(&items[0].Bunch, bitstream.Int32) || isText(&items[0].Bunch, bitstream.Compact))
	if header < 0 {
		header = len(s.trace.Spans) - 1
	}
	for _, lower := range b.split(s.trace.Spans[:header+1]) {
		s.tryAnchored(lower)
	}
	if fits {
		s.try(b, 0)
	}
}

// tryWithin tries each combination of the widths that some bounds allow.
func (s *searcher) tryWithin(b box, within *box, bound int) {
	switch {
	case bound < len(b.bounds):
	case s.first != nil:
		s.tryAnchored(b)
		return
	default:
		s.try(b, 0)
		return
	}
	for _, r := range within.bounds[bound].widths() {
		b.bounds[bound] = r
		s.tryWithin(b, within, bound+1)
	}
}

func (s *searcher) try(b box, next int) {
	for next < len(s.samples) {
		if s.work > s.limit {
			return
		}
		l := b.layout()
		s.trace.Spans = s.trace.Spans[:0]
		err := s.packet.DecodeTrace(s.samples[next].data, &l, &s.trace)
		s.work += decodeWork + len(s.trace.Spans)
		for _, lower := range b.split(s.trace.Spans) {
			s.try(lower, next)
		}
		next++
		if err == nil {
			continue
		}
		// While few have been seen, a run of malformed ones gets some slack.
		b.failed++
		if next <= s.strict || b.failed > min(2+next/4, len(s.samples)/4) {
			return
		}
	}
	s.found = append(s.found, b)
}

// split narrows b at each field that its layouts would read differently, and
// returns the parts cut off.
func (b *box) split(spans []bitstream.Span) (parts []box) {
	for _, span := range spans {
		i := slices.Index(fieldNames[:], span.Name)
		if i < 0 {
			continue
		}
		r := &b.bounds[i]
		top := 1 << (bits.Len(uint(r.Max*scales[i]-1)) - 1)
		// Only a bound above this one has the top bit on the wire.
		if edge := (int(span.Value) | top) / scales[i]; r.Min <= edge && edge < r.Max {
			lower := *b
			lower.bounds[i].Max, r.Min = edge, edge+1
			parts = append(parts, lower)
		}
	}
	return parts
}

// merge joins boxes that differ only by neighbouring ranges of one bound.
func merge(boxes []box) []box {
	for before := -1; before != len(boxes); {
		before = len(boxes)
		for i := range 3 {
			others := func(a, b box) int {
				x, y := a.bounds[(i+1)%3], b.bounds[(i+1)%3]
				u, v := a.bounds[(i+2)%3], b.bounds[(i+2)%3]
				return cmp.Or(a.prefix-b.prefix, a.idBits-b.idBits, x.Min-y.Min, x.Max-y.Max, u.Min-v.Min, u.Max-v.Max)
			}
			slices.SortFunc(boxes, func(a, b box) int { return cmp.Or(others(a, b), a.bounds[i].Min-b.bounds[i].Min) })
			joined := boxes[:0]
			for _, b := range boxes {
				if n := len(joined) - 1; n >= 0 && others(joined[n], b) == 0 && joined[n].bounds[i].Max+1 == b.bounds[i].Min {
					joined[n].bounds[i].Max = b.bounds[i].Max
				} else {
					joined = append(joined, b)
				}
			}
			boxes = joined
		}
	}
	return boxes
}

// fitSizes rules out each max_packet that is below the largest datagram, unless
// that rules out them all.
func fitSizes(boxes []box, samples []sample) []box {
	var fitting []box
	for _, b := range boxes {
		var p bunch.Packet
		l, r := b.layout(), &b.bounds[maxPacket]
		for _, s := range samples {
			if size := len(s.data) - b.prefix; size > r.Min && p.Decode(s.data, &l) == nil {
				r.Min = size
			}
		}
		if r.Min <= r.Max {
			fitting = append(fitting, b)
		}
	}
	if fitting == nil {
		return boxes
	}
	return fitting
}
