package web

import (
	"fmt"
	"net/http"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

type clusterBody struct {
	status.FleetCluster
	Look  look
	Offer offer
	// Planned is the assessment's plan, unless it is the one that runs. Ran is the last attempt's.
	Planned, Ran *course
	RanLook      look
	Underway     bool
	// OwnPlan is the page of its plan, for the hub's own cluster.
	OwnPlan string
}

func clusterPage(v *view, r *http.Request) page {
	c, err := status.OfCluster(v.hub, r.PathValue("cluster"))
	if err != nil {
		return missing(err)
	}
	b := clusterBody{FleetCluster: c, Look: clusterLook(c.State, c.Reason), Offer: approvalOf(&c)}
	b.Underway = c.Attempt != nil && c.Attempt.EndedAt.IsZero()
	if a := c.Assessment; a != nil && len(a.Steps) > 0 && !b.Underway {
		b.Planned = courseOf(a.Steps)
	}
	if a := c.Attempt; a != nil {
		if b.Ran, b.RanLook = attemptCourse(v, &c), stateLook(a.State); a.NeedsPerson {
			b.RanLook = person
		}
	}
	for _, plan := range v.Plans {
		if c.Mode == v1alpha1.Local && plan.Name == c.Plan && (plan.Namespace == c.Namespace || b.OwnPlan == "") {
			b.OwnPlan = planAddress(plan)
		}
	}
	return page{template: "cluster", Title: fmt.Sprintf("%s: %s", c.Label, b.Look.Word), Section: "fleet", Fleet: c.Fleet, Body: b}
}

func attemptCourse(v *view, cluster *status.FleetCluster) *course {
	at, _ := v.hub.FindCluster(cluster.Label) // the report is of this view
	starts := map[string]time.Time{}
	for _, step := range v.Clusters[at].Status.Attempt.Steps {
		if step.StartedAt != nil {
			starts[step.ID] = step.StartedAt.Time
		}
	}
	a := cluster.Attempt
	c := courseOf(a.Steps)
	c.Timeline = timelineOf(c.Steps, starts, a.Violations, a.StartedAt.Add(time.Duration(a.Elapsed)))
	return c
}

func approvalOf(c *status.FleetCluster) offer {
	switch a := c.Approvable; {
	case a != nil && a.Type == v1alpha1.WaveApproval:
		return waveApproval(c.Fleet, string(a.Version), a.Wave)
	case a == nil || a.Type != v1alpha1.ClusterApproval:
		return offer{}
	}
	label, query := "Approve its plan", []string{"do", "approve", "version", string(c.Approvable.Version), "cluster", c.Namespace + "/" + c.Name}
	if c.Approvable.Attempt > 1 {
		label = "Try again"
	}
	confirm, accept := c.Attempt.Awaited()
	for _, id := range accept {
		label, query = "Accept its conduct", append(query, "accept", id)
	}
	for _, id := range confirm {
		label, query = "Confirm the step", append(query, "confirm", id)
	}
	return offer{label, address("/change", query...)}
}
