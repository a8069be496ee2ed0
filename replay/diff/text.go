package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/replay/words"
)

// String describes the result for a person, with packet text escaped.
func (r *Result) String() string {
	if r.Count == 0 {
		return fmt.Sprintf("no differences (%d compared)\n", r.Compared)
	}
	var b strings.Builder
	described, more := map[Group]bool{}, r.Count
	for _, d := range r.Differences {
		like, ok := d.likeness()
		if !ok || !described[like] {
			d.write(&b)
			more--
		}
		described[like] = true
	}
	if more > 0 {
		fmt.Fprintf(&b, "and %d more\n", more)
		r.writeGroups(&b)
	}
	fmt.Fprintf(&b, "%s (%d compared)\n", words.Count(r.Count, "difference"), r.Compared)
	return b.String()
}

// writeGroups lists the fields that differ most often.
func (r *Result) writeGroups(b *strings.Builder) {
	const shown = 20
	groups := slices.Clone(r.Groups)
	slices.SortStableFunc(groups, func(x, y Group) int { return y.Count - x.Count })
	for _, g := range groups[:min(len(groups), shown)] {
		fmt.Fprintf(b, "  %s: %s differs %s in all, first in packet %d\n", escape(g.Class), escape(g.Field), words.Count(g.Count, "time"), g.First)
	}
	if len(groups) > shown {
		fmt.Fprintf(b, "  and %s\n", words.Count(len(groups)-shown, "other field"))
	}
}

func (d *Difference) write(b *strings.Builder) {
	switch d.Kind {
	case Missing:
		fmt.Fprintf(b, "missing: %s, from want's %s\n", words.Count(d.Count, d.Unit), d.Want)
	case Extra:
		fmt.Fprintf(b, "extra: %s, from got's %s\n", words.Count(d.Count, d.Unit), d.Got)
	case Rest:
		fmt.Fprintf(b, "the rest differs: nothing lines up within %d of %s\n", lookahead, cmp.Or(d.Want, d.Got))
	case Changed:
		b.WriteString(d.Want.String())
		if d.Got.N != d.Want.N {
			fmt.Fprintf(b, ", which is got's packet %d", d.Got.N)
		}
		b.WriteString(":\n")
	}
	for _, f := range d.Fields {
		b.WriteString("  ")
		if f.Bunch > 0 {
			fmt.Fprintf(b, "bunch %d: ", f.Bunch)
		}
		want, got := f.Want, f.Got
		if f.Name == "data" || f.Name == "raw" {
			want, got = excerpts(want, got)
		}
		name := f.Name
		if f.Class != "" {
			name = fmt.Sprintf("%s on channel %d: %s", f.Class, f.Channel, f.Field)
		}
		fmt.Fprintf(b, "%s: want %s, got %s\n", escape(name), escape(want), escape(got))
		for _, s := range f.Slips {
			fmt.Fprintf(b, "    %s\n", escape(s.String()))
		}
		if f.Name == "data" && f.Slips == nil {
			b.WriteString("    the payloads are unrelated: no alignment explains them\n")
		}
	}
}

// String returns the place as a person would look it up.
func (p *Place) String() string {
	s := fmt.Sprintf("packet %d (", p.N)
	if p.Frame != 0 && p.Frame != p.N {
		s += fmt.Sprintf("frame %d, ", p.Frame)
	}
	return s + strings.TrimSpace(fmt.Sprintf("conn %d %s", p.Conn, p.From)) + ", " + escape(p.What) + ")"
}

// excerpts shortens two runs of hex to where they first differ.
func excerpts(a, b string) (string, string) {
	const before, width = 8, 48
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	cut := func(s string) string {
		if max(len(a), len(b)) <= width {
			return s
		}
		if at > before {
			s = "..." + s[(at-before)&^1:]
		}
		if len(s) > width {
			s = s[:width-1] + "..."
		}
		return s
	}
	return cut(a), cut(b)
}

func escape(s string) string {
	quoted := fmt.Sprintf("%q", s)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
