// Package scrub removes addresses, names, passwords and account ids from a
// capture. Every replacement has the length of what it replaces, so no bit moves.
//
// It reads the input three times. A name may turn up in an actor's payload before
// the message that shows it to be a name, so the first pass only learns. A value may
// be split between bunches, so the second finds those. The third writes, and checks what it writes.
package scrub

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// Report says what was replaced and what was kept. It never holds a value that was removed.
type Report struct {
	Packets      int           `json:"packets"`
	Addresses    int           `json:"addresses"`
	Replacements []Replacement `json:"replacements"`
	// Uninterpreted payload bits were searched for the values found elsewhere, and may hold others.
	Uninterpreted int      `json:"uninterpreted_bits"`
	Left          []Left   `json:"left"`               // every place where bits that spell a value were left
	Chance        int      `json:"chance_matches"`     // how many of those are there by chance
	Vocabulary    int      `json:"vocabulary_matches"` // and how many are in the game's own words
	Files         []*File  `json:"files,omitempty"`
	Blanked       int      `json:"blanked_bits,omitempty"` // of files and voices
	Kept          []string `json:"kept"`                   // the distinct texts of the output
	Unlisted      int      `json:"unlisted,omitempty"`     // texts for which Kept had no room
	Unknown       []string `json:"-"`                      // entries of [private] that name nothing
}

// Replacement is one private value.
type Replacement struct {
	Field string `json:"field"` // where it was first found
	Alias string `json:"alias"`
	Count int    `json:"count"`
}

// Scrubber scrubs one input.
type Scrubber struct {
	profile    *profile.Profile
	catalog    *actor.Catalog
	vocabulary []string
	openings   *searcher[opening]
	sensitive  map[*actor.Field]bool
	matched    map[string]bool // private keys that were seen, in lower case

	packages   map[string]bool // that were announced, and the levels, in lower case
	distrusted bool            // some bunch is doubtful

	media
	values    values
	addresses map[netip.Addr]netip.Addr
	joiner    joiner
	mended    map[bunchKey][]edit
	seams     map[seam]Reason // across which a match is left
	within    []payload       // of the current record
	tracer    replay.Tracer
	report    Report
}

// New returns a Scrubber that also removes the extra strings, wherever they are.
func New(p *profile.Profile, extra []string) *Scrubber {
	s := &Scrubber{
		profile: p, catalog: p.Catalog, vocabulary: vocabularyOf(p), sensitive: map[*actor.Field]bool{}, matched: map[string]bool{},
		values:    values{byText: map[string]*secret{}, aliases: map[string]bool{}, counters: map[aliasShape]int{}},
		addresses: map[netip.Addr]netip.Addr{}, mended: map[bunchKey][]edit{}, report: Report{Kept: []string{}, Replacements: []Replacement{}, Left: []Left{}},
		packages: map[string]bool{}, seams: map[seam]Reason{}, media: media{map[*transfer.Progress]*File{}, map[bunchKey]*File{}},
	}
	s.openings = s.indexOpenings()
	for _, value := range extra {
		s.values.searchFor("(given)", value).asked = true
	}
	return s
}

// Pass reads the input from its start, and calls do with each record, which must have its typed values.
type Pass func(do func(*record.Record) error) error

// Learn finds the private values. If the input is damaged, it learns what precedes that, and leaves the error to [Scrubber.Write].
func (s *Scrubber) Learn(pass Pass) {
	s.follow(pass, s.learnRecord, func(d *replay.Delivery) {
		if d.Kind == replay.Bunch && isMedia(d.Item, d.Life.Type, d.Side) {
			return
		}
		s.joiner.add(d, func(w *window, seam int) int {
			if unreadBits(d.Item) == 0 && seam == 0 {
				return w.n
			}
			pending := s.learnHidden(w.bits)
			if unreadBits(d.Item) == 0 {
				return w.n
			}
			return pending
		})
	})
	s.values.index(s.profile.Client.Layout.Strings, s.profile.Server.Layout.Strings)
	s.follow(pass, func(*record.Record) {}, s.mend)
}

func (s *Scrubber) follow(pass Pass, see func(*record.Record), deliver func(*replay.Delivery)) {
	sequencer := replay.NewSequencer(&s.profile.Game, deliver)
	_ = pass(func(r *record.Record) error {
		see(r)
		sequencer.Add(r)
		return nil
	})
	sequencer.Finish()
}

func (s *Scrubber) learnRecord(r *record.Record) {
	s.learnAddress(r.Src.Addr())
	s.learnAddress(r.Dst.Addr())
	s.within = s.payloads(s.within[:0], r)
	// Text that reads as a packet by chance lies over headers, and not all bunches are delivered.
	undelivered := r.Error != nil || r.Duplicate || r.Link.Reused || len(s.within) != 1 && mayBeText(r.Raw)
	for _, p := range s.within {
		s.distrusted = s.distrusted || isDoubtful(p.Item)
		undelivered = undelivered || !isMedia(p.Item, p.Life.Type, r.Sender()) && (p.Resend || unreadBits(p.Item) > 0 && mayBeText(r.Raw))
		for i := range p.Messages {
			s.learnLine(p.Messages[i].Text, "\x00")
			s.learnPackage(&p.Messages[i])
		}
		for _, f := range s.fields(p) {
			s.learnField(&f, p)
		}
	}
	if undelivered {
		s.learnHidden(bits{r.Raw, 8 * len(r.Raw)})
	}
}

func (s *Scrubber) learnPackage(m *control.Message) {
	const maxPackages = 1 << 16
	name := ""
	if m.Is("USES") {
		name = m.Use().Name
	} else if level, ok := m.Field("LEVEL"); ok && m.Stage() == control.StageWelcome {
		name = library.MapOf(level)
	}
	if name != "" && len(s.packages) < maxPackages {
		s.packages[strings.ToLower(name)] = true
	}
}

// mayBeText reports whether a datagram holds an equals sign or a dot, as a private key or an address would at a byte's start.
func mayBeText(datagram []byte) bool { return bytes.ContainsAny(datagram, "=.:") }

func (s *Scrubber) learnAddress(a netip.Addr) {
	if _, known := s.addresses[a]; known || !a.IsValid() {
		return
	}
	s.addresses[a] = standIn(a, len(s.addresses)+1)
	if isPersonal(a) {
		s.values.searchFor(addressField, a.WithZone("").String())
	}
}

// addressField stands for the field in which an address was found.
const addressField = "address"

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

// Write writes each datagram without its private values or its comment. A [*LeftError] means that the output must not be kept.
func (s *Scrubber) Write(pass Pass, w capture.Writer) error {
	v := newVerifier(s)
	var buf []byte
	err := pass(func(r *record.Record) error {
		d := r.Datagram()
		buf = append(buf[:0], r.Raw...)
		d.Data, d.Comment = buf, ""
		if d.Src.IsValid() {
			d.Src = netip.AddrPortFrom(s.addresses[d.Src.Addr()], d.Src.Port())
			d.Dst = netip.AddrPortFrom(s.addresses[d.Dst.Addr()], d.Dst.Port())
		}
		left := s.rewrite(r, bits{buf, 8 * len(buf)})
		s.report.Packets++
		if err := v.check(&d, left); err != nil {
			return err
		}
		return w.Write(&d)
	})
	v.finish()
	return cmp.Or(v.err, err)
}

// label returns the field in which a value was found, unless that name holds a private value itself.
func (s *Scrubber) label(x *secret) string {
	name := bits{[]byte(x.Field + "="), 8*len(x.Field) + 8}
	found, _ := s.values.patterns.find(nil, name)
	if slices.ContainsFunc(found, func(m match[*pattern]) bool { return !s.inVocabulary(m, name) }) {
		return "(a key)"
	}
	return x.Field
}

// Report returns what Write has done. Call it once.
func (s *Scrubber) Report() *Report {
	r := &s.report
	r.Addresses = len(s.addresses)
	for _, x := range s.values.all {
		if x.Count > 0 || x.asked {
			r.Replacements = append(r.Replacements, Replacement{s.label(x), x.Alias, x.Count})
		}
	}
	slices.SortStableFunc(r.Left, func(a, b Left) int { return a.Packet - b.Packet })
	for _, f := range r.Files {
		if found, _ := s.values.patterns.find(nil, bits{[]byte(f.Name), 8 * len(f.Name)}); slices.ContainsFunc(found, func(m match[*pattern]) bool { return m.value.asked }) {
			f.Name = "(a file)"
		}
	}
	base, err := profile.Open(s.profile.Base, profile.Options{})
	if err == nil {
		r.Unknown = s.unknownEntries(base.Private.Fields)
	}
	return r
}
