package stats

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/words"
)

// Class is what the actors of one class were sent, without resends.
type Class struct {
	Class   string `json:"class"`
	Opens   int    `json:"opens"`
	Bunches int    `json:"bunches"`
	Bits    int    `json:"bits"`
	Unread  int    `json:"unread_bits"`
}

// Handle counts an actor field. One that the schema lacks has no name.
type Handle struct {
	Class  string `json:"class"`
	Handle int    `json:"handle"`
	Name   string `json:"name,omitempty"`
	Count  int    `json:"count"`
	Bits   int    `json:"bits"`
}

// Unread is actor payloads of which nothing is understood, and that start alike.
// They start with a handle, so those of one group are likely to be one field.
type Unread struct {
	Archetype *int   `json:"archetype,omitempty"` // of the last open on their channel
	From      string `json:"from,omitempty"`
	Leading   string `json:"leading"` // their first bits, in reading order
	Count     int    `json:"count"`
	MinBits   int    `json:"min_bits"`
	MaxBits   int    `json:"max_bits"`
}

const (
	leadingBits   = 6       // the fewest that a handle takes in most real classes
	maxArchetypes = 1 << 12 // the rest count as unknown
	maxHandles    = 1 << 21 // counters, over all classes
	maxDue        = 256     // sightings that wait to be counted
)

// actorCounter counts actor payloads in tables that need no hashing for each field.
type actorCounter struct {
	classes    map[*actor.Class]*classCounts
	handles    int
	groups     map[int]*groups // by archetype
	classless  groups
	due        []sighting
	lastClass  *actor.Class
	lastCounts *classCounts
}

type classCounts struct {
	Class
	fields []fieldCounts // by handle
}

type fieldCounts struct{ count, bits int }

// groups is the unread payloads of one archetype, by sender and by leading bits.
// Those that are shorter have a 1 after their last.
type groups [3][2 << leadingBits]group

// group keeps its shortest length inverted, so that zero is empty.
type group struct{ count, notShortest, longest uint32 }

// sighting is an unread payload that has yet to be counted in its group.
type sighting struct {
	group *group
	bits  uint32
}

func (a *actorCounter) add(k *conn, r *replay.Record, it *replay.Item) {
	body := it.Body
	if it.Open {
		k.occupy(it.Channel, a.groupsOf(body))
	}
	switch {
	case body != nil && body.Class != nil:
		a.addBody(it)
	case !it.Open && it.Bits > 0 && !it.IsControl():
		g := &cmp.Or(k.occupant(it.Channel), &a.classless)[r.From][leading(it)]
		a.due = append(a.due, sighting{g, uint32(it.Bits)})
	}
	if len(a.due) == maxDue {
		a.countDue()
	}
}

// countDue counts many sightings in one loop. A group is seldom in the cache, and this way the waits overlap.
func (a *actorCounter) countDue() {
	for _, s := range a.due {
		s.group.count++
		s.group.notShortest = max(s.group.notShortest, ^s.bits)
		s.group.longest = max(s.group.longest, s.bits)
	}
	a.due = a.due[:0]
}

func leading(it *replay.Item) int {
	n := min(it.Bits, leadingBits)
	return 1<<n | int(it.Data[0])&(1<<n-1)
}

func (a *actorCounter) groupsOf(body *actor.Body) *groups {
	if body == nil || body.Class != nil {
		return nil
	}
	number := body.Spawn.Archetype
	if a.groups[number] == nil && len(a.groups) < maxArchetypes {
		a.groups[number] = new(groups)
	}
	return a.groups[number]
}

// occupy notes whose payloads a channel now has. Most games use low channels, so a slice serves those.
func (k *conn) occupy(channel int, g *groups) {
	const dense = 64
	switch {
	case channel >= dense && k.high == nil:
		k.high = map[uint16]*groups{uint16(channel): g}
	case channel >= dense:
		k.high[uint16(channel)] = g
	default:
		k.low = append(k.low, make([]*groups, max(0, channel+1-len(k.low)))...)
		k.low[channel] = g
	}
}

func (k *conn) occupant(channel int) *groups {
	if channel < len(k.low) {
		return k.low[channel]
	}
	return k.high[uint16(channel)]
}

func (a *actorCounter) addBody(it *replay.Item) {
	body := it.Body
	if body.Class != a.lastClass {
		if a.classes[body.Class] == nil {
			a.classes[body.Class] = &classCounts{Class: Class{Class: body.Class.Name}}
		}
		a.lastClass, a.lastCounts = body.Class, a.classes[body.Class]
	}
	c := a.lastCounts
	c.Bunches++
	c.Bits += it.Bits
	c.Unread += it.UnreadBits
	if it.Open {
		c.Opens++
	}
	for i := range body.Changes {
		a.addField(c, body.Changes[i].Field.Handle, body.Changes[i].Bits)
	}
	if body.Stopped != actor.None {
		a.addField(c, body.Stopped, 0)
	}
}

func (a *actorCounter) addField(c *classCounts, handle, bits int) {
	more := handle + 1 - len(c.fields)
	if more > 0 {
		if a.handles+more > maxHandles {
			return
		}
		a.handles += more
		c.fields = append(c.fields, make([]fieldCounts, more)...)
	}
	c.fields[handle].count++
	c.fields[handle].bits += bits
}

func (a *actorCounter) fill(r *Report) {
	r.Classes, r.Handles = []Class{}, []Handle{}
	r.Unread = a.unread()
	for class, c := range a.classes {
		r.Classes = append(r.Classes, c.Class)
		for handle, counts := range c.fields {
			row := Handle{Class: class.Name, Handle: handle, Count: counts.count, Bits: counts.bits}
			if class.Field(handle) != nil {
				row.Name = class.Field(handle).Name
			}
			if row.Count > 0 {
				r.Handles = append(r.Handles, row)
			}
		}
	}
	slices.SortFunc(r.Classes, func(a, b Class) int { return cmp.Or(b.Bits-a.Bits, cmp.Compare(a.Class, b.Class)) })
	slices.SortFunc(r.Handles, func(a, b Handle) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Class, b.Class), a.Handle-b.Handle)
	})
}

// unread returns the groups, the largest first. Random payloads make a hundred
// thousand, so only their positions are put in order.
func (a *actorCounter) unread() []Unread {
	type position struct{ table, from, key uint16 }
	a.countDue()
	tables, archetypes := []*groups{&a.classless}, []*int{nil}
	for _, number := range slices.Sorted(maps.Keys(a.groups)) {
		tables, archetypes = append(tables, a.groups[number]), append(archetypes, &number)
	}
	byCount := map[uint32][]position{}
	total := 0
	for table, g := range tables {
		for from := range g {
			for key := range g[from] {
				count := g[from][key].count
				if count > 0 {
					byCount[count] = append(byCount[count], position{uint16(table), uint16(from), uint16(key)})
					total++
				}
			}
		}
	}
	rows := make([]Unread, 0, total)
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(byCount))) {
		for _, p := range byCount[count] {
			g := tables[p.table][p.from][p.key]
			rows = append(rows, Unread{archetypes[p.table], capture.Sender(p.from).String(), leadingDigits[p.key], int(count), int(^g.notShortest), int(g.longest)})
		}
	}
	return rows
}

// leadingDigits spells each result of leading.
var leadingDigits = func() (digits [2 << leadingBits]string) {
	for key := range digits {
		digits[key] = string(words.AppendBits(nil, uint64(key), bits.Len(uint(key))-1))
	}
	return digits
}()
