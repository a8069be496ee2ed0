// Package words helps to phrase notices and differences.
package words

import (
	"strconv"
	"strings"
)

// Count returns "1 packet", "2 packets" or "2 bunches".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
