package simulated

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/window"
)

// run takes the attempt that is under way one change further.
func (m *member) run() bool {
	attempt := m.status.Attempt
	told := cmp.Or(m.status.Assignment, &v1alpha1.Assignment{})
	i := slices.IndexFunc(attempt.Steps, func(step v1alpha1.StepSummary) bool { return step.Status != v1alpha1.Completed })
	if i < 0 {
		m.end(v1alpha1.Completed, "")
		m.arrive(attempt.Version)
		m.look()
		return true
	}
	step := &attempt.Steps[i]
	switch step.Status {
	case v1alpha1.InProgress:
		return m.finish(step)
	case v1alpha1.Failed:
		return m.goBack(attempt.Steps[:i+1], told.OnFailure)
	}
	unaccepted := slices.IndexFunc(attempt.Violations, func(v v1alpha1.Violation) bool { return !slices.Contains(told.Accept, v.ID) })
	switch {
	case told.Order == v1alpha1.Abort:
		m.end(v1alpha1.Aborted, "It was aborted before "+step.ID+".")
		return true
	case m.HeldByViolations && unaccepted >= 0:
		return m.wait(v1alpha1.Paused, true, "It waits for "+attempt.Violations[unaccepted].ID+" to be accepted.")
	case step.Manual && !slices.Contains(told.Confirm, step.ID):
		return m.wait(v1alpha1.Scheduled, true, "It waits for a person: "+step.Name+".")
	case told.Order != v1alpha1.Proceed:
		return m.wait(v1alpha1.Paused, false, "It is paused before "+step.ID+".")
	}
	windows := m.cluster.Spec.Plans.Windows
	if len(windows) == 0 {
		windows = told.Windows
	}
	if opens, err := window.NextOpen(windows, m.world.Now); err != nil || !m.reached(opens) {
		return m.wait(v1alpha1.Scheduled, false, "It waits for a maintenance window.")
	}
	step.Status, step.StartedAt = v1alpha1.InProgress, m.stamp(m.world.Now)
	attempt.Status, attempt.NeedsPerson, attempt.Message = v1alpha1.InProgress, false, step.Name
	return true
}

func (m *member) wait(status v1alpha1.State, needsPerson bool, message string) (changed bool) {
	attempt := m.status.Attempt
	changed = attempt.Status != status || attempt.NeedsPerson != needsPerson || attempt.Message != message
	attempt.Status, attempt.NeedsPerson, attempt.Message = status, needsPerson, message
	return changed
}

// finish ends a step that is at work, once its time is up.
func (m *member) finish(step *v1alpha1.StepSummary) bool {
	attempt := m.status.Attempt
	var outcome Outcome
	if m.Step != nil {
		outcome = m.Step(attempt.Version, attempt.Number, *step)
	}
	began := step.StartedAt.Add(-m.Skew)
	if !m.reached(began.Add(max(cmp.Or(outcome.Took, step.ETA.Duration), time.Second))) {
		return false
	}
	step.Status, step.Took = v1alpha1.Completed, &metav1.Duration{Duration: m.world.Now.Sub(began)}
	if outcome.Violation != nil {
		violation := *outcome.Violation
		violation.ID = fmt.Sprintf("%s:%s:%s", violation.Rule, violation.Component, step.ID)
		violation.From, violation.To = *step.StartedAt, m.stamp(m.world.Now)
		attempt.Violations, attempt.Misbehaved = append(attempt.Violations, violation), true
	}
	if outcome.Failure != "" {
		step.Status, attempt.Status, attempt.Message = v1alpha1.Failed, v1alpha1.Failed, outcome.Failure
	}
	return true
}

// goBack ends an attempt whose last step has failed. The way back takes as long as the steps before that did.
func (m *member) goBack(steps []v1alpha1.StepSummary, onFailure v1alpha1.OnFailure) bool {
	failed, earlier := steps[len(steps)-1], steps[:len(steps)-1]
	back := failed.StartedAt.Add(failed.Took.Duration - m.Skew)
	undone := (onFailure != v1alpha1.StopOnFailure || len(earlier) == 0) &&
		!slices.ContainsFunc(earlier, func(step v1alpha1.StepSummary) bool { return step.OneWay })
	for _, step := range earlier {
		if undone && step.Took != nil {
			back = back.Add(step.Took.Duration)
		}
	}
	if !m.reached(back) {
		return false
	}
	m.end(v1alpha1.Failed, m.status.Attempt.Message)
	m.status.Attempt.RolledBack = undone
	return true
}

func (m *member) end(status v1alpha1.State, message string) {
	m.wait(status, false, message)
	m.status.Attempt.EndedAt = m.stamp(m.world.Now)
}

// arrive has the cluster run a version, and its components be those that it was assessed for.
func (m *member) arrive(version string) {
	status := m.status
	status.Version, status.Since = version, m.stamp(m.world.Now)
	if release := m.world.Release(version); release != nil {
		status.Channel = cmp.Or(release.Spec.Channel, v1alpha1.Stable)
	}
	if status.Facts == nil || status.Assessment == nil {
		return
	}
	for _, move := range status.Assessment.Moves {
		i := slices.IndexFunc(status.Facts.Components, func(c v1alpha1.InstalledComponent) bool {
			return c.Name == move.Name && c.Namespace == move.Namespace
		})
		if i >= 0 {
			status.Facts.Components[i].Version = move.To
		} else {
			status.Facts.Components = append(status.Facts.Components,
				v1alpha1.InstalledComponent{Name: move.Name, Namespace: move.Namespace, Version: move.To})
		}
	}
}
