// Package textfile reads text as people and Windows save it: in UTF-8, or in UTF-16
// with a byte order mark, and with any line ending.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line that is read, in bytes.
const MaxLine = 16 << 20

// ErrLongLine reports a line over MaxLine.
var ErrLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

var bom = []byte("\ufeff")

var (
	errNUL   = errors.New("it holds a NUL character, as UTF-32 does, and UTF-16 without a byte order mark; save the file as UTF-8")
	errMixed = errors.New("it holds a byte that is not UTF-8, though other text in the file is; retype that character, and save the file as UTF-8")
)

// toUTF8 goes by a byte order mark, and otherwise changes nothing.
func toUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// wideText matches unmarked UTF-16 or UTF-32, so that such a file is refused as text and not taken for a packet.
var wideText = regexp.MustCompile(`^(\x00{0,3}[\t\n\r -~]\x00{1,3}){4}`)

func isWide(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(bytes.TrimPrefix(head, []byte{0, 0}), []byte("\xfe\xff")) || wideText.Match(head)
}

func isControl(c byte) bool { return c < ' ' && bytes.IndexByte([]byte("\t\n\f\r\x1a\x1b"), c) < 0 }

// IsText reports whether a file that starts with head is text.
func IsText(head []byte) bool {
	if isWide(head) {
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

// NewLines returns the lines of r.
func NewLines(r io.Reader) *Lines {
	l := &Lines{source: transform.NewReader(r, toUTF8())}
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
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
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
	l.line = bytes.TrimPrefix(l.scanner.Bytes(), bom)                                    // on any line, since files get joined
	if l.number <= 2 && (wideText.Match(l.line) || bytes.HasPrefix(l.line, []byte{0})) { // the first may be short
		return nil, errNUL
	}
	return l.line, nil
}

// Unread makes Next return the last line again.
func (l *Lines) Unread() { l.again = true }

// Number returns the number of the last line, from 1.
func (l *Lines) Number() int { return l.number }

// Decode returns a whole file as UTF-8 with LF line ends. One that is wholly
// Windows-1252, which Notepad and Excel call ANSI, is read too.
func Decode(b []byte) ([]byte, error) {
	marked := bytes.HasPrefix(b, bom)
	b, _, err := transform.Bytes(toUTF8(), b)
	if err == nil && !marked && !bytes.ContainsFunc(b, func(c rune) bool { return c >= utf8.RuneSelf && c != utf8.RuneError }) && !utf8.Valid(b) {
		b, err = charmap.Windows1252.NewDecoder().Bytes(b)
	}
	if err != nil {
		return nil, err
	}
	b = bytes.TrimSuffix(bytes.TrimPrefix(b, bom), []byte{0x1a})
	b = bytes.ReplaceAll(bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for i, line := range bytes.Split(b, []byte("\n")) {
		switch {
		case bytes.IndexByte(line, 0) >= 0:
			return nil, fmt.Errorf("line %d: %w", i+1, errNUL)
		case !utf8.Valid(line):
			return nil, fmt.Errorf("line %d: %w", i+1, errMixed)
		}
	}
	return b, nil
}
