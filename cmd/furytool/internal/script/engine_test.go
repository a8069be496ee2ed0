package script

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

// yard opens the game that the real engine was recorded with.
func yard(t *testing.T, set ...string) *profile.Profile {
	t.Helper()
	dir := os.Getenv("FURYTOOL_SHARED")
	if dir == "" {
		t.Skip("FURYTOOL_SHARED does not name the folder of outside samples")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	return must(profile.Open("", profile.Options{Packages: []string{filepath.Join(dir, "engine/game")}, Set: append([]string{"level=Court"}, set...)}))
}

// reenact sends the bunches of a real client at their recorded times, up to a frame. It returns the reliable payloads of the recorded server, by channel.
func (l *lab) reenact(path string, frames int) (*player, map[int][]string) {
	p := l.join("")
	p.link = must(handshake.NewClient(&l.profile.Game, l.now, handshake.Options{Handler: p, Manual: true}))
	in := must(replay.Open([]string{path}, replay.Options{Profile: l.profile}))
	defer in.Close()
	recorded := map[int][]string{}
	var last time.Time
	_ = replay.Deliver(in, &l.profile.Game, func(d *replay.Delivery) {
		if d.Kind != replay.Bunch || d.Frame > frames || d.Item.ClosesConnection() {
			return
		}
		l.run(max(20*time.Millisecond, d.Time.Sub(cmp.Or(last, d.Time))))
		if last = d.Time; d.From == capture.Client {
			must(p.link.Queue(d.Item.Bunch))
		} else if d.Item.Reliable {
			recorded[d.Item.Channel] = append(recorded[d.Item.Channel], string(d.Item.Data))
		}
	})
	l.run(time.Second)
	return p, recorded
}

func TestARealClientIsSentWhatItLoggedRight(t *testing.T) {
	for version, turn := range map[string]string{"469": "Turn=1028,40000,65020", "436": "Turn=1024,39936,64768"} {
		l := newLab(yard(t, "ver="+version), must(profile.ReadText("testdata/gauge.star")), 1)
		p, recorded := l.reenact("testdata/gauge-"+version+".pcap", math.MaxInt)
		if len(recorded) != 5 || !maps.EqualFunc(p.got, recorded, slices.Equal) {
			t.Errorf("%s: sent\n%x\nbut the real client had\n%x", version, p.got, recorded)
		}
		if log := must(profile.ReadText("testdata/gauge-" + version + ".log")); !strings.Contains(log, turn) || !strings.Contains(log, "Wide=1046,233,") {
			t.Errorf("%s: the real client logged %s", version, log)
		}
	}
}

func TestARealClientsDownload(t *testing.T) {
	l := newLab(yard(t, "level=Field"), "", 1)
	p, recorded := l.reenact(root+"corpus/download/capture.pcap", 17)
	if got := strings.Join(p.got[1], ""); len(got) != 4278 || got != strings.Join(recorded[1], "") || !l.host.Clients()[0].Joined() {
		t.Errorf("%d bytes were sent, and not those that the real server sent", len(got))
	}
	if !strings.Contains(p.got[0][1], "PKG=Field") {
		t.Errorf("the first package is not the map: %q", p.got[0])
	}
}

func TestTheExamplesOfEngine1(t *testing.T) {
	l := newLab(yard(t), example("engine1.star"), 1)
	l.join(example("engine1-bot.star") + `
def look():
    for pawn in world.actors("Pawn"):
        if not pawn.bNetOwner and pawn.Velocity != (0, 0, 0):
            print("I see", pawn.PlayerReplicationInfo.PlayerName, "move")
world.every(1, look)`)
	l.run(time.Second)
	l.join(example("engine1-bot.star"))
	l.run(3 * time.Second)
	l.logged(t, "1: I see Bot2 move", "1: Bot2 says: hello from Bot2")
}

const travelling = `
def on_start():
    world.state["starts"] = world.state.get("starts", 0) + 1
    print("start", world.state["starts"], world.level, vars["level"], len(world.placed("Beacon")), len(world.actors()))
    world.state["old"] = world.state.get("old", world.spawn("Walker"))
    level = world.level
    world.every(1, lambda: print("tick", level, bool(world.state["old"])))

def on_join(client):
    world.spawn("YardPlayer", client = client)

def on_leave(client):
    print("left", world.level)

world.every(1, lambda: print("top", world.level))
`

func TestTravel(t *testing.T) {
	l := newLab(yard(t), travelling, 1)
	l.join("def on_ClientTravel(client, pawn, args): print(args)")
	l.run(time.Second / 2)
	for level, want := range map[string]string{"Nowhere": "the maps are: Court, Entry, Field", "Engine": "is not among", "": "is not the name"} {
		if _, err := l.server.Eval(fmt.Sprintf("world.travel(%q)", level)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", level, err)
		}
	}
	must(l.server.Eval(`world.travel("Field?Travel=0")`))
	l.run(time.Second)
	// The arguments are those of the real server's call.
	want := []string{
		"start 1 Court Court 1 0", "left Court", "the level is now Field?Travel=0", "start 2 Field Field?Travel=0 2 0",
		`1: {"URL": "Field?Travel=0", "TravelType": "TRAVEL_Relative", "bItems": False}`, "top Field", "tick Field False",
	}
	if l.run(50 * time.Millisecond); !slices.Equal(l.log, want) {
		t.Errorf("%q", l.log)
	}
}

func TestAReloadTravelsOnlyIfItChangesTheLevel(t *testing.T) {
	l := newLab(yard(t), travelling, 1)
	must(l.server.Eval(`world.travel("Field")`))
	l.run(time.Second / 2)
	for _, c := range []struct{ stated, want string }{{"Court", `("Field", 2)`}, {"Nowhere", `("Field", 2)`}, {"Entry", `("Entry", 3)`}} {
		err := l.server.SetProfile(yard(t, "level="+c.stated))
		if got := must(l.server.Eval(`(world.level, world.state["starts"])`)); got != c.want || (err != nil) != (c.stated == "Nowhere") {
			t.Errorf("%s: %s, %v", c.stated, got, err)
		}
	}
}

func TestCallsOfUnknownDirection(t *testing.T) {
	l := newLab(yard(t), `
def on_join(client):
    world.spawn("YardPlayer", client = client).ClientAnswer(1)
def on_call(client, pawn, name, args):
    print("on_call", name)
def on_ClientMessage(client, pawn, args):
    print("on_ClientMessage")
def on_Say(client, pawn, args):
    pass
`, 1)
	l.join(`
def on_spawn(client, pawn):
    for _ in range(2):
        pawn.ClientAnswer(2)
    pawn.ClientMessage("x")
    pawn.Suicide()
    pawn.Say("x")`)
	l.run(time.Second)
	want := []string{"dropped ClientAnswer: the script sends that call to clients, and has no on_ClientAnswer", "dropped ClientMessage: it runs on the client", "on_call Suicide"}
	if idle := l.server.IdleHooks(); !slices.Equal(l.log, want) || !slices.Equal(idle, []string{"on_ClientMessage"}) {
		t.Errorf("%q, and %q never ran", l.log, idle)
	}
}

func TestViewsAndVariables(t *testing.T) {
	l := newLab(yard(t, "challenge=[5,6]"), `
def on_start():
    for x in [100, 5000]:
        world.spawn("Light", at = (x, 0, 0))
        world.spawn("Walker", at = (x, 0, 0))
def on_join(client):
    print(client.vars["challenge"])
    client.view(world.spawn("YardPlayer", client = client, at = (client.id * 4000 - 4000, 0, 0)), 1100)
`, 1)
	const bot = "world.after(1, lambda: print(vars['challenge'], [(world.class_of(a), a.Location[0]) for a in world.actors()]))"
	l.join(bot)
	l.join(bot)
	l.run(2 * time.Second)
	// A Walker is always relevant.
	l.logged(t, "5\n6\n", `1: 5 [("Light", 100.0), ("Walker", 100.0), ("Walker", 5000.0), ("YardPlayer", 0.0)]`,
		`2: 6 [("Walker", 100.0), ("Light", 5000.0), ("Walker", 5000.0), ("YardPlayer", 4000.0)]`)
}

func TestABotCanUseAnActorThatOneBunchOpensAndCloses(t *testing.T) {
	l := newLab(yard(t), "", 1)
	p := l.join("def on_spawn(client, dart): print(dart.Number, dart.Location, len(world.actors()))")
	l.run(time.Second)
	dart := `{channel = 9, open = true, close = true, actor = {class = "Dart", location = [1, 2, 3], fields = [{name = "Number", value = 7}]}}`
	must(l.host.Clients()[0].Session().Send(must(profile.ParseSend(dart))))
	l.run(time.Second)
	if l.logged(t, "1: 7 (1.0, 2.0, 3.0) 1"); p.Err() != nil || len(p.world.Actors()) > 0 {
		t.Error(p.Err(), p.world.Actors())
	}
}
