package member

import (
	"context"
	"fmt"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/assess"
	"stile.dev/stile/internal/check"
	"stile.dev/stile/internal/fleet"
	"stile.dev/stile/internal/plan"
)

// Check gives the report on a release, with what the cluster accepts beside what is given. It plans nothing.
func (s *Sight) Check(ctx context.Context, release *v1alpha1.PlatformRelease, accept []assess.Acceptance) (none assess.Report, err error) {
	if unmet := fleet.Unmet(release.Spec, s.Facts); unmet != nil {
		return none, fmt.Errorf("it does not admit the release (%s): %s", unmet.Field, unmet.Message)
	}
	checker, request, err := s.question(release)
	if err != nil {
		return none, err
	}
	own, waivers, err := plan.ParseAcceptances(s.spec.Plans.Accept)
	if err != nil {
		return none, fmt.Errorf("its plans.accept: %w", err)
	}
	request.Accept = slices.Concat(own, accept)
	// What could not be listed may be what the release moves.
	request.Sweeping = !slices.Contains(waivers, plan.Waiver{ID: "incomplete"})
	return checker.Run(ctx, request)
}

// question returns the check of a release.
func (s *Sight) question(release *v1alpha1.PlatformRelease) (*check.Checker, check.Request, error) {
	records, err := Records(*release)
	if err != nil {
		return nil, check.Request{}, err
	}
	target, err := targetOf(release, s.installed, records)
	return &check.Checker{Charts: s.Site.Charts, Renderer: s.Site.Renderer, Records: records}, check.Request{
		From: s.installed, To: target, Whole: true,
		Target: func(context.Context, string) (check.Target, error) { return s.target, nil },
	}, err
}
