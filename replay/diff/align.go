package diff

// lookahead is how far ahead each stream is searched for a place where they agree again.
const lookahead = 10_000

// peeker returns the key of the i-th element still to be compared, if there is one.
type peeker[K comparable] func(i int) (K, bool)

// aligner finds the nearest pair of positions at which two streams' keys agree,
// preferring equal ones. It looks one element further into each with every step.
type aligner[K comparable] struct {
	depth             int
	inWant, inGot     map[K]int // where each key first stands
	wantSize, gotSize int       // how many elements have been seen
}

// step reports whether there is an answer. If both streams have ended, that is their lengths.
func (a *aligner[K]) step(want, got peeker[K]) (i, j int, done bool) {
	if a.inWant == nil {
		a.inWant, a.inGot = map[K]int{}, map[K]int{}
	}
	d := a.depth
	a.depth++
	wantKey, hasWant := note(want, d, a.inWant, &a.wantSize)
	gotKey, hasGot := note(got, d, a.inGot, &a.gotSize)
	j, inGot := a.inGot[wantKey]
	i, inWant := a.inWant[gotKey]
	inGot, inWant = inGot && hasWant, inWant && hasGot
	switch {
	case inGot && inWant && wantKey == gotKey:
		return d, d, true
	case inGot && (!inWant || j <= i):
		return d, j, true
	case inWant:
		return i, d, true
	}
	return a.wantSize, a.gotSize, !hasWant && !hasGot
}

func note[K comparable](peek peeker[K], d int, first map[K]int, size *int) (key K, ok bool) {
	if *size < d {
		return key, false
	}
	key, ok = peek(d)
	if !ok {
		return key, false
	}
	*size++
	if _, seen := first[key]; !seen {
		first[key] = d
	}
	return key, true
}

// realign steps until there is an answer, and reports false if the lookahead runs out first.
func realign[K comparable](want, got peeker[K]) (i, j int, ok bool) {
	var a aligner[K]
	for !ok && a.depth <= lookahead {
		i, j, ok = a.step(want, got)
	}
	return i, j, ok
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
	if conn >= 1 && conn <= o.plain {
		return conn
	}
	if n, ok := o.byConn[conn]; ok {
		return n
	}
	o.count++
	if o.plain == o.count-1 && conn == o.count {
		o.plain++
		return conn
	}
	if o.byConn == nil || len(o.byConn) >= maxConns {
		o.byConn = map[int]int{}
	}
	o.byConn[conn] = o.count
	return o.count
}
