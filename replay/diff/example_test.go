package diff_test

import (
	"fmt"
	"strings"

	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/diff"
)

// The second packet has 12 bits too many after the actor's location.
func ExampleInputs() {
	mine := strings.NewReader("S>C 1e801d200035814a3f0000509756c2130c")
	result, err := diff.Inputs("../../corpus/controller/capture.hex", "-", replay.Options{Stdin: mine}, diff.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	slip := result.Differences[0].Fields[1].Slips[0]
	fmt.Println(slip.Len, slip.Kind, slip.Bit, slip.Match, slip.Field)
	// Output: 12 inserted 43 22 after location/z
}
