package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/component"
)

// nextAttempt counts on from the cluster's own record, or from the fleet's where another release has taken its place.
func (r *rollout) nextAttempt(m *member) int32 {
	spent := r.spent[m.key]
	if last := m.cluster.Status.Attempt; last != nil && last.Version == r.Version {
		spent = max(spent, last.Number)
	}
	return spent + 1
}

// consent returns what people have allowed of one plan of a cluster, as one approval, and whether there is any.
func (r *rollout) consent(m *member, attempt int32, digest string) (all v1alpha1.Approval, given bool) {
	for _, a := range r.approvals {
		if a.Type == v1alpha1.ClusterApproval && a.Cluster == m.key && a.Attempt == attempt && a.Digest == digest {
			all.By, given = a.By, true
			all.Confirm, all.Accept = append(all.Confirm, a.Confirm...), append(all.Accept, a.Accept...)
		}
	}
	return all, given
}

func (m *member) offerApproval(attempt int32, digest string) {
	m.Approvable = &v1alpha1.Approval{
		Type: v1alpha1.ClusterApproval, Version: m.target.Spec.Version, Cluster: m.key, Attempt: attempt, Digest: digest,
	}
}

// isAllowed reports whether a cluster's own plan may go ahead, and otherwise gives it its standing.
func (f *fleetRun) isAllowed(m *member) bool {
	r, status := f.rollouts[m.target.index], &m.cluster.Status
	assessment, attempt := status.Assessment, r.nextAttempt(m)
	runnable := assessment.Obstacle == "" && assessment.Digest != ""
	if _, approved := r.consent(m, attempt, assessment.Digest); approved && runnable {
		return true
	}
	switch last := status.Attempt; {
	case attempt > 1 && (last == nil || last.Version != r.Version):
		m.stand(v1alpha1.ClusterFailed, "It has failed at %s before. Another attempt needs approval.", r.Version)
	case attempt > 1 && last.Status == v1alpha1.Failed:
		m.stand(v1alpha1.ClusterFailed, "%s", outcome(last))
	case attempt > 1:
		m.stand(v1alpha1.ClusterNeedsPerson, "%s Another attempt needs approval.", outcome(last))
	case !runnable:
		m.stand(v1alpha1.ClusterNeedsPerson, "It cannot take %s: %s", r.Version, cmp.Or(assessment.Obstacle, "It has no plan."))
	default:
		objection := objection(m.cluster, f.Spec.Policy)
		if objection == "" {
			return true
		}
		m.stand(v1alpha1.ClusterNeedsPerson, "Its plan for %s needs approval: %s", r.Version, objection)
	}
	if runnable {
		m.offerApproval(attempt, assessment.Digest)
	}
	return false
}

// objection says why a plan may not go ahead unread, or returns "".
func objection(cluster *v1alpha1.FleetCluster, policy v1alpha1.FleetPolicy) string {
	assessment := cluster.Status.Assessment
	if assessment.NeedsPerson != "" {
		return assessment.NeedsPerson
	}
	var unallowed []string
	for _, fix := range assessment.Fixes {
		// A backup changes nothing.
		if fix != "backUp" && !slices.Contains(policy.Fixes, fix) {
			unallowed = append(unallowed, string(fix))
		}
	}
	if len(unallowed) > 0 {
		return fmt.Sprintf("The fleet's policy.fixes does not allow %s.", strings.Join(unallowed, ", "))
	}
	// An acceptance leaves the verdict as it is.
	accepts := len(cluster.Spec.Plans.Accept) > 0
	switch verdict := component.Verdict(cluster.Status.Verdict); {
	case verdict == component.Safe, verdict == component.Clear, verdict == component.Manual && len(assessment.Fixes) > 0,
		accepts && verdict != component.Blocked && verdict != "":
		return ""
	default:
		return fmt.Sprintf("Its verdict is %s.", cmp.Or(verdict, component.Unknown))
	}
}

func outcome(a *v1alpha1.Attempt) string {
	switch {
	case a.Status == v1alpha1.Completed:
		return fmt.Sprintf("It has taken %s before, and runs it no more.", a.Version)
	case a.Status != v1alpha1.Failed:
		return fmt.Sprintf("Its plan for %s was aborted.", a.Version)
	case a.RolledBack:
		return strings.TrimSpace(fmt.Sprintf("It has failed at %s, and is rolled back. %s", a.Version, a.Message))
	}
	return strings.TrimSpace(fmt.Sprintf("It has failed at %s, and is not as it was before. %s", a.Version, a.Message))
}

// orderFor lets an attempt go on, pause or end. The way back from a failure is never held up.
func (d *deciding) orderFor(attempt *v1alpha1.Attempt, paused bool) v1alpha1.Order {
	switch r := d.shelf.find(attempt.Version).release; {
	case attempt.Status == v1alpha1.Failed:
		return v1alpha1.Proceed
	case r == nil || r.Spec.Withdrawn:
		return v1alpha1.Abort
	case r.halted || paused:
		return v1alpha1.Wait
	}
	return v1alpha1.Proceed
}

// isGivenUp reports whether a person has written off the plan of a cluster that cannot be reached, by a pin or by
// withdrawing its release. The hub never does by itself: the upgrade may be what has silenced the cluster.
func (f *fleetRun) isGivenUp(m *member) bool {
	attempt := m.cluster.Status.Attempt
	if !attempt.Underway() || m.health.state != v1alpha1.ClusterUnreachable {
		return false
	}
	r := f.shelf.find(attempt.Version).release
	return r == nil || r.Spec.Withdrawn || m.Pin != "" && Compare(m.Pin, r.version) < 0 && !sameBase(m.Pin, r.version)
}

// follow is for a cluster whose attempt is under way. No other release overtakes it.
func (f *fleetRun) follow(m *member) {
	attempt := m.cluster.Status.Attempt
	order := f.orderFor(attempt, f.Spec.Paused)
	m.target, m.AvailableVersion = f.shelf.find(attempt.Version).release, attempt.Version
	m.next.Version = attempt.Version
	m.order(order, attempt.Number, attempt.Digest)
	if asked := m.cluster.Status.Assignment; asked != nil && asked.Version == attempt.Version {
		m.next.Release, m.next.Estimates, m.next.Generation = asked.Release, asked.Estimates, asked.Generation
	}
	switch {
	case f.isGivenUp(m):
		m.stand(m.health.state, "It cannot be reached, and no one waits for its plan for %s: %s", attempt.Version, m.health.cause)
		return
	case m.health.state == v1alpha1.ClusterUnreachable:
		m.stand(m.health.state, "Its plan for %s has begun, so its wave waits until it can be reached or is pinned to an "+
			"older version: %s", attempt.Version, m.health.cause)
	case attempt.Status == v1alpha1.Failed:
		m.stand(v1alpha1.ClusterFailed, "It has failed at %s, and is being rolled back as far as it can be.", attempt.Version)
	case order == v1alpha1.Abort:
		m.stand(v1alpha1.ClusterUpdating, "Its plan ends before its next step, as release %s is withdrawn.", attempt.Version)
	case attempt.NeedsPerson:
		m.stand(v1alpha1.ClusterNeedsPerson, "Its plan for %s waits for a person: %s", attempt.Version, attempt.Message)
		m.offerApproval(attempt.Number, attempt.Digest)
	case order == v1alpha1.Proceed:
		m.stand(v1alpha1.ClusterUpdating, "It is being upgraded to %s.", attempt.Version)
	case m.target.halted:
		m.wait(v1alpha1.WhileHalted, "Its plan pauses until release %s, which is halted, is resumed or withdrawn.", attempt.Version)
	default:
		m.wait(v1alpha1.WhilePaused, "Its plan for %s pauses while the fleet is paused.", attempt.Version)
	}
	// Whatever it waits for, what it has begun may yet fail.
	if m.holds = true; m.target != nil {
		f.rollouts[m.target.index].stages[m.wave.index].updating = true
	}
}

func (m *member) order(order v1alpha1.Order, attempt int32, digest string) {
	m.next.Order, m.next.Attempt, m.next.Digest = order, attempt, digest
	m.next.Windows, m.next.OnFailure = m.wave.Windows, cmp.Or(m.fleet.Spec.Policy.OnFailure, v1alpha1.RollBackOnFailure)
	if m.target != nil {
		consent, _ := m.fleet.rollouts[m.target.index].consent(m, attempt, digest)
		m.next.Release, m.next.ApprovedBy, m.next.Confirm, m.next.Accept = m.target.Name, consent.By, consent.Confirm, consent.Accept
	}
}
