package replay_test

import (
	"slices"
	"testing"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

func TestAnEndedConnectionIsLetGoButKeepsItsNumber(t *testing.T) {
	d := replay.Decoder{Game: &load(t, "fury").Game}
	var retired []int
	decode := func(in capture.Datagram) int {
		var rec record.Record
		d.Decode(&in, &rec)
		retired = append(retired, rec.Retired...)
		return rec.Conn
	}
	for port := range uint16(3) {
		decode(sent(0, 1+port, 7777, 0, line(1, "HELLO")))
	}
	decode(sent(1, 1, 7777, 1, line(2, ""))) // the first closes, the second falls silent and the third plays on
	for n := 1; n < 1000; n++ {
		if decode(sent(100*n, 3, 7777, n)); n == 90 && len(retired) > 0 {
			t.Fatal("let go after 9 s")
		}
	}
	late, woken, anew := decode(sent(100_000, 7777, 1, 0)), decode(sent(100_001, 2, 7777, 1)), decode(sent(100_002, 1, 7777, 0, line(1, "HELLO")))
	if got := slices.Concat(retired, []int{late, woken, anew}); !slices.Equal(got, []int{1, 1, 2, 4}) {
		t.Error(got)
	}
}

func TestOnlyTheLatestSilentConnectionsAreKept(t *testing.T) {
	d := replay.Decoder{Game: &load(t, "fury").Game}
	var retired []int
	for n := range 600 {
		in := sent(1000*n, 1000, 7777, n)
		if n < 66 {
			in = sent(n, uint16(1+n), 7777, 0, line(1, "HELLO"))
		}
		var rec record.Record
		d.Decode(&in, &rec)
		retired = append(retired, rec.Retired...)
	}
	if !slices.Equal(retired, []int{1, 2}) {
		t.Error(retired)
	}
}

func TestAKeepAliveBeforeALostHelloIsTheClients(t *testing.T) {
	d := replay.Decoder{Game: &load(t, "fury").Game}
	var rec record.Record
	for _, in := range []capture.Datagram{sent(0, 7777, 9000, 1), sent(800, 7777, 9000, 2, line(1, "HELLO"))} {
		d.Decode(&in, &rec)
	}
	if !rec.Turned || rec.From != capture.Client || rec.Conn != 1 {
		t.Errorf("turned: %v, from %v, on connection %d", rec.Turned, rec.From, rec.Conn)
	}
}

func TestOnlyTheLatestEndedConnectionsKeepTheirNumbers(t *testing.T) {
	const conns = 3000
	d := replay.Decoder{Game: &load(t, "fury").Game}
	var rec record.Record
	decode := func(in capture.Datagram) int {
		d.Decode(&in, &rec)
		return rec.Conn
	}
	for n := 1; n <= conns; n++ {
		decode(sent(1000*n, uint16(n), 7777, 0, line(1, "HELLO")))
		decode(sent(1000*n, uint16(n), 7777, 1, line(2, "")))
	}
	recent, first := decode(sent(1000*conns, 7777, conns-500, 0)), decode(sent(1000*conns, 7777, 1, 0))
	if recent != conns-500 || first != conns+1 {
		t.Error(recent, first)
	}
}

func TestOnlyAServersRefusalEndsAConnectionOutOfTurn(t *testing.T) {
	for text, want := range map[string]bool{"FAILURE full": true, "WELCOME LEVEL=x": false} {
		d := replay.Decoder{Game: &load(t, "fury").Game}
		var rec record.Record
		for _, in := range []capture.Datagram{sent(0, 1, 7777, 0, line(1, "HELLO")), sent(1, 7777, 1, 0, line(1, "CHALLENGE")), sent(2, 7777, 1, 2, line(3, text))} {
			d.Decode(&in, &rec)
		}
		if rec.Over != want {
			t.Errorf("after %s, it is over: %v", text, rec.Over)
		}
	}
}
