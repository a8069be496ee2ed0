package gamefile

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/anchore/go-lzo"
)

const (
	summaryPage = 1 << 10
	page        = 64 << 10
	maxCached   = 4 << 20 // bytes of one file
)

// method is a kind of compression, by its number in a summary.
type method int

const (
	unstated method = iota
	methodZlib
	methodLZO
	_
	methodLZX
)

// chunk is a run of the image that is stored compressed, in blocks that are packed alone.
type chunk struct {
	plainAt, plain   int64
	storedAt, packed int64
	blocks           []chunk // nil until its header has been read
}

// image is what a file unpacks to. It reads and unpacks a piece at a time, and keeps the latest.
type image struct {
	source   io.ReaderAt
	stored   int64 // the file's size
	size     int64
	pageSize int64
	method   method
	chunks   []chunk // by plainAt
	pieces   map[int64][]byte
	cached   int
}

func (m *image) forget() { m.pieces, m.cached = nil, 0 }

func (m *image) setChunks(how method, chunks []chunk) error {
	switch how {
	case methodZlib, methodLZO:
	case methodLZX:
		return errors.New("it is compressed with LZX, as for a console, and that is not read")
	default:
		return fmt.Errorf("compression method %d is unknown", how)
	}
	if m.chunks != nil {
		return errors.New("it is compressed twice")
	}
	slices.SortFunc(chunks, func(a, b chunk) int { return cmp.Compare(a.plainAt, b.plainAt) })
	var end, total int64
	for _, k := range chunks {
		switch {
		case k.storedAt < 0 || k.packed < 0 || k.storedAt+k.packed > m.stored:
			return fmt.Errorf("the file is cut or corrupt: a chunk of %d bytes at offset %d does not fit in its %d", k.packed, k.storedAt, m.stored)
		case k.plainAt < end || k.plain < 0 || k.plain > maxRatio*k.packed:
			return fmt.Errorf("the file is corrupt: a chunk of %d bytes claims to unpack to %d at offset %d", k.packed, k.plain, k.plainAt)
		}
		end = k.plainAt + k.plain
		total += k.plain
	}
	if total > maxRatio*m.stored {
		return fmt.Errorf("the file is corrupt: its %d bytes claim to unpack to %d", m.stored, total)
	}
	m.method, m.chunks = how, chunks
	m.size = end
	return nil
}

// unpackWhole takes the whole file for one chunk.
func (m *image) unpackWhole() error {
	whole := chunk{packed: m.stored}
	if err := m.readBlocks(&whole); err != nil {
		return err
	}
	for _, b := range whole.blocks {
		whole.plain += b.plain
	}
	m.forget()
	m.chunks, m.size = []chunk{whole}, whole.plain
	return nil
}

func (m *image) read(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || offset+n > m.stored {
		return nil, fmt.Errorf("the file is cut: it has %d bytes, and %d are needed", m.stored, offset+n)
	}
	b := make([]byte, n)
	got, err := m.source.ReadAt(b, offset)
	if got == len(b) {
		return b, nil
	}
	return nil, err
}

// readBlocks reads a chunk's header: the tag, the block size, two totals, and two sizes for each block.
func (m *image) readBlocks(k *chunk) error {
	const headerSize, pairSize, usualBlock = 16, 8, 0x20000
	word := func(b []byte, i int) int64 { return int64(binary.LittleEndian.Uint32(b[4*i:])) }
	head, err := m.read(k.storedAt, headerSize)
	if err != nil {
		return err
	}
	blockSize, total := word(head, 1), word(head, 3)
	if string(head[4:8]) == magic {
		blockSize = usualBlock
	}
	if string(head[:4]) != magic || blockSize < 1 || blockSize > maxBlock || total > maxRatio*k.packed {
		return fmt.Errorf("the file is corrupt: the chunk at file offset %d has no sound header", k.storedAt)
	}
	count := (total + blockSize - 1) / blockSize
	pairs, err := m.read(k.storedAt+headerSize, pairSize*count)
	if err != nil {
		return err
	}
	blocks := []chunk{}
	next := chunk{plainAt: k.plainAt, storedAt: k.storedAt + headerSize + pairSize*count}
	for i := range int(count) {
		next.packed, next.plain = word(pairs, 2*i), word(pairs, 2*i+1)
		if next.plain > blockSize || next.plain > maxRatio*next.packed || next.storedAt+next.packed > m.stored {
			return fmt.Errorf("the file is cut or corrupt: block %d of the chunk at file offset %d does not fit", i+1, k.storedAt)
		}
		blocks = append(blocks, next)
		next.plainAt += next.plain
		next.storedAt += next.packed
	}
	k.blocks = blocks
	return nil
}

// holding returns the run that holds offset, or nil.
func holding(runs []chunk, offset int64) *chunk {
	i := sort.Search(len(runs), func(i int) bool { return runs[i].plainAt+runs[i].plain > offset })
	if i == len(runs) || runs[i].plainAt > offset {
		return nil
	}
	return &runs[i]
}

// from returns some of the bytes from offset on: at least one, or an error.
func (m *image) from(offset int64) ([]byte, error) {
	plainEnd := m.stored
	if m.chunks != nil {
		plainEnd = min(plainEnd, m.chunks[0].plainAt)
	}
	if offset < plainEnd {
		start := offset - offset%m.pageSize
		return m.piece(start, offset, func() ([]byte, error) { return m.read(start, min(m.pageSize, plainEnd-start)) })
	}
	k := holding(m.chunks, offset)
	if k != nil && k.blocks == nil {
		if err := m.readBlocks(k); err != nil {
			return nil, err
		}
	}
	if k != nil {
		k = holding(k.blocks, offset)
	}
	if k == nil {
		return nil, errors.New("the file is cut or corrupt: nothing is stored for this offset")
	}
	return m.piece(k.plainAt, offset, func() ([]byte, error) { return m.unpack(k) })
}

// piece returns the bytes from offset of the piece that begins at start.
func (m *image) piece(start, offset int64, load func() ([]byte, error)) ([]byte, error) {
	b := m.pieces[start]
	if int64(len(b)) > offset-start {
		return b[offset-start:], nil
	}
	b, err := load()
	if err != nil {
		return nil, err
	}
	if m.pieces == nil || m.cached > maxCached {
		m.pieces, m.cached = map[int64][]byte{}, 0
	}
	m.pieces[start] = b
	m.cached += len(b)
	return b[offset-start:], nil
}

func (m *image) unpack(block *chunk) ([]byte, error) {
	packed, err := m.read(block.storedAt, block.packed)
	if err != nil {
		return nil, err
	}
	plain := make([]byte, block.plain)
	if m.method != methodLZO {
		err = inflate(packed, plain)
	}
	if m.method == methodLZO || m.method == unstated && err != nil {
		err = unLZO(packed, plain)
	}
	if err != nil {
		return nil, fmt.Errorf("the file is corrupt: the block at file offset %d does not unpack: %w", block.storedAt, err)
	}
	return plain, nil
}

func inflate(packed, plain []byte) error {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	if _, err = io.ReadFull(r, plain); err != nil {
		return err
	}
	// Reading on to the end checks the sum.
	_, err = io.ReadFull(r, make([]byte, 1))
	if !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("it is longer than its header says"))
	}
	return nil
}

func unLZO(packed, plain []byte) (err error) {
	defer func() {
		if recover() != nil { // the library indexes past its input on some corrupt blocks
			err = lzo.ErrDecompressionFailed
		}
	}()
	n, err := lzo.Decompress(packed, plain)
	if err == nil && n != len(plain) {
		err = errors.New("it is shorter than its header says")
	}
	return err
}
