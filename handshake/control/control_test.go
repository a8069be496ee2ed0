package control_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/handshake/control"
)

var binaryCodec = &control.Codec{Binary: true, Tables: []control.Table{
	{ID: 3, Name: "Every", Fields: []control.Column{{Name: "A", Type: "i8"}, {Name: "G", Type: "guid"}, {Name: "S", Type: "string"}}},
	{ID: 4, Name: "Netspeed", Fields: []control.Column{{Name: "Rate", Type: "i32"}}},
	{ID: 9, Name: "Join", Fields: []control.Column{{Name: "ID", Type: "u64"}}},
}}

func TestBinaryFieldsOfEveryType(t *testing.T) {
	const line = `Every A=-1 G=00000001000000020000000300000004 S="a b"`
	var w bitstream.Writer
	err := binaryCodec.Encode(&w, control.Parse(line), bitstream.Int32)
	if want := "03ff" + "01000000020000000300000004000000" + "0400000061206200"; err != nil || hex.EncodeToString(w.Bytes()) != want {
		t.Errorf("%x, %v", w.Bytes(), err)
	}
	r := bitstream.NewReader(w.Bytes(), w.Len())
	if messages, err := binaryCodec.Decode(nil, &r, bitstream.Int32); err != nil || messages[0].String() != line {
		t.Error(messages, err)
	}
	for _, wrong := range []string{"Other", "Netspeed", "Netspeed Rate=x", "Netspeed Rate=1 More=2"} {
		if binaryCodec.Encode(new(bitstream.Writer), control.Parse(wrong), bitstream.Int32) == nil {
			t.Errorf("%q was written", wrong)
		}
	}
}

func TestResponseFormula(t *testing.T) {
	// 12345*237 = 0x002CA4C5, and 12345<<16 = 0x30390000; xor 0x93FE92CE gives 0xA3EB360B.
	if a, b := control.Response(0), control.Response(12345); a != -1812032818 || uint32(b) != 0xA3EB360B {
		t.Errorf("%d, %#x", a, uint32(b))
	}
}

func TestBinaryMessagesStopWhereTheyAreNotKnown(t *testing.T) {
	for wire, want := range map[string]string{
		"0410270000" + "7701":   "1, 16 left: unknown message id 119",
		"0410270000" + "041027": "1, 24 left: the body of Netspeed (id 4) does not fit: Rate: bit 48: need 32 bits, 16 left",
	} {
		b, _ := hex.DecodeString(wire)
		r := bitstream.NewReader(b, 8*len(b))
		messages, err := binaryCodec.Decode(nil, &r, bitstream.Int32)
		if got := fmt.Sprintf("%d, %d left: %v", len(messages), r.Left(), err); got != want {
			t.Error(got)
		}
	}
}

func TestParse(t *testing.T) {
	m := control.Parse(`  Hello free MINVER=1 ver="a b" VER=3 Empty= =x`)
	want := []control.Field{{Name: "MINVER", Value: "1"}, {Name: "ver", Value: "a b"}, {Name: "Empty"}}
	if v, _ := m.Field("VER"); !m.Is("HELLO") || v != "a b" || !slices.Equal(m.Fields, want) {
		t.Errorf("%+v", m)
	}
}

// FuzzMessages holds that what is decoded encodes to something that decodes the same.
func FuzzMessages(f *testing.F) {
	codecs := map[bool]*control.Codec{false: {}, true: binaryCodec}
	// again decodes b, and encodes what it understood.
	again := func(t testing.TB, b []byte, binary bool) ([]control.Message, []byte) {
		r := bitstream.NewReader(b, 8*len(b))
		messages, err := codecs[binary].Decode(nil, &r, bitstream.Int32)
		if err == nil && (r.Left() > 0 || len(messages) == 0 && len(b) > 0) {
			t.Fatalf("%x gave %v and no reason, with %d bits left", b, messages, r.Left())
		}
		var w bitstream.Writer
		for _, m := range messages {
			if err := codecs[binary].Encode(&w, m, bitstream.Int32); err != nil {
				t.Fatal(err)
			}
		}
		return messages, w.Bytes()
	}
	for binary, seed := range map[bool]string{false: "\x05\x00\x00\x00JOIN\x00\x08\x00\x00\x00A B=\"c \x00", true: "\x04\x10\x27\x00\x00\x09\x01\x02\x03\x04\x05\x06\x07\x08"} {
		if messages, b := again(f, []byte(seed), binary); len(messages) != 2 || string(b) != seed {
			f.Fatalf("the seed %q gives %v, and that %q", seed, messages, b)
		}
		f.Add([]byte(seed), binary)
	}
	f.Fuzz(func(t *testing.T, b []byte, binary bool) {
		// Text may have two spellings, as Latin-1 in UTF-16 has. Ours must keep its bits.
		first, canonical := again(t, b, binary)
		if second, same := again(t, canonical, binary); !cmp.Equal(first, second) || !bytes.Equal(same, canonical) {
			t.Errorf("%v in %x became %v in %x", first, canonical, second, same)
		}
	})
}

func ExampleParse() {
	m := control.Parse("LOGIN RESPONSE=0 URL=entry.fmap?Name=Ann")
	name, _ := m.Field("name")
	fmt.Println(m.Name, m.Fields[0].Value, name)
	// Output: LOGIN 0 Ann
}

func TestAnOptionMayHoldSpaces(t *testing.T) {
	for line, want := range map[string]string{
		"LOGIN URL=map?Name=Big Bob?Team=1":          "Name=Big Bob|Team=1|",
		"LOGIN URL=map?Team=1?Name=Big  Bob":         "Team=1|Name=Big  Bob|",
		"LOGIN URL=map?Name=A B=C?Team=1 RESPONSE=5": "Name=A B=C|Team=1|",
		"LOGIN URL=map?Name=Big Bob STEAMID=5":       "Name=Big Bob|",
		`LOGIN URL="map?Name=Big Bob" MOTTO=why?`:    "Name=Big Bob|",
		"LOGIN URL=map MOTTO=why?not":                "",
	} {
		got, m := "", control.Parse(line)
		for _, o := range m.Options() {
			got += o.Name + "=" + o.Value + "|"
		}
		if got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}
