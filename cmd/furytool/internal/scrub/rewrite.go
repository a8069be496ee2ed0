package scrub

import (
	"cmp"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay/record"
)

// rewrite removes what is private from out, a copy of r's datagram. It returns the matches that it leaves, which it has listed.
func (s *Scrubber) rewrite(r *record.Record, out bits) []match[*pattern] {
	s.within = s.payloads(s.within[:0], r)
	read := 0
	for _, p := range s.within {
		read = p.start + p.Bits
		if s.blankMedia(r, p, out) {
			continue
		}
		if len(s.mended) > 0 {
			s.applyMended(p, keyOf(r.Conn, &p.Bunch), out)
		}
		for _, f := range s.fields(p) {
			if f.replaced {
				s.replaceField(&f, out, p.start)
			}
		}
		s.replaceUnread(p, out)
	}
	if r.Error != nil {
		s.replaceCounted(bits{r.Raw, out.n}, read, s.profile.Client.Layout.Strings, out, 0, nil)
	}
	// A stand-in and its neighbours may by chance spell another value.
	const rounds = 4
	for range rounds {
		found, _ := s.values.patterns.find(nil, out)
		reasons := make([]Reason, len(found))
		var edits []edit
		for i, m := range found {
			if reasons[i] = s.reasonToLeave(m, r, out); reasons[i] == "" {
				edits = append(edits, editFor(m, out))
			}
		}
		if edits == nil {
			for i, m := range found {
				s.leave(m, cmp.Or(r.Frame, r.N), reasons[i])
			}
			return found
		}
		applyAll(edits, out)
	}
	return nil
}

func (s *Scrubber) applyMended(p payload, key bunchKey, out bits) {
	for _, e := range s.mended[key] {
		for bit := max(0, e.bit); bit < min(p.Bits, e.end()); bit++ {
			out.put(p.start+bit, uint64(bits{data: e.put}.word(bit-e.bit)), 1)
		}
	}
}

func applyAll(edits []edit, out bits) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.bit-b.bit, b.end()-a.end()) })
	done := 0
	for _, e := range edits {
		if e.end() > done { // or it lies within a longer one
			e.apply(out)
			e.of.Count++
			done = e.end()
		}
	}
}

// replaceUnread replaces the counted strings in the bits of a payload that nothing describes. Once the schema has
// been seen to be wrong, a bunch may also fit by chance, so there it replaces those that its reading does not have.
func (s *Scrubber) replaceUnread(p payload, out bits) {
	from := p.Bits - unreadBits(p.Item)
	if !s.distrusted || p.Body == nil || from == 0 {
		s.replaceCounted(p.bits(), from, p.layout.Strings, out, p.start, nil)
		return
	}
	s.replaceCounted(p.bits(), 0, p.layout.Strings, out, p.start, func(hit scan.Hit) bool {
		return hit.Bit < from && (!readsAsWords(hit.Value) || slices.ContainsFunc(s.trace(p), func(span bitstream.Span) bool {
			return isText(span) && span.Bit+span.Len == hit.Bit+hit.Bits
		}))
	})
}

func isText(span bitstream.Span) bool {
	return span.Kind == bitstream.Text || span.Kind == bitstream.WideText
}

// replaceCounted replaces each string that scan finds in b from a bit on, unless spare, which may be nil, says not to. b starts at base in out.
func (s *Scrubber) replaceCounted(b bits, from int, form bitstream.StringForm, out bits, base int, spare func(scan.Hit) bool) {
	for _, hit := range countedIn(b, from, form) {
		if s.isGameName(hit.Value) || spare != nil && spare(hit) {
			continue
		}
		e := latin1
		if hit.Bits >= 16*(length(hit.Value)+1) {
			e = wide
		}
		end := base + hit.Bit + hit.Bits - e.width()
		x := s.values.get("(unread)", hit.Value)
		x.Count++
		textEdit(x, end-length(hit.Value)*e.width(), end, e).apply(out)
	}
}

// countedIn returns the strings with a count before them and a NUL after, from a bit of b on.
func countedIn(b bits, from int, form bitstream.StringForm) []scan.Hit {
	const shortest = 32 // bits of a string
	if b.n-from < shortest {
		return nil
	}
	r := bitstream.NewReader(b.data, b.n)
	r.Skip("", from)
	hits, _ := scan.Strings(r, form, 0)
	for i := range hits {
		hits[i].Bit += from
	}
	return hits
}
