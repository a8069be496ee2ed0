package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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

// BenchmarkCrowd is for profiling a server under its bots, as by `make pgo`.
func BenchmarkCrowd(b *testing.B) {
	const bots = "64"
	game := []string{"--packages", arenaGame, "--set", "level=Yard"}
	ctx, stop := context.WithCancel(b.Context())
	output, stderr := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		t := &tool{stdin: strings.NewReader(""), stdout: io.Discard, stderr: stderr}
		t.run(ctx, append([]string{"furytool", "serve", "--listen", "127.0.0.1:0", "--script", root + "/docs/examples/server.star"}, game...))
		_ = stderr.Close()
	})
	ready, _ := bufio.NewReader(output).ReadString('\n')
	serving.Go(func() { _, _ = io.Copy(io.Discard, output) })
	address := strings.TrimSpace(strings.TrimPrefix(ready, "listening on "))
	for b.Loop() {
		r := run("", append([]string{"replay", "--to", address, "--script", root + "/docs/examples/bot.star", "--clients", bots, "--stay", "10s"}, game...)...)
		if r.code != 0 {
			b.Error(r.stderr)
		}
	}
	stop()
	serving.Wait()
}
