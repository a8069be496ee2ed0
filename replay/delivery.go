package replay

import (
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/furytool/furytool/bunch/channel"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// DeliveryKind says what a [Delivery] reports.
type DeliveryKind uint8

// The kinds of delivery.
const (
	Began DeliveryKind = iota + 1 // a connection's first
	Bunch                         // Item was handed to its receiver
	Gap                           // sequences of a channel were never seen; Item is the bunch that will follow them
	Ended                         // a connection's last: nothing more of it is waited for
)

// Delivery is one step of a connection as its receivers saw it. Each bunch comes
// once, whatever the loss, resends and grouping, and is decoded after those before it.
type Delivery struct {
	Kind DeliveryKind
	Conn int
	Origin
	link.Place
	// Item has the Messages or the Body of the bunch. A stored record's own
	// meaning is kept, unless the bunch came ahead of one that was sent before it.
	Item *record.Item
	Life channel.Life // that Item belongs to, in this order of delivery
	Gap  link.Gap
	// File is the download that Item is a part of, or nil, and FileBytes is what Item adds to it.
	File      *transfer.Progress
	FileBytes []byte
	// Wire is the connection's payload codec, as it is after this delivery. It must not be changed.
	Wire   *handshake.Wire
	Opened bool // the connection was seen from its start
	// Losses grows whenever a receiver may have got a packet that the capture lacks.
	Losses int
}

// Origin says where a bunch was seen.
type Origin struct {
	From     capture.Sender
	N, Frame int
	Time     time.Time
	Index    int // its position in the record's Items
}

// Number returns what people call the record: its frame or, outside captures, its count.
func (o *Origin) Number() int { return cmp.Or(o.Frame, o.N) }

// Deliver passes each delivery of source to use, which must not keep it, and
// returns what ended the source if that is not io.EOF.
func Deliver(source record.Source, g *handshake.Game, use func(*Delivery)) error {
	s := NewSequencer(g, use)
	defer s.Finish()
	for {
		rec, err := source.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		s.Add(rec)
	}
}
