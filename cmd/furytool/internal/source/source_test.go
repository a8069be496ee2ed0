package source_test

import (
	"strings"
	"testing"

	"github.com/furytool/furytool/cmd/furytool/internal/source"
)

// Each line ends with the part that it is in.
const sample = `class Door extends Actor; //
#exec TEXTURE IMPORT { //
var string Label; // function Fake() { //
struct Pair { var int A, B; }; //
replication //replication
{ //replication
	reliable if (Role < ROLE_Authority) Open; //replication
} //replication
native(12) final function bool Open( //Open
	int How); //Open
/* function Gone() { */ //
static final operator(20) int + (Door A, Door B) { return 1; } //+
simulated event Tick(float T) //Tick
{ //Tick
	if (T > 0) { Label = "} \" {"; } //Tick
} //Tick
auto state() Shut //Shut
{ //Shut
	function Tick(float T) { Log('}'); } //Shut.Tick
Begin: //Shut
	Sleep(1); //Shut
} //Shut
var int Last; //`

func TestEachLineKnowsItsPart(t *testing.T) {
	for _, line := range source.Lines("Door", strings.ReplaceAll(sample, "\n", "\r\n")) {
		if want := line.Text[strings.LastIndex(line.Text, "//")+2:]; line.In != want || line.Is("tick") != strings.HasSuffix(want, "Tick") {
			t.Errorf("line %d is in %q: %s", line.Number, line.In, line.Text)
		}
	}
	if source.Lines("Door", "  \r\n ") != nil || len(source.Lines("Door", sample)) != 23 {
		t.Error("the lines are miscounted")
	}
}

func FuzzLines(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		for i, line := range source.Lines("A", text) {
			if line.Number != i+1 || !strings.Contains(text, line.Text) {
				t.Errorf("%+v", line)
			}
		}
	})
}
