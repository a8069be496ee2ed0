package main

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/capture"
)

// output is standard output, or a file that is put in place only once it is complete.
type output struct {
	*bufio.Writer
	palette    render.Palette
	file       *os.File
	temp, path string
}

const outputBuffer = 64 << 10

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func paletteFor(w io.Writer) render.Palette {
	return render.Palette(os.Getenv("NO_COLOR") == "" && actsOnANSI(w))
}

// actsOnANSI reports whether w is a terminal that acts on ANSI sequences, and asks it to.
func actsOnANSI(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && os.Getenv("TERM") != "dumb" && isTerminal(w) && enableColour(f)
}

// create opens the job's output at path, or on standard output for "" or "-".
func (j *job) create(path string) error {
	if path == "" || path == "-" {
		j.out = &output{Writer: bufio.NewWriterSize(j.stdout, outputBuffer), palette: paletteFor(j.stdout)}
		return nil
	}
	err := j.guard(path)
	if err != nil {
		return err
	}
	o := &output{path: path}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // a device or a pipe cannot be replaced
		o.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else {
		mode := fs.FileMode(0o666)
		if target, linkErr := filepath.EvalSymlinks(path); linkErr == nil && info != nil {
			o.path, mode = target, info.Mode().Perm()
		}
		o.temp = j.tempBeside(o.path)
		o.file, err = os.OpenFile(o.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if err != nil {
		return o.named(err)
	}
	j.interrupts.closeFirst(o.file)
	o.Writer, j.out = bufio.NewWriterSize(writerFunc(o.writeFile), outputBuffer), o
	return nil
}

// writeFile writes one of several files, and puts it in place once it is whole.
func (j *job) writeFile(path string, write func(io.Writer) error) error {
	if err := j.create(path); err != nil {
		return err
	}
	out := j.out
	j.out = nil
	err := write(out)
	return cmp.Or(err, out.close(err == nil))
}

// tempBeside returns an unused name in path's folder, which an interrupt will remove.
func (t *tool) tempBeside(path string) string {
	temp := filepath.Join(filepath.Dir(filepath.Clean(path)), ".furytool-"+rand.Text()[:10])
	t.interrupts.remove(temp)
	return temp
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *output) writeFile(p []byte) (int, error) {
	n, err := o.file.Write(p)
	return n, o.named(err)
}

// named puts the path that the user gave in place of a temporary one.
func (o *output) named(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("writing %s: %w", o.path, pathErr.Err)
	}
	return err
}

// guard refuses to write over anything that the command reads.
func (j *job) guard(path string) error {
	target, err := os.Stat(path)
	if err != nil || !target.Mode().IsRegular() && !target.IsDir() {
		return nil //nolint:nilerr // what is not there is no input
	}
	folder, _ := os.Stat(filepath.Dir(path))
	inputs, _ := capture.Expand(j.c.Args().Slice(), capture.Auto)
	inputs = append(inputs, j.c.String("playback"), j.c.String("profile"), j.c.String("capture"), j.c.String("script"))
	inputs = append(inputs, j.c.StringSlice("packages")...)
	if j.in != nil {
		inputs = append(inputs, j.in.Profile().Files...)
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if f, ok := j.stdin.(*os.File); ok && input == "-" {
			info, err = f.Stat()
		}
		if err == nil && (os.SameFile(info, target) || os.SameFile(info, folder) && isCaptureName(path)) {
			return fmt.Errorf("%s is an input, and is not written over", path)
		}
	}
	return nil
}

// isCaptureName reports whether a file in an input folder would be read from it.
func isCaptureName(path string) bool {
	ext := filepath.Ext(path)
	return ext == ".bin" || ext == ".raw" || ext == ".dat" || ext == "" ||
		filepath.Base(path) == "golden.jsonl" || filepath.Base(path) == "capture"+ext
}

// close flushes, and puts a file in place if it is to be kept and was written whole.
func (o *output) close(keep bool) error {
	err := o.Flush()
	if o.file != nil {
		closeErr := o.file.Close()
		if err == nil {
			err = o.named(closeErr)
		}
	}
	if o.temp == "" {
		return err
	}
	if err != nil || !keep {
		_ = os.Remove(o.temp) // the first error is the one to report
		return err
	}
	return putInPlace(o.temp, o.path, os.Rename)
}

// putInPlace renames a finished file. On Windows that fails while another program
// holds the old one open, and the result is then kept beside it.
func putInPlace(temp, path string, rename func(from, to string) error) error {
	err := rename(temp, path)
	if err == nil {
		return nil
	}
	kept, freeErr := freeName(path, "new")
	if freeErr != nil || rename(temp, kept) != nil {
		kept = temp
	}
	return fmt.Errorf("%s cannot be replaced (%w); if another program has it open, close it there. The result is in %s", path, cmp.Or(errors.Unwrap(err), err), kept)
}

// freeName returns a name beside path that no file has: with a word and perhaps a number, or a number alone, before its extension.
func freeName(path, word string) (string, error) {
	ext := filepath.Ext(path)
	for n := 1; ; n++ {
		mark := word + strconv.Itoa(n)
		if word != "" && n == 1 {
			mark = word
		}
		name := strings.TrimSuffix(path, ext) + "." + mark + ext
		_, err := os.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			return name, nil
		}
		if err != nil {
			return "", err
		}
	}
}

// writeJSON writes v on one line, with all that a terminal would act on escaped.
func writeJSON[T any](w io.Writer, v T) error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	if err != nil {
		return err
	}
	var out []byte
	for _, c := range buf.String() {
		if c == '\n' || unicode.IsPrint(c) {
			out = append(out, string(c)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err = w.Write(out)
	return err
}
