package actor_test

import (
	"fmt"

	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

var (
	layout = bunch.Layout{Channels: 1023}
	roles  = []string{"None", "SimulatedProxy", "AutonomousProxy", "Authority"}

	controller = &actor.Class{Name: "PlayerController", Archetypes: []int{32405}, Handles: 520, Fields: []actor.Field{
		{Handle: 18, Name: "Role", Type: actor.Enum, Values: roles},
		{Handle: 19, Name: "RemoteRole", Type: actor.Enum, Values: roles},
	}}
)

// This open has each enum one bit too wide, so handle 19 reads as 38.
func ExampleChannels_Decode() {
	channels := actor.Channels{Schema: actor.Schema{controller}}
	b := bunch.Bunch{Open: true, Channel: 3, Bits: 67, Data: []byte{0x2a, 0xfd, 0, 0, 0x40, 0x95, 0xb0, 0x09, 0x02}}
	r := b.Payload()
	p, err := channels.Decode(&r, &b, &layout, false)
	fmt.Println(p.Class, p.Location, p.Fields[0].Name, p.Fields[0].Value)
	fmt.Println(err, "-", r.Left(), "bits left")
	// Output:
	// PlayerController [0,0,0] Role Authority
	// PlayerController has no field with handle 38 - 4 bits left
}

func ExampleChannels_Encode() {
	channels := actor.Channels{Schema: actor.Schema{controller}}
	b := bunch.Bunch{Open: true, Channel: 3}
	err := channels.Encode(&b, &actor.Payload{Class: "PlayerController", Fields: []actor.Update{
		{Handle: actor.None, Name: "Role", Value: literal.Value{Kind: literal.Text, Text: "Authority"}},
		{Handle: 19, Value: literal.Value{Kind: literal.Number, Text: "2"}},
	}}, &layout)
	fmt.Printf("%d bits: %x, %v\n", b.Bits, b.Data, err)
	// Output: 65 bits: 2afd00004095f00401, <nil>
}
