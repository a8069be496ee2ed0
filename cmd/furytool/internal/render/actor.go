package render

import (
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/replay/words"
)

// AppendObject appends an object's path or, if numbers does not have that, its number.
func AppendObject(b []byte, number int, numbers actor.Numbers) []byte {
	path := ""
	if numbers != nil {
		path = numbers.Path(number)
	}
	if path == "" {
		return words.AppendInt(b, number)
	}
	return appendEscaped(b, path)
}

// AppendValue appends a value of f, escaped, with its strings in quotes. For a vector, f may be nil.
func AppendValue(b []byte, f *actor.Field, d *actor.Value, numbers actor.Numbers) []byte {
	switch d.Kind() {
	case actor.IsTriple:
		t := d.Triple()
		b, _ = actor.AppendComponent(append(b, '['), t[0])
		b, _ = actor.AppendComponent(append(b, ','), t[1])
		b, _ = actor.AppendComponent(append(b, ','), t[2])
		return append(b, ']')
	case actor.IsObject:
		return AppendObject(b, int(d.Int()), numbers)
	case actor.IsActor:
		return appendReference(b, d)
	case actor.IsList:
		b = append(b, '[')
		for i := range d.Parts() {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendValue(b, f, d.Part(i), numbers)
		}
		return append(b, ']')
	case actor.IsStruct:
		return append(appendMembers(append(b, '{'), f, d, numbers), '}')
	case actor.IsInt:
		if f.Values == nil && f.Width == 0 {
			return words.AppendInt(b, int(d.Int()))
		}
	default:
	}
	if f.Type == actor.String {
		return appendQuoted(b, d.Text())
	}
	start := len(b)
	b, kind := d.AppendScalar(b, f)
	if kind != literal.Text || words.IsPlain(b[start:]) {
		return b
	}
	return appendEscaped(b[:start], string(b[start:]))
}

func appendQuoted(b, text []byte) []byte {
	if words.IsPlain(text) {
		return append(append(append(b, '"'), text...), '"')
	}
	b = append(b, '"')
	for _, c := range string(text) {
		if c == '"' || c == '\\' {
			b = append(b, '\\')
		}
		b = appendRune(b, c)
	}
	return append(b, '"')
}

func appendReference(b []byte, d *actor.Value) []byte {
	channel, number := d.Actor()
	if channel == 0 {
		return append(b, "None"...)
	}
	b = words.AppendInt(append(b, "{channel="...), channel)
	if number != 0 {
		b = words.AppendInt(append(b, " actor="...), number)
	}
	return append(b, '}')
}

func appendMembers(b []byte, f *actor.Field, d *actor.Value, numbers actor.Numbers) []byte {
	start := len(b)
	for i := range d.Parts() {
		if d.Part(i).Kind() == actor.Absent {
			continue
		}
		if len(b) > start {
			b = append(b, ' ')
		}
		b = append(appendEscaped(b, f.Members[i].Name), '=')
		b = AppendValue(b, &f.Members[i], d.Part(i), numbers)
	}
	return b
}

// AppendChange appends a property as Name=value, or a call as Name(arguments).
func AppendChange(b []byte, c *actor.Change, numbers actor.Numbers) []byte {
	b = appendEscaped(b, c.Field.Name)
	if c.Field.Type == actor.Call {
		return append(appendMembers(append(b, '('), c.Field, &c.Value, numbers), ')')
	}
	if c.Index != actor.None {
		b = append(words.AppendInt(append(b, '['), c.Index), ']')
	}
	return AppendValue(append(b, '='), c.Field, &c.Value, numbers)
}

// appendBody appends each part of an actor's payload, after a space.
func appendBody(b []byte, body *actor.Body) []byte {
	if body.Class != nil {
		b = appendEscaped(append(b, ' '), body.Class.Name)
	}
	if body.Spawn != nil {
		b = appendSpawn(b, body.Spawn, body.Numbers())
	}
	for i := range body.Changes {
		b = AppendChange(append(b, ' '), &body.Changes[i], body.Numbers())
	}
	return b
}

func appendSpawn(b []byte, s *actor.Spawn, numbers actor.Numbers) []byte {
	b = AppendObject(append(b, " archetype "...), s.Archetype, numbers)
	if s.Location.Kind() != actor.Absent {
		b = AppendValue(append(b, " at "...), nil, &s.Location, nil)
	}
	if s.RotatedBy != nil {
		b = AppendValue(append(b, " rotation "...), s.RotatedBy, &s.Rotation, numbers)
	}
	if s.PlayerIndex != actor.None {
		b = words.AppendInt(append(b, " player "...), s.PlayerIndex)
	}
	return b
}
