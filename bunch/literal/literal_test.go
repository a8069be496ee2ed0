package literal_test

import (
	"testing"

	"github.com/furytool/furytool/bunch/literal"
)

func TestWholeNumbersInAnySpelling(t *testing.T) {
	for text, whole := range map[string]bool{"100": true, "100.0": true, "1e2": true, "100.5": false, "1e30": false, "many": false} {
		if n, ok := (literal.Value{Text: text}).Whole(); ok != whole || ok && n != 100 {
			t.Errorf("%s: %d, %v", text, n, ok)
		}
	}
}

func TestATableOnOneLine(t *testing.T) {
	list := literal.Value{Kind: literal.List, Name: "Where", Items: []literal.Value{literal.Int(1), literal.Int(2)}}
	table := literal.Value{Kind: literal.Table, Items: []literal.Value{list, {Kind: literal.Text, Name: "Who", Text: "Ann"}}}
	if got := table.String() + " " + table.Get("who").String(); got != "{Where=[1,2] Who=Ann} Ann" || table.Get("Why").Kind != literal.None {
		t.Error(got)
	}
}
