// Package deliver works out from records what each receiver was handed: every
// reliable bunch once and in order, whatever the loss, resends and grouping.
package deliver

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// Stream is one direction of one channel.
type Stream struct{ Conn, Side, Channel int }

// Bunch is a delivered bunch, and where it was seen. It owns its memory.
type Bunch struct {
	replay.Item
	Stream   Stream
	From     capture.Sender
	N, Frame int
	Time     time.Time
}

const (
	// maxEarly is how many bunches wait for a missing one. A receiver holds no
	// more, so past that it was the capture that lost it.
	maxEarly = 128
	// maxStreams bounds memory; past it all order is forgotten.
	maxStreams = 1 << 18
)

type order struct {
	last   int // the last sequence delivered, unwrapped
	newest int // the highest seen
	early  map[int]*Bunch
}

// Reader yields the bunches of a source of records in order of delivery.
type Reader struct {
	source  replay.Source
	game    *handshake.Game
	streams map[Stream]*order
	opened  map[int]bool // connections seen from their start
	ready   []*Bunch
	err     error
}

// NewReader returns a Reader of source.
func NewReader(source replay.Source, game *handshake.Game) *Reader {
	return &Reader{source: source, game: game, streams: map[Stream]*order{}, opened: map[int]bool{}}
}

// Next returns the next bunch, or the source's final error.
func (r *Reader) Next() (*Bunch, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return nil, r.err
		}
		var rec *replay.Record
		if rec, r.err = r.source.Next(); r.err == nil {
			r.add(rec)
		}
		if errors.Is(r.err, io.EOF) || len(r.streams) > maxStreams {
			r.flush()
		}
	}
	b := r.ready[0]
	r.ready[0], r.ready = nil, r.ready[1:]
	return b, nil
}

func (r *Reader) add(rec *replay.Record) {
	if rec.Duplicate || rec.Error != nil && !rec.Cut {
		return
	}
	for _, it := range rec.Items {
		if it.IsAck || it.Resend {
			continue
		}
		it.Data = bytes.Clone(it.Data)
		b := &Bunch{Item: it, Stream: Stream{rec.Conn, rec.Side(), it.Channel}, From: rec.From, N: rec.N, Frame: rec.Frame, Time: rec.Time}
		if it.OpensConnection() {
			r.opened[rec.Conn] = true
		}
		if !it.Reliable {
			r.ready = append(r.ready, b)
			continue
		}
		o := r.streams[b.Stream]
		if o == nil {
			if o = (&order{}); !r.opened[rec.Conn] || it.Seq > maxEarly {
				o.last, o.newest = it.Seq-1, it.Seq
			}
			r.streams[b.Stream] = o
		}
		r.place(o, b)
	}
}

func (r *Reader) place(o *order, b *Bunch) {
	seq := link.Unwrap(b.Seq, o.newest, replay.Layout(r.game, b.From).Sequences)
	o.newest = max(o.newest, seq)
	switch {
	case seq <= o.last: // its first sending came before the capture began
		r.ready = append(r.ready, b)
		return
	case seq == o.last+1:
		r.ready, o.last = append(r.ready, b), seq
	case o.early == nil:
		o.early = map[int]*Bunch{seq: b}
	default:
		o.early[seq] = b
	}
	r.drain(o, maxEarly)
}

// drain delivers what is next in line, and skips holes while more than keep bunches wait.
func (r *Reader) drain(o *order, keep int) {
	for len(o.early) > 0 {
		b := o.early[o.last+1]
		switch {
		case b != nil:
			r.ready, o.last = append(r.ready, b), o.last+1
			delete(o.early, o.last)
		case len(o.early) > keep:
			o.last = slices.Min(slices.Collect(maps.Keys(o.early))) - 1
		default:
			return
		}
	}
}

func (r *Reader) flush() {
	for _, s := range slices.SortedFunc(maps.Keys(r.streams), func(a, b Stream) int {
		return cmp.Or(a.Conn-b.Conn, a.Side-b.Side, a.Channel-b.Channel)
	}) {
		r.drain(r.streams[s], 0)
	}
	clear(r.streams)
	clear(r.opened)
}
