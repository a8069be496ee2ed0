package capture

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// openCapture returns nil unless path is a pcap or a pcapng that can be read more than once.
func openCapture(path string) *Reader {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	r, err := Open(path, Options{})
	if err != nil {
		return nil
	}
	if r.format != Pcap && r.format != Pcapng {
		_ = r.Close() // it was only read
		return nil
	}
	return r
}

// capturesIn returns the captures of a folder that has no raw datagrams, such as one of rotated files.
func capturesIn(dir string) (captures []string) {
	entries, _ := os.ReadDir(dir) // what is no folder has none
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isRawName(e.Name()) }) {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if r := openCapture(path); r != nil {
			captures = append(captures, path)
			_ = r.Close() // it was only read
		} else if !isStray(dir, e, false) && !isEmpty(path) {
			return nil
		}
	}
	return captures
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

// period is the times of a capture's first datagram and, if it was read whole, of its last.
type period struct {
	path        string
	first, last time.Time
}

func periodOf(path string, whole bool) (period, bool) {
	p := period{path: path}
	r := openCapture(path)
	if r == nil {
		return p, false
	}
	defer r.Close()
	var d Datagram
	for (whole || p.first.IsZero()) && r.Next(&d) == nil {
		if p.first.IsZero() {
			p.first = d.Time
		}
		p.last = d.Time
	}
	return p, true
}

// inTimeOrder sorts captures that do not overlap in time. A ring of files wraps
// round, and its names may not sort as its numbers do. Anything else stays as it is.
func inTimeOrder(paths []string) []string {
	byStart := func(a, b period) int { return a.first.Compare(b.first) }
	periods := make([]period, len(paths))
	// The first round is cheap, and nearly always shows that all is in order.
	for _, whole := range []bool{false, true} {
		for i, path := range paths {
			var ok bool
			periods[i], ok = periodOf(path, whole)
			if !ok {
				return paths
			}
		}
		if slices.IsSortedFunc(periods, byStart) {
			return paths
		}
	}
	slices.SortStableFunc(periods, byStart)
	var sorted []string
	for i, p := range periods {
		if i > 0 && p.first.Before(periods[i-1].last) {
			return paths
		}
		sorted = append(sorted, p.path)
	}
	return sorted
}
