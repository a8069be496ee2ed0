package capture_test

import (
	"encoding/binary"
	"testing"

	"github.com/furytool/furytool/replay/capture"
)

// The headers are written out from the formats' specifications.
func TestERSPANAndPKTAP(t *testing.T) {
	const (
		ethernet = "\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02\x08\x00"
		inner    = ethernet + "\x45\x00\x00\x1e\x00\x01\x00\x00\x40\x11\x00\x00\x0a\x00\x00\x01\x0a\x00\x00\x02" + "\xc3\x50\x1e\x61\x00\x0a\x00\x00" + "hi"
		outer    = ethernet + "\x45\x00\x00\x50\x00\x01\x00\x00\x40\x2f\x00\x00\xc0\x00\x02\x01\xc0\x00\x02\x02"
		erspan   = "\x10\x00\x88\xbe\x00\x00\x00\x01" + "\x10\x00\x00\x01\x00\x00\x00\x00"
		pktap    = "\x10\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00en0\x00"
	)
	for link, frame := range map[uint32]string{1: outer + erspan + inner, 258: pktap + inner} {
		var file []byte
		for _, word := range []uint32{0xa1b2c3d4, 0x40002, 0, 0, 65535, link, 1, 0, uint32(len(frame)), uint32(len(frame))} {
			file = binary.LittleEndian.AppendUint32(file, word)
		}
		all, notices, err := readAll(append(file, frame...), capture.Options{})
		if err != nil || len(all) != 1 || string(all[0].Data) != "hi" || all[0].Dst.String() != "10.0.0.2:7777" {
			t.Errorf("link type %d: %v, %v, %v", link, all, notices, err)
		}
	}
}
