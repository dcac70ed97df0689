package argocd

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/inventory/kustomize"
)

// Wave returns an object's sync wave.
func Wave(object gitops.Object) int {
	wave, _ := strconv.Atoi(gitops.Text(object.Body, "metadata", "annotations", "argocd.argoproj.io/sync-wave"))
	return wave // Argo CD takes all else for 0 too
}

// Paths returns the address and path of each Git source that an Application, or an ApplicationSet's template, has.
func Paths(object gitops.Object) (paths [][2]string) {
	if template := gitops.Map(object.Body, "spec", "template"); template != nil {
		object.Body = template
	}
	sources, _ := sourcesOf(object.Object) // one without any has no paths
	for _, s := range sources {
		if !s.isChart() && !s.onlyLendsFiles() {
			paths = append(paths, [2]string{s.repository, s.dir})
		}
	}
	return paths
}

// Pins returns the field of each chart version that is written in an Application or an ApplicationSet's template.
func Pins(object gitops.Object) (fields [][]string) {
	var prefix []string
	if template := gitops.Map(object.Body, "spec", "template"); template != nil {
		object.Body, prefix = template, []string{"spec", "template"}
	}
	sources, _ := sourcesOf(object.Object) // one without any has no pins
	for _, s := range sources {
		if s.isChart() {
			fields = append(fields, append(prefix[:len(prefix):len(prefix)], append(s.at, "targetRevision")...))
		}
	}
	return fields
}

// An application is one that is read from a repository.
type application struct {
	gitops.Reading
	object  gitops.Object
	sources []source
}

// Sync returns what an Application in a repository installs and applies.
func Sync(ctx context.Context, r gitops.Reading, object gitops.Object, clusters Clusters) (yield gitops.Yield) {
	sources, err := sourcesOf(object.Object)
	if err != nil {
		r.Break(object.At, "%v", err)
		return yield
	}
	object.Cluster = cmp.Or(clusters.destination(object), object.Cluster)
	a := application{r, object, sources}
	for _, s := range sources {
		if !s.onlyLendsFiles() {
			yield.Add(a.sync(ctx, s))
		}
		if s.onlyLendsFiles() || !s.isChart() && a.isHere(s) {
			yield.Revisions = append(yield.Revisions, s.version)
		}
	}
	namespace := gitops.Text(object.Body, "spec", "destination", "namespace")
	for i := range yield.Objects {
		applied := &yield.Objects[i]
		applied.Cluster, applied.Namespace = object.Cluster, cmp.Or(applied.Namespace, namespace)
		applied.Uninstalls = new(prunes(object.Object) && !applied.Has(component.ArgoKeep))
	}
	return yield
}

func (a application) sync(ctx context.Context, s source) gitops.Yield {
	dir := a.FromTop(s.dir)
	resolved, kind, err := a.Resolve(dir)
	switch {
	case s.isChart():
		return a.release(s, "")
	case !a.isHere(s):
		if s.helm != nil || component.ParseVersion(s.version) != nil {
			return a.release(s, "")
		}
		a.MissWith(a.object.At, s.fields, "Application %s applies %s of %s, which is not fetched", a.object.Name,
			cmp.Or(s.dir, "."), gitops.AtVersion(cmp.Or(s.repository, "another repository"), s.version))
		return gitops.Yield{}
	case err != nil || !kind.IsDir():
		a.Break(a.object.At, "the path %s of Application %s: %v", s.dir, a.object.Name, cmp.Or(err, gitops.ErrNoFolder))
		return gitops.Yield{}
	}
	a.Name(resolved)
	s = a.withOverrides(s, resolved)
	if s.fields["plugin"] != nil {
		a.Skip(a.object.At, "the plugin of Application %s is not run; its folder is read as it is", a.object.Name)
	}
	switch isPlain := len(gitops.Map(s.fields, "directory")) > 0; {
	case !isPlain && a.IsChart(resolved) && s.fields["kustomize"] == nil:
		return a.release(s, resolved)
	case !isPlain && kustomize.FileIn(a.Files, resolved) != "":
		return a.build(ctx, s, resolved)
	}
	return gitops.Yield{Objects: a.directory(resolved, gitops.Map(s.fields, "directory"))}
}

// isHere reports whether a Git source is this repository.
func (a application) isHere(s source) bool {
	isOtherTop := a.FromTop(s.dir) == a.Top && (s.repository == "" || s.helm != nil && !a.IsChart(a.Top))
	return a.IsAt(s.repository) || a.Holds(s.repository, s.version, s.dir) && !isOtherTop
}

// withOverrides merges the files with which a folder overrides the sources that point at it.
func (a application) withOverrides(s source, dir string) source {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.object.Name + ".yaml"} {
		if name = path.Join(dir, name); a.Has(name) {
			for tool, fields := range a.Load(name).Root().Body {
				s.fields = gitops.WithField(s.fields, gitops.Map(fields), tool)
			}
			s.helm = gitops.Map(s.fields, "helm")
		}
	}
	return s
}

func (a application) build(ctx context.Context, s source, dir string) gitops.Yield {
	fields := map[string]any{}
	for _, name := range []string{"namespace", "namePrefix", "nameSuffix", "patches", "components", "commonLabels"} {
		fields[name] = component.Get(s.fields, "kustomize", name)
	}
	fields["images"] = imageEdits(gitops.Texts(s.fields, "kustomize", "images"))
	yield := kustomize.Build(ctx, a.Reading, dir, kustomize.Overlay{Fields: fields, At: a.object.At})
	own := s.component(a.object.Object)
	for i := range yield.Releases {
		release := &yield.Releases[i]
		options := own.Options
		options.CRDs, options.SkipInstallCRDs = release.Options.CRDs, release.Options.SkipInstallCRDs
		options.NoHooks = release.Options.NoHooks
		release.Deployer, release.Owner, release.Options = own.Deployer, own.Owner, options
		release.Cluster, release.Namespace = a.object.Cluster, cmp.Or(release.Namespace, own.Namespace)
		release.Skipped, release.Unread = slices.Concat(release.Skipped, own.Skipped), release.Unread+own.Unread
	}
	return yield
}

// imageEdit is an argument of kustomize edit set image: [NAME=]IMAGE[:TAG][@DIGEST].
var imageEdit = regexp.MustCompile(`^(?:([^=]*)=)?(.*?)(?::([^:/@]+))?(?:@(.*))?$`)

func imageEdits(written []string) (images []any) {
	for _, text := range written {
		if part := imageEdit.FindStringSubmatch(text); part != nil {
			images = append(images, map[string]any{
				"name": cmp.Or(part[1], part[2]), "newName": part[2], "newTag": part[3], "digest": part[4],
			})
		}
	}
	return images
}

// release returns the release of a source. The folder is that of its chart, where that is in the repository.
func (a application) release(s source, dir string) gitops.Yield {
	release := gitops.NewRelease(s.component(a.object.Object), a.object)
	release.ChartPath = dir
	release.PinAt(a.object, append(s.at, "targetRevision")...)
	if strings.Contains(release.Version, "{{") || release.Version == gitops.StandIn {
		release.NoChart = "its version comes from a parameter whose value is not known"
	}
	for _, file := range gitops.Texts(s.helm, "valueFiles") {
		a.addValueFile(&release, s, file)
	}
	if err := s.addInlineValues(&release.Component); err != nil {
		gitops.SkipValues(&release.Component, "helm.values", "they are not valid YAML")
		a.Break(a.object.At, "%v", err)
	}
	for _, parameter := range gitops.List(s.helm, "fileParameters") {
		a.addFileParameter(&release, parameter)
	}
	if edits := s.fields["kustomize"]; edits != nil && release.NoChart != "" {
		gitops.Fingerprint(&release.Component, gitops.JSON(edits))
	}
	return gitops.Yield{Releases: []gitops.Release{release}}
}
