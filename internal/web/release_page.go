package web

import (
	"net/http"
	"slices"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/status"
)

type releaseRow struct {
	status.ReleaseSummary
	// Pipeline is nil for a release that no cluster runs or waits for.
	Pipeline *pipeline
	Bar      []span
}

func releasesPage(v *view, r *http.Request) page {
	const most = 200
	f, err := v.fleet(r)
	if err != nil {
		return missing(err)
	}
	var body struct {
		Rows  []releaseRow
		Older int
	}
	for _, release := range f.Releases {
		row := releaseRow{ReleaseSummary: release, Bar: bar(len(f.Clusters), share{done.Class, release.Running})}
		if i := slices.IndexFunc(f.Rollouts, func(r status.Rollout) bool { return r.Version == release.Version }); i >= 0 {
			row.Pipeline = pipelineOf(f, &f.Rollouts[i])
		}
		if len(body.Rows) < most || row.Pipeline != nil {
			body.Rows = append(body.Rows, row)
		}
	}
	body.Older = len(f.Releases) - len(body.Rows)
	return page{template: "releases", Title: "Releases", Section: "releases", Fleet: f.Name, Body: body}
}

type releaseBody struct {
	status.PlatformRelease
	Headline look
	Pipeline *pipeline
	Concerns []concern
	Failures []v1alpha1.FailedAttempt
	// Unshown counts the rarest of what is folded, where there is too much of it.
	Unshown int
}

func releasePage(v *view, r *http.Request) page {
	f, err := v.fleet(r)
	if err != nil {
		return missing(err)
	}
	release, err := status.OfRelease(v.hub, f.Name, r.PathValue("version"))
	if err != nil {
		return missing(err)
	}
	b := releaseBody{PlatformRelease: release, Headline: waiting.saying(release.Version + " is offered to no cluster")}
	if release.Withdrawn {
		b.Headline = barred.saying(release.Version + " is withdrawn")
	}
	if release.Rollout != nil {
		b.Pipeline, b.Concerns = pipelineOf(f, release.Rollout), concernsOf(f, release.Rollout)
		for i := range b.Pipeline.Stages {
			b.Pipeline.Stages[i].Verdicts = nil // they are on whichever release is on offer
		}
		b.Failures = release.Rollout.Failures
		b.Headline = b.Pipeline.Look.saying(release.Version + " " + b.Pipeline.Doing)
	}
	b.Unshown = shorten(&b.Moves, 300) + shorten(&b.Findings, 60) + shorten(&b.Obstacles, 30) + shorten(&b.Skipped, 30) +
		shorten(&b.PassedOver, 30) + shorten(&b.Failures, 100)
	return page{template: "release", Title: b.Headline.Word, Section: "releases", Fleet: f.Name, Body: b}
}

// shorten returns how many it has cut off.
func shorten[T any](list *[]T, most int) int {
	cut := max(len(*list)-most, 0)
	*list = (*list)[:len(*list)-cut]
	return cut
}
