package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const downloadCapture = root + "/corpus/download/capture.pcap"

// downloadRecords returns the capture's records, in which frames 6 to 14 carry the file, in the order that change gives.
func downloadRecords(t *testing.T, change func(frames []string) []string) string {
	t.Helper()
	return strings.Join(change(slices.Collect(strings.Lines(ok(t, "", "decode", "--json", downloadCapture)))), "")
}

func TestADownloadIsShown(t *testing.T) {
	expect(t, 0, "", []string{"decode", downloadCapture}, "asks for Field.unr", "Field.unr: 999 of 4278 bytes", "Field.unr: 4278 of 4278 bytes, whole")
	expect(t, 0, "", []string{"decode", "--json", downloadCapture}, `"file":{"received":4278,"size":4278,"name":"Field.unr","id":"5AE50DAA11F20375035C64AD61239242","whole":true}`)
	expect(t, 0, "", []string{"stats", downloadCapture}, "Downloads", "Field.unr  4278 of 4278 bytes, whole")
	expect(t, 0, "", []string{"stats", "--json", "--frames", "1-7", downloadCapture}, `"size":4278,"received":999,"whole":false`)
}

func TestExtract(t *testing.T) {
	t.Parallel()
	original := read(t, shared(t, "engine/game/Maps/Field.unr"))
	for name, c := range map[string]struct {
		change     func([]string) []string
		file, want string
	}{
		"whole":     {func(f []string) []string { return f }, "Field.unr", original},
		"reordered": {func(f []string) []string { return slices.Concat(f[:6], f[9:14], f[6:9], f[7:8], f[14:]) }, "Field.unr", original},
		"one-sided": {func(f []string) []string {
			return slices.DeleteFunc(f, func(s string) bool { return strings.Contains(s, `"from":"client"`) })
		}, "Field.unr", original},
		"cut":   {func(f []string) []string { return f[:8] }, "Field.unr.partial", original[:1500]},
		"holed": {func(f []string) []string { return slices.Delete(f, 7, 8) }, "Field.unr.partial", original[:999]},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		expect(t, map[bool]int{true: 0, false: 1}[c.want == original], downloadRecords(t, c.change), []string{"extract", "-", "-o", dir}, c.file)
		if files, _ := os.ReadDir(dir); len(files) != 1 || read(t, filepath.Join(dir, c.file)) != c.want {
			t.Errorf("%s: %v", name, files)
		}
	}
	expect(t, 1, "", []string{"extract", arenaMatch, "-o", t.TempDir()}, "no file was downloaded")
}

func TestExtractWritesOverNothing(t *testing.T) {
	dir := t.TempDir()
	put(t, dir+"/Field.unr", "mine")
	expect(t, 0, "", []string{"extract", downloadCapture, "-o", dir}, "Field.1.unr")
	if read(t, dir+"/Field.unr") != "mine" {
		t.Error("the file was written over")
	}
}

func TestAServersNameForAFileIsMadeSafe(t *testing.T) {
	for name, want := range map[string]string{
		"DM-Deck][.unr": "DM-Deck][.unr", "../../x.u": "x.u", `..\\System\\x.u`: "x.u", "/etc/x": "x", "C:x.u": "x.u", "..": "", "a/": "", ".profile": "_profile",
		"-rf": "_rf", "NUL.u": "_NUL.u", "com1": "_com1", "a\x1b[2J?.u.": "a_[2J_.u_", strings.Repeat("x", 300) + ".u": strings.Repeat("x", 218) + ".u",
	} {
		if got := safeName(name); got != want {
			t.Errorf("%q becomes %q, want %q", name, got, want)
		}
	}
}

func TestADownloadedPackageNamesItsCapturesActors(t *testing.T) {
	t.Parallel()
	game := shared(t, "engine/game")
	want := ok(t, "", "actors", "--changes", downloadCapture, "--packages", game)
	whole := downloadRecords(t, func(f []string) []string { return f })
	for stdin, input := range map[string]string{"": downloadCapture, whole: "-"} {
		r := expect(t, 0, stdin, []string{"actors", "--changes", input, "--packages", game + "/System"})
		if r.stdout != want || strings.Contains(r.stderr, "in use") {
			t.Errorf("%s: %s%.500s", input, r.stderr, r.stdout)
		}
		expect(t, 0, stdin, []string{"check", input, "--packages", game + "/System"}, "0 errors, 0 warnings")
	}
	cut := downloadRecords(t, func(f []string) []string { return slices.Delete(f, 7, 8) })
	expect(t, 1, cut, []string{"check", "-", "--packages", game + "/System"}, "missing-package", "package Field is in use")
}

func TestDemosMatchTheirTables(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	types := fieldTypes(t, "--packages", dir+"/game")
	for _, end := range []string{"client", "server"} {
		demo := read(t, dir+"/demos/"+end+".dem")
		want := sorted(tableFacts(t, dir+"/demos/"+end+".tsv"), true)
		for _, input := range []string{write(t, "no-extension", demo), "-"} {
			if d := cmp.Diff(want, sorted(allFacts(t, demo, types, input, "--packages", dir+"/game"), true)); d != "" {
				t.Errorf("%s: %.3000s", end, d)
			}
		}
		expect(t, 0, demo, []string{"check", "-", "--packages", dir + "/game"}, "0 errors, 0 warnings")
		converted := t.TempDir() + "/demo.pcap"
		ok(t, demo, "encode", "-", "-o", converted)
		if d := cmp.Diff(want, sorted(allFacts(t, "", types, converted, "--packages", dir+"/game"), true)); d != "" {
			t.Errorf("%s as a capture: %.3000s", end, d)
		}
	}
	expect(t, 0, "", []string{"decode", "--strict", dir + "/demos/client.dem", dir + "/demos/server.dem", "--packages", dir + "/game"}, "269 packets, 2 connections", " 0 resends")
	expect(t, 2, "", []string{"replay", dir + "/demos/client.dem", "--to", "127.0.0.1:1"}, "a demo has no client")
}

func TestAPlayersDemo(t *testing.T) {
	path := shared(t, "games/ut99-demo.dem")
	expect(t, 0, "", []string{"decode", "--strict", path}, "using the profile ut99", "WELCOME LEVEL=CTF-BT-andACTION-dbl LONE=0 CLIENTDEMO", "1210 packets, 1 connection", "0 malformed")
	// The first two records take 16 + 426 and 16 + 511 bytes.
	expect(t, 2, read(t, path)[:1000], []string{"decode", "-"}, "2 packets", "offset 969: the file is cut short")
}

func TestAServerFromADemoGivesAClientAPlayer(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	sent := ok(t, "", "actors", dir+"/demos/capture.pcap", "--packages", dir+"/game")
	for _, end := range []string{"client", "server"} {
		out := t.TempDir()
		expect(t, 0, "", []string{"revive", dir + "/demos/" + end + ".dem", "--packages", dir + "/game", "-o", out}, "a demo has no handshake")
		script := read(t, out+"/server.star")
		contains(t, script, `world.spawn("YardPlayer", client = client`, `"Role": "ROLE_AutonomousProxy", "bNetOwner": True}, to = client`, "def on_ServerMove(")
		for _, spawn := range strings.Split(script, `world.spawn("`)[1:] {
			if class, _, _ := strings.Cut(spawn, `"`); !strings.Contains(sent, " "+class+" ") {
				t.Errorf("from the %s's demo it spawns a %s, which the real client was not sent", end, class)
			}
		}
		if strings.Contains(script, "pawn.Client") || strings.Count(script, "bNetOwner") != 2 {
			t.Error(script)
		}
	}
}
