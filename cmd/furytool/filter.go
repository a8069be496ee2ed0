package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// ranges is a flag of numbers and ranges, such as 3,10-20,100-. With none, it holds every number.
type ranges [][2]int

func (r *ranges) String() string { return "" }

func (r *ranges) Set(s string) error {
	for part := range strings.SplitSeq(s, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(part), "-")
		switch {
		case !isRange:
			to = from
		case to == "":
			to = strconv.Itoa(math.MaxInt)
		case from == "":
			from = "0"
		}
		low, errLow := strconv.Atoi(from)
		high, errHigh := strconv.Atoi(to)
		if errLow != nil || errHigh != nil || low > high {
			return errors.New("want numbers or ranges, as in 3,10-20,100-")
		}
		*r = append(*r, [2]int{low, high})
	}
	return nil
}

func (r ranges) holds(n int) bool {
	return r == nil || slices.ContainsFunc(r, func(span [2]int) bool { return span[0] <= n && n <= span[1] })
}

// placeFlags select packets by where they are.
func placeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "conn", Usage: "only connection `N` (or a list such as 1,3-5)", Value: new(ranges)},
		&cli.GenericFlag{Name: "frames", Usage: "only frames `A-B`", Value: new(ranges)},
	}
}

func fromFlag() cli.Flag {
	return choiceFlag("from", "only what this `END` sent", "", "client", "server")
}

func channelFlag() cli.Flag {
	return &cli.GenericFlag{Name: "channel", Usage: "only channel `N`", Value: new(ranges)}
}

// filterFlags select whole packets.
func filterFlags() []cli.Flag {
	return append(placeFlags(), fromFlag(), channelFlag(), listFlag("message", "only packets with a control message of this `NAME`"))
}

// actorFlags select parts of packets.
func actorFlags() []cli.Flag {
	return []cli.Flag{
		listFlag("class", "only actors of the class `NAME`, or of a subclass"),
		listFlag("field", "only the property or call `NAME`"),
		&cli.GenericFlag{Name: "actor", Usage: "only actor `N` of each connection, as the actors command counts", Value: new(ranges)},
	}
}

// names returns the values of a flag that may be repeated, or hold a list with commas.
func names(c *cli.Context, flag string) []string {
	var all []string
	for _, list := range c.StringSlice(flag) {
		for name := range strings.SplitSeq(list, ",") {
			all = append(all, strings.TrimSpace(name))
		}
	}
	return all
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// filter selects output. The decoder still sees every packet.
type filter struct {
	conns, frames, channels, actors ranges
	from                            string
	messages, classes, fields       []string
	active                          bool
	heard                           map[string]bool // the names of control messages, with --message
}

// newFilter reads the flags, and refuses a class or a field that the schema lacks.
func (j *job) newFilter() (*filter, error) {
	j.in.Survey()
	c := j.c
	list := func(name string) ranges {
		if r, ok := c.Generic(name).(*ranges); ok {
			return *r
		}
		return nil
	}
	f := &filter{
		conns: list("conn"), frames: list("frames"), channels: list("channel"), actors: list("actor"), from: c.String("from"),
		messages: names(c, "message"), classes: names(c, "class"), fields: names(c, "field"), heard: map[string]bool{},
	}
	f.active = slices.ContainsFunc([]string{"conn", "frames", "channel", "from", "message", "class", "field", "actor"}, c.IsSet)
	catalog := j.in.Profile().Catalog
	if catalog.Empty() && len(f.classes)+len(f.fields) > 0 {
		return nil, usageError(c.Command, "--class and --field need classes: give the game's folder with --packages, or a profile with [[class]]")
	}
	for i, name := range f.classes {
		if catalog.Class(name) == nil {
			return nil, fmt.Errorf("--class: there is no class %q%s", name, words.Nearest(name, classNames(catalog.Classes())))
		}
		f.classes[i] = catalog.Class(name).Name
	}
	for _, name := range f.fields {
		if catalog.Fields(name) == nil {
			return nil, fmt.Errorf("--field: no class has a field %q%s", name, words.Nearest(name, catalog.FieldNames()))
		}
	}
	return f, nil
}

// reviewMessages warns of each --message that nothing is called. A text message may have any name, so that waits for the end.
func (f *filter) reviewMessages(j *job) {
	p := j.in.Profile()
	heard := slices.Collect(maps.Keys(f.heard))
	for _, name := range f.messages {
		if !p.Codec.Has(name) && !containsFold(heard, name) && p.Catalog.Fields(name) == nil {
			j.notice(fmt.Sprintf("--message: nothing is called %q%s", name, words.Nearest(name, slices.Concat(p.Codec.Names(), heard, p.Catalog.FieldNames()))))
		}
	}
}

func (f *filter) keepsPlace(conn, frame int, from capture.Sender) bool {
	return f.conns.holds(conn) && f.frames.holds(frame) && (f.from == "" || f.from == from.String())
}

func (f *filter) keeps(r *record.Record) bool {
	if !f.active {
		return true
	}
	kept := f.channels == nil && f.messages == nil
	for i := range r.Items {
		kept = f.keepsItem(&r.Items[i]) || kept
	}
	return kept && f.keepsPlace(r.Conn, render.Number(r), r.From)
}

func (f *filter) keepsItem(it *record.Item) bool {
	const maxHeard = 4096
	if it.IsAck || f.messages == nil {
		return !it.IsAck && f.channels.holds(it.Channel)
	}
	named := it.Body != nil && slices.ContainsFunc(it.Body.Changes, func(c actor.Change) bool { return containsFold(f.messages, c.Field.Name) })
	for _, m := range it.Messages {
		named = named || containsFold(f.messages, m.Name)
		if len(f.heard) < maxHeard || named {
			f.heard[m.Name] = true
		}
	}
	return named && f.channels.holds(it.Channel)
}

func (f *filter) keepsClass(class *actor.Class) bool {
	return f.classes == nil || slices.ContainsFunc(f.classes, class.Is)
}

func (f *filter) keepsActor(conn int, a *world.Actor) bool {
	return f.conns.holds(conn) && f.channels.holds(a.Channel) && f.actors.holds(a.Number) && f.keepsClass(a.Class)
}

func (f *filter) keepsField(field *actor.Field) bool {
	return f.fields == nil || containsFold(f.fields, field.Name)
}

// keepsPath is keepsField for the path of a span.
func (f *filter) keepsPath(path string) bool {
	name, _, _ := strings.Cut(path, ".")
	return containsFold(f.fields, name)
}
