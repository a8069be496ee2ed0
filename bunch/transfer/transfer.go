// Package transfer reads and writes the payloads of a file channel.
//
// A client opens the channel with the id of a package. The server answers with the file's
// bytes in reliable bunches, and closes the channel with the last. That is how Unreal
// Tournament does it; for other games it is not known.
package transfer

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
)

// ID returns the id that a client's open asks for, as USES spells it. It is "" if the payload is no id.
func ID(open *bunch.Bunch) string {
	const wordBits, fewest, most = 32, 4, 5 // Fury's ids have five words
	if open.Bits%wordBits != 0 || open.Bits < fewest*wordBits || open.Bits > most*wordBits {
		return ""
	}
	var id strings.Builder
	for word := range slices.Chunk(open.Data[:open.Bits/8], wordBits/8) {
		fmt.Fprintf(&id, "%08X", binary.LittleEndian.Uint32(word))
	}
	return id.String()
}

// File is a file to be sent.
type File struct {
	Name string
	Size int64
	Body io.ReadCloser
}

// Sender cuts a file into bunches.
type Sender struct {
	*File
	Channel int
	Sent    int64 // bytes
	buf     []byte
}

// Next returns the next bunch, which is valid until the following call. The last one closes the channel.
func (s *Sender) Next(l *bunch.Layout) (bunch.Bunch, error) {
	n := int(min(int64(l.MaxPayload()/8), s.Size-s.Sent))
	s.buf = slices.Grow(s.buf[:0], n)[:n]
	if _, err := io.ReadFull(s.Body, s.buf); err != nil {
		return bunch.Bunch{}, fmt.Errorf("%s: offset %d: %w", s.Name, s.Sent, err)
	}
	s.Sent += int64(n)
	return bunch.Bunch{Channel: s.Channel, Type: bunch.File, Reliable: true, Close: s.Sent == s.Size, Bits: 8 * n, Data: s.buf}, nil
}

// Refusal returns the bunch that ends a file channel early.
func Refusal(channel int) bunch.Bunch {
	return bunch.Bunch{Channel: channel, Type: bunch.File, Reliable: true, Close: true}
}
