package replay

import (
	"os"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/record"
)

// surveyed is how many records of a file are read ahead to judge its schema. It is our choice.
const surveyed = 20_000

// jury judges the actor bunches of one input. Only the goroutine that takes the records may use it.
type jury struct {
	actor.Doubts
	counted  int // records that a survey has counted already
	doubtful int
}

// judge marks the bunches of a record that fit, but are suspect.
func (j *jury) judge(rec *record.Record) {
	rec.Doubts = &j.Doubts
	for i := range rec.Items {
		it := &rec.Items[i]
		if it.Body == nil {
			continue
		}
		counts := rec.Testifies(it)
		if counts && rec.N > j.counted {
			j.Count(it.Body)
		}
		j.Mark(it.Body)
		if counts && it.Body.Doubt != 0 {
			j.doubtful++
		}
	}
}

// survey reads the start of the inputs once before they are used, so that the first bunches
// of a class are judged by the later ones too. A stream cannot be read twice.
func (r *Reader) survey() {
	isStream := func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err != nil || !info.Mode().IsRegular() && !info.IsDir()
	}
	if r.profile.Catalog.Empty() || r.opts.Stored && r.HoldsRecords() || slices.ContainsFunc(r.inputs, isStream) {
		return
	}
	ahead, err := open(r.inputs, Options{Profile: r.profile, Format: r.opts.Format, Ports: r.opts.ports(), All: r.opts.All})
	if err != nil {
		return // it will show again when the input is read
	}
	defer ahead.Close()
	ahead.start()
	for err == nil && ahead.decoder.n < surveyed {
		err = ahead.read(&ahead.record) // which counts its bunches
	}
	r.decoder.jury = &jury{Doubts: ahead.decoder.jury.Doubts, counted: ahead.decoder.n}
}
