package diff

// lookahead is how far ahead each stream is searched for a place where they agree again.
const lookahead = 10_000

// peeker returns the key of the i-th element still to be compared, if there is one.
type peeker[K comparable] func(i int) (K, bool)

// realign returns the nearest pair of positions at which the keys agree,
// preferring equal ones. If the streams end first, it returns their lengths. It
// reports false if the lookahead ran out.
func realign[K comparable](want, got peeker[K]) (i, j int, ok bool) {
	peek := [2]peeker[K]{want, got}
	seen := [2]map[K]int{{}, {}}
	var length [2]int
	for d := 0; d <= lookahead; d++ {
		var (
			keys [2]K
			has  [2]bool
		)
		for side := range peek {
			if length[side] < d {
				continue
			}
			if keys[side], has[side] = peek[side](d); has[side] {
				length[side]++
				if _, again := seen[side][keys[side]]; !again {
					seen[side][keys[side]] = d
				}
			}
		}
		j, inGot := seen[1][keys[0]]
		i, inWant := seen[0][keys[1]]
		switch inGot, inWant = inGot && has[0], inWant && has[1]; {
		case inGot && inWant && keys[0] == keys[1]:
			return d, d, true
		case inGot && (!inWant || j <= i):
			return d, j, true
		case inWant:
			return i, d, true
		case !has[0] && !has[1]:
			return length[0], length[1], true
		}
	}
	return length[0], length[1], false
}

// ordinals numbers connections in order of appearance.
type ordinals struct {
	byConn map[int]int
	count  int
	// While the numbers are 1, 2, 3 and so on, as they are unless filtered, no map is needed.
	plain int
}

func (o *ordinals) of(conn int) int {
	const maxConns = 100_000
	switch n, ok := o.byConn[conn]; {
	case conn >= 1 && conn <= o.plain:
		return conn
	case ok:
		return n
	}
	if o.count++; o.plain == o.count-1 && conn == o.count {
		o.plain++
		return conn
	}
	if o.byConn == nil || len(o.byConn) >= maxConns {
		o.byConn = map[int]int{}
	}
	o.byConn[conn] = o.count
	return o.count
}
