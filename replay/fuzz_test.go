package replay_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

func readAll(data []byte, opts replay.Options) (all []*record.Record, err error) {
	opts.Stdin = bytes.NewReader(data)
	in, err := replay.Open([]string{"-"}, opts)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for {
		rec, err := in.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, rec.Clone())
	}
}

func toJSON(t *testing.T, records ...*record.Record) []byte {
	t.Helper()
	var out bytes.Buffer
	w := record.NewJSONWriter(&out)
	for _, rec := range records {
		start := out.Len()
		if err := w.Write(rec); err != nil || !json.Valid(out.Bytes()[start:]) {
			t.Fatalf("%v: %s", err, out.Bytes()[start:])
		}
	}
	return out.Bytes()
}

func load(t testing.TB, name string) *profile.Profile {
	t.Helper()
	p, err := profile.Open(name, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// FuzzRecords holds that whatever records encode to survives another round unchanged.
func FuzzRecords(f *testing.F) {
	goldens, _ := filepath.Glob("../corpus/*/golden.jsonl")
	for _, path := range goldens {
		data, _ := os.ReadFile(path)
		for i, line := range bytes.Split(data, []byte("\n")) {
			if i < 7 {
				f.Add(line)
			}
		}
	}
	f.Add([]byte("{\n \"id\": 1,\n \"items\": [{\"kind\":\"bunch\",\"channel\":0,\"messages\":[{\"text\":\"A \\u2603\"}]}]\n}"))
	f.Add([]byte(`{"id":1,"items":[{"kind":"bunch","channel":3,"open":true,"actor":{"class":"Pawn","rotation":[0,0,0],"fields":[{"name":"Fire","args":{"Mode":1}}]}}]}`))
	opts := replay.Options{Profile: load(f, "testdata/every-type.toml"), Format: capture.Records}
	f.Fuzz(func(t *testing.T, data []byte) {
		stored := opts
		stored.Stored = true
		asStored, _ := readAll(data, stored)
		toJSON(t, asStored...)
		if first, _ := readAll(data, opts); len(first) > 0 {
			roundTrip(t, opts.Profile, first)
		}
	})
}

func roundTrip(t *testing.T, p *profile.Profile, first []*record.Record) {
	t.Helper()
	text := toJSON(t, first...)
	second, err := readAll(text, replay.Options{Profile: p})
	if err != nil || len(second) != len(first) {
		t.Fatalf("%v, from:\n%s", err, text)
	}
	for i := range first {
		if !bytes.Equal(first[i].Raw, second[i].Raw) {
			t.Fatalf("%x came back as %x, through:\n%s", first[i].Raw, second[i].Raw, text)
		}
	}
}

// FuzzDatagrams holds that no datagram is lost through JSON, and that the spans
// cover each exactly once.
func FuzzDatagrams(f *testing.F) {
	for _, name := range []string{"published", "malformed", "controller"} {
		data, _ := os.ReadFile("../corpus/" + name + "/capture.hex")
		records, _ := readAll(data, replay.Options{})
		for i, rec := range records {
			f.Add(rec.Raw, records[(i+1)%len(records)].Raw, uint8(i))
		}
	}
	profiles := []*profile.Profile{load(f, "testdata/every-type.toml")}
	for _, name := range profile.Builtins() {
		profiles = append(profiles, load(f, name))
	}
	f.Fuzz(func(t *testing.T, a, b []byte, choice uint8) {
		p := profiles[int(choice&7)%len(profiles)]
		d := replay.Decoder{Game: &p.Game, Trace: true}
		var records []*record.Record
		for i, data := range [][]byte{a, b, a} {
			rec := new(record.Record)
			d.Decode(&capture.Datagram{Data: data, From: capture.Client + capture.Sender(i%2), Cut: choice>>(4+i)&1 != 0}, rec)
			covered := 0
			for _, s := range rec.Spans {
				if s.Bit != covered || s.Len < 1 {
					t.Fatalf("%x: after bit %d comes %+v", data, covered, s)
				}
				covered += s.Len
			}
			if covered != 8*len(data) {
				t.Fatalf("%x: the spans cover %d bits", data, covered)
			}
			records = append(records, rec)
		}
		roundTrip(t, p, records)
	})
}
