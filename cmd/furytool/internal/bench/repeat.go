//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/furytool/furytool/replay/capture"
)

const (
	match = "corpus/match" // captured from a real engine
	arena = "corpus/arena" // made up
)

var serverAddress = netip.MustParseAddrPort("192.0.2.1:7777")

// repeat writes copies of a capture, each with its clients at another address. They start evenly, so that atOnce overlap.
func repeat(from, to string, copies, atOnce int) error {
	original, err := readCapture(from)
	if err != nil {
		return err
	}
	start := original[0].Time
	gap := original[len(original)-1].Time.Sub(start)/time.Duration(atOnce) + 1
	// The packets of all copies that fall within one gap come in the same order as in any other gap.
	slices.SortStableFunc(original, func(a, b capture.Datagram) int { return int(a.Time.Sub(start)%gap - b.Time.Sub(start)%gap) })
	return writeCapture(to, func(yield func(capture.Datagram) bool) {
		for turn := range copies + atOnce {
			for _, d := range original {
				n := turn - int(d.Time.Sub(start)/gap)
				d.Time, d.Src, d.Dst = d.Time.Add(time.Duration(n)*gap), moved(d.Src, n), moved(d.Dst, n)
				if n >= 0 && n < copies && !yield(d) {
					return
				}
			}
		}
	})
}

// moved returns the address that an end has in copy n.
func moved(a netip.AddrPort, n int) netip.AddrPort {
	if a.Port() == serverAddress.Port() {
		return serverAddress
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}), a.Port())
}

func readCapture(path string) ([]capture.Datagram, error) {
	in, err := capture.Open(path, capture.Options{})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var all []capture.Datagram
	for {
		var d capture.Datagram
		err := in.Next(&d)
		if errors.Is(err, io.EOF) && all != nil {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		all = append(all, capture.Datagram{Data: bytes.Clone(d.Data), Time: d.Time, Src: d.Src, Dst: d.Dst})
	}
}

func writeCapture(path string, datagrams iter.Seq[capture.Datagram]) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(f)
	w, err := capture.NewFrameWriter(buffered, capture.Pcap)
	for d := range datagrams {
		if err != nil {
			break
		}
		err = w.Write(&d)
	}
	return errors.Join(err, buffered.Flush(), f.Close())
}
