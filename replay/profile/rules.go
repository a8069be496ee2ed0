package profile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/internal/keys"
	"github.com/furytool/furytool/replay/words"
)

// inherited reports whether n is a built-in's text line in a profile that has
// since turned to binary control, where it can never apply.
func (l *loader) inherited(n *node) bool {
	return l.p.Codec.Binary && slices.Contains(Builtins(), n.doc.path) && n.doc.path != l.p.Name
}

func (l *loader) checkSend(n *node, s *rules.Send, layout *bunch.Layout) {
	if l.inherited(n) {
		return
	}
	// These may come right on a connection, which has numbers of its own.
	if err := l.p.Check(s, layout); errors.Is(err, actor.ErrNoNumbers) || errors.Is(err, actor.ErrNoObject) {
		l.warn(n, "%v", err)
	} else {
		n.check(err)
	}
}

func (l *loader) warn(n *node, format string, args ...any) {
	l.p.Warnings = append(l.p.Warnings, fmt.Sprintf("%s: line %d: ", n.doc.path, n.line)+fmt.Sprintf(format, args...))
}

func (l *loader) buildRules(nodes []*node, layout *bunch.Layout) []rules.Rule {
	var all []rules.Rule
	for _, n := range nodes {
		var r rules.Rule
		n.table("on", "match", "after", "every", "times", "send", "close")
		n.get("on").str(&r.On)
		n.get("after").duration(&r.After, 0)
		n.get("every").duration(&r.Every, time.Millisecond)
		n.get("times").integer(&r.Times)
		n.get("close").boolean(&r.Close)
		switch {
		case l.inherited(n):
			continue
		case r.Times > 0 && r.Every == 0:
			n.failf("times needs every")
		case r.Close && r.Every > 0 && r.Times == 0:
			n.failf("a rule that repeats for ever never closes; add times")
		case strings.ContainsAny(r.On, " \t"):
			n.get("on").failf("on is one word, a message's name; match its fields with match")
		case l.p.Codec.Binary && !l.isTrigger(r.On):
			n.get("on").failf("%q is neither a [[message]] nor a call of a class%s", r.On, words.Nearest(r.On, l.triggers()))
		case !l.p.Catalog.Empty() && !l.p.Codec.Has(r.On) && !l.isTrigger(r.On):
			l.warn(n.get("on"), "%q is neither a handshake message nor a call of a class, so only a line of that name fires the rule%s", r.On, words.Nearest(r.On, l.triggers()))
		}
		for _, m := range n.get("match").children(literal.Table) {
			r.Match = append(r.Match, control.Field{Name: m.key, Value: m.scalar()})
		}
		entries := []*node{n.get("send")}
		if entries[0] == nil || entries[0].kind == literal.List {
			entries = entries[0].list()
		}
		for _, entry := range entries {
			s := readSend(entry)
			if l.err == nil {
				l.checkSend(entry, &s, layout)
				r.Send = append(r.Send, s)
			}
		}
		all = append(all, r)
	}
	return all
}

func (l *loader) isTrigger(name string) bool {
	return slices.ContainsFunc(l.p.Codec.Tables, func(t control.Table) bool { return strings.EqualFold(t.Name, name) }) || l.isCall(name)
}

func (l *loader) isCall(name string) bool {
	return slices.ContainsFunc(l.p.Catalog.Fields(name), func(f *actor.Field) bool { return f.Type == actor.Call })
}

// triggers returns every name that a rule can be on.
func (l *loader) triggers() []string {
	calls := slices.DeleteFunc(l.p.Catalog.FieldNames(), func(name string) bool { return !l.isCall(name) })
	return append(calls, l.p.Codec.Names()...)
}

// readSend reads a line, or a bunch in a record's keys. A record's kind and seq
// are allowed, so that one can be pasted, and mean nothing.
func readSend(n *node) rules.Send {
	if n.kind == literal.Text {
		return rules.Line(n.text)
	}
	var s rules.Send
	if n.table("channel", "open", "close", "reliable", "control", "type", "bits", "data", "write", "messages", "actor", "kind", "seq") == nil {
		return s
	}
	b := &s.Bunch
	n.get("channel").integer(&b.Channel)
	n.get("open").boolean(&b.Open)
	n.get("close").boolean(&b.Close)
	n.get("reliable").boolean(&b.Reliable)
	n.get("control").boolean(&b.BareControl)
	b.Type = bunch.Actor
	if b.Channel == 0 {
		b.Type = bunch.Control
	}
	var err error
	if t := n.get("type"); t != nil {
		b.Type, err = bunch.ParseChannelType(t.scalar())
		t.check(err)
	}

	given := slices.DeleteFunc([]string{"data", "write", "messages", "actor"}, func(key string) bool { return n.get(key) == nil })
	if len(given) > 1 {
		n.failf("the payload is given twice, by %s and by %s; delete one", given[0], given[1])
	}
	if data := n.get("data"); data.is(literal.Text) {
		if b.Data, err = hex.DecodeString(strings.Join(strings.Fields(data.text), "")); err != nil {
			data.failf("data must be whole bytes of hex")
		}
	}
	b.Bits = 8 * len(b.Data)
	n.get("bits").integer(&b.Bits)
	if (b.Bits+7)/8 != len(b.Data) {
		n.failf("bits = %d needs %d bytes of data, but there are %d; without data, leave bits out", b.Bits, (b.Bits+7)/8, len(b.Data))
	} else if b.Bits%8 != 0 && b.Data[len(b.Data)-1]>>(b.Bits%8) != 0 {
		n.failf("data has bits set beyond bits = %d", b.Bits)
	}
	n.get("write").strs(&s.Write)
	for _, m := range n.get("messages").list() {
		message := control.Message{Text: m.text}
		if m.kind != literal.Text {
			message, err = keys.Message(m.value())
			m.check(err)
		}
		s.Messages = append(s.Messages, message)
	}
	if a := n.get("actor"); a != nil {
		s.Actor, err = keys.Actor(a.value())
		a.check(err)
	}
	return s
}
