package gamefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay/gamefile"
)

// realPackages yields each row of the table of real packages, with its file.
func realPackages(t *testing.T, visit func(tables *gamefile.Tables, row []string)) {
	dir := os.Getenv("FURYTOOL_SHARED")
	if dir == "" {
		t.Skip("FURYTOOL_SHARED does not name the folder of outside samples")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join("../..", dir)
	}
	dir = filepath.Join(dir, "packages/real")
	text, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]*gamefile.File{}
	for _, line := range strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")[1:] {
		row := strings.Split(line, "\t")
		if files[row[0]] == nil {
			files[row[0]] = must(gamefile.Open(filepath.Join(dir, row[0])))(t)
		}
		visit(must(files[row[0]].Tables())(t), row)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestRealSummariesAndTables(t *testing.T) {
	realPackages(t, func(tables *gamefile.Tables, row []string) {
		if f := tables.File; row[4] == "package" {
			got := fmt.Sprintf("version=%d/%d names=%d imports=%d exports=%d generations=%d guid=%s",
				f.Version, f.Licensee, len(tables.Names), len(tables.Imports), len(tables.Exports), len(f.Generations), f.ID)
			if got != row[5] {
				t.Errorf("%s: %s, want %s", row[0], got, row[5])
			}
		}
	})
}

// typeOf spells a property's type as the table does, as far as the angle bracket.
func typeOf(tables *gamefile.Tables, r gamefile.Ref) string {
	return strings.ToLower(strings.TrimSuffix(tables.ClassName(r), "Property"))
}

func TestRealDeclarations(t *testing.T) {
	realPackages(t, func(tables *gamefile.Tables, row []string) {
		if row[4] == "package" {
			return
		}
		class := tables.Find(0, row[1])[0]
		must(tables.Class(class))(t)
		member := tables.Find(class, row[3])[0]
		if row[4] == "property" {
			p := must(tables.Property(member))(t)
			named := tables.ClassName(member) != "StructProperty" || strings.Contains(strings.ToLower(row[5]), strings.ToLower(tables.Name(p.Of)))
			if !p.Replicated || p.Parameter || !strings.HasPrefix(row[5], typeOf(tables, member)) || !named {
				t.Errorf("%q: %s %+v", row, typeOf(tables, member), p)
			}
			return
		}
		want := gamefile.Function{Net: true, Reliable: true, OnServer: row[4] == "reliable server", OnClient: row[4] == "reliable client"}
		if got := must(tables.Function(member))(t); got != want {
			t.Errorf("%q: %+v", row, got)
		}
		// Each parameter names the one that was declared after it.
		var previous gamefile.Ref
		for parameter := range strings.SplitSeq(row[5], ", ") {
			if _, name, ok := strings.Cut(parameter, " "); ok {
				r := tables.Find(member, name)[0]
				if !must(tables.Property(r))(t).Parameter || previous != 0 && must(tables.Next(previous))(t) != r {
					t.Errorf("%q: %s is out of place", row, name)
				}
				previous = r
			}
		}
	})
}

func TestTheMadeUpGame(t *testing.T) {
	f := must(gamefile.Open("../../corpus/arena/game/System/Arena.u"))(t)
	if got := fmt.Sprint(f.Engine(), f.IsFury(), f.Cooked(), f.ServerOnly(), len(f.ID)); got != "3 true false false 40" {
		t.Error(got)
	}
	if all := must(f.Dependencies())(t); len(all) != 2 || !slices.Contains(all, gamefile.Dependency{Name: "Engine", Classes: true}) {
		t.Error(all)
	}
	tables := must(f.Tables())(t)
	pawn := tables.Find(0, "arenapawn")[0]
	if got := tables.Path(pawn) + " " + tables.Path(tables.Export(pawn).Super); got != "Arena.ArenaPawn Engine.Pawn" {
		t.Error(got)
	}
	object := tables.Find(0, "Default__ArenaPawn")[0]
	if index := must(tables.NetIndex(object))(t); index != int(object)-1 {
		t.Errorf("export %d stores the index %d", object, index)
	}
	f.Release()
	if again := must(f.Tables())(t); again == tables || !slices.Equal(again.Names, tables.Names) {
		t.Error("the tables were not read afresh")
	}
}
