package script

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAHookThatOverstepsIsStoppedAndTheServerGoesOn(t *testing.T) {
	for body, want := range map[string]string{
		"while True: pass":          "in on_join: it was stopped after 5,000,000 steps",
		"x = max(range(1 << 60))":   "server.star:3:12: in on_join: it was stopped after 5,000,000 steps",
		"x = 'a'.split('a', 1<<62)": "",
		"x = list(range(1 << 62))":  "server.star:3:13: in on_join:",
	} {
		l := newLab(arena, "def on_join(client):\n    if client.id > 1: return print('served')\n    "+body, 1)
		l.join("")
		l.run(time.Second)
		l.join("")
		l.run(time.Second)
		if log := strings.Join(l.log, "\n"); !strings.Contains(log, want) || !strings.HasSuffix(log, "served") {
			t.Errorf("%s: %q", body, l.log)
		}
	}
}

func TestAHookIsBoundedInTime(t *testing.T) {
	l := newLab(arena, "def on_join(client):\n    print('an hour passes')\n    print('too late')", 1)
	var (
		ring     func()
		patience []time.Duration
	)
	l.server.engine.alarm = func(d time.Duration, f func()) func() bool {
		ring, patience = f, append(patience, d)
		return func() bool { return false }
	}
	l.server.engine.print = func(string) { ring() }
	l.join("")
	l.run(time.Second)
	if len(l.log) != 1 || !strings.Contains(l.log[0], "server.star:2:10: in on_join: it was stopped after 2s") {
		t.Errorf("%q", l.log)
	}
	l.server.Interrupt()
	l.join("")
	l.run(time.Second)
	if !slices.Equal(patience, []time.Duration{2 * time.Second, 100 * time.Millisecond}) {
		t.Error(patience)
	}
}

func TestAPanicInAHookIsAnError(t *testing.T) {
	l := newLab(arena, "def on_join(client):\n    print('x')", 1)
	l.server.engine.print = func(string) { panic("out of paper") }
	l.join("")
	l.run(time.Second)
	if len(l.log) != 1 || !strings.Contains(l.log[0], "server.star:2:10: in on_join: it could not be done: out of paper") {
		t.Errorf("%q", l.log)
	}
}

func TestAHalfSavedScriptIsRecognised(t *testing.T) {
	whole := must(Compile("s", "def on_join(c): pass\ndef helper(): pass\ndef on_leave(c): pass"))
	half, none := must(Compile("s", "def on_join(c): pass")), must(Compile("s", "# a comment\n"))
	if got := half.Lacks(whole); !slices.Equal(got, []string{"on_leave"}) || len(whole.Lacks(half)) > 0 || half.Empty() || !none.Empty() {
		t.Error(got, whole.Lacks(half), half.Empty(), none.Empty())
	}
}
