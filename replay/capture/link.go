package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

// linkType is a LINKTYPE number. gopacket's own type has only eight bits.
type linkType uint16

const (
	linkNull       linkType = 0
	linkEthernet   linkType = 1
	linkPPP        linkType = 9
	linkRawBSD     linkType = 12
	linkRawOpenBSD linkType = 14
	linkRaw        linkType = 101
	linkWiFi       linkType = 105
	linkLoop       linkType = 108
	linkSLL        linkType = 113
	linkRadiotap   linkType = 127
	linkPKTAPApple linkType = 149 // elsewhere it is for private use, but macOS writes it
	linkIPv4       linkType = 228
	linkIPv6       linkType = 229
	linkNFLOG      linkType = 239
	linkPKTAP      linkType = 258
	linkSLL2       linkType = 276
)

// snapHeader starts an LLC frame whose next two bytes are an EtherType.
const snapHeader = "\xaa\xaa\x03\x00\x00\x00"

// frameDecoder finds the UDP datagram in a frame, and counts what it cannot read.
// It reuses gopacket's layer structs; gopacket.NewPacket is five times slower
// and decodes payloads by port number.
type frameDecoder struct {
	ethernet  layers.Ethernet
	ip4       layers.IPv4
	udp       layers.UDP
	fragments reassembler

	count      int
	depth      int      // of the tunnels that have been entered in this frame
	aggregated [][]byte // the subframes of this frame that are yet to be read
	frame      Datagram // what those share
	remarks    map[string]int
}

// decode fills in d's addresses and data, and reports whether b held a datagram.
func (f *frameDecoder) decode(d *Datagram, link linkType, b []byte) bool {
	f.count++
	f.depth = 0
	return f.link(d, link, b)
}

func (f *frameDecoder) link(d *Datagram, link linkType, b []byte) bool {
	switch link {
	case linkEthernet:
		return f.ethernetFrame(d, b)
	case linkNull, linkLoop:
		// The header's byte order and values vary by system, so the IP version decides.
		return f.ip(d, b[min(len(b), 4):])
	case linkRaw, linkRawBSD, linkRawOpenBSD, linkIPv4, linkIPv6:
		return f.ip(d, b)
	case linkPPP:
		return f.ppp(d, bytes.TrimPrefix(b, []byte{0xff, 0x03}))
	case linkSLL:
		return f.cooked(d, b, 2, 14, 16)
	case linkSLL2:
		return f.cooked(d, b, 8, 0, 20)
	case linkWiFi:
		return f.wifi(d, b, false)
	case linkRadiotap:
		return f.radiotap(d, b)
	case linkNFLOG:
		return f.nflog(d, b)
	case linkPKTAP, linkPKTAPApple:
		return f.pktap(d, b)
	}
	return f.skip(fmt.Sprintf("link type %d%s is not supported", link, linkNames[link]))
}

func (f *frameDecoder) ethernetFrame(d *Datagram, b []byte) bool {
	if f.ethernet.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
		return f.broken()
	}
	t := f.ethernet.EthernetType
	if t == layers.EthernetTypeIPv4 || t == layers.EthernetTypeIPv6 {
		return f.ip(d, f.ethernet.Payload)
	}
	if isBareIP(b) {
		f.remark("labelled Ethernet but read as bare IP, which is how Windows records mobile broadband")
		return f.ip(d, b)
	}
	if body, _ := wifiBody(b, false); body != nil {
		f.remark("labelled Ethernet but read as 802.11, which is how pktmon records Wi-Fi")
		return f.wifi(d, b, false)
	}
	return f.network(d, t, f.ethernet.Payload)
}

// isBareIP reports whether b starts with an IP header whose length is that of b.
func isBareIP(b []byte) bool {
	switch b[0] >> 4 {
	case 4:
		return b[0]&0x0f >= 5 && len(b) >= ipv4HeaderLen && int(binary.BigEndian.Uint16(b[2:])) == len(b)
	case 6:
		return ipv6HeaderLen+int(binary.BigEndian.Uint16(b[4:])) == len(b)
	}
	return false
}

// cooked reads Linux's header, which has a kind of device and a protocol at those offsets.
func (f *frameDecoder) cooked(d *Datagram, b []byte, deviceAt, protocolAt, headerLen int) bool {
	const (
		deviceWiFi, deviceRadiotap, deviceNetlink = 801, 803, 824
		protocolLLC                               = 4
	)
	if len(b) < headerLen {
		return f.broken()
	}
	device, protocol := binary.BigEndian.Uint16(b[deviceAt:]), etherType(b[protocolAt:])
	switch {
	case device == deviceRadiotap:
		return f.radiotap(d, b[headerLen:])
	case device == deviceWiFi:
		return f.wifi(d, b[headerLen:], false)
	case device == deviceNetlink:
		return false
	case protocol == protocolLLC:
		protocol = layers.EthernetTypeLLC
	}
	return f.network(d, protocol, b[headerLen:])
}

// nflog finds the packet among the attributes, which are in the capturing machine's byte order.
func (f *frameDecoder) nflog(d *Datagram, b []byte) bool {
	const headerLen, payloadAttribute = 4, 9
	b = b[min(len(b), headerLen):]
	order := byteOrder{big: len(b) >= 4 && b[2] == 0} // an attribute's type is a small number
	for len(b) >= 4 {
		size := int(order.u16(b))
		if size < 4 {
			break
		}
		if order.u16(b[2:]) == payloadAttribute {
			return f.ip(d, b[4:min(size, len(b))])
		}
		b = b[min(len(b), padded(size)):]
	}
	return f.broken()
}

func (f *frameDecoder) pktap(d *Datagram, b []byte) bool {
	const fixedLen, recordPacket = 12, 1
	if len(b) < fixedLen {
		return f.broken()
	}
	size := binary.LittleEndian.Uint32(b)
	if size < fixedLen || uint64(size) > uint64(len(b)) {
		return f.broken()
	}
	if binary.LittleEndian.Uint32(b[4:]) != recordPacket {
		return false
	}
	return f.enter() && f.link(d, linkType(binary.LittleEndian.Uint32(b[8:])), b[size:])
}

func etherType(b []byte) layers.EthernetType { return layers.EthernetType(binary.BigEndian.Uint16(b)) }

// remark counts a frame under something that is said of it at the end.
func (f *frameDecoder) remark(text string) {
	const maxRemarks = 16
	if f.remarks == nil {
		f.remarks = map[string]int{}
	}
	if len(f.remarks) >= maxRemarks && f.remarks[text] == 0 {
		text = "skipped: of yet other kinds that are not understood"
	}
	f.remarks[text]++
}

func (f *frameDecoder) skip(why string) bool {
	f.remark("skipped: " + why)
	return false
}

func (f *frameDecoder) broken() bool { return f.skip("cut or broken before the UDP payload") }

// carriesNoIP lists the EtherTypes of ordinary chatter: ARP, wake-on-LAN, pause, LACP, PPPoE
// discovery, 802.1X, experiments, LLDP, Windows' topology discovery, power lines, PTP, 1905 and loopback.
var carriesNoIP = []layers.EthernetType{0x0806, 0x0842, 0x8808, 0x8809, 0x8863, 0x888e, 0x88b5, 0x88cc, 0x88d9, 0x88e1, 0x88f7, 0x893a, 0x9000}

// network strips VLAN tags, LLC and PPPoE.
func (f *frameDecoder) network(d *Datagram, t layers.EthernetType, b []byte) bool {
	const (
		oldQinQ  = 0x9100
		pppoeLen = 6
	)
	for {
		switch t {
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			return f.ip(d, b)
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, oldQinQ:
			if len(b) < 4 {
				return f.broken()
			}
			t, b = etherType(b[2:]), b[4:]
		case layers.EthernetTypeLLC:
			rest, ok := bytes.CutPrefix(b, []byte(snapHeader))
			if !ok || len(rest) < 2 {
				return false
			}
			t, b = etherType(rest), rest[2:]
		case layers.EthernetTypePPPoESession:
			return f.ppp(d, b[min(len(b), pppoeLen):])
		case layers.EthernetTypeTransparentEthernetBridging:
			return f.enter() && f.ethernetFrame(d, b)
		default:
			return !slices.Contains(carriesNoIP, t) && f.skip(fmt.Sprintf("EtherType 0x%04x is not understood", uint16(t)))
		}
	}
}

func (f *frameDecoder) ppp(d *Datagram, b []byte) bool {
	b = bytes.TrimPrefix(b, []byte{0}) // the protocol's high byte may be compressed away
	if len(b) == 0 {
		return f.broken()
	}
	t := layers.PPPType(b[0])
	return (t == layers.PPPTypeIPv4 || t == layers.PPPTypeIPv6) && f.ip(d, b[1:])
}

// report says what was passed over.
func (f *frameDecoder) report(notice func(string)) {
	say := func(n int, text string) {
		if n == 1 {
			notice("1 frame " + text)
		} else if n > 1 {
			notice(fmt.Sprintf("%d frames %s", n, text))
		}
	}
	for _, text := range slices.Sorted(maps.Keys(f.remarks)) {
		say(f.remarks[text], text)
	}
	say(f.fragments.repeats, "skipped: IP fragments that were recorded more than once")
	say(f.fragments.lost(), "skipped: IP fragments whose datagram never became whole; a filter by port drops all but the first, so use "+
		`"udp port 7777 or (ip[6:2] & 0x1fff != 0) or ip6[6] == 44"`)
}

var linkNames = map[linkType]string{
	6: " (Token Ring)", 8: " (SLIP)", 10: " (FDDI)", 50: " (PPP over HDLC)", 104: " (Cisco HDLC)",
	117: " (pflog)", 119: " (Prism)", 147: " (USER0)", 163: " (AVS)", 187: " (Bluetooth HCI)", 189: " (USB)",
	192: " (PPI)", 201: " (Bluetooth HCI)", 220: " (USB)", 227: " (CAN)", 249: " (USBPcap)",
	252: " (exported PDU)", 253: " (netlink)", 290: " (ETW)",
}
