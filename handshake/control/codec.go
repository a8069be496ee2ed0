package control

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
)

// Codec reads and writes a game's control messages. The zero value is text.
type Codec struct {
	Binary bool
	Tables []Table // the binary messages that are known
}

// Table describes a binary message: an id byte, then fields with no length.
type Table struct {
	ID      uint8
	Name    string
	Fields  []Column
	Partial bool // more follows the fields, in an unknown form
}

// Column is one field of a [Table].
type Column struct {
	Name string
	Type string // u8, u16, u32, u64, i8, i16, i32, i64, string or guid
}

// Validate reports an unknown type.
func (c Column) Validate() error {
	if width, _ := c.integer(); width == 0 && c.Type != "string" && c.Type != "guid" {
		return fmt.Errorf("type %q is not one of u8 u16 u32 u64 i8 i16 i32 i64 string guid", c.Type)
	}
	return nil
}

func (c Column) integer() (width int, signed bool) {
	i := slices.Index([]string{"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"}, c.Type)
	if i < 0 {
		return 0, false
	}
	return 8 << (i / 2), i%2 == 1
}

// guidWords is the number of little-endian 32-bit words in a GUID.
const guidWords = 4

func (c Column) read(r *bitstream.Reader, form bitstream.StringForm) Field {
	f := Field{Name: c.Name}
	width, signed := c.integer()
	switch {
	case c.Type == "string":
		f.Value = r.String(c.Name, form)
		return f
	case c.Type == "guid":
		raw := bitstream.NewReader(r.AppendBits(nil, c.Name, 32*guidWords), 32*guidWords)
		f.Value = fmt.Sprintf("%08X%08X%08X%08X", raw.Bits("", 32), raw.Bits("", 32), raw.Bits("", 32), raw.Bits("", 32))
	case signed:
		f.Value, f.Number = strconv.FormatInt(int64(r.Bits(c.Name, width))<<(64-width)>>(64-width), 10), width < 64
	default:
		f.Value, f.Number = strconv.FormatUint(r.Bits(c.Name, width), 10), width < 64
	}
	r.Describe(f.Value)
	r.Classify(bitstream.Number)
	return f
}

// write reports whether value is one of the column's type.
func (c Column) write(w *bitstream.Writer, value string, form bitstream.StringForm) bool {
	width, signed := c.integer()
	switch {
	case c.Type == "string":
		w.String(value, form)
		return true
	case c.Type == "guid":
		for digits := range slices.Chunk([]byte(value), 8) {
			n, err := strconv.ParseUint(string(digits), 16, 32)
			if err != nil {
				return false
			}
			w.Bits(c.Name, n, 32)
		}
		return len(value) == 8*guidWords
	case signed:
		n, err := strconv.ParseInt(value, 10, width)
		w.Bits(c.Name, uint64(n)&(1<<width-1), width)
		return err == nil
	default:
		n, err := strconv.ParseUint(value, 10, width)
		w.Bits(c.Name, n, width)
		return err == nil
	}
}

// Decode appends the messages in r to dst. If it cannot read r to its end, it
// says why, and r stands at the first bit not understood.
func (c *Codec) Decode(dst []Message, r *bitstream.Reader, form bitstream.StringForm) ([]Message, error) {
	for n := 1; r.More(); n++ {
		start := r.Mark()
		m, partial, err := c.read(r, form)
		if err != nil {
			r.Rewind(start)
			return dst, err
		}
		if r.Tracing() {
			r.Group(start, "message "+strconv.Itoa(n))
			r.Nest(start, m.Name)
		}
		dst = append(dst, m)
		if partial && r.More() {
			return dst, fmt.Errorf("the rest of %s is not understood", m.Name)
		}
	}
	return dst, nil
}

func (c *Codec) read(r *bitstream.Reader, form bitstream.StringForm) (m Message, partial bool, err error) {
	if !c.Binary {
		line := r.String("text", form)
		return Parse(line), false, r.Err()
	}
	id := uint8(r.Bits("id", 8))
	if r.Err() != nil {
		return m, false, r.Err()
	}
	i := slices.IndexFunc(c.Tables, func(t Table) bool { return t.ID == id })
	if i < 0 {
		return m, false, fmt.Errorf("unknown message id %d", id)
	}
	t := &c.Tables[i]
	r.Describe(t.Name)
	m.Name = t.Name
	for _, col := range t.Fields {
		start := r.Mark()
		m.Fields = append(m.Fields, col.read(r, form))
		r.Nest(start, col.Name)
	}
	if r.Err() != nil {
		return m, false, fmt.Errorf("the body of %s (id %d) does not fit: %w", t.Name, id, r.Err())
	}
	return m, t.Partial, nil
}

// Encode writes m. A text message is written from its Text or, without one,
// from its name and fields; a binary one the other way round.
func (c *Codec) Encode(w *bitstream.Writer, m Message, form bitstream.StringForm) error {
	if !c.Binary {
		w.String(m.String(), form)
		return w.Err()
	}
	if m.Name == "" {
		m = Parse(m.Text)
	}
	i := slices.IndexFunc(c.Tables, func(t Table) bool { return m.Is(t.Name) })
	if i < 0 {
		return fmt.Errorf("the profile has no [[message]] named %q", m.Name)
	}
	t := &c.Tables[i]
	for _, f := range m.Fields {
		if !slices.ContainsFunc(t.Fields, func(col Column) bool { return strings.EqualFold(col.Name, f.Name) }) {
			return fmt.Errorf("%s has no field %q", t.Name, f.Name)
		}
	}
	w.Bits("id", uint64(t.ID), 8)
	for _, col := range t.Fields {
		j := m.index(col.Name)
		if j < 0 {
			return fmt.Errorf("%s needs %s=<%s>", t.Name, col.Name, col.Type)
		}
		if value := m.Fields[j].Value; !col.write(w, value, form) {
			return fmt.Errorf("%s: %s: %q is not a value of type %s", t.Name, col.Name, value, col.Type)
		}
	}
	return w.Err()
}

// handshakeNames are the control messages that docs/protocol.md describes.
var handshakeNames = strings.Fields("HELLO CHALLENGE UPGRADE NETSPEED LOGIN USES HAVE SKIP DLMGR WELCOME CRC JOIN FAILURE")

// Names returns the names of the handshake's messages, and of the game's binary ones.
func (c *Codec) Names() []string {
	names := slices.Clone(handshakeNames)
	for _, t := range c.Tables {
		names = append(names, t.Name)
	}
	return names
}

// Has reports whether name is among [Codec.Names], ignoring case.
func (c *Codec) Has(name string) bool {
	return slices.ContainsFunc(c.Names(), func(known string) bool { return strings.EqualFold(known, name) })
}
