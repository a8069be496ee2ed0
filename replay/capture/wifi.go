package capture

import (
	"bytes"
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

// radiotap reads only the flags. gopacket's layer copies the frame, and panics on a short header.
func (f *frameDecoder) radiotap(d *Datagram, b []byte) bool {
	const (
		fixedLen                   = 8
		hasTimer, hasFlags, goesOn = 1 << 0, 1 << 1, 1 << 31
		badChecksum                = 0x40
	)
	if len(b) < fixedLen || int(binary.LittleEndian.Uint16(b[2:])) > len(b) {
		return f.broken()
	}
	size, present := int(binary.LittleEndian.Uint16(b[2:])), binary.LittleEndian.Uint32(b[4:])
	at := fixedLen
	for at+4 <= size && binary.LittleEndian.Uint32(b[at-4:])&goesOn != 0 {
		at += 4
	}
	if present&hasTimer != 0 {
		at = (at+7)&^7 + 8
	}
	if present&hasFlags != 0 && at < size && b[at]&badChecksum != 0 {
		return f.skip("the radio marked it as corrupt")
	}
	return f.wifi(d, b[size:], true)
}

// subframeHeaderLen is that of each frame in an aggregate (A-MSDU): two addresses and a length.
const subframeHeaderLen = 14

func (f *frameDecoder) wifi(d *Datagram, b []byte, mayPad bool) bool {
	body, protected := wifiBody(b, mayPad)
	if protected {
		return f.skip("encrypted 802.11; capture on the game's own machine instead")
	}
	if body == nil || isSNAP(body, 0) {
		return f.network(d, layers.EthernetTypeLLC, body)
	}
	for isSNAP(body, subframeHeaderLen) {
		end := subframeHeaderLen + int(binary.BigEndian.Uint16(body[subframeHeaderLen-2:]))
		f.aggregated = append(f.aggregated, body[subframeHeaderLen:min(end, len(body))])
		body = body[min(padded(end), len(body)):]
	}
	f.frame = *d
	return f.nextAggregated(d)
}

// nextAggregated reads the next datagram of the last frame, if that holds another.
func (f *frameDecoder) nextAggregated(d *Datagram) bool {
	for len(f.aggregated) > 0 {
		subframe := f.aggregated[0]
		f.aggregated = f.aggregated[1:]
		*d = f.frame
		f.frame.Comment = ""
		if f.network(d, layers.EthernetTypeLLC, subframe) {
			return true
		}
	}
	return false
}

func isSNAP(b []byte, at int) bool {
	return at <= len(b) && bytes.HasPrefix(b[at:], []byte(snapHeader))
}

// wifiBody returns the body of an unprotected 802.11 data frame: one LLC frame, or an aggregate of them.
func wifiBody(b []byte, mayPad bool) (body []byte, protected bool) {
	const (
		typeMask, typeData = 0x0f, 0x08
		subtypeQoS         = 0x80
		bothDS             = 0x03
		flagProtected      = 0x40
		flagOrder          = 0x80
		qosAggregate       = 0x80
	)
	n := 24
	if len(b) < n || b[0]&typeMask != typeData {
		return nil, false
	}
	if b[1]&bothDS == bothDS {
		n += 6
	}
	lead := 0
	if b[0]&subtypeQoS != 0 {
		if n < len(b) && b[n]&qosAggregate != 0 {
			lead = subframeHeaderLen
		}
		n += 2
		if b[1]&flagOrder != 0 {
			n += 4
		}
	}
	// Some drivers pad the header to four bytes, and some leave the protected
	// flag on what they have decrypted. The SNAP header settles both.
	for _, at := range []int{n, padded(n)} {
		if (at == n || mayPad) && (isSNAP(b, at) || isSNAP(b, at+lead)) {
			return b[at:], false
		}
	}
	return nil, b[1]&flagProtected != 0
}
