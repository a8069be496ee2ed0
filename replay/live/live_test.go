package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

var (
	epoch  = time.Unix(1_700_000_000, 0)
	server = netip.MustParseAddrPort("127.0.0.1:7777")
)

func address(n int) netip.AddrPort { return netip.AddrPortFrom(server.Addr(), uint16(50000+n)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// game returns Fury with more TOML.
func game(t *testing.T, toml string) *handshake.Game {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my.toml")
	if err := os.WriteFile(path, []byte("extends = 'fury'\n"+toml), 0o644); err != nil {
		t.Fatal(err)
	}
	return &must(profile.Open(path, profile.Options{})).Game
}

func recording(t *testing.T, name string) *Recording {
	t.Helper()
	in := must(replay.Open([]string{"../../corpus/" + name + "/capture.pcap"}, replay.Options{}))
	defer in.Close()
	return must(Load(in, &in.Profile().Game, 0))
}

// world is a hub and its clients on a fake clock, joined by a faulty network.
type world struct {
	now     time.Time
	hub     *hub
	log     strings.Builder
	ended   []Summary
	clients map[netip.AddrPort]*replayer
	air     []flight
	sent    map[netip.AddrPort]int // bytes from the hub
	loss    float64
	dice    *rand.Rand
}

type flight struct {
	at       time.Time
	from, to netip.AddrPort
	data     []byte
}

func newWorld(cfg ServerConfig) *world {
	w := &world{now: epoch, clients: map[netip.AddrPort]*replayer{}, sent: map[netip.AddrPort]int{}, dice: rand.New(rand.NewPCG(1, 1))}
	cfg.Log.Note = func(n Note) { fmt.Fprintf(&w.log, "#%d %s\n", n.Conn, n.Text) }
	cfg.Log.Ended = func(s Summary) { w.ended = append(w.ended, s) }
	cfg.Log.Record = func(r *record.Record) {
		for _, it := range r.Items {
			for _, m := range it.Messages {
				if !it.Resend && !r.Duplicate {
					fmt.Fprintf(&w.log, "#%d %dms %v\n", r.Conn, r.Time.Sub(epoch).Milliseconds(), m)
				}
			}
		}
	}
	w.hub = newHub(cfg, server, func(to netip.AddrPort, b []byte) {
		w.sent[to] += len(b)
		w.post(server, to, b)
	})
	return w
}

func (w *world) post(from, to netip.AddrPort, data []byte) {
	if w.loss == 0 {
		w.air = append(w.air, flight{w.now, from, to, slices.Clone(data)})
		return
	}
	for range 1 + w.dice.IntN(5)/4 {
		if w.dice.Float64() >= w.loss {
			w.air = append(w.air, flight{w.now.Add(time.Duration(w.dice.IntN(80)) * time.Millisecond), from, to, slices.Clone(data)})
		}
	}
}

func (w *world) join(n int, cfg ReplayConfig) *replayer {
	w.clients[address(n)] = must(newReplayer(cfg, newTap(cfg.Log, cfg.Game, 1), address(n), server, w.now, func(b []byte) error {
		w.post(address(n), server, b)
		return nil
	}))
	return w.clients[address(n)]
}

func (w *world) run(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(time.Millisecond) {
		air := w.air
		w.air = nil
		for _, f := range air {
			if f.at.After(w.now) {
				w.air = append(w.air, f)
			} else if f.to == server {
				w.hub.receive(w.now, packet{from: f.from, data: f.data})
			} else if c := w.clients[f.to]; c != nil {
				c.receive(w.now, packet{data: f.data})
			}
		}
		w.hub.tick(w.now)
		for at, c := range w.clients {
			if _, done := c.tick(w.now); done {
				delete(w.clients, at)
			}
		}
	}
}

func (w *world) setGame(g *handshake.Game) error {
	return w.hub.locked(w.now, func() error { return w.hub.host.SetGame(g) })
}

func (w *world) logged(t *testing.T, wanted ...string) {
	t.Helper()
	rest := w.log.String()
	for _, text := range wanted {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%.3000s", text, &w.log)
		}
	}
}

// stay keeps a client after JOIN, by a script that waits for what never comes.
func stay(t *testing.T) ReplayConfig {
	t.Helper()
	return ReplayConfig{Game: game(t, ""), Recording: recording(t, "handshake"), Timeout: time.Hour}
}

func TestAThousandReliableLinesCrossALossyLink(t *testing.T) {
	var lines []string
	for i := range 1000 {
		lines = append(lines, fmt.Sprintf("'USES VERSIONID=%040d'", i))
	}
	var haves []string
	g := game(t, "[[rule]]\non = 'LOGIN'\nsend = ["+strings.Join(lines, ",")+", 'WELCOME']\n[[rule]]\non = 'HAVE'\nsend = ['GOT ${msg.VERSIONID}']")
	w := newWorld(ServerConfig{Game: g})
	w.loss = 0.3
	w.join(1, ReplayConfig{Game: g, Timeout: 5 * time.Second, Log: Log{Record: func(r *record.Record) {
		for _, it := range r.Items {
			if len(it.Messages) > 0 && it.Messages[0].Is("HAVE") && !it.Resend {
				haves = append(haves, it.Messages[0].Fields[0].Value)
			}
		}
	}}})
	w.run(2 * time.Minute)
	if len(haves) != 1000 || !slices.IsSorted(haves) || len(w.ended) != 1 || w.ended[0].Stage != control.StageJoin {
		t.Errorf("%d lines were answered; %+v", len(haves), w.ended)
	}
}

func TestJunkGetsNoAnswer(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "")})
	w.post(address(0), server, []byte{0xe7, 0x40})
	for n := range 5000 {
		junk := make([]byte, w.dice.IntN(60))
		for i := range junk {
			junk[i] = byte(w.dice.Uint32())
		}
		w.post(address(n), server, junk)
	}
	if w.run(time.Second); len(w.sent) > 0 || w.hub.totals != (Totals{Junk: 5001}) {
		t.Errorf("%v, %+v", w.sent, w.hub.totals)
	}
}

// The log must number connections as decode will number them in the recording.
func TestAKeepAliveBeforeHelloIsOnTheSameConnection(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "")})
	records := recording(t, "sink-104-pcap").records
	for _, rec := range records[1:6] { // the first HELLO is lost, and id 5 repeats it
		w.run(rec.Time.Sub(w.now))
		w.post(address(1), server, rec.Raw)
	}
	w.run(time.Millisecond)
	w.logged(t, "#1 1000ms HELLO", "#1 new client")
}

func TestAClientThatNeverAcks(t *testing.T) {
	for _, silent := range []bool{false, true} {
		big := "[[rule]]\non = 'HELLO'\nsend = [" + strings.Repeat("'"+strings.Repeat("x", 100)+"',", 50) + "]"
		w, total := newWorld(ServerConfig{Game: game(t, big), Silent: silent}), 0
		for _, rec := range recording(t, "sink-104-pcap").records {
			w.run(rec.Time.Sub(w.now))
			w.post(address(1), server, rec.Raw)
			total += rec.Size
		}
		w.run(time.Millisecond)
		w.logged(t, "#1 10200ms FAILURE")
		if got := w.sent[address(1)]; got > 3*total || (got == 0) != silent || len(w.ended) != 1 || !strings.Contains(w.ended[0].Reason, "gave up") {
			t.Errorf("silent %v: sent %d for %d; %+v", silent, got, total, w.ended)
		}
	}
}

func TestTimeouts(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "")})
	w.post(address(1), server, recording(t, "handshake").records[0].Raw)
	w.join(2, stay(t))
	w.run(time.Second)
	clear(w.clients)
	w.run(time.Minute)
	var got []string
	for _, s := range w.ended {
		got = append(got, fmt.Sprint(s.Time.Sub(epoch).Round(time.Second), " ", s.Stage, " ", s.Reason))
	}
	if want := []string{"10s CHALLENGE timed out: the client fell silent", "46s JOIN timed out: the client fell silent"}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestMaxClients(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, ""), MaxClients: 2})
	for n := range 5 {
		w.post(address(n), server, recording(t, "handshake").records[0].Raw)
	}
	if w.run(time.Second); len(w.sent) != 2 || w.hub.totals != (Totals{Clients: 2, Refused: 3}) {
		t.Errorf("%v, %+v", w.sent, w.hub.totals)
	}
}

func TestReconnectFromTheSamePort(t *testing.T) {
	for _, after := range []time.Duration{1500 * time.Millisecond, 20 * time.Second} {
		w := newWorld(ServerConfig{Game: game(t, "")})
		w.join(1, stay(t))
		w.run(after)
		again := w.join(1, ReplayConfig{Game: game(t, "")})
		w.run(5 * time.Second)
		w.logged(t, "JOIN", "#2 new client", "JOIN")
		if o := must(again.finish(w.now)); !o.OK() || w.hub.totals.Joined != 2 {
			t.Errorf("after %v: %+v, %+v", after, o, w.ended)
		}
	}
}

func TestSweep(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "vars.nonce = [7, 8]")})
	w.join(1, ReplayConfig{Game: game(t, "")})
	w.run(time.Second)
	w.post(address(2), server, recording(t, "handshake").records[0].Raw)
	w.run(11 * time.Second)
	w.logged(t, "NONCE=7", "NONCE=8")
	if a, b := w.ended[0].Trial, w.ended[1].Trial; a.Values != "nonce=7" || !a.Acked || a.Answers[0] != "NETSPEED 15000" || !b.Sent || b.Acked || b.Answers != nil {
		t.Errorf("%+v, %+v", a, b)
	}
}

func TestReloadAndTypedLines(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "")})
	if err := w.hub.send(w.now, 0, rules.Line("X")); err == nil {
		t.Error("sent to nobody")
	}
	w.join(1, stay(t))
	w.run(time.Second)
	if err := w.setGame(game(t, "layout.channels = 2048")); err == nil {
		t.Error("the layout changed under a client")
	}
	if err := errors.Join(w.setGame(game(t, "[[rule]]\non = 'PONG'\nsend = ['NEW RULE']")), w.hub.send(w.now, 1, rules.Line("PING"))); err != nil {
		t.Fatal(err)
	}
	w.run(time.Second)
	must(w.clients[address(1)].session.Send(rules.Line("PONG")))
	w.run(time.Second)
	w.logged(t, "JOIN", "#1 1000ms PING", "#1 acked after 1ms: PING", "PONG", "#1 2001ms NEW RULE")
}

func TestPlaybackAgreesWithItsOwnReplay(t *testing.T) {
	for _, loss := range []float64{0, 0.3} {
		w := newWorld(ServerConfig{Game: game(t, "vars.level = 'unused'"), Playback: recording(t, "handshake")})
		w.loss = loss
		client := w.join(1, stay(t))
		w.run(30 * time.Second)
		if o := must(client.finish(w.now)); !o.OK() || o.Diff.Compared != 3 || strings.Contains(w.log.String(), "depart") || w.ended[0].Reason != "closed by the client" {
			t.Errorf("loss %v: %+v\n%v\n%s", loss, o, o.Diff, &w.log)
		}
	}
}

func TestPlaybackWaitsAndNamesDepartures(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, ""), Playback: recording(t, "handshake"), KeepDelays: true})
	w.join(1, ReplayConfig{Game: game(t, "[[client_rule]]\non = 'CHALLENGE'\nafter = '1s'\nsend = ['LOGIN']\n[[client_rule]]\non = 'WELCOME'\nsend = ['BYE']")})
	w.run(time.Minute)
	w.logged(t, "1ms HELLO", "3ms CHALLENGE", "it sent LOGIN where the recording has NETSPEED", "1007ms WELCOME",
		"it sent BYE where the recording has CRC", "playback stopped at bunch 3 of 3, waiting for JOIN")
}

func TestReplayReportsWhatDiffersAndWhatNeverCame(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "vars.level = 'Other'")})
	cfg := stay(t)
	cfg.Timeout = 3 * time.Second
	client := w.join(1, cfg)
	w.run(4 * time.Second)
	o := must(client.finish(w.now))
	if o.OK() || o.Waiting != "a reliable bunch on channel 1" || o.Reason != "timed out after 3s" || !strings.Contains(o.Diff.String(), "LEVEL: want EL1_Mortem, got Other") {
		t.Errorf("%+v\n%v", o, o.Diff)
	}
}

func TestVerbatimKeepsTheSchedule(t *testing.T) {
	rec := recording(t, "sink-104-pcap")
	now, n := epoch, 0
	r := must(newReplayer(ReplayConfig{Game: rec.game, Recording: rec, Verbatim: true, Speed: 4}, newTap(Log{}, rec.game, 1), address(1), server, now, func(b []byte) error {
		// Each wake is 7 ms late, and that must not add up.
		if late := now.Sub(epoch) - time.Duration(n)*50*time.Millisecond; !slices.Equal(b, rec.records[n].Raw) || late < 0 || late > 7*time.Millisecond {
			t.Errorf("datagram %d is %v late: %x", n, late, b)
		}
		n++
		return nil
	}))
	for next, done := r.tick(now); !done; next, done = r.tick(now) {
		now = next.Add(7 * time.Millisecond)
	}
	if n != 52 {
		t.Errorf("sent %d", n)
	}
}

func TestRelayLossIsSeededAndDelayIsKept(t *testing.T) {
	forwarded := func(seed uint64) (got []byte) {
		now := epoch
		r := newRelay(RelayConfig{Game: game(t, ""), To: server, Loss: 0.25, Delay: 50 * time.Millisecond, Seed: seed}, func(client netip.AddrPort) (*route, error) {
			return &route{client: client, close: func() { got = append(got, "closed"...) }, write: [2]func([]byte){func(b []byte) {
				if got = append(got, b[0]); now.Sub(epoch) != time.Duration(int(b[0])+50)*time.Millisecond || len(b) != 2 {
					t.Errorf("%x went at %v", b, now.Sub(epoch))
				}
			}}}, nil
		})
		for ms := range 50_000 {
			if now = epoch.Add(time.Duration(ms) * time.Millisecond); ms < 200 {
				r.receive(now, packet{from: address(1), data: []byte{byte(ms), 0}}) // malformed
			}
			r.tick(now)
		}
		return got
	}
	a := forwarded(1)
	if n := len(a) - len("closed"); n < 130 || n > 170 || string(a[n:]) != "closed" || !slices.Equal(a, forwarded(1)) || slices.Equal(a, forwarded(2)) {
		t.Errorf("%v", a)
	}
}

// flaky fails every other read, as Windows does after sending to a closed port.
type flaky struct {
	net.PacketConn
	reads int
}

func (f *flaky) ReadFrom(b []byte) (int, net.Addr, error) {
	if f.reads++; f.reads%2 == 1 {
		return 0, nil, &net.OpError{Op: "read", Err: syscall.ECONNRESET}
	}
	return f.PacketConn.ReadFrom(b)
}

func TestASocketErrorDoesNotEndTheServer(t *testing.T) {
	conn, g := must(net.ListenPacket("udp", "127.0.0.1:0")), game(t, "")
	done := make(chan Totals)
	go func() {
		done <- must(NewServer(&flaky{PacketConn: conn}, ServerConfig{Game: g, Once: true}).Run(t.Context()))
	}()
	if o := must(Replay(t.Context(), addressOf(conn.LocalAddr()), ReplayConfig{Game: g})); !o.OK() || !(<-done).FirstJoined {
		t.Errorf("%+v", o)
	}
}

type fullDisk struct{}

func (fullDisk) Write(*capture.Datagram) error { return syscall.ENOSPC }

func TestAFailedRecordingEndsTheRun(t *testing.T) {
	conn := must(net.ListenPacket("udp", "127.0.0.1:0"))
	must(conn.WriteTo([]byte{1}, conn.LocalAddr()))
	_, err := NewServer(conn, ServerConfig{Game: game(t, ""), Log: Log{Recorders: []capture.Writer{fullDisk{}}}}).Run(context.Background())
	if !errors.Is(err, syscall.ENOSPC) {
		t.Error(err)
	}
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAStarvedClientGetsNewBunchesFirstAndIsLoggedOnce(t *testing.T) {
	rules := "[[rule]]\non = 'HELLO'\nsend = ['FIRST']\n[[rule]]\non = 'HELLO'\nafter = '3s'\nsend = ['SECOND', '" + strings.Repeat("x", 400) + "', '" + strings.Repeat("y", 400) + "']"
	w := newWorld(ServerConfig{Game: game(t, rules)})
	w.post(address(1), server, recording(t, "handshake").records[0].Raw)
	w.run(9 * time.Second)
	w.logged(t, "ms FIRST", "3000ms SECOND")
	if n := strings.Count(w.log.String(), "held back"); n != 1 {
		t.Errorf("said %d times:\n%s", n, &w.log)
	}
}

func TestAnUnackedCloseAfterJoinIsNoFailure(t *testing.T) {
	w := newWorld(ServerConfig{Game: game(t, "")})
	client := w.join(1, ReplayConfig{Game: game(t, "")})
	for !client.session.Closing() {
		w.run(time.Millisecond)
	}
	w.air, w.loss = nil, 1
	w.run(time.Minute)
	if o := must(client.finish(w.now)); !o.OK() || o.Stage != control.StageJoin || len(w.clients) > 0 {
		t.Errorf("%+v", o)
	}
}

func TestARelayCountsClientsAndFreesTheirPlaces(t *testing.T) {
	now, forwarded := epoch, map[netip.AddrPort]int{}
	r := newRelay(RelayConfig{Game: game(t, ""), To: server, MaxClients: 1}, func(client netip.AddrPort) (*route, error) {
		return &route{client: client, close: func() {}, write: [2]func([]byte){func([]byte) { forwarded[client]++ }}}, nil
	})
	send := func(client int, data []byte) {
		now = now.Add(time.Millisecond)
		r.receive(now, packet{from: address(client), data: data})
		r.tick(now)
	}
	records := recording(t, "handshake").records
	for _, rec := range records {
		if rec.From == capture.Client {
			send(1, rec.Raw) // up to its close
		}
		if rec.N < 10 {
			send(2, records[0].Raw)
		}
	}
	send(3, records[0].Raw)
	if r.totals.Refused != 1 || forwarded[address(2)] != 0 || forwarded[address(3)] != 1 {
		t.Errorf("%+v, %v", r.totals, forwarded)
	}
}

func TestALogMayCallTheServer(t *testing.T) {
	conn, g := must(net.ListenPacket("udp", "127.0.0.1:0")), game(t, "")
	var s *Server
	sent := errors.New("no note came")
	s = NewServer(conn, ServerConfig{Game: g, Once: true, Log: Log{Note: func(n Note) {
		if strings.HasPrefix(n.Text, "new client") {
			sent = s.Send(n.Conn, rules.Line("PING"))
		}
	}}})
	var serving sync.WaitGroup
	serving.Go(func() { must(s.Run(t.Context())) })
	must(Replay(t.Context(), addressOf(conn.LocalAddr()), ReplayConfig{Game: g}))
	serving.Wait()
	if sent != nil {
		t.Error(sent)
	}
}

type memory struct{ datagrams [][]byte }

func (m *memory) Write(d *capture.Datagram) error {
	m.datagrams = append(m.datagrams, slices.Clone(d.Data))
	return nil
}

func TestAFoldedPacketIsAbridgedOnlyForTheLog(t *testing.T) {
	g, recorded := game(t, ""), new(memory)
	log := newTap(Log{Recorders: []capture.Writer{recorded}, Folds: func(time.Time) bool { return true }}, g, 1)
	move := bunch.Item{Bunch: bunch.Bunch{Channel: 3, Bits: 8, Data: []byte{1}}}
	call := bunch.Item{Bunch: bunch.Bunch{Channel: 3, Reliable: true, Seq: 1, Type: bunch.Actor}}
	for id, c := range []struct {
		from  capture.Sender
		last  bunch.Item
		shown int
	}{{capture.Server, move, 2}, {capture.Server, call, 3}, {capture.Client, move, 3}} {
		data := must((&bunch.Packet{ID: id, Items: []bunch.Item{{IsAck: true}, move, c.last}}).Append(nil, &g.Server.Layout))
		r := log.see(capture.Datagram{Data: data, From: c.from, Time: epoch})
		if len(r.Items) != c.shown || !slices.Equal(recorded.datagrams[id], data) {
			t.Errorf("packet %d: %d items were shown, and %x recorded", id, len(r.Items), recorded.datagrams[id])
		}
	}
}

func TestAReplayAnswersTheChallengeThatItIsGiven(t *testing.T) {
	rec := recording(t, "match")
	w := newWorld(ServerConfig{Game: &must(profile.Open("ut99", profile.Options{Set: []string{"challenge=119047847"}})).Game})
	w.join(1, ReplayConfig{Game: rec.game, Recording: rec})
	w.run(time.Second)
	// The real client gave this answer to that challenge.
	w.logged(t, "NETSPEED 20000", "LOGIN RESPONSE=-2064827059 URL=Index.unr?Name=Alpha", "JOIN")
}

func TestPlaybackAndReplayKeepTheRecordedPaceAfterJoin(t *testing.T) {
	rec := recording(t, "match")
	w := newWorld(ServerConfig{Game: rec.game, Playback: rec})
	client := w.join(1, ReplayConfig{Game: rec.game, Recording: rec})
	joined := rec.records[slices.IndexFunc(rec.records, func(r *record.Record) bool { return r.Stage == control.StageJoin })].Time
	w.run(5 * time.Second)
	for from, p := range map[capture.Sender]*player{capture.Client: client.player, capture.Server: w.hub.peers.byHost[w.hub.host.Clients()[0]].player} {
		own := slices.DeleteFunc(slices.Clone(rec.bunches), func(b *delivered) bool { return b.From != from })
		if reached := own[p.next].Time.Sub(joined); reached < 4800*time.Millisecond || reached > 5200*time.Millisecond {
			t.Errorf("after 5 s the %v is %v into the recording", from, reached)
		}
	}
}
