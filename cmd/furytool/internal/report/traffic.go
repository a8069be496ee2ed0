package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

const (
	buckets       = 120
	namedChannels = 5 // the busiest get a series each
)

// traffic is bytes over time. Each series has a run of buckets for each side.
type traffic struct {
	Timed  bool     `json:"timed"` // if not, the axis counts packets
	From   float64  `json:"from"`
	To     float64  `json:"to"`
	Series []series `json:"series"`
}

type series struct {
	Name  string            `json:"name"`
	Bytes [2][buckets]int64 `json:"bytes"`
	First [2][buckets]int   `json:"first"` // the first packet of each bar that has any bytes
}

func (s *series) add(side, bucket, packet, bytes int) {
	if s.Bytes[side][bucket] == 0 {
		s.First[side][bucket] = packet
	}
	s.Bytes[side][bucket] += int64(bytes)
}

func measure(packets []packet) traffic {
	t := traffic{Series: []series{{Name: "headers and acks"}}}
	if len(packets) == 0 {
		return t
	}
	busy := map[int]int{}
	t.From, t.To = packets[0].Seconds, packets[0].Seconds
	for _, p := range packets {
		t.From, t.To = min(t.From, p.Seconds), max(t.To, p.Seconds)
		for _, c := range p.channels {
			busy[c[0]] += c[1]
		}
	}
	t.Timed = t.To > t.From
	if !t.Timed {
		t.From, t.To = 1, float64(len(packets)+1)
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
		at := float64(i + 1)
		if t.Timed {
			at = p.Seconds
		}
		bucket := min(buckets-1, int((at-t.From)/(t.To-t.From)*buckets))
		rest := len(p.Raw) / 2
		for _, c := range p.channels {
			s := slices.Index(named, c[0]) + 1
			if s == 0 {
				s = len(t.Series) - 1
			}
			t.Series[s].add(p.Side, bucket, i, c[1]/8)
			rest -= c[1] / 8
		}
		t.Series[0].add(p.Side, bucket, i, rest)
	}
	return t
}
