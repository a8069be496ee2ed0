package actor

import (
	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/literal"
)

// Channels reads and writes the payloads of one Unreal Engine 3 connection in
// text, given in order. It is a [Codec] and a [Roster] in one. The zero value
// knows no classes, and reads only how opens begin.
type Channels struct {
	Schema Schema

	codec   Codec
	roster  Roster
	bunches int
}

// next returns the place of another bunch, and a copy of it that goes by places alone.
func (c *Channels) next(b *bunch.Bunch) (link.Place, bunch.Bunch) {
	if c.codec.Catalog == nil || !c.codec.Catalog.StandsFor(c.Schema) {
		c.codec.Catalog = Compile(Dialect{Engine: 3}, c.Schema, nil)
		c.roster.Rebind(&c.codec)
	}
	c.bunches++
	inOrder := *b
	inOrder.Reliable = false
	return link.Place{Packet: c.bunches}, inOrder
}

// Decode reads b's payload from r, which comes from [bunch.Bunch.Payload]. A
// resend is decoded, but opens and closes nothing.
//
// The payload is nil if nothing was understood. An error says why the rest was
// not, and r then stands at the first such bit.
func (c *Channels) Decode(r *bitstream.Reader, b *bunch.Bunch, l *bunch.Layout, resend bool) (*Payload, error) {
	at, inOrder := c.next(b)
	if resend {
		at.Side = link.Server // as one that crossed the close, it finds the last class
	}
	class := c.roster.Class(&inOrder, at, c.codec.Catalog)
	body, err := c.codec.Read(r, b, class, l, new(Store))
	if !resend {
		c.roster.Follow(&inOrder, at, body, c.codec.Catalog)
	}
	return body.Payload(), err
}

// Encode sets b's payload from p. The class is the one that p names, or else
// that of its archetype, or else the one on b's channel.
func (c *Channels) Encode(b *bunch.Bunch, p *Payload, l *bunch.Layout) error {
	at, inOrder := c.next(b)
	body, err := c.codec.Body(p, b.Open, b.Channel, c.roster.Class(&inOrder, at, c.codec.Catalog))
	if err != nil {
		return err
	}
	var w bitstream.Writer
	err = c.codec.Write(&w, body, l)
	if err != nil {
		return err
	}
	b.Bits, b.Data = w.Len(), w.Bytes()
	c.roster.Follow(&inOrder, at, body, c.codec.Catalog)
	return nil
}

// Write encodes v as one value of f in Unreal Engine 3, without a handle.
func (f *Field) Write(w *bitstream.Writer, v literal.Value, l *bunch.Layout) error {
	codec := Codec{Catalog: &Catalog{Dialect: Dialect{Engine: 3}}}
	d, err := codec.Parse(f, v)
	if err != nil {
		return err
	}
	return (&Appender{Codec: &codec, Writer: w, Layout: l}).Value(f, &d)
}
