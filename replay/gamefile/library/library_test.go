package library_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/gamefile/library"
)

const game = "../../../corpus/arena/game"

func Example() {
	folder, _ := library.Scan(game)
	pawn := library.New(folder, folder.Defaults()).Class("ArenaPawn")
	fmt.Println(pawn.Handles, pawn.Named("Health").Handle, pawn.Parent.Name)
	// Output: 44 34 Pawn
}

func FuzzPackage(f *testing.F) {
	seeds, _ := filepath.Glob(game + "/*/*")
	for _, path := range seeds {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "Arena.u")
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		folder, err := library.Scan(path, game+"/System/Core.u", game+"/System/Engine.u")
		if err != nil {
			t.Fatal("one bad file has lost the others:", err)
		}
		l := library.New(folder, folder.Defaults())
		for _, class := range l.Classes() {
			l.Defaults(class)
		}
		numbers := l.Numbering(nil)
		for object := range numbers.Objects(true, func(string) bool { return true }) {
			numbers.Archetype(object.Number)
		}
	})
}

func TestAnOlderGenerationLacksTheNewerFields(t *testing.T) {
	dir := os.Getenv("FURYTOOL_SHARED")
	if dir == "" {
		t.Skip("FURYTOOL_SHARED does not name the folder of outside samples")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join("../../..", dir)
	}
	handles := func(game string, generation int) (int, int) {
		folder, err := library.Scan(filepath.Join(dir, "engine", game))
		if err != nil {
			t.Fatal(err)
		}
		l := library.New(folder, folder.Defaults())
		numbers := l.Numbers([]actor.Use{{Name: "Engine", Generation: generation}, {Name: "Core", Generation: 1}})
		objects, _ := numbers.Counts()
		return numbers.Local(l.Class("PlayerPawn")).Handles, objects
	}
	// The Engine.u of version 436 is the 17th generation.
	oldHandles, oldObjects := handles("game-436", 0)
	cutHandles, cutObjects := handles("game", 17)
	if newHandles, _ := handles("game", 0); cutHandles != oldHandles || cutObjects != oldObjects || newHandles <= oldHandles {
		t.Errorf("%d handles and %d objects, want %d and %d; the newest has %d handles", cutHandles, cutObjects, oldHandles, oldObjects, newHandles)
	}
}

func TestOnlyAnUnchangedPackageThatAllowsItIsSent(t *testing.T) {
	const flagsAt = 21 // after the tag, the version, the size of the tables and the folder "None"
	data, _ := os.ReadFile(game + "/Maps/Yard.fmap")
	for flags, want := range map[byte]string{0: "does not allow it", 1: "", 5: "does not allow it"} {
		path := filepath.Join(t.TempDir(), "Yard.fmap")
		data[flagsAt] = flags
		_ = os.WriteFile(path, data, 0o644)
		folder, err := library.Scan(path)
		if err != nil {
			t.Fatal(err)
		}
		l := library.New(folder, folder.Defaults())
		file, err := l.Download(actor.Use{Name: "Yard"})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("flags %d: %v", flags, err)
		}
		if err != nil {
			continue
		}
		if sent, _ := io.ReadAll(file.Body); file.Body.Close() != nil || !bytes.Equal(sent, data) {
			t.Errorf("%d bytes were sent", len(sent))
		}
		_ = os.WriteFile(path, bytes.Repeat([]byte{'x'}, len(data)), 0o644)
		if _, err := l.Download(actor.Use{Name: "Yard"}); err == nil {
			t.Error("another file was sent in its place")
		}
	}
}
