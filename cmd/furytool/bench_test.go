package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// BenchmarkCommands is for profiling; `make bench` gives the figures. Make a capture with
// `go run ./internal/bench -keep FILE`, and name it in FURYTOOL_CAPTURE.
func BenchmarkCommands(b *testing.B) {
	capture := os.Getenv("FURYTOOL_CAPTURE")
	if capture == "" {
		capture = handshakePcap
	}
	golden := filepath.Join(b.TempDir(), "golden.jsonl")
	run("", "decode", "--json", capture, "-o", golden)
	for _, command := range [][]string{{"stats"}, {"decode"}, {"decode", "--json"}, {"check"}, {"diff", golden}} {
		b.Run(strings.Join(slices.DeleteFunc(slices.Clone(command), filepath.IsAbs), " "), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				t := &tool{stdout: io.Discard, stderr: os.Stderr}
				if t.run(context.Background(), slices.Concat([]string{"furytool"}, command, []string{capture})) == exitFailed {
					b.FailNow()
				}
			}
		})
	}
}
