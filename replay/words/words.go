// Package words spells numbers, counts and suggestions, so that the libraries and the tool say them alike.
package words

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// Count returns "1 packet", "2 packets" or "2 bunches".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "ss"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some lists the first few names, and counts the rest: "Core, Engine and 3 more".
func Some(names []string, shown int) string {
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += " and " + strconv.Itoa(len(names)-shown) + " more"
	}
	return list
}

// Nearest returns a clause that offers the names most like a misspelt one, as
// in "; the nearest are Health, Heat". With no names it is empty.
func Nearest(misspelt string, names []string) string {
	const shown, longest = 3, 64
	misspelt = strings.ToLower(misspelt[:min(len(misspelt), longest)])
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	distance := make(map[string]int, len(names))
	for _, name := range names {
		lower := strings.ToLower(name[:min(len(name), longest)])
		distance[name] = smetrics.WagnerFischer(misspelt, lower, 2, 3, 3)
		if strings.Contains(lower, misspelt) {
			distance[name] /= 2
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "; the nearest is " + names[0]
	}
	return "; the nearest are " + strings.Join(names[:min(len(names), shown)], ", ")
}
