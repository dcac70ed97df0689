package status

import (
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
	"stile.dev/stile/internal/fleet"
)

// A Rollout is one release's way through a fleet's waves.
type Rollout struct {
	Version   string           `json:"version"`
	Channel   v1alpha1.Channel `json:"channel,omitempty"`
	Withdrawn bool             `json:"withdrawn,omitempty"`
	Halt      *v1alpha1.Halt   `json:"halt,omitempty"`
	// HaltedIn names the other fleet whose halt it is.
	HaltedIn string                   `json:"haltedIn,omitempty"`
	Failures []v1alpha1.FailedAttempt `json:"failures,omitempty"`
	// Took is the median time of its clusters' plans.
	Took  conduct.Duration `json:"took,omitempty"`
	Waves []RolloutWave    `json:"waves"`
	Next  []Command        `json:"next,omitempty"`
}

// A RolloutWave is how one wave stands with one release.
type RolloutWave struct {
	v1alpha1.WaveStatus
	// BurnInLeft is how much longer it must stay healthy.
	BurnInLeft conduct.Duration `json:"burnInLeft,omitempty"`
	// Approved has let it start, and Expedited cuts its burn-in short.
	Approved  *v1alpha1.Approval `json:"approved,omitempty"`
	Expedited *v1alpha1.Approval `json:"expedited,omitempty"`
}

// Settled reports whether the release has nothing left to do, and nothing to tell.
func (r *Rollout) Settled() bool {
	return (r.Halt == nil || r.Withdrawn) && !slices.ContainsFunc(r.Waves, func(w RolloutWave) bool {
		return w.Pending > 0 || w.Phase == v1alpha1.WaveUpdating || w.Phase == v1alpha1.WaveBurningIn ||
			w.Phase == v1alpha1.WaveTroubled || w.Phase == v1alpha1.WaveAwaitingApproval
	})
}

func (h *Hub) rollouts(at int) []Rollout {
	stored, decided := &h.Fleets[at], h.Decision.Fleets[at].Rollouts
	all := make([]Rollout, len(decided))
	for i, rollout := range decided {
		r := Rollout{Version: rollout.Version, Channel: rollout.Channel, Halt: rollout.Halt, Failures: rollout.Failures}
		if release, err := h.FindRelease(r.Version); err == nil {
			r.Withdrawn = release.Spec.Withdrawn
		}
		if r.Halt == nil {
			r.Halt, r.HaltedIn = h.haltOf(r.Version)
		}
		if rollout.Took != nil {
			r.Took = conduct.Duration(rollout.Took.Duration)
		}
		r.Waves = make([]RolloutWave, len(rollout.Waves))
		for j, wave := range rollout.Waves {
			w := RolloutWave{
				WaveStatus: wave,
				Approved:   approvalOf(stored, v1alpha1.WaveApproval, r.Version, wave.Name),
				Expedited:  approvalOf(stored, v1alpha1.ExpediteApproval, r.Version, wave.Name),
			}
			if wave.Phase == v1alpha1.WaveBurningIn && wave.BurnInEnds != nil {
				w.BurnInLeft = since(h.Now, wave.BurnInEnds.Time)
			}
			r.Waves[j] = w
		}
		r.Next = h.nextForRollout(stored.Name, &r)
		all[i] = r
	}
	return all
}

func (h *Hub) burnInEnds(inFleet, wave, version string) time.Time {
	at, _ := h.FindFleet(inFleet) // a cluster that burns in has one
	for _, rollout := range h.Decision.Fleets[at].Rollouts {
		for _, w := range rollout.Waves {
			if w.Name == wave && w.BurnInEnds != nil && SameVersion(rollout.Version, version) {
				return w.BurnInEnds.UTC()
			}
		}
	}
	return time.Time{}
}

// haltOf returns the first halt of a release, and the fleet that has it.
func (h *Hub) haltOf(version string) (*v1alpha1.Halt, string) {
	for i, decided := range h.Decision.Fleets {
		for _, rollout := range decided.Rollouts {
			if rollout.Halt != nil && rollout.Version == version {
				return rollout.Halt, h.Fleets[i].Name
			}
		}
	}
	return nil, ""
}

// haltedAbove returns the newest release above a version that is halted and not withdrawn, or "".
func (h *Hub) haltedAbove(running string) string {
	for _, release := range fleet.NewestFirst(h.Releases) {
		version := string(release.Spec.Version)
		if halt, _ := h.haltOf(version); halt != nil && fleet.Compare(version, running) > 0 {
			return version
		}
	}
	return ""
}

func approvalOf(f *v1alpha1.Fleet, kind v1alpha1.ApprovalType, version, wave string) *v1alpha1.Approval {
	for i := range f.Spec.Approvals {
		if a := &f.Spec.Approvals[i]; a.Type == kind && SameVersion(a.Version, version) && (a.Wave == wave || a.Wave == "") {
			return a
		}
	}
	return nil
}

func (h *Hub) nextForRollout(inFleet string, r *Rollout) (commands []Command) {
	switch {
	case r.Withdrawn:
		return nil
	case r.Halt != nil:
		return h.afterHalt(r.Version)
	}
	for _, wave := range r.Waves {
		if wave.Phase == v1alpha1.WaveAwaitingApproval {
			commands = append(commands, h.approveWave(inFleet, r.Version, wave.Name))
		}
	}
	return commands
}

func (h *Hub) approveWave(inFleet, version, wave string) Command {
	return h.command("To let the wave "+wave+" start", inFleet, "approve", version, "--wave", wave)
}

func (h *Hub) afterHalt(version string) []Command {
	return []Command{
		h.command("To go on in spite of the failures", "", "resume", version),
		h.command("To give the release up", "", "withdraw", version),
	}
}
