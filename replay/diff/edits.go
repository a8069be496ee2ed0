package diff

import (
	"math"
	"math/bits"
	"slices"
)

// edit is a run of bits that was inserted, deleted or changed, at an offset in each payload.
type edit struct {
	kind           SlipKind
	want, got, len int
}

// taken returns how many of want's bits the edit uses up.
func (e edit) taken() int {
	if e.kind == Inserted {
		return 0
	}
	return e.len
}

// run returns the payload that holds the edit's bits, and their offset in it.
func (e edit) run(want, got []byte) ([]byte, int) {
	if e.kind == Inserted {
		return got, e.got
	}
	return want, e.want
}

// Any two runs of bits agree in half their places, so an alignment is priced by
// the length of its description, in quarter bits: each edit must be located,
// and new bits must be spelled out. Chance matches then never pay.
const (
	newBitCost     = 4
	deletedBitCost = 1
	editBits       = 3 // for an edit's kind and length, beyond its offset
	drift          = 256
	maxCells       = 1 << 24
)

var (
	editKinds = [3]SlipKind{Altered, Inserted, Deleted}
	editCosts = [3]int32{newBitCost, newBitCost, deletedBitCost}
	editSteps = [3][2]int{{1, 1}, {0, 1}, {1, 0}} // in want and got
)

// editScript returns the cheapest edits from want to got, or nil if the two are unrelated.
func editScript(want, got []byte) []edit {
	shorter := min(len(want), len(got))
	head, tail := 0, 0
	for head < shorter && want[head] == got[head] {
		head++
	}
	for head+tail < shorter && want[len(want)-1-tail] == got[len(got)-1-tail] {
		tail++
	}
	open := int32(newBitCost * (bits.Len(uint(max(len(want), len(got)))) + editBits))
	edits, cost := cheapest(want[head:len(want)-tail], got[head:len(got)-tail], open)
	matched := len(want)
	for i := range edits {
		edits[i].want += head
		edits[i].got += head
		matched -= edits[i].taken()
	}
	// One edit that leaves most bits alone speaks for itself; more must pay their way.
	if plain := len(edits) == 1 && 4*matched >= 3*shorter; !plain && (2*matched < shorter || 4*cost > 3*newBitCost*len(got)) {
		return nil
	}
	return edits
}

// cheapest is Gotoh's alignment with affine costs, in a band around the diagonal.
func cheapest(a, b []byte, open int32) ([]edit, int) {
	const (
		never   = math.MaxInt32 / 2
		matched = 3 // as the way into a cell, beside the three edits
	)
	low := max(min(0, len(b)-len(a))-drift, -len(a)) // of j-i
	width := min(max(0, len(b)-len(a))+drift, len(b)) - low + 1
	if (len(a)+1)*width > maxCells {
		return nil, 0
	}
	// A cell holds the best cost of ending in each edit, and then the best of all.
	// In ways, the low two bits say which that is; bit 2+k says that edit k goes on from the cell before.
	rows := [2][][4]int32{make([][4]int32, width), make([][4]int32, width)}
	ways := make([]byte, (len(a)+1)*width)
	for i := 0; i <= len(a); i++ {
		for j := max(0, i+low); j <= min(len(b), i+low+width-1); j++ {
			cell, way := [4]int32{never, never, never, never}, byte(matched)
			if i == 0 && j == 0 {
				cell[matched] = 0
			} else if i > 0 && j > 0 && a[i-1] == b[j-1] {
				cell[matched] = rows[(i-1)&1][j-i-low][matched]
			}
			for k, step := range editSteps {
				fromI, fromJ := i-step[0], j-step[1]
				if column := fromJ - fromI - low; fromI >= 0 && fromJ >= 0 && column >= 0 && column < width {
					from := &rows[fromI&1][column]
					cell[k] = min(from[k], from[matched]+open) + editCosts[k]
					if from[k] <= from[matched]+open {
						way |= 4 << k
					}
					if cell[k] < cell[matched] {
						cell[matched], way = cell[k], way&^3|byte(k)
					}
				}
			}
			rows[i&1][j-i-low], ways[i*width+j-i-low] = cell, way
		}
	}

	var edits []edit
	for i, j := len(a), len(b); i > 0 || j > 0; {
		k := ways[i*width+j-i-low] & 3
		if k == matched {
			i, j = i-1, j-1
			continue
		}
		n := 0
		for more := true; more; n++ {
			more = ways[i*width+j-i-low]&(4<<k) != 0
			i, j = i-editSteps[k][0], j-editSteps[k][1]
		}
		edits = append(edits, edit{editKinds[k], i, j, n})
	}
	slices.Reverse(edits)
	return edits, int(rows[len(a)&1][len(b)-len(a)-low][matched])
}
