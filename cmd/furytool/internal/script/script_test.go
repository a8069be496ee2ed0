package script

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

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

const root = "../../../../"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func game(name string) *profile.Profile {
	return must(profile.Open(root+"corpus/arena/profile.toml", profile.Options{Packages: []string{root + name + "/game"}, Set: []string{"level=Yard"}}))
}

var arena = game("corpus/arena")

func example(name string) string { return must(profile.ReadText(root + "docs/examples/" + name)) }

// lab is a server and its bots, on a fake clock and a network that may be bad.
type lab struct {
	profile *profile.Profile
	now     time.Time
	dice    *rand.Rand
	loss    float64
	host    *host.Host
	server  *Server
	players []*player
	flying  []flight
	log     []string
	seen    []capture.Datagram // at the server
}

type player struct {
	*Bot
	address netip.AddrPort
	link    *handshake.Session
	got     map[int][]string // reliable payloads, by channel
}

func (p *player) Handle(now time.Time, e *handshake.Event) {
	if p.link != nil {
		p.link.Answer(e)
	}
	if e.Kind == handshake.Delivered && e.Bunch.Reliable {
		p.got[e.Bunch.Channel] = append(p.got[e.Bunch.Channel], string(e.Bunch.Data))
	}
	p.Bot.Handle(now, e)
}

type flight struct {
	due time.Time
	capture.Datagram
}

var serverAddress = netip.MustParseAddrPort("127.0.0.1:7777")

func newLab(p *profile.Profile, source string, seed uint64) *lab {
	l := &lab{profile: p, now: time.Unix(1_700_000_000, 0), dice: rand.New(rand.NewPCG(seed, 0))}
	l.server = NewServer(must(Compile("server.star", source)), p, func(_ int, text string) { l.log = append(l.log, text) })
	remarks := host.HandlerFunc(func(_ *host.Host, e *host.Event) {
		if e.Kind == host.Remark && e.Client.Joined() {
			l.log = append(l.log, e.Text)
		}
	})
	l.host = host.New(host.Config{Game: &p.Game, Handler: host.Handlers{host.Rules(), l.server, remarks}, Write: func(to netip.AddrPort, data []byte) {
		l.seen = append(l.seen, capture.Datagram{Data: bytes.Clone(data), Time: l.now, Src: serverAddress, Dst: to})
		l.send(serverAddress, to, data)
	}})
	l.host.Advance(l.now)
	return l
}

func (l *lab) send(from, to netip.AddrPort, data []byte) {
	for range 1 + int(l.dice.Float64()+l.loss/3) {
		delay := time.Duration(l.dice.Float64() * l.loss * float64(200*time.Millisecond))
		if l.dice.Float64() >= l.loss {
			l.flying = append(l.flying, flight{l.now.Add(delay), capture.Datagram{Data: bytes.Clone(data), Src: from, Dst: to}})
		}
	}
}

func (l *lab) join(source string) *player {
	l.players = append(l.players, nil)
	return l.start(len(l.players), source)
}

// start runs a new client on the port of that number.
func (l *lab) start(id int, source string) *player {
	p := &player{got: map[int][]string{}, address: netip.AddrPortFrom(serverAddress.Addr(), uint16(50000+id))}
	p.Bot = NewBot(must(Compile("bot.star", source)), l.profile, id, func(text string) { l.log = append(l.log, fmt.Sprint(id, ": ", text)) })
	p.link = must(handshake.NewClient(&l.profile.Game, l.now, handshake.Options{Handler: p, OwnRules: true, Turn: id - 1}))
	l.players[id-1] = p
	return p
}

func (l *lab) run(d time.Duration) {
	for end := l.now.Add(d); l.now.Before(end); l.now = l.now.Add(10 * time.Millisecond) {
		flying := l.flying
		l.flying = nil
		for _, f := range flying {
			switch {
			case f.due.After(l.now):
				l.flying = append(l.flying, f)
			case f.Dst == serverAddress:
				f.Time = l.now
				l.seen = append(l.seen, f.Datagram)
				l.host.Receive(l.now, f.Src, f.Data)
			default:
				_ = l.players[f.Dst.Port()-50001].link.Receive(l.now, f.Data)
			}
		}
		l.host.Tick(l.now)
		for _, p := range l.players {
			if !p.link.Closing() {
				_, _ = p.Tick(l.now, p.link)
			}
			for data, ok := p.link.AppendNext(nil, l.now); ok; data, ok = p.link.AppendNext(nil, l.now) {
				l.send(p.address, serverAddress, data)
			}
		}
	}
}

func (l *lab) logged(t *testing.T, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(strings.Join(l.log, "\n"), text) {
			t.Errorf("%q is not in %q", text, l.log)
		}
	}
}

func classes(w *world.World) (names []string) {
	for _, a := range w.Actors() {
		names = append(names, a.Class.Name)
	}
	return names
}

func TestTwoPlayersSeeEachOther(t *testing.T) {
	l := newLab(arena, example("server.star"), 1)
	bot := example("bot.star") + "def on_ClientMessage(client, pc, args):\n    print(args.Text)\n"
	first := l.join(bot)
	l.run(time.Second)
	second := l.join(bot)
	l.run(time.Second)
	l.logged(t, "1: I see <ArenaPawn", "2: I see <ArenaPawn", "1: hello from 2")
	want := strings.Fields("GameReplicationInfo PlayerReplicationInfo ArenaController ArenaPawn PlayerReplicationInfo ArenaPawn")
	if !slices.Equal(classes(&first.world), want) {
		t.Errorf("the first has %v", classes(&first.world))
	}
	l.join("def on_spawn(client, a):\n    if world.class_of(a) == 'ArenaPawn': print(int(math.round(math.hypot(a.Location[0], a.Location[1]) / 10)))")
	l.run(time.Second)
	l.logged(t, "3: 30", "3: 40") // the radius of each one's circle, in its open
	second.link.Close("done")
	l.run(time.Second)
	if !slices.Equal(classes(&first.world), want) || first.Err() != nil || second.Err() != nil {
		t.Errorf("after one came and one went, the first has %v; %v, %v", classes(&first.world), first.Err(), second.Err())
	}
}

const churn = `
def on_join(client):
    pc = world.spawn("ArenaController", client = client, private = True)
    pc.Pawn = world.spawn("ArenaPawn", client = client, fields = {"Owner": pc})
    pc.ClientRestart(pc.Pawn)

def on_ServerMove(client, pc, args):
    pc.Pawn.Location = args.Where

def pick():
    all = world.actors("Pawn")
    return all[int(world.random() * len(all))]

def churn():
    world.state["n"] = world.state.get("n", 0) + 1
    fresh = world.spawn("ArenaPawn", fields = {"Health": world.state["n"]})
    fresh.Owner = pick()
    pick().Owner = fresh
    pick().Health = -world.state["n"]
    if len(world.actors("Pawn")) > 20:
        victim = pick()
        if not world.owner(victim):
            world.destroy(victim)
    return world.state["n"] < 1300

world.every(0.03, churn)
`

const mover = `
def on_ClientRestart(client, pc, args):
    world.every(0.1, lambda: pc.ServerMove(Where = (int(world.time), client.id, 0)) or world.time < 20)
`

// describe lists a world's actors with their values. A reference is named by its actor's place in the list.
func describe(w *world.World, visible func(*world.Actor) bool) (lines []string) {
	actors := slices.DeleteFunc(slices.Clone(w.Actors()), func(a *world.Actor) bool { return !visible(a) })
	health := func(a *world.Actor) string {
		if a == nil || !slices.Contains(actors, a) {
			return "none"
		}
		f := a.Class.Named("Health")
		if f == nil || a.Get(f, actor.None) == nil {
			return a.Class.Name
		}
		return a.Get(f, actor.None).Literal(f).String()
	}
	for _, a := range actors {
		line := a.Class.Name
		for c := range a.Values() {
			_, number := c.Value.Actor()
			if c.Value.Kind() == actor.IsActor {
				line += " " + c.Field.Name + "=" + health(w.Actor(number))
			} else {
				line += " " + c.Field.Name + "=" + c.Value.Literal(c.Field).String()
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func TestWorldsAgreeOnABadNetwork(t *testing.T) {
	all := func(*world.Actor) bool { return true }
	for seed := range uint64(3) {
		l := newLab(arena, churn, seed)
		l.loss = 0.3
		for range 4 {
			l.join(mover)
			l.run(3 * time.Second)
		}
		l.players[1].link.Close("leaves")
		l.run(60 * time.Second)
		l.loss = 0
		l.run(20 * time.Second)

		var follower lives.Follower
		checker := check.New(&arena.Game, 100, func(f check.Finding) {
			if f.Severity != check.Info {
				t.Errorf("seed %d: %+v", seed, f)
			}
		})
		checker.Tap = func(d *replay.Delivery) { follower.Add(d) }
		recorded := map[int][]string{}
		follower.OnEnd = func(c *lives.Conn, a *world.Actor) {
			if a.Alive() {
				recorded[c.Number] = describe(&c.World, all)
			}
		}
		decoder, conns := replay.Decoder{Game: &arena.Game}, map[netip.AddrPort]int{}
		var record record.Record
		for i := range l.seen {
			decoder.Decode(&l.seen[i], &record)
			checker.Add(&record)
			conns[record.Src] = record.Conn
		}
		checker.Finish()

		for _, p := range slices.Delete(slices.Clone(l.players), 1, 2) {
			want := describe(l.host.World(), func(a *world.Actor) bool {
				return a.Class.Name != "ArenaController" || l.host.Owner(a).Address == p.address
			})
			got := describe(&p.world, all)
			if len(want) < 20 || !slices.Equal(got, want) || !slices.Equal(recorded[conns[p.address]], want) || p.Err() != nil {
				t.Errorf("seed %d, %v: %v\nserver    %q\nclient    %q\nrecording %q", seed, p.address, p.Err(), want, got, recorded[conns[p.address]])
			}
		}
		if l.log != nil {
			t.Errorf("seed %d: %q", seed, l.log)
		}
	}
}

// reconnect has the first client start again from its port, with or without a close, and returns the new one.
func (l *lab) reconnect(closes bool) *player {
	if closes {
		l.players[0].link.Close("again")
		l.run(5 * time.Second)
	}
	return l.start(1, mover)
}

func TestAnOnlookerThatMissesPacketsMarksGaps(t *testing.T) {
	// With 3, the new client acks an old packet; with 12, one leaves with a bunch unacked; with 42, a new open is lost.
	for _, seed := range []uint64{0, 1, 3, 12, 42} {
		l := newLab(arena, churn, seed)
		l.loss = 0.2
		clients, starts := []*player{l.join(mover)}, []int{0}
		l.run(34 * time.Second)
		for _, closes := range []bool{seed%2 == 0, seed%2 == 1} {
			clients = append(clients, l.reconnect(closes))
			starts = append(starts, len(l.seen))
			l.run(5 * time.Second)
		}
		checker := check.New(&arena.Game, 100, func(f check.Finding) {
			if f.Severity != check.Info {
				t.Errorf("seed %d: %+v", seed, f)
			}
		})
		type stream struct{ conn, channel int }
		next, gaps, reused := map[stream]int{}, 0, 0
		checker.Tap = func(d *replay.Delivery) {
			if d.Item == nil || d.From != capture.Server || !d.Item.Reliable {
				return
			}
			s := stream{d.Conn, d.Item.Channel}
			if d.Kind == replay.Gap {
				next[s] += d.Gap.Count
				gaps++
				return
			}
			if d.Item.Open && next[s] > 0 {
				reused++
			}
			// What was sent as the client went away never reached it.
			got, left := clients[d.Conn-1].got[s.channel], d.Conn < len(clients) && l.seen[starts[d.Conn]].Time.Sub(d.Time) < 10*time.Second
			if next[s] < len(got) && got[next[s]] != string(d.Item.Data) || next[s] >= len(got) && !left {
				t.Errorf("seed %d: bunch %d of %+v is not what the client got", seed, next[s], s)
			}
			next[s]++
		}
		decoder := replay.Decoder{Game: &arena.Game}
		var record record.Record
		for i := range l.seen {
			young := slices.ContainsFunc(starts, func(start int) bool { return i >= start && i < start+50 })
			if young || l.dice.Float64() > 0.1 {
				decoder.Decode(&l.seen[i], &record)
				checker.Add(&record)
			}
		}
		checker.Finish()
		if gaps == 0 || reused == 0 || record.Conn != 3 || l.host.Clients()[0].ID != 3 || next[stream{3, 1}] == 0 {
			t.Errorf("seed %d: %d gaps, %d channels reused, %d connections", seed, gaps, reused, record.Conn)
		}
	}
}

func TestMistakesAreNamedAtTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		`p.Helth = 1`:                                "ArenaPawn has no Helth; the nearest",
		`p.Health = "1"`:                             "Health needs a whole number",
		`p.Health = 1 << 40`:                         "Health",
		`p.Role = "ROLE_Boss"`:                       "not a value of type enum",
		`p.Location = (1, 2)`:                        "three numbers",
		`p.Location = (math.pi, 1e99, float("nan"))`: "Location",
		`world.spawn("ArenaPorn")`:                   "ArenaPawn",
		`world.destroy(p); p.Health`:                 "has been destroyed",
		`[0 for i in range(1 << 30) if False]`:       "loop for ever",
	} {
		l := newLab(arena, "def on_start():\n    p = world.spawn('ArenaPawn')\n    "+line, 1)
		l.logged(t, "server.star:3:", want)
	}
	for source, want := range map[string]string{
		"def on_ServerMuve(c, a, args): pass": "no class has a call ServerMuve; the nearest",
		"def on_join(): pass":                 "it is given 1 argument",
		"load('other.star', 'x')":             "load",
	} {
		if err := Try(must(Compile("s", source)), arena); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestAReloadKeepsTheWorldAndFoldsErrors(t *testing.T) {
	const source = `
def beat():
    world.state["beats"] += %s
def on_start():
    world.state["beats"] = 0
    world.spawn("ArenaPawn", at = (1, 2, 3))
    world.every(1, beat)
`
	l := newLab(arena, fmt.Sprintf(source, "1"), 1)
	l.run(2500 * time.Millisecond)
	if l.server.Reload(must(Compile("s", "x = 1 // 0"))) == nil {
		t.Error("a broken script was loaded")
	}
	l.run(time.Second)
	_ = must(0, l.server.Reload(must(Compile("s", fmt.Sprintf(source, "100")))))
	l.run(time.Second)
	must(l.server.Eval("pawn = world.actor(1)"))
	got := must(l.server.Eval(`world.state, pawn.Location, world.placed("Actor") != []`))
	if got != `({"beats": 103}, (1.0, 2.0, 3.0), True)` {
		t.Error(got)
	}
	_ = must(0, l.server.Reload(must(Compile("s", fmt.Sprintf(source, "None")))))
	l.run(50 * time.Second)
	if len(l.log) != 2 || !strings.HasSuffix(l.log[1], "(10 times so far)") {
		t.Errorf("%q", l.log)
	}
}

func TestAReloadGivesOpenChannelsTheirNewClass(t *testing.T) {
	load := func(field string) *profile.Profile {
		path := filepath.Join(t.TempDir(), "my.toml")
		text := "extends = 'fury'\n[[class]]\nname = 'Door'\narchetypes = [5]\nhandles = 8\nfield = [{ name = 'Angle', type = 'int' }, " + field + "]"
		_ = must(0, os.WriteFile(path, []byte(text), 0o644))
		return must(profile.Open(path, profile.Options{}))
	}
	before, after := load("{ name = 'Knock', type = 'call' }"), load("{ name = 'Ring', type = 'call' }")
	l := newLab(before, "def on_join(client):\n    world.spawn('Door', client = client, fields = {'Angle': 90})\ndef on_call(client, a, name, args):\n    print(name, a.Angle)", 1)
	l.join("def on_spawn(client, a):\n    world.every(1, lambda: a.Knock())")
	l.run(1500 * time.Millisecond)
	_ = must(0, l.host.SetGame(&after.Game))
	l.run(time.Second)
	if !slices.Equal(l.log, []string{"Knock 90", "Ring 90"}) {
		t.Errorf("%q", l.log)
	}
}

func TestAClientCannotActForAnother(t *testing.T) {
	l := newLab(arena, strings.Replace(example("server.star"), "private = True, ", "", 1), 1)
	l.join("")
	l.run(time.Second)
	l.join("def on_spawn(client, a):\n    if world.number(a) == 3: a.ServerSay('${nonce}')\n    if world.number(a) == 6: a.ClientMessage('x')")
	l.run(time.Second)
	l.logged(t, "dropped ServerSay: the client does not own", "dropped ClientMessage: it runs on the client")
}

func TestHooksGetNoDoubtfulValues(t *testing.T) {
	l := newLab(arena, example("server.star")+"def on_ServerSay(client, pc, args):\n    print('said', args.Text)\n", 1)
	p := l.join("")
	l.run(time.Second)
	pc := p.world.Actors()[2]
	say := func(text string, spare int) {
		var w bitstream.Writer
		a := actor.Appender{Codec: p.codec(), Writer: &w, Layout: p.link.Layout(), Class: pc.Class}
		_ = must(0, a.Append(&actor.Change{Field: pc.Class.Named("ServerSay"), Value: actor.StructOf(actor.TextOf(text))}))
		w.Bits("", 0, spare)
		must(p.link.Queue(bunch.Bunch{Channel: pc.Channel, Type: bunch.Actor, Reliable: true, Bits: w.Len(), Data: w.Bytes()}))
		l.run(100 * time.Millisecond)
	}
	say("whole", 0)
	say("noise", 1)
	if len(l.log) != 2 || l.log[0] != "said whole" || !strings.Contains(l.log[1], "does not fit the schema") {
		t.Errorf("%q", l.log)
	}
}

func TestTheFuryScriptOnStandIns(t *testing.T) {
	l := newLab(must(profile.Open(root+"docs/examples/fury-stand-ins.toml", profile.Options{})), example("fury.star"), 1)
	l.join(`
def on_call(client, a, name, args):
    print(name)
    if name == "ClientRestart":
        print(a.Role, args.NewPawn.Physics, args.NewPawn == a.Pawn)
        a.ServerMove(2.5, (7, 8, 9))
`)
	l.run(20 * time.Second)
	l.logged(t, "ROLE_AutonomousProxy 1 True", "ClientSetHUD", "AvailableCacheEntries", "OnSendDataToClientComplete", "ClientAckGoodMove\n1: ClientSetServerTime")
}

func FuzzHost(f *testing.F) {
	f.Add([]byte("\x2a\xfd\x00\x00\x40\x95\xf0\x04\x01"), uint8(3), true)
	f.Add([]byte("\x40\x00\x08\x01"), uint8(0), false)
	f.Fuzz(func(t *testing.T, data []byte, channel uint8, asBunch bool) {
		l := newLab(arena, example("server.star"), 1)
		bystander, attacker := l.join(""), l.join("")
		l.run(300 * time.Millisecond)
		if asBunch {
			_, _ = attacker.link.Queue(bunch.Bunch{Channel: int(channel), Type: bunch.Actor, Reliable: true, Bits: 8 * len(data), Data: data})
		} else {
			l.host.Receive(l.now, attacker.address, data)
		}
		l.run(100 * time.Millisecond)
		if bystander.link.Closing() || len(bystander.world.Actors()) < 4 {
			t.Errorf("the other client is left with %v", classes(&bystander.world))
		}
	})
}

func FuzzScript(f *testing.F) {
	f.Add(example("server.star"))
	f.Add("p = world.spawn('ArenaPawn', at = (1, 2, 3))\nworld.set(p, {'Owner': p})\nprint(world.defaults('Pawn'), dir(p))")
	f.Fuzz(func(t *testing.T, source string) {
		program, err := Compile("fuzz.star", source)
		if err == nil {
			err = Try(program, arena)
		}
		if err != nil && err.Error() == "" {
			t.Error("an error without words")
		}
	})
}
