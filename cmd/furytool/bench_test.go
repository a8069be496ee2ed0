package main

import (
	"context"
	"io"
	"os"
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
	for _, command := range []string{"stats", "decode", "decode --json", "check"} {
		b.Run(command, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				t := &tool{stdout: io.Discard, stderr: os.Stderr}
				if t.run(context.Background(), append(strings.Fields("furytool "+command), capture)) == exitFailed {
					b.FailNow()
				}
			}
		})
	}
}
