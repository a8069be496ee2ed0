// Package keys maps messages and actor payloads to and from the keys that
// records and profiles share.
package keys

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
)

// Message reads {name, text, fields}.
func Message(v literal.Value) (m control.Message, err error) {
	if v.Kind != literal.Table {
		return m, errors.New("a message is a table of name, text and fields")
	}
	for _, it := range v.Items {
		switch {
		case it.Name == "name" && it.Kind == literal.Text:
			m.Name = it.Text
		case it.Name == "text" && it.Kind == literal.Text:
			m.Text = it.Text
		case it.Name == "fields" && it.Kind == literal.Table:
			for _, f := range it.Items {
				if f.Kind == literal.List || f.Kind == literal.Table {
					return m, fmt.Errorf("the message's field %q must be a single value", f.Name)
				}
				m.Fields = append(m.Fields, control.Field{Name: f.Name, Value: f.Text, Number: f.Kind == literal.Number})
			}
		default:
			err = worse(err, badKey("a message", it.Name, "name", "text", "fields"))
		}
	}
	return m, err
}

// UnknownError is a key that this format lacks. All else has been read in spite of it.
type UnknownError struct {
	Key, What string
	Known     []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("%q is an unknown key of %s (the keys are %s)", e.Key, e.What, strings.Join(e.Known, ", "))
}

// IsUnknown reports whether err is an [UnknownError].
func IsUnknown(err error) bool {
	_, ok := errors.AsType[*UnknownError](err)
	return ok
}

func badKey(what, key string, known ...string) error {
	if slices.Contains(known, key) {
		return fmt.Errorf("the value of %q in %s is of the wrong kind", key, what)
	}
	return &UnknownError{key, what, known}
}

// worse returns the first error that is more than an unknown key, or else the first.
func worse(first, second error) error {
	if first == nil || second != nil && IsUnknown(first) && !IsUnknown(second) {
		return second
	}
	return first
}

func whole(v literal.Value) (int, bool) {
	n, ok := v.Whole()
	return int(n), ok && n >= 0
}

// Actor reads {archetype, class, location, rotation, player_index, fields, unknown_handle, doubtful, objects}.
func Actor(v literal.Value) (p *actor.Payload, err error) {
	if v.Kind != literal.Table {
		return nil, errors.New("actor must be a table")
	}
	p = new(actor.Payload)
	for _, it := range v.Items {
		key := it.Name
		it.Name = ""
		n, isWhole := whole(it)
		switch {
		case key == "player_index":
			p.PlayerIndex = it
		case key == "objects" && it.Kind == literal.Table:
			p.Objects = it
		case key == "archetype":
			p.Archetype = it
		case key == "location":
			p.Location = it
		case key == "rotation":
			p.Rotation = it
		case key == "class" && it.Kind == literal.Text:
			p.Class = it.Text
		case key == "unknown_handle" && isWhole:
			p.UnknownHandle, p.Unknown = n, true
		case key == "doubtful" && it.Kind == literal.Bool:
			p.Doubtful = it.Text == "true"
		case key == "fields" && it.Kind == literal.List:
			for _, f := range it.Items {
				u, fault := update(f)
				p.Fields, err = append(p.Fields, u), worse(err, fault)
			}
		default:
			err = worse(err, badKey("an actor", key, "archetype", "class", "location", "rotation", "player_index", "fields", "unknown_handle", "doubtful", "objects"))
		}
	}
	return p, err
}

func update(v literal.Value) (u actor.Update, err error) {
	u = actor.Update{Handle: actor.None, Index: actor.None}
	for _, it := range v.Items {
		key := it.Name
		it.Name = ""
		n, isWhole := whole(it)
		switch {
		case key == "handle" && isWhole:
			u.Handle = n
		case key == "index" && isWhole:
			u.Index = n
		case key == "name" && it.Kind == literal.Text:
			u.Name = it.Text
		case key == "value", key == "args" && it.Kind == literal.Table:
			u.Value, u.Call = it, key == "args"
		default:
			err = worse(err, badKey("an actor's field", key, "handle", "name", "index", "value", "args"))
		}
	}
	if u.Name == "" && u.Handle == actor.None {
		return u, errors.New("an actor's field needs a name or a handle")
	}
	return u, err
}

// ActorValue is the inverse of Actor.
func ActorValue(p *actor.Payload) literal.Value {
	v := literal.Value{Kind: literal.Table}
	put(&v, "archetype", p.Archetype)
	put(&v, "class", text(p.Class))
	put(&v, "location", p.Location)
	put(&v, "rotation", p.Rotation)
	put(&v, "player_index", p.PlayerIndex)
	var fields literal.Value
	for _, u := range p.Fields {
		f := literal.Value{Kind: literal.Table}
		put(&f, "handle", number(u.Handle))
		put(&f, "name", text(u.Name))
		put(&f, "index", number(u.Index))
		if u.Call {
			put(&f, "args", u.Value)
		} else {
			put(&f, "value", u.Value)
		}
		fields.Kind, fields.Items = literal.List, append(fields.Items, f)
	}
	put(&v, "fields", fields)
	if p.Unknown {
		put(&v, "unknown_handle", number(p.UnknownHandle))
	}
	if p.Doubtful {
		put(&v, "doubtful", literal.Value{Kind: literal.Bool, Text: "true"})
	}
	put(&v, "objects", p.Objects)
	return v
}

func put(table *literal.Value, key string, v literal.Value) {
	v.Name = key
	if v.Kind != literal.None {
		table.Items = append(table.Items, v)
	}
}

func text(s string) literal.Value {
	if s == "" {
		return literal.Value{}
	}
	return literal.Value{Kind: literal.Text, Text: s}
}

func number(n int) literal.Value {
	if n == actor.None {
		return literal.Value{}
	}
	return literal.Value{Kind: literal.Number, Text: strconv.Itoa(n)}
}
