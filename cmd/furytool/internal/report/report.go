// Package report writes a capture as one self-contained HTML page. All decoding
// and wording is done here; the page's script only shows it.
package report

import (
	_ "embed"
	"encoding/hex"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/track"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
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

	page = template.Must(template.New("").Parse(pageHTML))
)

// data is what the page's script reads. Text is stored once, in Strings.
type data struct {
	Strings  []string  `json:"strings"`
	Packets  []packet  `json:"packets"`
	Conns    []*conn   `json:"conns"`
	Traffic  traffic   `json:"traffic"`
	Findings []finding `json:"findings"`
}

type packet struct {
	Number  int     `json:"n"`
	Seconds float64 `json:"t"`
	Conn    int     `json:"c"`
	Side    int     `json:"s"`
	Mark    string  `json:"m"`
	ID      int     `json:"i"`
	Acks    string  `json:"a,omitempty"`
	Text    int     `json:"x"`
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

	stage handshake.Stage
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
}

// New returns an empty page.
func New(title string, g *handshake.Game) *Page {
	p := &Page{title: title, profile: g.Name, strings: map[string]int{}, conns: map[int]*conn{}, byN: map[int]int{}}
	p.data = data{Strings: []string{}, Packets: []packet{}, Conns: []*conn{}, Findings: []finding{}}
	p.checker = check.New(g, track.MaxConns, func(f check.Finding) {
		if i, shown := p.byN[f.N]; shown && len(p.data.Findings) < maxFindings {
			f.Message = render.Escape(f.Message)
			p.data.Findings = append(p.data.Findings, finding{f, i})
		}
	})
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

// Add checks a record, which must have its spans, and puts it on the page if show is set.
func (p *Page) Add(r *replay.Record, show bool) error {
	defer p.checker.Add(r)
	if p.start.IsZero() {
		p.start = r.Time
	}
	if !show {
		return nil
	}
	if p.fields += len(r.Spans); len(p.data.Packets) == MaxPackets || p.fields > maxFields {
		return fmt.Errorf("a report holds at most %d packets and %d fields; choose some with a filter: --conn, --frames, --channel, --from or --message", MaxPackets, maxFields)
	}
	p.tally.Add(r)
	out := packet{
		Number: render.Number(r), Conn: r.Conn, Side: r.Side(), Mark: r.From.Mark(), ID: r.ID, Acks: render.Acks(r),
		Text: p.intern(string(p.lines.AppendContent(nil, r))), Kind: kindOf(r), Raw: hex.EncodeToString(r.Raw), Fields: []int{},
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
			for _, m := range it.Messages {
				c.stage = max(c.stage, m.Stage())
			}
		}
	}
	c.Stage = c.stage.String()
	c.climb(len(p.data.Packets), out.Kind)
	p.byN[r.N], p.data.Packets = len(p.data.Packets), append(p.data.Packets, out)
	return nil
}

func kindOf(r *replay.Record) kind {
	switch {
	case r.Error != nil:
		return malformed
	case r.Comment != "":
		return ordinary
	case !r.HasBunch():
		return keepAlive
	case r.Duplicate || !slices.ContainsFunc(r.Items, func(it replay.Item) bool { return !it.IsAck && !it.Resend }):
		return resend
	}
	return ordinary
}

func (p *Page) conn(r *replay.Record) *conn {
	c := p.conns[r.Conn]
	if c == nil {
		if c = (&conn{Number: r.Conn, Ends: [2]string{"client", "server"}}); r.From.String() == "" {
			c.Ends = [2]string{"A", "B"}
		}
		if r.Src.IsValid() {
			c.Ends[r.Side()] += " " + r.Src.String()
			c.Ends[1-r.Side()] += " " + r.Dst.String()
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
	slices.SortStableFunc(p.data.Findings, func(a, b finding) int { return a.Packet - b.Packet })
	p.data.Traffic = measure(p.data.Packets)
	// The template writes Data as JSON in which no text can end the script element.
	return page.Execute(w, struct {
		Title, Profile, Summary string
		Style                   template.CSS
		Script                  template.JS
		Data                    data
	}{render.Escape(p.title), render.Escape(p.profile), p.tally.String(), template.CSS(pageCSS), template.JS(pageJS), p.data})
}
