package capture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
)

// byteStream hands out runs of a binary file and knows their offsets.
//
// The pcap and pcapng readers on top of it are our own because pcapgo's cut link
// type 276 down to 20, drop other interfaces' packets silently, end a cut file
// as a clean one, allocate whatever a length claims, and panic on some time
// resolutions.
type byteStream struct {
	buf     *bufio.Reader
	offset  int64
	scratch []byte
}

// atEnd reports whether the file ends cleanly here.
func (s *byteStream) atEnd() (bool, error) {
	if s.buf.Buffered() > 0 {
		return false, nil
	}
	_, err := s.buf.Peek(1)
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// take returns the next n bytes, valid until the next call. The caller has
// checked n against maxRecord.
func (s *byteStream) take(n int, what string) ([]byte, error) {
	var (
		b   []byte
		err error
	)
	if n <= s.buf.Size() {
		b, err = s.buf.Peek(n)
		if err == nil {
			_, err = s.buf.Discard(n)
		}
	} else {
		s.scratch = slices.Grow(s.scratch[:0], n)
		var got int
		got, err = io.ReadFull(s.buf, s.scratch[:n])
		b = s.scratch[:got]
	}
	if err == nil {
		s.offset += int64(n)
		return b, nil
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file is cut short: %s needs %d bytes, and %d are left", what, n, len(b))
	}
	return nil, err
}

func atOffset(offset int64, err error) error { return fmt.Errorf("offset %d: %w", offset, err) }

func overLimit(what string, n uint32) error {
	return fmt.Errorf("%s claims %d bytes, over the limit of %d MiB: the file is damaged here", what, n, maxRecord>>20)
}

var errZeros = errors.New("zeros stand where a packet should start, as when the capturing program was killed or the disk filled")
