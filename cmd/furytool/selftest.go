package main

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/corpus"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/profile"
)

// publishedHello is the Fury client's first datagram. Its length, its text, and its
// first 35 and last 7 hex digits are published; the rest follows from the text.
const publishedHello = "0080052080c0850a000000521113d31308544f0c88549155d254d293530f0c485392935591548fcc8ccc0d885591548fcc4dce0d40"

func (t *tool) selftestCommand() *cli.Command {
	return &cli.Command{
		Name: "selftest", Usage: "check this binary against the published HELLO and its own corpus",
		Description: "Each case of the embedded corpus is decoded and compared with its golden, and the golden is\nencoded and compared with the case's bytes.\n\n" + examples("selftest"),
		Flags:       resultFlags(),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 0); err != nil {
				return err
			}
			return t.printing(c, selftest)
		},
	}
}

type selftestResult struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func selftest(j *job) error {
	dir, err := os.MkdirTemp("", "furytool-selftest-")
	if err != nil {
		return err
	}
	j.interrupts.remove(dir)
	defer os.RemoveAll(dir)
	if err = os.CopyFS(dir, corpus.Builtin()); err != nil {
		return err
	}
	cases, err := corpus.Find(dir)
	if err != nil {
		return err
	}
	checks, failed := 0, 0
	note := func(name, detail string, fault error) {
		r, mark := selftestResult{name, fault == nil, detail}, "ok  "
		checks++
		if fault != nil {
			failed++
			r.Detail, mark = fault.Error(), "FAIL"
		}
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, r))
		} else {
			fmt.Fprintf(j.out, "%s  %-14s %s\n", mark, name, r.Detail)
		}
	}
	note("HELLO", "rebuilt from its fields, it equals the published 53 bytes", checkHello())
	for _, c := range cases {
		n, fault := checkCase(c)
		note(c.Name, fmt.Sprintf("%d of %[1]d packets match the golden and re-encode byte for byte", n), fault)
	}
	if !j.c.Bool("json") {
		fmt.Fprintf(j.out, "%d checks, %d failed\n", checks, failed)
	}
	return unmetIf(failed > 0, err)
}

func checkHello() error {
	p, err := profile.Open("fury", profile.Options{})
	if err != nil {
		return err
	}
	got, err := textPacket(&p.Game, capture.Client, 0, 1, p.Hello)
	if err == nil && hex.EncodeToString(got) != publishedHello {
		err = fmt.Errorf("rebuilt as %x, but published as %s", got, publishedHello)
	}
	return err
}

// checkCase returns how many packets a case has.
func checkCase(c corpus.Case) (int, error) {
	result, err := c.Run(replay.Options{}, diff.Options{Limit: 1})
	if err != nil {
		return 0, err
	}
	if result.Count > 0 {
		return 0, errors.New(result.String())
	}
	input, read, err := c.Input(replay.Options{})
	if err != nil {
		return 0, err
	}
	var sides [2][][]byte
	for i, path := range []string{input, c.Golden} {
		if sides[i], err = readDatagrams(path, read); err != nil {
			return 0, err
		}
	}
	for i, want := range sides[0] {
		if i >= len(sides[1]) || !bytes.Equal(want, sides[1][i]) {
			return 0, fmt.Errorf("packet %d does not re-encode as %x", i+1, want)
		}
	}
	return len(sides[0]), nil
}

func readDatagrams(path string, read replay.Options) (all [][]byte, err error) {
	in, err := replay.Open([]string{path}, read)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for {
		rec, err := in.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		all = append(all, bytes.Clone(rec.Raw))
	}
}
