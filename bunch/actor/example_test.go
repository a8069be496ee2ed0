package actor_test

import (
	"fmt"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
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
func ExampleCodec_Read() {
	codec := actor.Compile(actor.Build{Engine: 3}, []*actor.Class{controller}, nil).Codec(nil, 0)
	b := bunch.Bunch{Open: true, Channel: 3, Bits: 67, Data: []byte{0x2a, 0xfd, 0, 0, 0x40, 0x95, 0xb0, 0x09, 0x02}}
	r := b.Payload()
	body, err := codec.Read(&r, &b, nil, &layout, new(actor.Store))
	p := body.Payload()
	fmt.Println(p.Class, p.Location, p.Fields[0].Name, p.Fields[0].Value)
	fmt.Println(err, "-", r.Left(), "bits left")
	// Output:
	// PlayerController [0,0,0] Role Authority
	// PlayerController has no field with handle 38 - 4 bits left
}

func ExampleCodec_Write() {
	codec := actor.Compile(actor.Build{Engine: 3}, []*actor.Class{controller}, nil).Codec(nil, 0)
	body := actor.Body{Class: controller, Spawn: &actor.Spawn{Archetype: 32405, Location: actor.TripleOf(0, 0, 0), PlayerIndex: actor.None}, Changes: []actor.Change{
		{Field: controller.Named("Role"), Value: actor.IntOf(3)},
		{Field: controller.Named("RemoteRole"), Value: actor.IntOf(2)},
	}}
	var w bitstream.Writer
	err := codec.Write(&w, &body, &layout)
	fmt.Printf("%d bits: %x, %v\n", w.Len(), w.Bytes(), err)
	// Output: 65 bits: 2afd00004095f00401, <nil>
}
