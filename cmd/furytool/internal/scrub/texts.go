package scrub

import (
	"strings"
	"unicode"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// lister lists the texts of the output, for its user to read.
type lister struct {
	*Scrubber
	decoder replay.Decoder
	record  record.Record
	within  []payload
	listed  map[string]bool
}

// maxKept bounds the texts that a report lists.
const maxKept = 100_000

func (l *lister) list(text string) {
	switch {
	case text == "" || l.listed[text] || l.values.aliases[text]:
	case len(l.report.Kept) >= maxKept:
		l.report.Unlisted++
	default:
		l.listed[text] = true
		l.report.Kept = append(l.report.Kept, text)
	}
}

func (l *lister) add(d *capture.Datagram) {
	r := &l.record
	l.decoder.Decode(d, r)
	l.within = l.payloads(l.within[:0], r)
	// Among other bits, a short run of printable bytes is chance. A malformed datagram may well be plain text.
	const amongBits, inMalformed = 12, 6
	read := 0
	for _, p := range l.within {
		if read = p.start + p.Bits; isMedia(p.Item, p.Life.Type, r.Sender()) {
			continue
		}
		for i := range p.Messages {
			l.list(p.Messages[i].String())
		}
		if p.Body != nil {
			l.listFields(p)
		}
		unread := unreadBits(p.Item)
		l.listAmong(p.bits(), p.Bits-unread, p.layout.Strings, amongBits)
		l.report.Uninterpreted += unread
	}
	if r.Error != nil {
		l.listAmong(bits{r.Raw, 8 * len(r.Raw)}, read, l.profile.Client.Layout.Strings, inMalformed)
		l.report.Uninterpreted += max(0, 8*len(r.Raw)-r.Error.Bit)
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

func (l *lister) listFields(p payload) {
	for _, f := range l.fields(p) {
		if f.encoding != exact {
			l.list(f.text)
		}
	}
}

func (l *lister) listAmong(b bits, from int, form bitstream.StringForm, minBare int) {
	const shortest = 32 // bits of a string
	if b.n-from < shortest || minBare >= 8 && !mayHoldText(b.data[from/8:], form) {
		return
	}
	r := bitstream.NewReader(b.data, b.n)
	r.Skip("", from)
	prefixed, bare := scan.Strings(r, form, minBare)
	for _, hit := range prefixed {
		l.list(hit.Value)
	}
	for _, hit := range bare {
		if readsAsWords(hit.Value) {
			l.list(hit.Value)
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
