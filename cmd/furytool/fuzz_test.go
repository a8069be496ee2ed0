package main

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay"
)

// FuzzCommands holds that the commands which interpret a conversation can do
// their job on any datagrams, and that scrub leaves every header as it was.
func FuzzCommands(f *testing.F) {
	var seeds [][]byte
	for _, name := range []string{"published", "malformed", "controller"} {
		in, err := readDatagrams(root+"/corpus/"+name+"/capture.hex", replay.Options{})
		if err != nil {
			f.Fatal(err)
		}
		seeds = append(seeds, in...)
	}
	login, _ := hex.DecodeString(strings.TrimSpace(run("", "encode", "--text", "LOGIN URL=e?Name=Ann Smith?Password=12345678 STEAMID=7").stdout))
	for i, seed := range seeds {
		f.Add(seed, seeds[(i+1)%len(seeds)], login, uint8(i))
	}
	profiles := []string{"fury", "ut99", "tribes-ascend", root + "/replay/testdata/every-type.toml"}
	f.Fuzz(func(t *testing.T, a, b, c []byte, choice uint8) {
		if len(a)+len(b)+len(c) > 4096 {
			return
		}
		profile := "--profile=" + profiles[int(choice)%len(profiles)]
		in := write(t, "in.hex", fmt.Sprintf("C>S %x\nS>C %x\nC>S %x\nC>S %x\n", a, b, c, b))
		other := write(t, "other.hex", fmt.Sprintf("C>S %x\nS>C %x\nC>S %x\n", c, a, b))
		out := filepath.Join(t.TempDir(), "out.hex")
		for _, args := range [][]string{
			{"decode", "--bits"}, {"decode", "--messages"}, {"check"}, {"stats"}, {"scan"}, {"report"},
			{"diff", other}, {"diff", other, "--by", "messages"}, {"scrub", "-o", out},
		} {
			r := run("", append(args, in, profile)...)
			if r.code == exitFailed || strings.ContainsAny(r.stdout+r.stderr, "\x00\a\x1b") {
				t.Fatalf("%v: exit %d\n%q\n%q", args, r.code, r.stdout, r.stderr)
			}
		}
		before, after := parse[jsonRecord](t, ok(t, "", "decode", "--json", in, profile)), parse[jsonRecord](t, ok(t, "", "decode", "--json", out, profile))
		for i, r := range before {
			if want, got := structure(r), structure(after[i]); r.Error == nil && want != got {
				t.Errorf("packet %d was %s, and is %s once scrubbed", r.N, want, got)
			}
		}
	})
}

// structure is all of a record that scrub must not change.
func structure(r jsonRecord) string {
	s := fmt.Sprint(r.Size, r.ID, r.Error)
	for _, it := range r.Items {
		s += fmt.Sprintf(" [%s %d %d %d %d %d %d]", it.Kind, it.ID, it.Channel, it.Seq, it.Bits, len(it.Messages), it.UnreadBits)
	}
	return s
}
