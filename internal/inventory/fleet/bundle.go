package fleet

import (
	"cmp"
	"context"
	"crypto/md5"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
	"stile.dev/stile/internal/manifest"
)

// A bundle is a folder or a HelmOp.
type bundle struct {
	gitops.Reading
	name string
	// dir is empty for a HelmOp.
	dir string
	// holder has the bundle's options at a path: it is fleet.yaml, or the HelmOp.
	holder  gitops.Object
	at      []string
	options map[string]any
	owner   gitops.Object
}

// A layer is options at a path in the holder. A customization lies over the bundle's own.
type layer struct {
	fields map[string]any
	at     []string
}

type layers []layer

// winning returns the last layer that sets a field, or the first.
func (l layers) winning(field ...string) layer {
	for i := len(l) - 1; i > 0; i-- {
		if component.Get(l[i].fields, field...) != nil {
			return l[i]
		}
	}
	return l[0]
}

func (l layers) text(field ...string) string {
	return gitops.Text(l.winning(field...).fields, field...)
}

// deploy returns what the bundle brings to each of its clusters.
func (b bundle) deploy(ctx context.Context, targets []any) (yield gitops.Yield) {
	for _, placed := range b.placements(targets) {
		if placed.text("doNotDeploy") == "true" {
			b.Skip(b.holder.At, "the bundle %s is not deployed to %s", b.name, cmp.Or(placed.cluster, "any cluster"))
			continue
		}
		if placed.text("helm", "chart")+placed.text("helm", "repo") != "" || b.dir != "" && b.IsChart(b.dir) {
			yield.Add(b.chart(ctx, placed))
		} else if b.dir != "" {
			yield.Add(b.manifests(ctx, placed))
		}
	}
	return yield
}

// chart returns the release of a bundle that has one. Fleet passes its objects through the bundle's kustomization.
func (b bundle) chart(ctx context.Context, p placement) gitops.Yield {
	releases := []gitops.Release{b.release(p)}
	dir := path.Join(b.dir, p.text("kustomize", "dir"))
	if b.dir == "" || !b.Has(path.Join(dir, "kustomization.yaml")) {
		return gitops.Yield{Releases: releases}
	}
	return b.placed(kustomize.Build(ctx, b.Reading, dir, kustomize.Overlay{Releases: releases}), p)
}

func (b bundle) namespace(p placement) string {
	return cmp.Or(gitops.Text(b.owner.Body, "spec", "targetNamespace"), p.text("namespace"), p.text("defaultNamespace"),
		"default")
}

func (b bundle) release(p placement) gitops.Release {
	release := gitops.NewRelease(component.Component{
		Name: cmp.Or(p.text("helm", "releaseName"), shorten(b.name)), Namespace: b.namespace(p),
		Deployer: component.Fleet, Owner: b.owner.Ref,
		Options: component.Options{
			DeleteCRDs: p.text("deleteCRDResources") == "true",
			RollsBack:  p.text("helm", "atomic") == "true",
			SkipSchema: p.text("helm", "skipSchemaValidation") == "true",
		},
	}, b.holder)
	c := &release.Component
	if c.Cluster = p.cluster; p.text("keepResources") == "true" || gitops.True(b.owner.Body, "spec", "keepResources") {
		c.Options.Uninstalls = new(false)
	}
	repository, chart, version := p.text("helm", "repo"), p.text("helm", "chart"), p.text("helm", "version")
	switch address, ref, isGit := strings.Cut(chart, "?ref="); {
	case repository == "" && (isGit || strings.HasPrefix(chart, "git@") || strings.HasPrefix(chart, "git::")):
		gitops.SetGitChart(c, address, address, ref)
	case repository == "" && !strings.Contains(chart, "://"):
		release.ChartPath = path.Join(b.dir, chart)
	case chart == "":
		gitops.SetChart(c, "", repository, version)
	default:
		gitops.SetChart(c, repository, chart, version)
	}
	at := p.winning("helm", "version").at
	release.PinAt(b.holder, append(at[:len(at):len(at)], "helm", "version")...)
	for _, l := range p.layers {
		b.addValues(&release, gitops.Map(l.fields, "helm"))
	}
	if strings.Contains(gitops.JSON(c.Values), "${") && p.text("helm", "disablePreProcess") != "true" {
		c.Skipped = append(c.Skipped, "the templates in its values: they are filled in from each cluster")
	}
	for _, dependency := range gitops.List(b.options, "dependsOn") {
		if name := gitops.Text(dependency, "name"); name != "" {
			c.DependsOn = append(c.DependsOn, name)
		}
	}
	return release
}

func (b bundle) addValues(release *gitops.Release, helm map[string]any) {
	gitops.AddValues(&release.Component, gitops.Map(helm, "values"))
	for _, name := range gitops.Texts(helm, "valuesFiles") {
		b.AddValuesFile(release, path.Join(b.dir, name))
	}
	if templates := gitops.Map(helm, "templateValues"); len(templates) > 0 {
		gitops.SkipInput(&release.Component, "its templateValues: they are filled in from each cluster", templates)
	}
	for _, from := range gitops.List(helm, "valuesFrom") {
		name := cmp.Or(gitops.Text(from, "configMapKeyRef", "name"), gitops.Text(from, "secretKeyRef", "name"))
		gitops.SkipValues(&release.Component, name, "they are read from each cluster")
	}
}

// manifests returns the objects of a bundle that has no chart.
func (b bundle) manifests(ctx context.Context, p placement) (yield gitops.Yield) {
	if dir := path.Join(b.dir, p.text("kustomize", "dir")); kustomize.FileIn(b.Files, dir) != "" {
		yield = kustomize.Build(ctx, b.Reading, dir, kustomize.Overlay{})
	} else {
		ignored := b.IgnoreRulesIn(b.dir, ".fleetignore", nil)
		b.Walk(b.dir, func(name string, kind fs.FileMode) bool {
			hidden := strings.HasPrefix(path.Base(name), ".") || ignored.Match(name)
			if !kind.IsDir() && !hidden && manifest.IsFile(name) && !IsFile(name) {
				yield.Objects = append(yield.Objects, b.Load(name).Applied()...)
			}
			return !hidden && name != path.Join(b.dir, "overlays") && fileIn(b.Files, name) == "" && !b.IsChart(name)
		})
	}
	return b.placed(yield, p)
}

// placed gives what a bundle brings its cluster, and its namespace where it has none.
func (b bundle) placed(yield gitops.Yield, p placement) gitops.Yield {
	for i, object := range yield.Objects {
		yield.Objects[i].Cluster, yield.Objects[i].Namespace = p.cluster, cmp.Or(object.Namespace, b.namespace(p))
	}
	for i := range yield.Releases {
		yield.Releases[i].Cluster = p.cluster
	}
	return yield
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

func bundleName(parts ...string) string {
	return strings.Trim(notInNames.ReplaceAllString(strings.ToLower(path.Join(parts...)), "-"), "-")
}

// shorten fits a bundle's name into Helm's limit, as Fleet does.
func shorten(name string) string {
	const maxLength, hashLength = 53, 5
	if len(name) <= maxLength {
		return name
	}
	return strings.TrimSuffix(name[:maxLength-hashLength-1], "-") + "-" +
		fmt.Sprintf("%x", md5.Sum([]byte(name)))[:hashLength]
}
