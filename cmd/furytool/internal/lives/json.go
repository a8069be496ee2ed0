package lives

import (
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// Fields says which fields are to be shown. It is nil for all.
type Fields func(*actor.Field) bool

func (keep Fields) has(f *actor.Field) bool { return keep == nil || keep(f) }

func appendNumber(b []byte, key string, n int) []byte {
	return words.AppendInt(append(b, key...), n)
}

func appendKnown(b []byte, key string, n int) []byte {
	if n == 0 {
		return b
	}
	return appendNumber(b, key, n)
}

func appendString(b []byte, key, s string) []byte {
	text := actor.TextOf(s)
	return record.AppendJSON(append(b, key...), nil, &text)
}

// fieldName returns a field's name, with the index of an element.
func fieldName(c *actor.Change) string {
	if c.Index == actor.None {
		return c.Field.Name
	}
	return c.Field.Name + "[" + strconv.Itoa(c.Index) + "]"
}

// AppendActorJSON appends an actor and its last values, as a line.
func AppendActorJSON(b []byte, c *Conn, a *world.Actor, keep Fields) []byte {
	b = appendNumber(b, `{"conn":`, c.Number)
	b = appendNumber(b, `,"actor":`, a.Number)
	b = appendNumber(b, `,"channel":`, a.Channel)
	if a.Class != nil {
		b = appendString(b, `,"class":`, a.Class.Name)
	}
	if a.Archetype != actor.None {
		b = appendNumber(b, `,"archetype":`, a.Archetype)
	}
	if a.Location.Kind() != actor.Absent {
		b = record.AppendJSON(append(b, `,"location":`...), nil, &a.Location)
	}
	if a.Rotation.Kind() == actor.IsTriple {
		b = record.AppendJSON(append(b, `,"rotation":`...), nil, &a.Rotation)
	}
	b = appendKnown(b, `,"opened":`, a.Opened)
	b = appendKnown(b, `,"closed":`, a.Closed)
	if a.Alive() {
		b = appendKnown(b, `,"disconnected":`, c.Over)
	}
	b = appendNumber(b, `,"bunches":`, a.Bunches)
	b = appendNumber(b, `,"bits":`, a.Bits)
	b = appendKnown(b, `,"gaps":`, a.Gaps)
	b = appendKnown(b, `,"doubtful":`, a.Doubtful)
	b = append(b, `,"fields":{`...)
	comma := ""
	objects := new(actor.ObjectOf(a.Archetype)).AppendObjects(nil, c.Numbers)
	var notes []string
	for v := range a.Values() {
		if keep.has(v.Field) {
			b = record.AppendJSON(append(appendString(b, comma, fieldName(v)), ':'), v.Field, &v.Value)
			comma, objects = ",", v.Value.AppendObjects(objects, c.Numbers)
			if note := v.Note(); note != "" && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	b = append(b, `},"calls":{`...)
	comma = ""
	for _, calls := range a.Calls() {
		if keep.has(calls.Field) {
			b = appendNumber(appendString(b, comma, calls.Field.Name), ":", calls.Count)
			comma = ","
		}
	}
	b = record.AppendPaths(append(b, '}'), objects, c.Numbers)
	return append(appendNote(b, strings.Join(notes, "; ")), "}\n"...)
}

// AppendChangeJSON appends a property that was sent, or a call, as a line.
func AppendChangeJSON(b []byte, d *replay.Delivery, a *world.Actor, c *actor.Change) []byte {
	b = appendNumber(b, `{"frame":`, d.Number())
	if !d.Time.IsZero() {
		b = append(record.AppendTime(append(b, `,"time":"`...), d.Time), '"')
	}
	b = appendNumber(b, `,"conn":`, d.Conn)
	b = appendNumber(b, `,"actor":`, a.Number)
	b = appendNumber(b, `,"channel":`, a.Channel)
	b = appendString(b, `,"class":`, a.Class.Name)
	if d.From.String() != "" {
		b = appendString(b, `,"from":`, d.From.String())
	}
	b = appendString(b, `,"field":`, fieldName(c))
	key := `,"value":`
	if c.Field.Type == actor.Call {
		key = `,"args":`
	}
	b = record.AppendJSON(append(b, key...), c.Field, &c.Value)
	var few [8]int
	numbers := d.Item.Body.Numbers()
	b = record.AppendPaths(b, c.Value.AppendObjects(few[:0], numbers), numbers)
	return append(appendNote(b, c.Note()), "}\n"...)
}

func appendNote(b []byte, note string) []byte {
	if note == "" {
		return b
	}
	return appendString(b, `,"note":`, note)
}
