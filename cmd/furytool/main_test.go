package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"
)

// sharedFlag is one of the library's global flags. Applying one writes to it, and tests run the tool side by side.
type sharedFlag struct{ *cli.BoolFlag }

func (f sharedFlag) Apply(set *flag.FlagSet) error { return new(*f.BoolFlag).Apply(set) }

func TestMain(m *testing.M) {
	cli.HelpFlag, cli.VersionFlag = sharedFlag{cli.HelpFlag.(*cli.BoolFlag)}, sharedFlag{cli.VersionFlag.(*cli.BoolFlag)}
	testscript.Main(m, map[string]func(){"furytool": main})
}

const (
	root          = "../.."
	handshakePcap = root + "/corpus/handshake/capture.pcap"
	sinkPcap      = root + "/corpus/sink-104-pcap/capture.pcap"
	hello         = "HELLO P=1 REVISION=0 MINVER=2327 VER=2797"
)

type result struct {
	code           int
	stdout, stderr string
}

// run runs the tool in this process.
func run(stdin string, args ...string) result {
	var stdout, stderr bytes.Buffer
	t := &tool{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}
	code := t.run(context.Background(), append([]string{"furytool"}, args...))
	return result{code, stdout.String(), stderr.String()}
}

// expect runs the tool, and fails unless it exits with code and prints each of wanted.
func expect(t *testing.T, code int, stdin string, args []string, wanted ...string) result {
	t.Helper()
	r := run(stdin, args...)
	if r.code != code {
		t.Fatalf("%v: exit %d, want %d\n%.2000s\n%s", args, r.code, code, r.stdout, r.stderr)
	}
	contains(t, r.stdout+r.stderr, wanted...)
	return r
}

func ok(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	return expect(t, 0, stdin, args).stdout
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, w := range wanted {
		if !strings.Contains(text, w) {
			t.Errorf("%q is missing from:\n%.3000s", w, text)
		}
	}
}

// jsonRecord is read by encoding/json, so that the tests do not rest on our own parser.
type jsonRecord struct {
	N, Frame, Conn, Size, ID          int
	Time, Src, Dst, From, Raw, Prefix string
	Comment                           string
	Cut, Duplicate                    bool
	Error                             *struct{ Bit int }
	Spans                             []struct {
		Bit, Len   int
		Bits, Name string
	}
	Items []item
}

type item struct {
	Kind, Data, Type              string
	ID, Channel, Seq, Bits        int
	Open, Close, Reliable, Resend bool
	UnreadBits                    int `json:"unread_bits"`
	Messages                      []struct {
		Name, Text string
		Fields     map[string]any
	}
	Actor *struct {
		Archetype int
		Location  []int
	}
}

func parse[T any](t *testing.T, text string) []T {
	t.Helper()
	var all []T
	for d := json.NewDecoder(strings.NewReader(text)); d.More(); {
		var v T
		if err := d.Decode(&v); err != nil {
			t.Fatalf("%v in:\n%.2000s", err, text)
		}
		all = append(all, v)
	}
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

// write makes a file in a new temporary folder.
func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// table returns the rows of a TSV file, without its heading.
func table(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(read(t, path)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

// skip skips t, and adds it to the list that `make test` prints and CI requires to be empty.
func skip(t *testing.T, why string) {
	t.Helper()
	if f, err := os.OpenFile(os.Getenv("FURYTOOL_SKIPPED"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintf(f, "skipped %s: %s\n", t.Name(), why)
		_ = f.Close()
	}
	t.Skip(why)
}

// shared returns a path among the samples that may not be copied into the project.
func shared(t *testing.T, path string) string {
	t.Helper()
	dir := os.Getenv("FURYTOOL_SHARED")
	if dir == "" {
		skip(t, "FURYTOOL_SHARED does not name the folder of outside samples")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	return filepath.Join(dir, path)
}

// program returns the first of names that is installed.
func program(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	skip(t, names[0]+" is not installed")
	return ""
}

func runProgram(t *testing.T, path string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", path, args, err, &stderr)
	}
	return string(out)
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
