package handshake

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
)

// Send describes one bunch to be sent. Its payload comes from Messages, Actor or
// Write, whichever is set, or else is the bunch's own. Text in those three may
// hold ${variables}.
type Send struct {
	Bunch    bunch.Bunch
	Messages []Message
	Actor    *actor.Payload
	Write    []string // fields by hand, as "type:value"; docs/profiles.md lists them
}

// Line returns the Send of one reliable control message, given as a line.
func Line(text string) Send {
	return Send{Bunch: bunch.Bunch{Reliable: true, Type: bunch.Control}, Messages: []Message{{Text: text}}}
}

// build returns s's bunch and a short description of it.
func (g *Game) build(s *Send, sc *scope, l *bunch.Layout, channels *actor.Channels) (bunch.Bunch, string, error) {
	b := s.Bunch
	var (
		w     bitstream.Writer
		lines []string
		errs  []error
	)
	for _, m := range s.Messages {
		m = sc.message(m)
		lines = append(lines, m.String())
		errs = append(errs, g.Codec.Encode(&w, m, l.Strings))
	}
	for _, field := range s.Write {
		if err := writeField(&w, sc.expand(field), l); err != nil {
			errs = append(errs, fmt.Errorf("write %q: %w", field, err))
		}
	}
	if len(s.Messages)+len(s.Write) > 0 {
		b.Bits, b.Data = w.Len(), w.Bytes()
	}
	if s.Actor != nil {
		errs = append(errs, channels.Encode(&b, sc.payload(*s.Actor), l))
	}
	if sc.checking && errors.Is(sc.err, errUnbound) {
		return b, "", link.Check(b, l)
	}
	for _, err := range append([]error{sc.err}, errs...) {
		if err != nil {
			return b, "", err
		}
	}
	label := strings.Join(lines, " | ")
	if lines == nil {
		label = fmt.Sprintf("%d bits on channel %d", b.Bits, b.Channel)
	}
	return b, label, link.Check(b, l)
}

// Check reports why an end of g, sending in layout l, could not send s with
// some value of its variables. What depends on a trigger is not checked.
func (g *Game) Check(s *Send, l *bunch.Layout) error {
	for turn := 0; ; turn++ {
		sc := scope{vars: g.Vars, turn: turn, checking: true}
		_, _, err := g.build(s, &sc, l, &actor.Channels{Schema: g.Schema})
		if errors.Is(err, actor.ErrNoClass) && !s.Bunch.Open && len(g.Schema) > 0 {
			err = nil // an earlier open will give the channel its class
		}
		if err != nil || !sc.swept || turn+1 >= g.Turns() {
			return err
		}
	}
}

// Turns returns the length of the longest sweep, or 1 if there is none.
func (g *Game) Turns() int {
	n := 1
	for _, v := range g.Vars {
		n = max(n, len(v.Values))
	}
	return n
}

// writeField writes one hand-written field: "type:value" or "type(n):value".
func writeField(w *bitstream.Writer, field string, l *bunch.Layout) error {
	head, text, ok := strings.Cut(field, ":")
	if !ok {
		return errors.New(`want "type:value"`)
	}
	name, arg, hasArg := strings.Cut(head, "(")
	n, err := strconv.Atoi(strings.TrimSuffix(arg, ")"))
	if hasArg && (err != nil || n < 1) {
		return fmt.Errorf("%s( needs a positive number", name)
	}
	f, value := actor.Field{Name: name, Type: actor.Type(name)}, actor.Value{Kind: actor.KindText, Text: text}
	switch {
	case name == "int" && hasArg:
		v, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		w.Int(name, v, n)
		return w.Err()
	case (name == "bits" || name == "uint") && hasArg:
		f.Type, f.Width = actor.Bits, n
	case hasArg:
		return fmt.Errorf("%s takes no number", name)
	case name == "bits", name == "bit":
		return writeBits(w, text)
	case name == "hex":
		b, err := hex.DecodeString(text)
		w.Data(name, b, 8*len(b))
		return err
	case name == "channel":
		value.Name = name
		f.Type, value = actor.Object, actor.Value{Kind: actor.KindTable, Items: []actor.Value{value}}
	case f.Type == actor.Vector, f.Type == actor.Rotator:
		value.Kind = actor.KindList
		for part := range strings.SplitSeq(text, ",") {
			value.Items = append(value.Items, actor.Value{Text: strings.TrimSpace(part)})
		}
	}
	if f.Validate() != nil || f.Type == actor.Call {
		return errors.New("the type is not one of bits bits(width) int(bound) hex bool byte int uint float double string object channel vector rotator")
	}
	return f.Write(w, value, l)
}

func writeBits(w *bitstream.Writer, digits string) error {
	for _, c := range digits {
		switch c {
		case '0', '1':
			w.Bit(c == '1')
		case ' ', '_':
		default:
			return errors.New("bits are 0s and 1s, in wire order")
		}
	}
	return nil
}
