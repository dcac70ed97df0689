package gitops

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"stile.dev/stile/internal/component"
)

// A chartFolder is a chart that lies in the repository.
type chartFolder struct {
	dir string
	// metadata is Chart.yaml, and requirements is the file that lists the dependencies.
	metadata, requirements Object
	// sums has a digest of each file, those of file:// dependencies too.
	sums map[string][sha256.Size]byte
	// declares is set where a template may make objects that install something in turn.
	declares, hasTemplates bool
}

var declaringKind = regexp.MustCompile(
	`kind:\s*["']?(Application|ApplicationSet|HelmRelease)\b|kustomize\.toolkit\.fluxcd`)

// IsChart reports whether a folder is a Helm chart.
func (f *Files) IsChart(dir string) bool { return f.Has(path.Join(dir, "Chart.yaml")) }

func (r Reading) readChartFolder(dir string) (chartFolder, bool) {
	file := r.Load(path.Join(dir, "Chart.yaml"))
	chart := chartFolder{dir: dir, metadata: file.Root(), sums: map[string][sha256.Size]byte{}}
	if chart.requirements = chart.metadata; r.Has(path.Join(dir, "requirements.yaml")) {
		chart.requirements = r.Load(path.Join(dir, "requirements.yaml")).Root()
	}
	r.addChartFiles(&chart, dir, chart.requirements)
	name := Text(chart.metadata.Body, "name")
	if name == "" && file.Fault == nil {
		r.Break(chart.metadata.At, "the chart has no name")
	}
	return chart, name != "" && file.Fault == nil
}

func (r Reading) addChartFiles(chart *chartFolder, dir string, requirements Object) {
	r.Walk(dir, func(name string, kind fs.FileMode) bool {
		if !kind.IsDir() {
			r.addChartFile(chart, name)
		} else if path.Base(name) == "templates" {
			chart.hasTemplates = true
		}
		return path.Base(name) != "node_modules"
	})
	for _, dependency := range List(requirements.Body, "dependencies") {
		relative, isLocal := strings.CutPrefix(Text(dependency, "repository"), "file://")
		other, _, err := r.Resolve(path.Join(dir, relative))
		if _, seen := chart.sums[path.Join(other, "Chart.yaml")]; isLocal && err == nil && !seen && r.IsChart(other) {
			r.addChartFiles(chart, other, r.Parse(path.Join(other, "Chart.yaml")).Root())
		}
	}
}

func (r Reading) addChartFile(chart *chartFolder, name string) {
	if _, seen := chart.sums[name]; seen {
		return
	}
	chart.sums[name] = [sha256.Size]byte{}
	if target, kind, err := r.Resolve(name); err == nil && kind.IsDir() {
		r.addChartFiles(chart, target, Object{})
		return
	}
	data, _ := r.Bytes(name) // rendering the chart reports what cannot be read
	// A checkout may have other line endings than its commit.
	chart.sums[name] = sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	if strings.Contains("/"+name, "/templates/") || path.Base(name) == "values.yaml" {
		r.Reach(name)
		chart.declares = chart.declares || declaringKind.Match(data)
	}
}

// local returns the chart for one of its dependencies, or for itself with nil. The sum leaves out the pins of the
// other dependencies, so that bumping one does not move them all.
func (c chartFolder) local(tree fs.FS, dependency any) *component.LocalChart {
	sum := sha256.New()
	var foreign []string
	for _, other := range List(c.requirements.Body, "dependencies") {
		if name := Text(other, "name"); dependency != nil && name != Text(dependency, "name") && !IsBundled(other) {
			foreign = append(foreign, "charts/"+name+"-"+Text(other, "version")+".tgz", "charts/"+name)
		}
	}
	if dependency != nil {
		fmt.Fprintln(sum, JSON(dependency), Text(c.metadata.Body, "name"))
		foreign = append(foreign, "Chart.yaml", "requirements.yaml")
		if component.ParseVersion(Text(dependency, "version")) != nil {
			foreign = append(foreign, "Chart.lock", "requirements.lock")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.sums)) {
		inside := strings.TrimPrefix(name, c.dir+"/")
		if !slices.ContainsFunc(foreign, func(other string) bool { return Under(inside, other) }) {
			fmt.Fprintf(sum, "%q %x\n", inside, c.sums[name])
		}
	}
	return &component.LocalChart{Tree: tree, Path: c.dir, Sum: fmt.Sprintf("%x", sum.Sum(nil))}
}

// IsBundled reports whether a dependency comes with the chart. It is then a part of that, and no pin.
func IsBundled(dependency any) bool {
	repository := Text(dependency, "repository")
	return repository == "" || strings.HasPrefix(repository, "file://")
}

// dependencyKey returns the key of a dependency's values.
func dependencyKey(dependency any) string {
	return cmp.Or(Text(dependency, "alias"), Text(dependency, "name"))
}

// isEnabled decides as Helm does: the first condition that is set, and else the tags.
func isEnabled(dependency any, values component.Values) bool {
	for condition := range strings.SplitSeq(Text(dependency, "condition"), ",") {
		if enabled, isSet := component.Get(values, strings.Split(strings.TrimSpace(condition), ".")...).(bool); isSet {
			return enabled
		}
	}
	disabled := false
	for _, tag := range Texts(dependency, "tags") {
		enabled, isSet := component.Get(values, "tags", tag).(bool)
		if enabled {
			return true
		}
		disabled = disabled || isSet
	}
	return !disabled
}
