package check

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

const (
	client = capture.Client
	server = capture.Server
)

var (
	game, _ = profile.Open("../../../../corpus/controller/profile.toml", profile.Options{})
	epoch   = time.Unix(1_700_000_000, 0)
)

// talker writes a conversation by hand.
type talker struct {
	now       time.Time
	ids       [3]int
	datagrams []capture.Datagram
}

func (c *talker) send(from capture.Sender, items ...bunch.Item) {
	data, _ := (&bunch.Packet{ID: c.ids[from], Items: items}).Append(nil, &game.Client.Layout)
	c.ids[from]++
	c.now = c.now.Add(time.Millisecond)
	c.datagrams = append(c.datagrams, capture.Datagram{Data: data, From: from, Time: c.now})
}

// say sends, and the peer acks.
func (c *talker) say(from capture.Sender, items ...bunch.Item) {
	c.send(from, items...)
	c.send(from.Peer(), ack(c.ids[from]-1))
}

// idle exchanges keep-alives that each ack the last.
func (c *talker) idle(rounds int, pause time.Duration) {
	for range rounds {
		c.now = c.now.Add(pause)
		c.say(client, ack(c.ids[server]-1))
	}
}

func (c *talker) join() {
	c.say(client, line(1, "HELLO"))
	c.say(server, line(1, "CHALLENGE"))
	c.say(client, line(2, "LOGIN"))
	c.say(server, line(2, "WELCOME"))
	c.say(client, line(3, "JOIN"))
}

func (c *talker) last(back int) *capture.Datagram { return &c.datagrams[len(c.datagrams)-back] }

func ack(id int) bunch.Item { return bunch.Item{IsAck: true, Ack: id} }

func line(seq int, text string) bunch.Item {
	var w bitstream.Writer
	w.String(text, bitstream.Int32)
	return bunch.Item{Bunch: bunch.Bunch{Open: text == "HELLO", Reliable: true, Seq: seq, Type: bunch.Control, Bits: w.Len(), Data: w.Bytes()}}
}

func onChannel(open bool, bits int, data string) bunch.Item {
	return bunch.Item{Bunch: bunch.Bunch{Open: open, Channel: 3, Type: bunch.Actor, Bits: bits, Data: []byte(data)}}
}

// faults returns the warnings and errors.
func faults(datagrams []capture.Datagram) (found []Finding) {
	decoder := replay.Decoder{Game: &game.Game}
	checker := New(&game.Game, 10, func(f Finding) {
		if f.Severity != Info {
			found = append(found, f)
		}
	})
	var rec record.Record
	for i := range datagrams {
		decoder.Decode(&datagrams[i], &rec)
		checker.Add(&rec)
	}
	checker.Finish()
	return found
}

// pick returns the first value for a faulty conversation, and the second for a sound one.
func pick[T any](bad bool, faulty, sound T) T {
	if bad {
		return faulty
	}
	return sound
}

const beat = 200 * time.Millisecond

func TestEachFindingIsRaisedAndNotRaised(t *testing.T) {
	cases := []struct {
		kind  Kind
		text  string
		write func(c *talker, bad bool)
	}{
		{Malformed, "bit 0: id", func(c *talker, bad bool) {
			c.send(client)
			c.last(1).Data = pick(bad, []byte{0x41}, c.last(1).Data)
		}},
		{Cut, "only the first 2 bytes", func(c *talker, bad bool) {
			c.send(client)
			c.last(1).Cut = bad
		}},
		{Oversized, "513 bytes", func(c *talker, bad bool) { c.say(client, line(4, strings.Repeat("x", pick(bad, 501, 500)))) }},
		{SequenceHole, "the sender skipped it", func(c *talker, bad bool) { c.say(client, line(pick(bad, 5, 4), "A")) }},
		{SequenceHole, "not sent again", func(c *talker, bad bool) {
			c.ids[client]++
			if c.say(client, line(5, "B")); !bad {
				c.say(client, line(4, "A"))
			}
			c.idle(30, beat)
		}},
		{SequenceHole, "not sent again", func(c *talker, bad bool) {
			// The capture lacks a packet; it is no fault if the peer acked it.
			if c.ids[client]++; !bad {
				c.send(server, ack(c.ids[client]-1))
			}
			c.say(client, line(5, "B"))
			c.idle(30, beat)
		}},
		{ResendChanged, "sequence 3", func(c *talker, bad bool) { c.say(client, line(3, pick(bad, "JOIM", "JOIN"))) }},
		{NeverAcked, "sequence 3 was never acked", func(c *talker, bad bool) {
			c.send(server, line(3, "A"))
			c.send(server)
			c.idle(pick(bad, 20, 5), beat)
		}},
		{AckUnsent, "packet 40 was acked", func(c *talker, bad bool) { c.send(server, ack(pick(bad, 40, 4))) }},
		{AckUnsent, "packet 7 was acked", func(c *talker, bad bool) {
			c.send(server, ack(7))
			c.ids[client] = pick(bad, 5, 8)
			c.now = c.now.Add(5 * time.Second) // longer than any reordering
			c.send(client)
		}},
		{AckLoop, "16 packets", func(c *talker, bad bool) { c.idle(50, pick(bad, 0, beat)) }},
		{UnopenedChannel, "channel 3", func(c *talker, bad bool) {
			c.say(server, onChannel(!bad, 0, ""))
			c.say(client, onChannel(false, 0, ""))
		}},
		{UsesWithoutHave, "VERSIONID=B", func(c *talker, bad bool) {
			c.say(server, line(3, "USES VERSIONID=A"), line(4, "USES VERSIONID=B"))
			c.say(client, line(4, "HAVE VERSIONID=a"), line(5, pick(bad, "OTHER", "HAVE VERSIONID=B")))
			c.idle(20, beat)
		}},
		{Stalled, `after "CHALLENGE NONCE=1"`, func(c *talker, bad bool) {
			*c = talker{now: epoch}
			c.say(client, line(1, "HELLO"))
			c.say(server, line(1, "CHALLENGE NONCE=1"))
			c.idle(pick(bad, 20, 5), beat)
		}},
		{Silence, "the client sent nothing for 46s", func(c *talker, bad bool) {
			for range pick(bad, 46, 44) {
				c.now = c.now.Add(time.Second - time.Millisecond)
				c.send(server)
			}
			c.send(client)
		}},
		{LeftoverBits, "left over", func(c *talker, bad bool) {
			it := line(3, "CHAT")
			it.Bits -= pick(bad, 8, 0)
			c.say(server, it)
		}},
	}
	const needPackages = 8 // kinds that the command's own tests raise, on a whole game
	untested := len(advice) - needPackages
	for i, c := range cases {
		if i == 0 || c.kind != cases[i-1].kind {
			untested--
		}
		for _, bad := range []bool{true, false} {
			talk := talker{now: epoch}
			talk.join()
			c.write(&talk, bad)
			found := faults(talk.datagrams)
			if len(found) != pick(bad, 1, 0) || bad && (found[0].Kind != c.kind || !strings.Contains(found[0].Message, c.text) || found[0].Advice == "") {
				t.Errorf("%s, faulty %v: %+v", c.kind, bad, found)
			}
		}
	}
	if untested != 0 {
		t.Errorf("%d kinds have no case", untested)
	}
}

func TestALiveCheckerDoesNotWaitForTheEnd(t *testing.T) {
	c := talker{now: epoch}
	c.say(client, line(1, "HELLO"))
	c.send(server, line(1, "USES VERSIONID=A"))
	c.send(server)
	c.idle(50, beat)
	var kinds []Kind
	checker := NewLive(&game.Game, 1, func(f Finding) { kinds = append(kinds, f.Kind) })
	decoder := replay.Decoder{Game: &game.Game, Deliver: checker.Deliver}
	for i := range c.datagrams {
		var rec record.Record
		decoder.Decode(&c.datagrams[i], &rec)
		checker.Add(&rec)
	}
	want := []Kind{NeverAcked, UsesWithoutHave, Stalled}
	early := slices.Clone(kinds)
	if checker.Finish(); !slices.Equal(early, want) || !slices.Equal(kinds, want) {
		t.Errorf("%v before the end, and %v in all", early, kinds)
	}
}

func TestFindingsAtTheEndComeInOrderOfFrame(t *testing.T) {
	c := talker{now: epoch}
	c.say(client, line(1, "HELLO")) // frame 1, and nothing answers it
	c.send(server, bunch.Item{Bunch: bunch.Bunch{Open: true, Reliable: true, Channel: 9, Seq: 1, Type: bunch.File}})
	c.send(server) // so that frame 3 is never acked
	c.idle(50, beat)
	if found := faults(c.datagrams); len(found) != 2 || found[0].Kind != Stalled || found[0].N != 1 || found[1].Kind != NeverAcked || found[1].N != 3 {
		t.Errorf("%+v", found)
	}
}

func TestRepeatsAreCounted(t *testing.T) {
	found := faults(slices.Repeat([]capture.Datagram{{Data: []byte{0}}}, 100))
	if len(found) != 11 || !strings.Contains(found[10].Message, "and 89 more") {
		t.Errorf("%+v", found)
	}
}

// play runs two real sessions for half a minute, with loss before and after the place of capture.
func play(t *testing.T, dice *rand.Rand, loss float64) (seen []capture.Datagram) {
	t.Helper()
	c, err := handshake.NewClient(&game.Game, epoch, handshake.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ends := [3]*handshake.Session{client: c, server: handshake.NewServer(&game.Game, epoch, handshake.Options{})}
	opened := false
	for now := epoch; now.Sub(epoch) < 30*time.Second; now = now.Add(10 * time.Millisecond) {
		for _, from := range []capture.Sender{client, server} {
			if ends[from].Stage() == control.StageJoin && (opened || from == server) && dice.IntN(10) == 0 {
				b := bunch.Bunch{Channel: 5, Open: !opened, Reliable: !opened || dice.IntN(2) == 0, Type: bunch.File, Bits: 8, Data: []byte{byte(dice.Uint32())}}
				_, err = ends[from].Send(rules.Send{Bunch: b})
				opened = true
			}
			if out, ok := ends[from].AppendNext(nil, now); ok && dice.Float64() >= loss/2 {
				if seen = append(seen, capture.Datagram{Data: out, From: from, Time: now}); dice.Float64() >= loss/2 {
					err = ends[from.Peer()].Receive(now, out)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return seen
}

func TestNoFalseAlarms(t *testing.T) {
	for seed := range uint64(150) {
		dice := rand.New(rand.NewPCG(seed, 1))
		all := play(t, dice, float64(seed%3)/10)
		for name, datagrams := range map[string][]capture.Datagram{
			"whole":         all,
			"starting late": all[1+dice.IntN(len(all)/2):],
			"ending early":  all[:20+dice.IntN(len(all)-20)],
			"one direction": slices.DeleteFunc(slices.Clone(all), func(d capture.Datagram) bool { return d.From == client }),
			"with holes":    slices.DeleteFunc(slices.Clone(all), func(capture.Datagram) bool { return seed%3 == 0 && dice.IntN(50) == 0 }),
		} {
			if found := faults(datagrams); found != nil {
				t.Errorf("seed %d, %s: %+v", seed, name, found[0])
			}
		}
	}
}
