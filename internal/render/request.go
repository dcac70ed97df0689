package render

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/kubeapi"
	"stile.dev/stile/internal/render/worker"
)

// A Request is one side of a move, to be rendered.
type Request struct {
	// Chart is the umbrella chart where the component has one.
	Chart     *chart.Chart
	Component component.Component
	// KubeVersion defaults to the newest release that the chart accepts. One that it does not accept fails no render.
	KubeVersion string
	// APIVersions are served beside the built-in APIs of KubeVersion or, with ExactAPIs, are all that is served.
	APIVersions []string
	ExactAPIs   bool
	// IsUpgrade also makes the revision one higher than the component's, which is 1 where it has no release.
	IsUpgrade bool
	// Lookup is nil with no cluster. Requests with the same Component.Cluster are taken to have the same one.
	// An error counts as no answer, and is listed as skipped.
	Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)
}

// A side is a request with the job that it comes to.
type side struct {
	Request
	job worker.Job
	key worker.Key
	// own is the component's chart: Chart, or one of its dependencies.
	own *chart.Chart
	// commons is nil outside a visit.
	commons *commons
}

func (r *Renderer) newSide(request Request) (s side, err error) {
	c := request.Component
	s = side{Request: request, own: request.Chart, job: worker.Job{
		Chart: request.Chart.Digest(), Name: cmp.Or(c.Name, "release-name"), Namespace: cmp.Or(c.Namespace, "default"),
		Values: c.Values, ValuesFiles: c.ValuesFiles, PostRenderers: c.PostRenderers, SkipSchema: c.Options.SkipSchema,
		KubeVersion: request.KubeVersion, APIVersions: request.APIVersions, IsUpgrade: request.IsUpgrade, Revision: 1,
		HasCluster: request.Lookup != nil && c.Behaviour().Lookup, LooksUp: c.Behaviour().Lookup,
		RawHooks: c.Options.RawHooks, FindsRepeats: c.Behaviour().PostRenders,
	}}
	if c.Umbrella != nil {
		s.job.Dependency = c.Umbrella.Key
		if s.own = request.Chart.Dependency(c.Umbrella.Key); s.own == nil {
			return s, s.fault(fmt.Errorf("it has no dependency %s", c.Umbrella.Key))
		}
	}
	if s.job.HasCluster {
		// A worker keeps a job's lookups for the next question about it.
		s.job.Cluster = r.visit + c.Cluster
	}
	if r.visit != "" {
		s.commons = r.commons
	}
	// Clusters differ in how often they were upgraded, which few charts care about.
	if c.Release != nil && (r.visit == "" || mayReadRevision(request)) {
		s.job.Revision = max(c.Release.Revision, 1)
	}
	if request.IsUpgrade {
		s.job.Revision++
	}
	if request.KubeVersion == "" {
		s.job.KubeVersion = newestAccepted(s.own.KubeVersion())
	} else if lacksPatch.MatchString(request.KubeVersion) {
		s.job.KubeVersion += ".0" // charts compare it as a semantic version
	}
	if !request.ExactAPIs {
		s.job.APIVersions = slices.Concat(builtInAPIs(s.job.KubeVersion), request.APIVersions)
	}
	if s.key, err = s.job.Key(); err != nil {
		return s, s.fault(err)
	}
	return s, nil
}

func (s side) fault(err error) error {
	return fmt.Errorf("the chart %s cannot be rendered: %w", s.Chart, err)
}

var lacksPatch = regexp.MustCompile(`^v?\d+\.\d+$`)

func newestAccepted(accepted string) string {
	for release := kubeapi.Newest; accepted != "" && release > 0; release-- {
		for _, version := range []string{"v" + release.String() + ".0", "v" + release.String() + ".99"} {
			if chartutil.IsCompatibleRange(accepted, version) {
				return version
			}
		}
	}
	return "v" + kubeapi.Newest.String() + ".0"
}

var servedByVersion sync.Map

func builtInAPIs(kubeVersion string) []string {
	served, known := servedByVersion.Load(kubeVersion)
	if !known {
		served, _ = servedByVersion.LoadOrStore(kubeVersion, kubeapi.Served(kubeVersion))
	}
	return served.([]string)
}
