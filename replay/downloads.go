package replay

import (
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/transfer"
	"github.com/furytool/furytool/handshake"
)

// maxAdopted bounds the bytes of a connection's unfinished downloads that are kept to name its actors. It is our choice.
const maxAdopted = 128 << 20

// downloads follows a connection's file channels, and keeps the packages that the game's own files lack.
type downloads struct {
	transfer.Watcher
	wanted map[int][]byte // by channel
	kept   int
}

// take takes a file channel's bunch whose turn has come, and returns its download and the bytes that it adds.
func (d *downloads) take(w *handshake.Wire, b *bunch.Bunch, from link.Side, missed bool) (*transfer.Progress, []byte) {
	p, added := d.Take(b, from, w.Uses(), missed)
	library := w.Catalog().Library
	if p == nil || library == nil {
		return p, added
	}
	// Only a file that is on its first bunch can still be had whole.
	if first := len(added) > 0 && int64(len(added)) == p.Got; first {
		d.drop(b.Channel)
		if p.ID == "" || library.Check(p.Use) != nil {
			if d.wanted == nil {
				d.wanted = map[int][]byte{}
			}
			d.wanted[b.Channel] = []byte{}
		}
	}
	data := d.wanted[b.Channel]
	if data != nil {
		data = append(data, added...)
		d.wanted[b.Channel], d.kept = data, d.kept+len(added)
	}
	if p.Whole() && from == link.Server {
		w.Adopt(p.Use, data)
	}
	if p.Closed || p.Holed || d.kept > maxAdopted {
		d.drop(b.Channel)
	}
	return p, added
}

func (d *downloads) drop(channel int) {
	d.kept -= len(d.wanted[channel])
	delete(d.wanted, channel)
}
