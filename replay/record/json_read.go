package record

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"
	"unicode/utf8"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/keys"
	"github.com/furytool/furytool/replay/internal/textfile"
)

// maxItems is more than fit in the largest datagram, in any layout.
const maxItems = 1 << 17

var errNotUTF8 = errors.New("the line is not UTF-8; save the file as UTF-8, and not as ANSI")

// JSONReader reads records: one a line, or spread over lines by a pretty-printer.
type JSONReader struct {
	in     *capture.Reader
	line   int    // where the last record, or the fault, is
	rest   []byte // of the current line
	joined []byte

	scanner
	profile   string
	addresses map[string]netip.AddrPort
}

// NewJSONReader returns a reader of the records in a text input.
func NewJSONReader(in *capture.Reader) *JSONReader { return &JSONReader{in: in} }

// Line returns the number of the line on which the last record, or the fault, is.
func (j *JSONReader) Line() int { return j.line }

// Read fills rec with the next record, or returns io.EOF.
func (j *JSONReader) Read(rec *Record) (err error) {
	for j.rest = bytes.TrimSpace(j.rest); textfile.IsAside(j.rest); j.rest = bytes.TrimSpace(j.rest) {
		if j.rest, j.line, err = j.in.NextLine(); err != nil {
			return err
		}
	}
	if !utf8.Valid(j.rest) {
		return errNotUTF8
	}
	if j.parseOrdinary(j.rest, rec) {
		j.rest = j.b[j.at:]
		return nil
	}
	version := j.parse(j.rest, rec)
	if errors.Is(j.err, errUnfinished) {
		if err := j.join(); err != nil {
			return err
		}
		if !utf8.Valid(j.joined) {
			return errNotUTF8
		}
		version = j.parse(j.joined, rec)
	}
	if j.err != nil && version == 0 {
		// A later format may not parse at all, and its keys may be in any order.
		var probe struct{ V int }
		_ = json.Unmarshal(j.b, &probe) // if this fails too, j.err says why
		version = probe.V
	}
	if version > formatVersion {
		return fmt.Errorf("the record is in format version %d, and this furytool reads up to version %d; use a newer furytool", version, formatVersion)
	}
	j.rest = j.b[j.at:]
	return j.err
}

// join gathers lines until the brackets that the current one opens are closed.
func (j *JSONReader) join() error {
	j.joined = j.joined[:0]
	depth := 0
	for line := j.rest; ; {
		j.joined = append(append(j.joined, line...), '\n')
		if len(j.joined) > textfile.MaxLine {
			return textfile.ErrLongLine
		}
		quoted := false
		for i := 0; i < len(line); i++ {
			c := line[i]
			switch {
			case c == '"':
				quoted = !quoted
			case c == '\\':
				i++
			case quoted:
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			}
		}
		if quoted {
			return errUnfinished
		}
		if depth <= 0 {
			return nil
		}
		var err error
		line, _, err = j.in.NextLine()
		if errors.Is(err, io.EOF) {
			return errUnfinished
		} else if err != nil {
			return err
		}
	}
}

func (j *JSONReader) begin(b []byte, r *Record) {
	j.scanner = scanner{b: b, keys: j.keys[:0]}
	r.reset()
}

// parse reads one record from the start of b, and returns its format version.
func (j *JSONReader) parse(b []byte, r *Record) (version int) {
	j.begin(b, r)
	known := false
	var seen keySet
	for first := true; j.nextKey(first); first = false {
		j.once(&seen)
		switch string(j.key) {
		case "v":
			version = j.whole()
		case "n":
			r.N = j.whole()
		case "frame":
			r.Frame = j.whole()
		case "time":
			r.Time = j.time()
		case "src":
			r.Src = j.address()
		case "dst":
			r.Dst = j.address()
		case "conn":
			r.Conn = j.whole()
		case "from":
			r.From = j.sender()
		case "profile":
			r.Profile = j.profileName()
		case "size":
			r.Size = j.whole()
		case "prefix":
			r.Prefix = j.stored(r)
		case "id":
			r.ID, known = j.whole(), true
		case "items":
			known = true
			for first := true; j.more(first, '[', ']'); first = false {
				r.Items = append(r.Items, Item{})
				j.item(r, &r.Items[len(r.Items)-1])
				if len(r.Items) > maxItems {
					j.failf("the record has more than %d items, which no datagram can hold", maxItems)
				}
			}
		case "error":
			r.Error = j.fault(r)
		case "raw":
			r.Raw, known = j.stored(r), true
		case "cut":
			r.Cut = j.boolean()
		case "duplicate":
			r.Duplicate = j.boolean()
		case "comment":
			r.Comment = string(j.bytes())
		case "spans": // derived from the rest, and never compared
			j.skip()
		default:
			j.unknown(r)
		}
	}
	if !known && j.err == nil {
		j.failf("this JSON is not a record: it has no `id`, `items` or `raw`")
	}
	return version
}

func (j *JSONReader) unknown(r *Record) {
	if r.UnknownKey == "" {
		r.UnknownKey = string(j.key)
	}
	j.skip()
}

func (j *JSONReader) item(r *Record, it *Item) {
	var hasKind, hasID, hasChannel, hasSeq, hasType, hasBits bool
	var seen keySet
	for first := true; j.nextKey(first); first = false {
		j.once(&seen)
		var err error
		switch string(j.key) {
		case "kind":
			kind := j.plain()
			it.IsAck = string(kind) == "ack"
			hasKind = it.IsAck || string(kind) == "bunch"
		case "id":
			it.Ack, hasID = j.whole(), true
		case "control":
			it.BareControl = j.boolean()
		case "open":
			it.Open = j.boolean()
		case "close":
			it.Close = j.boolean()
		case "reliable":
			it.Reliable = j.boolean()
		case "resend":
			it.Resend = j.boolean()
		case "channel":
			it.Channel, hasChannel = j.whole(), true
		case "seq":
			it.Seq, hasSeq = j.whole(), true
		case "type":
			it.Type, err = bunch.ParseChannelType(string(j.plain()))
			hasType = true
		case "bits":
			it.Bits, hasBits = j.whole(), true
		case "data":
			it.Data = j.stored(r)
		case "messages":
			for first := true; err == nil && j.more(first, '[', ']'); first = false {
				m, bad := keys.Message(j.value(0))
				it.Messages, err = append(it.Messages, m), r.tolerate(bad)
				j.limit()
			}
		case "actor":
			it.actorJSON = r.Keep(j.object())
		case "extra":
			it.Extra, it.ExtraBits = j.extra()
		case "file":
			j.object() // it follows from the bunches
		case "unread_bits":
			it.UnreadBits = j.whole()
		case "note":
			it.Note = string(j.bytes())
		default:
			j.unknown(r)
		}
		if err != nil {
			j.failf("items[%d]: %w", len(r.Items)-1, err)
		}
	}
	lacks := ""
	switch {
	case !hasKind:
		lacks = "a `kind` of \"ack\" or \"bunch\""
	case it.IsAck && !hasID:
		lacks = "the `id` that it acks"
	case it.IsAck:
	case !hasChannel:
		lacks = "a `channel`"
	case it.Reliable && !hasSeq:
		lacks = "a `seq`, as it is reliable"
	case !hasType && it.HasType():
		it.Type = bunch.Actor
		if it.Channel == 0 {
			it.Type = bunch.Control
		}
	}
	if lacks != "" {
		j.failf("items[%d] needs %s", len(r.Items)-1, lacks)
	}
	if !hasBits {
		it.Bits = 8 * len(it.Data)
	}
}

// tolerate notes an unknown key, which a later furytool may have written, and returns any other error.
func (r *Record) tolerate(err error) error {
	unknown, ok := errors.AsType[*keys.UnknownError](err)
	if !ok {
		return err
	}
	r.UnknownKey = cmp.Or(r.UnknownKey, unknown.Key)
	return nil
}

// extra reads a header's unknown bits, in reading order.
func (j *JSONReader) extra() (value uint16, bits uint8) {
	const maxBits = 16
	digits := j.plain()
	if len(digits) > maxBits || len(bytes.Trim(digits, "01")) > 0 {
		j.failf("`extra` is %+.20q, and not up to %d bits as 0s and 1s", digits, maxBits)
		return 0, 0
	}
	for i, digit := range digits {
		value |= uint16(digit-'0') << i
	}
	return value, uint8(len(digits))
}

func (j *JSONReader) fault(r *Record) *Error {
	e := new(Error)
	var seen keySet
	for first := true; j.nextKey(first); first = false {
		j.once(&seen)
		switch string(j.key) {
		case "bit":
			e.Bit = j.whole()
		case "field":
			e.Field = string(j.bytes())
		case "message":
			e.Message = string(j.bytes())
		default:
			j.unknown(r)
		}
	}
	return e
}

// stored reads hex into r's own memory.
func (j *JSONReader) stored(r *Record) []byte {
	start := len(r.store)
	var err error
	if r.store, err = hex.AppendDecode(r.store, j.plain()); err != nil {
		j.failf("`%s` is not whole bytes of hex", j.key)
	}
	return r.store[start:len(r.store):len(r.store)]
}

func (j *JSONReader) profileName() string {
	if name := j.bytes(); string(name) != j.profile {
		j.profile = string(name)
	}
	return j.profile
}

func (j *JSONReader) sender() capture.Sender {
	name := j.plain()
	for s := capture.Unknown; s <= capture.Server; s++ {
		if string(name) == s.String() {
			return s
		}
	}
	j.failf("`from` is %+.20q, and not \"client\" or \"server\"", name)
	return capture.Unknown
}

func (j *JSONReader) address() netip.AddrPort {
	const maxRemembered = 1024
	text := j.plain()
	a, ok := j.addresses[string(text)]
	if ok {
		return a
	}
	a, err := netip.ParseAddrPort(string(text))
	if err != nil {
		j.failf("`%s` is %+.60q, and not an address with a port", j.key, text)
		return a
	}
	if j.addresses == nil || len(j.addresses) >= maxRemembered {
		j.addresses = map[string]netip.AddrPort{}
	}
	j.addresses[string(text)] = a
	return a
}

// time reads seconds since 1970, with up to nine decimals.
func (j *JSONReader) time() time.Time {
	const decimals = 9
	text := j.plain()
	s := scanner{b: text}
	sign := int64(1)
	if s.take('-') {
		sign = -1
	}
	seconds := s.integer()
	nanos := 0
	digits := 0
	if s.take('.') {
		start := s.at
		nanos = s.integer()
		digits = s.at - start
	}
	if s.err != nil || s.at != len(text) || digits > decimals {
		j.failf("`time` is %+.40q, and not seconds since 1970", text)
	}
	for ; digits < decimals; digits++ {
		nanos *= 10
	}
	return time.Unix(sign*int64(seconds), sign*int64(nanos))
}
