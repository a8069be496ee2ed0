package actor

import (
	"fmt"
	"strconv"
)

// Thing is something that games write in different ways.
type Thing uint8

// The things.
const (
	Rotators  Thing = iota
	Vectors         // but for the next
	Locations       // of opens
	Names
	Objects
	ArrayArguments // fixed arrays in calls
	Enums
	Planes
	Quats
	ThingCount // how many there are
)

var thingNames = [ThingCount]string{"rotator", "vector", "location", "name", "object", "array_argument", "enum", "plane", "quat"}

// String returns the thing's key in a profile.
func (t Thing) String() string { return thingNames[t] }

// Things is a set of things.
type Things uint16

// Has reports whether t is in the set.
func (s Things) Has(t Thing) bool { return s&(1<<t) != 0 }

// Form is one way to write a [Thing]. The zero value states nothing.
type Form struct {
	style style
	size  uint8 // the bits of an axis or of a number, or the bound of a packed vector's size
}

type style uint8

const (
	unstated style = iota
	unknown
	plainBits    // so many bits
	optionalBits // a presence bit, and so many more if it is set
	packed
	floats
	shorts
	bounded // a number below the count of all
	text
	index // a set bit and a number; what follows a clear bit is unknown
	indexOrText
	indexOrNumberedText
	firstElement
	allElements
	withLast
	withoutLast
	threeFloats
	fourFloats
	byMembers
)

var styleNames = [...]string{
	unknown: "unknown", floats: "floats", shorts: "shorts", bounded: "bounded", text: "string", index: "index",
	indexOrText: "index or string", indexOrNumberedText: "index or string and int", firstElement: "first", allElements: "all",
	withLast: "with last", withoutLast: "without last", threeFloats: "three floats", fourFloats: "four floats", byMembers: "members",
}

// String returns the form as a profile spells it.
func (f Form) String() string {
	size := strconv.Itoa(int(f.size))
	switch f.style {
	case plainBits:
		return size + " bits"
	case optionalBits:
		return "optional " + size + " bits"
	case packed:
		return "packed " + size
	default:
		return styleNames[f.style]
	}
}

// Known reports whether values can be read and written in f.
func (f Form) Known() bool { return f.style > unknown }

// The sizes that forms may have.
const (
	angleBits     = 16 // of a whole turn
	minVectorSize = 16
	maxVectorSize = 32
)

// Forms returns the known forms of a thing. Those that some game is seen to use come first.
func (t Thing) Forms() []Form {
	switch t {
	case Rotators:
		var all []Form
		for _, size := range []uint8{8, 14, 16, 32, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 15} {
			all = append(all, Form{optionalBits, size}, Form{plainBits, size})
		}
		return all
	case Vectors, Locations:
		all := []Form{{packed, 20}, {packed, 16}, {style: floats}, {style: shorts}}
		for size := uint8(minVectorSize + 1); size <= maxVectorSize; size++ {
			if size != 20 {
				all = append(all, Form{packed, size})
			}
		}
		return all
	case Names:
		return []Form{{style: bounded}, {style: index}, {style: text}, {style: indexOrText}, {style: indexOrNumberedText}}
	case Objects:
		return []Form{{style: bounded}, {plainBits, 31}, {plainBits, 32}}
	case ArrayArguments:
		return []Form{{style: firstElement}, {style: allElements}}
	case Enums:
		return []Form{{style: withLast}, {style: withoutLast}}
	default:
		return []Form{{style: shorts}, {style: threeFloats}, {style: fourFloats}, {style: byMembers}}
	}
}

// ParseForm is the inverse of [Form.String], for the forms of t and "unknown".
func (t Thing) ParseForm(spelt string) (Form, error) {
	for _, f := range append(t.Forms(), Form{style: unknown}) {
		if f.String() == spelt {
			return f, nil
		}
	}
	choices := fmt.Sprintf("one of %q", t.Forms())
	switch t {
	case Rotators:
		choices = `"N bits" or "optional N bits", with N from 1 to 16 or 32`
	case Vectors, Locations:
		choices = `"floats", "shorts" or "packed N", with N from 16 to 32`
	default:
	}
	return Form{}, fmt.Errorf(`%q is no form of %s; write %s, or "unknown"`, spelt, t, choices)
}

// Dialect is the form of each thing on one connection.
type Dialect [ThingCount]Form

// With returns d with the forms that other states.
func (d Dialect) With(other Dialect) Dialect {
	for t, f := range other {
		if f.style != unstated {
			d[t] = f
		}
	}
	return d
}

// Or returns d with an engine's usual form in place of each that is not known.
func (d Dialect) Or(engine int) Dialect {
	for t, usual := range (&Build{Engine: engine}).Dialect(0) {
		if !d[t].Known() {
			d[t] = usual
		}
	}
	return d
}

// Unknowing returns a dialect that states only that the forms of these things are unknown.
func Unknowing(things ...Thing) (d Dialect) {
	for _, t := range things {
		d[t].style = unknown
	}
	return d
}

// Override is some forms, for connections on which both ends announce at least a version.
type Override struct {
	Since int // 0 for every connection
	Forms Dialect
}

// engineForms is the table of builds. docs/protocol.md gives the evidence for each entry.
var engineForms = map[int][]Override{
	1: {
		{Forms: Dialect{
			Rotators: {optionalBits, 8}, Vectors: {packed, 16}, Locations: {style: floats}, Names: {style: bounded}, Objects: {style: bounded},
			ArrayArguments: {style: firstElement}, Enums: {style: withLast}, Planes: {style: shorts}, Quats: {style: byMembers},
		}},
		{Since: 469, Forms: Dialect{Rotators: {optionalBits, 14}}},
	},
	2: {{Forms: Dialect{
		Rotators: {optionalBits, 8}, Vectors: {packed, 20}, Locations: {packed, 20}, Names: {style: bounded}, Objects: {style: bounded},
		ArrayArguments: {style: allElements}, Enums: {style: withLast}, Planes: {style: shorts}, Quats: {style: threeFloats},
	}}},
	3: {{Forms: Dialect{
		Rotators: {optionalBits, 8}, Vectors: {packed, 20}, Locations: {packed, 20}, Names: {style: index}, Objects: {plainBits, 31},
		ArrayArguments: {style: allElements}, Enums: {style: withoutLast}, Planes: {style: unknown}, Quats: {style: unknown},
	}}},
}

// Build is how a game's payloads are written, apart from its classes.
type Build struct {
	Engine int // 1, 2 or 3
	// Objects and Names are how many of each there are, where no [Library] counts them. 0 is unknown.
	Objects, Names int
	// Overrides change the engine's forms. A later one wins.
	Overrides []Override
}

// Dialect returns the forms of a connection. version is the lower of those that its ends announce, or 0 if that is not known.
func (b *Build) Dialect(version int) (d Dialect) {
	for _, list := range [...][]Override{engineForms[b.Engine], b.Overrides} {
		for _, o := range list {
			if o.Since <= version {
				d = d.With(o.Forms)
			}
		}
	}
	return d
}

// Versions returns the versions from which the dialect may change, in no order. 0 is among them.
func (b *Build) Versions() []int {
	var versions []int
	for _, list := range [...][]Override{engineForms[b.Engine], b.Overrides} {
		for _, o := range list {
			versions = append(versions, o.Since)
		}
	}
	return versions
}
