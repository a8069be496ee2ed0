package rules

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

// Var is a variable of the rules. With more than one value it is a sweep. In a value, ${client} counts the connections from 1.
type Var struct {
	Name   string
	Values []string
}

// ErrUnbound marks a value that only a live trigger can give.
var ErrUnbound = errors.New("depends on the trigger")

// Scope gives the ${variables} of one bunch their values.
type Scope struct {
	Vars     []Var
	Turn     int      // which value of each sweep to take
	Trigger  *Trigger // nil outside a rule
	Checking bool     // there is no trigger yet, but there will be

	Swept bool  // a sweep's value was used
	Err   error // why a variable had no value
}

// Expand replaces each ${name} in s. $${ is a literal ${.
func (sc *Scope) Expand(s string) string {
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

func (sc *Scope) valueOf(v Var) string {
	return strings.ReplaceAll(v.Values[sc.Turn%len(v.Values)], "${client}", strconv.Itoa(sc.Turn+1))
}

// Values returns the variables, each with the one value that it has in this turn.
func (sc *Scope) Values() []Var {
	var all []Var
	for _, v := range sc.Vars {
		if len(v.Values) > 0 {
			all = append(all, Var{v.Name, []string{sc.valueOf(v)}})
		}
	}
	return all
}

func (sc *Scope) lookup(name string) string {
	for _, v := range sc.Vars {
		if v.Name == name && len(v.Values) > 0 {
			sc.Swept = sc.Swept || len(v.Values) > 1
			return sc.valueOf(v)
		}
	}
	if name == "client" {
		return strconv.Itoa(sc.Turn + 1)
	}
	key, isField := strings.CutPrefix(name, "msg.")
	switch {
	case !isField && name != "response", sc.Trigger == nil && !sc.Checking:
		sc.fail(fmt.Errorf("${%s} is not a variable here", name))
	case sc.Checking:
		sc.fail(ErrUnbound)
	case isField:
		value, ok := sc.Trigger.Field(key)
		if !ok && sc.Trigger.isCall() {
			part := partOf(sc.Trigger.args, key)
			value, ok = part.String(), part.Kind != literal.None
		}
		if !ok {
			sc.fail(fmt.Errorf("${%s}: %s has no such field", name, sc.Trigger.Name))
		}
		return value
	default:
		challenge, _ := sc.Trigger.Challenge()
		return strconv.Itoa(int(control.Response(challenge)))
	}
	return ""
}

// fail keeps the first real error, in preference to ErrUnbound.
func (sc *Scope) fail(err error) {
	if sc.Err == nil || errors.Is(sc.Err, ErrUnbound) {
		sc.Err = err
	}
}

func (sc *Scope) message(m control.Message) control.Message {
	out := control.Message{Name: m.Name, Text: sc.Expand(m.Text)}
	for _, f := range m.Fields {
		out.Fields = append(out.Fields, control.Field{Name: f.Name, Value: sc.Expand(f.Value)})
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
func (sc *Scope) argument(text string) (literal.Value, bool) {
	path, isField := strings.CutPrefix(text, "${msg.")
	path, closed := strings.CutSuffix(path, "}")
	if !isField || !closed || sc.Trigger == nil {
		return literal.Value{}, false
	}
	v := partOf(sc.Trigger.args, path)
	return v, v.Kind != literal.None
}

// Value returns a copy of v with its variables replaced.
func (sc *Scope) Value(v literal.Value) literal.Value {
	if arg, ok := sc.argument(v.Text); ok {
		arg.Name = v.Name
		return arg
	}
	out := literal.Value{Kind: v.Kind, Name: v.Name, Text: sc.Expand(v.Text)}
	for _, it := range v.Items {
		out.Items = append(out.Items, sc.Value(it))
	}
	return out
}

func (sc *Scope) payload(p actor.Payload) *actor.Payload {
	p.Archetype = sc.Value(p.Archetype)
	p.Location = sc.Value(p.Location)
	p.Rotation = sc.Value(p.Rotation)
	p.PlayerIndex = sc.Value(p.PlayerIndex)
	p.Fields = append([]actor.Update(nil), p.Fields...)
	for i := range p.Fields {
		p.Fields[i].Value = sc.Value(p.Fields[i].Value)
	}
	return &p
}

// Fill returns a copy of s with its variables replaced.
func (sc *Scope) Fill(s *Send) *Send {
	filled := &Send{Bunch: s.Bunch}
	for _, m := range s.Messages {
		filled.Messages = append(filled.Messages, sc.message(m))
	}
	for _, field := range s.Write {
		filled.Write = append(filled.Write, sc.Expand(field))
	}
	if s.Actor != nil {
		filled.Actor = sc.payload(*s.Actor)
	}
	return filled
}
