package capture

import (
	"bytes"
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

// guessLink reports whether pasted bytes are a whole frame and not a payload,
// and of what link type. Several header fields must agree, so that a game's
// packet does not pass for one.
func guessLink(b []byte) (linkType, bool) {
	typed := func(typeAt, body int) bool {
		for len(b) >= body+4 && (etherType(b[typeAt:]) == layers.EthernetTypeDot1Q || etherType(b[typeAt:]) == layers.EthernetTypeQinQ) {
			typeAt, body = body+2, body+4
		}
		if len(b) <= body {
			return false
		}
		switch etherType(b[typeAt:]) {
		case layers.EthernetTypeIPv4:
			return b[body]>>4 == 4 && looksLikeIP(b[body:], true)
		case layers.EthernetTypeIPv6:
			return b[body]>>4 == 6 && looksLikeIP(b[body:], true)
		case layers.EthernetTypeARP:
			return bytes.HasPrefix(b[body:], []byte("\x00\x01\x08\x00\x06\x04"))
		default:
			return false
		}
	}
	switch {
	case typed(12, 14):
		return linkEthernet, true
	case typed(14, 16):
		return linkSLL, true
	case typed(0, 20):
		return linkSLL2, true
	case len(b) > 4 && b[1]|b[2] == 0 && min(b[0], b[3]) == 0 && b[0]|b[3] != 0 && looksLikeIP(b[4:], false):
		return linkNull, true
	}
	return linkRaw, looksLikeIP(b, false)
}

// looksLikeIP checks an IP header's lengths. Only a frame whose link header
// has vouched for it may be cut.
func looksLikeIP(b []byte, mayBeCut bool) bool {
	const maxPadding = 26 // of a minimal Ethernet frame
	var (
		header, total int
		protocol      layers.IPProtocol
	)
	switch {
	case len(b) >= ipv4HeaderLen && b[0]>>4 == 4 && b[0]&15 >= 5:
		header, total, protocol = 4*int(b[0]&15), int(binary.BigEndian.Uint16(b[2:])), layers.IPProtocol(b[9])
	case len(b) >= ipv6HeaderLen && b[0]>>4 == 6:
		header, total, protocol = ipv6HeaderLen, ipv6HeaderLen+int(binary.BigEndian.Uint16(b[4:])), layers.IPProtocol(b[6])
	default:
		return false
	}
	switch protocol {
	case layers.IPProtocolUDP:
		if len(b) >= header+udpHeaderLen && header+int(binary.BigEndian.Uint16(b[header+4:])) == total {
			return true
		}
	case layers.IPProtocolTCP, layers.IPProtocolICMPv4, layers.IPProtocolICMPv6, layers.IPProtocolIGMP:
	default:
		if !mayBeCut {
			return false
		}
	}
	return total > header && len(b)-total <= maxPadding && (mayBeCut || total <= len(b))
}
