package main

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const samples = root + "/replay/capture/testdata/"

func TestContainersMatchTshark(t *testing.T) {
	want := map[string][]string{}
	for _, row := range table(t, shared(t, "formats/datagrams.tsv")) {
		want[row[0]] = append(want[row[0]], strings.Join(row[1:], " "))
	}
	files, _ := filepath.Glob(shared(t, "formats/[pm]*/*.pcap*"))
	if len(files) < len(want) {
		t.Fatalf("found %d files for a table of %d", len(files), len(want))
	}
	port := func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file)) + "/" + filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, r := range parse[jsonRecord](t, ok(t, "", "decode", "--all", "--raw", "--json", file)) {
				data, _ := hex.DecodeString(r.Raw)
				sum := sha256.Sum256(data)
				got = append(got, fmt.Sprintf("%d %s %s %s %d %x", r.Frame, r.Time, port(r.Src), port(r.Dst), len(data), sum[:8]))
			}
			if d := cmp.Diff(want[name], got); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestOrdinaryUDPIsNotTakenForAGame(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(shared(t, "formats/public/*.pcap*"))
	for _, file := range files {
		if r := expect(t, 2, "", []string{"decode", file}); r.stdout != "" {
			t.Errorf("%s: took %s", file, r.stdout)
		}
	}
	expect(t, 2, "", []string{"decode", shared(t, "formats/public/tcpdump-quic_handshake.pcap")}, "[::1]:443", "18 datagrams", "--port 443")
	for _, name := range []string{"tcpdump-quic_handshake.pcap", "tcpdump-afs.pcap", "pcpp-many_interfaces-1.pcapng"} {
		expect(t, 1, "", []string{"detect", shared(t, "formats/public/"+name)}, "no layout ")
	}
}

func TestPastedText(t *testing.T) {
	for _, row := range table(t, samples+"text.tsv") {
		t.Run(row[0], func(t *testing.T) {
			text := read(t, samples+"text/"+row[0])
			r := run(text, "decode", "--json", "--raw", "-")
			var got []string
			for _, rec := range parse[jsonRecord](t, r.stdout) {
				got = append(got, rec.Raw)
			}
			if r.code == 2 && row[2] == "read-or-refuse" && got == nil {
				if !regexp.MustCompile(`line \d+: this is .*, which is not read; .*(tshark|hexdump|xxd|editcap)`).MatchString(r.stderr) {
					t.Errorf("refused without a name and a command: %s", r.stderr)
				}
			} else if r.code != 0 || strings.Join(got, " ") != row[3] {
				t.Errorf("exit %d, payloads %v\n%s", r.code, got, r.stderr)
			}
		})
	}
}

func TestFollowStreamKeepsDirections(t *testing.T) {
	for _, name := range []string{"tshark-follow-raw.txt", "wireshark-follow-carrays.txt", "tcpdump-upper-X.txt"} {
		r := parse[jsonRecord](t, ok(t, "", "decode", "--json", samples+"text/"+name))
		if r[0].From != "client" || r[1].From != "server" {
			t.Errorf("%s: from %q and %q", name, r[0].From, r[1].From)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	for _, row := range table(t, samples+"damaged.tsv") {
		t.Run(row[0], func(t *testing.T) {
			r := run("", "decode", "--json", samples+"damaged/"+row[0])
			if least, _ := strconv.Atoi(row[1]); len(parse[jsonRecord](t, r.stdout)) < least {
				t.Errorf("want %d packets first, got:\n%s", least, r.stdout)
			}
			switch {
			case row[2] != "any" && strconv.Itoa(r.code) != row[2]:
				t.Errorf("exit %d, want %s: %s", r.code, row[2], r.stderr)
			case r.code == 2:
				contains(t, r.stderr, row[0]+": offset ")
			case row[2] == "any":
				contains(t, r.stderr, row[0]+": ")
			}
		})
	}
}

func TestForeignFormatsAreNamed(t *testing.T) {
	for content, wanted := range map[string][]string{
		"GMBU\x00\x02":             {"NetMon", "editcap"},
		"\x28\xb5\x2f\xfd\x00\x01": {"zstd -d"},
		"PK\x03\x04\x00\x00":       {"zip", "unzip"},
		"\x00\x00\x01\x00" + strings.Repeat("\x00", 100) + "P\x00.\x00e\x00t\x00l\x00": {"ETL", "pktmon etl2pcap"},
	} {
		expect(t, 2, content, []string{"decode", "-"}, wanted...)
	}
}

func TestUnsupportedLinkTypeIsCounted(t *testing.T) {
	file := []byte(read(t, samples+"made/eth-le-us.pcap"))
	file[20] = 189
	expect(t, 2, string(file), []string{"decode", "-"}, "2 frames skipped: link type 189 (USB) is not supported")
}

func TestCutPacketsAreMarked(t *testing.T) {
	r := expect(t, 0, "", []string{"decode", "--json", samples + "made/editcap-snap70.pcap"}, "1 packet cut by the snap length", "--pkt-size 0")
	if got := parse[jsonRecord](t, r.stdout); !got[0].Cut || got[0].Size != 28 || got[1].Cut {
		t.Errorf("%+v", got)
	}
	again := filepath.Join(t.TempDir(), "again.pcap")
	ok(t, r.stdout, "encode", "-o", again)
	if got := ok(t, "", "decode", "--json", again); got != r.stdout {
		t.Errorf("the mark did not survive encoding:\n%s", got)
	}
}
