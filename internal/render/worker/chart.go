package worker

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"stile.dev/stile/internal/chart"
	"stile.dev/stile/internal/valuepath"
	"stile.dev/stile/internal/yamlfile"
)

// A loadedChart is a chart as Helm read it, with its templates parsed once for each set of enabled subcharts.
type loadedChart struct {
	digest    string
	files     []chart.File
	pristine  *chartv2.Chart
	executors map[string]*executor
	schemas   map[string]compiledSchema
	// switches are the keys that turn subcharts on and off.
	switches map[string]bool
}

const keptExecutors = 4

func loadChart(digest string, files []chart.File) (*loadedChart, error) {
	pristine, err := chart.Load(files)
	if err != nil {
		return nil, err
	}
	if pristine.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which cannot be installed", pristine.Name())
	}
	for _, dependency := range pristine.Metadata.Dependencies {
		if !slices.ContainsFunc(pristine.Dependencies(), named(dependency.Name)) {
			return nil, fmt.Errorf("its dependency %s is not in charts/; run helm dependency build", dependency.Name)
		}
	}
	c := &loadedChart{digest, files, pristine, map[string]*executor{}, map[string]compiledSchema{}, map[string]bool{}}
	c.noteSwitches(pristine, "")
	return c, nil
}

func (c *loadedChart) noteSwitches(parent *chartv2.Chart, prefix string) {
	for _, dependency := range parent.Metadata.Dependencies {
		for condition := range strings.SplitSeq(strings.TrimSpace(dependency.Condition), ",") {
			c.switches[prefix+condition] = true
		}
		for _, tag := range dependency.Tags {
			c.switches[valuepath.Of("tags", tag).String()] = true
		}
		if i := slices.IndexFunc(parent.Dependencies(), named(dependency.Name)); i >= 0 {
			c.noteSwitches(parent.Dependencies()[i], prefix+cmp.Or(dependency.Alias, dependency.Name)+".")
		}
	}
}

func named(name string) func(*chartv2.Chart) bool {
	return func(c *chartv2.Chart) bool { return c.Name() == name }
}

func (c *loadedChart) close() {
	for _, e := range c.executors {
		e.close()
	}
}

// defaults returns the chart's own values, or those of the files in it that replace them.
func (c *loadedChart) defaults(valuesFiles []string) (map[string]any, error) {
	if len(valuesFiles) == 0 {
		return c.pristine.Values, nil
	}
	merged := map[string]any{}
	for _, name := range valuesFiles {
		name = path.Clean(name)
		i := slices.IndexFunc(c.files, func(file chart.File) bool { return file.Name == name })
		if i < 0 && name == chartutil.ValuesfileName {
			continue
		} else if i < 0 {
			return nil, fmt.Errorf("it has no values file %s", name)
		}
		text, err := yamlfile.Text(name, c.files[i].Data)
		if err != nil {
			return nil, err
		}
		values, err := yamlfile.Values(name, text)
		if err != nil {
			return nil, err
		}
		merged = yamlfile.MergeValues(merged, values)
	}
	return merged, nil
}

// A setup is a chart made ready for one set of values.
type setup struct {
	// chart has lost its disabled subcharts.
	chart    *chartv2.Chart
	values   map[string]any
	executor *executor
}

// prepare merges the values and settles the subcharts as Helm's install does.
func (c *loadedChart) prepare(defaults, values map[string]any) (setup, error) {
	edited := copyChart(c.pristine)
	edited.Values, values = defaults, valuepath.Clone(values)
	if err := chartutil.ProcessDependencies(edited, values); err != nil {
		return setup{}, err
	}
	merged, err := util.CoalesceValues(edited, values)
	if err != nil {
		return setup{}, err
	}
	var enabled []string
	eachChart(edited, nil, func(sub *chartv2.Chart, _ valuepath.Path) { enabled = append(enabled, sub.ChartFullPath()) })
	slices.Sort(enabled)
	key := strings.Join(enabled, "\n")
	if c.executors[key] == nil {
		if len(c.executors) == keptExecutors {
			c.close()
			clear(c.executors)
		}
		c.executors[key] = newExecutor(edited)
	}
	return setup{edited, merged, c.executors[key]}, nil
}

// copyChart copies what settling the subcharts edits.
func copyChart(original *chartv2.Chart) *chartv2.Chart {
	c, metadata := *original, *original.Metadata
	c.Metadata, metadata.Dependencies = &metadata, slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	c.SetDependencies()
	for _, sub := range original.Dependencies() {
		c.AddDependency(copyChart(sub))
	}
	return &c
}

// eachChart visits a chart and all its subcharts, each with the place of its values.
func eachChart(c *chartv2.Chart, place valuepath.Path, visit func(*chartv2.Chart, valuepath.Path)) {
	visit(c, place)
	for _, sub := range c.Dependencies() {
		eachChart(sub, append(slices.Clip(place), sub.Name()), visit)
	}
}
