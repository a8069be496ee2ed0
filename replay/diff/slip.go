package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/words"
)

// SlipKind says what happened to a run of bits.
type SlipKind string

// The kinds of slip.
const (
	Inserted SlipKind = "inserted"
	Deleted  SlipKind = "deleted"
	Altered  SlipKind = "changed"
)

// Slip is one edit that turns the wanted payload into the one got. Its offsets
// count the wanted payload's bits.
type Slip struct {
	Kind SlipKind `json:"kind"`
	Bit  int      `json:"bit"`
	Len  int      `json:"len"`
	// Where bits repeat, the same edit anywhere from First to Last gives the same payload.
	First int    `json:"first"`
	Last  int    `json:"last"`
	Match int    `json:"match"`           // bits that agree after it, up to the next slip or the end
	Final bool   `json:"final,omitempty"` // no slip follows
	Field string `json:"field,omitempty"` // where Bit is among the fields that are understood
}

// String describes the slip in a sentence.
func (s Slip) String() string {
	text := fmt.Sprintf("%s %s at payload bit %d", words.Count(s.Len, "bit"), s.Kind, s.Bit)
	switch {
	case s.Match == 0:
	case s.Final:
		text += fmt.Sprintf("; the remaining %d match", s.Match)
	default:
		text += fmt.Sprintf("; the next %d match", s.Match)
	}
	if s.Field != "" {
		text += " (" + s.Field + ")"
	}
	if s.First != s.Last {
		text += fmt.Sprintf("; the place is ambiguous: any of bits %d to %d gives the same payload", s.First, s.Last)
	}
	return text
}

// spans returns the fields of a payload, as far as the profile knows them. An error only means that fewer can be named.
func (c *comparison) spans(it spelt, from capture.Sender) []bitstream.Span {
	var t bitstream.Trace
	r, l, codec := it.Payload(), replay.Layout(c.game, from), c.codec
	r.SetTrace(&t)
	if codec == nil && c.game.Catalog.Library == nil {
		codec = c.game.Catalog.Codec(nil, 0)
	}
	switch {
	case it.IsControl():
		_, _ = c.game.Codec.Decode(nil, &r, l.Strings)
	case codec == nil, it.HasType() && it.Type != bunch.Actor:
	case it.Actor != nil && it.Actor.Class != "":
		_, _ = codec.Read(&r, &it.Bunch, codec.Class(it.Actor.Class), l, new(actor.Store))
	default:
		_, _ = codec.Read(&r, &it.Bunch, codec.OnChannel(it.Channel), l, new(actor.Store))
	}
	return t.Spans
}

func unpack(r bitstream.Reader) []byte {
	bits := make([]byte, r.Left())
	for i := range bits {
		bits[i] = byte(r.Bits("", 1))
	}
	return bits
}

// findSlips explains got as a few edits of want, or returns nil if that would
// be no simpler than spelling got out.
func findSlips(wantBits, gotBits bitstream.Reader, fields []bitstream.Span) []Slip {
	want, got := unpack(wantBits), unpack(gotBits)
	edits := editScript(want, got)
	slips := make([]Slip, len(edits))
	floor := 0
	for i, e := range edits {
		ceiling := len(want)
		if i+1 < len(edits) {
			ceiling = edits[i+1].want
		}
		s := Slip{Kind: e.kind, Len: e.len, Final: i+1 == len(edits), First: e.want, Last: e.want}
		// An insertion or a deletion slides for as long as the bit that leaves it equals the one that enters.
		bits, at := e.run(want, got)
		if e.kind != Altered {
			for k := at - 1; s.First > floor && k >= 0 && bits[k] == bits[k+e.len]; k-- {
				s.First--
			}
			for k := at; s.Last+e.taken() < ceiling && k+e.len < len(bits) && bits[k] == bits[k+e.len]; k++ {
				s.Last++
			}
		}
		s.Bit = likeliest(s.First, s.Last, fields)
		s.Field = locate(s, fields)
		floor = s.Bit + e.taken()
		if i > 0 {
			slips[i-1].Match -= len(want) - s.Bit
		}
		s.Match = len(want) - floor
		slips[i] = s
	}
	if len(slips) == 0 {
		return nil
	}
	return slips
}

// likeliest picks among equal places. Encoders slip between fields, and most of
// all between whole values.
func likeliest(first, last int, fields []bitstream.Span) int {
	best := -1
	for i, f := range fields {
		if end := f.Bit + f.Len; end >= first && end <= last {
			if i+1 == len(fields) || fields[i+1].Group != f.Group {
				return end
			}
			if best < 0 {
				best = end
			}
		}
	}
	return max(best, first)
}

func locate(s Slip, fields []bitstream.Span) string {
	name := func(i int) string { return strings.TrimPrefix(fields[i].Group+"/"+fields[i].Name, "/") }
	in := slices.IndexFunc(fields, func(f bitstream.Span) bool { return s.Bit >= f.Bit && s.Bit < f.Bit+f.Len })
	after := slices.IndexFunc(fields, func(f bitstream.Span) bool { return s.Bit == f.Bit+f.Len })
	switch {
	case in >= 0 && after >= 0 && s.Kind == Inserted:
		return "after " + name(after) + ", before " + name(in)
	case in >= 0:
		return "in " + name(in)
	case after >= 0:
		return "after " + name(after)
	}
	return ""
}
