package main

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReviveWritesOverNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "server")
	args := []string{"revive", "--packages", arenaGame, "-o", dir}
	expect(t, 0, "", args, "furytool serve --profile", "candidates: ArenaPawn")
	script := filepath.Join(dir, "server.star")
	if err := errors.Join(os.WriteFile(script, []byte("mine"), 0o644), os.Remove(filepath.Join(dir, "profile.toml"))); err != nil {
		t.Fatal(err)
	}
	expect(t, 2, "", args, "--force")
	if entries, _ := os.ReadDir(dir); read(t, script) != "mine" || len(entries) != 1 {
		t.Error(entries)
	}
	expect(t, 0, "", append(args, "--force", arenaMatch))
	expect(t, 2, "", append(args, "--force", "--level", "Nowhere"), "the maps are: Yard")
	expect(t, 2, "", append(args, "--force", handshakePcap), "leave the capture out")
	contains(t, read(t, script), "from a capture")
}

func TestReviveFindsTheWireFormsByItself(t *testing.T) {
	game := shared(t, "engine/game")
	// The capture claims version 468, and so the older rotators, but has the newer.
	records := strings.ReplaceAll(ok(t, "", "decode", "--json", "--profile", "ut99", shared(t, "engine/match/capture.pcap")), "VER=469", "VER=468")
	records = strings.NewReplacer(hex.EncodeToString([]byte("VER=469")), hex.EncodeToString([]byte("VER=468")), `"VER":"469"`, `"VER":"468"`).Replace(records)
	dir := t.TempDir()
	expect(t, 0, "", []string{"revive", write(t, "odd.jsonl", records), "--packages", game, "-o", dir}, "others are tried")
	contains(t, read(t, filepath.Join(dir, "profile.toml")), `rotator = "optional 14 bits"`, `ver = "468"`)
	contains(t, read(t, filepath.Join(dir, "server.star")), "actor.ClientAnswer(Number = args.Number")
}

func TestDiffByActors(t *testing.T) {
	args := func(other string) []string {
		return []string{"diff", "--by", "actors", "--packages", shared(t, "engine/game"), shared(t, "engine/match/capture.pcap"), shared(t, "engine/"+other+"/capture.pcap")}
	}
	expect(t, 0, "", args("loss"), "no differences")
	r := expect(t, 1, "", args("old-server"), "got never sends ServerMoveVersion of LevelInfo", "only got's clients call ServerMove on YardPlayer")
	if lines := strings.Count(r.stdout, "\n"); lines > 8 {
		t.Error(r.stdout)
	}
	expect(t, 1, "", append(args("old-server"), "--json"), `"kind":"property","only":"want","class":"LevelInfo","fields":["ServerMoveVersion"]`)
}

func TestStatsSumsUpAMatch(t *testing.T) {
	const scene = root + "/corpus/match/"
	contains(t, ok(t, "", "stats", "--json", "--profile", scene+"profile.toml", scene+"capture.pcap"),
		`"players":[{"conn":1,"name":"Alpha"},{"conn":2,"name":"Beta"}]`,
		`{"frame":137,"conn":1,"who":"Alpha","call":"Say","text":"hello from Alpha"},{"frame":283,"conn":2,"who":"Beta"`,
		`{"call":"ServerAsk","answer":"ClientAnswer","to":"caller","arguments":["Number"],"count":21}`)
	// One client's view has the other's name and chat from the server alone.
	contains(t, ok(t, "", "stats", "--json", "--conn", "1", "--profile", scene+"profile.toml", scene+"capture.pcap"),
		`{"name":"Beta"}`, `{"frame":285,"conn":1,"who":"Beta","call":"TeamMessage","text":"hello from Beta"}`)
}

func TestClassesSource(t *testing.T) {
	args := func(more ...string) []string {
		return append([]string{"classes", "--packages", shared(t, "engine/game")}, more...)
	}
	expect(t, 0, "", args("--source", "Beacon"), "class Beacon extends Actor;", "Blinks++;")
	expect(t, 0, "", args("--source", "Yard.Beacon.replication"), "// Beacon.replication, line 6\nreplication\n{\n    reliable if (Role == ROLE_Authority)\n        Blinks;\n}\n")
	expect(t, 0, "", args("--source", "--grep", "blinks++"), "Beacon.Timer:19: Blinks++;", "have no source text")
	expect(t, 0, "", args("--source", "YardPlayer.AnimEnd", "--json"), `"in":"PlayerWalking.AnimEnd"`)
	expect(t, 1, "", args("--source", "Pawn"), "Pawn has no source text")
	expect(t, 1, "", args("--grep", "no such words"))
	expect(t, 2, "", args("--source", "Beacon.Timr"), "the nearest are Timer")

	odd := strings.Replace(read(t, shared(t, "engine/game/System/Yard.u")), "Placed in the map", "\x1b[2Jed in the map", 1)
	if out := ok(t, "", "classes", "--packages", write(t, "Yard.u", odd), "--source", "Beacon"); strings.Contains(out, "\x1b") || !strings.Contains(out, "[2Jed") {
		t.Errorf("%q", out)
	}
}
