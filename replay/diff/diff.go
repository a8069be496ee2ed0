// Package diff compares two streams of records, by packets or by what was
// delivered. It aligns them first, so that a gap is one difference and not a
// thousand, and says of two payloads which bits slipped.
package diff

import (
	"errors"
	"slices"
	"strings"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
)

// Options changes what is compared. The zero value compares packets.
type Options struct {
	// ByMessages compares what each side delivered on each channel, ignoring
	// packet ids, acks, keep-alives, resends and grouping.
	ByMessages bool
	// Ignore lists keys of a record, such as "id" or "ack", and names of
	// message or actor fields, such as "NONCE". Case does not matter.
	Ignore []string
	// Limit is how many differences are described; the rest are only counted.
	// Zero describes all.
	Limit int
}

func (o *Options) ignores(key string) bool {
	return slices.ContainsFunc(o.Ignore, func(k string) bool {
		return strings.EqualFold(k, key) || key == "ack" && strings.EqualFold(k, "acks")
	})
}

// Result is the outcome of a comparison.
type Result struct {
	Compared    int          `json:"compared"` // packets or messages that were paired
	Count       int          `json:"count"`    // differences, described or not
	Differences []Difference `json:"differences"`
}

// Kind says how two streams differ at one place.
type Kind string

// The kinds of difference.
const (
	Changed Kind = "changed"
	Missing Kind = "missing" // a run that only want has
	Extra   Kind = "extra"   // a run that only got has
	Rest    Kind = "rest"    // the streams could not be aligned again
)

// Difference is one place where the streams differ.
type Difference struct {
	Kind   Kind    `json:"kind"`
	Want   *Place  `json:"want,omitempty"`
	Got    *Place  `json:"got,omitempty"`
	Count  int     `json:"count,omitempty"` // the length of a run
	Unit   string  `json:"unit"`            // "packet", "message" or "bunch"
	Fields []Field `json:"fields,omitempty"`
}

// Place is a packet of one stream; for a run, its first.
type Place struct {
	N     int    `json:"n"`
	Frame int    `json:"frame,omitempty"`
	Conn  int    `json:"conn"`
	From  string `json:"from,omitempty"`
	What  string `json:"what"` // the packet's id, or the message or bunch
}

// Field is one value that differs.
type Field struct {
	Bunch int    `json:"bunch,omitempty"` // counts a packet's bunches from 1
	Name  string `json:"name"`
	Want  string `json:"want"`
	Got   string `json:"got"`
	// Slips explains a difference in "data". It is empty if the payloads are unrelated.
	Slips []Slip `json:"slips,omitempty"`
}

// absent stands for the value of a field that one side lacks.
const absent = "(none)"

// comparison is the state that both modes share.
type comparison struct {
	Options
	game   *handshake.Game
	result Result
}

// Compare reads both streams to their ends. g is their dialect. If a stream
// fails, it returns what was found until then, with the error.
func Compare(want, got replay.Source, g *handshake.Game, opts Options) (*Result, error) {
	c := &comparison{Options: opts, game: g, result: Result{Differences: []Difference{}}}
	if opts.ByMessages {
		return &c.result, c.messages(want, got)
	}
	return &c.result, c.packets(want, got)
}

// Inputs opens two inputs and compares them. Records are compared as they were
// stored, and unless read names a profile, theirs is used for both sides.
func Inputs(want, got string, read replay.Options, opts Options) (*Result, error) {
	if want == "-" && got == "-" {
		return nil, errors.New("only one side can be standard input")
	}
	read.Stored = true
	w, err := replay.Open([]string{want}, read)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	g, err := replay.Open([]string{got}, read)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if w.HoldsRecords() && !g.HoldsRecords() {
		g.SetProfile(w.Profile())
	} else if g.HoldsRecords() && !w.HoldsRecords() {
		w.SetProfile(g.Profile())
	}
	return Compare(w, g, &w.Profile().Game, opts)
}

// wanted reports whether the next difference will be described.
func (c *comparison) wanted() bool { return c.Limit == 0 || c.result.Count < c.Limit }

func (c *comparison) report(d Difference) {
	if c.wanted() {
		c.result.Differences = append(c.result.Differences, d)
	}
	c.result.Count++
}
