//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
)

const arena = "corpus/arena"

// namedPlay has the made-up match's handshake, a controller on channel 1 and pawns on the others. Its payloads are drawn from that match's.
func namedPlay() (*play, error) {
	in, err := replay.Open([]string{arena + "/capture.pcap"}, replay.Options{Packages: []string{arena + "/game"}})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var (
		game  play
		opens = map[string]bunch.Bunch{}
		pools [2][]bunch.Bunch
	)
	r, err := in.Next()
	for ; err == nil; r, err = in.Next() {
		for _, it := range r.Clone().Items {
			switch {
			case it.IsAck || it.Resend || it.Close:
			case it.IsControl():
				game.start = append(game.start, turn{int(r.Sender()), it.Bunch})
			case it.Body == nil:
			case it.Open:
				opens[it.Class.Name] = withoutFields(&it)
			case refersToAnActor(it.Body):
			case it.Class.Name == [2]string{"ArenaController", "ArenaPawn"}[r.Sender()]:
				pools[r.Sender()] = append(pools[r.Sender()], it.Bunch)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	for channel := 1; channel <= actorsEach; channel++ {
		open := opens["ArenaPawn"]
		if channel == 1 {
			open = opens["ArenaController"]
		}
		open.Channel = channel
		game.start = append(game.start, turn{1, open})
	}
	game.next = func(dice *rand.Rand, side int) bunch.Bunch {
		b := pools[side][dice.IntN(len(pools[side]))]
		b.Channel = 1 + side*(1+dice.IntN(actorsEach-1))
		return b
	}
	return &game, nil
}

// refersToAnActor reports whether a payload's fields name a channel that the new capture does not open.
func refersToAnActor(body *actor.Body) (found bool) {
	for i := range body.Changes {
		body.Changes[i].Value.References(func(ref *actor.Value) {
			channel, _ := ref.Actor()
			found = found || channel > actorsEach
		})
	}
	return found
}

// withoutFields returns an open that only spawns its actor.
func withoutFields(it *record.Item) bunch.Bunch {
	open := it.Bunch
	for _, change := range it.Body.Changes {
		open.Bits -= change.Bits
	}
	return open
}

// checkNamed fails unless each actor bunch of a capture is read to its end by name.
func checkNamed(path string) error {
	in, err := replay.Open([]string{path}, replay.Options{Packages: []string{arena + "/game"}})
	if err != nil {
		return err
	}
	defer in.Close()
	r, err := in.Next()
	for ; err == nil; r, err = in.Next() {
		for _, it := range r.Items {
			if !it.IsAck && !it.IsControl() && (it.Body == nil || it.UnreadBits > 0) {
				return fmt.Errorf("packet %d has a bunch that is not read by name: %s", r.N, it.Note)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
