// Package detect works out an unknown game's layout from its datagrams.
//
// It keeps every layout under which the packets end on their end bits, and then
// those under which they also make most sense: ids that count up, acks of ids
// that were sent, sequences in step, strings that close. All that are left tie,
// and are reported.
package detect

import (
	"cmp"
	"errors"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// Result is what the evidence says of a game.
type Result struct {
	Found     bool   `json:"found"`
	Flow      string `json:"flow,omitempty"`
	Sampled   int    `json:"sampled"`   // datagrams looked at
	Malformed int    `json:"malformed"` // of those, how many do not decode even so
	Strings   string `json:"strings,omitempty"`
	Control   string `json:"control,omitempty"`
	// Layouts all fit equally well. For each sender, the first is the one chosen.
	Layouts  []Layout `json:"layouts"`
	Ties     []string `json:"ties"` // what is undecided, and what would decide it
	Builtins []string `json:"builtins"`
	// Exhausted says that nothing was found, and that the search was not finished.
	Exhausted bool `json:"exhausted,omitempty"`
	// Packages is what the capture settles about the game's files, if they were given.
	Packages *Settled `json:"packages,omitempty"`

	ends [2]netip.AddrPort // of the flow
}

// Layout is a set of layouts: any bound within each range will do.
type Layout struct {
	From        string `json:"from,omitempty"` // only if the two directions differ
	PrefixBytes int    `json:"prefix_bytes"`
	PacketIDs   int    `json:"packet_ids"`
	Channels    Range  `json:"channels"`
	Sequences   Range  `json:"sequences"`
	MaxPacket   Range  `json:"max_packet"`
	BunchExtra  *Extra `json:"bunch_extra,omitempty"`
	AckExtra    *Extra `json:"ack_extra,omitempty"`

	extras extras
}

// Extra is a run of unknown bits in a header.
type Extra struct {
	Bits  int    `json:"bits"`
	After string `json:"after"`
}

func extraOf(e bunch.Extra) *Extra {
	if e.Bits == 0 {
		return nil
	}
	return &Extra{e.Bits, e.After.String()}
}

func (l *Layout) ranges() [3]Range { return [3]Range{l.Channels, l.Sequences, l.MaxPacket} }

// Detect samples source, whose flows must not have been filtered by any
// profile. port is the server's, or 0. If source fails, what came before is
// still used, and the error is returned with the result.
func Detect(source record.Source, port int) (*Result, error) {
	flows, err := collect(source, port)
	r := &Result{Layouts: []Layout{}, Ties: []string{}, Builtins: []string{}}
	var s searcher
	for i, f := range flows {
		if s.work > maxWork {
			break
		}
		r.Sampled += len(f.head)
		s.picky, s.limit = i > 0, min(s.work+maxFlowWork, maxWork)
		if r.fit(&s, f, samplesFor(f, flows)) {
			return r, errors.Join(err, r.nameBuiltins())
		}
	}
	r.Exhausted = s.exhausted
	return r, err
}

// method is a way to search.
type method func(ordered, all []sample) []box

// fit tries the likeliest explanations first: a connection's first packet, any
// start, unknown bits in the headers, and then that some packets are malformed.
func (r *Result) fit(s *searcher, f *flow, all []sample) bool {
	const fewest = 4 // samples, among which one may be malformed
	if len(f.head) == 0 {
		return false
	}
	builtIn := s.builtIn(f.head, all)
	opens := f.opens()
	attempt := func(anchored bool, search method) bool {
		s.anchored = anchored
		return (opens || !anchored) && r.fitWith(s, search, f.head, all)
	}
	several := len(all) >= fewest
	attempts := []func() bool{
		func() bool { return attempt(true, s.exact) },
		func() bool { return !several && len(builtIn) == 0 && r.fitExtras(s, f.head, all, true) },
		func() bool { return attempt(false, s.exact) },
		func() bool { return attempt(false, func(_, _ []sample) []box { return builtIn }) },
		func() bool { return several && r.fitExtras(s, f.head, all, true) },
		func() bool { return several && attempt(true, s.tolerant) },
		func() bool { return several && attempt(false, s.tolerant) },
		func() bool { return several && r.fitExtras(s, f.head, all, false) },
	}
	if !slices.ContainsFunc(attempts, func(try func() bool) bool { return try() }) {
		return false
	}
	r.Found, r.Flow, r.Sampled = true, f.String(), len(all)
	r.ends = f.ends
	r.weighConstantBit(s, f.head, all)
	r.explain()
	return true
}

// fitWith tries one layout for both directions, and then one for each.
func (r *Result) fitWith(s *searcher, search method, ordered, all []sample) bool {
	const fewAnswers = 8 // too few to tell a layout by themselves
	only := func(samples []sample, side int) []sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.side != side })
	}
	if both := search(ordered, all); len(both) > 0 {
		r.add(capture.Unknown, both, ordered)
		return true
	}
	client, server := only(ordered, 0), only(ordered, 1)
	if len(client) == 0 || len(server) == 0 {
		return false
	}
	ours := search(client, only(all, 0))
	if len(ours) == 0 {
		return false
	}
	var theirs []box
	if len(server) < fewAnswers {
		s.like = ours
		theirs = s.exact(server, only(all, 1))
		s.like = nil
	}
	if len(theirs) == 0 {
		theirs = search(server, only(all, 1))
	}
	if len(theirs) == 0 {
		return false
	}
	r.add(capture.Client, ours, client)
	r.add(capture.Server, theirs, server)
	return true
}

// builtIn returns the layouts of the built-in profiles that fit. They are the answer if the search cannot be finished.
func (s *searcher) builtIn(ordered, all []sample) (fitting []box) {
	for _, name := range profile.Builtins() {
		p, err := profile.Open(name, profile.Options{})
		if err != nil || p.Client.Layout != p.Server.Layout {
			continue
		}
		l := p.Client.Layout
		b := box{prefix: l.PrefixBytes, idBits: bits.Len(uint(l.PacketIDs - 1))}
		b.bounds = [3]Range{{l.Channels, l.Channels}, {l.Sequences, l.Sequences}, {l.MaxPacket, l.MaxPacket}}
		b.verdict = s.judge(&b, ordered)
		malformed := slices.ContainsFunc(all, func(x sample) bool { return s.packet.Decode(x.data, &l) != nil })
		if b.convincing() && !malformed && !slices.Contains(fitting, b) {
			fitting = append(fitting, b)
		}
	}
	return fitting
}

func (r *Result) add(from capture.Sender, boxes []box, samples []sample) {
	// Among ties, put first the one that is most like the known games.
	oddness := func(b box) int {
		const usualIDBits = 14
		n := 0
		for i, bound := range b.bounds {
			_, rank := roundest(bound, i)
			n += rank
		}
		if b.idBits != usualIDBits {
			n++
		}
		return n
	}
	slices.SortStableFunc(boxes, func(a, b box) int { return cmp.Or(oddness(a)-oddness(b), a.prefix-b.prefix) })
	for _, b := range boxes {
		r.Layouts = append(r.Layouts, Layout{
			From: from.String(), PrefixBytes: b.prefix, PacketIDs: 1 << b.idBits,
			Channels: b.bounds[channels], Sequences: b.bounds[sequences], MaxPacket: b.bounds[maxPacket],
			BunchExtra: extraOf(b.bunch), AckExtra: extraOf(b.ack), extras: b.extras,
		})
	}
	form, control := dialect(&boxes[0], samples)
	r.Strings, r.Control = cmp.Or(r.Strings, form), cmp.Or(r.Control, control)
	r.Malformed += boxes[0].failed
}

// roundest returns the bound in r that a programmer would most likely have
// written, and a rank that is lower for likelier ones.
func roundest(r Range, bound int) (value, rank int) {
	usual := [3]int{1023, 1024, 512}[bound]
	if r.holds(usual) {
		return usual, 0
	}
	for n := 1; n <= r.Max; n *= 2 {
		if r.holds(n) {
			return n, 1
		}
	}
	for i, unit := range []int{500, 100, 64, 10} {
		if n := r.Max / unit * unit; r.holds(n) {
			return n, 2 + i
		}
	}
	return r.Max, 6
}

func (r *Result) nameBuiltins() error {
	for _, name := range profile.Builtins() {
		p, err := profile.Open(name, profile.Options{})
		if err != nil {
			return err
		}
		fits := func(from capture.Sender) bool {
			want := replay.Layout(&p.Game, from)
			return (r.Strings == "" || r.Strings == want.Strings.String()) && slices.ContainsFunc(r.Layouts, func(l Layout) bool {
				return l.From != from.Peer().String() && l.extras == (extras{}) && l.PrefixBytes == want.PrefixBytes && l.PacketIDs == want.PacketIDs &&
					l.Channels.holds(want.Channels) && l.Sequences.holds(want.Sequences) && l.MaxPacket.holds(want.MaxPacket)
			})
		}
		if fits(capture.Client) && fits(capture.Server) && (r.Control == "" || (r.Control == "binary") == p.Codec.Binary) {
			r.Builtins = append(r.Builtins, name)
		}
	}
	return nil
}
