package bitstream_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/furytool/furytool/bitstream"
)

// slowInt reads a bounded integer bit by bit, exactly as the protocol states it.
func slowInt(b []byte, pos, bound int) (value, width int) {
	for weight := 1; value+weight < bound; weight *= 2 {
		value += weight * int(b[(pos+width)/8]>>((pos+width)%8)&1)
		width++
	}
	return value, width
}

func TestIntWidthDependsOnValue(t *testing.T) {
	for _, c := range []struct{ value, bound, width int }{
		{3936, 12000, 13}, {80, 12000, 14}, {511, 1023, 9}, {510, 1023, 10}, {0, 1, 0}, {1<<32 - 1, 1 << 32, 32},
	} {
		var w bitstream.Writer
		w.Int("x", c.value, c.bound)
		r := bitstream.NewReader(w.Bytes(), w.Len())
		if got := r.Int("x", c.bound); w.Len() != c.width || got != c.value || r.More() || r.Err() != nil {
			t.Errorf("%+v: wrote %d bits, read %d, %v", c, w.Len(), got, r.Err())
		}
	}
}

func TestReadsAgreeWithBitByBit(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		b := make([]byte, 24)
		for i := range b {
			b[i] = byte(dice.Uint32())
		}
		skip, bound, n := dice.IntN(60), 1+dice.IntN(1<<dice.IntN(33)), dice.IntN(65)
		r := bitstream.NewReader(b, 8*len(b))
		var w bitstream.Writer
		w.Data("", r.AppendBits(nil, "", skip), skip)
		want, width := slowInt(b, skip, bound)
		if got := r.Int("", bound); got != want || r.Pos() != skip+width {
			t.Fatalf("Int(%d) at %d of %x: %d in %d bits, want %d in %d", bound, skip, b, got, r.Pos()-skip, want, width)
		}
		w.Int("", want, bound)
		w.Bits("", r.Bits("", n), n)
		left := r.Left()
		if w.Data("", r.AppendBits(nil, "", left), left); !bytes.Equal(w.Bytes(), b) {
			t.Fatalf("%x was copied as %x", b, w.Bytes())
		}
	}
}

func TestStrings(t *testing.T) {
	long := string(bytes.Repeat([]byte("a"), 99))
	for _, c := range []struct {
		form       bitstream.StringForm
		text, wire string
	}{
		{bitstream.Int32, "JOIN", "050000004a4f494e00"},
		{bitstream.Int32, "", "00000000"},
		{bitstream.Int32, "é", "02000000e900"},
		{bitstream.Int32, "Ж😀", "fcffffff16043dd800de0000"},
		{bitstream.Compact, "JOIN", "054a4f494e00"},
		{bitstream.Compact, "Ж", "8216040000"},
		{bitstream.Compact, long, "6401" + hex.EncodeToString([]byte(long)) + "00"}, // 100 = 36 + 1*64
	} {
		var w bitstream.Writer
		w.String(c.text, c.form)
		r := bitstream.NewReader(w.Bytes(), w.Len())
		if got := r.String("s", c.form); hex.EncodeToString(w.Bytes()) != c.wire || got != c.text || r.More() {
			t.Errorf("%q as %v: wrote %x, read %q", c.text, c.form, w.Bytes(), got)
		}
	}
}

func TestBadStrings(t *testing.T) {
	for _, c := range []struct {
		form  bitstream.StringForm
		wire  string
		cause error
	}{
		{bitstream.Int32, "ffffff7f41", bitstream.ErrShort},
		{bitstream.Int32, "0000008041", bitstream.ErrShort},
		{bitstream.Int32, "020000004141", bitstream.ErrString},
		{bitstream.Int32, "02", bitstream.ErrShort},
		{bitstream.Compact, "ffffffffffff", bitstream.ErrRange},
	} {
		b, _ := hex.DecodeString(c.wire)
		r := bitstream.NewReader(b, 8*len(b))
		if s := r.String("s", c.form); s != "" || !errors.Is(r.Err(), c.cause) || r.Pos() != 0 {
			t.Errorf("%s: %q at %d, %v", c.wire, s, r.Pos(), r.Err())
		}
	}
}

func TestWriterRefusesWhatDoesNotFit(t *testing.T) {
	for name, write := range map[string]func(*bitstream.Writer){
		"bound":    func(w *bitstream.Writer) { w.Int("x", 20, 20) },
		"negative": func(w *bitstream.Writer) { w.Int("x", -1, 20) },
		"width":    func(w *bitstream.Writer) { w.Bits("x", 4, 2) },
	} {
		var w bitstream.Writer
		write(&w)
		if w.Bit(true); !errors.Is(w.Err(), bitstream.ErrRange) || w.Len() != 0 {
			t.Errorf("%s: %v after %d bits", name, w.Err(), w.Len())
		}
	}
}

func FuzzString(f *testing.F) {
	f.Add([]byte("\x05\x00\x00\x00JOIN\x00"), false)
	f.Add([]byte("\x82\x16\x04\x00\x00"), true)
	f.Fuzz(func(t *testing.T, b []byte, compact bool) {
		form := map[bool]bitstream.StringForm{true: bitstream.Compact}[compact]
		r := bitstream.NewReader(b, 8*len(b))
		s := r.String("s", form)
		var w bitstream.Writer
		w.String(s, form)
		again := bitstream.NewReader(w.Bytes(), w.Len())
		if got := again.String("s", form); got != s || !utf8.ValidString(s) {
			t.Errorf("%q came back as %q", s, got)
		}
	})
}
