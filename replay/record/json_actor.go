package record

import (
	"cmp"
	"math"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/replay/internal/keys"
	"github.com/furytool/furytool/replay/words"
)

// Actor returns what is understood of an actor's payload as a record spells it, or nil. The error is for
// a stored record, whose actor is not read until now. Where it is only about an unknown key, the rest has been read.
func (it *Item) Actor() (*actor.Payload, error) {
	if it.actorJSON == nil {
		return it.Body.Payload(), nil
	}
	s := scanner{b: it.actorJSON, key: []byte("actor")}
	p, err := keys.Actor(s.value(0))
	return p, cmp.Or(s.err, err)
}

// HasActor reports whether any of the payload is understood as an actor's.
func (it *Item) HasActor() bool { return it.Body != nil || it.actorJSON != nil }

// AppendActor appends the JSON of the item's actor, if it has one. Equal JSON is
// a quick proof that two items agree.
func (it *Item) AppendActor(b []byte) []byte {
	if it.Body != nil {
		return appendBody(b, it.Body)
	}
	return append(b, it.actorJSON...)
}

// appendBody appends a body with the keys of [keys.ActorValue].
func appendBody(b []byte, body *actor.Body) []byte {
	start := len(b) // of the comma before the first key, which becomes the brace
	s := body.Spawn
	if s != nil {
		b = appendNumber(b, `,"archetype":`, s.Archetype)
	}
	if body.Class != nil {
		b = appendText(b, `,"class":`, body.Class.Name)
	}
	if s != nil {
		b = appendSpawn(b, s)
	}
	for i := range body.Changes {
		b = appendChange(appendFlag(comma(b, i), `,"fields":[`, i == 0), &body.Changes[i])
	}
	b = appendFlag(b, "]", len(body.Changes) > 0)
	if body.Stopped != actor.None {
		b = appendNumber(b, `,"unknown_handle":`, body.Stopped)
	}
	b = appendFlag(b, `,"doubtful":true`, body.Doubt != 0)
	var few [16]int
	b = AppendPaths(b, body.AppendObjects(few[:0]), body.Numbers())
	if len(b) == start {
		b = append(b, ',')
	}
	b[start] = '{'
	return append(b, '}')
}

// AppendPaths appends the key "objects", after a comma, with the path of each number. With no numbers it appends nothing.
func AppendPaths(b []byte, objects []int, numbers actor.Numbers) []byte {
	for i, number := range objects {
		b = appendNumber(appendFlag(comma(b, i), `,"objects":{`, i == 0), `"`, number)
		b = appendString(append(b, `":`...), numbers.Path(number))
	}
	return appendFlag(b, "}", len(objects) > 0)
}

func appendSpawn(b []byte, s *actor.Spawn) []byte {
	if s.Location.Kind() != actor.Absent {
		b = AppendJSON(append(b, `,"location":`...), nil, &s.Location)
	}
	if s.RotatedBy != nil {
		b = AppendJSON(append(b, `,"rotation":`...), s.RotatedBy, &s.Rotation)
	}
	if s.PlayerIndex != actor.None {
		b = appendNumber(b, `,"player_index":`, s.PlayerIndex)
	}
	return b
}

func appendChange(b []byte, c *actor.Change) []byte {
	b = appendNumber(b, `{"handle":`, c.Field.Handle)
	b = appendText(b, `,"name":`, c.Field.Name)
	if c.Index != actor.None {
		b = appendNumber(b, `,"index":`, c.Index)
	}
	key := `,"value":`
	if c.Field.Type == actor.Call {
		key = `,"args":`
	}
	return append(AppendJSON(append(b, key...), c.Field, &c.Value), '}')
}

// AppendJSON appends a value of f as records spell it. A reference to an actor
// also has its "actor", where a world has filled that in. For a vector or a text, f may be nil.
func AppendJSON(b []byte, f *actor.Field, d *actor.Value) []byte {
	switch d.Kind() {
	case actor.Absent:
		return append(b, "null"...)
	case actor.IsTriple:
		b = append(b, '[')
		for i, x := range d.Triple() {
			b = appendComponent(comma(b, i), x)
		}
		return append(b, ']')
	case actor.IsActor:
		channel, number := d.Actor()
		b = appendNumber(b, `{"channel":`, channel)
		if number != 0 {
			b = appendNumber(b, `,"actor":`, number)
		}
		return append(b, '}')
	case actor.IsList:
		b = append(b, '[')
		for i := range d.Parts() {
			b = AppendJSON(comma(b, i), f, d.Part(i))
		}
		return append(b, ']')
	case actor.IsStruct:
		return appendMembers(b, f, d)
	case actor.IsText:
		if f == nil || f.Type != actor.Bits {
			return appendString(b, d.Text())
		}
	case actor.IsInt, actor.IsObject:
		if f.Values == nil && f.Width == 0 {
			return words.AppendInt(b, int(d.Int()))
		}
	default:
	}
	start := len(b)
	b, kind := d.AppendScalar(b, f)
	if kind != literal.Text {
		return b
	}
	var short [64]byte
	return appendString(b[:start], append(short[:0], b[start:]...))
}

func appendMembers(b []byte, f *actor.Field, d *actor.Value) []byte {
	b = append(b, '{')
	present := 0
	for i := range d.Parts() {
		if d.Part(i).Kind() != actor.Absent {
			b = append(appendString(comma(b, present), f.Members[i].Name), ':')
			b = AppendJSON(b, &f.Members[i], d.Part(i))
			present++
		}
	}
	return append(b, '}')
}

func appendComponent(b []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		spelt, _ := actor.AppendComponent(nil, x)
		return appendString(b, spelt)
	}
	b, _ = actor.AppendComponent(b, x)
	return b
}
