package replay

import (
	"encoding/hex"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

// Tracer accounts for each bit of records that have been decoded, by reading them again with the
// same tables. So only the records that are shown need pay for it. The zero value is ready for use.
type Tracer struct {
	packet          bunch.Packet
	header, payload bitstream.Trace
	store           actor.Store
}

// Payload returns the spans of a bunch's payload, which are valid until the next call.
func (t *Tracer) Payload(it *record.Item, from capture.Sender, g *handshake.Game) []bitstream.Span {
	r, l := it.Payload(), Layout(g, from)
	t.payload.Spans = t.payload.Spans[:0]
	r.SetTrace(&t.payload)
	// The item already has any error.
	switch {
	case it.Life.Type == bunch.Control:
		_, _ = g.Codec.Decode(nil, &r, l.Strings)
	case it.Body != nil:
		t.store.Reset()
		_, _ = it.Body.Codec.Read(&r, &it.Bunch, it.Body.Class, l, &t.store)
	}
	return t.payload.Spans
}

// spanList builds a record's spans.
type spanList struct {
	*record.Record
	group string
	item  int
	read  int // the bit after the last span
}

// add appends s, whose offset counts from base.
func (l *spanList) add(s bitstream.Span, base int, inPayload bool) {
	group := l.group
	if s.Group != "" {
		group += "/" + s.Group
	}
	if s.Len > 0 {
		l.Spans = append(l.Spans, record.Span{
			Group: group, Name: s.Name, Bit: base + s.Bit, Len: s.Len, Value: s.Text, Kind: s.Kind, Path: s.Path, Item: l.item, Payload: inPayload,
		})
		l.read = base + s.Bit + s.Len
	}
}

// addUnread accounts for the bits from the last span up to end.
func (l *spanList) addUnread(end int, why string, inPayload bool) {
	l.add(bitstream.Span{Name: record.Unread, Bit: l.read, Len: end - l.read, Text: why, Kind: bitstream.Raw}, 0, inPayload)
}

// Trace fills in the Spans of a record that was decoded as one of game g.
func (t *Tracer) Trace(rec *record.Record, g *handshake.Game) {
	t.header.Spans, rec.Spans = t.header.Spans[:0], rec.Spans[:0]
	_ = t.packet.DecodeTrace(readable(rec), Layout(g, rec.From), &t.header) // the record has the error
	l := spanList{Record: rec, item: -1}
	bunches, acks := 0, 0
	for _, s := range t.header.Spans {
		switch s.Name {
		case "is_ack":
			l.item++
			if s.Value == 1 {
				acks++
				l.group = "ack " + strconv.Itoa(acks)
			} else {
				bunches++
				l.group = "bunch " + strconv.Itoa(bunches)
			}
		case "prefix":
			s.Text = hex.EncodeToString(rec.Prefix)
		case "type":
			s.Text = bunch.ChannelType(s.Value).String()
		case "data":
			for _, inner := range t.Payload(&rec.Items[l.item], rec.From, g) {
				l.add(spelled(inner), s.Bit, true)
			}
			l.addUnread(s.Bit+s.Len, rec.Items[l.item].Note, true)
			continue
		case "end":
			l.group, l.item = "", -1
			if !rec.Cut {
				l.add(s, 0, false)
			}
			continue
		}
		l.add(spelled(s), 0, false)
	}
	if rec.Error != nil {
		l.group, l.item = "", -1
		l.addUnread(8*len(rec.Raw), rec.Error.Field+": "+rec.Error.Message, false)
	}
}

func spelled(s bitstream.Span) bitstream.Span {
	if s.Text == "" {
		s.Text = strconv.FormatUint(s.Value, 10)
	}
	return s
}
