package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// spoken is what the players of the real scenes are called, and how their chat starts.
var spoken = []string{"Alpha", "Beta", "hello from"}

func TestScrubLeavesNoNameOrChatUnderAnySchema(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	inputs, _ := filepath.Glob(dir + "/*/capture.pcap")
	inputs = append(inputs, dir+"/demos/client.dem", dir+"/demos/server.dem")
	for _, input := range inputs {
		t.Run(strings.TrimPrefix(input, dir), func(t *testing.T) {
			t.Parallel()
			out := filepath.Join(t.TempDir(), "out"+filepath.Ext(input))
			right := []string{"--packages", dir + "/game"}
			schemas := [][]string{nil, append([]string{"--profile", write(t, "handles.toml", "extends = 'ut99'\n[packages]\nhandles = 'chained'")}, right...)}
			for _, form := range []string{"rotator = '16 bits'", "location = 'packed 16'", "object = '31 bits'", "enum = 'without last'"} {
				schemas = append(schemas, append([]string{"--profile", write(t, "wrong.toml", "extends = 'ut99'\n[dialect]\n"+form)}, right...))
			}
			if !lingers(t, input, "Alpha") {
				t.Fatal("the name was never there")
			}
			for _, schema := range append(schemas, right) {
				report := ok(t, "", append([]string{"scrub", input, "-o", out}, schema...)...)
				for _, secret := range spoken {
					if lingers(t, out, secret) || strings.Contains(report, secret) {
						t.Errorf("%v: %q is left", schema, secret)
					}
				}
			}
			texts := regexp.MustCompile(`"(\\.|[^"\\])*"|Secret=\d+|Ticket=\{.*\}`) // those two are private by their names
			changes := func(path string) string {
				return texts.ReplaceAllString(ok(t, "", append([]string{"actors", "--changes", path}, right...)...), "")
			}
			if changes(input) != changes(out) {
				t.Error("with the right schema, more than strings has changed")
			}
		})
	}
}

func TestScrubKeepsWhatOnlySpellsAName(t *testing.T) {
	dir, out := shared(t, "faults/open"), t.TempDir()+"/out.pcapng"
	expect(t, 0, "", []string{"scrub", dir + "/scrub-package.pcap", "--packages", arenaGame, "-o", out}, "left as a part of the name of a package, a class or the level: 2 matches")
	expect(t, 0, "", []string{"decode", out, "--strict", "--packages", arenaGame}, "?Name=xx1", "PKG=Arena", "GAME=Arena.Game", "archetype Arena.")
	expect(t, 0, "", []string{"scrub", dir + "/scrub-number.pcap", "--packages", arenaGame, "-o", out, "--json"}, `"left":[{"packet":15,"field":"Name","reason":"number"}]`)
	expect(t, 0, "", []string{"decode", out, "--packages", arenaGame}, "?Name=xx1", "TimeStamp=12.266062")
}

func TestScrubKeepsAFileWholeOrDropsIt(t *testing.T) {
	out, files := t.TempDir()+"/out.pcapng", t.TempDir()
	ok(t, "", "extract", downloadCapture, "-o", files+"/original")
	original := read(t, files+"/original/Field.unr")
	expect(t, 0, "", []string{"scrub", downloadCapture, "-o", out}, "Field.unr on connection 1 is kept whole")
	ok(t, "", "extract", out, "-o", files+"/kept")
	// This is the name of a class in the map.
	expect(t, 0, "", []string{"scrub", downloadCapture, "-o", out, "--string", "PlayerStart"}, "Field.unr on connection 1 is dropped", "34224 bits")
	ok(t, "", "extract", out, "-o", files+"/dropped")
	if read(t, files+"/kept/Field.unr") != original || strings.Trim(read(t, files+"/dropped/Field.unr"), "\x00") != "" {
		t.Error("a file is neither whole nor dropped")
	}
}
