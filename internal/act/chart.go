package act

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/component"
)

// ChartKey is where a Secret holds the copy of a chart.
const ChartKey = "chart.tgz"

// ChartSecret names the Secret, beside a plan, that holds a copy of a chart which no repository has.
func ChartSecret(plan string, pinned v1alpha1.Chart) string {
	return fmt.Sprintf("%s-chart-%.12s", plan, strings.TrimPrefix(pinned.Digest, "sha256:"))
}

// Chart returns the very chart that was planned.
func (j *Job) Chart(ctx context.Context, pinned v1alpha1.Chart) (*chart.Chart, error) {
	if atHand := j.AtHand[pinned.Digest]; atHand != nil {
		return atHand, nil
	}
	found, err := j.fetch(ctx, pinned)
	if err == nil && pinned.Digest != "" && found.Digest() != pinned.Digest {
		return nil, Fail("%s %s is not the chart that was planned: its digest is %s, and was %s",
			pinned.Name, pinned.Version, found.Digest(), pinned.Digest)
	}
	return found, err
}

func (j *Job) fetch(ctx context.Context, pinned v1alpha1.Chart) (*chart.Chart, error) {
	if pinned.Repository != "" {
		return j.Charts.Fetch(ctx, component.Component{
			Chart: pinned.Name, Repository: pinned.Repository, Version: pinned.Version,
		})
	}
	var stored corev1.Secret
	key := client.ObjectKey{Namespace: j.Plan.Namespace, Name: ChartSecret(j.Plan.Name, pinned)}
	switch err := j.Client.Get(ctx, key, &stored); {
	case err == nil:
		return chart.Unpack("the Secret "+key.String(), stored.Data[ChartKey])
	case j.Local && pinned.Path != "":
		return j.Charts.Fetch(ctx, component.Component{Chart: pinned.Name, Local: &component.LocalChart{Path: pinned.Path}})
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%s %s is in no repository, and the Secret %s has no copy: run stile apply where it lies",
			pinned.Name, pinned.Version, key)
	default:
		return nil, err
	}
}
