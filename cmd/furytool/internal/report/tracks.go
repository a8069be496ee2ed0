package report

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
)

var (
	openLocation = actor.Field{Name: "Location", Type: actor.Vector}
	noField      actor.Field // stands for the bits of a payload that are in no field
)

// track is every value that one field of an actor has had on the page. Its lists have an element for each.
type track struct {
	Name    string    `json:"name"`
	Call    bool      `json:"call,omitempty"`
	Packets []int     `json:"packets"` // from which it holds
	Sources []bitsIn  `json:"sources"`
	Texts   []int32   `json:"texts"`
	Parts   []*number `json:"parts,omitempty"`
}

// bitsIn is a packet, and the bits of it from one up to another.
type bitsIn [3]int32

// number is one number within a track's values.
type number struct {
	Name   string   `json:"name"` // follows the track's, as in .Where.x
	Unit   string   `json:"unit"`
	Vector bool     `json:"vector,omitempty"` // it is a vector's x, and y comes next
	Values []finite `json:"values"`
}

// finite is written as null unless it is finite. The value's text still has it.
type finite float64

func (x finite) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(x))
}

// fieldBits says which bits of a packet hold the values of one bunch.
type fieldBits struct {
	location [2]int32
	changes  [][2]int32
}

func (b *fieldBits) of(change int) [2]int32 {
	if change >= len(b.changes) {
		return [2]int32{}
	}
	return b.changes[change]
}

// changeOf returns which of a payload's changes a span's group is in.
func changeOf(group string) (int, bool) {
	rest, isField := strings.CutPrefix(group, "field ")
	number, _, _ := strings.Cut(rest, " ")
	n, err := strconv.Atoi(number)
	return n - 1, isField && err == nil
}

// bitsOf takes the spans of a payload that starts at a bit. A change's bits are its value's or, if that has none, its handle's.
func bitsOf(spans []bitstream.Span, start int32) (b fieldBits) {
	inValue := false
	for _, s := range spans {
		bits := [2]int32{start + int32(s.Bit), start + int32(s.Bit+s.Len)}
		i, inChange := changeOf(s.Group)
		switch {
		case !inChange && strings.HasPrefix(s.Path, "location") && b.location[1] == 0:
			b.location = bits
		case !inChange && strings.HasPrefix(s.Path, "location"):
			b.location[1] = bits[1]
		case !inChange:
		case i == len(b.changes):
			b.changes, inValue = append(b.changes, bits), false
		case s.Path != "" && !inValue:
			b.changes[i], inValue = bits, true
		default:
			b.changes[i][1] = bits[1]
		}
	}
	return b
}

// note adds a value that the current delivery has in those bits.
func (all *actors) note(l *life, c *actor.Change, bits [2]int32) {
	name := render.Escape(c.Field.Name)
	if c.Index != actor.None && c.Field.Count > 0 {
		name += "[" + strconv.Itoa(c.Index) + "]"
	}
	i := slices.IndexFunc(l.Tracks, func(t *track) bool { return t.Name == name })
	if i < 0 {
		i, l.Tracks = len(l.Tracks), append(l.Tracks, &track{Name: name, Call: c.Field.Type == actor.Call})
	}
	t, part := l.Tracks[i], 0
	eachNumber(c.Field, &c.Value, "", func(n number, x float64) {
		if len(t.Texts) == 0 {
			n.Name = render.Escape(n.Name)
			t.Parts = append(t.Parts, &n)
		}
		if part < len(t.Parts) {
			t.Parts[part].Values = append(t.Parts[part].Values, finite(x))
		}
		part++
	})
	holds, _ := all.page.find(l.latest)
	t.Packets = append(t.Packets, min(holds, len(all.page.packets)-1))
	t.Sources = append(t.Sources, bitsIn{int32(all.source.packet), bits[0], bits[1]})
	t.Texts = append(t.Texts, all.page.strings.number(string(render.AppendValue(nil, c.Field, &c.Value, all.delivery.Item.Body.Numbers()))))
}

// eachNumber yields the same parts for every value of a field, with zero for what is absent.
func eachNumber(f *actor.Field, v *actor.Value, name string, yield func(n number, x float64)) {
	switch f.Type {
	case actor.Bool:
		yield(number{Name: name, Unit: "1 is true"}, float64(v.Int()))
	case actor.Enum:
		yield(number{Name: name, Unit: "the number of its name"}, float64(v.Int()))
	case actor.Byte, actor.Short, actor.Int, actor.Uint:
		yield(number{Name: name, Unit: "whole number"}, float64(v.Int()))
	case actor.Float, actor.Double:
		x := v.Float()
		if v.Kind() == actor.IsInt { // a part of a plane
			x = float64(v.Int())
		}
		yield(number{Name: name, Unit: "float"}, x)
	case actor.Vector:
		for i, x := range v.Triple() {
			yield(number{Name: name + "." + "xyz"[i:i+1], Unit: "world units", Vector: i == 0}, x)
		}
	case actor.Rotator:
		for i, x := range v.Triple() {
			yield(number{Name: name + "." + strconv.Itoa(i+1), Unit: "65536 to a turn"}, x)
		}
	case actor.Struct, actor.Call, actor.Plane, actor.Quat:
		for i := range f.Members {
			if f.Members[i].Count == 0 {
				eachNumber(&f.Members[i], v.Part(i), name+"."+f.Members[i].Name, yield)
			}
		}
	default:
	}
}
