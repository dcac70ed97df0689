package chart

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"stile.dev/stile/internal/yamlfile"
)

var defaultsFile = regexp.MustCompile(`^(charts/[^/]+/)*values\.yaml$`)

// unread ends the name of a values.yaml to keep Helm from parsing it: yamlfile is quicker, and names the line of a fault.
const unread = "\x00"

// Load makes a chart of Helm's SDK out of the files of a Chart. Rendering edits it, so each call makes a new one.
func Load(files []File) (*chartv2.Chart, error) {
	buffered := make([]*archive.BufferedFile, len(files))
	for i, file := range files {
		if buffered[i] = (&archive.BufferedFile{Name: file.Name, Data: file.Data}); defaultsFile.MatchString(file.Name) {
			buffered[i].Name += unread
		}
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, fmt.Errorf("the chart %s cannot be loaded: %w", loaded.Name(), err)
	}
	return loaded, readDefaults(loaded)
}

func readDefaults(c *chartv2.Chart) error {
	for _, file := range c.Raw {
		file.Name = strings.TrimSuffix(file.Name, unread)
	}
	isDefaults := func(file *common.File) bool { return file.Name == "values.yaml"+unread }
	if i := slices.IndexFunc(c.Files, isDefaults); i >= 0 {
		name := c.ChartFullPath() + "/values.yaml"
		text, err := yamlfile.Text(name, c.Files[i].Data)
		if err == nil {
			c.Values, err = yamlfile.Values(name, text)
		}
		if err != nil {
			return err
		}
		c.Files = slices.DeleteFunc(c.Files, isDefaults)
	}
	for _, sub := range c.Dependencies() {
		if err := readDefaults(sub); err != nil {
			return err
		}
	}
	return nil
}
