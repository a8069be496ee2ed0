package link

// Unwrap returns the number nearest to near that leaves the remainder wire
// under bound. It turns a packet id or sequence into a count that never wraps.
func Unwrap(wire, near, bound int) int {
	d := wire - near
	if bound&(bound-1) == 0 {
		d &= bound - 1
	} else {
		d = (d%bound + bound) % bound
	}
	if d > bound/2 {
		d -= bound
	}
	return near + d
}

// remembered is how many of the latest ids a Counter tells apart from repeats.
const remembered = 1024

// Counter follows the packet ids of one sender. The zero value has seen none.
type Counter struct {
	started       bool
	first, newest int
	seen          [remembered / 64]uint64
}

// Count is what a [Counter] makes of one id.
type Count struct {
	ID int // unwrapped
	// Skipped is the change in how many ids are missing: those that this one
	// passes over, or -1 if it was missing itself.
	Skipped int
	Late    bool // a higher id came first
	Repeat  bool // it came before, or is too old to tell
}

// Started reports whether an id has been added.
func (c *Counter) Started() bool { return c.started }

// Unwrap returns the id that wire stands for. No packet is late by a quarter
// of all ids, so one that seems to be comes after a long gap instead.
func (c *Counter) Unwrap(wire, bound int) int {
	if !c.started {
		return wire
	}
	id := Unwrap(wire, c.newest, bound)
	if id < c.newest-max(bound/4, min(bound/2, remembered)) {
		return id + bound
	}
	return id
}

// Add counts the packet whose id on the wire is wire.
func (c *Counter) Add(wire, bound int) Count {
	count := Count{ID: c.Unwrap(wire, bound)}
	id := count.ID
	switch {
	case !c.started:
		c.started = true
		c.first, c.newest = id, id
	case id > c.newest:
		count.Skipped = id - c.newest - 1
		for old := max(c.newest+1, id-remembered); old < id; old++ {
			word, mask := c.bit(old)
			*word &^= mask
		}
		c.newest = id
	case c.has(id):
		return Count{ID: id, Late: id < c.newest, Repeat: true}
	case id < c.first:
		count.Late = true
		count.Skipped = c.first - id - 1
		c.first = id
	default:
		count.Late = true
		count.Skipped = -1
	}
	word, mask := c.bit(id)
	*word |= mask
	return count
}

// has reports whether the unwrapped id came, or is too old to tell.
func (c *Counter) has(id int) bool {
	if !c.started || id > c.newest {
		return false
	}
	word, mask := c.bit(id)
	return id <= c.newest-remembered || *word&mask != 0
}

func (c *Counter) bit(id int) (word *uint64, mask uint64) {
	return &c.seen[id&(remembered-1)/64], 1 << (id & 63)
}
