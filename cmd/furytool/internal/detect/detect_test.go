package detect

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

type source []record.Record

func (s *source) Next() (*record.Record, error) {
	if len(*s) == 0 {
		return nil, io.EOF
	}
	rec := &(*s)[0]
	*s = (*s)[1:]
	return rec, nil
}

func randomBytes(dice *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(dice.Uint32())
	}
	return b
}

func randomLayout(dice *rand.Rand) bunch.Layout {
	bound := func() int {
		if dice.IntN(2) == 0 {
			return 512 + dice.IntN(8192-511)
		}
		return max(512, 512<<dice.IntN(5)-dice.IntN(2))
	}
	return bunch.Layout{
		PrefixBytes: dice.IntN(2) * dice.IntN(9), PacketIDs: 1 << (10 + dice.IntN(23)), Channels: bound(), Sequences: bound(),
		ChannelTypes: 8, MaxPacket: 128 + dice.IntN(3000), Strings: bitstream.StringForm(dice.IntN(2)),
	}
}

// converse makes n packets, the first of them an open, in each side's layout.
func converse(t *testing.T, dice *rand.Rand, layouts [2]bunch.Layout, text bool, n int) (records source) {
	t.Helper()
	var ids, acked [2]int
	seqs, prefix := [2]map[int]int{{}, {}}, randomBytes(dice, layouts[0].PrefixBytes)
	for i := range n {
		side := i % 2
		l := &layouts[side]
		p := bunch.Packet{Prefix: prefix, ID: ids[side]}
		for ids[side]++; acked[side] < ids[1-side]; acked[side]++ {
			p.Items = append(p.Items, bunch.Item{IsAck: true, Ack: acked[side]})
		}
		for range 1 + dice.IntN(2)*min(i, 1) {
			b := bunch.Bunch{Channel: 1 + dice.IntN(l.Channels-1), Reliable: dice.IntN(2) == 0, Type: bunch.Actor, Bits: 1 + dice.IntN(l.MaxPayload()/3)}
			b.Data = randomBytes(dice, l.MaxPacket)
			if i < 4 {
				var w bitstream.Writer
				if !text {
					w.Bits("", 1+dice.Uint64N(255), 8)
					w.Bits("", dice.Uint64(), 64)
				}
				w.String("HELLO VER=1", l.Strings)
				b = bunch.Bunch{Open: i == 0, Reliable: true, Type: bunch.Control, Bits: w.Len(), Data: w.Bytes()}
			}
			if b.Reliable {
				seqs[side][b.Channel]++
				b.Seq = seqs[side][b.Channel]
			}
			p.Items = append(p.Items, bunch.Item{Bunch: b})
		}
		data, err := p.Append(nil, l)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record.Record{Raw: data, From: capture.Client + capture.Sender(side)})
	}
	return records
}

func TestTheTrueLayoutIsAlwaysAmongTheTies(t *testing.T) {
	for seed := range uint64(36) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dice := rand.New(rand.NewPCG(seed, 2))
			l, text, n := randomLayout(dice), dice.IntN(2) == 0, []int{1, 4, 20, 60, 300, 40}[seed%6]
			layouts := [2]bunch.Layout{l, l}
			if seed%12 == 3 {
				layouts[1].MaxPacket *= 3
			}
			records, broken := converse(t, dice, layouts, text, n), 0
			if seed%6 == 5 {
				records[7].Raw, broken = records[7].Raw[:len(records[7].Raw)-2], 1
			}
			all := slices.Clone(records)
			r, err := Detect(&records, 0)
			for side, l := range layouts {
				if err != nil || !slices.ContainsFunc(r.Layouts, func(f Layout) bool {
					return f.From != (capture.Server-capture.Sender(side)).String() && f.PrefixBytes == l.PrefixBytes && f.PacketIDs == l.PacketIDs &&
						f.Channels.holds(l.Channels) && f.Sequences.holds(l.Sequences) && f.MaxPacket.holds(l.MaxPacket)
				}) {
					t.Fatalf("%+v is not among:\n%s%v", l, r.Text(), err)
				}
			}
			if r.Strings != l.Strings.String() || (r.Control == "text") != text || r.Malformed != broken {
				t.Errorf("%v strings, text %v:\n%s", l.Strings, text, r.Text())
			}

			path := filepath.Join(t.TempDir(), "found.toml")
			if err := os.WriteFile(path, []byte(r.Profile()), 0o644); err != nil {
				t.Fatal(err)
			}
			found, err := profile.Open(path, profile.Options{})
			for i := 0; err == nil && i < len(all); i++ {
				if broken == 0 || i != 7 {
					err = new(bunch.Packet).Decode(all[i].Raw, replay.Layout(&found.Game, all[i].From))
				}
			}
			if err != nil {
				t.Errorf("%v, under:\n%s", err, r.Profile())
			}
		})
	}
}

func TestNoiseFitsNothing(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dice := rand.New(rand.NewPCG(seed, 3))
			var records source
			for i := range []int{1, 3, 30, 500}[seed%4] {
				data := randomBytes(dice, 2+dice.IntN([]int{6, 30, 400}[seed%3]))
				if seed >= 6 { // encrypted, after a counter in the clear
					data = append([]byte{byte(i), byte(i >> 8), 0, 0}, append(data, randomBytes(dice, 16)...)...)
				}
				records = append(records, record.Record{Raw: data})
			}
			if r, _ := Detect(&records, 0); r.Found {
				t.Error(r.Text())
			}
		})
	}
}
