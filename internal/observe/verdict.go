package observe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"stile.dev/stile/internal/conduct"
)

// A verdict is how one workload stands. A cause is set where there is something to say.
type verdict struct {
	unavailable, degraded, progressing conduct.Cause
	// borne says why pods are missing without blame.
	borne conduct.Cause
}

// assess decides how the workload stands. nodesDeclared says that a plan is updating nodes.
func (m *member) assess(now time.Time, s *surroundings, nodesDeclared bool) {
	last := m.verdict
	m.verdict = verdict{}
	if m.settled() {
		return
	}
	pods := s.census(now, m.workload)
	if !s.seesPods(m.namespace) {
		pods = s.guess(now, m.workload)
	}
	if nodesDeclared {
		pods.displaced = m.desired
	}
	if m.kind != daemonSet {
		pods.stranded = 0 // they are expected to move
	}
	m.conclude(pods)
	if m.rolling {
		m.verdict.progressing = m.progress(pods)
	}
	// What was found wrong stays so until a pod comes, whatever excuse turns up.
	if m.available == 0 && m.desired > 0 && (last.unavailable.Reason != "" || m.down(now, pods)) {
		m.verdict.unavailable = m.outage(pods)
		return
	}
	if reason := m.fault(now, pods); reason != "" || last.degraded.Reason != "" && m.missing() > pods.stranded {
		m.verdict.degraded = m.cause(cmp.Or(reason, last.degraded.Reason), pods)
	} else if m.missing() > 0 {
		m.verdict.borne = m.cause(m.excuse(pods), census{})
	}
}

// conclude ends what has come to its end.
func (m *member) conclude(pods census) {
	if m.available > 0 {
		m.recreated = time.Time{}
	}
	if !m.observed {
		return
	}
	elsewhere := min(m.growth+pods.displaced, max(pods.stranded, m.desired-1))
	if m.installing {
		elsewhere = pods.stranded
	}
	replaced := m.outdated <= pods.stranded && m.missing() <= elsewhere && m.updated >= m.target-elsewhere
	if replaced || m.held && !m.installing {
		m.rolling, m.installing = false, false
	}
}

// allowance is how many pods may be missing for a good reason.
func (m *member) allowance(pods census) int {
	allowed := m.growth + pods.displaced
	switch {
	case m.installing:
		return m.desired
	case m.recreate && m.rolling: // its pods stop one by one, and the outage that follows is what counts
		return max(allowed, m.desired-1)
	case m.rolling, m.held && m.kind != deployment: // with OnDelete, someone else replaces them
		return allowed + m.budget
	}
	return allowed
}

// down reports whether a workload with no available pod is unavailable, rather than between two pods.
func (m *member) down(now time.Time, pods census) bool {
	switch {
	case !m.recreated.IsZero(): // the pods of the one before may have been left to serve
		return pods.ready == 0 || pods.upSince.After(m.recreated)
	case m.installing:
		return false
	case m.recreate && m.rolling && m.growth < m.desired, pods.failing:
		return true
	}
	return m.desired > m.allowance(pods) || now.Sub(m.emptySince) > shortPatience && pods.stranded < m.desired
}

// fault returns why the workload is degraded, if it is.
func (m *member) fault(now time.Time, pods census) string {
	stalled, beyond := now.Sub(m.stalledSince), m.missing()-m.allowance(pods)
	switch {
	case m.overdue.Reason != "" && m.observed && m.rolling:
		return m.overdue.Reason
	case m.rolling && stalled > longPatience && m.kind != deployment:
		return "RolloutStalled"
	case m.missing() <= pods.stranded:
		return ""
	case m.rolling && beyond > 0:
		return "BudgetExceeded"
	case m.rolling:
		return ""
	case pods.failing, m.refused.Reason != "", beyond > m.budget, stalled > longPatience,
		beyond > 0 && stalled > shortPatience:
		return "PodsUnavailable"
	}
	return ""
}

func (m *member) excuse(pods census) string {
	switch {
	case m.rolling:
		return "RollingWithinBudget"
	case pods.displaced > 0:
		return "FollowingNodes"
	case m.growth > 0:
		return "Scaling"
	}
	return "WithinBudget"
}

func (m *member) outage(pods census) conduct.Cause {
	switch {
	case pods.failing:
	case !m.recreated.IsZero():
		return m.cause("Recreated", pods)
	case m.recreate && m.rolling:
		return m.cause("RecreateStrategy", pods)
	}
	return m.cause("NoPodAvailable", pods)
}

func (m *member) progress(pods census) conduct.Cause {
	if m.installing {
		return m.cause("Installing", pods)
	}
	updated := min(m.updated, m.target)
	if !m.observed {
		updated = 0
	}
	message := fmt.Sprintf("%s has %d of %d pods updated. %s", m.ref, updated, m.target, m.trouble(pods))
	if m.observed && updated == m.target {
		message = fmt.Sprintf("%s is waiting for its last new pods. %s", m.ref, m.trouble(pods))
	}
	return conduct.Cause{Reason: "RollingOut", Message: strings.TrimSpace(message)}
}

func (m *member) cause(reason string, pods census) conduct.Cause {
	message := fmt.Sprintf("%s has %d of %d pods available. %s", m.ref, m.available, m.desired, m.trouble(pods))
	return conduct.Cause{Reason: reason, Message: strings.TrimSpace(message)}
}

func (m *member) trouble(pods census) string {
	return cmp.Or(pods.trouble.Message, m.refused.Message, m.overdue.Message)
}
