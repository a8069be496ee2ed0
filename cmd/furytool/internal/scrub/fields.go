package scrub

import (
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// payload is a bunch's payload, and where it lies in its datagram.
type payload struct {
	*record.Item
	start  int
	from   capture.Sender
	layout *bunch.Layout
}

func (p payload) bits() bits { return bits{p.Data, p.Bits} }

// payloads appends those of a record.
func (s *Scrubber) payloads(dst []payload, r *record.Record) []payload {
	l := replay.Layout(&s.profile.Game, r.From)
	end := 8*l.PrefixBytes + bitstream.IntLen(r.ID, l.PacketIDs)
	for i := range r.Items {
		it := &r.Items[i]
		end += it.Len(l)
		if !it.IsAck && it.Bits > 0 {
			dst = append(dst, payload{it, end - it.Bits, r.From, l})
		}
	}
	return dst
}

// trace reads a payload again, for the place and the kind of each of its fields.
// Most payloads need none of that, and are spared it. The spans are valid until the next call.
func (s *Scrubber) trace(p payload) []bitstream.Span {
	return s.tracer.Payload(p.Item, p.from, &s.profile.Game)
}

// hasFields reports whether a payload may have a string or a private number in a field of its own.
func (s *Scrubber) hasFields(p payload) bool {
	if p.Body == nil {
		return s.profile.Codec.Binary && len(p.Messages) > 0
	}
	if p.Body.Spawn != nil {
		return true
	}
	for i := range p.Body.Changes {
		f := p.Body.Changes[i].Field
		sensitive, known := s.sensitive[f]
		if !known {
			sensitive = s.isSensitive(f)
			s.sensitive[f] = sensitive
		}
		if sensitive {
			return true
		}
	}
	return false
}

func (s *Scrubber) isSensitive(f *actor.Field) bool {
	return f.Type == actor.String || s.isPrivate(f.Name) || containsFold(s.profile.Private.Messages, f.Name) ||
		slices.ContainsFunc(f.Members, func(m actor.Field) bool { return s.isSensitive(&m) })
}

// field is a string or a number in a payload.
type field struct {
	bitstream.Span
	text     string
	encoding encoding // exact for a number
	private  bool
	replaced bool // it is private, or an actor's string that the profile does not keep
}

func (s *Scrubber) fields(p payload) []field {
	if isDoubtful(p.Item) || !s.hasFields(p) {
		return nil
	}
	var all []field
	for _, span := range s.trace(p) {
		f := field{Span: span, text: span.Text, encoding: exact}
		switch span.Kind {
		case bitstream.Structure:
			continue
		case bitstream.Text:
			f.encoding = latin1
		case bitstream.WideText:
			f.encoding = wide
		case bitstream.Number, bitstream.Raw:
		}
		if f.encoding != exact {
			f.Len -= f.encoding.width() // the NUL stays
			f.text, _ = strconv.Unquote(span.Text)
		} else if f.text == "" {
			f.text = strconv.FormatUint(span.Value, 10)
		}
		path := strings.Split(span.Path, ".")
		ofPackage := p.Body == nil && containsFold(aboutPackages, path[0]) && strings.EqualFold(path[len(path)-1], "Name")
		f.private = !ofPackage && slices.ContainsFunc(path, s.isPrivate) || containsFold(s.profile.Private.Messages, path[0])
		kept := slices.ContainsFunc(path, func(name string) bool { return containsFold(s.profile.Private.Keep, name) })
		f.replaced = f.private || p.Body != nil && f.encoding != exact && !kept && !s.isGameName(f.text)
		if f.Len > 0 {
			all = append(all, f)
		}
	}
	return all
}

func (s *Scrubber) learnField(f *field, p payload) {
	if f.encoding != exact {
		s.learnLine(f.text, "\x00")
	}
	if !f.private {
		return
	}
	x := s.values.get(f.Path, f.text)
	if f.encoding != exact {
		x.searched = true
		return
	}
	r := p.Payload()
	r.Skip("", f.Bit)
	if raw := r.AppendBits(nil, "", f.Len); f.Len%8 == 0 && distinctive(raw) {
		x.ofActor = p.Body != nil && f.Len <= 32 && (x.ofActor || !x.searched)
		x.searched, x.binary = true, raw
	}
}

// replaceField puts a field's stand-in into a datagram, in which its payload starts at base.
func (s *Scrubber) replaceField(f *field, out bits, base int) {
	x := s.values.get(f.Path, f.text)
	x.Count++
	start := base + f.Bit
	if f.encoding != exact {
		textEdit(x, start, start+f.Len, f.encoding).apply(out)
		return
	}
	n := x.number(f.Value, f.Len)
	for bit := 0; bit < f.Len; bit += 64 {
		out.put(start+bit, n, min(64, f.Len-bit))
		n = 0
	}
}

// unknownEntries returns the entries of [private] that name nothing in a known schema, and no key that was seen.
func (s *Scrubber) unknownEntries(builtIn []string) []string {
	if s.catalog.Empty() {
		return nil
	}
	entries := slices.Concat(s.profile.Private.Fields, s.profile.Private.Keep)
	entries = slices.DeleteFunc(entries, func(name string) bool {
		return containsFold(builtIn, name) || s.matched[strings.ToLower(name)] || strings.EqualFold(name, "PlayerName")
	})
	if len(entries) == 0 {
		return nil
	}
	known := map[string]bool{}
	var note func(fields []actor.Field)
	note = func(fields []actor.Field) {
		for i := range fields {
			known[strings.ToLower(fields[i].Name)] = true
			note(fields[i].Members)
		}
	}
	for _, class := range s.catalog.Classes() {
		note(class.Fields)
	}
	for _, table := range s.profile.Codec.Tables {
		for _, column := range table.Fields {
			known[strings.ToLower(column.Name)] = true
		}
	}
	return slices.DeleteFunc(entries, func(name string) bool { return known[strings.ToLower(name)] })
}
