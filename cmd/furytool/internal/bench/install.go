//go:build unix

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// timeInstall times a short decode with a large install folder. That is the made-up game, with copies
// of its own package of four classes, and copies of its map that are grown by holes.
func (s *session) timeInstall(dir string) error {
	const scripts, maps, mapSize = 2500, 3000, 20e9 / 3000
	script, scriptErr := os.ReadFile(arena + "/game/System/Arena.u")
	level, levelErr := os.ReadFile(arena + "/game/Maps/Yard.fmap")
	err := errors.Join(scriptErr, levelErr, os.CopyFS(dir, os.DirFS(arena+"/game")))
	for i := 0; err == nil && i < scripts; i++ {
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("Mod%d.u", i)), script, 0o600)
	}
	for i := 0; err == nil && i < maps; i++ {
		path := filepath.Join(dir, fmt.Sprintf("Content%d.upk", i))
		err = errors.Join(os.WriteFile(path, level, 0o600), os.Truncate(path, int64(math.Ceil(mapSize))))
	}
	decode := &command{args: []string{s.tool, "decode", arena + "/capture.pcap", "--packages", dir}}
	if err == nil {
		err = s.inTurns([]*command{decode})
	}
	if err == nil {
		fmt.Printf("\ndecode of 1,000 packets, with 10,000 classes and 20 GB of content: %.2f s and %.0f MiB\n", decode.seconds(), decode.peak)
	}
	return err
}
