// Package capture turns files into UDP datagrams and back: pcap and pcapng,
// raw datagram files, demos, and hex as people paste it. It knows nothing of what a datagram holds.
package capture

import (
	"encoding/binary"
	"net/netip"
	"time"
)

// Limits on what is read. Each gives a refusal or a counted drop.
const (
	maxRecord    = 16 << 20  // bytes in a pcap record or a pcapng block
	maxDatagram  = 1<<16 - 9 // bytes in a UDP payload
	maxFragments = 64 << 20  // bytes of IP fragments that wait for the rest
)

// Sender is the end that sent a datagram.
type Sender uint8

// The senders.
const (
	Unknown Sender = iota
	Client
	Server
)

// String returns "client", "server" or "".
func (s Sender) String() string { return [...]string{"", "client", "server"}[min(s, Server)] }

// Mark returns "C>S", "S>C" or "".
func (s Sender) Mark() string { return [...]string{"", "C>S", "S>C"}[min(s, Server)] }

// Peer returns the other end, or Unknown for Unknown.
func (s Sender) Peer() Sender { return [...]Sender{Unknown, Server, Client}[min(s, Server)] }

// Datagram is one UDP payload, with whatever its file says about it. What the
// file does not say is zero.
type Datagram struct {
	Data     []byte
	Frame    int // Wireshark's frame number, or the count of a demo's packets
	Time     time.Time
	Src, Dst netip.AddrPort
	From     Sender // set only by a mark in the file, never from addresses
	Stream   int    // keeps conversations apart where there are no addresses
	Cut      bool   // the capture holds only the start of the payload
	Comment  string
	Hop      Hop
	Stamp    Stamp
}

// Hop is what an IPv4 header shows of a datagram's way through routers.
type Hop struct {
	ID  uint16 // which routers keep
	TTL uint8  // which each lowers by one
}

// Follows reports whether two sightings are of one datagram, on the two sides of a router.
func (h Hop) Follows(other Hop) bool {
	return h.ID == other.ID && (h.TTL == other.TTL-1 || h.TTL == other.TTL+1)
}

// Spread returns a number that is quick to work out and differs between most addresses, to choose a slot of a cache by.
func Spread(a netip.AddrPort) uint {
	ip := a.Addr().As16()
	return uint(a.Port())*31 + uint(binary.BigEndian.Uint16(ip[14:]))
}
