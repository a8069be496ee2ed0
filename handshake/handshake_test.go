package handshake_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/profile"
)

func load(t testing.TB, toml string) *handshake.Game {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my.toml")
	if err := os.WriteFile(path, []byte(toml), 0o644); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Open(path, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &p.Game
}

const fury = "extends = 'fury'\n"

// converse runs both ends for a while, and returns what the client got, with
// the time in ms, and what the server remarked.
func converse(t *testing.T, g *handshake.Game, length time.Duration, lines ...rules.Send) (got, remarks []string) {
	t.Helper()
	start := time.Unix(0, 0)
	hear := func(now time.Time, e *handshake.Event) {
		switch ms := now.Sub(start).Milliseconds(); {
		case e.Kind == handshake.Heard:
			got = append(got, fmt.Sprint(ms, " ", e.Message))
		case e.Kind == handshake.Delivered && (e.Bunch.Channel != 0 || e.Bunch.Close):
			got = append(got, fmt.Sprintf("%d ch%d close=%v %d:%x", ms, e.Bunch.Channel, e.Bunch.Close, e.Bunch.Bits, e.Bunch.Data))
		}
	}
	note := func(_ time.Time, e *handshake.Event) {
		if e.Kind == handshake.Remark || e.Kind == handshake.Ended {
			remarks = append(remarks, e.Text)
		}
	}
	client, err := handshake.NewClient(g, start, handshake.Options{Manual: lines != nil, Handler: handshake.HandlerFunc(hear)})
	for i := 0; i < len(lines) && err == nil; i++ {
		_, err = client.Send(lines[i])
	}
	server := handshake.NewServer(g, start, handshake.Options{Handler: handshake.HandlerFunc(note)})
	for now := start; now.Sub(start) < length && err == nil; now = now.Add(time.Millisecond) {
		for _, way := range [][2]*handshake.Session{{client, server}, {server, client}} {
			if out, ok := way[0].AppendNext(nil, now); ok {
				err = way[1].Receive(now, out)
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return got, remarks
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestServerSendsTheTablesBytes(t *testing.T) {
	table, err := os.ReadFile("../corpus/handshake/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Unix(0, 0)
	server := handshake.NewServer(load(t, fury), now, handshake.Options{})
	for _, line := range strings.Split(string(table), "\n")[1:5] {
		row := strings.Split(line, "\t")
		if datagram, _ := hex.DecodeString(row[6]); row[2] == "client" {
			err = server.Receive(now, datagram)
		} else if got, _ := server.AppendNext(nil, now); err != nil || !slices.Equal(got, datagram) {
			t.Errorf("for %s, sent %x: %v", row[5], got, err)
		}
	}
}

func TestHelloIsReviewed(t *testing.T) {
	const challenge, upgrade, closed = "0 CHALLENGE NONCE=0 VER=2797 MINVER=2327", "0 UPGRADE MINVER=2327 VER=2797", "0 ch0 close=true 0:"
	for _, c := range []struct {
		hello, remark string
		answer        []string
	}{
		{"HELLO P=1 REVISION=0 MINVER=2327 VER=2797", "matches fury's in all 4 values", []string{challenge}},
		{"hello p=2 minver=2797 ver=3000", "P is 2, not 1; REVISION is missing", []string{challenge}},
		{"HELLO MINVER=100 VER=2327", "VER is 2327, not 2797", []string{challenge}},
		{"HELLO MINVER=100 VER=2326", "does not match", []string{upgrade, closed}},
		{"HELLO MINVER=2798 VER=3000", "does not match", []string{upgrade, closed}},
	} {
		got, remarks := converse(t, load(t, fury), time.Second, rules.Line(c.hello), rules.Line(c.hello))
		if equal(t, got, c.answer...); !strings.Contains(remarks[0], c.remark) {
			t.Errorf("%s: %q", c.hello, remarks)
		}
	}
}

func TestTheResponseIsReviewed(t *testing.T) {
	g := load(t, fury+"[[rule]]\non = 'HELLO'\nsend = ['CHALLENGE CHALLENGE=12345']")
	_, remarks := converse(t, g, time.Second)
	equal(t, remarks[1:], "RESPONSE=-1544866293 fits the formula for CHALLENGE=12345")
	got, remarks := converse(t, g, time.Second, rules.Line("HELLO"), rules.Line("LOGIN RESPONSE=-1812032818"))
	if equal(t, remarks[1:], "RESPONSE=-1812032818 does not fit the formula for CHALLENGE=12345, which gives -1544866293"); len(got) != 2 {
		t.Errorf("the login was not welcomed: %q", got)
	}
}

func TestRules(t *testing.T) {
	got, remarks := converse(t, load(t, fury+`
[[rule]]
on = "hello"
send = "HI ${msg.VER} $${literal}"
[[rule]]
on = "LOGIN"
match = { URL = "ENTRY*", name = "A*n" }
after = "50ms"
send = ["YES ${msg.Name}", "${msg.absent}"]
[[rule]]
on = "LOGIN"
match = { URL = "other*" }
send = ["NO"]
[[rule]]
on = "LOGIN"
after = "100ms"
every = "1s"
times = 2
close = true
send = [{ channel = 3, write = ["int(520):18", "bits:11"] }, { channel = 1, bits = 59, data = "5c340000400d1103" }]
`), 5*time.Second, rules.Line("HELLO VER=2797"), rules.Line("LOGIN URL=entry/x?Name=Ann"))
	equal(t, got, "0 HI 2797 ${literal}", "50 YES Ann",
		"100 ch3 close=false 11:1206", "100 ch1 close=false 59:5c340000400d1103",
		"1100 ch3 close=false 11:1206", "1100 ch1 close=false 59:5c340000400d1103", "1100 ch0 close=true 0:")
	equal(t, remarks[1:], "the rule on LOGIN could not send entry 2: ${msg.absent}: LOGIN has no such field", "closed by the rule on LOGIN")
}

func TestPacingFollowsNetspeedUnlessTheScriptSetsARate(t *testing.T) {
	// Each line makes a packet of 411 bytes, so the 21st goes after about 8220 bytes.
	lines := "[[rule]]\non = 'LOGIN'\nsend = [" + strings.Repeat("'"+strings.Repeat("x", 400)+"',", 21) + "]\n"
	for rate, wantMS := range map[string]int{"'netspeed'": 8220 / 15, "1000": 8220, "'unlimited'": 20} {
		got, _ := converse(t, load(t, fury+"timing.rate = "+rate+"\n"+lines), 10*time.Second)
		var ms int
		if _, err := fmt.Sscan(got[len(got)-1], &ms); err != nil || len(got) != 22 || ms < wantMS*9/10 || ms > wantMS*11/10 {
			t.Errorf("rate %s: the last of %d came at %d ms, want about %d", rate, len(got), ms, wantMS)
		}
	}
}

func TestARuleFiresOnACall(t *testing.T) {
	call := rules.Send{Bunch: bunch.Bunch{Channel: 3}, Write: []string{"int(520):40", "bit:1", "byte:7"}}
	got, _ := converse(t, load(t, fury+`
[[class]]
name = "PC"
channels = [3]
handles = 520
field = [{ handle = 18, name = "Team", type = "byte" }, { handle = 40, name = "Pick", args = [{ name = "Team", type = "byte" }] }]
[[rule]]
on = "Pick"
match = { Team = 7 }
send = [{ channel = 3, actor = { fields = [{ name = "Team", value = "${msg.Team}" }] } }]
`), time.Second, call)
	equal(t, got, "0 ch3 close=false 17:120e00") // 18 + 7<<9 = 0x0e12
}

const binaryGame = `
extends = "tribes-ascend"
handshake.hello = "Hello Byte=1 MinVer=7038 Ver=7748"
[[message]]
id = 3
name = "Every"
fields = [{ name = "A", type = "i8" }, { name = "B", type = "u64" }, { name = "G", type = "guid" }, { name = "S", type = "string" }, { name = "V", type = "i32" }]
[[rule]]
on = "Hello"
send = ['Every A=-1 B=18446744073709551615 G=00000001000000020000000300000004 S="a b" V=${msg.Ver}']
`

func TestBinaryMessagesInRules(t *testing.T) {
	g := load(t, binaryGame)
	got, _ := converse(t, g, time.Second)
	equal(t, got, `0 Every A=-1 B=18446744073709551615 G=00000001000000020000000300000004 S="a b" V=7748`)

	var w bitstream.Writer
	err := g.Codec.Encode(&w, control.Parse(got[0][2:]), bitstream.Int32)
	if want := "03ff" + "ffffffffffffffff" + "01000000020000000300000004000000" + "0400000061206200" + "441e0000"; err != nil || hex.EncodeToString(w.Bytes()) != want {
		t.Errorf("%x, %v", w.Bytes(), err)
	}
}
