package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/furytool/furytool/replay/gamefile"
	"github.com/furytool/furytool/replay/internal/textfile"
)

// Format is a kind of input.
type Format string

// The formats. All but Raw may be gzipped.
const (
	Auto    Format = ""
	Pcap    Format = "pcap"
	Pcapng  Format = "pcapng"
	Raw     Format = "raw"     // the whole file is one datagram
	Hex     Format = "hex"     // hex lines, dumps or literals
	Demo    Format = "demo"    // a .dem file of engine 1
	Records Format = "records" // JSON, which this package recognises but does not parse
)

// Options changes how input is read. The zero value is ready for use.
type Options struct {
	Format Format // overrides what the content suggests
	// Notice hears of what was skipped or is odd, in a sentence that names the file.
	Notice func(string)
	// Valid reports whether bytes are a whole packet. With it, hex that was
	// wrapped over several lines is told from hex with one packet a line.
	Valid func([]byte) bool
}

// source is one format's reader. It returns io.EOF only at a clean end.
type source interface {
	next(*Datagram) error
}

// Reader reads the datagrams of one file or folder, as a stream.
type Reader struct {
	name    string
	opts    Options
	format  Format
	source  source
	lines   *textfile.Lines
	frames  frameDecoder
	file    io.Closer
	stopped error
}

// Open reads a file, or a folder of raw datagram files in natural order.
func Open(path string, opts Options) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, plainError(path, err)
	}
	info, err := f.Stat()
	if err == nil && info.IsDir() {
		_ = f.Close()
		r := &Reader{name: path, opts: opts, format: Raw}
		if r.source, err = r.newFolder(); err != nil {
			return nil, plainError(path, err)
		}
		return r, nil
	}
	r, err := NewReader(f, path, opts)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	r.file = f
	return r, nil
}

// NewReader reads in, which errors and notices call name. Content decides the
// format, except that a name ending in .bin is always one raw datagram.
func NewReader(in io.Reader, name string, opts Options) (*Reader, error) {
	r := &Reader{name: name, opts: opts, format: opts.Format}
	if r.format == Auto && isRawName(name) {
		r.format = Raw
	}
	if err := r.start(in); err != nil {
		return nil, plainError(name, err)
	}
	return r, nil
}

func plainError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == name {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (r *Reader) start(in io.Reader) error {
	if r.format == Raw {
		r.source = &rawFile{in: in, name: r.name}
		return nil
	}
	buf, head, err := peek(in)
	if err == nil && bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) {
		var zr *gzip.Reader
		if zr, err = gzip.NewReader(buf); err != nil {
			return fmt.Errorf("offset 0: %w", gzipError(err))
		}
		buf, head, err = peek(gunzip{zr})
	}
	if err != nil {
		return fmt.Errorf("offset 0: %w", err)
	}
	if len(head) == 0 {
		return errors.New("offset 0: the input is empty")
	}
	if r.format == Auto {
		if r.format, err = sniff(head, r.name); err != nil {
			return fmt.Errorf("offset 0: %w", err)
		}
	}
	switch r.format {
	case Pcap:
		r.source = &pcapReader{r: r, in: byteStream{buf: buf}}
	case Pcapng:
		r.source = &pcapngReader{r: r, in: byteStream{buf: buf}}
	case Demo:
		r.source = &demoReader{r: r, in: byteStream{buf: buf}}
	case Raw:
		r.source = &rawFile{in: buf, name: r.name}
	case Hex, Records:
		return r.startText(textfile.NewLines(buf))
	default:
		return fmt.Errorf("%q is not a format: pcap, pcapng, raw, hex, demo or records", r.format)
	}
	return nil
}

// peek returns what one read yields, so that a pipe is not waited on for more.
func peek(in io.Reader) (*bufio.Reader, []byte, error) {
	const magicLen = 4
	buf := bufio.NewReaderSize(in, 256<<10)
	start, err := buf.Peek(magicLen)
	if err == nil && [magicLen]byte(start) == [magicLen]byte{} {
		_, err = buf.Peek(demoHeaderLen)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	head, err := buf.Peek(buf.Buffered())
	return buf, head, err
}

// gunzip keeps a cut gzip stream from passing for the end of its content.
type gunzip struct{ *gzip.Reader }

func (g gunzip) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzip stream is cut short")
	}
	return fmt.Errorf("the gzip stream is damaged: %w", err)
}

// foreign lists formats that users bring and that need converting.
var foreign = []struct{ magic, what, convert string }{
	{"GMBU", "a Microsoft Network Monitor (NetMon) capture", "editcap -F pcapng FILE out.pcapng"},
	{"RTSS", "a Microsoft Network Monitor (NetMon) capture", "editcap -F pcapng FILE out.pcapng"},
	{"snoop\x00", "a snoop capture", "editcap -F pcapng FILE out.pcapng"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -d FILE"},
	{"\x04\x22\x4d\x18", "compressed with lz4", "lz4 -d FILE"},
	{"\xfd7zXZ\x00", "compressed with xz", "xz -d FILE"},
	{"BZh", "compressed with bzip2", "bzip2 -d FILE"},
	{"\x1f\x8b\x08", "gzipped twice", "gzip -dc FILE > out.gz"},
	{"PK\x03\x04", "a zip archive", "unzip FILE (on Windows: tar -xf FILE)"},
	{"PK\x05\x06", "a zip archive", "unzip FILE (on Windows: tar -xf FILE)"},
	{"MSCF\x00\x00\x00\x00", "a cabinet archive", "expand FILE -F:* ."},
	{"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "7z x FILE"},
	{"Rar!\x1a\x07", "a RAR archive", "unrar x FILE"},
}

func sniff(head []byte, name string) (Format, error) {
	if _, ok := pcapMagic(head); ok {
		return Pcap, nil
	}
	if bytes.HasPrefix(head, []byte(sectionMagic)) && (len(head) < 12 || !textfile.IsText(head)) {
		return Pcapng, nil
	}
	if isDemo(head) {
		return Demo, nil
	}
	for _, f := range foreign {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return Auto, fmt.Errorf("this is %s, which is not read; convert it with: %s", f.what, strings.ReplaceAll(f.convert, "FILE", name))
		}
	}
	const tarMagicAt = 257
	if bytes.HasPrefix(head[min(len(head), tarMagicAt):], []byte("ustar")) {
		return Auto, fmt.Errorf("this is a tar archive, which is not read; unpack it with: tar -xf %s", name)
	}
	if gamefile.HasTag(head) {
		return Auto, fmt.Errorf("this is one of a game's packages, and holds no packets; see it with: furytool classes %s, or name a capture's actors with --packages", name)
	}
	if textfile.IsText(head) {
		return Hex, nil
	}
	// An event trace has no magic number, but names its logger's file in UTF-16.
	ext := strings.ToLower(filepath.Ext(strings.TrimSuffix(name, ".gz")))
	if ext == ".etl" || bytes.Contains(head[:min(len(head), 4096)], []byte(".\x00e\x00t\x00l\x00")) {
		return Auto, fmt.Errorf("this is a Windows event trace (ETL), which is not read; convert it with: pktmon etl2pcap %s (or etl2pcapng, for a netsh trace)", name)
	}
	if slices.Contains([]string{".txt", ".hex", ".log", ".json", ".jsonl"}, ext) && bytes.ContainsAny(head, "\r\n") {
		return Hex, nil // damaged text, which must not pass for a datagram
	}
	if slices.Contains([]string{".pcap", ".pcapng", ".cap"}, ext) {
		return Auto, fmt.Errorf("it starts with % x, as no pcap or pcapng does; a shell's > may have turned it into text (if it is one datagram, use --format raw)", head[:min(len(head), 4)])
	}
	if strings.HasPrefix(ext, ".dem") {
		return Auto, errors.New("it does not start as a demo of Unreal Tournament does, and no other kind is known (--format demo reads it as one anyway)")
	}
	return Raw, nil
}

// startText tells records from hex by the first line that holds anything.
func (r *Reader) startText(lines *textfile.Lines) error {
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("the text holds no packets, only blank lines and comments")
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", lines.Number(), err)
		}
		line = bytes.TrimSpace(line)
		if textfile.IsAside(line) {
			continue
		}
		lines.Unread()
		rest, isObject := bytes.CutPrefix(line, []byte("{"))
		rest = bytes.TrimSpace(rest)
		if r.opts.Format == Auto && isObject && (len(rest) == 0 || rest[0] == '"') {
			r.format = Records
		}
		if r.format == Records {
			r.lines = lines
			r.stopped = fmt.Errorf("%s: it holds records, not datagrams", r.name)
		} else {
			r.source = &textReader{r: r, lines: lines}
		}
		return nil
	}
}

// Format returns the input's format.
func (r *Reader) Format() Format { return r.format }

// Frames returns how many frames of a capture have been read, UDP or not.
func (r *Reader) Frames() int { return r.frames.count }

// NextLine returns the next line of an input whose format is [Records], in
// UTF-8 and valid until the next call, with its number. At the end it returns io.EOF.
func (r *Reader) NextLine() ([]byte, int, error) {
	if r.lines == nil {
		return nil, 0, io.EOF
	}
	line, err := r.lines.Next()
	return line, r.lines.Number(), err
}

// Next reads the next datagram into d, whose Data is valid until the next call.
// It returns io.EOF at a clean end, and otherwise an error that names the file,
// the place and the cause. Either is final.
func (r *Reader) Next(d *Datagram) error {
	if r.stopped != nil {
		return r.stopped
	}
	if r.frames.nextAggregated(d) {
		return nil
	}
	*d = Datagram{}
	err := r.source.next(d)
	if err == nil {
		return nil
	}
	r.frames.report(r.notice)
	r.stopped = err
	if !errors.Is(err, io.EOF) {
		r.stopped = plainError(r.name, err)
	}
	return r.stopped
}

// Close closes the file that [Open] opened.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

func (r *Reader) notice(text string) {
	if r.opts.Notice != nil {
		r.opts.Notice(r.name + ": " + text)
	}
}
