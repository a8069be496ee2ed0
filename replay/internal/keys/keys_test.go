package keys

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

func table(items ...literal.Value) literal.Value {
	return literal.Value{Kind: literal.Table, Items: items}
}

func named(name string, v literal.Value) literal.Value {
	v.Name = name
	return v
}

func pawn(field ...literal.Value) literal.Value {
	return table(named("class", text("Pawn")), named("fields", literal.Value{Kind: literal.List, Items: []literal.Value{table(field...)}}))
}

var ammo = []literal.Value{named("name", text("Ammo")), named("index", number(2)), named("value", number(7))}

func TestAnActorComesBackAsItWasWritten(t *testing.T) {
	p, err := Actor(pawn(ammo...))
	want := []actor.Update{{Handle: actor.None, Name: "Ammo", Index: 2, Value: number(7)}}
	if err != nil || p.Class != "Pawn" || !cmp.Equal(p.Fields, want) || !cmp.Equal(ActorValue(p), pawn(ammo...)) {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestAnUnknownKeyIsTheLesserFault(t *testing.T) {
	later := named("colour", text("red"))
	p, err := Actor(pawn(append([]literal.Value{later}, ammo...)...))
	if !IsUnknown(err) || p.Fields[0].Name != "Ammo" {
		t.Errorf("%+v, %v", p, err)
	}
	_, err = Actor(pawn(later, ammo[0], named("index", text("two"))))
	if err == nil || IsUnknown(err) {
		t.Errorf("a value of the wrong kind gives %v", err)
	}
}

func TestOnlyWhatWasStoredMustMatch(t *testing.T) {
	leaves := func(v literal.Value) []Leaf {
		p, _ := Actor(v)
		return Leaves(nil, p)
	}
	less, more := leaves(table(named("class", text("Pawn")))), leaves(pawn(ammo...))
	if found := Mismatches(less, more); found != nil {
		t.Errorf("understanding more gives %+v", found)
	}
	found := Mismatches(more, leaves(pawn(ammo[0], ammo[1], named("value", number(8)))))
	if len(found) != 1 || found[0].Key != "Ammo" || found[0].Got.Text != "8" {
		t.Errorf("%+v", found)
	}
}
