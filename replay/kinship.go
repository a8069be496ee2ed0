package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/replay/capture"
)

// One connection can show under more than one pair of addresses. The limits are our choice.
const (
	forwardingTime = 20 * time.Millisecond // from one side of a router to the other
	settledPackets = 8                     // of a client, before another flow can continue them
)

// kinship is how a new flow relates to a known one.
type kinship uint8

const (
	unrelated  kinship = iota
	translated         // its datagram is the known flow's, before or after address translation
	answering          // it is the other direction, under another address of the server
	continuing         // the client's port has changed
)

// relative is a known flow, and which of its ends stands for the sender of a datagram.
type relative struct {
	kinship
	*flow
	sender end
}

// relativeOf returns the flow that d, the first datagram of a new one, belongs with.
func (d *Decoder) relativeOf(in *capture.Datagram) relative {
	if in.Frame == 0 || !in.Src.IsValid() || in.From != capture.Unknown {
		return relative{} // only a capture has such doings
	}
	p := &d.probe
	for _, f := range slices.Backward(d.flows.latest) {
		if f.same != nil || f.client == neither {
			continue
		}
		client, server := f.key.address(f.client), f.key.address(1-f.client)
		for _, from := range [...]capture.Sender{capture.Client, capture.Server} {
			ours := in.Src
			theirs := in.Dst
			sender := f.client
			if from == capture.Server {
				ours = in.Dst
				theirs = in.Src
				sender = 1 - f.client
			}
			l := Layout(d.Game, from)
			if ours != client && theirs != server || p.Decode(in.Data, l) != nil {
				continue
			}
			s := &f.ends[sender]
			isCopy := sightingOf(in).repeats(s.recent[p.ID%len(s.recent)], forwardingTime)
			step := link.Unwrap(p.ID, s.id, l.PacketIDs) - s.id
			switch {
			// Two clients may send the same bytes at once, so a new client address needs the router's mark.
			case isCopy && (ours == client || in.Hop.Follows(s.hop)):
				return relative{translated, f, sender}
			case ours == client && theirs.Port() == server.Port() && s.packets == 0:
				return relative{answering, f, sender}
			case ours.Addr() == client.Addr() && theirs == server && s.packets >= settledPackets && step > 0 && step <= maxIDStep && !p.OpensConnection():
				return relative{continuing, f, sender}
			}
		}
	}
	return relative{}
}

// adopt makes f, which is new and whose end from sent in, part of its relative's
// connection. It reports false if they stay apart.
func (d *Decoder) adopt(f *flow, from end, in *capture.Datagram) bool {
	r := d.relativeOf(in)
	switch r.kinship {
	case unrelated:
		return false
	case continuing:
		d.notice(fmt.Sprintf("frame %d: connection %d continues connection %d from another port, as when a router renews its mapping; "+
			"what a real server does then is unknown, so they stay apart", in.Frame, d.conns+1, r.number))
		return false
	case answering:
		d.notice(fmt.Sprintf("frame %d: the server of connection %d hears on one address and answers from another (%v <-> %v), and both are taken for one; "+
			"bind it to one address if the client ignores it", in.Frame, r.number, in.Src, in.Dst))
	case translated:
	}
	f.same, f.crossed = r.flow, r.sender != from
	return true
}

func (d *Decoder) notice(text string) {
	const maxNotices = 10
	d.noticed++
	if d.onNotice != nil && d.noticed <= maxNotices {
		d.onNotice(text)
	}
}
