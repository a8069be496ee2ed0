package revive

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/script"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
)

const root = "../../../../"

func open(t *testing.T, opts profile.Options) *profile.Profile {
	t.Helper()
	p, err := profile.Open("", opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// engine returns a path among the real engine's files, which may not be copied into the project.
func engine(t *testing.T, path string) string {
	t.Helper()
	dir := os.Getenv("FURYTOOL_SHARED")
	if dir == "" {
		t.Skip("FURYTOOL_SHARED does not name the folder of outside samples")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	return filepath.Join(dir, "engine", path)
}

func fromCapture(t *testing.T, path string, p *profile.Profile) *Result {
	t.Helper()
	in, err := replay.Open([]string{path}, replay.Options{Profile: p})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	m, err := match.Read(in, p)
	if err != nil {
		t.Fatal(err)
	}
	result, err := FromCapture(m, p, Place{Extends: p.Base})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var spaces = regexp.MustCompile(`\s+`)

// holds checks that a text has each of the parts, however its lines are broken.
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(spaces.ReplaceAllString(text, ""), spaces.ReplaceAllString(part, "")) {
			t.Errorf("%s is missing from:\n%s", part, text)
		}
	}
}

func TestEveryRealSceneGivesAShortScriptThatRuns(t *testing.T) {
	packages := []string{engine(t, "game")}
	p := open(t, profile.Options{Packages: packages})
	for _, scene := range strings.Fields("match old-server crowd loss travel download demos") {
		result := fromCapture(t, engine(t, scene+"/capture.pcap"), p)
		revived, err := profile.Parse(result.Profile, profile.Options{Packages: packages})
		if err != nil {
			t.Fatal(scene, err)
		}
		program, err := script.Compile("server.star", result.Script)
		if err == nil {
			err = script.Rehearse(program, revived)
		}
		all := result.Script + result.Profile
		if lines := strings.Count(result.Script, "\n"); err != nil || lines >= 200 || strings.Contains(all, "Alpha") || strings.Contains(all, "Beta") || strings.Contains(all, "hello") {
			t.Errorf("%s: %d lines, %v:\n%s", scene, lines, err, all)
		}
		holds(t, result.Script, `NewLocX = args.ClientLoc[0], NewLocY = args.ClientLoc[1]`, `{"Location": args.ClientLoc, "Velocity": speed}, skip = client)`,
			`for other in world.clients: other.state["pawn"].TeamMessage(PRI = client.state["info"], S = args.Msg, Type = "Say"`)
		if (len(result.Notes) == 0) != (scene == "match") {
			t.Errorf("%s: %q", scene, result.Notes)
		}
		holds(t, result.Profile, map[bool]string{true: `ver = "436"`, false: `ver = "469"`}[scene == "old-server"], `"Engine", "Core", "Yard"]`)
	}
}

func TestNoNameOfAGameIsKnown(t *testing.T) {
	p := open(t, profile.Options{Packages: []string{"testdata/renamed", engine(t, "game/System/Core.u"), engine(t, "game/System/Engine.u")}})
	holds(t, fromCapture(t, "testdata/renamed/capture.pcap", p).Script,
		`world.spawn("Stroller", at =`, `come and go, of class Bolt, Gem`, `world.spawn(world.level + ".LevelInfo0", fields = {`, `"ServerMoveVersion": 3`,
		`"Role": "ROLE_AutonomousProxy", "bNetOwner": True, "HUDType": "Yard.YardHUD", "GameReplicationInfo": world.state["game"], "ServerMovementVersion": 3, }, to = client)`,
		`actor.Retort(Number = args.Number, Text = "answer " + str(args.Number), Kind = "Yard.Gem")`, `{"Secret": args.Number + 1000}, to = client`,
		`Overhear(Text = client.options.get("Name", "Player") + ": " + args.Line, Volume = args.Volume, From = client.state["pawn"]`,
		`def on_ServerList(client, actor, args): # ServerList(int List, int After), first in frame 36 pass`)
}

func TestFromThePackagesAlone(t *testing.T) {
	p := open(t, profile.Options{Packages: []string{engine(t, "game")}, Set: []string{"level=Court"}})
	result, err := FromPackages(p, "Yard.YardGame", Place{Extends: "ut99"})
	if err != nil || result.Notes != nil {
		t.Fatal(result, err)
	}
	holds(t, result.Script, `world.spawn("GameReplicationInfo")`, `world.spawn("YardPlayer", client = client, at = starts[`, `"HUDType": "Yard.YardHUD"}, to = client)`,
		`{"Location": args.ClientLoc}, skip = client`, "#   ServerList(int List, int After)")
	result, _ = FromPackages(p, "Yard.Other", Place{})
	holds(t, strings.Join(result.Notes, ";"), "there is no game class Yard.Other; the classes whose defaults name a pawn are: Yard.YardGame", "YardPlayer", "YardSpectator")
	if _, err := FromPackages(open(t, profile.Options{Packages: []string{engine(t, "game")}, Set: []string{"level=X"}}), "", Place{}); err == nil {
		t.Error("a level that is not there was taken")
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("\")\nfail(\"x\r\\", "lambda")
	f.Fuzz(func(t *testing.T, value, name string) {
		var out text
		out.block("def f(a)", func() {
			out.comment("%s", value)
			out.call("a", name, []entry{{name, quote(value)}}, "")
		})
		out.line("x = %s", quote(value))
		globals, err := starlark.ExecFileOptions(new(syntax.FileOptions), new(starlark.Thread), "", out.String(), starlark.StringDict{"world": starlark.None})
		if err != nil || len(globals) != 2 || globals["x"] != starlark.String(strings.ToValidUTF8(value, "?")) {
			t.Errorf("%v:\n%s", err, &out)
		}
	})
}
