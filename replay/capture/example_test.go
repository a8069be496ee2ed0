package capture_test

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/furytool/furytool/replay/capture"
)

func ExampleNewReader() {
	r, _ := capture.NewReader(strings.NewReader("C>S e7 40  # a keep-alive\nS>C 0x01, 0x4g\n"), "chat.txt", capture.Options{})
	var d capture.Datagram
	err := r.Next(&d)
	fmt.Printf("%v: %x, %v\n", d.From, d.Data, err)
	fmt.Println(r.Next(&d))
	// Output:
	// client: e740, <nil>
	// chat.txt: line 2: "0x4g" is not hex, because of "g"; a comment starts with #, and a raw datagram needs --format raw
}

func ExampleFrameWriter() {
	var file bytes.Buffer
	w, _ := capture.NewFrameWriter(&file, capture.Pcapng)
	_ = w.Write(&capture.Datagram{Data: []byte{0xe7, 0x40}, Comment: "still there"})

	r, _ := capture.NewReader(&file, "run.pcapng", capture.Options{})
	var d capture.Datagram
	err := r.Next(&d)
	fmt.Printf("%v > %v: %x, %s, %v\n", d.Src, d.Dst, d.Data, d.Comment, err)
	// Output: 127.0.0.1:50001 > 127.0.0.1:7777: e740, still there, <nil>
}
