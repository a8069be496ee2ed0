package link

import "time"

// Late and repeated opens are normal; these limits are our choice.
const (
	restartBehind = 32
	restartAfter  = time.Second
	maxLinger     = 3 * time.Second // how long a copy of a packet may be under way
	waryTimeout   = 10 * time.Second
)

// restarted reports whether an open of channel 0 comes from a client that has
// started again, and is no late copy, as far as its id alone tells. The open's
// packet has the id wire, the client's newest packet so far has the unwrapped id
// newest, and age has passed since its first open. A negative age means that
// times are unknown. A [Conn] and an [Observer] apply this test and others.
func restarted(wire, newest, bound int, age time.Duration) bool {
	if age >= 0 && age < restartAfter {
		return false
	}
	// After half of the ids are used, a fresh id seems far ahead, not behind.
	d := Unwrap(wire, newest, bound) - newest
	return d < -restartBehind || d > restartBehind && wire < newest
}

// lifeline is the one rule for when a client's connection is over, and its next
// open starts another. A server and an onlooker feed it the same packets, and so agree.
type lifeline struct {
	timeout time.Duration

	alive    bool // a packet has come
	opened   bool
	acks     bool // the client has acked something
	over     bool
	newest   int
	plain    uint64 // which of the first 64 packets came without an open
	openID   int    // of the newest packet with an open
	began    time.Time
	openedAt time.Time // when that packet came
	heard    time.Time
}

// patience returns the silence that ends the connection.
func (l *lifeline) patience() time.Duration {
	if l.opened && !l.acks {
		return min(waryTimeout, l.timeout)
	}
	return l.timeout
}

func (l *lifeline) expired(now time.Time) bool {
	return l.alive && !now.IsZero() && !l.heard.IsZero() && now.Sub(l.heard) >= l.patience()
}

// restarts reports whether an open, in the packet whose id is wire, starts a new connection.
func (l *lifeline) restarts(now time.Time, wire, bound int) bool {
	if l.over || l.expired(now) {
		return true
	}
	if !l.alive {
		return false
	}
	if now.IsZero() || l.began.IsZero() {
		return restarted(wire, l.newest, bound, -1)
	}
	age := max(0, now.Sub(l.began))
	if age < restartAfter {
		return false
	}
	id := Unwrap(wire, l.newest, bound)
	usedOtherwise := l.plain&(1<<uint(id)) != 0
	tooLateForACopy := l.opened && id <= l.openID && id < l.newest && now.Sub(l.openedAt) >= maxLinger
	return usedOtherwise || tooLateForACopy || restarted(wire, l.newest, bound, age)
}

// hear takes one of the client's packets, by its unwrapped id.
func (l *lifeline) hear(now time.Time, id int, opens bool) {
	// A server knows nothing of what came before the first open, so that is forgotten.
	if !l.alive || opens && !l.opened {
		*l = lifeline{timeout: l.timeout, alive: true, opened: opens, over: l.over, newest: id, openID: id, began: now, openedAt: now}
	}
	// Most packets come within the second, and are spared the subtraction.
	if now.Unix() != l.heard.Unix() && l.expired(now) {
		l.over = true
	}
	l.heard = now
	l.newest = max(l.newest, id)
	switch {
	case !opens:
		l.plain |= 1 << uint(id)
	case id > l.openID:
		l.openID, l.openedAt = id, now
	}
}
