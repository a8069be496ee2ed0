package replay

import (
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
)

// helloSearch is how many datagrams of a file are searched for a connection's first. It is our choice.
const helloSearch = 2000

// chooseProfile takes another built-in than the one loaded, if only that reads the first HELLO, or a demo's first message.
// A stream has only its first datagram looked at, since the next may be long in coming.
func (r *Reader) chooseProfile() error {
	if r.in.json != nil || r.profile.Packages != nil && !r.profile.Packages.MayBeAnyGame() {
		return nil
	}
	limit := helloSearch
	if r.in.isStream {
		limit = 1
	}
	ports := r.opts.ports()
	for d := range r.in.peek(limit) {
		onPort := len(ports) == 0 || d.Frame == 0 || d.Stamp.Valid || slices.Contains(ports, int(d.Src.Port())) || slices.Contains(ports, int(d.Dst.Port()))
		if !onPort || d.From == capture.Server && !d.Stamp.Valid || d.Cut {
			continue
		}
		if fitOf(&r.profile.Game, d.Data, true) == whole {
			return nil
		}
		name, sure := bestBuiltin(d.Data, true)
		if !sure {
			continue
		}
		if err := r.load(name); err != nil {
			return err
		}
		r.profile.Reason = "it reads the first message of a connection"
		return nil
	}
	return nil
}

// Suggest returns the name of a built-in profile that reads a client's datagram and
// the control messages in it, where g does not. It returns "" if there is none.
func Suggest(g *handshake.Game, datagram []byte) string {
	if datagram == nil || fitOf(g, datagram, false) != unreadable {
		return ""
	}
	name, _ := bestBuiltin(datagram, false)
	return name
}

// bestBuiltin returns the built-in profile that reads a datagram best, or "". It is sure if no other reads it as well.
func bestBuiltin(datagram []byte, opening bool) (name string, sure bool) {
	best := unreadable
	for _, p := range profile.Defaults() {
		switch fit := fitOf(&p.Game, datagram, opening); {
		case fit > best:
			best, name, sure = fit, p.Name, true
		case fit == best:
			sure = false
		}
	}
	return name, sure
}

// fit is how well a game reads the control messages of a client's datagram.
type fit uint8

const (
	unreadable fit = iota
	partly         // as far as the game's profile claims to
	whole
)

// fitOf reads a client's datagram. With opening, it must be one that opens a connection.
func fitOf(g *handshake.Game, datagram []byte, opening bool) fit {
	var p bunch.Packet
	if p.Decode(datagram, &g.Client.Layout) != nil || opening && !p.OpensConnection() {
		return unreadable
	}
	wire, found, result := handshake.NewWire(g), false, whole
	for i := range p.Items {
		b := &p.Items[i].Bunch
		if p.Items[i].IsAck || !b.IsControl() || !b.Reliable || b.Channel != 0 {
			continue
		}
		content := wire.Read(b, link.Place{}, &g.Client.Layout, nil)
		if content.Err != nil {
			result = partly
			if len(content.Messages) == 0 || !slices.ContainsFunc(g.Codec.Tables, func(t control.Table) bool { return t.Partial && content.Messages[0].Is(t.Name) }) {
				return unreadable
			}
		}
		found = found || len(content.Messages) > 0 && content.Messages[0].Name != ""
	}
	if !found {
		return unreadable
	}
	return result
}
