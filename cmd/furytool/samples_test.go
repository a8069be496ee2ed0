package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// inFolder splits a command line, and puts each word that starts with @ in a folder.
func inFolder(dir, line string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		if strings.HasPrefix(arg, "@") {
			args[i] = filepath.Join(dir, arg[1:])
		}
	}
	return args
}

type sampleCase struct {
	line   string
	code   int
	wanted []string
}

func trySamples(t *testing.T, dir string, cases []sampleCase) {
	t.Helper()
	for _, c := range cases {
		expect(t, c.code, "", inFolder(dir, c.line), c.wanted...)
	}
}

func has(texts ...string) []string { return texts }

func TestKnownFaults(t *testing.T) {
	trySamples(t, shared(t, "faults"), []sampleCase{
		{"check @check-after-close.pcap", 1, has("frame 110: unopened-channel")},
		{"check @check-unopened.pcap", 1, has("frame 107: unopened-channel")},
		{"check @check-id-stuck.pcap", 1, has("frame 7: reused-id")},
		{"check @check-two-lost.pcap", 0, has("0 errors, 0 warnings")},
		{"check @check-gap.pcap", 0, has("0 errors, 0 warnings")},
		{"check @check-capture-loss.pcap", 0, has("0 errors, 0 warnings")},
		{"check @check-reconnect.pcap", 0, has("0 errors, 0 warnings")},
		{"decode @check-reconnect.pcap", 0, has("2 connections")},
		{"decode @decode-reconnect.pcapng", 0, has("2 connections, 34 messages", " 0 resends")},
		{"diff --by messages @diff-want.pcap @diff-lacks-one.pcap", 1, has("missing: 1 bunch", "1 difference")},
		{"diff @diff-long-gap-want.hex.gz @diff-long-gap-got.hex.gz", 1, has("missing: 8300 packets", "packet 107", "1 difference")},
		{"diff --by messages @diff-quiet-want.hex.gz @diff-quiet-got.hex.gz", 1, has("CHAT a", "packet 11", "2 differences")},
		{"stats --json @stats-late-duplicates.pcap", 0, has(`"lost":10`)},
	})
	if late := ok(t, "", "stats", shared(t, "faults/stats-late-start.pcap")); strings.Contains(late, "client") {
		t.Errorf("an end is called the client:\n%s", late)
	}
}

func datagramsOf(t *testing.T, args ...string) (all []string) {
	t.Helper()
	for _, r := range parse[jsonRecord](t, ok(t, "", append([]string{"decode", "--json", "--raw"}, args...)...)) {
		if !r.Duplicate {
			all = append(all, fmt.Sprint(r.Conn, " ", r.Raw))
		}
	}
	return all
}

func TestCapturesFromTheWild(t *testing.T) {
	t.Parallel()
	dir := shared(t, "formats/wild")
	for base, names := range map[string]string{
		"base5.pcap":   "query-players.pcap gre.pcap vxlan.pcap tzsp.pcap nflog.pcap",
		"base600.pcap": "query600-gamespy1.pcap query600-unanswered.pcap any-docker-nat.pcap other-source.pcap ring ring-wrapped ring-wrapped/*",
	} {
		want := datagramsOf(t, filepath.Join(dir, base))
		for name := range strings.FieldsSeq(names) {
			if got := datagramsOf(t, filepath.Join(dir, name)); !slices.Equal(got, want) {
				t.Errorf("%s has %d datagrams, which are not the %d of %s", name, len(got), len(want), base)
			}
		}
	}
	trySamples(t, dir, []sampleCase{
		{"diff @base600.pcap @query600-gamespy1.pcap", 0, nil},
		{"check @query600-unanswered.pcap", 0, nil},
		{"detect @query600-gamespy1.pcap", 0, has("fit: fury")},
		{"decode @nat-rebind.pcap", 0, has("2 connections", "continue")},
		{"decode @capture.tar.gz", 2, has("tar -xf")},
		{"decode @rawip-as-ethernet-mixed.pcap", 0, has("10 packets", "bare IP")},
		{"decode --json @fragments-thrice.pcap", 0, has(`"size":1493`, "more than once")},
		{"decode @spec-amsdu.pcap", 0, has("60 packets")},
		{"check @spec-bad-fcs.pcap", 0, has("10 packets", "1 frame skipped")},
		{"decode @spec-tunnel-fragment.pcap", 0, has("10 packets")},
		{"decode @spec-ah-ipv4.pcap", 0, has("10 packets")},
		{"decode @spec-sll-llc.pcap", 0, has("10 packets")},
		{"decode @spec-sll-radiotap.pcap", 0, has("10 packets")},
		{"decode @spec-udp0-cut.pcap", 0, has("3 cut")},
		{"decode @spec-drops.pcapng", 0, has("dropped 10")},
		{"decode --json @spec-comment-nul.pcapng", 0, has(`"comment":"login"`)},
		{"encode @spec-ansi.jsonl", 2, has("UTF-8")},
		{"encode @spec-point-zero.jsonl", 0, nil},
		{"encode @spec-duplicate-key.jsonl", 2, has("items")},
	})
	filtered := run("", "decode", filepath.Join(dir, "fragments-filtered.pcap"))
	contains(t, filtered.stderr, "ip[6:2]")
	out := filepath.Join(t.TempDir(), "zero.pcap")
	ok(t, "", "encode", filepath.Join(dir, "spec-checksum-zero.jsonl"), "-o", out)
	tshark := program(t, "tshark")
	contains(t, runProgram(t, tshark, "-r", out, "-T", "fields", "-e", "udp.checksum"), "0xffff")
	fury, ut := write(t, "fury.lua", ok(t, "", "dissector")), write(t, "ut.lua", ok(t, "", "dissector", "--profile", "ut99", "--port", "7778"))
	listing := runProgram(t, tshark, "-X", "lua_script:"+fury, "-X", "lua_script:"+ut, "-r", filepath.Join(dir, "cut100.pcap"), "-Y", "unreal.cut or unreal.malformed or unreal_ut99")
	if strings.Count(listing, "[cut]") != 125 || strings.Contains(listing, "malformed") {
		t.Errorf("the plug-ins say:\n%s", listing)
	}
}

// lingers reports whether bytes are in any datagram of a capture, at any of the eight bit shifts.
func lingers(t *testing.T, path, secret string) bool {
	t.Helper()
	for _, r := range parse[jsonRecord](t, ok(t, "", "decode", "--json", "--raw", "--all", path)) {
		data, _ := hex.DecodeString(r.Raw)
		for range 8 {
			if bytes.Contains(data, []byte(secret)) {
				return true
			}
			for i := range data {
				data[i] >>= 1
				if i+1 < len(data) {
					data[i] |= data[i+1] << 7
				}
			}
		}
	}
	return false
}

func TestScrubSamples(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.pcap")
	for line, secrets := range map[string]string{
		"@scrub-case.pcap": "J\xdcRGEN J\xfcrgen", "@scrub-name-as-key.pcap": "Alicia", "@scrub-passwords.pcap": "topsecret gamesecret Alicia",
		"@scrub-plain-text.pcap --string MyClanName": "MyClanName", "@scrub-split.pcap": "hunter22secret Alicia", "@scrub-short.pcap": "Bob 111111",
		"@scrub-quote.pcap": "McCoy hunter22secret horse battery", "@scrub-same-alias.pcap": "Name=20 Name=33",
		"@scrub-nested.hex --profile @scrub-nested.toml": "hunter2secret \xb1\x68\xde\x3a",
	} {
		args := inFolder(shared(t, "faults"), line)
		report := ok(t, "", append([]string{"scrub", "-o", out}, args...)...)
		for secret := range strings.SplitSeq(secrets, " ") {
			if !lingers(t, args[0], secret) || lingers(t, out, secret) || strings.Contains(report, secret) {
				t.Errorf("%s: %q was not there, or still is", line, secret)
			}
		}
	}
}

func TestScrubRemovesPlantedSecrets(t *testing.T) {
	letters := []rune("abcdefghkmnprstäöüж")
	for seed := range uint64(40) {
		dice := rand.New(rand.NewPCG(seed, 0))
		secret := ""
		for range 6 + dice.IntN(12) {
			secret += string(letters[dice.IntN(len(letters))])
		}
		upper, cut := strings.ToUpper(secret), 1+dice.IntN(len(secret)-1)
		raw := func(channel, seq int, data string) string {
			return fmt.Sprintf(`{"kind":"bunch","reliable":true,"type":"actor","channel":%d,"seq":%d,"bits":%d,"data":"%x"}`, channel, seq, 8*len(data), data)
		}
		var utf16 string
		for _, c := range upper {
			utf16 += string([]byte{byte(c), byte(c >> 8)})
		}
		in := write(t, "in.jsonl", recordsOf(said(1, "HELLO "+upper+"=1 at 203.0.113.9"), shifted(dice.IntN(8), upper), shifted(dice.IntN(8), utf16),
			raw(9, 1, "\x00\x00"+secret[:cut]), raw(9, 2, secret[cut:]+"\x00"), said(2, "LOGIN URL=map?MyToken="+secret+"?Team=1")))
		out := filepath.Join(t.TempDir(), "out.pcap")
		ok(t, "", "scrub", in, "-o", out)
		before, after := parse[jsonRecord](t, ok(t, "", "decode", "--json", in)), parse[jsonRecord](t, ok(t, "", "decode", "--json", out))
		for i, r := range after {
			if r.Size != before[i].Size || r.Error != nil || r.Items[0].Bits != before[i].Items[0].Bits {
				t.Errorf("seed %d: packet %d has changed its shape", seed, i+1)
			}
		}
		joined, _ := hex.DecodeString(after[3].Items[0].Data + after[4].Items[0].Data)
		text := strings.ToLower(ok(t, "", "decode", out) + string(joined))
		if lingers(t, out, upper) || lingers(t, out, utf16) || strings.Contains(text, secret) || strings.Contains(text, "203.0") || !strings.Contains(text, "?team=1") {
			t.Errorf("seed %d: %q in\n%s", seed, secret, text)
		}
	}
}

func TestDetectTakesAFirstPacketOfAnyLength(t *testing.T) {
	dice := rand.New(rand.NewPCG(15, 0))
	for range 25 {
		prefix, size := dice.IntN(17), 300+dice.IntN(1200)
		layout := fmt.Sprintf("[layout]\nprefix_bytes = %d\npacket_ids = %d\nchannels = %d\nsequences = %d\nmax_packet = %d\n",
			prefix, 1<<(8+dice.IntN(20)), 511+dice.IntN(7000), 511+dice.IntN(7000), size)
		line := "HELLO " + strings.Repeat("K=v7 ", dice.IntN(size/5-10)) + "END"
		packet, found := ok(t, "", "encode", "--profile", write(t, "p.toml", layout), "--text", line), filepath.Join(t.TempDir(), "found.toml")
		ok(t, packet, "detect", "-", "-o", found)
		contains(t, ok(t, packet, "decode", "-", "--profile", found), line)
	}
}

func TestDetectFindsExtraBitsAndAClientsPrefix(t *testing.T) {
	golden := root + "/corpus/arena/golden.jsonl"
	for layout, want := range map[string]string{
		"[layout]\nbunch_extra = { bits = 1, after = 'reliable' }": `bunch_extra = { bits = 1, after = "reliable" }`,
		"[layout]\nack_extra = { bits = 1, after = 'is_ack' }":     `ack_extra = { bits = 1, after = "is_ack" }`,
		"[layout.client]\nprefix_bytes = 4":                        "[layout.client]\nprefix_bytes = 4",
	} {
		lines := strings.SplitAfter(read(t, golden), "\n")[:40]
		if strings.Contains(layout, "prefix") {
			lines = strings.SplitAfter(read(t, "testdata/format1.jsonl"), "\n")[:3]
		}
		out := filepath.Join(t.TempDir(), "game.pcap")
		ok(t, strings.Join(lines, ""), "encode", "--profile", write(t, "p.toml", "extends = 'fury'\n"+layout), "--packages", root+"/corpus/arena/game", "-o", out)
		contains(t, ok(t, "", "detect", out), want)
	}
}

func TestAGoldenOfFormat1StillPasses(t *testing.T) {
	contains(t, ok(t, "", "diff", "testdata/format1.jsonl", handshakePcap), "no differences")
}
