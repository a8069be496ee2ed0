package textfile_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/furytool/furytool/replay/internal/textfile"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"Zoë\r\nb\rc\x1a":               "Zoë\nb\nc",
		"\ufeffZoë":                     "Zoë",
		"\xff\xfeZ\x00\xeb\x00":         "Zë",
		"\xfe\xff\x00Z\x00\xeb":         "Zë",
		"Zo\xeb \x80":                   "Zoë €",
		"Zoë\nZo\xeb":                   "line 2: it holds a byte that is not UTF-8",
		"\ufeffa\r\n\r\nZo\xeb":         "line 3: it holds a byte that is not UTF-8",
		"Z\x00o\x00":                    "line 1: it holds a NUL",
		"\xff\xfe\x00\x00Z\x00\x00\x00": "line 1: it holds a NUL",
	} {
		got, err := textfile.Decode([]byte(saved))
		if err == nil && string(got) != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %q, %v", saved, got, err)
		}
	}
}

func TestWideTextIsNotTakenForAPacket(t *testing.T) {
	for head, want := range map[string]bool{
		"0\x001\x00 \x002\x00": true, "\x000\x001\x00 \x002\x003": true, "0\x00\x00\x001\x00\x00\x002\x00\x00\x003\x00\x00\x00": true,
		"\x00\x80\x05\x20\x80\x60\xc9\x11\x00\x00\x40\x50": false,
	} {
		if _, err := textfile.NewLines(strings.NewReader(head)).Next(); textfile.IsText([]byte(head)) != want || err == nil {
			t.Errorf("%q: %v", head, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfeZ\x00\r\x00\n\x00"))
	f.Fuzz(func(t *testing.T, saved []byte) {
		if text, err := textfile.Decode(saved); err == nil && (!utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00")) {
			t.Errorf("%q", text)
		}
	})
}
