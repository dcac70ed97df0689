package fleet

import (
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
)

// A gate is what keeps a wave from a release. The zero value is open.
type gate struct {
	reason v1alpha1.WaitReason
	// waitsFor ends the sentence "It waits for".
	waitsFor string
	until    time.Time
	// approve names the wave whose approval is missing: this one, or one before it.
	approve string
	// unproven says that this approval must waive the proof of the wave before.
	unproven bool
}

func (g gate) open() bool { return g.reason == "" }

func (f *fleetRun) setGates(r *rollout, w *wave) {
	s := &r.stages[w.index]
	if s.StartedAt != nil {
		return
	}
	var before, concerned *stage
	for i := range w.index {
		if before = &r.stages[i]; before.concerned {
			concerned = before
		}
	}
	if before == nil {
		s.gate = r.gateAfter(nil, gate{}, w)
	} else {
		s.gate = r.gateAfter(before, before.gate, w)
	}
	// Waves that have long left a pinned version behind can prove nothing of its hotfix, so they are not asked to.
	switch {
	case s.gate.open():
	case concerned == nil:
		s.pinGate = r.gateAfter(nil, gate{}, w)
	default:
		s.pinGate = r.gateAfter(concerned, concerned.pinGate, w)
	}
}

// gateAfter returns a wave's gate, given the stage that it follows, which may be nil, and that one's gate.
func (r *rollout) gateAfter(before *stage, its gate, w *wave) gate {
	// An approval that was given while the wave before might yet prove the release does not waive that proof.
	waived := slices.ContainsFunc(r.approvals, func(a *v1alpha1.Approval) bool {
		return a.Type == v1alpha1.WaveApproval && a.Wave == w.Name && a.Unproven
	})
	earlier := func(format string) gate {
		return gate{reason: v1alpha1.ForEarlierWave, waitsFor: fmt.Sprintf(format, before.Name, r.Version)}
	}
	switch {
	case its.approve != "":
		return gate{reason: v1alpha1.ForEarlierWave, approve: its.approve, unproven: its.unproven,
			waitsFor: fmt.Sprintf("the wave %s, which needs approval for %s", its.approve, r.Version)}
	case !its.open():
		return earlier("the wave %s to take %s")
	case before == nil:
	case !before.through && before.BurnInEnds != nil:
		g := earlier("the wave %s to burn %s in")
		g.reason, g.until = v1alpha1.ForBurnIn, before.BurnInEnds.Time
		return g
	case before.Phase == v1alpha1.WaveTroubled:
		return earlier("the wave %s to be healthy on %s")
	case !before.through:
		return earlier("the wave %s to take %s")
	case !before.proven && !waived:
		return gate{reason: v1alpha1.ForApproval, approve: w.Name, unproven: true,
			waitsFor: fmt.Sprintf("approval of %s, since too few clusters of the wave %s have taken it", r.Version, before.Name)}
	}
	if w.Approval == v1alpha1.ManualApproval && r.approval(v1alpha1.WaveApproval, w.Name) == nil {
		return gate{reason: v1alpha1.ForApproval, approve: w.Name, waitsFor: "approval of " + r.Version}
	}
	return gate{}
}

func (m *member) gate(r *release) gate {
	s := &m.fleet.rollouts[r.index].stages[m.wave.index]
	if m.Pin != "" {
		return s.pinGate
	}
	return s.gate
}
