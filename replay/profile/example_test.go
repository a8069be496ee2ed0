package profile_test

import (
	"fmt"

	"github.com/furytool/furytool/replay/profile"
)

func ExampleOpen() {
	p, err := profile.Open("fury", profile.Options{Set: []string{"level=MyMap"}})
	fmt.Println(p.Client.Layout.MaxPacket, p.Timing.KeepAlive, p.Vars[len(p.Vars)-1], err)

	_, err = profile.Open("fury", profile.Options{Set: []string{"map=MyMap"}})
	fmt.Println(err)
	// Output:
	// 512 200ms {level [MyMap]} <nil>
	// profile fury has no variable "map"
}
