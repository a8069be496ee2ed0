//go:build unix

package main

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"net/netip"
	"os"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

const (
	connections  = 20
	actorsEach   = 30
	packetsASec  = 300 // of one client
	reliableOdds = 8   // one bunch in so many
	largeOdds    = 50
)

type sender struct {
	id, acked int
	seqs      [1 + actorsEach]int
}

// generate writes a capture that looks like play: each connection has its
// handshake, and then packets of acks and up to three actor bunches.
func generate(path string, packets int, game *play) error {
	return generateFor(connections, path, packets, game)
}

func generateFor(clients int, path string, packets int, game *play) error {
	p, err := profile.Open("fury", profile.Options{})
	if err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	buffered := bufio.NewWriter(f)
	w, err := capture.NewFrameWriter(buffered, capture.Pcap)
	var (
		dice   = rand.New(rand.NewPCG(2797, 0))
		conns  [connections][2]sender
		l      = &p.Client.Layout
		server = netip.MustParseAddrPort("192.0.2.1:7777")
		d      = capture.Datagram{Time: time.Unix(1_700_000_000, 0)}
	)
	for i := 0; i < packets && err == nil; i++ {
		conn, side := dice.IntN(clients), dice.IntN(2)
		turn := i / clients
		if turn < len(game.start) {
			conn, side = i%clients, game.start[turn].side
		}
		me, peer := &conns[conn][side], &conns[conn][1-side]
		packet := bunch.Packet{ID: me.id % l.PacketIDs}
		for me.id++; me.acked < peer.id; me.acked++ {
			packet.Items = append(packet.Items, bunch.Item{IsAck: true, Ack: me.acked % l.PacketIDs})
		}
		if turn < len(game.start) {
			packet.Items = append(packet.Items, me.number(l, game.start[turn].Bunch))
		} else {
			for range [...]int{0, 1, 1, 2, 2, 2, 3, 3}[dice.IntN(8)] {
				b := game.next(dice, side)
				if me.seqs[b.Channel]+peer.seqs[b.Channel] == 0 {
					b.Open, b.Reliable = true, true
				}
				packet.Items = append(packet.Items, me.number(l, b))
			}
		}
		d.Src, d.Dst = netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(10 + conn)}), uint16(50000+conn)), server
		if side == 1 {
			d.Src, d.Dst = d.Dst, d.Src
		}
		d.Time = d.Time.Add(time.Second / (2 * packetsASec * connections))
		d.Data, err = packet.Append(d.Data[:0], l)
		if err == nil {
			err = w.Write(&d)
		}
	}
	return errors.Join(err, buffered.Flush(), f.Close())
}

func (s *sender) number(l *bunch.Layout, b bunch.Bunch) bunch.Item {
	if b.Reliable {
		s.seqs[b.Channel]++
		b.Seq = s.seqs[b.Channel] % l.Sequences
	}
	return bunch.Item{Bunch: b}
}

// play is what each connection says: some bunches in turn, and then any at random.
type play struct {
	start []turn
	next  func(dice *rand.Rand, side int) bunch.Bunch
}

type turn struct {
	side int
	bunch.Bunch
}

func controlBunch(line string, open bool) bunch.Bunch {
	var text bitstream.Writer
	text.String(line, bitstream.Int32)
	return bunch.Bunch{Open: open, Reliable: true, Type: bunch.Control, Bits: text.Len(), Data: text.Bytes()}
}

// rawPlay has payloads of random bits.
func rawPlay() *play {
	game := &play{next: actorBunch}
	for i, line := range []string{
		"HELLO P=1 REVISION=0 MINVER=2327 VER=2797", "CHALLENGE NONCE=0 VER=2797 MINVER=2327",
		"LOGIN RESPONSE=-1812032818 URL=entry.fmap?Name=Alicia?Password=hunter22", "WELCOME LEVEL=EL1_Mortem", "JOIN",
	} {
		game.start = append(game.start, turn{i % 2, controlBunch(line, i == 0)})
	}
	return game
}

func actorBunch(dice *rand.Rand, _ int) bunch.Bunch {
	b := bunch.Bunch{Channel: 1 + dice.IntN(actorsEach), Reliable: dice.IntN(reliableOdds) == 0, Type: bunch.Actor, Bits: 10 + dice.IntN(291)}
	if dice.IntN(largeOdds) == 0 {
		b.Bits = 300 + dice.IntN(700)
	}
	for range (b.Bits + 7) / 8 {
		b.Data = append(b.Data, byte(dice.Uint32()))
	}
	return b
}
