// Package scrub removes addresses, names, passwords and account ids from a
// capture. Every replacement has the length of what it replaces, so no bit moves.
//
// It takes two passes, because a name may turn up in an actor's payload before
// the message that shows it to be a name.
package scrub

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

// Report says what was replaced. It never holds the private values themselves.
type Report struct {
	Packets      int           `json:"packets"`
	Addresses    int           `json:"addresses"`
	Replacements []Replacement `json:"replacements"`
	// Uninterpreted payload bits were searched for the values found elsewhere,
	// and may hold others.
	Uninterpreted int `json:"uninterpreted_bits"`
}

// Replacement is one private value.
type Replacement struct {
	Field string `json:"field"` // where it was first found
	Alias string `json:"alias"`
	Count int    `json:"count"`
}

// Scrubber learns from every record of an input, and then rewrites each. The
// records must have been decoded with their spans.
type Scrubber struct {
	profile   *profile.Profile
	secrets   []*secret
	byValue   map[string]*secret
	aliases   int
	openings  [256][]opening // these two by first byte
	patterns  [256][]pattern
	indexed   bool
	addresses map[netip.Addr]netip.Addr
	report    Report
}

// New returns a Scrubber that also removes the extra strings, wherever they are.
func New(p *profile.Profile, extra []string) *Scrubber {
	s := &Scrubber{profile: p, byValue: map[string]*secret{}, addresses: map[netip.Addr]netip.Addr{}}
	for _, value := range extra {
		s.secretFor("(given)", value).asked = true
	}
	for _, key := range p.Private.Fields {
		s.addOpening(key+"=", "")
	}
	for _, name := range p.Private.Messages {
		s.addOpening(name+" ", name)
	}
	return s
}

// field is a span of a payload, with what scrub needs to know of it.
type field struct {
	replay.Span
	width   int    // of a string's characters; 0 if it is no string
	text    string // of a string
	line    bool   // it is a text message, whose keys say what is private
	message string // the name of its message, if the whole of that is private
}

// fields returns the fields of r's payloads, and the ranges of bits that hold payload.
func (s *Scrubber) fields(r *replay.Record) (fields []field, payloads []replay.Span) {
	message := ""
	for i, span := range r.Spans {
		inPayload := strings.Contains(span.Group, "/")
		switch {
		case span.Name == "bits" && !inPayload:
			n, _ := strconv.Atoi(span.Value)
			payloads = append(payloads, replay.Span{Bit: span.Bit + span.Len, Len: min(n, 8*len(r.Raw)-span.Bit-span.Len)})
		case span.Group == "" && span.Name == "prefix", span.Group == "" && span.Name == replay.Unread:
			payloads = append(payloads, span)
		}
		if span.Name == replay.Unread {
			fields = append(fields, s.hidden(r.Raw, span)...)
		}
		if !inPayload || strings.HasSuffix(span.Name, " count") || strings.HasSuffix(span.Name, " present") {
			continue
		}
		control := strings.Contains(span.Group, "/message ")
		f := field{Span: span, line: control && !s.profile.Codec.Binary}
		if count := r.Spans[i-1]; count.Name == span.Name+" count" {
			if f.width = 8; strings.HasPrefix(count.Value, "-") {
				f.width = 16
			}
			f.text, _ = strconv.Unquote(span.Value) // the trace quoted it
		}
		switch first := r.Spans[i-1].Group != span.Group; {
		case !control:
			message = ""
		case f.line:
			message, _, _ = strings.Cut(strings.TrimSpace(f.text), " ")
		case first: // a binary message's id
			message = span.Value
			continue
		}
		if containsFold(s.profile.Private.Messages, message) {
			f.message = message
		}
		fields = append(fields, f)
	}
	return fields, payloads
}

// runs returns the private parts of a field's text, or of its number.
func (s *Scrubber) runs(f *field) (string, []privateRun) {
	text := f.text
	if f.width == 0 {
		text = f.Value
	}
	switch {
	case text == "":
		return text, nil
	case !f.line && (s.isPrivate(f.Name) || f.message != ""):
		return text, []privateRun{{f.Name, 0, len(text)}}
	case f.width == 0:
		return text, nil
	}
	return text, s.privateRuns(text, f.message)
}

// Learn notes a record's private values.
func (s *Scrubber) Learn(r *replay.Record) {
	for _, a := range []netip.Addr{r.Src.Addr(), r.Dst.Addr()} {
		if _, known := s.addresses[a]; !known && a.IsValid() {
			if s.addresses[a] = standIn(a, len(s.addresses)+1); !a.IsLoopback() && !a.IsUnspecified() {
				s.secretFor("address", a.String())
			}
		}
	}
	fields, _ := s.fields(r)
	for i := range fields {
		text, runs := s.runs(&fields[i])
		for _, run := range runs {
			s.secretFor(run.field, text[run.start:run.end])
		}
	}
}

// standIn returns the n-th address of a range that is set aside for tests or documentation.
func standIn(a netip.Addr, n int) netip.Addr {
	if a.Is4() {
		const benchmarking = 198<<24 | 18<<16
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(benchmarking+n))))
	}
	b := netip.MustParseAddr("2001:db8::").As16()
	binary.BigEndian.PutUint32(b[12:], uint32(n))
	return netip.AddrFrom16(b)
}

// Rewrite returns a record's datagram without its private values or its comment.
func (s *Scrubber) Rewrite(r *replay.Record) capture.Datagram {
	if !s.indexed {
		s.indexed = true
		s.index(s.profile.Client.Layout.Strings, s.profile.Server.Layout.Strings)
	}
	d := r.Datagram()
	d.Data, d.Comment = bytes.Clone(r.Raw), ""
	if d.Src.IsValid() {
		d.Src = netip.AddrPortFrom(s.addresses[d.Src.Addr()], d.Src.Port())
		d.Dst = netip.AddrPortFrom(s.addresses[d.Dst.Addr()], d.Dst.Port())
	}
	fields, payloads := s.fields(r)
	var kept []replay.Span // the names and keys of messages, which give them their structure
	for i := range fields {
		kept = append(kept, s.rewriteField(d.Data, &fields[i])...)
	}
	for _, p := range payloads {
		s.rewriteBits(d.Data, p, kept)
	}
	s.report.Packets++
	for _, span := range r.Spans {
		if span.Name == replay.Unread {
			s.report.Uninterpreted += span.Len
		}
	}
	return d
}

// rewriteField replaces a field's private parts, and returns the bits of a line that must stay.
func (s *Scrubber) rewriteField(data []byte, f *field) (kept []replay.Span) {
	text, runs := s.runs(f)
	at := func(offset int) int { return f.Bit + f.width*len(units(text[:offset])) }
	for _, run := range runs {
		x := s.secretFor(run.field, text[run.start:run.end])
		x.Count++
		if f.width > 0 {
			for i, unit := range utf16.Encode([]rune(x.Alias)) {
				put(data, at(run.start)+i*f.width, uint64(unit), f.width)
			}
			continue
		}
		n, _ := strconv.ParseUint(x.Alias, 10, 64) // a GUID or the like becomes zeros
		for bit := 0; bit < f.Len; bit, n = bit+64, 0 {
			put(data, f.Bit+bit, n, min(64, f.Len-bit))
		}
	}
	if f.line {
		for start := 0; start < len(text); {
			end := start + indexOrEnd(text[start:], " ?=")
			if start == 0 || strings.HasPrefix(text[end:], "=") {
				kept = append(kept, replay.Span{Bit: at(start), Len: at(end) - at(start)})
			}
			start = end + 1
		}
	}
	return kept
}

// rewriteBits replaces every secret that lies in a range of data, at any bit offset.
func (s *Scrubber) rewriteBits(data []byte, in replay.Span, kept []replay.Span) {
	for shift, b := range scan.Shifts(bitsOf(data, in)) {
		b = lower(b)
		for i := 0; i < len(b); i++ {
			bit := in.Bit + shift + 8*i
			for _, p := range s.patterns[b[i]] {
				inKey := func(k replay.Span) bool { return bit >= k.Bit && bit+8*len(p.find) <= k.Bit+k.Len }
				if !bytes.HasPrefix(b[i:], p.find) || !p.secret.asked && slices.ContainsFunc(kept, inKey) {
					continue
				}
				for j, c := range p.put {
					put(data, bit+8*(p.skip+j), uint64(c), 8)
				}
				p.secret.Count++
				i += len(p.find) - 1
				break
			}
		}
	}
}

// bitsOf returns a reader of one span of data.
func bitsOf(data []byte, in replay.Span) bitstream.Reader {
	r := bitstream.NewReader(data, in.Bit+in.Len)
	r.AppendBits(nil, "", in.Bit)
	return r
}

// put overwrites n bits of data with v.
func put(data []byte, bit int, v uint64, n int) {
	for i := range n {
		at, shift := (bit+i)/8, (bit+i)%8
		data[at] = data[at]&^(1<<shift) | byte(v>>i&1)<<shift
	}
}

// Report returns what Rewrite has done so far.
func (s *Scrubber) Report() *Report {
	r := s.report
	r.Addresses, r.Replacements = len(s.addresses), []Replacement{}
	for _, x := range s.secrets {
		if x.Count > 0 || x.asked {
			r.Replacements = append(r.Replacements, x.Replacement)
		}
	}
	return &r
}
