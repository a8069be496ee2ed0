//go:build unix

package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// tally is what the bots of a soak have found.
type tally struct {
	sync.Mutex
	departures, badWaves int
	sums, unequal        int
}

func (t *tally) add(bots int, rows [][]float64, err error) {
	t.Lock()
	defer t.Unlock()
	t.departures += bots
	if err != nil { // at this loss, a handshake now and then times out
		t.badWaves++
	}
	for _, row := range rows {
		t.sums++
		t.unequal += 1 - int(row[0])
	}
}

// soakServer has bots come and go through a relay that loses packets. It fails if a
// bot's world differs from the server's, or if the server's memory grows.
func (s *settings) soakServer(string) error {
	const loss, bots, samples, slack = "0.3", 10, 10, 1.15
	server, err := s.listen(nil, append([]string{"serve", "--script", scripts + "tides.star"}, arenaFlags...)...)
	if err != nil {
		return err
	}
	relay, err := s.listen(nil, "relay", "--to", server.address, "--loss", loss, "--delay", "20ms")
	if err != nil {
		return errors.Join(err, server.stop())
	}
	var (
		found   tally
		playing sync.WaitGroup
		memory  []float64
		end     = time.Now().Add(s.soak)
	)
	for _, stay := range []time.Duration{time.Second, 2 * time.Second, 25 * time.Second} {
		playing.Go(func() {
			for time.Now().Before(end) {
				rows, err := s.playBots(relay.address, "witness.star", bots, stay, "equal")
				found.add(bots, rows, err)
			}
		})
	}
	for range samples {
		time.Sleep(s.soak / samples)
		mib, sampleErr := server.residentMiB()
		memory, err = append(memory, mib), errors.Join(err, sampleErr)
	}
	playing.Wait()
	if err = errors.Join(err, relay.stop(), server.stop()); err != nil {
		return err
	}
	fmt.Printf("%v at a loss of %s: %d bots came and went, and %d waves of %d had one that timed out\n", s.soak, loss, found.departures, found.badWaves, bots)
	fmt.Printf("%d of %d replicas equalled the world; the server's MiB, at even steps: %.0f\n", found.sums-found.unequal, found.sums, memory)
	switch {
	case found.sums == 0 || found.unequal > 0:
		return errors.New("the replicas are not shown to be equal")
	case slices.Max(memory[samples/2:]) > slack*slices.Max(memory[:samples/2]):
		return errors.New("the server's memory grows")
	}
	return nil
}
