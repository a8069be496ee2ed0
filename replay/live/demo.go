package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/capture"
)

// IsDemo reports whether the recording is a demo, which has no client.
func (r *Recording) IsDemo() bool { return r.demo }

// addHandshake makes a demo into what a live client needs, if the recording is one. The client's lines that it
// adds are only cues. CHALLENGE names the oldest version that the client takes, since a demo has the oldest wire forms.
func (r *Recording) addHandshake() error {
	wire := handshake.NewWire(r.game)
	messages := func(b *delivered) []control.Message {
		if !b.IsControl() || b.From != capture.Server {
			return nil
		}
		return wire.Read(&b.Bunch, link.Place{}, &r.game.Server.Layout, nil).Messages
	}
	welcome := slices.IndexFunc(r.bunches, func(b *delivered) bool {
		return slices.ContainsFunc(messages(b), func(m control.Message) bool { return m.IsDemo() })
	})
	if r.demo = welcome >= 0 && r.Bunches(capture.Client) == 0; !r.demo {
		return nil
	}
	var all []*delivered
	var fault error
	add := func(from capture.Sender, said ...control.Message) {
		b := &delivered{Bunch: bunch.Bunch{Reliable: true}, Origin: r.bunches[welcome].Origin}
		b.From = from
		if _, err := wire.Write(&b.Bunch, said, nil, nil, &r.game.Server.Layout); err != nil {
			fault = err
		}
		all = append(all, b)
	}
	hello := control.Parse((&rules.Scope{Vars: r.game.Vars}).Expand(r.game.Hello))
	oldest, _ := hello.Int("MINVER")
	add(capture.Client, control.Parse("HELLO"))
	add(capture.Server, control.Parse(fmt.Sprintf("CHALLENGE VER=%d CHALLENGE=0 STATS=0", oldest)))
	add(capture.Client, control.Parse("NETSPEED"), control.Parse("LOGIN"))
	for _, b := range r.bunches[:welcome+1] {
		said := messages(b)
		for i := range said {
			if said[i].IsDemo() {
				said[i] = control.Parse(strings.NewReplacer(" CLIENTDEMO", "", " SERVERDEMO", "").Replace(said[i].Text))
			}
		}
		if said != nil {
			add(capture.Server, said...)
		}
	}
	add(capture.Client, control.Parse("JOIN"))
	r.bunches = append(all, r.bunches[welcome+1:]...)
	return fault
}
