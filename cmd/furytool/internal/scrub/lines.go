package scrub

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay"
)

// privateRun is a private value within a line.
type privateRun struct {
	field      string
	start, end int // in bytes
}

// privateRuns finds the values of private keys and URL options in a line. If the
// whole message is private, that is every value and every word of free text.
func (s *Scrubber) privateRuns(line, wholly string) []privateRun {
	var runs []privateRun
	for at := 0; at < len(line); {
		start := at
		end := start + indexOrEnd(line[start:], " \t?=")
		key, isOption := line[start:end], start > 0 && line[start-1] == '?'
		if at = end + 1; end == len(line) || line[end] != '=' {
			if wholly != "" && end > start && (start > 0 || !strings.EqualFold(key, wholly)) {
				runs = append(runs, privateRun{wholly, start, end})
			}
			continue
		}
		if wholly == "" && !s.isPrivate(key) {
			continue
		}
		switch value := line[at:]; {
		case strings.HasPrefix(value, `"`):
			at++
			end = at + indexOrEnd(line[at:], `"`)
		case isOption: // a name may hold spaces, so it runs to the next option or key
			end = at + beforeNextKey(value[:indexOrEnd(value, "?")])
		default:
			end = at + indexOrEnd(value, " \t")
		}
		if end > at {
			runs = append(runs, privateRun{strings.TrimSpace(wholly + " " + key), at, end})
		}
		at = end + 1
	}
	return runs
}

func indexOrEnd(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

// beforeNextKey returns where s ends, or else where its first " KEY=" starts.
func beforeNextKey(s string) int {
	for i, c := range s {
		if c != ' ' {
			continue
		}
		rest := strings.TrimLeftFunc(s[i+1:], func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
		if strings.HasPrefix(rest, "=") {
			return i
		}
	}
	return len(s)
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

func (s *Scrubber) isPrivate(field string) bool { return containsFold(s.profile.Private.Fields, field) }

// opening is how private text starts, in lower case: a key and its =, or a message's name.
type opening struct {
	bytes   []byte
	width   int // of a character
	message string
}

func (s *Scrubber) addOpening(text, message string) {
	narrow, wide := scan.Encodings(text)
	for _, o := range []opening{{lower(narrow), 8, message}, {lower(wide), 16, message}} {
		if len(o.bytes) > 0 {
			s.openings[o.bytes[0]] = append(s.openings[o.bytes[0]], o)
		}
	}
}

// hidden returns the private text in bits that were not understood: a LOGIN
// that the capture cut, or that the profile has no table for, still holds a password.
func (s *Scrubber) hidden(data []byte, in replay.Span) (fields []field) {
	for shift, b := range scan.Shifts(bitsOf(data, in)) {
		folded := lower(b)
		for at := 0; at < len(b); at++ {
			for _, o := range s.openings[folded[at]] {
				before := at - o.width/8
				inWord := before >= 0 && folded[before] >= 'a' && folded[before] <= 'z'
				if inWord || !bytes.HasPrefix(folded[at:], o.bytes) {
					continue
				}
				if before >= 0 && b[before] == '?' {
					at = before
				}
				f := field{width: o.width, text: textAt(b[at:], o.width), line: true, message: o.message}
				f.Bit, f.Len = in.Bit+shift+8*at, o.width*len(units(f.text))
				fields, at = append(fields, f), at+max(len(o.bytes), f.Len/8)-1
				break
			}
		}
	}
	return fields
}

// textAt returns the characters that b starts with, up to a control character.
func textAt(b []byte, width int) string {
	var text []uint16
	for r := bitstream.NewReader(b, 8*len(b)); r.Left() >= width; {
		c := uint16(r.Bits("", width))
		if c < ' ' {
			break
		}
		text = append(text, c)
	}
	return string(utf16.Decode(text))
}
