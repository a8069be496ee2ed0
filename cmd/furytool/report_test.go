package main

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/cmd/furytool/internal/report"
)

// browse opens a report in headless Chromium, and returns what testdata/report_driver.js saw.
func browse(t *testing.T, page, fragment string) map[string][]string {
	t.Helper()
	return browseAt(t, page, fragment, "report_driver.js", 1400, 900)
}

// browseAt shows the page in a frame, since a headless window cannot be as narrow as a phone's.
func browseAt(t *testing.T, page, fragment, driver string, width, height int) map[string][]string {
	t.Helper()
	if outside := regexp.MustCompile(`(src|href)="[^#]|url\(|@import|https?://`).FindString(strings.Split(page, `<script id="data"`)[0]); outside != "" {
		t.Errorf("the page reaches outside itself: %s", outside)
	}
	chromium := program(t, "chromium", "chromium-browser", "google-chrome")
	path := write(t, "report.html", page+"<script>"+read(t, "testdata/"+driver)+"</script>")
	frame := write(t, "frame.html", fmt.Sprintf(`<body><iframe width=%d height=%d src="file://%s"></iframe>`, width, height, path+fragment))
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --window-size=1500,1000 --allow-file-access-from-files --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom := runProgram(t, chromium, append(args, "--user-data-dir="+t.TempDir(), "file://"+frame)...)
	match := regexp.MustCompile(`<output>(.*)</output>`).FindStringSubmatch(dom)
	if match == nil {
		t.Fatal("the page's script failed")
	}
	text, err := url.PathUnescape(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return parse[map[string][]string](t, text)[0]
}

func saw(t *testing.T, seen map[string][]string, key string, want ...string) {
	t.Helper()
	if !slices.Equal(seen[key], want) {
		t.Errorf("%s: %q, want %q", key, seen[key], want)
	}
}

func TestReportInABrowser(t *testing.T) {
	seen := browse(t, ok(t, "", "report", handshakePcap), "#packet-57")
	saw(t, seen, "linked", "link to packet 57")
	saw(t, seen, "hovered", "00111000000000", "id", "28")
	saw(t, seen, "stepped", "0", "is_ack")
	saw(t, seen, "last", "#packet-60", "keep-alive")
	saw(t, seen, "focus", "search")
	saw(t, seen, "matches", "1 of 60", "[ch 0 seq 1 open control] "+hello)
	saw(t, seen, "legend", "headers and acks", "channel 0", "channel 1")
	saw(t, seen, "themed", "true")
	contains(t, strings.Join(seen["ladder"], "\n"), "GOCombatGameEL1\n50 keep-alives\n[ch 0 seq 4] CRC")

	seen = browse(t, ok(t, "", "report", sinkPcap), "")
	contains(t, strings.Join(append(seen["ladder"], seen["findings"]...), "\n"), "40 keep-alives, 10 resends", "packet 53: the handshake stalled")
}

func TestReportKeepsHostileTextAsText(t *testing.T) {
	const hostile = `HELLO </script><script>window.injected=1</script><img src=x onerror="window.injected=1"><!--<script>`
	name := "<img src=x>.jsonl"
	if runtime.GOOS == "windows" { // where no file has such a name
		name = "hostile.jsonl"
	}
	seen := browse(t, ok(t, "", "report", write(t, name, recordsOf(said(1, hostile), said(2, "FAILURE")))), "")
	saw(t, seen, "injected", "false")
	saw(t, seen, "matches", "1 of 2", "[ch 0 seq 1 open control] "+hostile+"  # my note")
	contains(t, seen["findings"][0], "</script><script>")
}

func TestLargeReports(t *testing.T) {
	var lines strings.Builder
	for id := range report.MaxPackets + 1 {
		fmt.Fprintf(&lines, "C>S %02x%02x0650802302\n", id&0xff, id>>8&0x3f)
	}
	if r := expect(t, 2, lines.String(), []string{"report", "-"}, "at most 100000 packets", "--frames"); r.stdout != "" {
		t.Error("a page was written")
	}
	seen := browse(t, ok(t, lines.String(), "report", "-", "--frames", "1-50000"), "#packet-25000")
	saw(t, seen, "linked", "link to packet 25000")
	saw(t, seen, "last", "#packet-50000", "[ch 3, 10 bits] 4700")
	saw(t, seen, "rows", "true") // only those in view are built
}

func TestReportOfActorsAtEverySize(t *testing.T) {
	page := ok(t, "", "report", arenaMatch, "--packages", arenaGame)
	for _, size := range [][2]int{{390, 800}, {1024, 700}, {1280, 800}} {
		seen := browseAt(t, page, "#packet-9999", "actors_driver.js", size[0], size[1])
		saw(t, seen, "lost", "Packet 9999 is not in this report.")
		saw(t, seen, "hidden")
		saw(t, seen, "health", "59006", "#packet-16", "handle")
		saw(t, seen, "painted", "true", "true")
		saw(t, seen, "hex", "1")
	}
	contains(t, ok(t, "", "report", sinkPcap, "--frames", "1-3"), "filtered to 3 of 104 packets")
	expect(t, 2, "", []string{"report", sinkPcap, "--conn", "9"}, "no packet is selected")
}
