package link_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
)

var epoch = time.Unix(0, 0)

func numbered(channel, n, size int) bunch.Bunch {
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, size), uint32(n))[:size]
	return bunch.Bunch{Reliable: true, Channel: channel, Seq: n % 1024, Type: bunch.Actor, Bits: 8 * size, Data: data}
}

func packet(t *testing.T, id int, bunches ...bunch.Bunch) []byte {
	t.Helper()
	p := bunch.Packet{ID: id}
	for _, b := range bunches {
		p.Items = append(p.Items, bunch.Item{Bunch: b})
	}
	b, err := p.Append(nil, &layout)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// drain returns what c sends at now.
func drain(t *testing.T, c *link.Conn, now time.Time) (acks []int, bunches []bunch.Item, size int) {
	t.Helper()
	for out, ok := c.AppendNext(nil, now); ok; out, ok = c.AppendNext(nil, now) {
		var p bunch.Packet
		if err := p.Decode(out, &layout); err != nil || len(out) > layout.MaxPacket {
			t.Fatalf("sent %x: %v", out, err)
		}
		size += len(out)
		for _, it := range p.Items {
			if it.IsAck {
				acks = append(acks, it.Ack)
			} else {
				bunches = append(bunches, it)
			}
		}
	}
	if !c.Deadline().After(now) {
		t.Fatalf("nothing to send at %v, but the deadline is %v", now, c.Deadline())
	}
	return acks, bunches, size
}

func receive(t *testing.T, c *link.Conn, now time.Time, datagram []byte) []bunch.Bunch {
	t.Helper()
	arrivals, err := c.Take(now, datagram)
	if err != nil {
		t.Fatal(err)
	}
	var got []bunch.Bunch
	for _, a := range arrivals {
		got = append(got, a.Bunch)
	}
	return got
}

type flight struct {
	at   time.Time
	to   int
	data []byte
}

func TestEveryBunchArrivesOnceAndInOrderUnderFault(t *testing.T) {
	const each, channels = 3000, 2 // nearly three wraps of the sequence
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			cfg, dice, now := config, rand.New(rand.NewPCG(seed, 0)), epoch
			cfg.In.PacketIDs, cfg.Out.PacketIDs = 1024, 1024
			ends := [2]*link.Conn{link.NewConn(cfg, now), link.NewConn(cfg, now)}
			for n := range each * channels {
				for _, c := range ends {
					if _, err := c.Send(numbered(n%channels, n/channels, 4+dice.IntN(1+120*int(seed%2)))); err != nil {
						t.Fatal(err)
					}
				}
			}
			var (
				air  []flight
				next [2][channels]int
				sent int
			)
			for !ends[0].Settled() || !ends[1].Settled() {
				if now = now.Add(5 * time.Millisecond); now.Sub(epoch) > time.Hour {
					t.Fatalf("stuck at %v", next)
				}
				air = slices.DeleteFunc(air, func(f flight) bool {
					if f.at.After(now) {
						return false
					}
					for _, b := range receive(t, ends[f.to], now, f.data) {
						if got := int(binary.LittleEndian.Uint32(b.Data)); got != next[f.to][b.Channel] {
							t.Fatalf("got bunch %d, want %d", got, next[f.to][b.Channel])
						}
						next[f.to][b.Channel]++
					}
					return true
				})
				for from, c := range ends {
					for out, ok := c.AppendNext(nil, now); ok; out, ok = c.AppendNext(nil, now) {
						sent++
						for copies := 1 + dice.IntN(5)/4; copies > 0; copies-- {
							// A few linger long enough for the sequences to come round again.
							delay := dice.IntN(60)
							if seed%2 == 0 && dice.IntN(10) == 0 {
								delay = dice.IntN(5000)
							}
							if dice.Float64() >= 0.3 {
								air = append(air, flight{now.Add(time.Duration(delay) * time.Millisecond), 1 - from, out})
							}
						}
					}
				}
			}
			if want := [channels]int{each, each}; next[0] != want || next[1] != want || seed%2 == 1 && sent < 2*1024 {
				t.Errorf("delivered %v in %d packets", next, sent)
			}
		})
	}
}

func TestIdlePeersDoNotAckInALoop(t *testing.T) {
	ends, sent := [2]*link.Conn{link.NewConn(config, epoch), link.NewConn(config, epoch)}, 0
	for now := epoch; now.Sub(epoch) <= 10*time.Second; now = now.Add(time.Millisecond) {
		for from, c := range ends {
			if out, ok := c.AppendNext(nil, now); ok {
				sent++
				receive(t, ends[1-from], now, out)
			}
		}
	}
	if sent != 2*50 {
		t.Errorf("%d packets in 10 s, want one every 0.2 s from each", sent)
	}
}

func TestWindows(t *testing.T) {
	c := link.NewConn(config, epoch)
	for n := range 200 {
		if _, err := c.Send(numbered(1, n, 4)); err != nil {
			t.Fatal(err)
		}
	}
	if _, sent, _ := drain(t, c, epoch); len(sent) != 127 {
		t.Errorf("sent %d with no ack; the last may be 126 ahead of the first", len(sent))
	}

	receive(t, c, epoch, packet(t, 0, numbered(1, 129, 4)))
	receive(t, c, epoch, packet(t, 1, numbered(1, 130, 4)))
	if acks, _, _ := drain(t, c, epoch); !slices.Equal(acks, []int{0}) {
		t.Errorf("acked %v, but there is room for only 128 early bunches", acks)
	}
}

func TestSkippedAckResendsAtOnce(t *testing.T) {
	c := link.NewConn(config, epoch)
	for n := range 2 {
		_, _ = c.Send(numbered(1, n, 4))
		drain(t, c, epoch)
	}
	ack, _ := (&bunch.Packet{Items: []bunch.Item{{IsAck: true, Ack: 1}}}).Append(nil, &layout)
	receive(t, c, epoch, ack)
	if _, again, _ := drain(t, c, epoch); len(again) != 1 || again[0].Seq != 1 {
		t.Errorf("resent %+v", again)
	}
}

func TestPacing(t *testing.T) {
	c, total := link.NewConn(config, epoch), 0
	c.SetRate(15000)
	for range 1000 {
		_, _ = c.Send(bunch.Bunch{Channel: 1, Bits: 3200, Data: make([]byte, 400)})
	}
	for now := epoch; now.Sub(epoch) < 10*time.Second; now = c.Deadline() {
		_, _, size := drain(t, c, now)
		total += size
	}
	if total < 149_000 || total > 151_000 {
		t.Errorf("sent %d bytes in 10 s at 15000 a second", total)
	}
}

func TestWaryUntilAcked(t *testing.T) {
	cfg := config
	cfg.Wary = true
	c, total := link.NewConn(cfg, epoch), 0
	first := packet(t, 0, numbered(0, 1, 20))
	receive(t, c, epoch, first)
	for n := range 20 {
		_, _ = c.Send(numbered(1, n, 10+20*n))
	}
	for now := epoch; now.Before(c.Expiry()); now = c.Deadline() {
		_, _, size := drain(t, c, now)
		total += size
	}
	if total == 0 || total > 3*len(first) || c.Expiry() != epoch.Add(10*time.Second) {
		t.Errorf("sent %d bytes for %d, until %v", total, len(first), c.Expiry())
	}
}

func TestRestart(t *testing.T) {
	open := bunch.Bunch{Open: true, Reliable: true, Seq: 1, Type: bunch.Control}
	for _, c := range []struct {
		name       string
		newest, id int
		after      time.Duration
		restarted  bool
	}{
		{"repeated", 4, 5, 2 * time.Second, false},
		{"late copy", 32, 0, 2 * time.Second, false},
		{"far behind", 33, 0, time.Second, true},
		{"far behind too soon", 33, 0, time.Second / 2, false},
		{"past half of the ids", 10000, 0, time.Minute, true},
		{"an id that was used for something else", 10, 2, 2 * time.Second, true},
	} {
		conn := link.NewConn(config, epoch)
		receive(t, conn, epoch, packet(t, 0, open))
		for id := 1; id <= c.newest; id++ {
			receive(t, conn, epoch, packet(t, id))
		}
		if got, err := conn.Take(epoch.Add(c.after), packet(t, c.id, open)); errors.Is(err, link.ErrRestarted) != c.restarted || len(got) > 0 {
			t.Errorf("%s: %v, %v", c.name, got, err)
		}
	}
}

// FuzzConn gives a connection that has bunches in flight any run of datagrams. Each channel's
// reliable bunches must come in order, what it sends must be well-formed, and it must fall quiet.
func FuzzConn(f *testing.F) {
	seed, _ := (&bunch.Packet{Items: []bunch.Item{{IsAck: true}, {Bunch: numbered(1, 2, 4)}}}).Append(nil, &layout)
	first, _ := (&bunch.Packet{ID: 1, Items: []bunch.Item{{Bunch: numbered(1, 1, 4)}}}).Append(nil, &layout)
	f.Add(bytes.Join([][]byte{seed, first, seed}, []byte("\n\n")), true)
	f.Fuzz(func(t *testing.T, data []byte, wary bool) {
		cfg, now := config, epoch
		cfg.Wary = wary
		c, last := link.NewConn(cfg, now), map[int]int{}
		in, out := 0, 0
		acked := false
		for datagram := range bytes.SplitSeq(data, []byte("\n\n")) {
			now = now.Add(300 * time.Millisecond)
			_, _ = c.Send(numbered(2, 0, 40))
			arrivals, err := c.Take(now, datagram)
			for _, a := range arrivals {
				if a.Reliable && a.Sequence != last[a.Channel]+1 {
					t.Fatalf("channel %d went from sequence %d to %d", a.Channel, last[a.Channel], a.Sequence)
				}
				last[a.Channel] = max(last[a.Channel], a.Sequence)
			}
			var p bunch.Packet
			if err == nil && p.Decode(datagram, &layout) == nil {
				in += len(datagram)
				acked = acked || slices.ContainsFunc(p.Items, func(it bunch.Item) bool { return it.IsAck })
			}
			if !now.Before(c.Expiry()) {
				return
			}
			_, _, size := drain(t, c, now)
			out += size
			if wary && !acked && out > 3*in {
				t.Fatalf("sent %d bytes for %d", out, in)
			}
		}
	})
}

func ackOf(id, acked int) []byte {
	b, _ := (&bunch.Packet{ID: id, Items: []bunch.Item{{IsAck: true, Ack: acked}}}).Append(nil, &layout)
	return b
}

func TestAPacketThatWasGivenUpMayStillComeLate(t *testing.T) {
	c := link.NewConn(config, epoch)
	var receipts []*link.Receipt
	for range 3 {
		r, _ := c.Send(bunch.Bunch{Channel: 1, Bits: 8, Data: []byte{1}})
		receipts = append(receipts, r)
		drain(t, c, epoch)
	}
	for id, acked := range []int{2, 2, 0, 0} {
		receive(t, c, epoch, ackOf(id, acked))
	}
	if got := fmt.Sprint(c.Overtaken(), c.CameLate(receipts[0]), c.CameLate(receipts[1]), c.CameLate(receipts[2])); got != "1 true false false" {
		t.Error(got)
	}
}

func TestAPeerThatAcksNoReliableBunchIgnoresUs(t *testing.T) {
	c, timeout := link.NewConn(config, epoch), config.Timing.Timeout
	sent := epoch.Add(2 * timeout)
	if c.Ignored(sent) {
		t.Error("ignored, with nothing sent")
	}
	receive(t, c, sent, packet(t, 0))
	_, _ = c.Send(numbered(1, 1, 4))
	drain(t, c, sent)
	if c.Ignored(sent.Add(timeout)) || !c.Ignored(sent.Add(timeout+1)) {
		t.Error("it does not count from the sending")
	}
	if receive(t, c, sent.Add(timeout), ackOf(1, 0)); c.Ignored(sent.Add(timeout + 1)) {
		t.Error("ignored, after an ack")
	}
}
