package inventory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

var (
	chartLabel   = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+\.\d+(?:[-_+].*)?)$`)
	helmfileKeys = regexp.MustCompile(`(?m)^(releases|helmfiles|bases):`)
)

// readRendered makes one component of a file of objects. Their labels are all that tells its chart and release.
func readRendered(name, reference string, text []byte) (*Source, error) {
	objects, err := manifest.Parse(name, text)
	if err != nil && helmfileKeys.Match(text) {
		return nil, &yamlfile.Error{File: name, Cause: "it is a helmfile, and no rendered chart; name the folder that holds it"}
	} else if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		// An empty file is what a helm template that failed leaves behind.
		return nil, &yamlfile.Error{File: name, Cause: "it holds no Kubernetes object"}
	}
	if at := slices.IndexFunc(objects, declaresRelease); at >= 0 && objects[at].Source == "" {
		return nil, &yamlfile.Error{File: name, Cause: "it declares a release, " + objects[at].String() +
			", and is no rendered chart; name the folder that holds it"}
	}
	rendering := &component.Rendering{Objects: objects, Reference: reference}
	info := &rendering.Chart
	info.Name = commonest(objects, func(o component.Object) string {
		if top, _, hasFolder := strings.Cut(o.Source, "/"); hasFolder {
			return top
		}
		return ""
	})
	label := commonest(objects, func(o component.Object) string {
		if match := chartLabel.FindStringSubmatch(chartLabelOf(o)); match != nil && (info.Name == "" || match[1] == info.Name) {
			return match[0]
		}
		return ""
	})
	if match := chartLabel.FindStringSubmatch(label); match != nil {
		info.Name, info.Version = match[1], strings.ReplaceAll(match[2], "_", "+") // a label cannot hold a plus
		info.AppVersion = commonest(objects, func(o component.Object) string {
			if chartLabelOf(o) != label {
				return ""
			}
			return o.Label("app.kubernetes.io/version")
		})
	}
	return single(Rendered, component.Component{
		Name: releaseName(objects), Namespace: commonest(objects, func(o component.Object) string { return o.Namespace }),
		Chart: info.Name, Version: info.Version, Rendered: rendering,
	}), nil
}

// releaseName takes a label for the release's name only where most objects agree: some charts put other things there.
func releaseName(objects []component.Object) string {
	label := func(o component.Object) string {
		return cmp.Or(o.Label("app.kubernetes.io/instance"), o.Label("release"))
	}
	name, agreeing, members := commonest(objects, label), 0, 0
	for _, object := range objects {
		if object.IsCRD() {
			continue
		}
		if members++; label(object) == name {
			agreeing++
		}
	}
	if 2*agreeing <= members {
		return ""
	}
	return name
}

func declaresRelease(object component.Object) bool {
	return object.Is("helm.toolkit.fluxcd.io", "HelmRelease") || object.Is("argoproj.io", "Application", "ApplicationSet") ||
		object.Is("helm.cattle.io", "HelmChart")
}

func chartLabelOf(object component.Object) string {
	return cmp.Or(object.Label("helm.sh/chart"), object.Label("chart"))
}

// commonest returns the text that most objects give, leaving out the empty one.
func commonest(objects []component.Object, of func(component.Object) string) string {
	counts := map[string]int{}
	for _, object := range objects {
		counts[of(object)]++
	}
	counts[""] = 0
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}

// Name gives single sources one release name and namespace. Those that are empty are guessed from the sources.
func Name(name, namespace string, sources ...*Source) {
	chartName, versioned := "", true
	for _, source := range sources {
		c := source.Components[0]
		name, namespace, chartName = cmp.Or(name, c.Name), cmp.Or(namespace, c.Namespace), cmp.Or(chartName, c.Chart)
		versioned = versioned && (c.Version != "" || source.Kind == Chart)
	}
	for _, source := range sources {
		c := &source.Components[0]
		c.Name, c.Namespace = cmp.Or(name, chartName, "release"), cmp.Or(namespace, "default")
		if c.Rendered != nil {
			c.Chart = cmp.Or(c.Chart, chartName)
			c.Rendered.Objects = manifest.Place(c.Rendered.Objects, c.Namespace)
		}
		// With no version on one side, the findings alone decide.
		if !versioned && (c.Rendered != nil || c.Local != nil) {
			c.Version = ""
		}
	}
}
