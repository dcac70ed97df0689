package flux

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Install returns the release of a HelmRelease in a repository.
func Install(r gitops.Reading, object gitops.Object, find gitops.Finder) gitops.Yield {
	holders := map[component.Key]gitops.Object{object.Key(): object}
	c, origin, err := readRelease(object.Object, func(key component.Key) (component.Object, bool) {
		found, ok := find.Applied(key)
		if !ok && key.Group == SourceGroup {
			found, ok = find.Nearest(key)
		}
		if ok && key.Group != HelmGroup {
			holders[key], holders[found.Key()] = found, found
			object.Unknown = slices.Concat(object.Unknown, found.Unknown)
			object.Unread += found.Unread
		}
		return found.Object, ok
	})
	if err != nil {
		r.Break(object.At, "%v", err)
		return gitops.Yield{}
	}
	object.Unknown = slices.Compact(slices.Sorted(slices.Values(object.Unknown)))
	release := gitops.NewRelease(c, object)
	release.Namespace = cmp.Or(release.Namespace, "default")
	release.Cluster = cmp.Or(remoteCluster(gitops.Map(object.Body, "spec")), release.Cluster)
	release.Options.Uninstalls = object.Uninstalls
	if gitops.True(object.Body, "spec", "suspend") {
		release.Options.Uninstalls = new(false) // Flux deletes a suspended HelmRelease without an uninstall
	}
	pinned := holders[origin.holder]
	if origin.dir != "" {
		pinned.Halt = component.Halt{} // the chart arrives with its source's files
	}
	release.Held.Halt = cmp.Or(suspension(object), object.Halt)
	release.Held.PinHalt = cmp.Or(suspension(object), suspension(pinned), pinned.Halt)
	// No Kustomization has been through a file that is read by itself, so only defaults are known.
	release.Version = variables{}.expand(release.Version)
	if release.Version == gitops.StandIn || strings.Contains(release.Version, "${") {
		release.NoChart = "its version comes from a variable whose value is not known"
	}
	release.PinAt(pinned, origin.field...)
	if origin.dir != "" {
		findLocalChart(r, &release, origin, holders[origin.source])
	}
	yield := gitops.Yield{Releases: []gitops.Release{release}}
	if source := holders[origin.source]; release.ChartPath != "" {
		yield.Revisions = append(artifactRevisions(source, find), contentRevision(source.Object))
	}
	return yield
}

// findLocalChart points a release at its chart, if that is in this repository.
func findLocalChart(r gitops.Reading, release *gitops.Release, origin chartOrigin, source gitops.Object) {
	address := gitops.Text(source.Body, "spec", "url")
	switch dir := r.FromTop(origin.dir); {
	case origin.source.Kind == "ExternalArtifact":
		findChartInArtifact(r, release, source)
	case r.Holds(address, release.Version, origin.dir) && (r.IsChart(dir) || strings.HasSuffix(dir, ".tgz")),
		r.IsAt(address):
		release.ChartPath = dir
		// These files are named from the top of the source, and need not lie in the chart.
		var under gitops.Release
		var inside []string
		for _, name := range release.ValuesFiles {
			r.AddValuesFile(&under, r.FromTop(name))
			if name, isInside := strings.CutPrefix(r.FromTop(name), dir+"/"); isInside {
				inside = append(inside, name)
			}
		}
		if len(inside) < len(release.ValuesFiles) {
			gitops.AddValues(&under.Component, release.Values)
			release.Values, release.Skipped = under.Values, append(release.Skipped, under.Skipped...)
			release.Unread += under.Unread
		}
		release.ValuesFiles = inside
	}
}

func findChartInArtifact(r gitops.Reading, release *gitops.Release, artifact gitops.Object) {
	files := artifactFiles(r, artifact)
	for _, dir := range append([]string{gitops.Artifact}, files.List(gitops.Artifact)...) {
		metadata, _, err := files.Resolve(path.Join(dir, "Chart.yaml"))
		if err != nil {
			continue
		}
		release.ChartPath = path.Dir(metadata)
		if values, _, err := files.Resolve(path.Join(dir, "values.yaml")); err == nil &&
			path.Dir(values) != release.ChartPath {
			inline := release.Values
			release.Values = nil
			r.AddValuesFile(release, values)
			gitops.AddValues(&release.Component, inline)
		}
		return
	}
}
