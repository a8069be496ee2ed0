// Package report writes a capture as one self-contained HTML page. All decoding
// and wording is done here; the page's scripts only show it.
//
// A page holds what its filter selects and, of the rest, only which actors exist and their classes.
package report

import (
	"fmt"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// Past either limit a page would be too slow to open.
const (
	MaxPackets = 100_000
	maxFields  = 5_000_000
	lifeFields = 10 // that an actor counts as
)

// Filter says which connections, actors and fields a page may hold.
type Filter struct {
	Conn  func(number int) bool
	Actor func(conn int, a *world.Actor) bool
	Field func(*actor.Field) bool
}

// Page gathers a report.
type Page struct {
	Damage error // why the input could not be read to its end, if it could not

	title   string
	profile *profile.Profile
	filter  Filter
	checker *check.Checker
	tracer  replay.Tracer
	tally   render.Tally
	lines   render.Lines

	strings  interned[string] // not yet escaped
	shapes   interned[shape]
	packets  []packet
	conns    map[int]*conn
	findings findings
	actors   *actors

	start, now time.Time // of the first record, and of the last
	read, cut  int       // records, shown or not
	fields     int
	number     int  // of the last record
	restarts   bool // frame numbers do, as with several inputs
	withheld   bool // parts of some packets are
}

// New returns an empty page.
func New(title string, game *profile.Profile, filter Filter) *Page {
	p := &Page{title: title, profile: game, filter: filter, conns: map[int]*conn{}}
	p.checker = check.New(&game.Game, replay.DefaultMaxConns, p.found)
	p.actors = newActors(p)
	p.checker.Tap = p.actors.add
	return p
}

// Add takes every record of the input, and the part of it to show, which may be nil. If that
// has only some of the record's bunches or fields, positions says where its items stand in the whole.
func (p *Page) Add(whole, shown *record.Record, positions []int) error {
	if p.start.IsZero() {
		p.start = whole.Time
	}
	p.read++
	p.restarts = p.restarts || render.Number(whole) < p.number
	p.number, p.now = render.Number(whole), whole.Time
	if shown != nil {
		p.show(whole, shown, positions)
	}
	if len(p.packets) > MaxPackets || p.fields > maxFields {
		return fmt.Errorf("a report holds at most %d packets and %d fields; choose some with a filter: --conn, --frames, --channel, --from or --message", MaxPackets, maxFields)
	}
	if p.filter.Conn(whole.Conn) {
		p.checker.Add(whole)
	}
	return nil
}

// interned numbers values, so that the page holds each once.
type interned[T comparable] struct {
	list    []T
	numbers map[T]int32
}

func (in *interned[T]) number(value T) int32 {
	n, ok := in.numbers[value]
	if !ok {
		if in.numbers == nil {
			in.numbers = map[T]int32{}
		}
		n = int32(len(in.list))
		in.numbers[value], in.list = n, append(in.list, value)
	}
	return n
}
