package replay_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// saved writes data to a file, which can be read twice as a stream cannot.
func saved(t *testing.T, data []byte) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "capture.pcap")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

// compactHello opens a connection as Unreal Tournament does, with a one-byte count before the text.
func compactHello(from uint16) capture.Datagram {
	hello := line(1, "HELLO")
	hello.Data = append([]byte{6}, "HELLO\x00"...)
	hello.Bits = 8 * len(hello.Data)
	return sent(0, from, 7777, 0, hello)
}

func TestTheFirstHelloChoosesTheProfile(t *testing.T) {
	ack, fury := sent(0, 9, 7777, 5), sent(0, 1, 7777, 0, line(1, "HELLO"))
	for name, c := range map[string]struct {
		datagrams []capture.Datagram
		want      string
	}{
		"Fury's":        {[]capture.Datagram{fury, compactHello(2)}, "fury"},
		"another's":     {[]capture.Datagram{ack, compactHello(2), fury}, "ut99"},
		"none is there": {[]capture.Datagram{ack}, "fury"},
	} {
		in, err := replay.Open(saved(t, pcap(t, c.datagrams...)), replay.Options{})
		if err != nil {
			t.Fatal(err)
		}
		first, err := in.Next()
		if p := in.Profile(); err != nil || first.Frame != 1 || p.Name != c.want || (p.Reason == "") != (c.want == "fury") {
			t.Errorf("%s: %s, because %q; %v", name, p.Name, p.Reason, err)
		}
		in.Close()
	}
}

func TestAProfileIsSuggestedOnlyForWhatIsNotRead(t *testing.T) {
	fury, ut99 := &load(t, "fury").Game, &load(t, "ut99").Game
	hello := compactHello(1).Data
	if got := []string{replay.Suggest(fury, hello), replay.Suggest(ut99, hello), replay.Suggest(fury, []byte{0})}; !slices.Equal(got, []string{"ut99", "", ""}) {
		t.Errorf("%q", got)
	}
}

func TestLaterBunchesOfAFileJudgeTheEarlierOnes(t *testing.T) {
	// Role is handle 18 of 520, and takes two bits. One more bit is left over.
	p := load(t, "../corpus/controller/profile.toml")
	p.Catalog.Class("PlayerController").Channels = []int{1}
	p.Catalog = actor.Compile(p.Catalog.Build, p.Catalog.Classes(), nil)
	role := func(id, spare int) capture.Datagram {
		var w bitstream.Writer
		w.Int("handle", 18, 520)
		w.Bits("value", 1, 2+spare)
		return sent(id, 7777, 1, id, bunch.Item{Bunch: bunch.Bunch{Channel: 1, Bits: w.Len(), Data: w.Bytes()}})
	}
	data := pcap(t, role(1, 0), role(2, 1), role(3, 1), role(4, 0))
	for want, paths := range map[string][]string{"[1 1 1 1] 4": saved(t, data), "[0 1 1 1] 3": {"-"}} {
		in, err := replay.Open(paths, replay.Options{Profile: p, All: true, Stdin: bytes.NewReader(data)})
		if err != nil {
			t.Fatal(err)
		}
		var doubtful []int
		for rec, err := in.Next(); err == nil; rec, err = in.Next() {
			doubtful = append(doubtful, rec.Doubtful())
		}
		if got := fmt.Sprint(doubtful, in.Doubtful()); got != want {
			t.Errorf("%s: %s, want %s", paths[0], got, want)
		}
		in.Close()
	}
}
