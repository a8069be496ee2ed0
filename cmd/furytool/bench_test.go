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

// BenchmarkCommands is for profiling, as by `make pgo`; `make bench` gives the figures. Make a
// capture with `go run ./cmd/furytool/internal/bench -named -keep FILE`, and name it in FURYTOOL_CAPTURE.
func BenchmarkCommands(b *testing.B) {
	capture := os.Getenv("FURYTOOL_CAPTURE")
	if capture == "" {
		capture = root + "/corpus/arena/capture.pcap"
	}
	for schema, flags := range map[string][]string{"raw": nil, "named": {"--packages", arenaGame}} {
		golden := filepath.Join(b.TempDir(), "golden.jsonl")
		run("", append([]string{"decode", "--json", capture, "-o", golden}, flags...)...)
		for _, command := range [][]string{
			{"stats"}, {"actors"}, {"check"}, {"decode"}, {"decode", "--json"}, {"actors", "--changes", "--csv"}, {"diff", golden},
		} {
			name := strings.Join(slices.DeleteFunc(slices.Clone(command), filepath.IsAbs), " ")
			b.Run(schema+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					var stderr strings.Builder
					t := &tool{stdout: io.Discard, stderr: &stderr}
					if t.run(context.Background(), slices.Concat([]string{"furytool"}, command, []string{capture}, flags)) == exitFailed {
						b.Fatal(stderr.String())
					}
				}
			})
		}
	}
}
