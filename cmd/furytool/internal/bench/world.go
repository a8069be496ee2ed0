//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// walker moves 20 times a second, and prints how long each move took to be answered, and whom it sees.
const walker = `
def on_ClientRestart(client, pc, args):
    world.every(0.05, lambda: pc.ServerMove(TimeStamp = world.time, Where = (300 * math.cos(world.time), 300 * math.sin(world.time), client.id)))

def on_ClientAckGoodMove(client, pc, args):
    client.state.setdefault("waits", []).append(world.time - args.TimeStamp)
    client.state["pawns"] = max(client.state.get("pawns", 0), len(world.actors("Pawn")) if len(client.state["waits"]) % 20 == 0 else 0)

def on_leave(client):
    print("waits", client.state["pawns"], *client.state["waits"])
`

// loadWorld runs the example's server on loopback, with n bots in another process.
func loadWorld(tool string, n int) error {
	const stay = 10 * time.Second
	if n == 0 {
		return nil
	}
	game := []string{"--packages", arena + "/game", "--set", "level=Yard"}
	server := measured(tool, append([]string{"serve", "--listen", "127.0.0.1:0", "--script", "docs/examples/server.star"}, game...)...)
	stderr, err := server.StderrPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		return err
	}
	ready, _ := bufio.NewReader(stderr).ReadString('\n') // if it fails, so will the bots
	address := strings.TrimSpace(strings.TrimPrefix(ready, "listening on "))
	bots := exec.Command(tool, append([]string{"replay", "--to", address, "--script", "/dev/stdin", "--clients", strconv.Itoa(n), "--stay", stay.String()}, game...)...)
	bots.Stdin = strings.NewReader(walker)
	out, err := bots.Output()
	if err = errors.Join(err, server.Process.Signal(os.Interrupt), drain(stderr), server.Wait()); err != nil {
		return err
	}
	var waits []float64
	fewest := n
	for line := range strings.Lines(string(out)) {
		_, numbers, found := strings.Cut(line, ": waits ")
		for i, number := range strings.Fields(numbers) {
			x, _ := strconv.ParseFloat(number, 64) // the script printed it
			if found && i == 0 {
				fewest = min(fewest, int(x))
			} else {
				waits = append(waits, x)
			}
		}
	}
	slices.Sort(waits)
	busy := server.ProcessState.UserTime() + server.ProcessState.SystemTime()
	fmt.Printf("\n%d bots for %v, each of which saw at least %d pawns: the server took %.2f of a core and %.0f MiB\n",
		n, stay, fewest, busy.Seconds()/stay.Seconds(), peakMiB(server.ProcessState))
	fmt.Printf("%d moves were answered: median %.0f ms, 99th percentile %.0f ms\n", len(waits), 1000*waits[len(waits)/2], 1000*waits[len(waits)*99/100])
	return nil
}
