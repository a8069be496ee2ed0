package replay

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// input is one open file, folder or stream.
type input struct {
	name     string
	file     io.Closer
	reader   *capture.Reader
	ahead    *prefetcher[capture.Datagram] // nil if it is not read ahead
	heard    notices                       // from reader, on the goroutine that reads it
	notice   func(string)
	datagram capture.Datagram
	isStream bool
	peeked   []capture.Datagram // that next has yet to return
	peekErr  error              // what came after them

	json    *record.JSONReader // nil unless it holds records
	stored  record.Record
	pending bool // stored has been read and not yet used
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// openInput starts on one path. valid says whether bytes are a whole packet.
func openInput(path string, opts *Options, valid func([]byte) bool, notice func(string)) (*input, error) {
	in := &input{name: displayName(path), notice: notice}
	err := in.start(path, opts, capture.Options{Format: opts.Format, Notice: in.heard.add, Valid: valid})
	in.heard.tell(notice)
	switch {
	case err != nil:
		in.close()
		return nil, err
	case in.reader.Format() == capture.Records:
		in.json = record.NewJSONReader(in.reader)
	case worthPrefetching(path):
		in.ahead = &prefetcher[capture.Datagram]{fill: in.fill, notice: notice}
	}
	return in, nil
}

func (in *input) start(path string, opts *Options, reading capture.Options) (err error) {
	source, size := opts.Stdin, int64(-1)
	if path != "-" || source == nil {
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			in.reader, err = capture.Open(path, reading)
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		in.file, source = f, f
		if info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	in.isStream = size < 0
	if opts.Wrap != nil {
		source = opts.Wrap(source, size)
	}
	in.reader, err = capture.NewReader(source, in.name, reading)
	return err
}

// close releases the input, and returns how many frames it had. in may be nil.
func (in *input) close() int {
	if in == nil {
		return 0
	}
	in.ahead.stop()
	if in.file != nil {
		_ = in.file.Close() // it was only read
	}
	if in.reader == nil {
		return 0
	}
	return in.reader.Frames()
}

// next returns the next datagram.
func (in *input) next() (*capture.Datagram, error) {
	switch {
	case len(in.peeked) > 0:
		d := &in.peeked[0]
		in.peeked = in.peeked[1:]
		return d, nil
	case in.peekErr != nil:
		return nil, in.peekErr
	}
	return in.read()
}

// peek yields up to limit datagrams, which next will then return again.
func (in *input) peek(limit int) iter.Seq[*capture.Datagram] {
	return func(yield func(*capture.Datagram) bool) {
		const maxBytes = 4 << 20
		for size := 0; len(in.peeked) < limit && size < maxBytes; {
			d, err := in.read()
			if in.peekErr = err; err != nil {
				return
			}
			in.peeked, size = append(in.peeked, detach(d)), size+len(d.Data)+len(d.Comment)
			if !yield(d) {
				return
			}
		}
	}
}

func (in *input) read() (*capture.Datagram, error) {
	if in.ahead != nil {
		return in.ahead.next()
	}
	err := in.reader.Next(&in.datagram)
	in.heard.tell(in.notice)
	return &in.datagram, err
}

// fill reads a batch. A datagram that outgrows what is left of it moves to the heap, and is its last.
func (in *input) fill(b *batch[capture.Datagram]) {
	used := 0
	for b.n = 0; b.n < len(b.values) && used < len(b.bytes) && in.heard == nil; b.n++ {
		d := &b.values[b.n]
		b.err = in.reader.Next(d)
		if b.err != nil {
			break
		}
		d.Data = append(b.bytes[used:used], d.Data...)
		used += len(d.Data) + len(d.Comment)
	}
	in.heard.tell(b.notices.add)
}

// atRecord puts the place of the last record before an error.
func (in *input) atRecord(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("%s: line %d: %w", in.name, in.json.Line(), err)
}
