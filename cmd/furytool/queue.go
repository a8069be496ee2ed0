package main

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/furytool/furytool/replay/words"
)

const (
	maxQueued = 4 << 20 // bytes of log that wait for a slow terminal
	pipeChunk = 4 << 10 // a pipe takes this much whole or not at all, so what is left can be counted
	lastWords = 2 * time.Second
)

// lineQueue is a writer of whole lines that never blocks, so that a slow terminal
// cannot stall the protocol. Every line that it does not get out is counted.
type lineQueue struct {
	notices io.Writer // hears of lines that were dropped
	failed  func()    // hears of the first write that fails; it may be nil
	wake    chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	pending bytes.Buffer
	writing int // lines that have left pending, and are not yet written
	dropped int
	closed  bool
	err     error
}

// newLineQueue writes to w, and tells notices what it had to drop.
func newLineQueue(w, notices io.Writer, failed func()) *lineQueue {
	q := &lineQueue{notices: notices, failed: failed, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go q.run(w)
	return q
}

func countLines(b []byte) int { return bytes.Count(b, []byte("\n")) }

func (q *lineQueue) run(w io.Writer) {
	defer close(q.done)
	var chunk []byte
	for closed := false; len(chunk) > 0 || !closed; {
		if len(chunk) == 0 {
			<-q.wake
		}
		chunk, closed = q.take(chunk[:0])
		if len(chunk) == 0 {
			q.tellDropped()
			continue
		}
		n, err := w.Write(chunk)
		q.written(chunk[n:], err)
	}
}

// take appends the next few whole lines to chunk.
func (q *lineQueue) take(chunk []byte) ([]byte, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := q.pending.Bytes()
	n := bytes.LastIndexByte(all[:min(len(all), pipeChunk)], '\n') + 1
	if n == 0 {
		n = bytes.IndexByte(all, '\n') + 1
	}
	chunk = append(chunk, q.pending.Next(n)...)
	q.writing = countLines(chunk)
	return chunk, q.closed
}

func (q *lineQueue) written(rest []byte, err error) {
	q.mu.Lock()
	first := err != nil && q.err == nil
	q.writing = 0
	if err != nil {
		q.err = err
		q.dropped += countLines(rest) + countLines(q.pending.Bytes())
		q.pending.Reset()
	}
	q.mu.Unlock()
	// A log that nobody reads any more does not end the run.
	if first && q.failed != nil && !isClosedPipe(err) {
		q.failed()
	}
}

func (q *lineQueue) tellDropped() {
	q.mu.Lock()
	dropped := q.dropped
	if q.err != nil {
		dropped = 0 // close tells of them all at once
	}
	q.dropped -= dropped
	q.mu.Unlock()
	if dropped > 0 {
		fmt.Fprintf(q.notices, "furytool: %s of the log were dropped, because the output is too slow\n", words.Count(dropped, "line"))
	}
}

func (q *lineQueue) Write(p []byte) (int, error) {
	q.mu.Lock()
	if q.pending.Len() < maxQueued && q.err == nil {
		q.pending.Write(p)
	} else {
		q.dropped += countLines(p)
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

// close writes what is left, unless the output stays blocked. It returns the error of a write that failed.
func (q *lineQueue) close() error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.signal()
	select {
	case <-q.done:
	case <-time.After(lastWords):
	}
	q.mu.Lock()
	q.dropped += q.writing + countLines(q.pending.Bytes())
	q.pending.Reset()
	err, dropped := q.err, q.dropped
	q.mu.Unlock()
	q.tellDropped()
	if err == nil || isClosedPipe(err) {
		return nil
	}
	return fmt.Errorf("writing the log: %w; %s of it were lost", err, words.Count(dropped, "line"))
}
