package corpus_test

import (
	"fmt"

	"github.com/furytool/furytool/corpus"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/diff"
)

// In a test, corpus.Test(t, "testdata/corpus") does all of this.
func ExampleFind() {
	cases, err := corpus.Find("handshake")
	if err != nil {
		fmt.Println(err)
	}
	for _, c := range cases {
		if result, err := c.Run(replay.Options{}, diff.Options{}); err == nil {
			fmt.Print(c.Name, ": ", result)
		}
	}
	// Output: handshake: no differences (60 compared)
}
