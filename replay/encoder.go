package replay

import (
	"errors"
	"fmt"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/internal/keys"
)

// encoder turns stored records, which people may have edited, into datagrams.
type encoder struct {
	game     *handshake.Game
	channels map[int]*actor.Channels // by connection
	packet   bunch.Packet
	buf      []byte
}

// encode returns rec's datagram, valid until the next call.
func (e *encoder) encode(rec *Record) ([]byte, error) {
	switch {
	case rec.unknownKey != "":
		return nil, fmt.Errorf("unknown key %q", rec.unknownKey)
	case rec.Error != nil && len(rec.Raw) == 0 && rec.Size > 0:
		return nil, errors.New("a record with `error` needs its `raw`; delete `error` to encode the items that were read")
	case rec.Error != nil, rec.ID == bunch.NoID && len(rec.Raw) > 0:
		return rec.Raw, nil
	case rec.ID == bunch.NoID:
		return nil, errors.New("the record has no `id`")
	}
	channels := e.channels[rec.Conn]
	if channels == nil {
		if channels = (&actor.Channels{Schema: e.game.Schema}); e.channels == nil || len(e.channels) >= maxFlows {
			e.channels = map[int]*actor.Channels{}
		}
		e.channels[rec.Conn] = channels
	}
	l := Layout(e.game, rec.From)
	e.packet.Prefix, e.packet.ID, e.packet.Items = rec.Prefix, rec.ID, e.packet.Items[:0]
	for i := range rec.Items {
		it := &rec.Items[i]
		if !it.IsAck {
			if err := e.payload(it, l, channels, it.Resend || rec.Duplicate); err != nil {
				return nil, fmt.Errorf("items[%d]: %w", i, err)
			}
		}
		e.packet.Items = append(e.packet.Items, it.Item)
	}
	var err error
	e.buf, err = e.packet.Append(e.buf[:0], l)
	return e.buf, err
}

// payload builds a bunch that has no data, and checks one that has.
func (e *encoder) payload(it *Item, l *bunch.Layout, channels *actor.Channels, repeat bool) error {
	described := len(it.Messages) > 0 || it.Actor != nil
	switch {
	case len(it.Data) > 0 || !described:
		return e.verify(it, l, channels, repeat)
	case it.UnreadBits > 0:
		return fmt.Errorf("%d bits of the payload were only in `data`; restore it, or delete `unread_bits` to leave them out", it.UnreadBits)
	case it.Actor != nil && len(it.Messages) > 0:
		return errors.New("a bunch has `messages` or `actor`, not both")
	case it.Actor != nil:
		return channels.Encode(&it.Bunch, it.Actor, l)
	}
	var w bitstream.Writer
	for _, m := range it.Messages {
		if m.Text != "" {
			one := func(m handshake.Message) []keys.Leaf { return keys.Leaves([]handshake.Message{m}, nil) }
			if bad := keys.Mismatches(one(m), one(handshake.Parse(m.Text))); bad != nil {
				return fmt.Errorf("`text` does not say %s = %q; delete `text` to use `name` and `fields`, or those to use `text`", bad[0].Key, bad[0].Value.Text)
			}
		}
		if err := e.game.Codec.Encode(&w, m, l.Strings); err != nil {
			return err
		}
	}
	it.Bits, it.Data = w.Len(), w.Bytes()
	return nil
}

func (e *encoder) verify(it *Item, l *bunch.Layout, channels *actor.Channels, repeat bool) error {
	if (it.Bits+7)/8 != len(it.Data) || it.Bits%8 != 0 && it.Data[len(it.Data)-1]>>(it.Bits%8) != 0 {
		return fmt.Errorf("`data` (%d bytes) is not %d bits, zero-padded; correct `bits`", len(it.Data), it.Bits)
	}
	fresh := Item{Item: it.Item}
	if readPayload(&fresh, e.game, l, channels, repeat, nil); it.Messages == nil && it.Actor == nil {
		return nil
	}
	key, detail := "messages", ""
	more := len(fresh.Messages) > len(it.Messages)
	if it.Actor != nil {
		key, more = "actor", fresh.Actor != nil && len(fresh.Actor.Fields) > len(it.Actor.Fields)
	}
	if bad := keys.Mismatches(keys.Leaves(it.Messages, it.Actor), keys.Leaves(fresh.Messages, fresh.Actor)); bad != nil {
		detail = fmt.Sprintf("%s is %q, but `data` gives %q", bad[0].Path, bad[0].Value.Text, bad[0].Got.Text)
	} else if more && it.UnreadBits == 0 {
		detail = "`data` holds more than `" + key + "`"
	} else {
		return nil
	}
	return fmt.Errorf("%s; delete `data` to encode from `%s`, or delete `%[2]s` to keep `data`", detail, key)
}
