package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// readBuild reads the keys of [layout] that are about actors' payloads.
func (l *loader) readBuild(layout *node) {
	engine := layout.get("engine")
	engine.integer(&l.build.Engine)
	if engine != nil && (l.build.Engine < 1 || l.build.Engine > 3) {
		engine.failf("engine must be 1, 2 or 3")
	}
	layout.get("objects").integer(&l.build.Objects)
	layout.get("names").integer(&l.build.Names)
	if max(l.build.Objects, l.build.Names) > math.MaxInt32 {
		layout.failf("objects and names must be below 2^31")
	}
}

// readDialect reads [dialect], and after it each [[dialect.since]], lowest version first.
func (l *loader) readDialect(table *node) {
	const maxVersions = 64
	l.build.Overrides = append(l.build.Overrides, actor.Override{Forms: readForms(table, "since")})
	var later []actor.Override
	for _, n := range table.get("since").list() {
		o := actor.Override{Forms: readForms(n, "version")}
		n.get("version").integer(&o.Since)
		if o.Since == 0 || len(later) == maxVersions {
			n.failf("a [[dialect.since]] needs a version above 0, and there may be %d of them", maxVersions)
		}
		later = append(later, o)
	}
	slices.SortStableFunc(later, func(a, b actor.Override) int { return a.Since - b.Since })
	l.build.Overrides = append(l.build.Overrides, later...)
}

// readForms reads a table that has a form for any of the things, and one other key.
func readForms(table *node, other string) (d actor.Dialect) {
	var keys []string
	for t := range actor.ThingCount {
		keys = append(keys, t.String())
	}
	table = table.table(append(keys, other)...)
	for t := range actor.ThingCount {
		if n := table.get(t.String()); n.is(literal.Text) {
			var err error
			d[t], err = t.ParseForm(n.text)
			n.check(err)
		}
	}
	return d
}

// noteTypes notes which things some field is said by hand to hold.
func (l *loader) noteTypes(fields ...actor.Field) {
	for i := range fields {
		l.typed |= fields[i].Needs()
	}
}

// compile joins the classes and forms that were written by hand and those of the packages.
func (l *loader) compile(written []*actor.Class) *actor.Catalog {
	build := l.build
	if l.p.Packages == nil {
		if l.p.Server.Layout.Strings == bitstream.Int32 {
			build.Engine = cmp.Or(build.Engine, 3)
		}
		build.Engine = cmp.Or(build.Engine, 1)
		return actor.Compile(build, written, nil)
	}
	rules := l.p.Packages.Rules()
	// Whoever gives a field one of these types by hand means the engine's form, where the build's own is unknown.
	for t := range actor.ThingCount {
		if l.typed.Has(t) && !rules.Forms[t].Known() {
			rules.Forms[t] = actor.Form{}
		}
	}
	build.Engine = rules.Engine
	build.Overrides = slices.Insert(build.Overrides, 0, actor.Override{Forms: rules.Forms})
	return actor.Compile(build, written, l.p.Packages)
}
