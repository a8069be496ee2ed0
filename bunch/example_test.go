package bunch_test

import (
	"fmt"

	"github.com/furytool/furytool/bunch"
)

var fury = bunch.Layout{PacketIDs: 16384, Channels: 1023, Sequences: 1024, ChannelTypes: 8, MaxPacket: 512}

func ExamplePacket_Decode() {
	var p bunch.Packet
	err := p.Decode([]byte{0xe8, 0x00, 0x06, 0x50, 0x80, 0x23, 0x02}, &fury)
	b := p.Items[0]
	fmt.Printf("packet %d: channel %d, %d bits, %x, %v\n", p.ID, b.Channel, b.Bits, b.Data, err)

	err = p.Decode([]byte{0xe8, 0x00, 0x06, 0x50, 0x80}, &fury)
	fmt.Printf("packet %d: %v\n", p.ID, err)
	// Output:
	// packet 232: channel 3, 10 bits, 4700, <nil>
	// packet 232: data: bit 39: need 10 bits, 0 left
}

func ExamplePacket_Append() {
	p := bunch.Packet{ID: 2, Items: []bunch.Item{{IsAck: true, Ack: 1}}}
	datagram, err := p.Append(nil, &fury)
	fmt.Printf("%x %v\n", datagram, err)
	// Output: 02c00020 <nil>
}
