package profile

import (
	"path"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
	"github.com/furytool/furytool/handshake"
)

// direction says where the calls whose names fit a pattern run.
type direction struct {
	pattern string
	runs    actor.Runs
}

func (l *loader) readCalls(table *node) {
	table = table.table(string(actor.OnServer), string(actor.OnClient))
	for _, runs := range []actor.Runs{actor.OnServer, actor.OnClient} {
		var patterns []string
		table.get(string(runs)).strs(&patterns)
		for _, pattern := range patterns {
			_, err := path.Match(pattern, "")
			table.get(string(runs)).check(err)
			l.directions = append(l.directions, direction{strings.ToLower(pattern), runs})
		}
	}
}

// direct gives a direction to the class's own calls that have none. A whole name
// counts before a pattern, and of two that are alike in that, the later does.
func (l *loader) direct(c *actor.Class) {
	for i := range c.Fields {
		f := &c.Fields[i]
		if f.Type != actor.Call || f.Runs != "" {
			continue
		}
		name, named := strings.ToLower(f.Name), false
		for _, d := range l.directions {
			if fits, _ := path.Match(d.pattern, name); fits && (!named || d.pattern == name) {
				f.Runs, named = d.runs, d.pattern == name
			}
		}
	}
}

func (l *loader) readTravel(table *node) {
	if table.table("call", "args") == nil {
		return
	}
	l.p.Travel = handshake.Travel{Args: literal.Value{Kind: literal.Table}}
	table.get("call").str(&l.p.Travel.Call)
	if args := table.get("args"); args.is(literal.Table) {
		l.p.Travel.Args = args.value()
	}
}
