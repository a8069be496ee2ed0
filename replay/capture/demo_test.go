package capture_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay/capture"
)

// The stamps are those of a real demo's first, fourth and last records. 0x0810 is the exponent 129,
// and 0x6064c7 / 2^23 is 0.753075, so the last is 4 x 1.753075 seconds in.
const demoHex = "00000000" + "0000000000000000" + "02000000" + "0040" +
	"01000000" + "80ae67000000a007" + "02000000" + "0140" +
	"8f000000" + "c764600000001008" + "02000000" + "0240"

func TestADemoIsReadAndWrittenBack(t *testing.T) {
	demo, _ := hex.DecodeString(demoHex)
	all, notices, err := readAll(demo, capture.Options{})
	if err != nil || len(all) != 3 || len(notices) > 0 {
		t.Fatal(all, notices, err)
	}
	var written bytes.Buffer
	for i, ms := range []int64{0, 56, 7012} {
		if d := all[i]; d.Frame != i+1 || d.From != capture.Server || d.Time.UnixMilli() != ms || d.Data[0] != byte(i) {
			t.Errorf("packet %d: %+v", i+1, d)
		}
		_ = capture.NewDemoWriter(&written).Write(&all[i])
	}
	if !bytes.Equal(written.Bytes(), demo) || capture.NewDemoWriter(&written).Write(&capture.Datagram{}) == nil {
		t.Errorf("%x", written.Bytes())
	}
}

func TestADamagedDemoKeepsItsStart(t *testing.T) {
	for ending, want := range map[string]string{
		"01":                                 "offset 54: the file is cut short",
		"9000000000000000000010080900000001": "offset 54: the file is cut short",
		"900000000000000000001008ffffff7f":   "offset 54: a demo's record claims 2147483647 bytes",
		strings.Repeat("00", 16):             "offset 54: zeros stand",
	} {
		demo, _ := hex.DecodeString(demoHex + ending)
		if all, _, err := readAll(demo, capture.Options{}); len(all) != 3 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %d packets, %v", ending, len(all), err)
		}
	}
}

func TestATimeOfAnotherFormIsNotGuessed(t *testing.T) {
	for form, stamp := range map[string]string{
		"the double 8": "0000000000002040", "a fraction of over 23 bits": "0000000000010008", "2 to the 30th seconds": "000000000000d009",
	} {
		demo, _ := hex.DecodeString(demoHex + "90000000" + stamp + "02000000" + "0340")
		if all, notices, _ := readAll(demo, capture.Options{}); len(notices) != 1 || !all[3].Time.Equal(all[2].Time) {
			t.Error(form, all, notices)
		}
	}
}

func FuzzDemo(f *testing.F) {
	demo, _ := hex.DecodeString(demoHex)
	f.Add(demo)
	f.Fuzz(func(t *testing.T, demo []byte) {
		all, _, _ := readAll(demo, capture.Options{Format: capture.Demo})
		var written bytes.Buffer
		for i := range all {
			_ = capture.NewDemoWriter(&written).Write(&all[i])
		}
		if !bytes.HasPrefix(demo, written.Bytes()) && !bytes.HasPrefix(demo, []byte("\x1f\x8b")) {
			t.Errorf("%x is written as %x", demo, written.Bytes())
		}
	})
}
