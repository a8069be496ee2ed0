package capture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
)

const (
	snapLength = 1 << 18
	maxComment = 1<<16 - 1
	// noteFrame carries a comment that belongs to no packet. It is an empty
	// Ethernet frame of the type set aside for local experiments.
	noteFrame = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x88\xb5"
)

// FrameWriter writes a pcap or a pcapng of Ethernet frames, with times in
// nanoseconds. A datagram with no time gets the epoch; one with no addresses
// gets loopback ones, with the server on port 7777.
type FrameWriter struct {
	w     io.Writer
	pcap  *pcapgo.Writer // nil for pcapng
	block bytes.Buffer
	frame gopacket.SerializeBuffer
}

// NewFrameWriter writes the header of a [Pcap] or a [Pcapng] to w.
func NewFrameWriter(w io.Writer, format Format) (*FrameWriter, error) {
	f := &FrameWriter{w: w, frame: gopacket.NewSerializeBuffer()}
	switch format {
	case Pcap:
		f.pcap = pcapgo.NewWriterNanos(&f.block)
		if err := f.pcap.WriteFileHeader(snapLength, layers.LinkTypeEthernet); err != nil {
			return nil, err
		}
	case Pcapng:
		// pcapgo's pcapng writer has no packet comments, and records the host's system.
		const version, unknownLength, nanoseconds = 1, 1<<32 - 1, 9
		f.addBlock(blockSection, appendWords(byteOrderMagic, version, unknownLength, unknownLength))
		f.addBlock(blockInterface, appendWords(uint32(linkEthernet), snapLength, optionResolution|1<<16, nanoseconds, 0))
	default:
		return nil, fmt.Errorf("%q is neither pcap nor pcapng", format)
	}
	return f, f.flush()
}

func appendWords(values ...uint32) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

func (f *FrameWriter) addBlock(kind uint32, parts ...[]byte) {
	size := 12
	for _, p := range parts {
		size += padded(len(p))
	}
	f.block.Write(appendWords(kind, uint32(size)))
	for _, p := range parts {
		f.block.Write(p)
		f.block.WriteString("\x00\x00\x00"[:padded(len(p))-len(p)])
	}
	f.block.Write(appendWords(uint32(size)))
}

func (f *FrameWriter) flush() error {
	defer f.block.Reset()
	_, err := f.w.Write(f.block.Bytes())
	return err
}

// Write writes one frame. A pcap has no place for the comment.
func (f *FrameWriter) Write(d *Datagram) error {
	src, dst := endpoints(d)
	ethernet := layers.Ethernet{SrcMAC: make(net.HardwareAddr, 6), DstMAC: make(net.HardwareAddr, 6)}
	udp := layers.UDP{SrcPort: layers.UDPPort(src.Port()), DstPort: layers.UDPPort(dst.Port())}
	var ip interface {
		gopacket.NetworkLayer
		gopacket.SerializableLayer
	}
	const hops = 64
	headers, limit := 14+udpHeaderLen, maxDatagram
	if a, b := src.Addr().Unmap(), dst.Addr().Unmap(); a.Is4() && b.Is4() {
		ethernet.EthernetType = layers.EthernetTypeIPv4
		headers += ipv4HeaderLen
		limit -= ipv4HeaderLen
		ip = &layers.IPv4{Version: 4, TTL: hops, Protocol: layers.IPProtocolUDP, SrcIP: a.AsSlice(), DstIP: b.AsSlice()}
	} else {
		ethernet.EthernetType, headers = layers.EthernetTypeIPv6, headers+ipv6HeaderLen
		a, b := a.As16(), b.As16()
		ip = &layers.IPv6{Version: 6, HopLimit: hops, NextHeader: layers.IPProtocolUDP, SrcIP: a[:], DstIP: b[:]}
	}
	payload := d.Data
	if d.Cut {
		// How much is missing is not known; one byte keeps the datagram marked as cut.
		payload = append(bytes.Clone(payload), 0)
	}
	if len(payload) > limit {
		return fmt.Errorf("a datagram of %d bytes does not fit in an IP packet", len(payload))
	}
	err := udp.SetNetworkLayerForChecksum(ip)
	if err != nil {
		return err
	}
	opts := gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	if err = gopacket.SerializeLayers(f.frame, opts, &ethernet, ip, &udp, gopacket.Payload(payload)); err != nil {
		return err
	}
	frame := f.frame.Bytes()
	if checksum := frame[headers-2 : headers]; checksum[0] == 0 && checksum[1] == 0 { // which would mean that there is none
		checksum[0], checksum[1] = 0xff, 0xff
	}
	if d.Cut {
		return f.write(d.Time, frame[:headers+len(d.Data)], len(frame), d.Comment)
	}
	return f.write(d.Time, frame, len(frame), d.Comment)
}

// Note writes a comment at once, in a frame of its own; a [Reader] gives it to
// the next datagram. It reports false, and writes nothing, for a pcap.
func (f *FrameWriter) Note(at time.Time, text string) (bool, error) {
	if f.pcap != nil {
		return false, nil
	}
	return true, f.write(at, []byte(noteFrame), len(noteFrame), text)
}

func (f *FrameWriter) write(at time.Time, frame []byte, length int, comment string) error {
	if epoch := time.Unix(0, 0); at.Before(epoch) {
		at = epoch // pcapgo would write a zero time as the present
	}
	if f.pcap != nil {
		info := gopacket.CaptureInfo{Timestamp: at, CaptureLength: len(frame), Length: length}
		if err := f.pcap.WritePacket(info, frame); err != nil {
			return err
		}
		return f.flush()
	}
	ticks := uint64(at.Unix())*uint64(time.Second) + uint64(at.Nanosecond())
	parts := [][]byte{appendWords(0, uint32(ticks>>32), uint32(ticks), uint32(len(frame)), uint32(length)), frame}
	comment = strings.ToValidUTF8(comment[:min(len(comment), maxComment)], "")
	if comment != "" {
		parts = append(parts, appendWords(optionComment|uint32(len(comment))<<16), []byte(comment), appendWords(0))
	}
	f.addBlock(blockPacket, parts...)
	return f.flush()
}

func endpoints(d *Datagram) (src, dst netip.AddrPort) {
	if d.Src.IsValid() && d.Dst.IsValid() {
		return d.Src, d.Dst
	}
	const serverPort, firstClientPort, clientPorts = 7777, 50000, 15000
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	client := netip.AddrPortFrom(loopback, uint16(firstClientPort+cmp.Or(d.Stream, 1)%clientPorts))
	server := netip.AddrPortFrom(loopback, serverPort)
	if d.From == Server {
		return server, client
	}
	return client, server
}
