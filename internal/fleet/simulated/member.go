package simulated

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/fleet"
)

// A member is one at one moment. It remembers nothing but its status, so it can take over that of a real cluster.
type member struct {
	Member
	world   *World
	cluster *v1alpha1.FleetCluster
	status  *v1alpha1.FleetClusterStatus
	// due is when it next has something to do, once it has nothing to do now.
	due time.Time
}

func (w *World) member(cluster *v1alpha1.FleetCluster) *member {
	return &member{Member: w.Members[fleet.Key(cluster)], world: w, cluster: cluster, status: &cluster.Status}
}

// act makes the next write to the status that is due, and reports whether there was one.
func (m *member) act() bool {
	m.due = time.Time{}
	for _, spell := range m.Spells {
		m.reached(spell.From)
		m.reached(spell.To)
	}
	switch {
	case m.cluster.Spec.Wave == "" || m.suffers(Silent) != nil:
		return false
	case m.mustLook():
		m.look()
		return true
	case m.cutOff():
		return false
	case m.status.Attempt.Underway():
		return m.run()
	}
	return m.obey()
}

// reached reports whether a time has come. If not, the member is due then.
func (m *member) reached(t time.Time) bool {
	if t.After(m.world.Now) {
		m.due = earliest(m.due, t)
		return false
	}
	return true
}

// stamp returns what its own clock shows at a time.
func (m *member) stamp(t time.Time) *metav1.Time { return new(metav1.NewTime(t.Add(m.Skew))) }

func (m *member) suffers(trouble Trouble) *Spell {
	for i := range m.Spells {
		if spell := &m.Spells[i]; spell.Trouble == trouble && spell.covers(m.world.Now) {
			return spell
		}
	}
	return nil
}

func (m *member) cutOff() bool {
	return m.suffers(Unreachable) != nil || m.suffers(Unauthenticated) != nil
}

var conditions = []Trouble{Unreachable, Unauthenticated, Unhealthy, CRDsMissing}

// condition returns what a look would find of one, and the spell that is the cause.
func (m *member) condition(of Trouble) (metav1.ConditionStatus, *Spell) {
	if spell := m.suffers(of); spell != nil && (of == Unreachable || m.suffers(Unreachable) == nil) &&
		(of == Unreachable || of == Unauthenticated || !m.cutOff()) {
		return metav1.ConditionFalse, spell
	}
	if spell := cmp.Or(m.suffers(Unreachable), m.suffers(Unauthenticated)); spell != nil && of != Unreachable {
		return metav1.ConditionUnknown, spell
	}
	return metav1.ConditionTrue, nil
}

func (m *member) mustLook() bool {
	if a := m.status.Assignment; a != nil && a.Serial != m.status.Answered && m.reached(a.AskedAt.Add(m.Lag)) {
		return true
	}
	for _, of := range conditions {
		told := meta.FindStatusCondition(m.status.Conditions, string(of))
		if status, spell := m.condition(of); told == nil || told.Status != status && (spell == nil || !spell.Unnoticed) {
			return true
		}
	}
	return m.status.ObservedGeneration != m.cluster.Generation
}

func (m *member) look() {
	now := m.world.Now
	for _, of := range conditions {
		status, spell := m.condition(of)
		found := metav1.Condition{Type: string(of), Status: status, Reason: "Simulated", LastTransitionTime: *m.stamp(now)}
		if spell != nil {
			found.Message = spell.Message
		}
		meta.SetStatusCondition(&m.status.Conditions, found)
	}
	// Workloads bear the marks of trouble that came and went.
	healthy := meta.FindStatusCondition(m.status.Conditions, v1alpha1.ControllersHealthy)
	for _, spell := range m.Spells {
		if spell.Trouble == Unhealthy && !spell.To.IsZero() && !spell.To.After(now) &&
			healthy.Status == metav1.ConditionTrue && healthy.LastTransitionTime.Before(m.stamp(spell.To)) {
			healthy.LastTransitionTime = *m.stamp(spell.To)
		}
	}
	m.status.ObservedGeneration = m.cluster.Generation
	if a := m.status.Assignment; a != nil {
		m.status.Answered = a.Serial
	}
}

// obey follows an assignment while no attempt is under way.
func (m *member) obey() bool {
	status, told := m.status, m.status.Assignment
	if told == nil || told.Version == "" {
		had := status.Assessment != nil
		status.Verdict, status.Assessment = "", nil
		return had
	}
	if told.Serial != status.Answered || told.Version == status.Version {
		return false
	}
	assessed := status.Assessment != nil && status.Assessment.Version == told.Version
	made := status.Attempt != nil && status.Attempt.Version == told.Version && status.Attempt.Number >= told.Attempt
	unwell := slices.ContainsFunc(status.Conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
	if assessed && (told.Order != v1alpha1.Proceed || made || unwell) || !m.reached(told.AskedAt.Add(2*m.Lag)) {
		return false
	}
	verdict, fresh := m.assess(told.Version)
	switch {
	case !assessed || fresh.Digest != status.Assessment.Digest:
		status.Verdict, status.Assessment = verdict, fresh
		if len(fresh.Steps) == 0 && fresh.Obstacle == "" {
			m.arrive(told.Version)
		}
		return true
	case fresh.Digest == "" || fresh.Digest != told.Digest:
		return false
	}
	status.Attempt = &v1alpha1.Attempt{
		Version: told.Version, Number: told.Attempt, Digest: told.Digest, Status: v1alpha1.Scheduled,
		StartedAt: *m.stamp(m.world.Now), Steps: fresh.Steps,
	}
	status.Plan = m.cluster.Name + "-" + told.Version
	if told.Attempt > 1 {
		status.Plan += fmt.Sprint("-", told.Attempt)
	}
	return true
}

func (m *member) assess(version string) (string, *v1alpha1.Assessment) {
	verdict, given := Clear(version, DefaultDuration)
	if m.Assess != nil {
		verdict, given = m.Assess(version)
	}
	assessment := given.DeepCopy()
	assessment.Version, assessment.ETA.Duration = version, 0
	digest := sha256.New()
	fmt.Fprintln(digest, version, verdict, assessment.NeedsPerson, assessment.Fixes, assessment.Findings)
	for _, step := range assessment.Steps {
		assessment.ETA.Duration += step.ETA.Duration
		fmt.Fprintln(digest, step.ID)
	}
	if assessment.Digest == "" && assessment.Obstacle == "" {
		assessment.Digest = fmt.Sprintf("%.8x", digest.Sum(nil))
	}
	return verdict, assessment
}
