package fleet

import (
	"fmt"

	"stile.dev/stile/api/v1alpha1"
)

func (f *fleetRun) status() v1alpha1.FleetStatus {
	status := v1alpha1.FleetStatus{
		ObservedGeneration: f.Generation, Clusters: int32(len(f.members)), Conditions: f.Status.Conditions,
	}
	for _, r := range f.rollouts {
		if r.inUse || len(r.Failures) > 0 || r.before != nil && (r.wantedUpTo >= 0 || r.release.halted) {
			status.Rollouts = append(status.Rollouts, r.Rollout)
			f.tellOfWaves(r)
			if status.Message == "" {
				status.Message = r.headline()
			}
		}
	}
	if f.Spec.Paused {
		status.Message = "It is paused."
	} else if status.Message == "" {
		status.Message = "No release is being rolled out."
	}
	return status
}

// headline is empty for a rollout that is over.
func (r *rollout) headline() string {
	switch {
	case r.release.Spec.Withdrawn:
		return ""
	case r.Halt != nil:
		return fmt.Sprintf("Release %s is halted: %s", r.Version, r.Halt.Message)
	case r.release.halted:
		return fmt.Sprintf("Release %s is halted in another fleet.", r.Version)
	}
	for _, s := range r.stages {
		if s.Phase != v1alpha1.WaveDone && s.Phase != v1alpha1.WaveUnproven && s.Phase != v1alpha1.WaveWaiting {
			return fmt.Sprintf("Release %s, wave %s: %s", r.Version, s.Name, s.Message)
		}
	}
	return ""
}

func (f *fleetRun) tellOfWaves(r *rollout) {
	for _, s := range r.stages {
		was := r.stored(s.Name)
		if s.StartedAt != nil && was.StartedAt == nil {
			f.tell(WaveStarted, r.approval(v1alpha1.WaveApproval, s.Name), "The wave %s has started on %s.", s.Name, r.Version)
		}
		if s.HealthySince != nil && was.HealthySince == nil {
			f.tell(BurnInStarted, nil, "The wave %s has begun to burn %s in.", s.Name, r.Version)
		}
		if s.BurntInAt != nil && was.BurntInAt == nil {
			f.tell(WaveCompleted, nil, "The wave %s has burnt %s in on %s.", s.Name, r.Version, clusters(s.BurntIn))
		}
		if s.Phase == v1alpha1.WaveAwaitingApproval && was.Phase != s.Phase {
			f.tell(ApprovalNeeded, nil, "The wave %s needs approval for %s.", s.Name, r.Version)
		}
	}
}

// tell notes an event. The approval behind it may be nil.
func (f *fleetRun) tell(reason string, behind *v1alpha1.Approval, format string, arguments ...any) {
	event := Event{
		Fleet: f.Name, Reason: reason, Message: fmt.Sprintf(format, arguments...),
		Warning: reason == BurnInRestarted || reason == ClusterFailed || reason == ReleaseHalted,
	}
	if behind != nil {
		event.User = behind.By
	}
	f.Events = append(f.Events, event)
}
