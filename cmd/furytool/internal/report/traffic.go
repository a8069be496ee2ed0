package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/furytool/furytool/bunch/link"
)

const (
	buckets       = 120
	namedChannels = 5 // the busiest get a series each
)

// traffic is bytes over time. Each series has a run of buckets for each side.
type traffic struct {
	Timed  bool     `json:"timed"` // if not, the axis counts frames
	From   float64  `json:"from"`
	To     float64  `json:"to"`
	Series []series `json:"series"`
}

type series struct {
	Name  string            `json:"name"`
	Bytes [2][buckets]int64 `json:"bytes"`
	First [2][buckets]int   `json:"first"` // the first packet of each bar that has any bytes
}

func (s *series) add(side link.Side, bucket, packet, bytes int) {
	if s.Bytes[side][bucket] == 0 {
		s.First[side][bucket] = packet
	}
	s.Bytes[side][bucket] += int64(bytes)
}

func measure(packets []packet) traffic {
	t := traffic{Series: []series{{Name: "headers and acks"}}}
	busy := map[int]int{}
	t.From, t.To = packets[0].Seconds, packets[0].Seconds
	for _, p := range packets {
		t.From, t.To = min(t.From, p.Seconds), max(t.To, p.Seconds)
		for _, b := range p.Bunches {
			busy[b.channel()] += b.bytes()
		}
	}
	t.Timed = t.To > t.From
	if !t.Timed {
		t.From, t.To = float64(packets[0].Link), float64(packets[len(packets)-1].Link)
	}
	named := slices.SortedFunc(maps.Keys(busy), func(a, b int) int { return cmp.Or(busy[b]-busy[a], a-b) })
	named = slices.Sorted(slices.Values(named[:min(len(named), namedChannels)]))
	for _, channel := range named {
		t.Series = append(t.Series, series{Name: "channel " + strconv.Itoa(channel)})
	}
	if len(busy) > len(named) {
		t.Series = append(t.Series, series{Name: "other channels"})
	}
	for i, p := range packets {
		at := float64(p.Link)
		if t.Timed {
			at = p.Seconds
		}
		bucket := min(buckets-1, int((at-t.From)/cmp.Or(t.To-t.From, 1)*buckets))
		rest := len(p.Raw) / 2
		for _, b := range p.Bunches {
			s := slices.Index(named, b.channel()) + 1
			if s == 0 {
				s = len(t.Series) - 1
			}
			t.Series[s].add(p.Side, bucket, i, b.bytes())
			rest -= b.bytes()
		}
		t.Series[0].add(p.Side, bucket, i, rest)
	}
	return t
}
