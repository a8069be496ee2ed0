package replay_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

var layout = bunch.Layout{PacketIDs: 16384, Channels: 1023, Sequences: 1024, ChannelTypes: 8, MaxPacket: 512}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func line(seq int, text string) bunch.Item {
	var w bitstream.Writer
	w.String(text, bitstream.Int32)
	return bunch.Item{Bunch: bunch.Bunch{Open: text == "HELLO", Close: text == "", Reliable: true, Seq: seq, Type: bunch.Control, Bits: w.Len(), Data: w.Bytes()}}
}

// sent returns a datagram between two loopback ports.
func sent(ms int, from, to uint16, id int, items ...bunch.Item) capture.Datagram {
	data, _ := (&bunch.Packet{ID: id, Items: items}).Append(nil, &layout)
	host := netip.MustParseAddr("127.0.0.1")
	return capture.Datagram{Data: data, Time: time.UnixMilli(int64(1e9 + ms)), Src: netip.AddrPortFrom(host, from), Dst: netip.AddrPortFrom(host, to)}
}

func pcap(t *testing.T, datagrams ...capture.Datagram) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := capture.NewFrameWriter(&file, capture.Pcap)
	for i := 0; i < len(datagrams) && err == nil; i++ {
		err = w.Write(&datagrams[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestWhenAnOpenStartsANewConnection(t *testing.T) {
	hello := line(1, "HELLO")
	type list = []capture.Datagram
	for name, c := range map[string]struct {
		then list
		want string
	}{
		"repeated":            {list{sent(1000, 1, 2, 5, hello)}, "1 resend"},
		"recorded twice":      {list{sent(1, 1, 2, 0, hello)}, "1 duplicate"},
		"same bytes, later":   {list{sent(1000, 1, 2, 0, hello)}, "1 resend"},
		"32 behind":           {list{sent(900, 1, 2, 32), sent(1000, 1, 2, 0, hello)}, "1 resend"},
		"33 behind":           {list{sent(900, 1, 2, 33), sent(1000, 1, 2, 0, hello)}, "2"},
		"33 behind, too soon": {list{sent(900, 1, 2, 33), sent(999, 1, 2, 0, hello)}, "1 resend"},
		"after a close":       {list{sent(1, 2, 1, 0, line(1, "")), sent(2, 1, 2, 0, hello)}, "2"},
		"after FAILURE":       {list{sent(1, 1, 2, 1, line(2, "FAILURE x")), sent(2, 1, 2, 0, hello)}, "2"},
		"after the timeout":   {list{sent(45001, 1, 2, 0, hello)}, "2"},
		"from another port":   {list{sent(1, 3, 2, 0, hello)}, "2"},
	} {
		records, err := readAll(pcap(t, append(list{sent(0, 1, 2, 0, hello)}, c.then...)...), replay.Options{})
		if err != nil {
			t.Fatal(err)
		}
		last := records[len(records)-1]
		got := fmt.Sprint(last.Conn) + map[bool]string{true: " resend"}[last.Items[0].Resend] + map[bool]string{true: " duplicate"}[last.Duplicate]
		if got != c.want || last.From != capture.Client {
			t.Errorf("%s: %s from %v", name, got, last.From)
		}
	}
}

func TestWhoIsTheClient(t *testing.T) {
	for want, c := range map[string]struct {
		first capture.Datagram
		port  int
	}{
		"client":   {sent(0, 7777, 5, 0, line(1, "HELLO")), 0},
		"server":   {sent(0, 7777, 5, 9), 0},
		"client  ": {sent(0, 7777, 5, 9), 5},
		"":         {sent(0, 6, 5, 9), 0},
	} {
		records, err := readAll(pcap(t, c.first), replay.Options{Port: c.port, All: c.port == 0})
		if err != nil || records[0].From.String() != strings.TrimSpace(want) {
			t.Errorf("want %q: %v, %v", want, records, err)
		}
	}
}

func TestResendsAcrossSequenceWrap(t *testing.T) {
	var all []capture.Datagram
	for n := 1; n <= 3000; n++ {
		all = append(all, sent(n, 1, 7777, n, line(n%1024, "A"), line(max(1, n-100)%1024, "A")))
	}
	records, err := readAll(pcap(t, all...), replay.Options{})
	for _, rec := range records {
		if rec.Items[0].Resend || !rec.Items[1].Resend {
			t.Fatalf("packet %d: %+v", rec.N, rec.Items)
		}
	}
	if len(records) != len(all) {
		t.Error(len(records), err)
	}
}

func TestLateFlowsAreFoundAmongNoise(t *testing.T) {
	dice := rand.New(rand.NewPCG(5, 6))
	var (
		all  []capture.Datagram
		want []int
	)
	for i := range 400 {
		for range dice.IntN(8) {
			noise := sent(i, uint16(3000+dice.IntN(30)), 443, 0)
			noise.Data = nil
			for range 12 + dice.IntN(100) {
				noise.Data = append(noise.Data, byte(dice.Uint32()))
			}
			all = append(all, noise)
		}
		d := sent(i, uint16(100+i%2), 9000, (16300+i)%16384, line(50+i/2, "A"))
		if i == 3 {
			d.Data = d.Data[:5]
		}
		all = append(all, d)
		want = append(want, len(all))
	}
	var notices []string
	records, err := readAll(pcap(t, all...), replay.Options{Notice: func(s string) { notices = append(notices, s) }})
	var got []int
	for _, rec := range records {
		got = append(got, rec.Frame)
	}
	if skipped := fmt.Sprintf("skipped %d datagrams", len(all)-len(want)); err != nil || fmt.Sprint(got) != fmt.Sprint(want) || !strings.Contains(notices[0], skipped) {
		t.Errorf("frames %v\nwant %v\n%v %v", got, want, notices, err)
	}
}

func TestTheLongestIdleConnectionIsForgotten(t *testing.T) {
	d := replay.Decoder{Game: &load(t, "fury").Game, MaxConns: 2}
	var conns []int
	for _, port := range []uint16{1, 2, 1, 3, 1, 2} {
		var rec record.Record
		in := sent(0, port, 7777, 0)
		d.Decode(&in, &rec)
		conns = append(conns, rec.Conn)
	}
	if fmt.Sprint(conns) != "[1 2 1 3 1 4]" {
		t.Error(conns)
	}
}

func TestLargeFilesReadLikeStreams(t *testing.T) {
	var all []capture.Datagram
	for n := range 20000 {
		all = append(all, sent(n, 1, 7777, n%16384, line(n%1024, fmt.Sprint("N=", n))))
	}
	data := pcap(t, all...)
	data = data[:len(data)-1]
	path := filepath.Join(t.TempDir(), "large.pcap")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	streamed, _ := readAll(data, replay.Options{})
	for _, stopAt := range []int{10, len(all)} {
		in, err := replay.Open([]string{path}, replay.Options{})
		n := 0
		for ; err == nil && n < stopAt; n++ {
			var rec *record.Record
			if rec, err = in.Next(); err == nil && !bytes.Equal(toJSON(t, rec), toJSON(t, streamed[n])) {
				t.Fatalf("record %d differs", n)
			}
		}
		if in.Close(); n != stopAt || stopAt == len(all) && !strings.Contains(err.Error(), "cut short") {
			t.Errorf("stopped after %d: %v", n, err)
		}
	}
}

func TestNoticesKeepTheirPlaceInLargeFiles(t *testing.T) {
	const half = 10000
	var all []capture.Datagram
	for n := range half {
		all = append(all, sent(n, 1, 7777, n, line(n%1024, fmt.Sprint("N=", n))))
	}
	path := filepath.Join(t.TempDir(), "joined.pcap")
	if err := os.WriteFile(path, bytes.Repeat(pcap(t, all...), 2), 0o644); err != nil {
		t.Fatal(err)
	}
	n, places := 0, ""
	in, err := replay.Open([]string{path, path}, replay.Options{Notice: func(text string) {
		if strings.Contains(text, "another pcap starts here") {
			places += fmt.Sprint(" ", n)
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	for _, err = in.Next(); err == nil; _, err = in.Next() {
		n++
	}
	// Each file's join is found while its second half's first packet is read.
	if !errors.Is(err, io.EOF) || n != 4*half || !regexp.MustCompile(`^ 1000[0-2] 3000[0-2]$`).MatchString(places) {
		t.Errorf("%v after %d records, with notices after%s", err, n, places)
	}
}

func TestEditedRecords(t *testing.T) {
	const (
		bunchKeys = `{"id":0,"items":[{"kind":"bunch","open":true,"reliable":true,"channel":0,"seq":1,`
		join      = `"bits":72,"data":"050000004a4f494e00",`
		helloHex  = "0080052080c0850a000000521113d31308544f0c88549155d254d293530f0c485392935591548fcc8ccc0d885591548fcc4dce0d40"
	)
	for text, want := range map[string]string{
		bunchKeys + `"bits":1,"messages":[{"text":"HELLO P=1 REVISION=0 MINVER=2327 VER=2797"}]}],"size":1}`:                                                                                      helloHex,
		bunchKeys + `"messages":[{"name":"HELLO","fields":{"P":1,"REVISION":"0","MINVER":2327,"VER":"2797"}}]}]}`:                                                                                 helloHex,
		`{"id":30,"items":[{"kind":"bunch","open":true,"reliable":true,"channel":3,"seq":1,"actor":{"archetype":32405,"fields":[{"name":"Role","value":"Authority"},{"handle":19,"value":2}]}}]}`: "1e801d200005814a3f000050253cc1",
		bunchKeys + join + `"messages":[{"name":"JOIN","text":"JOIN now"}]}]}`:                                                                                                                    "delete `data` to encode from `messages`",
		bunchKeys + `"bits":80,"data":"050000004a4f494e00"}]}`:                                                                                                                                    "is not 80 bits",
		bunchKeys + `"messages":[{"text":"A B=1","fields":{"B":"2"}}]}]}`:                                                                                                                         "`text` does not say B",
		bunchKeys + `"unread_bits":3,"messages":[{"text":"A"}]}]}`:                                                                                                                                "only in `data`",
		bunchKeys + `"urgent":true}]}`:                                    `unknown key "urgent"`,
		"```json\n# a note\n{\"id\":231.0}\n```":                          "e740",
		`{"id":16384,"items":[]}`:                                         "16384 is not in 0 to 16383",
		`{"id":1,"items":[{"kind":"bunch","reliable":true,"channel":1}]}`: "needs a `seq`",
		`{"id":1,"profile":"mine"}`:                                       `"mine", which is not built in`,
		`{"items":7,"v":2}`:                                               "format version 2",
		"{\"id\":1}\n{\"id\":2,\"items\":[\n":                             "line 2: the record is cut short",
		`{"hello":"world"}`:                                               "not a record",
	} {
		var opts replay.Options
		if strings.Contains(text, "actor") {
			opts.Profile = load(t, "../corpus/controller/profile.toml")
		}
		records, err := readAll([]byte(text), opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = hex.EncodeToString(records[0].Raw)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestJSONKeepsNumbersExactAndTextInert(t *testing.T) {
	records, err := readAll([]byte(`{"id":1,"time":"-0.25","comment":"\u001b\u009b\u202e","items":[{"kind":"bunch","channel":3,"actor":{"fields":[
		{"name":"Id","value":"18446744073709551615"},{"name":"Speed","value":"NaN"},{"name":"Clock","value":1e300}]}}]}`),
		replay.Options{Profile: load(t, "testdata/every-type.toml")})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"value":"18446744073709551615"`, `"value":"NaN"`, `"value":1e+300`, `"time":"-0.250000000"`, `"\u001b\u009b\u202e"`} {
		if got := toJSON(t, records[0]); !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s is missing from %s", want, got)
		}
	}
}
