package host_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/host"
)

const (
	mapID    = "00000001000000020000000300000004"
	secretID = "00000005000000060000000700000008"
)

// downloadLab has a client that has been welcomed, and may have one of the two announced packages.
func downloadLab(t *testing.T, file []byte) (*lab, *player) {
	g := gameWith(t, "[[client_rule]]", `on = "WELCOME"`)
	g.Announce = func() []string { return []string{"USES PKG=Map GUID=" + mapID, "USES PKG=Secret GUID=" + secretID} }
	g.Download = func(use actor.Use) (*transfer.File, error) {
		if use.ID == secretID {
			return nil, errors.New("the file does not allow it")
		}
		return &transfer.File{Name: "Map.unr", Size: int64(len(file)), Body: io.NopCloser(bytes.NewReader(file))}, nil
	}
	l := newLab(t, g)
	p := l.connect(g, handshake.Options{})
	l.settle()
	return l, p
}

func (l *lab) request(p *player, channel int, words string) {
	l.t.Helper()
	l.send(p.session, fmt.Sprintf(`{channel = %d, open = true, reliable = true, type = "file", data = "%s"}`, channel, words))
}

const mapRequest = "01000000020000000300000004000000"

func TestADownloadKeepsToTheRateUnderLoss(t *testing.T) {
	file := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	l, p := downloadLab(t, file)
	sent := 0
	l.chaos, l.drop = 0.2, func(_ *player, datagram []byte) bool { sent += len(datagram); return false }
	l.request(p, 1, mapRequest)
	l.run(8 * time.Second)
	if sent > 8*20_000+1024 || sent < 6*20_000 { // its NETSPEED is 20000
		t.Errorf("%d bytes in 8 s", sent)
	}
	l.run(20 * time.Second)
	if !bytes.Equal(p.file, file) {
		t.Errorf("%d bytes came", len(p.file))
	}
	l.wantEvent("sent Map.unr")
	l.spawn("a", host.Spawn{})
	l.send(p.session, "JOIN")
	l.run(10 * time.Second)
	l.want(p.has()+" "+p.of("open"), "a open 1")
}

func TestOtherRequestsAreRefused(t *testing.T) {
	for want, c := range map[string]struct{ first, request string }{
		"the file does not allow it":   {request: "05000000060000000700000008000000"},
		"was announced to this client": {first: "USES PKG=Map GUID=00000009000000020000000300000004", request: "09000000020000000300000004000000"},
		"no package with the id":       {first: "SKIP GUID=" + mapID, request: mapRequest},
		"are not a package's id":       {request: hex.EncodeToString([]byte("../passwd"))},
		"the client has joined":        {first: "JOIN", request: mapRequest},
	} {
		l, p := downloadLab(t, []byte("the map"))
		l.send(p.session, cmp.Or(c.first, "NOTHING"))
		l.request(p, 1, c.request)
		l.settle()
		l.wantEvent(want)
		l.want(string(p.file), "")
	}
}

func TestADownloadMayBeCutShort(t *testing.T) {
	for want, then := range map[string]string{
		"the client gave it up":        `{channel = 1, close = true, reliable = true, type = "file"}`,
		"the client joined without it": "JOIN",
		"the connection ended":         "FAILURE",
		"Map.unr is still being sent":  `{channel = 2, open = true, reliable = true, type = "file", data = "` + mapRequest + `"}`,
	} {
		l, p := downloadLab(t, make([]byte, 1<<20))
		l.request(p, 1, mapRequest)
		l.run(time.Second)
		l.send(p.session, then)
		l.settle()
		l.wantEvent(want)
	}
}
