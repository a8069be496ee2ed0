package stats

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/words"
)

// WriteText writes the report as tables, each with at most maxRows rows, or with all if that is 0.
func (r *Report) WriteText(w io.Writer, maxRows int) error {
	n := strconv.Itoa
	b := page{maxRows: maxRows, unlisted: r.Unlisted}
	fmt.Fprintf(&b, "%s, %s, %s, %d malformed, %s\n", words.Count(r.Packets, "packet"), words.Count(r.Bytes, "byte"),
		words.Count(len(r.Connections)+r.Unlisted, "connection"), r.Malformed, words.Count(r.Duplicates, "duplicate"))
	errs := []error{
		table(&b, "Connections", r.Connections, func(c Connection) [][]string {
			row := func(from string, e *End, lead ...string) []string {
				rtt := "-"
				if e.RTT > 0 {
					rtt = fmt.Sprintf("%.1f ms", e.RTT)
				}
				return append(lead, from, cmp.Or(e.Address, "-"), n(e.Packets), n(e.Bytes), n(e.Lost), n(e.Resends), rtt)
			}
			lead := []string{n(c.Conn), c.Stage, fmt.Sprintf("%.1f", c.Seconds)}
			if c.Client == nil {
				return [][]string{row("A", c.A, lead...), row("B", c.B, "", "", "")}
			}
			return [][]string{row("client", c.Client, lead...), row("server", c.Server, "", "", "")}
		}, "conn", "stage", "seconds", "from", "address", "packets", "bytes", "lost", "resends", "round trip"),
		table(&b, "Players", r.Players, func(p Player) [][]string {
			conn := "-"
			if p.Conn != 0 {
				conn = n(p.Conn)
			}
			return [][]string{{conn, cmp.Or(p.Name, "(no name)")}}
		}, "conn", "name"),
		table(&b, "Chat", r.Chat, func(s Saying) [][]string {
			return [][]string{{n(s.Frame), n(s.Conn), cmp.Or(s.Who, "-"), s.Call, s.Text}}
		}, "frame", "conn", "who", "call", "text"),
		table(&b, "Answers", r.Answers, func(a Answer) [][]string {
			return [][]string{{a.Call, a.Answer, a.To, n(a.Count), strings.Join(a.Arguments, " ")}}
		}, "call", "answered by", "to", "times", "arguments that come back"),
		table(&b, "Downloads", r.Files, func(f File) [][]string {
			return [][]string{{n(f.Conn), f.progress.Label(), render.Progress(f.progress)}}
		}, "conn", "file", "came"),
		table(&b, "Channels", r.Channels, func(c Channel) [][]string {
			return [][]string{{n(c.Channel), c.From, n(c.Bunches), n(c.Reliable), n(c.Resends), n(c.Bytes)}}
		}, "channel", "from", "bunches", "reliable", "resends", "bytes"),
		table(&b, "Messages", r.Messages, func(m Message) [][]string {
			return [][]string{{m.Name, m.From, n(m.Count), n(m.Resends)}}
		}, "message", "from", "count", "resends"),
		table(&b, "Classes", r.Classes, func(c Class) [][]string {
			return [][]string{{c.Class, n(c.Opens), n(c.Bunches), n(c.Bits), n(c.Unread), n(c.Doubtful)}}
		}, "class", "opens", "bunches", "bits", "unread bits", "doubtful"),
		table(&b, "Fields", r.Handles, func(h Handle) [][]string {
			return [][]string{{h.Class, n(h.Handle), cmp.Or(h.Name, "(unknown)"), n(h.Count), n(h.Bits)}}
		}, "class", "handle", "name", "count", "bits"),
		table(&b, "Unread actor payloads", r.Unread, func(u Unread) [][]string {
			archetype := "?"
			if u.Archetype != nil {
				archetype = n(*u.Archetype)
			}
			return [][]string{{archetype, u.From, u.Leading, n(u.Count), n(u.MinBits), n(u.MaxBits)}}
		}, "archetype", "from", "leading bits", "count", "shortest", "longest"),
		table(&b, "Repeated payloads", r.Payloads, func(p Payload) [][]string {
			return [][]string{{n(p.Count), n(p.Channel), n(p.Bits), p.Data}}
		}, "count", "channel", "bits", "data"),
	}
	_, err := w.Write(b.Bytes())
	return cmp.Or(append(errs, err)...)
}

type page struct {
	bytes.Buffer
	maxRows  int
	unlisted int // rows that the next table lacks
}

func table[T any](b *page, title string, items []T, rowsOf func(T) [][]string, header ...string) error {
	if len(items) == 0 {
		return nil
	}
	var rows [][]string
	maxRows := cmp.Or(b.maxRows, len(items))
	for _, it := range items[:min(len(items), maxRows)] {
		rows = append(rows, rowsOf(it)...)
	}
	fmt.Fprintf(b, "\n%s\n", title)
	err := render.Table(b, header, rows)
	if more := max(0, len(items)-maxRows) + b.unlisted; more > 0 {
		fmt.Fprintf(b, "and %d more (--rows 0 shows them all)\n", more)
	}
	b.unlisted = 0
	return err
}
