package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/conduct"
)

// A FleetCluster is what stile fleet why prints. Most of its text is the cluster's own, and is not to be trusted.
type FleetCluster struct {
	Head
	Member
	Fleet string `json:"fleet,omitempty"`
	// Since is when it reached its version.
	Since time.Time `json:"since,omitzero"`
	// Freshness says how old what the cluster has reported may be. It is empty while the hub looks at it.
	Freshness string `json:"freshness,omitempty"`
	// Unanswered says that its agent has yet to answer the hub's last question.
	Unanswered   bool                  `json:"unanswered,omitempty"`
	KubeVersion  string                `json:"kubeVersion,omitempty"`
	Distribution string                `json:"distribution,omitempty"`
	Conditions   []metav1.Condition    `json:"conditions,omitempty"`
	PassedOver   []v1alpha1.PassedOver `json:"passedOver,omitempty"`
	// Assessment is of the available version.
	Assessment *Assessment `json:"assessment,omitempty"`
	// Attempt is its last, at whichever version.
	Attempt *Attempt `json:"attempt,omitempty"`
	// Approvable is the approval that it waits for.
	Approvable *v1alpha1.Approval `json:"approvable,omitempty"`
	ApprovedBy string             `json:"approvedBy,omitempty"`
	// Plan names its UpdatePlan, in the cluster itself.
	Plan string    `json:"plan,omitempty"`
	Next []Command `json:"next,omitempty"`
}

// An Assessment is a cluster's own check of a release, and the outline of its plan.
type Assessment struct {
	Version string `json:"version"`
	Verdict string `json:"verdict,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// Obstacle says why no plan can run, and NeedsPerson why this one must be read.
	Obstacle        string                    `json:"obstacle,omitempty"`
	NeedsPerson     string                    `json:"needsPerson,omitempty"`
	Fixes           []v1alpha1.FixKind        `json:"fixes,omitempty"`
	ETA             conduct.Duration          `json:"eta,omitempty"`
	Moves           []v1alpha1.MoveSummary    `json:"moves,omitempty"`
	Findings        []v1alpha1.FindingSummary `json:"findings,omitempty"`
	OmittedFindings int32                     `json:"omittedFindings,omitempty"`
	Skipped         []string                  `json:"skipped,omitempty"`
	Steps           []Step                    `json:"steps,omitempty"`
}

// OfCluster says where the cluster stands that NAME or NAMESPACE/NAME names.
func OfCluster(h *Hub, word string) (FleetCluster, error) {
	i, err := h.FindCluster(word)
	if err != nil {
		return FleetCluster{}, err
	}
	standing, reported := h.Decision.Clusters[i], h.Clusters[i].Status
	// The hub may be about to note that its agent is silent.
	reported.Conditions = slices.Clone(reported.Conditions)
	standing.Store(&reported, h.Now)
	c := FleetCluster{
		Head: h.Head("FleetClusterReport"), Member: h.Member(i), Fleet: standing.Fleet, Conditions: reported.Conditions,
		PassedOver: standing.PassedOver, Approvable: standing.Approvable, Plan: reported.Plan,
	}
	c.Freshness = freshness(c.Member, &h.Clusters[i].Status)
	if asked := h.Clusters[i].Status.Assignment; c.Mode == v1alpha1.Pull {
		c.Unanswered = asked == nil || reported.Answered < asked.Serial
	}
	if reported.Since != nil {
		c.Since = reported.Since.UTC()
	}
	if facts := reported.Facts; facts != nil {
		c.KubeVersion, c.Distribution = facts.KubeVersion, facts.Distribution
	}
	if a := reported.Assessment; a != nil && a.Version == c.Available {
		c.Assessment = &Assessment{
			a.Version, reported.Verdict, a.Digest, a.Obstacle, a.NeedsPerson, a.Fixes, conduct.Duration(a.ETA.Duration),
			a.Moves, a.Findings, a.OmittedFindings, a.Skipped, stepsOf(a.Steps, h.Now),
		}
	}
	assignment := cmp.Or(standing.Assignment, &v1alpha1.Assignment{})
	c.ApprovedBy = cmp.Or(assignment.ApprovedBy, h.approvedAhead(&c, reported.Attempt))
	if reported.Attempt != nil {
		accepted := slices.Concat(assignment.Accept, h.Clusters[i].Spec.Plans.Conduct.Accepted)
		c.Attempt = attemptOf(reported.Attempt, accepted, h.Now)
	}
	c.Next = h.nextForCluster(&c)
	return c, nil
}

// approvedAhead returns who has approved the plan that a cluster has yet to begin, or "".
func (h *Hub) approvedAhead(c *FleetCluster, last *v1alpha1.Attempt) string {
	at, err := h.FindFleet(c.Fleet)
	if err != nil || c.Assessment == nil || c.Approvable != nil && c.Approvable.Type == v1alpha1.ClusterApproval {
		return ""
	}
	for _, a := range h.Fleets[at].Spec.Approvals {
		spent := last != nil && last.Version == c.Available && last.Number >= a.Attempt
		if a.Cluster == c.Namespace+"/"+c.Name && SameVersion(a.Version, c.Available) && a.Digest == c.Assessment.Digest && !spent {
			return a.By
		}
	}
	return ""
}

// freshness can only go by the hub's last question, since an idle cluster writes nothing.
func freshness(m Member, stored *v1alpha1.FleetClusterStatus) string {
	asked := stored.Assignment
	switch {
	case m.Mode != v1alpha1.Pull && !m.Stale:
		return ""
	case m.Mode != v1alpha1.Pull:
		return "This is what the hub last saw of it, and may be out of date."
	case asked == nil || stored.Answered == 0:
		return "Its agent has not answered the hub yet."
	}
	at := asked.AskedAt.UTC().Format(TimeLayout)
	if stored.Answered < asked.Serial {
		return "This is what its agent last said. It has not answered since the hub asked, on " + at + "."
	}
	return "This is what its agent last said. It reports only changes, and the hub last asked it on " + at + "."
}

// TimeLayout is how a fleet's times are told.
const TimeLayout = "Mon 2 Jan 15:04 MST"

func (h *Hub) nextForCluster(c *FleetCluster) []Command {
	halted := h.haltedAbove(c.Version)
	switch a := c.Approvable; {
	case a != nil && a.Type == v1alpha1.ClusterApproval:
		return []Command{h.approveCluster(c)}
	case a != nil && a.Type == v1alpha1.WaveApproval:
		return []Command{h.approveWave(c.Fleet, string(a.Version), a.Wave)}
	case halted != "" && (c.Reason == v1alpha1.WhileHalted || c.State == v1alpha1.ClusterFailed):
		return h.afterHalt(halted)
	case c.Reason == v1alpha1.WhilePaused:
		return []Command{h.command("To go on", c.Fleet, "resume")}
	case c.State != v1alpha1.ClusterPinned:
		return nil
	}
	if i, _ := h.FindCluster(c.Label); h.Clusters[i].Spec.PinnedVersion == "" {
		return []Command{h.command("To have its wave follow the channels again", c.Fleet, "unpin", "--wave", c.Wave)}
	}
	return []Command{h.command("To clear its pin", "", "unpin", c.Label)}
}

func (h *Hub) approveCluster(c *FleetCluster) Command {
	purpose, words := "To read its plan and approve it", []string{"approve", string(c.Approvable.Version), "--cluster", c.Label}
	if c.Approvable.Attempt > 1 {
		purpose = "To read its plan and try again"
	}
	confirm, accept := c.Attempt.Awaited()
	for _, id := range accept {
		purpose, words = "To accept that conduct and go on", append(words, "--accept", id)
	}
	for _, id := range confirm {
		purpose, words = "When you have done the step", append(words, "--confirm", id)
	}
	return h.command(purpose, "", words...)
}
