package keys

import (
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
)

// Leaf is one scalar of a bunch's messages or actor.
type Leaf struct {
	Path  string // such as messages[0].fields.NONCE
	Key   string // the name that people know it by: a key, or an actor field's name
	Value literal.Value
}

// Leaves lists the scalars of a bunch's messages and actor.
func Leaves(messages []control.Message, p *actor.Payload) []Leaf {
	var leaves []Leaf
	var walk func(path, key string, v literal.Value)
	walk = func(path, key string, v literal.Value) {
		switch {
		case v.Kind == literal.Table:
			for _, it := range v.Items {
				inner := it.Name
				if inner == "value" {
					inner = v.Get("name").Text
				}
				walk(path+"."+it.Name, inner, it)
			}
		case v.Kind == literal.List:
			for i, it := range v.Items {
				walk(path+"["+strconv.Itoa(i)+"]", key, it)
			}
		case v.Kind != literal.None:
			leaves = append(leaves, Leaf{path, key, v})
		}
	}
	for i, m := range messages {
		path := "messages[" + strconv.Itoa(i) + "]."
		walk(path+"name", "name", text(m.Name))
		walk(path+"text", "text", text(m.Text))
		for _, f := range m.Fields {
			walk(path+"fields."+f.Name, f.Name, literal.Value{Kind: literal.Text, Text: f.Value})
		}
	}
	if p != nil {
		values := *p
		values.Doubtful = false // it is a verdict on them, which may rest on other bunches
		walk("actor", "actor", ActorValue(&values))
	}
	return leaves
}

// same reports whether two scalars are equal. Numbers are compared by value,
// since jq respells them.
func same(a, b literal.Value) bool {
	if a.Text == b.Text || a.Kind != literal.Number || b.Kind != literal.Number {
		return a.Text == b.Text
	}
	x, errX := strconv.ParseFloat(a.Text, 64)
	y, errY := strconv.ParseFloat(b.Text, 64)
	return errX == nil && errY == nil && x == y
}

// Mismatch is a stored leaf that a fresh decode does not have, or has otherwise.
type Mismatch struct {
	Leaf
	Got literal.Value // of kind KindNone if it is absent
}

// IsPath reports whether m is about the path of an object, which only the game's files give.
func (m Mismatch) IsPath() bool { return strings.HasPrefix(m.Path, "actor.objects.") }

// Mismatches compares wherever stored has a value, so that a decoder which
// understands more still agrees. Where it stopped before does not count.
func Mismatches(stored, fresh []Leaf) []Mismatch {
	values := make(map[string]literal.Value, len(fresh))
	for _, l := range fresh {
		values[l.Path] = l.Value
	}
	var found []Mismatch
	for _, l := range stored {
		got, ok := values[l.Path]
		if l.Path == "actor.unknown_handle" && (!ok || len(fresh) > len(stored)) {
			continue
		}
		if !ok || !same(l.Value, got) {
			found = append(found, Mismatch{l, got})
		}
	}
	return found
}
