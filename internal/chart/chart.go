// Package chart finds Helm charts on disk, in file trees, in HTTP repositories and in OCI registries, and keeps
// what it downloads in a content-addressed cache.
package chart

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/manifest"
	"stile.dev/stile/internal/yamlfile"
)

// A File is one file of a chart, named from the chart's top with slashes.
type File struct {
	Name string
	Data []byte
}

// A Chart is the files of a chart and of its subcharts. It never changes, so it can be shared.
type Chart struct {
	// files hold no archive of a subchart: those are unpacked, so that one limit bounds them all.
	files    []File
	metadata *chartv2.Metadata
	digest   string
}

// newChart makes a chart of its files. The origin names it in errors.
func newChart(origin string, files []File) (*Chart, error) {
	metadata, err := readMetadata(origin, files)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return &Chart{files, metadata, digestOf(files)}, nil
}

func digestOf(files []File) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%q %d\n", file.Name, len(file.Data))
		sum.Write(file.Data)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

func find(files []File, name string) (data []byte, found bool) {
	for _, file := range files {
		if file.Name == name {
			return file.Data, true
		}
	}
	return nil, false
}

// Digest identifies the chart's content, however it was packed.
func (c *Chart) Digest() string { return c.digest }

// Files returns the chart's files, which must not be changed.
func (c *Chart) Files() []File { return c.files }

// String returns the chart's name and version.
func (c *Chart) String() string { return c.metadata.Name + " " + c.metadata.Version }

// KubeVersion returns the range of Kubernetes versions that the chart accepts, or "".
func (c *Chart) KubeVersion() string { return c.metadata.KubeVersion }

// Annotation returns one of those in Chart.yaml, or "".
func (c *Chart) Annotation(key string) string { return c.metadata.Annotations[key] }

// Defaults returns the chart's own values.yaml. One that is broken is left for Load to report.
func (c *Chart) Defaults() component.Values {
	data, _ := find(c.files, "values.yaml")
	text, _ := yamlfile.Text("values.yaml", data)
	values, _ := yamlfile.Values("values.yaml", text)
	return values
}

// Dependency returns the subchart whose values lie under a key, or nil.
func (c *Chart) Dependency(key string) *Chart {
	for _, sub := range subcharts(c.files) {
		if slices.Contains(namesOf(sub.metadata, c.metadata), key) {
			return &Chart{sub.files, sub.metadata, digestOf(sub.files)}
		}
	}
	return nil
}

var documentName = regexp.MustCompile(
	`(?i)^(docs?/)?(readme|upgrad(e|es|ing)|change(log|s)|migrat(ion|ing)|breaking|release[-_]?notes)` +
		`[\w.-]*?(\.(md|markdown|txt|rst|adoc))?$`)

// Info returns what the chart says of itself.
func (c *Chart) Info() component.ChartInfo {
	info := component.ChartInfo{
		Name: c.metadata.Name, Version: c.metadata.Version, AppVersion: c.metadata.AppVersion,
		KubeVersion: c.metadata.KubeVersion, Digest: c.digest,
		Changes: c.metadata.Annotations["artifacthub.io/changes"],
	}
	for _, file := range c.files {
		match := documentName.FindStringSubmatch(file.Name)
		if match == nil || match[len(match)-1] == "" && path.Ext(file.Name) != "" {
			continue
		}
		text, err := yamlfile.Text(file.Name, file.Data)
		if err != nil {
			text = []byte(strings.ToValidUTF8(string(file.Data), "?"))
		}
		info.Documents = append(info.Documents, component.Document{Name: file.Name, Text: string(text)})
	}
	return info
}

// CRDFiles returns every file of the crds/ folders, those of subcharts too whether they are enabled or not.
// They are named as the "# Source:" comments of helm template name them.
func (c *Chart) CRDFiles() []File {
	return crdFiles(c.metadata.Name, c.metadata, c.files)
}

func crdFiles(prefix string, metadata *chartv2.Metadata, files []File) (found []File) {
	for _, file := range files {
		if manifest.IsFile(file.Name) && strings.HasPrefix(file.Name, "crds/") {
			found = append(found, File{prefix + "/" + file.Name, file.Data})
		}
	}
	for _, sub := range subcharts(files) {
		for _, name := range namesOf(sub.metadata, metadata) {
			found = append(found, crdFiles(prefix+"/charts/"+name, sub.metadata, sub.files)...)
		}
	}
	return found
}

// subcharts returns the charts in charts/. One that is broken is left for Load to report.
func subcharts(files []File) (found []Chart) {
	folders := map[string][]File{}
	for _, file := range files {
		rest, inCharts := strings.CutPrefix(file.Name, "charts/")
		if folder, name, inFolder := strings.Cut(rest, "/"); inCharts && inFolder && !isHidden(folder) {
			folders[folder] = append(folders[folder], File{name, file.Data})
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if metadata, err := readMetadata(folder, folders[folder]); err == nil {
			found = append(found, Chart{files: folders[folder], metadata: metadata})
		}
	}
	return found
}

// isHidden reports whether Helm passes over an entry of charts/.
func isHidden(name string) bool { return strings.IndexAny(name, "_.") == 0 }

// namesOf returns the names under which a parent uses a subchart.
func namesOf(sub, parent *chartv2.Metadata) (names []string) {
	for _, dependency := range parent.Dependencies {
		if dependency.Name == sub.Name && chartutil.IsCompatibleRange(dependency.Version, sub.Version) {
			names = append(names, cmp.Or(dependency.Alias, dependency.Name))
		}
	}
	if names == nil {
		return []string{sub.Name}
	}
	return names
}
