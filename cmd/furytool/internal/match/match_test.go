package match_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
)

const corpus = "../../../../corpus/"

// read returns a real scene, without the bunches that drop turns down.
func read(t *testing.T, scene string, drop func(*replay.Delivery) bool) *match.Match {
	t.Helper()
	p, err := profile.Open(corpus+scene+"/profile.toml", profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	in, err := replay.Open([]string{corpus + scene + "/capture.pcap"}, replay.Options{Profile: p})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	m := match.New(&p.Stock)
	if err := replay.Deliver(in, &p.Game, func(d *replay.Delivery) {
		if drop == nil || d.Kind != replay.Bunch || !drop(d) {
			m.Add(d)
		}
	}); err != nil {
		t.Fatal(err)
	}
	m.Finish()
	return m
}

func TestWhoseEachActorIs(t *testing.T) {
	for scene, want := range map[string]string{
		"match":      "Alpha: YardPlayer@7 PlayerReplicationInfo@8 other@88 other@95; Beta: YardPlayer@87 other@87 other@89 PlayerReplicationInfo@89; ",
		"old-server": "Alpha: YardPlayer@10 PlayerReplicationInfo@11; ",
	} {
		m, got := read(t, scene, nil), ""
		for _, c := range m.Players() {
			got += m.Name(c) + ":"
			for _, a := range c.Actors {
				switch {
				case a.Own:
					got += fmt.Sprintf(" %s@%d", a.Class.Name, a.Opened.Frame)
				case a.Role != nil:
					got += fmt.Sprint(" other@", a.Opened.Frame)
				}
			}
			got += "; "
		}
		if got != want || len(m.Roles) != 2 || m.Roles[0].Public != (scene == "match") || m.Roles[0].Private {
			t.Errorf("%s: %s", scene, got)
		}
	}
}

// The expected flows are those of Yard's own script, and of the engine's that ships with the game.
func TestWhatFollowsFromWhat(t *testing.T) {
	var got []string
	for _, k := range read(t, "match", nil).Causes() {
		cause := map[match.Trigger]string{match.Joins: "join", match.Leaves: "leave"}[k.Trigger]
		if k.Field != nil {
			cause = k.Field.Name
		}
		for _, e := range k.Effects {
			line := cause + map[bool]string{false: " > ", true: " >> "}[e.ToOthers] + e.Field.Name
			for _, s := range e.Sources {
				if s != nil {
					line += fmt.Sprintf(" %s%s%s%s", s.Before, s.Name, strings.Repeat("'", map[bool]int{true: 1}[s.Rate])+[]string{"", ".x", ".y", ".z"}[s.Axis], s.After)
					line += strings.TrimPrefix(fmt.Sprint("+", s.Plus), "+0")
				}
			}
			got = append(got, line)
		}
	}
	slices.Sort(got)
	want := []string{
		"Say > TeamMessage Msg",
		"Say >> TeamMessage Msg",
		"ServerAsk > ClientAnswer Number answer Number",
		"ServerAsk > Secret Number+1000",
		"ServerMove_v2 > ClientAdjustPosition TimeStamp ClientLoc.x ClientLoc.y ClientLoc.z ClientLoc'.x ClientLoc'.y ClientLoc'.z",
		"ServerMove_v2 >> Location ClientLoc",
		"ServerMove_v2 >> Velocity ClientLoc'",
		"join >> ClientMessage Name entered the game.",
		"leave >> ClientMessage Name left the game.",
	}
	if !slices.Equal(got, want) {
		t.Error(strings.Join(got, "\n"))
	}
}

func TestCompare(t *testing.T) {
	ofClass := func(name string) func(*replay.Delivery) bool {
		return func(d *replay.Delivery) bool { return d.Item.Class != nil && d.Item.Class.Name == name }
	}
	without := func(field string) func(*replay.Delivery) bool {
		return func(d *replay.Delivery) bool {
			if body := d.Item.Body; body != nil {
				body.Changes = slices.DeleteFunc(body.Changes, func(c actor.Change) bool { return c.Field.Name == field })
			}
			return false
		}
	}
	whole := read(t, "match", nil)
	for want, c := range map[string]struct {
		drop  func(*replay.Delivery) bool
		count int
	}{
		"": {},
		"got never opens LevelInfo, which want does, with AmbientBrightness, bNoCheating, ServerMoveVersion": {ofClass("LevelInfo"), 1},
		"got never opens Dart, which comes and goes in want":                                                 {ofClass("Dart"), 1},
		"got never sends HUDType of the client's own YardPlayer, which want's opens carry":                   {without("HUDType"), 1},
		"only want's server calls ClientAnswer on YardPlayer":                                                {without("ClientAnswer"), 1},
		"only want's clients call Say on YardPlayer":                                                         {without("Say"), 1},
		"only want's server calls ClientMessage, ClientReplicateSkins on YardPlayer, perhaps only since it has more players": {
			func(d *replay.Delivery) bool { return d.Frame > 80 }, 2, // nor has anyone spoken by then
		},
		"the handshake gets as far as JOIN in want, and WELCOME in got": {func(d *replay.Delivery) bool { return d.Frame > 4 }, 10},
	} {
		result := match.Compare(whole, read(t, "match", c.drop), nil)
		found := slices.ContainsFunc(result.Differences, func(d match.Difference) bool { return d.Text == want })
		if result.Count != c.count || found == (want == "") || c.count == 1 && result.Differences[0].Text != want {
			t.Errorf("want %q: %+v", want, result)
		}
	}
	if result := match.Compare(whole, read(t, "match", ofClass("Dart")), profile.Names{"dart"}); result.Count != 0 {
		t.Errorf("an ignored class counts: %+v", result)
	}
}
