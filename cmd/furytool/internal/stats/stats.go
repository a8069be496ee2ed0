// Package stats sums up a capture by connection, channel, message and handle, in bounded memory.
package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/cmd/furytool/internal/track"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// maxNames bounds the rows of messages and of handles; later names share one row.
const (
	maxNames = 4096
	other    = "(other)"
)

// Report is the statistics of an input.
type Report struct {
	Packets     int          `json:"packets"`
	Bytes       int          `json:"bytes"`
	Malformed   int          `json:"malformed"`
	Duplicates  int          `json:"duplicates"`
	Connections []Connection `json:"connections"`
	Unlisted    int          `json:"unlisted_connections,omitempty"`
	Channels    []Channel    `json:"channels"`
	Messages    []Message    `json:"messages"`
	Handles     []Handle     `json:"handles"`
	Payloads    []Payload    `json:"payloads"`
}

// Connection is one connection's row.
type Connection struct {
	Conn    int     `json:"conn"`
	Stage   string  `json:"stage"`
	Seconds float64 `json:"seconds"`
	Client  End     `json:"client"`
	Server  End     `json:"server"`
}

// End is what one end of a connection sent.
type End struct {
	Address string `json:"address,omitempty"`
	Packets int    `json:"packets"`
	Bytes   int    `json:"bytes"`
	Lost    int    `json:"lost"` // ids that the capture lacks
	Resends int    `json:"resends"`
	// RTT is the mean time from a packet with bunches to its ack, as the capture saw them.
	RTT float64 `json:"rtt_ms,omitempty"`
}

// Channel is one direction of a channel, over all connections.
type Channel struct {
	Channel  int    `json:"channel"`
	From     string `json:"from,omitempty"`
	Bunches  int    `json:"bunches"`
	Reliable int    `json:"reliable"`
	Resends  int    `json:"resends"`
	Bytes    int    `json:"bytes"`
}

// Message counts a control message, without its resends.
type Message struct {
	Name    string `json:"name"`
	From    string `json:"from,omitempty"`
	Count   int    `json:"count"`
	Resends int    `json:"resends"`
}

// Handle counts an actor field. One that the schema lacks has no name.
type Handle struct {
	Class  string `json:"class"`
	Handle int    `json:"handle"`
	Name   string `json:"name,omitempty"`
	Count  int    `json:"count"`
}

type conn struct {
	first, last time.Time
	stage       handshake.Stage
	ends        [2]end
}

type end struct {
	End
	ids track.IDs
	// One packet at a time is timed, as in TCP, so that nothing is stored per packet.
	probe   int
	probeAt time.Time
	rtt     time.Duration
	samples int
}

// Collector gathers a Report.
type Collector struct {
	game     *handshake.Game
	report   Report
	conns    track.Table[conn]
	channels [][3]Channel // by sender
	messages map[Message]*Message
	handles  map[Handle]int
	payloads payloadCounter
}

// New returns an empty Collector.
func New(g *handshake.Game) *Collector {
	c := &Collector{game: g, messages: map[Message]*Message{}, handles: map[Handle]int{}}
	c.conns.Limit, c.conns.Forget = track.MaxConns, c.finishConn
	return c
}

// Add counts a record.
func (c *Collector) Add(r *replay.Record) {
	c.report.Packets++
	c.report.Bytes += r.Size
	if r.Duplicate {
		c.report.Duplicates++
		return
	}
	k, side := c.conns.Get(r.Conn), r.Side()
	e, peer := &k.ends[side], &k.ends[1-side]
	if e.Packets == 0 && r.Src.IsValid() {
		e.Address, peer.Address = r.Src.String(), r.Dst.String()
	}
	if k.last = r.Time; k.first.IsZero() {
		k.first = r.Time
	}
	e.Packets++
	if e.Bytes += r.Size; r.Error != nil && (!r.Cut || r.ID < 0) {
		c.report.Malformed++
		return
	}
	bound := replay.Layout(c.game, r.From).PacketIDs
	id := e.ids.Add(r.ID, bound)
	for i := range r.Items {
		it := &r.Items[i]
		if it.IsAck {
			peer.acked(it.Ack, bound, r.Time)
			continue
		}
		if e.probeAt.IsZero() {
			e.probe, e.probeAt = id, r.Time
		}
		if it.Resend {
			e.Resends++
		}
		c.addBunch(k, it, r.From)
	}
}

func (e *end) acked(wire, bound int, at time.Time) {
	if e.probeAt.IsZero() {
		return
	}
	switch id := link.Unwrap(wire, e.probe, bound); {
	case id == e.probe && !at.Before(e.probeAt):
		e.rtt += at.Sub(e.probeAt)
		e.samples++
		fallthrough
	case id >= e.probe:
		e.probeAt = time.Time{}
	}
}

func (c *Collector) addBunch(k *conn, it *replay.Item, from capture.Sender) {
	for len(c.channels) <= it.Channel {
		c.channels = append(c.channels, [3]Channel{})
	}
	ch := &c.channels[it.Channel][from]
	ch.Bunches++
	if ch.Bytes += len(it.Data); it.Reliable {
		ch.Reliable++
	}
	for i := range it.Messages {
		k.stage = max(k.stage, it.Messages[i].Stage())
		c.addMessage(it.Messages[i].Name, from, it.Resend)
	}
	if it.Resend {
		ch.Resends++
		return
	}
	if it.Bits > 0 && it.Messages == nil {
		c.payloads.add(it)
	}
	if a := it.Actor; a != nil {
		for _, u := range a.Fields {
			c.handles[Handle{Class: a.Class, Handle: u.Handle, Name: u.Name}]++
		}
		if h := (Handle{Class: a.Class, Handle: a.UnknownHandle}); a.Unknown && (len(c.handles) < 16*maxNames || c.handles[h] > 0) {
			c.handles[h]++
		}
	}
}

func (c *Collector) addMessage(name string, from capture.Sender, resend bool) {
	const maxLength = 64
	key := Message{Name: name[:min(len(name), maxLength)], From: from.String()}
	if !c.game.Codec.Binary {
		key.Name = strings.ToUpper(key.Name)
	}
	if c.messages[key] == nil && len(c.messages) >= maxNames {
		key.Name = other
	}
	m := c.messages[key]
	if m == nil {
		key.Name = strings.Clone(key.Name)
		m = &Message{Name: key.Name, From: key.From}
		c.messages[key] = m
	}
	if resend {
		m.Resends++
	} else {
		m.Count++
	}
}

func (c *Collector) finishConn(number int, k *conn) {
	if len(c.report.Connections) == track.MaxConns {
		c.report.Unlisted++
		return
	}
	for i := range k.ends {
		e := &k.ends[i]
		if e.Lost = e.ids.Lost(); e.samples > 0 {
			e.RTT = float64((e.rtt / time.Duration(e.samples)).Microseconds()) / 1000
		}
	}
	c.report.Connections = append(c.report.Connections, Connection{
		Conn: number, Stage: k.stage.String(), Seconds: k.last.Sub(k.first).Seconds(), Client: k.ends[0].End, Server: k.ends[1].End,
	})
}

// Report returns what was counted. Call it once, at the end.
func (c *Collector) Report() *Report {
	r := &c.report
	r.Connections, r.Channels, r.Messages, r.Handles = append([]Connection{}, r.Connections...), []Channel{}, []Message{}, []Handle{}
	c.conns.Clear()
	slices.SortStableFunc(r.Connections, func(a, b Connection) int { return a.Conn - b.Conn })
	for number, senders := range c.channels {
		for from, ch := range senders {
			if ch.Channel, ch.From = number, capture.Sender(from).String(); ch.Bunches > 0 {
				r.Channels = append(r.Channels, ch)
			}
		}
	}
	for m := range maps.Values(c.messages) {
		r.Messages = append(r.Messages, *m)
	}
	slices.SortFunc(r.Messages, func(a, b Message) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.From, b.From), cmp.Compare(a.Name, b.Name))
	})
	for h, n := range c.handles {
		h.Count = n
		r.Handles = append(r.Handles, h)
	}
	slices.SortFunc(r.Handles, func(a, b Handle) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Class, b.Class), a.Handle-b.Handle)
	})
	r.Payloads = c.payloads.top()
	return r
}
