package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"
)

// terminal edits the line being typed, and keeps the log above it. A nil one does neither.
type terminal struct {
	editor      *term.Terminal
	screen      *os.File
	restore     func()
	interrupted bool // Ctrl-C has been typed, which in raw mode sends no signal
}

func isKeyboard(in io.Reader) bool {
	f, ok := in.(*os.File)
	return ok && isTerminal(f)
}

// openTerminal returns nil unless someone types on a terminal that shows the log, or its notes.
func (t *tool) openTerminal() *terminal {
	screen := t.stdout
	if !isTerminal(screen) {
		screen = t.stderr
	}
	keyboard, _ := t.stdin.(*os.File)
	if !isKeyboard(t.stdin) || !actsOnANSI(screen) || !inForeground(keyboard) {
		return nil
	}
	cooked, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return nil
	}
	tty := &terminal{screen: screen.(*os.File)}
	const ctrlC, ctrlD = 3, 4
	keys := readerFunc(func(p []byte) (int, error) {
		n, err := keyboard.Read(p)
		tty.interrupted = tty.interrupted || err != nil || bytes.IndexByte(p[:n], ctrlC) >= 0
		// The editor would take Ctrl-D for the end, again and again, and that does not end a server.
		return len(slices.DeleteFunc(p[:n], func(key byte) bool { return key == ctrlD })), err
	})
	tty.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, screen}, "> ")
	tty.restore = sync.OnceFunc(func() {
		_, _ = io.WriteString(screen, "\r\x1b[K")    // erases the prompt
		_ = term.Restore(int(keyboard.Fd()), cooked) // nothing else would
	})
	t.interrupts.before(tty.restore)
	return tty
}

func (tty *terminal) close() {
	if tty != nil {
		tty.restore()
	}
}

// above returns a writer to w that does not break the line being typed.
func (tty *terminal) above(w io.Writer) io.Writer {
	if tty == nil || !isTerminal(w) {
		return w
	}
	return tty.editor
}

// typedLines yields the lines of standard input. On a terminal, Ctrl-C calls interrupt.
func (t *tool) typedLines(interrupt func()) iter.Seq[string] {
	if tty := t.terminal; tty != nil {
		return func(yield func(string) bool) {
			tty.edit(yield)
			interrupt()
		}
	}
	return func(yield func(string) bool) {
		lines := bufio.NewScanner(t.stdin)
		lines.Buffer(nil, 1<<20)
		for more := true; more; {
			more = lines.Scan() && yield(lines.Text())
		}
	}
}

func (tty *terminal) edit(yield func(string) bool) {
	for more := true; more; {
		width, height, err := term.GetSize(int(tty.screen.Fd()))
		if err == nil && width > 0 {
			_ = tty.editor.SetSize(width, height) // only the display
		}
		line, err := tty.editor.ReadLine()
		more = !tty.interrupted && !errors.Is(err, io.EOF) && yield(line)
	}
}
