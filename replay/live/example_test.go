package live_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
)

// A client reaches JOIN against a server, over loopback UDP.
func Example() {
	fury, _ := profile.Open("fury", profile.Options{})
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		fmt.Println(err)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	totals := make(chan live.Totals)
	go func() {
		t, _ := live.NewServer(conn, live.ServerConfig{Game: &fury.Game, Once: true}).Run(ctx)
		totals <- t
	}()

	outcome, err := live.Replay(ctx, netip.MustParseAddrPort(conn.LocalAddr().String()), live.ReplayConfig{Game: &fury.Game})
	fmt.Println(outcome.Stage, outcome.OK(), err, (<-totals).Joined)
	// Output: JOIN true <nil> 1
}
