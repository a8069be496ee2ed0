package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

func (t *tool) decodeCommand() *cli.Command {
	return &cli.Command{
		Name: "decode", Usage: "print a line for each packet", ArgsUsage: "INPUT...",
		Description: "An input is a pcap or pcapng, a folder or list of raw datagram files, hex text, or records;\n- is standard input.\n\n" +
			examples("decode capture.pcap", "decode capture.pcap --bits --frames 57", "decode match.pcap --packages game --field Health"),
		Flags: slices.Concat([]cli.Flag{
			switchFlag("messages", "print only the conversation"),
			switchFlag("bits", "print every field with its offset, width and bits"),
			switchFlag("raw", "add each datagram's hex"),
			switchFlag("strict", "exit 1 if a packet is malformed or cut, or a bunch is doubtful"),
		}, resultFlags(), filterFlags(), actorFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			if err := exclusive(c, "messages", "bits"); err != nil {
				return err
			}
			return t.reading(c, func(o *replay.Options) { o.Trace = c.Bool("bits") }, decode)
		},
	}
}

func decode(j *job) error {
	filter, err := j.newFilter()
	if err != nil {
		return err
	}
	var (
		lines    = render.Lines{Palette: j.out.palette, Raw: j.c.Bool("raw")}
		records  = record.NewJSONWriter(j.out)
		asJSON   = j.c.Bool("json")
		messages = j.c.Bool("messages")
		fields   = filter.messages != nil || filter.narrows() // are part of the conversation, when they are asked for
		format   = lines.AppendPacket
		tally    render.Tally
		faulty   int
	)
	records.Raw = lines.Raw
	if messages {
		format = func(b []byte, r *record.Record) []byte { return lines.AppendMessages(b, onlyNamed(r, filter), fields) }
	} else if j.c.Bool("bits") {
		format = lines.AppendBits
	}
	err = j.eachJudged(filter, func(whole, r *record.Record, _ []int) error {
		if lines.Start.IsZero() {
			lines.Start = whole.Time
		}
		if whole.Error != nil {
			faulty++
		}
		switch {
		case r == nil:
			return nil
		case asJSON && messages && !saysSomething(r, fields):
			return nil
		case asJSON:
			return records.Write(r)
		}
		tally.Add(r)
		j.scratch = format(j.scratch[:0], r)
		_, err := j.out.Write(j.scratch)
		return err
	})
	if !asJSON && !messages && j.records > 0 {
		fmt.Fprintln(j.out, tally.String())
	}
	strict := j.c.Bool("strict") && faulty+j.in.Doubtful() > 0
	if strict {
		j.notice(fmt.Sprintf("--strict: %s malformed or cut, and %s doubtful", words.Count(faulty, "packet"), words.Count(j.in.Doubtful(), "bunch")))
	}
	return unmetIf(strict, err)
}

// saysSomething reports whether r has a control message, or with fields an actor's, that is not a repeat.
func saysSomething(r *record.Record, fields bool) bool {
	return !r.Duplicate && slices.ContainsFunc(r.Items, func(it record.Item) bool {
		return !it.Resend && (len(it.Messages) > 0 || fields && len(it.Body.Trusted()) > 0)
	})
}

// onlyNamed returns r without the messages and fields that --message does not name.
func onlyNamed(r *record.Record, f *filter) *record.Record {
	if f.messages == nil {
		return r
	}
	r = r.Clone()
	for i := range r.Items {
		it := &r.Items[i]
		it.Messages = slices.DeleteFunc(slices.Clone(it.Messages), func(m control.Message) bool { return !containsFold(f.messages, m.Name) })
		if it.Body != nil {
			it.Body.Changes = slices.DeleteFunc(it.Body.Changes, func(c actor.Change) bool { return !containsFold(f.messages, c.Field.Name) })
		}
	}
	return r
}
