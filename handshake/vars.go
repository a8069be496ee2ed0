package handshake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// errUnbound marks a value that only a live trigger can give.
var errUnbound = errors.New("depends on the trigger")

// scope gives the ${variables} of one bunch their values.
type scope struct {
	vars     []Var
	turn     int      // which value of each sweep to take
	trigger  *trigger // nil outside a rule
	checking bool     // there is no trigger yet, but there will be
	swept    bool     // a sweep's value was used
	err      error
}

// expand replaces each ${name} in s. $${ is a literal ${.
func (sc *scope) expand(s string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "${")
		if !found {
			return out.String() + s
		}
		text, escaped := strings.CutSuffix(before, "$")
		if escaped {
			out.WriteString(text + "${")
			s = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			sc.fail(errors.New("${ has no closing }"))
		}
		out.WriteString(before + sc.lookup(name))
		s = rest
	}
}

func (sc *scope) lookup(name string) string {
	for _, v := range sc.vars {
		if v.Name == name && len(v.Values) > 0 {
			sc.swept = sc.swept || len(v.Values) > 1
			return v.Values[sc.turn%len(v.Values)]
		}
	}
	key, isField := strings.CutPrefix(name, "msg.")
	switch {
	case !isField && name != "response", sc.trigger == nil && !sc.checking:
		sc.fail(fmt.Errorf("${%s} is not a variable here", name))
	case sc.checking:
		sc.fail(errUnbound)
	case isField:
		value, ok := sc.trigger.Field(key)
		if !ok && sc.trigger.isCall() {
			part := partOf(sc.trigger.args, key)
			value, ok = part.String(), part.Kind != literal.None
		}
		if !ok {
			sc.fail(fmt.Errorf("${%s}: %s has no such field", name, sc.trigger.Name))
		}
		return value
	default:
		challenge, _ := challengeOf(&sc.trigger.Message)
		return strconv.Itoa(int(Response(challenge)))
	}
	return ""
}

// fail keeps the first real error, in preference to errUnbound.
func (sc *scope) fail(err error) {
	if sc.err == nil || errors.Is(sc.err, errUnbound) {
		sc.err = err
	}
}

func (sc *scope) message(m Message) Message {
	out := Message{Name: m.Name, Text: sc.expand(m.Text)}
	for _, f := range m.Fields {
		out.Fields = append(out.Fields, Field{Name: f.Name, Value: sc.expand(f.Value)})
	}
	return out
}

// partOf follows a path such as Hit.Where.x into a value.
func partOf(v literal.Value, path string) literal.Value {
	axes := []string{"x", "y", "z", "pitch", "yaw", "roll"}
	for step := range strings.SplitSeq(strings.ToLower(path), ".") {
		if v.Kind != literal.List {
			v = v.Get(step)
			continue
		}
		i, err := strconv.Atoi(step)
		if err != nil {
			i = slices.Index(axes, step) % 3
		}
		if i < 0 || i >= len(v.Items) {
			return literal.Value{}
		}
		v = v.Items[i]
	}
	return v
}

// argument returns the argument that text is nothing but a variable for, so that it keeps its shape.
func (sc *scope) argument(text string) (literal.Value, bool) {
	path, isField := strings.CutPrefix(text, "${msg.")
	path, closed := strings.CutSuffix(path, "}")
	if !isField || !closed || sc.trigger == nil {
		return literal.Value{}, false
	}
	v := partOf(sc.trigger.args, path)
	return v, v.Kind != literal.None
}

func (sc *scope) value(v literal.Value) literal.Value {
	arg, ok := sc.argument(v.Text)
	if ok {
		arg.Name = v.Name
		return arg
	}
	out := literal.Value{Kind: v.Kind, Name: v.Name, Text: sc.expand(v.Text)}
	for _, it := range v.Items {
		out.Items = append(out.Items, sc.value(it))
	}
	return out
}

func (sc *scope) payload(p actor.Payload) *actor.Payload {
	p.Archetype = sc.value(p.Archetype)
	p.Location = sc.value(p.Location)
	p.Rotation = sc.value(p.Rotation)
	p.PlayerIndex = sc.value(p.PlayerIndex)
	p.Fields = append([]actor.Update(nil), p.Fields...)
	for i := range p.Fields {
		p.Fields[i].Value = sc.value(p.Fields[i].Value)
	}
	return &p
}

// fill returns a copy of s with its variables replaced.
func (sc *scope) fill(s *Send) *Send {
	filled := &Send{Bunch: s.Bunch}
	for _, m := range s.Messages {
		filled.Messages = append(filled.Messages, sc.message(m))
	}
	for _, field := range s.Write {
		filled.Write = append(filled.Write, sc.expand(field))
	}
	if s.Actor != nil {
		filled.Actor = sc.payload(*s.Actor)
	}
	return filled
}
