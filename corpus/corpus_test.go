package corpus_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/furytool/furytool/corpus"
)

func TestOurCorpus(t *testing.T) { corpus.Test(t, ".") }

type golden struct {
	N, Conn, ID, Size int
	From              string
	Items             []struct {
		Kind     string
		ID       int
		Messages []struct{ Text string }
	}
	Error struct {
		Bit   int
		Field string
	}
}

func lines(t *testing.T, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func goldens(t *testing.T, name string) (all []golden) {
	t.Helper()
	for _, line := range lines(t, name+"/golden.jsonl") {
		var g golden
		if err := json.Unmarshal([]byte(line), &g); err != nil {
			t.Fatal(err)
		}
		all = append(all, g)
	}
	return all
}

// The tables come from an encoder that shares no code with furytool.
func TestGoldensAgreeWithTheTables(t *testing.T) {
	for _, name := range []string{"handshake", "sink-104-pcap", "sink-104-raw"} {
		rows, all := lines(t, name+"/expected.tsv")[1:], goldens(t, name)
		if len(rows) != len(all) {
			t.Fatalf("%s: %d rows, %d records", name, len(rows), len(all))
		}
		for i, g := range all {
			var acks, messages []string
			for _, it := range g.Items {
				if it.Kind == "ack" {
					acks = append(acks, fmt.Sprint(it.ID))
				}
				for _, m := range it.Messages {
					messages = append(messages, m.Text)
				}
			}
			got := fmt.Sprintf("%d\t%d\t%s\t%d\t%s\t%s\t", g.N, g.Conn, g.From, g.ID, strings.Join(acks, ","), strings.Join(messages, " | "))
			if hex, ok := strings.CutPrefix(rows[i], got); !ok || len(hex) != 2*g.Size {
				t.Errorf("%s:\n got %s\nwant %s", name, got, rows[i])
			}
		}
	}
}

// The comments in the capture work these out.
func TestMalformedGolden(t *testing.T) {
	var got []string
	for _, g := range goldens(t, "malformed") {
		got = append(got, fmt.Sprint(len(g.Items), g.Error))
	}
	if want := "0 {54 data}, 0 {16 end}, 0 {0 id}, 0 {0 end}, 1 {30 ack}, 1 {0 }, 1 {0 }"; strings.Join(got, ", ") != want {
		t.Error(got)
	}
}

func TestEveryCaseIsEmbeddedAndExplained(t *testing.T) {
	cases, err := corpus.Find(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		_, notEmbedded := fs.Stat(corpus.Builtin(), c.Name+"/golden.jsonl")
		if _, noNote := os.Stat(c.Name + "/README.md"); notEmbedded != nil || noNote != nil {
			t.Error(notEmbedded, noNote)
		}
	}
}

type recorder struct{ failures string }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func TestAFaultyCorpusFails(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no cases":          nil,
		"has no golden":     {"capture.hex": "e740"},
		"needs one input":   {"golden.jsonl": `{"id":231}`},
		"want 230, got 231": {"capture.hex": "e740", "golden.jsonl": `{"id":230}`},
		// The golden is compared as stored, so it catches a decoder that reads the same bits otherwise.
		"want JOIM, got JOIN": {
			"capture.hex":  "C>S 00000108204850000000a0f494e40410",
			"golden.jsonl": `{"from":"client","id":0,"items":[{"kind":"bunch","reliable":true,"channel":0,"seq":1,"data":"050000004a4f494e00","messages":[{"text":"JOIM"}]}]}`,
		},
	} {
		dir := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		var r recorder
		if corpus.Test(&r, dir); !strings.Contains(r.failures, want) {
			t.Errorf("want %q, got %q", want, r.failures)
		}
	}
}
