package replay_test

import (
	"fmt"
	"os"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

func ExampleOpen() {
	in, err := replay.Open([]string{"../corpus/sink-104-pcap/capture.pcap"}, replay.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer in.Close()
	for rec, err := in.Next(); err == nil; rec, err = in.Next() {
		for _, it := range rec.Items {
			if !it.IsAck && !it.Resend {
				fmt.Println(rec.Conn, rec.From, rec.ID, it.Messages[0].Name)
			}
		}
	}
	// Output:
	// 1 client 0 HELLO
	// 1 client 51 FAILURE
	// 2 client 0 HELLO
	// 2 client 51 FAILURE
}

func ExampleDecoder() {
	fury, _ := profile.Open("fury", profile.Options{})
	decoder := replay.Decoder{Game: &fury.Game}
	var rec record.Record
	decoder.Decode(&capture.Datagram{Data: []byte{0x02, 0xc0, 0x00, 0x20}, From: capture.Server}, &rec)
	_ = record.NewJSONWriter(os.Stdout).Write(&rec)
	// Output: {"v":1,"n":1,"conn":1,"from":"server","profile":"fury","size":4,"id":2,"items":[{"kind":"ack","id":1}]}
}
