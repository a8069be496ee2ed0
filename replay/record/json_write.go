package record

import (
	"fmt"
	"io"
	"net/netip"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/words"
)

// JSONWriter writes records as JSON, one a line, with one write for each. It
// appends by hand because reflection would cost several times the decoding.
type JSONWriter struct {
	Raw bool // write every datagram's bytes, and not only a malformed one's

	w         io.Writer
	buf       []byte
	addresses [1024]spelledAddress
}

type spelledAddress struct {
	address netip.AddrPort
	json    []byte
}

// NewJSONWriter returns a JSONWriter that writes to w.
func NewJSONWriter(w io.Writer) *JSONWriter { return &JSONWriter{w: w} }

// Write writes one record.
func (j *JSONWriter) Write(r *Record) error {
	b := appendNumber(j.buf[:0], `{"v":`, formatVersion)
	b = appendNumber(b, `,"n":`, r.N)
	if r.Frame != 0 {
		b = appendNumber(b, `,"frame":`, r.Frame)
	}
	if !r.Time.IsZero() {
		b = append(AppendTime(append(b, `,"time":"`...), r.Time), '"')
	}
	b = j.appendAddress(b, `,"src":`, r.Src)
	b = j.appendAddress(b, `,"dst":`, r.Dst)
	b = appendNumber(b, `,"conn":`, r.Conn)
	if r.From != capture.Unknown {
		b = append(append(append(b, `,"from":"`...), r.From.String()...), '"')
	}
	b = appendText(b, `,"profile":`, r.Profile)
	b = appendNumber(b, `,"size":`, r.Size)
	b = appendHex(b, `,"prefix":"`, r.Prefix)
	if r.ID != bunch.NoID {
		b = appendNumber(b, `,"id":`, r.ID)
	}
	b = append(b, `,"items":[`...)
	for i := range r.Items {
		b = appendItem(comma(b, i), &r.Items[i])
	}
	b = append(b, ']')
	if e := r.Error; e != nil {
		b = appendNumber(b, `,"error":{"bit":`, e.Bit)
		b = append(appendText(appendText(b, `,"field":`, e.Field), `,"message":`, e.Message), '}')
	}
	if r.Error != nil || j.Raw {
		b = appendHex(b, `,"raw":"`, r.Raw)
	}
	b = appendFlag(b, `,"cut":true`, r.Cut)
	b = appendFlag(b, `,"duplicate":true`, r.Duplicate)
	b = appendText(b, `,"comment":`, r.Comment)
	if len(r.Spans) > 0 {
		b = appendSpans(b, r)
	}
	b = append(b, "}\n"...)
	j.buf = b
	_, err := j.w.Write(b)
	return err
}

func (j *JSONWriter) appendAddress(b []byte, key string, a netip.AddrPort) []byte {
	if !a.IsValid() {
		return b
	}
	if a.Addr().Zone() != "" { // which may hold anything
		return appendText(b, key, a.String())
	}
	s := &j.addresses[capture.Spread(a)%uint(len(j.addresses))]
	if s.address != a {
		s.address, s.json = a, append(a.AppendTo(append(s.json[:0], '"')), '"')
	}
	return append(append(b, key...), s.json...)
}

func appendItem(b []byte, it *Item) []byte {
	if it.IsAck {
		return append(appendExtra(appendNumber(b, `{"kind":"ack","id":`, it.Ack), it), '}')
	}
	b = append(b, `{"kind":"bunch"`...)
	b = appendFlag(b, `,"control":true`, it.BareControl)
	b = appendFlag(b, `,"open":true`, it.Open)
	b = appendFlag(b, `,"close":true`, it.Close)
	b = appendFlag(b, `,"reliable":true`, it.Reliable)
	b = appendFlag(b, `,"resend":true`, it.Resend)
	b = appendNumber(b, `,"channel":`, it.Channel)
	if it.Reliable {
		b = appendNumber(b, `,"seq":`, it.Seq)
	}
	if it.HasType() {
		b = appendText(b, `,"type":`, it.Type.String())
	}
	b = appendNumber(appendExtra(b, it), `,"bits":`, it.Bits)
	b = appendHex(b, `,"data":"`, it.Data)
	if len(it.Messages) > 0 {
		b = append(b, `,"messages":[`...)
		for i := range it.Messages {
			b = appendMessage(comma(b, i), &it.Messages[i])
		}
		b = append(b, ']')
	}
	if it.HasActor() {
		b = it.AppendActor(append(b, `,"actor":`...))
	}
	if it.File != nil {
		b = appendFile(b, it.File)
	}
	if it.UnreadBits > 0 {
		b = appendNumber(b, `,"unread_bits":`, it.UnreadBits)
	}
	return append(appendText(b, `,"note":`, it.Note), '}')
}

func appendFile(b []byte, p *transfer.Progress) []byte {
	b = appendNumber(b, `,"file":{"received":`, int(p.Got))
	if p.Size > 0 {
		b = appendNumber(b, `,"size":`, int(p.Size))
	}
	b = appendText(appendText(b, `,"name":`, p.File), `,"id":`, p.ID)
	return append(appendFlag(b, `,"whole":true`, p.Whole()), '}')
}

// appendExtra appends a header's unknown bits, in reading order.
func appendExtra(b []byte, it *Item) []byte {
	if it.ExtraBits == 0 {
		return b
	}
	b = words.AppendBits(append(b, `,"extra":"`...), uint64(it.Extra), int(it.ExtraBits))
	return append(b, '"')
}

func appendMessage(b []byte, m *control.Message) []byte {
	b = appendString(append(b, `{"name":`...), m.Name)
	b = appendText(b, `,"text":`, m.Text)
	if len(m.Fields) == 0 {
		return append(b, '}')
	}
	b = append(b, `,"fields":{`...)
	for i, f := range m.Fields {
		b = append(appendString(comma(b, i), f.Name), ':')
		if f.Number {
			b = append(b, f.Value...)
		} else {
			b = appendString(b, f.Value)
		}
	}
	return append(b, "}}"...)
}

func appendSpans(b []byte, r *Record) []byte {
	b = append(b, `,"spans":[`...)
	for i, s := range r.Spans {
		b = appendNumber(appendNumber(comma(b, i), `{"bit":`, s.Bit), `,"len":`, s.Len)
		b = append(r.AppendBits(append(b, `,"bits":"`...), s), '"')
		b = appendText(appendText(b, `,"group":`, s.Group), `,"name":`, s.Name)
		b = append(appendText(b, `,"value":`, s.Value), '}')
	}
	return append(b, ']')
}

func comma(b []byte, i int) []byte { return appendFlag(b, ",", i > 0) }

func appendFlag(b []byte, text string, set bool) []byte {
	if set {
		return append(b, text...)
	}
	return b
}

func appendNumber(b []byte, key string, n int) []byte {
	return words.AppendInt(append(b, key...), n)
}

func appendHex(b []byte, key string, data []byte) []byte {
	if len(data) == 0 {
		return b
	}
	return append(words.AppendHex(append(b, key...), data), '"')
}

func appendText(b []byte, key, s string) []byte {
	if s == "" {
		return b
	}
	return appendString(append(b, key...), s)
}

// appendString escapes more than JSON needs: nothing is left that a terminal would act on.
func appendString[T string | []byte](b []byte, s T) []byte {
	b = append(b, '"')
	if words.IsPlain(s) {
		return append(append(b, s...), '"')
	}
	for _, c := range string(s) {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', byte(c))
		case c >= ' ' && c <= '~':
			b = append(b, byte(c))
		case unicode.IsPrint(c):
			b = utf8.AppendRune(b, c)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}

// AppendTime appends a time as records spell it: seconds since 1970, with nine decimals.
func AppendTime(b []byte, t time.Time) []byte {
	const second = int64(time.Second)
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	if seconds < 0 {
		b, seconds = append(b, '-'), -seconds
		if nanos > 0 {
			seconds, nanos = seconds-1, second-nanos
		}
	}
	b = words.AppendInt(b, int(seconds))
	point := len(b)
	b = words.AppendInt(b, int(second+nanos)) // the leading 1 keeps the zeros, and makes room for the point
	b[point] = '.'
	return b
}
