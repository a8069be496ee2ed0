package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// Widths of a packet line's columns.
const (
	numberWidth = 6
	secondWidth = 5
	connWidth   = 4
	idWidth     = 9
	ackWidth    = 12
	shownBytes  = 24 // of a payload that is not understood
)

// Lines formats records a line each.
type Lines struct {
	Palette Palette
	Raw     bool      // add each datagram's hex
	Start   time.Time // times count from here; if zero, from the first record that has one

	archetypes map[connChannel]int
}

// Number returns what people call a record: its frame or, outside captures, its count.
func Number(r *record.Record) int { return cmp.Or(r.Frame, r.N) }

// AppendLead appends the columns that every line starts with. A number or conn of 0 is left blank.
func (l *Lines) AppendLead(b []byte, number int, at time.Time, conn int) []byte {
	b = l.Palette.on(b, Dim)
	if number > 0 {
		b = appendRight(b, number, numberWidth)
	} else {
		b = append(b, spaces[:numberWidth]...)
	}
	if !at.IsZero() {
		if l.Start.IsZero() {
			l.Start = at
		}
		if ms := int(at.Sub(l.Start) / time.Millisecond); ms >= 0 {
			b = append(appendRight(append(b, ' '), ms/1000, secondWidth-1), '.', byte('0'+ms/100%10), byte('0'+ms/10%10), byte('0'+ms%10))
		} else {
			b = fmt.Appendf(b, " %*.3f", secondWidth+3, float64(ms)/1000)
		}
	}
	b = append(b, "  "...)
	start := len(b)
	if conn > 0 {
		b = words.AppendInt(append(b, '#'), conn)
	}
	return l.Palette.off(append(pad(b, start, connWidth-1), ' '), Dim)
}

var senderStyles = [...]Style{capture.Unknown: Plain, capture.Client: Cyan, capture.Server: Magenta}

func (l *Lines) appendSender(b []byte, r *record.Record) []byte {
	mark := r.From.Mark()
	if mark == "" {
		mark = " ? "
		if r.Src.IsValid() {
			mark = [2]string{"A>B", "B>A"}[r.Sender()]
		}
	}
	return append(l.Palette.append(l.AppendLead(b, Number(r), r.Time, r.Conn), senderStyles[r.From], mark), "  "...)
}

// AppendPacket appends a record's line.
func (l *Lines) AppendPacket(b []byte, r *record.Record) []byte {
	b = l.appendSender(b, r)
	start := len(b)
	if r.ID != bunch.NoID {
		b = words.AppendInt(append(b, "id "...), r.ID)
	}
	b = append(pad(b, start, idWidth-1), ' ')
	start = len(b)
	b = appendAcks(b, r)
	b = l.AppendContent(append(pad(b, start, ackWidth-1), ' '), r)
	if l.Raw {
		b = words.AppendHex(append(b, "  raw "...), r.Raw)
	}
	return append(b, '\n')
}

// appendAcks appends the acked ids, with runs as first-last.
func appendAcks(b []byte, r *record.Record) []byte {
	const minRun = 3
	first := -1
	last := -1
	lead := "ack "
	flush := func() {
		if first >= 0 {
			b, lead = words.AppendInt(append(b, lead...), first), ","
			if last-first+1 >= minRun {
				b = words.AppendInt(append(b, '-'), last)
			} else if last > first {
				b = words.AppendInt(append(b, ','), last)
			}
		}
	}
	for i := range r.Items {
		if it := &r.Items[i]; it.IsAck {
			if first < 0 || it.Ack != last+1 {
				flush()
				first = it.Ack
			}
			last = it.Ack
		}
	}
	flush()
	if first >= 0 {
		b = appendAckExtras(b, r)
	}
	return b
}

// appendAckExtras appends the unknown bits of each ack that has any set.
func appendAckExtras(b []byte, r *record.Record) []byte {
	for i := range r.Items {
		if it := &r.Items[i]; it.IsAck && it.Extra != 0 {
			b = words.AppendInt(append(b, " ("...), it.Ack)
			b = append(appendExtra(append(b, ": "...), it), ')')
		}
	}
	return b
}

// Acks returns the ids that a record acks, or "".
func Acks(r *record.Record) string { return string(appendAcks(nil, r)) }

// AppendContent appends what a record holds besides its id and acks.
func (l *Lines) AppendContent(b []byte, r *record.Record) []byte {
	p, start := l.Palette, len(b)
	gap := func() {
		if len(b) > start {
			b = append(b, "  "...)
		}
	}
	if r.Duplicate {
		b = p.append(b, Yellow, "(duplicate: recorded twice)")
	}
	for i := range r.Items {
		if it := &r.Items[i]; !it.IsAck {
			gap()
			b = l.appendBunch(b, r, it)
		}
	}
	e := r.Error
	switch {
	case r.Cut:
		gap()
		b = p.append(b, Yellow, "CUT: "+e.Message)
	case e != nil:
		gap()
		b = p.append(b, Red, fmt.Sprintf("MALFORMED at bit %d: %s: %s", e.Bit, e.Field, e.Message))
		if !l.Raw {
			b = appendBytes(append(b, "  "...), r.Raw)
		}
	case !r.HasBunch():
		gap()
		b = p.append(b, Dim, "keep-alive")
	}
	if r.Comment != "" {
		b = p.append(append(b, "  "...), Green, "# "+Escape(r.Comment))
	}
	return b
}

func appendBytes(b, data []byte) []byte {
	if len(data) > shownBytes {
		return append(words.AppendHex(b, data[:shownBytes]), "..."...)
	}
	return words.AppendHex(b, data)
}

func (l *Lines) appendBunch(b []byte, r *record.Record, it *record.Item) []byte {
	p := l.Palette
	b = words.AppendInt(append(p.on(b, Dim), "[ch "...), it.Channel)
	if it.Reliable {
		b = words.AppendInt(append(b, " seq "...), it.Seq)
	}
	if it.Open {
		b = append(append(b, " open "...), it.Type.String()...)
	}
	if !it.Open && it.Life.Type > bunch.Actor {
		b = append(append(b, ' '), it.Life.Type.String()...)
	}
	if it.Close {
		b = append(b, " close"...)
	}
	if it.ExtraBits > 0 {
		b = appendExtra(append(b, ' '), it)
	}
	if len(it.Messages) == 0 {
		b = append(words.AppendInt(append(b, ", "...), it.Bits), " bits"...)
	}
	b = p.off(append(b, ']'), Dim)
	if it.Resend {
		b = p.append(b, Yellow, " (resend)")
	}
	for i, m := range it.Said() {
		b = append(b, ' ')
		if i > 0 {
			b = append(b, "| "...)
		}
		b = p.off(appendEscaped(p.on(b, Bold), m.String()), Bold)
	}
	if it.Body != nil {
		style := Green
		if it.Body.Doubt != 0 {
			b, style = p.append(b, Red, doubtMarks[it.Body.Doubt]), Dim
		}
		b = p.off(appendBody(p.on(b, style), it.Body), style)
	}
	if it.File != nil {
		return p.append(b, Green, " "+Escape(describeFile(it, r.From)))
	}
	b = l.appendUnread(b, it)
	if (it.Open || it.Close) && !it.IsControl() {
		b = l.appendClosed(b, r, it)
	}
	return b
}

// describeFile says what a file channel's bunch is a part of, and how much of that has come.
func describeFile(it *record.Item, from capture.Sender) string {
	p := it.File
	switch {
	case from == capture.Client && it.Open && p.ID != "":
		return "asks for " + p.Label()
	case from == capture.Client && it.Bits > 0:
		return string(appendBytes([]byte(p.Label()+": "), it.Data))
	}
	return p.Label() + ": " + Progress(p)
}

// Progress says how much of a download has come.
func Progress(p *transfer.Progress) string {
	amount := words.Count(int(p.Got), "byte")
	if p.Size > 0 {
		amount = fmt.Sprintf("%d of %s", p.Got, words.Count(int(p.Size), "byte"))
	}
	switch {
	case p.Whole():
		return amount + ", whole"
	case p.Holed:
		return amount + ", and then a gap in the capture"
	case p.Closed && p.Got == 0:
		return "refused"
	case p.Closed:
		return amount + ", and then closed"
	}
	return amount
}

var doubtMarks = [...]string{actor.Misfit: " DOUBTFUL:", actor.NoActor: " DOUBTFUL:", actor.Suspect: " DOUBTFUL (many like it do not fit):"}

// appendExtra appends a header's unknown bits, in reading order.
func appendExtra(b []byte, it *record.Item) []byte {
	return words.AppendBits(append(b, "extra "...), uint64(it.Extra), int(it.ExtraBits))
}

type connChannel struct{ conn, channel int }

// appendClosed says what a close closes. Without classes, that is the archetype of the channel's last open.
func (l *Lines) appendClosed(b []byte, r *record.Record, it *record.Item) []byte {
	const maxRemembered = 1 << 16
	key := connChannel{r.Conn, it.Channel}
	if it.Open && !it.Resend {
		delete(l.archetypes, key)
	}
	if it.Open && !it.Resend && it.Body != nil && it.Body.Spawn != nil && it.Class == nil {
		if l.archetypes == nil || len(l.archetypes) >= maxRemembered {
			l.archetypes = map[connChannel]int{}
		}
		l.archetypes[key] = it.Body.Spawn.Archetype
	}
	archetype, known := l.archetypes[key]
	switch {
	case !it.Close:
	case it.Class != nil:
		b = l.Palette.off(appendEscaped(append(l.Palette.on(b, Green), " closes "...), it.Class.Name), Green)
	case known:
		b = l.Palette.off(words.AppendInt(append(l.Palette.on(b, Green), " closes archetype "...), archetype), Green)
	}
	return b
}

func (l *Lines) appendUnread(b []byte, it *record.Item) []byte {
	understood := len(it.Messages) > 0 || it.Body != nil
	switch {
	case it.Bits == 0:
	case !understood && (it.Note == "" || !it.IsControl() && !it.Open):
		b = appendBytes(append(b, ' '), it.Data)
	case it.Messages != nil && it.Padding() > 0:
		b = l.Palette.off(append(words.AppendInt(append(l.Palette.on(b, Dim), " +"...), it.Padding()), " bits of padding"...), Dim)
	case it.UnreadBits > 0:
		b = append(words.AppendInt(append(l.Palette.on(b, Yellow), " +"...), it.UnreadBits), " unread bits "...)
		b = appendBytes(b, it.Tail(it.UnreadBits))
		b = l.Palette.off(append(appendEscaped(append(b, " ("...), it.Note), ')'), Yellow)
	case it.Note != "":
		b = l.Palette.off(append(appendEscaped(append(l.Palette.on(b, Yellow), " ("...), it.Note), ')'), Yellow)
	}
	return b
}

// AppendMessages appends a line for each control message that a record says for the
// first time. With fields, it also appends one for each property and call.
func (l *Lines) AppendMessages(b []byte, r *record.Record, fields bool) []byte {
	for i := range r.Items {
		it := &r.Items[i]
		if it.IsAck || it.Resend || r.Duplicate {
			continue
		}
		for _, m := range it.Said() {
			b = append(appendEscaped(l.appendSender(b, r), m.String()), '\n')
		}
		if it.IsControl() && it.UnreadBits > 0 && it.Padding() == 0 {
			b = append(l.appendUnread(l.appendSender(b, r), it), '\n')
		}
		for j := 0; fields && j < len(it.Body.Trusted()); j++ {
			b = words.AppendInt(append(l.appendSender(b, r), "[ch "...), it.Channel)
			b = append(appendEscaped(append(b, "] "...), it.Class.Name), ' ')
			b = append(AppendChange(b, &it.Body.Changes[j], it.Body.Numbers()), '\n')
		}
	}
	if r.Comment != "" {
		b = append(l.Palette.append(l.appendSender(b, r), Green, "# "+Escape(r.Comment)), '\n')
	}
	return b
}

// AppendBits appends a record's line, and under it a row for each of its spans.
func (l *Lines) AppendBits(b []byte, r *record.Record) []byte {
	const rowBits = 32
	b = l.AppendPacket(b, r)
	b = l.Palette.append(b, Dim, fmt.Sprintf("%8s %5s  %-*s  %s\n", "offset", "width", rowBits, "bits, in reading order", "field"))
	for _, s := range r.Spans {
		name, style := strings.TrimPrefix(s.Group+"/"+s.Name, "/"), Plain
		if s.Value != "" {
			name += " = " + s.Value
		}
		if s.Name == record.Unread {
			name, style = strings.Replace(name, " = ", ": ", 1), Yellow
		}
		bits := r.AppendBits(nil, s)
		n := min(len(bits), rowBits)
		b = fmt.Appendf(b, "%8d %5d  %-*s  %s\n", s.Bit, s.Len, rowBits, bits[:n], l.Palette.Paint(style, Escape(name)))
		for bits = bits[n:]; len(bits) > 0; bits = bits[n:] {
			n = min(len(bits), rowBits)
			b = fmt.Appendf(b, "%16s%s\n", "", bits[:n])
		}
	}
	return append(b, '\n')
}

// Tally counts records for the line that ends a listing.
type Tally struct {
	packets, messages, keepAlives, resends, malformed, cut, duplicates, padded, doubtful int

	conns int
	seen  []uint64 // a bit for each connection number
}

// Add counts a record.
func (t *Tally) Add(r *record.Record) {
	t.packets++
	t.doubtful += r.Doubtful()
	for len(t.seen) <= r.Conn/64 {
		t.seen = append(t.seen, 0)
	}
	if bit := uint64(1) << (r.Conn % 64); t.seen[r.Conn/64]&bit == 0 {
		t.seen[r.Conn/64] |= bit
		t.conns++
	}
	switch {
	case r.Duplicate:
		t.duplicates++
		return
	case r.Cut:
		t.cut++
	case r.Error != nil:
		t.malformed++
	case !r.HasBunch():
		t.keepAlives++
	}
	for i := range r.Items {
		it := &r.Items[i]
		switch {
		case it.Resend:
			t.resends++
		case it.Messages != nil:
			t.messages += len(it.Said())
			t.padded += min(1, it.Padding())
		}
	}
}

// String returns the summary.
func (t *Tally) String() string {
	s := fmt.Sprintf("%s, %s, %s, %s, %s, %d malformed", words.Count(t.packets, "packet"), words.Count(t.conns, "connection"),
		words.Count(t.messages, "message"), words.Count(t.keepAlives, "keep-alive"), words.Count(t.resends, "resend"), t.malformed)
	if t.doubtful > 0 {
		s += ", " + words.Count(t.doubtful, "doubtful bunch")
	}
	if t.cut > 0 {
		s += fmt.Sprintf(", %d cut", t.cut)
	}
	if t.padded > 0 {
		s += ", " + words.Count(t.padded, "bunch") + " with padding"
	}
	if t.duplicates > 0 {
		s += ", " + words.Count(t.duplicates, "duplicate")
	}
	return s
}
