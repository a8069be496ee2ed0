package library

import (
	"path/filepath"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// HandleOrder is how a class's own replicated fields are numbered.
type HandleOrder string

// The orders.
const (
	ByIndex  HandleOrder = "index"    // by rising net index
	Reversed HandleOrder = "reversed" // against the order in which the file chains them
	Chained  HandleOrder = "chained"  // in that order
)

// IndexRule says which index numbers an object within its package.
type IndexRule string

// The rules.
const (
	StoredIfCooked IndexRule = "cooked"
	Position       IndexRule = "position" // among the exports
	Stored         IndexRule = "stored"   // in the object's body
)

// Rules are what the files do not say. [Folder.Defaults] gives those of the build.
type Rules struct {
	Engine      int
	Handles     HandleOrder
	Index       IndexRule
	PlayerIndex bool // a class that declares NetPlayerIndex has that byte in its opens
	// Forms are those in which the build differs from its engine.
	Forms actor.Dialect
	// Kinds gives the type of a class of property, and Structs that of a
	// struct, by name in lower case. A Struct with no Members goes member by member.
	Kinds, Structs map[string]actor.Field
	Inferred       []string // the kinds whose types rest on no sample

	Order          []string       // of packages, where no USES gives it; nil for the default
	Generations    map[string]int // in Order, by name in lower case, where it is not the newest
	Level          string         // the map of the default order, as WELCOME names it
	Uses           string         // the line that announces a package
	AlwaysRelevant []string       // the default that has a class's actors sent wherever a client looks
	// Amend may change each class once it is built, and before its subclasses are.
	Amend func(*actor.Class)
}

// MapOf returns the name of a level's package, without its extension and its options.
func MapOf(level string) string {
	name, _, _ := strings.Cut(level, "?")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func unknown(why string) actor.Field { return actor.Field{Type: actor.Unknown, Why: why} }

func record(t actor.Type, names ...string) actor.Field {
	f := actor.Field{Type: actor.Struct}
	for _, name := range names {
		f.Members = append(f.Members, actor.Field{Name: name, Type: t})
	}
	return f
}

// Defaults returns the rules of the folder's build, by its files' version and licensee.
func (f *Folder) Defaults() Rules {
	file := f.build()
	r := Rules{
		Engine: file.Engine(), Handles: ByIndex, Index: StoredIfCooked, PlayerIndex: file.Engine() == 3,
		Uses: "USES GUID=${id} PKG=${name} FLAGS=${flags} SIZE=${size} GEN=${gen} FNAME=${file}",
		Kinds: map[string]actor.Field{
			"boolproperty":      {Type: actor.Bool},
			"byteproperty":      {Type: actor.Byte},
			"intproperty":       {Type: actor.Int},
			"floatproperty":     {Type: actor.Float},
			"strproperty":       {Type: actor.String},
			"nameproperty":      {Type: actor.Name},
			"objectproperty":    {Type: actor.Object},
			"classproperty":     {Type: actor.Object},
			"componentproperty": {Type: actor.Object},
			"structproperty":    {Type: actor.Struct},
			"arrayproperty":     unknown("a dynamic array is reported never to be sent"),
			"delegateproperty":  unknown("no delegate is known to be sent"),
			"interfaceproperty": unknown("no sample shows a reference to an interface"),
		},
		Structs: map[string]actor.Field{
			"vector":  {Type: actor.Vector},
			"rotator": {Type: actor.Rotator},
			"plane":   actor.FieldOf(actor.Plane),
			"quat":    actor.FieldOf(actor.Quat),
		},
		Generations: map[string]int{},
	}
	switch r.Engine {
	case 2:
		r.Structs["compressedposition"] = actor.Field{Type: actor.Struct, Members: []actor.Field{
			{Name: "Location", Type: actor.Vector}, {Name: "Pitch", Type: actor.Byte}, {Name: "Yaw", Type: actor.Byte}, {Name: "Velocity", Type: actor.Vector},
		}}
	case 3:
		r.Uses = "USES GUID=${id} PKG=${name} EXT=${ext} FLAGS=${flags} GEN=${gen} BASEPKG=None"
		r.Kinds["arrayproperty"] = actor.Field{Type: actor.Array}
		r.Structs["uniquenetid"] = actor.Field{Type: actor.Bits, Width: 64}
	}
	if file.IsFury() {
		r.addFury()
	}
	return r
}

// addFury applies what the devlog reports of the real client. The names of the extra kinds are inferred.
func (r *Rules) addFury() {
	r.Handles = Reversed
	r.Index = Position
	r.PlayerIndex = false
	r.Uses = "USES VERSIONID=${id} PKG=${name} GEN=${gen}"
	r.Inferred = strings.Fields("avataridproperty teamidproperty groupidproperty guildidproperty doubleproperty")
	for _, kind := range r.Inferred {
		r.Kinds[kind] = actor.Field{Type: actor.Int}
	}
	r.Kinds["doubleproperty"] = actor.Field{Type: actor.Double}
	r.Forms = actor.Unknowing(actor.Names, actor.Rotators) // its one published rotator took 12 bits, which the engine's form cannot
}
