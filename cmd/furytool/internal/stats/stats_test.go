package stats

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// report counts a packet of the server's for each bunch.
func report(t *testing.T, bunches ...bunch.Bunch) *Report {
	t.Helper()
	fury, err := profile.Open("fury", profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c, decoder := New(fury, 0), replay.Decoder{Game: &fury.Game}
	var r record.Record
	for id, b := range bunches {
		data, err := (&bunch.Packet{ID: id, Items: []bunch.Item{{Bunch: b}}}).Append(nil, &fury.Server.Layout)
		if err != nil {
			t.Fatal(err)
		}
		decoder.Decode(&capture.Datagram{Data: data, From: capture.Server, Time: time.Unix(int64(id), 0)}, &r)
		c.Add(&r)
	}
	return c.Report()
}

func TestUnreadPayloadsAreGroupedByTheirFirstBits(t *testing.T) {
	got := report(t,
		bunch.Bunch{Channel: 2, Bits: 9, Data: []byte{0b11_000101, 1}},
		bunch.Bunch{Channel: 2, Bits: 3, Data: []byte{0b101}},
		bunch.Bunch{Channel: 300, Bits: 16, Data: []byte{0b00_000101, 9}},
	).Unread
	want := []Unread{{From: "server", Leading: "101000", Count: 2, MinBits: 9, MaxBits: 16}, {From: "server", Leading: "101", Count: 1, MinBits: 3, MaxBits: 3}}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestEveryUnreadPayloadIsCountedOnce(t *testing.T) {
	short, long := bunch.Bunch{Channel: 2, Bits: 7, Data: []byte{1}}, bunch.Bunch{Channel: 2, Bits: 16, Data: []byte{1, 0}}
	for _, n := range []int{256 - 1, 256, 256 + 1, 3*256 + 7} {
		bunches := append(slices.Repeat([]bunch.Bunch{long}, n-1), short)
		want := []Unread{{From: "server", Leading: "100000", Count: n, MinBits: 7, MaxBits: 16}}
		if d := cmp.Diff(want, report(t, bunches...).Unread); d != "" {
			t.Errorf("of %d payloads: %s", n, d)
		}
	}
}

func TestACommonPayloadOutlastsStrangers(t *testing.T) {
	var bunches []bunch.Bunch
	for i := range uint32(12_000) {
		bunches = append(bunches, bunch.Bunch{Channel: 2, Bits: 32, Data: binary.LittleEndian.AppendUint32(nil, i*(i%3))})
	}
	if top := report(t, bunches...).Payloads[0]; top != (Payload{Channel: 2, Bits: 32, Data: "00000000", Count: 4000}) {
		t.Errorf("%+v", top)
	}
}
