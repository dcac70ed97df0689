package fleet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"stile.dev/stile/api/v1alpha1"
)

// A fleetRun is one fleet during a decision.
type fleetRun struct {
	*deciding
	*v1alpha1.Fleet
	members []*member
	waves   []*wave
	// rollouts are in the order of the shelf.
	rollouts []*rollout
}

type wave struct {
	*v1alpha1.Wave
	index   int
	members []*member
}

// A rollout is one release in one fleet.
type rollout struct {
	v1alpha1.Rollout
	release *release
	// before is the stored one, or nil.
	before    *v1alpha1.Rollout
	approvals []*v1alpha1.Approval
	// stages are in the order of the waves.
	stages []stage
	// wantedUpTo is the last wave with a cluster that could take it, and firstChoiceUpTo the last with an unpinned one
	// that can have nothing newer. They are -1 for none.
	wantedUpTo, firstChoiceUpTo int
	// inUse says that a cluster runs it or is offered it.
	inUse bool
	// spent holds the number of each cluster's last attempt that failed.
	spent   map[string]int32
	counted map[v1alpha1.AttemptRef]bool
}

// A stage is one wave with one release.
type stage struct {
	*v1alpha1.WaveStatus
	// gate is for the clusters that follow a channel, and pinGate for those that are pinned.
	gate, pinGate gate
	takers        []*member
	// assessing counts the pending clusters that may yet turn out to have nothing to do, and beyond those that run a
	// newer release.
	assessing, beyond int32
	// concerned says that a cluster runs the release, or would take it if it could.
	concerned bool
	// updating says that a cluster has the go-ahead, and awaiting that one lacks only the wave's approval.
	updating, awaiting bool
	// through says that the wave keeps no later one waiting, and proven that enough of it has burnt the release in.
	through, proven bool
}

func (d *deciding) newFleetRun(fleet *v1alpha1.Fleet) *fleetRun {
	f := &fleetRun{deciding: d, Fleet: fleet}
	for i := range fleet.Spec.Waves {
		f.waves = append(f.waves, &wave{Wave: &fleet.Spec.Waves[i], index: i})
	}
	for _, r := range d.shelf.releases {
		f.rollouts = append(f.rollouts, &rollout{release: r, wantedUpTo: -1, firstChoiceUpTo: -1})
	}
	for i := range fleet.Status.Rollouts {
		if r := f.rolloutOf(fleet.Status.Rollouts[i].Version); r != nil {
			r.before = &fleet.Status.Rollouts[i]
		}
	}
	for i := range fleet.Spec.Approvals {
		if r := f.rolloutOf(string(fleet.Spec.Approvals[i].Version)); r != nil {
			r.approvals = append(r.approvals, &fleet.Spec.Approvals[i])
		}
	}
	for _, r := range f.rollouts {
		r.recall(f.waves)
	}
	return f
}

func (f *fleetRun) rolloutOf(version string) *rollout {
	if r := f.shelf.find(version).release; r != nil {
		return f.rollouts[r.index]
	}
	return nil
}

// recall takes over what cannot be worked out again.
func (r *rollout) recall(waves []*wave) {
	before := cmp.Or(r.before, &v1alpha1.Rollout{})
	r.Rollout = v1alpha1.Rollout{
		Version: r.release.version, Channel: channels[rank(r.release.Spec.Channel)], Halt: before.Halt,
		Failures: slices.Clip(before.Failures), Took: before.Took, Steps: before.Steps,
		Waves: make([]v1alpha1.WaveStatus, len(waves)),
	}
	r.stages = make([]stage, len(waves))
	for i, w := range waves {
		was := r.stored(w.Name)
		r.Waves[i] = v1alpha1.WaveStatus{
			Name: w.Name, HealthySince: was.HealthySince, BurntInAt: was.BurntInAt, BurntIn: was.BurntIn,
		}
		if before.Channel == r.Channel {
			r.Waves[i].StartedAt = was.StartedAt
		}
		r.stages[i].WaveStatus = &r.Waves[i]
	}
}

func (r *rollout) stored(wave string) v1alpha1.WaveStatus {
	if r.before != nil {
		if i := slices.IndexFunc(r.before.Waves, func(w v1alpha1.WaveStatus) bool { return w.Name == wave }); i >= 0 {
			return r.before.Waves[i]
		}
	}
	return v1alpha1.WaveStatus{}
}

// approval returns the last of a type for a wave, or nil. One that names no wave is for all.
func (r *rollout) approval(kind v1alpha1.ApprovalType, wave string) *v1alpha1.Approval {
	for _, a := range slices.Backward(r.approvals) {
		if a.Type == kind && (a.Wave == wave || a.Wave == "" && kind != v1alpha1.WaveApproval) {
			return a
		}
	}
	return nil
}

func (f *fleetRun) add(m *member) {
	m.fleet, m.Fleet, f.members = f, f.Name, append(f.members, m)
	if m.wave = f.waveNamed(m.cluster.Spec.Wave); m.wave != nil {
		m.wave.members = append(m.wave.members, m)
		m.Pin = cmp.Or(m.Pin, string(m.wave.PinnedVersion))
	}
}

func (f *fleetRun) waveNamed(name string) *wave {
	if i := slices.IndexFunc(f.waves, func(w *wave) bool { return w.Name == name }); i >= 0 {
		return f.waves[i]
	}
	return nil
}

// share returns a number, or a percentage of the wave's clusters rounded down.
func (w *wave) share(limit *intstr.IntOrString) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, len(w.members), false) // none, or a bad one, gives 0
	return max(n, 0)
}

// rollOut goes through the waves in order, since each one's gates rest on how those before it stand.
func (f *fleetRun) rollOut() {
	for _, w := range f.waves {
		for _, m := range w.members {
			f.survey(m)
			for i, candidate := range m.candidates {
				r := f.rollouts[candidate.index]
				if r.wantedUpTo = w.index; i == 0 && m.Pin == "" {
					r.firstChoiceUpTo = w.index
				}
			}
		}
	}
	f.measure()
	for _, w := range f.waves {
		for _, r := range f.rollouts {
			f.setGates(r, w)
		}
		f.direct(w)
		for _, m := range w.members {
			f.tally(m)
		}
		for _, r := range f.rollouts {
			f.burnIn(r, w)
		}
	}
}

// tally counts a cluster toward its wave's standing with each release.
func (f *fleetRun) tally(m *member) {
	at := m.wave.index
	underway := m.cluster.Status.Attempt.Underway()
	if runs := m.running.release; runs != nil {
		r := f.rollouts[runs.index]
		s := &r.stages[at]
		r.inUse, s.concerned = true, true
		s.Updated++
		// One that is on its way to another release shows nothing more of this one.
		if !underway {
			s.takers = append(s.takers, m)
		}
	}
	for _, r := range f.rollouts[m.running.newer:] {
		if r.release != m.running.release {
			r.stages[at].beyond++
		}
	}
	if m.target != nil {
		f.rollouts[m.target.index].inUse = true
	}
	seen := f.shelf.seen(m.cluster.Spec.Channel, m.Pin)
	passedOver := m.health.state == v1alpha1.ClusterUnhealthy || m.health.state == v1alpha1.ClusterUnreachable
	for _, r := range f.rollouts[:m.running.newer] {
		s := &r.stages[at]
		ahead := m.target == nil || r.release.index < m.target.index
		switch {
		case r.release == m.target && m.holds, ahead && !passedOver && slices.Contains(m.candidates, r.release):
			if s.Pending++; m.State == v1alpha1.ClusterAssessing {
				s.assessing++
			}
		default:
			s.PassedOver++
		}
		s.concerned = s.concerned || r.release == m.target || ahead && slices.Contains(seen, r.release)
	}
}
