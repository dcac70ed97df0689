package kustomize

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/inventory/gitops"
	"stile.dev/stile/internal/secret"
	"stile.dev/stile/internal/yamlfile"
)

// ChartEntries returns the path of each chart in a kustomization.
func ChartEntries(written gitops.Object) (entries [][]string) {
	for _, list := range []string{"helmCharts", "helmChartInflationGenerator"} {
		for i := range gitops.List(written.Body, list) {
			entries = append(entries, []string{list, gitops.Index(i)})
		}
	}
	return entries
}

func (s *stage) addCharts(f *folder, written gitops.Object) {
	for _, entry := range ChartEntries(written) {
		s.addChart(f, written, entry, gitops.Text(written.Body, "helmGlobals", "chartHome"))
	}
}

// formerNames are the fields of helmChartInflationGenerator.
var formerNames = map[string]string{
	"name": "chartName", "version": "chartVersion", "repo": "chartRepoUrl", "valuesFile": "values",
	"valuesInline": "valuesLocal", "namespace": "releaseNamespace",
}

// addChart makes a release of the chart at a path in the holder. Its objects take no part in the build.
func (s *stage) addChart(f *folder, holder gitops.Object, at []string, home string) {
	s.partial = true
	chart, versionField := gitops.Clone(holder.Body), "version"
	if node := gitops.Lookup(holder.Node, at...); node != nil {
		chart, holder.At.Line = gitops.Clone(gitops.Map(gitops.YAML11.Value(node))), node.Line
	}
	if chart["chartName"] != nil {
		for name, former := range formerNames {
			chart[name] = chart[former]
		}
		versionField = formerNames[versionField]
	}
	name, version := gitops.Text(chart, "name"), gitops.Text(chart, "version")
	if name == "" {
		s.Break(holder.At, "this entry of helmCharts has no name")
		return
	}
	release := gitops.NewRelease(component.Component{
		Name:      cmp.Or(gitops.Text(chart, "releaseName"), gitops.Text(chart, "nameTemplate"), path.Base(name)),
		Namespace: gitops.Text(chart, "namespace"),
		Deployer:  component.Kustomize,
		Options:   component.Options{NoHooks: gitops.True(chart, "skipHooks")},
	}, holder)
	if !gitops.True(chart, "includeCRDs") {
		release.Options.CRDs, release.Options.SkipInstallCRDs = component.CRDsIgnored, true
	}
	gitops.SetChart(&release.Component, gitops.Text(chart, "repo"), name, version)
	release.PinAt(holder, append(at, versionField)...)
	if gitops.Text(chart, "repo") == "" {
		release.ChartPath = path.Join(f.dir, cmp.Or(home, types.HelmDefaultHome), name)
	}
	for _, field := range []string{"kubeVersion", "apiVersions"} {
		if chart[field] != nil {
			gitops.SkipInput(&release.Component, "its "+field+": the chart is rendered without it", chart[field])
		}
	}
	s.addChartValues(f, &release, chart)
	f.releases = append(f.releases, release)
}

func (s *stage) addChartValues(f *folder, release *gitops.Release, chart map[string]any) {
	addFile := func(name string) {
		if strings.Contains(name, "://") {
			gitops.SkipValues(&release.Component, secret.WithoutLogin(name), "they are not fetched")
		} else if name != "" {
			s.AddValuesFile(release, path.Join(f.dir, name))
		}
	}
	addFile(gitops.Text(chart, "valuesFile"))
	inline, fromFile := gitops.Map(chart, "valuesInline"), release.Values
	mode := gitops.Text(chart, "valuesMerge")
	if mode == "replace" && len(inline) > 0 {
		release.Values = nil
	}
	gitops.AddValues(&release.Component, inline)
	if mode == "merge" {
		release.Values = yamlfile.MergeValues(release.Values, fromFile)
	}
	for _, name := range gitops.Texts(chart, "additionalValuesFiles") {
		addFile(name)
	}
}

// transformCharts hands what a kustomization does to objects on to the charts of a folder, as a post-renderer.
func (f *folder) transformCharts(of *folder) {
	if len(of.releases) == 0 {
		return
	}
	k := types.Kustomization{
		NamePrefix: f.NamePrefix, NameSuffix: f.NameSuffix, Labels: f.Labels, CommonAnnotations: f.CommonAnnotations,
		Images: f.Images, Patches: targeted(f.Patches),
	}
	for i := range of.releases {
		release := &of.releases[i]
		release.Namespace = cmp.Or(release.Namespace, f.Namespace)
		if k.Namespace = ""; f.Namespace != release.Namespace {
			k.Namespace = f.Namespace
		}
		text := gitops.JSON(k)
		if release.NoChart != "" {
			// Its objects are not known, so any of these edits may reach them.
			if text != "{}" || len(f.unrepeated) > 0 {
				gitops.Fingerprint(&release.Component, text+gitops.JSON(f.unrepeated))
			}
			continue
		}
		if text != "{}" {
			release.PostRenderers = append(slices.Clip(release.PostRenderers), text)
		}
		if len(f.unrepeated) > 0 {
			gitops.SkipStep(&release.Component,
				"its kustomization's transformers and replacements: they are not applied to a chart", f.unrepeated)
		}
	}
}

var remote = regexp.MustCompile(`(?i)^(git::|[a-z+]+://|[a-z][a-z0-9-]*@|github\.com[/:])|\?(.*&)?(ref|version)=`)

func isRemote(entry string) bool { return remote.MatchString(entry) }

// addRemote makes a release of a base in another repository, if it is pinned.
func (s *stage) addRemote(f *folder, written gitops.Object, entry string, at gitops.Place, field []string) {
	s.partial = true
	address, query, _ := strings.Cut(entry, "?")
	parameters, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // what can be parsed will do
	ref := cmp.Or(parameters.Get("ref"), parameters.Get("version"))
	if ref == "" {
		s.Miss(at, "%s is not fetched", secret.WithoutLogin(address))
		return
	}
	repository, dir := splitRemote(address)
	written.At = at
	release := gitops.NewRelease(component.Component{Deployer: component.Kustomize}, written)
	gitops.SetGitChart(&release.Component, repository, "", ref)
	release.Name = release.Chart
	// Two folders of one repository are two components.
	if slices.ContainsFunc(f.releases, func(other gitops.Release) bool { return other.Name == release.Name }) {
		release.Name += "-" + strings.TrimSuffix(path.Base(dir), path.Ext(dir))
	}
	release.PinAt(written, field...)
	f.releases = append(f.releases, release)
}

var remoteParts = []*regexp.Regexp{
	regexp.MustCompile(`^(.*/_git/[^/]+)/*(.*)$`),
	regexp.MustCompile(`^(.*[^:/])//(.*)$`),
	regexp.MustCompile(`^(.*\.git)(?:/(.*))?$`),
	regexp.MustCompile(`^((?:git::)?(?:[a-z+]+://)?[^/:]+(?::\d+)?[/:][^/]+/[^/]+)/*(.*)$`),
}

// splitRemote tells the repository from the folder in it, by Kustomize's rules.
func splitRemote(address string) (repository, dir string) {
	for _, pattern := range remoteParts {
		if match := pattern.FindStringSubmatch(address); match != nil {
			return match[1], match[2]
		}
	}
	return address, ""
}
