package link

import (
	"bytes"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/internal/channels"
)

// Side is one of a connection's two ends.
type Side uint8

// The sides. Where the client is unknown, they only tell the ends apart.
const (
	Client Side = iota
	Server
)

// Peer returns the other side.
func (s Side) Peer() Side { return 1 - s }

// Place says where a bunch stands among all that one side sent.
type Place struct {
	Side Side
	// Packet is the unwrapped id of the bunch's packet. If that is known to be a
	// resend, it is the id of the earliest packet that was sent after the first sending.
	Packet   int
	Sequence int // unwrapped; only a reliable bunch has one
}

// Arrival is a bunch whose turn has come.
type Arrival struct {
	bunch.Bunch
	Place
}

// window returns how many early bunches a receiver holds: 128, as sibling
// games are reported to, or fewer if sequences wrap too soon for that.
func window(l *bunch.Layout) int { return min(128, l.Sequences/4) }

// maxHeld bounds the early bunches of all of a sender's channels together.
const maxHeld = 4096

// inbox is how far one channel has come, and what its owner notes of it.
type inbox[N any] struct {
	delivered int32 // the last sequence delivered, unwrapped
	note      N
}

// early is a bunch that waits for one before it.
type early struct {
	Arrival
	ticket int
}

// inboxes puts one sender's reliable bunches in order, for a [Conn] and for an [Observer].
type inboxes[N any] struct {
	channels.Table[inbox[N]]
	waiting map[int][]early // by channel, in order of sequence
	held    int
}

func (in *inboxes[N]) waitingOn(channel int) []early {
	if in.held == 0 {
		return nil
	}
	return in.waiting[channel]
}

func (in *inboxes[N]) holds(channel, sequence int) bool {
	return slices.ContainsFunc(in.waitingOn(channel), func(e early) bool { return e.Reliable && e.Sequence == sequence })
}

// hold keeps a copy of e behind all that have its sequence or a lower one.
func (in *inboxes[N]) hold(e early) {
	if in.waiting == nil {
		in.waiting = map[int][]early{}
	}
	line := in.waiting[e.Channel]
	i := len(line)
	for i > 0 && line[i-1].Sequence > e.Sequence {
		i--
	}
	e.Data = bytes.Clone(e.Data)
	in.waiting[e.Channel] = slices.Insert(line, i, e)
	in.held++
}

// firstSent bounds the packet in which a bunch was first sent by those of the bunches that wait for it.
func (in *inboxes[N]) firstSent(channel, packet int) int {
	line := in.waitingOn(channel)
	for i := range line {
		packet = min(packet, line[i].Packet)
	}
	return packet
}

// next takes the channel's first waiting bunch, if its turn has come.
func (in *inboxes[N]) next(channel int, box *inbox[N]) (early, bool) {
	line := in.waitingOn(channel)
	if len(line) == 0 || line[0].Sequence > int(box.delivered)+1 {
		return early{}, false
	}
	e := line[0]
	in.waiting[channel] = line[1:]
	if len(line) == 1 {
		delete(in.waiting, channel)
	}
	in.held--
	if e.Reliable {
		box.delivered = int32(e.Sequence)
		e.Packet = in.firstSent(channel, e.Packet)
	}
	return e, true
}
