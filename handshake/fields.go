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
	"github.com/furytool/furytool/bunch/literal"
)

// appendFields adds hand-written fields to b's payload.
func (w *Wire) appendFields(b *bunch.Bunch, fields []string, l *bunch.Layout) error {
	if len(fields) == 0 {
		return nil
	}
	var out bitstream.Writer
	out.Data("data", b.Data, b.Bits)
	// Whoever writes a type by hand means the engine's form of it, where the game's own is unknown.
	codec := *w.Actors()
	codec.Dialect = codec.Dialect.Or(codec.Catalog.Engine)
	appender := actor.Appender{Codec: &codec, Writer: &out, Layout: l}
	for _, field := range fields {
		if err := writeField(&appender, field); err != nil {
			return fmt.Errorf("write %q: %w", field, err)
		}
	}
	b.Bits, b.Data = out.Len(), out.Bytes()
	return nil
}

// writeField writes one hand-written field: "type:value" or "type(n):value".
func writeField(a *actor.Appender, field string) error {
	head, text, ok := strings.Cut(field, ":")
	if !ok {
		return errors.New(`want "type:value"`)
	}
	name, arg, hasArg := strings.Cut(head, "(")
	n, err := strconv.Atoi(strings.TrimSuffix(arg, ")"))
	if hasArg && (err != nil || n < 1) {
		return fmt.Errorf("%s( needs a positive number", name)
	}
	f := actor.Field{Name: name, Type: actor.Type(name)}
	switch {
	case name == "int" && hasArg:
		v, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		a.Writer.Int(name, v, n)
		return a.Writer.Err()
	case (name == "bits" || name == "uint") && hasArg:
		f.Type, f.Width = actor.Bits, n
	case hasArg:
		return fmt.Errorf("%s takes no number", name)
	case name == "bits", name == "bit":
		return writeBits(a.Writer, text)
	case name == "hex":
		b, err := hex.DecodeString(text)
		a.Writer.Data(name, b, 8*len(b))
		return err
	case name == "channel":
		f.Type = actor.Object
	}
	if f.Validate() != nil || f.Type == actor.Call || f.Type == actor.Unknown || f.Type == actor.Array {
		return errors.New("the type is not one of bits bits(width) int(bound) hex bool byte short int uint float double string name object channel vector rotator")
	}
	value, err := a.Codec.Parse(&f, valueOf(&f, text))
	if err != nil {
		return err
	}
	return a.Value(&f, &value)
}

// valueOf reads a value as it is written by hand, or as a call's argument is spelt in text.
func valueOf(f *actor.Field, text string) literal.Value {
	channel, isActor := strings.CutPrefix(text, "{channel=")
	switch {
	case f.Type == actor.Object && (isActor || f.Name == "channel"):
		return literal.Value{Kind: literal.Table, Items: []literal.Value{{Name: "channel", Text: strings.TrimSuffix(channel, "}")}}}
	case f.Type == actor.Vector, f.Type == actor.Rotator:
		v := literal.Value{Kind: literal.List}
		for part := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
			v.Items = append(v.Items, literal.Value{Text: strings.TrimSpace(part)})
		}
		return v
	}
	return literal.Value{Kind: literal.Text, Text: text}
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
