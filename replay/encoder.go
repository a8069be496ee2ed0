package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/internal/keys"
	"github.com/furytool/furytool/replay/record"
)

// encoder turns stored records, which people may have edited, into datagrams.
// It writes by the codec of the decoder that will read them.
type encoder struct {
	decoder *Decoder
	packet  bunch.Packet
	given   []given
	buf     []byte
}

// given is an item whose payload came as data, with the actor that stood beside that.
type given struct {
	item  int
	actor *actor.Payload
}

// encode sets d's data from rec. It is valid until the next call.
func (e *encoder) encode(rec *record.Record, d *capture.Datagram) (err error) {
	e.given = e.given[:0]
	switch {
	case rec.UnknownKey != "":
		return fmt.Errorf("unknown key %q", rec.UnknownKey)
	case rec.Error != nil && len(rec.Raw) == 0 && rec.Size > 0:
		return errors.New("a record with `error` needs its `raw`; delete `error` to encode the items that were read")
	case rec.Error != nil, rec.ID == bunch.NoID && len(rec.Raw) > 0:
		return nil
	case rec.ID == bunch.NoID:
		return errors.New("the record has no `id`")
	}
	l := Layout(e.decoder.Game, rec.From)
	e.packet = bunch.Packet{Prefix: rec.Prefix, ID: rec.ID, Items: e.packet.Items[:0]}
	for i := range rec.Items {
		if err = e.payload(rec, i, d, l); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
		e.packet.Items = append(e.packet.Items, rec.Items[i].Item)
	}
	e.buf, err = e.packet.Append(e.buf[:0], l)
	d.Data = e.buf
	return err
}

// payload builds a bunch that has no data, and notes one that has.
func (e *encoder) payload(rec *record.Record, i int, d *capture.Datagram, l *bunch.Layout) error {
	it := &rec.Items[i]
	spelt, err := it.Actor()
	if unknown, ok := errors.AsType[*keys.UnknownError](err); ok {
		return fmt.Errorf("unknown key %q", unknown.Key)
	} else if err != nil {
		return err
	}
	described := len(it.Messages) > 0 || spelt != nil
	extra := l.BunchExtra
	if it.IsAck {
		extra = l.AckExtra
	}
	switch {
	case it.ExtraBits != 0 && int(it.ExtraBits) != extra.Bits:
		return fmt.Errorf("`extra` has %d bits, but the layout has %d there", it.ExtraBits, extra.Bits)
	case it.IsAck:
		return nil
	case len(it.Data) > 0 || !described:
		e.given = append(e.given, given{i, spelt})
		return checkData(it)
	case it.UnreadBits > 0:
		return fmt.Errorf("%d bits of the payload were only in `data`; restore it, or delete `unread_bits` to leave them out", it.UnreadBits)
	}
	for _, m := range it.Messages {
		if err := checkText(m); err != nil {
			return err
		}
	}
	wire, kind := e.wireOf(d), it.Type
	content, err := wire.Write(&it.Bunch, it.Messages, spelt, e.classOf(rec, i, wire, l), l)
	it.Type, it.Body = kind, content.Body
	return err
}

// wireOf returns the codec of the connection that d will be taken for.
func (e *encoder) wireOf(d *capture.Datagram) *handshake.Wire {
	f, _ := e.decoder.flows.find(d)
	if f == nil {
		return handshake.NewWire(e.decoder.Game)
	}
	f, _ = e.decoder.carrier(f, 0, d.Time)
	f.prepare(e.decoder.Game)
	return f.wire
}

// classOf returns the class on an item's channel, which an earlier item of the record may have opened.
func (e *encoder) classOf(rec *record.Record, i int, wire *handshake.Wire, l *bunch.Layout) *actor.Class {
	it := &rec.Items[i]
	for _, earlier := range slices.Backward(rec.Items[:i]) {
		if earlier.IsAck || !earlier.Open || earlier.Channel != it.Channel {
			continue
		}
		body := earlier.Body
		if body == nil {
			body = wire.Read(&earlier.Bunch, link.Place{}, l, new(actor.Store)).Body
		}
		if body == nil {
			return nil
		}
		return body.Class
	}
	_, occupant := wire.Find(&it.Bunch, uncounted(rec.Sender()).Place)
	return occupant.Class
}

func checkData(it *record.Item) error {
	if (it.Bits+7)/8 != len(it.Data) || it.Bits%8 != 0 && it.Data[len(it.Data)-1]>>(it.Bits%8) != 0 {
		return fmt.Errorf("`data` (%d bytes) is not %d bits, zero-padded; correct `bits`", len(it.Data), it.Bits)
	}
	return nil
}

// checkText refuses a message whose text and fields disagree.
func checkText(m control.Message) error {
	if m.Text == "" {
		return nil
	}
	leaves := func(m control.Message) []keys.Leaf { return keys.Leaves([]control.Message{m}, nil) }
	if bad := keys.Mismatches(leaves(m), leaves(control.Parse(m.Text))); bad != nil {
		return fmt.Errorf("`text` does not say %s = %q; delete `text` to use `name` and `fields`, or those to use `text`", bad[0].Key, bad[0].Value.Text)
	}
	return nil
}

// verify holds the last record encoded against its fresh decode. If its data and its meaning disagree, one of them was edited.
func (e *encoder) verify(stored, fresh *record.Record) error {
	for _, g := range e.given {
		i := g.item
		if i >= len(fresh.Items) {
			break
		}
		if err := e.verifyItem(stored, &stored.Items[i], g.actor, &fresh.Items[i]); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

func (e *encoder) verifyItem(rec *record.Record, it *record.Item, spelt *actor.Payload, fresh *record.Item) error {
	if it.Messages == nil && spelt == nil {
		return nil
	}
	body := fresh.Body
	// A record that names its class may come without the open, or may have been read by the class last known.
	if spelt != nil && spelt.Class != "" && !it.Open && (body == nil || body.Class == nil || !strings.EqualFold(body.Class.Name, spelt.Class)) {
		d := rec.Datagram()
		codec, r := e.wireOf(&d).Actors(), it.Payload()
		body, _ = codec.Read(&r, &it.Bunch, codec.Class(spelt.Class), Layout(e.decoder.Game, rec.From), new(actor.Store))
	}
	key, more := "messages", len(fresh.Messages) > len(it.Messages)
	if spelt != nil {
		key, more = "actor", body != nil && len(body.Changes) > len(spelt.Fields)
	}
	bad := keys.Mismatches(keys.Leaves(it.Messages, spelt), keys.Leaves(fresh.Messages, body.Payload()))
	bad = slices.DeleteFunc(bad, keys.Mismatch.IsPath)
	var detail string
	switch {
	case len(bad) > 0:
		detail = fmt.Sprintf("%s is %q, but `data` gives %q", bad[0].Path, bad[0].Value.Text, bad[0].Got.Text)
	case more && it.UnreadBits == 0:
		detail = "`data` holds more than `" + key + "`"
	default:
		return nil
	}
	return fmt.Errorf("%s; delete `data` to encode from `%s`, or delete `%[2]s` to keep `data`", detail, key)
}
