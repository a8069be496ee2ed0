package stats

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/record"
	"github.com/furytool/furytool/replay/words"
)

// Class is what the actors of one class were sent, without resends.
type Class struct {
	Class   string `json:"class"`
	Opens   int    `json:"opens"`
	Bunches int    `json:"bunches"`
	Bits    int    `json:"bits"`
	Unread  int    `json:"unread_bits"`
	// Doubtful counts the bunches whose fields are not counted, since they may be noise.
	Doubtful int `json:"doubtful,omitempty"`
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
)

// actorCounter counts actor payloads in tables that need no hashing for each field.
type actorCounter struct {
	classes    map[*actor.Class]*classCounts
	handles    int
	groups     map[int]*groups // by archetype
	classless  groups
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

func (a *actorCounter) add(r *record.Record, it *record.Item) {
	switch {
	case it.Life.Type != bunch.Actor:
	case it.Body != nil && it.Body.Class != nil && it.Body.Doubt != actor.NoActor:
		a.addBody(it)
	case !it.Open && it.Bits > 0:
		g := &a.groupsOf(it.Archetype)[r.From][leading(it)]
		g.count++
		g.notShortest, g.longest = max(g.notShortest, ^uint32(it.Bits)), max(g.longest, uint32(it.Bits))
	}
}

func leading(it *record.Item) int {
	n := min(it.Bits, leadingBits)
	return 1<<n | int(it.Data[0])&(1<<n-1)
}

func (a *actorCounter) groupsOf(archetype int) *groups {
	g := a.groups[archetype]
	if g == nil && archetype != actor.None && len(a.groups) < maxArchetypes {
		g = new(groups)
		a.groups[archetype] = g
	}
	return cmp.Or(g, &a.classless)
}

func (a *actorCounter) addBody(it *record.Item) {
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
	if body.Doubt != 0 {
		c.Doubtful++
		return
	}
	for i := range body.Changes {
		a.addField(c, body.Changes[i].Field.Handle, body.Changes[i].Bits)
	}
	if body.Stopped != actor.None {
		a.addField(c, body.Stopped, 0)
	}
}

func (a *actorCounter) addField(c *classCounts, handle, bits int) {
	if more := handle + 1 - len(c.fields); more > 0 {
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
	// Connections with other generations of a package have other classes of the same name.
	classes, handles := map[string]Class{}, map[Handle]fieldCounts{}
	for class, c := range a.classes {
		sum := classes[class.Name]
		classes[class.Name] = Class{class.Name, sum.Opens + c.Opens, sum.Bunches + c.Bunches, sum.Bits + c.Bits, sum.Unread + c.Unread, sum.Doubtful + c.Doubtful}
		for handle, counts := range c.fields {
			row := Handle{Class: class.Name, Handle: handle}
			if f := class.Field(handle); f != nil {
				row.Name = f.Name
			}
			if counts.count > 0 {
				handles[row] = fieldCounts{handles[row].count + counts.count, handles[row].bits + counts.bits}
			}
		}
	}
	r.Classes = slices.AppendSeq(r.Classes, maps.Values(classes))
	for row, counts := range handles {
		row.Count, row.Bits = counts.count, counts.bits
		r.Handles = append(r.Handles, row)
	}
	slices.SortFunc(r.Classes, func(a, b Class) int { return cmp.Or(b.Bits-a.Bits, cmp.Compare(a.Class, b.Class)) })
	slices.SortFunc(r.Handles, func(a, b Handle) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Class, b.Class), a.Handle-b.Handle, cmp.Compare(a.Name, b.Name))
	})
}

// unread returns the groups, the largest first. Random payloads make a hundred
// thousand, so only their positions are put in order.
func (a *actorCounter) unread() []Unread {
	type position struct{ table, from, key uint16 }
	tables, archetypes := []*groups{&a.classless}, []*int{nil}
	for _, number := range slices.Sorted(maps.Keys(a.groups)) {
		tables, archetypes = append(tables, a.groups[number]), append(archetypes, &number)
	}
	byCount := map[uint32][]position{}
	total := 0
	for table, g := range tables {
		for from := range g {
			for key := range g[from] {
				if count := g[from][key].count; count > 0 {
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
