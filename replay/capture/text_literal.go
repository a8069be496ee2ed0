package capture

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// literals reads byte arrays and strings as C, C#, Go and Python write them.
// It is a tokenizer and no parser: each innermost list of numbers is a packet,
// and so is each run of adjacent strings.
type literals struct {
	data      []byte
	started   bool // data is a literal's, even if empty
	from      Sender
	depth     int
	comment   bool // inside /* */
	separated bool // a number may come next
	needsSemi bool // a C declaration runs to its semicolon
	unended   bool // the last line was a bare string
	asHex     bool // the statement decodes its strings from hex
	yielded   bool // the statement has given a packet, or is known to give none
	inside    bool // a statement has begun
}

var (
	literalStart = regexp.MustCompile(`^(/\*|[\w\s.*\[\]:=<>,(]*(\{|b?["']|\[\s*\d)|[\w\s.*\[\]]+:?=\s*[(\[\\]?$)`)
	literalToken = regexp.MustCompile(`^(?:\[(?:\d*|\.\.\.)\] ?[a-zA-Z_]\w*|[a-zA-Z_]\w*(?: ?\[\d*\])?|\d\w*)`)
	peerName     = regexp.MustCompile(`^peer([01])_`)
)

func startsLiteral(s string) bool { return literalStart.MatchString(s[:min(len(s), 200)]) }

func (l *literals) line(t *textReader, line string) error {
	s := strings.TrimSpace(line)
	bare := !l.inside && strings.HasPrefix(s, `"`)
	if bare && l.unended && strings.HasSuffix(s, ";") {
		return errors.New(`the strings above may be parts of this one; end each line that continues with \`)
	}
	var last byte
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimLeft(s, " \t") {
		var err error
		switch {
		case l.comment:
			var closed bool
			_, s, closed = strings.Cut(s, "*/")
			l.comment = !closed
		case strings.HasPrefix(s, "/*"):
			l.comment, s = true, s[2:]
		case strings.HasPrefix(s, "//"), s[0] == '#':
			s = ""
		default:
			last, l.inside = s[0], true
			s, err = l.token(t, s)
		}
		if err == nil && len(l.data) > maxDatagram {
			err = errTooLong
		}
		if err != nil {
			return err
		}
	}
	if l.depth > 0 || l.needsSemi || last == 0 || strings.IndexByte(`\+=`, last) >= 0 {
		return nil
	}
	err := l.endStatement(t)
	l.unended = bare && last == '"'
	return err
}

// token reads the token that s starts with, and returns the rest.
func (l *literals) token(t *textReader, s string) (string, error) {
	c := s[0]
	if c == '"' || c == '\'' {
		return l.quoted(s, false)
	} else if (c == 'b' || c == 'B') && len(s) > 1 && (s[1] == '"' || s[1] == '\'') {
		return l.quoted(s[1:], true)
	}
	if word := literalToken.FindString(s[:min(len(s), 200)]); word != "" {
		return s[len(word):], l.word(word)
	}
	var err error
	switch s[0] {
	case '{', '[', '(':
		l.depth, l.separated = l.depth+1, true
	case '}', ']', ')':
		l.depth--
		if l.depth < 0 {
			return "", fmt.Errorf("%q closes nothing", s[0])
		}
		if s[0] != ')' || l.depth == 0 {
			err = l.flush(t)
		}
	case ',':
		if l.separated { // after a string, not a number
			err = l.flush(t)
		}
		l.separated = true
	case ';':
		err = l.endStatement(t)
	case '=', ':', '*', '+', '\\', '.', '<', '>', '&':
		if s[0] == '*' && l.started {
			err = errors.New("a literal is multiplied, and expressions are not worked out")
		}
	default:
		c, _ := utf8.DecodeRuneInString(s)
		err = fmt.Errorf("%+q has no place in a byte array or string", c)
	}
	return s[1:], err
}

func (l *literals) word(word string) error {
	if word[0] < '0' || word[0] > '9' {
		if m := peerName.FindStringSubmatch(word); m != nil {
			l.from = Client + Sender(m[1][0]-'0') // Follow UDP Stream calls the first speaker the client
		}
		lower := strings.ToLower(word)
		if l.started && l.depth > 0 && lower != "byte" {
			return fmt.Errorf("%+.24q stands among the bytes, and is no number", word)
		}
		l.needsSemi = l.needsSemi || word == "char"
		l.asHex = l.asHex || strings.Contains(lower, "hex")
		l.yielded = l.yielded || strings.HasSuffix(word, "_len") // xxd -i adds each array's length
		return nil
	}
	if l.depth == 0 {
		return nil
	}
	n, err := strconv.ParseUint(word, 0, 8)
	if err != nil || !l.separated || len(word) > 1 && word[0] == '0' && word[1] <= '9' {
		return fmt.Errorf("%+.24q is not plainly a byte; write bytes as 0x40 or 64, with commas between", word)
	}
	l.data = append(l.data, byte(n))
	l.started = true
	l.separated = false
	return nil
}

// quoted reads the string that s starts with.
func (l *literals) quoted(s string, isBytes bool) (string, error) {
	quote, escaped := s[0], false
	var b []byte
	for s = s[1:]; s == "" || s[0] != quote; {
		if s == "" {
			return "", errors.New("a string has no closing quote")
		}
		if s[0] >= utf8.RuneSelf {
			return "", errors.New(`a string has a character outside ASCII, whose bytes are unknown; write it as \xNN`)
		}
		c, rest := s[0], s[1:]
		if c == '\\' {
			var err error
			if c, rest, err = unescape(s); err != nil {
				return "", err
			}
			escaped = true
		}
		b, s = append(b, c), rest
	}
	if !escaped {
		decoded, err := hex.DecodeString(strings.NewReplacer(" ", "", "-", "", ":", "").Replace(string(b)))
		switch {
		case l.asHex && err != nil:
			return "", fmt.Errorf("%+.24q is not hex", b)
		case l.asHex, err == nil && len(decoded) >= 2 && !isBytes:
			b = decoded
		case err == nil && len(decoded) >= 2:
			return "", fmt.Errorf("%+.24q may be hex or its own characters; for hex, leave out the b and the quotes", b)
		}
	}
	l.data = append(l.data, b...)
	l.started = true
	l.separated = true
	return s[1:], nil
}

// unescape reads the escape that s starts with.
func unescape(s string) (byte, string, error) {
	if len(s) > 1 && strings.IndexByte(`'"?`, s[1]) >= 0 {
		return s[1], s[2:], nil
	}
	head := s[1:min(len(s), 4)]
	if octal := head[:len(head)-len(strings.TrimLeft(head, "01234567"))]; octal != "" {
		if n, err := strconv.ParseUint(octal, 8, 8); err == nil {
			return byte(n), s[1+len(octal):], nil
		}
	} else {
		if c, wide, rest, err := strconv.UnquoteChar(s, 0); err == nil && !wide {
			return byte(c), rest, nil
		}
	}
	return 0, "", fmt.Errorf("%+q is not the escape of one byte", s[:min(len(s), 4)])
}

func (l *literals) flush(t *textReader) error {
	if !l.started {
		return nil
	}
	data := l.data
	l.data = nil
	l.started = false
	l.yielded = true
	return t.emit(data, l.from)
}

func (l *literals) endStatement(t *textReader) error {
	if l.depth > 0 {
		return errors.New("a bracket is never closed: the text is cut short")
	}
	err := l.flush(t)
	if err == nil && l.inside && !l.yielded {
		err = errors.New("the statement holds no byte array or string")
	}
	*l = literals{comment: l.comment}
	return err
}

func (l *literals) end(t *textReader) error { return l.endStatement(t) }
