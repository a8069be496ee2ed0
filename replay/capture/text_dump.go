package capture

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// dump reads rows of an offset, bytes and perhaps their ASCII. A packet starts
// at each offset of zero. Every other offset must equal the count of bytes so
// far, which catches a row that was lost or misread.
type dump struct {
	data    []byte
	row     []byte // the last row
	width   int    // of the packet's first row
	bases   []int  // in which all offsets so far have been right
	digits  int    // of the first offset
	indent  int
	repeats bool // a * stands for copies of the last row
	skip    bool // the packet being read is tshark's view of a reassembly, not a frame
	skipped bool // the next one is
}

// odDigits is the width of od's offsets, which may be octal or decimal. All others are hex.
const odDigits = 7

var (
	dumpRow = regexp.MustCompile(`^(?:0[xX])?([0-9a-fA-F]{2,16})(:?)(\s.*)?$`)
	dumpTop = regexp.MustCompile(`^(?:0[xX])?(0{2,16})(:?)\s+([0-9a-fA-F]{2,8})(\s|$)`)

	errFollowDump = refusal("Follow UDP Stream as a hex dump, where nothing marks a datagram's end", followAdvice)
)

// startsDump tells a first row from a hex line that starts with zeros.
func startsDump(s string) bool {
	m := dumpTop.FindStringSubmatch(s)
	return m != nil && (m[2] == ":" || len(m[1]) >= 4 && len(m[3]) == 2)
}

func isRuler(s string) bool {
	return strings.HasPrefix(strings.Join(strings.Fields(strings.ToUpper(s)), " "), "00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F")
}

func (d *dump) line(t *textReader, line string) error {
	s := strings.TrimSpace(line)
	if s == "*" {
		d.repeats = true
		return nil
	}
	m := dumpRow.FindStringSubmatch(s)
	if d.digits == 0 && m != nil {
		d.digits = len(m[1])
	}
	if m == nil || len(m[1]) != d.digits || isRuler(s) {
		if _, _, err := parseHexLine(s); err == nil && !isRuler(s) {
			return errors.New("hex without an offset stands among the rows of a dump; keep to one form in a file")
		}
		d.skipped = strings.HasPrefix(s, "Reassembled ")
		return nil // a heading
	}
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	mayFollow := d.digits == 8 && m[2] == ""
	if mayFollow && d.bases != nil && indent != d.indent {
		return errFollowDump
	}
	d.indent = indent
	if strings.Trim(m[1], "0") == "" {
		if err := d.end(t); err != nil {
			return err
		}
		d.bases, d.skip, d.skipped = []int{16}, d.skipped, false
		if d.digits == odDigits {
			d.bases = append(d.bases, 8, 10)
		}
	} else {
		if err := d.seek(m[1]); err != nil {
			return err
		}
	}
	row, ascii, err := parseRow(m[3], t.ruler)
	switch {
	case err != nil:
		return err
	case mayFollow && !t.ruler && len(row) == 16 && len(ascii) == 17 && ascii[8] == ' ' && ascii[0] != '|':
		return errFollowDump
	case len(row) > 0 && len(d.data) > 0 && len(d.row) < d.width:
		return errFollowDump // only a packet's last row is short
	case len(d.data) == 0:
		d.width = len(row)
	}
	d.data, d.row = append(d.data, row...), row
	if len(d.data) > maxDatagram {
		return errTooLong
	}
	return nil
}

// seek checks a row's offset, and fills in the rows that a * stood for.
func (d *dump) seek(offset string) error {
	value := func(base int) int {
		n, err := strconv.ParseInt(offset, base, 32)
		if err != nil {
			return -1
		}
		return int(n)
	}
	if d.repeats && len(d.row) > 0 && len(d.bases) > 0 {
		if len(d.bases) > 1 {
			return refusal("a dump with a * before its offsets show whether they are octal", "dump it again with: hexdump -Cv FILE")
		}
		to := value(d.bases[0])
		if to > maxDatagram {
			return errTooLong
		}
		for len(d.data) < to {
			d.data = append(d.data, d.row...)
		}
		d.repeats = false
	}
	d.bases = slices.DeleteFunc(d.bases, func(base int) bool { return value(base) != len(d.data) })
	if len(d.bases) == 0 {
		return fmt.Errorf("the offset is %s, but %d bytes came before it: a row is missing or damaged", offset, len(d.data))
	}
	return nil
}

// parseRow splits what follows an offset into bytes and their ASCII column,
// which may itself look like hex.
func parseRow(s string, sixteen bool) (row []byte, ascii string, err error) {
	group := 0
	for {
		ascii = strings.TrimLeft(s, " \t")
		gap := len(s) - len(ascii)
		token, rest := ascii, ""
		if i := strings.IndexAny(ascii, " \t"); i >= 0 {
			token, rest = ascii[:i], ascii[i:]
		}
		if len(row) == 7 && len(token) == 5 && token[2] == '-' { // debuggers join the halves with a dash
			token, rest = token[:2], " "+token[3:]+rest
		}
		if group == 0 {
			group = len(token)
		}
		switch {
		case token == "", sixteen && len(row) == 16:
			return row, ascii, nil
		case len(row) > 0 && gap >= 2 && isASCIIOf(row, ascii):
			return row, ascii, nil
		case len(row) > 0 && gap >= 2 && group > 2 && isASCIIOf(swapPairs(row), ascii):
			return nil, "", refusal("a dump of words whose bytes are swapped, as from xxd -e", "dump it again with: xxd FILE")
		case group > 4:
			return nil, "", refusal("a dump of words, whose byte order is unknown", "dump it again with: hexdump -C FILE")
		}
		more, err := hex.DecodeString(token)
		if err == nil && len(token) <= group && (gap < 3 || len(row) == 0 || len(row) == 8 && len(rest) > len(row)) {
			row, s = append(row, more...), rest
			continue
		}
		const frame = 2 // characters around the ASCII column
		if len(row) == 0 || gap < 2 && len(row) != 16 || utf8.RuneCountInString(strings.ReplaceAll(ascii, " ", "")) > len(row)+frame {
			return nil, "", fmt.Errorf("%+.24q stands among a row's bytes, and is not hex", token)
		}
		return row, ascii, nil
	}
}

// isASCIIOf reports whether text shows row, with dots for what is not printable.
func isASCIIOf(row []byte, text string) bool {
	var want []byte
	for _, c := range row {
		if c < ' ' || c > '~' {
			c = '.'
		}
		if c != ' ' {
			want = append(want, c)
		}
	}
	return strings.ReplaceAll(text, " ", "") == string(want)
}

func swapPairs(b []byte) []byte {
	b = slices.Clone(b)
	for pair := range slices.Chunk(b, 2) {
		slices.Reverse(pair)
	}
	return b
}

func (d *dump) end(t *textReader) error {
	if d.repeats {
		return errors.New("a * has no offset after it, so the number of repeated rows is unknown")
	}
	data := d.data
	d.data, d.row = nil, nil
	if len(data) == 0 || d.skip {
		return nil
	}
	return t.emit(data, Unknown)
}
