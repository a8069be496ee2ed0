package main

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	maxQueued = 4 << 20 // bytes of log that wait for a slow terminal
	lastWords = 2 * time.Second
)

// lineQueue is a writer that never blocks, so that a slow terminal cannot stall
// the protocol. When it is full, it drops whole writes and counts them.
type lineQueue struct {
	mu      sync.Mutex
	pending bytes.Buffer
	dropped int
	closed  bool
	wake    chan struct{}
	done    chan struct{}
}

// newLineQueue writes to w, and tells notices what it had to drop.
func newLineQueue(w, notices io.Writer) *lineQueue {
	q := &lineQueue{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		var batch bytes.Buffer
		for closed := false; !closed; batch.Reset() {
			<-q.wake
			q.mu.Lock()
			dropped := q.dropped
			batch, q.pending, q.dropped, closed = q.pending, batch, 0, q.closed
			q.mu.Unlock()
			_, _ = batch.WriteTo(w) // a log that nobody reads does not end the run
			if dropped > 0 {
				fmt.Fprintf(notices, "furytool: %d lines of the log were dropped, because the output is too slow\n", dropped)
			}
		}
	}()
	return q
}

func (q *lineQueue) Write(p []byte) (int, error) {
	q.mu.Lock()
	if q.pending.Len() < maxQueued {
		q.pending.Write(p)
	} else {
		q.dropped++
	}
	q.mu.Unlock()
	q.signal()
	return len(p), nil
}

func (q *lineQueue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// close writes what is left, unless the output stays blocked.
func (q *lineQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
	select {
	case <-q.done:
	case <-time.After(lastWords):
	}
}
