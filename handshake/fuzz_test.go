package handshake_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/profile"
)

// FuzzSession gives a server any run of datagrams. Whatever it answers must be well-formed.
func FuzzSession(f *testing.F) {
	p, err := profile.Open("fury", profile.Options{})
	if err != nil {
		f.Fatal(err)
	}
	now := time.Unix(1, 0)
	client, _ := handshake.NewClient(&p.Game, now, handshake.Options{})
	hello, _ := client.AppendNext(nil, now)
	f.Add(append(hello, "\n\n\x01\x40\x00\x20"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		at := now
		s := handshake.NewServer(&p.Game, at, handshake.Options{})
		for datagram := range bytes.SplitSeq(data, []byte("\n\n")) {
			at = at.Add(300 * time.Millisecond)
			_ = s.Receive(at, datagram)
			for out, ok := s.AppendNext(nil, at); ok; out, ok = s.AppendNext(nil, at) {
				if err := new(bunch.Packet).Decode(out, s.Layout()); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
