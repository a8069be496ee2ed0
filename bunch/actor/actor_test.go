package actor_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// le spells bytes as bits in reading order.
func le(bytes ...byte) (s string) {
	for _, b := range bytes {
		for i := range 8 {
			s += string('0' + rune(b>>i&1))
		}
	}
	return s
}

func payload(bits string) bunch.Bunch {
	var w bitstream.Writer
	for _, c := range strings.ReplaceAll(bits, " ", "") {
		w.Bit(c == '1')
	}
	return bunch.Bunch{Channel: 3, Bits: w.Len(), Data: w.Bytes()}
}

var (
	held = actor.Field{Name: "Held", Type: actor.Bool}
	mode = actor.Field{Name: "Mode", Type: actor.Byte}

	// The bits are worked out by hand from docs/protocol.md.
	values = []struct {
		field       actor.Field
		bits, value string
	}{
		{actor.Field{Type: actor.Bool}, "1", "true"},
		{actor.Field{Type: actor.Byte}, le(200), "200"},
		{actor.Field{Type: actor.Int}, le(0xfe, 0xff, 0xff, 0xff), "-2"},
		{actor.Field{Type: actor.Uint}, le(0xfe, 0xff, 0xff, 0xff), "4294967294"},
		{actor.Field{Type: actor.Float}, le(0xcd, 0xcc, 0xcc, 0x3d), "0.1"},
		{actor.Field{Type: actor.Float}, le(0, 0, 0x80, 0xff), "-Inf"},
		{actor.Field{Type: actor.Double}, le(0xa2, 0x45, 0xb6, 0xf3, 0xfd, 0xf4, 0x54, 0x40), "83.828"},
		{actor.Field{Type: actor.String}, le(3, 0, 0, 0, 'h', 'i', 0), "hi"},
		{actor.Field{Type: actor.Enum, Values: roles}, "01", "AutonomousProxy"},
		{actor.Field{Type: actor.Enum, Values: append(roles[:4:4], "Fifth")}, "111", "7"},
		{actor.Field{Type: actor.Object}, "0" + le(5, 0, 0) + "0000000", "5"},
		{actor.Field{Type: actor.Object}, "1 1100000000", "{channel=3}"},
		{actor.Field{Type: actor.Vector}, "00000 01 01 01", "[0,0,0]"},
		{actor.Field{Type: actor.Vector}, "10000 000 111 001", "[-4,3,0]"},
		{actor.Field{Type: actor.Rotator}, "0 1" + le(64) + "0", "[0,16384,0]"},
		{actor.Field{Type: actor.Bits, Width: 12}, "100000000001", "2049"},
		{actor.Field{Type: actor.Bits, Width: 64}, strings.Repeat("1", 64), "18446744073709551615"},
		{actor.Field{Type: actor.Bits, Width: 65}, le(1, 2, 3, 4, 5, 6, 7, 8) + "1", "010203040506070801"},
		{actor.Field{Type: actor.Byte, Count: 4}, le(2, 9), "9"},
		{actor.Field{Type: actor.Struct, Members: []actor.Field{held, {Name: "Two", Type: actor.Byte, Count: 2}}}, "1" + le(4, 5), "{Held=true Two=[4,5]}"},
		{actor.Field{Type: actor.Call, Members: []actor.Field{held, mode}}, "1 1" + le(7), "{Held=true Mode=7}"},
		{actor.Field{Type: actor.Call, Members: []actor.Field{mode, held}}, "0 0", "{Held=false}"},
		{actor.Field{Type: actor.Call}, "", "{}"},
	}
)

// subject reads and writes the bunches of one class in text.
type subject struct {
	*actor.Codec
	class *actor.Class
}

func subjectOf(t testing.TB, fields ...actor.Field) subject {
	t.Helper()
	class := &actor.Class{Name: "Thing", Handles: max(2, len(fields))}
	for i, f := range fields {
		f.Handle, f.Name = i, "F"+string('a'+rune(i))
		class.Fields = append(class.Fields, f)
	}
	if err := class.Validate(); err != nil {
		t.Fatal(err)
	}
	return subject{actor.Compile(actor.Build{Engine: 3}, []*actor.Class{class}, nil).Codec(nil, 0), class}
}

func (s subject) decode(r *bitstream.Reader, b *bunch.Bunch) (*actor.Payload, error) {
	body, err := s.Read(r, b, s.class, &layout, new(actor.Store))
	return body.Payload(), err
}

func (s subject) encode(b *bunch.Bunch, p *actor.Payload) error {
	var w bitstream.Writer
	body, err := s.Body(p, b.Open, b.Channel, s.class)
	if err == nil {
		err = s.Write(&w, body, &layout)
	}
	b.Bits, b.Data = w.Len(), w.Bytes()
	return err
}

func TestEveryType(t *testing.T) {
	for _, c := range values {
		thing, b := subjectOf(t, c.field), payload("0"+c.bits)
		r := b.Payload()
		p, err := thing.decode(&r, &b)
		if (err != nil) != (c.value == "7") || len(p.Fields) != 1 || p.Fields[0].Value.String() != c.value {
			t.Errorf("%s %s: %+v, %v", c.field.Type, c.value, p, err)
			continue
		}
		again := bunch.Bunch{Channel: 3}
		if err := thing.encode(&again, p); err != nil || again.Bits != b.Bits || string(again.Data) != string(b.Data) {
			t.Errorf("%s %s: encoded as %x, want %x: %v", c.field.Type, c.value, again.Data, b.Data, err)
		}
	}
}

func TestAFieldThatDoesNotFitIsLeftUnread(t *testing.T) {
	b := payload("0 1  1 0000")
	r := b.Payload()
	p, err := subjectOf(t, held, mode).decode(&r, &b)
	if len(p.Fields) != 1 || r.Left() != 5 || !errors.Is(err, bitstream.ErrShort) {
		t.Errorf("%+v, %d left, %v", p, r.Left(), err)
	}
}

func TestEncodeRefusals(t *testing.T) {
	text := func(s string) literal.Value { return literal.Value{Kind: literal.Text, Text: s} }
	for wanted, u := range map[string]actor.Update{
		`no field "Rol"`:        {Handle: actor.None, Name: "Rol", Value: text("None")},
		"has handle 18, not 19": {Handle: 19, Name: "Role", Value: text("None")},
		`"Boss" is not a value`: {Handle: 18, Value: text("Boss")},
		"does not fit in 2":     {Handle: 18, Value: text("4")},
		"needs one enum":        {Handle: 18},
	} {
		err := subject{subjectOf(t).Codec, controller}.encode(&bunch.Bunch{}, &actor.Payload{Fields: []actor.Update{u}})
		if err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("want %q, got %v", wanted, err)
		}
	}
}

// FuzzPayload holds that what is decoded encodes to something that decodes the same.
func FuzzPayload(f *testing.F) {
	var fields []actor.Field
	for _, c := range values {
		fields = append(fields, c.field)
	}
	thing := subjectOf(f, fields...)
	// again decodes b, and encodes what it understood. read is how many bits that was.
	again := func(t testing.TB, b bunch.Bunch) (p *actor.Payload, out bunch.Bunch, read int) {
		r := b.Payload()
		p, err := thing.decode(&r, &b)
		if r.Left() > 0 && err == nil {
			t.Fatalf("%d bits are left without a reason", r.Left())
		}
		out.Channel = b.Channel
		p.Unknown, p.Doubtful = false, false
		if err := thing.encode(&out, p); err != nil {
			t.Fatal(err)
		}
		return p, out, b.Bits - r.Left()
	}
	for i, c := range values {
		var handle bitstream.Writer
		handle.Int("", i, len(values))
		b := payload(le(handle.Bytes()...)[:handle.Len()] + c.bits)
		if p, _, _ := again(f, b); len(p.Fields) != 1 {
			f.Fatalf("seed %d does not decode", i)
		}
		f.Add(b.Data, uint8(-b.Bits&7))
	}
	f.Fuzz(func(t *testing.T, data []byte, spare uint8) {
		b := bunch.Bunch{Channel: 3, Bits: 8*len(data) - int(spare&7), Data: data}
		if b.Bits <= 0 {
			return
		}
		first, canonical, read := again(t, b)
		if (len(first.Fields) == 0) != (canonical.Bits == 0) || read == b.Bits && canonical.Bits == 0 {
			t.Fatalf("%d bits gave %+v, and that %d bits", read, first, canonical.Bits)
		}
		if canonical.Bits == 0 {
			return
		}
		// A value may have several spellings, such as a vector in more bits than it needs. Ours must keep its bits.
		second, same, read := again(t, canonical)
		if read != canonical.Bits || same.Bits != canonical.Bits || !bytes.Equal(same.Data, canonical.Data) || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v in %x became %+v in %x", first, canonical.Data, second, same.Data)
		}
	})
}
