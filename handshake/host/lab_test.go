package host_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

const step = 10 * time.Millisecond

// lab is a host and its clients, on a fake clock and a network in memory.
type lab struct {
	*host.Host
	t       testing.TB
	game    *handshake.Game
	now     time.Time
	players []*player
	onEvent func(*host.Event)
	events  []string // but for Heard and Traffic

	rand   *rand.Rand
	chaos  float64                                // the share of datagrams that are lost, that are doubled, and that are late
	drop   func(to *player, datagram []byte) bool // loses a datagram of the host's
	flying []datagram
}

type datagram struct {
	due      time.Time
	player   *player
	fromHost bool
	data     []byte
}

// player is a client, with the world as it has been told of it.
type player struct {
	*host.Client
	session *handshake.Session
	address netip.AddrPort
	world   world.World
	heard   []string // each open, value, call and close
	lines   []string // each control message
	file    []byte
	ended   string
}

// gameWith returns the test game, with more TOML after it. A line that starts with "layout." goes into that table.
func gameWith(t testing.TB, more ...string) *handshake.Game {
	t.Helper()
	base, err := os.ReadFile("testdata/game.toml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(base)
	for _, line := range more {
		if key, ok := strings.CutPrefix(line, "layout."); ok {
			text = strings.Replace(text, "[layout]\n", "[layout]\n"+key+"\n", 1)
		} else {
			text += line + "\n"
		}
	}
	path := filepath.Join(t.TempDir(), "game.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Open(path, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &p.Game
}

func newLab(t testing.TB, g *handshake.Game) *lab {
	l := &lab{t: t, game: g, now: time.Unix(1e9, 0), rand: rand.New(rand.NewPCG(1, 1))}
	l.Host = host.New(host.Config{Game: g, Write: l.write, Handler: host.Handlers{host.Rules(), host.HandlerFunc(l.handle)}})
	l.Advance(l.now)
	return l
}

func (l *lab) handle(_ *host.Host, e *host.Event) {
	switch e.Kind {
	case host.Connected:
		l.at(e.Client.Address).Client = e.Client
	case host.Joined:
		l.events = append(l.events, fmt.Sprint("joined ", e.Client.ID))
	case host.Left:
		l.events = append(l.events, fmt.Sprint("left ", e.Client.ID))
	case host.Called:
		l.events = append(l.events, fmt.Sprint("called ", e.Call.Field.Name, e.Call.Value.Literal(e.Call.Field)))
	case host.Remark, host.Disconnected:
		l.events = append(l.events, e.Text)
	default:
	}
	if l.onEvent != nil {
		l.onEvent(e)
	}
}

func (l *lab) at(address netip.AddrPort) *player {
	return l.players[slices.IndexFunc(l.players, func(p *player) bool { return p.address == address })]
}

func (l *lab) write(to netip.AddrPort, data []byte) {
	if p := l.at(to); l.drop == nil || !l.drop(p, data) {
		l.post(datagram{player: p, fromHost: true, data: bytes.Clone(data)})
	}
}

func (l *lab) post(d datagram) {
	copies := 1
	switch x := l.rand.Float64(); {
	case x < l.chaos:
		copies = 0
	case x < 2*l.chaos:
		copies = 2
	}
	for range copies {
		d.due = l.now.Add(step)
		if l.rand.Float64() < l.chaos {
			d.due = d.due.Add(time.Duration(l.rand.IntN(8)) * step)
		}
		l.flying = append(l.flying, d)
	}
}

func (l *lab) run(d time.Duration) {
	for end := l.now.Add(d); l.now.Before(end); {
		l.now = l.now.Add(step)
		flying := l.flying
		l.flying = nil
		for _, d := range flying {
			switch {
			case d.due.After(l.now):
				l.flying = append(l.flying, d)
			case d.fromHost:
				_ = d.player.session.Receive(l.now, d.data)
			default:
				l.Receive(l.now, d.player.address, d.data)
			}
		}
		l.Tick(l.now)
		for _, p := range l.players {
			for data, ok := p.session.AppendNext(nil, l.now); ok; data, ok = p.session.AppendNext(nil, l.now) {
				l.post(datagram{player: p, data: data})
			}
		}
	}
}

func (l *lab) settle() { l.run(2 * time.Second) }

// connect adds a client of game g, which has yet to send anything.
func (l *lab) connect(g *handshake.Game, opts handshake.Options) *player {
	p := &player{address: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(5000+len(l.players)))}
	p.world.OnChange = func(_ *world.Actor, c *actor.Change) {
		p.heard = append(p.heard, c.Field.Name+"="+c.Value.Literal(c.Field).String())
	}
	opts.Handler = handshake.HandlerFunc(p.handle)
	var err error
	if p.session, err = handshake.NewClient(g, l.now, opts); err != nil {
		l.t.Fatal(err)
	}
	l.players = append(l.players, p)
	return p
}

func (l *lab) join() *player { return l.joinAs(l.game) }

func (l *lab) joinAs(g *handshake.Game) *player {
	l.t.Helper()
	p := l.connect(g, handshake.Options{})
	l.settle()
	if p.Client == nil || !p.Joined() {
		l.t.Fatalf("the client did not join: %q", l.events)
	}
	return p
}

func (p *player) handle(_ time.Time, e *handshake.Event) {
	switch e.Kind {
	case handshake.Heard:
		p.lines = append(p.lines, e.Message.String())
	case handshake.Opened:
		p.heard = append(p.heard, fmt.Sprint("open ", e.Bunch.Channel))
	case handshake.Closed:
		p.heard = append(p.heard, fmt.Sprint("close ", e.Bunch.Channel))
	case handshake.Delivered:
		p.world.Apply(&e.Bunch, e.Life, e.Place, e.Body, 1)
		if e.Life.Type == bunch.File {
			p.file = append(p.file, e.Bunch.Data...)
		}
	case handshake.Ended:
		p.ended = e.Text
	default:
	}
}

// send queues a bunch that is written as in a profile.
func (l *lab) send(s *handshake.Session, text string) {
	l.t.Helper()
	send, err := profile.ParseSend(text)
	if err == nil {
		_, err = s.Send(send)
	}
	l.must(err)
}

func (l *lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// spawn adds a Thing, unless s names another class, and gives it a label by which clients' copies are told apart.
func (l *lab) spawn(label string, s host.Spawn) *world.Actor {
	l.t.Helper()
	if s.Class == "" {
		s.Class = "Thing"
	}
	a, err := l.Spawn(s)
	l.must(err)
	l.must(l.Set(a, "Label", actor.TextOf(label)))
	return a
}

func (l *lab) change(a *world.Actor, field string, value actor.Value, who host.Audience) {
	l.t.Helper()
	l.must(l.Change(a, &actor.Change{Field: a.Class.Named(field), Index: actor.None, Value: value}, who))
}

func (l *lab) tell(a *world.Actor, n int64, about *world.Actor) {
	l.t.Helper()
	l.must(l.Call(a, "Tell", actor.IntOf(n), host.Ref(about)))
}

// get returns a property of the client's copy of an actor, with an actor as its label.
func (p *player) get(a *world.Actor, field string) string {
	f := a.Class.Named(field)
	value := a.Get(f, actor.None)
	switch {
	case value == nil:
		return "unset"
	case value.Kind() != actor.IsActor:
		return strings.Trim(value.Literal(f).String(), `"`)
	}
	if _, number := value.Actor(); p.world.Actor(number) != nil {
		return p.get(p.world.Actor(number), "Label")
	}
	return "none"
}

// has lists the client's actors in order of label, each with the given properties.
func (p *player) has(fields ...string) string {
	var all []string
	for _, a := range p.world.Actors() {
		line := p.get(a, "Label")
		for _, field := range fields {
			line += ":" + p.get(a, field)
		}
		all = append(all, line)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// of lists what the client has heard of that starts with any of the prefixes.
func (p *player) of(prefixes ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(p.heard), func(line string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}), " ")
}

func (l *lab) want(got, want string) {
	l.t.Helper()
	if got != want {
		l.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (l *lab) wantEvent(part string) {
	l.t.Helper()
	if !slices.ContainsFunc(l.events, func(e string) bool { return strings.Contains(e, part) }) {
		l.t.Errorf("no event has %q among %q", part, l.events)
	}
}
