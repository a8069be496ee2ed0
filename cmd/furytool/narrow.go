package main

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

// eachKept calls do with each record that the filter keeps, narrowed to the bunches and fields that match.
func (j *job) eachKept(f *filter, do func(*record.Record) error) error {
	return j.eachJudged(f, func(_, kept *record.Record, _ []int) error {
		if kept == nil {
			return nil
		}
		return do(kept)
	})
}

// eachJudged calls do with every record, and with what the filter keeps of it, which may be nil. If
// that is narrowed, positions says where each of its items stands in the whole.
func (j *job) eachJudged(f *filter, do func(whole, kept *record.Record, positions []int) error) error {
	pass := func(r *record.Record, actorOf func(item int) int) error {
		switch {
		case !f.keeps(r):
			return do(r, nil, nil)
		case f.narrows():
			kept, positions := f.narrow(r, actorOf)
			return do(r, kept, positions)
		}
		return do(r, r, nil)
	}
	defer f.reviewMessages(j)
	if f.actors == nil {
		return j.each(func(r *record.Record) error { return pass(r, nil) })
	}
	return j.eachWithActors(pass)
}

// eachWithActors calls do with each record, and a way to find the number of the actor that
// an item is for. That is known only once it is delivered, so records may be held for a while.
func (j *job) eachWithActors(do func(r *record.Record, actorOf func(item int) int) error) error {
	const maxHeld = 1 << 13
	type place struct{ n, item int }
	var (
		follower lives.Follower
		held     []*record.Record
		numbers  = map[place]int{}
	)
	sequencer := replay.NewSequencer(&j.in.Profile().Game, func(d *replay.Delivery) {
		if d.Kind == replay.Ended && len(held) > 0 {
			return // the held records may still ask who is on a channel
		}
		if a := follower.Add(d); a != nil && len(held) > 0 && d.N >= held[0].N {
			numbers[place{d.N, d.Index}] = a.Number
		}
	})
	release := func(keep int) error {
		for ; len(held) > keep; held = held[1:] {
			r := held[0]
			err := do(r, func(item int) int {
				number, delivered := numbers[place{r.N, item}]
				if a := follower.On(r.Conn, r.Items[item].Channel); !delivered && a != nil { // a resend, or one that still waits
					return a.Number
				}
				return number
			})
			for item := range r.Items {
				delete(numbers, place{r.N, item})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := j.each(func(r *record.Record) error {
		held = append(held, r.Clone())
		sequencer.Add(r)
		if sequencer.Waiting() {
			return release(maxHeld)
		}
		return release(0)
	})
	sequencer.Finish()
	releaseErr := release(0)
	if err == nil {
		return releaseErr
	}
	return err
}

// narrows reports whether the filter picks parts of packets.
func (f *filter) narrows() bool { return f.classes != nil || f.fields != nil || f.actors != nil }

// narrow returns a copy of r with only the bunches and fields that match, or nil if none does, and those bunches' positions in r.
func (f *filter) narrow(r *record.Record, actorOf func(item int) int) (*record.Record, []int) {
	var (
		items     []record.Item
		positions []int
	)
	for i := range r.Items {
		it := r.Items[i]
		if it.IsControl() || !f.keepsItem(&it) || !f.keepsClass(it.Class) || f.actors != nil && !f.actors.holds(actorOf(i)) {
			continue
		}
		if f.fields != nil && !f.narrowFields(&it) {
			continue
		}
		items, positions = append(items, it), append(positions, i)
	}
	if items == nil {
		return nil, nil
	}
	narrowed := *r
	narrowed.Items = items
	narrowed.Spans = nil
	for _, s := range r.Spans {
		if i, kept := slices.BinarySearch(positions, s.Item); kept && (f.fields == nil || !s.Payload || f.keepsPath(s.Path)) {
			s.Item = i
			narrowed.Spans = append(narrowed.Spans, s)
		}
	}
	return &narrowed, positions
}

// narrowFields leaves an item the fields that match, and reports whether there are any.
func (f *filter) narrowFields(it *record.Item) bool {
	if it.Body == nil {
		return false
	}
	body := *it.Body
	body.Changes = slices.DeleteFunc(slices.Clone(body.Changes), func(c actor.Change) bool { return !f.keepsField(c.Field) })
	it.Body = &body
	return len(body.Changes) > 0
}
