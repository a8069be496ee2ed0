package transfer_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"testing"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
)

func TestID(t *testing.T) {
	// The real client sent these bytes for the package that USES gave this id.
	data, _ := hex.DecodeString("aa0de55a7503f211ad645c0342922361")
	for bits, want := range map[int]string{128: "5AE50DAA11F20375035C64AD61239242", 127: "", 96: "", 0: ""} {
		if got := transfer.ID(&bunch.Bunch{Bits: bits, Data: data}); got != want {
			t.Errorf("%d bits: %q", bits, got)
		}
	}
}

func FuzzID(f *testing.F) {
	f.Add(make([]byte, 16))
	f.Fuzz(func(t *testing.T, data []byte) {
		if id := transfer.ID(&bunch.Bunch{Bits: 8 * len(data), Data: data}); id != "" && len(id) != 2*len(data) {
			t.Errorf("%x gives %q", data, id)
		}
	})
}

func TestTheLastBunchCloses(t *testing.T) {
	layout := bunch.Layout{PacketIDs: 16384, Channels: 1023, Sequences: 1024, ChannelTypes: 8, MaxPacket: 512}
	for size, want := range map[int64]string{501: "501 true;", 502: "501 false;1 true;", 2000: "501 false;a.u: offset 501: unexpected EOF"} {
		s := transfer.Sender{File: &transfer.File{Name: "a.u", Size: size, Body: io.NopCloser(bytes.NewReader(make([]byte, 600)))}, Channel: 1}
		got := ""
		for s.Sent < size {
			b, err := s.Next(&layout)
			if err != nil {
				got += err.Error()
				break
			}
			got += fmt.Sprint(len(b.Data), " ", b.Close, ";")
		}
		if got != want {
			t.Errorf("%d bytes: %s", size, got)
		}
	}
}

func TestAWatcherFollowsDownloads(t *testing.T) {
	uses := []actor.Use{{Name: "Map", ID: "00000001000000000000000000000000", File: "Map.unr", Size: 4}}
	request := &bunch.Bunch{Channel: 3, Open: true, Bits: 128, Data: append([]byte{1}, make([]byte, 15)...)}
	part := func(text string, last bool) *bunch.Bunch {
		return &bunch.Bunch{Channel: 3, Close: last, Bits: 8 * len(text), Data: []byte(text)}
	}
	var w transfer.Watcher
	for i, c := range []struct {
		asked, missed, whole bool
		last, got            string
	}{
		{asked: true, last: "cd", got: "abcd", whole: true},
		{asked: true, last: "c", got: "abc"},
		{asked: true, missed: true, last: "cd", got: "ab"},
		{last: "cd", got: "abcd", whole: true},
		{last: "c", got: "abc"},
	} {
		if c.asked {
			w.Take(request, link.Client, uses, false)
		}
		_, first := w.Take(part("ab", false), link.Server, uses, false)
		p, second := w.Take(part(c.last, true), link.Server, uses, c.missed)
		if string(first)+string(second) != c.got || p.Got != int64(len(c.got)) || p.Whole() != c.whole || p.Number != i+1 || (p.Label() == "Map.unr") != (c.asked || c.whole) {
			t.Errorf("%+v: %+v", c, p)
		}
	}
}
