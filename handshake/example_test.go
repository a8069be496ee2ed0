package handshake_test

import (
	"fmt"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/profile"
)

// Two sessions talk in memory. A real server would put a socket between them.
func ExampleSession() {
	fury, _ := profile.Open("fury", profile.Options{})
	now := time.Unix(0, 0)
	opts := handshake.Options{Handler: handshake.HandlerFunc(func(_ time.Time, e *handshake.Event) {
		if e.Kind == handshake.Heard && !e.Message.Is("CRC") {
			fmt.Println(e.Message)
		}
	})}
	client, _ := handshake.NewClient(&fury.Game, now, opts)
	server := handshake.NewServer(&fury.Game, now, opts)
	for from, to := client, server; server.Stage() < control.StageJoin; from, to = to, from {
		datagram, _ := from.AppendNext(nil, now)
		_ = to.Receive(now, datagram)
	}
	// Output:
	// HELLO P=1 REVISION=0 MINVER=2327 VER=2797
	// CHALLENGE NONCE=0 VER=2797 MINVER=2327
	// NETSPEED 15000
	// LOGIN RESPONSE=-1812032818 URL=entry.fmap
	// WELCOME LEVEL=EL1_Mortem GAME=GOGame.GOCombatGameEL1
	// JOIN
}
