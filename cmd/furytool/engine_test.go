package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bunch/actor"
)

// These tests hold the tool against recordings of Unreal Tournament's own server and client.
// The tables come from another decoder, and agree with the engine's logs.

var scenes = []string{"match", "old-server", "crowd", "loss", "travel", "download", "demos"}

// fact is a row of a table, with its value in one spelling.
type fact struct{ frame, conn, from, channel, class, what, name, value string }

// spell writes a value of a table or of furytool so that equal values are equal text.
func spell(v any) string {
	var parts []string
	switch v := v.(type) {
	case float64:
		if v != float64(int64(v)) {
			return strconv.FormatFloat(v, 'g', -1, 32)
		}
		return strconv.FormatInt(int64(v), 10)
	case []any:
		for _, element := range v {
			parts = append(parts, spell(element))
		}
	case map[string]any:
		switch {
		case v["channel"] == 0.0:
			return "<nil>"
		case v["channel"] != nil:
			return fmt.Sprint("channel ", v["channel"])
		case len(v) == 4 && v["W"] != nil:
			return spell([]any{v["X"], v["Y"], v["Z"], v["W"]})
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, strings.ToLower(key)+"="+spell(v[key]))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprint(v)
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func tableFacts(t *testing.T, path string) (facts []fact) {
	t.Helper()
	for _, row := range table(t, path) {
		name := row[6]
		if row[7] != "" {
			name += "[" + row[7] + "]"
		}
		from := map[string]string{"s2c": "server", "c2s": "client"}[row[2]]
		facts = append(facts, fact{row[0], row[1], from, row[3], row[4], row[5], name, spell(parse[any](t, row[8])[0])})
	}
	return facts
}

// withPaths puts each object's path in place of its number. A number that is a path's by chance is told apart by the field's type.
func withPaths(v any, f *fieldType, paths map[string]string) any {
	switch value := v.(type) {
	case float64:
		if f.Type == "object" {
			return paths[fmt.Sprint(value)]
		}
	case []any:
		for i := range value {
			value[i] = withPaths(value[i], f, paths)
		}
	case map[string]any:
		for _, m := range slices.Concat(f.Fields, f.Args) {
			if value[m.Name] != nil {
				value[m.Name] = withPaths(value[m.Name], &m, paths)
			}
		}
	}
	return v
}

type fieldType struct {
	Name, Type   string
	Fields, Args []fieldType
}

func fieldTypes(t *testing.T, flag, game string) map[string]*fieldType {
	t.Helper()
	types := map[string]*fieldType{}
	for _, c := range parse[struct {
		Class  string
		Fields []fieldType
	}](t, ok(t, "", "classes", "--json", flag, game)) {
		for i, f := range c.Fields {
			types[c.Class+"."+f.Name] = &c.Fields[i]
		}
	}
	return types
}

// changeFacts returns what `actors --changes` prints.
func changeFacts(t *testing.T, text string, types map[string]*fieldType) (facts []fact) {
	t.Helper()
	for _, c := range parse[struct {
		Frame, Conn, Channel int
		Class, From, Field   string
		Value, Args          any
		Objects              map[string]string
	}](t, text) {
		what, value := "property", c.Value
		if c.Args != nil {
			what, value = "call", c.Args
		}
		name, _, _ := strings.Cut(c.Field, "[")
		if f := types[c.Class+"."+name]; f != nil {
			value = withPaths(value, f, c.Objects)
		}
		facts = append(facts, fact{fmt.Sprint(c.Frame), fmt.Sprint(c.Conn), c.From, fmt.Sprint(c.Channel), c.Class, what, c.Field, spell(value)})
	}
	return facts
}

// lifeFacts returns the opens and closes that `actors` prints.
func lifeFacts(t *testing.T, text string) (facts []fact) {
	t.Helper()
	for _, a := range parse[struct {
		Conn, Channel, Archetype, Opened, Closed int
		Class                                    string
		Location                                 any
		Objects                                  map[string]string
	}](t, text) {
		open := fact{fmt.Sprint(a.Opened), fmt.Sprint(a.Conn), "server", fmt.Sprint(a.Channel), a.Class, "open", a.Objects[fmt.Sprint(a.Archetype)], spell(a.Location)}
		facts = append(facts, open)
		if a.Closed != 0 {
			facts = append(facts, fact{fmt.Sprint(a.Closed), open.conn, "server", open.channel, a.Class, "close", "", "<nil>"})
		}
	}
	return facts
}

// sorted returns facts as lines. A table has the frame that let a bunch through and furytool the one that carried it, which differ after loss.
func sorted(facts []fact, frames bool) (lines []string) {
	for _, f := range facts {
		if !frames {
			f.frame = ""
		}
		lines = append(lines, fmt.Sprint(f))
	}
	slices.Sort(lines)
	return lines
}

func allFacts(t *testing.T, stdin string, types map[string]*fieldType, args ...string) []fact {
	t.Helper()
	args = append([]string{"actors", "--json"}, args...)
	return append(lifeFacts(t, ok(t, stdin, args...)), changeFacts(t, ok(t, stdin, append(args, "--changes")...), types)...)
}

var payloadBits = regexp.MustCompile(`"bits":\d+,"data":"\w+","actor"`)

func TestRealCapturesAreRightByDefault(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	types := fieldTypes(t, "--packages", dir+"/game")
	for _, scene := range scenes {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			input := []string{dir + "/" + scene + "/capture.pcap", "--packages", dir + "/game"}
			want := sorted(tableFacts(t, dir+"/"+scene+"/expected.tsv"), scene != "loss")
			if d := cmp.Diff(want, sorted(allFacts(t, "", types, input...), scene != "loss")); d != "" {
				t.Errorf("the actors differ from the table: %.3000s", d)
			}
			r := expect(t, 0, "", append([]string{"decode", "--strict", "--json"}, input...))
			if want := "furytool: using the profile ut99, since the packages are of engine 1\n"; r.stderr != want || strings.Contains(r.stdout, "unread_bits") {
				t.Errorf("bits are unread, or it says more than its profile: %s", r.stderr)
			}
			expect(t, 0, "", append([]string{"check"}, input...), "0 errors, 0 warnings")
			report := parse[struct {
				Handles []struct{ Count int }
				Unread  []json.RawMessage
			}](t, ok(t, "", append([]string{"stats", "--json"}, input...)...))[0]
			counted := 0
			for _, h := range report.Handles {
				counted += h.Count
			}
			if rows := len(slices.DeleteFunc(slices.Clone(want), func(s string) bool { return !strings.Contains(s, " property ") && !strings.Contains(s, " call ") })); counted != rows || len(report.Unread) > 0 {
				t.Errorf("stats counts %d fields and %d groups of unread payloads; the table has %d fields", counted, len(report.Unread), rows)
			}
			// From the names alone, encode builds bunches that say the same.
			rebuilt := allFacts(t, payloadBits.ReplaceAllString(r.stdout, `"actor"`), types, "-", "--packages", dir+"/game")
			if d := cmp.Diff(sorted(tableFacts(t, dir+"/"+scene+"/expected.tsv"), false), sorted(rebuilt, false)); d != "" {
				t.Errorf("after encode, the actors differ: %.3000s", d)
			}
		})
	}
}

func TestAnOlderGenerationNeedsNoOlderFiles(t *testing.T) {
	dir := shared(t, "engine")
	capture := dir + "/old-server/capture.pcap"
	older := ok(t, "", "decode", "--json", capture, "--packages", dir+"/game-436", "--packages", dir+"/game/Maps", "--packages", dir+"/game/System/Yard.u")
	if newer := ok(t, "", "decode", "--json", capture, "--packages", dir+"/game"); !strings.EqualFold(newer, older) {
		t.Errorf("the decodes differ: %.2000s", cmp.Diff(older, newer))
	}
}

// twoDialects returns the records of a connection with a server of version 436, and then those of two with one of 469.
func twoDialects(t *testing.T, dir string) string {
	t.Helper()
	return ok(t, "", "decode", "--json", dir+"/old-server/capture.pcap", dir+"/match/capture.pcap", "--profile", "ut99")
}

func TestOneCaptureMayHoldTwoDialects(t *testing.T) {
	dir := shared(t, "engine")
	both := write(t, "both.jsonl", twoDialects(t, dir))
	want := tableFacts(t, dir+"/old-server/expected.tsv")
	for _, f := range tableFacts(t, dir+"/match/expected.tsv") {
		f.conn = map[string]string{"1": "2", "2": "3"}[f.conn]
		want = append(want, f)
	}
	wrong, found := write(t, "wrong.toml", "extends = 'ut99'\n[dialect]\nrotator = '16 bits'"), t.TempDir()+"/found.toml"
	expect(t, 0, "", []string{"detect", both, "--packages", dir + "/game", "--profile", wrong, "-o", found}, "version = 469", `"optional 8 bits"`, `"optional 14 bits"`)
	for _, profile := range []string{"ut99", found} {
		got := allFacts(t, "", fieldTypes(t, "--packages", dir+"/game"), both, "--packages", dir+"/game", "--profile", profile)
		if d := cmp.Diff(sorted(want, false), sorted(got, false)); d != "" {
			t.Errorf("with %s, the actors differ: %.3000s", profile, d)
		}
	}
}

// wrongDialects are profiles for the real game that each have at least one thing wrong.
func wrongDialects(scene string) map[string]string {
	right := (&actor.Build{Engine: 1}).Dialect(469)
	if scene == "old-server" {
		right = (&actor.Build{Engine: 1}).Dialect(436)
	}
	wrong := map[string]string{
		"engine 2": "[layout]\nengine = 2",
		"reversed": "[packages]\nhandles = 'reversed'",
		"chained":  "[packages]\nhandles = 'chained'",
		"all":      "[dialect]\nrotator = '32 bits'\nvector = 'floats'\nlocation = 'shorts'\nname = 'string'\nobject = '31 bits'\narray_argument = 'all'\nenum = 'without last'\nplane = 'members'",
		"first":    "[dialect]\nrotator = 'optional 7 bits'\nlocation = 'packed 16'\narray_argument = 'all'",
	}
	for thing := range actor.Quats { // no actor has a quat
		for _, form := range thing.Forms() {
			if form != right[thing] {
				wrong[fmt.Sprint(thing, " ", form)] = fmt.Sprintf("[dialect]\n%s = %q", thing, form)
			}
		}
	}
	return wrong
}

func TestAWrongDialectIsDoubted(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	types := fieldTypes(t, "--packages", dir+"/game")
	for _, scene := range []string{"match", "old-server"} {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			sent := map[string]bool{}
			for _, line := range sorted(tableFacts(t, dir+"/"+scene+"/expected.tsv"), true) {
				sent[line] = true
			}
			for name, toml := range wrongDialects(scene) {
				input := []string{dir + "/" + scene + "/capture.pcap", "--packages", dir + "/game", "--profile", write(t, "wrong.toml", "extends = 'ut99'\n"+toml)}
				r := expect(t, 0, "", append([]string{"actors", "--changes", "--json"}, input...))
				rows := sorted(changeFacts(t, r.stdout, types), true)
				made := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return sent[row] })
				if 50*len(made) > len(rows) {
					t.Errorf("%s: %d of %d rows were never sent, such as %s", name, len(made), len(rows), made[0])
				}
				if strings.Count(r.stderr, "furytool detect") != 1 {
					t.Errorf("%s: it says %q", name, r.stderr)
				}
			}
		})
	}
}

func TestCheckBlamesAWrongSchemaOnce(t *testing.T) {
	dir := shared(t, "engine")
	for _, name := range []string{"engine 2", "reversed", "all", "array_argument all", "object 31 bits", "plane members", "location packed 16"} {
		input := []string{dir + "/match/capture.pcap", "--packages", dir + "/game", "--profile", write(t, "wrong.toml", "extends = 'ut99'\n"+wrongDialects("match")[name])}
		findings := parse[struct{ Severity, Kind string }](t, expect(t, 1, "", append([]string{"check", "--json"}, input...)).stdout)
		findings = slices.DeleteFunc(findings, func(f struct{ Severity, Kind string }) bool { return f.Severity == "info" })
		if len(findings) != 1 || findings[0].Kind != "schema" {
			t.Errorf("%s: %v", name, findings)
		}
		expect(t, 1, "", append([]string{"decode", "--strict"}, input...), "DOUBTFUL", "doubtful bunches")
		expect(t, 0, "", append([]string{"decode", "--json"}, input...), `"doubtful":true`)
	}
}

func TestCheckBlamesTheSenderUnderAGoodSchema(t *testing.T) {
	dir := shared(t, "engine")
	records := ok(t, "", "decode", "--json", dir+"/match/capture.pcap", "--profile", "ut99")
	// A walker's location, which takes 43 bits, gets one more.
	longer := strings.Replace(records, `"channel":4,"bits":43,`, `"channel":4,"bits":44,`, 1)
	r := expect(t, 1, longer, []string{"check", "-", "--packages", dir + "/game"}, "leftover-bits: channel 4: 1 bit left over", "0 errors, 1 warning")
	contains(t, r.stderr, "1 bunch")
}

func TestDetectFindsTheRealFormsFromWrongOnes(t *testing.T) {
	t.Parallel()
	dir := shared(t, "engine")
	for _, scene := range []string{"match", "old-server"} {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			capture, found := dir+"/"+scene+"/capture.pcap", t.TempDir()+"/found.toml"
			want := ok(t, "", "actors", "--changes", capture, "--packages", dir+"/game")
			for _, name := range []string{"engine 2", "reversed", "all", "first"} {
				wrong := write(t, "wrong.toml", "extends = 'ut99'\n"+wrongDialects(scene)[name])
				expect(t, 0, "", []string{"detect", capture, "--packages", dir + "/game", "--profile", wrong, "-o", found}, `location = "floats"`, "quat: no bunch settles it")
				if ok(t, "", "actors", "--changes", capture, "--profile", found) != want {
					t.Errorf("from %s, it finds:\n%s", name, read(t, found))
				}
			}
		})
	}
}

func TestDetectFindsTheRealFormsInMidMatch(t *testing.T) {
	t.Parallel()
	dir, temp := shared(t, "engine"), t.TempDir()
	ok(t, ok(t, "", "decode", "--json", dir+"/match/capture.pcap", "--conn", "1", "--frames", "30-"), "encode", "-o", temp+"/late.pcap")
	expect(t, 0, "", []string{"detect", temp + "/late.pcap", "--packages", dir + "/game", "-o", temp + "/late.toml"},
		`rotator = "optional 14 bits"`, `order = ["Court", "Engine", "Core", "Yard"]`, "channel 2: Gauge")
	expect(t, 0, "", []string{"decode", "--strict", temp + "/late.pcap", "--profile", temp + "/late.toml"}, "Turn=[61664,53920,64760]")
}

// A struct that is sent in a way which no form covers leaves bunches that do not fit.
func TestDetectSaysWhereItCannotRead(t *testing.T) {
	t.Parallel()
	dir, temp := shared(t, "engine"), t.TempDir()
	game := []string{"--packages", dir + "/game"}
	odd := write(t, "odd.toml", "extends = 'ut99'\n[packages.structs]\nColor = { fields = [{name='R',type='short'},{name='G',type='byte'},{name='B',type='bits',width=11},{name='A',type='byte'}] }")
	records := payloadBits.ReplaceAllString(ok(t, "", append([]string{"decode", "--json", dir + "/match/capture.pcap"}, game...)...), `"actor"`)
	ok(t, records, append([]string{"encode", "--profile", odd, "-o", temp + "/odd.pcap"}, game...)...)
	r := expect(t, 1, "", append([]string{"detect", temp + "/odd.pcap", "--json"}, game...))
	found := parse[struct {
		Packages struct {
			Faults []struct{ Class, Field string }
			Forms  []struct{ Key, Value string }
		}
	}](t, r.stdout)[0].Packages
	if len(found.Faults) == 0 || found.Faults[0].Class != "Gauge" {
		t.Errorf("the faults are %+v", found.Faults)
	}
	right := (&actor.Build{Engine: 1}).Dialect(469)
	for thing, f := range found.Forms {
		if f.Value != right[thing].String() {
			t.Errorf("it takes %s for %q", f.Key, f.Value)
		}
	}
}

func TestSmallerThingsOfRealTraffic(t *testing.T) {
	dir := shared(t, "engine")
	input := []string{dir + "/match/capture.pcap", "--packages", dir + "/game"}
	const note = "WeaponName was sent as all ones, so it may be a name that is in no package"
	for _, command := range [][]string{{"decode"}, {"decode", "--json"}, {"actors", "--changes"}, {"actors", "--changes", "--json"}} {
		if out := ok(t, "", slices.Concat(command, input, []string{"--frames", "9"})...); !strings.Contains(out, note) || strings.Contains(strings.ToLower(out), "doubtful") {
			t.Errorf("%v: %.500s", command, out)
		}
	}
	if all, some := ok(t, "", append([]string{"stats", "--rows", "0"}, input...)...), ok(t, "", append([]string{"stats"}, input...)...); strings.Contains(all, " more (") || !strings.Contains(some, "(--rows 0 shows them all)") {
		t.Error("--rows 0 does not show every row, or is not offered")
	}
	expect(t, 0, "", append([]string{"actors", "--changes", "--csv", "--field", "Step"}, input...), "Gauge,server,Step,2")
	expect(t, 0, "", append([]string{"report"}, input...), "[10.5,-20.25,30]")
	expect(t, 0, "", []string{"decode", dir + "/match/capture.pcap", "--messages"}, "using the profile ut99, since it reads the first message", "WELCOME LEVEL=Court")
}

// masked blanks each object and name, which a profile without packages gives as numbers.
func masked(v any, f *fieldType) any {
	switch value := v.(type) {
	case []any:
		for i := range value {
			value[i] = masked(value[i], f)
		}
		return v
	case map[string]any:
		for _, m := range slices.Concat(f.Fields, f.Args) {
			for key := range value {
				if strings.EqualFold(key, m.Name) {
					value[key] = masked(value[key], &m)
				}
			}
		}
		return v
	}
	if text, _ := v.(string); f.Type == "name" || f.Type == "object" && v != nil && !strings.HasPrefix(text, "channel ") {
		return "?"
	}
	return v
}

// This needs no outside samples.
func TestTheRealGoldensAgreeWithTheirTables(t *testing.T) {
	for _, name := range []string{"match", "old-server", "download"} {
		dir := root + "/corpus/" + name
		types := fieldTypes(t, "--profile", dir+"/profile.toml")
		var want, got []string
		for _, row := range table(t, dir+"/expected.tsv") {
			value := parse[any](t, row[8])[0]
			switch row[5] {
			case "open":
				want = append(want, fmt.Sprintln(row[0], row[3], row[4], spell(value)))
			case "property", "call":
				want = append(want, fmt.Sprintln(row[0], row[3], row[4], row[6], row[7], spell(masked(value, types[row[4]+"."+row[6]]))))
			}
		}
		type bunch struct {
			Channel      int
			Open, Resend bool
			Actor        *struct {
				Class    string
				Location any
				Fields   []struct {
					Name        string
					Index       json.Number
					Value, Args any
				}
			}
		}
		for _, r := range parse[struct {
			Frame int
			Items []bunch
		}](t, read(t, dir+"/golden.jsonl")) {
			for _, b := range slices.DeleteFunc(r.Items, func(b bunch) bool { return b.Actor == nil || b.Resend }) {
				if b.Open {
					got = append(got, fmt.Sprintln(r.Frame, b.Channel, b.Actor.Class, spell(b.Actor.Location)))
				}
				for _, f := range b.Actor.Fields {
					if f.Args != nil {
						f.Value = f.Args
					}
					got = append(got, fmt.Sprintln(r.Frame, b.Channel, b.Actor.Class, f.Name, f.Index, spell(masked(f.Value, types[b.Actor.Class+"."+f.Name]))))
				}
			}
		}
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("%s: %.2000s", name, d)
		}
	}
}

func TestFileAndVoiceBunchesAreNoActors(t *testing.T) {
	dir := shared(t, "faults/open")
	input := []string{dir + "/file-and-voice.pcap", "--profile", dir + "/tiny.toml"}
	if out := ok(t, "", append([]string{"stats"}, input...)...); strings.Contains(out, "Unread actor payloads") {
		t.Error(out)
	}
	expect(t, 0, "", append([]string{"decode", "--strict"}, input...), " voice, ", " file, ")
	expect(t, 1, "", append([]string{"check"}, input...), "frame 11: unopened-reference")
}
