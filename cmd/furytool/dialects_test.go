package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/profile"
)

// madeUpTypes gives a made-up game the types that it lacks, by taking over two of its kinds of property.
const madeUpTypes = `
[packages.kinds]
FloatProperty = { fields = [{ name = "Flat", type = "plane" }] }
IntProperty = { fields = [{ name = "Turn", type = "quat" }, { name = "Facing", type = "rotator" }] }
`

// inventor writes a match with random values.
type inventor struct {
	*rand.Rand
	t     *testing.T
	codec *actor.Codec
	game  *handshake.Game
	hex   strings.Builder
	id    int
	seqs  map[int]int
}

func (in *inventor) value(f *actor.Field) actor.Value {
	number := func() float64 { return float64(in.IntN(1<<in.IntN(15))) * float64(1-2*in.IntN(2)) }
	switch f.Type {
	case actor.Bool:
		return actor.BoolOf(in.IntN(2) == 0)
	case actor.Byte, actor.Int:
		return actor.IntOf(in.Int64N(256))
	case actor.Enum:
		return actor.IntOf(in.Int64N(int64(len(f.Values) - 1))) // the last cannot be sent if it is not counted
	case actor.Float, actor.Double:
		return actor.FloatOf(number())
	case actor.String:
		return actor.TextOf(fmt.Sprint("text", number()))
	case actor.Name:
		if form := in.codec.Dialect[actor.Names].String(); form == "string" || strings.Contains(form, "or string") && in.IntN(2) == 0 {
			return actor.TextOf(fmt.Sprint("Name_", in.IntN(50)))
		}
		return actor.IntOf(in.Int64N(30))
	case actor.Object:
		number, _ := in.codec.Numbers.Number("Arena.ArenaPawn")
		return []actor.Value{actor.ObjectOf(number), actor.ReferenceTo(in.IntN(2), 0)}[in.IntN(2)]
	case actor.Vector:
		return actor.TripleOf(number(), number(), number())
	case actor.Rotator:
		return actor.TripleOf(float64(in.IntN(2)*in.IntN(65536)), float64(in.IntN(65536)), 0)
	case actor.Struct, actor.Call, actor.Plane, actor.Quat:
		parts := make([]actor.Value, len(f.Members))
		for i := range parts {
			parts[i] = in.value(&f.Members[i])
			if elements := make([]actor.Value, f.Members[i].Count); len(elements) > 0 {
				for j := range elements {
					elements[j] = in.value(&f.Members[i])
				}
				parts[i] = actor.ListOf(elements...)
			}
		}
		return actor.StructOf(parts...)
	default:
		return actor.Value{}
	}
}

func (in *inventor) send(b bunch.Bunch, w *bitstream.Writer) {
	in.seqs[b.Channel]++
	b.Seq, b.Reliable, b.Bits, b.Data = in.seqs[b.Channel], true, w.Len(), w.Bytes()
	data, err := (&bunch.Packet{ID: in.id, Items: []bunch.Item{{Bunch: b}}}).Append(nil, &in.game.Server.Layout)
	if err != nil {
		in.t.Fatal(err)
	}
	in.id++
	fmt.Fprintf(&in.hex, "S>C %x\n", data)
}

// bunchOf sends one to three random fields of a class.
func (in *inventor) bunchOf(class *actor.Class, channel int, open bool) {
	var w bitstream.Writer
	body := actor.Body{Class: class}
	if open {
		number, _ := in.codec.Spawns(class)
		body.Spawn = &actor.Spawn{Archetype: number, Location: in.value(new(actor.FieldOf(actor.Vector))), RotatedBy: class.Rotation, PlayerIndex: actor.None}
		body.Spawn.Rotation = in.value(new(actor.FieldOf(actor.Rotator)))
		if class.PlayerIndex {
			body.Spawn.PlayerIndex = 0
		}
	}
	for range 1 + in.IntN(3) {
		if f := class.Field(in.IntN(class.Handles)); f.Type != actor.Unknown {
			body.Changes = append(body.Changes, actor.Change{Field: f, Index: in.IntN(max(f.Count, 1)), Value: in.value(f)})
		}
	}
	if err := in.codec.Write(&w, &body, &in.game.Server.Layout); err != nil {
		in.t.Fatal(err)
	}
	in.send(bunch.Bunch{Channel: channel, Open: open, Type: bunch.Actor}, &w)
}

// inventMatch returns a server's side of a match in hex, after a client's HELLO.
func inventMatch(t *testing.T, p *profile.Profile, dice *rand.Rand) string {
	t.Helper()
	in := &inventor{Rand: dice, t: t, game: &p.Game, codec: handshake.NewWire(&p.Game).Actors(), seqs: map[int]int{}}
	client, err := handshake.NewClient(&p.Game, time.Time{}, handshake.Options{})
	if err != nil {
		t.Fatal(err)
	}
	hello, _ := client.AppendNext(nil, time.Time{})
	fmt.Fprintf(&in.hex, "C>S %x\n", hello)
	for _, line := range slices.Concat([]string{"CHALLENGE VER=400"}, p.Announce(), []string{"WELCOME LEVEL=Yard"}) {
		var w bitstream.Writer
		w.String(line, p.Server.Layout.Strings)
		in.send(bunch.Bunch{Type: bunch.Control}, &w)
	}
	classes := slices.DeleteFunc(p.Catalog.Classes(), func(c *actor.Class) bool { return !c.Is("Actor") || c.Abstract || c.Handles == 0 })
	const actors = 24
	for i := range 20 * actors {
		in.bunchOf(classes[i%actors%len(classes)], 1+i%actors, i < actors)
	}
	return in.hex.String()
}

// randomDialect returns a table in which each form is changed with a chance of two in three. No form stays unknown.
func randomDialect(dice *rand.Rand, usual actor.Dialect) string {
	text := "[dialect]\n"
	for thing := range actor.ThingCount {
		forms := thing.Forms()
		if usual[thing].Known() && dice.IntN(3) == 0 {
			continue
		}
		// Most forms of a vector are packed ones, and the others should come up as often.
		if thing == actor.Vectors || thing == actor.Locations {
			forms = forms[:4+dice.IntN(2)*(len(forms)-4)]
		}
		text += fmt.Sprintf("%s = %q\n", thing, forms[dice.IntN(len(forms))])
	}
	return text
}

func TestDetectRecoversRandomDialects(t *testing.T) {
	t.Parallel()
	for name, base := range map[string]string{"fury": "fury", "ue1": "ut99", "ue2": "ut99", "ue3-cooked": "fury"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			game := shared(t, "packages/made/"+name+"/game")
			open := func(path string) *profile.Profile {
				p, err := profile.Open(path, profile.Options{Packages: []string{game}, Set: []string{"level=Yard"}})
				if err != nil {
					t.Fatal(err)
				}
				return p
			}
			for seed := range uint64(8) {
				dice, start := rand.New(rand.NewPCG(seed, uint64(len(name)))), fmt.Sprintf("extends = %q\n", base)
				if seed%2 == 1 {
					start += madeUpTypes
				}
				truth := write(t, "truth.toml", start+randomDialect(dice, open(base).Catalog.Dialect(0)))
				match, found := write(t, "match.hex", inventMatch(t, open(truth), dice)), t.TempDir()+"/found.toml"
				said := expect(t, 0, "", []string{"detect", match, "--packages", game, "--profile", write(t, "start.toml", start), "-o", found}, "480 of 480 actor bunches").stdout
				for _, line := range strings.Split(read(t, truth), "[dialect]\n")[1:] {
					for line := range strings.Lines(line) {
						if !admits(said, strings.TrimSpace(line)) {
							t.Errorf("seed %d: it does not find %s%s", seed, line, said)
						}
					}
				}
				expect(t, 0, "", []string{"decode", "--strict", match, "--profile", found})
				if strings.Contains(ok(t, "", "decode", "--json", match, "--profile", found), "unread_bits") {
					t.Errorf("seed %d: its profile leaves bits unread:\n%s", seed, read(t, found))
				}
			}
		})
	}
}

// admits reports whether detect's report gives a key the true form, names that as a tie, or says that the key was not settled.
func admits(report, truth string) bool {
	key, form, _ := strings.Cut(truth, " = ")
	for line := range strings.Lines(report) {
		_, ties, _ := strings.Cut(line, "tie: ")
		if strings.HasPrefix(line, truth) || strings.HasPrefix(line, key+" = ") && strings.Contains(ties, form) || strings.HasPrefix(line, "# "+key+": no bunch") {
			return true
		}
	}
	return false
}

func TestASlowSearchSaysHowItIsGoing(t *testing.T) {
	var (
		now  time.Time
		said []string
	)
	progress := searchProgress(func() time.Time { return now }, func(text string) { said = append(said, text) })
	for second := range 8 {
		progress(second, 10)
		now = now.Add(time.Second)
	}
	if len(said) != 2 || !strings.Contains(said[1], "after 6 s") || !strings.Contains(said[1], "6 of 10") {
		t.Errorf("%q", said)
	}
}

// The recording and its golden were made by release 31c0358.
func TestTheChangelogsProfileReadsAnOlderRecording(t *testing.T) {
	upgrade := write(t, "old.toml", codeBlock.FindStringSubmatch(read(t, root+"/docs/changelog.md"))[2])
	expect(t, 0, "", []string{"diff", "testdata/engine1-31c0358.jsonl", "testdata/engine1-31c0358.pcapng", "--profile", upgrade, "--packages", shared(t, "packages/made/ue1/game")})
}

func TestClassesKeepsTheForms(t *testing.T) {
	temp := t.TempDir()
	stated := write(t, "my.toml", "extends = 'fury'\n[dialect]\nvector = 'shorts'\nplane = 'members'\n[[dialect.since]]\nversion = 3000\nname = 'string'"+madeUpTypes)
	ok(t, "", "classes", "--profile", stated, "--packages", arenaGame, "-o", temp+"/alone.toml")
	with, errWith := profile.Open(stated, profile.Options{Packages: []string{arenaGame}})
	alone, err := profile.Open(temp+"/alone.toml", profile.Options{})
	if err != nil || errWith != nil {
		t.Fatal(err, errWith)
	}
	for _, version := range []int{0, 2999, 3000} {
		if want, got := with.Catalog.Dialect(version), alone.Catalog.Dialect(version); got != want {
			t.Errorf("version %d: %v, want %v", version, got, want)
		}
	}
	contains(t, read(t, temp+"/alone.toml"), `{ name = "Flat", type = "plane" }`, `quat = "unknown"`)
}
