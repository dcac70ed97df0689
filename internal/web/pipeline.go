package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// A pipeline is a rollout, laid out.
type pipeline struct {
	*status.Rollout
	Look look
	// Doing follows the version in a headline.
	Doing             string
	Updated, Clusters int
	Stages            []stage
}

// A stage is a wave, and how it stands with a release.
type stage struct {
	status.Wave
	Progress status.RolloutWave
	Look     look
	// Active marks the waves that the rollout is at.
	Active         bool
	Bar, BurnInBar []span
	BurnInLeft     time.Duration
	// OtherVersions counts those that there is no room for.
	OtherVersions int
	Failures      int
	Message       string
}

var doings = map[v1alpha1.WavePhase]string{
	v1alpha1.WaveUpdating: "is rolling out in ", v1alpha1.WaveBurningIn: "is burning in on ",
	v1alpha1.WaveTroubled: "has trouble in ", v1alpha1.WaveAwaitingApproval: "waits for approval of ",
}

func pipelineOf(f *status.Fleet, r *status.Rollout) *pipeline {
	p := &pipeline{Rollout: r, Look: done, Doing: "has rolled out", Clusters: len(f.Clusters)}
	updating := map[string]int{}
	for i := range f.Clusters {
		if m := &f.Clusters[i]; m.State == v1alpha1.ClusterUpdating && m.Available == r.Version {
			updating[m.Wave]++
		}
	}
	var at *stage
	for _, wave := range f.Waves {
		s := stageOf(wave, r, updating[wave.Name])
		if s.Active && (at == nil || at.Progress.Phase != v1alpha1.WaveTroubled) {
			at = &s
		}
		p.Stages, p.Updated = append(p.Stages, s), p.Updated+int(s.Progress.Updated)
	}
	switch {
	case r.Withdrawn:
		p.Look, p.Doing = barred.saying("Withdrawn"), "is withdrawn"
	case r.Halt != nil:
		p.Look, p.Doing = halted, "is halted"
	case f.Paused && !r.Settled():
		p.Look, p.Doing = paused, "is paused"
	case at != nil:
		p.Look, p.Doing = at.Look, doings[at.Progress.Phase]+at.Name
	case !r.Settled():
		p.Look, p.Doing = waiting, "is waiting"
	case p.Updated == 0:
		p.Look, p.Doing = waiting.saying("Not taken"), "runs on no cluster"
	}
	return p
}

func stageOf(wave status.Wave, r *status.Rollout, updating int) stage {
	const shownVersions = 4
	s := stage{Wave: wave, Look: waiting.saying("Idle"), OtherVersions: max(len(wave.Versions)-shownVersions, 0)}
	s.Versions = wave.Versions[:len(wave.Versions)-s.OtherVersions]
	s.Verdicts = wave.Verdicts[:min(len(wave.Verdicts), 6)]
	if i := slices.IndexFunc(r.Waves, func(w status.RolloutWave) bool { return w.Name == wave.Name }); i >= 0 {
		s.Progress = r.Waves[i]
		s.Look, s.Active = cmp.Or(waveLooks[s.Progress.Phase], unknown), doings[s.Progress.Phase] != ""
	}
	switch {
	case r.Halt != nil && r.Halt.Wave == wave.Name:
		s.Look, s.Active = halted, true
	case (r.Halt != nil || r.Withdrawn) && s.Active:
		s.Look, s.Active = waiting.saying("Stopped"), false
	}
	if s.Message = s.Progress.Message; s.Progress.Phase == v1alpha1.WaveUpdating {
		s.Message = fmt.Sprintf("%d under way, and %d more to come.", updating, max(int(s.Progress.Pending)-updating, 0))
	}
	failed := map[string]bool{}
	for _, failure := range r.Failures {
		if failure.Wave == wave.Name && !failed[failure.Cluster] {
			failed[failure.Cluster] = true
			s.Failures++
		}
	}
	s.Bar = bar(wave.Clusters, share{done.Class, int(s.Progress.Updated)}, share{running.Class, updating})
	switch {
	case s.Progress.Phase == v1alpha1.WaveBurningIn:
		s.BurnInLeft = time.Duration(s.Progress.BurnInLeft)
		s.BurnInBar = []span{{burning.Class, 0, percent(wave.BurnIn-s.Progress.BurnInLeft, wave.BurnIn)}}
	case s.Progress.BurntInAt != nil:
		s.BurnInBar = []span{{done.Class, 0, 100}}
	}
	return s
}

// BurnInTime is how long it must stay healthy in all.
func (s stage) BurnInTime() time.Duration { return time.Duration(s.BurnIn) }
