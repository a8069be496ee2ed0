package profile

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/handshake"
)

func namesAPath(root *node) bool {
	return root.get("packages").get("dir") != nil || slices.ContainsFunc(root.get("class").list(), func(class *node) bool { return class.get("file") != nil })
}

// FuzzProfile holds that a profile either is refused with a line, or can be served.
func FuzzProfile(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Source(name)
		f.Add(text)
	}
	every, _ := os.ReadFile("../testdata/every-type.toml")
	main := string(every) + `
[[rule]]
on = "HELLO"
match = { P = "*" }
every = "1s"
times = 2
send = [{ channel = 3, open = true, actor = { class = "Pawn", rotation = [0, 256, 0], fields = [{ name = "Ammo", index = 1, value = "${msg.P}" }] } },
  { channel = 1, write = ["int(520):18", "bits:11", "double:83.828", "vector:1,2,3"] }, { channel = 2, bits = 3, data = "05" }]`
	l := newLoader()
	root := parseTOML("my.toml", []byte(main), &l.err)
	l.apply(root)
	l.finish()
	if l.err != nil || namesAPath(root) {
		f.Fatalf("the main seed would not be served: %v", l.err)
	}
	f.Add(main)
	f.Add("[dialect]\nrotator = 'optional 3 bits'\nplane = 'members'\n[[dialect.since]]\nversion = 5\nname = 'string'")
	f.Fuzz(func(t *testing.T, text string) {
		l := newLoader()
		root := parseTOML("my.toml", []byte(text), &l.err)
		if namesAPath(root) {
			return // the fuzzer must not open files
		}
		if l.apply(root); l.err == nil {
			l.finish()
		}
		if l.err != nil {
			if !strings.HasPrefix(l.err.Error(), "my.toml: line ") {
				t.Errorf("the error has no place: %v", l.err)
			}
			return
		}
		g, now := &l.p.Game, time.Unix(0, 0)
		g.Hello = "HELLO P=1"
		client, err := handshake.NewClient(g, now, handshake.Options{})
		server := handshake.NewServer(g, now, handshake.Options{})
		for i := 0; err == nil && i < 20; i++ {
			from, to := [2]*handshake.Session{client, server}[i%2], [2]*handshake.Session{server, client}[i%2]
			now = now.Add(100 * time.Millisecond)
			if datagram, ok := from.AppendNext(nil, now); ok && g.Client.Layout.PacketIDs == g.Server.Layout.PacketIDs {
				if err := to.Receive(now, datagram); err != nil {
					t.Errorf("one end cannot read the other: %v", err)
				}
			}
		}
	})
}

func FuzzSheet(f *testing.F) {
	f.Add("name,type,values\nRole,enum,A|B|C\nX,unknown,\n")
	f.Add("Fields\n\nHandle;Name;Type;Width;Count;Args\n3;\"A\";bits;12;2;\n;Go;call;;;T:double M:enum(2)\n")
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := readSheet("my.csv", []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "my.csv: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, field := range fields {
			if err := field.Validate(); err != nil && field.Type != "" {
				t.Error(err)
			}
		}
	})
}
