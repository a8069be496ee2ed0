package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
)

// sluggard is a machine whose every tick overruns.
type sluggard struct {
	received int
	atTicks  []int
}

func (s *sluggard) receive(time.Time, packet) { s.received++ }

func (s *sluggard) tick(now time.Time) (time.Time, bool) {
	time.Sleep(time.Second) // of the bubble's clock
	s.atTicks = append(s.atTicks, s.received)
	return now.Add(time.Millisecond), len(s.atTicks) == 2
}

func TestWaitingDatagramsAreReadBeforeALateTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, s, lag := newLoop(), new(sluggard), time.Duration(0)
		l.late = func(_ time.Time, by time.Duration) { lag = by }
		for range 50 {
			l.packets <- packet{}
		}
		if err := l.run(t.Context(), s); err != nil || !slices.Equal(s.atTicks, []int{0, 50}) || lag != 999*time.Millisecond {
			t.Error(err, s.atTicks, lag)
		}
	})
}

func TestAStoppedServerDoesNotWaitForAStuckHook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ended := &Server{hub: new(hub)}, make(chan error, 1)
		if err := s.await(ended); !errors.Is(err, ErrStuck) {
			t.Error(err)
		}
		go func() { // a long shutdown that is under way
			for range 100 {
				time.Sleep(100 * time.Millisecond)
				s.hub.events.Add(1)
			}
			ended <- context.Canceled
		}()
		if err := s.await(ended); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestAClientIsLostIfTheServerFallsSilent(t *testing.T) {
	for silentFor, want := range map[time.Duration]string{time.Second: "", 3 * time.Second: "the server fell silent"} {
		w := newWorld(ServerConfig{Game: game(t, "")})
		r := w.join(1, ReplayConfig{Game: game(t, ""), Stay: 5 * time.Second})
		w.run(5*time.Second - silentFor)
		w.loss = 1
		w.run(silentFor + time.Second)
		if o := must(r.finish(w.now)); !strings.HasSuffix(o.Lost, want) || o.OK() != (want == "") {
			t.Errorf("silent for %v: %+v", silentFor, o)
		}
	}
}

func TestAStreamThatOutlastsARecordingIsNoDifference(t *testing.T) {
	const stream = "[[rule]]\non = 'JOIN'\nevery = '50ms'\ntimes = %d\nsend = [{channel = 1, reliable = true, write = ['byte:7']}]"
	path := filepath.Join(t.TempDir(), "run.pcap")
	file := must(os.Create(path))
	w := newWorld(ServerConfig{Game: game(t, fmt.Sprintf(stream, 10)), Log: Log{Recorders: []capture.Writer{must(capture.NewFrameWriter(file, capture.Pcap))}}})
	w.join(1, ReplayConfig{Game: game(t, ""), Stay: time.Second})
	w.run(2 * time.Second)
	_ = must(0, file.Close())
	in := must(replay.Open([]string{path}, replay.Options{}))
	defer in.Close()
	recorded := must(Load(in, &in.Profile().Game, 0))
	for times, want := range map[int]string{10: "true false", 11: "false false", 1000: "true true", 9: "false false"} {
		w := newWorld(ServerConfig{Game: game(t, fmt.Sprintf(stream, times))})
		r := w.join(1, ReplayConfig{Game: game(t, ""), Recording: recorded, Timeout: time.Second})
		w.run(3 * time.Second)
		if o := must(r.finish(w.now)); fmt.Sprint(o.OK(), o.Outlasted) != want {
			t.Errorf("%d bunches: %+v", times, o)
		}
	}
}

func TestADatagramIsRecordedBeforeAHookHearsOfIt(t *testing.T) {
	var recording bytes.Buffer
	atJoin := 0
	w := newWorld(ServerConfig{
		Game: game(t, ""), Log: Log{Recorders: []capture.Writer{must(capture.NewFrameWriter(&recording, capture.Pcap))}},
		Handler: host.HandlerFunc(func(_ *host.Host, e *host.Event) {
			if e.Kind != host.Joined {
				return
			}
			in := must(capture.NewReader(bytes.NewReader(recording.Bytes()), "recording", capture.Options{}))
			for in.Next(new(capture.Datagram)) == nil {
				atJoin++
			}
		}),
	})
	w.join(1, ReplayConfig{Game: game(t, "")})
	w.run(time.Second)
	if atJoin != 5 {
		t.Errorf("%d datagrams are recorded, want those of HELLO, CHALLENGE, LOGIN, WELCOME and JOIN", atJoin)
	}
}
