package causes_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/cmd/furytool/internal/causes"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
)

// TestCausesFollowTheStage cuts the real download scene after one frame and another.
func TestCausesFollowTheStage(t *testing.T) {
	p, err := profile.Open("../../../../corpus/download/profile.toml", profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for frame, want := range map[int][2]string{
		1:  {"nothing answers its HELLO", "sent: nothing"},
		2:  {"the keys of CHALLENGE", "sent: CHALLENGE VER=469"},
		3:  {"nothing answers its LOGIN", "sent: CHALLENGE VER=469"},
		4:  {"it cannot load the level Field", "sent: WELCOME LEVEL=Field"},
		8:  {"its download", "sent: a part of a file"},
		17: {"it was sent no actor", "sent: a part of a file"},
		19: {"it has not taken any actor", "sent: GameReplicationInfo of a YardPlayer on channel 1"},
		21: {"its player quit", "sent: NumPlayers of a GameReplicationInfo on channel 9"},
	} {
		in, err := replay.Open([]string{"../../../../corpus/download/capture.pcap"}, replay.Options{Profile: p})
		if err != nil {
			t.Fatal(err)
		}
		var (
			tracker causes.Tracker
			now     time.Time
		)
		err = replay.Deliver(in, &p.Game, func(d *replay.Delivery) {
			if d.Frame <= frame {
				tracker.Add(d)
				now = d.Time
			}
		})
		in.Close()
		if got := tracker.Explain(1); err != nil || !strings.Contains(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("frame %d: %s, %v", frame, got, err)
		}
		idle := []bool{tracker.Idle(1, now) != "", tracker.Idle(1, now.Add(time.Minute)) != "", tracker.Idle(1, now.Add(time.Hour)) != ""}
		if !slices.Equal(idle, []bool{false, frame == 17 || frame == 19, false}) {
			t.Errorf("frame %d: idle is %v", frame, idle)
		}
	}
}
