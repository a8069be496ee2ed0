package scrub

import (
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay/record"
)

// Reason says why bits that spell a private value were left.
type Reason string

// The reasons.
const (
	OverHeader Reason = "header"     // it is under 6 bytes, and lies over the headers or the seam of bunches that were read
	InNumber   Reason = "number"     // it lies in the numbers of a bunch that fits
	InWord     Reason = "vocabulary" // it is a part of one of the game's keys or message names
	InName     Reason = "name"       // it is a part of the name of a package, a class or the level
	InFile     Reason = "file"       // it is under 6 bytes, and lies askew to the bytes of a file
)

// Left is one place where bits that spell a private value were left.
type Left struct {
	Packet int    `json:"packet"`
	Field  string `json:"field"` // where the value was first found
	Reason Reason `json:"reason"`
}

func (s *Scrubber) leave(m match[*pattern], packet int, why Reason) {
	if why == InWord || why == InName {
		s.report.Vocabulary++
	} else {
		s.report.Chance++
	}
	s.report.Left = append(s.report.Left, Left{packet, s.label(m.value.secret), why})
}

// isBrief reports whether a match is short enough to come about by chance in a long capture.
func isBrief(m match[*pattern]) bool { return m.end-m.start < 6*8 }

// reasonToLeave returns why a match in a record's datagram is no private value, or "".
func (s *Scrubber) reasonToLeave(m match[*pattern], r *record.Record, b bits) Reason {
	if s.inVocabulary(m, b) {
		return InWord
	}
	e := editFor(m, b)
	i := slices.IndexFunc(s.within, func(p payload) bool { return e.bit >= p.start && e.end() <= p.start+p.Bits })
	if i < 0 {
		if isBrief(m) && r.Error == nil && !s.isCounted(e, m.encoding, b) {
			return OverHeader
		}
		return ""
	}
	p := s.within[i]
	if s.keepsFile(r, p) {
		return InFile
	}
	from, to := e.bit-p.start, e.end()-p.start
	if to > p.Bits-unreadBits(p.Item) {
		return ""
	}
	spans := slices.DeleteFunc(s.trace(p), func(span bitstream.Span) bool { return span.Bit >= to || span.Bit+span.Len <= from })
	switch alone := len(spans) == 1; {
	case alone && isText(spans[0]) && to < spans[0].Bit+spans[0].Len:
		if p.Body == nil && !m.value.asked && m.value.Field != addressField && s.inName(spans[0], (from-spans[0].Bit)/m.encoding.width()) {
			return InName
		}
	case m.encoding == exact && alone && m.value.ofActor && spans[0].Kind == bitstream.Number:
		return InNumber
	case s.isCounted(e, m.encoding, b):
	case m.encoding == exact && alone && !m.value.ofActor: // an id is a number
	case isBrief(m) || alone && spans[0].Kind == bitstream.Number:
		if slices.ContainsFunc(spans, func(span bitstream.Span) bool { return span.Kind == bitstream.Structure || isText(span) }) {
			return OverHeader
		}
		if m.encoding != exact || m.value.ofActor {
			return InNumber
		}
	}
	return ""
}

// isCounted reports whether some bits of a datagram are a string with its count and its NUL, or a part of one.
func (s *Scrubber) isCounted(e edit, in encoding, b bits) bool {
	form := s.profile.Server.Layout.Strings
	countBits := 8
	if form == bitstream.Int32 {
		countBits = 32
	}
	if e.bit >= countBits && in != exact {
		r := bitstream.NewReader(b.data, b.n)
		r.Skip("", e.bit-countBits)
		if r.String("", form); r.Err() == nil && r.Pos() == e.end()+in.width() {
			return true
		}
	}
	return slices.ContainsFunc(countedIn(b, 0, form), func(hit scan.Hit) bool {
		return hit.Bit < e.bit && e.end() < hit.Bit+hit.Bits && (e.bit-hit.Bit)%8 == 0
	})
}

// nameKeys are the keys and the fields of control messages whose values name a level or a class.
var nameKeys = []string{"level", "game", "class"}

// inName reports whether a character of a control message's text is in the name of a package, a class or the level.
func (s *Scrubber) inName(span bitstream.Span, char int) bool {
	line, _ := strconv.Unquote(span.Text)
	chars := []rune(line)
	at := len(string(chars[:min(char, len(chars))]))
	if slices.ContainsFunc(s.privateRuns(line), func(run privateRun) bool { return run.start <= at && at < run.end }) {
		return false
	}
	message, key := line, ""
	start := strings.LastIndexAny(line[:at], " ?=") + 1
	if s.profile.Codec.Binary {
		message, key, _ = strings.Cut(span.Path, ".")
	}
	if start > 0 {
		key = ""
		if before, isValue := strings.CutSuffix(line[:start], "="); isValue {
			key = before[strings.LastIndexAny(before, " ?")+1:]
		}
	}
	message, _, _ = strings.Cut(message, " ")
	value := line[start : start+indexOrEnd(line[start:], " ?")]
	owner, _, _ := strings.Cut(value, ".")
	return containsFold(aboutPackages, message) || containsFold(nameKeys, key) || key != "" && !s.isPrivate(key) && s.packages[strings.ToLower(owner)]
}

// isGameName reports whether a text is the name of a package in use, or the path of a class in one.
func (s *Scrubber) isGameName(text string) bool {
	owner, _, isPath := strings.Cut(text, ".")
	return s.packages[strings.ToLower(owner)] && (!isPath || s.catalog.Class(text) != nil)
}
