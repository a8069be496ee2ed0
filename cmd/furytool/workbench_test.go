package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/furytool/furytool/bitstream"
)

// shifted returns an actor bunch, as a record's item, with data at a bit offset among 1s.
func shifted(offset int, data string) string {
	var w bitstream.Writer
	w.Bits("", 1<<offset-1, offset)
	w.Data("", []byte(data), 8*len(data))
	w.Bits("", 7, 3)
	return fmt.Sprintf(`{"kind":"bunch","channel":2,"bits":%d,"data":"%x"}`, w.Len(), w.Bytes())
}

func said(seq int, text string) string {
	return fmt.Sprintf(`{"kind":"bunch","open":%v,"reliable":true,"channel":0,"seq":%d,"messages":[{"text":%q}]}`, seq == 1, seq, text)
}

// recordsOf makes a client's packet of each item.
func recordsOf(items ...string) string {
	var records strings.Builder
	for id, it := range items {
		fmt.Fprintf(&records, `{"time":"%d","src":"203.0.113.9:5000","dst":"203.0.113.1:7777","from":"client","comment":"my note","id":%d,"items":[%s]}`+"\n", id+1, id, it)
	}
	return records.String()
}

func wide(s string) (out string) {
	for _, unit := range utf16.Encode([]rune(s)) {
		out += string([]byte{byte(unit), byte(unit >> 8)})
	}
	return out
}

type hit struct {
	N, Channel, Bit int
	Kind, Value     string
}

func TestScanAtEveryShift(t *testing.T) {
	for offset := range 9 {
		records := recordsOf(
			shifted(offset, "\x00loose text\x00"), shifted(offset, "\x06\x00\x00\x00Katab\x00"), shifted(offset, "\xfd\xff\xff\xff"+wide("Жи\x00")),
			shifted(offset, "\xa2\x45\xb6\xf3\xfd\xf4\x54\x40"), shifted(offset, "\xce\x92\xfe\x93\x00\x00\xc0\x3f"), shifted(offset, strings.Repeat("\xe9\xfc", 8)))
		for flags, want := range map[string][]hit{
			"--min 8":           {{2, 2, offset, "string", "Katab"}, {3, 2, offset, "string", "Жи"}, {1, 2, offset + 8, "text", "loose text"}},
			"--double 83.828":   {{4, 2, offset, "double", "83.828"}},
			"--int -1812032818": {{5, 2, offset, "int", "-1812032818"}},
			"--float 1.5":       {{5, 2, offset + 32, "float", "1.5"}},
			"--string atab":     {{2, 2, offset + 40, "string", "atab"}},
		} {
			got := parse[hit](t, ok(t, records, append([]string{"scan", "-", "--json", "--frames", "1-5"}, strings.Fields(flags)...)...))
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("offset %d, %s: %v", offset, flags, got)
			}
		}
		// Bytes above 127 would be letters once converted, but are not text.
		if out := ok(t, records, "scan", "-", "--frames", "6"); strings.Contains(out, "é") {
			t.Error(out)
		}
	}
}

func TestScrub(t *testing.T) {
	const steamID = "\x39\x30\x00\x00\x01\x00\x10\x01" // 76561197960278073
	records := recordsOf(
		said(1, hello),
		shifted(3, "..Ann Smith..ANN SMITH.."+wide("Ann Smith")+steamID+"MyClan"),
		said(2, "LOGIN RESPONSE=0 URL=203.0.113.1/entry?Name=Ann Smith?Password=JOIN?Team=1 STEAMID=76561197960278073"),
		said(3, "AUTH TICKET=cafe0123 freetext"),
		said(4, "LOGIN URL=e?Name=Жо"),
		shifted(5, "\xfd\xff\xff\xff"+wide("Жо\x00")),
		said(5, "JOIN"),
	) + `{"src":"203.0.113.9:5000","dst":"203.0.113.1:7777","raw":"` + hex.EncodeToString([]byte("??Ann Smith\x00")) + `"}`
	out := filepath.Join(t.TempDir(), "out.pcapng")
	report := expect(t, 0, records, []string{"scrub", "-", "-o", out, "--string", "MyClan"}, "addresses replaced: 2", "bits could not be interpreted")
	for _, secret := range []string{"Ann S", "ANN S", "Smith", "MyClan", "7960278073", "cafe0123", "freetext", "Жо", "203.0.113", "=JOIN", "my note"} {
		if expect(t, 1, "", []string{"scan", out, "--string", secret}); strings.Contains(report.stdout+ok(t, "", "decode", "--json", out), secret) {
			t.Errorf("%q is still there", secret)
		}
	}
	expect(t, 1, "", []string{"scan", out, "--int", "76561197960278073"})
	before := write(t, "before.jsonl", ok(t, records, "decode", "--json", "-"))
	expect(t, 0, "", []string{"diff", before, out, "--ignore", "data,messages,raw"})

	// The structure stays, and one value has one stand-in everywhere.
	talk := ok(t, "", "decode", "--messages", out)
	contains(t, talk, hello+"\n", "?Team=1 STEAMID=1", "AUTH TICKET=x", "  JOIN\n")
	alias := talk[strings.Index(talk, "Name=")+5 : strings.Index(talk, "?Password")]
	if places := parse[hit](t, ok(t, "", "scan", out, "--json", "--string", alias)); len(alias) != len("Ann Smith") || len(places) != 5 {
		t.Errorf("%q stands in %v", alias, places)
	}
}

// Values that are short or mostly zeros stand in payloads by chance, all the time.
func TestScrubLeavesChanceMatchesAlone(t *testing.T) {
	records := recordsOf(
		said(1, hello),
		said(2, "LOGIN URL=e?Name=A?Password=0 STEAMID=16777216"),
		shifted(3, "A\x00\x00\x00"+"0\x00\x00\x00"+"\x02\x00\x00\x00A\x00"+"\x00\x00\x00\x01"),
	)
	out := filepath.Join(t.TempDir(), "out.pcap")
	ok(t, records, "scrub", "-", "-o", out)
	before, after := parse[jsonRecord](t, records), parse[jsonRecord](t, ok(t, "", "decode", "--json", out))
	if want, got := before[2].Items[0].Data, after[2].Items[0].Data; got != want {
		t.Errorf("the payload %s became %s", want, got)
	}
	if login := after[1].Items[0].Messages[0].Text; strings.Contains(login, "=A") || strings.Contains(login, "=0") || strings.Contains(login, "16777216") {
		t.Error(login)
	}
}

func TestScrubFindsKeysInUnreadBits(t *testing.T) {
	login := strings.TrimSpace(ok(t, "", "encode", "--seq", "2", "--text", "LOGIN URL=e?Password=hunter22?Team=1"))
	records := recordsOf(
		shifted(5, "\x05\x01map?Name=Ann Smith?MapName=Keep?Password=pw\x00\x07"),
		shifted(2, wide("?NAME=Жорж\x00")),
		shifted(1, "\x00AUTH TICKET=cafe0123 freetext\x00"),
		shifted(6, "..Ann Smith.."),
	) + `{"src":"203.0.113.9:5000","dst":"203.0.113.1:7777","cut":true,"raw":"` + login[:len(login)-10] + `"}`
	in, out := filepath.Join(t.TempDir(), "in.pcap"), filepath.Join(t.TempDir(), "out.pcap")
	ok(t, records, "encode", "-o", in)
	ok(t, "", "scrub", in, "-o", out)
	for _, secret := range []string{"Ann", "Smith", "=pw", "Жорж", "cafe0123", "freetext", "hunter22"} {
		ok(t, "", "scan", in, "--string", secret)
		expect(t, 1, "", []string{"scan", out, "--string", secret})
	}
	for _, kept := range []string{"map?Name=", "?MapName=Keep?Password=", "AUTH TICKET=", "LOGIN URL=e?Password="} {
		ok(t, "", "scan", out, "--string", kept)
	}
	expect(t, 0, "", []string{"diff", in, out, "--ignore", "data,raw"})
}

func TestStats(t *testing.T) {
	type end struct {
		Packets, Bytes, Lost, Resends int
		RTT                           float64 `json:"rtt_ms"`
	}
	type report struct {
		Connections []struct {
			Stage          string
			Client, Server end
		}
		Messages, Handles, Payloads []struct {
			Name           string
			Count, Resends int
		}
	}
	stats := func(stdin string, args ...string) report {
		return parse[report](t, ok(t, stdin, append([]string{"stats", "--json"}, args...)...))[0]
	}
	// Each run has 11 HELLOs of 53 bytes, 40 keep-alives of 2, and a FAILURE of 65.
	if r := stats("", sinkPcap); fmt.Sprint(r.Connections[1], r.Messages) != "{HELLO {52 728 0 10 0} {0 0 0 0 0}} [{FAILURE 2 0} {HELLO 2 20}]" {
		t.Errorf("%+v", r)
	}
	// The server acks each of the client's bunches after 2 ms.
	if c := stats("", handshakePcap).Connections[0]; c.Stage != "JOIN" || c.Client.RTT != 2 || c.Client.Packets != 30 {
		t.Errorf("%+v", c)
	}
	var items []string
	for i := range 16000 {
		items = append(items, shifted(1, fmt.Sprint(i*(i%4))))
	}
	lines := strings.SplitAfter(recordsOf(items...), "\n")
	r := stats(strings.Join(append(lines[:101:101], lines[104:]...), ""), "-")
	if r.Connections[0].Client.Lost != 3 || r.Payloads[0].Count != 4000 {
		t.Errorf("%+v", r)
	}
	if r := stats("", root+"/corpus/controller/capture.hex", "--profile", root+"/corpus/controller/profile.toml"); fmt.Sprint(r.Handles) != "[{Role 1 0} {RemoteRole 1 0}]" {
		t.Errorf("%+v", r)
	}
}

func TestPacketTextStaysText(t *testing.T) {
	records := recordsOf(said(1, "X Y=z")) + `{"id":1,"comment":"\u001b[2J","items":[{"kind":"bunch","open":true,"reliable":true,"channel":0,"seq":1,` +
		`"messages":[{"text":"\u001b[31m\u009b\u202e\r\u0007 URL=?Name=\u001b]0;x"}]}]}`
	other := write(t, "other.hex", "C>S "+publishedHello)
	for _, args := range []string{"decode -", "decode - --bits", "decode - --messages", "decode - --json", "stats -", "stats - --json", "check -", "check - --json", "scan -", "diff - " + other + " --by messages"} {
		r := run(ok(t, records, "decode", "--json", "-"), strings.Fields(args)...)
		if r.code == 2 || strings.ContainsAny(r.stdout+r.stderr, "\x1b\u009b\u202e\r\a") {
			t.Errorf("%s: exit %d, %q", args, r.code, r.stdout+r.stderr)
		}
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	bigEndian := func(s string) string { return "\x00" + wide(s)[:len(wide(s))-1] }
	forms := map[string]func(string) string{
		"mark":            func(s string) string { return "\ufeff" + s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"blank lines":     func(s string) string { return "\n\r\n" + strings.ReplaceAll(s, "\n", " \n\n") },
		"no last newline": strings.TrimSpace,
		"PowerShell's >":  func(s string) string { return wide("\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")) },
		"UTF-16BE":        func(s string) string { return "\xfe\xff" + bigEndian(s) },
	}
	const dir = root + "/corpus/controller/"
	golden := read(t, dir+"golden.jsonl")
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(golden), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, save := range forms {
		profile, capture := write(t, "profile.toml", save(read(t, dir+"profile.toml"))), write(t, "capture.hex", save(read(t, dir+"capture.hex")))
		if got := ok(t, "", "decode", "--json", "--profile", profile, capture); got != golden {
			t.Errorf("%s: %s", name, got)
		}
		for _, text := range []string{golden, pretty.String()} {
			expect(t, 0, "", []string{"diff", write(t, "golden.jsonl", save(text)), capture, "--profile", profile}, "1 compared")
		}
	}
}

func TestScrubKeepsWhatTheProfileSaysAndNamesAMistake(t *testing.T) {
	texts := func(private string) (result, string) {
		given := []string{"--packages", arenaGame, "--profile", write(t, "p.toml", "extends = 'fury'\n[private]\n"+private)}
		out := filepath.Join(t.TempDir(), "out.pcap")
		r := expect(t, 0, "", append([]string{"scrub", arenaMatch, "-o", out}, given...))
		return r, ok(t, "", append([]string{"actors", out, "--changes", "--csv", "--field", "ServerSay"}, given...)...)
	}
	said := ok(t, "", "actors", arenaMatch, "--packages", arenaGame, "--changes", "--csv", "--field", "ServerSay")
	_, kept := texts("keep = ['ServerSay']")
	r, removed := texts("fields = ['PlayerNmae']")
	if !strings.Contains(kept, "Shield") || strings.Contains(removed, "Shield") || strings.Count(removed, "\n") != strings.Count(said, "\n") {
		t.Errorf("said:\n%s\nkept:\n%s\nremoved:\n%s", said, kept, removed)
	}
	contains(t, r.stderr, "[private] names PlayerNmae")
}
