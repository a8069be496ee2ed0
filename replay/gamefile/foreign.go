package gamefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// ErrNotPackage is the cause for a file that does not start as a package does, and is not known as anything else.
var ErrNotPackage = errors.New("it does not start as a package does; it may be encrypted")

// The causes for files that hold packages, and are not read.
var (
	ErrCompressed = errors.New("it is a compressed download, and not a package; unpack it with the game's own tool: ucc decompress FILE")
	ErrInstaller  = errors.New("it is an installer, and not a package; open it with the game's Setup program, which unpacks it into the install folder")
)

// HasTag reports whether a file starts as a package does, of either byte order.
func HasTag(head []byte) bool {
	return isTag(head) || bytes.HasPrefix(head, []byte(bigEndianMagic))
}

func isTag(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(killingFloorMagic))
}

// identify says what a file is that does not start with a package's tag.
func identify(r io.ReaderAt, size int64) error {
	const (
		uzTag                 = 1234
		uzBlock               = 32 << 10 // the most that a block of a .uz2 unpacks to
		umodMagic, umodEnding = 0x9fe3c5a3, 20
	)
	var head [10]byte
	var tail [umodEnding]byte
	// What cannot be read stays zero, which matches nothing.
	_, _ = r.ReadAt(head[:], 0)
	_, _ = r.ReadAt(tail[:], max(0, size-umodEnding))
	word := binary.LittleEndian.Uint32
	first, plain := word(head[:]), word(head[4:])
	isZlib := head[8] == 0x78 && binary.BigEndian.Uint16(head[8:])%31 == 0
	switch {
	case bytes.HasPrefix(head[:], []byte(bigEndianMagic)):
		return errors.New("it is a big-endian package, made for a console, and those are not read")
	case first == uzTag, isZlib && int64(first) <= size && plain > 0 && plain <= uzBlock:
		return ErrCompressed
	case word(tail[:]) == umodMagic:
		return ErrInstaller
	}
	return ErrNotPackage
}
