package replay

import (
	"os"
	"runtime"
	"slices"
)

// Sizes of the read-ahead, chosen by benchmark.
const (
	prefetchFrom = 1 << 20 // bytes of input below which a goroutine is not worth it
	batchRecords = 512
	batchItems   = 4 * batchRecords
	batchBytes   = 128 << 10
	batches      = 4
)

// worthPrefetching reports whether the inputs are large files. A stream is never
// read ahead, so that each record is handled before the next read blocks.
func worthPrefetching(paths []string) bool {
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

// batch lends its records their memory, one after another. Handing a batch to
// the other core then costs a few runs of cache lines, and not a miss for each slice.
type batch struct {
	records [batchRecords]Record
	items   [batchItems]Item
	bytes   [batchBytes]byte
	n       int
	notices []string // due after the records
	err     error
}

// prefetcher decodes on a second core while the caller uses earlier records.
type prefetcher struct {
	full, empty chan *batch
	done        chan struct{}
	current     *batch
	at          int
}

func (p *prefetcher) next(r *Reader) (*Record, error) {
	if p.full == nil {
		p.start(r)
		p.current = <-p.full
	}
	for p.at == p.current.n {
		r.tell(p.current.notices)
		if p.current.notices = nil; p.current.err != nil {
			return nil, p.current.err
		}
		p.empty <- p.current
		p.current, p.at = <-p.full, 0
	}
	p.at++
	return &p.current.records[p.at-1], nil
}

func (p *prefetcher) start(r *Reader) {
	p.full, p.empty, p.done = make(chan *batch, batches), make(chan *batch, batches), make(chan struct{})
	for range batches {
		p.empty <- new(batch)
	}
	go func(empty <-chan *batch) {
		defer close(p.done)
		for b := range empty {
			b.fill(r)
			failed := b.err != nil
			if p.full <- b; failed {
				return
			}
		}
	}(p.empty)
}

func (b *batch) fill(r *Reader) {
	items, bytes := 0, 0
	// A record that outgrows what is left moves to the heap, and is the batch's last.
	for b.n = 0; b.n < len(b.records) && items < len(b.items) && bytes < len(b.bytes) && r.notices == nil; b.n++ {
		rec := &b.records[b.n]
		rec.Items, rec.store, rec.Spans = b.items[items:items], b.bytes[bytes:bytes], nil
		if b.err = r.read(rec); b.err != nil {
			break
		}
		items, bytes = items+len(rec.Items), bytes+len(rec.store)
		rec.Items = slices.Clip(rec.Items)
	}
	clear(b.records[b.n:])
	b.notices = r.takeNotices()
}

// stop returns once the goroutine has let go of the Reader.
func (p *prefetcher) stop() {
	if p.empty != nil {
		close(p.empty)
		<-p.done
		p.empty, p.current, p.at = nil, &batch{err: os.ErrClosed}, 0
	}
}
