//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/profile"
)

const (
	loadLimit = time.Minute
	hold      = 2 * time.Second // that all clients stay, once all have joined
)

// loadJoins starts a server on loopback, and takes many clients to JOIN at once.
func (s *settings) loadJoins(string) error {
	n := s.clients
	p, err := profile.Open("fury", profile.Options{})
	if err != nil {
		return err
	}
	var log strings.Builder
	server, err := s.listen(&log, "serve", "--max-clients", fmt.Sprint(n))
	if err != nil {
		return err
	}

	ctx, leave := context.WithTimeout(context.Background(), loadLimit)
	defer leave()
	var joined, gone sync.WaitGroup
	replies, errs := make([][]time.Duration, n), make([]error, n)
	start := time.Now()
	for i := range n {
		joined.Add(1)
		gone.Go(func() {
			done := sync.OnceFunc(joined.Done)
			defer done()
			replies[i], errs[i] = playClient(ctx, &p.Game, server.address, done)
		})
	}
	joined.Wait()
	took := time.Since(start)
	time.AfterFunc(hold, leave)
	gone.Wait()
	if err = errors.Join(server.stop(), errors.Join(errs...)); err != nil {
		return err
	}
	all := slices.Sorted(slices.Values(slices.Concat(replies...)))
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	fmt.Printf("%d clients at once, all joined after %v; the server says: %s\n", n, took.Round(time.Millisecond), lines[len(lines)-1])
	fmt.Printf("reply time over %d replies: median %v, 99th percentile %v; server peak %.0f MiB\n",
		len(all), all[len(all)/2].Round(time.Microsecond), all[len(all)*99/100].Round(time.Microsecond), peakMiB(server.ProcessState))
	return nil
}

// playClient returns how long CHALLENGE and WELCOME took to come, from the first
// sending of the line that each answers.
func playClient(ctx context.Context, g *handshake.Game, address string, joined func()) (replies []time.Duration, err error) {
	conn, err := net.Dial("udp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	asked, buf := time.Now(), make([]byte, g.Server.Layout.MaxPacket)
	timeReplies := func(now time.Time, e *handshake.Event) {
		if e.Kind == handshake.Heard {
			replies, asked = append(replies, now.Sub(asked)), now
		}
	}
	s, err := handshake.NewClient(g, asked, handshake.Options{Handler: handshake.HandlerFunc(timeReplies)})
	for err == nil && ctx.Err() == nil && !s.Done() {
		for out, ok := s.AppendNext(nil, time.Now()); ok && err == nil; out, ok = s.AppendNext(nil, time.Now()) {
			_, err = conn.Write(out)
		}
		if s.Stage() == control.StageJoin && s.Settled() {
			joined()
		}
		err = errors.Join(err, conn.SetReadDeadline(s.Deadline()))
		if size, readErr := conn.Read(buf); readErr == nil {
			err = errors.Join(err, s.Receive(time.Now(), buf[:size]))
		} else if !errors.Is(readErr, os.ErrDeadlineExceeded) {
			err = readErr
		}
	}
	if err == nil && s.Stage() != control.StageJoin {
		err = fmt.Errorf("a client got only as far as %v", s.Stage())
	}
	return replies, err
}
