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
	"slices"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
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
}

// Layout is a set of layouts: any bound within each range will do.
type Layout struct {
	From        string `json:"from,omitempty"` // only if the two directions differ
	PrefixBytes int    `json:"prefix_bytes"`
	PacketIDs   int    `json:"packet_ids"`
	Channels    Range  `json:"channels"`
	Sequences   Range  `json:"sequences"`
	MaxPacket   Range  `json:"max_packet"`
}

func (l *Layout) ranges() [3]Range { return [3]Range{l.Channels, l.Sequences, l.MaxPacket} }

// Detect samples source, whose flows must not have been filtered by any
// profile. port is the server's, or 0. If source fails, what came before is
// still used, and the error is returned with the result.
func Detect(source replay.Source, port int) (*Result, error) {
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
	return r, err
}

// fit tries one layout for both directions and then one for each, first with
// every packet well-formed and then without.
func (r *Result) fit(s *searcher, f *flow, all []sample) bool {
	only := func(samples []sample, side int) []sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.side != side })
	}
	const fewest = 4 // samples, among which one may be malformed
	searches := []func(ordered, all []sample) []box{s.exact}
	if len(all) >= fewest {
		searches = append(searches, s.tolerant)
	}
	for _, search := range searches {
		if boxes := search(f.head, all); len(boxes) > 0 {
			r.add(capture.Unknown, boxes, f.head)
		} else if client, server := only(f.head, 0), only(f.head, 1); len(client) > 0 && len(server) > 0 {
			if ours := search(client, only(all, 0)); len(ours) > 0 {
				if theirs := search(server, only(all, 1)); len(theirs) > 0 {
					r.add(capture.Client, ours, client)
					r.add(capture.Server, theirs, server)
				}
			}
		}
		if len(r.Layouts) > 0 {
			r.Found, r.Flow, r.Sampled = true, f.String(), len(all)
			r.explain()
			return true
		}
	}
	return false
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
		r.Layouts = append(r.Layouts, Layout{from.String(), b.prefix, 1 << b.idBits, b.bounds[channels], b.bounds[sequences], b.bounds[maxPacket]})
	}
	form, control := dialect(&boxes[0], samples)
	r.Strings, r.Control = cmp.Or(r.Strings, form), cmp.Or(r.Control, control)
	r.Malformed += boxes[0].failed
}

// roundest returns the bound in r that a programmer would most likely have
// written, and a rank that is lower for likelier ones.
func roundest(r Range, bound int) (value, rank int) {
	if usual := [3]int{1023, 1024, 512}[bound]; r.holds(usual) {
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
		p, err := profile.Load(name)
		if err != nil {
			return err
		}
		fits := func(from capture.Sender) bool {
			want := replay.Layout(&p.Game, from)
			return (r.Strings == "" || r.Strings == want.Strings.String()) && slices.ContainsFunc(r.Layouts, func(l Layout) bool {
				return l.From != from.Peer().String() && l.PrefixBytes == want.PrefixBytes && l.PacketIDs == want.PacketIDs &&
					l.Channels.holds(want.Channels) && l.Sequences.holds(want.Sequences) && l.MaxPacket.holds(want.MaxPacket)
			})
		}
		if fits(capture.Client) && fits(capture.Server) && (r.Control == "" || (r.Control == "binary") == p.Codec.Binary) {
			r.Builtins = append(r.Builtins, name)
		}
	}
	return nil
}
