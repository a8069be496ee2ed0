package report

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

const game = `extends = "fury"
[[class]]
name = "Pawn"
archetypes = [100]
handles = 8
field = [
  { name = "Health", type = "int" }, { name = "Speed", type = "float" }, { name = "PlayerReplicationInfo", type = "object" },
  { name = "ServerSay", args = [{ name = "Text", type = "string" }] },
  { name = "TeamMessage", args = [{ name = "Who", type = "object" }, { name = "Text", type = "string" }] },
  { name = "Walk", args = [{ name = "Push", type = "vector" }, { name = "To", type = "vector" }] },
]
[[class]]
name = "Info"
archetypes = [101]
handles = 2
field = [{ name = "PlayerName", type = "string" }]
`

var everything = Filter{Conn: func(int) bool { return true }, Actor: func(int, *world.Actor) bool { return true }, Field: func(*actor.Field) bool { return true }}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// talk writes records, a tenth of a second apart.
type talk struct {
	strings.Builder
	n   int
	ids map[string]int
}

func (t *talk) say(conn int, from string, bunches ...string) {
	if t.ids == nil {
		t.ids = map[string]int{}
	}
	key := fmt.Sprint(conn, from)
	t.n++
	at := time.Duration(t.n) * 100 * time.Millisecond
	fmt.Fprintf(t, `{"conn":%d,"from":%q,"id":%d,"time":"%.1f","items":[%s]}`+"\n", conn, from, t.ids[key], 1e9+at.Seconds(), strings.Join(bunches, ","))
	t.ids[key]++
}

func on(channel int, header, fields string) string {
	return fmt.Sprintf(`{"kind":"bunch","channel":%d,%s"actor":{"fields":[%s]}}`, channel, header, fields)
}

func open(channel, archetype int, fields string) string {
	return fmt.Sprintf(`{"kind":"bunch","channel":%d,"open":true,"reliable":true,"seq":1,"actor":{"archetype":%d,"location":[5,6,7],"fields":[%s]}}`, channel, archetype, fields)
}

func seq(n int) string { return fmt.Sprintf(`"reliable":true,"seq":%d,`, n) }

func set(name string, value string) string { return fmt.Sprintf(`{"name":%q,"value":%s}`, name, value) }

func call(name, args string) string { return fmt.Sprintf(`{"name":%q,"args":{%s}}`, name, args) }

const hello = `{"kind":"bunch","channel":0,"open":true,"reliable":true,"seq":1,"messages":[{"text":"HELLO"}]}`

type contents struct {
	Conns   []conn
	Packets []packet
	Actors  []life
	Strings []string
	html    string
}

// pageOf makes a page of what choose returns for each record.
func pageOf(t *testing.T, said *talk, filter Filter, choose func(*record.Record) (*record.Record, []int)) (c contents) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.toml")
	_ = must(0, os.WriteFile(path, []byte(game), 0o644))
	p := must(profile.Open(path, profile.Options{}))
	in := must(replay.Open([]string{"-"}, replay.Options{Profile: p, Stdin: strings.NewReader(said.String())}))
	defer in.Close()
	page := New("test", p, filter)
	r, err := in.Next()
	for ; err == nil; r, err = in.Next() {
		shown, positions := choose(r)
		_ = must(0, page.Add(r, shown, positions))
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	var out strings.Builder
	_ = must(0, page.Write(&out))
	_, data, _ := strings.Cut(out.String(), `type="application/json">`)
	_ = must(0, json.NewDecoder(strings.NewReader(data)).Decode(&c))
	c.html = out.String()
	return c
}

func frames(numbers ...int) func(*record.Record) (*record.Record, []int) {
	return func(r *record.Record) (*record.Record, []int) {
		if numbers != nil && !slices.Contains(numbers, r.N) {
			return nil, nil
		}
		return r, nil
	}
}

func (c *contents) lives() string {
	var all []string
	for _, l := range c.Actors {
		text := fmt.Sprintf("#%d %s %d-%d opened=%v %s", l.Conn, c.Strings[l.Class], l.From, l.To, l.Opened, l.End)
		for _, track := range l.Tracks {
			text += fmt.Sprint(" ", track.Name, track.Packets)
		}
		all = append(all, strings.Join(strings.Fields(text), " "))
	}
	return strings.Join(all, "\n")
}

// read returns the number in some bits of a packet.
func (c *contents) read(source bitsIn) (n uint64) {
	raw := must(hex.DecodeString(c.Packets[source[0]].Raw))
	for bit := source[1]; bit < source[2]; bit++ {
		n |= uint64(raw[bit/8]>>(bit%8)&1) << (bit - source[1])
	}
	return n
}

func TestAWindowHasEveryActorButOnlyItsOwnValues(t *testing.T) {
	var s talk
	s.say(1, "client", hello)
	s.say(1, "server", open(1, 100, set("Health", "31337")), open(2, 101, set("PlayerName", `"Hidden"`)), open(3, 101, ""))
	s.say(2, "client", hello)
	s.say(2, "server", open(1, 101, ""))
	s.say(1, "server", `{"kind":"bunch","channel":3,"close":true,"reliable":true,"seq":2}`)
	s.say(1, "server", on(1, "", set("Health", "7")))
	s.say(1, "server", `{"kind":"bunch","channel":2,"close":true,"reliable":true,"seq":2}`)
	s.say(1, "server")
	s.say(1, "server", open(4, 100, ""), on(1, "", set("Health", "31337")))
	c := pageOf(t, &s, everything, frames(6, 8))
	want := "#1 Pawn 0-2 opened=false Health[0]\n#1 Info 0-1 opened=false closed elsewhere\n#2 Info 0-2 opened=false"
	if c.lives() != want || strings.Contains(c.html, "Hidden\\") || strings.Contains(c.html, "31337") || !strings.Contains(c.html, `id="scope"`) {
		t.Errorf("%s\n%q", c.lives(), c.Strings)
	}
	if c = pageOf(t, &s, everything, frames()); strings.Contains(c.html, `id="scope"`) || !strings.Contains(c.html, "Hidden\\") {
		t.Error("a whole page lacks something")
	}
}

func TestWhatIsNotSelectedInAPacketIsZeros(t *testing.T) {
	var s talk
	s.say(1, "server", open(1, 100, ""), open(2, 101, ""))
	s.say(1, "server", on(2, "", set("PlayerName", `"Hidden"`)), on(1, "", set("Speed", "1.5")+","+set("Health", "-1")))
	filter := everything
	filter.Field = func(f *actor.Field) bool { return f.Name == "Health" }
	c := pageOf(t, &s, filter, func(r *record.Record) (*record.Record, []int) {
		if r.N == 1 {
			return nil, nil
		}
		part := r.Clone()
		part.Items = part.Items[1:]
		part.Items[0].Body.Changes = part.Items[0].Body.Changes[1:]
		return part, []int{1}
	})
	// After the id's 14 bits, each unreliable header has 25. The name takes 1 + 32 + 7*8, and a handle of a Pawn 3.
	name, speed, health := bitsIn{0, 39, 128}, bitsIn{0, 153, 188}, bitsIn{0, 191, 223}
	got := c.Actors[0].Tracks
	if len(got) != 1 || got[0].Sources[0] != health || c.read(health) != math.MaxUint32 || c.read(speed) != 0 ||
		c.read(bitsIn{0, name[1], name[1] + 64})+c.read(bitsIn{0, name[2] - 64, name[2]}) != 0 || slices.Contains(c.Strings, "1.5") {
		t.Errorf("%+v in %s", got[0], c.Packets[0].Raw)
	}
}

func TestAValueThatWaitedForAResendHoldsFromThenAndKeepsItsOwnBits(t *testing.T) {
	var s talk
	s.say(1, "client", hello)
	s.say(1, "server", open(1, 100, ""))
	s.say(1, "server", on(1, seq(3), set("Speed", `"NaN"`)+","+set("Health", "30")))
	s.say(1, "server", on(1, seq(3), set("Speed", `"NaN"`)+","+set("Health", "30")), on(1, seq(2), set("Health", "20")))
	c := pageOf(t, &s, everything, frames())
	health := c.Actors[0].Tracks[1]
	if got := fmt.Sprint(health.Packets, health.Sources[0][0], c.read(health.Sources[0]), health.Sources[1][0], c.read(health.Sources[1])); got != "[3 3] 3 20 2 30" {
		t.Error(got)
	}
	if !strings.Contains(c.html, `"values":[null]`) {
		t.Error("NaN is plotted as a number")
	}
}

func TestActorsEndWithTheirConnection(t *testing.T) {
	var s talk
	for conn := 1; conn <= 3; conn++ {
		s.say(conn, "client", hello)
		s.say(conn, "server", open(1, 101, ""))
	}
	s.say(1, "client", `{"kind":"bunch","channel":0,"close":true,"reliable":true,"seq":2}`)
	s.say(2, "client")
	for range 22 {
		s.say(3, "client")
	}
	c := pageOf(t, &s, everything, frames())
	if want := "#1 Info 1-7 opened=true disconnected Location[1]\n#2 Info 3-8 opened=true disconnected Location[3]\n#3 Info 5-30 opened=true Location[5]"; c.lives() != want {
		t.Error(c.lives())
	}
}

func TestBunchesThatLeaveValuesStaleAreNoted(t *testing.T) {
	var s talk
	s.say(1, "client", hello)
	s.say(1, "server", open(1, 100, ""), open(2, 999, ""))
	s.say(1, "server", `{"kind":"bunch","channel":1,"bits":5,"data":"00"}`)
	s.say(1, "server", `{"kind":"bunch","channel":2,"bits":5,"data":"00"}`)
	c := pageOf(t, &s, everything, frames())
	if got := fmt.Sprint(c.Actors[0].Doubtful, c.Actors[0].Unread, c.Actors[1].Unread, c.Packets[2].Kind); got != "[2] [] [3]doubt" {
		t.Error(got)
	}
}

func TestPlayersTheirChatAndTheirPath(t *testing.T) {
	var s talk
	s.say(1, "client", hello, `{"kind":"bunch","channel":0,"reliable":true,"seq":2,"messages":[{"text":"LOGIN URL=x?Name=Ann"}]}`)
	s.say(1, "server", open(1, 100, ""), open(2, 101, set("PlayerName", `"Bob"`)), open(3, 100, set("PlayerReplicationInfo", `{"channel":2}`)))
	s.say(1, "client", on(1, "", call("Walk", `"Push":[900,0,0],"To":[6,6,7]`)), on(1, "", call("ServerSay", `"Text":"hi"`)))
	s.say(1, "server", on(1, "", call("TeamMessage", `"Text":"hi"`)), on(1, "", call("TeamMessage", `"Who":{"channel":2},"Text":"hi"`)))
	c := pageOf(t, &s, everything, frames())
	got := []string{c.Conns[0].Path}
	for _, l := range c.Actors {
		got = append(got, l.Player)
	}
	for _, line := range c.Conns[0].Chat {
		got = append(got, fmt.Sprintf("%d %s: %s", line.Source[0], line.Who, line.Text))
	}
	if !slices.Equal(got, []string{"Walk.To", "Ann", "Bob", "Bob", "2 Ann: hi", "3 Bob: hi"}) {
		t.Errorf("%q", got)
	}
}

func TestThePathIsTheVectorNearestToThePlayer(t *testing.T) {
	var s talk
	s.say(1, "client", hello)
	s.say(1, "server", open(1, 100, ""))
	s.say(1, "client", on(1, "", call("Walk", `"Push":[6,6,7],"To":[900,0,0]`)))
	if got := pageOf(t, &s, everything, frames()).Conns[0].Path; got != "Walk.Push" {
		t.Error(got)
	}
}
