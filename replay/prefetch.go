package replay

import (
	"os"
	"runtime"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/record"
)

// A large capture passes through three goroutines: one reads datagrams, one
// decodes them, and the caller's uses the records. With only two, the decoding
// one would have most of the work. Actors' fields are read by the decoding one
// while it is ahead, and otherwise by the caller's.

// Sizes of the read-ahead, chosen by benchmark.
const (
	prefetchFrom = 1 << 20 // bytes of input below which a goroutine is not worth it
	batchSize    = 256
	batchItems   = 4 * batchSize
	batchBytes   = 64 << 10
	batchValues  = 16 * batchSize
	batches      = 4
	minFieldBits = 8 // that most fields take, to guess how many values some payloads hold
)

// worthPrefetching reports whether the inputs are large files. A stream is never
// read ahead, so that each record is handled before the next read blocks.
func worthPrefetching(paths ...string) bool {
	var size int64
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || path == "-" || !info.Mode().IsRegular() {
			return false
		}
		size += info.Size()
	}
	return size >= prefetchFrom && runtime.GOMAXPROCS(0) > 1
}

// notices are sentences for Options.Notice that have yet to be passed on.
type notices []string

func (n *notices) add(text string) { *n = append(*n, text) }

func (n *notices) tell(to func(string)) {
	for _, text := range *n {
		if to != nil {
			to(text)
		}
	}
	*n = nil
}

// batch lends its values their memory, one after another. Handing a batch to
// another core then costs a few runs of cache lines, and not a miss for each slice.
type batch[T any] struct {
	values  [batchSize]T
	items   []record.Item
	store   actor.Store
	bodies  bodies
	bytes   [batchBytes]byte
	n       int
	notices notices // due after the values
	err     error
}

// prefetcher fills batches on another core while the caller uses earlier ones.
type prefetcher[T any] struct {
	fill        func(*batch[T])
	notice      func(string)
	full, empty chan *batch[T]
	done        chan struct{}
	current     *batch[T]
	at          int
}

func (p *prefetcher[T]) next() (*T, error) {
	if p.current == nil {
		p.start()
		p.take()
	}
	for p.at == p.current.n {
		p.current.notices.tell(p.notice)
		if p.current.err != nil {
			return nil, p.current.err
		}
		p.empty <- p.current
		p.take()
	}
	p.at++
	return &p.current.values[p.at-1], nil
}

func (p *prefetcher[T]) take() {
	p.current, p.at = <-p.full, 0
	p.current.bodies.read()
}

func (p *prefetcher[T]) start() {
	p.full, p.empty, p.done = make(chan *batch[T], batches), make(chan *batch[T], batches), make(chan struct{})
	for range batches {
		p.empty <- new(batch[T])
	}
	go func(empty <-chan *batch[T]) {
		defer close(p.done)
		for b := range empty {
			p.fill(b)
			if len(p.full) > 0 {
				b.bodies.read()
			}
			clear(b.values[b.n:])
			failed := b.err != nil
			p.full <- b
			if failed {
				return
			}
		}
	}(p.empty)
}

// stop returns once the goroutine has let go of what it reads. p may be nil.
func (p *prefetcher[T]) stop() {
	if p != nil && p.empty != nil {
		close(p.empty)
		<-p.done
		p.empty = nil
		p.current = &batch[T]{err: os.ErrClosed}
		p.at = 0
	}
}
