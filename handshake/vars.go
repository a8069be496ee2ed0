package handshake

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// errUnbound marks a value that only a live trigger can give.
var errUnbound = errors.New("depends on the trigger")

// scope gives the ${variables} of one bunch their values.
type scope struct {
	vars     []Var
	turn     int      // which value of each sweep to take
	trigger  *Message // nil outside a rule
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
		if text, escaped := strings.CutSuffix(before, "$"); escaped {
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
		if !ok {
			sc.fail(fmt.Errorf("${%s}: %s has no such field", name, sc.trigger.Name))
		}
		return value
	default:
		challenge, _ := challengeOf(sc.trigger)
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

func (sc *scope) value(v actor.Value) actor.Value {
	out := actor.Value{Kind: v.Kind, Name: v.Name, Text: sc.expand(v.Text)}
	for _, it := range v.Items {
		out.Items = append(out.Items, sc.value(it))
	}
	return out
}

func (sc *scope) payload(p actor.Payload) *actor.Payload {
	p.Archetype, p.Location, p.Rotation = sc.value(p.Archetype), sc.value(p.Location), sc.value(p.Rotation)
	p.Fields = append([]actor.Update(nil), p.Fields...)
	for i := range p.Fields {
		p.Fields[i].Value = sc.value(p.Fields[i].Value)
	}
	return &p
}
