package lives

import (
	"fmt"
	"strconv"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/words"
)

// The rows are streamed, so their columns have fixed widths.
const (
	actorRow  = "%4v %6v %7v  %-24s %7v %7v %8v %9v  "
	changeRow = "%6v %7v  %-24s "
)

// ActorHeading is the line above the rows of actors.
var ActorHeading = fmt.Sprintf(actorRow, "conn", "actor", "channel", "class", "opened", "closed", "bunches", "bits") + "at\n"

// Title returns an actor's class or, without one, its archetype.
func Title(a *world.Actor) string {
	switch {
	case a.Class != nil:
		return render.Escape(a.Class.Name)
	case a.Archetype != actor.None:
		return "archetype " + strconv.Itoa(a.Archetype)
	}
	return "?"
}

func frame(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}

// AppendActor appends an actor's row and, with values, a line for each of its properties and calls.
func AppendActor(b []byte, c *Conn, a *world.Actor, values bool, keep Fields) []byte {
	b = fmt.Appendf(b, actorRow, c.Number, a.Number, a.Channel, Title(a), frame(a.Opened), frame(a.Closed), a.Bunches, a.Bits)
	switch {
	case a.Location.Kind() != actor.Absent:
		b = render.AppendValue(b, nil, &a.Location, nil)
	case a.Archetype != actor.None:
		b = render.AppendObject(b, a.Archetype, c.Numbers)
	case a.Opened != 0:
		b = append(b, "(its open is not understood)"...)
	default:
		b = append(b, "(its open is not in the capture)"...)
	}
	if a.Gaps > 0 {
		b = append(b, "  (the capture lacks some of its bunches)"...)
	}
	if a.Doubtful > 0 {
		b = fmt.Appendf(b, "  (%s left out)", words.Count(a.Doubtful, "doubtful bunch"))
	}
	b = append(b, '\n')
	if !values {
		return b
	}
	const indent = "                     "
	for v := range a.Values() {
		if keep.has(v.Field) {
			b = appendChange(append(b, indent...), v, c.Numbers)
		}
	}
	for _, calls := range a.Calls() {
		if keep.has(calls.Field) {
			b = fmt.Appendf(b, "%s%s() x %d\n", indent, render.Escape(calls.Field.Name), calls.Count)
		}
	}
	return b
}

// AppendChange appends the row of a property that was sent, or of a call.
func AppendChange(b []byte, lines *render.Lines, d *replay.Delivery, a *world.Actor, c *actor.Change) []byte {
	b = append(lines.AppendLead(b, d.Number(), d.Time, d.Conn), d.From.Mark()...)
	b = fmt.Appendf(b, changeRow, "@"+strconv.Itoa(a.Number), "ch "+strconv.Itoa(a.Channel), Title(a))
	return appendChange(b, c, d.Item.Body.Numbers())
}

// appendChange ends a line with a change and its note.
func appendChange(b []byte, c *actor.Change, numbers actor.Numbers) []byte {
	b = render.AppendChange(b, c, numbers)
	if note := c.Note(); note != "" {
		b = fmt.Appendf(b, "  (%s)", render.Escape(note))
	}
	return append(b, '\n')
}
