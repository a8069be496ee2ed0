package host

import (
	"container/heap"
	"errors"
	"time"
)

// MaxTimers bounds the timers that handlers have running.
const MaxTimers = 1 << 16

// Timer is something that a host will do later.
type Timer struct {
	at     time.Time
	run    func()
	place  int // in the heap, from 1; 0 if it is not there
	serial int // keeps timers of one time in order

	host   *Host // nil for the host's own
	client *Client
}

// After calls f on the host's loop once d has passed. If c is not nil, the timer ends with that client.
func (h *Host) After(d time.Duration, c *Client, f func()) (*Timer, error) {
	switch {
	case h.running >= MaxTimers:
		return nil, errors.New("there are too many timers: the limit is 65,536")
	case c != nil && c.left:
		return new(Timer), nil
	}
	h.stamp++
	t := &Timer{host: h, client: c, serial: h.stamp}
	t.run = func() {
		t.Stop()
		f()
	}
	h.running++
	if c != nil {
		if c.timers == nil {
			c.timers = map[*Timer]bool{}
		}
		c.timers[t] = true
	}
	h.timers.set(t, h.now.Add(d))
	return t, nil
}

// Stop cancels the timer, unless it has fired. t may be nil.
func (t *Timer) Stop() {
	if t == nil || t.host == nil {
		return
	}
	t.host.timers.remove(t)
	t.host.running--
	t.host = nil
	if t.client != nil {
		delete(t.client.timers, t)
	}
}

func (c *Client) stopTimers() {
	c.left = true
	for t := range c.timers {
		t.Stop()
	}
}

// timers is a heap, with the next that is due on top.
type timers []*Timer

func (q *timers) set(t *Timer, at time.Time) {
	t.at = at
	if t.place == 0 {
		heap.Push(q, t)
	} else {
		heap.Fix(q, t.place-1)
	}
}

func (q *timers) remove(t *Timer) {
	if t.place != 0 {
		heap.Remove(q, t.place-1)
	}
}

func (q timers) Len() int { return len(q) }

func (q timers) Less(i, j int) bool {
	if q[i].at.Equal(q[j].at) {
		return q[i].serial < q[j].serial
	}
	return q[i].at.Before(q[j].at)
}

func (q timers) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i+1, j+1
}

func (q *timers) Push(x any) {
	*q = append(*q, x.(*Timer))
	x.(*Timer).place = len(*q)
}

func (q *timers) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	(*q)[last] = nil
	*q = (*q)[:last]
	t.place = 0
	return t
}
