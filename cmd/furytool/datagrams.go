package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/furytool/furytool/replay/capture"
)

// frameFormat returns the container that a file's name asks for, or Auto for neither.
func frameFormat(path string) capture.Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".pcap", ".cap":
		return capture.Pcap
	case ".pcapng":
		return capture.Pcapng
	}
	return capture.Auto
}

func namesFolder(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return path != "" && path != "-" && (filepath.Ext(path) == "" || os.IsPathSeparator(path[len(path)-1]))
}

// writeDatagrams runs work with a writer to path: by its name a pcap, a pcapng, a demo
// or a folder of raw files, and otherwise hex lines.
func (j *job) writeDatagrams(path string, work func(capture.Writer) error) error {
	if namesFolder(path) {
		return j.writeFolder(path, work)
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".bin" || ext == ".gz" {
		return fmt.Errorf("%s: %s files are not written; name a .pcap, a .pcapng, a .hex or a folder", path, ext)
	}
	err := j.create(path)
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(path), ".dem") {
		return work(capture.NewDemoWriter(j.out))
	}
	format := frameFormat(path)
	if format == capture.Auto {
		return work(capture.NewHexWriter(j.out))
	}
	w, err := capture.NewFrameWriter(j.out, format)
	if err != nil {
		return err
	}
	return work(w)
}

func (j *job) writeFolder(path string, work func(capture.Writer) error) error {
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new or empty folder", path)
	}
	temp := j.tempBeside(path)
	defer os.RemoveAll(temp)
	folder, err := capture.NewFolderWriter(temp)
	if err != nil {
		return err
	}
	w := &checkedWriter{Writer: folder}
	err = work(w)
	if w.err != nil || err != nil && j.records == 0 {
		return cmp.Or(err, w.err)
	}
	_ = os.Remove(path) // an empty folder, if it is there at all
	return errors.Join(err, os.Rename(temp, filepath.Clean(path)))
}

// checkedWriter tells a failure to write from a failure to read.
type checkedWriter struct {
	capture.Writer
	err error
}

func (w *checkedWriter) Write(d *capture.Datagram) error {
	w.err = cmp.Or(w.err, w.Writer.Write(d))
	return w.err
}
