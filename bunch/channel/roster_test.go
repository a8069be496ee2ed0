package channel_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
)

// step is a bunch on channel 3. Its flags are letters: c for the client's, o for an open, x for a close and v for a voice bunch.
// It is reliable if it has a sequence. want is its life, its type, its standing, and the step that began the life.
type step struct {
	flags            string
	packet, sequence int
	want             string
}

var standings = [...]string{"unopened", "forgotten", "living", "overtaken", "crossing", "closed"}

func TestLives(t *testing.T) {
	for name, steps := range map[string][]step{
		"a close and a reuse": {
			{"", 1, 0, "0 actor unopened"},
			{"o", 2, 1, "1 actor living"},
			{"c", 9, 0, "1 actor living 1"},
			{"x", 4, 2, "1 actor living 1"},
			{"", 3, 0, "1 actor overtaken 1"},
			{"c", 10, 0, "1 actor crossing 1"},
			{"", 5, 0, "1 actor closed 1"},
			{"o", 6, 3, "2 actor living"},
			{"", 7, 0, "2 actor living 7"},
			{"", 3, 0, "1 actor overtaken 1"},
			{"", 1, 0, "0 actor unopened"},
		},
		"opens in the wrong order": {
			{"o", 8, 3, "1 actor living"},
			{"o", 9, 1, "2 actor living"},
			{"x", 9, 2, "2 actor overtaken 1"},
			{"", 9, 4, "1 actor living 0"},
		},
		"one bunch that opens and closes": {
			{"ox", 1, 0, "1 actor living"},
			{"ox", 1, 0, "2 actor living"},
			{"", 2, 0, "2 actor closed 1"},
		},
		"the type is remembered": {
			{"ov", 1, 1, "1 voice living"},
			{"", 2, 0, "1 voice living 0"},
			{"c", 2, 0, "1 voice living 0"},
			{"xv", 3, 2, "1 voice living 0"},
			{"o", 4, 3, "2 actor living"},
			{"", 5, 0, "2 actor living 4"},
		},
		"a reliable bunch tells the type where the open was missed": {
			{"v", 1, 5, "1 voice living"},
			{"", 2, 0, "1 voice living 0"},
			{"", 3, 9, "2 actor living"},
			{"", 4, 0, "2 actor living 2"},
			{"v", 5, 10, "2 voice living"},
			{"", 6, 0, "2 actor living 2"},
		},
		"only four lives are kept": {
			{"ox", 1, 1, "1 actor living"}, {"ox", 2, 2, "2 actor living"}, {"ox", 3, 3, "3 actor living"}, {"ox", 4, 4, "4 actor living"},
			{"o", 5, 5, "5 actor living"},
			{"", 1, 0, "0 actor forgotten"},
		},
	} {
		var roster channel.Roster[int]
		for i, s := range steps {
			has := func(flag string) bool { return strings.Contains(s.flags, flag) }
			b := bunch.Bunch{Channel: 3, Open: has("o"), Close: has("x"), Reliable: s.sequence > 0, Type: bunch.Actor}
			at := link.Place{Side: link.Server, Packet: s.packet, Sequence: s.sequence}
			if has("v") {
				b.Type = bunch.Voice
			}
			if has("c") {
				at.Side = link.Client
			}
			_, began := roster.Find(&b, at)
			suffix := ""
			if began != nil {
				suffix = fmt.Sprint(" ", *began)
			}
			life := roster.Follow(&b, at, i)
			if got := fmt.Sprint(life.Number, " ", life.Type, " ", standings[life.Standing], suffix); got != s.want {
				t.Errorf("%s, step %d: %q, want %q", name, i, got, s.want)
			}
		}
	}
}

func TestLatestSaysWhoHoldsAChannel(t *testing.T) {
	var roster channel.Roster[string]
	roster.Follow(&bunch.Bunch{Channel: 3, Open: true, Type: bunch.File}, link.Place{Side: link.Client}, "map")
	roster.Follow(&bunch.Bunch{Channel: 4, Open: true, Close: true, Type: bunch.Actor}, link.Place{Side: link.Server}, "dart")
	for number, want := range map[int]channel.Life{
		2: {},
		3: {Number: 1, Type: bunch.File, Standing: channel.Living, Opened: true, Opener: link.Client},
		4: {Number: 2, Type: bunch.Actor, Standing: channel.Closed, Opened: true, Opener: link.Server},
	} {
		if got := roster.Latest(number); got != want {
			t.Errorf("channel %d: %+v", number, got)
		}
	}
	var all []string
	for number, occupant := range roster.All() {
		all = append(all, fmt.Sprint(number, *occupant))
	}
	if got := strings.Join(all, " "); got != "3map 4dart" {
		t.Error(got)
	}
}

func TestAGapMayHideAnOpenOrAClose(t *testing.T) {
	var roster channel.Roster[string]
	open, plain := bunch.Bunch{Channel: 3, Open: true, Reliable: true, Type: bunch.Actor}, bunch.Bunch{Channel: 4, Reliable: true, Type: bunch.Actor}
	first := roster.Follow(&open, link.Place{Sequence: 1}, "first")
	second := roster.Follow(&open, link.Place{Sequence: 2}, "second")
	if roster.Before(3, second) != first || !first.Reliably || roster.Before(3, first).Number != 0 {
		t.Errorf("%+v is before %+v", roster.Before(3, second), second)
	}
	roster.Miss(&open, link.Place{Sequence: 5}, "")
	if third := roster.Follow(&open, link.Place{Sequence: 5}, "third"); !roster.Before(3, third).Gapped || third.Gapped {
		t.Errorf("%+v is before %+v", roster.Before(3, third), third)
	}
	roster.Miss(&plain, link.Place{Sequence: 2}, "unseen")
	if life, occupant := roster.Find(&plain, link.Place{Sequence: 2}); life.Standing != channel.Living || life.Opened || *occupant != "unseen" {
		t.Errorf("%+v", life)
	}
}
