package actor

import (
	"fmt"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// Channels follows which class is on which channel of one connection, in both
// directions. The zero value knows no classes, and reads only how opens begin.
type Channels struct {
	Schema Schema

	open map[int]occupant
}

type occupant struct {
	class  *Class
	closed bool
}

// class returns the channel's class; closed channels keep theirs for resends.
func (c *Channels) class(channel int, resend bool) *Class {
	o, seen := c.open[channel]
	if !seen {
		return c.Schema.onChannel(channel)
	}
	if o.closed && !resend {
		return nil
	}
	return o.class
}

func (c *Channels) follow(b *bunch.Bunch, class *Class) {
	if len(c.Schema) == 0 || !b.Open && !b.Close {
		return
	}
	if c.open == nil {
		c.open = map[int]occupant{}
	}
	c.open[b.Channel] = occupant{class, b.Close}
}

// Decode reads b's payload from r, which comes from [bunch.Bunch.Payload]. A
// resend is decoded, but opens and closes nothing.
//
// The payload is nil if nothing was understood. An error says why the rest was
// not, and r then stands at the first such bit.
func (c *Channels) Decode(r *bitstream.Reader, b *bunch.Bunch, l *bunch.Layout, resend bool) (*Payload, error) {
	var class *Class
	if len(c.Schema) > 0 {
		class = c.class(b.Channel, resend)
	}
	if b.Bits == 0 || class == nil && !b.Open {
		if b.Open {
			class = nil
		}
		if !resend {
			c.follow(b, class)
		}
		if b.Bits == 0 {
			return nil, nil
		}
		return nil, ErrNoClass
	}
	p := new(Payload)
	var err error
	if b.Open {
		class, err = p.decodeOpen(r, c.Schema, c.Schema.onChannel(b.Channel), l)
	}
	if !resend {
		c.follow(b, class)
	}
	if class != nil {
		p.Class = class.Name
	}
	if err == nil && r.More() {
		err = p.decode(r, class, l)
	}
	if b.Open && p.Archetype.Kind == KindNone {
		return nil, err
	}
	return p, err
}

// Encode sets b's payload from p. The class is the one that p names, or else
// that of its archetype, or else the one on b's channel.
func (c *Channels) Encode(b *bunch.Bunch, p *Payload, l *bunch.Layout) error {
	class := c.class(b.Channel, false)
	if b.Open {
		class = c.Schema.classOf(p.Archetype, c.Schema.onChannel(b.Channel))
	}
	if p.Class != "" {
		if class = c.Schema.Named(p.Class); class == nil {
			return fmt.Errorf("the profile has no class %q", p.Class)
		}
	}
	var w bitstream.Writer
	if err := p.encode(&w, b.Open, class, l); err != nil {
		return err
	}
	b.Bits, b.Data = w.Len(), w.Bytes()
	c.follow(b, class)
	return nil
}
