package report

import (
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// conn is a connection that has packets or actors on the page.
type conn struct {
	Number int       `json:"number"`
	Ends   [2]string `json:"ends"`
	Stage  string    `json:"stage"`
	Player string    `json:"player,omitempty"`
	Path   string    `json:"path,omitempty"` // the argument in which its client says where it is
	Rungs  []rung    `json:"rungs"`
	Chat   []*saying `json:"chat,omitempty"`
}

// rung is a row of the ladder: one packet, or a fold that starts with it.
type rung struct {
	Packet     int `json:"p"`
	KeepAlives int `json:"k,omitempty"`
	Resends    int `json:"r,omitempty"`
}

func (p *Page) conn(number int) *conn {
	if p.conns[number] == nil {
		p.conns[number] = &conn{Number: number, Rungs: []rung{}}
	}
	return p.conns[number]
}

// add takes the record that is the page's packet at that position.
func (c *conn) add(r *record.Record, packet int, k kind) {
	if len(c.Rungs) == 0 {
		c.Ends = [2]string{"client", "server"}
		if r.From == capture.Unknown {
			c.Ends = [2]string{"A", "B"}
		}
		if r.Src.IsValid() {
			c.Ends[r.Sender()] += " " + r.Src.String()
			c.Ends[r.Sender().Peer()] += " " + r.Dst.String()
		}
	}
	if r.Stage != control.StageNone {
		c.Stage = r.Stage.String()
	}
	last := len(c.Rungs) - 1
	if folds := k == keepAlive || k == resend; !folds || last < 0 || c.Rungs[last].KeepAlives+c.Rungs[last].Resends == 0 {
		c.Rungs, last = append(c.Rungs, rung{Packet: packet}), last+1
	}
	switch k {
	case keepAlive:
		c.Rungs[last].KeepAlives++
	case resend:
		c.Rungs[last].Resends++
	case ordinary, doubtful, malformed:
	}
}
