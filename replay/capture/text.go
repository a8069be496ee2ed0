package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strings"

	"github.com/furytool/furytool/replay/internal/textfile"
)

// chunk is a run of bytes found in text: a payload, or a whole frame.
type chunk struct {
	data []byte
	from Sender
}

// textForm is one of the general readers: hex lines, offset dumps or literals.
type textForm interface {
	// line takes the next line that is neither blank nor a comment.
	line(t *textReader, line string) error
	end(t *textReader) error
}

// textReader finds which form a text has by its first line of data, and hands
// the lines to that form's reader.
type textReader struct {
	r     *Reader
	lines *textfile.Lines
	form  textForm
	queue []chunk
	count int
	err   error

	// Dumps come under headings; any other form makes the first of them an error.
	headings     int
	firstHeading error
	ruler        bool // a row of column numbers was seen

	following bool              // this is tshark's Follow UDP Stream
	nodes     [2]netip.AddrPort // its two ends
}

const (
	maxHeadings   = 50
	maxPacketLine = 8 * maxDatagram // characters in which any form spells one packet
)

// pasted undoes what chat programs and word processors do to text.
var pasted = strings.NewReplacer("\u00a0", " ", "\u200b", "", "\u2013", "-", "\u201c", `"`, "\u201d", `"`, "\u2018", "'", "\u2019", "'")

// colourCode matches what a terminal's colours leave in a log.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (t *textReader) next(d *Datagram) error {
	for {
		for len(t.queue) > 0 {
			c := t.queue[0]
			t.queue = t.queue[1:]
			if t.datagram(d, c) {
				return nil
			}
		}
		if t.err != nil {
			return t.err
		}
		t.err = t.step()
	}
}

func (t *textReader) step() error {
	raw, err := t.lines.Next()
	switch {
	case err == nil:
		if bytes.IndexByte(raw, 0x1b) >= 0 {
			raw = colourCode.ReplaceAll(raw, nil)
		}
		err = t.line(pasted.Replace(string(raw)))
	case !errors.Is(err, io.EOF):
	case t.form != nil:
		err = t.form.end(t)
		if err == nil {
			return io.EOF
		}
	case t.firstHeading != nil:
		return t.firstHeading
	default:
		return errors.New("the text holds no packets")
	}
	if h, ok := t.form.(*hexLines); ok && err != nil {
		h.release(t)
	}
	if err == nil || errors.Is(err, t.firstHeading) {
		return err
	}
	return t.atLine(err)
}

func (t *textReader) atLine(err error) error { return fmt.Errorf("line %d: %w", t.lines.Number(), err) }

var followNode = regexp.MustCompile(`^Node ([01]): \[?([0-9a-fA-F:.]*?)\]?:(\d+)$`)

func (t *textReader) line(line string) error {
	s := strings.TrimSpace(line)
	switch {
	case textfile.IsAside([]byte(s[:min(len(s), 3)])), strings.Trim(s, "=") == "":
		return nil
	case len(s) > maxPacketLine && !t.takesLongLines(s):
		return errTooLong
	case strings.EqualFold(s, "Follow: udp,raw"):
		t.following = true
		return nil
	case t.following && strings.HasPrefix(s, "Filter:"):
		return nil
	case t.following && strings.HasPrefix(s, "Node "):
		if m := followNode.FindStringSubmatch(s); m != nil {
			t.nodes[m[1][0]-'0'], _ = netip.ParseAddrPort(m[2] + ":" + m[3])
			if strings.Contains(m[2], ":") {
				t.nodes[m[1][0]-'0'], _ = netip.ParseAddrPort("[" + m[2] + "]:" + m[3])
			}
		}
		return nil
	}
	if t.form == nil {
		if err := t.choose(line, s); err != nil || t.form == nil {
			return err
		}
	}
	return t.form.line(t, line)
}

// takesLongLines reports whether the text is literals, which may have many packets on a line.
func (t *textReader) takesLongLines(line string) bool {
	_, isLiterals := t.form.(*literals)
	return isLiterals || t.form == nil && startsLiteral(line)
}

func (t *textReader) choose(line, trimmed string) error {
	if err := refuse(trimmed); err != nil {
		return err
	}
	_, _, hexErr := parseHexLine(line)
	switch {
	case isRuler(trimmed) && (t.headings > 0 || strings.HasPrefix(line, "    ")):
		t.ruler = true
	case startsDump(trimmed):
		t.form = &dump{}
	case hexErr == nil:
		t.form = &hexLines{}
		return t.firstHeading
	case startsLiteral(trimmed) && !base64Line.MatchString(trimmed[:min(len(trimmed), maxPacketLine)]):
		t.form = &literals{}
		return t.firstHeading
	default:
		t.headings++
		if t.firstHeading == nil {
			t.firstHeading = t.atLine(hexErr)
		}
		if t.headings > maxHeadings {
			return t.firstHeading
		}
	}
	return nil
}

func (t *textReader) emit(data []byte, from Sender) error {
	if len(data) > maxDatagram {
		return errTooLong
	}
	const maxOnALine = 1 << 17
	if len(t.queue) >= maxOnALine {
		return fmt.Errorf("more than %d packets are on one line", maxOnALine)
	}
	t.queue = append(t.queue, chunk{data, from})
	return nil
}

var errTooLong = fmt.Errorf("the packet is longer than the %d bytes that UDP allows", maxDatagram)

// datagram turns c into d, and reports whether it held one.
func (t *textReader) datagram(d *Datagram, c chunk) bool {
	t.count++
	*d = Datagram{Data: c.data, From: c.from}
	if t.following && c.from != Unknown {
		if t.nodes[0].IsValid() && t.nodes[1].IsValid() {
			// Node 0 spoke first, which does not make it the client: let the addresses decide.
			d.Src, d.Dst, d.From = t.nodes[c.from-Client], t.nodes[c.from.Peer()-Client], Unknown
		}
		return true
	}
	link, isFrame := guessLink(c.data)
	if !isFrame || c.from != Unknown {
		return true
	}
	d.Frame = t.count
	return t.r.frames.decode(d, link, c.data)
}

const (
	fieldsCommand = "tshark -r CAPTURE -Y udp -T fields -e udp.payload"
	followAdvice  = "in Follow UDP Stream choose Show data as Raw, or run: tshark -r CAPTURE -q -z follow,udp,raw,0"
)

// refusals names the forms that are not read, by how their first line looks.
var refusals = []struct {
	start        *regexp.Regexp
	what, advice string
}{
	{regexp.MustCompile(`^Follow: `), "a Follow Stream view that does not keep datagrams apart", followAdvice},
	{regexp.MustCompile(`^peers:$`), "Follow UDP Stream as YAML", followAdvice},
	{regexp.MustCompile(`^(\[$|\[\s*\{)`), "a JSON array, as from tshark -T json or jq -s", "run: " + fieldsCommand + " (for records: jq -c '.[]')"},
	{regexp.MustCompile(`^<\?xml`), "XML, as from tshark -T pdml", "run: " + fieldsCommand},
	{regexp.MustCompile(`^\+-{5,}\+-`), "K12 text", "convert it with: editcap -F pcapng FILE out.pcapng"},
	{regexp.MustCompile(`^"No\.",`), "Wireshark's packet list as CSV, which has no payloads", "run: " + fieldsCommand},
	{regexp.MustCompile(`^0{7,8} +([0-9a-f]{4}|[0-7]{6}|[0-9a-f]{8})( |$)`),
		"a dump of words, as from plain hexdump or od, whose bytes are swapped", "dump it again with: hexdump -C FILE"},
}

func refuse(line string) error {
	for _, r := range refusals {
		if r.start.MatchString(line) {
			return refusal(r.what, r.advice)
		}
	}
	return nil
}

func refusal(what, advice string) error {
	return fmt.Errorf("this is %s, which is not read; %s", what, advice)
}
