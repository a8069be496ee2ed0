// Package channels holds a little state for each channel of a connection.
package channels

import (
	"iter"
	"slices"
)

// Table holds a T for each channel that has been used. It takes two bytes more
// for each, where a map would take several times a small T. The zero value is empty.
type Table[T any] struct {
	numbers []uint16 // in order
	states  []T
}

func (t *Table[T]) index(channel int) (int, bool) {
	// Channels are mostly used from 0 or 1 up, without holes.
	if len(t.numbers) > 0 {
		if i := channel - int(t.numbers[0]); uint(i) < uint(len(t.numbers)) && int(t.numbers[i]) == channel {
			return i, true
		}
	}
	return slices.BinarySearch(t.numbers, uint16(channel))
}

// Find returns a channel's state, or nil. It is valid until the next [Table.Get].
func (t *Table[T]) Find(channel int) *T {
	i, found := t.index(channel)
	if !found {
		return nil
	}
	return &t.states[i]
}

// Get is [Table.Find], adding a zero state if there is none. It reports whether there was one.
func (t *Table[T]) Get(channel int) (*T, bool) {
	i, found := t.index(channel)
	if !found {
		var zero T
		t.numbers = slices.Insert(t.numbers, i, uint16(channel))
		t.states = slices.Insert(t.states, i, zero)
	}
	return &t.states[i], found
}

// All yields each channel and its state, in order.
func (t *Table[T]) All() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for i, number := range t.numbers {
			if !yield(int(number), &t.states[i]) {
				return
			}
		}
	}
}
