package match

import (
	"bytes"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// Term is a value that a cause brings: an argument, a part of one, how fast one changes, or an option of LOGIN.
type Term struct {
	Name string // of the argument or the option
	Path string // of the member of a struct, as in "Hit.Where", less the name
	Axis int    // of a vector, from 1; or 0 for the whole
	Rate bool   // it is the vector's change in a second

	position int // of the argument
}

// term is a Term with its value in one cause.
type term struct {
	Term
	value actor.Value
}

func length(v [3]float64) float64 { return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2]) }

func appendTerms(all []term, t Term, f *actor.Field, value *actor.Value) []term {
	all = append(all, term{Term: t, value: *value})
	switch value.Kind() {
	case actor.IsTriple:
		for axis, x := range value.Triple() {
			t.Axis = axis + 1
			all = append(all, term{t, actor.FloatOf(x)})
		}
	case actor.IsStruct:
		for i := range value.Parts() {
			member := Term{Name: t.Name, position: t.position, Path: strings.TrimPrefix(t.Path+"."+f.Members[i].Name, ".")}
			all = appendTerms(all, member, &f.Members[i], value.Part(i))
		}
	default:
	}
	return all
}

// Arguments returns a call's arguments with zeros for the absent ones, or a property's value as the only one.
func (e *Event) Arguments() ([]actor.Field, []actor.Value) {
	switch {
	case e.values != nil:
	case e.IsCall():
		complete := e.Actor.Conn.Codec.Complete(e.Field, &e.Value)
		e.fields, e.values = e.Field.Members, complete.Parts()
	default:
		e.fields, e.values = []actor.Field{*e.Field}, []actor.Value{e.Value}
	}
	return e.fields, e.values
}

// termsOf returns what a call brings. previous is the client's last such call, or nil, and clock the argument that counts seconds, or None.
func termsOf(e, previous *Event, clock int) (all []term) {
	fields, values := e.Arguments()
	for i := range fields {
		all = appendTerms(all, Term{position: i, Name: fields[i].Name}, &fields[i], &values[i])
		if fields[i].Type != actor.Vector || values[i].Kind() != actor.IsTriple || previous == nil {
			continue
		}
		seconds := (e.At - previous.At).Seconds()
		if clock != actor.None {
			seconds = values[clock].Float() - previous.Value.Part(clock).Float()
		}
		if now, was := values[i].Triple(), previous.Value.Part(i).Triple(); seconds > 0 {
			rate := actor.TripleOf((now[0]-was[0])/seconds, (now[1]-was[1])/seconds, (now[2]-was[2])/seconds)
			all = appendTerms(all, Term{position: i, Name: fields[i].Name, Rate: true}, &fields[i], &rate)
		}
	}
	return all
}

// clockOf returns the argument of one client's calls that keeps time with the capture, or None.
func clockOf(calls []*Event) int {
	first, last := calls[0], calls[len(calls)-1]
	elapsed := (last.At - first.At).Seconds()
	for i, f := range first.Field.Members {
		ticked := last.Value.Part(i).Float() - first.Value.Part(i).Float()
		if (f.Type == actor.Float || f.Type == actor.Double) && f.Count == 0 && elapsed > 0 && math.Abs(ticked-elapsed) < elapsed/4 {
			return i
		}
	}
	return actor.None
}

// Source says how a value is made from a term.
type Source struct {
	Term
	Plus          int64  // is added to a whole number
	Before, After string // stand around the term's text, and may hold [Speaker]
	Spelt         bool   // the term is a number, written out in a text
}

// Speaker stands for the name of the player who is the cause.
const Speaker = "\x00"

// weight is how unlikely it is that two values agree by chance.
type weight int

const (
	differs weight = iota
	blank          // both are zero
	weak
	strong
)

// nearby is by how many units a position may be off and still be the same, since vectors are rounded on the wire.
const nearby = 2.0

// fit is how well a term gives a value. For a vector, or a part of one, it is also how far off that is.
type fit struct {
	weight
	off float64
}

// holds reports whether the term gives the value, which may be off by tolerance.
func (f fit) holds(tolerance float64) bool { return f.weight != differs && f.off <= tolerance }

// coordinates returns a vector, or a float as the first of three.
func coordinates(v *actor.Value) [3]float64 {
	switch v.Kind() {
	case actor.IsTriple:
		return v.Triple()
	case actor.IsFloat:
		return [3]float64{v.Float()}
	}
	return [3]float64{}
}

func distance(a, b [3]float64) float64 {
	return length([3]float64{a[0] - b[0], a[1] - b[1], a[2] - b[2]})
}

// mayGive spares most terms the measuring.
func (t *term) mayGive(value *actor.Value) bool {
	return value.Kind() == t.value.Kind() || value.Kind() == actor.IsText && t.value.Kind() == actor.IsInt
}

// measure says whether and how a value of f comes from t.
func (t *term) measure(f *actor.Field, value *actor.Value, player string) (Source, fit) {
	if value.Kind() != t.value.Kind() || t.Axis == 0 && value.Kind() != actor.IsTriple {
		source, w := t.explain(f, value)
		if player != "" {
			source.Before, source.After = strings.ReplaceAll(source.Before, player, Speaker), strings.ReplaceAll(source.After, player, Speaker)
		}
		return source, fit{weight: w}
	}
	size, off := length(coordinates(value)), distance(coordinates(value), coordinates(&t.value))
	return Source{Term: t.Term}, fit{strength(size <= nearby, t.Axis == 0 && !t.Rate && size > 8*nearby && off <= nearby), off}
}

func strength(isBlank, isStrong bool) weight {
	switch {
	case isBlank:
		return blank
	case isStrong:
		return strong
	}
	return weak
}

// explain is measure for values that are either the same or not.
func (t *term) explain(f *actor.Field, value *actor.Value) (Source, weight) {
	from, source := &t.value, Source{Term: t.Term}
	switch {
	case value.Kind() == actor.IsText && f.Type == actor.String:
		return t.explainText(string(value.Text()))
	case value.Kind() != from.Kind():
	case value.Kind() == actor.IsFloat:
		if float32(value.Float()) == float32(from.Float()) {
			return source, strength(value.Float() == 0, value.Float() != math.Round(value.Float()))
		}
	case value.Kind() == actor.IsInt && f.Type == actor.Int && value.Int() != from.Int():
		source.Plus = value.Int() - from.Int()
		return source, blank // only its being the same each time can show anything
	case value.Kind() == actor.IsInt, value.Kind() == actor.IsBool, value.Kind() == actor.IsObject:
		if value.Int() == from.Int() {
			return source, strength(value.Int() == 0 || value.Kind() == actor.IsBool, value.Kind() == actor.IsInt && value.Int() > math.MaxUint8)
		}
	case value.Kind() == actor.IsText:
		if bytes.Equal(value.Text(), from.Text()) {
			return source, strength(len(value.Text()) == 0 || string(value.Text()) == "None", false)
		}
	case value.Kind() == actor.IsStruct && f.Type == actor.Struct:
		if reflect.DeepEqual(value.Clone(), from.Clone()) {
			return source, weak
		}
	}
	return source, differs
}

func (t *term) explainText(text string) (Source, weight) {
	const telling = 3 // characters
	source, part := Source{Term: t.Term}, string(t.value.Text())
	if source.Spelt = t.value.Kind() == actor.IsInt; source.Spelt {
		part = strconv.FormatInt(t.value.Int(), 10)
	} else if t.value.Kind() != actor.IsText {
		return source, differs
	}
	at := strings.LastIndex(text, part)
	if at < 0 || part == "" && text != "" {
		return source, differs
	}
	source.Before, source.After = text[:at], text[at+len(part):]
	return source, strength(part == "" || source.Spelt, len(part) >= telling || part == text)
}
