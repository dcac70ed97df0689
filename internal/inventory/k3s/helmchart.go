// Package k3s reads the HelmChart objects of the Helm controller in k3s and RKE2.
package k3s

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
)

// Group is the API group of HelmChart and HelmChartConfig.
const Group = "helm.cattle.io"

// Install returns the release of a HelmChart.
func Install(r gitops.Reading, object gitops.Object, find gitops.Finder) gitops.Yield {
	spec := gitops.Map(object.Body, "spec")
	chart := gitops.Text(spec, "chart")
	if chart == "" && spec["chartContent"] == nil {
		r.Break(object.At, "HelmChart %s names no chart", object.Name)
		return gitops.Yield{}
	}
	release := gitops.NewRelease(component.Component{
		Name:      object.Name,
		Namespace: cmp.Or(gitops.Text(spec, "targetNamespace"), object.Namespace, "default"),
		Deployer:  component.K3s,
		Owner:     object.Ref,
	}, object)
	c := &release.Component
	gitops.SetChart(c, gitops.Text(spec, "repo"), chart, gitops.Text(spec, "version"))
	c.Chart = path.Base(cmp.Or(c.Chart, object.Name))
	if spec["chartContent"] != nil {
		c.NoChart = "its chart is packed into spec.chartContent"
		gitops.Fingerprint(c, gitops.Text(spec, "chartContent"))
	}
	if gitops.True(spec, "takeOwnership") {
		c.Options.TakeOwnership = new(true)
	}
	release.PinAt(object, "spec", "version")

	addValues(r, c, object, find)
	key := object.Key()
	key.Kind = "HelmChartConfig"
	if config, found := find.Nearest(key); found {
		addValues(r, c, config, find)
	}
	set := gitops.Map(spec, "set")
	for _, name := range slices.Sorted(maps.Keys(set)) {
		mode, value := gitops.SetTyped, gitops.Text(set[name])
		if _, isText := set[name].(string); isText && value != "true" && value != "false" && value != "null" {
			mode = gitops.SetString
		}
		gitops.SetValue(c, mode, name, gitops.EscapeCommas(value))
	}
	return gitops.Yield{Releases: []gitops.Release{release}}
}

func addValues(r gitops.Reading, c *component.Component, holder gitops.Object, find gitops.Finder) {
	spec := gitops.Map(holder.Body, "spec")
	add := func(what, text string) {
		if err := gitops.AddValuesText(c, what, []byte(text)); err != nil {
			gitops.SkipValues(c, what, gitops.Cause(err))
			r.Break(holder.At, "the values in %s: %s", what, gitops.Cause(err))
		}
	}
	add(holder.String(), gitops.Text(spec, "valuesContent"))
	gitops.AddValues(c, gitops.Map(spec, "values"))
	for _, reference := range gitops.List(spec, "valuesSecrets") {
		name := gitops.Text(reference, "name")
		secret, _ := find.Nearest(component.Key{Kind: "Secret", Namespace: holder.Namespace, Name: name})
		for _, key := range gitops.Texts(reference, "keys") {
			switch text, has := gitops.Data(secret.Object)[key]; {
			case gitops.IsCiphertext(text):
				gitops.SkipEncrypted(c, "Secret "+name, text)
			case !has:
				gitops.SkipValues(c, "Secret "+name, "its key "+key+" was not found")
			default:
				add("Secret "+name, text)
				gitops.NoteSecretValues(c, func(c *component.Component) {
					_ = gitops.AddValuesText(c, name, []byte(text)) // a fault has just been told
				})
			}
		}
	}
}
