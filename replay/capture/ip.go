package capture

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

const (
	ipv4HeaderLen = 20
	ipv6HeaderLen = 40
	udpHeaderLen  = 8
)

// ipPacket is an IP payload, or a fragment of one.
type ipPacket struct {
	src, dst netip.Addr
	protocol layers.IPProtocol
	payload  []byte
	cut      bool
}

// ip reads IPv4 or IPv6 down to UDP. Checksums are ignored, since offloading
// leaves them wrong in most captures; ICMP is not entered.
func (f *frameDecoder) ip(d *Datagram, b []byte) bool {
	var p ipPacket
	switch {
	case len(b) > 0 && b[0]>>4 == 4:
		return f.ipv4(&p, d, b) && f.transport(d, &p)
	case len(b) >= ipv6HeaderLen && b[0]>>4 == 6:
		return f.ipv6(&p, d, b) && f.transport(d, &p)
	}
	return f.broken()
}

// carriesNoUDP reports whether a protocol is ordinary traffic that cannot hold a game's datagram.
func carriesNoUDP(p layers.IPProtocol) bool {
	const pim = 103
	switch p {
	case layers.IPProtocolTCP, layers.IPProtocolICMPv4, layers.IPProtocolICMPv6, layers.IPProtocolIGMP, layers.IPProtocolSCTP,
		layers.IPProtocolVRRP, layers.IPProtocolOSPF, layers.IPProtocolNoNextHeader, pim:
		return true
	default:
		return false
	}
}

func (f *frameDecoder) transport(d *Datagram, p *ipPacket) bool {
	switch p.protocol {
	case layers.IPProtocolUDP:
		return f.datagram(d, p)
	case layers.IPProtocolIPv4, layers.IPProtocolIPv6:
		return f.enter() && f.ip(d, p.payload)
	case layers.IPProtocolGRE:
		return f.enter() && f.gre(d, p.payload)
	case layers.IPProtocolAH:
		if len(p.payload) < 2 || len(p.payload) < 8+4*int(p.payload[1]) {
			return f.broken()
		}
		p.protocol, p.payload = layers.IPProtocol(p.payload[0]), p.payload[8+4*int(p.payload[1]):]
		return f.enter() && f.transport(d, p)
	case layers.IPProtocolESP:
		return f.skip("encrypted by IPsec; capture on the VPN's own interface instead")
	default:
		return !carriesNoUDP(p.protocol) && f.skip(fmt.Sprintf("IP protocol %d is not understood", p.protocol))
	}
}

func (f *frameDecoder) ipv4(p *ipPacket, d *Datagram, b []byte) bool {
	h := &f.ip4
	if len(b) < ipv4HeaderLen || h.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
		return f.broken()
	}
	p.src, p.dst = netip.AddrFrom4([4]byte(h.SrcIP)), netip.AddrFrom4([4]byte(h.DstIP))
	p.protocol, p.payload, p.cut = h.Protocol, h.Payload, int(h.Length) > len(b)
	d.Hop = Hop{h.Id, h.TTL}
	more := h.Flags&layers.IPv4MoreFragments != 0
	if !more && h.FragOffset == 0 {
		return true
	}
	return !carriesNoUDP(p.protocol) && f.fragments.add(p, uint32(p.protocol)<<16|uint32(h.Id), 8*int(h.FragOffset), more, d.Time)
}

// ipv6 walks the extension headers itself: gopacket's IPv6 layer takes in the
// hop-by-hop header but not the others.
func (f *frameDecoder) ipv6(p *ipPacket, d *Datagram, b []byte) bool {
	p.src, p.dst = netip.AddrFrom16([16]byte(b[8:])), netip.AddrFrom16([16]byte(b[24:]))
	p.protocol, p.payload = layers.IPProtocol(b[6]), b[ipv6HeaderLen:]
	d.Hop = Hop{TTL: b[7]}
	// A length of zero is a jumbogram, or segmentation offload.
	n := int(binary.BigEndian.Uint16(b[4:]))
	if n > len(p.payload) {
		p.cut = true
	} else if n > 0 {
		p.payload = p.payload[:n]
	}
	for {
		h := p.payload
		kind := p.protocol
		n := 8
		switch kind {
		case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination:
			if len(h) >= n {
				n += 8 * int(h[1])
			}
		case layers.IPProtocolAH:
			if len(h) >= n {
				n += 4 * int(h[1])
			}
		case layers.IPProtocolIPv6Fragment:
		default:
			return true
		}
		if len(h) < n {
			return f.broken()
		}
		p.protocol, p.payload = layers.IPProtocol(h[0]), h[n:]
		field := binary.BigEndian.Uint16(h[2:])
		offset, more := int(field&^7), field&1 != 0
		if kind == layers.IPProtocolIPv6Fragment && (more || offset > 0) &&
			!f.fragments.add(p, binary.BigEndian.Uint32(h[4:]), offset, more, d.Time) {
			return false
		}
	}
}

func (f *frameDecoder) datagram(d *Datagram, p *ipPacket) bool {
	h := &f.udp
	if h.DecodeFromBytes(p.payload, gopacket.NilDecodeFeedback) != nil || len(h.Payload) > maxDatagram {
		return f.broken()
	}
	if link, inner := mirrored(h); inner != nil {
		return f.enter() && f.link(d, link, inner)
	}
	d.Src, d.Dst = netip.AddrPortFrom(p.src, uint16(h.SrcPort)), netip.AddrPortFrom(p.dst, uint16(h.DstPort))
	d.Data, d.Cut = h.Payload, int(h.Length) > len(p.payload) || h.Length == 0 && p.cut
	return true
}
