// Package hazard finds the kinds of trouble that a change can have. Each hazard is a value in a file of its own:
// an id, a paragraph, and a pure function from a change to findings.
package hazard

import (
	"cmp"
	"slices"

	"stile.dev/stile/internal/component"
)

// A Hazard is one kind of trouble.
type Hazard struct {
	ID string
	// Doc is what stile explain prints.
	Doc  string
	find func(*change) []component.Finding
	// blind marks a hazard that has something to say even where a side's objects are not known.
	blind bool
	// onRollback marks a hazard that a rollback can meet too.
	onRollback bool
	// ofKubernetes marks a hazard that an idle component can meet when Kubernetes is upgraded.
	ofKubernetes bool
}

// All lists the hazards in the order in which their steps are best taken.
var All = []Hazard{
	incompatible, releaseStuck, valuesRejected, valuesIgnored, renderDuplicate, checkBroken, apiRemoved, namespaceMoved,
	crdDropped, dataDeleted, objectMoved, crdVersionUnserved, crdSchemaTightened, crdFieldRemoved,
	crdStoredVersionRemoved, crdNameConflict, crdStale, crdMissing, crdShared, crdConversion,
	ownershipConflict, tooLarge, webhookOutage, applyRejected, immutableField, hookAdopted, fieldConflict,
	secretRegenerated, releaseOrphaned, downgrade, upstreamNotes, majorVersion,
	crdWindow, defaultChanged, requalify, restart,
}

// Find returns what every hazard finds in a change: the worst first, and then in the order of All.
func Find(c *component.Change) []component.Finding {
	return view(c).run(func(h Hazard) bool {
		return (c.Analysed() || h.blind && !c.Unsure) && (h.ofKubernetes || !c.Idle)
	})
}

func (c *change) run(wanted func(Hazard) bool) []component.Finding {
	all := []component.Finding{}
	for _, hazard := range All {
		if !wanted(hazard) {
			continue
		}
		for _, finding := range hazard.find(c) {
			finding.Hazard = hazard.ID
			if finding.Steps == nil {
				finding.Steps = []component.Step{}
			}
			all = append(all, finding)
		}
	}
	appliesCRDs := slices.ContainsFunc(all, func(f component.Finding) bool {
		return f.Hazard == crdStale.ID && f.Severity == component.Error
	})
	rank := func(f component.Finding) int {
		// These are to be dealt with before the CRDs are applied.
		if appliesCRDs && f.Severity == component.Warning &&
			(f.Hazard == crdStoredVersionRemoved.ID || f.Hazard == crdFieldRemoved.ID) {
			return component.Error.Rank()
		}
		return f.Severity.Rank()
	}
	slices.SortStableFunc(all, func(a, b component.Finding) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

// Known reports whether a hazard has the id.
func Known(id string) bool {
	return slices.ContainsFunc(All, func(h Hazard) bool { return h.ID == id })
}
