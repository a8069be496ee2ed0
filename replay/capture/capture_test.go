package capture_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/replay/capture"
)

func describe(all []capture.Datagram) string {
	var parts []string
	for _, d := range all {
		parts = append(parts, fmt.Sprintf("%s%x", d.From.Mark(), d.Data))
	}
	return strings.Join(parts, " ")
}

func TestTextIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"E7:40\n01-40\n0x02,0x40\n\\x03\\x40\n$04 $40;":               "e740 0140 0240 0340 0440",
		"c->s: e740 // why\rS2C 0140\rC>S\r":                          "C>Se740 S>C0140 C>S",
		"```\ne7\u00a040\n`0140`\n```\n\x1a":                          "e740 0140",
		"\x1b[32m# a NUL, \x00, in a comment\x1b[0m\ne740\n":          "e740",
		"0000 0108 2028\n":                                            "000001082028",
		"  0x01, 0x02,\n  0x03, 0x4\n":                                "01020304",
		"# caf\xe9, in a Windows code page\ne740\n":                   "e740",
		"00000000: 6162  ab\n00000000: 3132 3334  1234\n":             "6162 31323334",
		"0000  31 32 33 34 35 36 37 38  39 30   1234567890\n":         "31323334353637383930",
		"0000  01 02 03 04 05 06 07 08-09\n":                          "010203040506070809",
		"0000  01 02\n\n0002  03\n":                                   "010203",
		"[b'\\x01@', b\"\\x02@\"]":                                    "0140 0240",
		"p = bytes.fromhex('e7 40')\nq = bytes([1, 64])":              "e740 0140",
		"char p[] = \"\\x01\"\n  \"\\x40\";":                          "0140",
		"/* Frame */\nstatic char p[2] = {\n0x7b, 0x22 /* {\" */\n};": "7b22",
		"byte[] p = new byte[] { 0xE7, 64 };":                         "e740",
		"packets := [][]byte{\n\t{0x1, 0x40},\n\t{0x2, 0x40},\n}":     "0140 0240",
	} {
		if all, _, err := readAll([]byte(text), capture.Options{}); err != nil || describe(all) != want {
			t.Errorf("%q: %s, %v", text, describe(all), err)
		}
	}
}

func TestTextIsRefusedRatherThanMisread(t *testing.T) {
	row := "00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 1f"
	for text, want := range map[string]string{
		"e740\n0140\n0240\x00\n":                            "line 3: ",
		"e740\ne74\n":                                       "line 2: \"e74\" has an odd number",
		"my packets\ne740\n":                                "line 1: \"my\" is not hex",
		"12 0080052080\n":                                   "several columns",
		"5000\t7777\t0140\n":                                "several columns",
		"0000  " + row + "\n0020  01\n":                     "line 2: the offset is 0020, but 16 bytes",
		"0000  " + row + "\n0010  01 zz 03\n":               "line 2: \"zz\"",
		"0000  " + row + "\n*\n":                            "a * has no offset",
		"00000000  " + row + "\n*\n7ffffff0\n":              "longer than",
		"00000000: 6261 6463  abcd\n":                       "swapped",
		"00000000: 64636261  abcd\n":                        "words",
		"{0x01, 0x40":                                       "never closed",
		"[10 40]":                                           "not plainly a byte",
		"{0x01, 0x140}":                                     "not plainly a byte",
		"b'0140'":                                           "may be hex",
		"b'\\x00' * 16":                                     "multiplied",
		"# only a comment\n":                                "no packets",
		"e7" + strings.Repeat(" ", 16<<20):                  "limit of 16 MiB",
		strings.Repeat("e7", 70000):                         "longer than",
		strings.Repeat("ab", 30) + "\n" + "abab" + "\n0140": "xxd -p",
	} {
		if all, _, err := readAll([]byte(text), capture.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %.60s, %v", text, describe(all), err)
		}
	}
}

func TestACutFileIsNeverACleanEnd(t *testing.T) {
	// The whole files, and the offsets at which a record or a block ends.
	for name, ends := range map[string][]int{"eth-le-us.pcap": {24, 135}, "version-1.2.pcapng": {28, 48, 176}, "eth.pcap.gz": nil} {
		data, err := os.ReadFile("testdata/made/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for size := 4; size < len(data); size++ {
			if _, _, err := readAll(data[:size], capture.Options{}); (err == nil) != slices.Contains(ends, size) {
				t.Errorf("%s cut to %d: %v", name, size, err)
			}
		}
	}
}

// rawPcap wraps IP packets in a pcap, a second apart.
func rawPcap(packets ...[]byte) []byte {
	file := []byte("\xd4\xc3\xb2\xa1\x02\x00\x04\x00" + strings.Repeat("\x00", 12) + "\x65\x00\x00\x00")
	for i, p := range packets {
		for _, field := range []int{i / 1000, 0, len(p), len(p)} {
			file = binary.LittleEndian.AppendUint32(file, uint32(field))
		}
		file = append(file, p...)
	}
	return file
}

func fragment(version, id, offset int, more bool, data []byte) []byte {
	be := func(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
	flag := map[bool]int{true: 1}[more]
	if version == 4 { // with DF set too, as some senders leave it
		return slices.Concat([]byte{0x45, 0}, be(20+len(data)), be(id), be(0x4000|flag<<13|offset/8), []byte{64, 17, 0, 0, 127, 0, 0, 1, 127, 0, 0, 2}, data)
	}
	return slices.Concat([]byte{0x60, 0, 0, 0}, be(8+len(data)), []byte{44, 64}, make([]byte, 32), []byte{17, 0}, be(offset|flag), be(0), be(id), data)
}

func TestFragmentsInAnyOrder(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	for round := range 200 {
		payload := make([]byte, 20+dice.IntN(3000))
		for i := range payload {
			payload[i] = byte(dice.Uint32())
		}
		udp := append(binary.BigEndian.AppendUint16([]byte{0, 1, 0, 2}, uint16(8+len(payload))), append([]byte{0, 0}, payload...)...)
		var parts [][]byte
		for at := 0; at < len(udp); {
			end := min(len(udp), at+8+8*dice.IntN(min(100, len(udp)/16)))
			parts, at = append(parts, fragment(4+round%2*2, 7, at, end < len(udp), udp[at:end])), end
		}
		dice.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		parts = slices.Insert(parts, 0, parts[0])
		all, _, err := readAll(rawPcap(parts...), capture.Options{})
		if err != nil || len(all) != 1 || !bytes.Equal(all[0].Data, payload) || all[0].Frame != len(parts) {
			t.Fatalf("round %d: %d datagrams, %v", round, len(all), err)
		}
	}
}

func TestPendingFragmentsAreBounded(t *testing.T) {
	first := append([]byte{0, 1, 0, 2, 0xea, 0x68, 0, 0}, make([]byte, 59992)...) // of 60008 bytes
	var parts [][]byte
	for id := range 1200 { // 72 MB
		parts = append(parts, fragment(4, id, 0, true, first))
	}
	parts = append(parts, fragment(4, 0, 60000, false, make([]byte, 8)), fragment(4, 1199, 60000, false, make([]byte, 8)))
	all, notices, err := readAll(rawPcap(parts...), capture.Options{})
	if err != nil || len(all) != 1 || all[0].Frame != 1202 || !strings.Contains(notices[0], "1200 frames skipped: IP fragments") {
		t.Errorf("%d datagrams, %v, %v", len(all), notices, err)
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"pkt_10_s2c.bin": "\x1f\x8b\x08", "pkt_2_C2S.bin": "e740", "pkt_1.bin": "\x01",
		"Thumbs.db": "x", "desktop.ini": "x", "notes.txt": "x", ".DS_Store": "x", "pkt_1 - Copy.bin": "\x01",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var notice string
	r, err := capture.Open(dir, capture.Options{Notice: func(s string) { notice = s }})
	if err != nil {
		t.Fatal(err)
	}
	var all []capture.Datagram
	for d := (capture.Datagram{}); r.Next(&d) == nil; {
		all = append(all, d)
	}
	if describe(all) != "01 C>S65373430 S>C1f8b08" || !strings.HasSuffix(notice, ".DS_Store, Thumbs.db, desktop.ini, notes.txt, pkt_1 - Copy.bin") {
		t.Errorf("%s; %s", describe(all), notice)
	}
	paths, err := capture.Expand([]string{filepath.Join(dir, "*2*.bin")}, capture.Auto)
	if err != nil || len(paths) != 2 || filepath.Base(paths[0]) != "pkt_2_C2S.bin" {
		t.Errorf("%v, %v", paths, err)
	}
	if _, err := capture.NewFolderWriter(dir); err == nil {
		t.Error("a folder with packets was taken for a new recording")
	}
}

func TestWrittenFramesReadBack(t *testing.T) {
	want := capture.Datagram{
		Data: []byte{1, 2, 3}, Frame: 1, Time: time.Unix(1_700_000_000, 123456789),
		Src: netip.MustParseAddrPort("[::1]:50000"), Dst: netip.MustParseAddrPort("[2001:db8::1]:7777"),
	}
	for _, format := range []capture.Format{capture.Pcap, capture.Pcapng} {
		var file bytes.Buffer
		w, err := capture.NewFrameWriter(&file, format)
		if err != nil || w.Write(&want) != nil || w.Write(&capture.Datagram{}) != nil {
			t.Fatal(err)
		}
		if kept, err := w.Note(want.Time, "last"); err != nil || kept != (format == capture.Pcapng) {
			t.Errorf("%s: note kept: %v, %v", format, kept, err)
		}
		all, notices, err := readAll(file.Bytes(), capture.Options{})
		want.Hop.TTL = 64
		if err != nil || fmt.Sprint(all[0]) != fmt.Sprint(want) || all[1].Time.Unix() != 0 || len(all[1].Data) != 0 {
			t.Errorf("%s: %v, %v", format, all, err)
		}
		if format == capture.Pcapng && !slices.Equal(notices, []string{"input: comment after the last packet: last"}) {
			t.Error(notices)
		}
	}
}
