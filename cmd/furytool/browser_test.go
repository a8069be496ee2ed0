package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// browser is a tab of headless Chromium, used with its real mouse and keys.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, giveUp := context.WithTimeout(context.Background(), 3*time.Minute) // only ends a test that has hung
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); giveUp() })
	b := &browser{t: t, ctx: ctx}
	b.resize(1400, 900)
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

// open shows a page, with the helpers of testdata/probe.js.
func (b *browser) open(page, fragment string) {
	b.t.Helper()
	if outside := regexp.MustCompile(`(src|href)="[^#]|url\(|@import|https?://`).FindString(strings.Split(page, `<script id="data"`)[0]); outside != "" {
		b.t.Errorf("the page reaches outside itself: %s", outside)
	}
	b.url = "file://" + write(b.t, "report.html", strings.Replace(page, "<body>", "<body><script>"+read(b.t, "testdata/probe.js")+"</script>", 1))
	b.do(chromedp.Navigate(b.url + fragment))
}

// eval returns an expression's value as text, once the page has been drawn. An error in the page's own scripts fails the test.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("probe.settle().then(async () => String(await ("+expression+")))", chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// text returns what each match of a selector shows, with " | " between them.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf("probe.text(%q)", selector))
}

func (b *browser) shows(selector, want string) {
	b.t.Helper()
	b.want(fmt.Sprintf("probe.text(%q)", selector), want)
}

func (b *browser) address(want string) {
	b.t.Helper()
	b.want("location.hash", want)
}

// place returns the point of the window that an expression gives.
func (b *browser) place(expression string) (x, y float64) {
	b.t.Helper()
	var point [2]float64
	if err := json.Unmarshal([]byte("["+b.eval(expression)+"]"), &point); err != nil {
		b.t.Fatal(err)
	}
	return point[0], point[1]
}

// click clicks the first match of a selector that holds the text.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.place(fmt.Sprintf("probe.centre(%q, %q)", selector, text))))
}

func (b *browser) hover(selector, text string) {
	b.t.Helper()
	x, y := b.place(fmt.Sprintf("probe.centre(%q, %q)", selector, text))
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) choose(selector, option string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("probe.choose(%q, %q)", selector, option))
}

func (b *browser) back() {
	b.t.Helper()
	b.eval(`new Promise((done) => { addEventListener("popstate", done); history.back(); })`)
}

// search presses the slash as a keyboard does, with its character in the same event, and then types.
func (b *browser) search(keys string) {
	b.t.Helper()
	slash := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, slash); err != nil {
		b.t.Fatal(err)
	}
	b.press(keys)
}
