// Package report writes a capture as one self-contained HTML page. All decoding
// and wording is done here; the page's script only shows it.
package report

import (
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// Past either limit a page would be too slow to open.
const (
	MaxPackets = 100_000
	maxFields  = 5_000_000
)

const maxFindings = 1000

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
	//go:embed actors.js
	actorsJS string

	page = template.Must(template.New("").Parse(pageHTML))
)

// data is what the page's script reads. Text is stored once, in Strings.
type data struct {
	Strings  []string  `json:"strings"`
	Packets  []packet  `json:"packets"`
	Conns    []*conn   `json:"conns"`
	Traffic  traffic   `json:"traffic"`
	Findings []finding `json:"findings"`
	Actors   []*life   `json:"actors"`
	// Elsewhere counts the findings about packets that are not shown, and Unlisted those past maxFindings.
	Elsewhere int `json:"elsewhere"`
	Unlisted  int `json:"unlisted"`
}

type packet struct {
	Number  int     `json:"n"`
	Link    int     `json:"l"` // names it in a link: its Number or, where those repeat, its count
	Seconds float64 `json:"t"`
	Conn    int     `json:"c"`
	Side    int     `json:"s"`
	Mark    string  `json:"m"`
	ID      int     `json:"i"`
	Acks    string  `json:"a,omitempty"`
	Text    []int   `json:"x"` // its lines
	Kind    kind    `json:"k,omitempty"`
	Raw     string  `json:"r"`
	Fields  []int   `json:"f"` // group, name, width and value of each span in turn

	channels [][2]int // the channel and bits of each bunch
}

// kind says how a packet is styled, and whether the ladder folds it.
type kind string

const (
	ordinary  kind = ""
	keepAlive kind = "quiet"
	resend    kind = "resend"
	malformed kind = "bad"
)

type conn struct {
	Number int       `json:"number"`
	Ends   [2]string `json:"ends"`
	Stage  string    `json:"stage"`
	Rungs  []rung    `json:"rungs"`
}

// rung is a row of the ladder: one packet, or a fold that starts with it.
type rung struct {
	Packet     int `json:"p"`
	KeepAlives int `json:"k,omitempty"`
	Resends    int `json:"r,omitempty"`
}

type finding struct {
	check.Finding
	Packet int `json:"packet"`
}

// Page gathers a report.
type Page struct {
	Damage error // why the input could not be read to its end, if it could not

	title, profile string
	data           data
	checker        *check.Checker
	tally          render.Tally
	lines          render.Lines
	strings        map[string]int
	conns          map[int]*conn
	byN            map[int]int
	start          time.Time
	fields         int
	actors         *actors
	findings       []check.Finding
	read, cut      int  // records, shown or not
	number         int  // of the last record
	restarts       bool // frame numbers do, as with several inputs
}

// New returns an empty page.
func New(title string, g *handshake.Game) *Page {
	p := &Page{title: title, profile: g.Name, strings: map[string]int{}, conns: map[int]*conn{}, byN: map[int]int{}}
	p.data = data{Strings: []string{}, Packets: []packet{}, Conns: []*conn{}, Findings: []finding{}, Actors: []*life{}}
	p.checker = check.New(g, replay.DefaultMaxConns, p.found)
	p.actors = newActors(p)
	p.checker.Tap = p.actors.add
	return p
}

func (p *Page) intern(s string) int {
	i, ok := p.strings[s]
	if !ok {
		i = len(p.data.Strings)
		p.strings[s], p.data.Strings = i, append(p.data.Strings, render.Escape(s))
	}
	return i
}

// See takes every record, shown or not, for the findings and the actors.
func (p *Page) See(r *record.Record) {
	if p.start.IsZero() {
		p.start = r.Time
	}
	p.read++
	p.restarts = p.restarts || render.Number(r) < p.number
	p.number = render.Number(r)
	p.checker.Add(r)
}

// Show puts a record on the page. It must have been seen, and have its spans.
func (p *Page) Show(r *record.Record) error {
	p.fields += len(r.Spans)
	if r.Cut {
		p.cut++
	}
	if len(p.data.Packets) == MaxPackets || p.fields > maxFields {
		return fmt.Errorf("a report holds at most %d packets and %d fields; choose some with a filter: --conn, --frames, --channel, --from or --message", MaxPackets, maxFields)
	}
	p.tally.Add(r)
	out := packet{
		Number: render.Number(r), Link: r.N, Conn: r.Conn, Side: int(r.Sender()), Mark: r.From.Mark(), ID: r.ID, Acks: render.Acks(r),
		Text: p.linesOf(r), Kind: kindOf(r), Raw: hex.EncodeToString(r.Raw), Fields: []int{},
	}
	if !r.Time.IsZero() {
		out.Seconds = r.Time.Sub(p.start).Round(time.Microsecond).Seconds()
	}
	for _, s := range r.Spans {
		out.Fields = append(out.Fields, p.intern(s.Group), p.intern(s.Name), s.Len, p.intern(s.Value))
	}
	c := p.conn(r)
	for i := range r.Items {
		if it := &r.Items[i]; !it.IsAck {
			out.channels = append(out.channels, [2]int{it.Channel, it.Bits})
		}
	}
	p.actors.locate(r)
	if r.Stage != control.StageNone {
		c.Stage = r.Stage.String()
	}
	c.climb(len(p.data.Packets), out.Kind)
	p.byN[r.N], p.data.Packets = len(p.data.Packets), append(p.data.Packets, out)
	return nil
}

func kindOf(r *record.Record) kind {
	switch {
	case r.Error != nil:
		return malformed
	case r.Comment != "":
		return ordinary
	case !r.HasBunch():
		return keepAlive
	case r.Duplicate || !slices.ContainsFunc(r.Items, func(it record.Item) bool { return !it.IsAck && !it.Resend }):
		return resend
	}
	return ordinary
}

func (p *Page) conn(r *record.Record) *conn {
	c := p.conns[r.Conn]
	if c == nil {
		c = (&conn{Number: r.Conn, Ends: [2]string{"client", "server"}})
		if r.From.String() == "" {
			c.Ends = [2]string{"A", "B"}
		}
		if r.Src.IsValid() {
			c.Ends[r.Sender()] += " " + r.Src.String()
			c.Ends[1-r.Sender()] += " " + r.Dst.String()
		}
		p.conns[r.Conn], p.data.Conns = c, append(p.data.Conns, c)
	}
	return c
}

func (c *conn) climb(packet int, k kind) {
	last := len(c.Rungs) - 1
	if folds := k == keepAlive || k == resend; !folds || last < 0 || c.Rungs[last].KeepAlives+c.Rungs[last].Resends == 0 {
		c.Rungs, last = append(c.Rungs, rung{Packet: packet}), last+1
	}
	switch k {
	case keepAlive:
		c.Rungs[last].KeepAlives++
	case resend:
		c.Rungs[last].Resends++
	case ordinary, malformed:
	}
}

// Write writes the page. Call it once, at the end.
func (p *Page) Write(w io.Writer) error {
	p.checker.Finish()
	if len(p.data.Packets) == 0 {
		return errors.New("no packet is selected, so no page is written")
	}
	p.placeFindings()
	p.actors.finish()
	for i := 0; i < len(p.data.Packets) && !p.restarts; i++ {
		p.data.Packets[i].Link = p.data.Packets[i].Number
	}
	slices.SortStableFunc(p.data.Findings, func(a, b finding) int { return a.Packet - b.Packet })
	p.data.Traffic = measure(p.data.Packets)
	// The template writes Data as JSON in which no text can end the script element.
	return page.Execute(w, struct {
		Title, Profile, Summary string
		Style                   template.CSS
		Script                  template.JS
		Data                    data
	}{render.Escape(p.title), render.Escape(p.profileName()), p.summary(), template.CSS(pageCSS), template.JS(pageJS + actorsJS), p.data})
}

func (p *Page) found(f check.Finding) {
	const maxHeld = 100 * maxFindings
	if len(p.findings) < maxHeld {
		p.findings = append(p.findings, f)
	} else {
		p.data.Unlisted++
	}
}

// placeFindings lists those whose packets are shown, and counts the rest.
func (p *Page) placeFindings() {
	for _, f := range p.findings {
		i, shown := p.byN[f.N]
		switch {
		case !shown:
			p.data.Elsewhere++
		case len(p.data.Findings) >= maxFindings:
			p.data.Unlisted++
		default:
			f.Message = render.Escape(f.Message)
			p.data.Findings = append(p.data.Findings, finding{f, i})
		}
	}
}

func (p *Page) summary() string {
	text := p.tally.String()
	if len(p.data.Packets) < p.read {
		text = fmt.Sprintf("filtered to %d of %s: %s", len(p.data.Packets), words.Count(p.read, "packet"), text)
	}
	if p.cut > 0 {
		text += " · " + words.Count(p.cut, "packet") + " cut by the capture's snap length"
	}
	if p.Damage != nil {
		text += " · the input ends early: " + render.Escape(p.Damage.Error())
	}
	return text
}

// profileName says "profile" once, also for a file that is called that.
func (p *Page) profileName() string {
	if p.profile == "profile" {
		return "profile.toml"
	}
	return "profile " + p.profile
}

// linesOf returns what a packet holds, with a line for each bunch and each later message of one.
func (p *Page) linesOf(r *record.Record) (lines []int) {
	part := *r
	part.Error, part.Comment = nil, ""
	last := len(r.Items) - 1
	for last > 0 && r.Items[last].IsAck {
		last--
	}
	for i := range max(1, last+1) {
		if i < last && r.Items[i].IsAck {
			continue
		}
		part.Items = r.Items[i:min(i+1, len(r.Items))]
		if i >= last {
			part.Error, part.Comment = r.Error, r.Comment
		}
		text := string(p.lines.AppendContent(nil, &part))
		for _, it := range part.Items {
			text = p.splitMessages(&lines, text, it.Said())
		}
		lines = append(lines, p.intern(text))
	}
	return lines
}

// splitMessages ends a line before each message but the first, and returns what is left of text.
func (p *Page) splitMessages(lines *[]int, text string, messages []control.Message) string {
	for _, m := range messages[min(1, len(messages)):] {
		if before, _, found := strings.Cut(text, " | "+render.Escape(m.String())); found {
			*lines = append(*lines, p.intern(before))
			text = text[len(before)+1:]
		}
	}
	return text
}
