package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	arenaGame  = root + "/corpus/arena/game"
	arenaMatch = root + "/corpus/arena/capture.pcap"
)

type answer struct {
	N, Channel int
	Actor      map[string]any
}

func answersOf(t *testing.T, args ...string) (all []answer) {
	t.Helper()
	type named struct {
		N     int
		Items []struct {
			answer
			Resend bool
		}
	}
	for _, r := range parse[named](t, ok(t, "", append([]string{"decode", "--json"}, args...)...)) {
		for _, it := range r.Items {
			if it.Actor != nil && !it.Resend {
				all = append(all, answer{r.N, it.Channel, it.Actor})
			}
		}
	}
	return all
}

type class struct {
	Class  string
	Fields []struct {
		Handle                  int
		Name, Owner, Type, Runs string
		Reliable                bool
		Args                    []struct{ Name string }
	}
}

// foldAnswers returns each actor's last values, and its counts of calls, in order of opening.
func foldAnswers(answers []answer) (actors []map[string]string) {
	onChannel := map[int]map[string]string{}
	for _, a := range answers {
		if a.Actor["archetype"] != nil {
			onChannel[a.Channel] = map[string]string{"class": a.Actor["class"].(string)}
			actors = append(actors, onChannel[a.Channel])
		}
		state := onChannel[a.Channel]
		fields, _ := a.Actor["fields"].([]any)
		for _, f := range fields {
			f := f.(map[string]any)
			name := f["name"].(string)
			switch {
			case f["args"] != nil:
				state[name] += "+"
			case f["index"] != nil:
				state[fmt.Sprintf("%s[%v]", name, f["index"])] = fmt.Sprint(f["value"])
			default:
				state[name] = fmt.Sprint(f["value"])
			}
		}
	}
	return actors
}

// lastValues puts the output of actors in the form of foldAnswers.
func lastValues(t *testing.T, text string) []map[string]string {
	t.Helper()
	type row struct {
		Actor  int
		Class  string
		Fields map[string]any
		Calls  map[string]int
	}
	rows := parse[row](t, regexp.MustCompile(`("channel":\d+),"actor":\d+}`).ReplaceAllString(text, "$1}"))
	actors := make([]map[string]string, len(rows))
	for _, r := range rows {
		state := map[string]string{"class": r.Class}
		for name, value := range r.Fields {
			state[name] = fmt.Sprint(value)
		}
		for name, count := range r.Calls {
			state[name] = strings.Repeat("+", count)
		}
		actors[r.Actor-1] = state
	}
	return actors
}

func TestMadeUpGames(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"fury", "ue1", "ue2", "ue3-cooked"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, temp := shared(t, "packages/made/"+name), t.TempDir()
			match, given := dir+"/match.pcap", []string{"--packages", dir + "/game", "--profile", dir + "/profile.toml"}
			with := func(args ...string) string { return ok(t, "", append(args, given...)...) }
			want := parse[answer](t, read(t, dir+"/answers.jsonl"))
			ok(t, "", "detect", match, "--packages", dir+"/game", "-o", temp+"/found.toml")
			for _, args := range [][]string{given, {"--profile", temp + "/found.toml"}} {
				if !reflect.DeepEqual(answersOf(t, append(args, match)...), want) {
					t.Errorf("with %v, the actors are not the answers", args)
				}
			}
			contains(t, with("check", match), "0 errors, 0 warnings")
			var handles [][]string
			for _, c := range parse[class](t, with("classes", "*", "--json")) {
				for _, f := range c.Fields {
					handles = append(handles, []string{c.Class, fmt.Sprint(f.Handle), f.Name})
				}
			}
			inAnyOrder := cmpopts.SortSlices(slices.Compare[[]string])
			if d := cmp.Diff(table(t, dir+"/handles.tsv"), handles, inAnyOrder); d != "" {
				t.Errorf("the handles differ: %s", d)
			}
			if d := cmp.Diff(foldAnswers(want), lastValues(t, with("actors", match, "--json"))); d != "" {
				t.Errorf("the actors' last values differ: %s", d)
			}

			with("classes", "--capture", match, "-o", temp+"/alone.toml")
			for _, args := range [][]string{given, {"--profile", temp + "/alone.toml"}} {
				records := ok(t, "", append([]string{"decode", "--json", match}, args...)...)
				bare := regexp.MustCompile(`"bits":\d+,"data":"\w+","actor"`).ReplaceAllString(records, `"actor"`)
				if strings.Contains(records, "unread_bits") || bare == records || ok(t, bare, append([]string{"encode"}, args...)...) != with("encode", match) {
					t.Errorf("with %v, the actors alone do not give the same bytes", args)
				}
			}

			changes := 0
			for _, a := range want {
				fields, _ := a.Actor["fields"].([]any)
				changes += len(fields)
			}
			if got := strings.Count(with("actors", match, "--changes", "--json"), "\n"); got != changes {
				t.Errorf("%d changes, and the answers have %d", got, changes)
			}
			values := func(input string) (all []string) {
				for _, a := range parse[struct{ Class, Fields json.RawMessage }](t, ok(t, input, append([]string{"actors", "-", "--json"}, given...)...)) {
					all = append(all, string(a.Class)+string(a.Fields))
				}
				slices.Sort(all)
				return all
			}
			lines := strings.SplitAfter(with("encode", match), "\n")
			inOrder := values(strings.Join(lines, ""))
			for i := 20; i+3 < len(lines); i += 7 {
				lines[i], lines[i+2] = lines[i+2], lines[i]+lines[i+2]
			}
			if len(inOrder) < 5 || !slices.Equal(values(strings.Join(lines, "")), inOrder) {
				t.Error("doubling and reordering change the final values")
			}

			late := strings.Join(strings.SplitAfter(with("encode", match), "\n")[500:], "")
			ok(t, late, append([]string{"encode", "-o", temp + "/late.pcap"}, given...)...)
			contains(t, ok(t, "", "detect", temp+"/late.pcap", "--packages", dir+"/game", "-o", temp+"/late.toml"), "ArenaPawn")
			contains(t, ok(t, "", "decode", temp+"/late.pcap", "--profile", temp+"/late.toml"), "Health=")
		})
	}
}

func TestRealPackages(t *testing.T) {
	t.Parallel()
	checkPackages(t, shared(t, "packages/real"), false)
}

func TestInstalledPackages(t *testing.T) {
	t.Parallel()
	checkPackages(t, shared(t, "packages/installs"), true)
}

// checkPackages holds each package of a folder to its table. whole says that a file's neighbours are its imports.
func checkPackages(t *testing.T, dir string, whole bool) {
	classes := map[string]class{}
	type summary struct {
		Version, Licensee, Names, Imports, Exports int
		Generations                                []int
		ID                                         string
	}
	for _, row := range table(t, dir+"/expected.tsv") {
		file := filepath.Join(dir, row[0])
		if row[4] == "package" {
			p := parse[summary](t, ok(t, "", "packages", "--json", file))[0]
			contains(t, row[5], fmt.Sprintf("version=%d/%d names=%d imports=%d exports=%d generations=%d guid=%s", p.Version, p.Licensee, p.Names, p.Imports, p.Exports, len(p.Generations), p.ID))
			continue
		}
		position, _ := strconv.Atoi(row[2])
		if whole {
			file = filepath.Dir(file)
		}
		if _, known := classes[file+row[1]]; !known {
			classes[file+row[1]] = parse[class](t, ok(t, "", "classes", "--json", "--packages", file, row[1]))[0]
		}
		fields := classes[file+row[1]].Fields
		for whole && fields[0].Owner != row[1] {
			fields = fields[1:]
		}
		f := fields[position]
		kind := "property"
		if f.Type == "call" {
			kind = strings.TrimSpace(map[bool]string{true: "reliable ", false: "unreliable "}[f.Reliable] + f.Runs)
		}
		if whole {
			kind = strings.TrimSuffix(kind, " client") // which the profile says, and not the file
		}
		var args []string
		for _, arg := range f.Args {
			args = append(args, arg.Name)
		}
		wantArgs := regexp.MustCompile(`[^,]* `).ReplaceAllString(row[5], "") // without their types
		if f.Name != row[3] || kind != row[4] || f.Type == "call" && strings.Join(args, ",") != wantArgs {
			t.Errorf("%q is read as %+v", row, f)
		}
	}
}

func TestBadPackagesAreNamed(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(arenaGame)); err != nil {
		t.Fatal(err)
	}
	cut := dir + "/System/Arena.u"
	if err := os.Truncate(cut, 200); err != nil {
		t.Fatal(err)
	}
	expect(t, 1, "", []string{"check", arenaMatch, "--packages", dir}, "Arena.u: offset", "missing-package")
	expect(t, 2, "", []string{"decode", arenaGame + "/System/Engine.u"}, "one of a game's packages", "furytool classes")
	expect(t, 2, "", []string{"packages", t.TempDir()}, "package")
}

func TestCheckFindsWhatAClientIgnores(t *testing.T) {
	number := func(path string) string {
		return regexp.MustCompile(`"number":(\d+)`).FindStringSubmatch(ok(t, "", "objects", "--json", "--packages", arenaGame, "--capture", arenaMatch, path))[1]
	}
	handshake := strings.Join(strings.SplitAfter(read(t, root+"/corpus/arena/golden.jsonl"), "\n")[:10], "")
	open := func(seq int, archetype, fields string) string {
		return fmt.Sprintf(`{"kind":"bunch","open":true,"reliable":true,"channel":5,"seq":%d,"type":"actor","actor":{"archetype":%s,"location":[0,0,0],"fields":[%s]}}`, seq, archetype, fields)
	}
	controller := number("Arena.Default__ArenaController")
	for kind, items := range map[string]string{
		"abstract-open":      open(1, number("Engine.Default__Actor"), ""),
		"unknown-object":     open(1, "999999", ""),
		"reopened-channel":   open(1, controller, "") + "," + open(2, controller, ""),
		"unopened-reference": open(1, controller, `{"name":"Pawn","value":{"channel":77}}`),
		"wrong-way":          open(1, controller, `{"name":"ServerSay","args":{"Text":"x"}}`),
	} {
		last := parse[jsonRecord](t, handshake)
		server := slices.DeleteFunc(last, func(r jsonRecord) bool { return r.From != "server" })
		r := server[len(server)-1]
		line := fmt.Sprintf(`{"src":%q,"dst":%q,"time":%q,"conn":1,"from":"server","id":%d,"items":[%s]}`, r.Src, r.Dst, r.Time, r.ID+1, items)
		t.Run(kind, func(t *testing.T) {
			expect(t, 1, handshake+line+"\n", []string{"check", "-", "--packages", arenaGame, "--profile", root + "/corpus/arena/profile.toml"}, kind)
		})
	}
}

func TestActorsAsASheet(t *testing.T) {
	records := strings.Replace(ok(t, "", "decode", "--json", arenaMatch, "--packages", arenaGame), `"name":"PlayerName","value":"`, `"name":"PlayerName","value":"=1+`, 1)
	bare := regexp.MustCompile(`"bits":\d+,"data":"\w+","actor"`).ReplaceAllString(records, `"actor"`)
	contains(t, ok(t, bare, "actors", "-", "--packages", arenaGame, "--changes", "--csv", "--field", "PlayerName"), "'=1+")
	expect(t, 2, "", []string{"actors", arenaMatch, "--packages", arenaGame, "--class", "ArenaPorn"}, "ArenaPawn")
}

// The expected values were worked out by hand from the published bytes.
func TestRisingStorm2Opens(t *testing.T) {
	opens := shared(t, "games/rs2-actor-opens.hex")
	raw := parse[jsonRecord](t, ok(t, "", "decode", "--json", "--profile", "rs2", opens))
	team, pawn := raw[11].Items[0].Actor.Archetype, raw[1].Items[0].Actor.Archetype
	classes := write(t, "rs2.toml", fmt.Sprintf(`extends = "rs2"
[[class]]
name = "Team"
archetypes = [%d]
handles = 78
field = [{ handle = 23, name = "TeamIndex", type = "int" }]
[[class]]
name = "Pawn"
archetypes = [%d]
handles = 168
field = [{ handle = 3, name = "Velocity", type = "vector" }, { handle = 5, name = "Base", type = "object" },
  { handle = 10, name = "Physics", type = "bits", width = 4 }, { handle = 12, name = "Rotation", type = "rotator" }]
`, team, pawn))
	contains(t, ok(t, "", "decode", "--profile", classes, opens, "--frames", "2,12"),
		"TeamIndex=2", "355425 Rotation=[0,23296,0] Velocity=[-154,113,0] Physics=1")
}

func TestEveryCommandThatTakesActorFiltersObeysThem(t *testing.T) {
	for _, command := range [][]string{{"decode"}, {"stats"}, {"report"}, {"actors", "--changes"}} {
		with := func(filter ...string) int {
			return len(ok(t, "", slices.Concat(command, []string{arenaMatch, "--packages", arenaGame}, filter)...))
		}
		all := with()
		for _, filter := range [][]string{{"--class", "Pawn"}, {"--field", "Health"}, {"--actor", "3"}} {
			if with(filter...) >= all {
				t.Errorf("%v %v leaves nothing out", command, filter)
			}
		}
	}
}

func TestAForgottenFolderIsNamedAsTheCause(t *testing.T) {
	expect(t, 1, "", []string{"diff", root + "/corpus/arena/golden.jsonl", arenaMatch, "--profile", root + "/corpus/arena/profile.toml"}, "--packages")
	expect(t, 0, "", []string{"actors", arenaMatch}, "--packages")
	expect(t, 2, "", []string{"replay", "--script", root + "/docs/examples/bot.star"}, "--packages")
}

func TestClassesShowsTheWidthOfAnEnumWithoutNames(t *testing.T) {
	fields := write(t, "fields.csv", "name,type,args\nSetMode,call,Mode:enum(2)\n")
	mine := write(t, "my.toml", "[[class]]\nname = 'A'\nfile = '"+fields+"'")
	expect(t, 0, "", []string{"classes", "--profile", mine, "A"}, "call(Mode enum(2))")
}
