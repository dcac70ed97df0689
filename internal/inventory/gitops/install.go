package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/yamlfile"
)

// InstallLocal returns what a release of a chart in the repository stands for: a release for each enabled
// dependency that is a pin or else for the chart itself, and the objects of its templates that install something in turn.
func (r Reading) InstallLocal(ctx context.Context, release Release) Yield {
	dir, kind, err := r.Resolve(release.ChartPath)
	if err != nil {
		r.Break(release.Declared, "the chart %s of %s cannot be read: %v", release.ChartPath, release.Name, err)
		return Yield{}
	}
	release.Repository, release.Digest, release.NoChart, release.ChartPath = "", "", "", ""
	if !kind.IsDir() {
		return Yield{Releases: []Release{r.packed(release, dir)}}
	}
	r.Name(dir)
	chart, readable := r.readChartFolder(dir)
	if !readable {
		return Yield{}
	}
	release.Chart, release.Version = Written(chart.metadata.Node, "name"), Written(chart.metadata.Node, "version")
	release.Local = chart.local(r.FS(), nil)
	release.PinAt(chart.metadata, "version")
	yield := Yield{Releases: r.dependencies(release, chart)}
	dependencies := List(chart.requirements.Body, "dependencies")
	installs := chart.hasTemplates || len(dependencies) == 0 || slices.ContainsFunc(dependencies, IsBundled)
	if chart.declares {
		yield.Objects, installs = r.declared(ctx, release, chart)
	}
	if len(yield.Releases) == 0 && installs {
		yield.Releases = []Release{release}
	}
	return yield
}

func (r Reading) packed(release Release, name string) Release {
	r.Reach(name)
	data, _ := r.Bytes(name) // rendering the chart reports what cannot be read
	release.Local = &component.LocalChart{Tree: r.FS(), Path: name, Sum: fmt.Sprintf("%x", sha256.Sum256(data))}
	release.Chart, release.Version, release.Exact = strings.TrimSuffix(path.Base(name), ".tgz"), "", false
	if match := archiveName.FindStringSubmatch(path.Base(name)); match != nil {
		release.Chart, release.Version = match[1], match[2]
	}
	return release
}

func (r Reading) dependencies(umbrella Release, chart chartFolder) (releases []Release) {
	dependencies := List(chart.requirements.Body, "dependencies")
	if len(dependencies) == 0 {
		return nil
	}
	var defaults Release
	files := umbrella.ValuesFiles
	if len(files) == 0 && r.Has(path.Join(chart.dir, "values.yaml")) {
		files = []string{"values.yaml"}
	}
	for _, file := range files {
		r.AddValuesFile(&defaults, path.Join(chart.dir, file))
	}
	values := yamlfile.MergeValues(defaults.Values, umbrella.Values)
	for i, dependency := range dependencies {
		if IsBundled(dependency) {
			continue
		}
		release, field := umbrella, []string{"dependencies", Index(i), "version"}
		release.Chart, release.Version = Text(dependency, "name"), Written(chart.requirements.Node, field...)
		release.Repository = secret.WithoutLogin(strings.TrimRight(Text(dependency, "repository"), "/"))
		release.PinAt(chart.requirements, field...)
		if !isEnabled(dependency, values) {
			r.Skip(Place{release.Pin.File, release.Pin.Line}, "the dependency %s is turned off in the release %s",
				release.Chart, release.Name)
			continue
		}
		release.Local = chart.local(r.FS(), dependency)
		release.Umbrella = &component.Umbrella{Key: dependencyKey(dependency), Locked: r.locked(chart, dependency)}
		release.OwnValues = Map(values, release.Umbrella.Key)
		release.Skipped = slices.Clip(release.Skipped)
		releases = append(releases, release)
	}
	return releases
}

// locked returns a dependency's version in the chart's lock file, if its pin allows that.
func (r Reading) locked(chart chartFolder, dependency any) string {
	for _, name := range []string{"Chart.lock", "requirements.lock"} {
		for _, entry := range List(r.Parse(path.Join(chart.dir, name)).Root().Body, "dependencies") {
			if version := Text(entry, "version"); Text(entry, "name") == Text(dependency, "name") &&
				chartutil.IsCompatibleRange(cmp.Or(Text(dependency, "version"), "*"), version) {
				return version
			}
		}
	}
	return ""
}

// declared renders a chart, and returns its objects that are for a deployer. It also reports whether there are
// others, apart from the namespaces and configuration that go with those.
func (r Reading) declared(ctx context.Context, release Release, chart chartFolder) (objects []Object, others bool) {
	rendering, err := r.render(ctx, r.withoutDownloads(release.Component, chart))
	if err != nil && len(List(chart.requirements.Body, "dependencies")) > 0 {
		rendering, err = r.render(ctx, release.Component)
	}
	if err != nil {
		r.Lose()
		r.Break(chart.metadata.At, "what the release %s declares is not known: %v", release.Name, err)
		return nil, true
	}
	for _, rendered := range rendering.Objects {
		_, template, _ := strings.Cut(rendered.Source, "/")
		object := Object{Object: rendered, At: Place{path.Join(chart.dir, template), 1}, Cluster: release.Cluster}
		if !r.Has(object.At.File) || template == "" {
			object.At = chart.metadata.At
		}
		group := object.Group()
		if object.Is("argoproj.io", "Application", "ApplicationSet", "AppProject") ||
			strings.HasSuffix(group, ".fluxcd.io") {
			objects = append(objects, object)
		} else if !object.Is("", "Namespace", "ConfigMap", "Secret") {
			others = true
		}
	}
	return objects, others || len(objects) == 0 && len(rendering.Objects) > 0
}

// withoutDownloads leaves out the dependencies that would have to be fetched, so that listing needs no network.
func (r Reading) withoutDownloads(c component.Component, chart chartFolder) component.Component {
	body := Clone(chart.requirements.Body)
	body["dependencies"] = slices.DeleteFunc(List(body, "dependencies"), func(dependency any) bool {
		return !IsBundled(dependency)
	})
	if len(List(body, "dependencies")) == len(List(chart.requirements.Body, "dependencies")) {
		return c
	}
	if version := Written(chart.requirements.Node, "version"); version != "" {
		body["version"] = version
	}
	tree := r.With(map[string][]byte{chart.requirements.At.File: []byte(JSON(body))}).FS()
	c.Local = &component.LocalChart{Tree: tree, Path: chart.dir, Sum: c.Local.Sum + " alone"}
	return c
}

func (r Reading) render(ctx context.Context, c component.Component) (*component.Rendering, error) {
	if r.Render == nil {
		return nil, errors.New("charts are not rendered here")
	}
	key := JSON([]any{"render", c.Local.Sum, c.Name, c.Namespace, c.Deployer, c.Values, c.ValuesFiles, c.PostRenderers})
	rendering, err := Cached(ctx, r.Cache, key, func() (*component.Rendering, error) { return r.Render(ctx, c) })
	if err == nil && rendering.Refusal != nil {
		err = errors.New("the chart refuses its values")
		if reasons := rendering.Refusal.Reasons; len(reasons) > 0 {
			err = fmt.Errorf("%w: %s", err, reasons[0].Message)
		}
	}
	return rendering, err
}
