package handshake

import (
	"slices"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/handshake/control"
)

// maxUses bounds the packages that one connection may announce.
const maxUses = 1 << 14

// packageList follows USES, HAVE and SKIP.
type packageList struct {
	list     []actor.Use
	waiting  bool // more may be in a message that has yet to come
	complete bool // WELCOME has come
	changed  bool
}

func (p *packageList) follow(m *control.Message, at link.Place, stage control.Stage) {
	switch {
	case m.Is("USES") && len(p.list) < maxUses:
		// The first USES comes right after CHALLENGE, whose sequence is 1.
		if len(p.list) == 0 && stage < control.StageChallenge && at.Sequence > 2 {
			p.list = append(p.list, actor.Use{})
		}
		p.list = append(p.list, m.Use())
	case m.Is("HAVE"):
		have := m.Use()
		i := p.index(have.ID)
		if i < 0 || have.Generation == 0 || p.list[i].Generation != 0 && p.list[i].Generation <= have.Generation {
			return
		}
		p.list[i].Generation = have.Generation
	case m.Is("SKIP"):
		i := p.index(m.Use().ID)
		if i < 0 {
			return
		}
		p.list = slices.Delete(p.list, i, i+1)
	default:
		p.complete = p.complete || m.Stage() == control.StageWelcome
		return
	}
	p.changed = true
}

func (p *packageList) index(id string) int {
	return slices.IndexFunc(p.list, func(u actor.Use) bool { return u.ID == id && id != "" })
}

// miss and await matter only while packages are being announced.

func (p *packageList) miss() {
	if !p.complete && len(p.list) < maxUses {
		p.list = append(p.list, actor.Use{})
		p.changed = true
	}
}

func (p *packageList) await(waiting bool) {
	waiting = waiting && !p.complete
	p.changed = p.changed || waiting != p.waiting
	p.waiting = waiting
}

// known returns the list, with a gap at its end if more may come.
func (p *packageList) known() []actor.Use {
	if p.waiting {
		return append(slices.Clip(p.list), actor.Use{})
	}
	return p.list
}
