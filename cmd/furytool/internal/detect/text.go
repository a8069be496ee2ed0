package detect

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// String returns "1024" or "513 to 1024".
func (r Range) String() string {
	if r.Min == r.Max {
		return strconv.Itoa(r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// chosen returns the first layout of each sender.
func (r *Result) chosen() []Layout {
	var first []Layout
	for i, l := range r.Layouts {
		if i == 0 || l.From != r.Layouts[i-1].From {
			first = append(first, l)
		}
	}
	return first
}

// explain fills in Ties.
func (r *Result) explain() {
	const shown = 5
	tie := func(from, format string, args ...any) {
		r.Ties = append(r.Ties, strings.TrimPrefix(from+": ", ": ")+fmt.Sprintf(format, args...))
	}
	for _, l := range r.chosen() {
		for i, bound := range l.ranges() {
			if bound.Min != bound.Max {
				tie(l.From, "%s is anything from %v; %s", boundNames[i], bound, settledBy(bound, i))
			}
		}
		others := 0
		for _, o := range r.Layouts {
			if o.From != l.From || o == l {
				continue
			}
			others++
			if others <= shown {
				tie(l.From, "this fits as well: prefix_bytes %d, packet_ids %d, channels %v, sequences %v, max_packet %v",
					o.PrefixBytes, o.PacketIDs, o.Channels, o.Sequences, o.MaxPacket)
			}
		}
		if others > 0 {
			tie(l.From, "%d layouts tie in all; the next few packets of the connection, with acks and reliable bunches, would tell them apart", others+1)
		}
	}
	if r.Strings == "" {
		tie("", "no string was seen, so strings may be int32 or compact; a LOGIN would settle it")
	}
	if r.Control == "" {
		tie("", "no control message was seen, so control may be text or binary; a connection's first packet would settle it")
	}
}

// settledBy names a packet that would narrow a range. A value's top bit is on
// the wire only if value + its weight is below the bound, so the values that
// tell bounds apart are those that far under them.
func settledBy(r Range, bound int) string {
	scale := scales[bound]
	top := 1 << (bits.Len(uint((r.Min+r.Max)/2*scale-1)) - 1)
	values := Range{max(0, r.Min*scale-top), min(r.Max*scale, 2*top) - top - 1}
	what := [3]string{"a bunch on channel %v", "a reliable bunch with sequence %v", "a payload of %v bits"}[bound]
	if r.Max > 3*r.Min {
		return "any " + [3]string{"bunch", "reliable bunch", "bunch"}[bound] + " would narrow it"
	}
	advice := fmt.Sprintf(what, values) + " would narrow it"
	if bound == channels && r.holds(2*top-1) && r.holds(2*top) {
		advice += fmt.Sprintf(", and only channel %d tells %d from %d", top-1, 2*top-1, 2*top)
	}
	return advice
}

// Text describes the result for a person.
func (r *Result) Text() string {
	if r.Exhausted {
		return fmt.Sprintf("no layout was found for %s sampled, but the search ran out of its budget before it had tried them all; "+
			"a connection's first packet, or a dozen packets in a row, would narrow it\n", words.Count(r.Sampled, "datagram"))
	}
	if !r.Found {
		return fmt.Sprintf("no layout fits %s sampled: the bytes may be encrypted, compressed, too few, or not Unreal's\n", words.Count(r.Sampled, "datagram"))
	}
	var b strings.Builder
	fmt.Fprintf(&b, "a layout fits %d of %s sampled", r.Sampled-r.Malformed, words.Count(r.Sampled, "datagram"))
	if r.Flow != "" {
		b.WriteString(", from " + r.Flow)
	}
	b.WriteString("\n\n" + r.layoutTables("") + "\n")
	for _, tie := range r.Ties {
		b.WriteString("tie: " + tie + "\n")
	}
	b.WriteString("built-in profiles that fit: " + cmp.Or(strings.Join(r.Builtins, ", "), "none") + "\n")
	if r.Packages != nil {
		b.WriteString("\n" + r.Packages.text())
	}
	return b.String()
}

// Profile returns a profile that decodes the input, with the ties as comments.
func (r *Result) Profile() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Written by furytool detect, from %s. Still open:\n", words.Count(r.Sampled, "datagram"))
	for _, tie := range r.Ties {
		b.WriteString("#   " + tie + "\n")
	}
	base := r.base()
	if base == "" && r.Control == "binary" {
		b.WriteString("# Control messages stay raw bits until [[message]] tables describe them.\n")
	}
	engine := ""
	if r.Packages != nil {
		engine = fmt.Sprintf("engine = %d\n", r.Packages.build.Engine)
	}
	switch {
	case base == "":
		b.WriteString("\n" + r.layoutTables(engine+"channel_types = 8   # assumed: it is 8 in every game known\n"))
	case engine == "":
		b.WriteString(r.extends(base))
	default:
		b.WriteString(r.extends(base) + "\n[layout]\n" + engine)
	}
	if r.Packages != nil {
		b.WriteString(r.Packages.tables())
	}
	return b.String()
}

func (r *Result) extends(base string) string {
	return "# Built-in profiles that fit: " + strings.Join(r.Builtins, ", ") + "\n\nextends = " + schema.Quote(base) + "\n"
}

// base returns the built-in profile to extend, or "".
func (r *Result) base() string {
	preferred := profile.Default
	if r.Strings == bitstream.Compact.String() {
		preferred = "ut99"
	}
	if slices.Contains(r.Builtins, preferred) {
		return preferred
	}
	if len(r.Builtins) == 0 {
		return ""
	}
	return r.Builtins[0]
}

func (r *Result) layoutTables(extra string) string {
	var b strings.Builder
	word := func(key, value, fallback string) {
		if value == "" {
			fmt.Fprintf(&b, "%-20s# not seen: a default\n", fmt.Sprintf("%s = %q", key, fallback))
		} else {
			fmt.Fprintf(&b, "%s = %q\n", key, value)
		}
	}
	b.WriteString("[layout]\n")
	word("strings", r.Strings, "int32")
	word("control", r.Control, "text")
	b.WriteString(extra)
	for _, l := range r.chosen() {
		if l.From != "" {
			fmt.Fprintf(&b, "\n[layout.%s]\n", l.From)
		}
		fmt.Fprintf(&b, "prefix_bytes = %d\npacket_ids = %d\n", l.PrefixBytes, l.PacketIDs)
		b.WriteString(schema.Extra("bunch_extra", l.extras.bunch) + schema.Extra("ack_extra", l.extras.ack))
		for i, bound := range l.ranges() {
			value, _ := roundest(bound, i)
			line := fmt.Sprintf("%s = %d", boundNames[i], value)
			if bound.Min == bound.Max {
				b.WriteString(line + "\n")
			} else {
				fmt.Fprintf(&b, "%-20s# %v\n", line, bound)
			}
		}
	}
	return b.String()
}
