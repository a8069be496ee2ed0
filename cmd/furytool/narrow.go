package main

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

// eachKept calls do with each record that the filter keeps, narrowed to the bunches
// and fields that match. see is called with every record first; it may be nil.
func (j *job) eachKept(f *filter, see func(*record.Record), do func(*record.Record) error) error {
	pass := func(r *record.Record, actorOf func(item int) int) error {
		if see != nil {
			see(r)
		}
		if !f.keeps(r) {
			return nil
		}
		if f.narrows() {
			r = f.narrow(r, actorOf)
		}
		if r == nil {
			return nil
		}
		return do(r)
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

// narrow returns a copy of r with only the bunches and fields that match, or nil if none does.
func (f *filter) narrow(r *record.Record, actorOf func(item int) int) *record.Record {
	var items []record.Item
	position := map[int]int{}
	for i := range r.Items {
		it := r.Items[i]
		if it.IsControl() || !f.keepsItem(&it) || !f.keepsClass(it.Class) || f.actors != nil && !f.actors.holds(actorOf(i)) {
			continue
		}
		if f.fields != nil && !f.narrowFields(&it) {
			continue
		}
		position[i] = len(items)
		items = append(items, it)
	}
	if items == nil {
		return nil
	}
	narrowed := *r
	narrowed.Items = items
	if f.wholeSpans {
		return &narrowed
	}
	narrowed.Spans = nil
	for _, s := range r.Spans {
		if i, kept := position[s.Item]; kept && (f.fields == nil || !s.Payload || f.keepsPath(s.Path)) {
			s.Item = i
			narrowed.Spans = append(narrowed.Spans, s)
		}
	}
	return &narrowed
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
