package report

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/record"
)

type packet struct {
	Number  int       `json:"n"`
	Link    int       `json:"l"` // names it in a link: its Number or, where those repeat, its count
	Seconds float64   `json:"t"`
	Conn    int       `json:"c"`
	Side    link.Side `json:"s"`
	Mark    string    `json:"m"`
	ID      int       `json:"i"`
	Acks    string    `json:"a,omitempty"`
	Text    []int32   `json:"x"` // its lines
	Kind    kind      `json:"k,omitempty"`
	Raw     string    `json:"r"`
	Fields  []int32   `json:"f"` // the shape and the value of each span in turn
	Bunches []payload `json:"b,omitempty"`

	count   int // the record's
	partial bool
}

// payload is a bunch that is shown: its position among the record's items, its channel, and its payload's first bit and length.
type payload [4]int32

func (b payload) item() int    { return int(b[0]) }
func (b payload) channel() int { return int(b[1]) }
func (b payload) start() int32 { return b[2] }
func (b payload) bytes() int   { return int(b[3]) / 8 }

// shape is the group, the name and the width of a span.
type shape [3]int32

// kind says how a packet is styled, and whether the ladder folds it.
type kind string

const (
	ordinary  kind = ""
	keepAlive kind = "quiet"
	resend    kind = "resend"
	doubtful  kind = "doubt"
	malformed kind = "bad"
)

// leftOut names a span that the filter does not select.
const leftOut = "left out"

// find returns the position of the first packet that is the record of that count or a later one, and whether it is that one.
func (p *Page) find(count int) (int, bool) {
	return slices.BinarySearchFunc(p.packets, count, func(shown packet, count int) int { return shown.count - count })
}

func (p *Page) show(whole, shown *record.Record, positions []int) {
	traced := *whole
	traced.Spans = nil
	p.tracer.Trace(&traced, &p.profile.Game)
	out := packet{
		Number: render.Number(whole), Link: whole.N, Conn: whole.Conn, Side: whole.Sender(), Mark: whole.From.Mark(), ID: whole.ID,
		Acks: render.Acks(whole), Kind: kindOf(shown), Bunches: payloadsOf(&traced, positions), count: whole.N,
	}
	if positions != nil {
		out.partial = p.withhold(&traced, positions)
		shown = blanked(shown, traced.Raw, out.Bunches)
	}
	out.Text, out.Raw = p.linesOf(shown), hex.EncodeToString(traced.Raw)
	if !whole.Time.IsZero() {
		out.Seconds = whole.Time.Sub(p.start).Round(time.Microsecond).Seconds()
	}
	out.Fields = make([]int32, 0, 2*len(traced.Spans))
	for _, s := range traced.Spans {
		out.Fields = append(out.Fields, p.shapes.number(shape{p.strings.number(s.Group), p.strings.number(s.Name), int32(s.Len)}), p.strings.number(s.Value))
	}
	if whole.Cut {
		p.cut++
	}
	p.tally.Add(shown)
	p.conn(whole.Conn).add(whole, len(p.packets), out.Kind)
	p.packets, p.fields, p.withheld = append(p.packets, out), p.fields+len(traced.Spans), p.withheld || out.partial
}

// payloadsOf lists the bunches at those positions of a traced record or, with none, all.
func payloadsOf(r *record.Record, positions []int) (all []payload) {
	for _, s := range r.Spans {
		if s.Name == "bits" && !s.Payload && s.Item >= 0 && s.Item < len(r.Items) && (positions == nil || slices.Contains(positions, s.Item)) {
			it := &r.Items[s.Item]
			all = append(all, payload{int32(s.Item), int32(it.Channel), int32(s.Bit + s.Len), int32(it.Bits)})
		}
	}
	return all
}

// withhold zeroes the payload bits of a traced record that the filter does not select, and reports whether there were any.
func (p *Page) withhold(r *record.Record, positions []int) (some bool) {
	r.Raw = bytes.Clone(r.Raw)
	var spans []record.Span
	for _, s := range r.Spans {
		if p.selects(r, s, positions) {
			spans = append(spans, s)
			continue
		}
		some = true
		for bit := s.Bit; bit < s.Bit+s.Len; bit++ {
			r.Raw[bit/8] &^= 1 << (bit % 8)
		}
		if last := len(spans) - 1; last >= 0 && spans[last].Name == leftOut {
			spans[last].Len += s.Len
		} else {
			bunch, _, _ := strings.Cut(s.Group, "/")
			spans = append(spans, record.Span{Group: bunch, Name: leftOut, Len: s.Len, Value: "not selected by the filter, and drawn as zeros"})
		}
	}
	r.Spans = spans
	return some
}

func (p *Page) selects(r *record.Record, s record.Span, positions []int) bool {
	switch {
	case !s.Payload:
		return s.Name != record.Unread
	case !slices.Contains(positions, s.Item):
		return false
	}
	if i, ok := changeOf(strings.TrimPrefix(s.Group[strings.IndexByte(s.Group+"/", '/'):], "/")); ok {
		return p.filter.Field(r.Items[s.Item].Body.Changes[i].Field)
	}
	return s.Name != record.Unread || p.filter.Field(&noField)
}

// blanked returns a narrowed record with nothing of its datagram that is not in raw.
func blanked(narrowed *record.Record, raw []byte, bunches []payload) *record.Record {
	r := narrowed.Clone()
	r.Raw = raw
	for i, b := range bunches {
		it := &r.Items[i]
		for bit := range it.Bits {
			if at := int(b.start()) + bit; raw[at/8]>>(at%8)&1 == 0 {
				it.Data[bit/8] &^= 1 << (bit % 8)
			}
		}
	}
	return r
}

func kindOf(r *record.Record) kind {
	switch {
	case r.Error != nil:
		return malformed
	case r.Doubtful() > 0:
		return doubtful
	case r.Comment != "":
		return ordinary
	case !r.HasBunch():
		return keepAlive
	case r.Duplicate || !slices.ContainsFunc(r.Items, func(it record.Item) bool { return !it.IsAck && !it.Resend }):
		return resend
	}
	return ordinary
}

// linesOf returns what a packet holds, with a line for each bunch and each later message of one.
func (p *Page) linesOf(r *record.Record) (lines []int32) {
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
		lines = append(lines, p.strings.number(text))
	}
	return lines
}

// splitMessages ends a line before each message but the first, and returns what is left of text.
func (p *Page) splitMessages(lines *[]int32, text string, messages []control.Message) string {
	for _, m := range messages[min(1, len(messages)):] {
		if before, _, found := strings.Cut(text, " | "+render.Escape(m.String())); found {
			*lines = append(*lines, p.strings.number(before))
			text = text[len(before)+1:]
		}
	}
	return text
}
