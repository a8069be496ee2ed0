package link_test

import (
	"fmt"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
)

var (
	layout = bunch.Layout{PacketIDs: 16384, Channels: 1023, Sequences: 1024, ChannelTypes: 8, MaxPacket: 512}
	config = link.Config{In: layout, Out: layout, Timing: link.Timing{KeepAlive: 200 * time.Millisecond, Resend: time.Second, Timeout: 45 * time.Second}}
)

// The first sending is lost, and the bunch arrives with the resend.
func ExampleConn() {
	now := time.Unix(0, 0)
	a, b := link.NewConn(config, now), link.NewConn(config, now)
	receipt, _ := a.Send(bunch.Bunch{Reliable: true, Channel: 1, Type: bunch.Actor, Bits: 8, Data: []byte{42}})
	a.AppendNext(nil, now)

	now = now.Add(time.Second)
	datagram, _ := a.AppendNext(nil, now)
	delivered, _ := b.Take(now, datagram)
	fmt.Println(delivered[0].Seq, delivered[0].Data[0])

	ack, _ := b.AppendNext(nil, now)
	_, err := a.Take(now, ack)
	fmt.Println(receipt.Acked(), err)
	// Output:
	// 1 42
	// true <nil>
}

func ExampleUnwrap() {
	fmt.Println(link.Unwrap(2, 1022, 1024), link.Unwrap(1020, 1026, 1024))
	// Output: 1026 1020
}
