//go:build unix

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// timeInstall times a short decode with the made-up game's own folder, and with a large one.
func (s *settings) timeInstall(dir string) error {
	small := &command{args: []string{s.tool, "decode", "--strict", arena + "/capture.pcap", "--packages", arena + "/game"}}
	large := &command{args: []string{s.tool, "decode", "--strict", arena + "/capture.pcap", "--packages", dir}}
	if err := writeInstall(dir); err != nil {
		return err
	}
	if err := inTurns(s.runs, small, large); err != nil {
		return err
	}
	fmt.Printf("10,000 classes and 20 GB of content add %.2f s to a short decode, which takes %.0f MiB\n", large.seconds()-small.seconds(), large.peak)
	return nil
}

// writeInstall writes the made-up game, with 10,000 classes in a package that its match uses, and copies of its map that are grown by holes.
func writeInstall(dir string) error {
	const copies, maps, mapSize = 2500, 3000, 20e9 / 3000
	script, scriptErr := os.ReadFile(arena + "/game/System/Arena.u")
	level, levelErr := os.ReadFile(arena + "/game/Maps/Yard.fmap")
	err := errors.Join(scriptErr, levelErr, os.CopyFS(dir, os.DirFS(arena+"/game")))
	if err == nil {
		err = os.WriteFile(dir+"/System/Arena.u", multiplyExports(script, copies), 0o600)
	}
	for i := 0; err == nil && i < maps; i++ {
		path := filepath.Join(dir, fmt.Sprintf("Content%d.upk", i))
		err = errors.Join(os.WriteFile(path, level, 0o600), os.Truncate(path, int64(math.Ceil(mapSize))))
	}
	return err
}

// multiplyExports gives a package of Fury's build a new table of exports, with each
// entry that many times. A copy shares its original's body and, with no outer, has a numbered name.
func multiplyExports(file []byte, copies int) []byte {
	// Offsets in an entry. Its four references are the class, the super, the outer and the archetype.
	const outer, nameNumber, components = 8, 16, 40
	const componentSize, idSize = 12, 20
	references := []int{0, 4, outer, 20}
	get := func(b []byte, at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
	put := func(b []byte, at, n int) { binary.LittleEndian.PutUint32(b[at:], uint32(n)) }

	table := 28 + get(file, 12) // in the summary, past the folder's name, the flags and the table of names
	count := get(file, table)
	out := slices.Clone(file)
	put(out, table, count*copies)
	put(out, table+4, len(file))
	for turn := range copies {
		rest := file[get(file, table+4):]
		for range count {
			generations := components + 4 + componentSize*get(rest, components) + 4
			size := generations + 4 + 4*get(rest, generations) + idSize
			out = append(out, rest[:size]...)
			rest = rest[size:]
			entry := out[len(out)-size:]
			if get(entry, outer) == 0 {
				put(entry, nameNumber, get(entry, nameNumber)+turn)
			}
			for _, at := range references {
				if get(entry, at) > 0 {
					put(entry, at, get(entry, at)+turn*count)
				}
			}
		}
	}
	return out
}
