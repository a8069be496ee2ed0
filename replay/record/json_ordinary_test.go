package record

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func goldenLines(t testing.TB) [][]byte {
	t.Helper()
	golden, err := os.ReadFile("../../corpus/arena/golden.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(golden), []byte("\n"))
}

// parseBothWays reports whether line is ordinary, and fails if the two parsers then differ.
func parseBothWays(t *testing.T, line []byte) bool {
	t.Helper()
	var quick, general Record
	a, b := JSONReader{}, JSONReader{}
	if !a.parseOrdinary(line, &quick) {
		return false
	}
	b.parse(line, &general)
	if b.err != nil || a.at != b.at || !reflect.DeepEqual(quick, general) {
		t.Errorf("%s\nordinary %+v\ngeneral  %+v: %v", line, quick, general, b.err)
	}
	return true
}

// The seed is fixed, unless -rapid.seed gives another.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestMostOfAGoldenIsOrdinary(t *testing.T) {
	lines, ordinary := goldenLines(t), 0
	for _, line := range lines {
		if parseBothWays(t, line) {
			ordinary++
		}
	}
	if ordinary < len(lines)/2 {
		t.Errorf("%d of %d records", ordinary, len(lines))
	}
}

func FuzzOrdinaryRecords(f *testing.F) {
	lines := goldenLines(f)
	for _, line := range lines[len(lines)/2:][:20] {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line []byte) { parseBothWays(t, line) })
}

func TestAnObjectEndsWhereEncodingJSONEndedIt(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune(`{}"\ aé`)))
	rapid.Check(t, func(t *rapid.T) {
		object, _ := json.Marshal(rapid.MapOf(text, rapid.MapOf(text, text)).Draw(t, "object"))
		s := scanner{b: append(object, text.Draw(t, "after")...)}
		if got := s.object(); !bytes.Equal(got, object) {
			t.Fatalf("got %s: %v", got, s.err)
		}
		cut := scanner{b: object[:len(object)-1]}
		if cut.object(); cut.err == nil {
			t.Fatal("a cut object was taken")
		}
	})
}
