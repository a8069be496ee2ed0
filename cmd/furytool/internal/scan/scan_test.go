package scan_test

import (
	"math/rand/v2"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
)

func TestChatInAnyAlphabetIsFound(t *testing.T) {
	for _, text := range []string{"hello", "café", "привет, мир", "こんにちは世界", "안녕하세요", "Ïðèâåò âñåì"} {
		for _, form := range []bitstream.StringForm{bitstream.Compact, bitstream.Int32} {
			var w bitstream.Writer
			w.Bits("", 5, 3)
			w.String(text, form)
			hits, _ := scan.Strings(bitstream.NewReader(w.Bytes(), w.Len()), form, 0)
			if len(hits) != 1 || hits[0] != (scan.Hit{Kind: scan.Prefixed, Bit: 3, Bits: w.Len() - 3, Value: text}) {
				t.Errorf("%q: %+v", text, hits)
			}
		}
	}
}

func TestNoiseIsSeldomAString(t *testing.T) {
	noise := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if hits, _ := scan.Strings(bitstream.NewReader(noise, 8*len(noise)), bitstream.Compact, 0); len(hits) > 16 { // of half a million places
		t.Errorf("%+v", hits)
	}
}
