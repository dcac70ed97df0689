package web

import (
	"context"
	"errors"
	"net/url"

	"stile.dev/stile/internal/status"
	"stile.dev/stile/internal/steer"
)

// steering describes the change of a fleet that a query asks for.
func steering(h *status.Hub, query url.Values, reason string) (steer.Change, error) {
	fleet, version := query.Get("fleet"), query.Get("version")
	switch do := query.Get("do"); {
	case do == "pause":
		return steer.Pause(h, fleet)
	case do == "resume" && version == "":
		return steer.Unpause(h, fleet)
	case do == "resume":
		return steer.Resume(h, version, reason)
	case do == "approve" && query.Has("cluster"):
		return steer.ApproveCluster(h, steer.Consent{
			Cluster: query.Get("cluster"), Version: version, Confirm: query["confirm"], Accept: query["accept"], Reason: reason,
		})
	case do == "approve":
		return steer.ApproveWave(h, fleet, version, query.Get("wave"), reason)
	}
	return steer.Change{}, errors.New("the dashboard can only commence, approve, pause and resume")
}

var verbs = map[string]string{"pause": "Pause", "resume": "Resume", "approve": "Approve"}

func proposeSteering(v *view, query url.Values) (proposal, error) {
	change, err := steering(v.hub, query, "")
	if err != nil {
		return proposal{}, err
	}
	p := proposal{
		Summary: change.Summary, Effects: change.Effects, Warnings: change.Warnings, Cluster: change.Cluster,
		Verb: verbs[query.Get("do")], Back: address("/", "fleet", query.Get("fleet")), TakesReason: query.Get("version") != "",
	}
	if !change.Empty() {
		p.Seal = change.Seal()
	}
	if c := change.Cluster; c != nil {
		if p.Back = clusterAddress(&c.Member); c.Attempt != nil && c.Attempt.EndedAt.IsZero() {
			p.Course = attemptCourse(v, c)
		} else if c.Assessment != nil {
			p.Course = courseOf(c.Assessment.Steps)
		}
	}
	p.store = func(ctx context.Context, source Source, seal, reason string) error {
		return source.Steer(ctx, func(h *status.Hub) (steer.Change, error) {
			// The reason was typed after the seal was made.
			shown, err := steering(h, query, "")
			if err == nil {
				err = shown.Matches(seal)
			}
			if err != nil {
				return steer.Change{}, err
			}
			return steering(h, query, reason)
		})
	}
	return p, nil
}
