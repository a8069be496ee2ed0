package host

import (
	"math"
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
)

// level is all that belongs to one map: its actors, where they are, and the numbers of its objects.
type level struct {
	world   world.World
	entries map[*world.Actor]*entry
	codec   *actor.Codec // nil until it is needed

	everywhere []*entry // that a client has wherever it looks
	grids      []*grid  // of the others, one for each size of view that has been asked for
}

type point [3]float64

func (p point) distance(q point) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return math.Sqrt(x*x + y*y + z*z)
}

// grid sorts actors into square columns, so that those near a point are found without a look at the rest.
type grid struct {
	size  float64
	cells map[cell][]*entry
}

type cell struct{ x, y int64 }

func (g *grid) cellOf(p point) cell {
	return cell{int64(math.Floor(p[0] / g.size)), int64(math.Floor(p[1] / g.size))}
}

func (g *grid) add(e *entry) {
	at := g.cellOf(e.position)
	g.cells[at] = append(g.cells[at], e)
}

func (g *grid) remove(e *entry) {
	at := g.cellOf(e.position)
	if g.cells[at] = without(g.cells[at], e); len(g.cells[at]) == 0 {
		delete(g.cells, at)
	}
}

func newLevel() *level { return &level{entries: map[*world.Actor]*entry{}} }

// isEverywhere reports whether distance plays no part in who has the actor.
func (e *entry) isEverywhere() bool { return e.moved == 0 || e.Class.AlwaysRelevant }

func (l *level) add(e *entry) {
	l.entries[e.Actor] = e
	l.index(e)
}

func (l *level) remove(e *entry) {
	delete(l.entries, e.Actor)
	l.world.Destroy(e.Actor)
	l.unindex(e)
}

// index lists an actor by its place. A private one is found through its owner instead.
func (l *level) index(e *entry) {
	switch {
	case e.private:
	case e.isEverywhere():
		l.everywhere = append(l.everywhere, e)
	default:
		for _, g := range l.grids {
			g.add(e)
		}
	}
}

func (l *level) unindex(e *entry) {
	switch {
	case e.private:
	case e.isEverywhere():
		l.everywhere = without(l.everywhere, e)
	default:
		for _, g := range l.grids {
			g.remove(e)
		}
	}
}

func (l *level) move(e *entry, to point, stamp int) {
	crosses := e.moved == 0 || slices.ContainsFunc(l.grids, func(g *grid) bool { return g.cellOf(to) != g.cellOf(e.position) })
	if crosses {
		l.unindex(e)
	}
	e.position, e.moved = to, stamp
	if crosses {
		l.index(e)
	}
}

// gridFor returns a grid whose cells are at least reach wide. Their width is a power of two, so that like views share one.
func (l *level) gridFor(reach float64) *grid {
	const narrowest, widest = 1 << 6, 1 << 40
	size := math.Exp2(math.Ceil(math.Log2(min(max(reach, narrowest), widest))))
	if i := slices.IndexFunc(l.grids, func(g *grid) bool { return g.size == size }); i >= 0 {
		return l.grids[i]
	}
	g := &grid{size: size, cells: map[cell][]*entry{}}
	for _, a := range l.world.Actors() {
		if e := l.entries[a]; !e.private && !e.isEverywhere() {
			g.add(e)
		}
	}
	l.grids = append(l.grids, g)
	return g
}

// appendNear appends the public actors that are within reach of a point, and some that are further off.
func (l *level) appendNear(dst []*entry, p point, reach float64) []*entry {
	g := l.gridFor(reach)
	middle := g.cellOf(p)
	for dx := int64(-1); dx <= 1; dx++ {
		for dy := int64(-1); dy <= 1; dy++ {
			dst = append(dst, g.cells[cell{middle.x + dx, middle.y + dy}]...)
		}
	}
	return dst
}
