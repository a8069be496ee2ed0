package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/replay/words"
)

func isRawName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".bin") }

var streamInName = regexp.MustCompile(`[cs]2[cs]_conn(\d{1,9})\.`)

// rawFile is one datagram. Its name may give the sender and the stream.
type rawFile struct {
	in   io.Reader
	name string
	done bool
}

func (f *rawFile) next(d *Datagram) error {
	if f.done {
		return io.EOF
	}
	f.done = true
	data, err := io.ReadAll(io.LimitReader(f.in, maxDatagram+1))
	if err != nil {
		return err
	}
	if len(data) > maxDatagram {
		return fmt.Errorf("offset %d: taken as one raw datagram, it is longer than UDP allows; if it is a capture, name its --format", maxDatagram)
	}
	d.Data = data
	name := strings.ToLower(filepath.Base(f.name))
	if toServer, toClient := strings.Contains(name, "c2s"), strings.Contains(name, "s2c"); toServer && !toClient {
		d.From = Client
	} else if toClient && !toServer {
		d.From = Server
	}
	if m := streamInName.FindStringSubmatch(name); m != nil {
		d.Stream, _ = strconv.Atoi(m[1]) // nine digits always fit
	}
	return nil
}

type folder struct {
	path  string
	names []string
}

// strayExtensions are those of files that get left beside packets.
var strayExtensions = strings.Fields(`.txt .md .log .csv .tsv .hex .json .jsonl .toml .ini .db .lnk .url .bak .tmp .swp
	.pcap .pcapng .cap .etl .gz .zip .7z .rar .py .ps1 .bat .cmd .sh .cs .go .exe .png .jpg .html .pdf .docx .xlsx`)

func (r *Reader) newFolder() (*folder, error) {
	entries, err := os.ReadDir(r.name)
	if err != nil {
		return nil, err
	}
	hasBin := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isRawName(e.Name()) })
	f := &folder{path: r.name}
	var skipped []string
	for _, e := range entries {
		if isStray(r.name, e, hasBin) {
			skipped = append(skipped, e.Name())
		} else {
			f.names = append(f.names, e.Name())
		}
	}
	const shown = 8
	list := words.Some(skipped, shown)
	switch {
	case len(entries) == 0:
		return nil, errors.New("the folder is empty")
	case len(f.names) == 0:
		return nil, fmt.Errorf("the folder has no raw datagram files, only %s; to read a capture, name the file itself", list)
	case len(skipped) > 0:
		r.notice("skipped what does not look like a raw datagram: " + list)
	}
	slices.SortFunc(f.names, compareNatural)
	return f, nil
}

func isStray(dir string, e os.DirEntry, hasBin bool) bool {
	name := strings.ToLower(e.Name())
	ext := filepath.Ext(name)
	if !e.Type().IsRegular() {
		if info, err := os.Stat(filepath.Join(dir, e.Name())); err != nil || !info.Mode().IsRegular() {
			return true
		}
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, "readme") || strings.Contains(name, " - copy") || strings.Contains(name, "zone.identifier") ||
		slices.Contains(strayExtensions, ext) || hasBin && ext != ".bin" && !strings.ContainsAny(name, "0123456789")
}

func (f *folder) next(d *Datagram) error {
	if len(f.names) == 0 {
		return io.EOF
	}
	name := f.names[0]
	f.names = f.names[1:]
	file, err := os.Open(filepath.Join(f.path, name))
	if err != nil {
		return err
	}
	defer file.Close()
	err = (&rawFile{in: file, name: name}).next(d)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// compareNatural orders names as people number them: 2 before 10.
func compareNatural(a, b string) int {
	x, y := strings.ToLower(a), strings.ToLower(b)
	for x != "" && y != "" {
		restX, restY := strings.TrimLeft(x, "0123456789"), strings.TrimLeft(y, "0123456789")
		c := 0
		if restX != x && restY != y {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			c = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		} else {
			c = cmp.Compare(x[0], y[0])
			restX = x[1:]
			restY = y[1:]
		}
		if c != 0 {
			return c
		}
		x, y = restX, restY
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

// Expand expands the patterns that a Windows shell leaves alone. If every path
// is then a raw file, they are put in natural order, as a shell's * does not.
// A folder of captures stands for those, and captures that do not overlap in time are put in time order.
func Expand(paths []string, format Format) ([]string, error) {
	matched, err := expandPatterns(paths, format)
	if err != nil || format != Auto && format != Pcap && format != Pcapng {
		return matched, err
	}
	var all []string
	for _, path := range matched {
		captures := capturesIn(path)
		if captures == nil {
			captures = []string{path}
		}
		all = append(all, captures...)
	}
	if len(all) < 2 {
		return all, nil
	}
	return inTimeOrder(all), nil
}

func expandPatterns(args []string, format Format) ([]string, error) {
	var paths []string
	for _, arg := range args {
		_, err := os.Lstat(arg)
		if err == nil || !strings.ContainsAny(arg, "*?[") {
			paths = append(paths, arg)
			continue
		}
		matches, err := filepath.Glob(arg)
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("%s: no file matches", arg)
		}
		slices.SortFunc(matches, compareNatural)
		paths = append(paths, matches...)
	}
	if format == Raw || !slices.ContainsFunc(paths, func(p string) bool { return !isRawName(p) }) {
		slices.SortStableFunc(paths, compareNatural)
	}
	return paths, nil
}
