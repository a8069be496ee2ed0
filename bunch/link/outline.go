package link

import "github.com/furytool/furytool/bunch"

// Outline is what an [Observer] must know of a packet before it takes the bunches.
type Outline struct {
	Acks  []int
	Opens bool // a bunch opens the connection

	id  int
	sum uint32 // a cheap digest of the items
}

// Reset starts the outline of another packet.
func (o *Outline) Reset(id int) {
	o.id, o.Acks = id, o.Acks[:0]
	o.Opens, o.sum = false, 0
}

// Add takes the packet's next item.
func (o *Outline) Add(it *bunch.Item) {
	const odd = 0x9e3779b1
	o.sum = (o.sum + uint32(it.Ack+it.Channel<<8+it.Seq<<16+it.Bits<<4)) * odd
	switch {
	case it.IsAck:
		o.Acks = append(o.Acks, it.Ack)
	case len(it.Data) > 0:
		o.sum = (o.sum + uint32(it.Data[0]) + uint32(it.Data[len(it.Data)/2])<<8 + uint32(it.Data[len(it.Data)-1])<<16) * odd
	}
	o.Opens = o.Opens || it.OpensConnection()
}
