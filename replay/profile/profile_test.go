package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/profile"
)

// load writes pairs of names and contents, and loads the first.
func load(t *testing.T, files ...string) (*profile.Profile, error) {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return profile.Open(filepath.Join(dir, files[0]), profile.Options{})
}

func TestBuiltinsMatchTheProtocolTable(t *testing.T) {
	want := map[string]string{
		"fury": "{0 16384 1023 1024 8 512 int32} false", "ut99": "{0 16384 1023 1024 8 512 compact} false",
		"tribes-ascend": "{0 16384 1023 1024 8 1500 int32} true", "rs2": "{0 16384 1023 1024 8 1500 int32} true",
		"paladins": "{6 16384 2048 1024 8 576 int32} true",
	}
	for name, layout := range want {
		source, _ := profile.Source(name)
		p, err := load(t, name+".toml", source)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.Server.Layout, p.Codec.Binary); got != layout || p.Evidence == "" || p.Name != name+"-custom" {
			t.Errorf("%s: %s", p.Name, got)
		}
	}
	if len(profile.Builtins()) != len(want) {
		t.Error(profile.Builtins())
	}
}

func TestExtends(t *testing.T) {
	p, err := load(t, "my.toml", `extends = "base.toml"
layout.channels = 2048
[[rule]]
on = "login"
send = ["A"]
[[rule]]
on = "LOGIN"
send = ["B"]`, "base.toml", "extends = 'fury'\n[layout.server]\nmax_packet = 1500")
	if err != nil {
		t.Fatal(err)
	}
	var rules []string
	for _, r := range p.Server.Rules {
		rules = append(rules, r.On)
	}
	got := fmt.Sprint(p.Name, rules, p.Client.Layout.MaxPacket, p.Server.Layout.MaxPacket, p.Server.Layout.Channels, len(p.Files))
	if got != "my[HELLO login LOGIN] 512 1500 2048 2" {
		t.Error(got)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const rule, class = "[[rule]]\non = 'JOIN'\n", "[[class]]\nname = 'A'\n"
	for text, want := range map[string]string{
		" \n":                                 "the file is empty",
		"a = [" + strings.Repeat("1,", 4<<20): "more than 524288 values",
		"\n[layout]\nchanels = 5":             `line 3: unknown key "chanels"`,
		"\n[layout]\nchannels = 0":            "line 3: channels is 0",
		"\n[layout]\nchannels = '5'":          "line 3: channels must be a whole number",
		"\n[layout]\nchannels = 0777":         "line 3: ",
		"\n[layout]\n[layout]":                `line 3: "layout" is defined twice`,
		"\n[timing]\nresend = 1":              "line 3: resend must be a duration",
		"\n\nvars.a = [":                      "line 3: ",
		"\n\nvars.a = []":                     "line 3: the sweep a has no values",
		"\n\nvars.a = “b”":                    "curly quotes",
		"\n\n[rule]\non = 'X'":                "line 3: rule must be a list",
		"\n\n[[rule]]\nsend = []":             `line 3: a [[rule]] needs "on"`,
		"\n\nextends = 'my.toml'":             "line 3: profiles extend each other more than 8 deep",
		"\n\nextends = 'furry'":               "neither a file nor built in",
		rule + "send = ['${nope}']":           "line 3: ${nope} is not a variable",
		rule + "send = [\n'a',\n'" + strings.Repeat("x", 497) + "']":                     "line 5: 4016 bits are too long for a bunch, which holds 4015",
		"vars.a = ['', '" + strings.Repeat("x", 497) + "']\n" + rule + "send = ['${a}']": "line 4: 4016 bits",
		rule + "send = [{ channel = 1023 }]":                                             "line 3: channel",
		rule + "send = [{ bits = 9, data = 'ff' }]":                                      "line 3: bits = 9 needs 2 bytes",
		rule + "send = [{ data = 'ff', write = ['bit:1'] }]":                             "line 3: the payload is given twice",
		rule + "send = [{ write = ['int(4):4'] }]":                                       `line 3: write "int(4):4"`,
		rule + "send = [{ write = ['quad:4'] }]":                                         "the type is not one of",
		rule + "send = [{ actor = { class = 'B' } }]":                                    `line 3: the profile has no class "B"`,
		"extends = 'rs2'\n" + rule:                                                       `line 3: "JOIN" is neither`,
		class + "extends = 'A'":                                                          "in a circle",
		class + "field = [{ name = 'X', type = 'quad' }]":                                `line 3: field "X": type "quad"`,
		class + "handles = 2\nfield = [{ handle = 2, name = 'X', type = 'int' }]":        "not below handles = 2",
		"[[message]]\nid = 1\nname = 'A'\n[[message]]\nid = 1\nname = 'B'":               "line 4: another [[message]]",
		"a = " + strings.Repeat("[", 500_000):                                            "line 1: ",
		strings.Repeat("#", 16<<20+1):                                                    "limit of 16 MiB",
	} {
		if _, err := load(t, "my.toml", text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "my.toml: ") {
			t.Errorf("%.60q: want %q, got %.300v", text, want, err)
		}
	}
}

const sheetProfile = `
[[class]]
name = "Child"
extends = "Parent"
file = "fields.csv"
order = "%s"
[[class]]
name = "Parent"
field = [{ name = "P0", type = "bool" }, { name = "P1", type = "unknown" }]`

func TestFieldsFromSheets(t *testing.T) {
	for order, want := range map[string]string{
		"forward": "5: 0 P0 bool [] 0, 1 P1 unknown [] 0, 2 Role enum [A B] 0, 3 Skipped unknown [] 0, 4 Gö call [] 2, ",
		"reverse": "5: 0 P0 bool [] 0, 1 P1 unknown [] 0, 2 Gö call [] 2, 3 Skipped unknown [] 0, 4 Role enum [A B] 0, ",
	} {
		for _, sheet := range []string{
			"name,type,values,args\nRole,enum,\"A,B\",\nSkipped,unknown,,\nGö,,,T:double M:enum(2)\n",
			"\ufeffsep=;\r\nMy fields;;\r\n\r\n Name ;Notes;TYPE;Values;Args\r\nRole;x;Enum;A|B\r\n;;;\r\nSkipped;;?\r\n# a note\r\nGö;;call;;T:double M:enum(2)",
			"name\ttype\tvalues\targs\rRole\tenum\tA B\rSkipped\tunknown\rG\xf6\tcall\t\tT:double, M:enum(2)\r",
		} {
			p, err := load(t, "my.toml", fmt.Sprintf(sheetProfile, order), "fields.csv", sheet)
			if err != nil {
				t.Fatalf("%q: %v", sheet, err)
			}
			got := fmt.Sprintf("%d: ", p.Catalog.Classes()[0].Handles)
			for _, f := range p.Catalog.Classes()[0].All() {
				got += fmt.Sprint(f.Handle, " ", f.Name, " ", f.Type, " ", f.Values, " ", len(f.Members), ", ")
			}
			if got != want {
				t.Errorf("%s, %q: %s", order, sheet, got)
			}
		}
	}
}

func TestSheetFaults(t *testing.T) {
	for sheet, want := range map[string]string{
		"A,int\nB,int":                        "no heading row",
		"name,type\nA,int\nTotal,":            `line 3: "Total" has no type`,
		"name,type\nA,int\nA,int":             `line 3: "A" is on line 2 too`,
		"name,type,values\nA,enum,X,Y":        "line 2: the row has more cells",
		"name,type,handle\nA,int,\"1,000\"\n": `line 2: handle: "1,000" is not a whole number`,
	} {
		if _, err := load(t, "my.toml", fmt.Sprintf(sheetProfile, "forward"), "fields.csv", sheet); err == nil || !strings.Contains(err.Error(), "fields.csv: "+want) {
			t.Errorf("%q: %v", sheet, err)
		}
	}
}

func TestALaterFileOverridesEveryVersionOfAnEarlierOne(t *testing.T) {
	const base = "extends = 'ut99'\n[dialect]\nname = 'string'\n[[dialect.since]]\nversion = 600\nvector = 'floats'\n[[dialect.since]]\nversion = 500\nvector = 'shorts'\nname = 'index'"
	p, err := load(t, "my.toml", "extends = 'base.toml'\ndialect.name = 'unknown'", "base.toml", base)
	if err != nil {
		t.Fatal(err)
	}
	for version, want := range map[int]string{
		468: "optional 8 bits, packed 16, unknown", 499: "optional 14 bits, packed 16, unknown", 500: "optional 14 bits, shorts, unknown", 600: "optional 14 bits, floats, unknown",
	} {
		d := p.Catalog.Dialect(version)
		if got := fmt.Sprintf("%v, %v, %v", d[actor.Rotators], d[actor.Vectors], d[actor.Names]); got != want {
			t.Errorf("version %d: %s", version, got)
		}
	}
}

func TestAWrongFormIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[dialect]\nrotator = '17 bits'":       `line 2: "17 bits" is no form of rotator; write "N bits" or`,
		"[dialect]\n\nvector = 'packed 15'":    "line 3",
		"[dialect]\nname = 'floats'":           `one of ["bounded" "index"`,
		"[dialect]\nrotators = '8 bits'":       "the keys here are rotator,",
		"[dialect]\nobject = 31":               "must be a string",
		"[[dialect.since]]\nname = 'string'\n": "needs a version",
	} {
		if _, err := load(t, "my.toml", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestFurysRotatorsAreUnknownUntilAProfileSaysOtherwise(t *testing.T) {
	game, _ := filepath.Abs("../../corpus/arena/game")
	for more, want := range map[string]string{
		"":                                       "unknown, unknown",
		"structs = { Rotator = 'rotator' }":      "optional 8 bits, unknown",
		"kinds = { NameProperty = 'name' }":      "unknown, index",
		"[dialect]\nrotator = 'optional 3 bits'": "optional 3 bits, unknown",
	} {
		p, err := load(t, "my.toml", fmt.Sprintf("extends = 'fury'\n[packages]\ndir = '%s'\n%s", game, more))
		if err != nil {
			t.Fatal(err)
		}
		if d := p.Catalog.Dialect(2797); fmt.Sprintf("%v, %v", d[actor.Rotators], d[actor.Names]) != want {
			t.Errorf("%q: %v", more, d)
		}
	}
}

func TestDirectionsOfCalls(t *testing.T) {
	p, err := load(t, "my.toml", `
calls = { server = ["Server*", "ClientReady"], client = ["Client*"] }
[[class]]
name = "A"
field = [{ name = "ServerGo", args = [] }, { name = "clientGo", args = [] }, { name = "ClientReady", args = [] },
  { name = "ServerOdd", args = [], runs = "client" }, { name = "Go", args = [] }]`)
	if err != nil {
		t.Fatal(err)
	}
	var got []actor.Runs
	for _, f := range p.Catalog.Class("A").All() {
		got = append(got, f.Runs)
	}
	if !slices.Equal(got, []actor.Runs{"server", "client", "server", "client", ""}) {
		t.Error(got)
	}
}
