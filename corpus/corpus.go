// Package corpus runs golden cases, and holds furytool's own.
//
// A case is a folder with an input (capture.* or a packets folder), the
// golden.jsonl that decoding it must give, and perhaps a profile.toml and a game
// folder of packages. To run
// a corpus from a Go test, call [Test].
package corpus

import (
	"bufio"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

const (
	goldenName  = "golden.jsonl"
	profileName = "profile.toml"
	gameName    = "game"
)

//go:embed */capture.* */packets */golden.jsonl */profile.toml */game
var builtin embed.FS

// Builtin returns furytool's own cases. Their Fury packets are reconstructed
// from published bytes, not captured. Those of Unreal Tournament are captured.
func Builtin() fs.FS { return builtin }

// Case is one folder of a corpus.
type Case struct {
	Name    string // its path under the corpus, with forward slashes
	Golden  string
	inputs  []string
	profile string
	game    string
}

// Find returns the cases at or under dir, in order. Finding none is an error.
// A folder with only half of a case is returned too, and fails when run.
func Find(dir string) ([]Case, error) {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s: there is no such folder", dir)
	}
	var cases []Case
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || !e.IsDir() {
			return err
		}
		if name != "." && (e.Name() == "packets" || e.Name() == gameName && holdsCase(filepath.Join(dir, name, "..")) || strings.HasPrefix(e.Name(), ".")) {
			return fs.SkipDir
		}
		c, isCase, err := caseAt(filepath.Join(dir, name))
		c.Name = name
		if name == "." {
			c.Name = filepath.Base(dir)
		}
		if isCase {
			cases = append(cases, c)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: no cases: a case is a folder with capture.* or packets/, and its %s", dir, goldenName)
	}
	return cases, nil
}

func holdsCase(dir string) bool {
	_, isCase, _ := caseAt(dir) // an error shows when the folder itself is visited
	return isCase
}

func caseAt(dir string) (c Case, isCase bool, err error) {
	entries, err := os.ReadDir(dir)
	c.Golden = filepath.Join(dir, goldenName)
	for _, e := range entries {
		name := e.Name()
		switch {
		case name == goldenName:
			isCase = true
		case name == gameName && !e.Type().IsRegular():
			c.game = filepath.Join(dir, name)
		case name == profileName:
			c.profile = filepath.Join(dir, name)
		case name == "packets" && !e.Type().IsRegular(), strings.HasPrefix(name, "capture.") && !e.IsDir():
			c.inputs, isCase = append(c.inputs, filepath.Join(dir, name)), true
		}
	}
	return c, isCase, err
}

// Input returns the path of the case's input, and how to read it: as read says,
// but with the case's own profile and packages if it has them.
func (c Case) Input(read replay.Options) (string, replay.Options, error) {
	if len(c.inputs) != 1 {
		return "", read, fmt.Errorf("%s: a case needs one input, capture.* or packets/, and this has %d", filepath.Dir(c.Golden), len(c.inputs))
	}
	var err error
	if c.game != "" {
		read.Packages = []string{c.game}
	}
	switch {
	case c.profile != "":
		read.Profile, err = profile.Open(c.profile, profile.Options{Packages: read.Packages})
	case c.game != "" && read.Profile != nil:
		read.Profile, err = read.Profile.WithPackages(c.game)
	}
	return c.inputs[0], read, err
}

// Run compares the case's golden with a fresh decode of its input.
func (c Case) Run(read replay.Options, opts diff.Options) (*diff.Result, error) {
	input, read, err := c.Input(read)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(c.Golden)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: the case has no golden; write one with `furytool diff --update`, and read it", c.Golden)
	}
	return diff.Inputs(c.Golden, input, read, opts)
}

// Update writes the case's golden. If the input is damaged, the golden stays as it was.
func (c Case) Update(read replay.Options) error {
	input, read, err := c.Input(read)
	if err != nil {
		return err
	}
	return WriteGolden(c.Golden, input, read)
}

// WriteGolden decodes input into the file golden, which is replaced only once
// the whole input has been read. An old golden's profile is kept unless read
// names one, and a file that is no golden is never overwritten.
func WriteGolden(golden, input string, read replay.Options) error {
	info, err := os.Stat(golden)
	if err == nil && (info.IsDir() || info.Size() > 0) {
		old, err := replay.Open([]string{golden}, replay.Options{Profile: read.Profile, Packages: read.Packages, Stored: true})
		if err != nil {
			return fmt.Errorf("%w (to start afresh, delete the golden)", err)
		}
		isGolden := old.HoldsRecords()
		read.Profile = old.Profile()
		old.Close()
		source, err := os.Stat(input)
		if !isGolden || err == nil && os.SameFile(info, source) {
			return fmt.Errorf("%s: this is an input, and is not overwritten with a golden", golden)
		}
	}
	in, err := replay.Open([]string{input}, read)
	if err != nil {
		return err
	}
	defer in.Close()
	f, err := os.CreateTemp(filepath.Dir(golden), ".golden-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err = errors.Join(copyRecords(f, in), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), golden)
}

func copyRecords(to io.Writer, in record.Source) error {
	buffered := bufio.NewWriter(to)
	out := record.NewJSONWriter(buffered)
	for {
		rec, err := in.Next()
		if errors.Is(err, io.EOF) {
			return buffered.Flush()
		}
		if err == nil {
			err = out.Write(rec)
		}
		if err != nil {
			return err
		}
	}
}

// T is the part of [testing.TB] that [Test] uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Test runs every case at or under dir, and fails t for each that differs or cannot be run.
func Test(t T, dir string) {
	t.Helper()
	cases, err := Find(dir)
	if err != nil {
		t.Errorf("%v", err)
	}
	const shown = 5
	for _, c := range cases {
		result, err := c.Run(replay.Options{}, diff.Options{Limit: shown})
		if err != nil {
			t.Errorf("case %s: %v", c.Name, err)
		} else if result.Count > 0 {
			t.Errorf("case %s:\n%s", c.Name, result)
		}
	}
}
