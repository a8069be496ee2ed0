// Package stats sums up a capture by connection, channel, message, class and field, in bounded memory.
package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// maxNames bounds the rows of messages; later names share one row.
const (
	maxNames = 4096
	other    = "(other)"
	padding  = "(padding)"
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
	Classes     []Class      `json:"classes"`
	Handles     []Handle     `json:"handles"`
	Unread      []Unread     `json:"unread"`
	Payloads    []Payload    `json:"payloads"`
	Files       []File       `json:"files,omitempty"`

	// These sum up the play. The last two need classes.
	Players []Player `json:"players,omitempty"`
	Chat    []Saying `json:"chat,omitempty"`
	Answers []Answer `json:"answers,omitempty"`
}

// Connection is one connection's row.
type Connection struct {
	Conn    int     `json:"conn"`
	Stage   string  `json:"stage"`
	Seconds float64 `json:"seconds"`
	Client  *End    `json:"client,omitempty"`
	Server  *End    `json:"server,omitempty"`
	// Where the client is unknown, the ends are A and B, as decode calls them.
	A *End `json:"a,omitempty"`
	B *End `json:"b,omitempty"`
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

type conn struct {
	first, last time.Time
	stage       control.Stage
	ends        [2]end
	known       bool // which end is the client
	names       names
}

type end struct {
	End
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
	listed   int
	conns    replay.Table[conn]
	channels [][3]Channel // by sender
	messages map[Message]*Message
	actors   actorCounter
	payloads payloadCounter
	play     *play
	files    files
}

// New returns an empty Collector. Its report lists the first so many connections, or with 0 all up to the limit of those followed.
func New(p *profile.Profile, listed int) *Collector {
	c := &Collector{listed: cmp.Or(listed, replay.DefaultMaxConns), game: &p.Game, play: newPlay(p), messages: map[Message]*Message{}, files: files{}}
	c.actors = actorCounter{classes: map[*actor.Class]*classCounts{}, groups: map[int]*groups{}}
	c.conns.Forget = c.finishConn
	return c
}

// Add counts a record.
func (c *Collector) Add(r *record.Record) {
	for _, conn := range r.Retired {
		c.conns.Remove(conn)
	}
	c.report.Packets++
	c.report.Bytes += r.Size
	if r.Duplicate {
		c.report.Duplicates++
		return
	}
	c.play.study(r)
	k, side := c.conns.Get(r.Conn), r.Sender()
	e, peer := &k.ends[side], &k.ends[side.Peer()]
	if r.Turned {
		*e, *peer = *peer, *e
	}
	k.known = k.known || r.From != capture.Unknown
	k.stage = max(k.stage, r.Stage)
	if e.Packets == 0 && r.Src.IsValid() {
		e.Address, peer.Address = r.Src.String(), r.Dst.String()
	}
	k.last = r.Time
	if k.first.IsZero() {
		k.first = r.Time
	}
	e.Packets++
	e.Bytes += r.Size
	if r.Error != nil && (!r.Cut || r.ID < 0) {
		c.report.Malformed++
		return
	}
	e.Lost += r.Link.Skipped
	for i := range r.Items {
		it := &r.Items[i]
		if it.IsAck {
			peer.acked(it.Unwrapped, r.Time)
			continue
		}
		if e.probeAt.IsZero() {
			e.probe, e.probeAt = r.Link.ID, r.Time
		}
		if it.Resend {
			e.Resends++
		}
		c.addBunch(r, it, &k.names)
	}
}

func (e *end) acked(id int, at time.Time) {
	if e.probeAt.IsZero() {
		return
	}
	switch {
	case id == e.probe && !at.Before(e.probeAt):
		e.rtt += at.Sub(e.probeAt)
		e.samples++
		fallthrough
	case id >= e.probe:
		e.probeAt = time.Time{}
	}
}

func (c *Collector) addBunch(r *record.Record, it *record.Item, who *names) {
	for len(c.channels) <= it.Channel {
		c.channels = append(c.channels, [3]Channel{})
	}
	ch := &c.channels[it.Channel][r.From]
	ch.Bunches++
	ch.Bytes += len(it.Data)
	if it.Reliable {
		ch.Reliable++
	}
	for _, m := range it.Said() {
		if c.addMessage(m.Name, r.From, it.Resend); !it.Resend {
			c.play.hear(r, &m, who)
		}
	}
	if it.Messages != nil && it.Padding() > 0 {
		c.addMessage(padding, r.From, it.Resend)
	}
	if it.File != nil {
		c.files.add(r.Conn, it.File)
	}
	if it.Resend {
		ch.Resends++
		return
	}
	if it.Bits > 0 && it.Messages == nil && it.File == nil {
		c.payloads.add(it)
	}
	c.actors.add(r, it)
	for i, changes := 0, it.Body.Trusted(); i < len(changes); i++ {
		if f := changes[i].Field; f.Type == actor.String || f.Type == actor.Call && (f.Reliable || it.Reliable) {
			c.play.addText(r, it, &changes[i], who)
		}
	}
}

func (c *Collector) addMessage(name string, from capture.Sender, resend bool) {
	const maxLength = 64
	key := Message{Name: name[:min(len(name), maxLength)], From: from.String()}
	if !c.game.Codec.Binary && name != padding {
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
	for i := range k.ends {
		e := &k.ends[i]
		e.Lost = max(0, e.Lost) // a filter may keep a late packet, and not the one that skipped it
		if e.samples > 0 {
			e.RTT = float64((e.rtt / time.Duration(e.samples)).Microseconds()) / 1000
		}
	}
	row := Connection{Conn: number, Stage: k.stage.String(), Seconds: k.last.Sub(k.first).Seconds()}
	client, server := k.ends[link.Client].End, k.ends[link.Server].End
	if k.known {
		row.Client, row.Server = &client, &server
	} else {
		row.A, row.B = &client, &server
	}
	if c.report.Connections = append(c.report.Connections, row); len(c.report.Connections) == 2*c.listed {
		c.trimConns()
	}
}

// trimConns puts the rows of connections in order, and keeps those that are to be listed.
func (c *Collector) trimConns() {
	r := &c.report
	slices.SortStableFunc(r.Connections, func(a, b Connection) int { return a.Conn - b.Conn })
	kept := min(len(r.Connections), c.listed)
	r.Connections, r.Unlisted = r.Connections[:kept], r.Unlisted+len(r.Connections)-kept
}

// Report returns what was counted. Call it once, at the end.
func (c *Collector) Report() *Report {
	r := &c.report
	r.Connections = append([]Connection{}, r.Connections...)
	r.Channels, r.Messages = []Channel{}, []Message{}
	c.conns.Clear()
	c.trimConns()
	for number, senders := range c.channels {
		for from, ch := range senders {
			ch.Channel, ch.From = number, capture.Sender(from).String()
			if ch.Bunches > 0 {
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
	c.actors.fill(r)
	c.play.fill(r)
	r.Payloads, r.Files = c.payloads.top(), c.files.rows()
	return r
}
