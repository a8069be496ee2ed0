package replay

import (
	"encoding/hex"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/replay/record"
)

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

// fillSpans merges the packet's trace with those of its payloads, and accounts
// for the bits that are left.
func (d *Decoder) fillSpans(rec *record.Record) {
	l := spanList{Record: rec, item: -1}
	bunches, acks := 0, 0
	for _, s := range d.trace.Spans {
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
			for _, inner := range d.payloads[bunches-1].Spans {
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
