package gamefile

import (
	"fmt"
	"strings"
)

// Build is the version of a file, and the number that a game's makers gave their own changes to it.
type Build struct{ Version, Licensee int }

// String returns "version 129/27".
func (b Build) String() string { return fmt.Sprintf("version %d/%d", b.Version, b.Licensee) }

// quirks are the ways in which one game's files differ from others of their version.
type quirks struct {
	longIDs bool // an id has five words
	// The meaning of these bytes is not known.
	beforeBody, inProperty int
	classLists             int // of indexes, before a class's defaults; their meaning is not known either
	// notes says that every property has a comment, and that a class has two times, a comment and the path of its source.
	notes bool
}

var builds = map[Build]quirks{
	{407, 36}: {longIDs: true}, // Fury
	{407, 26}: {longIDs: true},
	{129, 27}: {beforeBody: 12, inProperty: 2, classLists: 3, notes: true}, // SWAT 4
}

// IsFury reports whether the build is Fury's, the only one whose ids have five words.
func (b Build) IsFury() bool { return builds[b].longIDs }

// Engine returns 1, 2 or 3. That version 100 starts the second is our choice.
func (b Build) Engine() int {
	switch {
	case b.Version < 100:
		return 1
	case b.Version < 178:
		return 2
	}
	return 3
}

// Probe reads up to limit declarations, from all over the file. It returns how many it
// read, and the faults of those that do not read to their ends as the file's build should.
func (t *Tables) Probe(limit int) (tried int, faults []error) {
	var declared []Ref
	for i := range t.Exports {
		r := Ref(i + 1)
		if _, known := typeRefs[strings.ToLower(t.ClassName(r))]; known && t.Exports[i].size > 0 {
			declared = append(declared, r)
		}
	}
	tried = min(limit, len(declared))
	for i := range tried {
		if _, err := t.Property(declared[i*len(declared)/tried]); err != nil {
			faults = append(faults, err)
		}
	}
	return tried, faults
}
