package flux

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// A chartOrigin says where a release's chart and version were read from.
type chartOrigin struct {
	// holder is the object that has the version, and field its path there.
	holder component.Key
	field  []string
	// source and dir are set where the chart is a folder of a source, such as a GitRepository.
	source component.Key
	dir    string
}

var digestSuffix = regexp.MustCompile(`\+[0-9a-f]{12}$`)

// ChartVersion returns a release's version without the start of an OCI chart's digest, which Flux appends to it.
func ChartVersion(released string) string { return digestSuffix.ReplaceAllString(released, "") }

// PinOf returns the object that holds a HelmRelease's version, and the field's path in it. There is no path where the
// chart is a folder of a source, whose version is whatever its Chart.yaml says.
func PinOf(release component.Object, find Finder) (holder component.Key, field []string) {
	origin, _ := setChart(&component.Component{}, release, find) // Release reports the fault
	if origin.dir != "" {
		return origin.holder, nil
	}
	return origin.holder, origin.field
}

func setChart(c *component.Component, release component.Object, find Finder) (chartOrigin, error) {
	if template := gitops.Map(release.Body, "spec", "chart", "spec"); template != nil {
		return setHelmChart(c, release, []string{"spec", "chart", "spec"}, find)
	}
	key := reference(component.Get(release.Body, "spec", "chartRef"), SourceGroup, "", release.Namespace)
	if key.Name == "" {
		return chartOrigin{}, errors.New("HelmRelease " + release.Name + " has neither spec.chart nor spec.chartRef")
	}
	source, found := find(key)
	switch {
	case key.Kind == "ExternalArtifact":
		c.Chart, c.NoChart = key.Name, "its chart is the "+describe(key)+", which is made in the cluster"
		return chartOrigin{holder: release.Key(), source: key, dir: "."}, nil
	case !found:
		c.Chart, c.NoChart = key.Name, "its "+describe(key)+" was not found"
		return chartOrigin{holder: release.Key()}, nil
	case key.Kind == "HelmChart":
		return setHelmChart(c, source, []string{"spec"}, find)
	}
	field, version := revision(source, "semver", "tag", "digest")
	gitops.SetChart(c, "", gitops.Text(source.Body, "spec", "url"), version)
	c.Digest = cmp.Or(gitops.Text(source.Body, "spec", "ref", "digest"), c.Digest)
	return chartOrigin{holder: source.Key(), field: field}, nil
}

// setHelmChart reads a HelmChart's spec, which lies at a path in the holder.
func setHelmChart(c *component.Component, holder component.Object, at []string, find Finder) (chartOrigin, error) {
	spec := gitops.Map(holder.Body, at...)
	chart := gitops.Text(spec, "chart")
	if chart == "" {
		return chartOrigin{}, errors.New(holder.Kind + " " + holder.Name + " names no chart")
	}
	c.ValuesFiles = gitops.Texts(spec, "valuesFiles")
	if file := gitops.Text(spec, "valuesFile"); file != "" {
		c.ValuesFiles = append([]string{file}, c.ValuesFiles...)
	}
	origin := chartOrigin{holder: holder.Key(), field: append(at, "version")}
	key := reference(spec["sourceRef"], SourceGroup, "HelmRepository", holder.Namespace)
	source, found := find(key)
	address := gitops.Text(source.Body, "spec", "url")
	switch {
	case key.Kind == "HelmRepository":
		gitops.SetChart(c, address, chart, gitops.Text(spec, "version"))
		c.Chart = path.Base(c.Chart)
	case found && key.Kind == "GitRepository":
		field, version := revision(source, gitRevisions...)
		gitops.SetGitChart(c, address, chart, version)
		origin = chartOrigin{holder: source.Key(), field: field, source: key, dir: chart}
	default:
		c.Chart, c.NoChart = path.Base(chart), "its chart lies in the "+describe(key)+", which is not fetched"
		origin.source, origin.dir = key, chart
	}
	if !found {
		c.NoChart = "its " + describe(key) + " was not found"
	}
	return origin, nil
}

// gitRevisions are the fields of a GitRepository's ref, the strongest first.
var gitRevisions = []string{"commit", "name", "semver", "tag", "branch"}

// contentRevision names what a GitRepository or OCIRepository brings. A digest wins over the tag beside it.
func contentRevision(source component.Object) string {
	_, name := revision(source, gitRevisions...)
	return strings.Trim(name+"@"+gitops.Text(source.Body, "spec", "ref", "digest"), "@")
}

// revision returns the first of the fields that a source's ref sets, with its path.
func revision(source component.Object, fields ...string) (field []string, text string) {
	for _, name := range fields {
		field = []string{"spec", "ref", name}
		if text = gitops.Text(source.Body, field...); text != "" {
			return field, strings.TrimPrefix(strings.TrimPrefix(text, "refs/tags/"), "refs/heads/")
		}
	}
	return nil, ""
}
