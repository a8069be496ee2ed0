package library

import (
	"fmt"
	"slices"

	"github.com/furytool/furytool/replay/gamefile"
)

// The limits of what is said. Both are our choice.
const (
	maxAlike   = 3      // notices of one kind; the rest are counted
	maxNoticed = 10_000 // in all, since a capture may name any number of packages
)

// notices are what has been found wrong or odd. Its methods need the folder's lock.
type notices struct {
	noticed map[string]bool
	pending []notice
	told    map[string]int // by kind
	faults  int
}

type notice struct{ kind, text string }

// note keeps a notice, and reports whether it is new.
func (n *notices) note(kind, text string) bool {
	if n.noticed[text] || len(n.noticed) >= maxNoticed {
		return false
	}
	if n.noticed == nil {
		n.noticed, n.told = map[string]bool{}, map[string]int{}
	}
	n.noticed[text] = true
	n.pending = append(n.pending, notice{kind, text})
	return true
}

func (n *notices) notice(format string, args ...any) { n.note(format, fmt.Sprintf(format, args...)) }

// withdraw takes back a notice that has yet to be told.
func (n *notices) withdraw(text string) {
	n.pending = slices.DeleteFunc(n.pending, func(p notice) bool { return p.text == text })
}

// fail notes a fault of a file, if there is one, and reports whether there is.
func (n *notices) fail(err error) bool {
	if err != nil && n.note(gamefile.Kind(err), err.Error()) {
		n.faults++
	}
	return err != nil
}

// tell returns the pending notices. Beyond the first few of a kind, it gives one with their count.
func (n *notices) tell() (lines []string) {
	beyond := map[string]int{}
	var shown []notice
	for _, p := range n.pending {
		if n.told[p.kind]++; n.told[p.kind] < maxAlike || beyond[p.kind] == 0 {
			shown = append(shown, p)
		}
		if n.told[p.kind] >= maxAlike {
			beyond[p.kind]++
		}
	}
	for _, p := range slices.Backward(shown) {
		if more := beyond[p.kind] - 1; more > 0 {
			p.text += fmt.Sprintf(" (and %d more like it)", more)
		}
		delete(beyond, p.kind)
		lines = append(lines, p.text)
	}
	n.pending = nil
	slices.Reverse(lines)
	return lines
}

// Notices returns what has been found wrong or odd since the last call. Each thing is said once.
func (f *Folder) Notices() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tell()
}

// Faults counts the files, and the parts of files, that could not be read so far.
func (f *Folder) Faults() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.faults
}
