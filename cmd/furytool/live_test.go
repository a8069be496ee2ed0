//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"

	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// process is the real tool, running beside the test.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	output  *bufio.Reader // both streams
	log     strings.Builder
	address string
}

// patience only ends a test that has hung.
const patience = time.Minute

func start(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, "furytool", args...)}
	p.stdin, _ = p.cmd.StdinPipe()
	output, _ := p.cmd.StdoutPipe()
	p.cmd.Dir, p.cmd.Stderr, p.output = dir, p.cmd.Stdout, bufio.NewReader(output)
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = p.cmd.Wait() })
	return p
}

// listen starts serve or relay on a free port.
func listen(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, "", append(args, "--listen", "127.0.0.1:0")...).ready()
}

func (p *process) ready() *process {
	p.address = strings.TrimSpace(strings.TrimPrefix(p.await("listening on"), "listening on"))
	return p
}

// await returns the next line that holds text.
func (p *process) await(text string) string {
	p.t.Helper()
	for {
		line, err := p.output.ReadString('\n')
		if p.log.WriteString(line); strings.Contains(line, text) {
			return line
		} else if err != nil {
			p.t.Fatalf("%q never came:\n%s", text, &p.log)
		}
	}
}

// end sends a signal, if it is not nil, and returns the whole output.
func (p *process) end(signal os.Signal, code int) string {
	p.t.Helper()
	if signal != nil {
		_ = p.cmd.Process.Signal(signal)
	}
	_, _ = io.Copy(&p.log, p.output)
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Errorf("%v, want exit %d:\n%s", p.cmd.ProcessState, code, &p.log)
	}
	return p.log.String()
}

// player is a client made of the library.
type player struct {
	t *testing.T
	net.Conn
	*handshake.Session
	events []string
}

func dial(t *testing.T, address string) *player {
	t.Helper()
	conn, err := net.Dial("udp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	p := &player{t: t, Conn: conn}
	p.connect()
	return p
}

func (p *player) connect() {
	fury, _ := profile.Open("fury", profile.Options{})
	p.Session, _ = handshake.NewClient(&fury.Game, time.Now(), handshake.Options{Handler: handshake.HandlerFunc(func(_ time.Time, e *handshake.Event) {
		p.events = append(p.events, fmt.Sprintf("%s %v %x", e.Text, e.Message, e.Bunch.Data))
	})})
}

// until talks until an event describes itself with text and all is acked.
func (p *player) until(text string) {
	p.t.Helper()
	buf, seen := make([]byte, 512), false
	for limit := time.Now().Add(patience); time.Now().Before(limit); {
		for out, ok := p.AppendNext(nil, time.Now()); ok; out, ok = p.AppendNext(nil, time.Now()) {
			_, _ = p.Write(out)
		}
		seen, p.events = seen || strings.Contains(strings.Join(p.events, "\n"), text), nil
		if seen && p.Settled() {
			return
		}
		_ = p.SetReadDeadline(p.Deadline())
		if n, err := p.Read(buf); err == nil {
			_ = p.Receive(time.Now(), buf[:n])
		}
	}
	p.t.Fatalf("%q never came", text)
}

func TestServeRecordsAndClosesCleanly(t *testing.T) {
	t.Parallel()
	recording := write(t, "run.pcapng", "an earlier recording")
	dump := filepath.Join(t.TempDir(), "dump")
	server := listen(t, "serve", "--record", recording, "--dump", dump, "--level", "MyMap")
	expect(t, 2, "", []string{"serve", "--listen", server.address}, "is in use")
	first, second := dial(t, server.address), dial(t, server.address)
	first.until("JOIN")
	second.until("JOIN")

	fmt.Fprintln(server.stdin, "{chanel = 3}\n# about to ping\n@1 PING 1\n{channel = 3, write = ['byte:171']}")
	first.until("PING 1")
	second.until("ab")
	server.await("acked after")
	server.await("acked after")
	log := server.end(os.Interrupt, 0)
	first.until("closed by the server")
	contains(t, log, "HELLO matches fury's in all 4 values", "WELCOME LEVEL=MyMap GAME=GOGame.GOCombatGameEL1", "got as far as JOIN; the server stopped",
		`unknown key "chanel"`, "unopened-channel", "2 clients, 2 reached JOIN")
	if strings.Contains(log, "keep-alive") || read(t, strings.Replace(recording, "run", "run.1", 1)) != "an earlier recording" {
		t.Errorf("keep-alives were logged, or a recording lost:\n%s", log)
	}
	expect(t, 0, "", []string{"decode", recording, "--strict"}, "# about to ping", "2 connections", "close")
	expect(t, 0, "", []string{"diff", recording, dump})

	t.Run("tshark", func(t *testing.T) {
		out := runProgram(t, program(t, "tshark"), "-r", recording, "-o", "udp.check_checksum:TRUE", "-T", "fields", "-e", "udp.payload", "-e", "udp.checksum.status", "-e", "frame.comment")
		contains(t, out, publishedHello+"\t1\t", "about to ping")
	})
}

func TestARecordingSurvivesAKill(t *testing.T) {
	t.Parallel()
	recording := filepath.Join(t.TempDir(), "run.pcap")
	server := listen(t, "serve", "--record", recording)
	dial(t, server.address).until("JOIN")
	server.end(syscall.SIGKILL, -1)
	expect(t, 0, "", []string{"decode", recording}, "JOIN")
}

func TestOnce(t *testing.T) {
	t.Parallel()
	server := listen(t, "serve", "--once", "--profile", "ut99")
	expect(t, 0, "", []string{"replay", "--to", server.address, "--profile", "ut99"}, "got as far as JOIN")
	contains(t, server.end(nil, 0), "HELLO REVISION=0 MINVER=432 VER=469", "fits the formula")

	server = listen(t, "serve", "--once", "--silent", "--json")
	expect(t, 1, "", []string{"replay", "--to", server.address, "--timeout", "50ms"}, "still waiting for CHALLENGE")
	if log := server.end(nil, 1); !strings.Contains(log, `"name":"HELLO"`) || strings.Contains(log, `"from":"server"`) {
		t.Error(log)
	}
}

func TestAJoinBeforeWelcomeDoesNotPassOnce(t *testing.T) {
	t.Parallel()
	server := listen(t, "serve", "--once")
	hasty := write(t, "hasty.toml", "extends = 'fury'\n[[client_rule]]\non = 'CHALLENGE'\nsend = ['JOIN']")
	ok(t, "", "replay", "--to", server.address, "--profile", hasty)
	contains(t, server.end(nil, 1), "JOIN, but before WELCOME", "1 client, 0 reached JOIN")
}

func TestReloadKeepsClients(t *testing.T) {
	t.Parallel()
	script := write(t, "my.toml", "extends = 'fury'\n")
	save := func(text string) {
		if err := os.WriteFile(script, []byte("extends = 'fury'\n[[rule]]\non = 'PING'\n"+text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	server := listen(t, "serve", "--profile", script)
	client := dial(t, server.address)
	client.until("JOIN")
	save("send = ['PONG']")
	server.await("reloaded")
	save("sned = ['BROKEN']")
	contains(t, server.await("old rules stay"), `my.toml: line 4: unknown key "sned"`)
	_, _ = client.Send(rules.Line("PING"))
	client.until("PONG")
}

func TestExampleScripts(t *testing.T) {
	t.Parallel()
	for script, wanted := range map[string]string{
		"uses-have": "HAVE VERSIONID=", "actor-open": "archetype 6702", "challenge": "fits the formula for CHALLENGE=12345", "uses-sweep": "acked  JOIN",
	} {
		server := listen(t, "serve", "--profile", root+"/docs/examples/"+script+".toml")
		for range 3 {
			ok(t, "", "replay", "--to", server.address)
		}
		contains(t, server.end(os.Interrupt, 0), wanted)
	}
}

func TestReplayThroughALossyRelayToPlayback(t *testing.T) {
	t.Parallel()
	recording := filepath.Join(t.TempDir(), "relay.pcapng")
	quick := write(t, "quick.toml", "extends = 'fury'\ntiming = { resend = '50ms', keepalive = '20ms' }")
	server := listen(t, "serve", "--playback", handshakePcap, "--profile", quick)
	relay := listen(t, "relay", "--to", server.address, "--loss", "0.3", "--delay", "2ms", "--seed", "3", "--verbose", "--record", recording)
	expect(t, 0, "", []string{"replay", handshakePcap, "--to", relay.address, "--profile", quick}, "no differences (3 compared)")
	contains(t, relay.end(os.Interrupt, 0), "WELCOME", "dropped by the relay")
	expect(t, 0, "", []string{"diff", handshakePcap, recording, "--by", "messages"})
	expect(t, 0, "", []string{"replay", handshakePcap, "--to", server.address, "--verbatim", "--speed", "20", "--json"}, `{"ok":true`)

	other := listen(t, "serve", "--level", "Other")
	expect(t, 1, "", []string{"replay", handshakePcap, "--to", other.address, "--timeout", "2s"}, "LEVEL: want EL1_Mortem, got Other", "still waiting for a reliable bunch on channel 1")
}

func TestAStreamIsPrintedAsItArrives(t *testing.T) {
	t.Parallel()
	const firstPacket = 24 + 16 + 95
	p := start(t, "", "decode", "-")
	_, _ = io.WriteString(p.stdin, read(t, handshakePcap)[:firstPacket])
	p.await("HELLO")
	_ = p.stdin.Close()
	contains(t, p.end(nil, 0), "1 packet")
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	t.Parallel()
	out := runProgram(t, "sh", "-c", `exec 3>&1; { yes e740 | furytool decode - 2>&3; echo "exit $?" >&3; } | head -n 1 >/dev/null`)
	if out != "exit 0\n" {
		t.Errorf("%q", out)
	}
}

func TestASlowTerminalDropsLinesAndBlocksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notices bytes.Buffer
		terminal, w := io.Pipe()
		q := newLineQueue(w, &notices, nil)
		line := strings.Repeat("x", 1023) + "\n"
		fmt.Fprintf(q, "%s", line)
		synctest.Wait() // the terminal is stuck on that line
		for range maxQueued/len(line) + 7 {
			fmt.Fprintf(q, "%s", line)
		}
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		_ = q.close()
		_ = w.Close()
		contains(t, notices.String(), "7 lines of the log were dropped")
	})
}

func TestQuietLoopbackBringsAHint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, heard := range []bool{false, true} {
			var stderr bytes.Buffer
			out := (&tool{stdout: io.Discard, stderr: &stderr}).newLog(t.Context(), &handshake.Game{}, logAsText, false)
			out.heard.Store(heard)
			out.hintIfQuiet(&net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7777})
			<-time.After(quietHint + time.Second)
			_ = out.close()
			if strings.Contains(stderr.String(), "--listen 0.0.0.0:7777") == heard {
				t.Errorf("heard %v: %q", heard, &stderr)
			}
		}
	})
}

func TestAScriptedServerAndItsConsole(t *testing.T) {
	source := write(t, "server.star", read(t, root+"/docs/examples/server.star"))
	p := listen(t, "serve", "--packages", arenaGame, "--level", "Yard", "--script", source)
	bots := []string{"replay", "--to", p.address, "--packages", arenaGame, "--script", root + "/docs/examples/bot.star"}
	expect(t, 1, "", append(bots, "--stay", "100ms"), "bot.star:", "nobody else moved")
	expect(t, 0, "", append(bots, "--stay", "2s", "--clients", "2"), "client 2: I see", "2 of 2 clients")
	fmt.Fprintln(p.stdin, ":actors\n:6 * 7000")
	p.await("GameReplicationInfo ")
	p.await("42000")
	if err := os.WriteFile(source, []byte("def on_join(client:\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	contains(t, p.await("the old script stays"), "server.star:")
	p.end(os.Interrupt, 0)
}

func TestTheCloseOfAStoppedServerIsNotExpected(t *testing.T) {
	expect(t, 0, "", []string{"replay", shared(t, "faults/replay-server-stopped.pcapng"), "--to", listen(t, "serve").address}, "left out of the comparison")
}

func TestAPortThatCannotBeHadIsExplained(t *testing.T) {
	address := netip.MustParseAddrPort("127.0.0.1:7777")
	contains(t, explainBind(address, &net.OpError{Err: syscall.EACCES}).Error(), "may not be used", "--listen")
}

func TestAnOutputThatIsHeldOpenIsKeptBesideIt(t *testing.T) {
	temp := write(t, "temp", "result")
	held := filepath.Join(filepath.Dir(temp), "out.csv")
	err := putInPlace(temp, held, func(from, to string) error {
		if to == held {
			return os.ErrPermission
		}
		return os.Rename(from, to)
	})
	contains(t, fmt.Sprint(err), "close it there", "out.new.csv")
	contains(t, read(t, filepath.Join(filepath.Dir(temp), "out.new.csv")), "result")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestALogThatCannotBeWrittenEndsServe(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	output, stderr := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer stderr.Close()
		code <- (&tool{stdin: strings.NewReader(""), stdout: fullDisk{}, stderr: stderr}).run(t.Context(), []string{"furytool", "serve", "--json", "--listen", "127.0.0.1:0"})
	}()
	p := (&process{t: t, output: bufio.NewReader(output)}).ready()
	client := dial(t, p.address)
	hello, _ := client.AppendNext(nil, time.Now())
	_, _ = client.Write(hello)
	contains(t, p.await("writing the log"), "no space left on device", "were lost")
	_, _ = io.Copy(io.Discard, output)
	if got := <-code; got != exitFailed {
		t.Errorf("exit %d", got)
	}
}

func TestLikeUnreliableCallsAreLoggedAtATrickle(t *testing.T) {
	var stdout bytes.Buffer
	fury, _ := profile.Open("fury", profile.Options{})
	out := (&tool{stdout: &stdout, stderr: io.Discard}).newLog(t.Context(), &fury.Game, logAsText, false)
	decoder := replay.Decoder{Game: &fury.Game}
	var r record.Record
	for id := range 200 { // in two seconds
		p := bunch.Packet{ID: id, Items: []bunch.Item{{Bunch: bunch.Bunch{Channel: 2, Bits: 8, Data: []byte{byte(id)}}}}}
		data, _ := p.Append(nil, &fury.Client.Layout)
		decoder.Decode(&capture.Datagram{Data: data, From: capture.Client, Time: time.UnixMilli(int64(1e9 + 10*id))}, &r)
		out.record(&r)
	}
	out.finish()
	_ = out.close()
	folded := 0
	for _, m := range regexp.MustCompile(`(\d+) more packets`).FindAllStringSubmatch(stdout.String(), -1) {
		n, _ := strconv.Atoi(m[1])
		folded += n
	}
	if shown := strings.Count(stdout.String(), "C>S"); shown > 15 || shown+folded != 200 {
		t.Errorf("%d were shown and %d counted:\n%s", shown, folded, &stdout)
	}
}

func TestServeAndDecodeAgreeOnAReconnect(t *testing.T) {
	t.Parallel()
	recording := filepath.Join(t.TempDir(), "run.pcapng")
	server := listen(t, "serve", "--record", recording)
	client := dial(t, server.address)
	client.until("JOIN")
	client.Session.Close("again")
	client.until("again")
	client.connect()
	client.until("JOIN")
	contains(t, server.end(os.Interrupt, 0), "2 clients, 2 reached JOIN")
	expect(t, 0, "", []string{"decode", recording}, "2 connections")
	expect(t, 0, "", []string{"check", recording}, "0 errors, 0 warnings")
}

func TestBotsSeeEachOtherInEveryEngine(t *testing.T) {
	for name, base := range map[string]string{"fury": "", "ue1": "", "ue2": "", "ue3-cooked": "fury"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, recording := shared(t, "packages/made/"+name), filepath.Join(t.TempDir(), "run.pcapng")
			game := []string{"--packages", dir + "/game", "--profile", cmp.Or(base, dir+"/profile.toml")}
			server := listen(t, append([]string{"serve", "--script", root + "/docs/examples/server.star", "--level", "Yard", "--record", recording}, game...)...)
			expect(t, 0, "", append([]string{"replay", "--to", server.address, "--script", root + "/docs/examples/bot.star", "--clients", "2", "--stay", "2s"}, game...),
				"client 1: I see", "client 2: I see")
			server.end(os.Interrupt, 0)
			expect(t, 0, "", append([]string{"check", recording}, game...), "0 errors, 0 warnings")
			expect(t, 0, "", append([]string{"actors", recording, "--changes", "--conn", "1", "--field", "ClientMessage"}, game...), "hello from")
		})
	}
}

func TestTheLogSaysWhatAClientDidNot(t *testing.T) {
	t.Parallel()
	game := []string{"--packages", arenaGame}
	script := write(t, "s.star", read(t, root+"/docs/examples/server.star")+"def on_leave(client): pass\non_ServerMove = None\n")
	server := listen(t, append([]string{"serve", "--once", "--level", "Yard", "--script", script}, game...)...)
	bot := write(t, "b.star", "def on_ClientRestart(client, pc, args):\n    pc.ServerMove()\n    pc.ServerSay('hi')\ndef on_ClientMessage(client, pc, args):\n    client.kick()")
	ok(t, "", append([]string{"replay", "--to", server.address, "--script", bot, "--stay", "1m"}, game...)...)
	contains(t, server.end(nil, 0), "ServerMove came, and the script has no on_ServerMove", "its player quit", "it was sent: ClientMessage of a ArenaController")
}

func TestABotFollowsATravelAndSaysWhenItIsLost(t *testing.T) {
	t.Parallel()
	game := []string{"--packages", shared(t, "engine/game")}
	script := write(t, "s.star", read(t, root+"/docs/examples/engine1.star")+`
def on_Say(client, pawn, args):
    if world.level == "Court":
        world.travel("Field")
    else:
        client.kick()
`)
	server := listen(t, append([]string{"serve", "--level", "Court", "--script", script}, game...)...)
	expect(t, 1, "", append([]string{"replay", "--to", server.address, "--script", root + "/docs/examples/engine1-bot.star", "--stay", "1m"}, game...),
		"Name=Bot1", "WELCOME LEVEL=Field", "it was lost", "closed by the server")
	contains(t, server.end(os.Interrupt, 0), "the level is now Field", "2 clients, 2 reached JOIN")
}

func TestTheBuiltInProfileSaysWhatTheRealEndsSay(t *testing.T) {
	t.Parallel()
	dir, recording := shared(t, "engine"), t.TempDir()+"/run.pcapng"
	server := listen(t, "serve", "--packages", dir+"/game", "--level", "Court", "--set", "challenge=1747611958", "--record", recording, "--once")
	ok(t, "", "replay", "--to", server.address, "--profile", "ut99")
	server.await("reached JOIN")
	lines := func(input string) (said []string) {
		for line := range strings.Lines(ok(t, "", "decode", input, "--messages", "--conn", "1")) {
			text, _, _ := strings.Cut(strings.TrimSpace(line[strings.Index(line, ">")-1:]), "?Name=")
			// The real server names generation 56 of Engine, which has the same counts as the newest.
			said = append(said, strings.Replace(text, "GEN=56 REALGEN=", "GEN=", 1))
		}
		slices.Sort(said)
		return said
	}
	if theirs, ours := lines(dir+"/match/capture.pcap"), lines(recording); !slices.Equal(theirs, ours) {
		t.Errorf("the real ends say %q, and ours %q", theirs, ours)
	}
}

func TestADemoIsPlayedBackBehindAHandshake(t *testing.T) {
	t.Parallel()
	dir, recording := shared(t, "engine"), t.TempDir()+"/run.pcapng"
	server := listen(t, "serve", "--playback", dir+"/demos/client.dem", "--once", "--record", recording)
	ok(t, "", "replay", "--to", server.address, "--packages", dir+"/game", "--stay", "300ms")
	server.await("1 reached JOIN")
	out := expect(t, 0, "", []string{"decode", recording, "--strict", "--packages", dir + "/game"}, "CHALLENGE VER=432", "WELCOME LEVEL=Court LONE=0", "Gauge archetype Yard.Gauge").stdout
	if strings.Contains(out, "DEMO") || strings.Index(out, " JOIN") > strings.Index(out, "open actor") {
		t.Error(out)
	}
}

func TestAHalfSavedScriptKeepsItsHooks(t *testing.T) {
	t.Parallel()
	const greeting = "def on_join(client):\n    client.send('GREETING %d')\n"
	script := write(t, "s.star", fmt.Sprintf(greeting, 1))
	save := func(text string) {
		if err := os.WriteFile(script, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	server := listen(t, "serve", "--script", script)
	dial(t, server.address).until("GREETING 1")
	save("")
	server.await("is empty; the old script stays")
	dial(t, server.address).until("GREETING 1")
	save(fmt.Sprintf(greeting, 22))
	server.await("reloaded")
	dial(t, server.address).until("GREETING 22")
	save("x = 1")
	server.await("which no longer has on_join")
}
