package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
)

func (t *tool) encodeCommand() *cli.Command {
	return &cli.Command{
		Name: "encode", Usage: "turn records, or lines of text, into datagrams", ArgsUsage: "[RECORDS...]",
		Description: "Without RECORDS or --text, records are read from standard input. Any other input is converted.\n" +
			"Each --text is one packet with one reliable bunch on channel 0; a client's sequence 1 opens the channel.\n\n" +
			examples("encode golden.jsonl -o capture.pcap", `encode --text "HELLO P=1 REVISION=0 MINVER=2327 VER=2797"`),
		Flags: append([]cli.Flag{
			listFlag("text", "encode this control message `LINE`"),
			choiceFlag("from", "with --text, the `END` that sends", "", "client", "server"),
			numberFlag("id", "with --text, the first packet id `N`", 0, 0),
			numberFlag("seq", "with --text, the first sequence `N`", 1, 0),
			outputFlag("write to `PATH`: a .pcap, a .pcapng, a folder of raw files, or else hex lines"),
		}, inputFlags()...),
		Action: func(c *cli.Context) error {
			j, text := &job{tool: t, c: c}, c.IsSet("text")
			err := cmp.Or(needs(c, "from", "--text", text), needs(c, "id", "--text", text), needs(c, "seq", "--text", text))
			if err != nil {
				return err
			}
			if text {
				return j.finish(encodeText(j))
			}
			return j.finish(encodeRecords(j))
		},
	}
}

func encodeRecords(j *job) error {
	paths := j.c.Args().Slice()
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	err := j.open(paths, nil)
	if err != nil {
		return err
	}
	return j.writeDatagrams(j.c.String("output"), func(w capture.Writer) error {
		return j.each(func(r *record.Record) error {
			d := r.Datagram()
			if err := w.Write(&d); err != nil {
				return fmt.Errorf("packet %d: %w", r.N, err)
			}
			return nil
		})
	})
}

func encodeText(j *job) error {
	p, err := j.loadProfile(j.c)
	if err = cmp.Or(wantArgs(j.c, 0, 0), err); err != nil {
		return err
	}
	var from capture.Sender
	for _, end := range []capture.Sender{capture.Client, capture.Server} {
		if j.c.String("from") == end.String() {
			from = end
		}
	}
	return j.writeDatagrams(j.c.String("output"), func(w capture.Writer) error {
		for i, line := range j.c.StringSlice("text") {
			data, err := textPacket(&p.Game, from, number(j.c, "id")+i, number(j.c, "seq")+i, line)
			if err != nil {
				return fmt.Errorf("--text %.40q: %w", line, err)
			}
			err = w.Write(&capture.Datagram{Data: data, From: from})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// textPacket returns a datagram with one control message.
func textPacket(g *handshake.Game, from capture.Sender, id, seq int, line string) ([]byte, error) {
	l := replay.Layout(g, from)
	b := bunch.Bunch{Open: from != capture.Server && seq == 1, Reliable: true, Seq: seq}
	_, err := handshake.NewWire(g).Write(&b, []control.Message{{Text: line}}, nil, nil, l)
	if err != nil {
		return nil, err
	}
	if err = link.Check(b, l); err != nil {
		return nil, err
	}
	p := bunch.Packet{ID: id, Items: []bunch.Item{{Bunch: b}}}
	return p.Append(nil, l)
}
