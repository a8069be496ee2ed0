package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

var games = map[string]string{
	"tribes-ascend": "tribes-ascend", "rs2-datagrams": "rs2", "rs2-control": "rs2", "rs2-actor-opens": "rs2", "ut99": "ut99", "paladins": "paladins",
}

func decodeGame(t *testing.T, name, profile string) []jsonRecord {
	t.Helper()
	return parse[jsonRecord](t, ok(t, "", "decode", "--json", "--strict", "--profile", profile, shared(t, "games/"+name+".hex")))
}

func TestRealGamesDecodeAndReencode(t *testing.T) {
	want := map[string]map[string]int{
		"tribes-ascend":   {"packets": 16, "PreLogin": 1, "Hello": 1, "Netspeed": 1, "Login": 1, "Have": 351, "Join": 1},
		"rs2-datagrams":   {"packets": 3, "HandshakeStart": 1, "HandshakeChallenge": 1, "PreLogin": 1, "not understood": 1},
		"rs2-control":     {"packets": 30, "Challenge": 1, "Uses": 473, "DownloadMethod": 3, "Welcome": 1},
		"rs2-actor-opens": {"packets": 72},
		"ut99":            {"packets": 1, "HELLO": 1},
		"paladins":        {"packets": 3, "HandshakeStart": 1, "close": 1},
	}
	for name, profile := range games {
		got := map[string]int{}
		for _, r := range decodeGame(t, name, profile) {
			got["packets"]++
			for _, it := range r.Items {
				for _, m := range it.Messages {
					got[m.Name]++
				}
				if it.Type == "control" && it.UnreadBits > 0 {
					got["not understood"]++
				} else if it.Type == "control" && it.Close {
					got["close"]++
				}
			}
		}
		if !maps.Equal(got, want[name]) {
			t.Errorf("%s: %v", name, got)
		}
		file := shared(t, "games/"+name+".hex")
		if again := ok(t, ok(t, "", "decode", "--json", "--bits", "--profile", profile, file), "encode"); again != read(t, file) {
			t.Errorf("%s does not re-encode byte for byte", name)
		}
		expect(t, 0, "", []string{"check", "--profile", profile, file})
	}
	expect(t, 0, "", []string{"decode", "--profile", "rs2", shared(t, "games/rs2-control.hex"), "--message", "welcome"}, "Level=VNTE-Resort")
	expect(t, 0, "", []string{"decode", "--profile", "tribes-ascend", shared(t, "games/tribes-ascend.hex")}, "Netspeed Rate=10000")
	for _, name := range []string{"tribes-ascend", "ut99"} {
		expect(t, 0, "", []string{"decode", "--profile", "fury", shared(t, "games/"+name+".hex")}, "furytool detect")
		expect(t, 0, read(t, shared(t, "games/"+name+".hex")), []string{"decode", "--strict", "-"}, "using the profile "+name)
	}
}

func TestRealActorOpens(t *testing.T) {
	rows, records := table(t, shared(t, "games/rs2-actor-opens.tsv")), decodeGame(t, "rs2-actor-opens", "rs2")
	for i, row := range rows {
		it := records[i].Items[0]
		location := strings.ReplaceAll(strings.Trim(fmt.Sprint(it.Actor.Location), "[]"), " ", ",")
		if got := fmt.Sprintf("%d %d %d %d %s", records[i].N, it.Channel, it.Bits, it.Actor.Archetype, location); got != strings.Join(row, " ") {
			t.Errorf("got %s, want %v", got, row)
		}
		// Our encoder must choose the size of vector that the game chose.
		if location != "" {
			text := fmt.Sprintf(`{"id":0,"items":[{"kind":"bunch","open":true,"channel":1,"actor":{"archetype":%d,"location":[%s]}}]}`, it.Actor.Archetype, location)
			if built := parse[jsonRecord](t, ok(t, text, "decode", "--json", "-"))[0].Items[0]; built.Bits != it.Bits-it.UnreadBits {
				t.Errorf("%s takes %d bits, and the game's %d", location, built.Bits, it.Bits-it.UnreadBits)
			}
		}
	}
	if len(rows) != 72 {
		t.Errorf("%d rows", len(rows))
	}
}

func TestDetectRecoversRealGames(t *testing.T) {
	for name, profile := range games {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, found := shared(t, "games/"+name+".hex"), filepath.Join(t.TempDir(), "found.toml")
			out := ok(t, "", "detect", file, "-o", found)
			_, fitting, _ := strings.Cut(out, "built-in profiles that fit")
			if contains(t, fitting, profile); name == "tribes-ascend" {
				contains(t, out, "1398 to 1516")
			}
			golden := ok(t, "", "decode", "--json", "--strict", "--profile", found, file)
			expect(t, 0, golden, []string{"diff", "-", file, "--profile", profile})
		})
	}
}

func TestScrubRealLogin(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.pcap")
	flags := []string{"--profile", "tribes-ascend"}
	expect(t, 0, "", append([]string{"scrub", shared(t, "games/tribes-ascend.hex"), "-o", out}, flags...), "Name", "Account")
	expect(t, 1, "", append([]string{"scan", out, "--string", "PlayerName1"}, flags...))
	expect(t, 0, "", append([]string{"decode", out, "--strict"}, flags...), "16 packets, 1 connection, 356 messages")
	// Only Login's URL and Join's account change, and a string in a call that no schema reads.
	before := write(t, "before.jsonl", ok(t, "", append([]string{"decode", "--json", shared(t, "games/tribes-ascend.hex")}, flags...)...))
	expect(t, 1, "", []string{"diff", before, out, "--ignore", "URL,Account"}, "packet 12 ", "1 difference")
	expect(t, 1, "", append([]string{"scan", out, "--string", "Katabatic"}, flags...))
}
