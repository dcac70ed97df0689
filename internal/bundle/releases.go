package bundle

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"stile.dev/stile/internal/catalog"
	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/recipe"
)

func (b *builder) addReleases(ctx context.Context) error {
	// last has each component's last release, which is the one to wait for.
	last := map[string]string{}
	for _, ref := range b.refs {
		releases, err := b.releasesOf(ctx, ref)
		if err != nil {
			return err
		}
		needs := b.needs(ref, last, map[string]bool{})
		for _, r := range releases {
			if err := b.checkName(ref, r.Name); err != nil {
				return err
			}
			r.Namespace, r.Needs = namespaceOf(ref), needs
			b.bundle.Releases = append(b.bundle.Releases, r)
			last[ref.Name], needs = r.Name, []string{r.Name}
		}
	}
	return nil
}

func namespaceOf(ref recipe.Ref) string { return cmp.Or(ref.Namespace, "default") }

// needs looks through a dependency that is not installed, to those that it has.
func (b *builder) needs(ref recipe.Ref, last map[string]string, seen map[string]bool) (needs []string) {
	for _, name := range ref.DependencyRefs {
		dependency := b.Recipe.Ref(name)
		if dependency == nil || seen[name] {
			continue
		}
		if seen[name] = true; last[name] != "" {
			needs = append(needs, last[name])
		} else if !dependency.Installed() {
			needs = append(needs, b.needs(*dependency, last, seen)...)
		}
	}
	return needs
}

func (b *builder) checkName(ref recipe.Ref, release string) error {
	at := ref.Where("name")
	switch {
	case chartutil.ValidateReleaseName(release) != nil:
		return at.Errorf("%q cannot name a Helm release; use up to 53 lower-case letters, digits, dots and dashes",
			release)
	case b.bundle.release(release) != nil:
		return at.Errorf(
			"two releases would be named %q, one of them for a component's manifests; rename a component", release)
	case release == b.AppName && b.isArgoCD():
		return at.Errorf("%q is also the name of the parent Application; give that another with --app-name", release)
	}
	return nil
}

func (b *builder) releasesOf(ctx context.Context, ref recipe.Ref) (releases []Release, err error) {
	if err := b.checkName(ref, ref.Name); err != nil {
		return nil, err
	}
	if len(validation.IsDNS1123Label(namespaceOf(ref))) > 0 {
		return nil, ref.Where("namespace").Errorf(
			"%q cannot name a namespace; use up to 63 lower-case letters, digits and dashes", ref.Namespace)
	}
	for _, step := range []func() (*Release, error){
		func() (*Release, error) { return b.manifests(ctx, ref, catalog.Pre) },
		func() (*Release, error) { return b.mainRelease(ctx, ref) },
		func() (*Release, error) { return b.manifests(ctx, ref, catalog.Post) },
	} {
		if r, err := step(); err != nil {
			return nil, err
		} else if r != nil {
			releases = append(releases, *r)
		}
	}
	if releases == nil {
		return nil, ref.Place.Errorf(
			"%q has nothing to install; give it a source or manifestFiles, or set install: false", ref.Name)
	}
	return releases, nil
}

// mainRelease returns nil for a component that is only manifests.
func (b *builder) mainRelease(ctx context.Context, ref recipe.Ref) (*Release, error) {
	if !ref.HasChart() && !ref.IsKustomize() {
		return nil, nil
	}
	if err := b.checkSource(ref); err != nil {
		return nil, err
	}
	r := &Release{Name: ref.Name, Repository: strings.TrimRight(ref.Source, "/")}
	if ref.IsKustomize() {
		r.Kustomization, r.Version = cmp.Or(ref.Path, "."), ref.Tag
		return r, nil
	}
	r.Chart, r.Version, r.Values = ref.ChartName(), ref.Version, b.values[ref.Name]
	local, err := b.Catalog.LocalChart(ref)
	if local == nil || err != nil {
		return r, err
	}
	fetched, err := b.charts.Fetch(ctx, component.Component{Local: local.Local()})
	if err != nil {
		return nil, ref.Where("source").Errorf("%v", err)
	}
	r.Files, r.Repository = fetched.Files(), ""
	return r, nil
}

var (
	chartSource = regexp.MustCompile(`^(https?|oci)://[^/]|^file://`)
	gitSource   = regexp.MustCompile(`^(https?|ssh)://[^/]`)
	// No address or version holds these, and helmfile runs each of them as a template, some twice.
	notInASource = regexp.MustCompile(`\pC|\{\{`)
)

func (b *builder) checkSource(ref recipe.Ref) error {
	for _, field := range [][2]string{
		{"source", ref.Source}, {"chart", ref.Chart}, {"version", ref.Version}, {"tag", ref.Tag}, {"path", ref.Path},
	} {
		if notInASource.MatchString(field[1]) {
			return ref.Where(field[0]).Errorf("the %s of %q holds {{ or a control character; write it out", field[0],
				ref.Name)
		}
	}
	at := ref.Where("source")
	switch {
	case hasLogin(ref.Source):
		return at.Errorf(
			"the source of %q holds a login, which the bundle would publish; give it to the deployer instead", ref.Name)
	case ref.HasChart() && !chartSource.MatchString(ref.Source):
		return at.Errorf("the source of %q must start with https://, http://, oci:// or, in the catalog, file://",
			ref.Name)
	case ref.HasChart():
		return nil
	case !gitSource.MatchString(withScheme(ref.Source)):
		return at.Errorf("the source of the kustomization %q must be a Git repository, as https://HOST/PATH", ref.Name)
	case len(ref.Patches) > 0:
		return ref.Where("patches").Errorf("a bundle cannot patch %q; move the patches into its kustomization",
			ref.Name)
	case b.Deployer == component.Terraform:
		return at.Errorf("%q is a kustomization, and helm_release takes only charts; list its objects as "+
			"manifestFiles, or leave it out with --set %s:enabled=false", ref.Name, ref.Name)
	}
	return nil
}
