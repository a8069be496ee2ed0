// Package gamefile reads the package files of Unreal Engine 1, 2 and 3 games:
// their summaries, their tables of names, imports and exports, and the parts of
// objects that say what is replicated.
//
// It reads only what is asked for, keeps no file open, and never parses
// bytecode. No count or size in a file is trusted. docs/packages.md gives the
// format and its evidence.
package gamefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The tags that a package starts with.
const (
	magic             = "\xc1\x83\x2a\x9e"
	killingFloorMagic = "\xc2\x83\x2a\x9e"
	bigEndianMagic    = "\x9e\x2a\x83\xc1"
)

// The limits of what is read. All are our choice.
const (
	oldestVersion  = 60
	newestVersion  = 910
	maxEntries     = 1 << 22 // of one table
	maxGenerations = 1 << 12
	maxString      = 1 << 16
	maxBlock       = 16 << 20 // bytes, unpacked
	maxRatio       = 1100     // of unpacked to packed bytes; zlib reaches 1032
	maxOuters      = 64
	maxNumbered    = 64 << 20 // bytes of the names in one table that end in a number
	maxName        = 1 << 10  // characters; real names have fewer than 100
)

// Error says where and why a file could not be read.
type Error struct {
	Path   string
	Offset int64 // in a compressed file, past the summary, in what it unpacks to
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: offset %d: %v", e.Path, e.Offset, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// cause is an error, with what it shares with others of its kind.
type cause struct {
	error
	format string
}

func (c *cause) Unwrap() error { return errors.Unwrap(c.error) }

// Kind returns a text that like errors share, whatever their files and numbers.
func Kind(err error) string {
	if c, ok := errors.AsType[*cause](err); ok {
		return c.format
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// File is a package whose summary has been read. It is not safe for concurrent use.
type File struct {
	Path string
	Name string // the file's, without its extension
	Size int64
	Build
	Flags uint32
	ID    string // as USES gives it
	// Names, Imports and Exports count the entries of the tables.
	Names, Imports, Exports int
	Generations             []Generation // oldest first; never empty

	offsets struct{ names, imports, exports int64 }
	quirks  quirks
	image   image
	tables  *Tables
	fault   error // of the tables
}

// Generation is the size that a package had at one time.
type Generation struct {
	Names   int
	Objects int // that have a number on the wire
}

// Cooked reports whether the file has been through the cooker, which drops and adds exports.
func (f *File) Cooked() bool { return f.Engine() == 3 && f.Flags&8 != 0 }

// ServerOnly reports whether clients are not meant to have the file.
func (f *File) ServerOnly() bool { return f.Flags&4 != 0 }

// AllowsDownload reports whether a server may send the file to a client that lacks it.
func (f *File) AllowsDownload() bool { return f.Flags&1 != 0 && !f.ServerOnly() }

// Open reads the summary of the file at path.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return New(diskFile(path), info.Size(), path)
}

// diskFile opens its file for each read, since an install has more files than a process may hold open.
type diskFile string

func (d diskFile) ReadAt(p []byte, offset int64) (int, error) {
	f, err := os.Open(string(d))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.ReadAt(p, offset)
}

// New reads the summary of a package of that size from r. path gives it its name.
func New(r io.ReaderAt, size int64, path string) (*File, error) {
	base := filepath.Base(path)
	f := &File{Path: path, Name: strings.TrimSuffix(base, filepath.Ext(base)), Size: size}
	f.image = image{source: r, stored: size, size: size, pageSize: summaryPage}
	c := f.cursor(0, size)
	head := bytes.Clone(c.take(int(min(8, size))))
	switch {
	case c.err != nil:
		return nil, c.err
	case !isTag(head):
		return nil, &Error{path, 0, identify(r, size)}
	}
	if second := string(head[len(magic):]); second == magic || second == "\x00\x00\x02\x00" || second == "\x00\x00\x01\x00" {
		if err := f.image.unpackWhole(); err != nil {
			return nil, &Error{path, 0, err}
		}
	}
	err := f.readSummary()
	f.image.forget()
	f.image.pageSize = page
	if err != nil {
		return nil, err
	}
	return f, nil
}

// As returns the file as the package of another name, as a copy in a game's cache is.
func (f *File) As(name string) *File {
	other := *f
	other.Name, other.tables = name, nil
	other.image.forget()
	return &other
}

func (f *File) readSummary() error {
	c := f.cursor(0, f.image.size)
	if !isTag(c.take(len(magic))) {
		c.failf("what it unpacks to is not a package")
	}
	f.Version = c.u16()
	f.Licensee = c.u16()
	f.quirks = builds[f.Build]
	if c.err == nil && (f.Version < oldestVersion || f.Version > newestVersion) {
		return &Error{f.Path, 4, fmt.Errorf("version %d is unknown; %d to %d are read", f.Version, oldestVersion, newestVersion)}
	}
	c.skipFrom(249, 4)
	if f.Version >= 269 {
		c.str()
	}
	f.Flags = c.u32()
	tablesAt := c.offset
	f.Names, f.offsets.names = c.table()
	f.Exports, f.offsets.exports = c.table()
	f.Imports, f.offsets.imports = c.table()
	c.skipFrom(415, 4)
	c.skipFrom(623, 12)
	c.skipFrom(584, 4)
	if f.Version < 68 {
		f.readHeritage(c)
	} else {
		f.readGenerations(c)
	}
	c.skipFrom(245, 4)
	c.skipFrom(277, 4)
	if f.Version >= 334 {
		f.readChunks(c)
	}
	if len(f.Generations) == 0 {
		f.Generations = []Generation{{f.Names, f.Exports}}
	}
	if c.err != nil {
		return c.err
	}
	return f.checkTables(tablesAt)
}

// readHeritage reads the list of ids that stood in place of generations.
func (f *File) readHeritage(c *cursor) {
	count, offset := c.table()
	if count == 0 || c.err != nil {
		return
	}
	last := f.cursor(offset+16*int64(count-1), f.image.size)
	f.ID = last.id()
	c.err = last.err
}

func (f *File) readGenerations(c *cursor) {
	f.ID = c.id()
	for range c.bounded(c.i32(), maxGenerations, "generations") {
		var g Generation
		objects := c.i32()
		g.Names = c.bounded(c.i32(), maxEntries, "names in a generation")
		if f.Version >= 322 {
			objects = c.i32() // its exports then number nothing
		}
		g.Objects = c.bounded(objects, maxEntries, "objects in a generation")
		if n := len(f.Generations); n > 0 && g.Objects < f.Generations[n-1].Objects {
			c.failf("the file is corrupt: generation %d has %d objects, fewer than the %d of the one before it", n+1, g.Objects, f.Generations[n-1].Objects)
		}
		f.Generations = append(f.Generations, g)
	}
}

func (f *File) readChunks(c *cursor) {
	method := method(c.i32())
	var chunks []chunk
	for n := c.count(c.i32(), 16, "chunks"); n > 0 && c.err == nil; n-- {
		k := chunk{plainAt: int64(c.i32()), plain: int64(c.i32()), storedAt: int64(c.i32()), packed: int64(c.i32())}
		chunks = append(chunks, k)
	}
	if len(chunks) == 0 || c.err != nil {
		return
	}
	if err := f.image.setChunks(method, chunks); err != nil {
		c.failf("%w", err)
	}
}

// checkTables finds a file that is cut, or whose summary is nonsense, before any table is read.
func (f *File) checkTables(at int64) error {
	const smallestEntry = 4
	for _, t := range []struct {
		what   string
		count  int
		offset int64
	}{{"names", f.Names, f.offsets.names}, {"exports", f.Exports, f.offsets.exports}, {"imports", f.Imports, f.offsets.imports}} {
		if t.count > 0 && (t.offset < 0 || t.offset+smallestEntry*int64(t.count) > f.image.size) {
			return &Error{f.Path, at, fmt.Errorf("the file is cut or corrupt: %d %s at offset %d do not fit in its %d bytes", t.count, t.what, t.offset, f.image.size)}
		}
	}
	return nil
}
