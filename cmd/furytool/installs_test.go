package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// install returns a copy of a game's folder, with more files: each is a copy of another, by their paths within it.
func install(t *testing.T, game string, copies map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(game)); err != nil {
		t.Fatal(err)
	}
	for to, from := range copies {
		put(t, filepath.Join(dir, to), read(t, filepath.Join(dir, from)))
	}
	return dir
}

func put(t *testing.T, path, content string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o777)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func patch(t *testing.T, path string, offset int, word uint32) {
	t.Helper()
	data := []byte(read(t, path))
	binary.LittleEndian.PutUint32(data[offset:], word)
	put(t, path, string(data))
}

// In a package of engine 1, the count of generations is at this offset, and each then takes 8 bytes.
const generationsAt = 52

func TestStaleCopiesChangeNothing(t *testing.T) {
	t.Parallel()
	made := shared(t, "packages/made/ue1")
	commands := func(game string) (out, said string) {
		for _, args := range [][]string{{"decode", made + "/match.pcap", "--frames", "11-16"}, {"classes", "ArenaPawn"}, {"packages", "--uses", "--level", "Yard"}, {"objects", "--placed"}} {
			r := expect(t, 0, "", append(args, "--packages", game, "--profile", made+"/profile.toml"))
			if out += r.stdout; args[0] == "decode" {
				said = r.stderr
			}
		}
		return out, said
	}
	want, _ := commands(made + "/game")
	for stale, of := range map[string]string{
		"System/Backup/Engine.u": "System/Engine.u", "Old/Engine.u": "System/Engine.u",
		"System/Arena.bak": "Maps/Yard.unr", "Maps/Arena.unr": "Maps/Yard.unr", "Sounds/Arena.uax": "Maps/Yard.unr",
	} {
		game := install(t, made+"/game", map[string]string{stale: of})
		older := strings.HasSuffix(stale, "Engine.u")
		if older {
			patch(t, filepath.Join(game, stale), generationsAt, 1)
		}
		got, said := commands(game)
		if got != want {
			t.Errorf("with %s:\n%s", stale, got)
		}
		if told := strings.Count(said, "and not from "+filepath.Join(game, stale)); (told == 1) != older || told > 1 { // another package of the name is told apart by its id
			t.Errorf("the choice against %s is told %d times: %s", stale, told, said)
		}
	}
}

func TestAPackageIsFoundByItsID(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	capture := dir + "/download/capture.pcap"
	want := ok(t, "", "actors", "--json", dir+"/match/capture.pcap", "--packages", dir+"/game")
	// The right files are only in the cache, and a file of the map's name is another map.
	game := install(t, dir+"/game", map[string]string{
		"Cache/5A33218011F20375405D5AAAEA9D695B.uxx": "Maps/Court.unr", "Cache/58F6ED4211F2037596FAC880E29ABB9F.uxx": "System/Yard.u",
	})
	put(t, game+"/Maps/Court.unr", read(t, game+"/Maps/Field.unr"))
	_ = os.Remove(game + "/System/Yard.u")
	if r := expect(t, 0, "", []string{"actors", "--json", dir + "/match/capture.pcap", "--packages", game}); r.stdout != want || strings.Contains(r.stderr, "in use") {
		t.Errorf("%s\n%.500s", r.stderr, r.stdout)
	}
	expect(t, 0, "", []string{"actors", dir + "/match/capture.pcap", "--packages", game, "--class", "Gauge"}, "2 actors")
	expect(t, 0, "", []string{"classes", "--capture", capture, "--packages", game, "Gauge"}, "Roamer")
}

func TestTooFewGenerationsNameNothing(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	args := []string{"actors", dir + "/match/capture.pcap", "--packages", dir + "/game-436", "--packages", dir + "/game/Maps", "--packages", dir + "/game/System/Yard.u"}
	if r := expect(t, 0, "", args, "package Engine is in use at generation 56, but", "has only 17"); strings.Contains(r.stdout, "Gauge") {
		t.Errorf("%.500s", r.stdout)
	}
	expect(t, 0, "", append(args, "--packages", dir+"/game/System"), "Gauge", "is read from "+filepath.Join(dir, "game/System/Engine.u"))
}

func TestAGenerationThatShrinksIsAFault(t *testing.T) {
	game := install(t, shared(t, "packages/made/ue1/game"), nil)
	patch(t, game+"/System/Engine.u", generationsAt+4+8, 1)
	expect(t, 2, "", []string{"packages", game}, "Engine.u: offset 72", "generation 2 has 1 objects, fewer than")
}

func TestSWAT4(t *testing.T) {
	t.Parallel()
	dir := shared(t, "packages/installs/swat4")
	expect(t, 0, "", []string{"classes", "--packages", dir, "PlayerReplicationInfo"}, "Score", "Deaths", "PlayerName", "Team", "Ping", "VoiceMemberMask")
	if r := expect(t, 0, "", []string{"classes", "--packages", dir}, "more like it"); strings.Count(r.stderr, "\n") > 10 {
		t.Error(r.stderr)
	}
	// Under another licensee's number, nothing says that its bodies differ.
	strange := install(t, dir, nil)
	for _, name := range []string{"Core.u", "Engine.u"} {
		patch(t, filepath.Join(strange, name), 4, 129|99<<16)
	}
	for _, command := range []string{"classes", "objects", "packages"} {
		if r := expect(t, 2, "", []string{command, "--packages", strange}, "version 129/99 are not read (2 files here)"); r.stdout != "" || strings.Count(r.stderr, "\n") > 3 {
			t.Errorf("%s: %s%s", command, r.stdout, r.stderr)
		}
	}
}

func TestNothingReadIsAFailure(t *testing.T) {
	game := install(t, shared(t, "packages/made/ue1/game"), nil)
	patch(t, game+"/System/Arena.u", 12, 1) // the count of its names
	for _, command := range []string{"classes", "objects"} {
		expect(t, 2, "", []string{command, "--packages", game + "/System/Arena.u"}, "Arena.u: offset", "could be read")
	}
}

func TestOneLevelsActors(t *testing.T) {
	out := ok(t, "", "objects", "--placed", "--level", "Field", "--packages", shared(t, "engine/game"))
	if n := strings.Count(out, "\n"); n == 0 || n != strings.Count(out, " Field.") {
		t.Error(out)
	}
	expect(t, 2, "", []string{"objects", "--placed", "--level", "Feld", "--packages", shared(t, "engine/game")}, "the maps are: Court, Entry, Field")
}

func TestThePackagesTableFitsATerminal(t *testing.T) {
	for line := range strings.Lines(ok(t, "", "packages", shared(t, "packages/installs"), shared(t, "packages/real"), arenaGame)) {
		if len(line) > 81 {
			t.Errorf("%d columns: %s", len(line)-1, line)
		}
	}
}

func TestFilesAsTheyAreFound(t *testing.T) {
	dir := shared(t, "faults/open")
	trySamples(t, dir, []sampleCase{
		{"packages @Yard.unr.uz", 2, has("compressed download", "ucc decompress")},
		{"packages @Yard.ut2.uz2", 2, has("compressed download", "ucc decompress")},
		{"packages @Yard.umod", 2, has("an installer", "Setup")},
		{"decode @pktap-149.pcap", 0, has("HELLO", "CHALLENGE")},
		{"decode @vxlan-flags.pcap", 0, has("HELLO", "CHALLENGE")},
		{"diff @doubled-key.jsonl @doubled-key.hex", 2, has(`the key "K25" is there twice`)},
		{"encode @doubled-key.jsonl", 2, has(`the key "K25" is there twice`)},
	})
	game := install(t, arenaGame, nil)
	put(t, game+"/Yard.unr.uz", read(t, dir+"/Yard.unr.uz"))
	put(t, game+"/LongNames.u", runProgram(t, program(t, "gzip"), "-dc", dir+"/LongNames.u.gz"))
	expect(t, 2, "", []string{"packages", game}, "compressed download", "LongNames.u: offset", "Arena.u")
}

func TestASheetHasNoFormulaUnderAnySeparator(t *testing.T) {
	dir, path := shared(t, "faults/open"), t.TempDir()+"/chat.csv"
	args := []string{"actors", "--profile", dir + "/tiny.toml", dir + "/chat.pcap", "--changes", "--csv"}
	ok(t, "", append(args, "-o", path)...)
	text := ok(t, "", args...)
	if read(t, path) != "\ufeff"+text || !strings.Contains(text, "Жанна") || !strings.Contains(text, "x;'=1+1") {
		t.Errorf("%q", read(t, path))
	}
	for _, cell := range strings.FieldsFunc(text, func(c rune) bool { return slices.Contains([]rune(";\t\r\n"), c) }) {
		if strings.IndexAny(strings.TrimLeft(cell, `" `), "=+-@") == 0 {
			t.Errorf("a cell starts as %q", cell)
		}
	}
}
