package scrub

import (
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

// File says what became of a download. It is kept whole only if it is a package that the server
// announced, and so gives to anyone, and holds no private value. Otherwise zeros take its place.
type File struct {
	Conn int    `json:"conn"`
	Name string `json:"name"`
	Kept bool   `json:"kept"`

	tail []byte // what a match may have begun in
}

// media is what is known of the downloads of an input.
type media struct {
	underWay map[*transfer.Progress]*File
	byBunch  map[bunchKey]*File
}

// judgeFile searches the next part of a download.
func (s *Scrubber) judgeFile(d *replay.Delivery) {
	if len(d.FileBytes) == 0 && (d.Side == link.Client || d.Item.Bits == 0) {
		return
	}
	f := s.underWay[d.File]
	if f == nil {
		f = &File{Conn: d.Conn, Name: d.File.Label(), Kept: d.File.Name != ""}
		s.underWay[d.File], s.report.Files = f, append(s.report.Files, f)
	}
	s.byBunch[keyOf(d.Conn, &d.Item.Bunch)] = f
	f.tail = append(f.tail, d.Item.Data...)
	found, pending := s.values.patterns.find(nil, bits{f.tail, 8 * len(f.tail)})
	f.Kept = f.Kept && !slices.ContainsFunc(found, func(m match[*pattern]) bool { return m.start%8 == 0 || !isBrief(m) })
	f.tail = slices.Clone(f.tail[pending/8:])
	if d.File.Closed {
		delete(s.underWay, d.File)
	}
}

func (s *Scrubber) keepsFile(r *record.Record, p payload) bool {
	f := s.byBunch[keyOf(r.Conn, &p.Bunch)]
	return p.Life.Type == bunch.File && f != nil && f.Kept
}

// blankMedia reports whether a payload is a part of a file or of a voice, and zeroes it unless that is kept.
func (s *Scrubber) blankMedia(r *record.Record, p payload, out bits) bool {
	if !isMedia(p.Item, p.Life.Type, r.Sender()) {
		return false
	}
	if !s.keepsFile(r, p) {
		s.report.Blanked += p.Bits
		for bit := 0; bit < p.Bits; bit += 64 {
			out.put(p.start+bit, 0, min(64, p.Bits-bit))
		}
	}
	return true
}

// isMedia reports whether a bunch holds a part of a file, or of someone's voice. A request for a file is neither.
func isMedia(it *record.Item, kind bunch.ChannelType, from link.Side) bool {
	return kind == bunch.Voice || kind == bunch.File && (!it.Open || from != link.Client || transfer.ID(&it.Bunch) == "")
}
