package scrub

import (
	"hash/maphash"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
)

// bunchKey is the same for every copy of a bunch, in every pass.
type bunchKey struct {
	conn, channel, seq, bits int
	payload                  uint64 // its hash
}

var seed = maphash.MakeSeed()

func keyOf(conn int, b *bunch.Bunch) bunchKey {
	return bunchKey{conn, b.Channel, b.Seq, b.Bits, maphash.Bytes(seed, b.Data)}
}

// piece says at which bit of a window a bunch's payload starts. That is negative where its start has been left behind.
type piece struct {
	key bunchKey
	at  int
}

// window is the end of what one end has sent on a channel, with the payloads joined.
type window struct {
	bits
	pieces     []piece
	understood bool // the last piece was read to its end
}

type lane struct {
	side     link.Side
	channel  int
	reliable bool
}

// joiner joins the payloads of each channel, in the order of delivery, since a value may be split between bunches.
type joiner struct {
	conns   replay.Table[map[lane]*window]
	scratch bitstream.Writer
}

// add puts a delivered payload at the end of its window. look returns the bit from which that is to be kept.
func (j *joiner) add(d *replay.Delivery, look func(w *window, seam int) int) {
	if d.Kind == replay.Ended {
		j.conns.Remove(d.Conn)
	}
	if d.Kind != replay.Bunch || d.Item.Bits == 0 {
		return
	}
	lanes := j.conns.Get(d.Conn)
	if *lanes == nil {
		*lanes = map[lane]*window{}
	}
	key := lane{d.Side, d.Item.Channel, d.Item.Reliable}
	w := (*lanes)[key]
	if w == nil {
		w = new(window)
		(*lanes)[key] = w
	}
	seam := w.n
	j.scratch = bitstream.NewWriter(j.scratch.Bytes()[:0])
	j.scratch.Data("", w.data, w.n)
	j.scratch.Data("", d.Item.Data, d.Item.Bits)
	kept := w.data[:0]
	w.bits = bits{j.scratch.Bytes(), j.scratch.Len()}
	w.pieces = append(w.pieces, piece{keyOf(d.Conn, &d.Item.Bunch), seam})
	from := look(w, seam)
	rest := bitstream.NewReader(w.data, w.n)
	rest.Skip("", from)
	w.bits = bits{rest.AppendBits(kept, "", w.n-from), w.n - from}
	for i := range w.pieces {
		w.pieces[i].at -= from
	}
	w.pieces = slices.DeleteFunc(w.pieces, func(p piece) bool { return p.at+p.key.bits <= 0 })
}

// seam is the start of a bunch, by its record's count and its place there.
type seam struct{ n, index int }

// crossing returns the matches in a window that lie across its newest seam, and the bit from which to keep it.
func (s *Scrubber) crossing(w *window, seam int) ([]match[*pattern], int) {
	found, pending := s.values.patterns.find(nil, w.bits)
	return slices.DeleteFunc(found, func(m match[*pattern]) bool { return m.start >= seam || m.end <= seam }), pending
}

// mend notes the edits that each bunch needs for the values that are split. A short one is
// left where a bunch on either side is understood there, since it then lies over a length or a handle.
func (s *Scrubber) mend(d *replay.Delivery) {
	if d.File != nil {
		s.judgeFile(d)
	}
	s.joiner.add(d, func(w *window, at int) int {
		found, pending := s.crossing(w, at)
		understood := w.understood || unreadBits(d.Item) < d.Item.Bits
		w.understood = unreadBits(d.Item) == 0
		for _, m := range found {
			var why Reason
			switch {
			case isMedia(d.Item, d.Life.Type, d.Side):
				why = InFile // or it is dropped
			case s.inVocabulary(m, w.bits):
				why = InWord
			case understood && isBrief(m):
				why = OverHeader
			default:
				s.split(editFor(m, w.bits), w)
				continue
			}
			s.seams[seam{d.N, d.Index}] = why
		}
		return pending
	})
}

// split gives each bunch of a window its part of an edit.
func (s *Scrubber) split(whole edit, w *window) {
	whole.of.Count++
	for _, p := range w.pieces {
		if p.at < whole.end() && whole.bit < p.at+p.key.bits {
			s.mended[p.key] = append(s.mended[p.key], edit{whole.bit - p.at, whole.put, whole.of})
		}
	}
}
