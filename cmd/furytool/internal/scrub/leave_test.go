package scrub

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

func game(t *testing.T) *profile.Profile {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.toml")
	err := os.WriteFile(path, []byte(`extends = "fury"
[[class]]
name = "Pawn"
archetypes = [100]
handles = 4
field = [
  { name = "Token", type = "int" },
  { name = "Sums", type = "struct", fields = [{ name = "A", type = "int" }, { name = "B", type = "int" }, { name = "C", type = "int" }] },
]`), 0o644)
	p, openErr := profile.Open(path, profile.Options{})
	if err = errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestANumberUnderAChanceStringIsLeft(t *testing.T) {
	// The bytes of Sums are a count of 8, "abcd" and "efg" with its NUL. Token is "abcd" too.
	const input = `{"from":"server","id":0,"items":[{"kind":"bunch","channel":1,"open":true,"reliable":true,"seq":1,"actor":{"archetype":100,"location":[0,0,0],` +
		`"fields":[{"name":"Token","value":1684234849},{"name":"Sums","value":{"A":8,"B":1684234849,"C":6776421}}]}}]}`
	p := game(t)
	pass := func(do func(*record.Record) error) error {
		in, err := replay.Open([]string{"-"}, replay.Options{Profile: p, Stdin: strings.NewReader(input)})
		if err != nil {
			return err
		}
		defer in.Close()
		r, err := in.Next()
		if err != nil {
			return err
		}
		return do(r)
	}
	s := New(p, nil)
	s.Learn(pass)
	if err := s.Write(pass, capture.NewHexWriter(io.Discard)); err != nil {
		t.Fatal(err)
	}
	r := s.Report()
	if len(r.Left) != 1 || r.Left[0].Reason != InNumber || len(r.Replacements) != 1 || r.Replacements[0].Count != 1 {
		t.Errorf("left: %v; replaced: %v", r.Left, r.Replacements)
	}
}

func TestBitsAskewToAStringAreNoPartOfIt(t *testing.T) {
	var w bitstream.Writer
	w.String("hello there", bitstream.Int32)
	s := New(game(t), nil)
	for bit := 40; bit <= 48; bit++ {
		if got := s.isCounted(edit{bit: bit, put: []byte("xyz")}, latin1, bits{w.Bytes(), w.Len()}); got != (bit == 40 || bit == 48) {
			t.Errorf("from bit %d: %v", bit, got)
		}
	}
}

func TestOnlyAClientsRequestOnAFileChannelIsNoMedia(t *testing.T) {
	for _, c := range []struct {
		open  bool
		from  link.Side
		bytes int
		media bool
	}{{true, link.Client, 16, false}, {true, link.Client, 100, true}, {true, link.Server, 16, true}, {false, link.Client, 16, true}} {
		it := &record.Item{Item: bunch.Item{Bunch: bunch.Bunch{Open: c.open, Bits: 8 * c.bytes, Data: make([]byte, c.bytes)}}}
		if isMedia(it, bunch.File, c.from) != c.media {
			t.Errorf("%+v", c)
		}
	}
}
