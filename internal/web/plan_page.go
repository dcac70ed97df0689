package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

// A planRow is a plan that is stored in this cluster.
type planRow struct {
	status.Plan
	Look          look
	Link, Message string
	Bar           []span
	created       time.Time
}

func planAddress(plan *v1alpha1.UpdatePlan) string {
	return "/plans/" + plan.Namespace + "/" + plan.Name
}

func (v *view) planRow(plan *v1alpha1.UpdatePlan) planRow {
	p := planRow{Plan: status.OfPlan(plan, v.Now, v.Vacant), Link: planAddress(plan), Message: plan.Status.Message}
	p.Look, p.Bar, p.created = stateLook(p.State), bar(len(p.Steps), share{done.Class, p.StepsDone}), plan.CreationTimestamp.Time
	if p.Unattended {
		p.Look = unwell.saying("Unattended")
	}
	return p
}

// rank puts the plans that are under way before those that have not begun, and those before the rest.
func (p planRow) rank() int {
	switch {
	case p.State.Ended():
		return 2
	case p.State == v1alpha1.NotStarted:
		return 1
	}
	return 0
}

func plansPage(v *view, _ *http.Request) page {
	var body struct {
		Headline look
		Plans    []planRow
		Older    int
		// Clusters are shown where there is no fleet's page to have them.
		Clusters []tile
	}
	for _, plan := range v.Plans {
		body.Plans = append(body.Plans, v.planRow(plan))
	}
	slices.SortStableFunc(body.Plans, func(a, b planRow) int { return cmp.Or(a.rank()-b.rank(), b.created.Compare(a.created)) })
	body.Older = shorten(&body.Plans, 200)
	switch {
	case len(body.Plans) == 0 && len(v.Skipped) > 0:
		body.Headline = unknown.saying("No plan can be seen")
	case len(body.Plans) == 0:
		body.Headline = waiting.saying("There is no plan yet")
	case body.Plans[0].State == v1alpha1.Completed:
		body.Headline = done.saying("No plan is under way")
	default:
		body.Headline = body.Plans[0].Look.saying(body.Plans[0].Look.Word + ": " + body.Plans[0].Name)
	}
	for i := 0; len(v.Fleets) == 0 && i < min(len(v.Clusters), pageOfCards); i++ {
		m := v.hub.Member(i)
		body.Clusters = append(body.Clusters, tile{Member: &m, Link: clusterAddress(&m)})
	}
	return page{template: "plans", Title: body.Headline.Word, Section: "plans", Body: body}
}

type planBody struct {
	planRow
	Spec   *v1alpha1.UpdatePlanSpec
	Course *course
	Offers []offer
	// Runner says what is missing for it to be run.
	Runner string
}

func (v *view) plan(key string) (*v1alpha1.UpdatePlan, error) {
	for _, plan := range v.Plans {
		if plan.Namespace+"/"+plan.Name == key {
			return plan, nil
		}
	}
	return nil, fmt.Errorf("there is no plan %q", key)
}

func planPage(v *view, r *http.Request) page {
	plan, err := v.plan(r.PathValue("namespace") + "/" + r.PathValue("name"))
	if err != nil {
		return missing(err)
	}
	b := planBody{planRow: v.planRow(plan), Spec: &plan.Spec, Runner: v.runnerOf(plan)}
	b.Course, b.Offers = planCourse(plan, &b.Plan), consentsOf(plan, &b.Plan)
	return page{template: "plan", Title: b.Name + ": " + b.Look.Word, Section: "plans", Body: b}
}

func planCourse(plan *v1alpha1.UpdatePlan, p *status.Plan) *course {
	c, starts := courseOf(p.Steps), map[string]time.Time{}
	for i, step := range plan.Spec.Steps {
		c.Steps[i].Planned = &plan.Spec.Steps[i]
		if began := plan.Status.Of(step.ID).StartedAt; began != nil {
			starts[step.ID] = began.Time
		}
		if step.Commence && p.Steps[i].State == v1alpha1.NotStarted && !p.State.Ended() {
			c.Steps[i].Look.Word = "Commenced"
		}
	}
	if !p.StartedAt.IsZero() {
		c.Timeline = timelineOf(c.Steps, starts, p.Violations, p.StartedAt.Add(time.Duration(p.Elapsed)))
	}
	return c
}

// runnerOf says why a step that is commenced may not be run, or "".
func (v *view) runnerOf(plan *v1alpha1.UpdatePlan) string {
	switch {
	case plan.Status.Status.Ended():
	case plan.Spec.ServiceAccountName == "":
		return "No controller runs this plan, since it names no service account. Its steps run only while stile apply " +
			plan.Name + " does."
	case v.hub.Controller.State == status.ControllerStopped:
		return "The controller is not running, so no step runs until it is, or until stile apply " + plan.Name + " is run."
	case v.hub.Controller.State == status.ControllerUnknown:
		return "It is not known whether the controller runs, since its Lease cannot be read."
	}
	return ""
}
