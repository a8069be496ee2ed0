package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
)

func (t *tool) decodeCommand() *cli.Command {
	return &cli.Command{
		Name: "decode", Usage: "print a line for each packet", ArgsUsage: "INPUT...",
		Description: "An input is a pcap or pcapng, a folder or list of raw datagram files, hex text, or records;\n- is standard input.\n\n" +
			examples("decode capture.pcap", "decode capture.pcap --bits --frames 57"),
		Flags: slices.Concat([]cli.Flag{
			switchFlag("messages", "print only the conversation"),
			switchFlag("bits", "print every field with its offset, width and bits"),
			switchFlag("raw", "add each datagram's hex"),
			switchFlag("strict", "exit 1 if a packet is malformed or cut"),
		}, resultFlags(), filterFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			if err := exclusive(c, "messages", "bits"); err != nil {
				return err
			}
			return t.reading(c, func(o *replay.Options) { o.Trace = c.Bool("bits") }, decode)
		},
	}
}

func decode(j *job) error {
	var (
		filter   = newFilter(j.c)
		lines    = render.Lines{Palette: j.out.palette, Raw: j.c.Bool("raw")}
		records  = replay.NewJSONWriter(j.out)
		asJSON   = j.c.Bool("json")
		messages = j.c.Bool("messages")
		format   = lines.AppendPacket
		tally    render.Tally
		buf      []byte
		faulty   int
	)
	if records.Raw = lines.Raw; messages {
		format = func(b []byte, r *replay.Record) []byte { return lines.AppendMessages(b, onlyKept(r, filter)) }
	} else if j.c.Bool("bits") {
		format = lines.AppendBits
	}
	err := j.each(func(r *replay.Record) error {
		if lines.Start.IsZero() {
			lines.Start = r.Time
		}
		if r.Error != nil {
			faulty++
		}
		switch {
		case !filter.keeps(r), asJSON && messages && !saysSomething(r):
			return nil
		case asJSON:
			return records.Write(r)
		}
		tally.Add(r)
		buf = format(buf[:0], r)
		_, err := j.out.Write(buf)
		return err
	})
	if !asJSON && !messages && j.records > 0 {
		fmt.Fprintln(j.out, tally.String())
	}
	strict := j.c.Bool("strict") && faulty > 0
	if strict {
		j.notice(fmt.Sprintf("--strict: %s malformed or cut", render.Count(faulty, "packet")))
	}
	return unmetIf(strict, err)
}

// saysSomething reports whether r has a control message that is not a repeat.
func saysSomething(r *replay.Record) bool {
	return !r.Duplicate && slices.ContainsFunc(r.Items, func(it replay.Item) bool { return len(it.Messages) > 0 && !it.Resend })
}

// onlyKept returns r without the messages that the filter does not name.
func onlyKept(r *replay.Record, f *filter) *replay.Record {
	if f.messages == nil {
		return r
	}
	r = r.Clone()
	for i := range r.Items {
		it := &r.Items[i]
		it.Messages = slices.DeleteFunc(slices.Clone(it.Messages), func(m handshake.Message) bool { return !f.keepsMessage(m) })
	}
	return r
}
