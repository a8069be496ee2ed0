package check

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay"
)

// loadPatience is how many resend intervals a client may spend loading the map after WELCOME.
const loadPatience = 30

// talk follows a connection's control messages.
type talk struct {
	stage      control.Stage
	line       string // the last one before JOIN, other than FAILURE
	lineAt     moment
	uses       []uses // not yet answered
	lacking    []lack // not among the game's files, when they were announced
	haves      bool
	joined     bool
	incomplete bool // the capture lacks some reliable bunch
}

type lack struct {
	at  moment
	use actor.Use
}

type uses struct {
	at       moment
	id, line string
}

func (c *Checker) addMessages(k *conn, d *replay.Delivery, at moment) {
	said := d.Item.Said()
	for i := range said {
		m := &said[i]
		switch {
		case m.Is("FAILURE"):
			continue
		case m.Is("USES"):
			c.addUses(k, d, m, at)
		case m.Is("HAVE"):
			k.haves = true
			k.answer(m.Use().ID)
		case m.Is("SKIP"):
			k.answer(m.Use().ID)
		}
		if !k.joined {
			k.joined = m.Stage() == control.StageJoin
			k.line, k.lineAt = m.String(), at
		}
		if m.IsDemo() {
			k.joined, k.line, k.uses = true, "", nil
		}
		if k.joined {
			c.reviewLacks(k)
		}
	}
}

func (c *Checker) addUses(k *conn, d *replay.Delivery, m *control.Message, at moment) {
	const maxUses = 1 << 14
	if len(k.uses) < maxUses {
		k.uses = append(k.uses, uses{at, m.Use().ID, m.String()})
	}
	if library := d.Wire.Catalog().Library; library != nil && library.Check(m.Use()) != nil && len(k.lacking) < maxUses {
		k.lacking = append(k.lacking, lack{at, m.Use()})
	}
}

// reviewLacks reports the packages that are still missing, now that no download will bring them.
func (c *Checker) reviewLacks(k *conn) {
	for _, l := range k.lacking {
		if library := c.game.Catalog.Library; library != nil {
			if err := library.Check(l.use); err != nil {
				c.report(k, Warning, MissingPackage, l.at, "%v", err)
			}
		}
	}
	k.lacking = nil
}

// answer takes the USES that a HAVE is for off the list.
func (t *talk) answer(id string) {
	i := slices.IndexFunc(t.uses, func(u uses) bool { return u.id == id || id == "" })
	if i >= 0 {
		t.uses = slices.Delete(t.uses, i, i+1)
	}
}

// knows reports whether the profile could name a message, if it came.
func (c *Checker) knows(name string) bool {
	return !c.game.Codec.Binary || slices.ContainsFunc(c.game.Codec.Tables, func(t control.Table) bool { return strings.EqualFold(t.Name, name) })
}

func (c *Checker) reviewUses(k *conn, final bool) {
	// Not every game's client answers USES; the profile or the capture must show that this one does.
	// In engines 1 and 2 a client may answer only where its generation differs.
	answers := k.haves && c.game.Catalog.Engine == 3 || c.game.Codec.Binary && c.knows("HAVE") ||
		slices.ContainsFunc(c.game.Client.Rules, func(r rules.Rule) bool { return strings.EqualFold(r.On, "USES") })
	k.uses = slices.DeleteFunc(k.uses, func(u uses) bool {
		// HAVE comes before JOIN, unless the USES came after it.
		passed := k.ended || k.joined && u.at.n < k.lineAt.n
		overdue := answers && !k.incomplete && (final && passed || c.intervals(k, u.at, ackPatience))
		if overdue {
			c.report(k, Warning, UsesWithoutHave, u.at, "no HAVE answered %q", u.line)
		}
		return overdue
	})
}

func (c *Checker) reviewStall(k *conn, final bool) {
	patience := ackPatience
	if k.stage == control.StageWelcome {
		patience = loadPatience
	}
	switch {
	case k.stage == control.StageJoin || k.line == "" || !c.knows("JOIN"):
	case !k.incomplete && (k.ended || c.intervals(k, k.lineAt, patience)):
		c.report(k, Warning, Stalled, k.lineAt, "the handshake stalled after %q", k.line)
		k.line = ""
	case final:
		c.report(k, Info, Stalled, k.lineAt, "the capture shows the handshake only as far as %q", k.line)
	}
}
