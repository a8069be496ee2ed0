package actor_test

import (
	"testing"

	"github.com/furytool/furytool/bunch/actor"
)

func TestDoubts(t *testing.T) {
	const plain, turning = actor.Things(0), actor.Things(1 << actor.Rotators)
	a, b, c := new(actor.Class), new(actor.Class), new(actor.Class)
	older, newer := &actor.Codec{Dialect: (&actor.Build{Engine: 1}).Dialect(436)}, &actor.Codec{Dialect: (&actor.Build{Engine: 1}).Dialect(469)}
	type run struct {
		class         *actor.Class
		used          actor.Things
		fits, misfits int
	}
	for name, test := range map[string]struct {
		seen           []run
		asked          actor.Body
		suspect, sound bool
	}{
		"all fit":                        {[]run{{a, plain, 3, 0}}, actor.Body{Class: a}, false, true},
		"one slip among many":            {[]run{{a, plain, 40, 1}}, actor.Body{Class: a}, false, true},
		"one slip among few":             {[]run{{a, plain, 5, 1}}, actor.Body{Class: a}, false, false},
		"rare slips":                     {[]run{{a, plain, 63, 2}}, actor.Body{Class: a}, false, true},
		"many of the class fail":         {[]run{{a, plain, 62, 2}}, actor.Body{Class: a}, true, false},
		"but not in this dialect":        {[]run{{a, plain, 62, 2}}, actor.Body{Class: a, Codec: newer}, false, false},
		"another class fails":            {[]run{{a, turning, 0, 50}, {b, turning, 1, 0}}, actor.Body{Class: b, Used: turning}, false, false},
		"a rare form fails":              {[]run{{a, plain, 500, 0}, {a, turning, 1, 2}}, actor.Body{Class: a, Used: turning}, true, false},
		"this one needs no such form":    {[]run{{a, plain, 500, 0}, {a, turning, 1, 2}}, actor.Body{Class: a}, false, false},
		"a form has never fitted":        {[]run{{a, plain, 500, 0}, {a, turning, 0, 1}}, actor.Body{Class: a}, false, false},
		"several classes fail":           {[]run{{a, plain, 0, 9}, {b, plain, 0, 9}, {c, plain, 31, 0}}, actor.Body{Class: c}, true, false},
		"but this one has proved itself": {[]run{{a, plain, 0, 9}, {b, plain, 0, 9}, {c, plain, 32, 0}}, actor.Body{Class: c}, false, false},
		"old slips are forgotten":        {[]run{{a, plain, 0, 8000}, {a, plain, 30_000, 0}}, actor.Body{Class: a}, false, true},
	} {
		var d actor.Doubts
		for _, r := range test.seen {
			for i := range r.fits + r.misfits {
				body := actor.Body{Class: r.class, Used: r.used, Codec: older}
				if i >= r.fits {
					body.Doubt = actor.Misfit
				}
				d.Count(&body)
			}
		}
		if test.asked.Codec == nil {
			test.asked.Codec = older
		}
		d.Mark(&test.asked)
		if (test.asked.Doubt == actor.Suspect) != test.suspect || d.Sound() != test.sound {
			t.Errorf("%s: doubt %d, sound %v", name, test.asked.Doubt, d.Sound())
		}
	}
}
