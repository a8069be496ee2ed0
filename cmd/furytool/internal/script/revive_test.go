package script

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/revive"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// revived writes a server from what the lab's own has sent and heard.
func (l *lab) revived(t *testing.T) *revive.Result {
	t.Helper()
	m := match.New(&l.profile.Stock)
	decoder, sequencer := replay.Decoder{Game: &l.profile.Game}, replay.NewSequencer(&l.profile.Game, m.Add)
	for i := range l.seen {
		var rec record.Record
		decoder.Decode(&l.seen[i], &rec)
		sequencer.Add(&rec)
	}
	sequencer.Finish()
	m.Finish()
	return must(revive.FromCapture(m, l.profile, revive.Place{Extends: "fury"}))
}

// twoPlay fails unless two bots of the example see each other move, and hear each other.
func twoPlay(t *testing.T, server string) {
	t.Helper()
	l := newLab(arena, server, 1)
	bot := example("bot.star") + "def on_ClientMessage(client, pc, args):\n    print(args.Text)\n"
	l.join(bot)
	l.join(bot)
	l.run(time.Second)
	l.join(bot)
	l.run(time.Second)
	l.logged(t, "1: I see <ArenaPawn", "2: I see <ArenaPawn", "1: hello from 3", "2: hello from 3")
	if t.Failed() {
		t.Log(server)
	}
}

func TestAGameOfEngine3IsRevived(t *testing.T) {
	for _, c := range []struct {
		players int
		apart   time.Duration
	}{{2, 0}, {2, 2 * time.Second}, {4, 300 * time.Millisecond}, {1, 0}} {
		l := newLab(arena, example("server.star"), 1)
		for range c.players {
			l.join(example("bot.star"))
			l.run(c.apart)
		}
		l.run(3 * time.Second)
		twoPlay(t, l.revived(t).Script)
	}
	twoPlay(t, must(revive.FromPackages(arena, "", revive.Place{})).Script)
}

func TestWhatIsRevivedHoldsNothingPrivate(t *testing.T) {
	p := must(profile.Parse(`extends = "ut99"
[[rule]]
on = "LOGIN"
send = ["MOTD for ${msg.Name}", "DLMGR CLASS=X PARAMS=http://files.example/", "WELCOME LEVEL=${level} TOKEN=t0ps3cret"]
[[client_rule]]
on = "CHALLENGE"
send = ["LOGIN URL=Index.unr?Name=Zelda${client}?Password=hunter22?Clan=Owls?Team=7"]
`, profile.Options{Packages: []string{filepath.Dir(filepath.Dir(yard(t).Packages.Files()[0].Path))}, Set: []string{"level=Court"}}))
	const hostile = "\")\nfail(\"run\") # \\"
	for players := 1; players <= 2; players++ {
		l := newLab(p, `
def on_start():
    world.spawn("GameReplicationInfo", fields = {
        "GameName": `+strconv.Quote(hostile)+`, "ServerName": "at 203.0.113.9", "MOTDLine1": "write to me@example.org", "AdminName": "Ganon", "MOTDLine2": "pw hunter22",
    })
def on_join(client):
    name = client.options["Name"]
    pawn = world.spawn("YardPlayer", client = client, at = (1, 2, 3))
    pawn.PlayerReplicationInfo = world.spawn("PlayerReplicationInfo", client = client, fields = {
        "PlayerName": name, "OldName": "was " + name, "TeamName": client.options["Clan"], "Team": 7, "TeamID": 76561190 + client.id, "Owner": pawn,
    })
    world.actors("GameReplicationInfo")[0].MOTDLine3 = name.upper() + " leads"
    pawn.ClientMessage("said earlier: " + str(world.random()))
def on_Say(client, pawn, args):
    world.actors("GameReplicationInfo")[0].MOTDLine4 = args.Msg
`, 1)
		for range players {
			l.join("def on_spawn(client, a):\n    if world.class_of(a) == 'YardPlayer' and world.number(a) == 2 * client.id: a.Say('my own words')")
			l.run(2 * time.Second)
		}
		result := l.revived(t)
		all := strings.ToLower(result.Script + result.Profile)
		for _, secret := range strings.Fields("zelda hunter22 owls 203.0 example ganon t0ps3cret 765611 earlier words") {
			if strings.Contains(all, secret) {
				t.Errorf("%s is in:\n%s", secret, all)
			}
		}
		again := newLab(p, result.Script, 1)
		again.join("")
		again.run(time.Second)
		got := must(again.server.Eval(`(world.actors("GameReplicationInfo")[0].GameName, [(i.OldName, i.TeamName, i.Team) for i in world.actors("PlayerReplicationInfo")])`))
		if want := "(" + strconv.Quote(hostile) + `, [("was Zelda1", "Owls", 7)])`; got != want {
			t.Errorf("%s, %q\n%s", got, again.log, result.Script)
		}
	}
}
