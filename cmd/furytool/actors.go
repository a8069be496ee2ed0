package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/cmd/furytool/internal/lives"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) actorsCommand() *cli.Command {
	return &cli.Command{
		Name: "actors", Usage: "follow each actor from its open to its close", ArgsUsage: "INPUT...",
		Description: "An actor's row is printed when it closes, or when its connection ends. Actors count from 1 on each connection.\n\n" +
			examples("actors match.pcap --packages game", "actors match.pcap --packages game --at 900 --class Pawn",
				"actors match.pcap --packages game --changes --field Health --csv"),
		Flags: slices.Concat([]cli.Flag{
			numberFlag("at", "only those alive at `FRAME`, with their values then", 0, 1),
			switchFlag("changes", "print each property that was sent, and each call"),
			switchFlag("csv", "with --changes, print CSV with a row for each scalar"),
		}, resultFlags(), placeFlags(), []cli.Flag{fromFlag(), channelFlag()}, actorFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			changes := c.Bool("changes")
			err := cmp.Or(exclusive(c, "at", "changes"), exclusive(c, "csv", "json"), needs(c, "csv", "--changes", changes),
				needs(c, "frames", "--changes (for one moment, use --at)", changes), needs(c, "from", "--changes", changes))
			if err != nil {
				return err
			}
			return t.reading(c, nil, listActors)
		},
	}
}

// actorList prints the rows of the actors command.
type actorList struct {
	*job
	filter *filter
	asJSON bool
	at     int
	values bool // a row of text is followed by the actor's values
	lines  render.Lines
	csv    *lives.CSV
	rows   int
	err    error
}

var errPastFrame = errors.New("the frame has been reached")

func listActors(j *job) error {
	f, err := j.newFilter()
	if err != nil {
		return err
	}
	l := &actorList{job: j, filter: f, asJSON: j.c.Bool("json"), at: number(j.c, "at"), lines: render.Lines{Palette: j.out.palette}}
	l.values = l.at > 0 || f.fields != nil || f.actors != nil
	follower := lives.Follower{OnEnd: l.actor, Forgetful: !l.values && !l.asJSON}
	if j.c.Bool("changes") {
		follower = lives.Follower{OnChange: l.change, Forgetful: true}
	}
	if j.c.Bool("csv") {
		l.csv = new(lives.CSV)
		heading := lives.CSVHeading
		if j.out.temp != "" {
			heading = "\ufeff" + heading // without which Excel takes a file for the system's code page
		}
		_, _ = j.out.WriteString(heading) // an error stays in the writer
	}
	sequencer := replay.NewSequencer(&j.in.Profile().Game, func(d *replay.Delivery) { follower.Add(d) })
	last := 0
	err = j.each(func(r *record.Record) error {
		if l.at > 0 && render.Number(r) > l.at {
			return errPastFrame
		}
		if l.lines.Start.IsZero() {
			l.lines.Start = r.Time
		}
		last = render.Number(r)
		sequencer.Add(r)
		return l.err
	})
	sequencer.Finish()
	switch {
	case errors.Is(err, errPastFrame):
		err = nil
	case err == nil && last < l.at:
		j.notice(fmt.Sprintf("the input ends at frame %d, so these are the actors that were alive then", last))
	}
	l.sumUp(follower.OnChange != nil)
	return cmp.Or(err, l.err)
}

func (l *actorList) sumUp(changes bool) {
	noun := "actor"
	if changes {
		noun = "change"
	}
	if !l.asJSON && l.csv == nil && l.records > 0 {
		fmt.Fprintln(l.out, words.Count(l.rows, noun))
	}
	if (changes || l.rows > 0) && l.in.Profile().Catalog.Empty() {
		l.notice("no class is known, so no property or call can be read; give the game's folder with --packages")
	}
}

func (l *actorList) write(row []byte) {
	l.rows++
	if _, err := l.out.Write(row); err != nil {
		l.err = err
	}
}

func (l *actorList) actor(c *lives.Conn, a *world.Actor) {
	if l.at > 0 && (!a.Alive() || c.Over != 0) || !l.filter.keepsActor(c.Number, a) || !l.hasField(a) {
		return
	}
	if l.asJSON {
		l.write(lives.AppendActorJSON(l.out.AvailableBuffer(), c, a, l.filter.keepsField))
		return
	}
	if l.rows == 0 {
		_, _ = l.out.WriteString(lives.ActorHeading) // an error stays in the writer
	}
	l.write(lives.AppendActor(l.out.AvailableBuffer(), c, a, l.values, l.filter.keepsField))
}

// hasField reports whether an actor was sent a field that the filter asks for.
func (l *actorList) hasField(a *world.Actor) bool {
	if l.filter.fields == nil {
		return true
	}
	for v := range a.Values() {
		if l.filter.keepsField(v.Field) {
			return true
		}
	}
	return slices.ContainsFunc(a.Calls(), func(c world.Calls) bool { return l.filter.keepsField(c.Field) })
}

func (l *actorList) change(d *replay.Delivery, a *world.Actor, c *actor.Change) {
	f := l.filter
	if f.active && (!f.keepsPlace(d.Conn, d.Number(), d.From) || !f.keepsActor(d.Conn, a) || !f.keepsField(c.Field)) {
		return
	}
	b := l.scratch[:0]
	switch {
	case l.csv != nil:
		b = l.csv.Append(b, d, a, c)
	case l.asJSON:
		b = lives.AppendChangeJSON(b, d, a, c)
	default:
		b = lives.AppendChange(b, &l.lines, d, a, c)
	}
	l.scratch = b
	l.write(b)
}
