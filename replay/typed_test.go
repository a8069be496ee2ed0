package replay_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

func TestAnOrdinaryNamedPacketAllocatesNothing(t *testing.T) {
	in, err := replay.Open([]string{"../corpus/arena/capture.pcap"}, replay.Options{Packages: []string{"../corpus/arena/game"}})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	var (
		actors   world.World
		rec      record.Record
		ordinary capture.Datagram
		changes  int
	)
	game := &in.Profile().Game
	decoder := replay.Decoder{Game: game}
	sequencer := replay.NewSequencer(game, func(d *replay.Delivery) {
		if d.Kind == replay.Bunch && actors.Apply(&d.Item.Bunch, d.Life, d.Place, d.Item.Body, d.N) != nil {
			changes++
		}
	})
	for r, err := in.Next(); err == nil; r, err = in.Next() {
		d := r.Datagram()
		decoder.Decode(&d, &rec)
		sequencer.Add(&rec)
		first := r.Items[max(0, len(r.Items)-1):]
		if len(r.Items) == 1 && first[0].Body != nil && !first[0].Reliable && first[0].Channel < 10 && r.From == capture.Server {
			ordinary = d
			ordinary.Data = bytes.Clone(d.Data)
		}
		if r.From == capture.Server && ordinary.Data != nil {
			ordinary.Time, ordinary.Data[0], ordinary.Data[1] = d.Time, d.Data[0], ordinary.Data[1]&^0x3f|d.Data[1]&0x3f // the newest id
		}
	}
	changes = 0
	allocations := testing.AllocsPerRun(100, func() {
		ordinary.Data[0]++
		if ordinary.Data[0] == 0 {
			ordinary.Data[1]++
		}
		decoder.Decode(&ordinary, &rec)
		sequencer.Add(&rec)
	})
	if allocations != 0 || changes < 100 {
		t.Errorf("%v allocations a packet, and %d bunches reached their actor", allocations, changes)
	}
}

// A large file has its actors' fields read late, on either goroutine. A traced stream has them read at once.
func TestALargeNamedFileReadsLikeATracedStream(t *testing.T) {
	match, err := os.ReadFile("../corpus/arena/capture.pcap")
	if err != nil {
		t.Fatal(err)
	}
	const header = 24
	data := slices.Concat(match, bytes.Repeat(match[header:], 1<<20/len(match)+1))
	path := filepath.Join(t.TempDir(), "large.pcap")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	game := []string{"../corpus/arena/game"}
	traced, _ := readAll(data, replay.Options{Packages: game, Trace: true})
	in, err := replay.Open([]string{path}, replay.Options{Packages: game})
	if err != nil {
		t.Fatal(err)
	}
	named := 0
	for _, want := range traced {
		want.Spans = nil
		got, err := in.Next()
		if err != nil || !bytes.Equal(toJSON(t, got), toJSON(t, want)) {
			t.Fatalf("record %d differs: %v", want.N, err)
		}
		named += bytes.Count(toJSON(t, got), []byte(`"handle"`))
	}
	in.Close()
	if named < len(traced) {
		t.Errorf("only %d fields in %d records", named, len(traced))
	}
}
