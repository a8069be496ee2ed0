package scrub

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
)

// minBare is the fewest characters that are looked for on their own. Fewer would
// match by chance, and damage payloads that never held the value.
const minBare = 3

// secret is a private value and its stand-in, of the same length.
type secret struct {
	Replacement
	text     string
	searched bool        // it is looked for everywhere, and not only replaced where it stands
	asked    bool        // the user named it, so it goes however short it is
	contexts [][2]string // the text before and after a short one, where it was found
	binary   []byte      // its bits in a field, if it is no text
	ofActor  bool        // it is a number of up to 32 bits that only an actor's field showed, and so may well be another's value too
	serial   uint64      // counts from 1
}

func length(s string) int { return len(utf16.Encode([]rune(s))) }

func (x *secret) isShort() bool {
	return utf8.RuneCountInString(x.text) < minBare && (len(x.text) < minBare || isLatin1(x.text))
}

func isLatin1(s string) bool { return !strings.ContainsFunc(s, func(c rune) bool { return c > 0xff }) }

func (x *secret) addContext(before, after string) {
	if !slices.Contains(x.contexts, [2]string{before, after}) {
		x.contexts = append(x.contexts, [2]string{before, after})
	}
}

// number returns the stand-in for a field of some width, where the value is old.
func (x *secret) number(old uint64, width int) uint64 {
	n, err := strconv.ParseUint(x.Alias, 10, min(width, 64))
	if err != nil {
		n = x.serial & (1<<min(width, 63) - 1)
	}
	if n == old {
		n ^= 1
	}
	return n
}

// pattern is one way in which a secret may lie in a payload.
type pattern struct {
	*secret
	// before and after count what is matched around the secret: characters, or bytes if put is set.
	before, after int
	put           []byte // replaces a secret that is matched as bytes
}

// values are the secrets of one input.
type values struct {
	all      []*secret
	byText   map[string]*secret // folded
	patterns *searcher[*pattern]
	aliases  map[string]bool
	counters map[aliasShape]int
}

// get returns the secret of a text in any case, making one if it is new.
func (v *values) get(field, text string) *secret {
	key := strings.Map(fold, text)
	x := v.byText[key]
	if x == nil {
		x = &secret{Replacement: Replacement{Field: field}, text: text, serial: uint64(len(v.all) + 1)}
		v.byText[key] = x
		v.all = append(v.all, x)
	}
	if v.patterns != nil && x.Alias == "" {
		x.Alias = v.alias(x.text)
	}
	return x
}

func (v *values) searchFor(field, text string) *secret {
	x := v.get(field, text)
	x.searched, x.ofActor = true, false
	return x
}

// index makes the patterns and the stand-ins, once every value is known.
func (v *values) index(forms ...bitstream.StringForm) {
	v.patterns = newSearcher[*pattern]()
	for _, x := range v.all {
		if x.searched {
			v.indexText(x)
		}
	}
	for _, x := range v.all {
		x.Alias = v.alias(x.text)
		if x.searched {
			v.indexBytes(x, forms)
		}
	}
}

func (v *values) indexText(x *secret) {
	for _, around := range x.contexts {
		v.patterns.addText(around[0]+x.text+around[1], &pattern{secret: x, before: len([]rune(around[0])), after: len([]rune(around[1]))})
	}
	if x.isShort() && !x.asked {
		return
	}
	p := &pattern{secret: x}
	v.patterns.addText(x.text, p)
	if strings.Contains(x.text, "ß") {
		v.patterns.addText(strings.ReplaceAll(x.text, "ß", "ss"), p)
	}
	// A client may have put UTF-8 into a string that reads as Latin-1.
	narrow, _ := scan.Encodings(x.text)
	if utf8.Valid(narrow) && utf8.RuneCount(narrow) < len(narrow) && len(narrow) >= minBare {
		v.patterns.addText(string(narrow), p)
	}
}

func (v *values) indexBytes(x *secret, forms []bitstream.StringForm) {
	// An id that is text in LOGIN may be a number in an actor.
	find := x.binary
	if n, err := strconv.ParseUint(x.text, 10, 64); find == nil && err == nil {
		find = binary.LittleEndian.AppendUint64(nil, n)
		if n>>32 == 0 {
			find = find[:4]
		}
	}
	if distinctive(find) {
		put := make([]byte, max(8, len(find)))
		copy(put, find)
		old := binary.LittleEndian.Uint64(put)
		clear(put)
		binary.LittleEndian.PutUint64(put, x.number(old, 8*len(find)))
		v.patterns.addBytes(find, &pattern{secret: x, put: put[:len(find)]})
	}
	for i := 0; x.isShort() && i < len(forms); i++ {
		v.indexWholeString(x, forms[i])
	}
}

// indexWholeString finds a short value where it has its count before it and its NUL after.
func (v *values) indexWholeString(x *secret, form bitstream.StringForm) {
	put, wide := scan.Encodings(x.Alias)
	terminator := 1
	if !isLatin1(x.text) {
		put, terminator = wide, 2
	}
	for _, spelling := range []string{x.text, strings.ToLower(x.text), strings.ToUpper(x.text)} {
		var w bitstream.Writer
		w.String(spelling, form)
		if distinctive(w.Bytes()) && isLatin1(spelling) == isLatin1(x.text) {
			v.patterns.addBytes(w.Bytes(), &pattern{x, len(w.Bytes()) - len(put) - terminator, terminator, put})
		}
	}
}

// distinctive reports whether bytes are unlikely to stand in a payload for some
// other reason. Payloads are full of zeros, runs of ones and small numbers.
func distinctive(b []byte) bool {
	const fewest = 3 // bytes other than zero
	return len(b)-bytes.Count(b, []byte{0}) >= fewest && slices.Min(b) != slices.Max(b)
}

type aliasShape struct{ length, base int }

// alias counts, and does not hash: a short password could be found from its hash.
// Digits stay digits while there are any to spare, so that a number stays a number.
func (v *values) alias(text string) string {
	const attempts = 256
	shapes := []aliasShape{{length(text), 10}, {length(text), 36}}
	if strings.Trim(text, "0123456789") != "" {
		shapes = shapes[1:]
	}
	for _, shape := range shapes {
		// Counters never go back, so a shape that is used up costs little.
		for attempt := 0; attempt < attempts && v.counters[shape] >= 0; attempt++ {
			v.counters[shape]++
			alias := shape.spell(v.counters[shape], attempt)
			if alias == "" {
				break
			}
			if v.isFree(alias) {
				v.aliases[alias] = true
				return alias
			}
		}
		v.counters[shape] = -1
	}
	return v.crowdedAlias(length(text))
}

// spell returns the n-th stand-in of a shape, or "" if there are not so many. Its padding varies with the attempt.
func (s aliasShape) spell(n, attempt int) string {
	count := strconv.FormatInt(int64(n), s.base)
	lead, padding := "", string("xyzq"[attempt/4%4])
	if s.base == 10 && s.length > 1 {
		lead, padding = "1", string("0279"[attempt/4%4])
	}
	switch {
	case len(lead)+len(count) <= s.length:
		return lead + strings.Repeat(padding, s.length-len(lead)-len(count)) + count
	case len(count) == s.length:
		return count
	}
	return ""
}

func (v *values) isFree(alias string) bool {
	if v.aliases[alias] || v.byText[alias] != nil {
		return false
	}
	found, _ := v.patterns.find(nil, bits{[]byte(alias), 8 * len(alias)})
	return found == nil
}

// crowdedAlias is for when letters and digits are used up, as with more than 35 values of one character.
func (v *values) crowdedAlias(n int) string {
	for _, c := range "_-+*#@!$%&~^|<>()[]{}.,:;/'`" {
		if alias := strings.Repeat(string(c), n); v.isFree(alias) {
			v.aliases[alias] = true
			return alias
		}
	}
	return strings.Repeat("_", n)
}

// edit is bytes that go in at a bit.
type edit struct {
	bit int
	put []byte
	of  *secret
}

func (e edit) end() int { return e.bit + 8*len(e.put) }

func (e edit) apply(b bits) {
	for i, c := range e.put {
		b.put(e.bit+8*i, uint64(c), 8)
	}
}

// textEdit returns the edit that puts x's stand-in over some bits of text. Another spelling may be of another length.
func textEdit(x *secret, start, end int, e encoding) edit {
	n := (end - start) / e.width()
	alias := strings.Repeat("x", n) + x.Alias
	var put []byte
	for _, c := range alias[len(alias)-n:] {
		put, _ = e.append(put, c)
	}
	return edit{start, put, x}
}

// editFor returns the edit that removes what was found in b.
func editFor(m match[*pattern], b bits) edit {
	p := m.value
	if p.put != nil {
		return edit{m.start + 8*p.before, p.put, p.secret}
	}
	var starts []int
	for bit := m.start; bit < m.end; _, bit = m.encoding.decode(b, bit) {
		starts = append(starts, bit)
	}
	starts = append(starts, m.end)
	return textEdit(p.secret, starts[p.before], starts[len(starts)-1-p.after], m.encoding)
}
