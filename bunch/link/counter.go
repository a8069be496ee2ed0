package link

import "time"

// Unwrap returns the number nearest to near that leaves the remainder wire
// under bound. It turns a packet id or sequence into a count that never wraps.
func Unwrap(wire, near, bound int) int {
	d := wire - near
	if bound&(bound-1) == 0 {
		d &= bound - 1
	} else if d %= bound; d < 0 {
		d += bound
	}
	if d > bound/2 {
		d -= bound
	}
	return near + d
}

// Late and repeated opens are normal; these limits are our choice.
const (
	restartBehind = 32
	restartAfter  = time.Second
)

// Restarted reports whether an open of channel 0 comes from a client that has
// started again, and is no late copy. The open's packet has the id wire, the
// client's newest packet so far has the unwrapped id newest, and age has passed
// since its first open. A negative age means that times are unknown.
func Restarted(wire, newest, bound int, age time.Duration) bool {
	if age >= 0 && age < restartAfter {
		return false
	}
	// After half of the ids are used, a fresh id seems far ahead, not behind.
	d := Unwrap(wire, newest, bound) - newest
	return d < -restartBehind || d > restartBehind && wire < newest
}
