package capture

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// hexLines reads one payload a line, with any usual separator or prefix.
type hexLines struct {
	open chunk // bytes of lines that ended in a comma or a backslash
	// run holds lines of one length that are no packets by themselves, until it
	// is clear whether they are one packet that was wrapped.
	run [][]byte
}

var (
	directionMark = regexp.MustCompile(`(?i)^(?:(C|S) ?-?> ?[SC]|(C|S)2[SC]\s):?`)
	base64Line    = regexp.MustCompile(`^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{4}|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)$`)

	errWrapped = refusal("hex wrapped over several lines, as from xxd -p or od -An, where nothing marks a packet's end",
		"put each packet on one line (xxd -p -c 0 FILE), or use --format hex if each line is a packet")
)

// stripComment returns a line's data, without its comment or chat quoting.
func stripComment(line string) string {
	line, _, _ = strings.Cut(line, "#")
	line, _, _ = strings.Cut(line, "//")
	return strings.Trim(line, " \t`")
}

func parseHexLine(line string) (data []byte, from Sender, err error) {
	s := stripComment(line)
	if m := directionMark.FindStringSubmatch(s[:min(len(s), 8)]); m != nil {
		from = Server
		if strings.EqualFold(m[1]+m[2], "C") {
			from = Client
		}
		s = strings.TrimSpace(s[len(m[0]):])
	}
	if len(s) > maxPacketLine {
		return nil, from, errTooLong
	}
	tokens := strings.FieldsFunc(strings.ReplaceAll(s, `\x`, " 0x"), func(c rune) bool { return strings.ContainsRune(" \t,:;-\\", c) })
	if len(tokens) == 0 && from == Unknown {
		return nil, from, errors.New("the line has no hex digits")
	}
	data = []byte{}
	width := 0
	for i, token := range tokens {
		digits := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(token), "0x"), "$")
		if len(digits) == 1 && len(token) > 1 {
			digits = "0" + digits
		}
		if i == 0 {
			width = len(digits)
		}
		// Groups of bytes are alike but for the last; anything else is columns.
		uneven := len(digits) > width || len(digits) < width && i < len(tokens)-1
		columns := uneven || len(tokens) > 1 && width > 2 && strings.ContainsAny(s, "\t,;")
		data, err = hex.AppendDecode(data, []byte(digits))
		if err != nil || digits == "" || columns {
			return nil, from, notHex(s, token, err, len(tokens))
		}
	}
	return data, from, nil
}

func notHex(line, token string, cause error, tokens int) error {
	bad, isByte := errors.AsType[hex.InvalidByteError](cause)
	switch {
	case isByte && base64Line.MatchString(line) && (strings.HasSuffix(line, "=") || len(strings.Trim(line, "0123456789abcdefABCDEF")) > len(line)/2):
		return refusal("base64, by its look", "convert each line with: base64 -d | xxd -p -c 0")
	case cause == nil, tokens > 1 && strings.Contains(line, "\t"):
		return refusal("a table of several columns, as from tshark -T fields", "keep the payload alone: "+fieldsCommand)
	case isByte:
		return fmt.Errorf("%+.24q is not hex, because of %+q; a comment starts with #, and a raw datagram needs --format raw", token, string([]byte{byte(bad)}))
	}
	return fmt.Errorf("%+.24q has an odd number of hex digits (%d)", token, len(token))
}

func (h *hexLines) line(t *textReader, line string) error {
	data, from, err := parseHexLine(line)
	if err != nil {
		return err
	}
	if t.following {
		from = Client
		if line[0] == '\t' || line[0] == ' ' {
			from = Server
		}
	}
	if h.open.data != nil {
		data, from = append(h.open.data, data...), h.open.from
		h.open = chunk{}
	}
	if len(data) > maxDatagram {
		return errTooLong
	}
	if t.continues(stripComment(line), data) {
		h.open = chunk{data, from}
		return nil
	}
	if len(h.run) > 0 {
		width := len(h.run[0])
		if from == Unknown && len(data) <= width && t.wrapped(slices.Concat(append(h.run, data)...), width) {
			h.run = nil
			return errWrapped
		}
		const maxRun = 128
		if from != Unknown || len(data) != width || len(h.run) == maxRun {
			h.release(t)
		}
	}
	const minWrap = 8
	if len(h.run) > 0 || from == Unknown && len(data) >= minWrap && t.r.opts.Format != Hex && !t.whole(data) {
		h.run = append(h.run, data)
		return nil
	}
	return t.emit(data, from)
}

// continues reports whether a line's packet goes on in the next. After a comma it
// does, unless it is whole already and not of a length at which tools wrap.
func (t *textReader) continues(line string, data []byte) bool {
	if strings.HasSuffix(line, ",") && strings.Count(line, ",") > 1 {
		wraps := len(data)%8 == 0 || len(data)%12 == 0
		return wraps || t.r.opts.Valid == nil || !t.r.opts.Valid(data)
	}
	return strings.HasSuffix(line, `\`)
}

// whole reports whether data is a packet or a frame by itself.
func (t *textReader) whole(data []byte) bool {
	if _, isFrame := guessLink(data); isFrame && len(data) > 42 {
		return true
	}
	if t.r.opts.Valid == nil {
		return t.count > 0 || !isWrapWidth(len(data))
	}
	return t.r.opts.Valid(data)
}

// wrapped reports whether lines of that width are better read as joined.
func (t *textReader) wrapped(joined []byte, width int) bool {
	if t.r.opts.Valid == nil {
		return isWrapWidth(width)
	}
	return t.whole(joined)
}

// isWrapWidth reports whether od or xxd -p would wrap at n bytes.
func isWrapWidth(n int) bool { return n == 16 || n == 30 }

// release passes on the held lines as packets of their own.
func (h *hexLines) release(t *textReader) {
	for _, data := range h.run {
		t.queue = append(t.queue, chunk{data: data})
	}
	h.run = nil
}

func (h *hexLines) end(t *textReader) error {
	h.release(t)
	if h.open.data != nil {
		return t.emit(h.open.data, h.open.from)
	}
	return nil
}
