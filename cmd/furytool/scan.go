package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/scan"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

var valueKinds = []string{"int", "float", "double", "vector", "string"}

func (t *tool) scanCommand() *cli.Command {
	return &cli.Command{
		Name: "scan", Usage: "find strings, or a given value, at any bit offset", ArgsUsage: "INPUT...",
		Description: "Without a value, lists the length-prefixed strings and then other runs of text. With one,\nexits 1 if it is not found.\n\n" +
			examples("scan capture.pcap", "scan capture.pcap --double 83.828"),
		Flags: slices.Concat([]cli.Flag{
			listFlag("int", "find the 32-bit integer `N` (64-bit if it needs that; 0x for hex)"),
			listFlag("float", "find the 32-bit float `X`"),
			listFlag("double", "find the 64-bit float `X`"),
			listFlag("vector", "find the vector `X,Y,Z`, packed as a location is, or as three floats"),
			listFlag("string", "find `TEXT`, in 8-bit characters or UTF-16"),
			numberFlag("min", "list text with no length before it from `N` characters", 6, 1),
		}, resultFlags(), filterFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			s := &scanner{}
			for _, kind := range valueKinds {
				for _, value := range c.StringSlice(kind) {
					patterns, err := scan.Patterns(kind, value)
					if err != nil {
						return usageError(c.Command, "%w", err)
					}
					s.patterns = append(s.patterns, patterns...)
				}
			}
			return t.reading(c, nil, s.run)
		},
	}
}

// placedHit is a hit in a bunch's payload or, with no bunch, in a malformed datagram.
type placedHit struct {
	N       int    `json:"n"`
	Frame   int    `json:"frame"`
	Conn    int    `json:"conn"`
	From    string `json:"from,omitempty"`
	Bunch   int    `json:"bunch,omitempty"`
	Channel *int   `json:"channel,omitempty"`
	scan.Hit
}

// maxBareHits is how many runs of text wait for the end of the length-prefixed strings.
const maxBareHits = 50_000

type scanner struct {
	*job
	patterns       []scan.Pattern
	bare           []placedHit
	found, dropped int
	err            error
}

func (s *scanner) run(j *job) error {
	s.job = j
	filter, err := j.newFilter()
	if err != nil {
		return err
	}
	err = j.eachKept(filter, func(r *record.Record) error {
		if r.Duplicate {
			return nil
		}
		at := placedHit{N: r.N, Frame: render.Number(r), Conn: r.Conn, From: r.From.String()}
		if r.Error != nil {
			s.search(r, bitstream.NewReader(r.Raw, 8*len(r.Raw)), at)
			return s.err
		}
		for i := range r.Items {
			if it := &r.Items[i]; !it.IsAck {
				at.Bunch++
				if filter.keepsItem(it) {
					at.Channel = new(it.Channel)
					s.search(r, it.Payload(), at)
				}
			}
		}
		return s.err
	})
	for _, h := range s.bare {
		s.print(h)
	}
	if s.dropped > 0 {
		j.notice(fmt.Sprintf("%d more runs of text are not shown; raise --min, or use a filter", s.dropped))
	}
	if s.found == 0 && err == nil {
		j.notice("nothing was found in " + words.Count(j.records, "packet"))
	}
	return unmetIf(s.found == 0 && s.patterns != nil, err)
}

func (s *scanner) search(r *record.Record, bits bitstream.Reader, at placedHit) {
	var hits, bare []scan.Hit
	if s.patterns != nil {
		hits = scan.Find(bits, s.patterns)
	} else {
		hits, bare = scan.Strings(bits, replay.Layout(&s.in.Profile().Game, r.From).Strings, number(s.c, "min"))
	}
	for _, at.Hit = range hits {
		s.print(at)
	}
	for _, at.Hit = range bare {
		if len(s.bare) < maxBareHits {
			s.bare = append(s.bare, at)
		} else {
			s.dropped++
		}
	}
}

func (s *scanner) print(h placedHit) {
	s.found++
	if s.c.Bool("json") {
		s.err = writeJSON(s.out, h)
		return
	}
	place := fmt.Sprintf("%-22s datagram bit %-5d", "malformed", h.Bit)
	if h.Channel != nil {
		place = fmt.Sprintf("bunch %-2d channel %-5d payload bit %-6d", h.Bunch, *h.Channel, h.Bit)
	}
	if !slices.Contains(valueKinds[:4], h.Kind) {
		h.Value = strconv.Quote(h.Value)
	}
	_, s.err = fmt.Fprintf(s.out, "packet %-6d %s %-6s %s\n", h.Frame, place, h.Kind, h.Value)
}
