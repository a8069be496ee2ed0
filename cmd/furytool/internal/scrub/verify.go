package scrub

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// LeftError says that a private value would be left in the output.
type LeftError struct {
	Field  string // in which the value was first found
	Packet int
}

func (e *LeftError) Error() string {
	return fmt.Sprintf("a value of %s would be left in packet %d, so nothing is written; leave that packet out, and try again", e.Field, e.Packet)
}

// verifier reads the output as a stranger would. It knows the values, and nothing of what was done about them.
type verifier struct {
	*Scrubber
	decoder   replay.Decoder
	sequencer *replay.Sequencer
	joiner    joiner
	record    record.Record
	within    []payload
	listed    map[string]bool
	err       error
}

func newVerifier(s *Scrubber) *verifier {
	v := &verifier{Scrubber: s, decoder: replay.Decoder{Game: &s.profile.Game}, listed: map[string]bool{}}
	v.sequencer = replay.NewSequencer(&s.profile.Game, func(d *replay.Delivery) {
		v.joiner.add(d, func(w *window, seam int) int {
			found, pending := s.crossing(d, w, seam)
			if len(found) > 0 {
				v.fail(found[0], d.Number())
			}
			return pending
		})
	})
	return v
}

func (v *verifier) fail(m match[*pattern], packet int) {
	if v.err == nil {
		v.err = &LeftError{v.label(m.value.secret), packet}
	}
}

func (v *verifier) check(d *capture.Datagram) error {
	r := &v.record
	v.decoder.Decode(d, r)
	v.within = v.payloads(v.within[:0], r)
	whole := bits{r.Raw, 8 * len(r.Raw)}
	found, _ := v.values.patterns.find(nil, whole)
	for _, m := range found {
		switch {
		case v.inVocabulary(m, whole):
			v.report.Vocabulary++
		case v.isChance(m, whole, r, v.within):
			v.report.Chance++
		default:
			v.fail(m, cmp.Or(d.Frame, r.N))
		}
	}
	v.sequencer.Add(r)
	v.listTexts(r)
	return v.err
}

// maxKept bounds the texts that a report lists.
const maxKept = 100_000

func (v *verifier) list(text string) {
	switch {
	case text == "" || v.listed[text] || v.values.aliases[text]:
	case len(v.report.Kept) >= maxKept:
		v.report.Unlisted++
	default:
		v.listed[text] = true
		v.report.Kept = append(v.report.Kept, text)
	}
}

func (v *verifier) listTexts(r *record.Record) {
	// Among other bits, a short run of printable bytes is chance. A malformed datagram may well be plain text.
	const amongBits, inMalformed = 12, 6
	read := 0
	for _, p := range v.within {
		for i := range p.Messages {
			v.list(p.Messages[i].String())
		}
		if p.Body != nil && v.profile.Private.Keep != nil {
			v.listFields(p)
		}
		unread := unreadBits(p.Item)
		v.listAmong(p.bits(), p.Bits-unread, p.layout.Strings, amongBits)
		v.report.Uninterpreted += unread
		read = p.start + p.Bits
	}
	if r.Error != nil {
		v.listAmong(bits{r.Raw, 8 * len(r.Raw)}, read, v.profile.Client.Layout.Strings, inMalformed)
		v.report.Uninterpreted += max(0, 8*len(r.Raw)-r.Error.Bit)
	}
}

func isDoubtful(it *record.Item) bool { return it.Body != nil && it.Body.Doubt != 0 }

// unreadBits counts the bits at a payload's end that nothing describes.
func unreadBits(it *record.Item) int {
	if it.Body == nil && len(it.Messages) == 0 || isDoubtful(it) {
		return it.Bits
	}
	return it.UnreadBits
}

func (v *verifier) listFields(p payload) {
	for _, f := range v.fields(p) {
		if f.encoding != exact {
			v.list(f.text)
		}
	}
}

func (v *verifier) listAmong(b bits, from int, form bitstream.StringForm, minBare int) {
	const shortest = 32 // bits of a string
	if b.n-from < shortest || minBare >= 8 && !mayHoldText(b.data[from/8:], form) {
		return
	}
	r := bitstream.NewReader(b.data, b.n)
	r.Skip("", from)
	prefixed, bare := scan.Strings(r, form, minBare)
	for _, hit := range prefixed {
		v.list(hit.Value)
	}
	for _, hit := range bare {
		if readsAsWords(hit.Value) {
			v.list(hit.Value)
		}
	}
}

// mayHoldText spares most payloads the search for texts. It looks at all eight shifts at once, a bit
// for each, for eight printable bytes in a row, for the two zeros of a 32-bit count or a wide string's end,
// or, where counts are compact, for two characters and a zero.
func mayHoldText(data []byte, form bitstream.StringForm) bool {
	var ascii, letters, zeros uint64 // the last bytes' masks, the newest lowest
	for i := range data {
		w := uint64(data[i])
		if i+1 < len(data) {
			w |= uint64(data[i+1]) << 8
		}
		set := w | w>>4
		set |= set >> 2
		set |= set >> 1
		zeros = zeros<<8 | ^set&0xff
		letters = letters<<8 | (w>>5|w>>6)&0xff
		ascii = ascii<<8 | letters&^(w>>7)&0xff
		run := ascii & (ascii >> 32)
		run &= run >> 16
		run &= run >> 8
		before := zeros >> 8
		if form == bitstream.Compact {
			before |= letters >> 8 & (letters >> 16)
		}
		if (run|zeros&before)&0xff != 0 {
			return true
		}
	}
	return false
}

// readsAsWords tells text from the printable bytes that numbers make by chance, which have many signs and few letters.
func readsAsWords(text string) bool {
	plain := strings.Map(func(c rune) rune {
		if unicode.IsLower(c) || unicode.IsDigit(c) || c == ' ' {
			return c
		}
		return -1
	}, text)
	return 3*len(plain) >= 2*len(text) || !strings.ContainsFunc(text, func(c rune) bool { return !inKey(c) && !strings.ContainsRune(" =?.\\", c) })
}
