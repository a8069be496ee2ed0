package detect

import (
	"cmp"
	"maps"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
)

// Fault is a place at which bunches first go wrong, or at which they stop.
type Fault struct {
	Class   string `json:"class,omitempty"` // absent for an open that makes no actor
	Field   string `json:"field,omitempty"` // absent for what precedes an open's fields
	Misfit  bool   `json:"misfit"`          // or else they stop at something that the schema calls unknown
	Bunches int    `json:"bunches"`
	Frame   int    `json:"frame"` // of the first
	Cause   string `json:"cause"` // that the first gives
}

// place is a field of a class, or with no field the start of its open.
type place struct{ class, field string }

// placesIn returns what a bunch has been read as, in order, with the field at which that ended.
func placesIn(body *actor.Body) []place {
	var places []place
	if body.Spawn != nil {
		places = append(places, place{class: body.Class.Name})
	}
	for _, c := range body.Changes {
		places = append(places, place{body.Class.Name, c.Field.Name})
	}
	if body.Failed != nil {
		places = append(places, place{body.Class.Name, body.Failed.Name})
	}
	return places
}

// faults says where t's bunches fail, the commonest first. A reading fails some way after its slip, so
// that is taken to be at its first field which seldom leads a bunch to its end, or else at its last.
func (t *trial) faults() []Fault {
	// A field is to blame for a bunch's failure only if nothing before it is, so noise after a slip counts against nothing.
	fits, fails := map[place]int{}, map[place]int{}
	for i := range t.readings {
		r := &t.readings[i]
		if body, _ := t.body(r, t.dialect); r.outcome >= odd {
			for _, p := range placesIn(body) {
				fits[p]++
			}
		}
	}
	culprit := func(places []place) place {
		i := slices.IndexFunc(places, func(p place) bool { return fits[p] <= fails[p] })
		if i < 0 {
			i = len(places) - 1
		}
		return places[i]
	}
	found := map[Fault]*Fault{}
	for pass := range 2 { // the first counts how often each field is in a bunch that fails
		for i := range t.readings {
			r := &t.readings[i]
			body, err := t.body(r, t.dialect)
			if r.outcome >= odd || body == nil || err == nil {
				continue
			}
			places := []place{{}}
			if body.Doubt != actor.NoActor {
				places = placesIn(body)
			}
			if len(places) == 0 {
				places = []place{{class: body.Class.Name}}
			}
			if pass == 0 {
				for _, p := range places[:1+slices.Index(places, culprit(places))] {
					fails[p] += btoi(r.outcome == misfit)
				}
				continue
			}
			at := places[len(places)-1]
			if r.outcome == misfit {
				at = culprit(places)
			}
			key := Fault{Class: at.class, Field: at.field, Misfit: r.outcome == misfit}
			if found[key] == nil {
				found[key] = new(key)
			}
			if f := found[key]; f.Bunches == 0 || r.frame < f.Frame {
				f.Frame, f.Cause = r.frame, err.Error()
			}
			found[key].Bunches++
		}
	}
	var faults []Fault
	for f := range maps.Values(found) {
		faults = append(faults, *f)
	}
	return faults
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// compareFaults puts misfits first, and then the commonest.
func compareFaults(a, b Fault) int {
	return cmp.Or(btoi(b.Misfit)-btoi(a.Misfit), b.Bunches-a.Bunches, a.Frame-b.Frame, cmp.Compare(a.Class, b.Class), cmp.Compare(a.Field, b.Field))
}
