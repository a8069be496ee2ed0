package scrub

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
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
		if len(find) > 0 && (x.asked || distinctive(whole)) {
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
			find, put, nul := narrow, putNarrow, []byte{0}
			if narrow == nil {
				find, put, nul = wide, putWide, []byte{0, 0}
			}
			for _, form := range forms {
				var w bitstream.Writer
				w.String(x.original, form)
				add(x, w.Bytes()[:w.Len()/8-len(find)-len(nul)], find, put, nul)
			}
		}
		// An id that is text in LOGIN may be a number in an actor.
		if n, err := strconv.ParseUint(x.original, 10, 64); err == nil {
			alias, _ := strconv.ParseUint(x.Alias, 10, 64)
			find, put := binary.LittleEndian.AppendUint64(nil, n), binary.LittleEndian.AppendUint64(nil, alias)
			if n>>32 == 0 {
				find, put = find[:4], put[:4]
			}
			if distinctive(find) {
				add(x, nil, find, put, nil)
			}
		}
	}
	for _, list := range s.patterns {
		slices.SortStableFunc(list, func(a, b pattern) int { return len(b.find) - len(a.find) })
	}
}

// distinctive reports whether bytes are unlikely to stand in a payload for some
// other reason. Payloads are full of zeros, runs of ones and small numbers.
func distinctive(b []byte) bool {
	const fewest = 3 // bytes other than zero
	return len(b)-bytes.Count(b, []byte{0}) >= fewest && slices.Min(b) != slices.Max(b)
}
