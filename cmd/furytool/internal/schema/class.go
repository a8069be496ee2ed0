// Package schema writes a game's classes for people, as JSON, and as a profile.
package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
)

// Class is a class as the classes command gives it.
type Class struct {
	Class    string   `json:"class"`
	Package  string   `json:"package,omitempty"`
	Parent   string   `json:"parent,omitempty"`
	Abstract bool     `json:"abstract"`
	Handles  *int     `json:"handles,omitempty"`
	Missing  string   `json:"missing,omitempty"`
	Fields   []Field  `json:"fields"`
	Defaults Defaults `json:"defaults,omitempty"`
}

// Field has a profile's keys, and the class that declares it.
type Field struct {
	Handle   *int     `json:"handle,omitempty"`
	Name     string   `json:"name"`
	Owner    string   `json:"owner,omitempty"`
	Type     string   `json:"type"`
	Width    int      `json:"width,omitempty"`
	Count    int      `json:"count,omitempty"`
	Values   []string `json:"values,omitempty"`
	Fields   []Field  `json:"fields,omitempty"`
	Args     []Field  `json:"args,omitzero"`
	Reliable *bool    `json:"reliable,omitempty"`
	Runs     string   `json:"runs,omitempty"`
	Why      string   `json:"why,omitempty"`
}

// Defaults are a class's default values. In JSON they are an object.
type Defaults []actor.Change

func nameOf(u *actor.Change) string {
	if u.Index == actor.None {
		return u.Field.Name
	}
	return fmt.Sprintf("%s[%d]", u.Field.Name, u.Index)
}

// MarshalJSON keeps the values in order.
func (all Defaults) MarshalJSON() ([]byte, error) {
	table := literal.Value{Kind: literal.Table}
	for _, u := range all {
		item := u.Value.Literal(u.Field)
		item.Name = nameOf(&u)
		table.Items = append(table.Items, item)
	}
	return appendJSON(nil, table), nil
}

func appendJSON(b []byte, v literal.Value) []byte {
	quoted := func(s string) []byte {
		text, _ := json.Marshal(s) // a string always can be
		return text
	}
	brackets := "[]"
	switch v.Kind {
	case literal.Bool, literal.Number:
		return append(b, v.Text...)
	case literal.Text, literal.None:
		return append(b, quoted(v.Text)...)
	case literal.Table:
		brackets = "{}"
	case literal.List:
	}
	b = append(b, brackets[0])
	for i, it := range v.Items {
		if i > 0 {
			b = append(b, ',')
		}
		if v.Kind == literal.Table {
			b = append(append(b, quoted(it.Name)...), ':')
		}
		b = appendJSON(b, it)
	}
	return append(b, brackets[1])
}

// Describe returns a class with its whole table or, if an ancestor is missing, its own fields.
func Describe(c *actor.Class) *Class {
	row := &Class{Class: c.Name, Package: c.Package, Abstract: c.Abstract, Missing: c.Missing, Fields: []Field{}}
	if c.Parent != nil {
		row.Parent = c.Parent.Name
	}
	if c.Missing == "" {
		row.Handles = &c.Handles
	}
	for owner, f := range c.All() {
		field := describe(f)
		field.Owner = owner.Name
		if c.Missing == "" {
			field.Handle = &f.Handle
		}
		if c.Missing == "" || owner == c {
			row.Fields = append(row.Fields, field)
		}
	}
	return row
}

func describe(f *actor.Field) Field {
	field := Field{Name: f.Name, Type: string(f.Type), Width: f.Width, Count: f.Count, Values: f.Values, Runs: string(f.Runs), Why: f.Why}
	members := []Field{}
	for i := range f.Members {
		members = append(members, describe(&f.Members[i]))
	}
	if f.Type == actor.Call {
		field.Args, field.Reliable = members, &f.Reliable
	} else {
		field.Fields = members
	}
	return field
}

// spell returns a field's type on one line.
func (f *Field) spell() string {
	var parts []string
	for _, m := range append(f.Fields, f.Args...) {
		parts = append(parts, m.Name+" "+m.spell())
	}
	text := f.Type
	switch actor.Type(f.Type) {
	case actor.Call:
		text = "call(" + strings.Join(parts, ", ") + ")"
		if *f.Reliable {
			text += ", reliable"
		}
		if f.Runs != "" {
			text += ", runs on the " + f.Runs
		}
	case actor.Struct:
		text = "{" + strings.Join(parts, ", ") + "}"
	case actor.Enum:
		text = "enum(" + cmp.Or(strings.Join(f.Values, " "), strconv.Itoa(f.Width)) + ")"
	case actor.Bits:
		text = fmt.Sprintf("bits(%d)", f.Width)
	case actor.Unknown:
		text = "unknown (" + cmp.Or(f.Why, "the profile says so") + ")"
	default:
	}
	if f.Count > 0 {
		text += fmt.Sprintf("[%d]", f.Count)
	}
	return text
}

// WriteText writes the class's table or its defaults.
func (c *Class) WriteText(w io.Writer, defaults bool) error {
	title := strings.TrimPrefix(c.Package+"."+c.Class, ".")
	if c.Parent != "" {
		title += " extends " + c.Parent
	}
	if c.Abstract {
		title += ", abstract"
	}
	if c.Missing != "" {
		title += ": package " + c.Missing + " is missing, so its handles are unknown; these are its own fields, in order"
	}
	text := render.Escape(title) + "\n"
	for i := 0; defaults && i < len(c.Defaults); i++ {
		d := &c.Defaults[i]
		text += render.Escape(fmt.Sprintf("  %s = %s", nameOf(d), appendJSON(nil, d.Value.Literal(d.Field)))) + "\n"
	}
	if defaults && len(c.Defaults) == 0 {
		text += "  it sets no default, so all are zero\n"
	}
	for i := 0; !defaults && i < len(c.Fields); i++ {
		f, handle := &c.Fields[i], "-"
		if f.Handle != nil {
			handle = strconv.Itoa(*f.Handle)
		}
		text += render.Escape(fmt.Sprintf("%5s  %-24s %-20s %s", handle, f.Name, f.Owner, f.spell())) + "\n"
	}
	_, err := io.WriteString(w, text+"\n")
	return err
}

// WriteList writes a row for each class.
func WriteList(w io.Writer, classes []*actor.Class) error {
	var rows [][]string
	for _, c := range classes {
		parent := ""
		handles := strconv.Itoa(c.Handles)
		note := ""
		if c.Parent != nil {
			parent = c.Parent.Name
		}
		if c.Abstract {
			note = "abstract"
		}
		if c.Missing != "" {
			handles, note = "-", strings.TrimPrefix(note+"; needs "+c.Missing, "; ")
		}
		rows = append(rows, []string{c.Name, c.Package, parent, handles, strconv.Itoa(len(c.Fields)), note})
	}
	return render.Table(w, []string{"class", "package", "parent", "handles", "own", "note"}, rows)
}
