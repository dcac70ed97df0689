package catalog

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/document"
	"stile.dev/stile/internal/recipe"
)

// A Chart is a chart that is in no repository.
type Chart struct {
	// Path is the chart's folder or archive among Files.
	Path  string
	Files Files
	// onDisk is its path on this machine, if it has one.
	onDisk string
}

// Local returns the chart as chart.Store fetches it.
func (c *Chart) Local() *component.LocalChart {
	return &component.LocalChart{Tree: c.Files.FS(), Path: c.Path, Sum: c.Files.Sum(), Word: c.onDisk}
}

// LocalChart returns the chart of a reference whose source is file://FOLDER, and nil for any other. The chart is
// FOLDER/CHART-VERSION.tgz, FOLDER/CHART-VERSION or FOLDER/CHART, and holds its dependencies.
func (c *Catalog) LocalChart(ref recipe.Ref) (*Chart, error) {
	folder, local := ref.ChartFolder()
	if !local {
		return nil, nil
	}
	at := ref.Where("source")
	plain := path.Join(folder, ref.ChartName())
	versioned := plain + "-" + ref.Version
	for _, name := range []string{versioned + ".tgz", versioned, plain} {
		if !isInside(name) {
			return nil, at.Errorf("%q %v", name, errOutside)
		}
		if i := c.layerOf(name); i >= 0 {
			chart, err := readChart(c.layers[i], name)
			if err != nil {
				return nil, at.Errorf("%v", err)
			}
			return chart, chart.isPinnedBy(ref, c.layers[i].Prefix)
		}
	}
	return nil, c.missing(strings.TrimSuffix(versioned, "-"), ref.Where("version"))
}

func readChart(layer Layer, top string) (*Chart, error) {
	const limit = 32 << 20
	names, err := layer.list(top)
	chart, size := &Chart{Path: top, Files: Files{}}, 0
	if _, isFolder := layer.FS.(folder); isFolder {
		chart.onDisk = layer.Prefix + top
	}
	for _, name := range names {
		if chart.Files[name], err = layer.read(name); err != nil {
			return nil, err
		}
		if size += len(chart.Files[name]); size > limit {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB", layer.Prefix+top, limit>>20)
		}
	}
	return chart, err
}

// isPinnedBy refuses a folder that holds another version than the recipe says.
func (c *Chart) isPinnedBy(ref recipe.Ref, prefix string) error {
	if _, isArchive := c.Files[c.Path]; isArchive {
		return nil
	}
	tops, err := Layer{prefix, c.Files.FS()}.documents(c.Path + "/Chart.yaml")
	if err != nil || len(tops) == 0 {
		return ref.Where("source").Errorf("%s is not a chart: it needs a Chart.yaml that can be read", prefix+c.Path)
	}
	version := tops[0].Text("version")
	if ref.Version != "" && strings.TrimPrefix(version, "v") != strings.TrimPrefix(ref.Version, "v") {
		return ref.Where("version").Errorf("%q is pinned to %q, and its chart says %q (%s); make them agree",
			ref.Name, ref.Version, version, tops[0].At("version"))
	}
	return nil
}

// A Phase says whether manifests go before their component's chart or after it.
type Phase string

// The phases.
const (
	Pre  Phase = "pre"
	Post Phase = "post"
)

// Manifests returns a reference's preManifestFiles or manifestFiles. They are Helm templates, in which the
// component's values are (index .Values NAME).
func (c *Catalog) Manifests(ref recipe.Ref, phase Phase) (files []File, err error) {
	key, names := phase.of(ref)
	for _, name := range names {
		file, err := c.Read(name, ref.Where(key, name))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (p Phase) of(ref recipe.Ref) (key string, names []string) {
	if p == Pre {
		return "preManifestFiles", ref.PreManifestFiles
	}
	return "manifestFiles", ref.ManifestFiles
}

// Release returns the name of the release that installs a phase's manifests: NAME-pre, NAME-post, or NAME itself for
// the manifestFiles of a component that has nothing else.
func (p Phase) Release(ref recipe.Ref) string {
	if p == Post && ref.Source == "" && !ref.IsKustomize() {
		return ref.Name
	}
	return ref.Name + "-" + string(p)
}

// ManifestChartVersion is the version of every ManifestChart.
const ManifestChartVersion = "0.1.0"

var (
	// metadataBlock is an object's own metadata, with the comments and template actions among its lines.
	metadataBlock  = regexp.MustCompile(`(?m)^metadata:.*(\n([ \t#{].*)?)*`)
	hookAnnotation = regexp.MustCompile(`(?m)^[ \t]+["']?helm\.sh/hook(-[a-z-]+)?["']?[ \t]*:.*`)
)

// withoutHooks leaves like lines in an object's data alone, and every line at its number.
func withoutHooks(text []byte) []byte {
	return metadataBlock.ReplaceAllFunc(text, func(block []byte) []byte { return hookAnnotation.ReplaceAll(block, nil) })
}

// ManifestChart returns the chart that installs a phase's manifests, or nil where there are none. Its Path, its name
// and its release are phase.Release(ref). Hook annotations are taken out, so that Helm tracks every object.
// The chart is to be given the values that are returned with it, which are made from the component's.
func (c *Catalog) ManifestChart(
	ref recipe.Ref, phase Phase, values component.Values,
) (*Chart, component.Values, error) {
	files, err := c.Manifests(ref, phase)
	if len(files) == 0 {
		return nil, nil, err
	}
	name := phase.Release(ref)
	metadata, err := document.Encode(map[string]string{"apiVersion": "v2", "name": name, "version": ManifestChartVersion})
	chart, given := &Chart{Path: name, Files: Files{name + "/Chart.yaml": metadata}}, component.Values{}
	for i, file := range files {
		// The number keeps apart files of one name, and keeps Helm from taking _x.yaml for a partial.
		template := fmt.Sprintf("%s/templates/%02d-%s", name, i+1, path.Base(file.Path))
		chart.Files[template] = withoutHooks(withExactDefault(file.Text))
		if bytes.Contains(file.Text, []byte("Values")) {
			given[ref.Name] = values
		}
	}
	return chart, given, err
}
