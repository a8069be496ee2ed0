// Package textfile reads text as people and Windows save it: UTF-8 or UTF-16,
// with or without a byte order mark, and with any line ending.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxLine is the longest line that is read, in bytes.
const MaxLine = 16 << 20

// ErrLongLine reports a line over MaxLine.
var ErrLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

var bom = []byte("\ufeff")

// wideEncoding returns the encoding of a file that starts with head, or nil
// for an 8-bit one. Without a mark, UTF-16 is known by its ASCII characters.
func wideEncoding(head []byte) encoding.Encoding {
	ascii := func(low int) bool {
		n := min(len(head), 16) &^ 1
		for i := 0; i < n; i += 2 {
			c := head[i+low]
			if head[i+1-low] != 0 || c > '~' || isControl(c) {
				return false
			}
		}
		return n >= 8
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), ascii(0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), ascii(1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func isControl(c byte) bool { return c < ' ' && bytes.IndexByte([]byte("\t\n\f\r\x1a\x1b"), c) < 0 }

// IsText reports whether a file that starts with head is text.
func IsText(head []byte) bool {
	if wideEncoding(head) != nil {
		return true
	}
	head = head[:min(len(head), 128)]
	controls := 0
	for i, c := range head {
		// A stray one further on is a fault in a text, to be reported by its line.
		if isControl(c) {
			controls++
			if i < 8 || controls > 2 {
				return false
			}
		}
	}
	// A comment may be in a Windows code page, but a few high bytes alone are a packet.
	return utf8.Valid(head) || len(head) >= 16 && head[0] < utf8.RuneSelf || bytes.HasPrefix(head, bom)
}

// IsAside reports whether a trimmed line is blank, a comment, or a chat program's code fence.
func IsAside(line []byte) bool {
	return len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("```"))
}

// Lines reads a text line by line, in UTF-8.
type Lines struct {
	scanner *bufio.Scanner
	source  io.Reader
	failed  bool // the source failed, so an unfinished last line is not whole
	afterCR bool
	again   bool
	line    []byte
	number  int
}

// NewLines returns the lines of r, which starts with head.
func NewLines(r io.Reader, head []byte) *Lines {
	enc := wideEncoding(head)
	if enc != nil {
		r = enc.NewDecoder().Reader(r)
	}
	l := &Lines{source: r}
	l.scanner = bufio.NewScanner(readerFunc(l.read))
	l.scanner.Buffer(make([]byte, 256<<10), MaxLine+1)
	l.scanner.Split(l.split)
	return l
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (l *Lines) read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	l.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (l *Lines) split(data []byte, atEOF bool) (int, []byte, error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	line := data[start:]
	end := bytes.IndexByte(line, '\n')
	if end >= 0 {
		line = line[:end]
	}
	cr := bytes.IndexByte(line, '\r')
	if cr >= 0 {
		l.afterCR = true
		return start + cr + 1, line[:cr], nil
	}
	switch {
	case end >= 0:
		l.afterCR = false
		return start + end + 1, line, nil
	case atEOF && !l.failed && len(line) > 0:
		return len(data), bytes.TrimSuffix(line, []byte{0x1a}), nil // DOS's end-of-file mark
	}
	return 0, nil, nil
}

// Next returns the next line, valid until the following call, or io.EOF.
func (l *Lines) Next() ([]byte, error) {
	if l.again {
		l.again = false
		return l.line, nil
	}
	if !l.scanner.Scan() {
		err := l.scanner.Err()
		if err == nil {
			return nil, io.EOF
		}
		l.number++
		if errors.Is(err, bufio.ErrTooLong) {
			err = ErrLongLine
		}
		return nil, err
	}
	l.number++
	l.line = bytes.TrimPrefix(l.scanner.Bytes(), bom) // on any line, since files get joined
	return l.line, nil
}

// Unread makes Next return the last line again.
func (l *Lines) Unread() { l.again = true }

// Number returns the number of the last line, from 1.
func (l *Lines) Number() int { return l.number }

// Decode returns a whole file as UTF-8 with LF line ends. What is neither
// UTF-8 nor UTF-16 is taken as Windows-1252, which Notepad and Excel call ANSI.
func Decode(b []byte) ([]byte, error) {
	enc := wideEncoding(b)
	if enc == nil && !utf8.Valid(b) {
		enc = charmap.Windows1252
	}
	if enc != nil {
		var err error
		b, err = enc.NewDecoder().Bytes(b)
		if err != nil {
			return nil, err
		}
	}
	b = bytes.TrimSuffix(bytes.TrimPrefix(b, bom), []byte{0x1a})
	return bytes.ReplaceAll(bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), nil
}
