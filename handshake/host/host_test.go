package host_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
)

func TestJoinCountsOnlyAfterWelcome(t *testing.T) {
	l := newLab(t, gameWith(t))
	l.spawn("a", host.Spawn{})
	p := l.connect(l.game, handshake.Options{OwnRules: true})
	l.send(p.session, "JOIN")
	l.settle()
	if p.Joined() || p.has() != "" {
		t.Fatalf("joined with %q", p.has())
	}
	l.send(p.session, "LOGIN URL=x?Name=Ann")
	l.settle()
	l.send(p.session, "JOIN")
	l.send(p.session, "JOIN")
	l.settle()
	name, _ := p.Login.Field("Name")
	l.want(name+" "+p.has()+" "+l.events[len(l.events)-1], "Ann a joined 1")
}

func TestActorsKeepOffChannelsThatAreUsedByHand(t *testing.T) {
	l := newLab(t, gameWith(t, "[[rule]]", `on = "HELLO"`, `send = ["WELCOME"]`, "[[rule]]", `on = "NEVER"`, `send = [{channel = 2, write = ["bit:1"]}]`))
	p := l.join()
	l.send(p.Session(), `{channel = 3, write = ["bit:1"]}`)
	for _, label := range []string{"a", "b"} {
		l.spawn(label, host.Spawn{})
	}
	l.settle()
	l.want(p.of("open"), "open 1 open 4")
}

func TestAnActorWaitsForAChannel(t *testing.T) {
	l := newLab(t, gameWith(t, "layout.channels = 3"))
	p := l.join()
	a := l.spawn("a", host.Spawn{})
	l.spawn("b", host.Spawn{})
	l.settle()
	l.spawn("c", host.Spawn{})
	l.settle()
	l.want(p.has(), "a b")
	l.wantEvent("all 2 are in use")
	l.Destroy(a)
	l.settle()
	l.want(p.has(), "b c")
}

func TestNothingStarvesAtALowRate(t *testing.T) {
	g := gameWith(t)
	g.Rate = 1000
	l := newLab(t, g)
	p := l.join()
	var own []*world.Actor
	for range 100 {
		own = append(own, l.spawn("own", host.Spawn{Owner: p.Client}))
	}
	other := l.spawn("other", host.Spawn{})
	l.run(10 * time.Second)
	for i := range 1000 {
		for _, a := range own {
			l.must(l.Set(a, "Health", actor.IntOf(int64(i))))
		}
		if i == 100 {
			l.must(l.Set(other, "Secret", actor.IntOf(5)))
			l.spawn("new", host.Spawn{})
		}
		l.run(step)
	}
	if has := p.has("Secret"); !strings.HasPrefix(has, "new:unset other:5 own") {
		t.Error(has)
	}
}

func TestOnlyTheOwnerMayCall(t *testing.T) {
	l := newLab(t, gameWith(t))
	owner, other := l.join(), l.join()
	a := l.spawn("a", host.Spawn{Owner: owner.Client})
	l.settle()
	var about int
	l.onEvent = func(e *host.Event) {
		if e.Kind == host.Called && e.Actor == a {
			_, about = e.Call.Value.Part(1).Actor()
		}
	}
	l.events = nil
	const tell = `{channel = 1, reliable = true, actor = {fields = [{name = "Tell", args = {About = {channel = 1}}}]}}`
	l.send(owner.session, tell)
	l.send(owner.session, `{channel = 1, reliable = true, actor = {fields = [{name = "Shake", args = {}}, {name = "Health", value = 1}]}}`)
	l.send(owner.session, `{channel = 1, reliable = true, write = ["int(16):8", "bits:1"]}`)
	l.run(5 * step)
	for range 10 {
		l.send(other.session, tell)
	}
	l.settle()
	l.want(strings.Join(l.events, "\n"), `called Tell{N=0 About={channel=0}}
dropped Shake: it runs on the client
dropped Health of a Thing: a client sets no properties
dropped a bunch of a Thing that does not fit the schema; furytool detect on a recording may find why
dropped Tell: the client does not own actor 1, a Thing
dropped Tell: the client does not own actor 1, a Thing (10 times so far)`)
	if about != a.Number {
		t.Errorf("the call was about actor %d", about)
	}
}

func TestAClientsActorsAndTimersEndWithIt(t *testing.T) {
	l := newLab(t, gameWith(t))
	leaver, other := l.join(), l.join()
	a := l.spawn("a", host.Spawn{Owner: leaver.Client})
	l.spawn("b", host.Spawn{})
	l.settle()
	var fired []string
	after := func(name string, d time.Duration, c *host.Client) *host.Timer {
		timer, err := l.After(d, c, func() { fired = append(fired, name) })
		l.must(err)
		return timer
	}
	after("own", time.Second, leaver.Client)
	after("second", time.Second, nil)
	after("third", time.Second, other.Client)
	after("first", time.Second/2, nil)
	after("stopped", time.Second, nil).Stop()
	l.tell(a, 1, nil)
	leaver.Kick("enough")
	l.settle()
	after("too late", 0, leaver.Client)
	l.settle()
	l.want(fmt.Sprint(fired, " ", other.has(), " ", leaver.of("Tell"), " ", leaver.ended), "[first second third] b Tell={N=1 About={channel=0}} closed by the server")
	l.want(fmt.Sprint(l.events[len(l.events)-2:], len(l.Clients()), l.ClientAt(leaver.address) == nil), "[left 1 enough] 1 true")
	l.Shutdown(l.now, "the end")
	l.settle()
	l.want(other.ended, "closed by the server")
}

func TestWhatBecomesOfADatagram(t *testing.T) {
	g, now := gameWith(t), time.Unix(1e9, 0)
	client, _ := handshake.NewClient(g, now, handshake.Options{})
	hello, _ := client.AppendNext(nil, now)
	h := host.New(host.Config{Game: g, MaxClients: 1, Write: func(netip.AddrPort, []byte) {}})
	first, second := netip.MustParseAddrPort("127.0.0.1:1"), netip.MustParseAddrPort("127.0.0.1:2")
	got := []host.Reception{h.Receive(now, first, []byte{0}), h.Receive(now, first, hello), h.Receive(now, first, []byte{0}), h.Receive(now, second, hello)}
	if want := []host.Reception{host.Junk, host.Taken, host.Taken, host.Refused}; !slices.Equal(got, want) {
		t.Error(got)
	}
	h.Tick(now.Add(time.Hour))
	if h.Receive(now.Add(time.Hour), second, hello) != host.Taken || h.ClientAt(second).ID != 2 || h.Uptime() != time.Hour {
		t.Error("a silent client has kept its place")
	}
}

func TestRulesRunOnTheHostsClock(t *testing.T) {
	l := newLab(t, gameWith(t, "[[rule]]", `on = "HELLO"`, `after = "1s"`, `every = "1s"`, "times = 2", `send = ["PING"]`))
	p := l.connect(l.game, handshake.Options{})
	l.run(1500 * time.Millisecond)
	l.want(fmt.Sprint(p.lines), "[PING]")
	l.run(5 * time.Second)
	l.want(fmt.Sprint(p.lines), "[PING PING]")
}

func TestAReloadKeepsTheWorld(t *testing.T) {
	l := newLab(t, gameWith(t))
	early := l.join()
	a := l.spawn("a", host.Spawn{})
	l.must(l.Set(a, "Health", actor.IntOf(1)))
	l.must(l.SetGame(gameWith(t)))
	l.must(l.Set(a, "Secret", actor.IntOf(2)))
	late := l.join()
	l.want(early.has("Health", "Secret")+" "+late.has("Health", "Secret"), "a:1:2 a:1:2")

	bare := *l.game
	bare.Catalog = actor.Compile(bare.Catalog.Build, nil, nil)
	l.want(fmt.Sprint(l.SetGame(&bare)), "class Thing cannot go while actor 1 is of it")
	l.want(fmt.Sprint(l.SetGame(gameWith(t, "layout.channels = 9"))), "[layout] cannot change while serving; restart to use it")
}
