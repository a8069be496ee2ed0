package bitstream_test

import (
	"fmt"

	"github.com/furytool/furytool/bitstream"
)

func ExampleReader() {
	r := bitstream.NewReader([]byte{0xe7, 0x40}, 16)
	fmt.Println(r.Int("id", 16384), r.Bit("end"))
	r.Bits("more", 8)
	fmt.Println(r.Err())
	// Output:
	// 231 true
	// more: bit 15: need 8 bits, 1 left
}

func ExampleWriter() {
	var w bitstream.Writer
	w.Int("handle", 18, 520)
	w.Bits("role", 3, 2)
	fmt.Printf("%d bits: %x, %v\n", w.Len(), w.Bytes(), w.Err())
	// Output: 11 bits: 1206, <nil>
}
