package bunch_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

var hello, _ = hex.DecodeString("0080052080c0850a000000521113d31308544f0c88549155d254d293530f0c485392935591548fcc8ccc0d885591548fcc4dce0d40")

func TestPublishedHello(t *testing.T) {
	var p bunch.Packet
	if err := p.Decode(hello, &fury); err != nil {
		t.Fatal(err)
	}
	want := []bunch.Item{{Bunch: bunch.Bunch{
		Open: true, Reliable: true, Seq: 1, Type: bunch.Control, Bits: 368,
		Data: []byte("\x2a\x00\x00\x00HELLO P=1 REVISION=0 MINVER=2327 VER=2797\x00"),
	}}}
	if d := cmp.Diff(want, p.Items); d != "" || p.ID != 0 || !p.OpensConnection() {
		t.Error(p.ID, d)
	}
}

func TestFailureKeepsWhatWasRead(t *testing.T) {
	for _, c := range []struct {
		wire           string
		id, items, bit int
		field          string
		cause          error
	}{
		{"", bunch.NoID, 0, 0, "end", bunch.ErrNoEnd},
		{"e74000", 231, 0, 16, "end", bunch.ErrNoEnd},
		{"41", bunch.NoID, 0, 0, "id", bitstream.ErrShort},
		{"02c0006002", 2, 1, 30, "ack", bitstream.ErrShort},
		{hex.EncodeToString(hello[:33]), 0, 0, 54, "data", bitstream.ErrShort},
	} {
		var p bunch.Packet
		b, _ := hex.DecodeString(c.wire)
		e, ok := errors.AsType[*bitstream.Error](p.Decode(b, &fury))
		if !ok || e.Bit != c.bit || e.Field != c.field || !errors.Is(e, c.cause) || p.ID != c.id || len(p.Items) != c.items {
			t.Errorf("%q: id %d, %d items, %v", c.wire, p.ID, len(p.Items), e)
		}
	}
}

func TestNoAllocations(t *testing.T) {
	var p bunch.Packet
	buf := make([]byte, 0, 512)
	if n := testing.AllocsPerRun(100, func() {
		if err := p.Decode(hello, &fury); err != nil {
			t.Fatal(err)
		}
		buf, _ = p.Append(buf[:0], &fury)
	}); n != 0 || !bytes.Equal(buf, hello) {
		t.Errorf("%v allocations, giving %x", n, buf)
	}
}

func TestMaxPayload(t *testing.T) {
	if got := fury.MaxPayload(); got != 512*8-81 {
		t.Errorf("Fury's is %d", got)
	}
	wide := bunch.Layout{PrefixBytes: 6, PacketIDs: 1 << 32, Channels: 8192, Sequences: 8192, ChannelTypes: 8, MaxPacket: 512}
	p := bunch.Packet{Items: []bunch.Item{{Bunch: bunch.Bunch{Open: true, Reliable: true, Bits: wide.MaxPayload(), Data: make([]byte, 512)}}}}
	if b, err := p.Append(nil, &wide); err != nil || len(b) != 512 {
		t.Errorf("a full bunch makes %d bytes, %v", len(b), err)
	}
}

// The seed is fixed, unless -rapid.seed gives another.
func init() { _ = flag.Set("rapid.seed", "1") }

var layouts = rapid.Custom(func(t *rapid.T) bunch.Layout {
	in := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "bound") }
	return bunch.Layout{
		PrefixBytes: in(0, 8), PacketIDs: in(16, 1<<32), Channels: in(2, 8192), Sequences: in(16, 8192), ChannelTypes: in(2, 256), MaxPacket: in(32, 600),
	}
})

func drawItem(t *rapid.T, l *bunch.Layout) bunch.Item {
	below := func(n int, name string) int { return rapid.IntRange(0, n-1).Draw(t, name) }
	flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
	if flag("is_ack") {
		return bunch.Item{IsAck: true, Ack: below(l.PacketIDs, "ack")}
	}
	b := bunch.Bunch{Open: flag("open"), Close: flag("close"), Reliable: flag("reliable"), Channel: below(l.Channels, "channel"), Bits: below(8*l.MaxPacket, "bits")}
	var w bitstream.Writer
	w.Data("", rapid.SliceOfN(rapid.Byte(), (b.Bits+7)/8, (b.Bits+7)/8).Draw(t, "data"), b.Bits)
	b.Data = w.Bytes()
	if b.Reliable {
		b.Seq = below(l.Sequences, "seq")
	}
	if b.HasType() {
		b.Type = bunch.ChannelType(below(l.ChannelTypes, "type"))
	}
	return bunch.Item{Bunch: b}
}

func TestRoundTripInAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := layouts.Draw(t, "layout")
		want := bunch.Packet{Prefix: bytes.Repeat([]byte{7}, l.PrefixBytes), ID: rapid.IntRange(0, l.PacketIDs-1).Draw(t, "id")}
		want.Items = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) bunch.Item { return drawItem(t, &l) }), 0, 6).Draw(t, "items")
		size := 8*l.PrefixBytes + bitstream.IntLen(want.ID, l.PacketIDs) + 1
		for _, it := range want.Items {
			size += it.Len(&l)
		}
		var got bunch.Packet
		b, err := want.Append(nil, &l)
		if err = errors.Join(err, l.Validate(), got.Decode(b, &l)); err != nil || len(b) != (size+7)/8 {
			t.Fatalf("%d bytes for %d bits, %v", len(b), size, err)
		}
		if d := cmp.Diff(want, got, cmpopts.IgnoreUnexported(got), cmpopts.EquateEmpty()); d != "" {
			t.Fatal(d)
		}
	})
}

// FuzzPacket holds that every accepted packet encodes to the same bits.
func FuzzPacket(f *testing.F) {
	f.Add(hello, uint16(512), uint16(1023))
	f.Add([]byte{0x01, 0x80, 0x18, 0, 0, 0x02}, uint16(512), uint16(1023))
	f.Fuzz(func(t *testing.T, b []byte, maxPacket, channels uint16) {
		l := fury
		l.MaxPacket, l.Channels = int(maxPacket), int(channels)
		var p bunch.Packet
		if l.Validate() != nil || p.Decode(b, &l) != nil {
			return
		}
		if again, err := p.Append(nil, &l); err != nil || !bytes.Equal(again, b) {
			t.Errorf("%x came back as %x, %v", b, again, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	var p bunch.Packet
	for b.Loop() {
		if err := p.Decode(hello, &fury); err != nil {
			b.Fatal(err)
		}
	}
}
