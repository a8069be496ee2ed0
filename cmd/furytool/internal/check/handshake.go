package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/replay"
)

// loadPatience is how many resend intervals a client may spend loading the map after WELCOME.
const loadPatience = 30

// talk follows a connection's control messages.
type talk struct {
	stage      handshake.Stage
	line       string // the last one before JOIN, other than FAILURE
	lineAt     moment
	uses       []uses // not yet answered
	haves      bool
	incomplete bool // the capture lacks some reliable bunch
}

type uses struct {
	at       moment
	id, line string
}

// packageID returns what ties a HAVE to its USES.
func packageID(m *handshake.Message) string {
	for _, key := range []string{"VERSIONID", "GUID"} {
		if id, ok := m.Field(key); ok {
			return strings.ToUpper(id)
		}
	}
	return ""
}

func (k *conn) addMessages(it *replay.Item) {
	const maxUses = 1 << 14
	for i := range it.Messages {
		m := &it.Messages[i]
		switch {
		case m.Is("FAILURE"):
			k.ended = true
			continue
		case m.Is("USES") && len(k.uses) < maxUses:
			k.uses = append(k.uses, uses{k.now, packageID(m), m.String()})
		case m.Is("HAVE"):
			k.haves = true
			id := packageID(m)
			if j := slices.IndexFunc(k.uses, func(u uses) bool { return u.id == id || id == "" }); j >= 0 {
				k.uses = slices.Delete(k.uses, j, j+1)
			}
		}
		if k.stage < handshake.StageJoin {
			k.stage, k.line, k.lineAt = max(k.stage, m.Stage()), m.String(), k.now
		}
	}
}

// knows reports whether the profile could name a message, if it came.
func (c *Checker) knows(name string) bool {
	return !c.game.Codec.Binary || slices.ContainsFunc(c.game.Codec.Tables, func(t handshake.Table) bool { return strings.EqualFold(t.Name, name) })
}

func (c *Checker) reviewUses(k *conn, final bool) {
	// Not every game's client answers USES; the profile or the capture must show that this one does.
	answers := k.haves || c.game.Codec.Binary && c.knows("HAVE") ||
		slices.ContainsFunc(c.game.Client.Rules, func(r handshake.Rule) bool { return strings.EqualFold(r.On, "USES") })
	k.uses = slices.DeleteFunc(k.uses, func(u uses) bool {
		// HAVE comes before JOIN, unless the USES came after it.
		passed := k.ended || k.stage == handshake.StageJoin && u.at.packets < k.lineAt.packets
		overdue := answers && !k.incomplete && (final && passed || c.intervals(k, u.at, ackPatience))
		if overdue {
			c.report(k, Warning, UsesWithoutHave, u.at, "no HAVE answered %q", u.line)
		}
		return overdue
	})
}

func (c *Checker) reviewStall(k *conn, final bool) {
	patience := ackPatience
	if k.stage == handshake.StageWelcome {
		patience = loadPatience
	}
	switch {
	case k.stage == handshake.StageJoin || k.line == "" || !c.knows("JOIN"):
	case !k.incomplete && (k.ended || c.intervals(k, k.lineAt, patience)):
		c.report(k, Warning, Stalled, k.lineAt, "the handshake stalled after %q", k.line)
		k.line = ""
	case final:
		c.report(k, Info, Stalled, k.lineAt, "the capture shows the handshake only as far as %q", k.line)
	}
}

// sortedKeys returns, in order, the keys whose values pass keep.
func sortedKeys[V any](m map[int]V, keep func(V) bool) []int {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(m)), func(key int) bool { return !keep(m[key]) })
	slices.Sort(keys)
	return keys
}
