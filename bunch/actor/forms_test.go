package actor_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// in returns s with one form changed, and with 10 objects and 5 names.
func (s subject) in(t *testing.T, thing actor.Thing, spelt string) subject {
	t.Helper()
	form, err := thing.ParseForm(spelt)
	if err != nil {
		t.Fatal(err)
	}
	var forms actor.Dialect
	forms[thing] = form
	build := actor.Build{Engine: 3, Objects: 10, Names: 5, Overrides: []actor.Override{{Forms: forms}}}
	return subject{actor.Compile(build, []*actor.Class{s.class}, nil).Codec(nil, 0), s.class}
}

var (
	one, minusTwo, half, zero = le(0, 0, 0x80, 0x3f), le(0, 0, 0, 0xc0), le(0, 0, 0, 0x3f), le(0, 0, 0, 0)

	listCall = actor.Field{Type: actor.Call, Members: []actor.Field{{Name: "List", Type: actor.Byte, Count: 2}, held}}
	rolesOf  = actor.Field{Type: actor.Enum, Values: roles}
)

// The bits are worked out by hand from docs/protocol.md.
func TestEveryForm(t *testing.T) {
	rotator, vector, name, object := actor.FieldOf(actor.Rotator), actor.FieldOf(actor.Vector), actor.FieldOf(actor.Name), actor.FieldOf(actor.Object)
	for _, c := range []struct {
		thing             actor.Thing
		form              string
		field             actor.Field
		bits, value, note string
	}{
		{actor.Rotators, "optional 14 bits", rotator, "1 10000000000001 0 1 01000000000000", "[32772,0,8]", ""},
		{actor.Rotators, "optional 1 bits", rotator, "0 11 0", "[0,32768,0]", ""},
		{actor.Rotators, "4 bits", rotator, "1000 0000 1111", "[4096,0,61440]", ""},
		{actor.Rotators, "16 bits", rotator, le(1, 0, 0, 0, 0xff, 0xff), "[1,0,65535]", ""},
		{actor.Rotators, "32 bits", rotator, le(1, 0, 1, 0) + zero + le(0xff, 0xff, 0xff, 0xff), "[65537,0,-1]", ""},
		{actor.Rotators, "optional 32 bits", rotator, "0 0 1" + le(0xfe, 0xff, 0xff, 0xff), "[0,0,-2]", ""},
		{actor.Vectors, "packed 16", vector, "1000 000 111 001", "[-4,3,0]", ""},
		{actor.Vectors, "packed 17", vector, "00000 00 11 01", "[-2,1,0]", ""},
		{actor.Vectors, "packed 32", vector, "11111" + le(0, 0, 0, 0) + "0" + le(0, 0, 0, 0) + "1" + le(1, 0, 0, 0) + "1", "[-4294967296,0,1]", ""},
		{actor.Vectors, "floats", vector, one + minusTwo + le(0xcd, 0xcc, 0xcc, 0x3d), "[1,-2,0.1]", ""},
		{actor.Vectors, "floats", vector, le(0, 0, 0, 0x80) + le(0, 0, 0x80, 0x7f) + half, "[-0.0,+Inf,0.5]", ""},
		{actor.Vectors, "shorts", vector, le(1, 0, 0xfe, 0xff, 0, 0x80), "[1,-2,-32768]", ""},
		{actor.Names, "bounded", name, "01", "2", ""},
		{actor.Names, "bounded", name, "101", "5", ""},
		{actor.Names, "bounded", name, "11", "3", "Fa was sent as all ones, so it may be a name that is in no package"},
		{actor.Names, "index", name, "1 1010000000", "5", ""},
		{actor.Names, "string", name, le(3, 0, 0, 0, '4', '2', 0), "42", ""},
		{actor.Names, "index or string", name, "1 1010000000", "5", ""},
		{actor.Names, "index or string", name, "0" + le(4, 0, 0, 0, 'A', '_', '1', 0), "A_1", ""},
		{actor.Names, "index or string and int", name, "1 1010000000", "5", ""},
		{actor.Names, "index or string and int", name, "0" + le(2, 0, 0, 0, 'A', 0) + le(2, 0, 0, 0), "A_1", ""},
		{actor.Names, "index or string and int", name, "0" + le(5, 0, 0, 0, 'A', '_', '0', '1', 0) + zero, "A_01", ""},
		{actor.Objects, "bounded", object, "0 1001", "9", ""},
		{actor.Objects, "bounded", object, "0 010", "2", ""},
		{actor.Objects, "32 bits", object, "0" + le(9, 0, 0, 0), "9", ""},
		{actor.ArrayArguments, "first", listCall, "1" + le(7) + "1", "{List=7 Held=true}", ""},
		{actor.ArrayArguments, "all", listCall, "1" + le(7, 8) + "1", "{List=[7,8] Held=true}", ""},
		{actor.Enums, "without last", rolesOf, "11", "Authority", ""},
		{actor.Enums, "with last", rolesOf, "110", "Authority", ""},
		{actor.Planes, "shorts", actor.FieldOf(actor.Plane), le(1, 0, 2, 0, 3, 0, 0xfc, 0xff), "{X=1 Y=2 Z=3 W=-4}", ""},
		{actor.Planes, "four floats", actor.FieldOf(actor.Plane), one + minusTwo + half + zero, "{X=1 Y=-2 Z=0.5 W=0}", ""},
		{actor.Planes, "members", actor.FieldOf(actor.Plane), one + minusTwo + half + zero, "{X=-2 Y=0.5 Z=0 W=1}", ""},
		{actor.Quats, "members", actor.FieldOf(actor.Quat), one + minusTwo + half + zero, "{X=1 Y=-2 Z=0.5 W=0}", ""},
		{actor.Quats, "three floats", actor.FieldOf(actor.Quat), one + minusTwo + half, "{X=1 Y=-2 Z=0.5}", ""},
	} {
		thing, b := subjectOf(t, c.field).in(t, c.thing, c.form), payload("0"+c.bits)
		r := b.Payload()
		body, err := thing.Read(&r, &b, thing.class, &layout, new(actor.Store))
		p := body.Payload()
		if err != nil || len(p.Fields) != 1 || p.Fields[0].Value.String() != c.value || p.Doubtful || body.Used != 1<<c.thing || body.Changes[0].Note() != c.note {
			t.Errorf("%s %q %s: %+v, %v", c.thing, c.form, c.value, p, err)
			continue
		}
		var again bunch.Bunch
		if err := thing.encode(&again, p); err != nil || again.Bits != b.Bits || string(again.Data) != string(b.Data) {
			t.Errorf("%s %q %s: encoded as %x, want %x: %v", c.thing, c.form, c.value, again.Data, b.Data, err)
		}
	}
}

func TestALocationHasAFormOfItsOwn(t *testing.T) {
	thing := subjectOf(t, actor.FieldOf(actor.Vector))
	thing.class.Archetypes = []int{5}
	thing = thing.in(t, actor.Locations, "floats")
	b := payload("0" + le(5, 0, 0) + "0000000" + one + half + zero + "0 00000 01 11 01")
	b.Open = true
	r := b.Payload()
	if p, err := thing.decode(&r, &b); err != nil || p.Location.String() != "[1,0.5,0]" || p.Fields[0].Value.String() != "[0,1,0]" {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestAnUnknownFormStopsWithoutDoubt(t *testing.T) {
	thing, b := subjectOf(t, held, actor.FieldOf(actor.Rotator)).in(t, actor.Rotators, "unknown"), payload("0 1 1 000")
	r := b.Payload()
	p, err := thing.decode(&r, &b)
	if _, unknown := errors.AsType[*actor.UnknownError](err); !unknown || p.Doubtful || len(p.Fields) != 1 || p.UnknownHandle != 1 || r.Left() != 3 {
		t.Errorf("%+v, %d bits left, %v", p, r.Left(), err)
	}
	p.Unknown, p.Fields[0] = false, actor.Update{Handle: 1, Index: actor.None, Value: literal.Value{Kind: literal.List, Items: []literal.Value{literal.Int(0), literal.Int(0), literal.Int(0)}}}
	if err := thing.encode(&b, p); err == nil || !strings.Contains(err.Error(), "form of rotator") {
		t.Errorf("it is written: %v", err)
	}
}

func TestWhereOneElementTravelsAWholeListMayBeGiven(t *testing.T) {
	list := literal.Value{Kind: literal.List, Name: "List", Items: []literal.Value{literal.Int(7), literal.Int(8)}}
	p := &actor.Payload{Fields: []actor.Update{{Index: actor.None, Value: literal.Value{Kind: literal.Table, Items: []literal.Value{list}}}}}
	var b bunch.Bunch
	want := payload("0 1" + le(7) + "0")
	if err := subjectOf(t, listCall).in(t, actor.ArrayArguments, "first").encode(&b, p); err != nil || b.Bits != want.Bits || string(b.Data) != string(want.Data) {
		t.Errorf("%d bits, %x: %v", b.Bits, b.Data, err)
	}
}

func TestTheDialectFollowsTheVersionAndThenTheProfile(t *testing.T) {
	coarse, _ := actor.Rotators.ParseForm("4 bits")
	for _, c := range []struct {
		build   actor.Build
		version int
		want    string
	}{
		{actor.Build{Engine: 1}, 0, "optional 8 bits"},
		{actor.Build{Engine: 1}, 468, "optional 8 bits"},
		{actor.Build{Engine: 1}, 469, "optional 14 bits"},
		{actor.Build{Engine: 2}, 3369, "optional 8 bits"},
		{actor.Build{Engine: 1, Overrides: []actor.Override{{Forms: actor.Dialect{actor.Rotators: coarse}}}}, 469, "4 bits"},
		{actor.Build{Engine: 1, Overrides: []actor.Override{{Since: 470, Forms: actor.Dialect{actor.Rotators: coarse}}}}, 469, "optional 14 bits"},
	} {
		if got := c.build.Dialect(c.version)[actor.Rotators].String(); got != c.want {
			t.Errorf("%+v at %d: %q", c.build, c.version, got)
		}
	}
}

func TestWhatDoesNotFit(t *testing.T) {
	five := actor.Field{Type: actor.Enum, Values: append(roles[:4:4], "Fifth")}
	for name, c := range map[string]struct {
		field actor.Field
		bits  string
		doubt actor.Doubt
	}{
		"it runs short":         {mode, "0 1010", actor.Misfit},
		"a bit is left over":    {held, "0 1 0", actor.Misfit},
		"an index is too high":  {actor.Field{Type: actor.Bool, Count: 4}, "0" + le(4) + "1", actor.Misfit},
		"an enum is too high":   {five, "0 011", actor.Misfit},
		"an enum is its _MAX":   {five, "0 101", 0},
		"an object is too high": {actor.FieldOf(actor.Object), "0 0" + le(10, 0, 0) + "0000000", actor.Misfit},
		"a field is unknown":    {actor.FieldOf(actor.Unknown), "0 1010", 0},
		"a handle is unknown":   {held, "0 1 1 1010", 0},
	} {
		thing, b := subjectOf(t, c.field).in(t, actor.Objects, "31 bits"), payload(c.bits)
		r := b.Payload()
		if body, _ := thing.Read(&r, &b, thing.class, &layout, new(actor.Store)); body.Doubt != c.doubt || c.doubt != 0 && body.Trusted() != nil {
			t.Errorf("%s: doubt %d", name, body.Doubt)
		}
	}
}
