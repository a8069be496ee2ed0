package replay

import (
	"cmp"
	"maps"
	"slices"
)

// Table holds a T for each connection, by its number. When it is full, it
// forgets the quarter that has been idle longest. Set its fields before first use.
type Table[T any] struct {
	Limit  int                      // 0 means [DefaultMaxConns]
	Forget func(conn int, state *T) // hears of each connection as it leaves the table

	byConn map[int]*entry[T]
	recent [64]*entry[T]
	uses   int
}

type entry[T any] struct {
	conn, used int
	state      T
}

func (t *Table[T]) slot(conn int) **entry[T] { return &t.recent[uint(conn)%uint(len(t.recent))] }

func (t *Table[T]) lookUp(conn int) *entry[T] {
	if e := *t.slot(conn); e != nil && e.conn == conn {
		return e
	}
	return t.byConn[conn]
}

// Get returns the state of a connection, which starts as the zero T.
func (t *Table[T]) Get(conn int) *T {
	e := t.lookUp(conn)
	if e == nil {
		e = t.add(conn)
	}
	t.uses++
	e.used = t.uses
	*t.slot(conn) = e
	return &e.state
}

// Find returns the state of a connection, or nil if the table lacks it.
func (t *Table[T]) Find(conn int) *T {
	e := t.lookUp(conn)
	if e == nil {
		return nil
	}
	return &e.state
}

func (t *Table[T]) add(conn int) *entry[T] {
	if t.byConn == nil {
		t.byConn = map[int]*entry[T]{}
	}
	if len(t.byConn) >= cmp.Or(t.Limit, DefaultMaxConns) {
		idle := slices.SortedFunc(maps.Values(t.byConn), func(a, b *entry[T]) int { return a.used - b.used })
		for _, e := range idle[:max(1, len(idle)/4)] {
			t.Remove(e.conn)
		}
	}
	t.byConn[conn] = &entry[T]{conn: conn}
	return t.byConn[conn]
}

// Remove forgets a connection, if the table has it.
func (t *Table[T]) Remove(conn int) {
	e := t.byConn[conn]
	if e == nil {
		return
	}
	delete(t.byConn, conn)
	*t.slot(conn) = nil
	if t.Forget != nil {
		t.Forget(conn, &e.state)
	}
}

// Clear forgets every connection, in order of number.
func (t *Table[T]) Clear() {
	for _, conn := range slices.Sorted(maps.Keys(t.byConn)) {
		t.Remove(conn)
	}
}
