package report

import (
	"slices"

	"github.com/furytool/furytool/cmd/furytool/internal/check"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
)

const maxFindings = 1000

type findings struct {
	Listed    []finding `json:"listed,omitempty"`
	Elsewhere int       `json:"elsewhere"` // about what is not shown
	Unlisted  int       `json:"unlisted"`  // past maxFindings
}

type finding struct {
	check.Finding
	Packet int `json:"packet"`
}

// quoting are the findings that repeat a control message.
var quoting = []check.Kind{check.Stalled, check.UsesWithoutHave, check.MissingPackage}

func (p *Page) found(f check.Finding) {
	i, shown := p.find(f.N)
	switch {
	case !shown, p.packets[i].partial && slices.Contains(quoting, f.Kind):
		p.findings.Elsewhere++
	case len(p.findings.Listed) >= maxFindings:
		p.findings.Unlisted++
	default:
		f.Message = render.Escape(f.Message)
		p.findings.Listed = append(p.findings.Listed, finding{f, i})
	}
}
