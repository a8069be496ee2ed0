package replay

import (
	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/record"
)

// bodies lists actor payloads that have yet to be read. A payload that has only fields
// changes nothing of its connection, so once its class is known it can be read
// later, by whichever goroutine has the time.
type bodies struct {
	due     []dueBody
	dueBits int
	reader  bitstream.Reader
}

// dueBody is a payload that has yet to be read. Its item has its Class, and says whether it is Behind.
type dueBody struct {
	item   *record.Item
	codec  *actor.Codec
	layout *bunch.Layout
	store  *actor.Store
}

func (b *bodies) postpone(due dueBody) {
	b.due = append(b.due, due)
	b.dueBits += due.item.Bits
}

// read completes the items that are due.
func (b *bodies) read() {
	for _, due := range b.due {
		it := due.item
		b.reader.Reset(it.Data, it.Bits)
		var c handshake.Content
		c.Body, c.Err = due.codec.Read(&b.reader, &it.Bunch, it.Class, due.layout, due.store)
		if c.Err != nil {
			c.Unread = b.reader.Left()
		}
		setContent(it, &c, it.Behind)
	}
	b.due, b.dueBits = b.due[:0], 0
}
