package scrub

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
)

// minBare is the fewest bytes that are looked for on their own. Fewer would
// match by chance, and damage payloads that never held the value.
const minBare = 4

// secret is a private value and its stand-in, of the same length.
type secret struct {
	Replacement
	original string
	value    []uint16 // in lower case
	asked    bool     // the user named it, so it goes wherever it is
}

// pattern is one way in which a secret's bytes may lie in a payload.
type pattern struct {
	find, put []byte // find is in lower case; put covers it from offset skip
	skip      int
	secret    *secret
}

func lower[T byte | uint16](s []T) []T {
	out := slices.Clone(s)
	for i, c := range out {
		if c >= 'A' && c <= 'Z' {
			out[i] += 'a' - 'A'
		}
	}
	return out
}

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

// secretFor returns value's secret, making one if it is new.
func (s *Scrubber) secretFor(field, value string) *secret {
	key := string(utf16.Decode(lower(units(value))))
	if known := s.byValue[key]; known != nil {
		return known
	}
	found := &secret{Replacement: Replacement{Field: field, Alias: s.alias(key)}, original: value, value: units(key)}
	s.byValue[key], s.secrets = found, append(s.secrets, found)
	return found
}

// alias counts, and does not hash: a short password could be found from its hash.
// Digits stay digits, and do not grow, so that a number still fits its field.
func (s *Scrubber) alias(value string) string {
	n := len(units(value))
	isNumber := !strings.ContainsFunc(value, func(c rune) bool { return c < '0' || c > '9' })
	for {
		s.aliases++
		alias := strings.Repeat("x", n) + strconv.FormatInt(int64(s.aliases), 36)
		if isNumber {
			alias = strings.Repeat("0", n) + strconv.Itoa(s.aliases)
		}
		if alias = alias[len(alias)-n:]; isNumber && n > 1 {
			alias = "1" + alias[1:]
		}
		if alias != value {
			return alias
		}
	}
}

// index lists the byte patterns of every secret by their first byte, longest first.
func (s *Scrubber) index(forms ...bitstream.StringForm) {
	add := func(x *secret, before, find, put, after []byte) {
		whole := lower(slices.Concat(before, find, after))
		if len(find) > 0 && (x.asked || slices.Min(whole) != slices.Max(whole)) {
			s.patterns[whole[0]] = append(s.patterns[whole[0]], pattern{whole, put, len(before), x})
		}
	}
	for _, x := range s.secrets {
		narrow, wide := scan.Encodings(x.original)
		putNarrow, putWide := scan.Encodings(x.Alias)
		switch {
		case x.asked || len(x.value) >= minBare:
			add(x, nil, narrow, putNarrow, nil)
			add(x, nil, wide, putWide, nil)
		case len(x.value) == minBare-1:
			add(x, nil, narrow, putNarrow, []byte{0})
			add(x, nil, wide, putWide, nil)
		default: // only as a whole string, with its count
			for _, form := range forms {
				var w bitstream.Writer
				w.String(x.original, form)
				if whole := w.Bytes(); narrow != nil {
					add(x, whole[:len(whole)-len(narrow)-1], narrow, putNarrow, []byte{0})
				}
			}
			add(x, nil, wide, putWide, []byte{0, 0})
		}
		// An id that is text in LOGIN may be a number in an actor.
		const smallest = 1 << 24
		if n, err := strconv.ParseUint(x.original, 10, 64); err == nil && n >= smallest {
			alias, _ := strconv.ParseUint(x.Alias, 10, 64)
			find, put := binary.LittleEndian.AppendUint64(nil, n), binary.LittleEndian.AppendUint64(nil, alias)
			if n>>32 == 0 {
				find, put = find[:4], put[:4]
			}
			add(x, nil, find, put, nil)
		}
	}
	for _, list := range s.patterns {
		slices.SortStableFunc(list, func(a, b pattern) int { return len(b.find) - len(a.find) })
	}
}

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
