package host_test

import (
	"fmt"
	"testing"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
)

func TestTravel(t *testing.T) {
	const travel = "[travel]\ncall = 'Flash'\nargs = {N = '${level}'}\n[vars]\nlevel = "
	l := newLab(t, gameWith(t, travel+"1"))
	told, bare := l.join(), l.join()
	old := l.spawn("pawn", host.Spawn{Owner: told.Client})
	loading := l.connect(gameWith(t, "[[client_rule]]", `on = "WELCOME"`), handshake.Options{})
	greeting := l.connect(l.game, handshake.Options{OwnRules: true})
	l.settle()
	l.onEvent = func(e *host.Event) {
		if e.Kind == host.Started {
			l.spawn("new", host.Spawn{})
		}
	}
	l.drop = func(*player, []byte) bool { return true } // the call must be reliable, though its field is not
	l.must(l.Travel(gameWith(t, travel+"2")))
	l.run(5 * step)
	l.drop = nil
	l.send(greeting.session, "LOGIN")
	l.settle()
	l.want(fmt.Sprint(told.of("Flash"), " ", told.has(), " ", told.Joined(), " ", old.Alive(), " ", told.ended), "Flash={N=2} pawn false false ")
	l.want(greeting.lines[len(greeting.lines)-1], "WELCOME LEVEL=2 LONE=0")
	l.want(bare.ended+", "+loading.ended, "closed by the server, closed by the server")
	l.wantEvent("it owns no actor that has the call Flash")
	l.want(l.join().has(), "new")
	l.settle()
	l.want(told.ended, "closed by the server")
}

func TestTheTravelCallNeedsAnActorThatTheClientHas(t *testing.T) {
	g := gameWith(t, "layout.channels = 4", "[travel]", "call = 'Go'", "args = {}",
		"[[class]]", "name = 'Guide'", "extends = 'Thing'", "archetypes = [4]", "handles = 16", "field = [{handle = 11, name = 'Go', args = []}]")
	l := newLab(t, g)
	p := l.join()
	for range 3 { // which take every channel
		l.spawn("a", host.Spawn{Owner: p.Client})
	}
	l.settle()
	l.spawn("guide", host.Spawn{Class: "Guide", Owner: p.Client})
	l.must(l.Travel(g))
	l.settle()
	l.wantEvent("it owns no actor that has the call Go")
}
