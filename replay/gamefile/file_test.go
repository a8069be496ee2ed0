package gamefile_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay/gamefile"
)

const tag = "\xc1\x83\x2a\x9e"

var names = []string{"None", "Core", "Class", "Enum", "Rock", "Moods", "Label", "Sizes", "bHot", "Next", "Where", "Vector"}

func name(text string) byte { return byte(slices.Index(names, text)) }

func words(values ...int) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, uint32(v))
	}
	return b
}

// compact spells a number below 8192 in two bytes.
func compact(n int) []byte { return []byte{0x40 | byte(n&0x3f), byte(n >> 6)} }

// sample builds a package of engine 1 as docs/packages.md describes it. It has an object with a value of each shape, and an enum.
func sample(version int) []byte {
	const summarySize = 64
	rock := slices.Concat(
		[]byte{name("Label"), 0x5d, 4, 3, 'h', 'i', 0},
		[]byte{name("Sizes"), 0xa2, 0x81, 0x2c}, words(7),
		[]byte{name("bHot"), 0xd3, 0},
		[]byte{name("Next"), 0x05, 2},
		[]byte{name("Moods"), 0x06, name("Rock")},
		[]byte{name("Where"), 0x3a, name("Vector")}, words(1, 2, 3),
		[]byte{name("None")},
	)
	moods := []byte{name("None"), 0, 0, 2, name("bHot"), name("Rock")}
	var nameTable []byte
	for _, text := range names {
		if version >= 64 {
			nameTable = append(nameTable, byte(len(text)+1))
		}
		nameTable = slices.Concat(nameTable, []byte(text+"\x00"), words(0))
	}
	imports := slices.Concat([]byte{name("Core"), name("Class")}, words(0), []byte{name("Enum")})
	exports := slices.Concat(
		[]byte{0x81, 0}, words(0), []byte{name("Rock")}, words(0), compact(len(rock)), compact(summarySize),
		[]byte{0x81, 0}, words(1), []byte{name("Moods")}, words(0), compact(len(moods)), compact(summarySize+len(rock)),
	)
	namesAt := summarySize + len(rock) + len(moods)
	summary := slices.Concat([]byte(tag), words(version, 4, len(names), namesAt, 2, namesAt+len(nameTable)+len(imports), 1, namesAt+len(nameTable)))
	if version < 68 {
		summary = append(summary, words(1, 44, 1, 2, 3, 4, 0)...)
	} else {
		summary = append(summary, words(1, 2, 3, 4, 1, 2, len(names))...)
	}
	return slices.Concat(summary, rock, moods, nameTable, imports, exports)
}

func tablesOf(data []byte) (*gamefile.Tables, error) {
	f, err := gamefile.New(bytes.NewReader(data), int64(len(data)), "Sample.u")
	if err != nil {
		return nil, err
	}
	return f.Tables()
}

// packed stores data as one block of zlib.
func packed(data []byte) []byte {
	var block bytes.Buffer
	w := zlib.NewWriter(&block)
	_, _ = w.Write(data)
	_ = w.Close()
	return slices.Concat([]byte(tag), words(0x20000, block.Len(), len(data), block.Len(), len(data)), block.Bytes())
}

func TestStoredValues(t *testing.T) {
	for kind, data := range map[string][]byte{
		"plain": sample(69), "with a heritage": sample(65), "compressed": packed(sample(69)),
		"with bare names": sample(61), "of Killing Floor": append([]byte{0xc2}, sample(69)[1:]...),
	} {
		tables := must(tablesOf(data))(t)
		tags := must(tables.Tags(1))(t)
		label, _ := tables.AsString(&tags[0])
		next, _ := tables.AsRef(&tags[3])
		mood, _ := tables.AsName(&tags[4])
		_, isName := tables.AsName(&tags[5])
		_, hasTags := tables.AsTags(&tags[0])
		got := fmt.Sprintln(tables.File.ID, tables.File.ServerOnly(), label, tags[1].Index, hex.EncodeToString(tables.Bytes(&tags[1])), tags[2].Bool,
			tables.Path(next), mood, tags[5].Struct, isName, hasTags, must(tables.Enum(next))(t))
		if want := "00000001000000020000000300000004 true hi 300 07000000 true Sample.Rock.Moods Rock Vector false false [bHot Rock]\n"; got != want {
			t.Errorf("%s: %s", kind, got)
		}
	}
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	patched := func(data []byte, at int, with ...byte) []byte {
		copy(data[(at+len(data))%len(data):], with)
		return data
	}
	for want, data := range map[string][]byte{
		"offset 0: it does not start as a package":     []byte("MZ, and the rest of a program"),
		"offset 0: it is a big-endian package":         patched(sample(69), 0, 0x9e, 0x2a, 0x83, 0xc1),
		"it is a compressed download":                  append(words(1234), "Sample.u"...),
		"compressed download, and not":                 append(words(3, 100), 0x78, 0xda, 0),
		"it is an installer":                           append([]byte("[Setup]"), words(0x9fe3c5a3, 0, 0, 0, 0)...),
		"generation 2 has 1 objects, fewer than the 2": patched(patched(sample(69), 52, 2), 64, words(1, 1)...),
		"offset 4: version 9 is unknown":               sample(9),
		"offset 12: the file is cut or corrupt":        sample(69)[:120],
		"it claims -1 entries":                         patched(sample(69), 12, words(-1)...),
		"name 60 is not among its 12":                  patched(sample(69), -9, 60),
		"reference 9 is not among":                     patched(sample(69), -13, 9),
		"the outers of Moods go in a circle":           patched(sample(69), -13, 2),
		"Moods, of 6 bytes at offset":                  patched(sample(69), -1, 0x7f),
		"does not unpack":                              patched(packed(sample(69)), 30, 0xff, 0xff, 0xff),
		"block 1 of the chunk":                         packed(sample(69))[:40],
		"what it unpacks to is not a package":          packed([]byte("some other kind of file")),
	} {
		if _, err := tablesOf(data); err == nil || !strings.HasPrefix(err.Error(), "Sample.u: offset ") || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
	if _, err := tablesOf([]byte("plain text")); !errors.Is(err, gamefile.ErrNotPackage) {
		t.Error(err)
	}
}

func TestEveryCutIsFound(t *testing.T) {
	data := sample(69)
	for n := range len(data) {
		if _, err := tablesOf(data[:n]); err == nil {
			t.Errorf("the first %d of %d bytes pass for a package", n, len(data))
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample(69))
	f.Add(packed(sample(65)))
	f.Fuzz(func(t *testing.T, data []byte) {
		tables, err := tablesOf(data)
		if err != nil {
			return
		}
		for i := range tables.Exports {
			r := gamefile.Ref(i + 1)
			if !strings.HasSuffix(tables.Path(r), tables.Name(r)) {
				t.Errorf("the path of %q is %q", tables.Name(r), tables.Path(r))
			}
			_, _ = tables.Tags(r)
			_, _ = tables.Class(r)
			_, _ = tables.Property(r)
			_, _ = tables.Function(r)
		}
	})
}
