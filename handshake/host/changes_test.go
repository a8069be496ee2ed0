package host_test

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
)

func TestClientsGetTheWorldAsItIsAndThenItsChanges(t *testing.T) {
	l := newLab(t, gameWith(t))
	early := l.join()
	a := l.spawn("a", host.Spawn{At: actor.TripleOf(1, 2, 3), Facing: actor.TripleOf(0, 256, 0)})
	l.must(l.Set(a, "Health", actor.IntOf(1)))
	l.settle()
	l.must(l.Set(a, "Health", actor.IntOf(2)))
	l.must(l.Set(a, "Location", actor.TripleOf(4, 5, 6)))
	late := l.join()
	l.want(early.of("Health")+", "+late.of("Health"), "Health=1 Health=2, Health=2")
	l.want(fmt.Sprint(early.world.Actors()[0].Location.Triple(), late.world.Actors()[0].Location.Triple()), "[1 2 3] [4 5 6]")
	l.want(late.has("Rotation"), "a:[0,256,0]")
	l.Destroy(a)
	l.settle()
	l.want(early.has()+late.has(), "")
}

func TestAPrivateValueGoesToItsClientAlone(t *testing.T) {
	l := newLab(t, gameWith(t))
	first, second := l.join(), l.join()
	a := l.spawn("a", host.Spawn{})
	l.must(l.Set(a, "Secret", actor.IntOf(1)))
	l.change(a, "Secret", actor.IntOf(7), host.Audience{To: first.Client})
	third := l.join()
	l.want(first.of("Secret")+" "+second.of("Secret")+" "+third.of("Secret"), "Secret=7 Secret=1 Secret=1")
	l.must(l.Set(a, "Secret", actor.IntOf(2)))
	l.settle()
	l.want(first.has("Secret"), "a:2")
}

func TestACallGoesToTheOwnerOrElseToAll(t *testing.T) {
	l := newLab(t, gameWith(t))
	owner, other := l.join(), l.join()
	mine, common := l.spawn("mine", host.Spawn{Owner: owner.Client}), l.spawn("common", host.Spawn{})
	l.tell(mine, 1, nil)
	l.tell(common, 2, mine)
	l.change(common, "Tell", actor.StructOf(actor.IntOf(3)), host.Audience{Skip: owner.Client})
	l.change(mine, "Tell", actor.StructOf(actor.IntOf(4)), host.Audience{To: other.Client})
	l.settle()
	l.want(owner.of("Tell"), "Tell={N=1 About={channel=0}} Tell={N=2 About={channel=1}}")
	l.want(other.of("Tell"), "Tell={N=2 About={channel=1}} Tell={N=3} Tell={N=4}")
}

func TestASkippedClientIsNotSentItsOwnMove(t *testing.T) {
	l := newLab(t, gameWith(t))
	mover, other := l.join(), l.join()
	a := l.spawn("a", host.Spawn{})
	l.change(a, "Health", actor.IntOf(1), host.Audience{Skip: mover.Client}) // the open has it all the same
	l.settle()
	l.change(a, "Health", actor.IntOf(2), host.Audience{Skip: mover.Client})
	l.settle()
	l.want(mover.has("Health")+" "+other.has("Health"), "a:1 a:2")
}

func TestAPrivateActorMovesToItsNextOwnerWithoutItsSecrets(t *testing.T) {
	l := newLab(t, gameWith(t))
	old, next := l.join(), l.join()
	box := l.spawn("box", host.Spawn{Owner: old.Client, Private: true})
	sign := l.spawn("sign", host.Spawn{})
	l.must(l.Set(sign, "Friend", host.Ref(box)))
	l.settle()
	l.want(old.has("Friend")+", "+next.has("Friend"), "box:unset sign:box, sign:none")
	l.must(l.Set(box, "Secret", actor.IntOf(1)))
	l.must(l.Give(box, next.Client))
	l.must(l.Set(box, "Secret", actor.IntOf(2)))
	l.settle()
	l.want(old.has("Friend")+", "+next.has("Friend"), "sign:none, box:unset sign:box")
	l.want(old.of("Secret")+", "+next.of("Secret"), "Secret=1, Secret=2")
	if l.Owner(box) != next.Client || l.Owner(sign) != nil {
		t.Error("the owners are wrong")
	}
}

func TestAReliableCallWaitsForEarlierProperties(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	a := l.spawn("a", host.Spawn{})
	l.settle()
	l.drop = func(*player, []byte) bool { return true }
	l.must(l.Set(a, "Health", actor.IntOf(5)))
	l.run(5 * step)
	l.drop = nil
	l.tell(a, 1, nil)
	l.settle()
	l.want(p.of("Health", "Tell"), "Health=5 Tell={N=1 About={channel=0}}")
}

func TestCallsComeBeforeTheClose(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	a := l.spawn("a", host.Spawn{})
	l.tell(a, 1, a)
	l.Destroy(a)
	l.settle()
	l.want(p.of("open", "Tell", "close"), "open 1 Tell={N=1 About={channel=1}} close 1")
}

func TestReferencesToADestroyedActorBecomeNone(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	a, b := l.spawn("a", host.Spawn{}), l.spawn("b", host.Spawn{})
	l.must(l.Set(a, "Friend", host.Ref(b)))
	l.must(l.Set(b, "Friend", host.Ref(a)))
	l.settle()
	l.want(p.has("Friend"), "a:b b:a")
	l.Destroy(b)
	l.settle()
	l.want(p.of("Friend"), "Friend={channel=2} Friend={channel=1} Friend={channel=0}")
	if err := l.Set(b, "Health", actor.IntOf(1)); !errors.Is(err, host.ErrDestroyed) {
		t.Error(err)
	}
}

func TestEachClientIsSentItsOwnDialect(t *testing.T) {
	l := newLab(t, gameWith(t))
	recent, old := l.join(), l.joinAs(gameWith(t, "[vars]", "ver = 436"))
	a := l.spawn("a", host.Spawn{})
	l.must(l.Set(a, "Rotation", actor.TripleOf(0, 1028, 0)))
	l.must(l.Set(a, "Health", actor.IntOf(9)))
	l.settle()
	l.want(recent.has("Rotation", "Health")+" "+old.has("Rotation", "Health"), "a:[0,1028,0]:9 a:[0,1024,0]:9")
}

// shelf is a library in which each package has 50 objects and 50 names, and nothing else.
type shelf struct {
	actor.Library
	mu     sync.Mutex
	counts map[int]*counted
}

type counted struct {
	actor.Numbers
	packages int
}

func (*shelf) Check(actor.Use) error     { return nil }
func (*shelf) Classes() []*actor.Class   { return nil }
func (*shelf) Class(string) *actor.Class { return nil }

func (s *shelf) Numbers(uses []actor.Use) actor.Numbers {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := cmp.Or(len(uses), 3)
	s.counts[n] = cmp.Or(s.counts[n], &counted{packages: n})
	return s.counts[n]
}

func (c *counted) Counts() (objects, names int) { return 50 * c.packages, 50 * c.packages }
func (c *counted) Path(n int) string            { return strconv.Itoa(n) }
func (c *counted) Name(n int) string            { return strconv.Itoa(n) }

func (c *counted) Number(path string) (int, bool) {
	n, err := strconv.Atoi(path)
	return n, err == nil && n < 50*c.packages
}

func (c *counted) NameNumber(text string) (int, bool) { return c.Number(text) }

func TestEachClientIsSentItsOwnNumbers(t *testing.T) {
	withShelf := func(g *handshake.Game) *handshake.Game {
		g.Catalog = actor.Compile(g.Catalog.Build, g.Catalog.Classes(), &shelf{counts: map[int]*counted{}})
		g.Announce = func() []string { return []string{"USES GUID=A PKG=A", "USES GUID=B PKG=B", "USES GUID=C PKG=C"} }
		return g
	}
	l := newLab(t, withShelf(gameWith(t)))
	all := l.join()
	fewer := l.joinAs(withShelf(gameWith(t, "[[client_rule]]", `on = "WELCOME"`, `send = ["SKIP GUID=B", "SKIP GUID=C", "JOIN"]`,
		"[[client_rule]]", `on = "CHALLENGE"`, `send = ["LOGIN"]`)))
	a := l.spawn("a", host.Spawn{})
	l.must(l.Set(a, "Word", actor.TextOf("7")))
	l.must(l.Set(a, "Friend", actor.ObjectOf(120)))
	l.must(l.Set(a, "Health", actor.IntOf(9)))
	l.settle()
	l.want(all.has("Word", "Friend", "Health")+" "+fewer.has("Word", "Friend", "Health"), "a:7:120:9 a:7:none:9")
}

func TestChangesThatCannotBeSentAreRefused(t *testing.T) {
	l := newLab(t, gameWith(t))
	gone := l.join()
	gone.Kick("bye")
	l.settle()
	a := l.spawn("a", host.Spawn{})
	spawn := func(s host.Spawn) error { _, err := l.Spawn(s); return err }
	for want, err := range map[string]error{
		"has no field":         l.Set(a, "Colour", actor.IntOf(1)),
		"too long for a bunch": l.Set(a, "Label", actor.TextOf(strings.Repeat("x", 600))),
		"Health":               l.Set(a, "Health", actor.TextOf("much")),
		"no such class":        spawn(host.Spawn{Class: "Nothing"}),
		"has no object number": spawn(host.Spawn{Class: "Ghost"}),
		"cannot own an actor":  spawn(host.Spawn{Class: "Thing", Owner: gone.Client}),
		"or has left":          l.Give(a, gone.Client),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
}
