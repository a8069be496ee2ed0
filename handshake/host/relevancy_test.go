package host_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
)

func at(x float64) actor.Value { return actor.TripleOf(x, 0, 0) }

func TestAClientHasWhatIsInView(t *testing.T) {
	g := gameWith(t)
	g.Catalog.Class("Rock").AlwaysRelevant = true
	l := newLab(t, g)
	near, far := l.spawn("near", host.Spawn{At: at(-900)}), l.spawn("far", host.Spawn{At: at(5000)})
	l.spawn("above", host.Spawn{At: actor.TripleOf(0, 0, 1100)})
	l.spawn("nowhere", host.Spawn{})
	l.spawn("always", host.Spawn{Class: "Rock", At: at(9000)})
	var pawn *world.Actor
	l.onEvent = func(e *host.Event) {
		if e.Kind == host.Joined {
			pawn = l.spawn("pawn", host.Spawn{Owner: e.Client, At: at(0)})
			l.spawn("own", host.Spawn{Owner: e.Client, At: at(9000)})
			l.must(e.Client.View(pawn, 1000))
		}
	}
	p := l.join()
	l.want(p.has()+p.of("close"), "always near nowhere own pawn")

	l.must(l.Set(pawn, "Friend", host.Ref(far)))
	l.must(l.Set(far, "Health", actor.IntOf(3)))
	l.change(near, "Secret", actor.IntOf(4), host.Audience{To: p.Client})
	l.must(l.Set(pawn, "Location", at(4500)))
	l.run(time.Second / 2)
	l.want(p.has("Health", "Friend"), "always:unset:unset far:3:unset nowhere:unset:unset own:unset:unset pawn:unset:far")

	l.must(l.Set(near, "Location", at(4000)))
	l.must(l.Set(far, "Location", at(0)))
	l.run(time.Second / 2)
	l.want(p.has("Secret", "Friend"), "always:unset:unset near:4:unset nowhere:unset:unset own:unset:unset pawn:unset:none")

	l.must(p.View(nil, 0))
	l.settle()
	l.want(p.has(), "above always far near nowhere own pawn")
	l.Destroy(far)
	if p.View(far, 1) == nil || p.View(pawn, -1) == nil {
		t.Error("a view of nothing was taken")
	}
}

func TestAnActorAtTheEdgeDoesNotFlap(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	l.must(p.View(l.spawn("pawn", host.Spawn{At: at(0)}), 1000))
	a := l.spawn("a", host.Spawn{At: at(990)})
	for i := range 20 {
		l.must(l.Set(a, "Location", at(float64(990+i%2*20))))
		l.run(time.Second / 2)
	}
	l.want(p.of("open", "close"), "open 1 open 2")
	l.run(4 * time.Second)
	l.want(p.has(), "pawn")
}

func TestAnActorIsClosedBeforeItIsOpenedAgain(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	a := l.spawn("a", host.Spawn{Owner: p.Client, Private: true})
	l.settle()
	l.drop = func(*player, []byte) bool { return true }
	l.must(l.Give(a, nil))
	l.run(5 * step)
	l.drop = nil
	l.must(l.Give(a, p.Client))
	l.settle()
	l.want(p.of("open", "close"), "open 1 close 1 open 2")
}

func TestWhenChannelsRunOutOwnAndNearActorsComeFirst(t *testing.T) {
	l := newLab(t, gameWith(t, "layout.channels = 4"))
	p := l.join()
	for _, x := range []float64{100, 200, 300, 800, 900} {
		l.spawn(fmt.Sprint(x), host.Spawn{At: at(x)})
	}
	l.settle()
	pawn := l.spawn("pawn", host.Spawn{Owner: p.Client, At: at(1000)})
	l.tell(pawn, 1, pawn)
	l.settle()
	l.want(p.has(), "800 900 pawn")
	l.must(l.Set(pawn, "Location", at(0)))
	l.settle()
	l.want(p.has(), "100 200 pawn")
	if !strings.HasPrefix(p.of("Tell"), "Tell={N=1") {
		t.Error("the call on the pawn was lost")
	}
}

// The time of a round should not grow with the actors that nobody sees.
func BenchmarkViews(b *testing.B) {
	for _, unseen := range []int{0, 30_000} {
		b.Run(fmt.Sprint(unseen, " unseen"), func(b *testing.B) {
			l := newLab(b, gameWith(b))
			var pawns []*world.Actor
			for i := range 64 {
				p := l.join()
				pawns = append(pawns, l.spawn("pawn", host.Spawn{Owner: p.Client, At: at(float64(200 * i))}))
				l.must(p.View(pawns[i], 1000))
			}
			for i := range unseen {
				l.spawn("rock", host.Spawn{At: actor.TripleOf(float64(i), 9000, 0)})
			}
			for n := 0; b.Loop(); n++ {
				for i, pawn := range pawns {
					l.must(l.Set(pawn, "Location", at(float64(200*i+n%2))))
					l.players[i].heard = nil
				}
				l.run(5 * step)
			}
		})
	}
}

func TestAnActorThatGetsAPlaceMayLeaveTheView(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	eye := l.spawn("eye", host.Spawn{At: actor.TripleOf(0, 0, 0)})
	rock := l.spawn("rock", host.Spawn{})
	l.must(p.View(eye, 100))
	l.settle()
	l.want(p.has(), "eye rock")
	l.must(l.Set(rock, "Location", actor.TripleOf(500, 0, 0)))
	l.settle()
	l.want(p.has(), "eye")
}

func TestACrowdSharesTheOpensOfARoundAndGathersProperties(t *testing.T) {
	const crowd, things = 33, 10
	l := newLab(t, gameWith(t))
	for range crowd {
		l.connect(l.game, handshake.Options{})
	}
	l.settle()
	last := l.players[crowd-1]
	for range things {
		l.spawn("a", host.Spawn{})
	}
	own := l.spawn("own", host.Spawn{Owner: last.Client, Private: true})
	l.run(2 * step)
	l.want(l.players[0].has()+"; "+last.has(), strings.Repeat("a ", things-1)+"a; a own")
	l.settle()
	l.want(last.has(), strings.Repeat("a ", things)+"own")

	// A value changes every 10 ms for 600. Rounds are 20 ms apart on this clock, so every third is 50 after the last.
	for n := range int64(60) {
		l.change(own, "Health", actor.IntOf(n), host.Audience{})
		l.run(step)
	}
	l.settle()
	if got := strings.Count(last.of("Health"), "Health"); got != 11 || !strings.HasSuffix(last.of("Health"), "=59") {
		t.Errorf("%d values came: %s", got, last.of("Health"))
	}
}
