package fleet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/record"
)

// mostDiscovered keeps a chart's long history from becoming releases.
const mostDiscovered = 20

var (
	releasable = regexp.MustCompile(`^v?(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9a-z]+([.-][0-9a-z]+)*)?$`)
	notInAName = regexp.MustCompile(`[^a-z0-9]+`)
)

// platformVersionOf returns a chart's version as a release spells it: in lower case, with no build metadata.
func platformVersionOf(chartVersion string) string {
	bare, _, _ := strings.Cut(strings.ToLower(chartVersion), "+")
	return bare
}

// Unreleased returns those of a chart's newest versions in range that no release has, not even a withdrawn one. The newest
// is first, so that no cluster sets out for an older one. A hotfix is in range where the version that it mends is.
func Unreleased(from v1alpha1.Discovery, published []string, releases []v1alpha1.PlatformRelease) ([]string, error) {
	var wanted record.Range
	if err := wanted.UnmarshalText([]byte(cmp.Or(from.Versions, ">=0.0.0-0"))); err != nil {
		return nil, fmt.Errorf("discovery.versions: %w", err)
	}
	found := slices.DeleteFunc(slices.Clone(published), func(chartVersion string) bool {
		text := platformVersionOf(chartVersion)
		parsed, ok := parseVersion(text)
		return !ok || len(text) > 63 || !releasable.MatchString(text) || !wanted.Holds(parsed.base)
	})
	order := func(a, b string) int { return Compare(platformVersionOf(a), platformVersionOf(b)) }
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(order(b, a), cmp.Compare(a, b)) })
	found = slices.CompactFunc(found, func(a, b string) bool { return order(a, b) == 0 })
	return slices.DeleteFunc(found[:min(len(found), mostDiscovered)], func(chartVersion string) bool {
		return slices.ContainsFunc(releases, func(release v1alpha1.PlatformRelease) bool {
			return order(chartVersion, string(release.Spec.Version)) == 0
		})
	}), nil
}

// ReleaseOfChart returns the release for a version that Unreleased has given. annotation reads that version's Chart.yaml.
func ReleaseOfChart(from v1alpha1.Discovery, chartVersion string, annotation func(key string) string) *v1alpha1.PlatformRelease {
	text := platformVersionOf(chartVersion)
	parsed, _ := parseVersion(text)
	word := annotation(cmp.Or(from.ChannelAnnotation, "stile.dev/channel"))
	channel := v1alpha1.Channel(strings.ToLower(strings.TrimSpace(word)))
	switch {
	case channel == "" && parsed.base.Prerelease() == "":
		channel = v1alpha1.Stable
	case !slices.Contains(channels, channel):
		channel = v1alpha1.Edge
	}
	name := strings.Trim(notInAName.ReplaceAllString(strings.ToLower(from.Chart), "-"), "-")
	pin := v1alpha1.ReleasedComponent{
		Name: cmp.Or(from.Name, name), Namespace: from.Namespace, Repository: from.Repository, Version: chartVersion,
	}
	if pin.Name != from.Chart {
		pin.Chart = from.Chart
	}
	return &v1alpha1.PlatformRelease{
		ObjectMeta: metav1.ObjectMeta{Name: name + "-" + text},
		Spec: v1alpha1.PlatformReleaseSpec{
			Version: v1alpha1.PlatformVersion(text), Channel: channel, Components: []v1alpha1.ReleasedComponent{pin},
		},
	}
}
