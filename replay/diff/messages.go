package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/replay/record"
)

// maxWaiting bounds the units of one side that wait for their like, over all lanes.
const maxWaiting = 8 * lookahead

// lane is what has been delivered in one order, and has yet to be compared. Each
// lane waits on its own, so that a quiet one holds up no other.
type lane struct {
	want, got []*unit
	aligner   aligner[uint64]
}

// run is the last run of units reported on a channel.
type run struct {
	*Difference
	reliable    bool
	first, last int // packets
}

// messageComparison compares two streams of deliveries.
type messageComparison struct {
	*comparison
	want, got *unitReader
	lanes     map[laneKey]*lane
	runs      map[channelKey]run
	gaveUp    bool
}

func (c *comparison) messages(wantSource, gotSource record.Source) error {
	m := &messageComparison{comparison: c, lanes: map[laneKey]*lane{}, runs: map[channelKey]run{}}
	c.sorts = true
	m.want = c.newUnitReader(wantSource, func(key laneKey, u *unit) { m.add(key, []*unit{u}, nil) })
	m.got = c.newUnitReader(gotSource, func(key laneKey, u *unit) { m.add(key, nil, []*unit{u}) })
	for !m.gaveUp && c.err == nil && (m.want.err == nil || m.got.err == nil) {
		behind, other := m.want, m.got
		if behind.err != nil || other.err == nil && other.waiting < behind.waiting {
			behind, other = other, behind
		}
		// What a damaged side lacks is no difference.
		if failure(other.err) != nil && other.waiting == 0 {
			break
		}
		behind.read()
		if max(m.want.waiting, m.got.waiting) > maxWaiting {
			m.settle()
		}
	}
	err := failure(m.want.err, m.got.err, c.err)
	if err == nil {
		m.settle()
	}
	return err
}

func (m *messageComparison) add(key laneKey, want, got []*unit) {
	l := m.lanes[key]
	if l == nil {
		l = new(lane)
		m.lanes[key] = l
	}
	l.want, l.got = append(l.want, want...), append(l.got, got...)
	m.compare(key, l, false)
}

// compare goes as far along a lane as it can. With final, no more is to come.
func (m *messageComparison) compare(key laneKey, l *lane, final bool) {
	keys := func(units *[]*unit) peeker[uint64] {
		return func(i int) (uint64, bool) {
			if i >= len(*units) {
				return 0, false
			}
			return (*units)[i].key, true
		}
	}
	for len(l.want)+len(l.got) > 0 && !m.gaveUp {
		// Once one side is a whole lookahead ahead, the other need not be waited for.
		lopsided := min(len(l.want), len(l.got)) > 0 && max(len(l.want), len(l.got)) > 2*lookahead
		i := len(l.want)
		j := len(l.got)
		found := true
		switch {
		case !final && !lopsided && min(i, j) <= l.aligner.depth:
			return
		case i == 0 || j == 0:
		case l.want[0].key == l.got[0].key:
			i, j = 1, 1
		case l.aligner.depth > lookahead:
			m.report(Difference{Kind: Rest, Unit: "message", Want: l.want[0].place()})
			m.gaveUp = true
			return
		default:
			i, j, found = l.aligner.step(keys(&l.want), keys(&l.got))
		}
		if found {
			m.take(key, l, i, j)
		}
	}
	delete(m.lanes, key)
}

// take accounts for a lane's first i wanted units and first j got.
func (m *messageComparison) take(key laneKey, l *lane, i, j int) {
	m.gap(key, l.want[:i], l.got[:j])
	clear(l.want[:i])
	clear(l.got[:j])
	*l = lane{want: l.want[i:], got: l.got[j:]}
	m.want.waiting -= i
	m.got.waiting -= j
}

// settle compares all that waits, as if nothing more were to come.
func (m *messageComparison) settle() {
	for _, key := range slices.SortedFunc(maps.Keys(m.lanes), compareLanes) {
		l, twin := m.lanes[key], m.lanes[laneKey{key.channelKey, !key.reliable}]
		if l == nil {
			continue
		}
		// The same bits count as the same, whether they were sent reliably or not.
		if twin != nil && (len(l.want)+len(twin.got) == 0 || len(l.got)+len(twin.want) == 0) {
			*l = lane{want: append(l.want, twin.want...), got: append(l.got, twin.got...)}
			delete(m.lanes, laneKey{key.channelKey, !key.reliable})
		}
		m.compare(key, l, true)
	}
}

func compareLanes(a, b laneKey) int {
	order := func(k laneKey) int {
		if k.reliable {
			return 0
		}
		return 1
	}
	return cmp.Or(a.conn-b.conn, cmp.Compare(a.side, b.side), a.channel-b.channel, order(a)-order(b))
}

// gap pairs the units that stand in each other's place, and reports the rest as runs.
func (m *messageComparison) gap(key laneKey, want, got []*unit) {
	const reach = 64 // how far to look for a unit of the same name
	missing := 0
	for i, w := range want {
		j := slices.IndexFunc(got[:min(len(got), reach)], w.pairsWith)
		if j < 0 {
			continue
		}
		m.run(key, Missing, want[missing:i])
		m.run(key, Extra, got[:j])
		m.pair(w, got[j])
		missing, got = i+1, got[j+1:]
	}
	m.run(key, Missing, want[missing:])
	m.run(key, Extra, got)
}

// run reports units that only one side has. The two lanes of one gap make one difference.
func (m *messageComparison) run(key laneKey, kind Kind, units []*unit) {
	if len(units) == 0 {
		return
	}
	name, _ := units[0].name()
	d := runOf(kind, name, units[0].place())
	d.Count = len(units)
	next := run{reliable: key.reliable, first: units[0].N, last: units[len(units)-1].N}
	old, ok := m.runs[key.channelKey]
	if ok && old.Kind == kind && old.reliable != next.reliable && next.first <= old.last+1 && old.first <= next.last+1 {
		old.Count += d.Count
		if next.first < old.first {
			old.Want, old.Got = d.Want, d.Got
		}
		delete(m.runs, key.channelKey)
		return
	}
	if len(m.runs) >= lookahead {
		clear(m.runs)
	}
	next.Difference = m.report(d)
	m.runs[key.channelKey] = next
}

func (m *messageComparison) pair(w, g *unit) {
	m.result.Compared++
	if m.sameItem(&w.item, &g.item) {
		return
	}
	m.at = w.N
	fields := append(viewFields(m.comparison, viewOfBunch(&w.item), viewOfBunch(&g.item)), m.payloadFields(&w.item, &g.item, w.From)...)
	for i := range fields {
		fields[i].Name = strings.TrimPrefix(fields[i].Name, "messages[0].")
	}
	if len(fields) > 0 {
		name, _ := w.name()
		m.report(Difference{Kind: Changed, Unit: name, Want: w.place(), Got: g.place(), Fields: fields})
	}
}
