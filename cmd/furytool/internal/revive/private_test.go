package revive

import (
	"testing"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/replay/profile"
)

func TestWhatAPlayerTypesIsPrivateButANameOfTheGameIsNot(t *testing.T) {
	say := &actor.Field{Name: "Say", Type: actor.Call, Members: []actor.Field{{Name: "Line", Type: actor.String}, {Name: "Kind", Type: actor.Name}}}
	said := actor.Change{Field: say, Value: actor.StructOf(actor.TextOf("meet at the gate"), actor.TextOf("Whisper"))}
	s := findSecrets(&match.Match{Events: []*match.Event{{Change: said, FromClient: true}}}, open(t, profile.Options{}))
	for text, want := range map[string]bool{"Ann: Meet at the gate!": true, "Whisper": false} {
		if s.in(text) != want {
			t.Errorf("%q is private: %v", text, !want)
		}
	}
}
