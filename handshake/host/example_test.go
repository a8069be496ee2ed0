package host_test

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

// A server that gives each player a pawn, and follows its moves. For a real socket, give the handler to live.NewServer.
func Example() {
	p, _ := profile.Open("", profile.Options{Packages: []string{"../../corpus/arena/game"}})
	pawns := map[*host.Client]*world.Actor{}
	arena := host.HandlerFunc(func(h *host.Host, e *host.Event) {
		switch {
		case e.Kind == host.Joined:
			_, _ = h.Spawn(host.Spawn{Class: "ArenaController", Owner: e.Client, Private: true})
			pawns[e.Client], _ = h.Spawn(host.Spawn{Class: "ArenaPawn", Owner: e.Client})
		case e.Kind == host.Called && e.Call.Field.Name == "ServerMove":
			where := e.Call.Value.Part(e.Call.Field.Member("Where"))
			fmt.Println("moved to", where.Triple(), h.Set(pawns[e.Client], "Location", *where))
		}
	})

	// A client in memory stands in for the network.
	now := time.Unix(0, 0)
	client, _ := handshake.NewClient(&p.Game, now, handshake.Options{})
	write := func(_ netip.AddrPort, datagram []byte) { _ = client.Receive(now, datagram) }
	server := host.New(host.Config{Game: &p.Game, Write: write, Handler: host.Handlers{host.Rules(), arena}})
	move, _ := profile.ParseSend(`{channel = 1, reliable = true, actor = {fields = [{name = "ServerMove", args = {Where = [10, 20, 30]}}]}}`)
	for step := range 40 {
		now = now.Add(20 * time.Millisecond)
		if step == 30 {
			_, _ = client.Send(move)
		}
		datagram, ok := client.AppendNext(nil, now)
		if ok {
			server.Receive(now, netip.MustParseAddrPort("127.0.0.1:50000"), datagram)
		}
		server.Tick(now)
	}
	// Output: moved to [10 20 30] <nil>
}
