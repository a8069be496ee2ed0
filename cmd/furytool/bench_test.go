package main

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// BenchmarkCommands is for profiling, as by `make pgo`; `make bench` gives the figures. Make a larger
// capture with `go run ./cmd/furytool/internal/bench -keep FILE`, and name it in FURYTOOL_CAPTURE.
func BenchmarkCommands(b *testing.B) {
	input := append([]string{cmp.Or(os.Getenv("FURYTOOL_CAPTURE"), realMatch[0])}, realMatch[1:]...)
	golden := filepath.Join(b.TempDir(), "golden.jsonl")
	run("", append([]string{"decode", "--json", "-o", golden}, input...)...)
	for _, command := range [][]string{
		{"stats"}, {"actors"}, {"check"}, {"decode"}, {"decode", "--json"}, {"actors", "--changes", "--csv"}, {"diff", golden},
	} {
		b.Run(strings.Join(slices.DeleteFunc(slices.Clone(command), filepath.IsAbs), " "), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var stderr strings.Builder
				t := &tool{stdout: io.Discard, stderr: &stderr}
				if t.run(context.Background(), slices.Concat([]string{"furytool"}, command, input)) == exitFailed {
					b.Fatal(stderr.String())
				}
			}
		})
	}
}

// BenchmarkCrowd is for profiling a server under its bots, as by `make pgo`.
func BenchmarkCrowd(b *testing.B) {
	const bots, scripts = "128", "internal/bench/"
	game := []string{"--packages", arenaGame, "--set", "level=Yard"}
	ctx, stop := context.WithCancel(b.Context())
	output, stderr := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		t := &tool{stdin: strings.NewReader(""), stdout: io.Discard, stderr: stderr}
		t.run(ctx, append([]string{"furytool", "serve", "--listen", "127.0.0.1:0", "--script", scripts + "field.star"}, game...))
		_ = stderr.Close()
	})
	ready, _ := bufio.NewReader(output).ReadString('\n')
	serving.Go(func() { _, _ = io.Copy(io.Discard, output) })
	address := strings.TrimSpace(strings.TrimPrefix(ready, "listening on "))
	for b.Loop() {
		r := run("", append([]string{"replay", "--to", address, "--script", scripts + "walker.star", "--clients", bots, "--stay", "10s"}, game...)...)
		if r.code != 0 {
			b.Error(r.stderr)
		}
	}
	stop()
	serving.Wait()
}
