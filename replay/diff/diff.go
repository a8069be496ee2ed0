// Package diff compares two streams of records, by packets or by what was
// delivered. It aligns them first, so that a gap is one difference and not a
// thousand, and says of two payloads which bits slipped.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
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
	Compared    int          `json:"compared"` // packets or bunches that were paired
	Count       int          `json:"count"`    // differences, described or not
	Differences []Difference `json:"differences"`
	// Groups count the differences in each field of a class, described or not.
	Groups []Group `json:"groups,omitempty"`
}

// Group is the differences in one field of one class.
type Group struct {
	Class string `json:"class"`
	Field string `json:"field"`
	Count int    `json:"count"`
	First int    `json:"first"` // the packet of want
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
	// Class, Channel and Field say what Name is, in an actor whose class is known.
	Class   string `json:"class,omitempty"`
	Channel int    `json:"channel,omitempty"`
	Field   string `json:"field,omitempty"`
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
	err    error

	kept    []*Difference
	sorts   bool          // differences are not found in order of packet
	at      int           // the wanted packet being compared
	groups  map[Group]int // their positions in result
	lastIDs replay.Table[[2]lastID]

	codec             *actor.Codec // of the last actor that was decoded afresh
	wantJSON, gotJSON []byte
}

// Compare reads both streams to their ends. g is their dialect. If a stream
// fails, it returns what was found until then, with the error.
func Compare(want, got record.Source, g *handshake.Game, opts Options) (*Result, error) {
	c := &comparison{Options: opts, game: g, result: Result{Differences: []Difference{}}}
	compare := c.packets
	if opts.ByMessages {
		compare = c.messages
	}
	err := compare(want, got)
	for _, d := range c.kept {
		c.result.Differences = append(c.result.Differences, *d)
	}
	return &c.result, err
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
	result, err := Compare(w, g, &w.Profile().Game, opts)
	if _, ok := errors.AsType[*storedError](err); ok {
		err = fmt.Errorf("%s, or %s: %w", want, got, err)
	}
	return result, err
}

// wanted reports whether a difference at the packet being compared will be described.
func (c *comparison) wanted() bool {
	return c.Limit == 0 || len(c.kept) < c.Limit || c.sorts && c.at < c.kept[c.Limit-1].packet()
}

func (d *Difference) packet() int { return cmp.Or(d.Want, d.Got).N }

// report counts d, and keeps it if it is among the first.
func (c *comparison) report(d Difference) *Difference {
	c.result.Count++
	c.group(&d)
	i := len(c.kept)
	if c.sorts {
		i = sort.Search(i, func(i int) bool { return c.kept[i].packet() > d.packet() })
	}
	c.kept = slices.Insert(c.kept, i, &d)
	if c.Limit > 0 {
		c.kept = c.kept[:min(len(c.kept), c.Limit)]
	}
	return &d
}

// likeness returns what d has in common with others, if it is about an actor's field.
func (d *Difference) likeness() (Group, bool) {
	i := slices.IndexFunc(d.Fields, func(f Field) bool { return f.Class != "" })
	if i < 0 {
		return Group{}, false
	}
	name := d.Fields[i].Field
	end := strings.IndexAny(name+".", ".['")
	return Group{Class: d.Fields[i].Class, Field: name[:end]}, true
}

func (c *comparison) group(d *Difference) {
	const maxGroups = 1000
	like, ok := d.likeness()
	i, known := c.groups[like]
	if !ok || !known && len(c.groups) == maxGroups {
		return
	}
	if !known {
		if c.groups == nil {
			c.groups = map[Group]int{}
		}
		i = len(c.groups)
		c.groups[like] = i
		like.First = d.packet()
		c.result.Groups = append(c.result.Groups, like)
	}
	c.result.Groups[i].Count++
}
