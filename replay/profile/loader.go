package profile

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// loader builds a profile from its files, base first. Classes and rules stay as
// nodes until the end, since a later file may replace them or what they rely on.
type loader struct {
	p    *Profile
	err  error
	text []string

	classes            []*node
	rules, clientRules []*node
	lines              [2]*node // hello and upgrade
	packages           []*node  // each file's table

	stock      []*node // likewise
	directions []direction

	build  actor.Build  // as far as it is stated
	typed  actor.Things // that some field is given by hand
	folder *library.Folder
}

// newLoader starts from what most games of the family share.
func newLoader() *loader {
	layout := bunch.Layout{PacketIDs: 16384, Channels: 1023, Sequences: 1024, ChannelTypes: 8, MaxPacket: 512}
	return &loader{p: &Profile{
		Game: handshake.Game{
			Client: handshake.End{Layout: layout},
			Server: handshake.End{Layout: layout},
			Timing: link.Timing{KeepAlive: 200 * time.Millisecond, Resend: time.Second, Timeout: 45 * time.Second},
		},
		Private: Private{
			Fields:   []string{"Name", "PlayerName", "Password", "STEAMID", "STEAMTICKET", "Account"},
			Messages: []string{"AUTH"},
		},
	}}
}

var boundKeys = []string{"prefix_bytes", "packet_ids", "channels", "sequences", "channel_types", "max_packet", "strings", "bunch_extra", "ack_extra"}

func (l *loader) apply(root *node) {
	p := l.p
	p.Evidence = ""
	root.get("evidence").str(&p.Evidence)

	layout := root.get("layout").table(append(slices.Clip(boundKeys), "control", "engine", "objects", "names", "client", "server")...)
	readLayout(&p.Client.Layout, layout, layout.get("client").table(boundKeys...))
	readLayout(&p.Server.Layout, layout, layout.get("server").table(boundKeys...))
	if control := layout.get("control"); control != nil {
		p.Codec.Binary = control.choice(0, "text", "binary") == 1
	}

	l.readBuild(layout)
	l.readDialect(root.get("dialect"))
	l.readCalls(root.get("calls"))
	l.readTravel(root.get("travel"))
	l.stock = append(l.stock, root.get("stock"))
	if root.get("script").is(literal.Text) {
		p.Script = root.get("script").path()
	}
	if root.get("packages") != nil {
		l.packages = append(l.packages, root.get("packages").table(packageKeys...))
	}

	timing := root.get("timing").table("keepalive", "resend", "timeout", "rate", "calls")
	timing.get("keepalive").duration(&p.Timing.KeepAlive, time.Millisecond)
	timing.get("resend").duration(&p.Timing.Resend, time.Millisecond)
	timing.get("timeout").duration(&p.Timing.Timeout, time.Millisecond)
	if calls := timing.get("calls"); calls != nil && calls.text == "unlimited" {
		p.Calls = -1
	} else if calls != nil {
		if calls.integer(&p.Calls); p.Calls == 0 {
			calls.failf(`calls must be a number above 0, or "unlimited"`)
		}
	}
	if rate := timing.get("rate"); rate != nil && rate.kind == literal.Text {
		p.Rate = -rate.choice(0, "netspeed", "unlimited")
	} else if rate != nil {
		rate.integer(&p.Rate)
		if p.Rate == 0 {
			rate.failf(`rate must be bytes a second above 0, "netspeed" or "unlimited"`)
		}
	}

	lines := root.get("handshake").table("hello", "upgrade")
	n := lines.get("hello")
	if n != nil {
		n.str(&p.Hello)
		l.lines[0], p.HelloOf = n, p.Name
	}
	n = lines.get("upgrade")
	if n != nil {
		n.str(&p.Upgrade)
		l.lines[1] = n
	}
	for _, v := range root.get("vars").children(literal.Table) {
		l.setVar(v.key, varValues(v))
	}
	private := root.get("private").table("fields", "messages", "keep")
	var more Private
	private.get("fields").strs(&more.Fields)
	private.get("messages").strs(&more.Messages)
	private.get("keep").strs(&more.Keep)
	p.Private = Private{append(p.Private.Fields, more.Fields...), append(p.Private.Messages, more.Messages...), append(p.Private.Keep, more.Keep...)}
	inherited := len(p.Codec.Tables)
	for _, n := range root.get("message").list() {
		inherited = l.addMessage(n, inherited)
	}
	l.classes = replace(l.classes, root.get("class").list(), "name")
	l.rules = replace(l.rules, root.get("rule").list(), "on")
	l.clientRules = replace(l.clientRules, root.get("client_rule").list(), "on")
}

func readLayout(into *bunch.Layout, tables ...*node) {
	for _, t := range tables {
		bounds := []*int{&into.PrefixBytes, &into.PacketIDs, &into.Channels, &into.Sequences, &into.ChannelTypes, &into.MaxPacket}
		for i, bound := range bounds {
			if n := t.get(boundKeys[i]); n != nil {
				n.integer(bound)
				n.check(into.Validate())
			}
		}
		into.Strings = bitstream.StringForm(t.get("strings").choice(int(into.Strings), "int32", "compact"))
		readExtra(&into.BunchExtra, t.get("bunch_extra"), bunch.AfterReliable, bunch.AfterClose, bunch.AfterChannel, bunch.AfterType)
		readExtra(&into.AckExtra, t.get("ack_extra"), bunch.AfterAck, bunch.AfterIsAck)
		if t != nil {
			t.check(into.Validate())
		}
	}
}

// readExtra reads { bits, after }. The first of positions is the default.
func readExtra(into *bunch.Extra, n *node, positions ...bunch.Position) {
	if n.table("bits", "after") == nil {
		return
	}
	var names []string
	for _, p := range positions {
		names = append(names, p.String())
	}
	*into = bunch.Extra{Bits: 1, After: positions[n.get("after").choice(0, names...)]}
	n.get("bits").integer(&into.Bits)
}

// replace returns base without the tables whose key any of more has too, then more.
func replace(base, more []*node, key string) []*node {
	named := map[string]bool{}
	for _, n := range more {
		if id := n.get(key); !n.is(literal.Table) || !id.is(literal.Text) || id.text == "" {
			n.failf("a [[%s]] needs %q", n.key, key)
			return base
		}
		named[strings.ToLower(n.get(key).text)] = true
	}
	base = slices.DeleteFunc(base, func(n *node) bool { return named[strings.ToLower(n.get(key).text)] })
	return append(base, more...)
}

func varValues(n *node) []string {
	if n.kind != literal.List {
		return []string{n.scalar()}
	}
	if len(n.items) == 0 {
		n.failf("the sweep %s has no values", n.key)
	}
	values := make([]string, len(n.items))
	for i, it := range n.items {
		values[i] = it.scalar()
	}
	return values
}

func (l *loader) setVar(name string, values []string) {
	l.p.Vars = slices.DeleteFunc(l.p.Vars, func(v rules.Var) bool { return v.Name == name })
	l.p.Vars = append(l.p.Vars, rules.Var{Name: name, Values: values})
}

// addMessage adds a table in place of any inherited one of the same id or name.
// The first inherited tables are those; it returns how many of them are left.
func (l *loader) addMessage(n *node, inherited int) int {
	if n.table("id", "name", "fields", "partial") == nil {
		return inherited
	}
	var t control.Table
	id := -1
	n.get("id").integer(&id)
	n.get("name").str(&t.Name)
	n.get("partial").boolean(&t.Partial)
	t.ID = uint8(id)
	if id < 0 || id > math.MaxUint8 || t.Name == "" || strings.ContainsAny(t.Name, " \t") {
		n.failf("a [[message]] needs an id from 0 to 255 and a name of one word")
	}
	for _, f := range n.get("fields").list() {
		var c control.Column
		f.table("name", "type").get("name").str(&c.Name)
		f.get("type").str(&c.Type)
		f.check(c.Validate())
		if c.Name == "" || slices.ContainsFunc(t.Fields, func(o control.Column) bool { return strings.EqualFold(o.Name, c.Name) }) {
			f.failf("each field of %s needs a name of its own", t.Name)
		}
		t.Fields = append(t.Fields, c)
	}
	same := func(o control.Table) bool { return o.ID == t.ID || strings.EqualFold(o.Name, t.Name) }
	tables := l.p.Codec.Tables
	if slices.ContainsFunc(tables[inherited:], same) {
		n.failf("another [[message]] has the id %d or the name %s", t.ID, t.Name)
		return inherited
	}
	l.p.Codec.Tables = append(slices.DeleteFunc(tables, same), t)
	return inherited - (len(tables) + 1 - len(l.p.Codec.Tables))
}

func (l *loader) finish() {
	p := l.p
	classes := l.newClassBuilder()
	l.openPackages(func(c *actor.Class) {
		classes.amend(c)
		l.direct(c)
	})
	if l.err != nil {
		return
	}
	written := classes.build()
	if l.err != nil {
		return
	}
	p.Catalog = l.compile(written)
	p.Stock = l.stockOf(p.Catalog.Engine)
	p.Server.Rules = l.buildRules(l.rules, &p.Server.Layout)
	p.Client.Rules = l.buildRules(l.clientRules, &p.Client.Layout)
	l.answerUses()
	for i, layout := range []*bunch.Layout{&p.Client.Layout, &p.Server.Layout} {
		if n := l.lines[i]; n != nil && n.text != "" {
			line := rules.Line(n.text)
			l.checkSend(n, &line, layout)
		}
	}
}
