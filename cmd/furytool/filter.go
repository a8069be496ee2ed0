package main

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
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

func filterFlags() []cli.Flag {
	return append(placeFlags(), fromFlag(),
		&cli.GenericFlag{Name: "channel", Usage: "only packets with a bunch on channel `N`", Value: new(ranges)},
		listFlag("message", "only packets with a message or an actor field of this `NAME`"),
	)
}

// filter selects output. The decoder still sees every packet.
type filter struct {
	conns, frames, channels ranges
	from                    string
	messages                []string
	active                  bool
}

func newFilter(c *cli.Context) *filter {
	list := func(name string) ranges {
		if r, ok := c.Generic(name).(*ranges); ok {
			return *r
		}
		return nil
	}
	f := &filter{conns: list("conn"), frames: list("frames"), channels: list("channel"), from: c.String("from")}
	for _, names := range c.StringSlice("message") {
		f.messages = append(f.messages, strings.Split(names, ",")...)
	}
	f.active = slices.ContainsFunc([]string{"conn", "frames", "channel", "from", "message"}, c.IsSet)
	return f
}

func (f *filter) keeps(r *replay.Record) bool {
	if !f.active {
		return true
	}
	if !f.conns.holds(r.Conn) || !f.frames.holds(render.Number(r)) || f.from != "" && f.from != r.From.String() {
		return false
	}
	for i := range r.Items {
		if f.keepsItem(&r.Items[i]) {
			return true
		}
	}
	return f.channels == nil && f.messages == nil
}

func (f *filter) keepsItem(it *replay.Item) bool {
	if it.IsAck || !f.channels.holds(it.Channel) {
		return false
	}
	return f.messages == nil || slices.ContainsFunc(it.Messages, f.keepsMessage) ||
		it.Actor != nil && slices.ContainsFunc(it.Actor.Fields, func(u actor.Update) bool { return f.keepsMessage(handshake.Message{Name: u.Name}) })
}

func (f *filter) keepsMessage(m handshake.Message) bool {
	return f.messages == nil || slices.ContainsFunc(f.messages, m.Is)
}
