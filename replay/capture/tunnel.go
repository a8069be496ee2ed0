package capture

import (
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

// enter counts a tunnel, and reports whether the frame may have one more.
func (f *frameDecoder) enter() bool {
	const maxTunnels = 6
	f.depth++
	return f.depth <= maxTunnels || f.skip("too many tunnels, one within another")
}

// gre reads GRE and ERSPAN. gopacket's layers for these do not check their lengths.
func (f *frameDecoder) gre(d *Datagram, b []byte) bool {
	const (
		hasChecksum, hasKey, hasSequence = 0x80, 0x20, 0x10
		erspan2, erspan3                 = 0x88be, 0x22eb
	)
	if len(b) < 4 {
		return f.broken()
	}
	n := 4
	for _, flag := range []byte{hasChecksum, hasKey, hasSequence} {
		if b[0]&flag != 0 {
			n += 4
		}
	}
	t := etherType(b[2:])
	switch {
	case t == erspan2 && b[0]&hasSequence != 0:
		n += 8
	case t == erspan3 && len(b) >= n+12:
		n += 12 + 8*int(b[n+11]&1)
	case t != erspan2: // type I has no header
		return f.network(d, t, b[min(n, len(b)):])
	}
	return f.ethernetFrame(d, b[min(n, len(b)):])
}

// mirrored returns the frame that a VXLAN or a TZSP datagram carries, or nil for any other.
func mirrored(h *layers.UDP) (linkType, []byte) {
	const (
		vxlanPort, linuxVXLANPort, tzspPort = 4789, 8472, 37008
		vxlanLen, vxlanValid                = 8, 0x08
		shortest                            = 14 + ipv4HeaderLen
	)
	b := h.Payload
	switch {
	case h.DstPort == tzspPort && len(b) > shortest:
		return tzsp(b)
	case h.DstPort != vxlanPort && h.DstPort != linuxVXLANPort:
	case len(b) >= vxlanLen+shortest && (b[0]&^0x80 == vxlanValid && b[7] == 0 || holdsIP(b[vxlanLen:])):
		return linkEthernet, b[vxlanLen:]
	}
	return 0, nil
}

// holdsIP reports whether an Ethernet frame holds an IP packet, as a game's datagram on the same port does not.
func holdsIP(frame []byte) bool {
	const addresses, tagLen = 12, 4
	b := frame[addresses:]
	for len(b) > tagLen+2 && (etherType(b) == layers.EthernetTypeDot1Q || etherType(b) == layers.EthernetTypeQinQ) {
		b = b[tagLen:]
	}
	if len(b) < 2+ipv4HeaderLen {
		return false
	}
	version := b[2] >> 4
	return etherType(b) == layers.EthernetTypeIPv4 && version == 4 && b[2]&0x0f >= 5 || etherType(b) == layers.EthernetTypeIPv6 && version == 6
}

func tzsp(b []byte) (linkType, []byte) {
	const (
		version, lastType  = 1, 1 // the types that carry a frame are 0 and 1
		tagPadding, tagEnd = 0, 1
	)
	link, known := map[uint16]linkType{1: linkEthernet, 18: linkWiFi}[binary.BigEndian.Uint16(b[2:])]
	if b[0] != version || b[1] > lastType || !known {
		return 0, nil
	}
	for at := 4; at+1 < len(b); {
		switch b[at] {
		case tagEnd:
			return link, b[at+1:]
		case tagPadding:
			at++
		default:
			at += 2 + int(b[at+1])
		}
	}
	return 0, nil
}
