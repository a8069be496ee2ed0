package replay

import (
	"io"
	"slices"

	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

// Options changes how inputs are read. The zero value is ready for use.
type Options struct {
	// Profile is the game's. If it is nil, records are read by the built-in profile that they
	// name, and other inputs by the one that the packages or the first HELLO point to.
	Profile *profile.Profile
	// Packages are the game's folders or files, for a profile that is not given.
	Packages []string
	Format   capture.Format
	Port     int   // take only the flows that use this port
	Ports    []int // or one of these
	All      bool  // take every UDP flow
	Trace    bool  // fill in each record's Spans
	// Stored yields records from JSON as they were stored. Otherwise they are
	// encoded, and decoded afresh.
	Stored bool
	Stdin  io.Reader // what the path "-" reads
	// Notice hears of what was skipped or is odd. It is called from Open and Next.
	Notice func(string)
	// Advise may return what to do about a problem, in the caller's own terms. That ends its notice or error.
	Advise func(Problem) string
	// Wrap may watch the reading of each file, from another goroutine. size is
	// negative for a stream, whose reads are made from Next and may block.
	Wrap func(in io.Reader, size int64) io.Reader
}

func (o *Options) ports() []int {
	return slices.DeleteFunc(append([]int{o.Port}, o.Ports...), func(port int) bool { return port == 0 })
}

// Problem is something about a whole input that its user can cure.
type Problem struct {
	Kind    ProblemKind
	Port    int    // of the busiest flow, for NoFlow
	Profile string // a built-in that reads what the one in use cannot, if there is one
}

// ProblemKind says what a [Problem] is.
type ProblemKind uint8

// The kinds of problem.
const (
	NoFlow       ProblemKind = iota + 1 // no UDP flow is the game's
	OtherFlows                          // some were skipped
	CutPackets                          // the snap length was too short
	WrongProfile                        // packets could not be read
	OtherProfile                        // records name a profile that is not in use
	NoSenders                           // nothing says which end sent what
	NoOpens                             // the capture lacks the start, and with it classes or the order of packages
	Doubtful                            // some actor bunches do not fit the schema
)
