package scrub

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/furytool/furytool/replay/profile"
)

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

func (s *Scrubber) isPrivate(name string) bool { return s.profile.Private.Covers(name) }

// privateRun is a private value within a line.
type privateRun struct {
	field      string
	start, end int // in bytes
}

// aboutPackages are the messages whose NAME is a package's, and not a player's.
var aboutPackages = []string{"USES", "HAVE", "SKIP"}

// privateRuns finds the values of private keys and URL options in a line, and its
// addresses. If the whole message is private, that is every value and every word of free text.
func (s *Scrubber) privateRuns(line string) []privateRun {
	runs := addressesIn(line)
	name, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	wholly := ""
	if containsFold(s.profile.Private.Messages, name) {
		wholly = name
	}
	for at := 0; at < len(line); {
		start := at
		end := start + indexOrEnd(line[start:], " \t?=")
		word := line[start:end]
		at = end + 1
		if end == len(line) || line[end] != '=' {
			if wholly != "" && word != "" && start > strings.Index(line, name) {
				runs = append(runs, privateRun{wholly, start, end})
			}
			continue
		}
		key := word[len(strings.TrimRightFunc(word, inKey)):]
		if wholly == "" && (!s.isPrivate(key) || strings.EqualFold(key, "Name") && containsFold(aboutPackages, name)) {
			continue
		}
		s.matched[strings.ToLower(key)] = true
		run := valueAt(line, at, start > 0 && line[start-1] == '?')
		run.field = strings.TrimSpace(wholly + " " + key)
		if run.end > run.start {
			runs = append(runs, run)
		}
		at = run.end + 1
	}
	return runs
}

func inKey(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

// valueAt returns the value that starts at an offset. A URL's option runs to the next one, whatever it holds.
func valueAt(line string, at int, isOption bool) privateRun {
	if isOption {
		return privateRun{start: at, end: at + indexOrEnd(line[at:], "?")}
	}
	if !strings.HasPrefix(line[at:], `"`) {
		return privateRun{start: at, end: at + indexOrEnd(line[at:], " \t")}
	}
	closing := at + 1 + indexOrEnd(line[at+1:], `"`)
	end := closing + indexOrEnd(line[closing:], " \t")
	if end <= closing+1 {
		end = closing
	}
	return privateRun{start: at + 1, end: end}
}

func indexOrEnd(s, chars string) int {
	i := strings.IndexAny(s, chars)
	if i < 0 {
		return len(s)
	}
	return i
}

var (
	likeAnAddress = regexp.MustCompile(`(?i)(?:\d{1,3}\.){3}\d{1,3}|(?:[0-9a-f]{0,4}:){2,7}(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-f]{0,4})`)
	nextKey       = regexp.MustCompile(`\s\w+=`)
)

func addressesIn(line string) (runs []privateRun) {
	if strings.Count(line, ".") < 3 && strings.Count(line, ":") < 2 {
		return nil
	}
	for _, at := range likeAnAddress.FindAllStringIndex(line, -1) {
		a, err := netip.ParseAddr(line[at[0]:at[1]])
		// Without a digit, or this short, it is more likely a name such as Face::Add.
		plausible := at[1]-at[0] >= len("1.2.3.4") && strings.ContainsAny(line[at[0]:at[1]], "0123456789")
		if err == nil && plausible && isPersonal(a) {
			runs = append(runs, privateRun{addressField, at[0], at[1]})
		}
	}
	return runs
}

func isPersonal(a netip.Addr) bool { return !a.IsLoopback() && !a.IsUnspecified() }

// learnLine notes the private values of a line. end is the character that follows it, if that is known.
func (s *Scrubber) learnLine(line, end string) {
	const contextBytes = 16
	for _, run := range s.privateRuns(line) {
		value := line[run.start:run.end]
		if x := s.values.searchFor(run.field, value); x.isShort() {
			before := line[max(0, run.start-contextBytes):run.start]
			before = before[max(0, strings.LastIndexAny(before[:max(0, len(before)-1)], "? ")):]
			after := []rune(line[run.end:] + end)
			x.addContext(strings.ToValidUTF8(before, ""), string(after[:min(1, len(after))]))
		}
		// An option may have run on over what is not part of the value, which elsewhere stands alone.
		if core := strings.Trim(nextKey.Split(value, 2)[0], "\" \t"); core != value && core != "" {
			s.values.searchFor(run.field, core)
		}
	}
}

// opening is what a private line shows of itself among bits that are not understood.
type opening uint8

const (
	keyOpening opening = iota + 1
	messageOpening
	addressOpening
)

func (s *Scrubber) indexOpenings() *searcher[opening] {
	const digits, hex = "0123456789", "0123456789abcdef"
	found := newSearcher[opening]()
	for _, word := range profile.PrivateWords {
		found.addText(word, keyOpening)
	}
	for _, key := range s.profile.Private.Fields {
		found.addText(key+"=", keyOpening)
	}
	for _, name := range s.profile.Private.Messages {
		found.addText(name+" ", messageOpening)
	}
	for _, a := range digits {
		for _, b := range digits {
			found.addText(string([]rune{a, '.', b}), addressOpening)
		}
		for _, b := range hex + ":" {
			found.addText(string([]rune{a, ':', b}), addressOpening)
		}
	}
	return found
}

// maxLine bounds, in bits, the text that is read around an opening.
const maxLine = 8 << 12

// learnHidden notes the private text in bits that are not understood: a LOGIN that
// was cut or split still holds a password. It returns the bit from which more bits could add to that.
func (s *Scrubber) learnHidden(b bits) (pending int) {
	var found []match[opening]
	found, pending = s.openings.find(found, b)
	var covered [16]int // by alignment, how far text has been read
	for _, m := range found {
		if m.encoding == multi {
			m.encoding = latin1
		}
		if m.end <= covered[m.start%16] && m.value != messageOpening {
			continue
		}
		start := m.start
		if m.value != messageOpening {
			start = startOfText(b, m)
		}
		line, end, terminator := textAt(b, start, m.encoding)
		s.learnLine(line, terminator)
		covered[m.start%16] = end
		if terminator == "" && end-start < maxLine {
			pending = min(pending, start)
		}
	}
	return pending
}

// startOfText returns where the printable ASCII before a match starts.
func startOfText(b bits, m match[opening]) int {
	start, width := m.start, m.encoding.width()
	for start >= width && m.start-start < maxLine/2 {
		if c, _ := m.encoding.decode(b, start-width); c < ' ' || c > '~' {
			break
		}
		start -= width
	}
	return start
}

// textAt returns the text from a bit on, where it ends, and the control character that ends it, if one does.
func textAt(b bits, start int, e encoding) (text string, end int, terminator string) {
	var chars []rune
	for end = start; end-start < maxLine; {
		c, next := e.decode(b, end)
		if next > b.n {
			break
		}
		if c < ' ' && c != '\t' {
			return string(chars), end, string(c)
		}
		chars, end = append(chars, c), next
	}
	return string(chars), end, ""
}
