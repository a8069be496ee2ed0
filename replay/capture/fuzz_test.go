package capture_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay/capture"
)

// readAll returns the datagrams of data, the notices, and the error that ended it.
func readAll(data []byte, opts capture.Options) (all []capture.Datagram, notices []string, err error) {
	opts.Notice = func(text string) { notices = append(notices, text) }
	r, err := capture.NewReader(bytes.NewReader(data), "input", opts)
	for err == nil {
		var d capture.Datagram
		if err = r.Next(&d); err == nil {
			d.Data = bytes.Clone(d.Data)
			all = append(all, d)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return all, notices, err
}

// fuzzReader holds that errors name the file, and that whatever is read can be
// written as a pcapng and read again unchanged.
func fuzzReader(f *testing.F, opts capture.Options, seeds ...string) {
	for _, pattern := range seeds {
		files, _ := filepath.Glob("testdata/" + pattern)
		for _, file := range files {
			if data, err := os.ReadFile(file); err == nil && len(data) < 4096 {
				f.Add(data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _, err := readAll(data, opts)
		if err != nil && !strings.HasPrefix(err.Error(), "input: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
		var file bytes.Buffer
		w, _ := capture.NewFrameWriter(&file, capture.Pcapng)
		for i := range first {
			if len(first[i].Data) > 65000 {
				return
			}
			if err := w.Write(&first[i]); err != nil {
				t.Fatal(err)
			}
		}
		second, _, err := readAll(file.Bytes(), capture.Options{})
		if err != nil || len(second) != len(first) {
			t.Fatalf("read %d, and %d again: %v", len(first), len(second), err)
		}
		for i, d := range first {
			if !bytes.Equal(d.Data, second[i].Data) || d.Cut != second[i].Cut {
				t.Errorf("datagram %d: %+v became %+v", i, d, second[i])
			}
		}
	})
}

func FuzzPcap(f *testing.F) { fuzzReader(f, capture.Options{Format: capture.Pcap}, "*/*.pcap") }

func FuzzPcapng(f *testing.F) { fuzzReader(f, capture.Options{Format: capture.Pcapng}, "*/*.pcapng") }

// FuzzText also covers telling formats apart, gzip and raw files.
func FuzzText(f *testing.F) {
	fuzzReader(f, capture.Options{Valid: func(b []byte) bool { return bytes.HasSuffix(b, []byte{0x40}) }}, "text/*", "*/*.gz")
}
