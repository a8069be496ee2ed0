package profile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/furytool/furytool/bunch/literal"
)

// A profile is read from go-toml's syntax tree and not unmarshalled: that way
// every value knows its line, so a rule that is valid TOML but cannot be sent
// is reported as exactly as a syntax error is.

const maxNesting = 32

// node is a TOML value. A nil node is a key that is absent.
type node struct {
	doc     *document
	kind    literal.Kind
	key     string
	line    int
	text    string
	items   []*node
	byKey   map[string]*node
	defined bool // by a header or a value, and not only by a longer key's path
}

// document is one file, and the first fault found in it.
type document struct {
	path     string
	data     []byte
	newlines []int32
	err      *error // shared by all the files of a profile
}

func (n *node) failf(format string, args ...any) {
	if *n.doc.err == nil {
		*n.doc.err = fmt.Errorf("%s: line %d: %w", n.doc.path, n.line, fmt.Errorf(format, args...))
	}
}

// check records err, if there is one, at n's line.
func (n *node) check(err error) {
	if err != nil {
		n.failf("%w", err)
	}
}

func parseTOML(path string, data []byte, fault *error) *node {
	d := &document{path: path, data: data, err: fault, newlines: make([]int32, 0, bytes.Count(data, []byte("\n")))}
	for i, c := range data {
		if c == '\n' {
			d.newlines = append(d.newlines, int32(i))
		}
	}
	root := &node{doc: d, kind: literal.Table, line: 1}
	var p unstable.Parser
	p.Reset(data)
	for table := root; *fault == nil && p.NextExpression(); {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			table.assign(e, 0)
		} else {
			table = root.header(e)
		}
	}
	if err := p.Error(); err != nil {
		at := &node{doc: d, line: len(d.newlines) + 1}
		if syntax, ok := errors.AsType[*unstable.ParserError](err); ok && len(syntax.Highlight) > 0 {
			at.line = d.lineAt(cap(data) - cap(syntax.Highlight))
		}
		if bytes.ContainsAny(data, "“”\u00a0") {
			err = fmt.Errorf("%w (the file has curly quotes or no-break spaces, and TOML needs plain ones)", err)
		}
		at.check(err)
	}
	return root
}

func (d *document) lineAt(offset int) int {
	i, _ := slices.BinarySearch(d.newlines, int32(offset))
	return i + 1
}

// walk returns the node at a dotted key, making tables on the way.
func (n *node) walk(key unstable.Iterator) *node {
	for depth := 0; key.Next(); depth++ {
		if n.kind == literal.List && len(n.items) > 0 {
			n = n.items[len(n.items)-1]
		}
		k := key.Node()
		child := &node{doc: n.doc, kind: literal.Table, key: string(k.Data), line: n.doc.lineAt(int(k.Raw.Offset))}
		old := n.byKey[child.key]
		switch {
		case n.kind != literal.Table || depth > maxNesting:
			child.failf("%q cannot have a key %q", n.key, child.key)
			return child
		case old != nil:
			if key.IsLast() && old.kind != literal.List {
				old.line = child.line
			}
			child = old
		default:
			if n.byKey == nil {
				n.byKey = map[string]*node{}
			}
			n.items, n.byKey[child.key] = append(n.items, child), child
		}
		n = child
	}
	return n
}

func (n *node) header(e *unstable.Node) *node {
	t := n.walk(e.Key())
	if e.Kind == unstable.ArrayTable && (t.kind == literal.List || !t.defined && t.items == nil) {
		item := &node{doc: n.doc, kind: literal.Table, key: t.key, line: n.doc.lineAt(int(e.Child().Raw.Offset))}
		t.kind, t.defined, t.items = literal.List, true, append(t.items, item)
		return item
	}
	if t.defined || e.Kind == unstable.ArrayTable {
		t.failf("%q is defined twice", t.key)
	}
	t.defined = true
	return t
}

func (n *node) assign(keyValue *unstable.Node, depth int) {
	t := n.walk(keyValue.Key())
	if t.defined || t.items != nil {
		t.failf("%q is defined twice", t.key)
		return
	}
	t.set(keyValue.Value(), depth)
}

func (n *node) set(v *unstable.Node, depth int) {
	n.defined = true
	if depth > maxNesting {
		n.failf("values are nested more than %d deep", maxNesting)
		return
	}
	if v.Raw.Length > 0 {
		n.line = n.doc.lineAt(int(v.Raw.Offset))
	}
	switch v.Kind {
	case unstable.String:
		n.kind, n.text = literal.Text, string(v.Data)
	case unstable.Bool:
		n.kind, n.text = literal.Bool, string(v.Data)
	case unstable.Float:
		n.kind, n.text = literal.Number, strings.ReplaceAll(string(v.Data), "_", "")
	case unstable.Integer:
		i, err := strconv.ParseInt(string(v.Data), 0, 64)
		if digits := bytes.TrimLeft(v.Data, "+-"); err != nil || len(digits) > 1 && digits[0] == '0' && digits[1] <= '9' {
			n.failf("%s is not a TOML integer; put it in quotes", v.Data)
		}
		n.kind, n.text = literal.Number, strconv.FormatInt(i, 10)
	case unstable.Array:
		n.kind = literal.List
		for it := v.Children(); it.Next(); {
			item := &node{doc: n.doc, kind: literal.Table, key: n.key, line: n.line}
			item.set(it.Node(), depth+1)
			n.items = append(n.items, item)
		}
	case unstable.InlineTable:
		for it := v.Children(); it.Next(); {
			n.assign(it.Node(), depth+1)
		}
	default:
		n.failf("%s: a profile has no dates or times; put it in quotes", n.key)
	}
}

var kindNames = map[literal.Kind]string{
	literal.Bool: "true or false", literal.Number: "a whole number", literal.Text: "a string in quotes",
	literal.List: "a list (for a section, write [[double brackets]])", literal.Table: "a table",
}

// is reports whether n is present and of that kind; another kind is a fault.
func (n *node) is(kind literal.Kind) bool {
	if n != nil && n.kind != kind {
		n.failf("%s must be %s", n.key, kindNames[kind])
	}
	return n != nil && n.kind == kind
}

// table checks that n is a table with none but these keys, and returns n.
func (n *node) table(keys ...string) *node {
	if !n.is(literal.Table) {
		return nil
	}
	for _, it := range n.items {
		if !slices.Contains(keys, it.key) {
			it.failf("unknown key %q; the keys here are %s", it.key, strings.Join(keys, ", "))
		}
	}
	return n
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

// children returns the items of a list or a table.
func (n *node) children(kind literal.Kind) []*node {
	if !n.is(kind) {
		return nil
	}
	return n.items
}

func (n *node) list() []*node { return n.children(literal.List) }

// The methods below leave *into alone when the key is absent.

func (n *node) str(into *string) {
	if n.is(literal.Text) {
		*into = n.text
	}
}

func (n *node) boolean(into *bool) {
	if n.is(literal.Bool) {
		*into = n.text == "true"
	}
}

func (n *node) integer(into *int) {
	if n.is(literal.Number) {
		i, err := strconv.Atoi(n.text)
		*into = i
		if err != nil || i < 0 {
			n.failf("%s must be a whole number, and not negative", n.key)
			*into = 0
		}
	}
}

func (n *node) integers(into *[]int) {
	for _, it := range n.list() {
		*into = append(*into, 0)
		it.integer(&(*into)[len(*into)-1])
	}
}

func (n *node) strs(into *[]string) {
	if n.is(literal.List) {
		*into = make([]string, len(n.items))
		for i, it := range n.items {
			it.str(&(*into)[i])
		}
	}
}

func (n *node) duration(into *time.Duration, least time.Duration) {
	if n == nil {
		return
	}
	const most = 365 * 24 * time.Hour
	d, err := time.ParseDuration(n.text)
	*into = d
	if err != nil || n.kind != literal.Text || d < least || d > most {
		n.failf(`%s must be a duration such as "200ms" or "1.5s", from %v to a year`, n.key, least)
	}
}

// choice returns the index of n's value among options, or current if n is absent.
func (n *node) choice(current int, options ...string) int {
	if !n.is(literal.Text) {
		return current
	}
	i := slices.Index(options, n.text)
	if i < 0 {
		n.failf("%s must be one of %q", n.key, options)
		return current
	}
	return i
}

// path returns a string as a path, which starts at the folder of n's file. The empty one stays empty.
func (n *node) path() string {
	if n.text == "" {
		return ""
	}
	return relativeTo(filepath.Dir(n.doc.path), n.text)
}

// scalar returns the text of a string, a number or a bool.
func (n *node) scalar() string {
	if n.kind == literal.List || n.kind == literal.Table {
		n.failf("%s must be a single value", n.key)
	}
	return n.text
}

func (n *node) value() literal.Value {
	v := literal.Value{Kind: n.kind, Text: n.text}
	for _, it := range n.items {
		item := it.value()
		if n.kind == literal.Table {
			item.Name = it.key
		}
		v.Items = append(v.Items, item)
	}
	return v
}
