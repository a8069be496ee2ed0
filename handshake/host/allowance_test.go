package host_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/host"
)

func callOf(name string) string {
	return fmt.Sprintf(`{channel = 1, reliable = %v, actor = {fields = [{name = %q, args = {N = 1}}]}}`, name == "Tell", name)
}

func TestAClientThatSendsTooMuchIsDropped(t *testing.T) {
	for _, c := range []struct {
		send, profile string
		aSecond       int
		reason        string
	}{
		{callOf("Tell"), "", 100, ""},
		{callOf("Tell"), "", 300, "more than 100 reliable calls a second"},
		{callOf("Tell"), "[timing]\ncalls = 300", 300, ""},
		{callOf("Tell"), "[timing]\ncalls = 'unlimited'", 600, ""},
		{callOf("Flash"), "", 1000, ""},
		{callOf("Flash"), "", 1500, "more than 1000 unreliable calls a second"},
		{"PING", "", 100, ""},
		{"PING", "", 1000, "more than 100 control messages a second"},
	} {
		l := newLab(t, gameWith(t, c.profile))
		ann, bob := l.join(), l.join()
		l.spawn("a", host.Spawn{Owner: ann.Client})
		l.settle()
		for tick := 0; tick < 1200 && ann.ended == ""; tick++ {
			for range c.aSecond / 100 {
				l.send(ann.session, c.send)
			}
			l.run(step)
		}
		if ann.Joined() != (c.reason == "") || !bob.Joined() {
			t.Errorf("%s, %d a second: the sender stays: %v; the other: %v", c.send, c.aSecond, ann.Joined(), bob.Joined())
		}
		if c.reason != "" {
			l.wantEvent(c.reason)
		}
	}
}

func TestReliableCallsArriveOrTheClientIsClosed(t *testing.T) {
	for calls, stays := range map[int]bool{8192: true, 8193: false} {
		l := newLab(t, gameWith(t, "[timing]\nrate = 'unlimited'"))
		p := l.join()
		a := l.spawn("a", host.Spawn{})
		l.settle()
		for n := range calls {
			l.tell(a, int64(n), nil)
		}
		l.run(10 * time.Second)
		if got := strings.Count(p.of("Tell"), "Tell"); p.Joined() != stays || stays && got != calls {
			t.Errorf("of %d calls, %d came; the client stays: %v", calls, got, p.Joined())
		}
		if !stays {
			l.wantEvent("does not keep up")
		}
	}
}

func TestAClientThatIsHeardButNeverAcksIsClosed(t *testing.T) {
	l := newLab(t, gameWith(t, "[timing]\ntimeout = '5s'"))
	p := l.join()
	l.drop = func(_ *player, datagram []byte) bool { return len(bunchesOf(l, datagram)) > 0 }
	l.spawn("a", host.Spawn{})
	if l.run(4 * time.Second); !p.Joined() {
		t.Fatal("it was closed before the timeout")
	}
	l.settle()
	l.wantEvent("does not ack")
}

func bunchesOf(l *lab, datagram []byte) (all []bunch.Bunch) {
	var p bunch.Packet
	l.must(p.Decode(datagram, &l.game.Server.Layout))
	for _, it := range p.Items {
		if !it.IsAck {
			all = append(all, it.Bunch)
		}
	}
	return all
}

// A client that applies whatever comes is left with the value of the last bunch that it gets.
func TestTheLastValueWinsOverALatePacket(t *testing.T) {
	for _, lateBy := range []time.Duration{300 * time.Millisecond, 3 * time.Second} {
		l := newLab(t, gameWith(t))
		p := l.join()
		a := l.spawn("a", host.Spawn{})
		l.settle()
		var arrived []string
		held := false
		l.drop = func(to *player, data []byte) bool {
			switch all := bunchesOf(l, data); {
			case len(all) == 0:
			case !held:
				held = true
				l.flying = append(l.flying, datagram{due: l.now.Add(lateBy), player: to, fromHost: true, data: append([]byte(nil), data...)})
				return true
			default:
				arrived = append(arrived, string(all[0].Data))
			}
			return false
		}
		l.change(a, "Health", actor.IntOf(1), host.Audience{})
		l.run(5 * step)
		l.change(a, "Health", actor.IntOf(2), host.Audience{})
		l.run(lateBy - 6*step)
		before := len(arrived)
		l.run(5 * time.Second)
		if len(arrived) == before || len(arrived) > 3 || arrived[len(arrived)-1] != arrived[0] || p.has("Health") != "a:2" {
			t.Errorf("late by %v: %d bunches came before it, of %x; the client has %s", lateBy, before, arrived, p.has("Health"))
		}
	}
}

func TestAGoodLinkGetsEachValueOnce(t *testing.T) {
	l := newLab(t, gameWith(t))
	p := l.join()
	a := l.spawn("a", host.Spawn{})
	l.settle()
	for n := range int64(3) {
		l.change(a, "Health", actor.IntOf(n+1), host.Audience{})
		l.settle()
	}
	l.want(p.of("Health"), "Health=1 Health=2 Health=3")
}

func TestLongReliableCallsAreLimitedByTheirBytes(t *testing.T) {
	l := newLab(t, gameWith(t, "[[class]]", "name = 'Talker'", "extends = 'Thing'", "archetypes = [4]", "handles = 16",
		"field = [{handle = 11, name = 'Say', args = [{name = 'Text', type = 'string'}], reliable = true}]"))
	p := l.join()
	l.spawn("a", host.Spawn{Class: "Talker", Owner: p.Client})
	l.settle()
	for tick := 0; tick < 1200 && p.ended == ""; tick++ { // 50 calls and 15,000 bytes a second
		l.send(p.session, fmt.Sprintf(`{channel = 1, reliable = true, actor = {fields = [{name = "Say", args = {Text = %q}}]}}`, strings.Repeat("x", 300)))
		l.run(2 * step)
	}
	l.wantEvent("more than 4000 bytes of reliable calls a second")
}
