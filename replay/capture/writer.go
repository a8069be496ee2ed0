package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Writer stores datagrams. Those of this package make one write for each, so
// that what was written survives the death of the process.
type Writer interface {
	Write(*Datagram) error
}

type hexWriter struct{ w io.Writer }

// NewHexWriter writes a payload a line, after C>S or S>C where the sender is known.
func NewHexWriter(w io.Writer) Writer { return hexWriter{w} }

func (h hexWriter) Write(d *Datagram) error {
	if d.From == Unknown && len(d.Data) == 0 {
		return errors.New("an empty datagram with no sender cannot be written as a hex line")
	}
	_, err := io.WriteString(h.w, strings.TrimSpace(fmt.Sprintf("%s %x", d.From.Mark(), d.Data))+"\n")
	return err
}

type folderWriter struct {
	dir   string
	count int
}

// NewFolderWriter writes a raw file for each datagram, named so that [Open] reads
// back the order, the sender and the stream. It makes dir if need be, and refuses
// one that has raw files already.
func NewFolderWriter(dir string) (Writer, error) {
	err := os.MkdirAll(dir, 0o777)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if isRawName(e.Name()) {
			return nil, fmt.Errorf("%s already holds raw datagrams, such as %s; name a new or empty folder", dir, e.Name())
		}
	}
	return &folderWriter{dir: dir}, nil
}

func (f *folderWriter) Write(d *Datagram) error {
	f.count++
	name := fmt.Sprintf("%06d", f.count)
	if d.From != Unknown {
		name += [...]string{Client: "_c2s", Server: "_s2c"}[d.From]
		if d.Stream > 0 {
			name += fmt.Sprintf("_conn%d", d.Stream)
		}
	}
	return os.WriteFile(filepath.Join(f.dir, name+".bin"), d.Data, 0o666)
}
