//go:build unix

package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const scripts = "cmd/furytool/internal/bench/"

var arenaFlags = []string{"--packages", arena + "/game", "--set", "level=Yard"}

// playBots runs scripted clients in another process, and returns the numbers of each line that they print after the word.
func (s *settings) playBots(address, script string, n int, stay time.Duration, word string) ([][]float64, error) {
	args := []string{"replay", "--to", address, "--script", scripts + script, "--clients", strconv.Itoa(n), "--stay", stay.String()}
	out, err := exec.Command(s.tool, append(args, arenaFlags...)...).Output()
	var rows [][]float64
	for line := range strings.Lines(string(out)) {
		if _, numbers, found := strings.Cut(line, ": "+word+" "); found {
			var row []float64
			for number := range strings.FieldsSeq(numbers) {
				x, _ := strconv.ParseFloat(number, 64) // the script printed it
				row = append(row, x)
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}

// loadWorld has many bots walk about on a server that gives each a view.
func (s *settings) loadWorld(string) error {
	server, err := s.listen(nil, append([]string{"serve", "--script", scripts + "field.star"}, arenaFlags...)...)
	if err != nil {
		return err
	}
	rows, err := s.playBots(server.address, "walker.star", s.bots, s.stay, "moves")
	if err = errors.Join(err, server.stop()); err != nil {
		return err
	}
	var sent, seen float64
	var waits []float64
	for _, row := range rows {
		sent, seen, waits = sent+row[0], seen+row[1], append(waits, row[2:]...)
	}
	if len(waits) == 0 {
		return errors.New("no move was answered")
	}
	slices.Sort(waits)
	prompt, _ := slices.BinarySearch(waits, 0.050)
	busy := server.ProcessState.UserTime() + server.ProcessState.SystemTime()
	fmt.Printf("%d bots for %v, with %.1f others in view on average: the server took %.2f of a core and %.0f MiB\n",
		s.bots, s.stay, seen/float64(len(rows)), busy.Seconds()/s.stay.Seconds(), peakMiB(server.ProcessState))
	fmt.Printf("of %.0f moves, %.2f%% were answered within 50 ms; median %.0f ms, 99th percentile %.0f ms\n",
		sent, 100*float64(prompt)/sent, 1000*waits[len(waits)/2], 1000*waits[len(waits)*99/100])
	return nil
}
