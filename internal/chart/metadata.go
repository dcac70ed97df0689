package chart

import (
	"fmt"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"stile.dev/stile/internal/yamlfile"
)

func readMetadata(origin string, files []File) (*chartv2.Metadata, error) {
	if _, found := find(files, "Chart.yaml"); !found {
		return nil, fmt.Errorf("%s is not a chart: it has no Chart.yaml", origin)
	}
	metadata := &chartv2.Metadata{}
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		if err := decodeFile(origin, files, name, metadata); err != nil {
			return nil, err
		}
	}
	if metadata.APIVersion == "" {
		metadata.APIVersion = chartv2.APIVersionV1
	}
	if err := metadata.Validate(); err != nil {
		cause := strings.NewReplacer("validation: ", "", "chart.metadata.", "").Replace(err.Error())
		return nil, &yamlfile.Error{File: origin + "/Chart.yaml", Cause: cause}
	}
	return metadata, nil
}

// decodeFile reads one of Helm's own YAML files into target, if the chart has it.
func decodeFile(origin string, files []File, name string, target any) error {
	data, _ := find(files, name)
	err := yaml.Unmarshal(data, target)
	if err == nil {
		return nil
	}
	if fault := yamlFault(origin+"/"+name, data); fault != nil {
		return fault
	}
	_, cause, _ := strings.Cut(err.Error(), "json: ")
	return &yamlfile.Error{File: origin + "/" + name, Cause: "a field has the wrong type: " + cause}
}

// yamlFault explains, with the line, why Helm could not read a file.
func yamlFault(name string, data []byte) error {
	text, err := yamlfile.Text(name, data)
	if err == nil {
		_, err = yamlfile.Values(name, text)
	}
	return err
}
