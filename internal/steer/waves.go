package steer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/status"
)

// ApproveWave lets a wave take a release when its turn comes, which need not be now.
func ApproveWave(h *status.Hub, inFleet, version, wave, reason string) (Change, error) {
	f, at, err := findWave(h, inFleet, wave)
	if err != nil {
		return Change{}, err
	}
	approval, err := approvalFor(h, v1alpha1.WaveApproval, version, wave, reason)
	if err != nil {
		return Change{}, err
	}
	waves := wavesOf(h, f, approval.Version)
	unproven := at > 0 && waves[f.Spec.Waves[at-1].Name].Phase == v1alpha1.WaveUnproven
	// A pinned cluster may wait for the proof of a wave further back.
	approval.Unproven = unproven || f.Spec.Waves[at].Approval != v1alpha1.ManualApproval ||
		slices.ContainsFunc(h.Decision.Clusters, func(s fleet.Standing) bool {
			a := s.Approvable
			return a != nil && a.Unproven && s.Fleet == f.Name && a.Wave == wave && a.Version == approval.Version
		})
	if earlier := given(f.Spec.Approvals, approval); earlier != nil {
		return already("%s has approved %s for the wave %s already.", earlier.By, approval.Version, wave), nil
	}
	c := Change{Summary: fmt.Sprintf("Let the wave %s take %s.", wave, approval.Version)}
	c.approve(h, f, approval)
	switch state := waves[wave]; {
	case state.StartedAt != nil:
		return already("The wave %s has started on %s already.", wave, approval.Version), nil
	case state.Phase == v1alpha1.WaveAwaitingApproval:
	case f.Spec.Waves[at].Approval == v1alpha1.ManualApproval:
		c.Effects = []string{"It does not wait for that yet, and starts when its turn comes."}
	default:
		c.warn("The wave %s is not manual. This lets it start even if the waves before it prove nothing.", wave)
	}
	if unproven {
		c.warn("Too few clusters of the wave %s have taken %s to prove it.", f.Spec.Waves[at-1].Name, approval.Version)
	}
	return c.foreseen(h)
}

// Expedite cuts short the burn-in of a release: in one wave, or with none named, in all.
func Expedite(h *status.Hub, inFleet, version, wave, reason string) (Change, error) {
	if strings.TrimSpace(reason) == "" {
		return Change{}, errors.New("cutting a burn-in short needs a reason, which is kept in the Fleet")
	}
	at, err := h.FindFleet(inFleet)
	if err != nil {
		return Change{}, err
	}
	f, where := &h.Fleets[at], "every wave"
	if wave != "" {
		if _, err := status.FindWave(f, wave); err != nil {
			return Change{}, err
		}
		where = "the wave " + wave
	}
	approval, err := approvalFor(h, v1alpha1.ExpediteApproval, version, wave, reason)
	if err != nil {
		return Change{}, err
	}
	if earlier := given(f.Spec.Approvals, approval); earlier != nil {
		return already("%s has expedited %s in %s already: %s", earlier.By, approval.Version, where, earlier.Reason), nil
	}
	if wave != "" && wavesOf(h, f, approval.Version)[wave].Phase == v1alpha1.WaveDone {
		return already("The wave %s is done with %s already.", wave, approval.Version), nil
	}
	c := Change{
		Summary: fmt.Sprintf("Cut the burn-in of %s short in %s.", approval.Version, where),
		Effects: []string{"A burn-in then ends as soon as its clusters are seen to be healthy. Windows and approvals still hold."},
	}
	c.approve(h, f, approval)
	return c.foreseen(h)
}

func approvalFor(h *status.Hub, kind v1alpha1.ApprovalType, version, wave, reason string) (v1alpha1.Approval, error) {
	release, err := standingRelease(h, version)
	if err != nil {
		return v1alpha1.Approval{}, err
	}
	return v1alpha1.Approval{Type: kind, Version: release.Spec.Version, Wave: wave, Reason: reason}, checkReason(reason)
}

// wavesOf returns how a fleet's waves stand with a release, by their names.
func wavesOf(h *status.Hub, f *v1alpha1.Fleet, version v1alpha1.PlatformVersion) map[string]v1alpha1.WaveStatus {
	waves := map[string]v1alpha1.WaveStatus{}
	at, _ := h.FindFleet(f.Name) // it is one of the hub's
	for _, rollout := range h.Decision.Fleets[at].Rollouts {
		if rollout.Version == string(version) {
			for _, wave := range rollout.Waves {
				waves[wave.Name] = wave
			}
		}
	}
	return waves
}
