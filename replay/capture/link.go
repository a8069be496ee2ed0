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
	linkIPv4       linkType = 228
	linkIPv6       linkType = 229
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

	count                           int
	unsupported                     map[linkType]int
	unreadable, encrypted, mislabel int
}

// decode fills in d's addresses and data, and reports whether b held a datagram.
func (f *frameDecoder) decode(d *Datagram, link linkType, b []byte) bool {
	f.count++
	typed := func(typeAt, headerLen int) bool {
		if len(b) < headerLen {
			return f.broken()
		}
		return f.network(d, etherType(b[typeAt:]), b[headerLen:])
	}
	switch link {
	case linkEthernet:
		if f.ethernet.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
			return f.broken()
		}
		// pktmon labels Wi-Fi frames as Ethernet. An IP EtherType cannot be one of those.
		if t := f.ethernet.EthernetType; t != layers.EthernetTypeIPv4 && t != layers.EthernetTypeIPv6 {
			if body, _ := wifiBody(b, false); bytes.HasPrefix(body, []byte(snapHeader)) {
				f.mislabel++
				return f.network(d, layers.EthernetTypeLLC, body)
			}
		}
		return f.network(d, f.ethernet.EthernetType, f.ethernet.Payload)
	case linkNull, linkLoop:
		// The header's byte order and values vary by system, so the IP version decides.
		if len(b) < 4 {
			return f.broken()
		}
		return f.ip(d, b[4:])
	case linkRaw, linkRawBSD, linkRawOpenBSD, linkIPv4, linkIPv6:
		return f.ip(d, b)
	case linkPPP:
		return f.ppp(d, bytes.TrimPrefix(b, []byte{0xff, 0x03}))
	case linkSLL:
		return typed(14, 16)
	case linkSLL2:
		return typed(0, 20)
	case linkWiFi:
		return f.wifi(d, b, false)
	case linkRadiotap:
		if len(b) < 8 || int(binary.LittleEndian.Uint16(b[2:])) > len(b) {
			return f.broken()
		}
		n := binary.LittleEndian.Uint16(b[2:])
		return f.wifi(d, b[n:], true)
	}
	if f.unsupported == nil {
		f.unsupported = map[linkType]int{}
	}
	f.unsupported[link]++
	return false
}

func etherType(b []byte) layers.EthernetType { return layers.EthernetType(binary.BigEndian.Uint16(b)) }

func (f *frameDecoder) broken() bool {
	f.unreadable++
	return false
}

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
		default:
			return false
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

func (f *frameDecoder) wifi(d *Datagram, b []byte, mayPad bool) bool {
	body, protected := wifiBody(b, mayPad)
	if protected {
		f.encrypted++
	}
	return f.network(d, layers.EthernetTypeLLC, body)
}

// wifiBody returns the body of an unprotected 802.11 data frame.
func wifiBody(b []byte, mayPad bool) (body []byte, protected bool) {
	const (
		typeMask, typeData = 0x0f, 0x08
		subtypeQoS         = 0x80
		bothDS             = 0x03
		flagProtected      = 0x40
		flagOrder          = 0x80
	)
	n := 24
	if len(b) < n || b[0]&typeMask != typeData {
		return nil, false
	}
	if b[1]&bothDS == bothDS {
		n += 6
	}
	if b[0]&subtypeQoS != 0 {
		if n += 2; b[1]&flagOrder != 0 {
			n += 4
		}
	}
	// Some drivers pad the header to four bytes, and some leave the protected
	// flag on what they have decrypted. The SNAP header settles both.
	for _, at := range []int{n, padded(n)} {
		if at <= len(b) && (at == n || mayPad) && bytes.HasPrefix(b[at:], []byte(snapHeader)) {
			return b[at:], false
		}
	}
	return nil, b[1]&flagProtected != 0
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
	for _, link := range slices.Sorted(maps.Keys(f.unsupported)) {
		say(f.unsupported[link], fmt.Sprintf("skipped: link type %d%s is not supported", link, linkNames[link]))
	}
	say(f.encrypted, "skipped: encrypted 802.11; capture on the game's own machine instead")
	say(f.unreadable, "skipped: cut or broken before the UDP payload")
	say(f.mislabel, "labelled Ethernet but read as 802.11, which is how pktmon records Wi-Fi")
	say(f.fragments.lost(), "skipped: IP fragments whose datagram never became whole")
}

var linkNames = map[linkType]string{
	6: " (Token Ring)", 8: " (SLIP)", 10: " (FDDI)", 50: " (PPP over HDLC)", 104: " (Cisco HDLC)",
	117: " (pflog)", 119: " (Prism)", 147: " (USER0)", 163: " (AVS)", 187: " (Bluetooth HCI)", 189: " (USB)",
	192: " (PPI)", 201: " (Bluetooth HCI)", 220: " (USB)", 227: " (CAN)", 239: " (NFLOG)", 249: " (USBPcap)",
	252: " (exported PDU)", 253: " (netlink)", 258: " (PKTAP)", 290: " (ETW)",
}
