// Package track holds what stats and check both need to follow connections in bounded memory.
package track

import (
	"container/list"
	"maps"
	"slices"

	"github.com/furytool/furytool/bunch/link"
)

// MaxConns is how many connections a Table follows at once, unless told otherwise.
const MaxConns = 100_000

// Table holds a T for each connection, and forgets the longest idle when it is full.
type Table[T any] struct {
	Limit  int
	Forget func(conn int, state *T) // hears of each connection as it leaves the table

	byConn map[int]*entry[T]
	byUse  list.List
	recent [64]*entry[T]
}

type entry[T any] struct {
	conn  int
	state T
	place *list.Element
}

// Get returns the state of a connection, which starts as the zero T.
func (t *Table[T]) Get(conn int) *T {
	slot := &t.recent[uint(conn)%uint(len(t.recent))]
	e := *slot
	if e == nil || e.conn != conn {
		e = t.byConn[conn]
	}
	if e == nil {
		if t.byConn == nil {
			t.byConn = map[int]*entry[T]{}
		}
		if len(t.byConn) >= t.Limit {
			t.Remove(t.byUse.Back().Value.(*entry[T]).conn)
		}
		e = &entry[T]{conn: conn}
		e.place, t.byConn[conn] = t.byUse.PushFront(e), e
	}
	t.byUse.MoveToFront(e.place)
	*slot = e
	return &e.state
}

// Remove forgets a connection, if the table has it.
func (t *Table[T]) Remove(conn int) {
	if e := t.byConn[conn]; e != nil {
		delete(t.byConn, conn)
		t.byUse.Remove(e.place)
		t.recent[uint(conn)%uint(len(t.recent))] = nil
		t.Forget(conn, &e.state)
	}
}

// Clear forgets every connection, in order of number.
func (t *Table[T]) Clear() {
	for _, conn := range slices.Sorted(maps.Keys(t.byConn)) {
		t.Remove(conn)
	}
}

// IDs follows the packet ids of one sender.
type IDs struct {
	Packets       int
	First, Newest int // unwrapped
}

// Add counts a packet, and returns its id unwrapped.
func (c *IDs) Add(wire, bound int) int {
	id := wire
	if c.Packets == 0 {
		c.First, c.Newest = id, id
	} else {
		id = link.Unwrap(wire, c.Newest, bound)
	}
	c.Packets++
	c.First, c.Newest = min(c.First, id), max(c.Newest, id)
	return id
}

// Lost returns how many ids between the first and the newest never came.
func (c *IDs) Lost() int {
	if c.Packets == 0 {
		return 0
	}
	return max(0, c.Newest-c.First+1-c.Packets)
}
