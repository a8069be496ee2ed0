package replay

import (
	"encoding/hex"
	"strconv"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
)

// Unread is the name of a span whose meaning is not known.
const Unread = "unread"

// fillSpans merges the packet's trace with those of its payloads, and accounts
// for the bits that are left.
func (d *Decoder) fillSpans(rec *Record) {
	var (
		group  string
		counts [2]int // of bunches and acks
		read   int
	)
	add := func(group string, base int, s bitstream.Span) {
		if s.Group != "" {
			group += "/" + s.Group
		}
		if s.Len > 0 {
			rec.Spans = append(rec.Spans, Span{Group: group, Name: s.Name, Bit: base + s.Bit, Len: s.Len, Value: s.Text})
			read = base + s.Bit + s.Len
		}
	}
	for _, s := range d.trace.Spans {
		switch s.Name {
		case "is_ack":
			counts[s.Value]++
			group = [2]string{"bunch ", "ack "}[s.Value] + strconv.Itoa(counts[s.Value])
		case "prefix":
			s.Text = hex.EncodeToString(rec.Prefix)
		case "type":
			s.Text = bunch.ChannelType(s.Value).String()
		case "data":
			for _, inner := range d.payloads[counts[0]-1].Spans {
				add(group, s.Bit, spelled(inner))
			}
			note := rec.Items[counts[0]+counts[1]-1].Note
			add(group, 0, bitstream.Span{Name: Unread, Bit: read, Len: s.Bit + s.Len - read, Text: note})
			continue
		case "end":
			if !rec.Cut {
				add("", 0, s)
			}
			continue
		}
		add(group, 0, spelled(s))
	}
	if rec.Error != nil {
		add("", 0, bitstream.Span{Name: Unread, Bit: read, Len: 8*len(rec.Raw) - read, Text: rec.Error.Field + ": " + rec.Error.Message})
	}
}

func spelled(s bitstream.Span) bitstream.Span {
	if s.Text == "" {
		s.Text = strconv.FormatUint(s.Value, 10)
	}
	return s
}

// AppendBits appends the bits of s as 0s and 1s, in the order in which they are read.
func (r *Record) AppendBits(dst []byte, s Span) []byte {
	for i := max(0, s.Bit); i < min(s.Bit+s.Len, 8*len(r.Raw)); i++ {
		dst = append(dst, '0'+r.Raw[i/8]>>(i%8)&1)
	}
	return dst
}
