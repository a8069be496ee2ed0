package diff

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

var fury, _ = profile.Open("fury", profile.Options{})

// packets is a source that decodes the server's packets into one reused record.
type packets struct {
	list    []bunch.Packet
	decoder replay.Decoder
	record  record.Record
}

func (p *packets) Next() (*record.Record, error) {
	if len(p.list) == 0 {
		return nil, io.EOF
	}
	data, err := p.list[0].Append(nil, &fury.Server.Layout)
	p.list, p.decoder.Game = p.list[1:], &fury.Game
	p.decoder.Decode(&capture.Datagram{Data: data, From: capture.Server}, &p.record)
	return &p.record, err
}

func say(id, seq int, lines ...string) bunch.Packet {
	var w bitstream.Writer
	for _, line := range lines {
		w.String(line, bitstream.Int32)
	}
	b := bunch.Bunch{Reliable: true, Seq: seq % 1024, Type: bunch.Control, Bits: w.Len(), Data: w.Bytes()}
	return bunch.Packet{ID: id % 16384, Items: []bunch.Item{{Bunch: b}}}
}

func talk(n int) (list []bunch.Packet) {
	for i := range n {
		list = append(list, say(i, i+1, fmt.Sprint("USES N=", i)))
	}
	return list
}

func compare(t *testing.T, want, got []bunch.Packet, opts Options, count int, wanted ...string) {
	t.Helper()
	r, err := Compare(&packets{list: want}, &packets{list: got}, &fury.Game, opts)
	if err != nil || r.Count != count {
		t.Fatalf("want %d differences, got %v:\n%s", count, err, r)
	}
	for _, w := range wanted {
		if !strings.Contains(r.String(), w) {
			t.Errorf("%q is missing from:\n%s", w, r)
		}
	}
}

func TestAGapIsOneDifference(t *testing.T) {
	whole := talk(2000)
	gapped := slices.Delete(slices.Clone(whole), 300, 700)
	compare(t, whole, whole, Options{}, 0, "2000 compared")
	compare(t, whole, gapped, Options{}, 1, "missing: 400 packets, from want's packet 301")
	compare(t, gapped, whole, Options{}, 1, "extra: 400 packets, from got's packet 301")
	compare(t, whole, whole[:5], Options{}, 1, "missing: 1995 packets")
	compare(t, whole, gapped, Options{ByMessages: true}, 1, "missing: 400 messages", "USES N=300")
	compare(t, whole, slices.Insert(slices.Clone(whole), 3, whole[3]), Options{}, 0)
}

func TestLookaheadIsBounded(t *testing.T) {
	whole := talk(lookahead + 500)
	compare(t, whole, whole[lookahead:], Options{}, 1, "missing: 10000 packets")
	compare(t, whole, whole[lookahead+1:], Options{}, 1, "the rest differs")
}

func TestFieldsAreNamed(t *testing.T) {
	for wanted, change := range map[string]func(p *bunch.Packet){
		"  id: want 4, got 5":                  func(p *bunch.Packet) { p.ID = 5 },
		"  id: want 4, got 8196":               func(p *bunch.Packet) { p.ID ^= 1 << 13 },
		"  ack: want (none), got 3":            func(p *bunch.Packet) { p.Items = append(p.Items, bunch.Item{IsAck: true, Ack: 3}) },
		"bunch 1: channel: want 0, got 2":      func(p *bunch.Packet) { p.Items[0].Channel = 2 },
		"bunch 1: seq: want 5, got 7":          func(p *bunch.Packet) { p.Items[0].Seq = 7 },
		"bunch 1: close: want false, got true": func(p *bunch.Packet) { p.Items[0].Close = true },
		"messages[0].fields.N: want 4, got 5":  func(p *bunch.Packet) { p.Items[0].Data[11] ^= 1 },
		"1 bit changed at payload bit 88":      func(p *bunch.Packet) { p.Items[0].Data[11] ^= 1 },
		`text: want USES N=4, got USES N=\x1b`: func(p *bunch.Packet) { p.Items[0].Data[11] = 0x1b },
	} {
		got := talk(10)
		change(&got[4])
		compare(t, talk(10), got, Options{}, 1, "packet 5 (conn 1 server, id 4)", wanted)
	}
}

func TestLimitAndIgnore(t *testing.T) {
	shifted := talk(30)
	for i := range shifted {
		shifted[i].Items[0].Seq++
	}
	compare(t, talk(30), shifted, Options{Limit: 3}, 30, "and 27 more")
	compare(t, talk(30), shifted, Options{Ignore: []string{"SEQ"}}, 0)
	for i := range shifted {
		shifted[i].ID += 7
	}
	compare(t, talk(30), shifted, Options{Ignore: []string{"seq", "id"}}, 0)

	one := func(line string) []bunch.Packet { return []bunch.Packet{say(0, 1, line)} }
	for _, byMessages := range []bool{false, true} {
		opts := Options{ByMessages: byMessages, Ignore: []string{"nonce"}}
		compare(t, one("CHALLENGE NONCE=0 VER=1"), one("CHALLENGE NONCE=12345 VER=1"), opts, 0)
		compare(t, one("CHALLENGE NONCE=0 VER=1"), one("CHALLENGE NONCE=12345 VER=2"), opts, 1, "VER: want 1, got 2")
		compare(t, one("CHALLENGE NONCE=0"), one("CHALLENGE NONCE=1 more"), opts, 1)
	}
}

func TestByMessagesIgnoresHowTheyTravelled(t *testing.T) {
	want := []bunch.Packet{say(0, 1, "A", "B"), say(1, 2, "C"), say(2, 3, "D")}
	got := []bunch.Packet{say(5, 1, "A"), {ID: 6}, say(8, 3, "C", "D"), say(9, 2, "B"), say(10, 3, "C", "D")}
	compare(t, want, got, Options{ByMessages: true}, 0, "4 compared")
	compare(t, want, []bunch.Packet{say(0, 1, "A", "X", "B 2", "C")}, Options{ByMessages: true}, 3,
		"extra: 1 message", "text: want B, got B 2", "missing: 1 message")
}

func randomBits(dice *rand.Rand, n int) []byte {
	bits := make([]byte, n)
	for i := range bits {
		bits[i] = byte(dice.IntN(2))
	}
	return bits
}

func reader(bits []byte) bitstream.Reader {
	var w bitstream.Writer
	for _, b := range bits {
		w.Bit(b == 1)
	}
	return bitstream.NewReader(w.Bytes(), w.Len())
}

func TestPlantedSlipsAreFound(t *testing.T) {
	for seed := range uint64(300) {
		dice := rand.New(rand.NewPCG(seed, 7))
		var (
			want    = randomBits(dice, 40+dice.IntN(100))
			got     = slices.Clone(want)
			planted []Slip
		)
		for range 1 + dice.IntN(4) {
			s := Slip{Kind: editKinds[dice.IntN(3)], Bit: len(want), Len: 1 + dice.IntN(16)}
			run := randomBits(dice, s.Len)
			if s.Kind != Inserted {
				want = append(want, run...)
			}
			if s.Kind == Altered {
				for i := range run {
					run[i] ^= 1
				}
			}
			if s.Kind != Deleted {
				got = append(got, run...)
			}
			same := randomBits(dice, 60+dice.IntN(100))
			want, got, planted = append(want, same...), append(got, same...), append(planted, s)
		}
		found := findSlips(reader(want), reader(got), nil)
		if !slices.EqualFunc(planted, found, func(p, f Slip) bool { return p.Kind == f.Kind && p.Len == f.Len && f.First <= p.Bit && p.Bit <= f.Last }) {
			t.Errorf("seed %d:\nplanted %v\nfound   %v", seed, planted, found)
		}
	}
}

func TestUnrelatedPayloadsGetNoAlignment(t *testing.T) {
	dice := rand.New(rand.NewPCG(8, 9))
	for range 300 {
		if found := findSlips(reader(randomBits(dice, 32+dice.IntN(400))), reader(randomBits(dice, 32+dice.IntN(400))), nil); found != nil {
			t.Errorf("invented %v", found)
		}
	}
}

func TestAmbiguousPlace(t *testing.T) {
	found := findSlips(reader([]byte{1, 1, 0, 0, 0, 1, 0, 1}), reader([]byte{1, 1, 0, 0, 0, 0, 1, 0, 1}), nil)
	if want := "[1 bit inserted at payload bit 2; the remaining 6 match; the place is ambiguous: any of bits 2 to 5 gives the same payload]"; fmt.Sprint(found) != want {
		t.Error(found)
	}
}
