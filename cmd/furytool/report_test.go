package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/furytool/furytool/cmd/furytool/internal/report"
)

var realMatch = []string{root + "/corpus/match/capture.pcap", "--profile", root + "/corpus/match/profile.toml"}

func reportOf(t *testing.T, input []string, more ...string) string {
	t.Helper()
	return ok(t, "", slices.Concat([]string{"report"}, input, more)...)
}

func TestAFilteredReportHoldsOnlyWhatIsSelected(t *testing.T) {
	dir := shared(t, "faults/open")
	for filter, want := range map[string]string{
		"--frames 6": "", "--conn 1": "secret-box secret-chat", "--class Pawn": "secret-chat secret-other", "--field Say": "secret-chat",
		"--actor 2": "secret-box", "--from client": "secret-chat", "--channel 2": "secret-box", "--message HELLO": "",
	} {
		page := reportOf(t, []string{dir + "/report-filter.pcap", "--profile", dir + "/tiny.toml"}, strings.Fields(filter)...)
		found := regexp.MustCompile(`secret-[a-z]+`).FindAllString(page, -1)
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(found))), " "); got != want {
			t.Errorf("%s: %q", filter, got)
		}
	}
}

func TestAWindowHasTheActorsThatAreAliveThen(t *testing.T) {
	alive := strings.Count(ok(t, "", append([]string{"actors", "--json", "--at", "401"}, realMatch...)...), "\n")
	page := reportOf(t, realMatch, "--frames", "401")
	if got := strings.Count(page, `{"conn":`); got != alive || alive < 20 || strings.Contains(page, "Beta") {
		t.Errorf("%d actors, want %d", got, alive)
	}
	contains(t, page, "filtered to 1 of 751 packets", "holds only what its filters selected")
	expect(t, 2, "", []string{"report", sinkPcap, "--conn", "9"}, "no packet is selected")
}

func TestThePacketsView(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(reportOf(t, []string{handshakePcap}), "#packet-57")
	b.shows("#link", "link to packet 57")
	b.shows("#legend li", "headers and acks | channel 0 | channel 1")
	contains(t, b.text("#ladder .rung"), "GOCombatGameEL1 | 50 keep-alives | [ch 0 seq 4] CRC")
	b.hover("#bits i", "")
	b.want("probe.litNumber()", "28")
	b.shows("#fields .lit .name, #fields .lit .value", "id | 28")

	// The arrows go on while the list scrolls under a resting mouse.
	b.click("#fields .field", "is_ack")
	b.press(kb.End)
	b.shows("#fields .lit .name", "end")
	b.press(kb.Home + kb.ArrowDown + kb.ArrowDown)
	b.shows("#fields .lit .name", "control")
	b.press("j")
	b.address("#packet-58")

	for query, want := range map[string]string{
		"hello": "1", "ack 28": "58 | 60", "id 28": "57 | 58", "5c 34 00 00 40": "57", "00 80 05 20 80 c0": "1", "S>C id 1 ack 1 [": "4",
	} {
		b.click("h1", "")
		b.search(query)
		b.shows("#packets .number", want)
	}

	b.open(reportOf(t, []string{sinkPcap}, "--frames", "3-60"), "#packet-9999")
	b.shows("#lost", "Packet 9999 is not in this report.")
	b.shows("#axis span:not(:nth-child(2))", "0.400 s, frame 3 | 31.400 s, frame 60")
	b.search("FAILURE")
	for range 2 {
		b.click("#findings li small", "")
		b.address("#packet-53")
		b.shows("#packets .chosen .number", "53")
		b.press("j")
	}
	b.open(reportOf(t, []string{root + "/corpus/published/capture.hex"}, "--frames", "3-4"), "")
	b.shows("#axis span:not(:nth-child(2))", "frame 3 | frame 4")
}

func TestReportKeepsHostileTextAsText(t *testing.T) {
	t.Parallel()
	const hostile = `HELLO </script><script>window.injected=1</script><img src=x onerror="window.injected=1">   <!--<script>`
	name := "<img src=x>.jsonl"
	if runtime.GOOS == "windows" { // where no file has such a name
		name = "hostile.jsonl"
	}
	b := newBrowser(t)
	b.open(reportOf(t, []string{write(t, name, recordsOf(said(1, hostile), said(2, "FAILURE")))}), "#packet-1&view=<img>&bits=x&actor=<img src=x>")
	b.want(`Boolean(window.injected) || probe.all("img, iframe, main script").length`, "0")
	contains(t, b.text("#packets .text"), hostile)
	contains(t, b.text("#fields .value"), `">   <!--<script>`)
	contains(t, b.text("#findings"), "</script><script>")
}

func TestLargeReports(t *testing.T) {
	t.Parallel()
	var lines strings.Builder
	for id := range report.MaxPackets + 1 {
		fmt.Fprintf(&lines, "C>S %02x%02x0650802302\n", id&0xff, id>>8&0x3f)
	}
	if r := expect(t, 2, lines.String(), []string{"report", "-"}, "at most 100000 packets", "--frames"); r.stdout != "" {
		t.Error("a page was written")
	}
	b := newBrowser(t)
	b.open(ok(t, lines.String(), "report", "-", "--frames", "1-50000"), "#packet-25000")
	b.click("#packets .chosen", "25000")
	b.press(kb.End)
	b.address("#packet-50000")
	b.shows("#packets .chosen .text", "[ch 3, 10 bits] 4700")
	b.want(`probe.all(".row").length < 200`, "true") // only those in view are built
}

// The expected values are rows of corpus/match/expected.tsv.
func TestTheActorsView(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(reportOf(t, realMatch), "")
	b.click("#view-actors", "")
	b.shows("#values-of", "1 YardPlayer of Alpha, channel 1")
	b.want(`$("mapped").value`, "ServerMove_v2.ClientLoc")

	// Frame 401 is a packet of the other connection.
	b.click("#frame", "")
	b.press("401" + kb.Enter)
	b.want(`[packets[state.packet].c, $("watched").selectedIndex, spots.map((s) => s.a.player).filter(Boolean)]`, "2,0,Alpha,Beta")
	b.do(chromedp.MouseClickXY(b.place(`probe.on("#map", spots.find((s) => s.a.player === "Beta"))`)))
	contains(t, b.text("#values-of"), "YardPlayer of Beta")
	b.click("#lives .row", "Coin")
	contains(t, b.eval("location.hash"), "#packet-401&view=actors&conn=1&actor=")

	b.search("secret=1000" + kb.Enter)
	const shared = "#packet-401&view=actors&conn=1&actor=1&field=Secret"
	b.address(shared)
	b.do(chromedp.Reload())
	b.shows("#values .chosen .name", "Secret")
	value := b.text("#values .chosen .value")
	b.click("#values .chosen a", "")
	b.shows("#fields .lit .name", "Secret")
	b.want("probe.litNumber()", value)
	b.back()
	b.address(shared)
	b.shows("#values .chosen .name", "Secret")

	b.click("#marks .chat", "hello from Beta")
	contains(t, b.text("#said"), "Beta: hello from Beta")
	b.choose("#watched", "connection 2")
	b.shows("#values-of", "1 YardPlayer of Beta, channel 1")
	b.choose("#speed", "16")
	b.click("#play", "")
	b.eval(`probe.until(() => $("play").textContent === "Play")`)
	b.want("state.packet === lastMoment(watched())", "true")
	b.click("#slider", "")
	b.press(kb.End)
	b.shows("#values-of", "1 YardPlayer of Beta, gone")
	b.choose("#speed", "¼")
	b.press(kb.Home + " ")
	b.shows("#play", "Pause")
	b.press(" ")
	b.shows("#play", "Play")
}

func TestASpikeCanBePicked(t *testing.T) {
	t.Parallel()
	const packets, spike = 3000, 1234
	var records strings.Builder
	records.WriteString(`{"from":"server","id":0,"items":[{"kind":"bunch","open":true,"reliable":true,"seq":1,"channel":1,"actor":{"archetype":5}}]}`)
	for id := 1; id < packets; id++ {
		health := 100 + id%3
		if id+1 == spike {
			health = 999
		}
		fmt.Fprintf(&records, `{"from":"server","id":%d,"items":[{"kind":"bunch","channel":1,"actor":{"fields":[{"name":"Health","value":%d}]}}]}`, id, health)
	}
	game := write(t, "game.toml", "extends = 'fury'\n[[class]]\nname = 'Door'\narchetypes = [5]\nhandles = 2\nfield = [{ name = 'Health', type = 'int' }]")
	b := newBrowser(t)
	b.open(ok(t, records.String(), "report", "-", "--profile", game), "#packet-9&view=actors&actor=1&field=Health")
	b.want(`$("plot").ariaDescription`, "Health (whole number) from 200 to 800; frame from 500 to 3000")
	b.do(chromedp.MouseClickXY(b.place(`probe.on("#plot", { x: 0.43 * $("plot").clientWidth, y: 20 })`)))
	b.shows("#point span", "Health = 999 (1233 of 2999)")
	b.press(kb.ArrowRight)
	b.shows("#point span", "Health = 101 (1234 of 2999)")
	b.press(kb.End + kb.ArrowUp + kb.Enter)
	b.shows("#link", "link to packet 1234")
	b.want("probe.litNumber()", "999")
}

func TestAReportSaysWhyValuesMayBeStale(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	b.open(reportOf(t, []string{arenaMatch}), "#packet-300&view=actors&conn=1&actor=1")
	contains(t, b.text("#values .warning"), "out of date", "give --packages")
	contains(t, b.text("#map-note"), "may have moved")
	profile, _ := filepath.Abs(realMatch[2])
	wrong := write(t, "wrong.toml", fmt.Sprintf("extends = %q\n[dialect]\nrotator = '8 bits'", profile))
	b.open(reportOf(t, []string{realMatch[0], "--profile", wrong}), "#packet-700&view=actors&conn=1&actor=1")
	for _, selector := range []string{"header", "#watched", "#lives", "#values .warning"} {
		contains(t, b.text(selector), " doubtful")
	}
	b.click("#marks .doubt:nth-child(9)", "")
	b.click("#moment", "")
	contains(t, b.text("#packets .chosen .doubt"), "DOUBTFUL")
}

func TestAReportIsReadableAtEverySizeInBothThemes(t *testing.T) {
	t.Parallel()
	b, page := newBrowser(t), reportOf(t, realMatch, "--frames", "1-300")
	backgrounds := map[string]bool{}
	for _, size := range [][2]int64{{390, 800}, {1024, 700}} {
		b.resize(size[0], size[1])
		b.open(page, "#packet-200&bits=0-14")
		for range 2 {
			b.click("#theme", "")
			backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
			b.click("#view-actors", "")
			b.want("[...probe.outOfSight(), ...probe.faint()]", "")
			b.click("#values .field a", "")
			b.want("[...probe.outOfSight(), ...probe.faint()]", "")
			b.press(kb.End)
			b.want("probe.outOfSight()", "")
		}
	}
	if len(backgrounds) != 2 {
		t.Error(backgrounds)
	}
}
